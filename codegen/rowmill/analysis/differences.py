"""Walks two versions of a schema side by side, and lists what differs between them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from ..content.inclusion import ContentModel, has_other_values, without_names
from ..diagnostics import Place
from ..plan import Plan
from ..runtime.names import local_name, namespace_of
from ..schema.model import Element, Schema
from .routing import ColumnName, Routing, SchemaPart, StateSet, parts_of, roots_of

DifferenceKind = Literal["moved", "refused", "untaken", "values", "unchecked", "other"]


@dataclass(frozen=True)
class Difference:
    """One change of the schema, at one path.

    Its kind says what it means for reading, whatever the columns' types become:

    - moved: something that is read is in another namespace.
    - refused, untaken: it is new, no column takes it, and the parser refuses or skips it.
    - values: the same text in a document gives another value.
    - unchecked: a typed value has become free text.
    """

    text: str
    place: Place | None
    table: str  # the innermost whose rows enclose it; empty if there is none
    columns: tuple[ColumnName, ...]  # those that it, or anything in it, fills
    is_value: bool  # it is about a text or an attribute, not about a structure
    kind: DifferenceKind = "other"
    allows_more: bool = False  # a document can be valid now that was not before
    hurts_writer: bool = False  # something that was written may be invalid now
    holder_place: Place | None = None  # of the element that it is a part of


@dataclass(frozen=True)
class Holder:
    """An element in both schemas, or the document, with what each plan does there."""

    path: str
    old_states: StateSet
    new_states: StateSet
    table: str = ""
    is_written: bool = False
    place: Place | None = None
    namespaces: tuple[str, ...] = ()  # the old one and the new

    def difference(
        self,
        old: SchemaPart | None,
        new: SchemaPart | None,
        what: str,
        kind: DifferenceKind = "other",
        more: bool = False,
        less: bool = False,
    ) -> Difference:
        """`more` and `less` say whether the new schema allows more, or less, than the old."""
        part = new or old
        assert part
        columns = [
            *(self.old_states.columns(old) if old else ()),
            *(self.new_states.columns(new) if new else ()),
        ]
        is_text = part.kind == "text" and not (old and new)
        path = f"the text of {self.path}" if is_text else part.path_from(self.path)
        is_written = self.writes(old) if old else self.is_written
        return Difference(
            f"{path} {what}",
            part.place,
            self.table,
            tuple(dict.fromkeys(columns)),
            not (part.element and part.element.type.children),
            kind,
            more,
            less and is_written,
            self.place,
        )

    def reads(self, part: SchemaPart) -> bool:
        is_entered = part.element and self.old_states.child(part).names
        is_whole = self.old_states.is_markup
        return bool(is_whole or is_entered or any(self.old_states.fields(part)))

    def writes(self, part: SchemaPart) -> bool:
        is_implied = part.kind == "text" or not part.optional
        return self.is_written and (is_implied or self.reads(part))


def differences(
    old: Schema, old_plan: Plan, new: Schema, new_plan: Plan, writer: bool
) -> Iterator[Difference]:
    """Yield the differences below the roots that are read, outermost first.

    An element that stands at several paths which no column takes is compared only once.
    """
    tables = {table.raw_table: table.name for table in reversed(old_plan.tables)}
    states = StateSet(Routing(old_plan)), StateSet(Routing(new_plan))
    document = Holder("", *states, is_written=writer)
    roots, _, _ = paired(roots_of(old_plan, old), roots_of(new_plan, new))
    waiting = [(document, *pair) for pair in roots]
    reached = set()
    for outer, old_part, new_part in waiting:  # grows as it goes
        yield from altered(outer, old_part, new_part)
        before, after = old_part.element, new_part.element
        if before is None or after is None:
            continue
        is_whole = outer.old_states.is_markup
        old_states = outer.old_states if is_whole else outer.old_states.child(old_part)
        opened = (row.table for state in old_states.states for row in state.opens)
        holder = Holder(
            old_part.path_from(outer.path),
            old_states,
            outer.new_states.child(new_part),
            next((tables[name] for name in opened if name in tables), outer.table),
            outer.writes(old_part),
            after.place,
            (namespace_of(before.name), namespace_of(after.name)),
        )
        key = before, after, old_states, holder.new_states, holder.is_written
        if key in reached:
            continue
        reached.add(key)
        pairs, gone, fresh = paired(parts_of(before), parts_of(after))
        waiting += ((holder, *pair) for pair in pairs)
        own = [*(removed(holder, p) for p in gone), *(added(holder, p) for p in fresh)]
        yield from own
        own += (each for pair in pairs for each in occurrences(holder, *pair))
        for what, more, less in structures(holder, before, after, own):
            found = outer.difference(old_part, new_part, what, more=more, less=less)
            yield replace(found, table=holder.table, holder_place=after.place)


def paired(
    olds: Sequence[SchemaPart], news: Sequence[SchemaPart]
) -> tuple[list[tuple[SchemaPart, SchemaPart]], list[SchemaPart], list[SchemaPart]]:
    """Return the parts in both lists, by name or local name; the removed; and the added."""
    pairs, gone, fresh = list[tuple[SchemaPart, SchemaPart]](), list(olds), list(news)
    for spelling in (str, local_name):
        others = {(part.kind, spelling(part.name)): part for part in reversed(fresh)}
        found = {p: others.pop((p.kind, spelling(p.name)), None) for p in gone}
        pairs += ((old, new) for old, new in found.items() if new)
        gone = [old for old, new in found.items() if not new]
        taken = set(found.values())
        fresh = [part for part in fresh if part not in taken]
    return pairs, gone, fresh


def added(holder: Holder, part: SchemaPart) -> Difference:
    kind: DifferenceKind = "refused" if holder.new_states.refuses(part) else "untaken"
    if holder.old_states.is_markup or any(holder.new_states.fields(part)):
        kind = "other"
    return holder.difference(None, part, "is new", kind, True, not part.optional)


def removed(holder: Holder, part: SchemaPart) -> Difference:
    return holder.difference(part, None, "is gone", more=not part.optional, less=True)


def occurrences(
    holder: Holder, old: SchemaPart, new: SchemaPart
) -> Iterator[Difference]:
    if old.repeats != new.repeats:
        what = "may now repeat" if new.repeats else "no longer repeats"
        yield holder.difference(old, new, what, more=new.repeats, less=old.repeats)
    if old.optional != new.optional:
        what = "is now optional" if new.optional else "is now required"
        found = holder.difference(old, new, what, more=new.optional)
        yield replace(found, hurts_writer=old.optional and holder.is_written)


def altered(holder: Holder, old: SchemaPart, new: SchemaPart) -> Iterator[Difference]:
    """Yield the differences in one part, but not those in its own parts."""
    difference = partial(holder.difference, old, new)
    spaces = namespace_of(old.name), namespace_of(new.name)
    if old.name != new.name and spaces != holder.namespaces:
        what = "moves from {} to {}".format(*(s or "no namespace" for s in spaces))
        is_read = holder.reads(old) or holder.old_states.refuses(new)
        yield difference(what, "moved" if is_read else "other", more=True, less=True)
    yield from occurrences(holder, old, new)
    if old.element and new.element and old.element.nillable != new.element.nillable:
        is_nillable = new.element.nillable
        what = "is now nillable" if is_nillable else "is no longer nillable"
        yield difference(what, more=is_nillable, less=not is_nillable)
    before, after = old.simple, new.simple
    if before and after and without_names(before) != without_names(after):
        what = f"changes from {before.label} to {after.label}"
        if before.label == after.label:
            what = f"({before.label}) has other facets"
        more, less = has_other_values(after, before), has_other_values(before, after)
        kind: DifferenceKind = "other"
        is_free = after.kind == "string" and not after.facets.enumeration
        was_bound = before.facets.enumeration or before.facets.patterns
        are_texts = before.kind == after.kind == "string"
        if are_texts and before.whitespace != after.whitespace:
            what, kind = f"{what}, so its whitespace changes", "values"
        elif more and is_free and (was_bound or before.kind != "string"):
            kind = "unchecked"
        yield difference(what, kind, more=more, less=less)
    if old.default != new.default:
        what = f"has the default {new.default!r}, not {old.default!r}"
        more = old.is_fixed or old.default is None and old.kind == "text"
        yield difference(what, "values", more=more, less=new.is_fixed)
    elif old.is_fixed != new.is_fixed:
        what = "is now fixed" if new.is_fixed else "is no longer fixed"
        yield difference(what, more=old.is_fixed, less=new.is_fixed)


def structures(
    holder: Holder, old: Element, new: Element, known: Sequence[Difference]
) -> Iterator[tuple[str, bool, bool]]:
    """Yield what else differs in an element, and whether that allows more, or less.

    `known` has the differences in which parts it has, and how often.
    """
    olds, news = (
        {"": e.type} | {local_name(type_.name): type_ for type_ in e.type.derived}
        for e in (old, new)
    )
    if olds.keys() != news.keys():
        gained, lost = news.keys() - olds.keys(), olds.keys() - news.keys()
        yield "has other types for xsi:type", bool(gained), bool(lost)
    before, after = constraints_of(old), constraints_of(new)
    if before != after:
        yield "has other constraints", bool(before - after), bool(after - before)
    models = [
        (ContentModel(old, type_), ContentModel(new, news[name]))
        for name, type_ in olds.items()
        if name in news
    ]
    more = not any(each.allows_more for each in known) and any(
        now.allows_more_than(then) for then, now in models
    )
    less = False
    if holder.is_written and not any(each.hurts_writer for each in known):
        names = {local_name(p.name) for p in parts_of(old) if holder.writes(p)}
        less = any(then.allows_more_than(now, names) for then, now in models)
    if more or less or (not known and any(a.allows_more_than(b) for a, b in models)):
        yield "has its children in another order or number", more, less


def constraints_of(element: Element) -> set[tuple[str, ...]]:
    """Its identity constraints and assertions, by their expressions."""
    found: set[tuple[str, ...]] = {(each.text,) for each in element.type.asserts}
    for each in element.identities:
        paths = (path.text for path in (each.selector, *each.fields) if path)
        found.add((each.kind, *paths))
    return found
