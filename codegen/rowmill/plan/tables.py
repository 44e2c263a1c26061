"""The descriptor's tables, planned: their rows, keys and joins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..content.units import check_unit
from ..descriptor import model as descriptor
from ..descriptor.model import ANY_STEP, UP, Node, all_tables
from ..descriptor.naming import LONGEST, cut
from ..diagnostics import Place, suggest
from ..drafting.expand import paths_of
from ..runtime.rows.mapping import Column, Entry, Origin
from .columns import Columns
from .keys import check_key_is_among, free_name, join_column, keyed
from .model import ColumnPlan, TablePlan
from .path_tree import PathNode
from .paths import ResolvedPath, ResolvedStep, elements_at, ends, shown_with_predicates
from .sources import Level, Picks
from .witness import Witness

LONGEST_JOIN_STEM = LONGEST - len("_ROW_ROW_ID")


@dataclass(eq=False)
class Draft:
    """A table, while other tables may still send rows to it."""

    source: descriptor.Table
    name: str
    level: Level
    parent: Draft | None
    is_in_record: bool = False
    columns: list[ColumnPlan] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    name_column: Column | None = None
    name_around: tuple[str, str] | None = None


def shared_tables(source: descriptor.Descriptor) -> set[str | None]:
    """Those to which a REF sends rows.

    A REF that leads to the very elements of a top-level table sends it none: it only
    joins them to the row around them.
    """
    homes = {
        table.name: paths_of(table) for table in source.tables if not table.row.unit
    }
    references: list[tuple[str, Node, list[str | None]]] = []

    def visit(table: descriptor.Table, above: Node, around: list[str | None]) -> None:
        paths = tuple(start + rest for start in above for rest in paths_of(table))
        if table.ref:
            references.append((table.ref, paths, around))
        for child in table.row.tables:
            visit(child, paths if len(paths) == 1 else (), [*around, table.name])

    for table in source.tables:
        visit(table, descriptor.HERE, [])
    targets = {name for name, _, _ in references}
    return {
        name
        for name, paths, around in references
        if paths != homes.get(name) or not around or targets.intersection(around)
    }


class Tables:
    def __init__(self, picks: Picks, columns: Columns, prefix: str) -> None:
        self.picks = picks
        self.walker = picks.walker
        self.report = picks.report
        self.columns = columns
        self.prefix = prefix
        self.drafts: dict[str, Draft] = {}  # by the descriptor's name
        self.shared: set[str | None] = set()
        self.references: list[
            tuple[descriptor.Table, list[ResolvedPath], Draft | None]
        ] = []

    def plan(self, source: descriptor.Descriptor) -> tuple[TablePlan, ...]:
        self.shared = shared_tables(source)
        walker = self.walker
        starts = walker.follow([walker.start], source.node, source.place, False)
        for table in source.tables if starts else ():
            self.add(table, starts, None, undeclared=False)
        names = [each.name or "" for each in all_tables(source.tables) if not each.ref]
        for table, trails, parent in self.references:
            if table.ref in self.drafts:
                self.refer(self.drafts[table.ref], table, trails, parent)
            elif table.ref not in names:
                hint = suggest(table.ref or "", names)
                self.report.error(
                    "unknown-table", f"no table is named {table.ref}", table.place, hint
                )
        self.report.stop_on_errors()
        return tuple(map(self.finish, self.drafts.values()))

    def add(
        self,
        table: descriptor.Table,
        starts: Sequence[ResolvedPath],
        parent: Draft | None,
        undeclared: bool,
    ) -> None:
        row, follow = table.row, self.walker.follow
        undeclared |= row.undeclared
        holders = follow(starts, table.within, table.place, undeclared)
        holders = holders and follow(holders, table.node, table.place, undeclared)
        trails = holders and follow(holders, row.node, row.place, undeclared)
        trails = trails and self.row_trails(row, trails, parent)
        if not trails:
            return
        self.picks.used += trails
        if parent and parent.source.row.takes_all:
            for trail in trails:
                for hop in parent.level.below(trail)[:-1]:
                    hop.mark.is_closed = True
        if table.ref:
            self.references.append((table, trails, parent))
            return
        name = table.name or ""
        if name in self.shared:
            level = self.shared_level(trails, name)
        else:
            level = self.own_level(trails, name, parent)
        draft = self.drafts[name] = Draft(table, self.prefix + name, level, parent)
        self.enter(draft, trails, parent)
        self.name_from_data(draft, len(trails[0]) - len(holders[0]), undeclared)
        for mark in ends(level.trails) if row.takes_all else ():
            mark.is_closed = True
        for column in row.columns:
            column = replace(column, undeclared=column.undeclared or undeclared)
            is_joined = column.name == row.key and bool(row.tables)
            planned = self.columns.plan(column, level, bool(row.takes_all), is_joined)
            if planned:
                draft.columns.append(planned)
        self.check_key(draft)
        for child in row.tables:
            self.add(child, level.trails, draft, undeclared)

    def row_trails(
        self, row: descriptor.Row, trails: list[ResolvedPath], parent: Draft | None
    ) -> list[ResolvedPath]:
        is_document = trails[0] == self.walker.start
        if row.unit and is_document:
            trails = self.walker.walk(trails, (ANY_STEP,), row.place, False)
        if row.unit and (parent or any(len(trail) != 2 for trail in trails)):
            why = "a ROW with a UNIT must stand at the root element, in no other ROW"
        elif is_document and not row.unit:
            why = "this ROW has no NODE, and nothing around it names the root element"
        elif trails[0][-1].height:
            why = "this ROW stands above the records of its parent's UNIT"
        elif row.unit in (2, 3):
            return self.unit_trails(row, row.unit, trails)
        else:
            return trails
        self.report.error("misplaced-row", why, row.place)
        return []

    def unit_trails(
        self, row: descriptor.Row, unit: int, trails: list[ResolvedPath]
    ) -> list[ResolvedPath]:
        frame = self.picks.frames.name(("unit", unit), f"unit_{unit}")
        for root in elements_at(trails):
            for finding in check_unit(unit, root, row.place, self.walker.prover):
                self.report.add(finding)
        holders = self.walker.walk(trails, (ANY_STEP,) * (unit - 2), row.place, False)
        for mark in ends(holders):
            mark.run.setdefault(frame, {})
        for mark in ends(trails):
            mark.has_one_child |= unit == 3
        return [
            (doc, replace(root, unit=frame, height=unit - 1)) for doc, root in trails
        ]

    def own_level(
        self, trails: list[ResolvedPath], name: str, parent: Draft | None
    ) -> Level:
        level = self.picks.level(trails, name)
        if not parent or parent.level.trails != level.trails:
            return level
        # On its parent's own element: a link within one frame would lead outward.
        frame = self.picks.frames.name(("beside", name), name)
        for mark in ends(trails):
            mark.opens.setdefault(frame, {})
        return replace(level, frame=frame)

    def shared_level(self, trails: list[ResolvedPath], name: str) -> Level:
        """Its columns hang from a mark of their own, which every way in includes."""
        first = trails[0][-1].mark
        is_lenient = any(mark.is_lenient for mark in ends(trails))
        body = PathNode(
            first.test, elements_at(trails), first.place, is_lenient=is_lenient
        )
        return Level(
            self.picks.frames.name(frozenset([body]), name), ((ResolvedStep(body),),)
        )

    def enter(
        self, draft: Draft, trails: list[ResolvedPath], parent: Draft | None
    ) -> None:
        owner = parent.level if parent else self.picks.level([self.walker.start])
        row = Level(draft.level.frame, tuple(trails))
        is_shared = draft.source.name in self.shared
        for mark in ends(trails) if is_shared else ():
            mark.opens.setdefault(row.frame, {})
            mark.bodies.append(draft.level.trails[0][0].mark)
        hops = [hop for trail in trails for hop in owner.below(trail)]
        is_unit = bool(trails[0][-1].unit)
        inner = hops if parent else hops[1:]  # there is one root element
        repeats = is_unit or any(hop.repeats or not hop.mark.elements for hop in inner)
        only_joins = bool(draft.entries) and not is_shared
        is_record = repeats and not (only_joins or (parent and parent.is_in_record))
        if not draft.entries:
            draft.is_in_record = repeats or bool(parent and parent.is_in_record)
        for mark in ends(trails) if is_record and not is_unit else ():
            mark.is_record = True
        if not (parent or is_shared or any(hop.predicates for hop in hops)):
            draft.entries.append(Entry(is_record=is_record))
            return
        names = (hop.mark.test.local for hop in owner.below(trails[0]))
        path = "/".join(names) if is_shared else ""
        for route in self.picks.routes(row, owner):
            entry = Entry(route, parent.name if parent else "", is_record, path)
            draft.entries.append(entry)
        has_children = bool(draft.source.row.tables)
        for trail in trails:
            self.picks.awaits_gates(trail, owner.depth_of(trail), has_children)

    def refer(
        self,
        draft: Draft,
        table: descriptor.Table,
        trails: list[ResolvedPath],
        parent: Draft | None,
    ) -> None:
        is_named_from_data = draft.name_around or (parent and parent.name_around)
        if is_named_from_data or draft.source.row.unit in (2, 3):
            self.report.error(
                "cannot-share",
                "REF cannot join tables that are named from the data, or share a UNIT",
                table.place,
            )
        else:
            self.enter(draft, trails, parent)

    def name_from_data(self, draft: Draft, steps_up: int, undeclared: bool) -> None:
        table, parent = draft.source, draft.parent
        if table.name_attribute and table.name not in self.shared:
            is_on_row = table.node == descriptor.HERE and any(
                table.name_attribute.matches(name)
                for element in elements_at(draft.level.trails)
                for name in element.type.attributes
            )
            column = descriptor.Column(
                ((UP,) * (0 if is_on_row else steps_up),),
                table.name_attribute,
                "table name",
                type="string",
                undeclared=undeclared,
                place=table.place,
            )
            planned = self.columns.plan(column, draft.level)
            if planned and isinstance(planned.recipe, Column):
                draft.name_column = planned.recipe
        if table.name_attribute:
            draft.name_around = self.prefix, ""
        elif table.name_suffix is not None and parent:
            draft.name_around = "", table.name_suffix

    def check_key(self, draft: Draft) -> None:
        row = draft.source.row
        names = [column.name or "" for column in row.columns]
        check_key_is_among(names, row.key, row.place, self.report)
        for column in draft.columns:
            if column.name == row.key and column.type.startswith(("list", "map")):
                message = f"the KEY {row.key} can have several values in one row"
                hint = 'pick one with a predicate such as [1], or assert LIST="false"'
                schema_place, proof = self.second_value(draft, names.index(column.name))
                self.report.error(
                    "key-repeats", message, row.place, hint, schema_place, proof
                )

    def second_value(self, draft: Draft, index: int) -> tuple[Place | None, str]:
        """Where the schema declares a column's value, and a document that has two."""
        column = draft.source.row.columns[index]
        value = self.columns.value(column, draft.level, column.node[0])
        if value is None or not (elements := elements_at(value.trails)):
            return None, ""
        return elements[0].place, Witness(self.picks).two_values(value)

    def key_type(self, name: str) -> str:
        draft = self.drafts[name.removeprefix(self.prefix)]
        types = (c.type for c in draft.columns if c.name == draft.source.row.key)
        return next(types, "integer")

    def finish(self, draft: Draft) -> TablePlan:
        columns, key = keyed(draft.columns, draft.source.row.key)
        parents = [entry.parent for entry in draft.entries if entry.parent]
        for parent in dict.fromkeys(parents):
            is_own = draft.parent is not None and parent == draft.parent.name
            stem = cut(parent.removeprefix(self.prefix), LONGEST_JOIN_STEM)
            name = free_name("PARENT_ID" if is_own else f"{stem}_ID", columns)
            is_nullable = any(entry.parent != parent for entry in draft.entries)
            columns.append(
                join_column(name, parent, self.key_type(parent), is_nullable)
            )
        ways = {(entry.parent, entry.path) for entry in draft.entries if entry.parent}
        if len(ways) > len(set(parents)):
            origin = Origin(free_name("PARENT_PATH", columns))
            columns.append(ColumnPlan(origin, "string"))
        return TablePlan(
            draft.name,
            shown_with_predicates(draft.level.trails[0]),
            draft.level.frame,
            tuple(columns),
            key,
            draft.parent.name if draft.parent else None,
            tuple(draft.entries),
            draft.name_column,
            draft.name_around,
        )
