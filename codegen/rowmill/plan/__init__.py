"""Descriptor and schema, checked and decided into one frozen Plan."""

from ..descriptor.model import Descriptor
from ..diagnostics import Report
from ..schema.model import Schema
from .columns import Columns
from .model import Plan
from .paths import PathResolver
from .sources import Picks
from .states import StateBuilder
from .tables import Tables

__all__ = ["Plan", "make_plan"]


def make_plan(
    descriptor: Descriptor,
    schema: Schema | None,
    report: Report,
    table_prefix: str = "",
    is_drafted: bool = False,
) -> Plan:
    """`descriptor` is spelled out. Raises CompileError with all that `report` has."""
    walker = PathResolver(schema, report)
    picks = Picks(walker)
    tables = Tables(picks, Columns(picks, is_drafted), table_prefix).plan(descriptor)
    refuses_unmapped = descriptor.unmapped == "error"
    claims = picks.claims() if refuses_unmapped else {}
    is_inferred = bool(schema and schema.inferred)
    automaton = StateBuilder(walker.document, refuses_unmapped, is_inferred, report)
    report.stop_on_errors()
    needs = picks.needs(claims, automaton.overlapped)
    return Plan(tables, automaton.states, needs, report.diagnostics)
