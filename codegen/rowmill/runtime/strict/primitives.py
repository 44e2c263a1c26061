"""XSD's primitive types, as values that compare as XSD says, however large they are."""

import re
import struct
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import partial
from math import copysign, inf, isnan, nan
from typing import Any, NamedTuple

from ..conversion.grammar import CLOCK, EXPONENT, MANTISSA, OFFSET, WHOLE_NUMBER
from ..conversion.value_types import (
    invalid,
    must_match,
    parse_base64,
    parse_boolean,
    parse_hex,
)

YEAR = "(?P<year>-?(?:[1-9][0-9]{4,999}|(?!0000)[0-9]{4}))"
MONTH = "(?P<month>[0-9]{2})"
DAY_OF_MONTH = "(?P<day>[0-9]{2})"
DURATION = (
    r"(-?)P(?!$)(?:([0-9]+)Y)?(?:([0-9]+)M)?(?:([0-9]+)D)?"
    r"(?:T(?!$)(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9]+(?:\.[0-9]+)?)S)?)?"
)
DAY_SECONDS = 86400
WIDEST_ZONE = 14 * 3600
# One duration is the shorter if it ends sooner from each of these months.
DURATION_STARTS = ((1696, 9), (1697, 2), (1903, 3), (1903, 7))


class Identifier(str):
    """An xs:ID."""


class IdReference(str):
    """An xs:IDREF."""


class Instant(NamedTuple):
    seconds: Fraction
    is_zoned: bool


class Duration(NamedTuple):
    months: int
    seconds: Fraction

    def ends(self) -> list[Fraction]:
        later = (divmod(12 * y + m - 1 + self.months, 12) for y, m in DURATION_STARTS)
        return [day_number(y, m + 1, 1) * DAY_SECONDS + self.seconds for y, m in later]


def day_number(year: int, month: int, day: int) -> int:
    cycles, rest = divmod(year - 1, 400)
    return cycles * 146097 + date(rest + 1, month, day).toordinal()


def to_instant(pattern: str, example: str, text: str) -> Instant:
    wanted = f"a valid value like {example}"
    found = must_match(pattern + OFFSET, text, wanted)
    parts = {"year": "1972", "month": "1", "day": "1"} | found.groupdict()
    try:
        days = day_number(int(parts["year"]), int(parts["month"]), int(parts["day"]))
    except ValueError:
        raise invalid(text, wanted) from None
    seconds, zone = Fraction(days * DAY_SECONDS), found.groups()[-1]
    if pattern.endswith(CLOCK):
        clock, fraction = found.groups()[-3:-1]
        hour, minute, second = map(int, clock.split(":"))
        if pattern == CLOCK:  # with no date, 24:00:00 is 00:00:00
            hour %= 24
        seconds += 3600 * hour + 60 * minute + second
        seconds += Fraction(Decimal(f"0.{fraction or 0}"))
    if zone not in (None, "Z"):
        seconds -= 3600 * int(zone[:3]) + 60 * int(zone[0] + zone[4:])
    return Instant(seconds, zone is not None)


def to_duration(text: str) -> Duration:
    sign, *parts = must_match(DURATION, text, "a duration like P1DT12H").groups("0")
    years, months, days, hours, minutes, seconds = map(Fraction, map(Decimal, parts))
    seconds += 60 * (minutes + 60 * (hours + 24 * days))
    factor = -1 if sign else 1
    return Duration(factor * int(12 * years + months), factor * seconds)


def to_decimal(text: str) -> Decimal:
    return Decimal(must_match(MANTISSA, text, "a decimal number")[0])


def to_integer(text: str) -> Decimal:
    return Decimal(must_match(WHOLE_NUMBER, text, "an integer")[0])


def to_double(text: str) -> float:
    """There is one NaN, so that it is found in an enumeration."""
    must_match(f"{MANTISSA}{EXPONENT}|-?INF|NaN", text, "a number")
    return nan if text == "NaN" else float(text)


def to_float(text: str) -> float:
    value = to_double(text)
    try:
        return nan if isnan(value) else struct.unpack("f", struct.pack("f", value))[0]
    except OverflowError:
        return copysign(inf, value)


PRIMITIVES: dict[str, Callable[[str], Any]] = {
    "string": str,
    "anyURI": str,
    "ID": Identifier,
    "IDREF": IdReference,
    "boolean": parse_boolean,
    "decimal": to_decimal,
    "integer": to_integer,
    "float": to_float,
    "double": to_double,
    "duration": to_duration,
    "dateTime": partial(
        to_instant, f"{YEAR}-{MONTH}-{DAY_OF_MONTH}T{CLOCK}", "2031-12-31T23:59:00"
    ),
    "date": partial(to_instant, f"{YEAR}-{MONTH}-{DAY_OF_MONTH}", "2031-12-31"),
    "time": partial(to_instant, CLOCK, "23:59:00"),
    "gYearMonth": partial(to_instant, f"{YEAR}-{MONTH}", "2031-12"),
    "gYear": partial(to_instant, YEAR, "2031"),
    "gMonthDay": partial(to_instant, f"--{MONTH}-{DAY_OF_MONTH}", "--12-31"),
    "gMonth": partial(to_instant, f"--{MONTH}", "--12"),
    "gDay": partial(to_instant, f"---{DAY_OF_MONTH}", "---31"),
    "hexBinary": parse_hex,
    "base64Binary": parse_base64,
}


def readings(value: Any, limit: Any) -> list[tuple[Any, Any]]:
    """The pairs that must all be in order for a value to satisfy a bound.

    Instants and durations are only partly ordered, so they need several.
    """
    if isinstance(value, Duration):
        return list(zip(value.ends(), limit.ends(), strict=True))
    if isinstance(value, Instant):
        doubt = 0 if value.is_zoned == limit.is_zoned else WIDEST_ZONE
        return [(value.seconds + shift, limit.seconds) for shift in (-doubt, doubt)]
    return [(value, limit)]


def digit_counts(numeral: str) -> tuple[int, int]:
    """The number of a numeral's significant digits: in all, and after the point."""
    whole, _, fraction = re.sub("^[+-]?0*", "", numeral).partition(".")
    places = len(fraction.rstrip("0"))
    return len(whole) + places, places
