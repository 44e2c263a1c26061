"""Tables that can never have a row, and columns or alternatives that never give a value."""

from collections.abc import Iterator
from dataclasses import replace

from ..descriptor.model import Name
from ..diagnostics import Diagnostic
from ..plan.columns import source_of
from ..plan.paths import ResolvedPath, shown_with_predicates, types_at
from ..plan.sources import ResolvedValue
from ..plan.tables import PendingTable
from ..plan.witness import is_declared
from .resolved import Finding, ResolvedColumn, ResolvedDescriptor

PREDICATES_HINT = "compare its predicates with what the schema allows there"


def without_rows(
    resolved: ResolvedDescriptor, table: PendingTable
) -> Iterator[Finding]:
    """Only its predicates can keep a table from having rows."""
    rows = table.row_set.paths
    if all(
        any(step.predicates for step in row)
        and is_declared(row)
        and not resolved.is_possible(row)
        and resolved.is_possible(unfiltered(row))
        for row in rows
    ):
        diagnostic = Diagnostic(
            "warning",
            "never-filled",
            f"{table.name} can never have a row:"
            f" no valid document has {shown_with_predicates(rows[0])}",
            table.source.row.place,
            PREDICATES_HINT,
            rows[0][-1].node.elements[0].place,
            resolved.proof(unfiltered(rows[0])),
        )
        yield Finding(table.name, "", diagnostic)


def unfiltered(path: ResolvedPath) -> ResolvedPath:
    return tuple(replace(step, predicates=()) for step in path)


def without_values(
    resolved: ResolvedDescriptor, column: ResolvedColumn
) -> Iterator[Finding]:
    if column.spec.undeclared:
        return
    value, row = column.values[0], column.rows[0]
    if all(map(missing_part, column.values)):
        why = f"{shown_with_predicates(value.paths[0])} has no {missing_part(value)}"
        hint = 'take another value, or META="present" to record that it is there'
    elif is_out_of_reach(resolved, column):
        shown = shown_with_predicates(row)
        why = f"no valid document has {source_of(value)} for a row at {shown}"
        is_filtered = any(step.predicates for p in column.paths for step in p)
        own_table = f"take {source_of(value)} in a TABLE of its own"
        hint = PREDICATES_HINT if is_filtered else own_table
    else:
        return
    yield column.finding(
        Diagnostic(
            "warning",
            "never-filled",
            f"{column.name} can never have a value: {why}",
            column.spec.place,
            hint,
            value.paths[0][-1].node.elements[0].place,
            resolved.proof(row),
        )
    )


def missing_part(value: ResolvedValue) -> str:
    """What the column takes of its element, if the element can have no such thing."""
    types = types_at(value.paths)
    if any(path[-1].node.is_lenient for path in value.paths):
        return ""
    if any(type_.untyped for type_ in types):
        return ""
    if value.what == "text" and not any(type_.may_hold_text for type_ in types):
        return "text"
    if value.what == "type_name" and not any(t.name or t.text for t in types):
        return "type that xsi:type can name"
    has_attributes = any(type_.attributes or type_.any_attribute for type_ in types)
    return "attributes" if value.what == "attributes" and not has_attributes else ""


def is_out_of_reach(resolved: ResolvedDescriptor, column: ResolvedColumn) -> bool:
    """Whether there can be rows, but none with a value.

    It takes a predicate, or a path that leaves the row, to rule out a declared value.
    """
    is_own = all(value.owner == column.table.row_set for value in column.values)
    if is_own and not any(step.predicates for path in column.paths for step in path):
        return False
    return any(map(resolved.is_possible, column.rows)) and not any(
        resolved.is_possible(row, demand)
        for row in column.rows
        for demand in column.having(row)
    )


def idle_alternatives(
    resolved: ResolvedDescriptor, column: ResolvedColumn
) -> Iterator[Finding]:
    """A single value comes from the first alternative that is present."""
    values, spec = column.values, column.spec
    is_read = values[0].what == "text" or isinstance(values[0].what, Name)
    if column.mapping.shape != "one" or spec.undeclared or not is_read:
        return
    for number, value in enumerate(values[1:], 1):
        own = replace(column, values=[value])
        earlier = replace(column, values=values[:number])
        ways = [(row, demand) for row in column.rows for demand in own.having(row)]
        ways = [way for way in ways if resolved.is_possible(*way)]
        if ways and not any(
            resolved.is_possible(row, demand, *earlier.lacking(row))
            for row, demand in ways
        ):
            diagnostic = Diagnostic(
                "warning",
                "idle-alternative",
                f"{column.name} never takes {source_of(value)}: wherever that occurs,"
                " an earlier alternative is present too",
                spec.place,
                "put it first, or give it a COLUMN of its own",
                value.paths[0][-1].node.elements[0].place,
                resolved.proof(*ways[0]),
            )
            yield column.finding(diagnostic)
            return
