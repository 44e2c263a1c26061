"""The descriptor, run backwards: a WritePlan for writing the documents that it reads."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..descriptor.model import Descriptor
from ..diagnostics import CompileError, Diagnostic, Report, Unwritable
from ..plan.model import Plan
from ..plan.validation.rules import rules_for
from ..runtime.writing.write_plan import (
    WritePlan,
)
from ..schema.model import Schema
from .needed_rules import needed_rules
from .output_tree import OutputTree
from .placement import PlacedTable, Placement
from .required import add_required
from .templates import TemplateBuilder


def make_write_plan(
    descriptor: Descriptor,
    plan: Plan,
    schema: Schema | None,
    report: Report,
    prefix: str,
    is_flat: bool | None,
) -> WritePlan:
    """Plan for flat rows, or for tables and records, as `is_flat` says.

    With None, it plans for all of these that the descriptor allows.
    """
    try:
        placement = Placement(OutputTree(schema, report), plan.tables, prefix)
        placement.place_tables(descriptor)
        if is_flat is not False:
            placement.attach_headers()
        loops = list(extra_loops(placement))
        obstacles = loops or list(flat_faults(placement))
        not_flat = "".join(f"{o.message}; {o.hint}" for o in obstacles[:1])
        if is_flat is None and obstacles and len(placement.tables) > 1:
            for fault in () if loops else obstacles:  # one loop suggests flat rows
                report.add(replace(fault, severity="warning"))
            other = make_write_plan(descriptor, plan, schema, report, prefix, False)
            return other._replace(not_flat=not_flat)
        for obstacle in obstacles if is_flat is not False else ():
            report.add(obstacle)
        placement.anchor_tables()
        placement.place_columns()
        placement.check_overlaps()
        [root] = placement.tree.document.children.values()
        add_required(placement.tree, root)
        builder = TemplateBuilder(placement)
        write_plan = builder.write_plan(root, dict(descriptor.prefixes))
        report.stop_on_errors()
        if schema and schema.named:
            rules = rules_for(schema.named, write_plan.root.names, report)
            write_plan = write_plan._replace(rules=needed_rules(rules, write_plan))
    except CompileError as error:
        raise Unwritable(error.diagnostics) from None
    if is_flat is None and write_plan.not_tables:
        with suppress(Unwritable):  # then `not_tables` stands
            other = make_write_plan(descriptor, plan, schema, Report(), prefix, False)
            for_tables = other._replace(rules=None, not_flat="")
            write_plan = write_plan._replace(not_tables="", for_tables=for_tables)
    return write_plan._replace(not_flat=not_flat)


def extra_loops(placement: Placement) -> Iterator[Diagnostic]:
    """An error for each table that flat rows cannot fill, since they have one loop."""
    hint = "write records, or the set of tables that `load` makes, instead of flat rows"
    firsts: dict[PlacedTable | None, PlacedTable] = {}  # by their parents
    for placed in placement.tables:
        first = placed if placed.host else firsts.setdefault(placed.parent, placed)
        if first is not placed:
            message = f"flat rows have one loop, but {first.name} and {placed.name} are side by side"
            yield Diagnostic("error", "two-loops", message, placed.table.place, hint)
        elif placed.table.ref:
            message = f"flat rows cannot fill a REF, as to {placed.name}"
            yield Diagnostic("error", "two-loops", message, placed.table.place, hint)


def flat_faults(placement: Placement) -> Iterator[Diagnostic]:
    """Errors for column names that clash, and for a loop that cannot repeat."""
    definitions: dict[str, PlacedTable] = {}
    for placed in placement.tables:
        for column in placed.table.row.columns:
            first = definitions.setdefault((column.name or "").casefold(), placed)
            if first is not placed:
                message = f"{first.name} and {placed.name} both have a column {column.name}, so flat rows cannot tell them apart"
                hint = "give one of them another NAME"
                yield Diagnostic("error", "name-clash", message, column.place, hint)
    loop = [placed for placed in placement.tables if not placed.host][-1]
    outer = loop.parent
    repeats = loop.repeats or (outer and outer.repeats and not outer.table.row.group)
    is_root = loop.row.parent is placement.tree.document
    has_header = any(placed.host is loop for placed in placement.tables)
    if not (repeats or is_root or (has_header and outer)):
        message = f"the innermost ROW is the loop, but {loop.row} cannot repeat"
        hint = "loop on an element that can, and make this one's values its columns"
        place = loop.row.elements[0].place if loop.row.elements else None
        yield Diagnostic(
            "error", "loop-cannot-repeat", message, loop.table.row.place, hint, place
        )
