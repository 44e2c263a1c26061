"""A load into a database: one transaction, which creates, replaces or extends tables."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from ...runtime.errors import DestinationError
from ...runtime.outputs.folders import IfExists, StagedFolder, writing_to
from ...runtime.tables import Table
from ..fitting import (
    WIDENED,
    FittedRows,
    another_key,
    another_type,
    differ_in_zone_or_unit,
    has_items,
    item_type,
    may_become,
    widened,
)
from ..history import HistoryChange, HistoryEntry, PlacedTable, remembered_loads
from ..locks import locked_folder
from ..names import NameAssigner
from ..spool import SpooledDestination, SpooledTable
from .dialects import Dialect
from .history import INPUTS, LOADS, DatabaseTables
from .limits import DatabaseLimits
from .sql import SqlTable, Statements, changes, quoted


class StoredColumn(NamedTuple):
    name: str
    type: str
    is_key: bool
    comment: str | None


class Database(ABC):
    """A connection, within a transaction."""

    dialect: ClassVar[Dialect]
    errors: ClassVar[type[Exception]]
    chunk_bytes: ClassVar[int]
    schema = ""  # where names need one

    def __init__(self, connection: Any) -> None:
        self.connection = connection

    @classmethod
    @abstractmethod
    def transaction(cls, target: str) -> AbstractContextManager["Database"]:
        """Commits on a clean exit."""

    @classmethod
    def is_absent(cls, target: str) -> bool:
        return False

    @abstractmethod
    def table_names(self) -> list[str]: ...

    @abstractmethod
    def columns(self, table: SqlTable) -> list[StoredColumn]: ...

    @abstractmethod
    def references(self) -> list[tuple[str, str]]:
        """For each foreign key, its table and the table that it refers to."""

    @abstractmethod
    def insert(self, table: SqlTable, batches: Iterable[pa.RecordBatch]) -> None: ...

    def holds_zones(self, table: SqlTable, column: str) -> bool | None:
        """Whether its datetimes are zoned, if it has any and its type does not say."""
        return None

    def check_rights(self, table: SqlTable, if_exists: IfExists | None) -> None:
        """Refuse what the user may not do. `if_exists` is None for a new table."""
        return

    def try_row(self, table: Table, row: pa.RecordBatch) -> None:
        """Refuse a row that is too long, and store nothing."""
        return

    def widen(
        self, table: SqlTable, name: str, stored: pa.Field, source: SpooledTable
    ) -> pa.Field:
        """The stored column, altered if the source needs that and no value changes."""
        return stored

    def wait_for(self, names: Collection[str]) -> None:
        """Keep other loads from these tables, if the transaction does not already."""
        return

    def drop(self, paths: Sequence[str]) -> None:
        self.run(f"DROP TABLE {path}" for path in paths)

    def end_inserts(self) -> None:
        return

    def run(self, statements: Iterable[str]) -> None:
        for statement in statements:
            self.connection.execute(statement)

    def query(self, statement: str, *values: object) -> list[Any]:
        arguments = [values] if values else []  # with none, a % is just a character
        return list(self.connection.execute(statement, *arguments).fetchall())


class FileDatabase(Database):
    journals: ClassVar[tuple[str, ...]]  # what their names add to the database's

    @staticmethod
    @abstractmethod
    def begin(path: str) -> Any:
        """A connection with a transaction begun, which closing rolls back."""

    @classmethod
    def is_absent(cls, target: str) -> bool:
        return not os.path.exists(target)

    @classmethod
    @contextmanager
    def transaction(cls, target: str) -> Iterator[Database]:
        path = os.path.realpath(target)
        folder, name = os.path.split(path)
        with locked_folder(folder), ExitStack() as opened:
            if cls.is_absent(path):  # then a failure leaves no file
                # Those of a deleted database would be played back into the new one.
                for journal in cls.journals:
                    with writing_to(path + journal), suppress(FileNotFoundError):
                        os.remove(path + journal)
                path = opened.enter_context(StagedFolder(folder, "fail")).path_for(name)
            connection = cls.begin(path)
            opened.callback(connection.close)
            yield cls(connection)
            connection.execute("COMMIT")


class DatabaseDestination(SpooledDestination):
    def __init__(
        self, kind: type[Database], target: str, shown: str, if_exists: IfExists
    ) -> None:
        super().__init__()
        self._kind = kind
        self._target = target
        self._shown = shown
        self._if_exists = if_exists
        self._declared: dict[str, None] = {}
        self._limits = DatabaseLimits(kind, target, self._transaction)

    def write(self, table: Table, batch: pa.RecordBatch) -> None:
        self._limits.check_rows(table, batch)
        super().write(table, batch)

    def history(self) -> list[HistoryEntry]:
        if self._kind.is_absent(self._target):
            return []
        with self._transaction() as database:
            database.wait_for([LOADS])
            holdings = DatabaseTables(database, self._shown)
            for name in (LOADS, INPUTS):
                if_exists: IfExists | None = (
                    "append" if name in holdings.names else None
                )
                database.check_rights(holdings.table(name), if_exists)
            return remembered_loads(holdings)

    def expect(self, names: Mapping[str, Table]) -> None:
        self._declared = dict.fromkeys(names)
        if not self._kind.is_absent(self._target):
            with self._transaction() as database:
                existing = set(database.table_names())
            stored = NameAssigner(self._kind.dialect.table_names, existing)
            self._check_free(map(stored.assign, self._declared), existing)
        self._limits.check_tables(names.values(), self._if_exists)

    def store(self, tables: Mapping[str, SpooledTable]) -> None:
        with self._transaction() as database:
            database.wait_for([LOADS, *tables])
            holdings = DatabaseTables(database, self._shown)
            existing = holdings.tables
            statements = Statements(database.dialect, database.schema)
            schemas = [(source.table, source.schema) for source in tables.values()]
            layout = statements.lay_out(schemas, existing, self._declared)
            self._check_free((table.name for table in layout), existing)
            old = [table for table in layout if table.name in existing]
            outcome = HistoryChange([], [])
            if self.new_load:
                placed = {table.table.name: _placed(table) for table in layout}
                outcome = self.new_load.outcome(holdings, placed)
                holdings.write_record(outcome.loads)
            if self._if_exists == "replace":
                _drop(database, [*old, *map(holdings.table, outcome.obsolete)])
                old = []
            _Filling(database, statements, tables).fill(layout, old)
        self.notices += outcome.notices
        for table in layout:
            schema = tables[table.table.name].schema
            self.notices += changes(table, schema, database.dialect)

    @contextmanager
    def _transaction(self) -> Iterator[Database]:
        try:
            with self._kind.transaction(self._target) as database:
                yield database
        except self._kind.errors as error:
            cause = " ".join(str(error).partition("\nHINT:")[0].split())
            raise DestinationError(f"cannot write {self._shown}: {cause}") from None

    def _check_free(self, names: Iterable[str], existing: Collection[str]) -> None:
        for name in names if self._if_exists == "fail" else ():
            if name in existing:
                raise DestinationError(
                    f"the table {name} already exists in {self._shown}:"
                    " pass --if-exists replace or append, or write elsewhere"
                )


def _placed(table: SqlTable) -> PlacedTable:
    return PlacedTable(table.name, [field.name for field in table.fields.values()])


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


class _Filling:
    def __init__(
        self,
        database: Database,
        statements: Statements,
        sources: Mapping[str, SpooledTable],
    ) -> None:
        self.database = database
        self.dialect = database.dialect
        self.statements = statements
        self.sources = sources
        self.last_keys: dict[str, int] = {}

    def fill(self, layout: list[SqlTable], old: list[SqlTable]) -> None:
        database, statements = self.database, self.statements
        missing = {table: self.adopt(table) for table in old}
        new_columns = {t: missing.get(t, list(t.fields)) for t in layout}
        for table, names in new_columns.items():
            for name in table.parents.keys() & names:  # both ends of a join match
                parent = table.parents[name]
                key = parent.fields[parent.table.key]
                table.fields[name] = key.with_name(table.fields[name].name)
            if table not in missing:
                database.run(statements.create(table))
            for name in missing.get(table, ()):
                database.run(statements.add_column(table, name))
        for table in layout:
            source = self.sources[table.table.name]
            if source.num_rows:
                fit = FittedRows(
                    source, pa.schema(table.fields.values()), self.last_keys
                )
                database.insert(table, fit.batches(database.chunk_bytes))
        database.end_inserts()
        database.run(statements.keys(new_columns))

    def adopt(self, table: SqlTable) -> list[str]:
        """Take on the stored table's names, types and last key. Gives the columns it lacks."""
        stored = {column.name: column for column in self.database.columns(table)}
        names, missing = NameAssigner(self.dialect.column_names, stored), []
        for name, own in table.fields.items():
            table.fields[name] = own.with_name(names.assign(name))
            if column := stored.get(table.fields[name].name):
                self.adopt_column(table, name, column)
            else:
                missing.append(name)
        key, keys = table.table.key, [c.name for c in stored.values() if c.is_key]
        if key in missing or keys not in ([], [table.fields[key].name]):
            raise another_key(table.name, key)
        table.has_key = bool(keys)
        if table.table.is_key_generated:
            query = f"SELECT max({table.key}) FROM {table.path}"
            [(last,)] = self.database.query(query)
            self.last_keys[table.table.name] = max(int(last or 0), 0)
        return missing

    def adopt_column(self, table: SqlTable, name: str, column: StoredColumn) -> None:
        own = table.fields[name]
        given = self.sources[table.table.name].schema.field(name).type
        stored = self.dialect.read_as(column.type, own)
        if stored is not None and column.comment == WIDENED:
            stored = widened(stored) if widened(stored).type == stored.type else stored
        if stored is not None:
            source = self.sources[table.table.name]
            stored = self.database.widen(table, name, stored, source)
        if stored is not None and stored.type == own.type:
            return self.check_zones(table, name)
        if stored is None or not may_become(given, stored):
            kind = self.dialect.type_name(own)
            raise another_type(table.name, column.name, column.type, kind)
        values = f"SELECT 1 FROM {table.path} WHERE {quoted(column.name)} IS NOT NULL"
        if (
            differ_in_zone_or_unit(given, stored.type)
            and self.may_retype(table)
            and self.has_values(table, name)
            and not self.database.query(f"{values} LIMIT 1")
        ):
            self.database.run(self.statements.retype(table, name))
        else:
            table.fields[name] = stored

    def check_zones(self, table: SqlTable, name: str) -> None:
        field = table.fields[name]
        if not pa.types.is_timestamp(own := item_type(field.type)):
            return
        is_zoned = self.database.holds_zones(table, field.name)
        if is_zoned == (not own.tz) and self.has_values(table, name):
            kinds = "datetime without a zone", "datetime with a zone"
            stored, given = kinds if own.tz else kinds[::-1]
            raise another_type(table.name, field.name, stored, given)

    def may_retype(self, table: SqlTable) -> bool:
        parents = (parent for _, parent in self.database.references())
        return self.dialect.retypes_parents or table.name not in parents

    def has_values(self, table: SqlTable, name: str) -> bool:
        batches = self.sources[table.table.name].batches()
        return any(has_items(batch[name]) for batch in batches)
