"""The attributes of a descriptor's elements: what each may say, and in what company."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, get_args

from ..diagnostics import suggest
from ..schema.model import NUMBERS
from .date_formats import check_format
from .model import HERE, Column, Meta
from .paths import BadSetting, PathReader

MOMENTS = ("date", "time", "datetime")
TYPES = ("string", *NUMBERS, "boolean", *MOMENTS, "binary", "xml", "json")
OFX_FORMAT = ("ofx",)  # a FORMAT that no directives can spell
MOST_DIGITS = 76  # of Arrow's widest decimal

# From an attribute's text and the prefixes in scope to its value.
Setting = Callable[[str, Mapping[str, str]], Any]
# The attributes of each element of one kind of descriptor; its root comes first.
Dialect = Mapping[str, Mapping[str, Setting]]


def plain(read: Callable[[str], Any]) -> Setting:
    return lambda text, _: read(text)


def _path(read: Callable[[PathReader], Any]) -> Setting:
    return lambda text, namespaces: read(PathReader(text, namespaces))


def one_of(*words: str, **meanings: object) -> Setting:
    known = {**dict(zip(words, words, strict=True)), **meanings}

    def read(text: str) -> object:
        for word, meaning in known.items():
            if word.casefold() == text.strip().casefold():
                return meaning
        raise BadSetting("unknown value", suggest(text, known))

    return plain(read)


def _name(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise BadSetting("a name cannot be blank or hold a control character")
    return text


def _table_name(text: str, namespaces: Mapping[str, str]) -> object:
    if not text.startswith("@"):
        return _name(text)
    name = PathReader(text[1:], namespaces).name()
    if name.local == "*":
        raise BadSetting("a table takes its name from one attribute")
    return name


def _type(text: str) -> tuple[str, tuple[int, int] | None]:
    word = text.strip().lower()
    if word in TYPES:
        return word, None
    found = re.fullmatch(r"decimal *\( *([0-9]{1,9}) *, *([0-9]{1,9}) *\)", word)
    if not found:
        raise BadSetting("unknown type", suggest(word, [*TYPES, "decimal(p,s)"]))
    precision, scale = int(found[1]), int(found[2])
    if not max(scale, 1) <= precision <= MOST_DIGITS:
        raise BadSetting(
            f"decimal(p,s) needs p from 1 to {MOST_DIGITS}, and s no greater",
            "p counts all the digits, and s those after the point",
        )
    return "decimal", (precision, scale)


def _pattern(text: str) -> str:
    try:
        re.compile(text, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise BadSetting(f"not a regular expression: {error}") from None
    return text


def _formats(text: str) -> tuple[str, ...]:
    formats = tuple(text.split("|"))
    for format_ in formats if formats != OFX_FORMAT else ():
        check_format(format_)
    return formats


def _zone(text: str) -> str:
    from zoneinfo import available_timezones

    if re.fullmatch(r"Z|UTC|[+-]((0[0-9]|1[0-3]):[0-5][0-9]|14:00)", text):
        return text
    # "localtime" is whichever zone the machine is set to.
    if text in (zones := available_timezones() - {"localtime"}):
        return text
    near = suggest(text, sorted(zones))
    raise BadSetting(
        "unknown zone",
        near if near.endswith("?") else "use UTC, +01:00 or a name like Europe/Paris",
    )


def _separator(text: str) -> str:
    if len(text) != 1 or text.isalnum() or text in "+-":
        raise BadSetting("a separator is one character, and no digit, letter or sign")
    return text


_FLAG = one_of(true=True, false=False)
_NODE = _path(lambda reader: reader.node())

SETTINGS: Dialect = {
    "XMLLOADFORMAT": {
        "NODE": _path(lambda reader: reader.node(outermost=True)),
        "NAMESPACE": plain(str),
        "UNMAPPED": one_of("skip", "error"),
    },
    "TABLELIST": {"NODE": _NODE},
    "TABLE": {"NODE": _NODE, "NAME": _table_name, "REF": plain(_name)},
    "ROW": {
        "NODE": _NODE,
        "UNIT": one_of(**{"1": 1, "2": 2, "3": 3}),
        "KEY": plain(_name),
        "UNDECLARED": _FLAG,
        "GROUP": _FLAG,
    },
    "COLUMNLIST": {"TYPE": one_of("NODE", "ATTR", "BOTH")},
    "COLUMN": {
        "NODE": _path(lambda reader: reader.node(may_climb=True)),
        "ATTR": _path(PathReader.name),
        "NAME": plain(_name),
        "TYPE": plain(_type),
        "EXACT": _FLAG,
        "LIST": _FLAG,
        "PATTERN": plain(_pattern),
        "FORMAT": plain(_formats),
        "ZONE": plain(_zone),
        "DECIMAL": plain(_separator),
        "THOUSANDS": plain(_separator),
        "DEFAULT": plain(str),
        "VALUE": plain(str),
        "COUNT": plain(_name),
        "SUM": plain(_name),
        "MAP": _path(PathReader.target),
        "META": one_of(*get_args(Meta)),
        "UNDECLARED": _FLAG,
    },
}


def taken_from(kind: str, names: str) -> dict[str, Setting]:
    """For another dialect: those attributes of an element, as XML's has them."""
    return {name: SETTINGS[kind][name] for name in names.split()}


def contradictions(column: Column) -> Iterator[str]:
    """Why a COLUMN's attributes make no sense together."""
    needs = (
        ("FORMAT", column.formats, MOMENTS),
        ("ZONE", column.zone, ("datetime",)),
        ("DECIMAL", column.decimal, ("decimal", "double")),
        ("THOUSANDS", column.thousands, NUMBERS),
    )
    for label, given, types in needs:
        if given and column.type and column.type not in types:
            yield f"{label} is for TYPE {' or '.join(types)}, not {column.type}"
    if column.thousands and column.thousands == column.decimal:
        yield "DECIMAL and THOUSANDS cannot be the same"
    elif column.thousands == "." and not column.decimal and column.type != "integer":
        yield 'THOUSANDS="." needs another DECIMAL separator, or TYPE="integer"'
    if column.meta and column.attribute:
        yield "META describes an element, so it cannot go with ATTR"
    if column.meta == "file" and column.node != HERE:
        yield 'META="file" is the name of the input, so it cannot go with NODE'
    if column.meta == "file" and (column.is_list or column.map_key):
        yield 'a row has one META="file", so it cannot go with LIST or MAP'
    has_steps = column.pattern or column.formats or column.zone or column.thousands
    if column.meta == "position" and (
        has_steps or column.type not in (None, "integer")
    ):
        yield 'META="position" is an integer, so it cannot be read in another way'
    if column.type == "xml" and (column.attribute or column.meta):
        yield 'TYPE="xml" takes an element whole, so it cannot go with ATTR or META'
    if [column.value, column.count, column.sum].count(None) < 2:
        yield "a COLUMN is filled by just one of VALUE, COUNT and SUM"
    if column.map_key and column.is_list:
        yield 'a column is a MAP or a LIST="true", not both'
    any_attribute = column.attribute and column.attribute.local == "*"
    if any_attribute and (column.map_key or column.is_list):
        yield 'ATTR="*" is a map by attribute name, so it takes no MAP or LIST'
    if any_attribute and (has_steps or column.type not in (None, "string")):
        yield 'ATTR="*" is a map of texts, so it cannot be read in another way'
