"""An arena's accepted rows as chunks of raw tables, and where each was in the input."""

from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..runtime.rows.chunks import ChunkedRows, Slot
from ..runtime.rows.raw import Location
from ..runtime.xml.lanes import ScanRequest
from ..runtime.xml.replay import Replay
from .arena import RowShapes, TextColumns, new_buffer, starts_of
from .native import Kernel
from .worker import check_and_count_lines

gather_numbers = Kernel("gathering.gather_numbers")

ORIGIN, ORDINAL = range(2)  # the cells of a row's header


class AcceptedRun(NamedTuple):
    """Children that the scanner took in one call.

    A row's *origin* is where its outermost scanned element starts, counted in the bytes
    that the arena has seen. It leads back to the input when a fault needs its line.
    """

    origin: int  # that of `request.start`
    request: ScanRequest
    size: int


class GatheredRows:
    """All the rows of one arena, as columns."""

    def __init__(
        self, cells: Any, shapes: RowShapes, texts: TextColumns, runs: list[AcceptedRun]
    ) -> None:
        self.shapes = shapes
        self.texts = texts
        self.runs = runs
        self.rows = texts.rows.tolist()
        self.replayed: tuple[int, Replay] | None = None
        self.reached: dict[int, ScanRequest] = {}  # by a run's origin
        starts, count = starts_of(texts.rows[shapes.table_of_column] * shapes.is_number)
        self.numbers = new_buffer(count, np.int64)[1]
        self.starts = starts.tolist()
        rows = np.zeros_like(texts.rows)
        gather_numbers(cells, len(cells), shapes.tables, starts, rows, self.numbers)

    def add_to(self, raw: ChunkedRows) -> None:
        for table, count in enumerate(self.rows):
            if count and len((chunk := ScannedChunk(table, self)).ordinals):
                raw.chunks[self.shapes.names[table]].append(chunk)

    def number_column(self, table: int, cell: int) -> Any:
        start = self.starts[self.shapes.first_columns[table] + cell]
        return self.numbers[start : start + self.rows[table]]

    def replay(self, origin: int) -> Replay:
        """Reads again the element, or the record of a unit, that starts there."""
        if self.replayed is None or self.replayed[0] != origin:
            run = self.runs[bisect_right(self.runs, origin, key=lambda r: r.origin) - 1]
            before, end = {}, run.origin + run.size
            for table, name in enumerate(self.shapes.names):
                origins = self.number_column(table, ORIGIN)
                first, after = np.searchsorted(origins, [origin, origin + 1])
                ordinals = self.number_column(table, ORDINAL)
                before[name] = int(ordinals[first]) - 1 if first < after else 0
                if after < len(origins):
                    end = min(end, int(origins[after]))
            shift = run.request.start - run.origin
            request = self.moved(run, origin + shift)
            self.replayed = origin, Replay(request, request.start, end + shift, before)
        return self.replayed[1]

    def moved(self, run: AcceptedRun, start: int) -> ScanRequest:
        """The run's request as if it were made at `start`, with the line there.

        Faults mostly come in order, so lines are counted on from the last such place.
        """
        request = self.reached.get(run.origin, run.request)
        request = request if request.start <= start else run.request
        line = request.line + check_and_count_lines(request.data, request.start, start)
        request = self.reached[run.origin] = request._replace(start=start, line=line)
        return request


def accepted_among(ordinals: Any) -> Any:
    """The rows that count, as a slice if possible. Those of a wrong guess have no ordinal."""
    if ordinals.all():
        return slice(None)
    rows = np.flatnonzero(ordinals)
    is_span = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
    return slice(rows[0], rows[-1] + 1) if is_span else rows


class ScannedChunk:
    """One raw table's part of the gathered rows."""

    def __init__(self, table: int, gathered: GatheredRows) -> None:
        self.table, self.name = table, gathered.shapes.names[table]
        self.gathered = gathered
        ordinals = gathered.number_column(table, ORDINAL)
        self.accepted = accepted_among(ordinals)
        self.ordinals = self.cells(ORDINAL)

    def cells(self, cell: int) -> Any:
        return self.gathered.number_column(self.table, cell)[self.accepted]

    def texts(self, field: str) -> pa.Array:
        gathered, table = self.gathered, self.table
        number, rows = gathered.shapes.column(table, field), self.accepted
        column = gathered.texts.column(number, gathered.rows[table])
        return column[rows] if isinstance(rows, slice) else column.take(rows)

    def numbers(self, field: str) -> Any:
        return self.cells(self.gathered.shapes.cells[Slot(self.name, field)])

    def locate(self, row: int, field: str) -> Location:
        replay = self.gathered.replay(int(self.cells(ORIGIN)[row]))
        return replay.locate(Slot(self.name, field), int(self.ordinals[row]))
