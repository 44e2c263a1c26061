"""Columns as bytes and back, for a temporary file. Reading them cannot run any code."""

import marshal
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from ..conversion.value_types import read_fine_datetime

MARSHALLED_TYPES = {type(None), bool, int, float, str, bytes}
# A value of any other type is packed as a pair: one of these names, and its text.
TEXT_READERS: dict[str, Callable[[str], Any]] = {
    "decimal": Decimal,
    "datetime": read_fine_datetime,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
}


def pack_columns(columns: Iterable[Sequence[Any]]) -> bytes:
    return marshal.dumps([packed_value(list(column)) for column in columns])


def unpack_columns(data: bytes) -> list[Any]:
    return list(map(unpacked_value, marshal.loads(data)))


def map_each_object(change: Callable[[Any], Any], values: list[Any]) -> list[Any]:
    """Rows that share one object, such as an ancestor's value, go on sharing it."""
    distinct = {id(value): value for value in values}
    changed = {identity: change(value) for identity, value in distinct.items()}
    return [changed[id(value)] for value in values]


def packed_value(value: Any) -> Any:
    match value:
        case list() if MARSHALLED_TYPES.issuperset(map(type, value)):
            return value
        case list():
            return map_each_object(packed_value, value)
        case dict():
            return {packed_value(k): packed_value(item) for k, item in value.items()}
        case Decimal():
            return "decimal", str(value)
        case datetime():
            return "datetime", value.isoformat()
        case date():
            return "date", value.isoformat()
        case time():
            return "time", value.isoformat()
    return str(value) if isinstance(value, str) else value


def unpacked_value(value: Any) -> Any:
    match value:
        case list() if MARSHALLED_TYPES.issuperset(map(type, value)):
            return value
        case list():
            return map_each_object(unpacked_value, value)
        case dict():
            return {unpacked_value(k): unpacked_value(v) for k, v in value.items()}
        case (kind, text):
            return TEXT_READERS[kind](text)
    return value
