"""The attributes of each element of a descriptor, defined once as data.

The reader and the writer both work from these tables. A new COLUMN option is a field of
`model.ColumnSpec` and a line of `VALUE_SETTINGS`, which gives it to XML, JSON and text alike.
Its effect goes in `plan/conversions.py`; CONTRIBUTING.md has all the steps.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, get_args

from ..diagnostics import suggest
from ..schema.model import NUMBERS
from .date_formats import check_format
from .model import HERE, ColumnSpec, Meta, Name
from .paths import BadSetting, PathReader, PathWriter

MOMENTS = ("date", "time", "datetime")
TYPES = ("string", *NUMBERS, "boolean", *MOMENTS, "binary", "xml", "json")
OFX_FORMAT = ("ofx",)  # a FORMAT that no directives can spell
MOST_DIGITS = 76  # of Arrow's widest decimal
MOST_PLACES = 18  # of an inferred decimal


@dataclass(frozen=True)
class Setting:
    """How one attribute is read and written, and which field of the model holds it."""

    # From its text and the prefixes in scope to its value. Raises BadSetting.
    read: Callable[[str, Mapping[str, str]], Any]
    write: Callable[[PathWriter, Any], str] = lambda _, value: str(value)
    # For the descriptors' XSD: the words that it may say, and a pattern for any others.
    choices: tuple[str, ...] = ()
    pattern: str = ""
    fields: tuple[str, ...] = ()  # with more than one, its value is a tuple

    def into(self, *fields: str) -> "Setting":
        """The same setting, for a field that is not named after the attribute."""
        return replace(self, fields=fields)

    def fields_for(self, attribute: str) -> tuple[str, ...]:
        return self.fields or (attribute.lower(),)


# The attributes of each element of one format's descriptors. The root comes first.
DescriptorSettings = Mapping[str, Mapping[str, Setting]]


def plain(read: Callable[[str], Any], write: Callable[[Any], str] = str) -> Setting:
    """A setting that holds no path, and so needs no namespace prefixes."""
    return Setting(lambda text, _: read(text), lambda _, value: write(value))


def one_of(*words: str, **meanings: object) -> Setting:
    """A setting that is one of some words, in any letter case."""
    known = {**dict(zip(words, words, strict=True)), **meanings}
    word_for = {meaning: word for word, meaning in known.items()}

    def read(text: str) -> object:
        for word, meaning in known.items():
            if word.casefold() == text.strip().casefold():
                return meaning
        raise BadSetting("unknown value", suggest(text, known))

    return replace(plain(read, word_for.__getitem__), choices=tuple(known))


def whole_number(least: int, most: int | None = None) -> Setting:
    def read(text: str) -> int:
        is_number = re.fullmatch(r"\s*[0-9]{1,9}\s*", text)
        if not is_number or not least <= int(text) <= (most or int(text)):
            end = f"to {most}" if most else "up"
            raise BadSetting(f"not a whole number from {least} {end}")
        return int(text)

    return replace(plain(read), pattern="[0-9]{1,9}")


def node_setting(reader: type[PathReader] = PathReader, **allowed: bool) -> Setting:
    return Setting(
        lambda text, prefixes: reader(text, prefixes).node(**allowed), PathWriter.node
    )


def _name(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise BadSetting("a name cannot be blank or hold a control character")
    return text


def _table_name(
    text: str, namespaces: Mapping[str, str]
) -> tuple[str | None, Name | None]:
    """Either the name itself, or the attribute of the data that holds it."""
    if not text.startswith("@"):
        return _name(text), None
    attribute = PathReader(text[1:], namespaces).name()
    if attribute.local == "*":
        raise BadSetting("a table takes its name from one attribute")
    return None, attribute


def _table_name_text(paths: PathWriter, value: tuple[str, Name | None]) -> str:
    name, attribute = value
    return f"@{paths.name(attribute)}" if attribute else name


def _type_text(value: tuple[str, tuple[int, int] | None]) -> str:
    word, digits = value
    return "{}({},{})".format(word, *digits) if digits else word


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


def _markers(text: str) -> tuple[str, ...]:
    return tuple(marker.strip() for marker in text.split("|"))


@cache
def _zone_names() -> set[str]:
    from zoneinfo import available_timezones

    return available_timezones() - {"localtime"}  # which depends on the machine


def _zone(text: str) -> str:
    if re.fullmatch(r"Z|UTC|[+-]((0[0-9]|1[0-3]):[0-5][0-9]|14:00)", text):
        return text
    if text in _zone_names():
        return text
    near = suggest(text, sorted(_zone_names()))
    raise BadSetting(
        "unknown zone",
        near if near.endswith("?") else "use UTC, +01:00 or a name like Europe/Paris",
    )


def _separator(text: str) -> str:
    if len(text) != 1 or text.isalnum() or text in "+-":
        raise BadSetting("a separator is one character, and no digit, letter or sign")
    return text


FLAG = one_of(true=True, false=False)
NAME = plain(_name)
TYPE = replace(
    plain(_type, _type_text),
    choices=TYPES,
    pattern=r"[Dd][Ee][Cc][Ii][Mm][Aa][Ll] *\( *[0-9]+ *, *[0-9]+ *\)",
)
REGEX = plain(_pattern)
NAMES = one_of("snake")
UNMAPPED = one_of("skip", "warn", "error")

# The attributes of a COLUMN that every format has: how its text becomes its value.
# In all of these tables, the order is that in which attributes are written.
VALUE_SETTINGS = {
    "TYPE": TYPE.into("type", "digits"),
    "EXACT": FLAG,
    "PLACES": whole_number(1, MOST_PLACES),
    "LIST": FLAG.into("is_list"),
    "PATTERN": REGEX,
    "FORMAT": plain(_formats, "|".join).into("formats"),
    "ZONE": plain(_zone),
    "DECIMAL": plain(_separator),
    "THOUSANDS": plain(_separator),
    "NULL": plain(_markers, "|".join).into("nulls"),
    "DEFAULT": plain(str),
    "REQUIRED": FLAG,
}

XML_SETTINGS: DescriptorSettings = {
    "XMLLOADFORMAT": {
        "NODE": node_setting(outermost=True),
        "ENVELOPE": node_setting(outermost=True),
        "NAMESPACE": plain(str),
        "NAMES": NAMES,
        "UNMAPPED": UNMAPPED,
    },
    "TABLELIST": {"NODE": node_setting().into("within")},
    "TABLE": {
        "NAME": Setting(_table_name, _table_name_text).into("name", "name_attribute"),
        "REF": NAME,
        "DELETES": NAME,
        "NODE": node_setting(),
    },
    "ROW": {
        "NODE": node_setting(),
        "UNIT": one_of(**{"1": 1, "2": 2, "3": 3}),
        "KEY": NAME,
        "UNDECLARED": FLAG,
        "GROUP": FLAG,
    },
    "COLUMNLIST": {"TYPE": one_of("NODE", "ATTR", "BOTH").into("takes_all")},
    "COLUMN": {
        "NAME": NAME,
        "NODE": node_setting(may_climb=True),
        "ATTR": Setting(
            lambda text, prefixes: PathReader(text, prefixes).name(), PathWriter.name
        ).into("attribute"),
        "META": one_of(*get_args(Meta)),
        "MAP": Setting(
            lambda text, prefixes: PathReader(text, prefixes).target(),
            lambda paths, target: paths.target(target),
        ).into("map_key"),
        **VALUE_SETTINGS,
        "OPTIONAL": FLAG,
        "VALUE": plain(str),
        "COUNT": NAME,
        "SUM": NAME,
        "UNDECLARED": FLAG,
    },
}


def contradictions(column: ColumnSpec) -> Iterator[str]:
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
    if column.nulls and column.type == "xml":
        yield 'TYPE="xml" takes an element whole, so it cannot go with NULL'
    steps = column.pattern, column.formats, column.zone, column.thousands, column.nulls
    is_position = column.meta == "position"
    if is_position and (any(steps) or column.type not in (None, "integer")):
        yield 'META="position" is an integer, so it cannot be read in another way'
    if is_position and column.default is not None and column.node != HERE:
        yield 'META="position" of an absent element is null, so it takes no DEFAULT'
    if column.type == "xml" and (column.attribute or column.meta):
        yield 'TYPE="xml" takes an element whole, so it cannot go with ATTR or META'
    if [column.value, column.count, column.sum].count(None) < 2:
        yield "a COLUMN is filled by just one of VALUE, COUNT and SUM"
    if column.map_key and column.is_list:
        yield 'a column is a MAP or a LIST="true", not both'
    any_attribute = column.attribute and column.attribute.local == "*"
    if any_attribute and (column.map_key or column.is_list):
        yield 'ATTR="*" is a map by attribute name, so it takes no MAP or LIST'
    if any_attribute and (any(steps) or column.type not in (None, "string")):
        yield 'ATTR="*" is a map of texts, so it cannot be read in another way'
