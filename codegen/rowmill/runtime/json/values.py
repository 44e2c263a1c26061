"""JSON values: where they stand, and their text."""

from json.encoder import encode_basestring
from typing import Any, TypeAlias

JsonKey: TypeAlias = str | int  # in an array, a place from 1


class JsonValue:
    """A value that is being read, and where it begins."""

    __slots__ = ("above", "closer", "column", "count", "key", "keys", "line", "use")

    def __init__(
        self, above: "JsonValue | None", key: JsonKey, line: int, column: int
    ) -> None:
        self.above = above
        self.key = key
        self.line = line
        self.column = column
        self.closer = ""  # of an object or an array
        self.count = 0  # of its members so far
        self.keys: set[JsonKey] = set()
        self.use: Any = None  # whatever the reader's subclass keeps about this value

    @property
    def path(self) -> str:
        keys, value = [], self
        while value.above:
            if isinstance(value.key, str):
                keys.append(value.key)
            value = value.above
        return "/" + "/".join(reversed(keys))

    def explained(self, reason: str) -> str:
        """The reason, with the character's position if the line is long."""
        where = f" (at character {self.column:,} of the line)"
        return reason + where if self.column > 200 else reason


def scalar_text(scalar: str | bytes | bool | None) -> str | None:
    """A scalar's text. Numbers are bytes where they must be told from strings."""
    if isinstance(scalar, bool):
        return "true" if scalar else "false"
    return scalar.decode() if isinstance(scalar, bytes) else scalar


def compact_json(value: Any) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, list):
        return f"[{','.join(map(compact_json, value))}]"
    if isinstance(value, dict):
        pairs = (f"{encode_basestring(k)}:{compact_json(v)}" for k, v in value.items())
        return f"{{{','.join(pairs)}}}"
    return scalar_text(value) or "null"
