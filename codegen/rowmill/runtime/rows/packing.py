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


def packed_value(value: Any) -> Any:
    match value:
        case list() if MARSHALLED_TYPES.issuperset(map(type, value)):
            return value
        case list():
            return list(map(packed_value, value))
        case dict():
            return {str(key): packed_value(item) for key, item in value.items()}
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
            return list(map(unpacked_value, value))
        case dict():
            return {key: unpacked_value(item) for key, item in value.items()}
        case (kind, text):
            return TEXT_READERS[kind](text)
    return value
