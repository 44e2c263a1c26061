"""A source as Arrow batches of one schema a table, starting again if that has to widen."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from ..runtime.lanes import Driver, Lane
from ..runtime.options import Options
from ..runtime.program import Program, XmlProgram
from ..runtime.reading import Pace, Reading, Splitter
from ..runtime.sources import Input
from ..runtime.tables import Table
from ..runtime.window import Window
from .conversion import Converter
from .vectors import ArrowVectors

if TYPE_CHECKING:
    from .scanner import Scanner

BATCH_SIZE = 3 << 20  # under a block of the scanner, so that each block is a batch
WORTH_IMPORTING_NUMBA = 16 << 20  # bytes of input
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

    def __init__(
        self,
        program: XmlProgram,
        options: Options,
        size: int,
        threads: int,
        cleanup: ExitStack,
    ) -> None:
        self.scanner: Scanner | None = None
        is_at_hand = (
            options.engine == "scanner" or f"{__package__}.scanner" in sys.modules
        )
        until_then = program.lane_choice(options.engine)

        def choose_lane(consumed: int) -> Lane | None:
            if not self.scanner and (
                is_at_hand or max(consumed, size) > WORTH_IMPORTING_NUMBA
            ):
                from .scanner import Scanner

                self.scanner = Scanner(program.document.layout, threads)
                cleanup.callback(self.scanner.close)
            return self.scanner or until_then(consumed)

        super().__init__(program.document, options, choose_lane)

    def open_window(self, input: Input) -> Window:
        if self.scanner:
            return self.scanner.open_window(input, self.window_size)
        return super().open_window(input)


class ArrowStream:
    def __init__(
        self,
        program: Program,
        options: Options,
        pace: Pace,
        size: int | None,
        threads: int | None,
    ) -> None:
        """`size` is that of the source, if it is known."""
        self.program = program
        self.options = options
        self.pace = pace._replace(batch_size=BATCH_SIZE, checks_keys=True)
        self.size = size or 0
        self.threads = threads or usable_cores()
        self.converter = Converter()
        self.shares: Counter[str] = Counter()  # bytes by engine, in the last pass

    @property
    def notices(self) -> list[str]:
        return list(filter(None, self.converter.notices.values()))

    def splitter(self, cleanup: ExitStack) -> Splitter:
        program, options = self.program, self.options
        if not isinstance(program, XmlProgram) or options.engine not in (
            "auto",
            "scanner",
        ):
            return program.splitter(options)
        return ScanningDriver(program, options, self.size, self.threads, cleanup)

    def batches(self, inputs: Iterable[Input]) -> Iterator[ArrowBatch]:
        """One pass. Raises Widened if it has to be made again."""
        with ExitStack() as cleanup:
            yield from self.batches_from(self.splitter(cleanup), inputs)

    def batches_from(
        self, splitter: Splitter, inputs: Iterable[Input]
    ) -> Iterator[ArrowBatch]:
        program = self.program
        vectors = ArrowVectors(self.converter)
        reading = Reading(
            program.recipes, program.needs, splitter, vectors, self.options, self.pace
        )
        schemas: dict[type, pa.Schema] = {}
        is_widened = False
        for table, columns, records in reading.batches(inputs):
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
