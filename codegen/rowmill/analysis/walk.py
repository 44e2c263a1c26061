"""The parts of a schema that a plan takes, and the outermost ones that it leaves."""

from collections.abc import Iterator
from typing import NamedTuple

from ..plan import Plan
from ..schema.model import Element, Schema
from .parts import Part, Reach, Routing, parts_of, roots_of


class Visit(NamedTuple):
    part: Part
    path: str
    holder: Element | None  # the element that it is a part of
    reach: Reach  # the holder's
    is_taken: bool


def visits(plan: Plan, schema: Schema) -> Iterator[Visit]:
    """In the schema's order. What several paths share is entered by the first alone."""
    document, reached = Reach(Routing(plan)), set[tuple[Element, Reach]]()
    waiting: list[tuple[Part, str, Element | None, Reach]] = [
        (part, "", None, document)
        for part in reversed(roots_of(plan, schema.roots.values()))
    ]
    while waiting:
        part, above, holder, reach = waiting.pop()
        path, is_taken = part.path_from(above), any(reach.columns(part))
        yield Visit(part, path, holder, reach, is_taken)
        if not (is_taken and (element := part.element)):
            continue
        if (element, inner := reach.child(part)) not in reached:
            reached.add((element, inner))
            parts = [] if inner.is_markup else parts_of(element)
            waiting += ((each, path, element, inner) for each in reversed(parts))
