"""A load into a database: one transaction, which creates, replaces or extends tables."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter

import pyarrow as pa

from ...runtime.errors import DestinationError
from ...runtime.outputs.folders import IfExists
from ...runtime.tables import Table
from ..history import DestinationTable, HistoryChange, HistoryEntry, remembered_loads
from ..spool import SpooledDestination, SpooledTable
from ..urls import is_postgresql, shown
from .database import Database
from .filling import TableFiller
from .history import INPUTS, LOADS, DatabaseTables
from .limits import check_column_count, check_writable, doubtful_row
from .merging import RowRemover
from .sql import SqlTable, changes


class DatabaseDestination(SpooledDestination):
    """Spools the rows, and stores them with their history in one transaction."""

    def __init__(
        self, database_class: type[Database], target: str, if_exists: IfExists
    ) -> None:
        super().__init__()
        self._database_class = database_class
        self._target = target
        self._shown = shown(target)
        self._if_exists = if_exists
        self._declared: dict[str, None] = {}
        self._widest_tried: dict[str, int] = {}  # by table, the size of a row

    def write(self, table: Table, batch: pa.RecordBatch) -> None:
        dialect = self._database_class.dialect
        check_column_count(dialect, table.name, batch.num_columns)
        size, row = doubtful_row(dialect, batch)
        if size > self._widest_tried.get(table.name, 0):
            self._widest_tried[table.name] = size
            with self._transaction() as database:
                database.try_row(table, row)
        super().write(table, batch)

    def history(self) -> list[HistoryEntry]:
        if self._database_class.is_absent(self._target):
            return []
        with self._transaction() as database:
            database.wait_for([LOADS])
            stored_tables = DatabaseTables(database, self._shown)
            for name in (LOADS, INPUTS):
                table, is_stored = (
                    stored_tables.table(name),
                    name in stored_tables.names,
                )
                database.check_rights(table, "append" if is_stored else None)
            return remembered_loads(stored_tables)

    def expect(self, names: Mapping[str, Table]) -> None:
        self._declared, dialect = dict.fromkeys(names), self._database_class.dialect
        for table in names.values():
            check_column_count(dialect, table.name, len(table.columns))
        if not is_postgresql(self._target):
            check_writable(self._target)
        if self._database_class.is_absent(self._target):
            return
        # Only the names matter here, and the types are not yet known.
        schemas = [
            (table, pa.schema((name, pa.int64()) for name in table.columns))
            for table in names.values()
        ]
        with self._transaction() as database:
            database.wait_for(names)
            existing = set(database.table_names())
            layout = database.statements.lay_out(schemas, existing, names)
            self._check_free(layout, existing)
            for each in layout:
                if_exists = self._if_exists if each.name in existing else None
                database.check_rights(each, if_exists)
                if if_exists in ("append", "merge"):
                    columns = [*database.columns(each), *each.fields.values()]
                    distinct = {dialect.column_names.fold(c.name) for c in columns}
                    check_column_count(dialect, each.name, len(distinct))

    def store(self, tables: Mapping[str, SpooledTable]) -> None:
        long_row_bytes = max(table.long_row_bytes for table in tables.values())
        with self._transaction(long_row_bytes) as database:
            database.wait_for([LOADS, *tables])
            stored_tables = DatabaseTables(database, self._shown)
            existing = stored_tables.tables
            schemas = [(source.table, source.schema) for source in tables.values()]
            layout = database.statements.lay_out(schemas, existing, self._declared)
            self._check_free(layout, existing)
            old = [table for table in layout if table.name in existing]
            change, remover = HistoryChange([], [], {}), None
            if self.pending_load:
                placed = {table.table.name: _placed(table) for table in layout}
                change = self.pending_load.change(stored_tables, placed)
                if self._if_exists == "merge":
                    remover = RowRemover(database, change, self.pending_load.removals)
            if self._if_exists == "replace":
                _drop(database, [*old, *map(stored_tables.table, change.obsolete)])
                old = []
            TableFiller(database, tables, change.joined_keys).fill(layout, old, remover)
            if self.pending_load:
                change = change.with_emptied(stored_tables.has_rows)
                stored_tables.write_record(change.loads)
        self.notices += change.notices
        for table in layout:
            schema = tables[table.table.name].schema
            self.notices += changes(table, schema, database.dialect)

    @contextmanager
    def _transaction(self, long_row_bytes: int = 0) -> Iterator[Database]:
        kind = self._database_class
        try:
            with kind.transaction(self._target, long_row_bytes) as database:
                yield database
        except kind.errors as error:
            cause = " ".join(str(error).partition("\nHINT:")[0].split())
            raise DestinationError(f"cannot write {self._shown}: {cause}") from None

    def _check_free(self, layout: list[SqlTable], existing: Collection[str]) -> None:
        for table in layout:
            if self._if_exists == "fail" and table.name in existing:
                raise DestinationError(
                    f"the table {table.name} already exists in {self._shown}:"
                    " pass --if-exists replace, append or merge, or write elsewhere"
                )


def _placed(table: SqlTable) -> DestinationTable:
    columns = {name: field.name for name, field in table.fields.items()}
    return DestinationTable(table.name, columns, table.table.is_key_generated)


def _drop(database: Database, tables: list[SqlTable]) -> None:
    fold = database.dialect.table_names.fold
    paths = {fold(table.name): table.path for table in tables}
    children: dict[str, set[str]] = {name: set() for name in paths}
    for child, parent in database.references():
        if fold(parent) in paths and fold(child) not in paths:
            raise DestinationError(
                f"cannot replace the table {parent}: {child} refers to its rows and is"
                " no part of this load; drop that table, or its foreign key, first"
            )
        if fold(parent) in paths and child != parent:
            children[fold(parent)].add(fold(child))
    try:
        order = list(TopologicalSorter(children).static_order())
    except CycleError:  # where foreign keys can form a ring, the order does not matter
        order = list(paths)
    if order:
        database.drop([paths[name] for name in order])
