"""An element's data, part by part, and the columns that a plan sends each part to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from ..diagnostics import Place
from ..plan import Plan
from ..plan.mapping import ColumnMapping
from ..plan.state_actions import REFUSE, START, StateActions, look_up
from ..runtime.names import local_name
from ..schema.model import Element, Schema, SimpleType, Type

ColumnName = tuple[str, str]  # its table's, and its own


@dataclass(frozen=True)
class SchemaPart:
    """One thing that an element can hold: a child element, an attribute or its text.

    In `orders`, the parts of `order` include `@number`, `placed` and `line`.
    """

    kind: Literal["elements", "attributes", "text"]  # as in `StateActions.refuses`
    name: str = ""  # `*` for a wildcard
    place: Place | None = None
    element: Element | None = None
    simple: SimpleType | None = None
    optional: bool = True
    repeats: bool = False
    default: str | None = None
    is_fixed: bool = False

    def path_from(self, path: str) -> str:
        steps = {"elements": "/", "attributes": "/@", "text": ""}
        return path + steps[self.kind] + local_name(self.name)


def parts_of(element: Element) -> list[SchemaPart]:
    """Return an element's parts, over all the types that it may have."""
    firsts: dict[tuple[str, str], SchemaPart] = {}
    for type_ in element.types:
        for part in parts_as(type_, element):
            firsts.setdefault((part.kind, part.name), part)
    return list(firsts.values())


def parts_as(type_: Type, element: Element) -> Iterator[SchemaPart]:
    place = type_.place or element.place
    for name, attribute in type_.attributes.items():
        part = SchemaPart("attributes", name, place, simple=attribute.type)
        part = replace(part, default=attribute.default, is_fixed=attribute.is_fixed)
        yield replace(part, optional=not attribute.required)
    if type_.any_attribute:
        yield SchemaPart("attributes", "*", place)
    if type_.may_hold_text:
        simple = type_.text or SimpleType("xs:anyType" if type_.untyped else "mixed")
        part = SchemaPart("text", "", element.place, simple=simple)
        yield replace(part, default=element.default, is_fixed=element.is_fixed)
    for name, child in type_.children.items():
        part = SchemaPart("elements", name, child.element.place, child.element)
        yield replace(part, optional=child.optional, repeats=child.repeats)
    if type_.wildcards:
        yield SchemaPart("elements", "*", place)


class Routing:
    """A plan's states, with the columns that each field ends up in."""

    def __init__(self, plan: Plan) -> None:
        self.states = {name: each.state for name, each in plan.states.items()}
        self.columns: dict[str, list[ColumnName]] = {}
        for table in plan.tables:
            for mapping in (table.name_column, *(c.mapping for c in table.columns)):
                if isinstance(mapping, ColumnMapping):
                    keys = mapping.keys.sources if mapping.keys else ()
                    for source in mapping.sources + keys:
                        named = self.columns.setdefault(source.field, [])
                        named.append((table.name, mapping.name))

    def state_set(self, names: Iterable[str | None]) -> StateSet:
        own = [name for name in names if name and name in self.states]
        variants = [each for name in own for each in self.states[name].by_type.values()]
        return StateSet(self, tuple(dict.fromkeys(own + variants)))

    def children(self, state: StateActions) -> Mapping[str, str]:
        return self.states.get(state.children_like, state).children


@dataclass(frozen=True)
class StateSet:
    """The states that one element can be in. It is empty if the element is skipped."""

    routing: Routing
    names: tuple[str, ...] = (START,)

    @property
    def states(self) -> list[StateActions]:
        return [self.routing.states[name] for name in self.names]

    @property
    def is_markup(self) -> bool:
        """Whether an xml column takes it whole."""
        return any(state.markup for state in self.states)

    def targets(self, name: str) -> list[str | None]:
        return [look_up(self.routing.children(state), name) for state in self.states]

    def child(self, part: SchemaPart) -> StateSet:
        return self.routing.state_set(self.targets(part.name))

    def and_below(self) -> Iterator[StateActions]:
        """Yield these states, and every state that can be reached from them."""
        waiting, reached = list(self.names), set(self.names)
        while waiting:
            yield (state := self.routing.states[waiting.pop()])
            inner = self.routing.state_set(self.routing.children(state).values()).names
            waiting += (name for name in inner if name not in reached)
            reached.update(inner)

    def fields(self, part: SchemaPart) -> Iterator[str]:
        """Yield the raw fields that a part fills, or that anything inside it fills."""
        if part.kind == "elements":
            for state in self.child(part).and_below():
                yield from (f for fields in state.attributes.values() for f in fields)
                yield from (*state.text, *state.own_text)
                yield from (*state.markup, *state.other_attributes)
                yield from (*state.constants, *state.name, *state.type_name)
                yield from state.namespace
            return
        for state in self.states:
            if part.kind == "text":
                yield from (*state.text, *state.own_text)
            else:
                yield from look_up(state.attributes, part.name) or ()
                others = state.other_attributes.items()
                yield from (field for field, but in others if part.name not in but)

    def columns(self, part: SchemaPart) -> Iterator[ColumnName]:
        for field in self.fields(part):
            yield from self.routing.columns.get(field, ())

    def refuses(self, part: SchemaPart) -> bool:
        if part.kind == "elements" and any(targets := self.targets(part.name)):
            return REFUSE in targets
        return any(part.kind in state.refuses for state in self.states)


def roots_of(plan: Plan, schema: Schema) -> list[SchemaPart]:
    """The global elements that a plan reads documents of."""
    document = StateSet(Routing(plan))
    roots = schema.roots.values()
    parts = (SchemaPart("elements", root.name, root.place, root) for root in roots)
    return [part for part in parts if document.child(part).names]
