"""Plain numerals such as `-12.50`, read eight digits at a time: a few times Arrow's speed.

Anything else makes the kernel decline the column, which then goes to Arrow's cast.
"""

from typing import Any

import numpy as np
from numpy import uint64 as u

from ..tables import MOST_DIGITS, WIDTH, Bytes, Doubles, Offsets, Words
from .simd import first, high_product, inlined, mask_of, signed, word

LONGEST_PART = 16  # before the point, and after it
POWERS = 10 ** np.arange(MOST_DIGITS + 1, dtype=np.int64)
DASH, POINT = b"-."

not_digits = mask_of(lambda look: (look(0) < ord("0")) | (look(0) >= ord("9") + 1))


@inlined
def up_to_eight(data: Any, at: int, count: int) -> int:
    digits = word(data, at) << u(32 - 4 * count) << u(32 - 4 * count)
    digits = (digits & u(0x0F0F0F0F0F0F0F0F)) * u(10 << 8 | 1) >> u(8)
    digits = (digits & u(0x00FF00FF00FF00FF)) * u(100 << 16 | 1) >> u(16)
    return signed((digits & u(0x0000FFFF0000FFFF)) * u(10000 << 32 | 1) >> u(32))


@inlined
def number(data: Any, at: int, count: int) -> int:
    """Of that many digits, up to sixteen."""
    if count <= 8:
        return up_to_eight(data, at, count)
    return up_to_eight(data, at, count - 8) * 10**8 + up_to_eight(
        data, at + count - 8, 8
    )


def read_integers(data: Bytes, offsets: Offsets, out: Words) -> int:
    """How many values there were, or -1."""
    values = 0
    for row in range(len(out)):
        at, end = signed(offsets[u(row)]), signed(offsets[u(row + 1)])
        values += at < end
        is_negative = signed((data[u(at)] == DASH) & (at + 1 < end))
        at += is_negative
        if end - at > min(first(not_digits(data, at)), LONGEST_PART):
            return -1
        out[u(row)] = (number(data, at, end - at) ^ -is_negative) + is_negative
    return values


@inlined
def read_fraction(
    data: Any, at: int, end: int, wholes: int, scale: int
) -> tuple[int, int, int]:
    """Its sign bit, its digits as one number, and how many follow the point; or -1 for that."""
    is_negative = signed((data[u(at)] == DASH) & (at + 1 < end))
    at += is_negative
    others = not_digits(data, at) | 1 << min(end - at, WIDTH)
    whole = first(others)
    fraction = max(end - at - whole - 1, 0)
    has_fraction = (data[u(at + whole)] == POINT) & (
        first(others & others - 1) == end - at
    )
    is_plain = (whole == end - at) | has_fraction & (fraction > 0)
    if (
        not is_plain
        & (whole <= wholes)
        & (fraction <= scale)
        & (whole + fraction <= MOST_DIGITS)
    ):
        return 0, 0, -1
    digits = number(data, at, whole) * POWERS[u(fraction)]
    return is_negative, digits + number(data, at + whole + 1, fraction), fraction


def read_doubles(data: Bytes, offsets: Offsets, out: Doubles) -> int:
    values = 0
    for row in range(len(out)):
        at, end = signed(offsets[u(row)]), signed(offsets[u(row + 1)])
        values += at < end
        is_negative, digits, fraction = read_fraction(
            data, at, end, LONGEST_PART, LONGEST_PART
        )
        if (
            fraction < 0 or digits >> 53
        ):  # up to there, both sides of the division are exact
            return -1
        out[u(row)] = digits / POWERS[u(fraction)] * (1.0 - 2 * is_negative)
    return values


def read_decimals(
    data: Bytes, offsets: Offsets, out: Words, wholes: int, scale: int
) -> int:
    values, most = 0, (min(wholes, LONGEST_PART), min(scale, LONGEST_PART))
    for row in range(len(out) // 2):
        at, end = signed(offsets[u(row)]), signed(offsets[u(row + 1)])
        values += at < end
        is_negative, digits, fraction = read_fraction(data, at, end, most[0], most[1])
        if fraction < 0:
            return -1
        digits, factor = (digits ^ -is_negative) + is_negative, POWERS[
            u(scale - fraction)
        ]
        out[u(2 * row)], out[u(2 * row + 1)] = digits * factor, high_product(
            digits, factor
        )
    return values
