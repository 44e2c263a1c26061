"""A stored descriptor, with the columns and tables that only a new draft has.

Nothing that is stored changes its name, place or type. Data that would need that is
still refused when it is read, since the descriptor has UNMAPPED="error".
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from ..descriptor.model import (
    HERE,
    ColumnSpec,
    Descriptor,
    Name,
    Node,
    Path,
    Row,
    TableSpec,
    all_tables,
    path_from,
    paths_of,
    row_paths,
)
from ..descriptor.naming import DistinctNames, style_of

C = TypeVar("C", bound=ColumnSpec)
GENERATED_COLUMNS = ("ID", "PARENT_ID", "PARENT_PATH")


def extended(stored: Descriptor, drafted: Descriptor) -> Descriptor:
    if stored.unmapped != "error":
        return stored
    extension = _Extension(stored)
    extension.take(drafted.tables, drafted.node)
    return replace(
        stored,
        tables=extension.extended(stored.tables, None),
        envelope=drafted.envelope or stored.envelope,
    )


def shares_root(first: Descriptor, second: Descriptor) -> bool:
    one, other = (
        {path[0].name.local if path else "*" for path, _ in row_paths(d.tables, d.node)}
        for d in (first, second)
    )
    is_other_namespace = len({first.namespace, second.namespace} - {None}) > 1
    return bool("*" in one | other or one & other) and not is_other_namespace


def _agree(stored: Name | None, drafted: Name | None) -> bool:
    if stored is None or drafted is None:
        return stored is drafted
    if stored.local == "*":
        return stored.namespace in (None, drafted.namespace)
    is_in_namespace = drafted.namespace in (None, stored.namespace)
    return stored.local == drafted.local and is_in_namespace


class _ByPath:
    """The stored tables and columns in a tree of steps, in which `*` is any step."""

    def __init__(self) -> None:
        self.tables: list[TableSpec] = []
        self.columns: list[ColumnSpec] = []
        self.below: dict[str, dict[Name, _ByPath]] = defaultdict(dict)

    def at(self, path: Path) -> _ByPath:
        tree = self
        for step in path:
            tree = tree.below[step.name.local].setdefault(step.name, _ByPath())
        return tree

    def matching(self, test: Name) -> list[_ByPath]:
        trees = [*self.below[test.local].items(), *self.below["*"].items()]
        return [tree for name, tree in trees if _agree(name, test)]

    def along(self, path: Path) -> list[list[_ByPath]]:
        """What it has at each start of the path, from the empty one to the whole."""
        levels = [[self]]
        for step in path:
            levels.append([t for tree in levels[-1] for t in tree.matching(step.name)])
        return levels


class _Extension:
    """Adds to a stored XML or JSON descriptor what only a new draft takes."""

    def __init__(self, stored: Descriptor) -> None:
        self.stored = stored
        self.tree = _ByPath()
        self.homes: dict[str | None, Path] = {}  # each table's own path
        self.names = DistinctNames()
        for path, table in row_paths(stored.tables, stored.node):
            self.tree.at(path).tables.append(table)
            if not table.ref:
                self.homes.setdefault(table.name, path)
                self.names.take(table.name or "")
            for column in table.row.columns:
                for node in column.node:
                    self.tree.at(path_from(path, node)).columns.append(column)
        # By the id of the stored table that gets them, or of None for the descriptor.
        self.new_columns: dict[int, list[ColumnSpec]] = defaultdict(list)
        self.new_tables: dict[int, list[TableSpec]] = defaultdict(list)
        self.redrafted: dict[int, ColumnSpec] = {}  # by the id of a stored column
        self.stored_names: dict[str | None, str | None] = {}  # of the draft's tables

    def unrolled(self, path: Path) -> Path:
        """A path that leads through REFs, as the path within the table they refer to."""
        for _ in path:
            table, rest = self.holder(path)
            if table and table.ref in self.homes:
                path = self.homes[table.ref] + rest
        return path

    def holder(self, path: Path) -> tuple[TableSpec | None, Path]:
        """The innermost stored table on the way to a path, and the rest of the way."""
        for depth, trees in reversed(list(enumerate(self.tree.along(path)))):
            for tree in trees:
                if tree.tables:
                    return tree.tables[-1], path[depth:]
        return None, path[len(self.stored.node[0]) :]

    def column_taking(self, path: Path, column: ColumnSpec | None) -> ColumnSpec | None:
        """The stored column that has this value, alone or within markup or a map."""
        for depth, trees in enumerate(self.tree.along(path)):
            for stored in (each for tree in trees for each in tree.columns):
                if stored.type in ("xml", "json") or stored.map_key:
                    return stored
                if not column or depth < len(path):
                    continue
                # An element's text has one column, with or without META="text".
                metas = {stored.meta or "text", column.meta or "text"}
                if len(metas) == 1 and _agree(stored.attribute, column.attribute):
                    return stored
        return None

    def take(self, tables: Iterable[TableSpec], above: Node) -> None:
        for table in tables:
            paths = paths_of(table, above)
            places = list(map(self.unrolled, paths))
            if any(self.column_taking(path, None) for path in places):
                continue
            holder, rest = self.holder(places[0])
            if any(self.tree.along(path)[-1] for path in places):
                if holder and not rest:
                    self.stored_names[table.name] = holder.name
                self.take_columns(table, paths[0])
                self.take(table.row.tables, paths)
            else:
                rests = dict.fromkeys(self.holder(path)[1] for path in places)
                self.add_table(holder, table, tuple(rests))

    def add_table(self, holder: TableSpec | None, table: TableSpec, node: Node) -> None:
        for each in all_tables([table]):
            if not each.ref:
                self.stored_names[each.name] = self.names.first_free(each.name or "")
        row = replace(table.row, node=node)
        moved = replace(table, row=row, within=HERE, node=HERE)
        self.new_tables[id(holder)].append(moved)

    def take_columns(self, table: TableSpec, row: Path) -> None:
        without_table = []
        for column in table.row.columns:
            paths = [self.unrolled(path_from(row, node)) for node in column.node]
            holder, rest = self.holder(paths[0])
            is_value = column.meta in (None, "text", "type")
            says_more = is_value or (column.meta == "present" and rest)
            taking = [*filter(None, (self.column_taking(p, column) for p in paths))]
            self.redrafted |= {id(stored): column for stored in taking}
            if taking or not says_more:
                continue
            if holder:
                node = tuple(self.holder(path)[1] for path in paths)
                moved = replace(column, node=node)
                if node != column.node:
                    name = style_of(self.stored.names).listed(
                        moved, [holder.name or ""]
                    )
                    moved = replace(moved, name=name)
                self.new_columns[id(holder)].append(moved)
            elif not column.meta:
                without_table.append(column)
        if without_table:
            own = replace(table, row=Row(columns=tuple(without_table)))
            self.add_table(None, own, (self.holder(row)[1],))

    def extended(
        self, tables: Iterable[TableSpec], holder: TableSpec | None
    ) -> tuple[TableSpec, ...]:
        """The stored tables with all that they gain, and then their holder's new ones."""
        found = []
        for table in tables:
            row = table.row
            pairs = ((c, self.redrafted.get(id(c))) for c in row.columns)
            columns = tuple(merged_columns(pairs, self.new_columns[id(table)]))
            row = replace(row, columns=columns, tables=self.extended(row.tables, table))
            found.append(replace(table, row=row))
        return (*found, *self.renamed(self.new_tables[id(holder)]))

    def renamed(self, tables: Iterable[TableSpec]) -> Iterator[TableSpec]:
        """Drafted tables under their stored names, without any REF to a missing table."""
        for table in tables:
            if not table.ref:
                row = replace(table.row, tables=tuple(self.renamed(table.row.tables)))
                yield replace(table, name=self.stored_names[table.name], row=row)
            elif table.ref in self.stored_names:
                yield replace(table, ref=self.stored_names[table.ref])


def merged_columns(
    stored: Iterable[tuple[C, ColumnSpec | None]], added: Iterable[C]
) -> Iterator[C]:
    """The stored columns, each given with its new draft; then the others, with free names."""
    names = DistinctNames()
    for name in GENERATED_COLUMNS:
        names.take(name)
    for column, drafted in stored:
        names.take(column.name or "")
        is_inferred = column.exact and column.type == "decimal"
        if is_inferred and drafted and drafted.type == "decimal":
            column = _with_spelling_of(drafted, column)
        yield column
    yield from (replace(c, name=names.first_free(c.name or "")) for c in added)


def _with_spelling_of(drafted: ColumnSpec, stored: C) -> C:
    """A stored decimal column that has the places of these inputs, and their thousands too."""
    if drafted.decimal != stored.decimal:
        return stored
    thousands = stored.thousands or drafted.thousands
    return replace(stored, places=drafted.places, thousands=thousands)
