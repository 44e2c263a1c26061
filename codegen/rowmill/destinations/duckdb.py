"""DuckDB, which scans Arrow batches in place."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from .database import Database, FileDatabase, StoredColumn
from .dialects import DuckDB
from .sql import SqlTable

_HERE = "database_name = current_database() AND schema_name = current_schema()"


class DuckDatabase(FileDatabase):
    dialect = DuckDB()
    errors = duckdb.Error
    journals = (".wal", ".wal.checkpoint", ".wal.recovery")
    chunk_bytes = 64 << 20

    @staticmethod
    def begin(path: str) -> duckdb.DuckDBPyConnection:
        if re.search("[\ud800-\udfff]", path):
            raise duckdb.IOException("DuckDB takes only paths that are UTF-8")
        connection = duckdb.connect(
            path, config={"autoinstall_known_extensions": False}
        )
        connection.execute("SET enable_progress_bar = false")
        return connection.begin()

    @classmethod
    @contextmanager
    def transaction(cls, target: str) -> Iterator[Database]:
        try:
            with super().transaction(target) as database:
                yield database
        except RuntimeError as error:  # how the driver reports Ctrl-C
            if isinstance(error.__cause__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise

    def table_names(self) -> list[str]:
        found = self.query(f"SELECT table_name FROM duckdb_tables() WHERE {_HERE}")
        return [name for (name,) in found]

    def columns(self, table: SqlTable) -> list[StoredColumn]:
        own = f"{_HERE} AND table_name = $1"
        found = self.query(
            "SELECT column_name, data_type, column_name IN ("
            "  SELECT unnest(constraint_column_names) FROM duckdb_constraints()"
            f" WHERE {own} AND constraint_type = 'PRIMARY KEY'"
            f"), comment FROM duckdb_columns() WHERE {own}",
            table.name,
        )
        return list(map(StoredColumn._make, found))

    def references(self) -> list[tuple[str, str]]:
        return self.query(
            "SELECT table_name, referenced_table FROM duckdb_constraints()"
            f" WHERE {_HERE} AND constraint_type = 'FOREIGN KEY'"
        )

    def insert(self, table: SqlTable, batches: Iterable[pa.RecordBatch]) -> None:
        view = f"rowmill_{os.urandom(6).hex()}"  # it must hide no table
        for batch in batches:
            self.connection.register(view, pa.Table.from_batches([batch]))
            self.run([f"INSERT INTO {table.path} ({table.columns}) FROM {view}"])
        self.connection.unregister(view)
