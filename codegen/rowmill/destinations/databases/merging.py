"""Taking a merge's stale rows out of a database, by joins with temporary tables."""

from collections.abc import Iterator, Mapping

import pyarrow as pa

from ..fitting import another_type, may_become, recast
from ..history import HistoryChange
from ..merging import NamedKeys, Removal, TableJoin, mark_rows_below
from .database import Database
from .sql import SqlTable, quoted, temporary_name


class RowRemover:
    """Marks the rows that must go, in a temporary table of keys for each stored table.

    Every statement looks rows up by an index, so its time follows the size of the load.
    """

    def __init__(
        self, database: Database, change: HistoryChange, removals: Mapping[str, Removal]
    ) -> None:
        self.database = database
        self.keys, self.joins = change.merged, change.joins
        self.removals = removals
        self.marks: dict[str, str] = {}  # by stored table, parents first
        self.counts: dict[str, int] = {}  # of those marks

    def remove(self, old: list[SqlTable]) -> None:
        """`old` are the load's tables that are stored, with their stored types."""
        database = self.database
        database.allow_deletes(self.keys)
        lookups = [*self.keys.items(), *(join[:2] for join in self.joins)]
        for table, column in lookups:
            database.index(table, (column,))
        with database.by_index():
            for each in old:
                if removal := self.removals.get(each.table.name):
                    for keys in removal.deleted:
                        self.mark_named(each, removal, keys)
                    removal.deleted_rows = self.counts.get(each.name, 0)
                    for keys in removal.replaced:
                        self.mark_named(each, removal, keys)
            marked = [table for table, count in self.counts.items() if count]
            parents = {join.parent for join in self.joins}
            inner = [join for join in self.joins if join.child in parents]
            mark_rows_below(marked, inner, self.mark_children)
            for child, column, parent in self.joins:
                # A table with none below it needs no marks of its own.
                if child not in parents and self.counts.get(parent):
                    self.delete(child, column, self.marks[parent])
            for table, marks in reversed(self.marks.items()):
                self.delete(table, self.keys[table], marks)
        database.run(f"DROP TABLE {marks}" for marks in self.marks.values())

    def path(self, table: str) -> str:
        return self.database.statements.prefix + quoted(table)

    def delete(self, table: str, column: str, marks: str) -> None:
        is_marked = f"{quoted(column)} IN (SELECT k FROM {marks})"
        self.database.run([f"DELETE FROM {self.path(table)} WHERE {is_marked}"])

    def keys_where(self, table: str, condition: str) -> str:
        key = quoted(self.keys[table])
        return f"SELECT {key} AS k FROM {self.path(table)} WHERE {condition}"

    def mark(self, table: str, query: str) -> bool:
        """Mark the keys that a query gives. Returns whether any of them is new."""
        if table not in self.marks:
            self.marks[table], none = temporary_name(), self.keys_where(table, "1 = 0")
            self.database.run([f"CREATE TEMP TABLE {self.marks[table]} AS {none}"])
        marks, before = self.marks[table], self.counts.get(table, 0)
        self.database.run([f"INSERT INTO {marks} {query} EXCEPT SELECT k FROM {marks}"])
        [(self.counts[table],)] = self.database.query(f"SELECT count(*) FROM {marks}")
        return self.counts[table] > before

    def mark_children(self, join: TableJoin) -> bool:
        is_below = f"{quoted(join.column)} IN (SELECT k FROM {self.marks[join.parent]})"
        return self.mark(join.child, self.keys_where(join.child, is_below))

    def mark_named(self, table: SqlTable, removal: Removal, keys: NamedKeys) -> None:
        if not keys.source.num_rows:
            return
        database, name = self.database, temporary_name()
        fields = {
            column: self.staged_field(table, part, keys.source.schema.field(column))
            for part, column in zip(removal.key, keys.columns, strict=True)
        }
        staged = SqlTable(table.table, name, name, fields)
        types = (
            f"{quoted(f.name)} {database.dialect.type_name(f)}" for f in fields.values()
        )
        database.run([f"CREATE TEMP TABLE {name} ({', '.join(types)})"])
        database.insert(staged, self.staged_rows(table, staged, keys))
        query = f"SELECT * FROM {name}"
        # Deleted rows are counted, and a KEY of several columns stands for an ID.
        if keys in removal.deleted or table.table.is_key_generated:
            query = self.keys_where(table.name, f"({staged.columns}) IN ({query})")
        self.mark(table.name, query)
        database.run([f"DROP TABLE {name}"])

    def staged_field(self, table: SqlTable, part: str, given: pa.Field) -> pa.Field:
        """The stored column. SQLite has one type for many of Arrow's, and needs no cast."""
        stored, type_name = table.fields[part], self.database.dialect.type_name
        own = stored.with_type(given.type)
        is_storable = self.database.dialect.storable(own) == own
        if is_storable and type_name(own) == type_name(stored):
            return own
        if not may_become(given.type, stored):
            raise another_type(table.name, stored.name, stored.type, given.type)
        return stored

    def staged_rows(
        self, table: SqlTable, staged: SqlTable, keys: NamedKeys
    ) -> Iterator[pa.RecordBatch]:
        schema = pa.schema(f.with_nullable(True) for f in staged.fields.values())
        for batch in keys.source.batches(self.database.chunk_bytes):
            columns = []
            for name, field in staged.fields.items():
                try:
                    columns.append(recast(batch[name], field.type))
                except pa.ArrowInvalid:
                    own = f"a key that does not fit it, as {batch[name].type}"
                    raise another_type(
                        table.name, field.name, field.type, own
                    ) from None
            yield pa.RecordBatch.from_arrays(columns, schema=schema)
