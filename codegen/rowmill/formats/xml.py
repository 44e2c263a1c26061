"""XML as an input format."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..descriptor.files import DescriptorFile
from ..descriptor.model import ColumnSpec, Descriptor, Node
from ..descriptor.paths import BadSetting, PathReader
from ..descriptor.reader import read_descriptor
from ..descriptor.writer import descriptor_text
from ..diagnostics import Report
from ..drafting.draft import draft
from ..drafting.drift import Misfits, with_text_for
from ..drafting.envelopes import EnvelopedTree
from ..drafting.expand import expand, with_all_names
from ..drafting.samples import Sample, sample
from ..drafting.versions import infer_versions
from ..plan.conversions import type_of
from ..runtime.inputs.names import XML_EXTENSIONS
from ..runtime.inputs.streams import Input
from ..runtime.options import Options
from ..schema.model import Schema, SimpleType
from ..schema.versions import read_versions
from .base import Format
from .extending import extended, shares_root
from .options import FormatOptions
from .picking import read_pick
from .xml_picking import picked_xml, xml_path_reader


class XmlFormat(Format[Descriptor, Sample]):
    name = "XML"
    root = "XMLLOADFORMAT"
    extensions = XML_EXTENSIONS
    openings = (b"<", "<?xm".encode("cp037"))

    def __init__(self, options: FormatOptions, report: Report) -> None:
        super().__init__(options, report)
        self.schema: Schema | None = None
        if options.schema:
            folders = list(map(Path, options.schema_dirs))
            self.schema = read_versions(map(Path, options.schema), report, folders)
            self.schema_files = self.schema.files
        self.misfits: Misfits = {}  # columns whose data does not fit the XSD's type
        self.envelope = self.written.envelope if self.written else None
        if options.envelope and not self.written:
            self.envelope = read_envelope(options.envelope, report)

    def read(self, path: DescriptorFile, report: Report) -> Descriptor:
        return read_descriptor(path, report)

    def sample(
        self, inputs: Iterable[Input], options: Options, limit: int | None
    ) -> Sample:
        roots = self.schema.roots if self.schema else None
        tree = EnvelopedTree(self.envelope, roots) if self.envelope else None
        return sample(inputs, options, limit, tree)

    def schema_for(self, seen: Sample | None) -> Schema | None:
        return self.schema or (infer_versions(seen) if seen else None)

    def is_open(self, written: Descriptor) -> bool:
        return self.schema is None and written.has_empty_columnlist

    def complete(
        self, schema: Schema | None, seen: Sample | None, report: Report
    ) -> Descriptor:
        options, written = self.options, self.written
        if written is not None:
            if seen and not options.samples:
                written = written.with_columns(lambda _, column: as_text(column))
            return expand(written, schema, seen, report)
        if schema is None:
            message = "give a schema, a descriptor or samples"
            report.give_up("nothing-to-compile", message)
        if self.envelope and schema.inferred and not schema.roots:
            message = f"none of the samples has a document in {options.envelope}"
            hint = "give the path to the document's parent"
            report.give_up("root", message, hint=hint)
        root, style = options.root, self.style
        if options.picks:
            pick = read_pick(options, xml_path_reader, report)
            drafted = picked_xml(pick, schema, seen, root, style, report)
            with_all_names(drafted, report)  # which reports a name that is given twice
        else:
            drafted = draft(schema, seen, report, root, options.record_unit, style)
        drafted = replace(drafted, envelope=self.envelope)
        return with_text_for(self.misfits, drafted, options.table_prefix, report)

    def name_to_watch(self, seen: Sample | None) -> str:
        """That of the picked rows, if more of them may be at paths beyond the sample."""
        if not self.options.picks or not seen or seen.complete:
            return ""
        pick = read_pick(self.options, xml_path_reader, Report())
        return "" if pick.is_whole_path else pick.word

    def text(self, descriptor: Descriptor) -> str:
        return descriptor_text(descriptor)

    def extended(self, stored: Descriptor, drafted: Descriptor) -> Descriptor | None:
        return extended(stored, drafted) if shares_root(stored, drafted) else None


def read_envelope(path: str, report: Report) -> Node:
    try:
        return PathReader(path, {}).node(outermost=True)
    except BadSetting as error:
        hint = "give the names without prefixes, as in Envelope/Body"
        report.give_up("bad-envelope", f"--envelope {path}: {error}", hint=hint)


def as_text(column: ColumnSpec) -> ColumnSpec:
    """Type a listed column as if without samples, so that no load's data changes it."""
    type_ = column.type if column.meta else type_of(column, SimpleType())
    return replace(column, type=type_, is_list=bool(column.is_list))
