"""Decides which raw fields, links and predicates bring each value to its row."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

from ..content.order import ContentOrder
from ..descriptor.model import UP, Equals, Name, Path
from ..diagnostics import Place
from ..runtime.conversion.values import Conversion
from ..runtime.rows.raw import DOCUMENT
from ..schema.model import SimpleType
from .conversions import common_type
from .mapping import (
    AwaitedValues,
    Equal,
    FlushPlan,
    Nth,
    ParentLink,
    StepFilter,
    ValueSource,
)
from .path_tree import CaptureKind, PathNode, RawTables
from .paths import (
    PathResolver,
    Paths,
    ResolvedPath,
    ResolvedStep,
    end_nodes,
    shown_with_predicates,
    types_at,
)

Claims = dict[PathNode, tuple[str, tuple[ParentLink, ...]]]  # a raw table, its routes


@dataclass(frozen=True)
class RowSet:
    """The elements that are the rows of one raw table, with the paths that reach them.

    There are several paths only if the descriptor gives alternatives. In `orders`, the
    row set of `lines` has the one path `orders/order/line`.
    """

    raw_table: str
    paths: tuple[ResolvedPath, ...]

    @property
    def is_shared(self) -> bool:
        """Whether REF shares its table, so that its paths start at the table's own row."""
        return bool(self.paths[0][0].node.test.local)

    def depth_of(self, path: ResolvedPath) -> int:
        """Return the length of the row set's own path that `path` continues."""
        return max(len(own) for own in self.paths if path[: len(own)] == own)

    def below(self, path: ResolvedPath) -> ResolvedPath:
        """Return the steps of `path` that lie below the row."""
        return path[self.depth_of(path) :]


@dataclass(frozen=True)
class ResolvedValue:
    """What one path of a column leads to, and the schema types that it may have.

    Each of its paths continues a path of `owner`. In `orders`, the column `shop` has
    `NODE=".."`, so its owner is the root element, and `what` is the attribute's name.
    """

    owner: RowSet  # the column's own rows, or their ancestors if the path has `..`
    paths: tuple[ResolvedPath, ...]
    what: CaptureKind | Name
    types: tuple[SimpleType, ...] = ()

    @property
    def steps(self) -> list[ResolvedStep]:
        """The steps below the owner."""
        return [step for path in self.paths for step in self.owner.below(path)]

    @property
    def repeats(self) -> bool:
        return any(step.repeats for step in self.steps)

    @property
    def has_predicates(self) -> bool:
        return any(step.predicates for step in self.steps)

    @property
    def may_repeat_in_filtered_row(self) -> bool:
        """Whether a second value is an error only if its row passes the predicates."""
        own = [step for path in self.owner.paths for step in path]
        if any(step.predicates for step in own):
            return self.repeats or not all(n.elements for n in end_nodes(self.paths))
        return self.repeats and self.owner.is_shared

    @property
    def may_be_absent(self) -> bool:
        """Whether its element can be without it, as it can be without an attribute."""
        return isinstance(self.what, Name) or self.what == "type_name"

    @property
    def comes_with_start_tag(self) -> bool:
        """Whether it is known as soon as its owner opens, so that no row waits for it."""
        is_on_owner = set(self.paths) <= set(self.owner.paths)
        return is_on_owner and self.what not in ("text", "own_text", "markup")


class Comparison(NamedTuple):
    """A predicate such as `[Tp/Cd='OPBD']`, resolved."""

    path: ResolvedPath  # up to the step that has it
    test: Equals
    value: ResolvedValue  # what it compares
    source: ValueSource


def filtered_prefixes(path: ResolvedPath, start: int) -> list[ResolvedPath]:
    """Return the prefixes of a path that end in a predicate, from depth `start` on."""
    return [path[: n + 1] for n in range(start, len(path)) if path[n].predicates]


def last_filtered(path: ResolvedPath, start: int) -> ResolvedPath:
    return max(filtered_prefixes(path, start), key=len, default=())


