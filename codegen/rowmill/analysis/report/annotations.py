"""What the schema says about each table and column, and about what they leave out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...plan import Plan
from ...plan.comments import nearest_documentation
from ...schema.model import Schema
from ..coverage import Visit, visits
from ..routing import ColumnName


@dataclass(frozen=True)
class SchemaInfo:
    """What the schema says about one element or attribute."""

    path: str = ""
    xsd_type: str = ""
    documentation: str = ""
    choices: tuple[str, ...] = ()  # of an enumeration


@dataclass
class Annotations:
    raw_tables: dict[str, SchemaInfo] = field(default_factory=dict)
    columns: dict[ColumnName, SchemaInfo] = field(default_factory=dict)
    unmapped: list[SchemaInfo] = field(default_factory=list)


def annotations_of(plan: Plan, schema: Schema) -> Annotations:
    found = Annotations()
    elements: dict[str, SchemaInfo] = {}  # by path, since a text shares its element's
    for visit in visits(plan, schema):
        part, state_set = visit.part, visit.state_set
        info = info_of(visit, elements)
        if part.element:
            elements[visit.path] = info
            for state in state_set.child(part).states:
                for opened in state.opens:
                    found.raw_tables.setdefault(opened.table, info)
        if not visit.is_taken:
            found.unmapped.append(info)
        elif part.kind == "text":  # it outranks the attribute that keys a map
            found.columns |= dict.fromkeys(state_set.columns(part), info)
        else:
            for column in own_columns(visit):
                found.columns.setdefault(column, info)
    return found


def own_columns(visit: Visit) -> Iterator[ColumnName]:
    """Yield the columns of the part itself, and not those of anything inside it."""
    part, state_set = visit.part, visit.state_set
    if part.kind == "attributes":
        yield from state_set.columns(part)
        return
    for state in state_set.child(part).states:
        for name in (*state.markup, *state.constants):
            yield from state_set.routing.columns.get(name, ())


def info_of(visit: Visit, elements: dict[str, SchemaInfo]) -> SchemaInfo:
    part = visit.part
    if part.kind == "text":
        documentation = elements[visit.path].documentation
    else:
        name = f"@{part.name}" if part.kind == "attributes" else part.name
        parents = visit.holder.types if visit.holder else ()
        own = [part.element] if part.element else []
        documentation = nearest_documentation(parents, [name], own)
    simple = part.simple or (part.element.type.text if part.element else None)
    label = simple.label if simple else part.element.type.label if part.element else ""
    choices = simple.facets.enumeration if simple else ()
    return SchemaInfo(visit.path, label, documentation, choices)
