"""The ways to read a text as a number, a boolean or a date.

A *reading* tells whether a text fits it, and in which *form*: with how many places, say,
or with which time of day. From the forms of all the values it then makes their type.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol

from ..runtime.conversion.grammar import TIME_ZONE
from ..schema.model import Kind, SimpleType
from .exact import (
    ANY_FRACTION,
    GAPS,
    INTEGER,
    LOCAL_MOMENT,
    SPACES,
    TRUTH,
    UNPADDED_FRACTION,
    clock_spelling,
    day_spelling,
    exact_spelling,
    exponent_spelling,
    fraction_spelling,
    whole_spelling,
)

ISO_DAY = "%Y-%m-%d"
DAY_FORMATS = (
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%m{mark}{year}" for year in ("%Y", "%y") for mark in "./-"),
    *(f"%m{mark}%d{mark}{year}" for year in ("%Y", "%y") for mark in "./-"),
    *("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"),
)
CLOCK_FORMATS = tuple(
    mark + clock + zone
    for mark in ("T", " ", ", ")
    for clock in ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
    for zone in ("", "%z", " %z", " %Z")
)


@dataclass(frozen=True)
class InferredType(SimpleType):
    """A type that samples suggest, with the settings that its COLUMN needs.

    Its `spelling` takes only what would leave that type as it is, had it been sampled.
    """

    formats: tuple[str, ...] = ()
    decimal: str | None = None
    thousands: str | None = None
    is_plain: bool = True  # it is in a spelling that programs write for other programs
    doubt: str = ""  # what the values have that keeps them from this type
    advice: str = ""  # of a column that stays text for a doubt: how to type it

    @property
    def settings(self) -> str:
        """As a COLUMN has them."""
        values = {
            "TYPE": self.kind,
            "FORMAT": "|".join(self.formats),
            "DECIMAL": self.decimal,
            "THOUSANDS": self.thousands,
        }
        return " ".join(f'{name}="{value}"' for name, value in values.items() if value)


class Reading(Protocol):
    def form(self, text: str, /) -> Any:
        """How the text is written, or None if it does not fit."""

    def type(self, forms: Collection[Any], /) -> InferredType:
        """The type of values that have these forms."""


def _inferred(kind: Kind, spelling: str, label: str = "xs:string") -> InferredType:
    """`label` is an XSD type for which all the values are valid."""
    return InferredType(label, kind, "collapse", spelling=spelling)


class NumberForm(NamedTuple):
    gap: str = ""  # between thousands
    places: int = 0
    ends_in_zero: bool = False
    has_exponent: bool = False


@dataclass(frozen=True, eq=False)
class NumberReading:
    point: str

    @cached_property
    def regex(self) -> re.Pattern[str]:
        gaps, point = GAPS.replace(self.point, ""), re.escape(self.point)
        not_an_address = r"(?![0-9]{1,3}(?:\.[12][0-9]{2}){3}$)"
        grouped = rf"-?[1-9][0-9]{{0,2}}([{gaps}])[0-9]{{3}}(?:\1[0-9]{{3}}){{0,4}}"
        whole = f"(?:{INTEGER}|-0(?={point})|{not_an_address}{grouped})"
        exponent = exponent_spelling(self.point)
        return re.compile(f"{whole}(?:{point}({ANY_FRACTION}))?|({exponent})")

    def form(self, text: str) -> tuple[str, int, bool, bool] | None:
        """The fields of a NumberForm, which is slower to make."""
        if not (found := self.regex.fullmatch(text)):
            return None
        gap, fraction, exponent = found.groups("")
        return gap, len(fraction), fraction[-1:] == "0", bool(exponent)

    def type(self, forms: Collection[Any]) -> InferredType:
        forms = [NumberForm(*form) for form in forms]
        marks = {" " if f.gap in SPACES else f.gap for f in forms if f.gap}
        gap = min(marks, default="")
        gaps = SPACES if gap == " " else gap
        if any(form.places or form.has_exponent for form in forms):
            inferred = self.decimal_type(forms, gaps)
        else:
            inferred = _inferred("integer", whole_spelling(gaps), "xs:integer")
        if len(marks) > 1 or (gap == " " and inferred.kind == "integer"):
            inferred = replace(inferred, doubt="digits in groups, as codes may have")
        return replace(
            inferred, thousands=gap or None, is_plain=inferred.is_plain and not gap
        )

    def decimal_type(self, forms: Collection[NumberForm], gaps: str) -> InferredType:
        """It is in doubt if two fractions could have one value, as 9.1 and 9.10 do."""
        sizes = {form.places for form in forms if form.places}
        padded = {form.places for form in forms if form.ends_in_zero}
        has_exponent = any(form.has_exponent for form in forms)
        has_whole = any(not (form.places or form.has_exponent) for form in forms)
        # 1.25 and 2.75 are taken for money, which 10.50 may follow; 1.5 and 2.5 are not.
        is_fixed = len(sizes) == 1 and (padded or sizes != {1}) and not has_exponent
        places = min(sizes) if is_fixed else None
        fraction = f"[0-9]{{{places}}}" if places else UNPADDED_FRACTION
        choices = [fraction_spelling(fraction, self.point, gaps)]
        # A column writes its whole numbers either as 3.0 or as 3.
        if padded == {1}:
            choices.append(fraction_spelling("0", self.point, gaps))
        else:
            choices.append(whole_spelling(gaps))
        if has_exponent:
            choices.append(exponent_spelling(self.point))
        is_clear = not has_whole if padded == {1} else bool(places or not padded)
        return replace(
            _inferred("decimal", "|".join(choices), "xs:decimal"),
            fraction_digits=places,
            decimal=None if self.point == "." else self.point,
            is_plain=self.point == "." and not has_exponent,
            doubt="" if is_clear else "zeros that may matter, as in 9.1 and 9.10",
        )


class TruthReading:
    def form(self, text: str) -> bool | None:
        """Whether it is in lower case, as XSD wants it."""
        return text.islower() if re.fullmatch(TRUTH, text) else None

    def type(self, forms: Collection[Any]) -> InferredType:
        return _inferred("boolean", TRUTH, "xs:boolean" if all(forms) else "xs:string")


@cache
def _clocks() -> re.Pattern[str]:
    """It has a group for each of CLOCK_FORMATS."""
    return re.compile("|".join(f"({clock_spelling(f)})" for f in CLOCK_FORMATS))


@cache
def _xsd_moment() -> re.Pattern[str]:
    return re.compile(f"{LOCAL_MOMENT}({TIME_ZONE})?")


class MomentForm(NamedTuple):
    clock: str  # the FORMAT of what follows the day
    is_xsd: bool


@dataclass(frozen=True, eq=False)
class DayReading:
    """A day in this FORMAT, with or without a time."""

    format: str

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(day_spelling(self.format))

    @cached_property
    def outline(self) -> re.Pattern[str]:
        """It rules out most texts, and is far quicker to compile."""
        return re.compile(re.sub("%.", r"\\w+", re.escape(self.format)))

    def form(self, text: str) -> tuple[str, bool] | None:
        """The fields of a MomentForm."""
        if not (self.outline.match(text) and (day := self.regex.match(text))):
            return None
        is_iso = self.format == ISO_DAY
        if day.end() == len(text):
            return "", is_iso
        if not (clock := _clocks().fullmatch(text, day.end())):
            return None
        is_xsd = is_iso and bool(_xsd_moment().fullmatch(text))
        return CLOCK_FORMATS[(clock.lastindex or 0) - 1], is_xsd

    def type(self, forms: Collection[Any]) -> InferredType:
        forms = [MomentForm(*form) for form in forms]
        clocks = sorted({form.clock for form in forms}, key=lambda c: (-len(c), c))
        zones = {"%z" in clock.lower() for clock in clocks}
        if all(form.is_xsd for form in forms) and clocks == [""]:
            return _inferred("date", exact_spelling("date"), "xs:date")
        if all(form.is_xsd for form in forms) and all(clocks):
            zone = f"(?:{TIME_ZONE})" if zones == {True} else ""
            inferred = _inferred("datetime", LOCAL_MOMENT + zone, "xs:dateTime")
        else:
            times = "|".join(map(clock_spelling, clocks))
            spelling = f"{day_spelling(self.format)}(?:{times})"
            inferred = replace(
                _inferred("datetime" if any(clocks) else "date", spelling),
                formats=tuple(self.format + clock for clock in clocks),
                is_plain=self.format == ISO_DAY,
            )
        doubts = {
            "years without their century": "%y" in self.format,
            "days both with and without a time": any(clocks) and not all(clocks),
            "times both with and without a zone (see ZONE)": len(zones) > 1,
        }
        return replace(inferred, doubt=next(filter(doubts.get, doubts), ""))


READINGS: tuple[Reading, ...] = (
    NumberReading("."),
    NumberReading(","),
    TruthReading(),
    *map(DayReading, DAY_FORMATS),
)
