"""Thrift's compact protocol, in which a Parquet file's footer is written.

It knows no field's meaning, so whatever is read is written back as it was.
"""

from io import BytesIO
from typing import Any, NamedTuple

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST = range(1, 10)
STRUCT = 12
_FIXED_SIZES = {TRUE: 1, FALSE: 1, BYTE: 1, DOUBLE: 8}
_LONG_LIST = 15


class ThriftValue(NamedTuple):
    """A field and its value, or a list's items; `kind` is what each of those is."""

    kind: int
    value: Any


Struct = dict[int, ThriftValue]  # by field number


def read_struct(data: BytesIO) -> Struct:
    fields, number = Struct(), 0
    while head := data.read(1)[0]:
        number = number + (head >> 4) if head >> 4 else _read(data, I16)
        kind = head & 15
        fields[number] = ThriftValue(kind, None if kind <= FALSE else _read(data, kind))
    return fields


def _read(data: BytesIO, kind: int) -> Any:
    if kind in (I16, I32, I64):
        zigzag = _read_varint(data)
        return zigzag >> 1 ^ -(zigzag & 1)
    if kind == STRUCT:
        return read_struct(data)
    if kind == LIST:
        size, kind = divmod(data.read(1)[0], 16)
        size = _read_varint(data) if size == _LONG_LIST else size
        return ThriftValue(kind, [_read(data, kind) for _ in range(size)])
    return data.read(_read_varint(data) if kind == BINARY else _FIXED_SIZES[kind])


def _read_varint(data: BytesIO) -> int:
    number = shift = 0
    while (byte := data.read(1)[0]) > 127:
        number, shift = number | (byte & 127) << shift, shift + 7
    return number | byte << shift


def struct_bytes(fields: Struct) -> bytes:
    data, last = bytearray(), 0
    for number, (kind, value) in fields.items():
        step, last = number - last, number
        data.append((step << 4 if 0 < step < 16 else 0) | kind)
        data += b"" if 0 < step < 16 else _bytes(I16, number)
        data += b"" if value is None else _bytes(kind, value)
    return bytes(data + b"\0")


def _bytes(kind: int, value: Any) -> bytes:
    """A struct may be given as its bytes."""
    if isinstance(value, bytes):
        return _varint(len(value)) + value if kind == BINARY else value
    if kind == STRUCT:
        return struct_bytes(value)
    if kind == LIST:
        kind, items = value
        head = bytes([min(len(items), _LONG_LIST) << 4 | kind])
        size = _varint(len(items)) if len(items) >= _LONG_LIST else b""
        return b"".join([head, size, *(_bytes(kind, item) for item in items)])
    return _varint(value << 1 ^ value >> 63)


def _varint(number: int) -> bytes:
    data = bytearray()
    while number > 127:
        data.append(number & 127 | 128)
        number >>= 7
    data.append(number)
    return bytes(data)
