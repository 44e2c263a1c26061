"""DuckDB, which scans Arrow batches in place."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from graphlib import TopologicalSorter
from typing import Any

import duckdb
import pyarrow as pa

from ..spool import SpooledTable
from ..widening import wide_enough
from .database import Database, FileDatabase, StoredColumn, index_prefix, serves
from .dialects import DuckDB
from .sql import SqlTable, quoted, temporary_name

_HERE = "database_name = current_database() AND schema_name = current_schema()"
_OF_TABLE = f"{_HERE} AND table_name = $1"
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    # A new file must open in the oldest DuckDB that pyproject.toml allows.
    "storage_compatibility_version": "v1.5.0",
}
_ROW_GROUP_BYTES = 64 << 20
_VECTOR_ROWS = 2048  # a row group is a multiple of this


def _connect_for_long_rows(path: str, row_bytes: int) -> duckdb.DuckDBPyConnection:
    """DuckDB buffers five row groups of 122,880 rows, however long the rows are.

    Only ATTACH can make them smaller. A memory limit would not do: the key indexes
    count against it and cannot spill, so a large load would fail.
    """
    rows = max(_ROW_GROUP_BYTES // row_bytes // _VECTOR_ROWS, 1) * _VECTOR_ROWS
    own: dict[str, Any] = {
        "temp_directory": f"{path}.tmp",
        "write_buffer_row_group_count": 1,
    }
    connection = duckdb.connect(config=_SETTINGS | own)
    literal = "'" + path.replace("'", "''") + "'"
    connection.execute(f"ATTACH {literal} AS rowmill (ROW_GROUP_SIZE {rows})")
    return connection.execute("USE rowmill")


class DuckDatabase(FileDatabase):
    dialect = DuckDB()
    errors = duckdb.Error
    journals = (".wal", ".wal.checkpoint", ".wal.recovery")
    chunk_bytes = 16 << 20

    @staticmethod
    def begin(path: str, long_row_bytes: int) -> duckdb.DuckDBPyConnection:
        if re.search("[\ud800-\udfff]", path):
            raise duckdb.IOException("DuckDB takes only paths that are UTF-8")
        if long_row_bytes:
            connection = _connect_for_long_rows(path, long_row_bytes)
        else:
            connection = duckdb.connect(path, config=_SETTINGS)
        connection.execute("SET enable_progress_bar = false")
        return connection.begin()

    @classmethod
    @contextmanager
    def transaction(cls, target: str, long_row_bytes: int) -> Iterator[Database]:
        try:
            with super().transaction(target, long_row_bytes) as database:
                yield database
        except RuntimeError as error:  # how the driver reports Ctrl-C
            if isinstance(error.__cause__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise

    def table_names(self) -> list[str]:
        found = self.query(f"SELECT table_name FROM duckdb_tables() WHERE {_HERE}")
        return [name for (name,) in found]

    def columns(self, table: SqlTable) -> list[StoredColumn]:
        found = self.query(
            "SELECT column_name, data_type, column_name IN ("
            "  SELECT unnest(constraint_column_names) FROM duckdb_constraints()"
            f" WHERE {_OF_TABLE} AND constraint_type = 'PRIMARY KEY'"
            f"), comment FROM duckdb_columns() WHERE {_OF_TABLE}",
            table.name,
        )
        return list(map(StoredColumn._make, found))

    def references(self) -> list[tuple[str, str]]:
        return self.query(
            "SELECT table_name, referenced_table FROM duckdb_constraints()"
            f" WHERE {_HERE} AND constraint_type = 'FOREIGN KEY'"
        )

    def has_index(self, table: str, columns: Sequence[str], is_unique: bool) -> bool:
        constraints = self.query(
            f"SELECT constraint_column_names FROM duckdb_constraints() WHERE {_OF_TABLE}"
            " AND constraint_type IN ('PRIMARY KEY', 'UNIQUE')",
            table,
        )
        own = f"FROM duckdb_indexes() WHERE {_OF_TABLE} AND starts_with(index_name, $2)"
        return any(
            serves(names, columns, is_unique) for (names,) in constraints
        ) or bool(self.query(own, table, index_prefix(columns)))

    def allow_deletes(self, tables: Collection[str]) -> None:
        """DuckDB deletes no row that had a child when the transaction began.

        So the first merge makes the child tables anew, without those foreign keys.
        """
        while parents := [
            p for c, p in self.references() if c != p and c in tables and p in tables
        ]:
            with self._without_dependents(parents[0], unlinked=tables):
                pass

    def widen(
        self, table: SqlTable, name: str, stored: pa.Field, source: SpooledTable
    ) -> pa.Field:
        if name == table.table.key or name in table.table.unique:
            return stored  # DuckDB retypes no column of a key
        column, old = table.column(name), self.dialect.type_name(stored)

        def holds_stored(kind: pa.DataType) -> bool:
            if self.dialect.storable(stored.with_type(kind)).type != kind:
                return False
            cast = (
                f"TRY_CAST(TRY_CAST({column} AS {self.dialect.spell(kind)}) AS {old})"
            )
            changed = f"{cast} IS DISTINCT FROM {column}"
            return not self.query(f"FROM {table.path} WHERE {changed} LIMIT 1")

        wider = wide_enough(stored, source, name, holds_stored)
        if wider != stored:
            table.fields[name] = wider
            with self._without_dependents(table.name):
                self.run(self.statements.retype(table, name))
        return wider

    @contextmanager
    def _without_dependents(
        self, table: str, unlinked: Collection[str] = ()
    ) -> Iterator[None]:
        """DuckDB alters no table that has an index or a child, so these are made anew.

        Foreign keys between the `unlinked` tables are left out.
        """
        references, family = self.references(), {table: set[str]()}
        while found := {c for c, p in references if p in family and c not in family}:
            family |= {child: set() for child in found}
        for child, parent in references:
            if parent in family and child != parent:
                family[child].add(parent)
        _, *children = TopologicalSorter(family).static_order()
        copies = {name: f"temp.{temporary_name()}" for name in children}
        restore = []
        for name, copy in copies.items():
            restore.append(self._table_definition(name, unlinked))
            restore += [f"INSERT INTO {quoted(name)} FROM {copy}", f"DROP TABLE {copy}"]
            restore += self._comments(name)
        for name in family:
            restore += self._definitions("duckdb_indexes()", name)
        for name, copy in reversed(copies.items()):
            self.run([f"CREATE TEMP TABLE {copy} AS FROM {quoted(name)}"])
            self.drop([quoted(name)])
        indexes = f"SELECT index_name FROM duckdb_indexes() WHERE {_OF_TABLE}"
        self.run(f"DROP INDEX {quoted(name)}" for (name,) in self.query(indexes, table))
        yield
        self.run(restore)

    def _table_definition(self, table: str, unlinked: Collection[str]) -> str:
        [statement] = self._definitions("duckdb_tables()", table)
        foreign_keys = self.query(
            "SELECT constraint_text, referenced_table FROM duckdb_constraints()"
            f" WHERE {_OF_TABLE} AND constraint_type = 'FOREIGN KEY'",
            table,
        )
        for text, parent in foreign_keys:
            if table in unlinked and parent in unlinked:
                if f", {text}" not in statement:
                    raise duckdb.CatalogException(
                        f"a merge must drop {text} of {table}"
                    )
                statement = statement.replace(f", {text}", "", 1)
        return statement

    def _definitions(self, catalog: str, table: str) -> list[str]:
        found = self.query(f"SELECT sql FROM {catalog} WHERE {_OF_TABLE}", table)
        return [statement for (statement,) in found]

    def _comments(self, table: str) -> Iterator[str]:
        found = self.query(
            f"SELECT NULL, comment FROM duckdb_tables() WHERE {_OF_TABLE} UNION ALL"
            f" SELECT column_name, comment FROM duckdb_columns() WHERE {_OF_TABLE}",
            table,
        )
        path = quoted(table)
        for column, comment in found:
            if comment:
                owner = f"COLUMN {path}.{quoted(column)}" if column else f"TABLE {path}"
                yield f"COMMENT ON {owner} IS {duckdb.ConstantExpression(comment)}"

    def insert(self, table: SqlTable, batches: Iterable[pa.RecordBatch]) -> None:
        view = temporary_name()
        for batch in batches:
            # The transaction keeps all that was registered. A reader lets go of its rows.
            reader = pa.RecordBatchReader.from_batches(batch.schema, iter([batch]))
            self.connection.register(view, reader)
            self.run([f"INSERT INTO {table.path} ({table.columns}) FROM {view}"])
        self.connection.unregister(view)
