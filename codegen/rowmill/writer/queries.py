"""A query on SQLite, DuckDB or PostgreSQL, as column batches. None can change anything."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ..destinations.names import NameAssigner, NameRules
from ..destinations.urls import (
    SET_UP_TRANSACTION,
    check_url,
    is_postgresql,
    refuse_connection_string,
    shown,
)
from ..extras import require
from ..runtime.errors import WriteError
from ..runtime.writing.input_rows import ROWS_AT_A_TIME, ColumnBatch
from ..runtime.writing.write_plan import TableTemplate
from .batches import arrow_batches, batch_of, header_batch

NO_ROWS = "--query must be a statement that returns rows"


def engine_of(path: str) -> str | None:
    """The name of the database engine that can open `path`, or None."""
    if is_postgresql(path):
        return "postgresql"
    if url := re.match(r"[\w+.-]+://", path):  # the rest may hold a password
        raise WriteError(f"cannot read {url[0]}...: give a file or a postgresql:// URL")
    if not Path(path).exists():
        refuse_connection_string(path)
    if not Path(path).is_file():  # a look into a pipe would take its start
        return None
    with open(path, "rb") as file:
        start = file.read(16)
    if start == b"SQLite format 3\0":
        return "sqlite"
    return "duckdb" if start[8:12] == b"DUCK" and b"\0" in start else None


def stored_tables(
    database: str, tables: Mapping[str, TableTemplate]
) -> dict[str, Iterator[ColumnBatch]]:
    """The tables that `load` made, under the names that it was given."""
    require("load", "pyarrow")
    from ..destinations.databases.dialects import DIALECTS

    engine = engine_of(database) or "sqlite"
    listing = "SELECT name FROM sqlite_master"  # DuckDB has that too
    if engine == "postgresql":
        listing = "SELECT relname AS name FROM pg_class WHERE pg_table_is_visible(oid)"
    dialect = DIALECTS[engine]
    found = [name for rows in query_batches(database, listing) for name in rows["name"]]
    names = NameAssigner(dialect.table_names, found)
    return {
        name: stored_rows(database, names.assign(name), table, dialect.column_names)
        for name, table in tables.items()
    }


def stored_rows(
    database: str, stored_name: str, table: TableTemplate, rules: NameRules
) -> Iterator[ColumnBatch]:
    """A table's rows in the order of their generated key, which is the document's."""
    from ..destinations.databases.sql import quoted

    query = f"SELECT * FROM {quoted(stored_name)}"
    header, *_ = query_batches(database, f"{query} LIMIT 0")
    names = NameAssigner(rules, header)
    stored = {name: names.assign(name) for name in table.stored_columns}
    if not table.key and table.links and (key := stored[table.links[0].name]) in header:
        query += f" ORDER BY {quoted(key)}"
    own_names = {name: own for own, name in stored.items()}
    for batch in query_batches(database, query):
        yield {own_names.get(name, name): values for name, values in batch.items()}


def query_batches(database: str, query: str) -> Iterator[ColumnBatch]:
    if engine := engine_of(database):
        readers = {"sqlite": sqlite_batches, "duckdb": duckdb_batches}
        return readers.get(engine, postgresql_batches)(database, query)
    if not Path(database).exists():
        raise WriteError(f"{database}: no such file")
    raise WriteError(
        "--query needs a SQLite or DuckDB file, or a postgresql:// URL, as INPUT"
    )


def cursor_batches(cursor: Any) -> Iterator[ColumnBatch]:
    if not cursor.description:
        raise WriteError(NO_ROWS)
    names = [column[0] for column in cursor.description]
    yield header_batch(names)
    while rows := cursor.fetchmany(ROWS_AT_A_TIME):
        yield batch_of(names, zip(*rows, strict=True))


def sqlite_batches(path: str, query: str) -> Iterator[ColumnBatch]:
    import sqlite3

    try:
        address = f"{Path(path).resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as connection:
            yield from cursor_batches(connection.execute(query))
    except (sqlite3.Error, UnicodeError) as error:
        raise WriteError(f"{path}: {error}") from None


def duckdb_batches(path: str, query: str) -> Iterator[ColumnBatch]:
    require("duckdb", "duckdb", "pyarrow")
    import duckdb
    import pyarrow as pa

    try:
        settings: dict[str, Any] = {"autoinstall_known_extensions": False}
        with duckdb.connect(path, read_only=True, config=settings) as connection:
            connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            if (relation := connection.sql(query)) is None:
                raise WriteError(NO_ROWS)
            reader: Any = relation.to_arrow_reader(ROWS_AT_A_TIME)
            yield from arrow_batches(reader.schema, reader)
    except (duckdb.Error, pa.ArrowException, OSError, UnicodeError) as error:
        raise WriteError(f"{path}: {error}") from None


def postgresql_batches(url: str, query: str) -> Iterator[ColumnBatch]:
    require("postgresql", "psycopg")
    import psycopg
    from psycopg.types.string import TextLoader

    name = shown(url)
    check_url(url)
    try:
        with psycopg.connect(url, client_encoding="utf8") as connection:
            connection.read_only = True
            connection.execute(SET_UP_TRANSACTION)
            # As a timedelta, an interval's month would become 30 days.
            for type_ in ("json", "jsonb", "uuid", "interval"):
                connection.adapters.register_loader(type_, TextLoader)
            # With a name, it stays on the server.
            with connection.cursor("rowmill") as cursor:
                yield from cursor_batches(cursor.execute(query.encode()))
    except (psycopg.Error, UnicodeError) as error:
        raise WriteError(f"{name}: {error}") from None
