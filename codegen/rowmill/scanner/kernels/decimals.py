"""Reads plain decimals such as `-12.50`, several times as fast as Arrow's cast."""

import numpy as np
from numpy import uint64 as u

from ..layout import MOST_SCALE, WIDTH, Bytes, Offsets, Words
from .simd import MOST_DIGITS, digits, first, high_product, mask_of

POWERS = 10 ** np.arange(MOST_SCALE + 1, dtype=np.int64)

dashes = mask_of(lambda look: look(0).among(b"-"))
points = mask_of(lambda look: look(0).among(b"."))


def read_decimals(
    data: Bytes, offsets: Offsets, plain: Bytes, out: Words, precision: int, scale: int
) -> None:
    """Writes two words for each text, and marks in `plain` those that it could read.

    `data` is a string array's bytes, with WIDTH more on either side.
    """
    for row in range(len(plain)):
        at, end = offsets[u(row)] + WIDTH, offsets[u(row + 1)] + WIDTH
        is_negative = dashes(data, at) & 1
        point = min(first(points(data, at)), end - at)
        whole, fraction = point - is_negative, max(end - at - point - 1, 0)
        count = whole + fraction
        number = digits(data, end, count, fraction if point < end - at else count)
        number = number if 0 < count <= MOST_DIGITS else -1
        # Bit operations spare the branches: this tests that none of three is negative.
        is_plain = (number | precision - scale - whole | scale - fraction) >= 0
        number = (number ^ -is_negative) + is_negative  # gives it its sign
        factor = POWERS[u(scale - fraction)] if is_plain else 0
        plain[u(row)], out[u(2 * row)] = is_plain, number * factor
        out[u(2 * row + 1)] = high_product(number, factor)
