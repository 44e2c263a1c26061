"""Decimals by a kernel. Other types are not worth one: Arrow's casts are nearly as quick."""

import numpy as np
import pyarrow as pa

from ..scanner.layout import MOST_SCALE, WIDTH
from ..scanner.native import Kernel

read_decimals = Kernel("decimals.read_decimals")


def plain_decimals(texts: pa.Array, type_: pa.DataType) -> tuple[pa.Array, pa.Array]:
    """The values, and a mask of the rows that were not read, whose values mean nothing."""
    if type_.scale > MOST_SCALE:
        return pa.nulls(len(texts), type_), texts.is_valid()
    if texts.offset:
        texts = pa.concat_arrays([texts])
    validity, bounds, text = texts.buffers()
    rows = len(texts)
    size = int(np.frombuffer(bounds, np.int32)[rows])
    data, plain = np.empty(size + 3 * WIDTH, np.uint8), np.empty(rows, np.uint8)
    data[WIDTH : WIDTH + size] = np.frombuffer(text or b"", np.uint8, size)
    out = pa.allocate_buffer(rows * type_.byte_width)
    read_decimals(data, bounds, plain, out, type_.precision, type_.scale)
    others = ~np.packbits(plain, bitorder="little")
    if validity:
        others &= np.frombuffer(validity, np.uint8, len(others))
    return (
        pa.Array.from_buffers(type_, rows, [validity, out], texts.null_count),
        pa.Array.from_buffers(pa.bool_(), rows, [None, pa.py_buffer(others)]),
    )
