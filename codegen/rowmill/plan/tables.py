"""Plans the descriptor's tables: their rows, keys and joins."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..content.units import check_unit
from ..descriptor.model import (
    ANY_STEP,
    HERE,
    UP,
    ColumnSpec,
    Descriptor,
    Node,
    Row,
    TableSpec,
    all_tables,
    paths_of,
)
from ..descriptor.naming import AS_WRITTEN, style_of
from ..diagnostics import Place, suggest
from ..runtime.rows.keys import ORDER
from .columns import ColumnPlanner
from .deletes import Deletes, with_deletes
from .keys import checked_key_parts, free_name, join_column, keyed, unique_columns
from .mapping import ColumnMapping, Origin, TableEntry
from .model import ColumnPlan, TablePlan
from .path_tree import PathNode
from .paths import (
    Paths,
    ResolvedPath,
    ResolvedStep,
    elements_at,
    end_nodes,
    shown_with_predicates,
)
from .sources import ResolvedValue, RowSet, SourcePlanner
from .witness import Witness


@dataclass(eq=False)
class PendingTable:
    """A table that is being planned. A later REF may still add entries to it."""

    source: TableSpec
    name: str
    row_set: RowSet
    parent: PendingTable | None
    is_in_record: bool = False
    columns: list[ColumnPlan] = field(default_factory=list)
    entries: list[TableEntry] = field(default_factory=list)
    name_column: ColumnMapping | None = None
    name_around: tuple[str, str] | None = None
    nodes: list[PathNode] = field(default_factory=list)  # of its rows, by any entry


# A TABLE with REF, the paths to its rows, and the table around it.
Reference = tuple[TableSpec, list[ResolvedPath], PendingTable | None]


def shared_tables(source: Descriptor) -> set[str | None]:
    """Return the names of the tables to which a REF sends rows.

    A REF that leads to the very elements of a top-level table sends it none: it only
    joins them to the row around them.
    """
    homes = {
        table.name: paths_of(table) for table in source.tables if not table.row.unit
    }
    references: list[tuple[str, Node, list[str | None]]] = []

    def visit(table: TableSpec, above: Node, around: list[str | None]) -> None:
        paths = tuple(start + rest for start in above for rest in paths_of(table))
        if table.ref:
            references.append((table.ref, paths, around))
        for child in table.row.tables:
            visit(child, paths if len(paths) == 1 else (), [*around, table.name])

    for table in source.tables:
        visit(table, HERE, [])
    targets = {name for name, _, _ in references}
    return {
        name
        for name, paths, around in references
        if paths != homes.get(name) or not around or targets.intersection(around)
    }


class TablePlanner:
    """Makes a `TablePlan` of each TABLE, parents before their children.

    REFs are resolved after all tables, and join columns are added last, when all the
    parents of a table are known.
    """

    def __init__(
        self, sources: SourcePlanner, columns: ColumnPlanner, prefix: str
    ) -> None:
        self.sources = sources
        self.resolver = sources.resolver
        self.report = sources.report
        self.columns = columns
        self.prefix = prefix
        self.style = AS_WRITTEN
        self.pending_tables: dict[str, PendingTable] = {}  # by the descriptor's name
        self.shared: set[str | None] = set()
        self.references: list[Reference] = []

    def plan(self, source: Descriptor) -> tuple[TablePlan, ...]:
        self.shared = shared_tables(source)
        self.style = style_of(source.names)
        resolver = self.resolver
        starts = resolver.follow([resolver.start], source.node, source.place, False)
        for table in source.tables if starts else ():
            self.add(table, starts, None, undeclared=False)
        names = [each.name or "" for each in all_tables(source.tables) if not each.ref]
        for table, paths, parent in self.references:
            if table.ref in self.pending_tables:
                self.refer(self.pending_tables[table.ref], table, paths, parent)
            elif table.ref not in names:
                hint = suggest(table.ref or "", names)
                message = f"no table is named {table.ref}"
                self.report.error("unknown-table", message, table.place, hint)
        self.report.stop_on_errors()
        written = {
            each.name: Deletes(each.source.deletes, each.source.place)
            for each in self.pending_tables.values()
            if each.source.deletes
        }
        tables = list(map(self.finish, self.pending_tables.values()))
        planned = with_deletes(tables, written, self.prefix, self.report)
        self.keep_order({*written, *(t.deletes for t in planned if t.deletes)})
        return planned

    def keep_order(self, names: set[str]) -> None:
        """Number the rows of these tables together, so that a merge knows their order.

        Each of their elements also opens a row of one common raw table, and links to it.
        """
        nodes: dict[str, dict[PathNode, None]] = {}  # by raw table
        for each in self.pending_tables.values():
            if each.name in names and each.source.row.unit in (2, 3):
                why = "DELETES cannot join tables whose ROW has a UNIT of 2 or 3"
                self.report.error("cannot-delete", why, each.source.place)
            elif each.name in names:
                own = nodes.setdefault(each.row_set.raw_table, {})
                own.update(dict.fromkeys(each.nodes))
        for raw_table, own in nodes.items():
            for node in own:
                node.opens.setdefault(ORDER, {})
            self.sources.raw_tables.link(raw_table, own, ORDER)

    def add(
        self,
        table: TableSpec,
        starts: Paths,
        parent: PendingTable | None,
        undeclared: bool,
    ) -> None:
        """Plan one TABLE, whose paths begin at `starts`, and then the tables inside it."""
        row, follow = table.row, self.resolver.follow
        undeclared |= row.undeclared
        holders = follow(starts, table.within, table.place, undeclared)
        holders = holders and follow(holders, table.node, table.place, undeclared)
        paths = holders and follow(holders, row.node, row.place, undeclared)
        paths = paths and self.row_paths(row, paths, parent)
        if not paths:
            return
        self.sources.used += paths
        if parent and parent.source.row.takes_all:
            for path in paths:
                for step in parent.row_set.below(path)[:-1]:
                    step.node.is_closed = True
        if table.ref:
            self.references.append((table, paths, parent))
            return
        name = table.name or ""
        if name in self.shared:
            row_set = self.shared_row_set(paths, name)
        else:
            row_set = self.own_row_set(paths, name, parent)
        pending = PendingTable(table, self.prefix + name, row_set, parent)
        self.pending_tables[name] = pending
        self.add_entries(pending, paths, parent)
        self.name_from_data(pending, len(paths[0]) - len(holders[0]), undeclared)
        for node in end_nodes(row_set.paths) if row.takes_all else ():
            node.is_closed = True
        for column in row.columns:
            column = replace(column, undeclared=column.undeclared or undeclared)
            is_joined = column.name == row.key and bool(row.tables)
            planned = self.columns.plan(column, row_set, bool(row.takes_all), is_joined)
            if planned:
                pending.columns.append(planned)
        self.check_key(pending)
        for child in row.tables:
            self.add(child, row_set.paths, pending, undeclared)

    def row_paths(
        self, row: Row, paths: list[ResolvedPath], parent: PendingTable | None
    ) -> list[ResolvedPath]:
        """Return the paths of a ROW's rows, or none if it cannot stand there."""
        is_document = paths[0] == self.resolver.start
        if row.unit and is_document:
            paths = self.resolver.walk(paths, (ANY_STEP,), row.place, False)
        if row.unit and (parent or any(len(path) != 2 for path in paths)):
            why = "a ROW with a UNIT must stand at the root element, in no other ROW"
        elif is_document and not row.unit:
            why = "this ROW has no NODE, and nothing around it names the root element"
        elif paths[0][-1].height:
            why = "this ROW stands above the records of its parent's UNIT"
        elif row.unit in (2, 3):
            return self.unit_paths(row, row.unit, paths)
        else:
            return paths
        self.report.error("misplaced-row", why, row.place)
        return []

    def unit_paths(
        self, row: Row, unit: int, paths: list[ResolvedPath]
    ) -> list[ResolvedPath]:
        """Check unit 2 or 3 against the schema, and mark the nodes that hold its runs."""
        roots = frozenset([*elements_at(paths)] or end_nodes(paths))
        raw_table = self.sources.raw_tables.name((roots, unit), f"unit_{unit}")
        for root in elements_at(paths):
            for finding in check_unit(unit, root, row.place, self.resolver.finder):
                self.report.add(finding)
        holders = self.resolver.walk(paths, (ANY_STEP,) * (unit - 2), row.place, False)
        for node in end_nodes(holders):
            node.unit_opens.setdefault(raw_table, {})
        for node in end_nodes(paths):
            node.has_one_child |= unit == 3
        return [
            (doc, replace(root, unit=raw_table, height=unit - 1)) for doc, root in paths
        ]

    def own_row_set(
        self, paths: list[ResolvedPath], name: str, parent: PendingTable | None
    ) -> RowSet:
        row_set = self.sources.row_set(paths)
        if not parent or parent.row_set.paths != row_set.paths:
            return row_set
        # It stands on its parent's element. A link within one raw table would lead
        # to an ancestor, so it gets a raw table of its own.
        raw_table = self.sources.raw_tables.name(("beside", name), name)
        for node in end_nodes(paths):
            node.opens.setdefault(raw_table, {})
        return replace(row_set, raw_table=raw_table)

    def shared_row_set(self, paths: list[ResolvedPath], name: str) -> RowSet:
        """Give a shared table a node for its columns, which every way into it includes."""
        first = paths[0][-1].node
        is_lenient = any(node.is_lenient for node in end_nodes(paths))
        elements = elements_at(paths)
        body = PathNode(first.test, elements, first.place, is_lenient=is_lenient)
        body.undeclared_in.update(*(node.undeclared_in for node in end_nodes(paths)))
        raw_table = self.sources.raw_tables.name(frozenset([body]), name)
        return RowSet(raw_table, ((ResolvedStep(body),),))

    def add_entries(
        self,
        pending: PendingTable,
        paths: list[ResolvedPath],
        parent: PendingTable | None,
    ) -> None:
        """Add the ways in which the elements at these paths become rows of the table."""
        owner = parent.row_set if parent else self.sources.document
        row = RowSet(pending.row_set.raw_table, tuple(paths))
        is_shared = pending.source.name in self.shared
        pending.nodes += end_nodes(paths)
        for node in end_nodes(paths) if is_shared else ():
            node.opens.setdefault(row.raw_table, {})
            node.bodies.append(pending.row_set.paths[0][0].node)
        steps = [step for path in paths for step in owner.below(path)]
        is_unit = bool(paths[0][-1].unit)
        inner = steps if parent else steps[1:]  # there is one root element
        repeats = is_unit or any(s.repeats or not s.node.elements for s in inner)
        only_joins = bool(pending.entries) and not is_shared
        is_record = repeats and not (only_joins or (parent and parent.is_in_record))
        if not pending.entries:
            pending.is_in_record = repeats or bool(parent and parent.is_in_record)
        for node in end_nodes(paths) if is_record and not is_unit else ():
            node.is_record = True
        if not (parent or is_shared or any(step.predicates for step in steps)):
            pending.entries.append(TableEntry(is_record=is_record))
            return
        names = (step.node.test.local for step in owner.below(paths[0]))
        origin = "/".join(names) if is_shared else ""
        for route in self.sources.routes(row, owner):
            entry = TableEntry(route, parent.name if parent else "", is_record, origin)
            pending.entries.append(entry)
        has_children = bool(pending.source.row.tables)
        for path in paths:
            self.sources.note_predicate_waits(path, owner.depth_of(path), has_children)

    def refer(
        self,
        pending: PendingTable,
        table: TableSpec,
        paths: list[ResolvedPath],
        parent: PendingTable | None,
    ) -> None:
        is_named_from_data = pending.name_around or (parent and parent.name_around)
        if is_named_from_data or pending.source.row.unit in (2, 3):
            why = "REF cannot join tables that are named from the data, or share a UNIT"
            self.report.error("cannot-share", why, table.place)
        else:
            self.add_entries(pending, paths, parent)

    def name_from_data(
        self, pending: PendingTable, steps_up: int, undeclared: bool
    ) -> None:
        """Plan the name of a table that takes it from an attribute or from its parent."""
        table, parent = pending.source, pending.parent
        if table.name_attribute and table.name not in self.shared:
            is_on_row = table.node == HERE and any(
                table.name_attribute.matches(name)
                for element in elements_at(pending.row_set.paths)
                for name in element.type.attributes
            )
            column = ColumnSpec(
                ((UP,) * (0 if is_on_row else steps_up),),
                table.name_attribute,
                "table name",
                type="string",
                undeclared=undeclared,
                place=table.place,
            )
            planned = self.columns.plan(column, pending.row_set)
            if planned and isinstance(planned.mapping, ColumnMapping):
                pending.name_column = planned.mapping
        if table.name_attribute:
            pending.name_around = self.prefix, ""
        elif table.name_suffix is not None and parent:
            pending.name_around = "", table.name_suffix

    def check_key(self, pending: PendingTable) -> None:
        row = pending.source.row
        names = [column.name or "" for column in row.columns]
        parts = checked_key_parts(names, row.key, row.place, self.report)
        for column in pending.columns:
            if column.name in parts and column.type.startswith(("list", "map")):
                message = f"the KEY {column.name} can have several values in one row"
                hint = 'pick one with a predicate such as [1], or assert LIST="false"'
                spec = row.columns[names.index(column.name)]
                proof = self.second_value(pending, spec)
                self.report.error("key-repeats", message, row.place, hint, *proof)

    def second_value(
        self, pending: PendingTable, column: ColumnSpec
    ) -> tuple[Place | None, str]:
        """Where the schema declares a column's value, and a document that has two."""
        value = self.columns.value(column, pending.row_set, column.node[0])
        if value is None or not (elements := elements_at(value.paths)):
            return None, ""
        return elements[0].place, Witness(self.sources).two_values(value)

    def values_of(
        self, table: PendingTable
    ) -> list[tuple[ColumnSpec, list[ResolvedValue]]]:
        """Its planned columns, each with what its alternatives lead to."""
        return self.columns.values.get(id(table.row_set), [])

    def key_type(self, name: str) -> str:
        pending = self.pending_tables[name.removeprefix(self.prefix)]
        types = (c.type for c in pending.columns if c.name == pending.source.row.key)
        return next(types, "integer")

    def finish(self, pending: PendingTable) -> TablePlan:
        """Add the generated key and the join columns, and freeze the table."""
        columns, key = keyed(pending.columns, pending.source.row.key, self.style)
        parents = [entry.parent for entry in pending.entries if entry.parent]
        for parent in dict.fromkeys(parents):
            is_own = pending.parent is not None and parent == pending.parent.name
            other = self.style.join(parent.removeprefix(self.prefix))
            name = free_name(self.style.parent_key if is_own else other, columns)
            is_nullable = any(entry.parent != parent for entry in pending.entries)
            key_type = self.key_type(parent)
            columns.append(join_column(name, parent, key_type, is_nullable))
        ways = {(entry.parent, entry.path) for entry in pending.entries if entry.parent}
        if len(ways) > len(set(parents)):
            origin = Origin(free_name(self.style.parent_path, columns))
            columns.append(ColumnPlan(origin, "string"))
        return TablePlan(
            pending.name,
            shown_with_predicates(pending.row_set.paths[0]),
            pending.row_set.raw_table,
            tuple(columns),
            key,
            pending.parent.name if pending.parent else None,
            tuple(pending.entries),
            pending.name_column,
            pending.name_around,
            next((e.type.label for e in elements_at(pending.row_set.paths)), ""),
            unique=unique_columns(pending.columns, pending.source.row.key),
        )
