"""An arena's accepted rows as the runtime's sheets, and the way back to their place."""

from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..runtime.rows.layout import Slot
from ..runtime.rows.raw import Location, Raw
from ..runtime.xml.lanes import ScanRequest
from ..runtime.xml.replay import Replay
from .arena import RowShapes, TextColumns, new_buffer, starts_of
from .native import Kernel
from .worker import check_and_count_lines

gather_numbers = Kernel("gathering.gather_numbers")

ORIGIN, ORDINAL = range(2)  # the cells of a row's header


class AcceptedRun(NamedTuple):
    """Accepted children. An *origin* is where a top element starts, in an arena's terms."""

    origin: int  # that of `offer.start`
    offer: ScanRequest
    size: int


class GatheredRows:
    def __init__(
        self, cells: Any, shapes: RowShapes, texts: TextColumns, runs: list[AcceptedRun]
    ) -> None:
        self.shapes = shapes
        self.texts = texts
        self.runs = runs
        self.rows = texts.rows.tolist()
        self.replayed: tuple[int, Replay] | None = None
        self.reached: dict[int, ScanRequest] = {}  # by a run's origin
        starts, count = starts_of(texts.rows[shapes.frame_of_column] * shapes.is_number)
        self.numbers = new_buffer(count, np.int64)[1]
        self.starts = starts.tolist()
        rows = np.zeros_like(texts.rows)
        gather_numbers(cells, len(cells), shapes.frames, starts, rows, self.numbers)

    def add_to(self, raw: Raw) -> None:
        for frame, count in enumerate(self.rows):
            if count and len((sheet := ScannedSheet(frame, self)).ordinals):
                raw.sheets[frame].append(sheet)

    def number_column(self, frame: int, cell: int) -> Any:
        start = self.starts[self.shapes.first_columns[frame] + cell]
        return self.numbers[start : start + self.rows[frame]]

    def replay(self, origin: int) -> Replay:
        """Of the top element, or the unit's record, that starts there."""
        if self.replayed is None or self.replayed[0] != origin:
            run = self.runs[bisect_right(self.runs, origin, key=lambda r: r.origin) - 1]
            before, end = [], run.origin + run.size
            for frame in range(len(self.rows)):
                origins = self.number_column(frame, ORIGIN)
                first, after = np.searchsorted(origins, [origin, origin + 1])
                ordinals = self.number_column(frame, ORDINAL)
                before.append(int(ordinals[first]) - 1 if first < after else 0)
                if after < len(origins):
                    end = min(end, int(origins[after]))
            shift = run.offer.start - run.origin
            offer = self.moved(run, origin + shift)
            self.replayed = origin, Replay(offer, offer.start, end + shift, before)
        return self.replayed[1]

    def moved(self, run: AcceptedRun, start: int) -> ScanRequest:
        """The run's offer, as if made there. Faults mostly come in order, so count on."""
        offer = self.reached.get(run.origin, run.offer)
        offer = offer if offer.start <= start else run.offer
        line = offer.line + check_and_count_lines(offer.data, offer.start, start)
        offer = self.reached[run.origin] = offer._replace(start=start, line=line)
        return offer


def accepted_among(ordinals: Any) -> Any:
    """As a slice, if it can be. Rows scanned ahead on a wrong guess have no ordinal."""
    if ordinals.all():
        return slice(None)
    rows = np.flatnonzero(ordinals)
    is_span = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
    return slice(rows[0], rows[-1] + 1) if is_span else rows


class ScannedSheet:
    def __init__(self, frame: int, gathered: GatheredRows) -> None:
        self.frame = frame
        self.gathered = gathered
        ordinals = gathered.number_column(frame, ORDINAL)
        self.accepted = accepted_among(ordinals)
        self.ordinals = self.cells(ORDINAL)

    def cells(self, cell: int) -> Any:
        return self.gathered.number_column(self.frame, cell)[self.accepted]

    def texts(self, field: int) -> pa.Array:
        gathered, frame = self.gathered, self.frame
        number, rows = gathered.shapes.column(frame, field), self.accepted
        column = gathered.texts.column(number, gathered.rows[frame])
        return column[rows] if isinstance(rows, slice) else column.take(rows)

    def numbers(self, field: int) -> Any:
        return self.cells(self.gathered.shapes.cells[Slot(self.frame, field)])

    def locate(self, row: int, field: int) -> Location:
        replay = self.gathered.replay(int(self.cells(ORIGIN)[row]))
        return replay.locate(Slot(self.frame, field), int(self.ordinals[row]))
