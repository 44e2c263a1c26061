"""Columns that are too large to be made whole, and so are made some rows at a time.

Arrow has a copy of a value in each row that holds it. So one long value of an ancestor,
a key or a DEFAULT can make a column thousands of times larger than its input. Rows that
had to wait can also outgrow the 2 GB that one Arrow array holds.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from ..runtime.errors import DestinationError

PART_BYTES = 8 << 20  # how much is made at a time
MOST_ROW_BYTES = (1 << 31) - 1  # Arrow's offsets have 32 bits


class DeferredColumn(ABC):
    sizes: Any  # of each row, in bytes

    @abstractmethod
    def take(self, rows: Any) -> pa.Array:
        """Those rows as an Arrow array. The row -1 is a null."""

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: slice) -> pa.Array:
        return self.take(np.arange(*rows.indices(len(self))))

    def tolist(self) -> list[Any]:
        parts = (self[rows].tolist() for rows in slices(self.sizes))
        return list(chain.from_iterable(parts))

    def repeats(self, rows: slice, earlier: slice) -> bool:
        """Whether these rows are known to equal the earlier ones."""
        return False


ArrowColumn: TypeAlias = "pa.Array | DeferredColumn"


class DeferredLookup(DeferredColumn):
    """Each row is the one that `index` names in the sources, laid end to end."""

    def __init__(self, sources: Sequence[ArrowColumn], index: Any = None) -> None:
        """Without an index, it has all their rows."""
        self.sources = sources
        self.starts = np.cumsum([0, *map(len, sources)])
        self.index = np.arange(self.starts[-1]) if index is None else index
        self.sizes = np.concatenate([*map(row_sizes, sources), [0]])[self.index]

    def take(self, rows: Any) -> pa.Array:
        index = picked(self.index, rows)
        if len(self.sources) == 1:
            return taken(self.sources[0], index)
        owners = np.maximum(np.searchsorted(self.starts, index, "right") - 1, 0)
        parts = [
            taken(self.sources[owner], index[owners == owner] - self.starts[owner])
            for owner in np.unique(owners)
        ] or [self.sources[0][:0]]
        places = np.argsort(np.argsort(owners, kind="stable"))
        return taken(pa.concat_arrays(parts), places)

    def repeats(self, rows: slice, earlier: slice) -> bool:
        return np.array_equal(self.index[rows], self.index[earlier])

    def tolist(self) -> list[Any]:
        used, places = self.distinct()
        values = DeferredColumn.tolist(used)
        return [values[place] for place in places.tolist()]

    def distinct(self) -> tuple[DeferredLookup, Any]:
        """Each source row that it uses, once; and for each row its place among them."""
        used, places = np.unique(self.index, return_inverse=True)
        return DeferredLookup(self.sources, used), places

    def is_valid(self) -> Any:
        masks = [validity(source) for source in self.sources]
        return np.concatenate([*masks, [False]])[self.index]


class DeferredLists(DeferredColumn):
    """Row n has the items from `offsets[n]` to `offsets[n + 1]`."""

    def __init__(self, offsets: Any, *items: ArrowColumn) -> None:
        """`items` are the values of lists, or the keys and the values of maps."""
        self.offsets = offsets
        self.items = items
        self.sizes = sum(span_sums(row_sizes(column), offsets) for column in items)

    def take(self, rows: Any) -> pa.Array:
        starts = self.offsets[rows]
        counts = np.where(rows < 0, 0, self.offsets[rows + 1] - starts)
        offsets = np.concatenate([[0], np.cumsum(counts)])
        index = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)
        array_class = pa.ListArray if len(self.items) == 1 else pa.MapArray
        items = (taken(column, index) for column in self.items)
        bounds = pa.array(offsets, pa.int32(), mask=np.append(rows < 0, False))
        return array_class.from_arrays(bounds, *items)


def picked(index: Any, rows: Any) -> Any:
    """`index[rows]`, with -1 where there is no row."""
    return np.where(rows < 0, -1, index[rows]) if len(index) else rows


def nullable(values: Any, index: Any) -> pa.Array:
    """`values` as an Arrow array, null where the index has no row."""
    if index.min(initial=0) >= 0:
        bits = None
    else:
        bits = pa.py_buffer(np.packbits(index >= 0, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(values), [bits, data])


def taken(column: ArrowColumn, rows: Any) -> pa.Array:
    return column.take(
        rows if isinstance(column, DeferredColumn) else nullable(rows, rows)
    )


def validity(column: ArrowColumn) -> Any:
    """For each row, whether it has a value."""
    if isinstance(column, DeferredLookup):
        return column.is_valid()
    if isinstance(column, DeferredColumn):
        return np.ones(len(column), bool)
    return column.is_valid().to_numpy(zero_copy_only=False)


def has_fixed_width(column: ArrowColumn) -> bool:
    if isinstance(column, DeferredColumn):
        return False
    return not (column.type in (pa.string(), pa.binary()) or column.type.num_fields)


def row_sizes(column: ArrowColumn) -> Any:
    """About how many bytes each row takes."""
    if isinstance(column, DeferredColumn):
        return column.sizes
    if has_fixed_width(column) or not len(column):
        return np.full(len(column), 8)
    offsets = np.frombuffer(
        column.buffers()[1], np.int32, len(column) + 1, 4 * column.offset
    ).astype(np.int64)
    if not column.type.num_fields:
        return np.diff(offsets) + 4
    values = column.values
    items = values.flatten() if pa.types.is_map(column.type) else [values]
    return sum(span_sums(row_sizes(each), offsets) for each in items)


def span_sums(sizes: Any, offsets: Any) -> Any:
    return np.diff(np.concatenate([[0], np.cumsum(sizes)])[offsets]) + 4


def slices(sizes: Any) -> Iterator[slice]:
    """Cuts rows into slices that fit in PART_BYTES, or have one row. Gives at least one."""
    if sizes.max(initial=0) > MOST_ROW_BYTES:
        raise DestinationError(
            f"one row would take {sizes.max():,} bytes, and Arrow holds at most 2 GB:"
            " give its lists a TABLE of their own"
        )
    ends, start = np.cumsum(sizes), 0
    if not len(sizes):
        yield slice(0, 0)
    while start < len(sizes):
        limit = ends[start] - sizes[start] + PART_BYTES
        stop = max(start + 1, int(np.searchsorted(ends, limit, "right")))
        yield slice(start, stop)
        start = stop


def in_parts(columns: Sequence[ArrowColumn]) -> Iterator[list[pa.Array]]:
    """The same columns as Arrow arrays, as many rows at a time as fit."""
    deferred = {n: c for n, c in enumerate(columns) if isinstance(c, DeferredColumn)}
    if not deferred:
        yield list(columns)
        return
    part: list[pa.Array] = []
    earlier = slice(0, 0)
    for rows in slices(sum(column.sizes for column in deferred.values())):
        # Parts that are equal share their memory, for a caller who keeps them all.
        shared = {n for n, c in deferred.items() if part and c.repeats(rows, earlier)}
        part = [part[n] if n in shared else c[rows] for n, c in enumerate(columns)]
        earlier = rows
        yield part
