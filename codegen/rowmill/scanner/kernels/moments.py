"""Plain dates and timestamps, as `numerals` reads numbers."""

from typing import Any

import numpy as np
from numpy import uint64 as u

from ..layout import Bytes, Offsets, Words
from .numerals import POWERS, bounds
from .simd import digits, first, inlined, mask_of, signed

PLUS, DASH, POINT, COLON, LETTER_T, LETTER_Z = b"+-.:TZ"
DAYS_IN = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
DAYS_BEFORE = np.cumsum(DAYS_IN) - DAYS_IN
EPOCH = 719163  # 1970-01-01, where 0001-01-01 is 1
DATE, DATETIME, ZONE = map(len, ("2001-02-03", "2001-02-03T04:05:06", "+07:08"))
MICRO_DIGITS = 6

not_digits = mask_of(lambda look: (look(0) < ord("0")) | (look(0) >= ord("9") + 1))


@inlined
def pair(data: Any, at: int) -> int:
    return signed(data[u(at)]) * 10 + signed(data[u(at + 1)]) - 11 * ord("0")


@inlined
def day_at(data: Any, at: int) -> tuple[bool, int]:
    """Whether it is a date, but not of the first or last century; and its days since 1970."""
    year = pair(data, at) * 100 + pair(data, at + 2)
    month, day = pair(data, at + 5), pair(data, at + 8)
    if not (
        (not_digits(data, at) & (1 << DATE) - 1 == 1 << 4 | 1 << 7)
        & (data[u(at + 4)] == DASH)
        & (data[u(at + 7)] == DASH)
        & (100 <= year < 9900)
        & (1 <= month <= 12)
    ):
        return False, 0
    is_leap = (year & 3 == 0) & ((u(year) % u(100) != u(0)) | (year & 15 == 0))
    centuries = signed(u(year - 1) // u(100))
    days = 365 * (year - 1) + (year - 1 >> 2) - centuries + (centuries >> 2)
    days += DAYS_BEFORE[u(month)] + (is_leap & (month > 2)) + day
    return 1 <= day <= DAYS_IN[u(month)] + (is_leap & (month == 2)), days - EPOCH


@inlined
def minutes_at(data: Any, at: int, most_hours: int) -> tuple[bool, int]:
    hours, minutes = pair(data, at), pair(data, at + 3)
    is_plain = (not_digits(data, at) & 0b11111 == 0b100) & (data[u(at + 2)] == COLON)
    return is_plain & (hours <= most_hours) & (minutes < 60), 60 * hours + minutes


@inlined
def zone_before(data: Any, end: int) -> tuple[bool, int, int]:
    """Whether there is one, its minutes, and where it starts."""
    if data[u(end - 1)] == LETTER_Z:
        return True, 0, end - 1
    is_plain, minutes = minutes_at(data, end - ZONE + 1, 13)
    sign = data[u(end - ZONE)]
    is_plain &= (sign == PLUS) | (sign == DASH)
    return is_plain, minutes if sign == PLUS else -minutes, end - ZONE


def read_dates(data: Bytes, offsets: Offsets, plain: Bytes, out: Offsets) -> None:
    for row in range(len(plain)):
        at, end = bounds(offsets, row)
        is_day, out[u(row)] = day_at(data, at)
        plain[u(row)] = is_day & (end - at == DATE)


def read_timestamps(
    data: Bytes, offsets: Offsets, plain: Bytes, out: Words, has_zone: int
) -> None:
    """In microseconds."""
    for row in range(len(plain)):
        at, end = bounds(offsets, row)
        is_zoned, zone, end = zone_before(data, end) if has_zone else (True, 0, end)
        is_day, days = day_at(data, at)
        is_time, minutes = minutes_at(data, at + DATE + 1, 23)
        seconds, places = pair(data, at + DATETIME - 2), end - at - DATETIME - 1
        is_time &= (data[u(at + DATE)] == LETTER_T) & (data[u(at + 16)] == COLON)
        is_time &= (first(not_digits(data, at + 17)) >= 2) & (seconds < 60)
        micros = 0 if end - at == DATETIME else -1
        if 0 < places <= MICRO_DIGITS and data[u(at + DATETIME)] == POINT:
            micros = (
                digits(data, end, places, places) * POWERS[u(MICRO_DIGITS - places)]
            )
        plain[u(row)] = is_zoned & is_day & is_time & (micros >= 0)
        out[u(row)] = ((days * 1440 + minutes - zone) * 60 + seconds) * 10**6 + micros
