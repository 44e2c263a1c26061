"""XML: schema and samples, then the descriptor, then the Plan."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..api import program_of
from ..descriptor.model import Column, Descriptor
from ..descriptor.reader import read_descriptor
from ..descriptor.writer import descriptor_text
from ..diagnostics import Report
from ..drafting.draft import draft
from ..drafting.drift import Misfits, misfits_in, with_text_for
from ..drafting.expand import spell_out
from ..drafting.inference import infer
from ..drafting.samples import Sample, sample
from ..plan import Plan, make_plan
from ..plan.conversions import type_of
from ..runtime.inputs.names import XML_EXTENSIONS
from ..runtime.inputs.streams import Input
from ..runtime.options import Options
from ..runtime.writing.write_plan import WritePlan
from ..schema.model import Schema, SimpleType
from .base import Format
from .widening import shares_root, widened

if TYPE_CHECKING:
    from ..compiler.pipeline import CompileOptions


class XmlFormat(Format[Descriptor, Sample]):
    root = "XMLLOADFORMAT"
    extensions = XML_EXTENSIONS
    openings = (b"<", "<?xm".encode("cp037"))

    def __init__(self, job: CompileOptions, report: Report) -> None:
        super().__init__(job, report)
        self.schema: Schema | None = None
        if job.schema is not None:
            from ..schema.xsd import read_schema  # xmlschema is slow to import

            folders = list(map(Path, job.schema_dirs))
            self.schema = read_schema(Path(job.schema), report, folders)
            self.schema_files = self.schema.files
        self.misfits: Misfits = {}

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

    def try_types(self, samples: Iterable[Input], seen: Sample, report: Report) -> bool:
        if self.written is not None or self.schema is None:
            return False
        program = program_of(self.compile(seen, report)[1])
        found = misfits_in(program, samples, self.job.options)
        self.misfits = {**self.misfits, **found}
        return bool(found)

    def compile(self, seen: Sample | None, report: Report) -> tuple[Descriptor, Plan]:
        job, written = self.job, self.written
        schema = self.schema_for(seen)
        if written is not None:
            if seen and not job.samples:
                written = written.with_columns(lambda _, column: as_text(column))
            if job.record_unit or job.root:
                message = "with a descriptor, --record-unit and --root do nothing"
                report.warn("draft-only", message)
            descriptor = spell_out(written, schema, seen, report)
        elif schema is not None:
            drafted = draft(schema, seen, report, job.root, job.record_unit)
            descriptor = with_text_for(self.misfits, drafted, job.table_prefix, report)
        else:
            report.give_up(
                "nothing-to-compile", "give a schema, a descriptor or samples"
            )
        plan = make_plan(descriptor, schema, report, job.table_prefix, written is None)
        if job.strict and schema and schema.named:
            from ..plan.validation.rules import with_rules

            plan = with_rules(plan, schema.named)
        return descriptor, plan

    def blueprint(
        self, seen: Sample | None, report: Report, is_flat: bool | None
    ) -> WritePlan:
        from ..writer.planning import make_write_plan

        descriptor, plan = self.compile(seen, report)
        schema, prefix = self.schema_for(seen), self.job.table_prefix
        return make_write_plan(descriptor, plan, schema, report, prefix, is_flat)


def as_text(column: Column) -> Column:
    """A listed column as without samples, so that the day's data does not change it."""
    type_ = column.type if column.meta else type_of(column, SimpleType())
    return replace(column, type=type_, is_list=bool(column.is_list))
