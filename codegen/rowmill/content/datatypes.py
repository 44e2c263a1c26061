"""Turns simple types into rules, with what their built-in types imply spelled out.

A strict parser validates by these rules, and the compiler asks them what a type allows.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from ..runtime.names import XML, qualified
from ..runtime.strict.facets import NUMERIC, TEXTUAL, ValueCheck
from ..runtime.strict.primitives import PRIMITIVES
from ..runtime.strict.rules import Datatype, PatternFacet, Rules
from ..schema.model import ScopedValue, SimpleType
from .regexes import pattern_facet

NC_NAME = r"[\i-[:]][\c-[:]]*"
Q_NAME = f"({NC_NAME}:)?{NC_NAME}"
# A built-in type -> its primitive, and the pattern that narrows it.
NARROWED = {
    "language": ("string", "[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*"),
    "NMTOKEN": ("string", r"\c+"),
    "Name": ("string", r"\i\c*"),
    "NCName": ("string", NC_NAME),
    "ENTITY": ("string", NC_NAME),
    "ID": ("ID", NC_NAME),
    "IDREF": ("IDREF", NC_NAME),
    "QName": ("QName", Q_NAME),
    "NOTATION": ("QName", Q_NAME),
    "dayTimeDuration": ("duration", "[^YM]*(T.*)?"),
    "yearMonthDuration": ("duration", "[^DT]*"),
    "dateTimeStamp": ("dateTime", r".*(Z|[+\-][0-9]{2}:[0-9]{2})"),
}
SIZES = {"Byte": 8, "Short": 16, "Int": 32, "Long": 64}
RANGES: dict[str, tuple[int | None, int | None]] = {
    "nonNegativeInteger": (0, None),
    "positiveInteger": (1, None),
    "nonPositiveInteger": (None, 0),
    "negativeInteger": (None, -1),
    **{f"unsigned{name}": (0, 2**bits - 1) for name, bits in SIZES.items()},
    **{n.lower(): (-(2**b) // 2, 2**b // 2 - 1) for n, b in SIZES.items()},
}
DATED = (
    "dateTime",
    "date",
    "time",
    "gYearMonth",
    "gYear",
    "gMonthDay",
    "gMonth",
    "gDay",
)
ORDERED = (*NUMERIC, *DATED, "duration")
MEASURED = ("", *TEXTUAL, "hexBinary", "base64Binary")
ZONED = {"required": True, "prohibited": False}


def primitive_of(simple: SimpleType) -> str:
    name = simple.built_in
    if name in RANGES:
        return "integer"
    if name in NARROWED:
        return NARROWED[name][0]
    if simple.item or simple.members or name == "error":
        return ""
    return name if name in PRIMITIVES else "string"


def holds_names(simple: SimpleType) -> bool:
    parts = [*simple.members, *filter(None, [simple.item])]
    return primitive_of(simple) == "QName" or any(map(holds_names, parts))


def resolved(text: str, simple: SimpleType | None) -> str:
    """A value of the schema's own, with its QNames as `{namespace}local`."""
    if not (simple and isinstance(text, ScopedValue) and holds_names(simple)):
        return str(text)
    namespaces = {**text.namespaces(), "xml": XML}
    return re.sub(
        r"(?<!\S)(?:([^\s:]+):)?([^\W\d]\S*)",
        lambda name: qualified(namespaces.get(name[1], ""), name[2]),
        text,
    )


def bounds_of(simple: SimpleType, primitive: str) -> dict[str, str]:
    facets, (lowest, highest) = simple.facets, RANGES.get(simple.built_in, (None, None))
    given = {
        ">=": facets.min_inclusive or lowest,
        ">": facets.min_exclusive,
        "<=": facets.max_inclusive or highest,
        "<": facets.max_exclusive,
    }
    bounds = {sign: str(limit) for sign, limit in given.items() if limit is not None}
    for limit in bounds.values():
        PRIMITIVES[primitive](limit)
    return bounds


class Datatypes:
    """Makes the rule of each simple type, and collects its patterns' character sets."""

    def __init__(self, key_of: Callable[[SimpleType], str]) -> None:
        self.key_of = key_of
        self.characters: dict[str, str] = {}

    def rule(self, simple: SimpleType) -> Datatype:
        """Raises ValueError where a facet makes no sense."""
        primitive, facets = primitive_of(simple), simple.facets
        implied = [NARROWED[simple.built_in][1:]] if simple.built_in in NARROWED else []
        is_measured = primitive in MEASURED and not simple.members
        has_digits = primitive in ("decimal", "integer")
        return Datatype(
            primitive,
            self.key_of(simple.item) if simple.item else "",
            tuple(map(self.key_of, simple.members)),
            "collapse" if simple.members else simple.whitespace,
            tuple(map(self.pattern, (*implied, *facets.patterns))),
            tuple(resolved(text, simple) for text in facets.enumeration),
            (is_measured and facets.min_length) or 0,
            facets.max_length if is_measured else None,
            simple.total_digits if has_digits else None,
            simple.fraction_digits if primitive == "decimal" else None,
            bounds_of(simple, primitive) if primitive in ORDERED else {},
            ZONED.get(facets.explicit_timezone) if primitive in DATED else None,
        )

    def pattern(self, alternatives: tuple[str, ...]) -> PatternFacet:
        written = "|".join(alternatives)
        try:
            facet, sets = pattern_facet(written)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"the pattern {written}: {error}") from None
        self.characters |= sets
        return facet


def is_valid(text: str, simple: SimpleType, in_doubt: bool = False) -> bool:
    """`in_doubt` is the answer if the type is faulty, or the rest of a document decides."""
    is_declared_elsewhere = simple.built_in in ("ENTITY", "NOTATION")
    is_name = (in_doubt or ":" in text) and holds_names(simple)
    if is_declared_elsewhere or is_name or not (check := check_of(simple)):
        return in_doubt
    try:
        check.value(text, None)
    except ValueError:
        return False
    return True


@lru_cache(maxsize=256)
def check_of(simple: SimpleType) -> ValueCheck | None:
    types: dict[str, Datatype] = {}

    def key_of(part: SimpleType) -> str:
        rule = datatypes.rule(part)
        types[key := str(len(types))] = rule
        return key

    datatypes = Datatypes(key_of)
    try:
        rule = datatypes.rule(simple)
        return ValueCheck(rule, Rules(types, characters=datatypes.characters))
    except ValueError:
        return None