class SourcePlanner:
    """Turns resolved values into the sources of columns, and notes what rows must wait for.

    A single value with no predicate becomes a field of its owner's raw table. Any other
    gets a raw table of its own, whose rows link to the owner. In `orders`, `placed` is
    a field of the order's row, and `tag` has its own raw table.
    """

    def __init__(self, resolver: PathResolver) -> None:
        self.resolver = resolver
        self.report = resolver.report
        self.raw_tables = RawTables()
        self.document = RowSet(DOCUMENT, (resolver.start,))
        self.tests: dict[RowSet, tuple[Nth | Equal, ...]] = {}
        self.tested: dict[ResolvedPath, list[Comparison]] = {}
        # By raw table: the values that can come after rows that need them, or cannot.
        self.late: dict[str, AwaitedValues] = {}
        self.early: dict[str, AwaitedValues] = {}
        self.held: list[str] = []  # links whose rows stay while their target is open
        self.used: list[ResolvedPath] = []  # the paths of all rows and columns
        self.order_of = cache(ContentOrder)

    def row_set(self, paths: Paths) -> RowSet:
        last = paths[0][-1]
        if last.node is self.resolver.document:
            return self.document
        return RowSet(last.unit or self.raw_tables.at(end_nodes(paths)), tuple(paths))

    def link(self, row: RowSet, paths: Paths, target: RowSet) -> str:
        """Return a link from the rows at these paths to the `target` around them."""
        nodes = [self.opening_node(path, row.raw_table) for path in paths]
        is_recursive = row.raw_table == target.raw_table
        for path in paths:
            self.pass_through(path[:-1] if is_recursive else path, target)
        return self.raw_tables.link(row.raw_table, nodes, target.raw_table)

    def opening_node(self, path: ResolvedPath, raw_table: str) -> PathNode:
        """Return the node that opens the rows. For unit 3, it is below the path's end."""
        node = path[-1].node
        return next((e for e in node.edges.values() if raw_table in e.unit_opens), node)

    def pass_through(self, path: ResolvedPath, owner: RowSet) -> None:
        """Note on each node below `owner` that a path from its row crosses it."""
        is_below = any(path[: len(own)] == own for own in owner.paths)
        if is_below and not owner.paths[0][-1].unit:
            for step in owner.below(path):
                step.node.inside.add(owner.raw_table)

    def resolve(
        self, row: RowSet, written: Path, place: Place | None, undeclared: bool
    ) -> tuple[RowSet, list[ResolvedPath]]:
        """Return the rows that a path starts from after any `..`, and where it leads."""
        steps_up = written.count(UP)
        owner = row
        if steps_up:
            starts = list(dict.fromkeys(path[:-steps_up] for path in row.paths))
            if not all(start and start != self.resolver.start for start in starts):
                shared = "the row of a table that REF shares"
                why = shared if row.is_shared else "the root element"
                self.report.error("above-the-top", f"`..` steps above {why}", place)
                return row, []
            owner = self.row_set(starts)
        paths = self.resolver.walk(owner.paths, written[steps_up:], place, undeclared)
        if paths and paths[0][-1].height:  # above a unit's records, the root owns it
            roots = tuple(dict.fromkeys(path[:2] for path in paths))
            owner = RowSet(self.raw_tables.at(end_nodes(roots)), roots)
        return owner, paths

    def source(self, row: RowSet, value: ResolvedValue, as_items: bool) -> ValueSource:
        """Plan how a value is stored, and return how its row reads it."""
        owner, nodes = value.owner, end_nodes(value.paths)
        capture = self.raw_tables.capture
        is_own_row = owner.raw_table == row.raw_table
        up = "" if is_own_row else self.link(row, row.paths, owner)
        simple = common_type(value.types) if value.types else None
        if as_items or value.has_predicates or value.may_repeat_in_filtered_row:
            is_own = value.paths == owner.paths
            items = owner if is_own else RowSet(self.raw_tables.at(nodes), value.paths)
            field = capture(items.raw_table, nodes, value.what, (), simple)
            is_inside = items.raw_table != owner.raw_table
            routes = self.routes(items, owner) if is_inside else ()
            self.held += [route.link for route in routes]
            # `[n]` is counted only once a row needs it, so the siblings must still be there.
            tests = (t for r in routes for step in r.filters for t in step.tests)
            self.held += [test.parent for test in tests if isinstance(test, Nth)]
            return ValueSource(field, routes, up, value.may_be_absent)
        for path in value.paths:
            self.pass_through(path, owner)
        steps = [step.node.test.local for step in owner.below(value.paths[0])]
        if value.what == "position" and not value.comes_with_start_tag:
            capture(owner.raw_table, nodes, "present", steps)  # fails on a second
        field = capture(owner.raw_table, nodes, value.what, steps, simple)
        return ValueSource(field, up=up)

    def routes(self, row: RowSet, owner: RowSet) -> tuple[ParentLink, ...]:
        """Return the ways from `row` to `owner`, one for each set of predicates."""
        ways: dict[ResolvedPath, list[ResolvedPath]] = {}
        for path in row.paths:
            ways.setdefault(last_filtered(path, owner.depth_of(path)), []).append(path)
        return tuple(
            ParentLink(
                self.link(row, paths, owner),
                self.filters(row, paths, owner.depth_of(paths[0])),
            )
            for paths in ways.values()
        )

    def filters(self, row: RowSet, paths: Paths, start: int) -> tuple[StepFilter, ...]:
        """Return the tests of each step with predicates, from depth `start` on."""
        filters = []
        for prefix in filtered_prefixes(paths[0], start):
            # A raw table of its own could not tell a recursive row from the one around it.
            counts_rows = prefix in paths and int in map(type, prefix[-1].predicates)
            table = (
                row.raw_table if counts_rows else self.raw_tables.at([prefix[-1].node])
            )
            tested = RowSet(table, (prefix,))
            link = "" if table == row.raw_table else self.link(row, paths, tested)
            path = shown_with_predicates(prefix)
            filters.append(StepFilter(self.tests_at(tested), link, path))
        return tuple(filters)

    def tests_at(self, rows: RowSet) -> tuple[Nth | Equal, ...]:
        if rows not in self.tests:
            predicates = rows.paths[0][-1].predicates
            self.tests[rows] = tuple(self.test(rows, each) for each in predicates)
        return self.tests[rows]

    def test(self, rows: RowSet, predicate: int | Equals) -> Nth | Equal:
        (path,) = rows.paths
        if isinstance(predicate, int):
            return Nth(predicate, self.link(rows, [path], self.row_set([path[:-1]])))
        place, target = path[-1].place, predicate.target
        paths = self.resolver.walk([path], target.path, place, undeclared=False)
        value = self.value(rows, paths, target.attribute, place, undeclared=False)
        if value is None:
            return Equal(ValueSource(""), predicate.value)
        source = self.source(rows, value, as_items=bool(target.path))
        self.tested.setdefault(path, []).append(
            Comparison(path, predicate, value, source)
        )
        whitespace = common_type(value.types).whitespace
        return Equal(source, predicate.value, Conversion(whitespace=whitespace))

    def value(
        self,
        owner: RowSet,
        paths: Paths,
        attribute: Name | None,
        place: Place | None,
        undeclared: bool,
    ) -> ResolvedValue | None:
        """Return the attribute, or else the text, at the ends of these paths."""
        if not paths:
            return None
        if attribute is None:
            for path in paths:
                self.resolver.check_defaults(path, place)
            types, nodes = types_at(paths), end_nodes(paths)
            simples = [t.text or SimpleType() for t in types if t.may_hold_text]
            is_any = any(node.test.local == "*" and node.is_lenient for node in nodes)
            if is_any or not all(node.elements for node in nodes):
                simples.append(SimpleType())
            return ResolvedValue(owner, tuple(paths), "text", tuple(simples))
        found = self.resolver.attributes(paths, attribute, place, undeclared)
        if found is None:
            return None
        simples = [each.type for each in found]
        return ResolvedValue(owner, tuple(paths), attribute, tuple(simples))

    def note_wait(
        self, value: ResolvedValue, source: ValueSource, rows: Paths | None
    ) -> None:
        """Note that rows need a value of an enclosing row, which may still be open.

        If `rows` is None, they wait for it wherever the schema places it.
        """
        if value.comes_with_start_tag:
            return
        is_late = rows is None or self.may_come_after(value, rows)
        waits, raw_table = self.late if is_late else self.early, value.owner.raw_table
        fields, links = waits.get(raw_table, AwaitedValues())
        links += tuple(route.link for route in source.routes if route.link not in links)
        if not source.routes and source.field not in fields:
            fields += (source.field,)
        waits[raw_table] = AwaitedValues(fields, links)

    def may_come_after(self, value: ResolvedValue, rows: Paths) -> bool:
        """Whether a valid document can have the value after one of these rows."""
        schema, owner = self.resolver.schema, value.owner
        if schema is None or schema.inferred or owner.paths[0][-1].height > 1:
            return True
        sides = [list(map(owner.below, paths)) for paths in (rows, value.paths)]
        if any(not steps or steps[0].node.is_lenient for steps in chain(*sides)):
            return True
        earlier, later = (
            {e.name for steps in side for e in steps[0].node.elements} for side in sides
        )
        orders = (self.order_of(type_.content) for type_ in types_at(owner.paths))
        return any(order.may_follow(earlier, later) for order in orders)

    def note_predicate_waits(
        self, path: ResolvedPath, start: int, has_children: bool
    ) -> None:
        """Note that rows wait for the values that the predicates on their path test."""
        for each in self.comparisons_on(path, start):
            if each.path != path or has_children:
                self.note_wait(each.value, each.source, [path])

    def comparisons_on(self, path: ResolvedPath, start: int) -> Iterator[Comparison]:
        """Yield those on the steps from depth `start` on."""
        for prefix in filtered_prefixes(path, start):
            yield from self.tested.get(prefix, ())

    def paths_into(self, body: PathNode) -> list[ResolvedPath]:
        """The paths by which rows come into the shared table that has this node."""
        return [path for path in self.used if body in path[-1].node.bodies]

    def claims(self) -> Claims:
        """Return the nodes whose elements are mapped only if they pass a predicate."""
        # For each node, the paths to it, by their part up to the last predicate.
        ways: dict[PathNode, dict[ResolvedPath, ResolvedPath]] = {}
        parents: dict[PathNode, PathNode] = {}
        for path in self.used:
            for depth, step in enumerate(path):
                so_far = path[: depth + 1]
                ways.setdefault(step.node, {})[last_filtered(so_far, 0)] = so_far
                parents[step.node] = path[max(0, depth - 1)].node
        claims = {}
        for node, paths in ways.items():
            if () not in paths and paths.keys() != ways[parents[node]].keys():
                row = RowSet(self.raw_tables.at([node]), tuple(paths.values()))
                link = self.raw_tables.link(row.raw_table, [node], DOCUMENT)
                filters = (self.filters(row, [path], 0) for path in row.paths)
                routes = tuple(ParentLink(link, each) for each in filters)
                claims[node] = row.raw_table, routes
        return claims

    def flush_plan(self, claims: Claims, overlapped: set[PathNode]) -> FlushPlan:
        """Return when rows may leave. A claim is dropped if other paths reach its node."""
        sole = dict(claim for node, claim in claims.items() if node not in overlapped)
        links, held = dict.fromkeys(self.raw_tables.links), dict.fromkeys(self.held)
        return FlushPlan(tuple(links), tuple(held), self.late, self.early, sole)
