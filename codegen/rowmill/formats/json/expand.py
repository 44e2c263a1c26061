"""A written JSON descriptor against its samples: names, and each empty COLUMNLIST."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...descriptor.model import UP, Descriptor, Node, TableSpec, paths_of
from ...descriptor.naming import DistinctNames
from ...diagnostics import Place, Report, suggest
from ...drafting.expand import with_all_names
from .descriptor import key_of
from .draft import named_columns, named_tables, table_of
from .samples import JsonSample
from .shapes import JsonShape, merged


def expand_json(
    written: Descriptor, seen: JsonSample | None, checks_paths: bool, report: Report
) -> Descriptor:
    tables, names = with_all_names(written, report)
    path_report = report if checks_paths else None
    expander = JsonExpander(seen, names, report, path_report)
    records = seen.records if seen else None
    start = shape_at(records, written.node, path_report, written.place)
    return replace(written, tables=tuple(expander.table(t, start) for t in tables))


@dataclass
class JsonExpander:
    """Checks paths against the samples, and drafts what each empty COLUMNLIST stands for."""

    seen: JsonSample | None
    names: DistinctNames
    report: Report
    path_report: Report | None  # for the paths that the samples lack, if that matters

    def table(self, table: TableSpec, above: JsonShape | None) -> TableSpec:
        row = table.row
        shape = shape_at(above, paths_of(table), self.path_report, row.place)
        for column in row.columns:
            shape_at(shape, column.node, self.path_report, column.place)
        row = replace(row, tables=tuple(self.table(t, shape) for t in row.tables))
        if row.takes_all and self.seen and shape:
            claimed = [path for child in row.tables for path in paths_of(child)]
            drafted = table_of(self.seen, shape, claimed)
            more = named_tables(drafted, [table.name or ""], self.names)
            columns = named_columns(drafted.columns, self.names.style)
            row = replace(row, columns=columns, tables=row.tables + _closed(more))
        elif row.takes_all:
            self.report.error(
                "nothing-to-take",
                "an empty COLUMNLIST needs samples that have its ROW",
                row.place,
                "list the columns, or give --sample files",
            )
        return replace(table, row=row)


def _closed(tables: Iterable[TableSpec]) -> tuple[TableSpec, ...]:
    """Marks them as drafted from an empty COLUMNLIST, so that an unknown key is an error."""
    return tuple(
        replace(t, row=replace(t.row, takes_all="BOTH", tables=_closed(t.row.tables)))
        for t in tables
    )


def shape_at(
    start: JsonShape | None,
    node: Node,
    report: Report | None = None,
    place: Place | None = None,
) -> JsonShape | None:
    """What the samples have at these paths, if anything. `report` is told of gaps."""
    ends = []
    for path in node:
        shape = None if UP in path else start
        for step in path:
            shape = shape and member_of(shape, key_of(step).key, report, place)
        ends += [shape] if shape else []
    return merged(ends) if len(ends) > 1 else next(iter(ends), None)


def member_of(
    shape: JsonShape,
    key: str | int | None,
    report: Report | None = None,
    place: Place | None = None,
) -> JsonShape | None:
    if key is None:
        members = [*shape.members.values(), *filter(None, [shape.any])]
        found = [m.each() for m in members] + [*filter(None, [shape.items])]
        return merged(found) if found else None
    is_item = isinstance(key, int)
    member = shape.items if is_item else shape.members.get(key, shape.any)
    if member is None and report:
        hint = suggest(str(key), map(str, shape.members))
        message = f"the samples have no {key!r} there"
        report.warn("unknown-path", message, place, hint)
    return member and member.each()
