"""Plain values by the kernels, at a few times the speed of Arrow's casts."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..scanner.layout import MOST_SCALE, WIDTH
from ..scanner.native import Kernel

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


class Plain(NamedTuple):
    values: pa.Array
    others: pa.Array  # true for the rows that are not plain, whose values mean nothing


def read_plain(texts: pa.Array, type_: pa.DataType) -> Plain | None:
    """The values that are spelled in the commonest way, if a kernel reads that type."""
    if pa.types.is_decimal(type_) and type_.scale <= MOST_SCALE:
        return read(texts, type_, read_decimals, (type_.precision, type_.scale))
    if type_ in READERS:
        return read(texts, type_, *READERS[type_])
    if pa.types.is_integer(type_):
        values, others = read(texts, pa.int64(), read_integers, ())
        with suppress(pa.ArrowInvalid):
            return Plain(values.cast(type_), others)
    return None


def read(
    texts: pa.Array, type_: pa.DataType, kernel: Kernel, settings: tuple[int, ...]
) -> Plain:
    if texts.offset:
        texts = pa.concat_arrays([texts])
    validity, bounds, text = texts.buffers()
    rows = len(texts)
    size = int(np.frombuffer(bounds, np.int32)[rows])
    data, plain = np.empty(size + 3 * WIDTH, np.uint8), np.empty(rows, np.uint8)
    data[WIDTH : WIDTH + size] = np.frombuffer(text or b"", np.uint8, size)
    out = pa.allocate_buffer(rows * type_.bit_width + 7 >> 3)
    kernel(data, bounds, plain, out, *settings)
    others = ~np.packbits(plain, bitorder="little")
    if validity:
        others &= np.frombuffer(validity, np.uint8, len(others))
    return Plain(
        pa.Array.from_buffers(type_, rows, [validity, out], texts.null_count),
        pa.Array.from_buffers(pa.bool_(), rows, [None, pa.py_buffer(others)]),
    )
