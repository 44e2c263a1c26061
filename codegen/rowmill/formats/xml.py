"""XML as an input format. Its passes are listed in `compiler/pipeline.py`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..descriptor.model import ColumnSpec, Descriptor
from ..descriptor.reader import read_descriptor
from ..descriptor.writer import descriptor_text
from ..diagnostics import Report
from ..drafting.drift import Misfits
from ..drafting.inference import infer
from ..drafting.samples import Sample, sample
from ..plan.conversions import type_of
from ..runtime.inputs.names import XML_EXTENSIONS
from ..runtime.inputs.streams import Input
from ..runtime.options import Options
from ..schema.model import Schema, SimpleType
from .base import Format
from .options import FormatOptions
from .widening import shares_root, widened


class XmlFormat(Format[Descriptor, Sample]):
    root = "XMLLOADFORMAT"
    extensions = XML_EXTENSIONS
    openings = (b"<", "<?xm".encode("cp037"))

    def __init__(self, options: FormatOptions, report: Report) -> None:
        super().__init__(options, report)
        self.schema: Schema | None = None
        if options.schema is not None:
            from ..schema.xsd import read_schema  # xmlschema is slow to import

            folders = list(map(Path, options.schema_dirs))
            self.schema = read_schema(Path(options.schema), report, folders)
            self.schema_files = self.schema.files
        self.misfits: Misfits = {}  # columns whose data does not fit the XSD's type

    def read(self, path: Path, report: Report) -> Descriptor:
        return read_descriptor(path, report)

    def schema_for(self, seen: Sample | None) -> Schema | None:
        return self.schema or (infer(seen) if seen else None)

    def is_open(self, written: Descriptor) -> bool:
        return self.schema is None and written.has_empty_columnlist

    def sample(
        self, inputs: Iterable[Input], options: Options, limit: int | None
    ) -> Sample:
        return sample(inputs, options, limit)

    def text(self, descriptor: Descriptor) -> str:
        return descriptor_text(descriptor)

    def widened(self, stored: Descriptor, drafted: Descriptor) -> Descriptor | None:
        return widened(stored, drafted) if shares_root(stored, drafted) else None


def as_text(column: ColumnSpec) -> ColumnSpec:
    """Type a listed column as if without samples, so that a load's data cannot change
    it.
    """
    type_ = column.type if column.meta else type_of(column, SimpleType())
    return replace(column, type=type_, is_list=bool(column.is_list))
