"""PostgreSQL, by COPY. The server reads text, so no value is taken for another type's bits."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.errors import DestinationError
from ...runtime.outputs.folders import IfExists
from ...runtime.tables import Table
from ..fitting import item_type, recast, with_its_zeros, with_open_digits
from ..spelling import concatenated, csv_fields, spelled, text_bytes
from ..spool import SpooledTable
from ..urls import SET_UP_TRANSACTION, check_url
from ..widening import wide_enough
from .database import Database, StoredColumn, serves
from .dialects import PostgreSQL, is_array
from .sql import SqlTable, Statements, quoted

_OWN_SCHEMA = "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
_MAY_DROP = (
    "(SELECT pg_has_role(relowner, 'USAGE') OR pg_has_role(nspowner, 'USAGE')"
    " FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace"
    " WHERE pg_class.oid = %s::regclass)"
)
# Else the driver prints its failures to clean up after a lost connection.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


class PostgresDatabase(Database):
    dialect = PostgreSQL()
    errors = psycopg.Error
    chunk_bytes = 2 << 20

    def __init__(self, connection: Any) -> None:
        super().__init__(connection)
        [(self.schema,)] = self.query("SELECT current_schema()")
        if self.schema is None:
            [(path,)] = self.query("SHOW search_path")
            raise DestinationError(
                f"no schema on PostgreSQL's search path ({path}) exists and is open to"
                " this user: create the schema, or grant USAGE on it"
            )

    @classmethod
    @contextmanager
    def transaction(cls, target: str, long_row_bytes: int) -> Iterator[Database]:
        check_url(target)
        with psycopg.connect(
            target, client_encoding="utf8", fallback_application_name="rowmill"
        ) as connection:
            # So that what another load committed is seen, once its lock is ours.
            connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
            connection.execute(SET_UP_TRANSACTION)
            connection.execute("SET CONSTRAINTS ALL DEFERRED")
            yield cls(connection)

    def wait_for(self, names: Collection[str]) -> None:
        for name in sorted(names):
            lock = "SELECT pg_advisory_xact_lock(hashtext(%s), hashtext(%s))"
            self.query(lock, f"rowmill {self.schema}", ascii(name))

    def table_names(self) -> list[str]:
        query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        return [name for (name,) in self.query(query)]

    def columns(self, table: SqlTable) -> list[StoredColumn]:
        # Other programs may go on reading, but not take the keys that come next.
        self.run([f"LOCK TABLE {table.path} IN SHARE ROW EXCLUSIVE MODE"])
        found = self.query(
            "SELECT attname, format_type(atttypid, atttypmod), EXISTS ("
            "  SELECT FROM pg_constraint"
            "  WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY (conkey)"
            "), col_description(attrelid, attnum) FROM pg_attribute"
            " WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped",
            table.path,
        )
        return list(map(StoredColumn._make, found))

    def references(self) -> list[tuple[str, str]]:
        return self.query(
            "SELECT child.relname, parent.relname FROM pg_constraint"
            " JOIN pg_class child ON child.oid = conrelid"
            " JOIN pg_class parent ON parent.oid = confrelid"
            f" WHERE parent.relnamespace = {_OWN_SCHEMA}"
        )

    def has_index(self, table: str, columns: Sequence[str], is_unique: bool) -> bool:
        found = self.query(
            "SELECT ARRAY("
            "  SELECT attname::text FROM unnest(indkey) WITH ORDINALITY part (number, place)"
            "  LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number"
            "  WHERE place <= indnkeyatts ORDER BY place"
            ") FROM pg_index WHERE indrelid = %s::regclass AND indisvalid"
            " AND indpred IS NULL AND indisunique >= %s",
            self.statements.prefix + quoted(table),
            is_unique,
        )
        return any(serves(indexed, columns, is_unique) for (indexed,) in found)

    @contextmanager
    def by_index(self) -> Iterator[None]:
        # A temporary or newly filled table has no statistics, and would be read whole.
        settings = "enable_hashjoin", "enable_mergejoin", "jit"
        self.run(f"SET LOCAL {name} = off" for name in settings)
        yield
        self.run(f"SET LOCAL {name} TO DEFAULT" for name in settings)

    def check_rights(self, table: SqlTable, if_exists: IfExists | None) -> None:
        if self.query("SHOW transaction_read_only") == [("on",)]:
            raise DestinationError(
                "this PostgreSQL session is read-only: connect to the primary server,"
                " as a user who may write"
            )
        needs = {}  # of rights that are listed together, any one will do
        if if_exists == "merge":
            need = "the right to create TEMPORARY tables"
            needs[need] = "has_database_privilege(current_database(), %s)", "TEMPORARY"
        if if_exists in ("append", "merge"):
            to_lock = "DELETE" if if_exists == "merge" else "UPDATE, DELETE, TRUNCATE"
            for right in ("SELECT", "INSERT", to_lock):
                need = f"the right to {right.partition(',')[0]} on it"
                needs[need] = f"has_table_privilege(%s, '{right}')", table.path
        else:
            need = f"the right to CREATE in the schema {self.schema}"
            needs[need] = "has_schema_privilege(%s, 'CREATE')", self.schema
        if if_exists == "replace":
            needs["to own it"] = _MAY_DROP, table.path
        for need, (test, name) in needs.items():
            if self.query(f"SELECT {test}", name) != [(True,)]:
                raise DestinationError(
                    f"cannot write the table {table.name}: PostgreSQL's user needs {need}"
                )

    def try_row(self, table: Table, row: pa.RecordBatch) -> None:
        may_try = "SELECT has_database_privilege(current_database(), 'TEMPORARY')"
        if self.query(may_try) != [(True,)]:
            return
        statements = Statements(self.dialect, "pg_temp")
        [trial] = statements.lay_out([(table, row.schema)])
        fields = pa.schema(trial.fields.values())
        columns = list(map(recast, row.columns, fields.types))
        try:
            with self.connection.transaction(force_rollback=True):
                self.run(statements.create(trial))
                self.insert(trial, [pa.RecordBatch.from_arrays(columns, schema=fields)])
        except psycopg.errors.ProgramLimitExceeded as error:
            raise DestinationError(
                f"a row of the table {table.name} has more values than PostgreSQL can hold"
                f" ({error.diag.message_primary}): choose fewer columns in a descriptor,"
                " or load into DuckDB or Parquet"
            ) from None

    def widen(
        self, table: SqlTable, name: str, stored: pa.Field, source: SpooledTable
    ) -> pa.Field:
        # A larger integer or a numeric without digits holds whatever is stored.
        wider = wide_enough(stored, source, name, lambda _: True)
        if wider == stored or self.dialect.storable(wider) != wider:
            return stored
        if pa.types.is_decimal(item_type(wider.type)):
            wider = with_open_digits(wider)
        if self.dialect.type_name(wider) != self.dialect.type_name(stored):
            table.fields[name] = wider
            self.run(self.statements.retype(table, name))
        return wider

    def drop(self, paths: Sequence[str]) -> None:
        self.run([f"DROP TABLE {', '.join(paths)}"])

    def insert(self, table: SqlTable, batches: Iterable[pa.RecordBatch]) -> None:
        statement = f"COPY {table.path} ({table.columns}) FROM STDIN (FORMAT csv)"
        with self.connection.cursor().copy(statement) as copy:
            for batch in batches:
                copy.write(memoryview(_lines(batch)))

    def end_inserts(self) -> None:
        self.run(["SET CONSTRAINTS ALL IMMEDIATE"])  # else tables cannot be altered


def _lines(batch: pa.RecordBatch) -> pa.Buffer:
    columns = map(with_its_zeros, batch.columns, batch.schema)
    fields = [csv_fields(_as_input(column)).fill_null("") for column in columns]
    lines = pc.binary_join_element_wise(*fields, ",")
    if len(fields) == 1:  # unquoted, this line would end the data
        lines = pc.if_else(pc.equal(lines, "\\."), '"\\."', lines)
    return text_bytes(concatenated(lines, "\n"))


def _as_input(values: pa.Array) -> pa.Array:
    """Where PostgreSQL's spelling is not that of our CSV."""
    if pa.types.is_binary(values.type):
        blobs = values.to_pylist()
        texts = [None if blob is None else f"\\x{blob.hex()}" for blob in blobs]
        return pa.array(texts, pa.string())
    if not is_array(values.type):
        return values
    items = spelled(_as_input(values.values))
    for special in '\\"':
        items = pc.replace_substring(items, special, f"\\{special}")
    items = concatenated('"', items, '"').fill_null("NULL")
    lists = pa.ListArray.from_arrays(values.offsets, items, mask=values.is_null())
    return concatenated("{", pc.binary_join(lists, ","), "}")
