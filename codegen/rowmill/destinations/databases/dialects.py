"""How each database spells types, and which names and keys it takes."""

import re
from collections.abc import Mapping
from typing import ClassVar

import pyarrow as pa

from ..fitting import has_open_digits, is_widened, item_type, widened, with_items
from ..names import NameRules, quoted

_NAIVE, _ZONED = pa.timestamp("us"), pa.timestamp("us", "UTC")
_NAIVE_NANOSECONDS, _ZONED_NANOSECONDS = pa.timestamp("ns"), pa.timestamp("ns", "UTC")

WITH_NEGATIVE_ZERO = {b"rowmill": b"holds a negative zero"}


class Dialect:
    """One database's SQL. It needs no connection, so `rowmill ddl` uses it too."""

    title: ClassVar[str]
    types: ClassVar[Mapping[pa.DataType, str]]  # of several with one name, widest first
    table_names: ClassVar = NameRules()
    column_names: ClassVar = NameRules()
    adds_keys_last: ClassVar = False
    refers_ahead: ClassVar = True  # to a table that is not yet filled
    retypes_parents: ClassVar = True
    has_comments: ClassVar = True
    deletes_parents: ClassVar = (
        True  # by a foreign key, in one transaction with children
    )
    indexes_joins: ClassVar = True
    most_columns: ClassVar[int | None] = None
    longest_row: ClassVar[int | None] = None  # bytes

    def type_name(self, field: pa.Field) -> str:
        return self.spell(field.type)

    def spell(self, data_type: pa.DataType) -> str:
        return self.types[data_type]

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def storable(self, field: pa.Field) -> pa.Field:
        """Exact text, where the database has no type for the values."""
        item = item_type(field.type)
        is_known = item in self.types or pa.types.is_decimal(item)
        return field if is_known else widened(field)

    def read_as(self, type_name: str, own: pa.Field) -> pa.Field | None:
        """A stored column in Arrow's terms, if it has the shape of ours."""
        items = [item_type(own.type), *self.types, pa.decimal128(38, 18)]
        digits = re.search(r"\((\d+),(\d+)\)", type_name)
        if digits and 0 < int(digits[1]) <= 38:
            items.append(pa.decimal128(*map(int, digits.groups())))
        fields = [pa.field(own.name, with_items(own.type, item)) for item in items]
        fields = [own, *fields, widened(own)]
        return next((f for f in fields if self.type_name(f) == type_name), None)


class SQLite(Dialect):
    """A name with TEXT in it keeps SQLite from turning digits into a float."""

    title = "SQLite"
    types = {
        **dict.fromkeys([pa.int64(), pa.int32(), pa.int16(), pa.int8()], "INTEGER"),
        pa.float64(): "REAL",
        pa.bool_(): "BOOLEAN",
        pa.string(): "TEXT",
        pa.binary(): "BLOB",
        pa.date32(): "DATE TEXT",
        pa.time64("us"): "TIME TEXT",
        **dict.fromkeys(
            [_NAIVE, _ZONED, _NAIVE_NANOSECONDS, _ZONED_NANOSECONDS], "DATETIME TEXT"
        ),
    }
    table_names = NameRules(unsafe=r"\x00|(?i:^s(?=qlite_))")
    has_comments = False
    # A REAL column turns -0 into 0. With BLOB in its type, a column converts nothing.
    exact_real = "REAL BLOB"
    most_columns = 2000  # or other programs, built with the usual limit, cannot read it

    def type_name(self, field: pa.Field) -> str:
        if pa.types.is_nested(field.type):
            return "JSON TEXT"
        if pa.types.is_decimal(field.type):
            return "DECIMAL TEXT"
        if field.metadata == WITH_NEGATIVE_ZERO:
            return self.exact_real
        return "WIDENED TEXT" if is_widened(field) else self.spell(field.type)

    def read_as(self, type_name: str, own: pa.Field) -> pa.Field | None:
        if type_name == self.exact_real:
            return pa.field(own.name, pa.float64(), metadata=WITH_NEGATIVE_ZERO)
        plain = own.remove_metadata() if own.metadata == WITH_NEGATIVE_ZERO else own
        return super().read_as(type_name, plain)


