"""What a parser tells about its tables."""

from collections.abc import Mapping
from keyword import iskeyword
from typing import Any, NamedTuple


class Table(NamedTuple):
    """A table's name, columns and keys, as `TABLES` lists them. It holds no rows."""

    name: str
    row: type[tuple[Any, ...]]  # the NamedTuple of its rows
    columns: tuple[str, ...]
    types: tuple[str, ...]  # as TYPE spells them, or `list<...>` or `map<...>` of one
    key: str
    parent: str | None
    joins: Mapping[str, str]  # a column -> the table whose key it holds
    is_key_generated: bool = False
    # Decimals only by inference, whose zeros at the end are part of the input's text.
    with_zeros: tuple[str, ...] = ()
    required: tuple[str, ...] = ()  # the columns in which a null is an error
    comments: Mapping[str, str] = {}  # by column, for a load to store
    unique: tuple[str, ...] = ()  # a KEY of several columns; `key` is then generated
    deletes: str | None = None  # the table whose KEY is in the columns `deleted_key`
    deleted_key: tuple[str, ...] = ()


def is_field_name(name: str) -> bool:
    """Whether a row type can have a field of this name."""
    import unicodedata

    is_plain = name.isidentifier() and name == unicodedata.normalize("NFKC", name)
    return is_plain and not (iskeyword(name) or name.startswith("_"))
