"""The runtime's whole-column operations, on Arrow arrays and numpy indexes."""

import pickle
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..destinations.spelling import key_texts
from ..runtime.conversion.values import AnyConversion, ValueFault
from ..runtime.rows.vectors import KeySet, Vectors
from .conversion import Converter, faults_by_row
from .deferred import (
    DeferredColumn,
    DeferredLists,
    DeferredLookup,
    has_fixed_width,
    nullable,
    picked,
    row_sizes,
    slices,
    validity,
)
from .keys import ArrowKeySet

# A column is deferred if it would be larger than this, in bytes.
MOST_REPEATED = 1 << 20  # where it repeats values, which many columns may do at once
MOST_JOINED = 32 << 20


# mypy can check neither, as pyarrow has no types.
ArrowIndex: TypeAlias = Any  # a range, or a numpy array of int64
ArrowValues: TypeAlias = Any  # an Arrow array, or a DeferredColumn
# It is told a column's table and name, its conversion, and whether any row has a text.
TextWatcher = Callable[[tuple[str, ...], AnyConversion, bool], None]


def numbers(index: ArrowIndex) -> Any:
    return np.arange(index.start, index.stop) if isinstance(index, range) else index


def as_filter(index: Any) -> pa.Array | None:
    """The index as a filter, which is quicker, if it only leaves out a few rows."""
    size = len(index)
    if not size or index[0] < 0 or index[-1] > size + size // 16:
        return None
    if not (index[1:] > index[:-1]).all():
        return None
    kept = np.zeros(index[-1] + 1, bool)
    kept[index] = True
    bits = pa.py_buffer(np.packbits(kept, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(kept), [None, bits])


def as_mask(truths: pa.Array) -> ArrowIndex:
    return truths.to_numpy(zero_copy_only=False).astype(np.int64) - 1


def is_deferred(*columns: ArrowValues) -> bool:
    return any(isinstance(column, DeferredColumn) for column in columns)


def most_repeated(rows: int) -> int:
    """How many bytes a column of repeated values may have before it is deferred."""
    return max(MOST_REPEATED, 64 * rows)


def would_swell(values: pa.Array, index: Any) -> bool:
    """Whether taking these rows would repeat long values many times."""
    if has_fixed_width(values):
        return False
    sizes = row_sizes(values)
    limit = max(most_repeated(len(index)), sizes.sum())
    if sizes.max(initial=0) * len(index) <= limit:
        return False
    return bool(np.append(sizes, 0)[index].sum() > limit)


def each_text_once(texts: list[str | None]) -> DeferredLookup:
    distinct = list(dict.fromkeys(texts))
    places = {text: place for place, text in enumerate(distinct)}
    sizes = np.array([len(text or "") for text in distinct])
    parts = [pa.array(distinct[rows], pa.string()) for rows in slices(sizes)]
    return DeferredLookup(
        parts, np.fromiter(map(places.get, texts), np.int64, len(texts))
    )


def joined(parts: list[ArrowValues]) -> DeferredLookup:
    """The parts end to end, without copying a value that rows share."""
    sources: list[ArrowValues] = []
    indexes, start = [], 0
    for part in map(as_lookup, parts):
        indexes.append(np.where(part.index < 0, -1, part.index + start))
        sources += part.sources
        start += part.starts[-1]
    return DeferredLookup(sources, np.concatenate(indexes))


def as_lookup(values: ArrowValues) -> DeferredLookup:
    return values if isinstance(values, DeferredLookup) else DeferredLookup([values])


class ArrowVectors(Vectors):
    """The runtime's `Vectors`, with Arrow arrays for values and numpy arrays for indexes."""

    def __init__(
        self, converter: Converter, on_texts: TextWatcher | None = None
    ) -> None:
        self.on_texts = on_texts
        self.converter = converter
        self.last_filter: tuple[ArrowIndex, pa.Array | None] | None = None

    def packed(self, columns: list[Any]) -> bytes:
        return pickle.dumps(columns)

    def unpacked(self, data: bytes) -> list[Any]:
        return list(pickle.loads(data))

    def index(self, numbers: Sequence[int]) -> ArrowIndex:
        return np.array(numbers, np.int64)

    def texts(self, texts: list[str | None]) -> ArrowValues:
        if isinstance(texts, pa.Array):  # from a lane
            return texts
        if sum(map(len, filter(None, texts))) > MOST_JOINED // 4:
            return each_text_once(texts)
        return pa.array(texts, pa.string())

    def rewritten(
        self, texts: ArrowValues, part: str, rewrite: Callable[[str], str]
    ) -> ArrowValues:
        if is_deferred(texts):
            return super().rewritten(texts, part, rewrite)
        has_part = pc.match_substring(texts, part).fill_null(False)
        if not has_part.true_count:
            return texts
        distinct = texts.filter(has_part).dictionary_encode()
        new = pa.array(map(rewrite, distinct.dictionary.to_pylist()), texts.type)
        return pc.replace_with_mask(texts, has_part, new.take(distinct.indices))

    def to_list(self, column: ArrowValues | ArrowIndex) -> Sequence[Any]:
        if isinstance(column, range):
            return column
        found: list[Any] = column.tolist()
        return found

    def splice(
        self, columns: list[ArrowValues], pieces: list[tuple[int, range]]
    ) -> ArrowValues:
        if len(pieces) == 1:
            return self.take(columns[pieces[0][0]], pieces[0][1])
        if is_deferred(*columns) or sum(each.nbytes for each in columns) > MOST_JOINED:
            return joined([self.take(columns[n], rows) for n, rows in pieces])
        parts = [columns[n].slice(rows.start, len(rows)) for n, rows in pieces]
        return pa.concat_arrays(parts)

    def concatenate_indexes(self, parts: list[ArrowIndex]) -> ArrowIndex:
        arrays = list(map(numbers, parts))
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def take(self, values: ArrowValues, index: ArrowIndex) -> ArrowValues:
        if isinstance(index, range) and len(index) == len(values):
            return values
        if isinstance(values, DeferredLookup):
            return DeferredLookup(values.sources, picked(values.index, numbers(index)))
        if isinstance(values, DeferredColumn):
            return DeferredLookup([values], numbers(index))
        if isinstance(index, range):
            return values.slice(index.start, len(index))
        if self.last_filter is None or self.last_filter[0] is not index:
            self.last_filter = index, as_filter(index)
        if (kept := self.last_filter[1]) is not None:
            return values[: len(kept)].filter(kept)
        if would_swell(values, index):
            return DeferredLookup([values], index)
        return pc.take(values, nullable(index, index))

    def pick(self, column: ArrowIndex, index: ArrowIndex) -> ArrowIndex:
        if isinstance(index, range):
            return column[index.start : index.stop]
        if isinstance(column, range):
            return self.shift(index, column.start)
        return np.append(column, -1)[index]

    def shift(self, index: ArrowIndex, by: int) -> ArrowIndex:
        index = numbers(index)
        if by <= 0:
            return np.maximum(index + by, -1) if by else index
        return np.where(index < 0, -1, index + by)

    def keep(self, index: ArrowIndex, mask: ArrowIndex) -> ArrowIndex:
        if isinstance(mask, range):
            return index
        return np.where(mask < 0, -1, numbers(index))

    def either(self, one: ArrowIndex, other: ArrowIndex) -> ArrowIndex:
        return one if isinstance(one, range) else np.where(one < 0, numbers(other), one)

    def where(self, mask: ArrowIndex) -> ArrowIndex:
        if isinstance(mask, range) or mask.min(initial=0) >= 0:
            return range(len(mask))
        return np.flatnonzero(mask >= 0)

    def inverse(self, index: ArrowIndex, size: int) -> ArrowIndex:
        if isinstance(index, range) and len(index) == size:
            return index
        places = np.full(size + 1, -1)
        places[numbers(index)] = np.arange(len(index))
        places = places[:size]
        is_span = size and places[0] >= 0 and places[-1] - places[0] == size - 1
        if is_span and (np.diff(places) == 1).all():
            return range(int(places[0]), int(places[0]) + size)
        return places

    def present(self, values: ArrowValues) -> ArrowIndex:
        if is_deferred(values):
            return validity(values).astype(np.int64) - 1
        return as_mask(values.is_valid()) if values.null_count else range(len(values))

    def equal(self, values: ArrowValues, text: str) -> ArrowIndex:
        if isinstance(values, DeferredLookup):
            used, places = values.distinct()
            masks = [self.equal(used[rows], text) for rows in slices(used.sizes)]
            return np.concatenate(masks)[places]
        return as_mask(pc.equal(values, text).fill_null(False))

    def coalesce(self, one: ArrowValues, other: ArrowValues) -> ArrowValues:
        if is_deferred(one, other):
            rows = np.arange(len(one)) + np.where(validity(one), 0, len(one))
            return self.take(joined([one, other]), rows)
        return pc.coalesce(one, other)

    def integers(self, index: ArrowIndex, plus: int) -> ArrowValues:
        index = numbers(index)
        return nullable(index + plus, index)

    def convert(
        self, raw: ArrowValues, conversion: AnyConversion, column: tuple[str, ...]
    ) -> tuple[ArrowValues, list[ValueFault]]:
        if self.on_texts:
            self.on_texts(column, conversion, len(self.where(self.present(raw))) > 0)
        if len(conversion.default or "") * len(raw) > most_repeated(len(raw)):
            raw = each_text_once(raw.tolist())  # a blank takes the default too
        if is_deferred(raw):
            return self.convert_once_each(raw, conversion, column)
        return self.converter.convert(raw, conversion, column)

    def convert_once_each(
        self, raw: DeferredLookup, conversion: AnyConversion, column: tuple[str, ...]
    ) -> tuple[ArrowValues, list[ValueFault]]:
        used, places = raw.distinct()
        parts: list[pa.Array] = []
        errors: dict[int, ValueError] = {}
        # Again, if a later part has widened the column's type.
        while len({part.type for part in parts}) != 1:
            parts, errors = [], {}
            for rows in slices(used.sizes + len(conversion.default or "")):
                values, faults = self.converter.convert(used[rows], conversion, column)
                parts.append(values)
                errors |= {rows.start + row: error for row, error in faults}
        return DeferredLookup(parts, places), faults_by_row(errors, places)

    def grouped(self, owners: ArrowIndex, size: int) -> tuple[pa.Array, ArrowIndex]:
        """List offsets, and the order that brings each owner's items together."""
        owners = numbers(owners)
        offsets = np.zeros(size + 1, np.int32)
        np.cumsum(np.bincount(owners, minlength=size), out=offsets[1:])
        is_sorted = (owners[1:] >= owners[:-1]).all()
        order = range(len(owners)) if is_sorted else np.argsort(owners, kind="stable")
        buffers = [None, pa.py_buffer(offsets)]
        return pa.Array.from_buffers(pa.int32(), size + 1, buffers), order

    def lists(self, values: ArrowValues, owners: ArrowIndex, size: int) -> ArrowValues:
        offsets, order = self.grouped(owners, size)
        values = self.take(values, order)
        if is_deferred(values):
            return DeferredLists(offsets.to_numpy(), values)
        return pa.ListArray.from_arrays(offsets, values)

    def maps(
        self, keys: ArrowValues, values: ArrowValues, owners: ArrowIndex, size: int
    ) -> ArrowValues:
        offsets, order = self.grouped(owners, size)
        keys, values = self.take(keys, order), self.take(values, order)
        if is_deferred(keys, values):
            return DeferredLists(offsets.to_numpy(), keys, values)
        keys = keys.fill_null("")  # each is a fault, so this batch will not be kept
        return pa.MapArray.from_arrays(offsets, keys, values)

    def combined(self, columns: list[ArrowValues]) -> ArrowValues:
        return key_texts([column[:] for column in columns])

    def key_set(self) -> KeySet:
        return ArrowKeySet()
