"""The runtime's whole-column operations, on Arrow arrays and numpy indexes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.conversion.values import Fault, Form
from ..runtime.rows.vectors import Index, KeySet, Values
from .conversion import Converter
from .keys import ArrowKeySet


def numbers(index: Index) -> Any:
    return np.arange(index.start, index.stop) if isinstance(index, range) else index


def nullable(values: Any, index: Any) -> pa.Array:
    """`values` as Arrow's, null where the index has no row."""
    if index.min(initial=0) >= 0:
        validity = None
    else:
        validity = pa.py_buffer(np.packbits(index >= 0, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(values), [validity, data])


def as_filter(index: Any) -> pa.Array | None:
    """If it just leaves out a few rows; a filter copies the runs between them whole."""
    size = len(index)
    if not size or index[0] < 0 or index[-1] > size + size // 16:
        return None
    if not (index[1:] > index[:-1]).all():
        return None
    kept = np.zeros(index[-1] + 1, bool)
    kept[index] = True
    bits = pa.py_buffer(np.packbits(kept, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(kept), [None, bits])


def as_mask(truths: pa.Array) -> Index:
    return truths.to_numpy(zero_copy_only=False).astype(np.int64) - 1


class ArrowVectors:
    def __init__(self, converter: Converter) -> None:
        self.converter = converter
        self.thinning: tuple[Index, pa.Array | None] | None = None  # of the last index

    def index(self, numbers: Sequence[int]) -> Index:
        return np.array(numbers, np.int64)

    def texts(self, texts: list[str | None]) -> Values:
        return pa.array(texts, pa.string())

    def to_list(self, column: Values | Index) -> Sequence[Any]:
        if isinstance(column, range):
            return column
        found: list[Any] = column.tolist()
        return found

    def join(self, parts: list[Values]) -> Values:
        return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)

    def join_indexes(self, parts: list[Index]) -> Index:
        arrays = list(map(numbers, parts))
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def take(self, values: Values, index: Index) -> Values:
        if isinstance(index, range):
            is_whole = len(index) == len(values)
            return values if is_whole else values.slice(index.start, len(index))
        if self.thinning is None or self.thinning[0] is not index:
            self.thinning = index, as_filter(index)
        if (kept := self.thinning[1]) is not None:
            return values[: len(kept)].filter(kept)
        return pc.take(values, nullable(index, index))

    def pick(self, column: Index, index: Index) -> Index:
        if isinstance(index, range):
            return column[index.start : index.stop]
        if isinstance(column, range):
            return self.shift(index, column.start)
        return np.append(column, -1)[index]

    def shift(self, index: Index, by: int) -> Index:
        index = numbers(index)
        if by <= 0:
            return np.maximum(index + by, -1) if by else index
        return np.where(index < 0, -1, index + by)

    def keep(self, index: Index, mask: Index) -> Index:
        if isinstance(mask, range):
            return index
        return np.where(mask < 0, -1, numbers(index))

    def either(self, one: Index, other: Index) -> Index:
        return one if isinstance(one, range) else np.where(one < 0, numbers(other), one)

    def where(self, mask: Index) -> Index:
        if isinstance(mask, range) or mask.min(initial=0) >= 0:
            return range(len(mask))
        return np.flatnonzero(mask >= 0)

    def inverse(self, index: Index, size: int) -> Index:
        if isinstance(index, range) and len(index) == size:
            return index
        places = np.full(size + 1, -1)
        places[numbers(index)] = np.arange(len(index))
        places = places[:size]
        is_span = size and places[0] >= 0 and places[-1] - places[0] == size - 1
        if is_span and (np.diff(places) == 1).all():
            return range(int(places[0]), int(places[0]) + size)
        return places

    def present(self, values: Values) -> Index:
        return as_mask(values.is_valid()) if values.null_count else range(len(values))

    def equal(self, values: Values, text: str) -> Index:
        return as_mask(pc.equal(values, text).fill_null(False))

    def coalesce(self, one: Values, other: Values) -> Values:
        return pc.coalesce(one, other)

    def integers(self, index: Index, plus: int) -> Values:
        index = numbers(index)
        return nullable(index + plus, index)

    def convert(
        self, raw: Values, form: Form, column: tuple[str, ...]
    ) -> tuple[Values, list[Fault]]:
        return self.converter.convert(raw, form, column)

    def grouped(self, owners: Index, size: int) -> tuple[pa.Array, Index]:
        """List offsets, and the order that brings each owner's items together."""
        owners = numbers(owners)
        offsets = np.zeros(size + 1, np.int32)
        np.cumsum(np.bincount(owners, minlength=size), out=offsets[1:])
        is_sorted = (owners[1:] >= owners[:-1]).all()
        order = range(len(owners)) if is_sorted else np.argsort(owners, kind="stable")
        buffers = [None, pa.py_buffer(offsets)]
        return pa.Array.from_buffers(pa.int32(), size + 1, buffers), order

    def lists(self, values: Values, owners: Index, size: int) -> Values:
        offsets, order = self.grouped(owners, size)
        return pa.ListArray.from_arrays(offsets, self.take(values, order))

    def maps(self, keys: Values, values: Values, owners: Index, size: int) -> Values:
        offsets, order = self.grouped(owners, size)
        keys = keys.fill_null("")  # each is a fault, so this batch will not be kept
        keys, values = self.take(keys, order), self.take(values, order)
        return pa.MapArray.from_arrays(offsets, keys, values)

    def key_set(self) -> KeySet:
        return ArrowKeySet()