class DuckDB(Dialect):
    title = "DuckDB"
    types = {
        pa.int64(): "BIGINT",
        pa.int32(): "INTEGER",
        pa.int16(): "SMALLINT",
        pa.int8(): "TINYINT",
        pa.float64(): "DOUBLE",
        pa.bool_(): "BOOLEAN",
        pa.string(): "VARCHAR",
        pa.binary(): "BLOB",
        pa.date32(): "DATE",
        pa.time64("us"): "TIME",
        _NAIVE: "TIMESTAMP",
        _ZONED: "TIMESTAMP WITH TIME ZONE",
        _NAIVE_NANOSECONDS: "TIMESTAMP_NS",
    }
    refers_ahead = False
    retypes_parents = False
    deletes_parents = False
    indexes_joins = False  # it scans a column faster than it keeps an index of it

    def storable(self, field: pa.Field) -> pa.Field:
        if not pa.types.is_struct(item := item_type(field.type)):
            return super().storable(field)
        return field.with_type(pa.list_(pa.struct(map(self.storable, item))))

    def spell(self, data_type: pa.DataType) -> str:
        if pa.types.is_struct(data_type):
            fields = (f"{quoted(f.name)} {self.spell(f.type)}" for f in data_type)
            return f"STRUCT({', '.join(fields)})"
        if pa.types.is_map(data_type):
            return f"MAP({self.spell(data_type.key_type)}, {self.spell(data_type.item_type)})"
        if pa.types.is_list(data_type):
            return f"{self.spell(data_type.value_type)}[]"
        if pa.types.is_decimal(data_type):
            return f"DECIMAL({data_type.precision},{data_type.scale})"
        return super().spell(data_type)


class PostgreSQL(Dialect):
    title = "PostgreSQL"
    types = {
        pa.int64(): "bigint",
        pa.int32(): "integer",
        **dict.fromkeys([pa.int16(), pa.int8()], "smallint"),
        pa.float64(): "double precision",
        pa.bool_(): "boolean",
        pa.string(): "text",
        pa.binary(): "bytea",
        pa.date32(): "date",
        pa.time64("us"): "time without time zone",
        _NAIVE: "timestamp without time zone",
        _ZONED: "timestamp with time zone",
    }
    table_names = NameRules(str, longest=63)
    # Every table has the system's columns.
    column_names = NameRules(
        str, r"\x00|(?<=^[cx]m(?:in|ax))\Z|(?<=^ctid)\Z|(?<=^tableoid)\Z", 63
    )
    adds_keys_last = True  # which is several times faster
    most_columns = 1600
    longest_row = 8160

    def string(self, text: str) -> str:
        """Only after an E does a backslash mean the same under every server setting."""
        if "\\" not in text:
            return super().string(text)
        return "E" + super().string(text.replace("\\", "\\\\"))

    def type_name(self, field: pa.Field) -> str:
        name = self.spell(field.type)
        return re.sub(r"\(.*\)", "", name) if has_open_digits(field) else name

    def spell(self, data_type: pa.DataType) -> str:
        if is_array(data_type):
            return f"{self.spell(data_type.value_type)}[]"
        if pa.types.is_nested(data_type):
            return "jsonb"
        if pa.types.is_decimal(data_type):
            digits = f"({data_type.precision},{data_type.scale})"
            return "numeric" if data_type.precision == 38 else f"numeric{digits}"
        return super().spell(data_type)


def is_array(data_type: pa.DataType) -> bool:
    """PostgreSQL's arrays of arrays must be rectangular, so only flat lists are arrays."""
    return pa.types.is_list(data_type) and not pa.types.is_nested(data_type.value_type)


DIALECTS = {"sqlite": SQLite(), "duckdb": DuckDB(), "postgresql": PostgreSQL()}
