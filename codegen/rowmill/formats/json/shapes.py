"""A summary of the JSON values at one path: their types, members and items."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import Any

from ...descriptor.model import ColumnSpec
from ...drafting.spellings import Context, Spellings, with_inferred_type
from ...runtime.json.values import JsonKey

MANY_KEYS = 100  # if these are data, there is no need to keep more apart
MOST_KEYS = 1000  # at one path; with more, they are data
MOST_LEVELS = 32  # what lies deeper is taken whole
# Each type overrules those before it. Only text holds a number with a huge exponent.
NUMBER_EXAMPLES = {
    "integer": "1",
    "decimal": "1.25",
    "double": "NaN",
    "string": "1e999",
}
NUMBER_TYPES = tuple(NUMBER_EXAMPLES)
SCALARS = (str, bytes, bool)  # a number is its text, as bytes
_INTEGERS = re.compile(rb"[-0-9 ]*")
_HUGE_EXPONENT = re.compile(rb"[eE][+-]?[0-9]{3}")
# Numbers, dates, UUIDs and hashes, addresses and file paths.
_PLAINLY_DATA = re.compile(r"[-+]?[0-9][-+0-9:.TZ ]*|[-0-9a-fA-F]{16,}|.+[@/].+")
_NUMBERED = re.compile(r"\D{0,8}[0-9]{2,}|\D[0-9]")


class JsonShape:
    """A summary of all the sampled values at one path: their JSON types and their members."""

    def __init__(self, depth: int = 0, may_have_nan: bool = False) -> None:
        self.depth, self.may_have_nan = depth, may_have_nan
        self.fits_double = True  # it is checked only if there may be a NaN
        self.kinds: Counter[type] = Counter()
        self.empties: set[type] = set()  # the kinds of container that were seen empty
        self.members: dict[JsonKey, JsonShape] = {}
        self.any: JsonShape | None = None  # for all members, once they are too many
        self.items: JsonShape | None = None
        self.number = "integer"  # the type that holds every number
        self.strings = Spellings()

    @property
    def count(self) -> int:
        return self.kinds.total()

    @property
    def is_opaque(self) -> bool:
        return self.depth == MOST_LEVELS

    def scalar_column(self, name: str) -> ColumnSpec:
        """A column for its scalars. The type of strings is inferred as in XML."""
        kinds = [kind for kind in SCALARS if self.kinds[kind]]
        column = ColumnSpec(type="string", is_list=False)
        if self.number == "double" and self.kinds[bytes]:  # there is a NaN or an INF
            is_exact = kinds == [bytes] and self.fits_double
            return replace(column, type="double") if is_exact else column
        if kinds == [bool] or (kinds == [bytes] and self.number != "string"):
            type_ = "boolean" if kinds == [bool] else self.number
            return replace(column, type=type_, exact=True)
        texts = Spellings()
        texts.merge(self.strings)
        if self.kinds[bytes]:  # this one stands for the numbers among the strings
            texts.add(NUMBER_EXAMPLES[self.number])
        if self.kinds[bool]:
            texts.add("true")
        inferred = texts.simple(Context(name, keeps_empty=True))
        if self.kinds[bytes] and inferred.fraction_digits:  # numbers have any places
            inferred = replace(inferred, fraction_digits=None)
        return with_inferred_type(column, inferred)

    def member(self, key: JsonKey) -> JsonShape:
        if self.any is None and key not in self.members:
            size = len(self.members)
            is_due = size == MANY_KEYS and isinstance(key, str)
            if size == MOST_KEYS or (is_due and is_keyed_by_data(self)):
                self.any, self.members = merged(self.members.values()), {}
            else:
                self.members[key] = JsonShape(self.depth + 1, self.may_have_nan)
        return self.any or self.members[key]

    def item(self) -> JsonShape:
        self.items = self.items or JsonShape(self.depth + 1, self.may_have_nan)
        return self.items

    def add(self, values: Sequence[Any]) -> None:
        kinds = Counter(map(type, values))
        self.kinds.update(kinds)
        for kind in kinds:
            own: Sequence[Any]
            own = values if len(kinds) == 1 else [v for v in values if type(v) is kind]
            if kind is bytes:
                self.add_numbers(b" ".join(own))
            elif kind is str and self.strings.may_be_typed:
                for text in dict.fromkeys(own):
                    self.strings.add(text)
            elif kind in (dict, list) and not self.is_opaque:
                self.empties.update([] if all(own) else [kind])
                if kind is dict:
                    self.add_members(chain.from_iterable(map(dict.items, own)))
                elif any(own):
                    self.item().add(list(chain.from_iterable(own)))

    def add_numbers(self, numerals: bytes) -> None:
        if self.may_have_nan and self.fits_double:
            long = (each for each in numerals.decode().split() if len(each) > 15)
            self.fits_double = all(map(is_exact_double, long))
        if not _INTEGERS.fullmatch(numerals) and self.number != "string":
            is_double = self.number == "double" or b"N" in numerals  # NaN or INF
            number = "double" if is_double else "decimal"
            self.number = "string" if _HUGE_EXPONENT.search(numerals) else number

    def add_members(self, pairs: Iterable[tuple[JsonKey, Any]]) -> None:
        columns: dict[JsonKey, list[Any]] = {}
        for key, value in pairs:
            columns.setdefault(key, []).append(value)
        if self.any:
            self.any.add(list(chain.from_iterable(columns.values())))
        else:
            for key, values in columns.items():
                self.member(key).add(values)

    def absorb(self, other: JsonShape) -> None:
        self.kinds.update(other.kinds)
        self.empties |= other.empties
        self.fits_double &= other.fits_double
        self.may_have_nan |= other.may_have_nan
        self.number = max(self.number, other.number, key=NUMBER_TYPES.index)
        self.strings.merge(other.strings)
        if other.is_opaque and not self.is_opaque:
            self.depth = MOST_LEVELS
        if self.is_opaque:
            return
        if other.items:
            self.item().absorb(other.items)
        if other.any:
            everything = [*self.members.values(), *filter(None, [self.any]), other.any]
            self.any, self.members = merged(everything), {}
        for key, member in other.members.items():
            self.member(key).absorb(member)

    def each(self) -> JsonShape:
        """Its values, with the items of each array in place of the array."""
        if not self.kinds[list] or self.is_opaque:
            return self
        rest = JsonShape(self.depth)
        vars(rest).update(vars(self), items=None, empties=self.empties - {list})
        rest.kinds = Counter({k: n for k, n in self.kinds.items() if k is not list})
        return merged([rest, *filter(None, [self.items])])


def is_exact_double(numeral: str) -> bool:
    """Whether the nearest double is written back as the same number."""
    shortest = repr(float(numeral))
    with suppress(ArithmeticError):  # an exponent that even Decimal cannot hold
        return shortest == numeral or Decimal(shortest) == Decimal(numeral)
    return False


def categories(shape: JsonShape) -> set[type]:
    """The JSON types of its values, null aside: dict, list, and str for any scalar."""
    found = {kind for kind in (dict, list) if shape.kinds[kind]}
    return found | ({str} if any(shape.kinds[kind] for kind in SCALARS) else set())


def is_keyed_by_data(shape: JsonShape) -> bool:
    """Whether an object's keys are data, such as ids or dates, and not field names.

    It goes by how the keys look, how seldom each recurs, and how alike their values are.
    """
    keys, members = list(map(str, shape.members)), list(shape.members.values())
    if shape.any or all(map(_PLAINLY_DATA.fullmatch, keys)):
        return True
    kinds = set().union(*map(categories, members))
    if len(keys) < 5 or len(kinds) > 1:
        return False
    if len(keys) >= 8 and all(map(_NUMBERED.fullmatch, keys)) and kinds != {str}:
        return True
    uses = sum(member.count for member in members)
    if len(keys) >= 30 and uses * 10 < len(keys) * shape.kinds[dict]:
        return sum(member.count == 1 for member in members) * 2 > len(keys)
    inner = [member.each().members.keys() for member in members]
    return sum(map(len, inner)) > 0.75 * len(inner) * len(set().union(*inner))


def merged(shapes: Iterable[JsonShape]) -> JsonShape:
    shapes = list(shapes)
    whole = JsonShape(max((shape.depth for shape in shapes), default=0))
    for shape in shapes:
        whole.absorb(shape)
    return whole
