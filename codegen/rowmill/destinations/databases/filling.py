"""Creating or extending a database's tables, and inserting a load's rows."""

from collections.abc import Mapping

import pyarrow as pa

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
from ..merging import not_keyed
from ..names import NameAssigner
from ..spool import SpooledTable
from .database import Database, StoredColumn
from .merging import RowRemover
from .sql import SqlTable, quoted


class TableFiller:
    def __init__(
        self,
        database: Database,
        sources: Mapping[str, SpooledTable],
        joined_keys: Mapping[str, int],
    ) -> None:
        self.database = database
        self.dialect = database.dialect
        self.sources = sources
        self.last_keys = dict(joined_keys)  # by table; new generated keys follow them

    def fill(
        self, layout: list[SqlTable], old: list[SqlTable], remover: RowRemover | None
    ) -> None:
        """`old` are those tables of the layout that exist already. A merge has a remover."""
        database, statements = self.database, self.database.statements
        for table in layout:
            source = self.sources[table.table.name]
            for name, field in table.fields.items():
                table.fields[name] = database.suited(field, source, name)
        missing = {table: self.adopt(table) for table in old}
        new_columns = {t: missing.get(t, list(t.fields)) for t in layout}
        for table, names in new_columns.items():
            for name in table.parents.keys() & names:  # both ends of a join match
                parent = table.parents[name]
                key = parent.fields[parent.table.key]
                table.fields[name] = key.with_name(table.fields[name].name)
            if remover and not self.dialect.deletes_parents:
                table.parents.clear()
            if table not in missing:
                database.run(statements.create(table))
            for name in missing.get(table, ()):
                database.run(statements.add_column(table, name))
        for table in old:
            self.keep_unique(table)
        if remover:
            remover.remove(old)
        for table in layout:
            source = self.sources[table.table.name]
            if source.num_rows:
                fit = FittedRows(
                    source, pa.schema(table.fields.values()), self.last_keys
                )
                database.insert(table, fit.batches(database.chunk_bytes))
        database.end_inserts()
        database.run(statements.keys(new_columns))
        for table in layout if remover else ():  # for the next merge
            for name in table.table.joins:
                database.index(table.name, [table.fields[name].name])

    def keep_unique(self, table: SqlTable) -> None:
        """A KEY of several columns gets its index, if the table was loaded without it."""
        columns = [table.fields[name].name for name in table.table.unique]
        if columns and not self.database.has_index(table.name, columns, is_unique=True):
            has_key = " AND ".join(f"{quoted(name)} IS NOT NULL" for name in columns)
            if self.database.query(
                f"SELECT 1 FROM {table.path} WHERE {has_key}"
                f" GROUP BY {table.unique} HAVING count(*) > 1 LIMIT 1"
            ):
                raise not_keyed(table.name, table.table.unique)
            self.database.index(table.name, columns, is_unique=True)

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
            self.last_keys[table.table.name] = max(
                int(last or 0), self.last_keys.get(table.table.name, 0)
            )
        return missing

    def adopt_column(self, table: SqlTable, name: str, column: StoredColumn) -> None:
        own = table.fields[name]
        source = self.sources[table.table.name]
        given, kind = source.schema.field(name).type, self.dialect.type_name(own)
        refusal = another_type(table.name, column.name, column.type, kind)
        if (stored := self.dialect.read_as(column.type, own)) is None:
            raise refusal
        if (column.comment or "").endswith(WIDENED) and widened(
            stored
        ).type == stored.type:
            stored = widened(stored)
        stored = self.database.widen(table, name, stored, source)
        if stored.type == own.type:
            return self.check_zones(table, name)
        if not may_become(given, stored):
            raise refusal
        values = f"SELECT 1 FROM {table.path} WHERE {quoted(column.name)} IS NOT NULL"
        if (
            differ_in_zone_or_unit(given, stored.type)
            and self.may_retype(table)
            and self.has_values(table, name)
            and not self.database.query(f"{values} LIMIT 1")
        ):
            self.database.run(self.database.statements.retype(table, name))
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
