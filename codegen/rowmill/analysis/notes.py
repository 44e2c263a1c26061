"""The notes of `rowmill check`: the data left out, and the record units to choose from."""

from collections.abc import Iterator
from dataclasses import replace

from ..content.counterexamples.finder import ExampleFinder
from ..content.order import ContentOrder
from ..content.units import check_unit, natural_records
from ..diagnostics import Diagnostic, listed
from ..plan import Plan
from ..runtime.names import local_name
from ..schema.model import Element, Schema, types_of
from .coverage import visits
from .routing import roots_of

VERDICTS = {
    "unit-3-several-children": "is ruled out",
    "unit-glues": "is consistent, but ill suited",
    "unit-unchecked": "may not be consistent",
}


def left_out(plan: Plan, schema: Schema) -> Iterator[Diagnostic]:
    """The outermost parts of the schema that no column takes, in the schema's order."""
    for visit in visits(plan, schema):
        if not visit.is_taken:
            element, place = visit.part.element, visit.part.place
            has_more = element and (element.type.content or element.type.attributes)
            more = " or anything in it" if has_more else ""
            message = f"no column takes {visit.path}{more}"
            yield Diagnostic("note", "not-taken", message, schema_place=place)


def unit_survey(plan: Plan, schema: Schema) -> Iterator[Diagnostic]:
    """For each root: its natural records, and how each numbered unit would fare."""
    finder = ExampleFinder(schema)
    for part in roots_of(plan, schema):
        assert part.element
        root = part.element
        faults = {unit: check_unit(unit, root, None, finder) for unit in (2, 3)}
        yield records_of(root, is_unit_2_sound=not faults[2])
        whole = f"unit 1 is consistent: {local_name(root.name)} is one record"
        yield Diagnostic("note", "record-unit", whole)
        for unit, found in faults.items():
            yield verdict_on(unit, root, found)


def records_of(root: Element, is_unit_2_sound: bool) -> Diagnostic:
    name, paths = local_name(root.name), natural_records(root)
    order = ContentOrder(root.type.content)
    if is_unit_2_sound and (order.conflicts() or order.rounds()):
        records, unit = f"the rounds of a sequence in {name}", "2"
    elif paths:
        records, unit = listed([f"{name}/{path}" for path in paths]), paths[0]
    else:
        records, unit = f"whole documents: nothing in {name} repeats", "1"
    message = f"the natural records are {records}"
    hint = f"draft them with --record-unit {unit}"
    return Diagnostic("note", "natural-records", message, hint=hint)


def verdict_on(unit: int, root: Element, faults: list[Diagnostic]) -> Diagnostic:
    if not faults:
        return Diagnostic("note", "record-unit", records_under(unit, root))
    verdict = VERDICTS.get(faults[0].code, "is not consistent")
    message = f"unit {unit} {verdict}: {faults[0].message}"
    return replace(
        faults[0], severity="note", code="record-unit", message=message, hint=""
    )


def records_under(unit: int, root: Element) -> str:
    level = [root]
    for _ in range(unit - 1):
        level = [
            c.element for type_ in types_of(level) for c in type_.children.values()
        ]
    names = listed(list(dict.fromkeys(local_name(each.name) for each in level)))
    if not names:
        why = "the schema declares no element at that level"
        return f"unit {unit} has no records: {why}"
    return f"unit {unit} is consistent: a record is a run of {names}"
