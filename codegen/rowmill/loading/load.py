"""Compile a parser for the inputs and run it, drafting again if they need that."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from math import inf
from typing import TYPE_CHECKING, Protocol

from ..arrow.restarts import attempts
from ..compiler.compiler import Compiler
from ..diagnostics import CompileError
from ..runtime.errors import ParseError
from ..runtime.inputs.plain import Source
from ..runtime.inputs.rereading import Rereadable
from ..runtime.inputs.sources import inputs, stored_size
from ..runtime.inputs.streams import Input, in_memory
from ..runtime.options import Options
from ..scanner.excerpts import Excerpts
from .summary import Progress, Summary

if TYPE_CHECKING:
    from ..formats.base import Sampled

MOST_IN_EXCERPTS = 24 << 20


@dataclass
class LoadInputs:
    """The inputs of a load, which it may pass over several times."""

    source: Rereadable
    progress: Progress
    before_pass: Callable[[], None] = lambda: None

    def begin_pass(self, activity: str, extensions: tuple[str, ...]) -> Source:
        size = partial(stored_size, self.source.items, extensions)
        self.progress.begin(activity, size)
        self.before_pass()
        return self.source.from_start()


class Runner(Protocol):
    """How a load gets its rows stored: in this process, or on Spark."""

    def store(
        self, inputs: LoadInputs, sample: Sampled | None, excerpts: Excerpts | None
    ) -> Summary:
        """Compile with the sample, and store the rows of all inputs.

        Records that the draft has no place for may be added to `excerpts`.
        """

    def restart(self) -> None:
        """Drop all that was stored."""


@dataclass
class Load:
    """Has the runner store the inputs, with a larger sample each time a draft fails."""

    compiler: Compiler
    inputs: LoadInputs
    options: Options
    runner: Runner
    unseen_records: list[bytes] = field(default_factory=list)  # from all attempts

    def run(self) -> Summary:
        if not self.compiler.wants_sample:
            return self.runner.store(self.inputs, None, None)
        self.sample = self.sample_up_to(self.compiler.format.first_sample)
        for attempt in attempts((ParseError, CompileError), self.improve_draft):
            with attempt:
                self.excerpts = None if self.sample.complete else Excerpts()
                summary = self.runner.store(self.inputs, self.sample, self.excerpts)
        return summary

    def improve_draft(self, error: Exception) -> None:
        """Raises the error if no other draft would avoid it."""
        remedy = error.remedy if isinstance(error, ParseError) else None
        if remedy == "widen" and self.excerpts:
            self.sample = self.sample_with(self.excerpts.documents())
        elif not self.sample.complete and self.may_be_further_on(error):
            self.sample = self.sample_up_to(None)
        elif remedy != "retype" or not self.compiler.try_types(
            self.documents("Checking types"), self.sample
        ):
            raise error
        self.runner.restart()

    def may_be_further_on(self, error: Exception) -> bool:
        """Whether the draft failed for want of an element that the sample lacks."""
        diagnostics = error.diagnostics if isinstance(error, CompileError) else ()
        codes = {diagnostic.code for diagnostic in diagnostics}
        has_rejects = self.options.rejects is not None
        is_picked = self.compiler.options.picks
        is_missing = is_picked and codes & {"unknown-row", "unknown-path"}
        return (
            bool(is_missing)
            or "unknown-unit" in codes
            or ("root" in codes and has_rejects)
        )

    def documents(self, activity: str) -> Iterator[Input]:
        extensions = self.compiler.format.extensions
        source = self.inputs.begin_pass(activity, extensions)
        return inputs(source, extensions, self.inputs.progress.advance)

    def sample_up_to(self, limit: int | None) -> Sampled:
        documents = self.documents("Sampling")
        sample: Sampled = self.compiler.format.sample(documents, self.options, limit)
        return sample

    def sample_with(self, records: list[bytes]) -> Sampled:
        """Sample the start and the unseen records, or all if those are not far less."""
        format, unseen = self.compiler.format, self.unseen_records
        size = stored_size(self.inputs.source.items, format.extensions) or inf
        are_new = any(record not in unseen for record in records)
        unseen += records
        if not are_new or sum(map(len, unseen)) > min(size / 4, MOST_IN_EXCERPTS):
            return self.sample_up_to(None)
        start = start_of(self.documents("Sampling"), 2 * (format.first_sample or 0))
        documents = chain(start, (in_memory("", record) for record in unseen))
        options = self.options._replace(rejects=lambda _: None)  # as each is cut short
        sample: Sampled = replace(
            format.sample(documents, options, None), complete=False
        )
        return sample


def start_of(documents: Iterator[Input], size: int) -> Iterator[Input]:
    """The first `size` bytes of them. The load itself reports one that cannot be read."""
    while size > 0 and (document := next(documents, None)):
        with suppress(ParseError):
            data = document.read(size) or b""
            size -= len(data)
            yield in_memory(document.name, data)
