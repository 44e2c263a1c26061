"""Tables as a database will hold them, and the statements that make them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from ...runtime.tables import Table
from ..fitting import WIDENED, is_widened, item_type, marked_schema
from ..names import NameAssigner
from ..names import quoted as quoted
from .dialects import Dialect


def temporary_name() -> str:
    """A name that hides no table or column of the user's."""
    return f"rowmill_{os.urandom(6).hex()}"


@dataclass(eq=False)
class SqlTable:
    """A table of the load, with the names and types that it has in the database."""

    table: Table
    name: str  # in the database
    path: str  # the same in SQL, with its schema if it needs one
    fields: dict[str, pa.Field]  # as stored, by the load's column names
    parents: dict[str, SqlTable] = field(default_factory=dict)  # its foreign keys
    has_key: bool = True  # a table that someone else made may lack one

    def column(self, name: str) -> str:
        return quoted(self.fields[name].name)

    @property
    def key(self) -> str:
        return self.column(self.table.key)

    @property
    def unique(self) -> str:
        """The columns of a KEY that has several."""
        return ", ".join(map(self.column, self.table.unique))

    @property
    def columns(self) -> str:
        return ", ".join(map(self.column, self.fields))


class Statements:
    """The SQL that creates and alters tables, in one dialect."""

    def __init__(self, dialect: Dialect, schema: str = "") -> None:
        self.dialect = dialect
        self.prefix = f"{quoted(schema)}." if schema else ""

    def lay_out(
        self,
        schemas: Iterable[tuple[Table, pa.Schema]],
        existing: Iterable[str] = (),
        declared: Collection[str] = (),
    ) -> list[SqlTable]:
        """Parents first. `declared` are the tables that do not take their names from data."""
        names, tables = NameAssigner(self.dialect.table_names, existing), {}
        for table, schema in sorted(schemas, key=lambda t: t[0].name not in declared):
            name = names.assign(table.name, is_exact=table.name not in declared)
            columns = NameAssigner(self.dialect.column_names)
            fields = {
                own.name: self.dialect.storable(own).with_name(columns.assign(own.name))
                for own in marked_schema(table, schema)
            }
            path = self.prefix + quoted(name)
            tables[table.name] = SqlTable(table, name, path, fields)
        return self._linked(tables)

    def _linked(self, tables: Mapping[str, SqlTable]) -> list[SqlTable]:
        begun: set[SqlTable] = set()
        done: dict[SqlTable, None] = {}

        def visit(table: SqlTable) -> None:
            if table in begun:
                return
            begun.add(table)
            for column, name in table.table.joins.items():
                if parent := tables.get(name):
                    visit(parent)
                    if parent in done or self.dialect.refers_ahead:
                        table.parents[column] = parent
            done[table] = None

        for table in tables.values():
            visit(table)
        return list(done)

    def create(self, table: SqlTable) -> Iterator[str]:
        required = table.table.required  # a column that is added later has nulls
        columns = [self._column(table, name, name in required) for name in table.fields]
        if table.unique and not self.dialect.adds_keys_last:
            columns.append(f"UNIQUE ({table.unique})")
        lines = ",\n".join(f"    {column}" for column in columns)
        yield f"CREATE TABLE {table.path} (\n{lines}\n)"
        for name in table.fields:
            yield from self._comment(table, name)

    def add_column(self, table: SqlTable, name: str) -> Iterator[str]:
        if not self.dialect.refers_ahead:  # nor can it add a foreign key later
            table.parents.pop(name, None)
        yield f"ALTER TABLE {table.path} ADD COLUMN {self._column(table, name)}"
        yield from self._comment(table, name)

    def retype(self, table: SqlTable, name: str) -> Iterator[str]:
        kind = self.dialect.type_name(table.fields[name])
        yield f"ALTER TABLE {table.path} ALTER COLUMN {table.column(name)} TYPE {kind}"
        yield from self._comment(table, name)

    def keys(self, new_columns: Mapping[SqlTable, Collection[str]]) -> Iterator[str]:
        """Those that were left until the rows are in."""
        if not self.dialect.adds_keys_last:
            return
        for table, names in new_columns.items():
            if table.table.key in names:
                yield f"ALTER TABLE {table.path} ADD PRIMARY KEY ({table.key})"
                if table.unique:
                    yield f"ALTER TABLE {table.path} ADD UNIQUE ({table.unique})"
        for table, names in new_columns.items():
            for name in names:
                if reference := _reference(table, name):
                    yield (
                        f"ALTER TABLE {table.path} ADD FOREIGN KEY"
                        f" ({table.column(name)}){reference} DEFERRABLE"
                    )

    def script(self, tables: list[SqlTable]) -> str:
        creations = [line for table in tables for line in self.create(table)]
        keys = self.keys({table: table.fields for table in tables})
        return "".join(f"{statement};\n" for statement in (*creations, *keys))

    def _column(self, table: SqlTable, name: str, is_required: bool = False) -> str:
        text = f"{table.column(name)} {self.dialect.type_name(table.fields[name])}"
        text += " NOT NULL" if is_required else ""
        if self.dialect.adds_keys_last:
            return text
        key = ""
        if name == table.table.key:
            key = " PRIMARY KEY" if is_required else " NOT NULL PRIMARY KEY"
        return text + key + _reference(table, name)

    def _comment(self, table: SqlTable, name: str) -> Iterator[str]:
        """The schema's documentation, and last the mark that an append looks for."""
        mark = WIDENED if is_widened(table.fields[name]) else ""
        comment = "\n".join(filter(None, [table.table.comments.get(name), mark]))
        if self.dialect.has_comments and comment:
            text = self.dialect.string(comment)
            yield f"COMMENT ON COLUMN {table.path}.{table.column(name)} IS {text}"


def _reference(table: SqlTable, name: str) -> str:
    parent = table.parents.get(name)
    if parent is None or not parent.has_key:
        return ""
    return f" REFERENCES {parent.path} ({parent.key})"


def changes(table: SqlTable, schema: pa.Schema, dialect: Dialect) -> Iterator[str]:
    """Notices of what the database could not take as it is."""
    own, reason = table.table.name, f"since {dialect.title} cannot"
    if table.name != own:
        yield f"the table {own} is stored as {table.name}, {reason} keep that name apart"
    for given, stored in zip(schema, table.fields.values(), strict=True):
        column = f"{own}.{given.name}"
        if stored.name != given.name:
            yield f"{column} is stored as {stored.name}, {reason} keep that name apart"
        for path, each in value_fields(column, given):
            if dialect.storable(each).type != each.type:
                yield f"{path} is stored as its exact text, {reason} hold {each.type}"


def value_fields(path: str, field: pa.Field) -> Iterator[tuple[str, pa.Field]]:
    """The field; or, for a nested table, its columns at any depth."""
    if pa.types.is_struct(item := item_type(field.type)):
        for inner in item:
            yield from value_fields(f"{path}.{inner.name}", inner)
    else:
        yield path, field
