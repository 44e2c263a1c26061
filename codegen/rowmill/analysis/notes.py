"""What `check` tells that is no fault: the data left out, and the units to choose from."""

from collections.abc import Iterator
from dataclasses import replace

from ..diagnostics import Diagnostic
from ..plan import Plan
from ..plan.units import check_unit, listed, natural_records
from ..proofs.prover import Prover
from ..runtime.names import local_name
from ..schema.model import Element, Schema
from .parts import Machine, Reach, parts_of, roots_of

VERDICTS = {
    "unit-3-several-children": "is ruled out",
    "unit-glues": "is consistent, but ill suited",
    "unit-unchecked": "may not be consistent",
}


def left_out(plan: Plan, schema: Schema) -> Iterator[Diagnostic]:
    """The outermost parts of the schema that no column takes, in the schema's order."""
    document, reached = Reach(Machine(plan)), set[tuple[Element, Reach]]()
    waiting = [(part, document, "") for part in roots_of(plan, schema.roots.values())]
    waiting.reverse()
    while waiting:
        part, reach, above = waiting.pop()
        path = part.path_from(above)
        if not any(reach.columns(part)):
            has_more = part.element and (
                part.element.type.content or part.element.type.attributes
            )
            message = f"no column takes {path}" + " or anything in it" * bool(has_more)
            yield Diagnostic("note", "not-taken", message, schema_place=part.place)
        elif part.element and (part.element, inner := reach.child(part)) not in reached:
            reached.add((part.element, inner))
            parts = [] if inner.is_markup else parts_of(part.element)
            waiting += ((each, inner, path) for each in reversed(parts))


def unit_survey(plan: Plan, schema: Schema) -> Iterator[Diagnostic]:
    """For each root: its natural records, and how each numbered unit would fare."""
    prover = Prover(schema)
    for part in roots_of(plan, schema.roots.values()):
        assert (root := part.element)
        name, records = local_name(root.name), natural_records(root)
        found = listed([f"{name}/{path}" for path in records])
        yield Diagnostic(
            "note",
            "natural-records",
            (
                f"the natural records are {found}"
                if records
                else f"nothing in {name} repeats: the document is the natural record"
            ),
            hint=f"draft them with --record-unit {records[0]}" if records else "",
        )
        yield Diagnostic(
            "note", "record-unit", f"unit 1 is consistent: {name} is one record"
        )
        for unit in (2, 3):
            faults = check_unit(unit, root, None, prover)
            for fault in faults[:1]:
                verdict = VERDICTS.get(fault.code, "is not consistent")
                message = f"unit {unit} {verdict}: {fault.message}"
                yield replace(
                    fault, severity="note", code="record-unit", message=message, hint=""
                )
            if not faults:
                yield Diagnostic("note", "record-unit", records_under(unit, root))


def records_under(unit: int, root: Element) -> str:
    level = [root]
    for _ in range(unit - 1):
        types = (type_ for element in level for type_ in element.types)
        level = [child.element for type_ in types for child in type_.children.values()]
    names = listed(list(dict.fromkeys(local_name(each.name) for each in level)))
    if not names:
        return (
            f"unit {unit} has no records: the schema declares no element at that level"
        )
    return f"unit {unit} is consistent: a record is a run of {names}"
