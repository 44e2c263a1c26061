"""Numbers by the kernels. Other types are not worth one: Arrow's casts are nearly as quick."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..scanner.layout import MOST_SCALE, WIDTH
from ..scanner.native import Kernel

read_decimals = Kernel("numbers.read_decimals")
read_doubles = Kernel("numbers.read_doubles")
read_integers = Kernel("numbers.read_integers")

LONGEST = 17  # bytes of a text on average, beyond which few would be read


def plain_numbers(
    texts: pa.Array, type_: pa.DataType
) -> tuple[pa.Array, pa.Array] | None:
    """The values, and a mask of the rows that were not read, whose values mean nothing.

    None, if most of them are not plain.
    """
    if texts.offset:
        texts = pa.concat_arrays([texts])
    validity, bounds, text = texts.buffers()
    rows, filled = len(texts), len(texts) - texts.null_count
    size = int(np.frombuffer(bounds, np.int32)[rows])
    if size > LONGEST * filled or getattr(type_, "scale", 0) > MOST_SCALE:
        return None
    data, plain = np.empty(size + 3 * WIDTH, np.uint8), np.empty(rows, np.bool_)
    data[WIDTH : WIDTH + size] = np.frombuffer(text or b"", np.uint8, size)
    out = values_of((data, bounds, plain), rows, type_)
    values = pa.Array.from_buffers(type_, rows, [validity, out], texts.null_count)
    others = ~np.packbits(plain, bitorder="little")
    if validity:
        others &= np.frombuffer(validity, np.uint8, len(others))
    is_unread = pa.Array.from_buffers(pa.bool_(), rows, [None, pa.py_buffer(others)])
    return None if is_unread.true_count > filled // 2 else (values, is_unread)


def values_of(arguments: tuple[Any, ...], rows: int, type_: pa.DataType) -> pa.Buffer:
    out = pa.allocate_buffer(rows * max(8, type_.byte_width))
    if pa.types.is_decimal(type_):
        read_decimals(arguments, out, type_.precision, type_.scale)
    elif pa.types.is_floating(type_):
        read_doubles(arguments, out)
    else:
        read_integers(arguments, out, (1 << type_.bit_width - 1) - 1)
        if type_.byte_width < 8:
            words, out = out, pa.allocate_buffer(rows * type_.byte_width)
            narrow = np.frombuffer(out, f"i{type_.byte_width}")
            narrow[:] = np.frombuffer(words, np.int64)
    return out
