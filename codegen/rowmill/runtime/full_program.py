"""What all but lean modules add to a program: folders, archives, rejects and all options."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Protocol

from .inputs.plain import Source
from .inputs.sources import explaining_chunks, inputs
from .inputs.streams import Input
from .mends import report_mends
from .options import Options
from .program import BaseProgram
from .rows.builders import TableBatch
from .rows.chunks import ChunkedRows
from .rows.run import BatchPolicy, Run, Splitter
from .rows.vectors import Vectors


class MeasuredSplitter(Splitter, Protocol):
    shares: Counter[str]  # the bytes that each lane took


class Program(BaseProgram):
    """The base of the XML, JSON and text programs."""

    extensions: tuple[str, ...]

    def options(self, keywords: Mapping[str, Any]) -> Options:
        return Options(**keywords)

    def splitter(self, options: Options) -> MeasuredSplitter:
        raise NotImplementedError

    def joined(
        self, documents: Iterable[Input], options: Options, size: int
    ) -> Iterable[Input]:
        """The same documents, some perhaps joined into inputs of about that size."""
        return documents

    def new_run(
        self,
        splitter: Splitter,
        vectors: Vectors,
        options: Options,
        policy: BatchPolicy,
    ) -> Run:
        if options.block_size:
            policy = policy._replace(size=options.block_size)
        parts = self.builders, self.rules, splitter, vectors, policy
        if options.rejects:
            from .rows.rejects import RejectingRun

            return RejectingRun(*parts, options.rejects, options.reject_files)
        if options.reject_files:
            raise ValueError(
                "reject_files needs rejects, a function that gets each one"
            )
        return Run(*parts)

    def run(
        self, source: Source, policy: BatchPolicy, keywords: Mapping[str, Any]
    ) -> Iterator[TableBatch]:
        options = self.options(keywords)
        run = self.new_run(self.splitter(options), Vectors(), options, policy)
        documents: Iterable[Input] = inputs(
            source, self.extensions, notices=options.notices
        )
        if not isinstance(source, bytes):
            documents = self.joined(documents, options, 1 << 17)
        return with_notices(run, documents, options, source)


class UnmappedData(UserWarning):
    """The input has data that no column takes, and UNMAPPED is "warn"."""


def with_notices(
    run: Run, documents: Iterable[Input], options: Options, source: Source = ()
) -> Iterator[TableBatch]:
    """The run's batches. After the last, notices name the mends and the unmapped paths."""
    with explaining_chunks(source):
        yield from run.batches(documents)
    report_mends(run.splitter, options.notices)
    assert isinstance(run.raw, ChunkedRows)
    notify = options.notices or partial(warnings.warn, category=UnmappedData)
    for notice in unmapped_notices(run.raw.unmapped):
        notify(notice)


def unmapped_notices(counts: Mapping[str, int]) -> Iterator[str]:
    for path, count in sorted(counts.items()):
        yield f"no column takes {path} ({count:,} time{'' if count == 1 else 's'})"
