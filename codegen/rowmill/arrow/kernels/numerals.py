"""Plain numerals such as `-12.50`, and booleans. Any other value declines its column.

Each kernel takes a string array's bytes, with WIDTH more on either side, and its offsets.
It returns how many values were not empty, or -1.
"""

from typing import Any

import numpy as np
from numpy import uint64 as u

from ..tables import MOST_SCALE, WIDTH, Bytes, Doubles, Offsets, Words
from .simd import (
    MOST_DIGITS,
    digits,
    first,
    high_product,
    inlined,
    mask_of,
    signed,
    word,
)

POWERS = 10 ** np.arange(MOST_SCALE + 1, dtype=np.int64)
# Of a boolean, by twice its length plus its value.
SPELLINGS = np.full(16, -1)
for text, truth in {b"": 1, b"0": 0, b"1": 1, b"false": 0, b"true": 1}.items():
    SPELLINGS[2 * len(text) + truth] = int.from_bytes(text, "little")

dashes = mask_of(lambda look: look(0).among(b"-"))
points = mask_of(lambda look: look(0).among(b"."))


@inlined
def bounds(offsets: Any, row: int) -> tuple[int, int]:
    return offsets[u(row)] + WIDTH, offsets[u(row + 1)] + WIDTH


@inlined
def numeral(data: Any, at: int, end: int, has_point: bool) -> tuple[int, int, int, int]:
    """Its sign bit; its digits as one number, or -1; how many are before the point, and after."""
    is_negative = dashes(data, at) & min(end - at, 1)
    point = min(first(points(data, at)), end - at) if has_point else end - at
    whole, fraction = point - is_negative, max(end - at - point - 1, 0)
    count = whole + fraction
    number = digits(data, end, count, fraction if point < end - at else count)
    is_plain = (count <= MOST_DIGITS) & (count >= min(end - at, 1))
    return is_negative, number if is_plain else -1, whole, fraction


def read_integers(data: Bytes, offsets: Offsets, out: Words) -> int:
    values = 0
    for row in range(len(out)):
        at, end = bounds(offsets, row)
        is_negative, number, _, _ = numeral(data, at, end, False)
        if number < 0:
            return -1
        out[u(row)], values = (number ^ -is_negative) + is_negative, values + (at < end)
    return values


def read_doubles(data: Bytes, offsets: Offsets, out: Doubles) -> int:
    values = 0
    for row in range(len(out)):
        at, end = bounds(offsets, row)
        is_negative, number, _, fraction = numeral(data, at, end, True)
        if number >> 53:  # up to there, both sides of the division are exact
            return -1
        out[u(row)] = number / POWERS[u(fraction)] * (1.0 - 2 * is_negative)
        values += at < end
    return values


def read_decimals(
    data: Bytes, offsets: Offsets, out: Words, precision: int, scale: int
) -> int:
    values = 0
    for row in range(len(out) // 2):
        at, end = bounds(offsets, row)
        is_negative, number, whole, fraction = numeral(data, at, end, True)
        if (number | precision - scale - whole | scale - fraction) < 0:
            return -1
        number = (number ^ -is_negative) + is_negative
        factor = POWERS[u(scale - fraction)]
        out[u(2 * row)] = number * factor
        out[u(2 * row + 1)] = high_product(number, factor)
        values += at < end
    return values


def read_booleans(data: Bytes, offsets: Offsets, out: Bytes) -> int:
    values = bits = 0
    for row in range(len(offsets) - 1):
        at, end = bounds(offsets, row)
        length = min(end - at, 7)
        text = signed(word(data, at)) & (1 << 8 * length) - 1
        bit = (text | ~length) & 1  # of their first letters, only `1` is odd
        if text != SPELLINGS[u(2 * length + bit)]:
            return -1
        bits = bits & (1 << (row & 7)) - 1 | bit << (row & 7)
        out[u(row >> 3)], values = bits, values + (at < end)
    return values
