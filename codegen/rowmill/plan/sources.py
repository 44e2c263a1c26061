"""From trails to picks: which frames, links and predicates bring a value to its row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from ..content.order import ContentOrder
from ..descriptor.model import UP, Equals, Name, Path
from ..diagnostics import Place
from ..runtime.conversion.values import Conversion
from ..runtime.rows.mapping import Awaited, Equal, Gate, Needs, Nth, Pick, Route
from ..runtime.states import DOCUMENT
from ..schema.model import SimpleType, Type
from .conversions import common_type
from .path_tree import Frames, PathNode, What
from .paths import PathResolver, ResolvedPath, ResolvedStep, ends, types_at

Claims = dict[PathNode, tuple[str, tuple[Route, ...]]]  # a frame, and the ways to pass


@dataclass(frozen=True)
class Level:
    """The elements that are the rows of one frame."""

    frame: str
    trails: tuple[ResolvedPath, ...]

    @property
    def is_shared(self) -> bool:
        """Its trails start from a row of its own table, not from the document."""
        return bool(self.trails[0][0].mark.test.local)

    def depth_of(self, trail: ResolvedPath) -> int:
        """The length of the trail of its own that this one continues."""
        return max(len(own) for own in self.trails if trail[: len(own)] == own)

    def below(self, trail: ResolvedPath) -> ResolvedPath:
        """The hops of a trail that follow one of its own."""
        return trail[self.depth_of(trail) :]


@dataclass(frozen=True)
class Value:
    """What one path of a column leads to."""

    owner: Level  # its row's, or an ancestor's
    trails: tuple[ResolvedPath, ...]
    what: What | Name
    types: tuple[SimpleType, ...] = ()

    @property
    def hops(self) -> list[ResolvedStep]:
        """From its owner on."""
        return [hop for trail in self.trails for hop in self.owner.below(trail)]

    @property
    def repeats(self) -> bool:
        return any(hop.repeats for hop in self.hops)

    @property
    def has_predicates(self) -> bool:
        return any(hop.predicates for hop in self.hops)

    @property
    def may_repeat_in_filtered_row(self) -> bool:
        """A second value is then no fault until its row has passed the predicates."""
        own = [hop for trail in self.owner.trails for hop in trail]
        if any(hop.predicates for hop in own):
            return self.repeats or not all(mark.elements for mark in ends(self.trails))
        return self.repeats and self.owner.is_shared

    @property
    def comes_with_start_tag(self) -> bool:
        is_on_owner = set(self.trails) <= set(self.owner.trails)
        return is_on_owner and self.what not in ("text", "markup")


class Picks:
    def __init__(self, walker: PathResolver) -> None:
        self.walker = walker
        self.report = walker.report
        self.frames = Frames()
        self.tests: dict[Level, tuple[Nth | Equal, ...]] = {}
        self.tested: dict[ResolvedPath, list[tuple[Value, Pick]]] = {}
        self.late: dict[str, Awaited] = {}
        self.early: dict[str, Awaited] = {}
        self.held: list[str] = []
        self.used: list[ResolvedPath] = []
        self.orders: dict[Type, ContentOrder] = {}

    def level(self, trails: Sequence[ResolvedPath], wish: str = "") -> Level:
        last = trails[0][-1]
        if last.mark is self.walker.document:
            return Level(DOCUMENT, tuple(trails))
        return Level(last.unit or self.frames.at(ends(trails), wish), tuple(trails))

    def link(self, row: Level, trails: Sequence[ResolvedPath], target: Level) -> str:
        """A link from the rows at the ends of these trails to the enclosing `target`."""
        marks = [self.opener(trail, row.frame) for trail in trails]
        for trail in trails:
            self.pass_through(
                trail[:-1] if row.frame == target.frame else trail, target
            )
        return self.frames.link(row.frame, marks, target.frame)

    def opener(self, trail: ResolvedPath, frame: str) -> PathNode:
        """The mark that opens a frame's rows; that of unit 3 lies below its trail."""
        mark = trail[-1].mark
        return next((edge for edge in mark.edges.values() if frame in edge.run), mark)

    def pass_through(self, trail: ResolvedPath, owner: Level) -> None:
        is_below = any(trail[: len(own)] == own for own in owner.trails)
        if is_below and not owner.trails[0][-1].unit:
            for hop in owner.below(trail):
                hop.mark.inside.add(owner.frame)

    def reach(
        self, row: Level, path: Path, place: Place | None, undeclared: bool
    ) -> tuple[Level, list[ResolvedPath]]:
        """The level that a path starts from, once it has stepped up, and where it ends."""
        ups = path.count(UP)
        owner = row
        if ups:
            starts = list(dict.fromkeys(trail[:-ups] for trail in row.trails))
            if not all(start and start != self.walker.start for start in starts):
                shared = "the row of a table that REF shares"
                why = shared if row.is_shared else "the root element"
                self.report.error("above-the-top", f"`..` steps above {why}", place)
                return row, []
            owner = self.level(starts)
        trails = self.walker.walk(owner.trails, path[ups:], place, undeclared)
        if trails and trails[0][-1].height:  # above a unit's records: the root's value
            roots = tuple(dict.fromkeys(trail[:2] for trail in trails))
            owner = Level(self.frames.at(ends(roots)), roots)
        return owner, trails

    def pick(self, row: Level, value: Value, wish: str, as_items: bool = False) -> Pick:
        owner, marks = value.owner, ends(value.trails)
        up = self.link(row, row.trails, owner) if owner.frame != row.frame else ""
        simple = common_type(value.types) if value.types else None
        if as_items or value.has_predicates or value.may_repeat_in_filtered_row:
            is_own = value.trails == owner.trails
            items = owner if is_own else Level(self.frames.at(marks), value.trails)
            field = self.frames.capture(items.frame, marks, value.what, wish, simple)
            routes = () if items.frame == owner.frame else self.routes(items, owner)
            self.held += [route.link for route in routes]
            # `[n]` is counted only once a row needs it, so the siblings must still be there.
            tests = (t for route in routes for gate in route.gates for t in gate.tests)
            self.held += [test.parent for test in tests if isinstance(test, Nth)]
            may_be_absent = isinstance(value.what, Name) or value.what == "type_name"
            return Pick(field, routes, up, may_be_absent)
        for trail in value.trails:
            self.pass_through(trail, owner)
        if value.what == "position" and not value.comes_with_start_tag:
            self.frames.capture(owner.frame, marks, "present", wish)  # notices a second
        field = self.frames.capture(owner.frame, marks, value.what, wish, simple)
        return Pick(field, up=up)

    def routes(self, row: Level, owner: Level) -> tuple[Route, ...]:
        ways: dict[ResolvedPath, list[ResolvedPath]] = (
            {}
        )  # by their part that has predicates
        for trail in row.trails:
            gated = self.gated(trail, owner.depth_of(trail))
            ways.setdefault(gated[-1] if gated else (), []).append(trail)
        return tuple(
            Route(
                self.link(row, trails, owner),
                self.gates(row, trails, owner.depth_of(trails[0])),
            )
            for trails in ways.values()
        )

    def gated(self, trail: ResolvedPath, start: int) -> list[ResolvedPath]:
        """The beginnings of a trail that end in a predicate, from that depth on."""
        return [trail[: n + 1] for n in range(start, len(trail)) if trail[n].predicates]

    def gates(
        self, row: Level, trails: Sequence[ResolvedPath], start: int
    ) -> tuple[Gate, ...]:
        gates = []
        for step in self.gated(trails[0], start):
            # A frame of its own could not tell a recursive row from the one around it.
            counts_rows = step in trails and int in map(type, step[-1].predicates)
            frame = row.frame if counts_rows else self.frames.at(ends([step]))
            level = Level(frame, (step,))
            link = "" if level.frame == row.frame else self.link(row, trails, level)
            gates.append(Gate(self.tests_at(level), link))
        return tuple(gates)

    def tests_at(self, level: Level) -> tuple[Nth | Equal, ...]:
        (step,) = level.trails
        if level not in self.tests:
            self.tested.setdefault(step, [])
            self.tests[level] = tuple(
                (
                    Nth(test, self.link(level, [step], self.level([step[:-1]])))
                    if isinstance(test, int)
                    else self.equal(level, test)
                )
                for test in step[-1].predicates
            )
        return self.tests[level]

    def equal(self, level: Level, test: Equals) -> Equal:
        place, target = level.trails[0][-1].place, test.target
        trails = self.walker.walk(level.trails, target.path, place, undeclared=False)
        value = self.value(level, trails, target.attribute, place, undeclared=False)
        if value is None:
            return Equal(Pick(""), test.value)
        name = target.attribute or value.trails[0][-1].mark.test
        pick = self.pick(level, value, name.local, as_items=bool(target.path))
        self.tested[level.trails[0]].append((value, pick))
        simple = common_type(value.types)
        return Equal(pick, test.value, Conversion(whitespace=simple.whitespace))

    def value(
        self,
        owner: Level,
        trails: Sequence[ResolvedPath],
        attribute: Name | None,
        place: Place | None,
        undeclared: bool,
    ) -> Value | None:
        """The attribute, or else the text, at the ends of these trails."""
        if not trails:
            return None
        if attribute is None:
            types, marks = types_at(trails), ends(trails)
            simples = [t.text or SimpleType() for t in types if t.may_hold_text]
            is_any = any(mark.test.local == "*" and mark.is_lenient for mark in marks)
            if is_any or not all(mark.elements for mark in marks):
                simples.append(SimpleType())
            return Value(owner, tuple(trails), "text", tuple(simples))
        found = self.walker.attributes(trails, attribute, place, undeclared)
        if found is None:
            return None
        return Value(owner, tuple(trails), attribute, tuple(a.type for a in found))

    def awaits(
        self, value: Value, pick: Pick, rows: Sequence[ResolvedPath] | None
    ) -> None:
        """Note that rows need a value of an enclosing row. None: they cannot go without."""
        if value.comes_with_start_tag:
            return
        is_late = rows is None or self.may_come_after(value, rows)
        waits, frame = self.late if is_late else self.early, value.owner.frame
        fields, links = waits.get(frame, Awaited())
        links += tuple(route.link for route in pick.routes if route.link not in links)
        if not pick.routes and pick.field not in fields:
            fields += (pick.field,)
        waits[frame] = Awaited(fields, links)

    def may_come_after(self, value: Value, rows: Sequence[ResolvedPath]) -> bool:
        schema, owner = self.walker.schema, value.owner
        if schema is None or schema.inferred or owner.trails[0][-1].height > 1:
            return True
        sides = [list(map(owner.below, trails)) for trails in (rows, value.trails)]
        if any(not hops or hops[0].mark.is_lenient for hops in chain(*sides)):
            return True
        earlier, later = (
            {e.name for hops in side for e in hops[0].mark.elements} for side in sides
        )
        orders = map(self.order_of, types_at(owner.trails))
        return any(order.may_follow(earlier, later) for order in orders)

    def order_of(self, type_: Type) -> ContentOrder:
        if type_ not in self.orders:
            self.orders[type_] = ContentOrder(type_.content)
        return self.orders[type_]

    def awaits_gates(self, trail: ResolvedPath, start: int, has_children: bool) -> None:
        """Rows need the predicates of the steps that lead to them, or to their parent."""
        for step in self.gated(trail, start):
            for value, pick in self.tested.get(step, ()):
                if step != trail or has_children:
                    self.awaits(value, pick, [trail])

    def claims(self) -> Claims:
        """The marks whose elements are taken only if they pass predicates."""
        ways: dict[PathNode, dict[ResolvedPath, ResolvedPath]] = (
            {}
        )  # by their part that has predicates
        parents: dict[PathNode, PathNode] = {}
        for trail in self.used:
            for depth, hop in enumerate(trail):
                so_far = trail[: depth + 1]
                gated = self.gated(so_far, 0)
                ways.setdefault(hop.mark, {})[gated[-1] if gated else ()] = so_far
                parents[hop.mark] = trail[max(0, depth - 1)].mark
        document, claims = self.level([self.walker.start]), {}
        for mark, trails in ways.items():
            if () not in trails and trails.keys() != ways[parents[mark]].keys():
                row = Level(self.frames.at([mark]), tuple(trails.values()))
                link = self.frames.link(row.frame, [mark], document.frame)
                routes = (Route(link, self.gates(row, [t], 0)) for t in row.trails)
                claims[mark] = row.frame, tuple(routes)
        return claims

    def needs(self, claims: Claims, overlapped: set[PathNode]) -> Needs:
        """A claim is void where other paths reach its elements as well."""
        sole = dict(claim for mark, claim in claims.items() if mark not in overlapped)
        return Needs(self.late, self.early, tuple(dict.fromkeys(self.held)), sole)
