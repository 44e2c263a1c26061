"""Plain numerals by the kernels, at a few times the speed of Arrow's casts."""

import numpy as np
import pyarrow as pa

from .arena import new_buffer
from .native import Kernel
from .tables import MOST_DIGITS, WIDTH

read_integers = Kernel("numerals.read_integers")
read_doubles = Kernel("numerals.read_doubles")
read_decimals = Kernel("numerals.read_decimals")


def cast_numerals(texts: pa.Array, type_: pa.DataType) -> pa.Array | None:
    is_decimal = pa.types.is_decimal(type_) and type_.scale <= MOST_DIGITS
    if texts.offset or not (
        is_decimal or pa.types.is_integer(type_) or pa.types.is_floating(type_)
    ):
        return None
    validity, bounds, text = texts.buffers()
    rows, nulls = len(texts), texts.null_count
    offsets = np.frombuffer(bounds, np.int32, rows + 1)
    data = np.empty(offsets[-1] + 2 * WIDTH, np.uint8)
    data[: offsets[-1]] = np.frombuffer(text or b"", np.uint8, offsets[-1])
    if is_decimal:
        buffer, out = new_buffer(2 * rows, np.int64)
        values = read_decimals(
            data, offsets, out, type_.precision - type_.scale, type_.scale
        )
    elif pa.types.is_floating(type_):
        buffer, out = new_buffer(rows, np.float64)
        values = read_doubles(data, offsets, out)
    else:
        buffer, out = new_buffer(rows, np.int64)
        values = read_integers(data, offsets, out)
    if values != rows - nulls:
        return None
    if type_.byte_width < out.itemsize:
        buffer, narrow = new_buffer(rows, f"i{type_.byte_width}")
        narrow[:] = out
        if (narrow != out).any():
            return None
    return pa.Array.from_buffers(type_, rows, [validity, buffer], nulls)
