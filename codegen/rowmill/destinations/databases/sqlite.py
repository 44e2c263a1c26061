"""SQLite, through the standard library."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..fitting import with_its_zeros
from ..names import ascii_folded
from ..spelling import spelled
from ..spool import SpooledTable
from .database import FileDatabase, StoredColumn, serves
from .dialects import WITH_NEGATIVE_ZERO, SQLite
from .sql import SqlTable, quoted, temporary_name

_LONGEST_WAIT = 60  # seconds, for another program's write to end
_NEGATIVE_ZERO_BITS = -(1 << 63)
_NATIVE = (pa.types.is_integer, pa.types.is_boolean, pa.types.is_binary)


class SqliteDatabase(FileDatabase):
    dialect = SQLite()
    errors = sqlite3.Error
    journals = ("-journal", "-wal", "-shm")
    chunk_bytes = 1 << 20

    @staticmethod
    def begin(path: str, long_row_bytes: int) -> sqlite3.Connection:
        connection = sqlite3.connect(path, timeout=_LONGEST_WAIT, isolation_level=None)
        # The rows hold by construction, and tables in a ring have no order to fill them in.
        connection.execute("PRAGMA foreign_keys = OFF")
        connection.execute("BEGIN IMMEDIATE")
        return connection

    def table_names(self) -> list[str]:
        found = self.query("SELECT name FROM sqlite_master WHERE type = 'table'")
        return [name for (name,) in found]

    def columns(self, table: SqlTable) -> list[StoredColumn]:
        query = "SELECT name, upper(type), pk > 0, NULL FROM pragma_table_info(?)"
        return list(map(StoredColumn._make, self.query(query, table.name)))

    def references(self) -> list[tuple[str, str]]:
        return self.query(
            'SELECT t.name, k."table" FROM sqlite_master t,'
            " pragma_foreign_key_list(t.name) k WHERE t.type = 'table'"
        )

    def has_index(self, table: str, columns: Sequence[str], is_unique: bool) -> bool:
        # An INTEGER PRIMARY KEY is the table's own order, and is not listed as an index.
        key = "SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk"
        listed = (
            'SELECT name FROM pragma_index_list(?) WHERE NOT partial AND "unique" >= ?'
        )
        indexes = [self.query(key, table)] + [
            self.query("SELECT name FROM pragma_index_info(?) ORDER BY seqno", index)
            for (index,) in self.query(listed, table, is_unique)
        ]
        wanted = list(map(ascii_folded, columns))
        return any(
            serves([ascii_folded(name or "") for (name,) in index], wanted, is_unique)
            for index in indexes
        )

    def holds_zones(self, table: SqlTable, column: str) -> bool | None:
        name = quoted(column)
        found = self.query(
            f"SELECT {name} GLOB '*+00:00*' FROM {table.path}"
            f" WHERE {name} GLOB '*T??:??:??*' LIMIT 1"
        )
        return bool(found[0][0]) if found else None

    def suited(self, field: pa.Field, source: SpooledTable, name: str) -> pa.Field:
        if field.type == pa.float64() and any(
            pc.equal(batch[name].view(pa.int64()), _NEGATIVE_ZERO_BITS).true_count
            for batch in source.batches()
        ):
            return field.with_metadata(WITH_NEGATIVE_ZERO)
        return field

    def widen(
        self, table: SqlTable, name: str, stored: pa.Field, source: SpooledTable
    ) -> pa.Field:
        """SQLite cannot change a column's type, so a new column takes the old one's place."""
        own = table.fields[name]
        is_plain_real = stored.type == pa.float64() and not stored.metadata
        if is_plain_real and own.metadata == WITH_NEGATIVE_ZERO:
            old, new = table.column(name), temporary_name()
            alter = f"ALTER TABLE {table.path}"
            self.run([f"{alter} ADD COLUMN {new} {SQLite.exact_real}"])
            self.run([f"UPDATE {table.path} SET {new} = {old}"])
            self.run([f"{alter} DROP COLUMN {old}", f"{alter} RENAME {new} TO {old}"])
        return stored

    def insert(self, table: SqlTable, batches: Iterable[pa.RecordBatch]) -> None:
        slots = ", ".join("?" * len(table.fields))
        statement = f"INSERT INTO {table.path} ({table.columns}) VALUES ({slots})"
        for batch in batches:
            columns = map(with_its_zeros, batch.columns, batch.schema)
            rows = zip(*map(_values, columns), strict=True)
            self.connection.executemany(statement, rows)


def _values(column: pa.Array) -> list[Any]:
    is_double = pa.types.is_floating(column.type)
    if not (is_double or any(test(column.type) for test in _NATIVE)):
        column = spelled(column)
    values: list[Any] = column.to_pylist()
    if is_double and pc.is_nan(column).true_count:  # SQLite would store a null
        return [value if value == value else "NaN" for value in values]
    return values
