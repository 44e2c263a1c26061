"""A load descriptor as data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal

from ..diagnostics import Place
from ..runtime.names import local_name, namespace_of
from ..schema.model import Attribute, Child, Element, Schema, SimpleType, Type, name_key


@dataclass(frozen=True)
class Name:
    """A test on an element's or attribute's name."""

    local: str  # `*` is any name
    namespace: str | None = None  # None leaves it to the schema

    def matches(self, name: str) -> bool:
        is_called = self.local in ("*", local_name(name))
        return is_called and self.namespace in (None, namespace_of(name))

    def roots_of(self, schema: Schema) -> list[Element]:
        """The global elements that it takes: of namesakes, the first of each version."""
        found: list[Element] = []
        for version in schema.versions:
            own = [root for name, root in version.roots.items() if self.matches(name)]
            found += own if self.local == "*" else own[:1]
        return found

    def children_of(self, types: Iterable[Type]) -> list[Child]:
        """The declared children that it takes; a head takes its substitution group."""
        key = name_key(self.local, self.namespace)
        return [child for each in types for child in each.children_called.get(key, ())]

    def attributes_of(self, types: Iterable[Type]) -> list[Attribute]:
        key = name_key(self.local, self.namespace)
        return [own for each in types for own in each.attributes_called.get(key, ())]


@dataclass(frozen=True)
class Target:
    """A value relative to an element: `Tp/Cd`, `@code`, `tag/@k` or `.`."""

    path: Path = ()
    attribute: Name | None = None


@dataclass(frozen=True)
class Equals:
    """The predicate `[target='value']`, or with no value, `[@a]`: any value will do."""

    target: Target
    value: str | None


@dataclass(frozen=True)
class Step:
    """One step of a path: a name and its predicates, such as `line[2]`."""

    name: Name
    predicates: tuple[int | Equals, ...] = ()


ANY_STEP = Step(Name("*"))
UP = Step(Name(".."))  # only at the start of a COLUMN's path

Path = tuple[Step, ...]
Node = tuple[Path, ...]  # the value of a NODE attribute: paths that are alternatives
HERE: Node = ((),)  # NODE="."

Names = Literal["snake"]
Meta = Literal["file", "position", "element", "namespace", "type", "present", "text"]


@dataclass(frozen=True)
class ColumnSpec:
    """A COLUMN: where its value is, seen from its row, and how that text is converted.

    Each field holds one attribute, as `settings` defines, and has its default where the
    attribute is left out. `<COLUMN NODE="customer/postcode"/>` in `orders` sets only
    `node`: `drafting.expand` then gives it a name, and the schema gives it a type.
    """

    node: Node = HERE
    attribute: Name | None = None
    name: str | None = None
    type: str | None = None  # lower case; of decimal(p,s), just "decimal"
    digits: tuple[int, int] | None = None  # p and s
    exact: bool = False  # TYPE was inferred, so values must be spelled as it needs
    places: int | None = None  # with `exact`: values are stored with this many, as 1.10
    is_list: bool | None = None
    pattern: str | None = None
    formats: tuple[str, ...] = ()
    zone: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    nulls: tuple[str, ...] = ()  # the texts that mean null
    default: str | None = None
    required: bool = False  # a null is an error
    optional: bool = False  # it is meant to be null for some valid inputs
    map_key: Target | None = None  # relative to the column's node
    meta: Meta | None = None
    undeclared: bool = False
    place: Place | None = None
    sampled: SimpleType | None = None  # of a drafted column: what its samples suggested
    # What fills it when writing, instead of the input. Reading ignores these.
    value: str | None = None
    count: str | None = None  # a table
    sum: str | None = None  # table/column

    def changed(self, **fields: Any) -> ColumnSpec:
        """As `dataclasses.replace`, which would take a third of the time of a draft."""
        column = object.__new__(ColumnSpec)
        vars(column).update(vars(self), **fields)
        return column


@dataclass(frozen=True)
class Row:
    """A ROW: the elements that each give a row, with its columns and child tables.

    It has a `node` or a `unit`, never both. In `orders`, `<ROW NODE="order" KEY="number">`
    makes a row of each order, and holds the table of its lines.
    """

    node: Node = HERE
    unit: Literal[1, 2, 3] | None = None
    key: str | None = None
    columns: tuple[ColumnSpec, ...] = ()
    # The TYPE of an empty COLUMNLIST. It stays set once the columns are expanded.
    takes_all: Literal["NODE", "ATTR", "BOTH"] | None = None
    tables: tuple[TableSpec, ...] = ()
    undeclared: bool = False
    group: bool = True
    place: Place | None = None


@dataclass(frozen=True)
class TableSpec:
    """A TABLE. Its rows are at `within`, `node` and `row.node`, one after another.

    With `ref`, it has no columns, and sends its rows to the table of that name.
    """

    row: Row
    within: Node = HERE  # the NODE of its TABLELIST
    node: Node = HERE
    name: str | None = None
    # From NAME="@attr". `name` then only tells it from the descriptor's other tables.
    name_attribute: Name | None = None
    # Its name is its parent's, which comes from the data, followed by this.
    name_suffix: str | None = None
    ref: str | None = None
    deletes: str | None = None  # under merge, each row names a KEY of this table
    place: Place | None = None


@dataclass(frozen=True)
class Descriptor:
    """An XMLLOADFORMAT or JSONLOADFORMAT: a tree of tables.

    It says only what its file says, and has not been checked against a schema. That of
    `orders` has one top-level table, `orders`, with the child table `lines`.
    """

    tables: tuple[TableSpec, ...]
    node: Node = HERE
    unmapped: Literal["skip", "warn", "error"] = "skip"
    place: Place | None = None
    namespace: str | None = None  # of the steps that have no prefix
    envelope: Node | None = None  # the document may stand below this path
    names: Names | None = None  # how automatic names are spelled
    # The prefixes that it declares, each with its namespace. A writer uses them.
    prefixes: tuple[tuple[str, str], ...] = field(default=(), compare=False)

    @property
    def has_empty_columnlist(self) -> bool:
        return any(table.row.takes_all for table in all_tables(self.tables))

    def with_columns(
        self, change: Callable[[TableSpec, ColumnSpec], ColumnSpec]
    ) -> Descriptor:
        """A copy in which `change` has been applied to every column."""

        def changed(table: TableSpec) -> TableSpec:
            columns = tuple(change(table, column) for column in table.row.columns)
            tables = tuple(map(changed, table.row.tables))
            return replace(
                table, row=replace(table.row, columns=columns, tables=tables)
            )

        return replace(self, tables=tuple(map(changed, self.tables)))


def all_tables(tables: Iterable[TableSpec]) -> Iterator[TableSpec]:
    for table in tables:
        yield table
        yield from all_tables(table.row.tables)


def paths_of(table: TableSpec, above: Node = HERE) -> Node:
    """The paths to its rows. `above` has those to the enclosing node."""
    ways = product(above, table.within, table.node, table.row.node)
    return tuple(sum(parts, ()) for parts in ways)


def row_paths(
    tables: Iterable[TableSpec], above: Node
) -> Iterator[tuple[Path, TableSpec]]:
    """Each table, before its children, with each whole path to its rows."""
    for table in tables:
        paths = paths_of(table, above)
        yield from ((path, table) for path in paths)
        yield from row_paths(table.row.tables, paths)


def path_from(row: Path, path: Path) -> Path:
    """Where a column's path leads from its row, once any `..` is taken."""
    climbs = path.count(UP)
    return row[: max(0, len(row) - climbs)] + path[climbs:]
