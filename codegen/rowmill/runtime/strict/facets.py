"""Checks texts against a simple type and its facets, singly or a column at a time."""

import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, partial
from typing import Any

from ..conversion.value_types import (
    BASE64,
    DATE,
    DATETIME,
    DIGITS_AS_ZERO,
    TIME,
    invalid,
)
from ..conversion.values import Conversion, convert_quickly
from ..xml.scopes import Scope
from .content_states import LazyDfa
from .primitives import PRIMITIVES, Identifier, IdReference, digit_counts, readings
from .rules import SET_ESCAPE, Datatype, ModelState, PatternFacet, Rules

RELATIONS: dict[str, tuple[Callable[[Any, Any], bool], str]] = {
    ">=": (operator.ge, "at least"),
    ">": (operator.gt, "more than"),
    "<=": (operator.le, "at most"),
    "<": (operator.lt, "less than"),
}
NUMERIC = ("integer", "decimal", "float", "double")
TEXTUAL = ("string", "anyURI", "ID", "IDREF")
QUICK_TYPES = {"date": DATE, "time": TIME, "dateTime": DATETIME, "base64Binary": BASE64}
VALUES_KEPT = 1 << 10
NAMES_SHOWN = 12


def either(choices: Iterable[str]) -> str:
    """Word a list of choices as "a, b or c", and shorten a long one."""
    *first, last = dict.fromkeys(choices)
    if len(first) > NAMES_SHOWN:
        first, last = first[:NAMES_SHOWN], f"{len(first) + 1 - NAMES_SHOWN} others"
    return f"{', '.join(first)} or {last}" if first else last


def matcher(pattern: PatternFacet, sets: Mapping[str, str]) -> Callable[[str], object]:
    """A function that says whether a whole text matches a pattern facet."""

    def compiled(regex: str) -> Callable[[str], object]:
        whole = re.sub(SET_ESCAPE, lambda escape: sets[escape[0]], regex)
        return re.compile(whole).fullmatch

    if not pattern.states:
        return compiled(pattern.regex or pattern.written)
    tests = {s.character: compiled(s.character) for s in pattern.states.values()}

    def takes(state: ModelState, character: str) -> bool:
        return bool(tests[state.character](character))

    start = LazyDfa(pattern.states, takes).start

    def walk(text: str) -> bool:
        current = start
        for character in text:
            if not (move := current.moves.get(character) or current.move(character)):
                return False
            current = move[0]
        return current.is_complete

    return walk


def identities_in(value: Any) -> Iterator[Identifier | IdReference]:
    if isinstance(value, Identifier | IdReference):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from identities_in(part)


