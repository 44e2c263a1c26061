"""Pickling for the rows and records of a parser in memory, whose classes no module holds."""

from collections import namedtuple
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from ..runtime.full_program import Program
from ..runtime.rows.nesting import NestedForm

COMPILED_MODULE = "rowmill.compiled"  # what such classes give as their module


class RowKey(NamedTuple):
    """What a pickle says of a row's class."""

    parser: str  # a digest of its source
    name: str
    fields: tuple[str, ...]


row_classes: WeakValueDictionary[RowKey, Any] = WeakValueDictionary()


def make_rows_picklable(program: Program, source: str) -> None:
    """Parsers of the same source share their classes, so rows come back as they were."""
    parser = digest_of(source)
    for name, builder in program.builders.items():
        row: Any = builder.table.row
        key = RowKey(parser, row.__name__, row._fields)
        shared = row_classes.setdefault(key, picklable(row, key))
        builder.table = program.tables[name] = builder.table._replace(row=shared)


def record_classes(program: Program, source: str) -> dict[str, Any]:
    """By table. The source that a parser in memory runs has none, so that it loads quickly."""
    parser, classes = digest_of(source), {}
    for name, fields in NestedForm(program.builders).fields.items():
        stem = program.tables[name].row.__name__.removesuffix("Row")
        classes[name] = stand_in(RowKey(parser, f"{stem}Record", fields))
    return classes


def digest_of(source: str) -> str:
    return sha256(source.encode()).hexdigest()[:16]


def picklable(row_class: Any, key: RowKey) -> Any:
    row_class.__reduce__ = lambda row: (unpickled_row, (key, tuple(row)))
    return row_class


@lru_cache(maxsize=1024)
def stand_in(key: RowKey) -> Any:
    """A record's class, or a row's if this process has not compiled its parser."""
    return picklable(namedtuple(key.name, key.fields, module=COMPILED_MODULE), key)


def unpickled_row(key: RowKey, values: tuple[Any, ...]) -> Any:
    """Stored pickles name this function and RowKey, so neither may move."""
    return tuple.__new__(row_classes.get(key) or stand_in(key), values)
