"""Spellings: the regular expressions of the texts that an inferred type takes.

Those of plain values mean the same to Python's `re` and to Arrow's RE2.
"""

import re

from ..descriptor.settings import MOST_PLACES
from ..runtime.conversion.calendars import MONTH_NAMES
from ..runtime.conversion.grammar import (
    CALENDAR_DAY,
    CALENDAR_YEAR,
    MULTIPLE_OF_FOUR,
    TIME_OF_DAY,
    TIME_ZONE,
)

# Numbers are limited to what int64 and decimal128(38, 18) hold: a longer run of digits
# is a code.
INTEGER = "(?:0|-?(?:[1-9][0-9]{0,17}|[1-8][0-9]{18}))"
ANY_FRACTION = f"[0-9]{{1,{MOST_PLACES}}}"
UNPADDED_FRACTION = f"[0-9]{{0,{MOST_PLACES - 1}}}[1-9]"
SPACES = " \xa0\u202f"
GAPS = f".,'’{SPACES}"  # what may stand between thousands
TRUTH = "(?:true|false|True|False|TRUE|FALSE)"
LOCAL_MOMENT = rf"{CALENDAR_DAY}T{TIME_OF_DAY}(?:\.[0-9]{{1,9}})?"

# In JSON, EXACT accepts every number that JSON allows.
_JSON_INTEGER = "-?(?:0|[1-9][0-9]*)"
_JSON_NUMBER = rf"{_JSON_INTEGER}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{{1,2}})?"
JSON_SPELLINGS = {
    "integer": _JSON_INTEGER,
    "decimal": _JSON_NUMBER,
    "double": _JSON_NUMBER,
}

_CLOCK_PARTS = {
    "%H": "(?:[01]?[0-9]|2[0-3])",
    "%I": "(?:0?[1-9]|1[0-2])",
    "%M": "[0-5][0-9]",
    "%S": "[0-5][0-9]",
    "%f": "[0-9]{1,9}",
    "%p": "[AaPp][Mm]",
    "%z": f"(?:{TIME_ZONE.replace(']):', ']):?').replace('14:', '14:?')})",
    "%Z": "(?:UTC|GMT)",
}
# The months that have some days, those days, and whether they need a leap year.
_CALENDAR = (
    (range(1, 13), "0?[1-9]|1[0-9]|2[0-8]", False),
    ((1, *range(3, 13)), "29|30", False),
    ((1, 3, 5, 7, 8, 10, 12), "31", False),
    ((2,), "29", True),
)
_LEAP_YEAR = f"[0-9]{{2}}{MULTIPLE_OF_FOUR}|{MULTIPLE_OF_FOUR}00"


def whole_spelling(gaps: str = "") -> str:
    """A whole number, whose thousands may be set off by any of `gaps`."""
    grouped = f"-?[1-9][0-9]{{0,2}}(?:[{gaps}][0-9]{{3}}){{1,5}}"
    return f"(?:{INTEGER}|{grouped})" if gaps else INTEGER


def fraction_spelling(fraction: str, point: str = ".", gaps: str = "") -> str:
    """A number that has such digits after its point."""
    return f"(?:{whole_spelling(gaps)}|-0){re.escape(point)}(?:{fraction})"


def exponent_spelling(point: str = ".") -> str:
    """Such as 1.5E3 or 1e-05. With neither a point nor a sign, as in 1E5, it is a code."""
    return f"-?[0-9](?:{re.escape(point)}{ANY_FRACTION}[eE][+-]?|[eE][+-])[0-9]{{1,2}}"


def exact_fraction(places: int | None) -> str:
    """The digits after the point, such that no value has two spellings.

    9.1 and 9.10 may be two versions. So with two `places` the first is refused, and with
    none the second.
    """
    if places:
        return f"[0-9]{{{places}}}(?:{UNPADDED_FRACTION})?"
    return f"0|{UNPADDED_FRACTION}"


def exact_spelling(
    kind: str, fraction: str = "", point: str = ".", is_grouped: bool = False
) -> str:
    """What EXACT accepts, or an empty text for a type that inference never gives."""
    gaps = GAPS.replace(point, "") if is_grouped else ""
    if kind in ("decimal", "double"):
        return (
            f"{fraction_spelling(fraction, point, gaps)}|{whole_spelling(gaps)}"
            f"|{exponent_spelling(point)}"
        )
    return {
        "integer": whole_spelling(gaps),
        "boolean": TRUTH,
        "date": CALENDAR_DAY,
        "datetime": f"{LOCAL_MOMENT}(?:{TIME_ZONE})?",
    }.get(kind, "")


def _filled(format_: str, parts: dict[str, str]) -> str:
    return re.sub("%.|.", lambda t: parts.get(t[0]) or re.escape(t[0]), format_)


def clock_spelling(format_: str) -> str:
    """An offset may lack its minutes, but only after seconds: 10:00-12 may be a span."""
    offset = _CLOCK_PARTS["%z"]
    if "%S" in format_:
        offset = f"(?:{offset}|[+-](?:0[0-9]|1[0-4]))"
    return _filled(format_, _CLOCK_PARTS | {"%z": offset})


def day_spelling(format_: str) -> str:
    """Exactly the days of the calendar, in a FORMAT such as %d.%m.%Y."""
    # Without their leading zeros, 2031.1.2 and 1.2.10 are versions.
    zero = "0" if format_.startswith("%Y") or ".%y" in format_ else "0?"
    choices = []
    for months, days, is_leap in _CALENDAR:
        names = [MONTH_NAMES[month - 1] for month in months]
        parts = {
            "%d": days.replace("0?", zero),
            "%m": "|".join(f"{zero * (month < 10)}{month}" for month in months),
            "%b": f"(?ai:{'|'.join(name[:3] for name in names)})",
            "%B": f"(?ai:{'|'.join(names)})",
            "%Y": _LEAP_YEAR if is_leap else CALENDAR_YEAR,
            "%y": "[0-9]{2}",
        }
        choices.append(_filled(format_, {k: f"(?:{v})" for k, v in parts.items()}))
    return f"(?:{'|'.join(choices)})"
