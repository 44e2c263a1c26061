"""Rows as the scanner leaves them, and their texts as Arrow arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ..runtime.rows.chunks import Slot
from ..runtime.rows.raw import target_of
from . import layout as t
from .layout import WIDTH
from .native import Kernel

measure = Kernel("gathering.measure")
gather_texts = Kernel("gathering.gather_texts")


class RowShapes:
    """Which cell of an arena row holds each field of each raw table.

    A row has a header, then its numbers (links and positions), then its texts. In
    `orders`, the row of a line has the link to its order, and then texts such as its sku.
    """

    def __init__(self, fields: Mapping[str, Mapping[str, bool]]) -> None:
        """`fields` has each raw table's fields, and whether each holds numbers."""
        self.names = list(fields)  # the kernel knows a raw table by its number
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.cells: dict[Slot, int] = {}
        shapes, targets = [], list[int]()
        for table, own in fields.items():
            ordered = sorted(own, key=lambda field: not own[field])
            first_text, width = t.HEADER + sum(own.values()), t.HEADER + len(own)
            shapes.append((len(targets), first_text, width))
            targets += [-1] * t.HEADER
            for cell, field in enumerate(ordered, t.HEADER):
                is_link = own[field] and "position()" not in field
                targets.append(self.numbers[target_of(field)] if is_link else -1)
                self.cells[Slot(table, field)] = cell
        self.tables = np.array(shapes, t.SHAPE)
        self.targets = np.array(targets, np.int64)
        self.first_columns = [shape[0] for shape in shapes]
        self.table_of_column = np.repeat(np.arange(len(shapes)), self.tables["width"])
        first_texts = self.tables["column"] + self.tables["texts"]
        self.is_number = np.arange(len(targets)) < first_texts[self.table_of_column]

    def column(self, table: int, field: str) -> int:
        return self.first_columns[table] + self.cells[Slot(self.names[table], field)]


class Arena:
    """The memory that one worker scans into: rows in `cells`, and their texts in `heap`.

    Only `cells[:used]` and `heap[:top]` hold anything, so lowering those undoes a scan.
    """

    def __init__(self) -> None:
        self.cells = np.empty(t.HEADER, np.int64)
        self.heap = np.empty(1, np.uint8)
        self.clear()

    def clear(self) -> None:
        self.used, self.top = t.HEADER, 1  # so that no row or text is at 0

    def copy_of_rows(self) -> Any:
        cells = new_buffer(self.used, np.int64)[1]
        cells[:] = self.cells[: self.used]
        return cells

    def make_room(self, cells: int, text: int) -> None:
        """Grows generously, since a page costs nothing until it is written."""
        if self.used + cells > len(self.cells):
            old, self.cells = self.cells, np.empty(4 * (self.used + cells), np.int64)
            self.cells[: self.used] = old[: self.used]
        if self.top + text > len(self.heap):
            heap, self.heap = self.heap, np.empty(4 * (self.top + text), np.uint8)
            self.heap[: self.top] = heap[: self.top]


def starts_of(sizes: Any) -> tuple[Any, int]:
    """Where parts of these sizes start when laid end to end, and their total."""
    ends = np.cumsum(sizes)
    return ends - sizes, int(ends[-1])


def new_buffer(count: int, type_: Any) -> tuple[pa.Buffer, Any]:
    """A buffer from Arrow's pool, which reuses freed pages, and a numpy view of it."""
    buffer = pa.allocate_buffer(count * np.dtype(type_).itemsize)
    return buffer, np.frombuffer(buffer, type_)


class TextColumns:
    """All of an arena's text columns, in three buffers."""

    def __init__(self, arena: Arena, shapes: RowShapes) -> None:
        self.rows = np.zeros(len(shapes.tables), np.int64)
        sizes, filled = np.zeros((2, len(shapes.targets)), np.int64)
        measure(arena.cells, arena.used, shapes.tables, self.rows, sizes, filled)
        rows = self.rows[shapes.table_of_column]
        has_values, has_nulls = filled > 0, (filled > 0) & (filled < rows)
        offset_starts, offset_count = starts_of((rows + 2 & ~1) * has_values)
        validity_starts, validity_size = starts_of((rows + 64 >> 6 << 3) * has_nulls)
        places = np.zeros(len(rows), t.PLACE)
        places["offsets"] = np.where(has_values, offset_starts, -1)
        places["validity"] = np.where(has_nulls, validity_starts, -1)
        places["text"], text_size = starts_of((sizes + 2 * WIDTH & -WIDTH) * has_values)
        self.offsets, offsets = new_buffer(offset_count, np.int32)
        self.validity, validity = new_buffer(validity_size, np.uint8)
        self.texts, texts = new_buffer(text_size, np.uint8)
        offsets[offset_starts[has_values]] = 0
        validity[:] = 0
        gather_texts(
            arena.cells,
            arena.used,
            arena.heap,
            shapes.tables,
            places,
            np.zeros_like(self.rows),
            offsets,
            validity,
            texts,
        )
        self.places, self.filled = places.tolist(), filled.tolist()

    def column(self, column: int, rows: int) -> pa.Array:
        offsets, validity, text, size = self.places[column]
        if offsets < 0:
            return pa.nulls(rows, pa.string())
        buffers = [
            self.validity.slice(validity, rows + 7 >> 3) if validity >= 0 else None,
            self.offsets.slice(4 * offsets, 4 * rows + 4),
            self.texts.slice(text, size),
        ]
        nulls = rows - self.filled[column]
        return pa.Array.from_buffers(pa.string(), rows, buffers, nulls)
