"""Python's values, and texts from elsewhere, spelled as XSD spells them."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from types import NoneType
from typing import Any, NamedTuple

from ..conversion.value_types import (
    ATTRIBUTES,
    BASE64,
    BOOLEAN,
    DATE,
    DATETIME,
    DECIMAL,
    DOUBLE,
    EXACTLY,
    HEX,
    INTEGER,
    TIME,
    invalid,
)
from ..conversion.values import (
    SPACE_RUN,
    STRING,
    XML_SPACE,
    Conversion,
    OutOfRange,
    ValueType,
    convert_quickly,
)
from ..outputs.cells import spell_binary, spell_double, spell_json
from .cells import is_uniform, once_each, with_nulls, without_nulls
from .write_plan import InputColumn

# Equal values of these types have one spelling.
SOLE_SPELLINGS: dict[tuple[object, ...], Callable[[Any], str]] = {
    ("string", int): repr,
    ("integer", int): repr,
    ("decimal", int): repr,
    ("boolean", bool): ("false", "true").__getitem__,
    ("date", date): date.isoformat,
}
# These give the usual spelling of most values.
LIKELY_SPELLINGS: dict[tuple[object, ...], Callable[[Any], str]] = {
    ("decimal", Decimal): EXACTLY.to_sci_string,
    ("double", float): repr,
    ("time", time): time.isoformat,
    ("datetime", datetime): datetime.isoformat,
}


class Spelled(NamedTuple):
    texts: Sequence[Any]
    typed: Sequence[Any] | None = None  # see Cells.typed
    is_full: bool = False  # it is known to have no null


def lexical_text(value: Any, kind: ValueType, is_stored: bool) -> str | None:
    """`is_stored`: the value is one that `load` stored, so binary text is base64."""
    if value is None:
        return None
    if isinstance(value, bytes | bytearray | memoryview):
        if kind not in (BASE64, HEX):
            raise ValueError("bytes fit only a binary column")
        return value.hex().upper() if kind is HEX else spell_binary(bytes(value))
    text = str.__str__(value) if isinstance(value, str) else typed_text(value, kind)
    if kind is STRING:
        return text
    text = text.strip(XML_SPACE)
    if not text and kind not in (BASE64, HEX):
        return None
    if kind is BOOLEAN:
        text = text.lower()  # spreadsheets write TRUE
    elif kind is DATETIME:
        text = text.replace(" ", "T", 1)  # as SQL writes it
    try:
        parsed = (BASE64 if is_stored and kind is HEX else kind).parse(text)
    except OutOfRange:
        return text
    except ValueError as error:  # its hint is about reading
        reason = re.sub(r" \(for other [^()]*\)$", "", str(error))
        if kind in (DECIMAL, DOUBLE) and re.fullmatch("-?[0-9]+,[0-9]+", text):
            reason += ": if 1,5 means 1.5, pass --decimal-comma"
        raise ValueError(reason) from None
    if kind in (BASE64, HEX):
        return lexical_text(parsed, kind, False)
    if kind is BOOLEAN or (kind is DECIMAL and "e" in text.lower()):
        return typed_text(parsed, kind)
    return text


def typed_text(value: Any, kind: ValueType) -> str:
    if isinstance(value, float):
        value = float(value)  # a subclass may print otherwise
        if kind is INTEGER and abs(value) > 2**53:
            raise ValueError(f"the float {value} is too large to be an exact integer")
        value = Decimal(repr(value)) if kind in (INTEGER, DECIMAL) else value
    if isinstance(value, Decimal):
        if abs(value.adjusted()) > 10_000:
            raise ValueError(f"{value} is too long to write without an exponent")
        text = f"{value:f}"
        return re.sub(r"\.0*$", "", text) if kind is INTEGER else text
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float):
        return spell_double(value)
    if isinstance(value, int):
        return spell_json(value if isinstance(value, bool) else int(value))
    raise ValueError(f"{value!r:.60} is a {type(value).__name__}, not a single value")


def collection_in(value: Any, wanted: type[Any]) -> Any:
    """CSV holds lists and maps as JSON."""
    noun, in_json = ("list", "array") if wanted is list else ("map", "object")
    if isinstance(value, str):
        try:
            value = json.loads(value, parse_float=Decimal) if value else wanted()
        except (ValueError, RecursionError):
            raise invalid(value, f"a JSON {in_json}") from None
    if not isinstance(value, (list, tuple) if wanted is list else Mapping):
        raise ValueError(f"{value!r:.60} is not a {noun}")
    return value


def is_one_item(value: Any) -> bool:
    """Where an element may repeat, a plain value is a list of one."""
    if isinstance(value, str):
        return not re.match(
            r'\[\s*(["[]|(-?[0-9][^\]]*|null.*|true.*|false.*)?\]$)|\Z', value
        )
    return not isinstance(value, list | tuple)


def item_text(value: Any, inlet: InputColumn, is_stored: bool) -> str | None:
    form = inlet.form
    if inlet.role == "json" and isinstance(value, list | dict):
        return spell_json(value)
    if form.steps and isinstance(value, str) and not form.is_list:
        value = form.lexical(value)
    if not form.is_list or value is None:
        kind = STRING if form.kind is ATTRIBUTES else form.kind
        return lexical_text(value, kind, is_stored)
    is_spaced = isinstance(value, str) and not value.startswith("[")
    items = value.split() if is_spaced else collection_in(value, list)
    texts = [lexical_text(item, form.kind, is_stored) or "" for item in items]
    if not all(texts) or SPACE_RUN.search("".join(texts)):
        raise ValueError("an item of an xs:list cannot be empty or hold a space")
    return " ".join(texts)


def cell_of(value: Any, inlet: InputColumn, is_stored: bool) -> Any:
    """A text, a tuple of texts, or a tuple of (key, text). What says nothing is None."""
    if value is None:
        return None
    if inlet.shape == "one":
        text = item_text(value, inlet, is_stored)
        return None if inlet.role == "present" and text == "false" else text
    if inlet.shape == "list":
        items = [value] if is_one_item(value) else collection_in(value, list)
        return tuple(item_text(item, inlet, is_stored) for item in items) or None
    pairs = collection_in(value, dict).items()
    texts = ((typed_key(key), item_text(item, inlet, is_stored)) for key, item in pairs)
    return tuple(texts) or None


def typed_key(key: Any) -> str:
    return str.__str__(key) if isinstance(key, str) else typed_text(key, STRING)


def spelled_column(
    values: Sequence[Any], inlet: InputColumn, is_stored: bool
) -> Spelled:
    """Raises a ValueError that does not say which value is at fault."""
    each = list(map(type, values))
    types = set(each[:1] if is_uniform(each) else each)
    is_full = NoneType not in types
    types.discard(NoneType)
    is_plain = inlet.shape == "one" and inlet.role != "present"
    is_plain &= not inlet.form.is_list
    if is_plain and (found := spelled_quickly(values, types, inlet.form, is_full)):
        return Spelled(*found, is_full)
    cell = partial(cell_of, inlet=inlet, is_stored=is_stored)
    is_alike = types <= {str, int}  # unlike 1.0 and 1.00, equal ones are spelled alike
    return Spelled(once_each(cell, values) if is_alike else list(map(cell, values)))


def spelled_quickly(
    values: Sequence[Any], types: set[type], form: Conversion, is_full: bool
) -> tuple[Sequence[Any], Sequence[Any] | None] | None:
    """The texts and the typed values in a few calls, if all are of a usual sort."""
    kind = form.kind
    if not types or (types == {str} and kind is STRING):
        return values, None
    if types == {str}:
        texts = values
        if kind is DATETIME:
            texts = [text and text.replace(" ", "T") for text in values]
        elif form.steps:  # a decimal comma, beside which a point means nothing
            texts = [t and t.replace(".", "?").replace(",", ".") for t in values]
        return usual_texts(texts, kind)
    sort = (kind.name, *types)
    if spell := SOLE_SPELLINGS.get(sort):
        return once_each(spell, values), values
    if spell := LIKELY_SPELLINGS.get(sort):
        texts = list(map(spell, values if is_full else without_nulls(values)))
        joined = "\0".join(texts)
        is_usual = any(fits(joined) for fits, _ in kind.shortcuts)
        return (with_nulls(texts, values), values) if is_usual else None
    if kind in (DECIMAL, DOUBLE) and types <= {int, float, Decimal}:
        return usual_texts([None if n is None else str(n) for n in values], kind)
    return None


def usual_texts(
    texts: Sequence[Any], kind: ValueType
) -> tuple[Sequence[Any], Sequence[Any]] | None:
    is_kept = kind in (INTEGER, DECIMAL, DOUBLE, DATE, TIME, DATETIME)
    typed = convert_quickly(texts, Conversion(kind)) if is_kept else None
    return (texts, typed) if typed else None
