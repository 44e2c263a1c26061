"""The compiler's passes, in order."""

from functools import partial
from typing import Any

from ..diagnostics import Report
from ..formats.base import AnyFormat
from ..formats.json.plan import (
    JsonColumnPlanner,
    JsonStates,
    from_record,
    with_root_records,
)
from ..formats.text.format import TextFormat
from ..formats.text.plan import make_text_plan
from ..formats.xml import XmlFormat
from ..plan.columns import ColumnPlanner
from ..plan.envelopes import envelope_paths, plan_envelope
from ..plan.model import JsonSplitting, Plan, XmlSplitting
from ..plan.paths import PathResolver
from ..plan.sources import SourcePlanner
from ..plan.state_actions import START, look_up
from ..plan.states import StateBuilder
from ..plan.tables import TablePlanner
from ..plan.unsampled import refusing_unsampled
from ..plan.versions import VersionGaps
from ..plan.watching import watching


def run_passes(
    format: AnyFormat,
    seen: Any,
    is_strict: bool,
    report: Report,
    drafted_from: Any = None,
) -> tuple[Any, Plan]:
    """Return the descriptor, with nothing left implicit, and its Plan.

    `format` has read the XSD and the descriptor. `seen` is what it found in the samples,
    or else in the inputs of one load. `emit` turns the Plan into source. `drafted_from` is
    the sample that the descriptor was extended for, if it is a stored draft.
    Raises CompileError with every diagnostic if any of them is an error.
    """
    options, is_drafted = format.options, format.written is None
    is_xml = isinstance(format, XmlFormat)
    if options.record_unit or options.root or options.envelope:
        message = "--record-unit, --root and --envelope do nothing"
        if not is_xml:
            report.warn("xml-only", f"for {format.name}, {message}")
        elif not is_drafted:
            report.warn("draft-only", f"with a descriptor, {message}")

    if isinstance(format, TextFormat) and options.picks:
        message = "--row and --column are for XML and JSON, and this is text"
        hint = "draft a descriptor with rowmill init, and edit that"
        report.give_up("contradiction", message, hint=hint)

    # 1. Take the XSD, or infer a schema from samples of XML.
    schema = format.schema_for(seen)

    # 2. Expand the user's descriptor, or draft one.
    descriptor = format.complete(schema, seen, report)

    # Text has no paths to resolve and no states, so one pass makes its Plan.
    if isinstance(format, TextFormat):
        return descriptor, make_text_plan(descriptor, report, options.table_prefix)

    # 3. Plan the tables. This resolves each path, and so grows the path tree.
    resolver = PathResolver(schema, report)
    sources = SourcePlanner(resolver)
    if is_xml:
        columns, planned = ColumnPlanner(sources, is_drafted, is_strict), descriptor
    else:
        columns = JsonColumnPlanner(sources, is_drafted=False)
        planned = from_record(descriptor, report)
    planner = TablePlanner(sources, columns, options.table_prefix)
    tables = planner.plan(planned)
    envelope = plan_envelope(planned, sources)

    # Of several versions, some may be unable to fill a column. A draft says so itself.
    if schema and schema.parts:
        gaps = VersionGaps(planner, schema)
        if is_drafted:
            descriptor = (gaps.pinned if schema.inferred else gaps.marked)(descriptor)
        elif not schema.inferred:
            for warning in gaps.warnings():
                report.add(warning)

    # 4. Unless UNMAPPED is "skip", find the elements that must pass some predicate.
    counts_unmapped = descriptor.unmapped == "warn"
    claims = sources.claims() if descriptor.unmapped != "skip" else {}

    # 5. Turn the finished path tree into a state machine.
    splitting: XmlSplitting | JsonSplitting
    if is_xml:
        builder = StateBuilder(descriptor.unmapped, schema, report)
        splitting = XmlSplitting(builder.build(resolver.document))
        if isinstance(format, XmlFormat) and (name := format.name_to_watch(seen)):
            splitting = XmlSplitting(watching(splitting.states, name))
        sample = seen if is_drafted and not options.picks else drafted_from
        if sample and not sample.complete:
            roots = sample.roots.values()
            splitting = XmlSplitting(refusing_unsampled(splitting.states, roots))
        overlapped = builder.overlapped
    else:
        (root,) = resolver.document.edges.values()
        root.is_record = any(table.raw_table in root.opens for table in tables)
        if seen is None or not seen.is_one_document:
            tables = with_root_records(tables, root)
        states = JsonStates(root, descriptor.unmapped, report)
        splitting, overlapped = JsonSplitting(states.states), states.overlapped
    report.stop_on_errors()

    # 6. Decide which rows must wait for a value that comes later.
    flush = sources.flush_plan(claims, overlapped)
    if not isinstance(splitting, XmlSplitting):
        return descriptor, Plan(
            tables, splitting, flush, report.diagnostics, counts_unmapped
        )

    # 7. For a strict parser, compile the schema's rules.
    bare, rules = splitting.states, None
    if is_strict and schema and not schema.inferred:
        from ..plan.validation.versions import rules_of_versions  # slow to import

        is_root = partial(look_up, bare[START].state.children)
        rules = rules_of_versions(schema, is_root, report, envelope_paths(descriptor))

    # 8. Add the states of the envelope, if there is one.
    splitting = XmlSplitting(envelope.around(bare) if envelope else bare, rules)
    flush = flush._replace(envelope=envelope.check(bare) if envelope else None)
    return descriptor, Plan(
        tables, splitting, flush, report.diagnostics, counts_unmapped
    )
