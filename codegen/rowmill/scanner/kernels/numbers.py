"""Reads plain numbers such as `-12.50`, several times as fast as Arrow's casts.

Each kernel writes a value for each text, and marks in `plain` those that it could read.
Its `data` is a string array's bytes, with WIDTH more on either side.
"""

from typing import Any

import numpy as np
from numpy import uint64 as u

from ..layout import MOST_SCALE, WIDTH, Bytes, Doubles, Offsets, Words
from .simd import MOST_DIGITS, digits, first, high_product, inlined, mask_of

POWERS = 10 ** np.arange(MOST_SCALE + 1, dtype=np.int64)
SIGNED_POWERS = np.concatenate([POWERS, -POWERS]).astype(np.float64)
LARGEST_EXACT = 1 << 53  # up to here, a double holds every integer

dashes = mask_of(lambda look: look(0).among(b"-"))
points = mask_of(lambda look: look(0).among(b"."))


@inlined
def numeral(data: Any, offsets: Any, row: int) -> tuple[int, int, int, int]:
    """Its digits as one number, or -1; whether it is negative; and how many of the digits
    stand before and after its point."""
    at, end = offsets[u(row)] + WIDTH, offsets[u(row + 1)] + WIDTH
    is_negative = dashes(data, at) & 1
    point = min(first(points(data, at)), end - at)
    whole, fraction = point - is_negative, max(end - at - point - 1, 0)
    count = whole + fraction
    number = digits(data, end, count, fraction if point < end - at else count)
    return number if 0 < count <= MOST_DIGITS else -1, is_negative, whole, fraction


def read_decimals(
    data: Bytes, offsets: Offsets, plain: Bytes, out: Words, precision: int, scale: int
) -> None:
    for row in range(len(plain)):
        number, is_negative, whole, fraction = numeral(data, offsets, row)
        # Bit operations spare the branches: this tests that none of three is negative.
        is_plain = (number | precision - scale - whole | scale - fraction) >= 0
        number = (number ^ -is_negative) + is_negative  # gives it its sign
        factor = POWERS[u(scale - fraction)] if is_plain else 0
        plain[u(row)], out[u(2 * row)] = is_plain, number * factor
        out[u(2 * row + 1)] = high_product(number, factor)


def read_doubles(data: Bytes, offsets: Offsets, plain: Bytes, out: Doubles) -> None:
    """The digits and the power of ten are both exact, so the one division rounds rightly."""
    for row in range(len(plain)):
        number, is_negative, _, fraction = numeral(data, offsets, row)
        power = min(fraction, MOST_SCALE) + is_negative * len(POWERS)
        plain[u(row)] = 0 <= number <= LARGEST_EXACT
        out[u(row)] = number / SIGNED_POWERS[u(power)]


def read_integers(
    data: Bytes, offsets: Offsets, plain: Bytes, out: Words, largest: int
) -> None:
    for row in range(len(plain)):
        at, end = offsets[u(row)] + WIDTH, offsets[u(row + 1)] + WIDTH
        is_negative = dashes(data, at) & 1
        count = end - at - is_negative
        number = digits(data, end, count, count)
        plain[u(row)] = (
            number | largest - number | count - 1 | MOST_DIGITS - count
        ) >= 0
        out[u(row)] = (number ^ -is_negative) + is_negative
