"""What each change between two schemas does to one descriptor."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from ..content.order import kind_of, name_of
from ..diagnostics import Diagnostic, Place, listed
from ..plan import Plan
from ..plan.mapping import ColumnMapping
from ..plan.model import ColumnPlan
from ..runtime.names import local_name, namespace_of
from ..schema.model import Group, Particle, Schema, SimpleType
from .routing import ColumnName, Routing, SchemaPart, StateSet, parts_of, roots_of


class Effect(StrEnum):
    BREAKS = "breaks the parser"
    TABLES = "changes the tables"
    UNTAKEN = "adds data that no column takes"
    HARMLESS = "harmless"


# The effect of a warning that only the new schema gives. Any other warning means that
# a valid document fails.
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
class SchemaVersion:
    schema: Schema
    plan: Plan | None  # None if the descriptor does not fit it
    diagnostics: Sequence[Diagnostic]


class PartPair(NamedTuple):
    """One part in both schemas, with what each plan does at the element that holds it."""

    old: SchemaPart
    new: SchemaPart
    old_states: StateSet
    new_states: StateSet


def column_types(plan: Plan) -> dict[ColumnName, str]:
    return {(t.name, c.name): stored_type(c) for t in plan.tables for c in t.columns}


def stored_type(column: ColumnPlan) -> str:
    mapping = column.mapping
    bits = mapping.conversion.bits if isinstance(mapping, ColumnMapping) else 64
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


class SchemaComparison:
    """Walks two versions of a schema side by side, each with the descriptor's Plan for
    it.
    """

    def __init__(self, old: SchemaVersion, new: SchemaVersion) -> None:
        assert old.plan
        self.old, self.new, self.plan = old, new, old.plan
        before, after = column_types(old.plan), column_types(new.plan or old.plan)
        self.differences = {
            name: difference(name, before.get(name), after.get(name))
            for name in before | after
            if before.get(name) != after.get(name)
        }
        self.explained: set[ColumnName] = set()
        self.moves: set[tuple[str, str]] = set()  # between namespaces; reported once
        self.has_lost_path = False

    def changes(self) -> list[Change]:
        """Return every change, the most serious first."""
        found = [*self.in_schemas(), *self.in_diagnostics(), *self.in_tables()]
        return sorted(found, key=lambda change: list(Effect).index(change.effect))

    def in_diagnostics(self) -> Iterator[Change]:
        known = {(each.code, each.place) for each in self.old.diagnostics}
        for each in self.new.diagnostics:
            is_reported = each.code == "unknown-path" and self.has_lost_path
            effect = WARNING_EFFECTS.get(each.code, Effect.BREAKS)
            effect = Effect.BREAKS if each.severity == "error" else effect
            is_about_xsd = each.code.startswith("schema-")
            is_new = each.severity == "error" or not (
                is_about_xsd or (each.code, each.place) in known
            )
            if is_new and not is_reported:
                yield Change(effect, each.message, each.place, each.proof)

    def in_tables(self) -> Iterator[Change]:
        """Yield the changes to tables that no single change of the schema explains."""
        reported = {table for table, _ in self.explained}
        plans = self.plan, self.new.plan or self.plan
        before, after = ({t.name: t.names for t in plan.tables} for plan in plans)
        for name, text in self.differences.items():
            is_whole = name[0] not in before or name[0] not in after
            if name not in self.explained and not (is_whole and name[0] in reported):
                yield Change(Effect.TABLES, text)
        for table, names in before.items():
            if names != (now := after.get(table, ())) and set(names) == set(now):
                yield Change(
                    Effect.TABLES, f"the columns of {table} change their order"
                )

    def in_schemas(self) -> Iterator[Change]:
        old_states = StateSet(Routing(self.plan))
        new_states = StateSet(Routing(self.new.plan)) if self.new.plan else old_states
        olds = roots_of(self.plan, self.old.schema.roots.values())
        wanted = {local_name(part.name) for part in olds}
        news = [
            SchemaPart("elements", name, root.place, root)
            for name, root in self.new.schema.roots.items()
            if local_name(name) in wanted
        ]
        waiting = [("", pair) for pair in paired(olds, news, old_states, new_states)[0]]
        reached = set()
        for above, pair in waiting:  # grows as it goes
            path = pair.old.path_from(above)
            yield from self.altered(pair, path)
            old, new = pair.old.element, pair.new.element
            if old is None or new is None:
                continue
            outer = pair.old_states
            old_states = outer if outer.is_markup else outer.child(pair.old)
            new_states = pair.new_states.child(pair.new if self.new.plan else pair.old)
            if (old, new, old_states, new_states) in reached:
                continue
            reached.add((old, new, old_states, new_states))
            olds, news = parts_of(old), parts_of(new)
            pairs, removed, added = paired(olds, news, old_states, new_states)
            waiting += ((path, each) for each in pairs)
            yield from (self.removed(part, old_states, path) for part in removed)
            yield from (self.added(p, old_states, new_states, path) for p in added)
            is_same = all(
                (p.old.optional, p.old.repeats) == (p.new.optional, p.new.repeats)
                for p in pairs
            )
            is_same = is_same and not (removed or added)
            if is_same and not is_same_grammar(old.type.content, new.type.content):
                message = f"the order or the bounds of the children of {path} change"
                yield Change(Effect.HARMLESS, message, new.place)

    def consequence(self, columns: Iterable[ColumnName]) -> str:
        """Describe how these columns change, and note that those changes are explained."""
        changed = [name for name in dict.fromkeys(columns) if name in self.differences]
        self.explained.update(changed)
        return listed([self.differences[name] for name in changed], 4)

    def added(
        self, part: SchemaPart, old_states: StateSet, new_states: StateSet, above: str
    ) -> Change:
        what, effect = f"{described(part, above)} is new", Effect.HARMLESS
        if consequence := self.consequence(new_states.columns(part)):
            what, effect = f"{what}: {consequence}", Effect.TABLES
        elif old_states.is_markup or any(new_states.columns(part)):
            what += ", and a column takes it already"
        elif new_states.refuses(part):
            what += ", and the parser refuses what no column takes"
            effect = Effect.BREAKS
        else:
            effect = Effect.UNTAKEN
        return Change(effect, what, part.place)

    def removed(self, part: SchemaPart, old_states: StateSet, above: str) -> Change:
        what, effect = f"{described(part, above)} is gone", Effect.HARMLESS
        if consequence := self.consequence(old_states.columns(part)):
            what, effect = f"{what}: {consequence}", Effect.TABLES
        elif self.new.plan is None and (filled := columns_filled_by(part, old_states)):
            what, effect = f"{what}, but it fills {filled}", Effect.BREAKS
            self.has_lost_path = True
        return Change(effect, what, part.place)

    def altered(self, pair: PartPair, path: str) -> Iterator[Change]:
        old, new, old_states, new_states = pair
        filled = columns_filled_by(old, old_states)

        def change(what: str, effect: Effect = Effect.HARMLESS) -> Change:
            return Change(effect, f"{path} {what}", new.place)

        def type_change(what: str, is_likely: bool) -> Change:
            """Without a new Plan, `is_likely` decides whether the tables change."""
            columns = [*old_states.columns(old), *new_states.columns(new)]
            if consequence := self.consequence(columns):
                return change(f"{what}: {consequence}", Effect.TABLES)
            may_change = is_likely and filled and not self.new.plan
            return change(what, Effect.TABLES if may_change else Effect.HARMLESS)

        move = namespace_of(old.name), namespace_of(new.name)
        if old.name != new.name and move not in self.moves:
            what = "moves from {} to {}".format(*(s or "no namespace" for s in move))
            if filled:
                self.moves.add(move)
                yield change(f"{what}: generate the parser again", Effect.BREAKS)
            else:
                yield change(what)
        if new.repeats and not old.repeats:
            if self.new.plan and new_states.takes_only_one(new):
                why = f"one value is asserted for {filled}"
                yield change(f"may now repeat, but {why}", Effect.BREAKS)
            else:
                yield type_change("may now repeat", is_likely=True)
        elif old.repeats and not new.repeats:
            yield type_change("no longer repeats", is_likely=True)
        if old.optional != new.optional:
            yield change(f"is now {'optional' if new.optional else 'required'}")
        if old.element and new.element and old.element.nillable != new.element.nillable:
            yield change(
                f"is {'now' if new.element.nillable else 'no longer'} nillable"
            )
        before, after = old.simple, new.simple
        if before and after and without_names(before) != without_names(after):
            labels = before.label, after.label
            what = f"changes from {labels[0]} to {labels[1]}"
            what = what if labels[0] != labels[1] else f"({labels[0]}) has other facets"
            found = type_change(what, before.kind != after.kind)
            is_respaced = before.whitespace != after.whitespace
            is_text = "string" == before.kind == after.kind
            if is_respaced and is_text and filled and found.effect is Effect.HARMLESS:
                found = change(f"{what}: whitespace changes in {filled}", Effect.TABLES)
            yield found
        if old.default != new.default:
            what = f"has the default {new.default!r}, not {old.default!r}"
            yield change(what, Effect.TABLES if filled else Effect.HARMLESS)


def paired(
    olds: Sequence[SchemaPart],
    news: Sequence[SchemaPart],
    old_states: StateSet,
    new_states: StateSet,
) -> tuple[list[PartPair], list[SchemaPart], list[SchemaPart]]:
    """Return the parts in both lists, by name or local name; the removed; and the
    added.
    """
    pairs, removed, added = [], list(olds), list(news)
    for spelling in (str, local_name):
        others = {(part.kind, spelling(part.name)): part for part in reversed(added)}
        found = {p: others.pop((p.kind, spelling(p.name)), None) for p in removed}
        pairs += [PartPair(p, q, old_states, new_states) for p, q in found.items() if q]
        removed = [old for old, new in found.items() if not new]
        taken = set(found.values())
        added = [part for part in added if part not in taken]
    return pairs, removed, added


def without_names(simple: SimpleType) -> SimpleType:
    """Return the type without its names, so that a renamed type compares equal."""
    item = simple.item and without_names(simple.item)
    members = map(without_names, simple.members)
    return replace(simple, label="", name="", item=item, members=tuple(members))


def described(part: SchemaPart, above: str) -> str:
    return f"the text of {above}" if part.kind == "text" else part.path_from(above)


def columns_filled_by(part: SchemaPart, state_set: StateSet) -> str:
    columns = () if state_set.is_markup else dict.fromkeys(state_set.columns(part))
    return listed([".".join(name) for name in columns], 4)


def difference(name: ColumnName, before: str | None, after: str | None) -> str:
    column = ".".join(name)
    if before and after:
        return f"{column} becomes {after}, not {before}"
    return f"{column} is {'added' if after else 'dropped'}"
