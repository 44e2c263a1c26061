"""A stored descriptor, with the columns and tables that only a new draft has.

Nothing that is stored changes its name, place or type. Data that would need that is
still refused when it is read, since the descriptor has UNMAPPED="error".
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Generic, TypeVar

from ..descriptor.model import (
    HERE,
    UP,
    ColumnSpec,
    Descriptor,
    Name,
    Node,
    Path,
    Row,
    TableSpec,
    all_tables,
)
from ..descriptor.naming import DistinctNames, listed_name
from ..drafting.expand import paths_of
from .text.descriptor import TextColumn, TextDescriptor

D = TypeVar("D")
V = TypeVar("V")
GENERATED_COLUMNS = ("ID", "PARENT_ID", "PARENT_PATH")


def widened(stored: D, drafted: D) -> D:
    if isinstance(stored, Descriptor) and isinstance(drafted, Descriptor):
        if stored.unmapped == "error":
            tables = _Widening(stored).tables_with(drafted)
            return replace(stored, tables=tables)
    elif isinstance(stored, TextDescriptor) and isinstance(drafted, TextDescriptor):
        return _widened_text(stored, drafted)  # type: ignore[return-value]
    return stored


def shares_root(first: Descriptor, second: Descriptor) -> bool:
    one, other = (
        {path[0].name.local if path else "*" for path, _ in _rows(d.tables, d.node)}
        for d in (first, second)
    )
    is_other_namespace = len({first.namespace, second.namespace} - {None}) > 1
    return bool("*" in one | other or one & other) and not is_other_namespace


def changed_meaning(stored: D, new: D) -> str | None:
    """Says where a value would go to another column, or a column get another value."""
    old_places = dict(_places(stored))
    old_sources = {place: source for source, place in old_places.items()}
    for source, place in dict(_places(new)).items():
        if old_places.get(source, place) != place:
            return f"what is stored in {old_places[source]} would go to {place}"
        if old_sources.get(place, source) != source:
            return f"{place} would hold other values than it does"
    return None


def _places(descriptor: object) -> Iterator[tuple[object, str]]:
    """Where each column finds its value, and its table and name."""
    if isinstance(descriptor, TextDescriptor):
        for own in descriptor.tables:
            for each in own.columns:
                source = (
                    own.name,
                    _field_of(each),
                    each.shared.pattern,
                    each.shared.meta,
                )
                yield source, f"{own.name or 'records'}.{each.shared.name}"
    elif isinstance(descriptor, Descriptor):
        for path, table in _rows(descriptor.tables, descriptor.node):
            for c in table.row.columns:
                steps = tuple(step.name.local for step in _joined(path, c.node[0]))
                yield (steps, c.attribute, c.meta), f"{table.name}.{c.name}"


def _rows(tables: Iterable[TableSpec], above: Node) -> Iterator[tuple[Path, TableSpec]]:
    """Each table, before its children, with each whole path to its rows."""
    for table in tables:
        paths = tuple(start + path for start in above for path in paths_of(table))
        yield from ((path, table) for path in paths)
        yield from _rows(table.row.tables, paths)


def _joined(row: Path, path: Path) -> Path:
    climbs = path.count(UP)
    return row[: len(row) - climbs] + path[climbs:]


def _agree(stored: Name | None, drafted: Name | None) -> bool:
    if stored is None or drafted is None:
        return stored is drafted
    if stored.local == "*":
        return stored.namespace in (None, drafted.namespace)
    return stored.local == drafted.local and drafted.namespace in (
        None,
        stored.namespace,
    )


class _ByPath(Generic[V]):
    """A tree of values, in which `*` stands for any step."""

    def __init__(self) -> None:
        self.values: list[V] = []
        self.below: dict[str, dict[Name, _ByPath[V]]] = defaultdict(dict)

    def add(self, path: Path, value: V) -> None:
        tree = self
        for step in path:
            tree = tree.below[step.name.local].setdefault(step.name, _ByPath())
        tree.values.append(value)

    def along(self, path: Path) -> list[list[_ByPath[V]]]:
        """What it has at each start of the path, from the empty one to the whole."""
        levels = [[self]]
        for step in path:
            levels.append(
                [
                    inner
                    for tree in levels[-1]
                    for local in (step.name.local, "*")
                    for name, inner in tree.below.get(local, {}).items()
                    if _agree(name, step.name)
                ]
            )
        return levels


class _Widening:
    """Adds to a stored XML or JSON descriptor what only a new draft takes."""

    def __init__(self, stored: Descriptor) -> None:
        self.stored = stored
        self.tree = _ByPath[TableSpec | ColumnSpec]()
        self.row_paths: dict[str | None, Path] = {}
        self.names = DistinctNames()
        for path, table in _rows(stored.tables, stored.node):
            self.tree.add(path, table)
            if not table.ref:
                self.row_paths.setdefault(table.name, path)
                self.names.take(table.name or "")
            for column in table.row.columns:
                for node in column.node:
                    self.tree.add(_joined(path, node), column)
        # By the id of the stored table that gets them, or of None for the descriptor.
        self.new_columns: dict[int, list[ColumnSpec]] = defaultdict(list)
        self.new_tables: dict[int, list[TableSpec]] = defaultdict(list)
        self.redrafted: dict[int, ColumnSpec] = (
            {}
        )  # by the id of the same stored column
        self.stored_names: dict[str | None, str | None] = {}  # of the draft's tables

    def tables_with(self, drafted: Descriptor) -> tuple[TableSpec, ...]:
        self.take(drafted.tables, drafted.node)
        return self.extended(self.stored.tables, None)

    def unrolled(self, path: Path) -> Path:
        """A path that leads through REFs, as the path within the table they refer to."""
        for _ in path:
            table, rest = self.holder(path)
            if table and table.ref in self.row_paths:
                path = self.row_paths[table.ref] + rest
        return path

    def holder(self, path: Path) -> tuple[TableSpec | None, Path]:
        """The innermost stored table on the way to a path, and the rest of the way."""
        for depth, trees in reversed(list(enumerate(self.tree.along(path)))):
            for value in (value for tree in trees for value in reversed(tree.values)):
                if isinstance(value, TableSpec):
                    return value, path[depth:]
        return None, path[len(self.stored.node[0]) :]

    def column_taking(self, path: Path, column: ColumnSpec | None) -> ColumnSpec | None:
        """The stored column that has this value, alone or within markup or a map."""
        for depth, trees in enumerate(self.tree.along(path)):
            for stored in (value for tree in trees for value in tree.values):
                if isinstance(stored, ColumnSpec) and (
                    stored.type in ("xml", "json")
                    or stored.map_key
                    or (
                        column
                        and depth == len(path)
                        and stored.meta == column.meta
                        and _agree(stored.attribute, column.attribute)
                    )
                ):
                    return stored
        return None

    def take(self, tables: Iterable[TableSpec], above: Node) -> None:
        for table in tables:
            paths = tuple(start + path for start in above for path in paths_of(table))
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
        self.new_tables[id(holder)].append(
            replace(table, row=row, within=HERE, node=HERE)
        )

    def take_columns(self, table: TableSpec, row: Path) -> None:
        without_table = []
        for column in table.row.columns:
            paths = [self.unrolled(_joined(row, node)) for node in column.node]
            holder, rest = self.holder(paths[0])
            says_more = column.meta in (None, "type") or (
                column.meta == "present" and rest
            )
            taking = [
                stored for path in paths if (stored := self.column_taking(path, column))
            ]
            self.redrafted |= {id(stored): column for stored in taking}
            if taking or not says_more:
                continue
            if holder:
                node = tuple(self.holder(path)[1] for path in paths)
                moved = replace(column, node=node)
                if node != column.node:
                    moved = replace(moved, name=listed_name(moved, [holder.name or ""]))
                self.new_columns[id(holder)].append(moved)
            elif not column.meta:
                without_table.append(column)
        if without_table:
            own = replace(table, row=Row(columns=tuple(without_table)))
            self.add_table(None, own, (self.holder(row)[1],))

    def extended(
        self, tables: Iterable[TableSpec], holder: TableSpec | None
    ) -> tuple[TableSpec, ...]:
        added = self.renamed(self.new_tables[id(holder)])
        return (*map(self.extended_table, tables), *added)

    def extended_table(self, table: TableSpec) -> TableSpec:
        columns = tuple(
            _with_places_of(self.redrafted.get(id(c)), c) for c in table.row.columns
        )
        names = _names_beside(columns)
        columns += tuple(
            replace(column, name=names.first_free(column.name or ""))
            for column in self.new_columns[id(table)]
        )
        tables = self.extended(table.row.tables, table)
        return replace(table, row=replace(table.row, columns=columns, tables=tables))

    def renamed(self, tables: Iterable[TableSpec]) -> tuple[TableSpec, ...]:
        """Drafted tables under their stored names, without any REF to a missing table."""
        names = self.stored_names
        return tuple(
            (
                replace(t, ref=names[t.ref])
                if t.ref
                else replace(
                    t,
                    name=names[t.name],
                    row=replace(t.row, tables=self.renamed(t.row.tables)),
                )
            )
            for t in tables
            if not t.ref or t.ref in names
        )


def _with_places_of(drafted: ColumnSpec | None, stored: ColumnSpec) -> ColumnSpec:
    """An inferred decimal is stored as these inputs write it, be that 1.10 or 5.5."""
    is_inferred = stored.exact and stored.type == "decimal"
    if is_inferred and drafted and drafted.type in ("decimal", "integer"):
        return replace(stored, places=drafted.places)
    return stored


def _names_beside(columns: Iterable[ColumnSpec]) -> DistinctNames:
    names = DistinctNames()
    for name in (*GENERATED_COLUMNS, *(column.name for column in columns)):
        names.take(name or "")
    return names


def _field_of(column: TextColumn) -> object:
    return column.field, column.index, column.tag, column.span


def _widened_text(stored: TextDescriptor, drafted: TextDescriptor) -> TextDescriptor:
    """A field that only one of the two has need not be in every header."""
    table, new = stored.tables[0], drafted.tables[0]
    # These inputs may have title lines, where the earlier ones had none.
    fields = replace(table.fields, titles=new.fields.titles)
    if stored.tables[1:] or stored.unmapped != "error" or fields != new.fields:
        return stored

    def as_optional(column: TextColumn) -> TextColumn:
        return replace(column, optional=table.fields.header and bool(column.field))

    old = set(map(_field_of, table.columns))
    always = {_field_of(column) for column in new.columns if not column.optional}
    columns = [c if _field_of(c) in always else as_optional(c) for c in table.columns]
    redrafted = {_field_of(column): column.shared for column in new.columns}
    columns = [
        replace(c, shared=_with_places_of(redrafted.get(_field_of(c)), c.shared))
        for c in columns
    ]
    names = _names_beside(column.shared for column in columns)
    for column in new.columns:
        if _field_of(column) not in old:
            name = names.first_free(column.shared.name or "")
            columns.append(
                as_optional(replace(column, shared=replace(column.shared, name=name)))
            )
    table = replace(table, fields=fields, columns=tuple(columns))
    return replace(stored, tables=(table,))