class ValueCheck:
    """Checks texts against one `Datatype`.

    `value` is the definition of validity and words the errors. The `accepts` methods
    give the same verdict more quickly, without a reason.
    """

    def __init__(self, type_: Datatype, rules: Rules, key: str = "") -> None:
        self.type = type_
        self.rules = rules
        self.assertions = rules.assertions.get(key, ())
        self.conversion = Conversion(whitespace=type_.whitespace)
        self.parts = [self.check_of(key) for key in (type_.item, *type_.members) if key]
        self.patterns = [matcher(each, rules.characters) for each in type_.patterns]
        self.bounds = [
            (*RELATIONS[relation], text, PRIMITIVES[type_.primitive](text))
            for relation, text in type_.bounds.items()
        ]
        self.counts_digits = (type_.total_digits, type_.fraction_digits) != (None, None)
        self.has_length = bool(type_.min_length) or type_.max_length is not None
        self.takes_all = not self.assertions and type_ in (
            Datatype("string", whitespace=type_.whitespace),
            Datatype("anyURI"),
        )
        self.is_plain_union = type_ == Datatype(members=type_.members)
        quick_type = QUICK_TYPES.get(type_.primitive)
        self.quick_conversion = (
            Conversion(quick_type)
            if quick_type and type_ == Datatype(type_.primitive)
            else None
        )
        self.primitives: set[str] = {type_.primitive}.union(
            *(part.primitives for part in self.parts)
        )
        self.has_identities = not self.primitives.isdisjoint(("ID", "IDREF"))
        self.has_names = "QName" in self.primitives
        self.valid: set[str] = set()

    def check_of(self, key: str) -> "ValueCheck":
        type_ = self.rules.types[key]
        assert isinstance(type_, Datatype)
        return ValueCheck(type_, self.rules, key)

    @cached_property
    def choices(self) -> set[Any]:
        values = set()
        for text in self.type.enumeration:
            with suppress(ValueError):  # the schema offers what its own base refuses
                values.add(self.read(text, None)[1])
        return values

    def read(self, text: str, scope: Scope | None) -> tuple[str, Any]:
        """The text as patterns see it, and its value before facets.

        `scope` is None for the schema's own values, whose names are `{namespace}local`.
        """
        type_ = self.type
        if not type_.primitive and not type_.item:
            for member in self.parts:
                with suppress(ValueError):
                    value = member.value(text, scope)
                    tagged = value if member.type.members else (type(value), value)
                    return member.read(text, scope)[0], tagged
            raise invalid(text, f"a valid {either(type_.members or ['value'])}")
        text = self.conversion.lexical(text) or ""
        if type_.item:
            items = text.split(" ") if text else ()
            return text, tuple(self.parts[0].value(item, scope) for item in items)
        if type_.primitive == "QName":
            return text, text if scope is None else scope.element(text)
        return text, PRIMITIVES[type_.primitive](text)

    def value(self, text: str, scope: Scope | None) -> Any:
        """Raises a ValueError that says what was expected."""
        text, value = self.read(text, scope)
        type_ = self.type
        if scope is not None or type_.primitive != "QName":
            for matches, pattern in zip(self.patterns, type_.patterns, strict=True):
                if not matches(text):
                    raise invalid(text, f"of the pattern {pattern.written:.200}")
        if type_.enumeration and value not in self.choices:
            raise invalid(text, either(map(repr, type_.enumeration)))
        if self.has_length:
            self.check_length(text, value)
        if self.counts_digits:
            total, places = digit_counts(text)
            if type_.total_digits is not None and total > type_.total_digits:
                raise invalid(text, f"a number of at most {type_.total_digits} digits")
            if type_.fraction_digits is not None and places > type_.fraction_digits:
                most = type_.fraction_digits
                raise invalid(text, f"a number of at most {most} decimal places")
        for holds, words, shown, limit in self.bounds:
            if not all(holds(*pair) for pair in readings(value, limit)):
                raise invalid(text, f"{words} {shown}")
        if type_.is_zoned is not None and value.is_zoned != type_.is_zoned:
            raise invalid(
                text, f"{'with' if type_.is_zoned else 'without'} a time zone"
            )
        for assertion in self.assertions:
            assertion.check_value(self, text, scope)
        return value

    def atoms(self, text: str, scope: Scope | None) -> Iterator[tuple[str, str, Any]]:
        """The primitive, text and value of a valid text, or of each item in it."""
        if self.type.primitive:
            yield self.type.primitive, *self.read(text, scope)
        elif self.type.item:
            for item in filter(None, (self.conversion.lexical(text) or "").split(" ")):
                yield from self.parts[0].atoms(item, scope)
        else:
            for member in self.parts:
                with suppress(ValueError):
                    member.value(text, scope)
                    yield from member.atoms(text, scope)
                    return

    def check_length(self, text: str, value: str | bytes | tuple[Any, ...]) -> None:
        least, most, length = self.type.min_length, self.type.max_length, len(value)
        if length < least or (most is not None and length > most):
            unit = {bytes: "bytes", tuple: "items"}.get(type(value), "characters")
            bound = f"at least {least}" if length < least else f"at most {most}"
            wanted = least if least == most else bound
            raise ValueError(f"{text!r:.80} has {length} {unit}; expected {wanted}")

    def accepts(self, texts: Collection[str], scope: Scope) -> bool:
        """Whether all the texts are valid. Short ones are remembered, as they tend to recur."""
        if self.valid.issuperset(texts):
            return True
        new = set(texts) - self.valid
        try:
            for text in new:
                self.value(text, scope)
        except ValueError:
            return False
        if len(self.valid) < VALUES_KEPT and not self.has_names:
            self.valid.update(text for text in new if len(text) <= 40)
        return True

    def accepts_column(self, texts: list[str], scope: Scope) -> bool:
        """Whether all the texts are valid, judged by a few extreme ones where that is enough."""
        type_ = self.type
        if self.takes_all or not texts:
            return True
        if type_.enumeration or self.assertions:
            return self.accepts(texts, scope)
        if type_.primitive in NUMERIC:
            return self.accepts_numerals(texts, scope) or self.accepts(texts, scope)
        if self.is_plain_union:
            listed = {text for part in self.parts for text in part.type.enumeration}
            usual = [text for text in texts if text not in listed]
            open_parts = (part for part in self.parts if not part.type.enumeration)
            if any(part.accepts_column(usual, scope) for part in open_parts):
                return self.accepts(listed.intersection(texts), scope)
        elif type_.primitive in TEXTUAL and (
            normalized := convert_quickly(texts, self.conversion)
        ):
            ends = (
                (min(normalized, key=len), max(normalized, key=len))
                if self.has_length
                else ()
            )
            return self.all_match(normalized) and self.accepts(ends, scope)
        elif self.quick_conversion and (
            values := convert_quickly(texts, self.quick_conversion)
        ):
            return all(values)
        return self.accepts(texts, scope)

    def all_match(self, texts: Iterable[str]) -> bool:
        distinct = set(texts) if self.patterns else ()
        return all(all(map(matches, distinct)) for matches in self.patterns)

    def accepts_numerals(self, texts: list[str], scope: Scope) -> bool:
        """Try to prove numerals valid by their shapes. False means only "not proved"."""
        shapes = "\0".join(texts).encode().translate(DIGITS_AS_ZERO) + b"\0"
        first = shapes[: shapes.index(0) + 1]
        distinct = first if shapes == first * len(texts) else shapes
        zeros = set(distinct[:-1].decode().split("\0"))
        return self.all_match(texts) and self.accepts_shapes(
            zeros, partial(extremes, texts), scope
        )

    def accepts_shapes(
        self, zeros: set[str], ends: Callable[[int], Collection[str]], scope: Scope
    ) -> bool:
        """Whether numerals pass all but the patterns, given them with each digit as a 0.

        A numeral lies between itself with all digits 0 and itself with all digits 9. If
        that is too coarse, `ends` gives the lowest and the highest, from the greatest length.
        """
        nines = [shape.replace("0", "9") for shape in zeros]
        is_plain = not "".join(zeros).strip("0.+-")
        if (self.patterns or self.bounds) and not is_plain:
            return False
        if self.unpatterned.accepts([*zeros, *nines], scope):
            return True
        return self.unbounded.accepts(nines, scope) and self.accepts(
            ends(max(map(len, zeros))), scope
        )

    @cached_property
    def unpatterned(self) -> "ValueCheck":
        return ValueCheck(self.type._replace(patterns=()), self.rules)

    @cached_property
    def unbounded(self) -> "ValueCheck":
        return ValueCheck(self.type._replace(patterns=(), bounds={}), self.rules)


def extremes(numerals: list[str], longest: int) -> tuple[str, str]:
    """The lowest and the highest numeral. Up to 15 digits, floats are exact enough."""
    values: list[Any] = list(map(float if longest <= 15 else Decimal, numerals))
    return numerals[values.index(min(values))], numerals[values.index(max(values))]
