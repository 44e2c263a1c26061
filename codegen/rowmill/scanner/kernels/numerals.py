"""Plain numerals such as `-12.50`, and booleans.

Each kernel takes a string array's bytes, with WIDTH more on either side, and its offsets.
It marks in `plain` the values that it has read.
"""

from typing import Any

import numpy as np
from numpy import uint64 as u

from ..layout import MOST_SCALE, WIDTH, Bytes, Doubles, Offsets, Words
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
DIVISORS = np.outer(POWERS, [1.0, -1.0]).ravel()  # by twice the power, plus a sign bit
# Of a boolean, by twice its length plus its value.
SPELLINGS = np.full(16, -1)
for text, truth in {b"0": 0, b"1": 1, b"false": 0, b"true": 1}.items():
    SPELLINGS[2 * len(text) + truth] = int.from_bytes(text, "little")

dashes = mask_of(lambda look: look(0).among(b"-"))
points = mask_of(lambda look: look(0).among(b"."))


@inlined
def bounds(offsets: Any, row: int) -> tuple[int, int]:
    return offsets[u(row)] + WIDTH, offsets[u(row + 1)] + WIDTH


@inlined
def numeral(data: Any, at: int, end: int, has_point: bool) -> tuple[int, int, int, int]:
    """Its sign bit; its digits as one number, or -1; how many are before the point, and after."""
    is_negative = dashes(data, at) & 1
    point = min(first(points(data, at)), end - at) if has_point else end - at
    whole, fraction = point - is_negative, max(end - at - point - 1, 0)
    count = whole + fraction
    number = digits(data, end, count, fraction if point < end - at else count)
    return is_negative, number if 0 < count <= MOST_DIGITS else -1, whole, fraction


def read_integers(data: Bytes, offsets: Offsets, plain: Bytes, out: Words) -> None:
    for row in range(len(plain)):
        at, end = bounds(offsets, row)
        is_negative, number, _, _ = numeral(data, at, end, False)
        plain[u(row)] = number >= 0
        out[u(row)] = (max(number, 0) ^ -is_negative) + is_negative


def read_doubles(data: Bytes, offsets: Offsets, plain: Bytes, out: Doubles) -> None:
    for row in range(len(plain)):
        at, end = bounds(offsets, row)
        is_negative, number, _, fraction = numeral(data, at, end, True)
        plain[u(row)], out[u(row)] = False, 0
        if not number >> 53:  # up to there, both sides of the division are exact
            plain[u(row)] = True
            out[u(row)] = number / DIVISORS[u(2 * fraction + is_negative)]


def read_decimals(
    data: Bytes, offsets: Offsets, plain: Bytes, out: Words, precision: int, scale: int
) -> None:
    for row in range(len(plain)):
        at, end = bounds(offsets, row)
        is_negative, number, whole, fraction = numeral(data, at, end, True)
        is_plain = (number | precision - scale - whole | scale - fraction) >= 0
        number = (number ^ -is_negative) + is_negative
        factor = POWERS[u(scale - fraction)] if is_plain else 0
        plain[u(row)], out[u(2 * row)] = is_plain, number * factor
        out[u(2 * row + 1)] = high_product(number, factor)


def read_booleans(data: Bytes, offsets: Offsets, plain: Bytes, out: Bytes) -> None:
    bits = 0
    for row in range(len(plain)):
        at, end = bounds(offsets, row)
        length = min(end - at, 7)
        text = signed(word(data, at)) & (1 << 8 * length) - 1
        bit = (text | ~length) & 1  # of their first letters, only `1` is odd
        bits = bits & (1 << (row & 7)) - 1 | bit << (row & 7)
        plain[u(row)], out[u(row >> 3)] = text == SPELLINGS[u(2 * length + bit)], bits
