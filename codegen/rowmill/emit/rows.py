"""The NamedTuples of each table's rows and records: their Python names and annotations."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from textwrap import wrap

from ..plan.mapping import ColumnMapping
from ..plan.model import ColumnPlan, TablePlan
from ..runtime.rows.nesting import Nesting, field_names, nestings_of
from ..runtime.tables import Table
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
    comment: tuple[str, ...] = ()  # the lines of its docstring

    @property
    def hides_method(self) -> bool:
        return self.name in TUPLE_METHODS


@dataclass(frozen=True)
class RowType:
    name: str
    table: TablePlan
    fields: tuple[RowField, ...]
    hidden_types: frozenset[str]  # by fields of the same name, so they need an alias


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


def hidden_by(names: list[str]) -> frozenset[str]:
    """The types that fields of these names would hide."""
    return frozenset(names) & {*PYTHON_TYPES.values(), "list", "dict", "Literal"}


def row_type(name: str, table: TablePlan) -> RowType:
    names = field_names([column.name for column in table.columns])
    hidden = hidden_by(names)

    def field(name: str, column: ColumnPlan) -> RowField:
        paths = column.source.split(" | ")
        note = " | ".join(path.removeprefix(f"{table.source}/") for path in paths)
        return RowField(
            name, annotation(column, hidden), note, tuple(wrap(column.comment, 78))
        )

    fields = tuple(map(field, names, table.columns))
    return RowType(name, table, fields, hidden - {"Literal"})


def class_name(table: TablePlan) -> str:
    words = re.findall(r"[^\W_]+", table.name)
    return "".join(word[0].upper() + word[1:] for word in words) + "Row"


def row_types(tables: Sequence[TablePlan]) -> list[RowType]:
    names = field_names(list(map(class_name, tables)), reserved=["AnyRow", "RawRow"])
    return list(map(row_type, names, tables))


def record_types(rows: Sequence[RowType], reserved: Collection[str]) -> list[RowType]:
    """The nested form of each row type. No class gets a name in `reserved`."""
    nestings = nestings_of([keys_and_columns(row.table) for row in rows])
    # Within a class, a field would hide a type of the same name.
    hiding = {name for nesting in nestings.values() for name in nesting.names}
    wishes = [class_name(row.table).removesuffix("Row") + "Record" for row in rows]
    taken = {*reserved, *hiding, *(row.name for row in rows)}
    classes = dict(zip(nestings, field_names(wishes, taken), strict=True))
    return [record_type(row.table, nestings[row.table.name], classes) for row in rows]


def keys_and_columns(plan: TablePlan) -> Table:
    parts = plan.names, plan.types, plan.key, plan.parent, plan.joins
    return Table(plan.name, tuple, *parts, is_key_generated=plan.is_key_generated)


def record_type(
    table: TablePlan, nesting: Nesting, classes: Mapping[str, str]
) -> RowType:
    names, kept = field_names(nesting.names), set(nesting.columns)
    hidden = hidden_by(names)
    annotations = [annotation(c, hidden) for c in table.columns if c.name in kept]
    list_ = "_list" if "list" in hidden else "list"
    annotations += (f"{list_}[{literal(classes[child])}]" for child in nesting.lists)
    fields = tuple(RowField(*each, "") for each in zip(names, annotations, strict=True))
    return RowType(classes[table.name], table, fields, hidden - {"Literal"})
