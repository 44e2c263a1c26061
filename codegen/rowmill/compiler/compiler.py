"""Reads what the compile options name, and runs the passes when they are needed.

The passes are imported late, so that a parser from the cache starts quickly.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from ..descriptor.files import DescriptorText, descriptor_file
from ..diagnostics import Diagnostic, Report, Unwritable
from ..runtime.inputs.plain import Source
from ..runtime.inputs.rereading import Rereadable, rereadable
from ..runtime.inputs.sources import inputs, report_passed_over
from ..runtime.inputs.streams import Input
from .cache import CacheEntry
from .options import CompileOptions
from .programs import program_from, program_of

if TYPE_CHECKING:
    from ..formats.base import AnyFormat, Sampled
    from ..plan import Plan
    from ..runtime.writing.write_plan import WritePlan


class Build(NamedTuple):
    """A compiled parser and the warnings about it."""

    source: str  # for `program_from`
    diagnostics: tuple[Diagnostic, ...]


def with_absolute_paths(options: CompileOptions) -> CompileOptions:
    return replace(
        options,
        schema=tuple(Path(file).absolute() for file in options.schema),
        descriptor=Path(options.descriptor or "").absolute(),
        schema_dirs=tuple(Path(folder).absolute() for folder in options.schema_dirs),
    )


def cache_entry(options: CompileOptions) -> CacheEntry | None:
    """Only a parser from a descriptor's file, with no samples, is cached."""
    if options.descriptor is None or options.samples:
        return None
    if isinstance(options.descriptor, DescriptorText):
        return None
    settings = replace(with_absolute_paths(options), descriptor=None)
    folders = list(map(Path, settings.schema_dirs))
    return CacheEntry(Path(options.descriptor), folders, settings)


