"""The compiler's passes, in order."""

from typing import Any

from ..diagnostics import Report
from ..drafting.draft import draft
from ..drafting.drift import with_text_for
from ..drafting.expand import spell_out
from ..formats.base import AnyFormat, SchemalessFormat
from ..formats.xml import XmlFormat, as_text
from ..plan.columns import ColumnPlanner
from ..plan.model import Plan, XmlSplitting
from ..plan.paths import PathResolver
from ..plan.sources import SourcePlanner
from ..plan.states import StateBuilder
from ..plan.tables import TablePlanner


def run_passes(
    format: AnyFormat, seen: Any, is_strict: bool, report: Report
) -> tuple[Any, Plan]:
    """Return the descriptor, with nothing left implicit, and its Plan.

    `format` has read the XSD and the descriptor. `seen` is what it found in the samples,
    or else in the inputs of one load. `emit` turns the Plan into source.
    Raises CompileError with every diagnostic if any of them is an error.
    """
    if isinstance(format, SchemalessFormat):
        # JSON runs passes 2 to 6 in variants of its own. Text has no paths to resolve.
        return format.compile(seen, report)
    assert isinstance(format, XmlFormat)
    options, written = format.options, format.written

    # 1. Take the XSD, or infer a schema from the samples.
    schema = format.schema_for(seen)

    # 2. Expand the user's descriptor, or draft one.
    if written is not None:
        if seen and not options.samples:
            written = written.with_columns(lambda _, column: as_text(column))
        if options.record_unit or options.root:
            message = "with a descriptor, --record-unit and --root do nothing"
            report.warn("draft-only", message)
        descriptor = spell_out(written, schema, seen, report)
    elif schema is not None:
        drafted = draft(schema, seen, report, options.root, options.record_unit)
        descriptor = with_text_for(
            format.misfits, drafted, options.table_prefix, report
        )
    else:
        report.give_up("nothing-to-compile", "give a schema, a descriptor or samples")

    # 3. Plan the tables. This resolves each path, and so grows the path tree.
    resolver = PathResolver(schema, report)
    sources = SourcePlanner(resolver)
    columns = ColumnPlanner(sources, is_drafted=written is None)
    tables = TablePlanner(sources, columns, options.table_prefix).plan(descriptor)

    # 4. Under UNMAPPED="error", find the elements that must pass some predicate.
    refuses_unmapped = descriptor.unmapped == "error"
    claims = sources.claims() if refuses_unmapped else {}

    # 5. Turn the finished path tree into a state machine.
    builder = StateBuilder(refuses_unmapped, bool(schema and schema.inferred), report)
    states = builder.build(resolver.document)
    report.stop_on_errors()

    # 6. Decide which rows must wait for a value that comes later.
    needs = sources.needs(claims, builder.overlapped)
    plan = Plan(tables, XmlSplitting(states), needs, report.diagnostics)

    # 7. For a strict parser, compile the schema's rules.
    if is_strict and schema and schema.named:
        from ..plan.validation.rules import with_rules  # slow to import

        plan = with_rules(plan, schema.named)
    return descriptor, plan
