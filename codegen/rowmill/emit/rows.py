"""The NamedTuple of each table: its Python names and annotations."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..plan.model import ColumnPlan, TablePlan
from ..runtime.tables import is_field_name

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


def annotation(label: str, is_nullable: bool) -> str:
    outer, _, inner = label.removesuffix(">").partition("<")
    if outer in ("list", "map"):
        item = annotation(inner, is_nullable=True)
        own = f"list[{item}]" if outer == "list" else f"dict[str, {item}]"
    else:
        own = PYTHON_TYPES[outer.partition("(")[0]]
    return f"{own} | None" if is_nullable else own


def row_type(name: str, table: TablePlan) -> RowType:
    names = identifiers([column.name for column in table.columns])
    hidden = frozenset(names) & {*PYTHON_TYPES.values(), "list", "dict"}

    def field(name: str, column: ColumnPlan) -> RowField:
        spelled = annotation(column.type, column.is_nullable)
        for type_name in hidden:
            spelled = re.sub(rf"\b{type_name}\b", f"_{type_name}", spelled)
        paths = column.source.split(" | ")
        note = " | ".join(path.removeprefix(f"{table.source}/") for path in paths)
        return RowField(name, spelled, note)

    return RowType(name, table, tuple(map(field, names, table.columns)), hidden)


def class_name(table: TablePlan) -> str:
    words = re.findall(r"[^\W_]+", table.name)
    return "".join(word[0].upper() + word[1:] for word in words) + "Row"


def row_types(tables: Sequence[TablePlan]) -> list[RowType]:
    names = identifiers(list(map(class_name, tables)), reserved=["AnyRow", "RawRow"])
    return list(map(row_type, names, tables))
