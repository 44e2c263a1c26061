"""A run of JSON objects, as the kernel has read it, and its values a column at a time."""

from collections import defaultdict
from collections.abc import Sequence
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from ..runtime.json.columns import JsonColumn
from ..runtime.json.values import JsonKey
from ..scanner.layout import (
    JSON_ARRAY,
    JSON_ITEM,
    JSON_NULL,
    JSON_OBJECT,
    JSON_PATH,
    JSON_PATHS,
    JSON_SCALAR,
    JSON_TOTALS,
    JsonBuffers,
)
from ..scanner.native import Kernel
from .buffers import padded, pooled
from .deferred import nullable
from .vectors import numbers

KINDS: dict[type, int] = {
    dict: JSON_OBJECT,
    list: JSON_ARRAY,
    NoneType: JSON_NULL,
    str: JSON_SCALAR,
}

read_objects = Kernel("json_values.read_objects")


def new_buffers(data: bytes) -> JsonBuffers:
    size = len(codes := padded(data))  # each value takes at least a byte
    return JsonBuffers(
        data=codes,
        kinds=pooled(size, np.uint8),
        value_paths=pooled(size, np.uint16),
        parents=pooled(size, np.int32),
        offsets=pooled(size, np.int32),
        heap=pooled(size, np.uint8),
        paths=np.zeros(JSON_PATHS, JSON_PATH),
        keys=pooled(size, np.uint8),
        totals=np.zeros(1, JSON_TOTALS),
    )


class JsonTape:
    """The values of the whole objects with which a text begins. They end at `end`."""

    def __init__(self, text: str, has_commas: bool) -> None:
        data = text.encode()
        buffers = new_buffers(data)
        end = read_objects(buffers, has_commas)
        self.end = len(text) - len(data[end:].decode())
        self.line_ends = int(np.count_nonzero(buffers.data[:end] == ord("\n")))
        count = int(buffers.totals["values"][0])
        self.kinds, self.parents = buffers.kinds, buffers.parents
        offsets, heap = map(pa.py_buffer, (buffers.offsets, buffers.heap))
        self.texts = pa.Array.from_buffers(pa.string(), count, [None, offsets, heap])
        # For each path, the paths below it by their keys. None stands for any item.
        self.below: dict[int, dict[JsonKey | None, int]] = defaultdict(dict)
        self.values: dict[int, Any] = {}  # by path, their places on the tape
        paths = buffers.value_paths[:count]
        order, sizes = np.argsort(paths, kind="stable"), np.bincount(paths)
        ends = sizes.cumsum()
        for path in np.flatnonzero(sizes).tolist():
            self.values[path] = order[ends[path] - sizes[path] : ends[path]]
            is_used, above, start, length, _ = buffers.paths[path].item()
            if is_used:
                key = buffers.keys[start : start + max(length, 0)].tobytes().decode()
                self.below[above][None if length == JSON_ITEM else key] = path

    def objects(self) -> "TapeColumn":
        path = self.below[0][None]
        return TapeColumn(self, path, self.values[path])


class TapeColumn(JsonColumn):
    """Values at one path, as their places on the tape. A scalar counts as a `str`."""

    values: Any

    def __init__(
        self,
        tape: JsonTape,
        path: int,
        values: Any,
        above: JsonColumn | None = None,
        index: Any = None,
    ) -> None:
        super().__init__(values, above, index)
        self.tape, self.path = tape, path
        self.kinds = tape.kinds[values]

    def gathered(self, labels: Sequence[Any], index: Sequence[int]) -> Any:
        return numbers(labels)[index]

    def types(self) -> set[type]:
        found = np.bitwise_or.reduce(self.kinds)
        return {value_type for value_type, kind in KINDS.items() if found & kind}

    def of_type(self, value_type: type, is_wanted: bool = True) -> "TapeColumn":
        index = np.flatnonzero((self.kinds == KINDS[value_type]) == is_wanted)
        return TapeColumn(self.tape, self.path, self.values[index], self, index)

    def copy(self) -> "TapeColumn":
        return TapeColumn(self.tape, self.path, self.values, self)

    def texts(self, types: set[type]) -> Any:
        places = self.values
        if types != {str}:
            places = np.where(self.kinds == JSON_SCALAR, places, -1)
        return self.tape.texts.take(nullable(places, places))

    def keys(self) -> list[str]:
        return [key for key in self.tape.below[self.path] if isinstance(key, str)]

    def at_key(self, key: JsonKey | None) -> "TapeColumn":
        """The values of these objects at a key; or with None, the items of these arrays."""
        tape = self.tape
        path = tape.below[self.path].get(key, -1)
        values = tape.values.get(path, self.values[:0])
        if key is not None and len(values) == len(self.values):
            return TapeColumn(tape, path, values, self)
        index = np.searchsorted(self.values, tape.parents[values])
        return TapeColumn(tape, path, values, self, index)
