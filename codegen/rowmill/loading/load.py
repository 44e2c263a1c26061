"""Compile a parser for the inputs and run it, drafting again if they need that."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Protocol

from ..arrow.restarts import attempts
from ..compiler.compiler import Compiler
from ..diagnostics import CompileError
from ..runtime.errors import ParseError
from ..runtime.inputs.plain import Source
from ..runtime.inputs.rereading import Rereadable
from ..runtime.inputs.sources import inputs, stored_size
from ..runtime.inputs.streams import Input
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
    sampled_excerpts: list[bytes] = field(default_factory=list)  # from all attempts

    def run(self) -> Summary:
        if not self.compiler.wants_sample:
            return self.runner.store(self.inputs, None, None)
        first = self.compiler.format.first_sample
        self.sample = self.sample_up_to(first)
        for attempt in attempts((ParseError, CompileError), self.improve_draft):
            with attempt:
                self.excerpts = None if self.sample.complete else Excerpts(first or 0)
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

    def sample_with(self, excerpts: list[bytes]) -> Sampled:
        """The sample with these parts of XML added, or all if they are not far less."""
        extensions, earlier = self.compiler.format.extensions, self.sampled_excerpts
        size = stored_size(self.inputs.source.items, extensions) or inf
        new = [excerpt for excerpt in excerpts if excerpt not in earlier]
        earlier += new
        if not new or sum(map(len, earlier)) > min(size / 4, MOST_IN_EXCERPTS):
            return self.sample_up_to(None)
        from ..drafting.samples import Sample, add_excerpts  # slow to import

        assert isinstance(self.sample, Sample)
        add_excerpts(self.sample, new, self.options)
        return self.sample
