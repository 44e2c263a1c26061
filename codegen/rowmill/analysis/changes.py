"""What each change between two schemas does to one descriptor."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ..content.order import kind_of, name_of
from ..diagnostics import Diagnostic, Place, listed
from ..plan import Plan
from ..plan.model import ColumnPlan
from ..runtime.names import local_name, namespace_of
from ..runtime.rows.mapping import Column
from ..schema.model import Group, Particle, Schema, SimpleType
from .parts import ColumnName, Part, Reach, Routing, parts_of, roots_of


class Effect(StrEnum):
    BREAKS = "breaks the parser"
    TABLES = "changes the tables"
    UNTAKEN = "adds data that no column takes"
    HARMLESS = "harmless"


# Of a warning that only the new schema gives. Any other means that a valid document fails.
WARNING_EFFECTS = {
    "unit-glues": Effect.TABLES,
    "never-filled": Effect.TABLES,
    "rows-wait": Effect.HARMLESS,
}


@dataclass(frozen=True)
class Change:
    effect: Effect
    message: str
    place: Place | None = None
    proof: str = ""

    def __str__(self) -> str:
        lines = [f"{self.effect}: {self.message}"]
        notes = {"at:": str(self.place or ""), "example:": self.proof}
        return "\n".join(lines + [f"  {k} {text}" for k, text in notes.items() if text])


@dataclass(frozen=True)
class Version:
    schema: Schema
    plan: Plan | None  # None if the descriptor does not fit it
    diagnostics: Sequence[Diagnostic]


@dataclass(frozen=True)
class Pair:
    """One part in both schemas, with what each plan does at the element that holds it."""

    old: Part
    new: Part
    was: Reach
    now: Reach


def column_types(plan: Plan) -> dict[ColumnName, str]:
    return {(t.name, c.name): stored_type(c) for t in plan.tables for c in t.columns}


def stored_type(column: ColumnPlan) -> str:
    bits = column.mapping.form.bits if isinstance(column.mapping, Column) else 64
    return column.type.replace("integer", f"int{bits}")


def is_same_grammar(old: Particle | None, new: Particle | None) -> bool:
    """Whether two content models have the same names, groups and bounds."""
    known: dict[tuple[int, int], bool] = {}  # by groups, since named groups are shared

    def is_same(one: Particle, other: Particle) -> bool:
        if (one.least, one.most) != (other.least, other.most):
            return False
        first, second = one.term, other.term
        if not (isinstance(first, Group) and isinstance(second, Group)):
            return local_name(name_of(one)) == local_name(name_of(other))
        if (pair := (id(first), id(second))) not in known:
            known[pair] = (
                kind_of(one) == kind_of(other)
                and len(first.particles) == len(second.particles)
                and all(map(is_same, first.particles, second.particles))
            )
        return known[pair]

    return is_same(old, new) if old and new else old is new


class Comparison:
    def __init__(self, old: Version, new: Version) -> None:
        assert old.plan
        self.old, self.new, self.plan = old, new, old.plan
        before, after = column_types(old.plan), column_types(new.plan or old.plan)
        self.differences = {
            name: difference(name, before.get(name), after.get(name))
            for name in before | after
            if before.get(name) != after.get(name)
        }
        self.explained: set[ColumnName] = set()
        self.moves: set[tuple[str, str]] = set()  # between namespaces, told once each
        self.has_lost_path = False

    def changes(self) -> list[Change]:
        """The gravest first."""
        found = [*self.in_schemas(), *self.in_diagnostics(), *self.in_tables()]
        return sorted(found, key=lambda change: list(Effect).index(change.effect))

    def in_diagnostics(self) -> Iterator[Change]:
        known = {(each.code, each.place) for each in self.old.diagnostics}
        for each in self.new.diagnostics:
            is_told = each.code == "unknown-path" and self.has_lost_path
            effect = WARNING_EFFECTS.get(each.code, Effect.BREAKS)
            effect = Effect.BREAKS if each.severity == "error" else effect
            is_about_xsd = each.code.startswith("schema-")
            is_new = each.severity == "error" or not (
                is_about_xsd or (each.code, each.place) in known
            )
            if is_new and not is_told:
                yield Change(effect, each.message, each.place, each.proof)

    def in_tables(self) -> Iterator[Change]:
        """What no single change accounts for. A table that comes or goes is told once."""
        told = {table for table, _ in self.explained}
        plans = self.plan, self.new.plan or self.plan
        before, after = ({t.name: t.names for t in plan.tables} for plan in plans)
        for name, text in self.differences.items():
            is_whole = name[0] not in before or name[0] not in after
            if name not in self.explained and not (is_whole and name[0] in told):
                yield Change(Effect.TABLES, text)
        for table, names in before.items():
            if names != (now := after.get(table, ())) and set(names) == set(now):
                yield Change(
                    Effect.TABLES, f"the columns of {table} change their order"
                )

    def in_schemas(self) -> Iterator[Change]:
        was = Reach(Routing(self.plan))
        now = Reach(Routing(self.new.plan)) if self.new.plan else was
        olds = roots_of(self.plan, self.old.schema.roots.values())
        wanted = {local_name(part.name) for part in olds}
        news = [
            Part("elements", name, root.place, root)
            for name, root in self.new.schema.roots.items()
            if local_name(name) in wanted
        ]
        waiting = [("", pair) for pair in paired(olds, news, was, now)[0]]
        reached = set()
        for above, pair in waiting:  # grows as it goes
            path = pair.old.path_from(above)
            yield from self.altered(pair, path)
            old, new = pair.old.element, pair.new.element
            if old is None or new is None:
                continue
            was = pair.was if pair.was.is_markup else pair.was.child(pair.old)
            now = pair.now.child(pair.new if self.new.plan else pair.old)
            if (old, new, was, now) in reached:
                continue
            reached.add((old, new, was, now))
            pairs, removed, added = paired(parts_of(old), parts_of(new), was, now)
            waiting += ((path, each) for each in pairs)
            yield from (self.removed(part, was, path) for part in removed)
            yield from (self.added(part, was, now, path) for part in added)
            is_same = all(
                (p.old.optional, p.old.repeats) == (p.new.optional, p.new.repeats)
                for p in pairs
            )
            is_same = is_same and not (removed or added)
            if is_same and not is_same_grammar(old.type.content, new.type.content):
                message = f"the order or the bounds of the children of {path} change"
                yield Change(Effect.HARMLESS, message, new.place)

    def consequence(self, columns: Iterable[ColumnName]) -> str:
        changed = [name for name in dict.fromkeys(columns) if name in self.differences]
        self.explained.update(changed)
        return listed([self.differences[name] for name in changed], 4)

    def added(self, part: Part, was: Reach, now: Reach, above: str) -> Change:
        what, effect = f"{described(part, above)} is new", Effect.HARMLESS
        if consequence := self.consequence(now.columns(part)):
            what, effect = f"{what}: {consequence}", Effect.TABLES
        elif was.is_markup or any(now.columns(part)):
            what += ", and a column takes it already"
        elif now.refuses(part):
            what += ", and the parser refuses what no column takes"
            effect = Effect.BREAKS
        else:
            effect = Effect.UNTAKEN
        return Change(effect, what, part.place)

    def removed(self, part: Part, was: Reach, above: str) -> Change:
        what, effect = f"{described(part, above)} is gone", Effect.HARMLESS
        if consequence := self.consequence(was.columns(part)):
            what, effect = f"{what}: {consequence}", Effect.TABLES
        elif self.new.plan is None and (takers := takers_of(part, was)):
            what, effect = f"{what}, but it fills {takers}", Effect.BREAKS
            self.has_lost_path = True
        return Change(effect, what, part.place)

    def altered(self, pair: Pair, path: str) -> Iterator[Change]:
        old, new, was, now = pair.old, pair.new, pair.was, pair.now

        def change(what: str, effect: Effect = Effect.HARMLESS) -> Change:
            return Change(effect, f"{path} {what}", new.place)

        def reshaping(what: str, is_likely: bool) -> Change:
            """With no new plan to tell, a change that `is_likely` to alter columns does."""
            columns = [*was.columns(old), *now.columns(new)]
            if consequence := self.consequence(columns):
                return change(f"{what}: {consequence}", Effect.TABLES)
            is_feared = is_likely and not self.new.plan and takers_of(old, was)
            return change(what, Effect.TABLES if is_feared else Effect.HARMLESS)

        move = namespace_of(old.name), namespace_of(new.name)
        if old.name != new.name and move not in self.moves:
            what = "moves from {} to {}".format(*(s or "no namespace" for s in move))
            if takers_of(old, was):
                self.moves.add(move)
                yield change(f"{what}: generate the parser again", Effect.BREAKS)
            else:
                yield change(what)
        if new.repeats and not old.repeats:
            if self.new.plan and now.takes_only_one(new):
                why = f"one value is asserted for {takers_of(old, was)}"
                yield change(f"may now repeat, but {why}", Effect.BREAKS)
            else:
                yield reshaping("may now repeat", is_likely=True)
        elif old.repeats and not new.repeats:
            yield reshaping("no longer repeats", is_likely=True)
        if old.optional != new.optional:
            yield change(f"is now {'optional' if new.optional else 'required'}")
        if old.element and new.element and old.element.nillable != new.element.nillable:
            yield change(
                f"is {'now' if new.element.nillable else 'no longer'} nillable"
            )
        if old.simple and new.simple and essence(old.simple) != essence(new.simple):
            labels = old.simple.label, new.simple.label
            what = f"changes from {labels[0]} to {labels[1]}"
            what = what if labels[0] != labels[1] else f"({labels[0]}) has other facets"
            found = reshaping(what, old.simple.kind != new.simple.kind)
            is_respaced = old.simple.whitespace != new.simple.whitespace
            is_text = "string" == old.simple.kind == new.simple.kind
            takers = is_respaced and is_text and takers_of(old, was)
            if takers and found.effect is Effect.HARMLESS:
                found = change(f"{what}: whitespace changes in {takers}", Effect.TABLES)
            yield found
        if old.default != new.default:
            what = f"has the default {new.default!r}, not {old.default!r}"
            yield change(
                what, Effect.TABLES if takers_of(old, was) else Effect.HARMLESS
            )


def paired(
    olds: Sequence[Part], news: Sequence[Part], was: Reach, now: Reach
) -> tuple[list[Pair], list[Part], list[Part]]:
    """Those in both, by name or else by local name; those removed; those added."""
    pairs, removed, added = [], list(olds), list(news)
    for spelling in (str, local_name):
        others = {(part.kind, spelling(part.name)): part for part in reversed(added)}
        found = {
            old: others.pop((old.kind, spelling(old.name)), None) for old in removed
        }
        pairs += [Pair(old, new, was, now) for old, new in found.items() if new]
        removed = [old for old, new in found.items() if not new]
        taken = set(found.values())
        added = [part for part in added if part not in taken]
    return pairs, removed, added


def essence(simple: SimpleType) -> SimpleType:
    """What it is apart from its names."""
    item, members = simple.item and essence(simple.item), map(essence, simple.members)
    return replace(simple, label="", name="", item=item, members=tuple(members))


def described(part: Part, above: str) -> str:
    return f"the text of {above}" if part.kind == "text" else part.path_from(above)


def takers_of(part: Part, reach: Reach) -> str:
    columns = () if reach.is_markup else dict.fromkeys(reach.columns(part))
    return listed([".".join(name) for name in columns], 4)


def difference(name: ColumnName, before: str | None, after: str | None) -> str:
    column = ".".join(name)
    if before and after:
        return f"{column} becomes {after}, not {before}"
    return f"{column} is {'added' if after else 'dropped'}"
