"""Rows that the scanner took, until they are gathered into sheets of Arrow arrays."""

from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..runtime.lanes import Offer, Replay
from ..runtime.layout import Slot
from ..runtime.raw import Location, Raw
from . import tables as t
from .gathering import accept, gather
from .simd import WIDTH
from .vocabulary import Shapes


class Run(NamedTuple):
    offset: int  # makes positions in its window distinct from, and after, earlier runs'
    offer: Offer
    end: int


class Arena:
    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self.cells = np.empty(1 << 16, np.int64)
        self.heap = np.empty(0, np.uint8)
        self.clear()

    def clear(self) -> None:
        self.used, self.top = t.HEADER, 1  # so that no row or text is at 0
        self.runs: list[Run] = []
        self.rows = np.zeros(len(self.shapes.frames), np.int64)
        self.sizes, self.filled = np.zeros((2, len(self.shapes.targets)), np.int64)

    def make_room(self, cells: int, text: int) -> None:
        if self.used + cells > len(self.cells):
            old, self.cells = self.cells, np.empty(2 * (self.used + cells), np.int64)
            self.cells[: self.used] = old[: self.used]
        if self.top + text > len(self.heap):
            heap, self.heap = self.heap, np.empty(2 * (self.top + text), np.uint8)
            self.heap[: min(self.top, len(heap))] = heap[: self.top]

    def accept(
        self, start: int, stop: int, offer: Offer, end: int, counts: Any, current: Any
    ) -> None:
        """Count the rows in `cells[start:stop]`, which came from that offer."""
        last = self.runs[-1] if self.runs else None
        offset = last.offset + last.end if last else 0
        self.runs.append(Run(offset, offer, end))
        accept(
            self.cells,
            start,
            stop,
            self.shapes.frames,
            self.shapes.targets,
            counts,
            current,
            offer.position,
            offset,
            self.rows,
            self.sizes,
            self.filled,
        )

    def hand_over(self, raw: Raw) -> None:
        if self.rows.any():
            columns = Columns(self)
            for frame in np.flatnonzero(self.rows).tolist():
                raw.sheets[frame].append(ScannedSheet(frame, columns))
        self.clear()


def starts(sizes: Any) -> tuple[Any, int]:
    ends = np.cumsum(sizes)
    return ends - sizes, int(ends[-1])


def new_buffer(count: int, type_: Any) -> tuple[pa.Buffer, Any]:
    """From Arrow's pool, which keeps freed pages at hand."""
    buffer = pa.allocate_buffer(count * np.dtype(type_).itemsize)
    return buffer, np.frombuffer(buffer, type_)


class Columns:
    """All of an arena's columns, in four buffers."""

    def __init__(self, arena: Arena) -> None:
        shapes = self.shapes = arena.shapes
        self.runs, self.rows = arena.runs, arena.rows.tolist()
        self.filled = arena.filled.tolist()
        self.replayed: tuple[int, Replay] | None = None
        rows, has_text = arena.rows[shapes.frame_of_column], arena.filled > 0
        places = np.zeros(len(rows), t.PLACE)
        number_starts, number_count = starts(rows * ~shapes.is_text)
        offset_starts, offset_count = starts((rows + 2 & ~1) * has_text)
        places["slots"] = np.where(
            shapes.is_text, np.where(has_text, offset_starts, -1), number_starts
        )
        places["validity"], validity_size = starts((rows + 64 >> 6 << 3) * has_text)
        places["text"], text_size = starts(
            (arena.sizes + 2 * WIDTH & -WIDTH) * has_text
        )
        _, self.numbers = new_buffer(number_count, np.int64)
        self.offsets, offsets = new_buffer(offset_count, np.int32)
        self.validity, validity = new_buffer(validity_size, np.uint8)
        self.texts, texts = new_buffer(text_size, np.uint8)
        offsets[offset_starts[has_text]] = 0
        validity[:] = 0
        gather(
            arena.cells,
            arena.used,
            arena.heap,
            shapes.frames,
            places,
            np.zeros_like(arena.rows),
            self.numbers,
            offsets,
            validity,
            texts,
        )
        self.places = places.tolist()

    def number_column(self, frame: int, cell: int) -> Any:
        start = self.places[self.shapes.first_columns[frame] + cell][0]
        return self.numbers[start : start + self.rows[frame]]

    def text_column(self, frame: int, cell: int) -> pa.Array:
        column, rows = self.shapes.first_columns[frame] + cell, self.rows[frame]
        slots, validity, text, size = self.places[column]
        if slots < 0:
            return pa.nulls(rows, pa.string())
        nulls = rows - self.filled[column]
        buffers = [
            self.validity.slice(validity, rows + 7 >> 3) if nulls else None,
            self.offsets.slice(4 * slots, 4 * rows + 4),
            self.texts.slice(text, size),
        ]
        return pa.Array.from_buffers(pa.string(), rows, buffers, nulls)

    def replay(self, origin: int) -> Replay:
        """Of the top element, or the unit's run, that starts there."""
        if self.replayed is None or self.replayed[0] != origin:
            run = self.runs[
                bisect_right(self.runs, origin, key=lambda run: run.offset) - 1
            ]
            before, end = [], run.end
            for frame in range(len(self.rows)):
                origins, ordinals = (self.number_column(frame, cell) for cell in (0, 1))
                first, after = np.searchsorted(origins, [origin, origin + 1])
                before.append(int(ordinals[first]) - 1 if first < after else 0)
                if after < len(origins):
                    end = min(end, int(origins[after]) - run.offset)
            self.replayed = origin, Replay(run.offer, origin - run.offset, end, before)
        return self.replayed[1]


class ScannedSheet:
    def __init__(self, frame: int, columns: Columns) -> None:
        self.frame = frame
        self.columns = columns
        self.ordinals = columns.number_column(frame, 1)

    def texts(self, field: int) -> pa.Array:
        return self.columns.text_column(
            self.frame, self.columns.shapes.cells[Slot(self.frame, field)]
        )

    def numbers(self, field: int) -> Any:
        return self.columns.number_column(
            self.frame, self.columns.shapes.cells[Slot(self.frame, field)]
        )

    def locate(self, row: int, field: int) -> Location:
        replay = self.columns.replay(
            int(self.columns.number_column(self.frame, 0)[row])
        )
        return replay.locate(Slot(self.frame, field), int(self.ordinals[row]))
