"""Every place that keeps typed tables, read back with its own driver."""

import json
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow.parquet as pq
import pytest

DATABASES = ("sqlite", "duckdb", "postgresql")


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Store:
    def __init__(self, kind, request):
        self.kind = kind
        if kind == "postgresql":
            self.target = request.getfixturevalue("postgres_url")
        else:
            name = "out" if kind == "parquet" else f"out.{kind}"
            self.target = str(request.getfixturevalue("tmp_path") / name)
        if kind == "duckdb":
            pytest.importorskip("duckdb")

    @contextmanager
    def connected(self):
        if self.kind == "sqlite":
            connection = sqlite3.connect(self.target, isolation_level=None)
            connection.execute("PRAGMA foreign_keys = ON")
        elif self.kind == "duckdb":
            connection = pytest.importorskip("duckdb").connect(self.target)
        else:
            psycopg = pytest.importorskip("psycopg")
            connection = psycopg.connect(self.target, autocommit=True)
        with closing(connection):
            yield connection

    def run(self, script):
        with self.connected() as connection:
            getattr(connection, "executescript", connection.execute)(script)

    def _fetch(self, connection, statement):
        if self.kind == "duckdb":
            return records(connection.sql(statement).to_arrow_table())
        found = connection.execute(statement)
        names = [column[0] for column in found.description]
        return [dict(zip(names, row, strict=True)) for row in found]

    def tables(self):
        """`{table: [{column: value}, ...]}`"""
        if self.kind == "parquet":
            files = Path(self.target).glob("*")
            files = (file for file in files if not file.name.startswith("_rowmill"))
            return {file.stem: records(pq.read_table(file)) for file in files}
        listing = "sqlite_master WHERE type = 'table'"
        if self.kind == "postgresql":
            listing = "pg_tables t (s, name) WHERE s = 'public'"
        with self.connected() as connection:
            found = self._fetch(connection, f"SELECT name FROM {listing}")
            return {
                row["name"]: self._fetch(
                    connection, f"SELECT * FROM {quoted(row['name'])}"
                )
                for row in found
                if not row["name"].startswith("_rowmill")
            }

    def tuples(self, table):
        return [tuple(row.values()) for row in self.tables()[table]]

    def holds(self, stored, value):
        """SQLite has text for most types, and PostgreSQL has JSON for maps."""
        if isinstance(value, list | dict) and isinstance(stored, str):
            stored = json.loads(stored, parse_float=str)
        if isinstance(value, dict):
            return stored.keys() == value.keys() and all(
                self.holds(stored[key], value[key]) for key in value
            )
        if isinstance(value, list):
            return len(stored) == len(value) and all(map(self.holds, stored, value))
        if self.kind == "sqlite" and isinstance(stored, str) and value is not None:
            stored = getattr(type(value), "fromisoformat", type(value))(stored)
        return stored == value or (stored != stored and value != value)


def records(table):
    return table.to_pylist(maps_as_pydicts="strict")


@pytest.fixture(params=DATABASES)
def database(request):
    return Store(request.param, request)


@pytest.fixture(params=[*DATABASES, "parquet"])
def store(request):
    return Store(request.param, request)
