"""Plain values by the kernels, at a few times the speed of Arrow's casts."""

import numpy as np
import pyarrow as pa

from .native import Kernel
from .tables import MOST_SCALE, WIDTH

read_integers = Kernel("numerals.read_integers")
read_doubles = Kernel("numerals.read_doubles")
read_decimals = Kernel("numerals.read_decimals")
read_booleans = Kernel("numerals.read_booleans")
read_dates = Kernel("moments.read_dates")
read_timestamps = Kernel("moments.read_timestamps")

READERS: dict[pa.DataType, tuple[Kernel, tuple[int, ...]]] = {
    pa.int64(): (read_integers, ()),
    pa.float64(): (read_doubles, ()),
    pa.bool_(): (read_booleans, ()),
    pa.date32(): (read_dates, ()),
    pa.timestamp("us"): (read_timestamps, (False,)),
    pa.timestamp("us", "UTC"): (read_timestamps, (True,)),
}


def cast_plain(texts: pa.Array, type_: pa.DataType) -> pa.Array | None:
    """None unless every value is spelled in the commonest way."""
    stored = pa.int64() if pa.types.is_integer(type_) else type_
    if pa.types.is_decimal(type_) and type_.scale <= MOST_SCALE:
        values = read(texts, type_, read_decimals, (type_.precision, type_.scale))
    else:
        values = read(texts, stored, *READERS[stored]) if stored in READERS else None
    try:
        return values if values is None or stored == type_ else values.cast(type_)
    except pa.ArrowInvalid:
        return None


def read(
    texts: pa.Array, type_: pa.DataType, kernel: Kernel, settings: tuple[int, ...]
) -> pa.Array | None:
    if texts.offset:
        texts = pa.concat_arrays([texts])
    validity, bounds, text = texts.buffers()
    rows, nulls = len(texts), texts.null_count
    offsets = np.frombuffer(bounds, np.int32, rows + 1)
    size = int(offsets[-1])
    data = np.empty(size + 3 * WIDTH, np.uint8)
    data[WIDTH : WIDTH + size] = np.frombuffer(text or b"", np.uint8, size)
    out = pa.allocate_buffer(rows * type_.bit_width + 7 >> 3)
    if kernel(data, offsets, out, *settings) != rows - nulls:
        return None
    return pa.Array.from_buffers(type_, rows, [validity, out], nulls)
