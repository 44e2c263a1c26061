"""How values are spelled in CSV and JSON."""

from binascii import b2a_base64
from collections.abc import Callable, Collection, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from types import NoneType
from typing import Any

from .formulas import FormulaMarker

CSV_SPECIALS = ',"\r\n'
CSV_EMPTY_TEXT = '""'
_NON_FINITE_SPELLINGS = {"inf": "INF", "-inf": "-INF", "nan": "NaN"}


def spell_decimal(value: Decimal) -> str:
    text = str(value)
    if "E" in text or "e" in text:
        text = format(value, "f")
    if "." in text:
        text = text.rstrip("0").rstrip(".")
    return "0" if text == "-0" else text


def spell_double(value: float) -> str:
    text = repr(value)
    return _NON_FINITE_SPELLINGS.get(text, text)


def spell_binary(value: bytes) -> str:
    return b2a_base64(value, newline=False).decode("ascii")


@cache
def json_quoter() -> Callable[[str], str]:
    from json.encoder import encode_basestring  # slow to import

    return encode_basestring


def spell_json(value: Any) -> str:
    """Numbers stay exact; what JSON has no form for is a string."""
    if value is None:
        return "null"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(spell_json, value))}]"
    if isinstance(value, dict):
        pairs = (f"{spell_json(key)}:{spell_json(item)}" for key, item in value.items())
        return f"{{{','.join(pairs)}}}"
    text = spell_value(value)
    is_number = isinstance(value, int | float | Decimal)
    if is_number and text not in _NON_FINITE_SPELLINGS.values():
        return text
    return json_quoter()(text)


_SPELLINGS: dict[type, Callable[[Any], str]] = {
    str: str,
    int: str,
    bool: ("false", "true").__getitem__,
    float: spell_double,
    Decimal: spell_decimal,
    bytes: spell_binary,
    date: date.isoformat,
    time: time.isoformat,
    datetime: datetime.isoformat,
    list: spell_json,
    tuple: spell_json,
    dict: spell_json,
}


def _spell_moment(value: datetime) -> str:
    return value.isoformat()  # a subclass's own, which may have more digits


def spell_value(value: Any) -> str:
    return _SPELLINGS.get(type(value), _spell_moment)(value)


def spell_with_zeros(value: Decimal | None) -> str:
    return "" if value is None else format(value, "f")


def csv_lines(
    rows: Sequence[tuple[Any, ...]],
    marker: FormulaMarker | None,
    with_zeros: Collection[int] = (),
) -> str:
    """One or more rows as CSV, each with its line end."""
    columns = [
        (
            list(map(spell_with_zeros, column))
            if at in with_zeros
            else _csv_fields(column, marker)
        )
        for at, column in enumerate(zip(*rows, strict=True))
    ]
    if len(columns) == 1:  # readers skip a blank line
        columns = [[field or CSV_EMPTY_TEXT for field in columns[0]]]
    return "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"


def _csv_fields(column: Sequence[Any], marker: FormulaMarker | None) -> Sequence[str]:
    kinds = set(map(type, column))
    if NoneType in kinds:
        values = [value for value in column if value is not None]
        present = iter(_csv_fields(values, marker))
        return ["" if value is None else next(present) for value in column]
    if kinds != {str}:
        is_alike = len(kinds) == 1
        spell = (
            _SPELLINGS.get(type(column[0]), _spell_moment) if is_alike else spell_value
        )
        column = list(map(spell, column))
    if marker and str in kinds:
        column = marker.marked(column)
    if all(column) and not _has_csv_special("".join(column)):
        return column
    return [
        text if text and not _has_csv_special(text) else _csv_quoted(text)
        for text in column
    ]


def _has_csv_special(text: str) -> bool:
    return any(map(text.__contains__, CSV_SPECIALS))


def _csv_quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