class Compiler:
    """Makes plans from one set of compile options.

    It reads the schema, the descriptor and the samples at once, so that their errors come
    before any output is opened; but with a cached parser, only if they are needed.
    A load may then ask for several plans, as it sees more of its inputs. For example,
    `Compiler(CompileOptions("orders.xsd", "orders.load.xml")).plan()`.
    """

    def __init__(self, options: CompileOptions, is_for_one_load: bool = False) -> None:
        """With no schema, only a load uses the cache: others may outlive their files."""
        self.options = options
        self.report = Report()  # about the files; each plan starts from a copy
        # For an append: the descriptors of the destination's tables, the latest first.
        self.stored_descriptors: Sequence[str] = ()
        self.followed: str | None = None  # which of them the last plan was made from
        self.last_descriptor: Any = None
        self.sample: Sampled | None = None  # what the samples hold, if there are any
        self.takes_samples = True  # from a load's inputs, if the options name none
        self._is_format_chosen = bool(options.descriptor or options.schema)
        self._entry = (
            cache_entry(options) if options.schema or is_for_one_load else None
        )
        self.cached = self._entry.source() if self._entry else None  # a parser's source
        if self.cached is not None:  # the files may be read later, from another folder
            self.options = with_absolute_paths(options)
        else:
            self.format = self._read_format()
        # For the record of a load, by which time the file may have changed.
        path = options.descriptor
        self.descriptor_content = descriptor_file(path).read_bytes() if path else None
        if options.samples:
            self._read_samples(options.samples)

    def pinned(self) -> Self:
        """A copy for one load, whose tables follow neither its inputs nor later edits."""
        compiler = copy(self)
        compiler.takes_samples = False
        return compiler

    @property
    def extensions(self) -> tuple[str, ...]:
        """Of the files to read. Until the data has chosen the format, those of all."""
        if self.cached is not None:
            return program_from(self.cached).extensions
        if self._is_format_chosen:
            return self.format.extensions
        from .formats import FORMATS

        return tuple(each for format in FORMATS for each in format.extensions)

    @cached_property
    def format(self) -> AnyFormat:
        """The input format, which holds the schema and the descriptor."""
        if self._entry and not self._entry.is_current():
            raise ValueError(
                "the schema or the descriptor has changed since this parser was"
                " compiled: compile it again"
            )
        return self._read_format()

    def _read_format(self) -> AnyFormat:
        from .formats import format_of_options

        return format_of_options(self.options, self.report)(self.options, self.report)

    def _read_samples(self, samples: Source) -> None:
        with rereadable(samples) as again:
            self.choose_format(again)
            format, options = self.format, self.options.read_options
            documents = inputs(again.from_start(), format.extensions)
            self.sample = seen = format.sample(documents, options, None)
            self.try_types(inputs(again.from_start(), format.extensions), seen)
        report_passed_over(again.items.passed_over, None)

    def choose_format(self, source: Rereadable) -> None:
        """Let the data choose the format, unless a schema, descriptor or sample has."""
        options = self.options
        if options.descriptor is None and not options.schema and not self.sample:
            from .formats import format_of_source

            self.format = format_of_source(source)(options, self.report)
            self._is_format_chosen = True

    @property
    def wants_sample(self) -> bool:
        """Whether the tables depend on data that the options do not name."""
        if self.cached is not None or not self.takes_samples:
            return False
        written = self.format.written
        return self.sample is None and (written is None or self.format.is_open(written))

    def try_types(self, samples: Iterable[Input], seen: Sampled) -> bool:
        """Find the drafted columns whose data does not fit the XSD's type.

        Later plans read those columns as text. Returns whether there were any.
        """
        from ..drafting.drift import misfits_in
        from ..formats.xml import XmlFormat

        format = self.format
        if not isinstance(format, XmlFormat) or format.written or not format.schema:
            return False
        _, plan = self._run_passes(format, seen)
        found = misfits_in(program_of(plan), samples, self.options.read_options)
        format.misfits = {**format.misfits, **found}
        return bool(found)

    def _run_passes(
        self,
        format: AnyFormat,
        seen: Sampled | None,
        drafted_from: Sampled | None = None,
    ) -> tuple[Any, Plan]:
        from .pipeline import run_passes

        report = Report(self.report.diagnostics)
        descriptor, plan = run_passes(
            format, seen, self.options.strict, report, drafted_from
        )
        return descriptor, replace(plan, diagnostics=self._with_own(plan.diagnostics))

    def _with_own(self, found: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
        """Add the files' diagnostics: some defects of a schema show only in planning."""
        return Report([*self.report.diagnostics, *found]).diagnostics

    def plan(self, of_inputs: Sampled | None = None) -> Plan:
        return self.compile(of_inputs)[1]

    def compile(self, of_inputs: Sampled | None = None) -> tuple[Any, Plan]:
        """Return the expanded descriptor and its Plan.

        `of_inputs` is a sample of a load's inputs, for options that name no samples.
        """
        format, seen = self.format, self.sample or of_inputs
        descriptor, plan = self._run_passes(format, seen)
        self.followed = None
        for text in () if self.options.picks else self.stored_descriptors:
            stored, drafted = format.read_text(text), descriptor
            if (names := stored.names) != self.options.names:
                drafted, _ = self._run_passes(format.with_names(names), seen)
            if wider := format.extended(stored, drafted):
                self.followed = text
                needed = seen if format.is_open(wider) else None
                descriptor, plan = self._run_passes(
                    format.with_descriptor(wider), needed, seen
                )
                break
        self.last_descriptor = descriptor
        return descriptor, plan

    def build(self, of_inputs: Sampled | None = None) -> Build:
        """Return the parser's source, from the cache if it is there."""
        if self.cached is not None:
            return Build(self.cached, ())
        from ..emit import bare_source

        plan = self.plan(of_inputs)
        source = bare_source(plan)
        if self._entry and not (plan.diagnostics or self.wants_sample):
            self._entry.keep(source, self.format.schema_files)
        return Build(source, plan.diagnostics)

    def write_plan(
        self, is_flat: bool | None = None
    ) -> tuple[WritePlan, tuple[Diagnostic, ...]]:
        """Plan a writer, and return it with all warnings.

        It takes flat rows if `is_flat` is true, the tables of `load` if it is false, and
        whichever suits the descriptor if it is None.
        """
        from ..formats.xml import XmlFormat
        from ..plan.first_version import for_first_version
        from ..writer.planning import make_write_plan

        format, report = self.format, Report(self.report.diagnostics)
        if not isinstance(format, XmlFormat):
            message = f"only XML is written, and this is a {format.root}"
            report.error("cannot-write", message)
            raise Unwritable(report.diagnostics)
        descriptor, plan = self._run_passes(format, self.sample)
        schema, report = self.format.schema_for(self.sample), Report(plan.diagnostics)
        if schema and schema.parts:
            descriptor, schema = for_first_version(descriptor, schema), schema.parts[0]
        prefix = self.options.table_prefix
        writer = make_write_plan(descriptor, plan, schema, report, prefix, is_flat)
        return writer, self._with_own(report.diagnostics)
