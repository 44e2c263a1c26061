"""`load`: compile, read and store, again from the start if the plan has to widen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from math import inf
from typing import TYPE_CHECKING, Protocol

from ..arrow.stream import ArrowStream, Widened
from ..compiler.compiler import Compiler
from ..compiler.programs import program_from
from ..destinations import Destination
from ..diagnostics import CompileError, Diagnostic
from ..runtime.errors import ParseError
from ..runtime.inputs.rereading import Rereadable, rereadable
from ..runtime.inputs.sources import Source, inputs, stored_size
from ..runtime.inputs.streams import Input, in_memory
from ..runtime.options import Options
from ..runtime.outputs.folders import RejectsFile
from ..runtime.rows.reading import BatchPolicy
from ..runtime.tables import Table
from ..scanner.excerpts import Excerpts
from .empty_columns import EmptyColumns

if TYPE_CHECKING:
    from ..formats.base import Sampled

MOST_IN_EXCERPTS = 24 << 20


class Progress(Protocol):
    def begin(self, activity: str, total: Callable[[], int | None]) -> None:
        """`total` lists and sizes every input, so it is called only if it is shown."""

    def advance(self, count: int, /) -> None: ...


@dataclass
class Summary:
    diagnostics: tuple[Diagnostic, ...]
    tables: dict[str, Table] = field(default_factory=dict)
    rows: Counter[str] = field(default_factory=Counter)
    records: int = 0
    notices: list[str] = field(default_factory=list)
    engine_bytes: dict[str, int] = field(default_factory=dict)
    # Names of inputs.
    loaded: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)


@dataclass
class Load:
    compiler: Compiler
    destination: Destination
    options: Options
    progress: Progress
    rejects: RejectsFile | None = None
    threads: int | None = None
    before_pass: Callable[[], None] | None = None

    def run(self, source: Source) -> Summary:
        with rereadable(source) as again:
            self.compiler.choose_format(again)
            return self.read(again)

    def read(self, again: Rereadable) -> Summary:
        if not self.compiler.wants_sample:
            return self.store(again, None, None)
        seen = self.sample(again, self.compiler.format.first_sample)
        novelties: list[bytes] = []
        while True:
            excerpts = None if seen.complete else Excerpts()
            try:
                return self.store(again, seen, excerpts)
            except ParseError as error:
                if error.remedy == "widen" and excerpts:
                    seen = self.sample_more(again, novelties, excerpts.documents())
                elif not (error.remedy == "retype" and self.try_types(again, seen)):
                    raise
            except CompileError as error:
                if seen.complete or not self.may_stand_later(error):
                    raise
                seen = self.sample(again, None)
            self.restart()

    def from_start(self, again: Rereadable) -> Source:
        """Each pass over the inputs begins here."""
        if self.before_pass:
            self.before_pass()
        return again.from_start()

    def may_stand_later(self, error: CompileError) -> bool:
        """Whether a draft wants an element that the start of the input lacks."""
        codes = {diagnostic.code for diagnostic in error.diagnostics}
        return "unknown-unit" in codes or ("root" in codes and bool(self.rejects))

    def try_types(self, again: Rereadable, seen: Sampled) -> bool:
        return self.compiler.try_types(self.documents(again, "Checking types"), seen)

    def documents(self, again: Rereadable, activity: str) -> Iterator[Input]:
        extensions = self.compiler.format.extensions
        self.progress.begin(activity, partial(stored_size, again.items, extensions))
        return inputs(self.from_start(again), extensions, self.progress.advance)

    def restart(self) -> None:
        self.destination.restart()
        if self.rejects:
            self.rejects.restart()

    def sample(self, again: Rereadable, limit: int | None) -> Sampled:
        options = self.options._replace(rejects=self.rejects)
        documents = self.documents(again, "Sampling")
        seen: Sampled = self.compiler.format.sample(documents, options, limit)
        return seen

    def sample_more(
        self, again: Rereadable, novelties: list[bytes], more: list[bytes]
    ) -> Sampled:
        """The start and the excerpts that were new, while that is far less than all."""
        format = self.compiler.format
        size = stored_size(again.items, format.extensions) or inf
        are_new = any(excerpt not in novelties for excerpt in more)
        novelties += more
        if not are_new or sum(map(len, novelties)) > min(size / 8, MOST_IN_EXCERPTS):
            return self.sample(again, None)
        reach = 2 * (format.first_sample or 0)
        start = start_of(self.documents(again, "Sampling"), reach)
        documents = chain(start, (in_memory("", excerpt) for excerpt in novelties))
        options = self.options._replace(rejects=lambda _: None)  # as each is cut short
        seen: Sampled = replace(format.sample(documents, options, None), complete=False)
        return seen

    def store(
        self, again: Rereadable, seen: Sampled | None, excerpts: Excerpts | None
    ) -> Summary:
        build = self.compiler.build(seen)
        program = program_from(build.source)
        self.destination.expect(
            {n: r.table for n, r in program.recipes.items() if not r.name_around}
        )
        size = partial(stored_size, again.items, program.extensions)
        # What does not fit the shape of stored tables stops the load, and is no reject.
        pace = BatchPolicy(may_draft_again=bool(excerpts or self.compiler.followed))
        notices: list[str] = []
        options = self.options._replace(rejects=self.rejects, notices=notices.append)
        stream = ArrowStream(program, options, pace, self.threads, excerpts=excerpts)
        while True:
            summary, empty = Summary(build.diagnostics), EmptyColumns(program.recipes)
            notices.clear()
            self.progress.begin("Loading", size)
            batches = stream.batches(self.from_start(again), self.progress.advance)
            try:
                for table, rows, records in batches:
                    self.destination.write(table, rows)
                    summary.tables[table.name] = table
                    summary.rows[table.name] += len(rows)
                    summary.records += records
                    if self.compiler.job.has_unchecked_paths:
                        empty.update(table.name, rows)
            except Widened:
                self.restart()
            else:
                summary.notices = notices + stream.notices
                if self.compiler.job.has_unchecked_paths:
                    summary.notices += empty.notices()
                summary.engine_bytes = dict(+stream.shares)
                summary.passed_over = again.items.passed_over
                return summary


def start_of(documents: Iterator[Input], size: int) -> Iterator[Input]:
    """Their first bytes. One that cannot be read is for the load to report."""
    while size > 0 and (document := next(documents, None)):
        with suppress(ParseError):
            data = document.read(size) or b""
            size -= len(data)
            yield in_memory(document.name, data)
