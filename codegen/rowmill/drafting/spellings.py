"""The type of a column, from its sample values. XML, JSON and text all infer it here.

A column gets a type if exactly one reading fits every value, and loses nothing that tells
values apart. If it nearly has one, it stays text, and says why.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from ..descriptor.model import ColumnSpec
from ..schema.model import SimpleType
from .exact import INTEGER, exact_fraction, exact_spelling
from .readings import READINGS, InferredType, Reading

C = TypeVar("C", bound=ColumnSpec)

MOST_ODD_TEXTS = 3  # with more that fit no reading, a column is plainly text
LONGEST_VALUE = 48  # characters of a number or a date
_is_integer = re.compile(INTEGER).fullmatch
_may_have_reading = re.compile("(?i)[^0-9]{0,10}[0-9]|true|false").match
_has_odd_sign = re.compile(r"[(\u2212]|^\s*-[^0-9]|-\s*$").search
_is_marker_with_digits = re.compile("0000-00-00(?:[ T]00:00:00)?|#DIV/0!").fullmatch
# A number with a currency, a unit, or a sign that no number type reads.
_AMOUNT = re.compile(
    r"[-\u2212(]?(?:[$€£¥₹] ?|[A-Z]{3} )?(-?[0-9](?:[0-9.,' ]*[0-9])?)"
    r"(?:\s?[$€£¥₹%]|\s[^\W\d]{1,3}|-)?\)?"
)


class Context(NamedTuple):
    """What is known of a column apart from its values."""

    name: str = ""
    is_partial: bool = False  # only the start of a load's input was sampled
    is_text: bool = False  # people write it, so 1.250,50 and 31.01.2031 are usual
    has_decimal_commas: bool = False  # so 1.250 may be over a thousand
    keeps_empty: bool = False  # an empty text is not a null, as in JSON


def with_inferred_type(column: C, inferred: SimpleType) -> C:
    """The column with all that a saved draft must say to read values as inferred."""
    if not isinstance(inferred, InferredType):
        return column
    if inferred.doubt:
        return replace(column, sampled=inferred)
    return replace(
        column,
        type=inferred.kind,
        exact=not inferred.formats,  # a FORMAT is exact by itself
        places=inferred.fraction_digits,
        formats=inferred.formats,
        decimal=inferred.decimal,
        thousands=inferred.thousands,
        sampled=inferred,
    )


def in_doubt(doubt: str, settings: str) -> InferredType:
    """The type of a column that stays text, though these settings could type it."""
    advice = f"give its COLUMN {settings} (rowmill init writes a descriptor to edit)"
    return InferredType(doubt=doubt, advice=advice)


def spoiled_by(markers: Iterable[str], settings: str) -> InferredType:
    """The type of a column that would have these settings but for some markers."""
    markers = sorted(markers)
    doubt = f"{' and '.join(map(repr, markers))} among its values, which may mean null"
    return in_doubt(doubt, f'{settings} NULL="{"|".join(markers)}"')


class Spellings:
    """The readings that still fit the values of one column, and the texts that fit none."""

    def __init__(self) -> None:
        # For each reading that fits, the forms of the values. None until there is one.
        self._forms: dict[Reading, set[Any]] | None = None
        self._count = 0  # of the values that have a reading
        self._example = ""  # the first of the longest of those
        self._wrapped = ""  # a text that has white space or a unit around its value
        self._odd: tuple[str, ...] = ()
        self._has_empty = False
        self._follows_integer = False

    @property
    def may_be_typed(self) -> bool:
        return self._forms != {}

    def add(self, text: str) -> None:
        if not text:
            self._has_empty = True
        elif self._follows_integer and _is_integer(text):  # which tells nothing new
            self._count += 1
        elif self._forms == {} or text in self._odd or self._fits(text):
            return
        elif (bare := _unwrapped(text)) and _has_reading(bare):
            if bare != text:
                self._note_wrapped(text)
            if not self._fits(bare):
                self._forms = {}
        else:
            self._add_odd([text])

    def _fits(self, text: str) -> bool:
        """Notes the text, and drops the readings that it rules out, unless that is all."""
        if self._forms is None:
            if not _has_reading(text):
                return False
            self._forms = {reading: set() for reading in READINGS}
        forms = [(r, f) for r in self._forms if (f := r.form(text)) is not None]
        if not forms:
            return False
        if len(forms) < len(self._forms):
            self._forms = {reading: self._forms[reading] for reading, _ in forms}
        for reading, form in forms:
            self._forms[reading].add(form)
        if len(text) > len(self._example):
            self._example = text
        self._follows_integer = bool(_is_integer(text))
        self._count += 1
        return True

    def _note_wrapped(self, text: str) -> None:
        """One with an odd sign matters most: a PATTERN would cut that off too."""
        if not self._wrapped or _has_odd_sign(text):
            self._wrapped = text

    def _add_odd(self, texts: Iterable[str]) -> None:
        self._odd = tuple({*self._odd, *texts})
        too_long = any(len(text) > LONGEST_VALUE for text in self._odd)
        if too_long or len(self._odd) > MOST_ODD_TEXTS:
            self._forms, self._odd = {}, ()

    def merge(self, other: Spellings) -> None:
        if other._forms is not None:
            own = other._forms if self._forms is None else self._forms
            self._forms = {
                r: own[r] | other._forms[r] for r in own if r in other._forms
            }
        self._count += other._count
        self._example = max(self._example, other._example, key=len)
        self._note_wrapped(other._wrapped)
        self._has_empty |= other._has_empty
        self._add_odd(other._odd)

    def simple(self, context: Context = Context()) -> SimpleType:  # noqa: B008
        """Plain text, an InferredType, or one that is text and has a doubt."""
        types = self._types(context)
        is_version = context.name.lower().endswith("version")  # 1.10 is not 1.1
        if not types or (is_version and types[0].kind != "integer"):
            return SimpleType()
        if doubtful := self._doubtful(types, context):
            return doubtful
        inferred = types[0]
        if not (context.is_partial or inferred.formats):
            # No draft is made again for a later value, so it is held to EXACT alone.
            point, is_grouped = inferred.decimal or ".", not inferred.is_plain
            fraction = exact_fraction(inferred.fraction_digits)
            spelling = exact_spelling(inferred.kind, fraction, point, is_grouped)
            inferred = replace(inferred, spelling=spelling)
        return replace(inferred, or_empty=self._has_empty)

    def _types(self, context: Context) -> list[InferredType]:
        """One for each way to read the values that gives other results."""
        found = (reading.type(forms) for reading, forms in (self._forms or {}).items())
        types = list({inferred.settings: inferred for inferred in found}.values())
        if not types:
            return []
        is_usual = types[0].is_plain and not context.has_decimal_commas
        has_month_name = "%b" in "".join(types[0].formats)  # May is short and in full
        return types[:1] if is_usual or has_month_name else types

    def _doubtful(
        self, types: list[InferredType], context: Context
    ) -> SimpleType | None:
        """The type of the column if it must stay text."""
        settings = ", or ".join(inferred.settings for inferred in types)
        if self._odd:
            return self._with_odd_texts(settings)
        if _has_odd_sign(self._wrapped):
            doubt = f"a negative number written like {self._wrapped!r}"
            return in_doubt(doubt, f"{settings}, once the file has a leading - instead")
        if self._wrapped:
            doubt = f"more than a number or a date in {self._wrapped!r}"
            if self._wrapped == self._wrapped.strip():
                settings += ", with a PATTERN that cuts off any unit"
            return in_doubt(doubt, settings)
        if len(types) > 1:
            return in_doubt(f"values with two readings, as {self._example!r}", settings)
        if types[0].doubt:
            return in_doubt(types[0].doubt, settings)
        if self._has_empty and context.keeps_empty:
            return in_doubt("empty texts, which would become null", settings)
        if not (types[0].is_plain or context.is_text):
            return in_doubt(f"values written like {self._example!r}", settings)
        return None

    def _with_odd_texts(self, settings: str) -> SimpleType:
        """A few odd texts are worth a notice. Many are usual for text, and for codes."""
        odd = sorted(self._odd)
        words = "".join(text for text in odd if not _is_marker_with_digits(text))
        if not re.search(r"(?i)[\d|]|inf", words) and self._count >= len(odd):
            return spoiled_by({text.strip() for text in odd}, settings)
        if self._count > 2 * len(odd) and not re.fullmatch(r"\+?[0-9A-Z]+", odd[0]):
            doubt = f"{odd[0]!r} among values like {self._example!r}"
            return in_doubt(doubt, f"{settings}, and load with --rejects")
        return SimpleType()


def _has_reading(text: str) -> bool:
    is_likely = len(text) <= LONGEST_VALUE and _may_have_reading(text)
    return bool(is_likely) and any(r.form(text) is not None for r in READINGS)


def _unwrapped(text: str) -> str:
    """Without the white space, the currency or the unit around a value."""
    text = text.strip()
    amount = len(text) <= LONGEST_VALUE and _AMOUNT.fullmatch(text)
    return amount[1] if amount and not _has_reading(text) else text
