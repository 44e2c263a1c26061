"""The NamedTuple of each table: its Python names and annotations."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..plan.mapping import ColumnMapping
from ..plan.model import ColumnPlan, TablePlan
from ..runtime.tables import is_field_name
from .literals import literal

PYTHON_TYPES = {
    "string": "str",
    "xml": "str",
    "json": "str",
    "integer": "int",
    "decimal": "Decimal",
    "double": "float",
    "boolean": "bool",
    "date": "date",
    "time": "time",
    "datetime": "datetime",
    "binary": "bytes",
}
TUPLE_METHODS = ("count", "index")


@dataclass(frozen=True)
class RowField:
    name: str
    annotation: str
    note: str

    @property
    def hides_method(self) -> bool:
        return self.name in TUPLE_METHODS


@dataclass(frozen=True)
class RowType:
    name: str
    table: TablePlan
    fields: tuple[RowField, ...]
    hidden_types: frozenset[str]  # by fields of the same name, so they need an alias


def identifiers(names: list[str], reserved: Collection[str] = ()) -> list[str]:
    """Distinct field names. One that is fine already stays as it is."""
    taken = {*filter(is_field_name, names), *reserved}
    found: dict[str, None] = {}
    for name in names:
        if not is_field_name(name) or name in found or name in reserved:
            letters = unicodedata.normalize("NFKC", name)
            name = "".join(c if f"a{c}".isidentifier() else "_" for c in letters)
            name = name.lstrip("_")
            name = name if name.isidentifier() else f"n{name}"
            while name in taken or keyword.iskeyword(name):
                name += "_"
        taken.add(name)
        found[name] = None
    return list(found)


def annotation(column: ColumnPlan, hidden: Collection[str]) -> str:
    """`hidden` are the types that go by an alias here, as a field has their name."""

    def named(type_name: str) -> str:
        return f"_{type_name}" if type_name in hidden else type_name

    *containers, own = column.type.rstrip(">").split("<")
    spelled = named(PYTHON_TYPES[own.partition("(")[0]])
    if column.literals and "Literal" not in hidden:
        spelled = f"Literal[{', '.join(map(literal, column.literals))}]"
    mapping = column.mapping
    has_items = isinstance(mapping, ColumnMapping) and mapping.shape != "one"
    while containers:
        container = containers.pop()
        if has_items and column.has_null_items and not containers:
            spelled += " | None"
        keys = f"{named('str')}, " if container == "map" else ""
        spelled = f"{named('dict' if keys else 'list')}[{keys}{spelled}]"
    return f"{spelled} | None" if column.is_nullable else spelled


def row_type(name: str, table: TablePlan) -> RowType:
    names = identifiers([column.name for column in table.columns])
    hidden = frozenset(names) & {*PYTHON_TYPES.values(), "list", "dict", "Literal"}

    def field(name: str, column: ColumnPlan) -> RowField:
        paths = column.source.split(" | ")
        note = " | ".join(path.removeprefix(f"{table.source}/") for path in paths)
        return RowField(name, annotation(column, hidden), note)

    fields = tuple(map(field, names, table.columns))
    return RowType(name, table, fields, hidden - {"Literal"})


def class_name(table: TablePlan) -> str:
    words = re.findall(r"[^\W_]+", table.name)
    return "".join(word[0].upper() + word[1:] for word in words) + "Row"


def row_types(tables: Sequence[TablePlan]) -> list[RowType]:
    names = identifiers(list(map(class_name, tables)), reserved=["AnyRow", "RawRow"])
    return list(map(row_type, names, tables))
