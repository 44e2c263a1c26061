"""Gives every table and column its name, and every empty COLUMNLIST its columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..descriptor.model import (
    HERE,
    UP,
    Descriptor,
    Name,
    Node,
    Path,
    Row,
    TableSpec,
    all_tables,
    paths_of,
)
from ..descriptor.naming import DistinctNames, style_of
from ..diagnostics import Report
from ..schema.model import Element, Schema, by_version, types_of
from .children import ChildIndex, labels_of
from .columns import ColumnDrafter
from .namespaces import in_own_namespace
from .samples import Sample, SampledPath
from .tables import TableDrafter, TableNamer
from .tree import TreeStart, draft_tree


def expand(
    descriptor: Descriptor, schema: Schema | None, sample: Sample | None, report: Report
) -> Descriptor:
    """The descriptor with nothing left implicit. Planning reports any unknown path."""
    descriptor = in_own_namespace(descriptor)
    tables, names = with_all_names(descriptor, report)
    expander = _Expander(schema, sample, names, report)
    expander.locate(tables, descriptor.node)
    return replace(descriptor, tables=tuple(expander.fill(table) for table in tables))


def with_all_names(
    descriptor: Descriptor, report: Report
) -> tuple[tuple[TableSpec, ...], DistinctNames]:
    """Its tables and their listed columns, named; and the table names that are taken."""
    style = style_of(descriptor.names)
    names = DistinctNames(style)
    for table in all_tables(descriptor.tables):
        if table.name:
            names.take_or_report(table.name, "table", table.place, report)

    def named(
        table: TableSpec, above: list[str], parent: TableSpec | None
    ) -> TableSpec:
        if table.ref:
            return table
        row = table.row
        holder = _lineage(above, table.within, table.node)
        lineage = _lineage(holder, row.node)
        own = "".join((lineage if table.node == HERE else holder)[-1:]) or "root"
        if table.name_attribute:
            table = replace(table, name=names.first_free(own))
        elif table.name is None:
            name = style.table([parent.name or "", own] if parent else [own])
            names.take_or_report(name, "table", table.place, report)
            suffix = (
                f"_{style.table([own])}" if parent and _is_data_named(parent) else None
            )
            table = replace(table, name=name, name_suffix=suffix)
        columns, taken = [], DistinctNames()
        for column in row.columns:
            name = column.name or style.listed(column, lineage)
            taken.take_or_report(name, "column", column.place, report)
            columns.append(replace(column, name=name))
        tables = tuple(named(child, lineage, table) for child in row.tables)
        return replace(table, row=replace(row, columns=tuple(columns), tables=tables))

    above = _lineage([], descriptor.node)
    return tuple(named(table, above, None) for table in descriptor.tables), names


def _lineage(above: Sequence[str], *nodes: Node) -> list[str]:
    """An element's name and its ancestors'; `*` goes by the name above it."""
    names = list(above)
    for step in (step for node in nodes for step in node[0]):
        local = step.name.local
        names.append(local if local != "*" else names[-1] if names else "root")
    return names


def _is_data_named(table: TableSpec) -> bool:
    return bool(table.name_attribute or table.name_suffix)


@dataclass(frozen=True)
class _AtPath:
    """What the schema and the samples have at a path."""

    elements: tuple[Element, ...] = ()
    seen: tuple[SampledPath, ...] = ()
    name: str = "root"


@dataclass
class _Expander:
    """Drafts the columns and child tables that each empty COLUMNLIST stands for."""

    schema: Schema | None
    sample: Sample | None
    names: DistinctNames
    report: Report
    child_index: ChildIndex = field(default_factory=ChildIndex)
    rows: dict[int, _AtPath] = field(default_factory=dict)  # by the id of a table

    def locate(self, tables: Sequence[TableSpec], node: Node) -> None:
        """Find each table's row element, and the samples at every way into it."""
        named = {table.name: table for table in all_tables(tables)}
        waiting = [(t, self.follow(None, paths_of(t, node))) for t in reversed(tables)]
        referred: list[tuple[TableSpec, _AtPath]] = []
        while waiting or referred:
            table, found = (waiting or referred).pop()
            if table.ref:
                if table.ref in named:
                    referred.append((named[table.ref], found))
                continue
            if known := self.rows.get(id(table)):
                old = set(known.seen)
                new = tuple(seen for seen in found.seen if seen not in old)
                found = replace(known, seen=new)
                if not found.seen:
                    continue
            earlier = known.seen if known else ()
            self.rows[id(table)] = replace(found, seen=earlier + found.seen)
            waiting += [(t, self.follow(found, paths_of(t))) for t in table.row.tables]

    def follow(self, start: _AtPath | None, paths: Sequence[Path]) -> _AtPath:
        """A start of None is the document."""
        ends = []
        for path in paths:
            found = start
            for step in path:
                found = self.step(found, step.name)
            ends.append(found or self.step(None, Name("*")))
        return _AtPath(
            tuple(dict.fromkeys(element for end in ends for element in end.elements)),
            tuple(dict.fromkeys(seen for end in ends for seen in end.seen)),
            ends[0].name,
        )

    def step(self, parent: _AtPath | None, test: Name) -> _AtPath:
        roots = test.roots_of(self.schema) if self.schema else []
        if parent is None:
            seen = list(self.sample.roots.values()) if self.sample else []
            elements = roots
        else:
            seen = [child for s in parent.seen for child in s.children.values()]
            elements = []
            for version, parents in by_version(parent.elements).items():
                types = types_of(parents)
                own = [child.element for child in test.children_of(types)]
                if not own and test.local != "*" and any(t.wildcards for t in types):
                    own = [root for root in roots if root.version == version]
                if any(element.name == test.local for element in own):
                    own = [e for e in own if test.local in labels_of(e)]
                elements += own
        members = {element.name for element in elements}
        seen = [s for s in seen if s.name in members or test.matches(s.name)]
        name = (parent or _AtPath()).name if test.local == "*" else test.local
        return _AtPath(tuple(elements), tuple(seen), name)

    def fill(self, table: TableSpec, undeclared: bool = False) -> TableSpec:
        row = table.row
        undeclared |= row.undeclared
        listed = tuple(self.fill(child, undeclared) for child in row.tables)
        is_open = row.takes_all and not row.columns
        row = self.everything(table, undeclared) if is_open else replace(row, tables=())
        return replace(table, row=replace(row, tables=listed + row.tables))

    def everything(self, table: TableSpec, undeclared: bool) -> Row:
        """The row with the columns and tables that its empty COLUMNLIST stands for."""
        row, name, found = table.row, table.name or "", self.rows[id(table)]
        if not (found.elements or found.seen) and (undeclared or not self.schema):
            self.report.error(
                "nothing-to-take",
                "an empty COLUMNLIST needs a schema or samples that have its ROW",
                row.place,
                "list the columns, or give a schema or --sample files",
            )
        listed = (c for inner in all_tables(row.tables) for c in inner.row.columns)
        climbs = any(UP in path for column in listed for path in column.node)
        start = TreeStart(
            found.name,
            found.elements,
            found.seen,
            tuple(path for child in row.tables for path in paths_of(child) if path),
            row.unit,
            may_recur=not (climbs or _is_data_named(table)),
            may_refer=not _is_data_named(table),
        )
        node = draft_tree(start, self.child_index, is_pruned=False)
        drafter = TableDrafter(ColumnDrafter(self.report), row.takes_all or "BOTH")
        drafted = drafter.table(node)
        namer = TableNamer(self.names, self.child_index, row.takes_all, row.place)
        namer.given[node] = name
        namer.name_below(drafted, [name])
        columns = namer.columns(drafted, [found.name])
        tables = namer.tables(drafted, name if _is_data_named(table) else None)
        return replace(row, columns=columns, tables=tuple(tables))
