"""The pipeline: schema and samples, then the descriptor, then the Plan."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from .descriptor.draft import draft
from .descriptor.model import Descriptor, Table
from .descriptor.reader import read_descriptor
from .descriptor.spell_out import spell_out
from .diagnostics import CompileError, Report
from .drift import Misfits, misfits_in, with_text_for
from .parser import program_of
from .plan import Plan, make_plan
from .plan.forms import type_of
from .rereading import rereadable
from .runtime.options import Limits, Options
from .runtime.sources import XML_EXTENSIONS, Input, Source, inputs
from .schema.infer import infer
from .schema.model import Schema, Simple
from .schema.samples import Sample, sample

File = str | PathLike[str]


@dataclass(frozen=True)
class Job:
    """All that a parser is made from."""

    schema: File | None = None
    descriptor: File | None = None
    samples: Source | None = None
    root: str | None = None
    record_unit: str | None = None
    table_prefix: str = ""
    schema_dirs: tuple[File, ...] = ()
    dtd: File | None = None
    limits: Limits = Limits()

    @property
    def options(self) -> Options:
        return Options(dtd=self.dtd, limits=self.limits)


class Compiler:
    """Reads a job's files once, and makes plans from them."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.report = Report()
        self.written: Descriptor | None = None
        self.schema: Schema | None = None
        if job.descriptor is not None:
            self.written = read_descriptor(Path(job.descriptor), self.report)
        if job.schema is not None:
            from .schema.xsd import read_schema  # xmlschema is slow to import

            folders = list(map(Path, job.schema_dirs))
            self.schema = read_schema(Path(job.schema), self.report, folders)
        self.sample: Sample | None = None
        self.misfits: Misfits = {}
        if job.samples:
            with rereadable(job.samples) as again:
                self.sample = sample(
                    inputs(again.from_start(), XML_EXTENSIONS), job.options
                )
                self.try_types(inputs(again.from_start(), XML_EXTENSIONS))

    @property
    def wants_sample(self) -> bool:
        """Whether the tables depend on data that the job does not name."""
        if self.sample or self.written is None:
            return self.sample is None
        return self.schema is None and any(map(takes_all, self.written.tables))

    def try_types(
        self, samples: Iterable[Input], of_inputs: Sample | None = None
    ) -> bool:
        """Find the columns of a draft that cannot have their schema's type. True if any."""
        if self.written is not None or self.schema is None:
            return False
        found = misfits_in(program_of(self.plan(of_inputs)), samples, self.job.options)
        self.misfits = {**self.misfits, **found}
        return bool(found)

    def plan(self, of_inputs: Sample | None = None) -> Plan:
        return self.compile(of_inputs)[1]

    def compile(self, of_inputs: Sample | None = None) -> tuple[Descriptor, Plan]:
        """The descriptor, spelled out, and its plan."""
        job, written, seen = self.job, self.written, self.sample or of_inputs
        report = Report(list(self.report.diagnostics))
        schema = self.schema or (infer(seen) if seen else None)
        if written is not None:
            if of_inputs:
                written = replace(written, tables=tuple(map(as_text, written.tables)))
            if job.record_unit or job.root:
                report.warn(
                    "draft-only",
                    "with a descriptor, --record-unit and --root do nothing",
                )
            descriptor = spell_out(written, schema, seen, report)
        elif schema is not None:
            descriptor = draft(schema, seen, report, job.root, job.record_unit)
            descriptor = with_text_for(
                self.misfits, descriptor, job.table_prefix, report
            )
        else:
            report.error("nothing-to-compile", "give a schema, a descriptor or samples")
            raise CompileError(report.diagnostics)
        plan = make_plan(descriptor, schema, report, job.table_prefix, written is None)
        return descriptor, plan


def takes_all(table: Table) -> bool:
    return bool(table.row.takes_all) or any(map(takes_all, table.row.tables))


def as_text(table: Table) -> Table:
    """Listed columns as without samples, so that the day's data does not change them."""
    columns = tuple(
        replace(
            column,
            type=column.type if column.meta else type_of(column, Simple()),
            is_list=bool(column.is_list),
        )
        for column in table.row.columns
    )
    row = replace(
        table.row, columns=columns, tables=tuple(map(as_text, table.row.tables))
    )
    return replace(table, row=row)
