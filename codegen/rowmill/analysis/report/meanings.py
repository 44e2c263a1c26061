"""What the schema says about each table and column, and about what they leave out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...plan import Plan
from ...schema.model import Schema
from ..parts import ColumnName
from ..walk import Visit, visits


@dataclass(frozen=True)
class Meaning:
    path: str = ""
    xsd_type: str = ""
    documentation: str = ""
    choices: tuple[str, ...] = ()  # of an enumeration


@dataclass
class Meanings:
    frames: dict[str, Meaning] = field(default_factory=dict)  # a table's rows have one
    columns: dict[ColumnName, Meaning] = field(default_factory=dict)
    unmapped: list[Meaning] = field(default_factory=list)


def meanings_of(plan: Plan, schema: Schema) -> Meanings:
    found = Meanings()
    elements: dict[str, Meaning] = {}  # by path, since a text has its element's meaning
    for visit in visits(plan, schema):
        part, reach = visit.part, visit.reach
        meaning = meaning_of(visit, elements)
        if part.element:
            elements[visit.path] = meaning
            for state in reach.child(part).states:
                for opened in state.opens:
                    found.frames.setdefault(opened.frame, meaning)
        if not visit.is_taken:
            found.unmapped.append(meaning)
        elif part.kind == "text":  # it outranks the attribute that keys a map
            found.columns |= dict.fromkeys(reach.columns(part), meaning)
        else:
            for column in own_columns(visit):
                found.columns.setdefault(column, meaning)
    return found


def own_columns(visit: Visit) -> Iterator[ColumnName]:
    """For an element: those of its markup or its presence, and not those of its parts."""
    part, reach = visit.part, visit.reach
    if part.kind == "attributes":
        yield from reach.columns(part)
        return
    for state in reach.child(part).states:
        for name in (*state.markup, *state.constants):
            yield from reach.routing.columns.get(name, ())


def meaning_of(visit: Visit, elements: dict[str, Meaning]) -> Meaning:
    part = visit.part
    if part.kind == "text":
        texts = [elements[visit.path].documentation]
    else:
        texts = list(documentation(visit))
    simple = part.simple or (part.element.type.text if part.element else None)
    label = simple.label if simple else part.element.type.label if part.element else ""
    choices = simple.facets.enumeration if simple else ()
    return Meaning(visit.path, label, next(filter(None, texts), ""), choices)


def documentation(visit: Visit) -> Iterator[str]:
    """The most particular first: of this use of it, of its declaration, of its type."""
    part = visit.part
    name = f"@{part.name}" if part.kind == "attributes" else part.name
    for type_ in visit.holder.types if visit.holder else ():
        yield type_.part_documentation.get(name, "")
    if part.element:
        yield part.element.find_documentation()
        yield part.element.type.find_documentation()
