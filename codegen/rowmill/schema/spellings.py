"""Cautious types for sample values: only where every value reads back as written."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from .model import Simple

# The patterns mean the same to Python's re and to RE2.
_WHOLE = "(?:0|[1-9][0-9]*)"
_INTEGER = "(?:0|-?[1-9][0-9]*)"
_YEAR = "(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_FOURTH = "(?:0[48]|[2468][048]|[13579][26])"
_DATE = (
    f"(?:{_YEAR}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])"
    "|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
    f"|(?:[0-9]{{2}}{_FOURTH}|{_FOURTH}00)-02-29)"
)
_SECOND = f"{_DATE}T(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
_MAX_SCALE = 18  # of the decimals that a column holds by default


def _decimal(spelling: str, scale: int | None = None) -> Simple:
    return Simple(
        "xs:decimal", "decimal", "collapse", fraction_digits=scale, spelling=spelling
    )


def _fixed_scale(scale: int) -> Simple:
    """Trailing zeros are safe where all values have one scale; minus zero never is."""
    nonzero = "|".join(
        f"{'0' * zeros}[1-9][0-9]{{{scale - zeros - 1}}}" for zeros in range(scale)
    )
    return _decimal(rf"(?:(?:0|-?[1-9][0-9]*)\.[0-9]{{{scale}}}|-0\.(?:{nonzero}))")


def _datetime(fraction: str, zone: str) -> Simple:
    spelling = _SECOND + fraction + zone
    return Simple("xs:dateTime", "datetime", "collapse", spelling=spelling)


# In order of preference. Within one of them, equal values have equal text.
_CANDIDATES = (
    Simple("xs:integer", "integer", "collapse", spelling=_INTEGER),
    _decimal(rf"(?:{_INTEGER}|-?{_WHOLE}\.[0-9]*[1-9])"),
    *map(_fixed_scale, range(1, _MAX_SCALE + 1)),
    Simple("xs:boolean", "boolean", "collapse", spelling="(?:true|false)"),
    Simple("xs:date", "date", "collapse", spelling=_DATE),
    *(
        _datetime(fraction, zone)
        for fraction in (
            r"(?:\.[0-9]{0,5}[1-9])?",
            *(rf"\.[0-9]{{{digits}}}" for digits in range(1, 7)),
        )
        for zone in ("", "Z")
    ),
)


@cache
def _matcher(candidate: int) -> Callable[[str], object]:
    return re.compile(_CANDIDATES[candidate].spelling).fullmatch


class Spellings:
    """The types that still fit every value of one text or attribute."""

    __slots__ = ("_fitting", "has_empty", "has_value")

    def __init__(self) -> None:
        self._fitting = list(range(len(_CANDIDATES)))
        self.has_empty = False
        self.has_value = False

    def add(self, text: str) -> None:
        if not text:
            self.has_empty = True
            return
        self.has_value = True
        for candidate in self._fitting:
            if not _matcher(candidate)(text):
                self._fitting = [c for c in self._fitting if _matcher(c)(text)]
                return

    def merge(self, other: Spellings) -> None:
        self._fitting = [c for c in self._fitting if c in other._fitting]
        self.has_empty |= other.has_empty
        self.has_value |= other.has_value

    def simple(self) -> Simple:
        if self.has_value and self._fitting:
            return _CANDIDATES[self._fitting[0]]
        return Simple()
