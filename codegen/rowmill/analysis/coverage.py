"""The parts of a schema that a plan takes, and the outermost ones that it leaves."""

from collections.abc import Iterator
from typing import NamedTuple

from ..plan import Plan
from ..schema.model import Element, Schema
from .routing import Routing, SchemaPart, StateSet, parts_of, roots_of


class Visit(NamedTuple):
    """One part of the schema at one path, and whether any column takes it."""

    part: SchemaPart
    path: str
    holder: Element | None  # the element that it is a part of
    state_set: StateSet  # the states of the holder
    is_taken: bool


def visits(plan: Plan, schema: Schema) -> Iterator[Visit]:
    """Yield the parts in the schema's order. A shared element is entered only once."""
    document, reached = StateSet(Routing(plan)), set[tuple[Element, StateSet]]()
    waiting: list[tuple[SchemaPart, str, Element | None, StateSet]] = [
        (part, "", None, document) for part in reversed(roots_of(plan, schema))
    ]
    while waiting:
        part, above, holder, state_set = waiting.pop()
        path, is_taken = part.path_from(above), any(state_set.columns(part))
        yield Visit(part, path, holder, state_set, is_taken)
        if not (is_taken and (element := part.element)):
            continue
        if (element, inner := state_set.child(part)) not in reached:
            reached.add((element, inner))
            parts = [] if inner.is_markup else parts_of(element)
            waiting += ((each, path, element, inner) for each in reversed(parts))
