"""A source as Arrow batches of one schema a table, starting again if that has to widen."""

from __future__ import annotations

import os
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from math import inf
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from ..runtime.inputs.sources import Input, Source, inputs, stored_size
from ..runtime.options import Options
from ..runtime.program import Program, XmlProgram
from ..runtime.rows.reading import Pace, Reading, Splitter
from ..runtime.tables import Table
from ..runtime.xml.lanes import Driver, Lane
from .conversion import Converter
from .vectors import ArrowVectors

if TYPE_CHECKING:
    from .scanner import Scanner

BATCH_SIZE = 3 << 20  # under a block of the scanner, so that each block is a batch
WORTH_IMPORTING_NUMBA = 8 << 20  # bytes of input, over all runs
# isal has no build for some processors.
GZIP = "isal.igzip" if find_spec("isal") else "gzip"
CHEAP_TO_REPEAT = 32 << 20


class ArrowBatch(NamedTuple):
    table: Table
    rows: pa.RecordBatch
    records: int


class Widened(Exception):
    """The batches so far have too narrow a type. Another pass will use the wider one."""


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class ScanningDriver(Driver):
    """Uses the scanner once the input is worth the time that numba takes to import."""

    read_without = 0  # bytes, in this process

    def __init__(
        self,
        program: XmlProgram,
        options: Options,
        size: Callable[[], int | None],
        threads: int,
        cleanup: ExitStack,
    ) -> None:
        self.scanner: Scanner | None = None
        is_wanted = (
            options.engine == "scanner"
            or f"{__package__}.scanner" in sys.modules
            or (size() or 0) > WORTH_IMPORTING_NUMBA
        )
        until_then = program.lane_choice(options.engine)

        earlier = ScanningDriver.read_without

        def choose_lane(consumed: int) -> Lane | None:
            ScanningDriver.read_without = earlier + consumed
            if not self.scanner and (
                is_wanted or ScanningDriver.read_without > WORTH_IMPORTING_NUMBA
            ):
                from .scanner import Scanner

                self.scanner = Scanner(
                    program.document.layout,
                    threads,
                    vars(program.per_thread).setdefault("workers", deque()),
                )
                cleanup.callback(self.scanner.close)
            return self.scanner or until_then(consumed)

        super().__init__(program.document, options, choose_lane)

    def advance(self) -> None:
        if self.scanner:
            self.window = self.scanner.looking_ahead(self.window)
        super().advance()


class ArrowStream:
    def __init__(
        self,
        program: Program,
        options: Options,
        pace: Pace,
        threads: int | None,
    ) -> None:
        self.program = program
        self.options = options
        self.pace = pace._replace(batch_size=BATCH_SIZE, checks_keys=True)
        self.threads = threads or usable_cores()
        self.converter = Converter()
        self.shares: Counter[str] = Counter()  # bytes by engine, in the last pass

    @property
    def notices(self) -> list[str]:
        return list(filter(None, self.converter.notices.values()))

    def splitter(self, source: Source, cleanup: ExitStack) -> Splitter:
        program, options = self.program, self.options
        if not isinstance(program, XmlProgram) or options.engine not in (
            "auto",
            "scanner",
        ):
            return program.splitter(options)
        if program.is_strict:  # the scanner does not validate
            engine = options.engine.replace("scanner", "patterns")
            return program.splitter(options._replace(engine=engine))
        size = partial(stored_size, source, program.extensions)
        return ScanningDriver(program, options, size, self.threads, cleanup)

    def batches(
        self, source: Source, progress: Callable[[int], object] | None = None
    ) -> Iterator[ArrowBatch]:
        """One pass. Raises Widened if it has to be made again."""
        with ExitStack() as cleanup:
            documents: Iterable[Input] = inputs(
                source, self.program.extensions, progress, GZIP
            )
            splitter = self.splitter(source, cleanup)
            if isinstance(splitter, ScanningDriver) and splitter.scanner:
                documents = splitter.scanner.scanned_ahead(documents)
            documents = self.program.joined(documents, self.options, 1 << 19)
            yield from self.batches_from(splitter, documents)

    def batches_from(
        self, splitter: Splitter, documents: Iterable[Input]
    ) -> Iterator[ArrowBatch]:
        program = self.program
        vectors = ArrowVectors(self.converter)
        reading = Reading(
            program.recipes, program.needs, splitter, vectors, self.options, self.pace
        )
        schemas: dict[type, pa.Schema] = {}
        is_widened = False
        for table, columns, records in reading.batches(documents):
            if self.pace.patience < inf:
                # Not all is kept, so a slice must not pin the rest of its buffer.
                columns = [pa.concat_arrays([column]) for column in columns]
            rows = pa.RecordBatch.from_arrays(columns, names=table.columns)
            is_widened |= schemas.setdefault(table.row, rows.schema) != rows.schema
            if not is_widened:
                yield ArrowBatch(table, rows, records)
            elif splitter.consumed < CHEAP_TO_REPEAT:
                break  # later on, the rest is read first, for whatever else must widen
        if is_widened:
            raise Widened
        self.shares = splitter.shares.copy()
        self.shares["machine"] = splitter.consumed - self.shares.total()
