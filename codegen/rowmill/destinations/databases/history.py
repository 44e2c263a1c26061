"""The record of loads as two tables of a database."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from decimal import Decimal
from functools import cache, cached_property
from typing import Any

import pyarrow as pa

from ...runtime.tables import Table
from ..history import (
    PARENT_COLUMN,
    RECORD_FORMAT,
    RECORD_PREFIX,
    HistoryEntry,
    StoredInput,
    check_format,
    reading_record,
)
from .database import Database
from .sql import SqlTable, quoted

LOADS, INPUTS = f"{RECORD_PREFIX}_loads", f"{RECORD_PREFIX}_inputs"
_NUMBER, _TEXT = pa.int64(), pa.string()
_AS_JSON = ("settings", "row_paths", "rows", "joins", "keys")
_COLUMNS = {
    LOADS: {"number": _NUMBER, "format": _NUMBER, "time": _TEXT, "descriptor": _TEXT}
    | dict.fromkeys(_AS_JSON, _TEXT),
    INPUTS: {"number": _NUMBER, "name": _TEXT, "size": _NUMBER}
    | dict.fromkeys(["digest", "start_digest", "rows"], _TEXT),
}


class DatabaseTables:
    """The `StoredTables` of a database, within one transaction."""

    def __init__(self, database: Database, shown: str) -> None:
        self.database = database
        self.shown = shown
        self.names = set(database.table_names())
        self.tables = self.names - {LOADS, INPUTS}
        self.recorded: list[HistoryEntry] = []

    def table(self, name: str) -> SqlTable:
        """Enough of it to read it, to drop it or, for the record's own, to fill it."""
        fields = {n: pa.field(n, kind) for n, kind in _COLUMNS.get(name, {}).items()}
        table = Table(name, tuple, tuple(fields), (), "", None, {})
        return SqlTable(
            table, name, self.database.statements.prefix + quoted(name), fields
        )

    def select(self, name: str) -> list[Any]:
        table = self.table(name)
        query = f"SELECT {table.columns} FROM {table.path} ORDER BY 1, 2"
        return self.database.query(query) if name in self.names else []

    def recorded_loads(self) -> list[HistoryEntry]:
        if LOADS not in self.names:
            return []
        query = f'SELECT max("format") FROM {self.table(LOADS).path}'
        with reading_record(f"the table {LOADS} of {self.shown}"):
            check_format(self.database.query(query)[0][0] or 0, self.shown)
            inputs = defaultdict(list)
            parsed = cache(json.loads)  # inputs with equal counts share one dict
            for number, *input, rows in self.select(INPUTS):
                inputs[number].append(StoredInput._make([*input, parsed(rows)]))
            self.recorded = []
            for number, _, time, descriptor, *texts in self.select(LOADS):
                rest = dict(zip(_AS_JSON, map(json.loads, texts), strict=True))
                own = tuple(inputs[number])
                self.recorded.append(
                    HistoryEntry(number, time, descriptor, **rest, inputs=own)
                )
        return self.recorded

    def columns(self, table: str) -> Collection[str]:
        query = f"SELECT * FROM {self.table(table).path} LIMIT 0"
        cursor = self.database.connection.execute(query)
        return [column[0] for column in cursor.description]

    def has_rows(self, table: str) -> bool:
        query = f"SELECT 1 FROM {self.table(table).path} LIMIT 1"
        return bool(self.database.query(query))

    def largest(self, table: str, column: str) -> int:
        query = f"SELECT max({quoted(column)}) FROM {self.table(table).path}"
        [(value,)] = self.database.query(query)
        return int(value) if isinstance(value, int | Decimal) else 0

    @cached_property
    def references(self) -> list[tuple[str, str]]:
        return self.database.references()

    def possible_parents(self, table: str, recorded: Collection[str]) -> set[str]:
        parents = {to for child, to in self.references if child == table != to}
        return parents if parents and PARENT_COLUMN in self.columns(table) else set()

    def write_record(self, loads: Sequence[HistoryEntry]) -> None:
        """Write only the loads that differ from the history as it was read."""
        before = {load.number: load for load in self.recorded}
        changed = [load for load in loads if load != before.get(load.number)]
        kept = {load.number for load in loads} - {load.number for load in changed}
        others = f' WHERE "number" NOT IN ({", ".join(map(str, kept))})' if kept else ""
        inputs = [
            (load.number, *plain, json.dumps(rows))
            for load in changed
            for *plain, rows in load.inputs
        ]
        for name, rows in (LOADS, list(map(_load_row, changed))), (INPUTS, inputs):
            database, table = self.database, self.table(name)
            if name not in self.names:
                database.run(database.statements.create(table))
            database.run([f"DELETE FROM {table.path}{others}"])
            if rows:
                columns = list(map(list, zip(*rows, strict=True)))
                schema = pa.schema(table.fields.values())
                database.insert(table, [pa.record_batch(columns, schema=schema)])


def _load_row(load: HistoryEntry) -> tuple[object, ...]:
    texts = (json.dumps(getattr(load, name)) for name in _AS_JSON)
    return load.number, RECORD_FORMAT, load.time, load.descriptor, *texts
