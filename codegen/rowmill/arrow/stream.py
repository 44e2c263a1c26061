"""A source as Arrow batches of one schema a table, starting again if that has to widen."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from ..runtime.lanes import Driver, Lane
from ..runtime.options import Options
from ..runtime.program import Program, XmlProgram
from ..runtime.reading import Pace, Reading, Splitter
from ..runtime.sources import Input
from ..runtime.tables import Table
from .conversion import Converter
from .vectors import ArrowVectors

BATCH_SIZE = 8 << 20
WORTH_IMPORTING_NUMBA = 4 << 20  # bytes of input
CHEAP_TO_REPEAT = 32 << 20


class ArrowBatch(NamedTuple):
    table: Table
    rows: pa.RecordBatch
    records: int


class Widened(Exception):
    """The batches so far have too narrow a type. Another pass will use the wider one."""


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
        self.converter = Converter()
        self.shares: Counter[str] = Counter()  # bytes by engine, in the last pass

    @property
    def notices(self) -> list[str]:
        return list(filter(None, self.converter.notices.values()))

    def splitter(self) -> Splitter:
        program, engine = self.program, self.options.engine
        if not isinstance(program, XmlProgram) or engine not in ("auto", "scanner"):
            return program.splitter(self.options)
        scanners: list[Lane] = []
        is_at_hand = engine == "scanner" or f"{__package__}.scanner" in sys.modules

        def choose_lane(consumed: int) -> Lane | None:
            if not scanners and (
                is_at_hand or max(consumed, self.size) > WORTH_IMPORTING_NUMBA
            ):
                from .scanner import Scanner

                scanners.append(Scanner(program.document.layout))
            return scanners[0] if scanners else None

        return Driver(program.document, self.options, choose_lane)

    def batches(self, inputs: Iterable[Input]) -> Iterator[ArrowBatch]:
        """One pass. Raises Widened if it has to be made again."""
        program, splitter = self.program, self.splitter()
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
