"""The pipeline: a format, then samples, then the descriptor, then the Plan."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..api import Build, Parser
from ..diagnostics import Diagnostic, Report
from ..runtime.inputs.rereading import Rereadable, rereadable
from ..runtime.inputs.sources import Source, inputs
from ..runtime.inputs.streams import Input
from ..runtime.options import Limits, Options
from ..runtime.rows.mapping import Column
from ..runtime.text.predicates import predicates_from
from ..runtime.writing.write_plan import WritePlan
from .cache import CacheEntry

if TYPE_CHECKING:
    from ..formats import AnyFormat
    from ..formats.base import Sampled
    from ..plan import Plan
    from ..plan.model import ColumnPlan

File = str | PathLike[str]


@dataclass(frozen=True)
class CompileOptions:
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
    strict: bool = False
    encoding: str | None = None  # of text
    predicates: tuple[str, ...] = ()  # each as FILE.py:FUNCTION

    @property
    def has_unchecked_paths(self) -> bool:
        """Whether a descriptor stands alone, so that no typo in it can be found."""
        return self.descriptor is not None and not (self.schema or self.samples)

    @cached_property
    def options(self) -> Options:
        return Options(
            dtd=self.dtd,
            limits=self.limits,
            predicates=predicates_from(self.predicates),
        )


def cache_entry(job: CompileOptions) -> CacheEntry | None:
    """Only a schema and a descriptor are worth it, and say all there is to a parser."""
    if job.schema is None or job.descriptor is None or job.samples:
        return None
    folders = [Path(folder).absolute() for folder in job.schema_dirs]
    settings = replace(
        job,
        schema=Path(job.schema).absolute(),
        descriptor=None,
        schema_dirs=tuple(folders),
    )
    return CacheEntry(Path(job.descriptor), folders, settings)


def with_zeros_of(draft: Plan, plan: Plan) -> Plan:
    """A descriptor does not say that all values have two places, as in 1.10; a draft does."""
    padded = {
        (table.name, column.name, column.source): column
        for table in draft.tables
        for column in table.columns
        if column.name in table.with_zeros
    }

    def kept(table: str, column: ColumnPlan) -> ColumnPlan:
        drafted = padded.get((table, column.name, column.source), column)
        own, other = column.mapping, drafted.mapping
        if not (isinstance(own, Column) and isinstance(other, Column)):
            return column
        if column.type != "decimal" or not own.form.spelling:
            return column
        return replace(column, type=drafted.type, mapping=own._replace(form=other.form))

    tables = (
        replace(table, columns=tuple(kept(table.name, c) for c in table.columns))
        for table in plan.tables
    )
    return replace(plan, tables=tuple(tables))


class Compiler:
    """Reads a job's files once, and makes plans from them."""

    def __init__(self, job: CompileOptions) -> None:
        self.job = job
        self.report = Report()
        self.entry = cache_entry(job)
        self.cached = self.entry.source() if self.entry else None
        if self.cached is not None:  # its files may be read later, from another folder
            self.job = replace(
                job,
                schema=Path(job.schema or "").absolute(),
                descriptor=Path(job.descriptor or "").absolute(),
                schema_dirs=tuple(Path(f).absolute() for f in job.schema_dirs),
            )
        self._format = self.read_files() if self.cached is None else None
        self.sample: Sampled | None = None
        # For an append: the descriptors of the destination's tables, the latest first.
        self.stored_descriptors: Sequence[str] = ()
        self.followed: str | None = None  # which of them the last plan was made from
        self.last_descriptor: Any = None
        if job.samples:
            with rereadable(job.samples) as again:
                self.choose_format(again)
                extensions = self.format.extensions
                self.sample = seen = self.format.sample(
                    inputs(again.from_start(), extensions), job.options, None
                )
                self.try_types(inputs(again.from_start(), extensions), seen)

    def read_files(self) -> AnyFormat:
        from ..formats import format_of_job

        return format_of_job(self.job, self.report)(self.job, self.report)

    @property
    def format(self) -> AnyFormat:
        """With the job's files read. A parser from the cache seldom needs that."""
        if not self._format and self.entry and not self.entry.is_current():
            raise ValueError(
                "the schema or the descriptor has changed since this parser was"
                " compiled: compile it again"
            )
        self._format = self._format or self.read_files()
        return self._format

    def choose_format(self, source: Rereadable) -> None:
        """By the data, where nothing else has said."""
        job = self.job
        if job.descriptor is None and job.schema is None and self.sample is None:
            from ..formats import format_of_source

            self._format = format_of_source(source)(job, self.report)

    @property
    def wants_sample(self) -> bool:
        """Whether the tables depend on data that the job does not name."""
        if self.cached is not None:
            return False
        written = self.format.written
        return self.sample is None and (written is None or self.format.is_open(written))

    def try_types(self, samples: Iterable[Input], seen: Sampled) -> bool:
        return self.format.try_types(samples, seen, self.fresh_report())

    def plan(self, of_inputs: Sampled | None = None) -> Plan:
        return self.compile(of_inputs)[1]

    def compile(self, of_inputs: Sampled | None = None) -> tuple[Any, Plan]:
        """The descriptor, spelled out, and its plan."""
        format, seen = self.format, self.sample or of_inputs
        descriptor, plan = format.compile(seen, self.fresh_report())
        self.followed = None
        for text in self.stored_descriptors:
            if wider := format.widened(format.read_text(text), descriptor):
                self.followed, report = text, self.fresh_report()
                descriptor, own = format.compile_as_written(wider, seen, report)
                plan = with_zeros_of(plan, own)
                break
        self.last_descriptor = descriptor
        return descriptor, replace(plan, diagnostics=self.with_own(plan.diagnostics))

    def build(self, of_inputs: Sampled | None = None) -> Build:
        if self.cached is not None:
            return Build(self.cached, ())
        from ..emit import bare_source

        plan = self.plan(of_inputs)
        source = bare_source(plan)
        if self.entry and not plan.diagnostics:
            self.entry.keep(source, self.format.schema_files)
        return Build(source, plan.diagnostics)

    def parser(self) -> Parser:
        return Parser(
            self.build(), self.job.options, lambda is_flat: self.blueprint(is_flat)[0]
        )

    def blueprint(
        self, is_flat: bool | None = None
    ) -> tuple[WritePlan, tuple[Diagnostic, ...]]:
        """A writer, and the warnings about it."""
        report = self.fresh_report()
        blueprint = self.format.blueprint(self.sample, report, is_flat)
        return blueprint, self.with_own(report.diagnostics)

    def fresh_report(self) -> Report:
        return Report(self.report.diagnostics)

    def with_own(self, found: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
        """Some defects of a schema come to light only once a plan reaches them."""
        return Report([*self.report.diagnostics, *found]).diagnostics
