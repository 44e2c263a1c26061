"""What a database would refuse at the end of a load, found as early as it can be."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from functools import reduce
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.errors import DestinationError
from ...runtime.outputs.folders import IfExists
from ...runtime.tables import Table
from ..urls import is_postgresql
from .sql import Statements

if TYPE_CHECKING:
    from .database import Database

# PostgreSQL moves a longer value out of its row, so none takes more of the row than this.
_MOST_BYTES_IN_ROW = 24


class DatabaseLimits:
    def __init__(
        self,
        database_class: type[Database],
        target: str,
        transaction: Callable[[], AbstractContextManager[Database]],
    ) -> None:
        self._database_class = database_class
        self._target = target
        self._transaction = transaction
        self._widest_tried: dict[str, int] = {}  # by table

    def check_tables(self, tables: Collection[Table], if_exists: IfExists) -> None:
        """Before any input is read."""
        for table in tables:
            self._check_column_count(table.name, len(table.columns))
        if not is_postgresql(self._target):
            _check_writable(self._target)
        if self._database_class.is_absent(self._target):
            return
        with self._transaction() as database:
            database.wait_for([table.name for table in tables])
            existing = set(database.table_names())
            # Only the names matter here, and the types are not yet known.
            schemas = [
                (table, pa.schema((name, pa.int64()) for name in table.columns))
                for table in tables
            ]
            statements = Statements(database.dialect, database.schema)
            declared = [table.name for table in tables]
            for each in statements.lay_out(schemas, existing, declared):
                is_stored = each.name in existing
                database.check_rights(each, if_exists if is_stored else None)
                if is_stored and if_exists == "append":
                    names = [column.name for column in database.columns(each)]
                    names += [field.name for field in each.fields.values()]
                    distinct = set(map(database.dialect.column_names.fold, names))
                    self._check_column_count(each.name, len(distinct))

    def check_rows(self, table: Table, batch: pa.RecordBatch) -> None:
        """A row's size depends on its values, so the database is asked about the widest."""
        self._check_column_count(table.name, batch.num_columns)
        limit = self._database_class.dialect.longest_row
        if not (limit and len(batch)) or batch.num_columns * _MOST_BYTES_IN_ROW < limit:
            return
        sizes = reduce(pc.add, map(_bytes_in_row, batch.columns))
        widest = pc.max(sizes).as_py()
        # Half the limit, since the estimate leaves out the row's header and padding.
        if widest > self._widest_tried.get(table.name, limit // 2):
            self._widest_tried[table.name] = widest
            with self._transaction() as database:
                database.try_row(table, batch.slice(pc.index(sizes, widest).as_py(), 1))

    def _check_column_count(self, table: str, count: int) -> None:
        dialect = self._database_class.dialect
        if dialect.most_columns and count > dialect.most_columns:
            raise DestinationError(
                f"the table {table} would have {count:,} columns, and {dialect.title}"
                f" takes at most {dialect.most_columns:,}: choose fewer in a descriptor,"
                " or load into DuckDB or Parquet"
            )


def _bytes_in_row(values: pa.Array) -> pa.Array:
    """An estimate for each value."""
    if pa.types.is_string(values.type) or pa.types.is_binary(values.type):
        with_header = pc.add(pc.binary_length(values), 1).fill_null(0)
        return pc.min_element_wise(with_header, _MOST_BYTES_IN_ROW)
    is_nested = pa.types.is_nested(values.type)
    size = _MOST_BYTES_IN_ROW if is_nested else max(values.type.bit_width // 8, 1)
    return pc.if_else(values.is_valid(), size, 0)


def _check_writable(path: str) -> None:
    """A database's journal is made beside it, so its folder must be writable too."""
    folder = os.path.dirname(os.path.realpath(path))
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder):
        raise DestinationError(f"cannot write {path}: {folder} is not a folder")
    for each in filter(os.path.exists, (path, folder)):
        if not os.access(each, os.W_OK):
            raise DestinationError(f"cannot write {path}: {each} is read-only")
