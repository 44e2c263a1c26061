"""The pipeline: a format, then samples, then the descriptor, then the Plan."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

from .diagnostics import CompileError, Diagnostic, Report
from .formats import AnyFormat, format_of_descriptor, format_of_source
from .formats.base import Sampled
from .formats.xml import Xml
from .parser import Parser
from .plan import Plan
from .rereading import Rereadable, rereadable
from .runtime.blueprint import Blueprint
from .runtime.options import Limits, Options
from .runtime.predicates import predicates_from
from .runtime.sources import Input, Source, inputs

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
    strict: bool = False
    encoding: str | None = None  # of text
    predicates: tuple[str, ...] = ()  # each as FILE.py:FUNCTION

    @cached_property
    def options(self) -> Options:
        return Options(
            dtd=self.dtd,
            limits=self.limits,
            predicates=predicates_from(self.predicates),
        )


class Compiler:
    """Reads a job's files once, and makes plans from them."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.report = Report()
        kind: type[AnyFormat] = Xml
        if job.descriptor is not None:
            kind = format_of_descriptor(job.descriptor, self.report)
        if job.schema is not None and kind is not Xml:
            message = f"an XSD is for XML, and the descriptor is a {kind.root}"
            self.report.error("needless-schema", message, hint="leave the schema out")
            raise CompileError(self.report.diagnostics)
        if job.strict and job.schema is None:
            message = "--strict checks XML against an XSD, and none is given"
            self.report.error("strict-needs-schema", message, hint="give one with -s")
            raise CompileError(self.report.diagnostics)
        self.format = kind(job, self.report)
        self.sample: Sampled | None = None
        if job.samples:
            with rereadable(job.samples) as again:
                self.choose_format(again)
                extensions = self.format.extensions
                self.sample = seen = self.format.sample(
                    inputs(again.from_start(), extensions), job.options, None
                )
                self.try_types(inputs(again.from_start(), extensions), seen)

    def choose_format(self, source: Rereadable) -> None:
        """By the data, where nothing else has said."""
        job = self.job
        if job.descriptor is None and job.schema is None and self.sample is None:
            self.format = format_of_source(source)(job, self.report)

    @property
    def wants_sample(self) -> bool:
        """Whether the tables depend on data that the job does not name."""
        written = self.format.written
        return self.sample is None and (written is None or self.format.is_open(written))

    def try_types(self, samples: Iterable[Input], seen: Sampled) -> bool:
        return self.format.try_types(samples, seen, self.fresh_report())

    def plan(self, of_inputs: Sampled | None = None) -> Plan:
        return self.compile(of_inputs)[1]

    def compile(self, of_inputs: Sampled | None = None) -> tuple[Any, Plan]:
        """The descriptor, spelled out, and its plan."""
        return self.format.compile(self.sample or of_inputs, self.fresh_report())

    def parser(self) -> Parser:
        return Parser(
            self.plan(), self.job.options, lambda is_flat: self.blueprint(is_flat)[0]
        )

    def blueprint(
        self, is_flat: bool | None = None
    ) -> tuple[Blueprint, list[Diagnostic]]:
        """A writer, and the warnings about it."""
        report = self.fresh_report()
        return self.format.blueprint(self.sample, report, is_flat), report.diagnostics

    def fresh_report(self) -> Report:
        return Report(list(self.report.diagnostics))
