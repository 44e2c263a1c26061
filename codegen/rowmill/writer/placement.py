"""Puts each table and column of a descriptor on the tree of output elements."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from operator import attrgetter

from ..descriptor.model import (
    ANY_STEP,
    HERE,
    ColumnSpec,
    Descriptor,
    Path,
    TableSpec,
    all_tables,
)
from ..diagnostics import Place, suggest
from ..plan.mapping import ColumnMapping
from ..plan.model import TablePlan
from ..runtime.conversion import value_types
from ..runtime.conversion.values import Conversion
from ..runtime.writing.write_plan import Aggregate, InputColumn
from ..runtime.xml.canonical import Canonical
from ..schema.model import types_of
from .output_tree import OutputNode, OutputTree

FIELD_OF_META = {"element": "name_column", "type": "type_column", "present": "present"}


@dataclass(eq=False)
class PlacedTable:
    """A TABLE with its place in the output tree, and the columns that it takes."""

    table: TableSpec
    plan: TablePlan
    parent: PlacedTable | None
    row: OutputNode
    anchor: OutputNode  # written once a row: `row`, or an ancestor that repeats for it
    repeats: bool
    path: str  # from the parent's row
    host: PlacedTable | None = None  # if it is a header, the table whose rows carry it
    inputs: list[InputColumn] = field(default_factory=list)
    aggregates: list[Aggregate] = field(default_factory=list)
    position: str = ""

    @property
    def name(self) -> str:
        return self.plan.name


class Placement:
    """The placed tables, parents first. `make_write_plan` runs its steps in order."""

    def __init__(
        self, tree: OutputTree, plans: Sequence[TablePlan], prefix: str
    ) -> None:
        self.tree = tree
        self.report = tree.report
        self.plans = {plan.name.removeprefix(prefix): plan for plan in plans}
        self.tables: list[PlacedTable] = []
        # The nodes that columns use, in the descriptor's order.
        self.touched: dict[OutputNode, None] = {}
        self.joined: dict[str | None, TableSpec] = {}  # see `place_tables`

    def refuse(self, message: str, place: Place | None, hint: str = "") -> None:
        self.report.error("cannot-write", message, place, hint)

    def place_tables(self, descriptor: Descriptor) -> None:
        """Place every table.

        A REF that leads to the very elements of a top-level table only joins them to
        the row around them. That table is placed where the REF is, as a child table.
        """
        targets = {table.ref for table in all_tables(descriptor.tables)}
        for table in descriptor.tables:
            name = table.name
            if name and name in targets and not self.plans[name].is_shared:
                self.joined[table.name] = table
        for table in descriptor.tables:
            if table not in self.joined.values():
                self.place_table(table, descriptor.node[0], None, False)
        if len(self.tree.document.children) > 1:
            self.refuse(
                "a document has one root element, and these tables have several",
                descriptor.place,
                "choose one with --root",
            )
        self.report.stop_on_errors()

    def place_table(
        self, table: TableSpec, lead: Path, parent: PlacedTable | None, undeclared: bool
    ) -> None:
        row, tree = table.row, self.tree
        if row.unit in (2, 3) or table.name_attribute:
            from_data = "a table that is named from the data"
            what = from_data if table.name_attribute else f"UNIT {row.unit}"
            self.refuse(
                f"{what} can be read, but not written",
                table.place,
                "give the TABLE a NAME, and its ROW a NODE",
            )
            return
        path = lead + table.within[0] + table.node[0] + row.node[0]
        table = self.joined.get(table.ref, table)
        undeclared |= row.undeclared or table.row.undeclared
        start = parent.row if parent else tree.document
        if row.unit and not path:
            path = (ANY_STEP,)
        node = tree.at(start, path, row.place, undeclared)
        chain = list(node.lineage())[: len(node.resolved) - len(start.resolved)]
        plan = self.plans[table.ref or table.name or ""]
        repeating = [each for each in chain if tree.may_repeat(each)]

        anchor = repeating[0] if repeating and not plan.is_shared else node
        for each in chain[: chain.index(anchor)] if chain else ():
            each.is_forced = True
        if plan.is_shared and node.resolved[-1].predicates:
            self.refuse(
                "a table that REF shares cannot be written with a predicate", row.place
            )
        names = "/".join(each.test.local for each in reversed(chain))
        placed = PlacedTable(table, plan, parent, node, anchor, bool(repeating), names)
        self.tables.append(placed)
        for child in table.row.tables:
            self.place_table(child, (), placed, undeclared)

    def children_of(self, parent: PlacedTable | None) -> list[PlacedTable]:
        return [t for t in self.tables if t.parent is parent and not t.host]

    def attach_headers(self) -> None:
        """Let flat rows carry each header: a table beside another that has one row."""
        for placed in reversed(self.tables):
            if placed.repeats or placed.plan.is_shared or self.children_of(placed):
                continue
            others = [s for s in self.children_of(placed.parent) if s is not placed]
            if others or (placed.parent and placed.row is placed.parent.row):
                placed.host = placed.parent or max(others, key=attrgetter("repeats"))

    def anchor_tables(self) -> None:
        """Give each table its anchor, and refuse tables that overlap."""
        for placed in self.tables:
            if placed.host:
                continue
            if placed.anchor.table:
                self.refuse(
                    f"two tables would each write {placed.anchor}",
                    placed.table.place,
                    "tell them apart with a predicate, or make them one",
                )
            placed.anchor.table = placed.table
        self.by_table = {id(placed.table): placed for placed in self.tables}
        for placed in self.tables:
            outer = self.outer(placed)
            # A top-level table needs no join to a row that the document has only once.
            around = outer.anchor.lineage() if outer else ()
            is_free = not (placed.parent or any(map(self.tree.may_repeat, around)))
            if not (placed.host or outer is placed.parent or is_free):
                self.refuse(
                    f"the rows of {placed.name} lie within those of another table",
                    placed.table.place,
                    "make its TABLE a child of that one",
                )
        self.report.stop_on_errors()

    def owner(self, node: OutputNode | None) -> PlacedTable | None:
        return self.by_table[id(node.owner)] if node and node.owner else None

    def outer(self, placed: PlacedTable) -> PlacedTable | None:
        return self.owner(placed.anchor.parent)

    def tables_between(
        self, placed: PlacedTable | None, owner: PlacedTable | None
    ) -> list[PlacedTable] | None:
        """The tables from `placed` up to `owner`, or None if no value can pass up."""
        chain = []
        while placed is not owner:
            if placed is None or placed.plan.is_shared:
                return None
            chain.append(placed)
            placed = self.outer(placed)
        return chain

    def place_columns(self) -> None:
        for placed in self.tables:
            mappings = {column.name: column.mapping for column in placed.plan.columns}
            for column in placed.table.row.columns:
                mapping = mappings[column.name or ""]
                assert isinstance(mapping, ColumnMapping)
                self.place_column(column, mapping, placed)

    def place_column(
        self, column: ColumnSpec, mapping: ColumnMapping, placed: PlacedTable
    ) -> None:
        name, conversion, host = mapping.name, mapping.conversion, carrier(placed)
        is_map = mapping.shape == "one" and conversion.kind is value_types.ATTRIBUTES
        input_ = InputColumn(
            name,
            Conversion(conversion.kind, is_list=conversion.is_list),
            "map" if is_map else mapping.shape,
            value=column.value,
            is_required=(column.required or name in placed.plan.unique)
            and column.default is None,
        )
        if column.meta == "namespace":
            self.refuse(
                'META="namespace" is only read: an element is written in the namespace'
                " that the schema or its path gives it",
                column.place,
                "remove the COLUMN from the descriptor for writing",
            )
        if column.meta in ("file", "position", "namespace"):
            is_here = column.node == HERE and placed.row is placed.anchor
            is_own = column.meta == "position" and is_here and host is placed
            host.position = name if is_own else host.position
            input_ = input_._replace(role="position" if is_own else "ignored")
            host.inputs.append(input_)
            return
        node = self.tree.at(placed.row, column.node[0], column.place, column.undeclared)
        self.touched |= dict.fromkeys(node.lineage())
        owner, key = self.owner(node), name
        if column.count or column.sum:
            input_ = input_._replace(role="total")
            key = self.total(column, placed, owner)
        elif (chain := self.tables_between(host, owner)) is None:
            self.refuse(
                f"{node} is written by the rows of another table",
                column.place,
                "move the COLUMN to that table",
            )
        elif chain:
            key = f"{host.name}/{name}"
            for each in chain:
                each.aggregates.append(
                    Aggregate(key, "same", name if each is host else key)
                )
        part = template_field(column, conversion, node)
        if part == "present" or column.type == "json":
            input_ = input_._replace(role="present" if part else "json")
        if input_.is_required and input_.is_read and host is not placed:
            # A header's element may be absent, and its columns are then null.
            if owner is self.owner(placed.row):
                placed.row.required.append(input_._replace(name=key))
            input_ = input_._replace(is_required=False)
        host.inputs.append(input_)
        if part in node.columns:
            self.refuse(f"another COLUMN says the same of {node}", column.place)
        elif part:
            node.columns[part] = key
        else:
            steps = tuple(s for s in conversion.steps if not isinstance(s, Canonical))
            own = Conversion(
                conversion.kind,
                conversion.whitespace,
                steps,
                conversion.default,
                conversion.is_list,
            )
            self.tree.fill(node, column.attribute, key, conversion=own)
        if mapping.shape != "one":
            self.repeat(column, node, key)

    def repeat(self, column: ColumnSpec, node: OutputNode, key: str) -> None:
        """Make the nearest element that can repeat do so for a list or map column."""
        chain = list(takewhile(lambda s: s.parent and not s.table, node.lineage()))
        if not chain:
            self.refuse(
                "a list or a map needs an element of its own to repeat", column.place
            )
            return
        item = next(filter(self.tree.may_repeat, chain), node)
        (item.maps if column.map_key else item.lists).append(key)
        if column.map_key:
            key_node = self.tree.at(
                node, column.map_key.path, column.place, column.undeclared
            )
            self.tree.fill(key_node, column.map_key.attribute, f"{key} key")

    def total(
        self, column: ColumnSpec, placed: PlacedTable, owner: PlacedTable | None
    ) -> str:
        """The name under which COUNT or SUM reaches the row that writes it."""
        key = f"{placed.name}/{column.name}"
        choices = {
            name.casefold(): (name, each, own)
            for each in self.tables
            if not (each.host or each.table.ref)
            for own in (scalar_columns(each) if column.sum else [""])
            for name in [f"{each.table.name}/{own}" if own else each.table.name or ""]
        }
        wanted = column.sum or column.count or ""
        if wanted.casefold() not in choices:
            what = "SUM names no table/column" if column.sum else "COUNT names no table"
            hint = suggest(wanted, (name for name, _, _ in choices.values()))
            self.refuse(f"{what}: {wanted}", column.place, hint)
            return key
        _, source, own = choices[wanted.casefold()]
        if not (chain := self.tables_between(source, owner)):
            self.refuse(
                "COUNT and SUM take a table within this ROW, and not one that REF shares",
                column.place,
            )
            return key
        source.aggregates.append(Aggregate(key, "sum" if own else "count", own))
        for each in chain[1:]:
            each.aggregates.append(Aggregate(key, "sum" if own else "counts", key))
        return key

    def check_overlaps(self) -> None:
        """Refuse other data within an element that is an xml column or a list's item."""
        inputs = (column for placed in self.tables for column in placed.inputs)
        constants = {column.name for column in inputs if column.value is not None}
        for node in self.tree.document.below():
            if not (node.lists or node.maps or "markup" in node.columns):
                continue
            inner = list(node.below())
            if "markup" in node.columns and any(not each.is_forced for each in inner):
                self.refuse(
                    f"{node} is written whole from {node.columns['markup']}, so nothing else can fill it",
                    node.place,
                )
            if not (node.lists or node.maps):
                continue
            map_keys = (f"{key} key" for key in node.maps)
            own = {*node.lists, *node.maps, *map_keys, *constants}
            others = [
                k for each in (node, *inner) for k in keys_at(each) if k not in own
            ]
            others += [each.table.name or "" for each in inner if each.table]
            if others:
                self.refuse(
                    f"{node} repeats for the items of a list, which {others[0]} is not a part of",
                    node.place,
                    "give the element a TABLE",
                )


def carrier(placed: PlacedTable) -> PlacedTable:
    return carrier(placed.host) if placed.host else placed


def scalar_columns(placed: PlacedTable) -> list[str]:
    """The names of the columns that SUM can add."""
    computed = {c.name for c in placed.table.row.columns if c.count or c.sum or c.meta}
    mappings = (c.mapping for c in placed.plan.columns if c.name not in computed)
    return [
        m.name for m in mappings if isinstance(m, ColumnMapping) and m.shape == "one"
    ]


def keys_at(node: OutputNode) -> Iterator[str]:
    yield from node.columns.values()
    for source in filter(None, (node.text, *node.attributes.values())):
        yield from source.columns


def template_field(column: ColumnSpec, conversion: Conversion, node: OutputNode) -> str:
    """The field of ElementTemplate for this column, or "" for a text or an attribute."""
    if column.meta:
        return FIELD_OF_META.get(column.meta, "")
    if column.attribute:
        return "other_attributes" if column.attribute.local == "*" else ""
    types = types_of(node.elements)
    is_flag = types and not any(type_.may_hold_text for type_ in types)
    if is_flag and conversion.kind is value_types.BOOLEAN and not column.undeclared:
        return "present"
    return "markup" if column.type == "xml" else ""
