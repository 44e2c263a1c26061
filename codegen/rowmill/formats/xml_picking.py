"""The descriptor that `--row` and `--column` stand for in XML."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..descriptor.model import ANY_STEP, ColumnSpec, Descriptor, Name, Path, Row, Step
from ..descriptor.naming import DistinctNames, NameStyle, words_of
from ..descriptor.paths import PathReader
from ..diagnostics import Report
from ..drafting.children import ChildIndex
from ..drafting.columns import ColumnDrafter, name_among
from ..drafting.graphs import postorder
from ..drafting.roots import choose_roots
from ..drafting.samples import Sample, SampledPath
from ..drafting.tables import TableDrafter, TableNamer
from ..drafting.tree import TreeStart, draft_tree
from ..plan.columns import ColumnPlanner
from ..plan.paths import PathResolver, elements_at
from ..plan.sources import RowSet, SourcePlanner
from ..runtime.names import local_name
from ..schema.model import Element, Schema, types_of
from ..schema.names import by_local_name
from .picking import Pick, RowFinder, add_as_errors, picked_table, with_picked_names

Lineage = tuple[Element, ...]  # from a root to an element


def xml_path_reader(text: str) -> PathReader:
    """No prefixes are declared for a picked path, so a name may be `{namespace}local`."""
    namespaces: dict[str, str] = {}

    def prefixed(found: re.Match[str]) -> str:
        if found[1] is None:  # a quoted value
            return found[0]
        prefix = f"ns{len(namespaces)}"
        namespaces[prefix] = found[1]
        return f"{prefix}:"

    text = re.sub(r"""'[^']*'|"[^"]*"|\{([^{}]*)\}""", prefixed, text)
    return PathReader(text, namespaces)


def picked_xml(
    pick: Pick,
    schema: Schema,
    sample: Sample | None,
    root: str | None,
    style: NameStyle,
    report: Report,
) -> Descriptor:
    """With an inferred schema, each column spells its type, as in any draft."""
    roots = choose_roots(schema, sample, root, report)
    outer, inner = _row_paths(pick, roots, schema, sample, report)
    lineage = words_of(outer[0])
    name = style.table([pick.word or lineage[-1]])
    found = Report()
    sources = SourcePlanner(PathResolver(schema, found))
    resolver = sources.resolver
    paths = resolver.follow([resolver.start], tuple(outer), None, False)
    add_as_errors(found, report)
    drafter = ColumnDrafter(report, False, schema.inferred, schema.inferred)
    if pick.columns:
        planner, rows = ColumnPlanner(sources, True), sources.row_set(paths)
        columns = [_typed(column, planner, rows, drafter) for column in pick.columns]
        add_as_errors(found, report)
        row = Row(columns=with_picked_names(columns, lineage, style))
    else:
        start = TreeStart(
            lineage[-1],
            tuple(elements_at(paths)),
            _sampled_at(outer, sample),
            claims=tuple(inner),
            may_recur=False,
            may_refer=False,
        )
        row = _everything(start, name, drafter, style)
    table = picked_table(name, replace(row, node=tuple(outer)), inner)
    return Descriptor((table,), names=style.word)


def _step(name: str) -> Step:
    return Step(Name(local_name(name)))


def _row_paths(
    pick: Pick,
    roots: Sequence[Element],
    schema: Schema,
    sample: Sample | None,
    report: Report,
) -> tuple[list[Path], list[Path]]:
    """The paths to the outermost rows, and those from a row to the rows inside it."""
    if not pick.row[0]:
        return list(dict.fromkeys((_step(root.name),) for root in roots)), []
    if pick.is_whole_path:
        return list(pick.row), []
    if sample:
        finder = RowFinder(pick, report, _sampled_children, _is_structure)
        seen = (sample.roots.get(root.name) for root in roots)
        finder.search((_step(root.name), root) for root in seen if root)
        if finder.outer or schema.inferred:
            finder.require_rows("samples")
            return list(finder.outer), list(finder.inner)
    return _declared_row_paths(pick, roots, report, has_no_rows=sample is not None)


def _sampled_children(seen: SampledPath) -> Iterator[tuple[Step, SampledPath]]:
    namesakes = by_local_name(seen.children)
    for name, child in seen.children.items():
        yield Step(name_among(name, namesakes[local_name(name)])), child


def _is_structure(seen: SampledPath) -> bool:
    return bool(seen.children or (seen.attributes and not seen.has_text))


def _declared_children(element: Element) -> list[Element]:
    types = types_of([element])
    return list(dict.fromkeys(c.element for t in types for c in t.children.values()))


def _declared_row_paths(
    pick: Pick, roots: Sequence[Element], report: Report, has_no_rows: bool
) -> tuple[list[Path], list[Path]]:
    """By the schema alone. If the samples have no rows, any one path to them will do."""
    elements, _ = postorder(roots, _declared_children)
    parents = defaultdict(list)
    for element in elements:
        for child in _declared_children(element):
            parents[child].append(element)
    named = [e for e in elements if pick.word in ("", local_name(e.name))]
    on_the_way = set(postorder(named, parents.__getitem__)[0])

    ends_in_any = pick.row[0][-1].name.local == "*"

    def children(lineage: Lineage) -> Iterator[tuple[Step, Lineage]]:
        last = lineage[-1]
        if has_no_rows and finder.outer:
            return
        if last in lineage[:-1] and last not in named and not has_no_rows:
            finder.refuse(f"{local_name(last.name)} can hold itself, on the way to it")
        below = [] if last in lineage[:-1] else _declared_children(last)
        for child in below:
            if child in on_the_way or (last in named and ends_in_any):
                test = name_among(child.name, (each.name for each in below))
                yield Step(test), (*lineage, child)

    def is_record(lineage: Lineage) -> bool:
        return not lineage[-1].type.text

    finder: RowFinder[Lineage] = RowFinder(pick, report, children, is_record)
    finder.search((_step(root.name), (root,)) for root in roots)
    finder.names = dict.fromkeys(local_name(element.name) for element in elements)
    finder.require_rows("schema")
    return list(finder.outer), list(finder.inner)


def _sampled_at(paths: Sequence[Path], sample: Sample | None) -> list[SampledPath]:
    found: list[SampledPath] = []
    for path in paths if sample else ():
        level = [SampledPath("", children=sample.roots if sample else {})]
        for step in path:
            children = (child for seen in level for child in seen.children.values())
            level = [child for child in children if step.name.matches(child.name)]
        found += level
    return found


def _typed(
    column: ColumnSpec, planner: ColumnPlanner, rows: RowSet, drafter: ColumnDrafter
) -> ColumnSpec:
    values = [*filter(None, (planner.value(column, rows, p) for p in column.node))]
    if not drafter.spells_types or column.attribute == ANY_STEP.name:
        return column
    column = drafter.typed(column, (type_ for v in values for type_ in v.types))
    return replace(column, is_list=any(value.repeats for value in values))


def _everything(
    start: TreeStart, name: str, drafter: ColumnDrafter, style: NameStyle
) -> Row:
    """All that a row holds. Its tables are closed, so that new content is an error."""
    index, names = ChildIndex(), DistinctNames(style)
    drafted = TableDrafter(drafter).table(draft_tree(start, index, is_pruned=False))
    namer = TableNamer(names, index, "BOTH")
    namer.name(drafted, [name])
    return namer.table(drafted, [start.name]).row
