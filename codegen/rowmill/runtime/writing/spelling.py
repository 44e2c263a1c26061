"""Python's values, and texts from elsewhere, spelled as XSD spells them."""

import json
import math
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
from .cells import is_uniform, map_distinct, with_nulls, without_nulls
from .write_plan import InputColumn

# Equal values of these types have one spelling.
EXACT_SPELLINGS: dict[tuple[object, ...], Callable[[Any], str]] = {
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


class SpelledColumn(NamedTuple):
    """A column as texts, with what was learned while they were spelled."""

    texts: Sequence[Any]
    typed: Sequence[Any] | None = None  # see Cells.typed
    is_full: bool = False  # it is known to have no null


def lexical_text(value: Any, value_type: ValueType, from_load: bool) -> str | None:
    """One value as XSD spells its type. With `from_load`, binary text is base64."""
    if value is None:
        return None
    if isinstance(value, bytes | bytearray | memoryview):
        if value_type not in (BASE64, HEX):
            raise ValueError("bytes fit only a binary column")
        return value.hex().upper() if value_type is HEX else spell_binary(bytes(value))
    text = typed_text(value, value_type)
    if value_type is STRING:
        return text
    text = text.strip(XML_SPACE)
    if not text and value_type not in (BASE64, HEX):
        return None
    if value_type is BOOLEAN:
        text = text.lower()  # spreadsheets write TRUE
    elif value_type is DATETIME:
        text = text.replace(" ", "T", 1)  # as SQL writes it
    try:
        parsed = (BASE64 if from_load and value_type is HEX else value_type).parse(text)
    except OutOfRange:
        return text
    except ValueError as error:  # its hint is about reading
        reason = re.sub(r" \(for other [^()]*\)$", "", str(error))
        if value_type in (DECIMAL, DOUBLE) and re.fullmatch("-?[0-9]+,[0-9]+", text):
            reason += ": if 1,5 means 1.5, pass --decimal-comma"
        raise ValueError(reason) from None
    if value_type in (BASE64, HEX):
        return lexical_text(parsed, value_type, False)
    if value_type is BOOLEAN or (value_type is DECIMAL and "e" in text.lower()):
        return typed_text(parsed, value_type)
    return text


def typed_text(value: Any, value_type: ValueType) -> str:
    if isinstance(value, str):
        return str.__str__(value)  # a subclass may print otherwise
    if isinstance(value, float):
        value = float(value)  # a subclass may print otherwise
        if value_type is STRING and math.isnan(value):  # as pandas has for a null
            raise ValueError("the float NaN is no text: give None for a null, or 'NaN'")
        if value_type is INTEGER and abs(value) > 2**53:
            raise ValueError(f"the float {value} is too large to be an exact integer")
        value = Decimal(repr(value)) if value_type in (INTEGER, DECIMAL) else value
    if isinstance(value, Decimal):
        if abs(value.adjusted()) > 10_000:
            raise ValueError(f"{value} is too long to write without an exponent")
        text = f"{value:f}"
        return re.sub(r"\.0*$", "", text) if value_type is INTEGER else text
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
        raise ValueError(f"{value!r:.60} is not a {noun}")  # noqa: TRY004
    return value


def is_one_item(value: Any) -> bool:
    """Where an element may repeat, a plain value is a list of one."""
    if isinstance(value, str):
        return not re.match(
            r'\[\s*(["[]|(-?[0-9][^\]]*|null.*|true.*|false.*)?\]$)|\Z', value
        )
    return not isinstance(value, list | tuple)


def item_text(value: Any, column: InputColumn, from_load: bool) -> str | None:
    conversion = column.conversion
    if column.role == "json" and isinstance(value, list | dict):
        return spell_json(value)
    if conversion.steps and isinstance(value, str) and not conversion.is_list:
        value = conversion.lexical(value)
    if not conversion.is_list or value is None:
        value_type = STRING if conversion.kind is ATTRIBUTES else conversion.kind
        return lexical_text(value, value_type, from_load)
    is_spaced = isinstance(value, str) and not value.startswith("[")
    items = value.split() if is_spaced else collection_in(value, list)
    texts = [lexical_text(item, conversion.kind, from_load) or "" for item in items]
    if not all(texts) or re.search(SPACE_RUN, "".join(texts)):
        raise ValueError("an item of an xs:list cannot be empty or hold a space")
    return " ".join(texts)


def cell_of(value: Any, column: InputColumn, from_load: bool) -> Any:
    """A text, a tuple of texts, a tuple of (key, text) pairs, or None for no data."""
    if value is None:
        return None
    if column.shape == "one":
        text = item_text(value, column, from_load)
        return None if column.role == "present" and text == "false" else text
    if column.shape == "list":
        items = [value] if is_one_item(value) else collection_in(value, list)
        return tuple(item_text(item, column, from_load) for item in items) or None
    pairs = collection_in(value, dict).items()
    texts = ((typed_text(k, STRING), item_text(v, column, from_load)) for k, v in pairs)
    return tuple(texts) or None


def spelled_column(
    values: Sequence[Any], column: InputColumn, from_load: bool
) -> SpelledColumn:
    """Raises a ValueError that does not say which value is at fault."""
    each = list(map(type, values))
    types = set(each[:1] if is_uniform(each) else each)
    is_full = NoneType not in types
    types.discard(NoneType)
    conversion = column.conversion
    is_plain = column.shape == "one" and column.role != "present"
    is_plain &= not conversion.is_list
    if is_plain and (found := spelled_quickly(values, types, conversion, is_full)):
        return SpelledColumn(*found, is_full)
    cell = partial(cell_of, column=column, from_load=from_load)
    is_alike = types <= {str, int}  # unlike 1.0 and 1.00, equal ones are spelled alike
    texts = map_distinct(cell, values) if is_alike else list(map(cell, values))
    return SpelledColumn(texts)


def spelled_quickly(
    values: Sequence[Any], types: set[type], conversion: Conversion, is_full: bool
) -> tuple[Sequence[Any], Sequence[Any] | None] | None:
    """The texts and typed values by whole-column calls, or None for unusual values."""
    value_type = conversion.kind
    if not types or (types == {str} and value_type is STRING):
        return values, None
    if types == {str}:
        texts = values
        if value_type is DATETIME:
            texts = [text and text.replace(" ", "T") for text in values]
        elif conversion.steps:  # a decimal comma, beside which a point means nothing
            texts = [t and t.replace(".", "?").replace(",", ".") for t in values]
        return usual_texts(texts, value_type)
    sort = (value_type.name, *types)
    if spell := EXACT_SPELLINGS.get(sort):
        return map_distinct(spell, values), values
    if spell := LIKELY_SPELLINGS.get(sort):
        texts = list(map(spell, values if is_full else without_nulls(values)))
        joined = "\0".join(texts)
        is_usual = any(fits(joined) for fits, _ in value_type.shortcuts)
        return (with_nulls(texts, values), values) if is_usual else None
    if value_type in (DECIMAL, DOUBLE) and types <= {int, float, Decimal}:
        return usual_texts([None if n is None else str(n) for n in values], value_type)
    return None


def usual_texts(
    texts: Sequence[Any], value_type: ValueType
) -> tuple[Sequence[Any], Sequence[Any]] | None:
    is_kept = value_type in (INTEGER, DECIMAL, DOUBLE, DATE, TIME, DATETIME)
    typed = convert_quickly(texts, Conversion(value_type)) if is_kept else None
    return (texts, typed) if typed else None
