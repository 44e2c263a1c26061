"""Descriptor and schema, checked and decided into one frozen Plan."""

from ..descriptor.model import Descriptor
from ..diagnostics import Report
from ..schema.model import Schema
from .columns import ColumnPlanner
from .model import Plan, XmlSplitting
from .paths import PathResolver
from .sources import SourcePlanner
from .states import StateBuilder
from .tables import TablePlanner

__all__ = ["Plan", "make_plan"]


def make_plan(
    descriptor: Descriptor,
    schema: Schema | None,
    report: Report,
    table_prefix: str = "",
    is_drafted: bool = False,
) -> Plan:
    """`descriptor` is spelled out. Raises CompileError with all that `report` has."""
    resolver = PathResolver(schema, report)
    sources = SourcePlanner(resolver)
    tables = TablePlanner(
        sources, ColumnPlanner(sources, is_drafted), table_prefix
    ).plan(descriptor)
    refuses_unmapped = descriptor.unmapped == "error"
    claims = sources.claims() if refuses_unmapped else {}
    is_inferred = bool(schema and schema.inferred)
    builder = StateBuilder(refuses_unmapped, is_inferred, report)
    states = builder.build(resolver.document)
    report.stop_on_errors()
    needs = sources.needs(claims, builder.overlapped)
    return Plan(tables, XmlSplitting(states), needs, report.diagnostics)
