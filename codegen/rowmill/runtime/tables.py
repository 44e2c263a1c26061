"""What a parser tells about its tables."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Table(NamedTuple):
    name: str
    row: type[tuple[Any, ...]]  # the NamedTuple of its rows
    columns: tuple[str, ...]
    types: tuple[str, ...]  # as TYPE spells them, or `list<...>` or `map<...>` of one
    key: str
    parent: str | None
    joins: Mapping[str, str]  # a column -> the table whose key it holds
    is_key_generated: bool = False
