"""Cautious types for sample values: only where every value reads back as written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import TypeVar

from ..descriptor.model import ColumnSpec
from ..descriptor.settings import MOST_PLACES
from ..runtime.conversion.grammar import CALENDAR_DAY, TIME_OF_DAY
from ..schema.model import Kind, SimpleType

C = TypeVar("C", bound=ColumnSpec)

# The patterns mean the same to Python's re and to RE2. Numbers are limited to what
# int64 and decimal128(38, 18) hold: a longer run of digits is a code.
_POSITIVE = "(?:[1-9][0-9]{0,17}|[1-8][0-9]{18})"
_INTEGER = f"(?:0|-?{_POSITIVE})"
_SECOND = f"{CALENDAR_DAY}T{TIME_OF_DAY}"
_NONZERO = r"0\.0{0,17}[1-9][0-9]{0,17}"
_DECIMAL = rf"(?:{_INTEGER}(?:\.[0-9]{{1,{MOST_PLACES}}})?|-{_NONZERO})"

# For EXACT, by TYPE: the values that inference could give that type. A decimal without
# digits in its TYPE is held to `decimal_spelling` instead.
EXACT_SPELLINGS = {
    "integer": _INTEGER,
    "decimal": _DECIMAL,
    "double": _DECIMAL,
    "boolean": "(?:true|false)",
    "date": CALENDAR_DAY,
    "datetime": rf"{_SECOND}(?:\.[0-9]{{1,6}})?Z?",
}
# In JSON, EXACT accepts every number that JSON allows.
_JSON_INTEGER = "-?(?:0|[1-9][0-9]*)"
_JSON_NUMBER = rf"{_JSON_INTEGER}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{{1,2}})?"
EXACT_JSON_SPELLINGS = EXACT_SPELLINGS | {
    "integer": _JSON_INTEGER,
    "decimal": _JSON_NUMBER,
    "double": _JSON_NUMBER,
}


def _typed(
    label: str, kind: Kind, spelling: str, scale: int | None = None
) -> SimpleType:
    return SimpleType(label, kind, "collapse", fraction_digits=scale, spelling=spelling)


def _unpadded(digits: int) -> str:
    """A fraction of up to that many digits, with no trailing zero."""
    return rf"\.[0-9]{{0,{digits - 1}}}[1-9]"


def decimal_spelling(places: int | None) -> str:
    """The regex of whole numbers and of decimals with that many places.

    For None, any fraction that does not end in zero. So two fractions that match never
    have one value, as 9.1 and 9.10 do.
    """
    if places is None:
        fraction = _unpadded(MOST_PLACES)
        return f"(?:{_INTEGER}(?:{fraction})?|-0{fraction})"
    return f"(?:{_padded(places)}|{_INTEGER})"


def _padded(places: int) -> str:
    nonzero = "|".join(
        f"{'0' * zeros}[1-9][0-9]{{{places - zeros - 1}}}" for zeros in range(places)
    )
    return rf"(?:{_INTEGER}\.[0-9]{{{places}}}|-0\.(?:{nonzero}))"


def with_inferred_type(column: C, inferred: SimpleType) -> C:
    """The column with all that a saved draft must say to read values as inferred."""
    places = inferred.fraction_digits
    return replace(column, type=inferred.kind, exact=True, places=places)


def _preferences() -> Iterator[SimpleType]:
    """Within each of these types, equal values have equal text."""
    yield _typed("xs:integer", "integer", _INTEGER)
    # 1.25 and 2.75 are taken for money, which 10.50 may follow; 1.5 and 2.5 are not.
    for places in (*range(2, MOST_PLACES + 1), None, 1):
        yield _typed("xs:decimal", "decimal", decimal_spelling(places), places)
    yield _typed("xs:boolean", "boolean", EXACT_SPELLINGS["boolean"])
    yield _typed("xs:date", "date", CALENDAR_DAY)
    padded = [rf"\.[0-9]{{{digits}}}" for digits in range(1, 7)]
    for fraction in (f"(?:{_unpadded(6)})?", *padded):
        for zone in ("", "Z"):
            yield _typed("xs:dateTime", "datetime", _SECOND + fraction + zone)


@cache
def _candidates() -> dict[re.Pattern[str], SimpleType]:
    """By what the samples must match. They show their places only if all have them."""
    return {
        re.compile(
            _padded(n) if (n := simple.fraction_digits) else simple.spelling
        ): simple
        for simple in _preferences()
    }


class Spellings:
    """The types that still fit every value of one text or attribute."""

    __slots__ = ("_fitting", "_has_empty", "_has_value")

    def __init__(self) -> None:
        self._fitting = list(_candidates())
        self._has_empty = False
        self._has_value = False

    @property
    def may_be_typed(self) -> bool:
        return bool(self._fitting)

    def add(self, text: str) -> None:
        if not text:
            self._has_empty = True
            return
        self._has_value = True
        for pattern in self._fitting:
            if not pattern.fullmatch(text):
                self._fitting = [p for p in self._fitting if p.fullmatch(text)]
                return

    def merge(self, other: Spellings) -> None:
        self._fitting = [p for p in self._fitting if p in other._fitting]
        self._has_empty |= other._has_empty
        self._has_value |= other._has_value

    def simple(self) -> SimpleType:
        if self._has_value and self._fitting:
            return replace(_candidates()[self._fitting[0]], or_empty=self._has_empty)
        return SimpleType()
