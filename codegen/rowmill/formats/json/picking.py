"""The descriptor that `--row` and `--column` stand for in JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...descriptor.model import UP, ColumnSpec, Descriptor, Path, Row, Step
from ...descriptor.naming import NameStyle, words_of
from ...diagnostics import Report
from ..picking import Pick, RowFinder, add_as_errors, picked_table, with_picked_names
from .descriptor import key_of, key_step
from .draft import ANY, table_word, words
from .expand import expand_json, member_of, shape_at
from .samples import JsonSample
from .shapes import JsonShape, categories, merged


def picked_json(
    pick: Pick, seen: JsonSample, style: NameStyle, report: Report
) -> Descriptor:
    outer, inner = list(pick.row), list[Path]()
    if not pick.is_whole_path:
        finder = RowFinder(pick, report, _children, lambda s: categories(s) == {dict})
        finder.search(_children(seen.records))
        finder.require_rows("samples")
        outer, inner = list(finder.outer), list(finder.inner)
    found = Report()
    shape_at(seen.records, tuple(outer), found)
    add_as_errors(found, report)
    lineage = words(outer[0])
    columns = [_typed(column, outer, seen.records, report) for column in pick.columns]
    row = Row(
        tuple(outer),
        columns=with_picked_names(columns, lineage, style),
        takes_all=None if columns else "BOTH",
    )
    name = style.table([table_word(lineage[-1]) if lineage else "records"])
    picked = Descriptor((picked_table(name, row, inner),), names=style.word)
    return expand_json(picked, seen, False, report)


def _children(shape: JsonShape) -> Iterator[tuple[Step, JsonShape]]:
    yield from ((key_step(key), member.each()) for key, member in shape.members.items())
    if shape.any:
        yield ANY, shape.any.each()
    if shape.items:
        yield ANY, shape.items


def _typed(
    column: ColumnSpec, rows: Sequence[Path], records: JsonShape, report: Report
) -> ColumnSpec:
    """A value that is an object or an array of arrays is taken whole, as JSON text."""
    missing = Report()
    ends, is_list = [], False
    for row in rows:
        for path in column.node:
            climbs = path.count(UP)
            start = row[: max(0, len(row) - climbs)]
            shape = shape_at(records, (start,), missing)
            for step in path[climbs:]:
                is_list |= bool(shape and _repeats(shape, step))
                shape = shape and member_of(shape, key_of(step).key, missing)
            ends += [shape] if shape else []
    if not ends:
        add_as_errors(missing, report)
    values, typed = merged(ends), ColumnSpec(type="json")
    if categories(values) <= {str}:
        typed = values.scalar_column("".join(words_of(column.node[0][-1:])))
    return replace(typed, node=column.node, name=column.name, is_list=is_list)


def _repeats(parent: JsonShape, step: Step) -> bool:
    key = key_of(step).key
    if int in map(type, step.predicates):
        return False
    member = (
        parent.members.get(key, parent.any) if isinstance(key, str) else parent.items
    )
    return key is None or bool(member and member.kinds[list])
