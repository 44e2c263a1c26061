"""A descriptor for a schema and samples, with everything spelled out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

from ..descriptor.model import HERE, UP, Column, Descriptor, Name, Path, Step, Table
from ..descriptor.naming import Names, Rivals, words_of
from ..diagnostics import Report, suggest
from ..schema.model import Element, Schema
from ..schema.occurrence import fewest_children
from .children import ChildIndex, labels_of
from .columns import Values, name_among
from .namespaces import with_namespaces
from .record_element import Stands, path_to
from .roots import choose_roots
from .samples import Sample
from .tables import Binder, DraftTable, Layout, moved, step_to
from .tree import Branch, DraftNode, Start, outline

UNITS: dict[str | None, Literal[1, 2, 3]] = {"1": 1, "2": 2, "3": 3}


def draft(
    schema: Schema,
    sample: Sample | None,
    report: Report,
    root: str | None = None,
    record_unit: str | None = None,
) -> Descriptor:
    """Raises CompileError if the root or the record unit is not there."""
    roots = choose_roots(schema, sample, root, report)
    names = Names()
    drafters = [_Drafter(e, schema, sample, names, report) for e in roots]
    if record_unit is not None and record_unit not in UNITS:
        if sample and not any(drafter.stands.of(record_unit) for drafter in drafters):
            drafters = [_Drafter(e, schema, None, names, report) for e in roots]
        _check_unit(record_unit, drafters, report)
    tests = [name_among(element.name, schema.roots) for element in roots]
    nodes = [((Step(test),),) for test in tests]
    tables = [list(drafter.tables(record_unit)) for drafter in drafters]
    placed = (
        replace(table, within=node)
        for node, own in zip(nodes, tables, strict=True)
        for table in own
    )
    if len(roots) == 1:
        drafted = Descriptor(tuple(tables[0]), nodes[0], "error")
    else:
        drafted = Descriptor(tuple(placed), HERE, "error")
    return with_namespaces(drafted, schema) if schema.inferred else drafted


def _check_unit(unit: str, drafters: Sequence[_Drafter], report: Report) -> None:
    if not any(drafter.stands.of(unit) for drafter in drafters):
        names = (stand.name for each in drafters for stand in each.stands.all)
        report.give_up(
            "unknown-unit",
            f"--record-unit takes 1, 2, 3 or an element, and there is no {unit}"
            " outside mixed content and wildcards",
            hint=suggest(unit.rpartition("/")[2], names),
        )


class _Drafter:
    """The tables of one root element."""

    def __init__(
        self,
        root: Element,
        schema: Schema,
        sample: Sample | None,
        names: Names,
        report: Report,
    ) -> None:
        seen = sample.roots.get(root.name) if sample else None
        # A document with nothing in it says nothing of what others will hold.
        self.is_pruned = bool(
            seen and (seen.children or seen.attributes or seen.has_text)
        )
        self.start = Start(root.name, (root,), [seen] if seen else [])
        self.families = ChildIndex(sample if self.is_pruned else None)
        values = Values(report, self.is_pruned, schema.inferred, schema.inferred)
        self.report = report
        self.layout = Layout(values)
        self.binder = Binder(names, self.families)

    def outline(self, start: Start) -> DraftNode:
        return outline(start, self.families, self.is_pruned)

    def tables(self, record_unit: str | None) -> Iterator[Table]:
        if unit := UNITS.get(record_unit):
            yield from self.numbered(unit)
            return
        stands = self.stands.of(record_unit) if record_unit else []
        for stand in stands:
            if stand.shared:
                yield from self.hoisted(stand.path[-1].name, stand.shared)
                return
        paths = [stand.path for stand in stands]
        if () in paths:
            yield self.table(self.layout.sheet(self.outline(self.start)))
            return
        start = replace(self.start, claims=tuple(paths), may_recur=not paths)
        root = self.outline(start)
        rivals = Rivals(map(words_of, paths))
        records = [self.records(root, path) for path in paths]
        for sheet in records:
            self.binder.name(sheet, rivals.telling_words(words_of(sheet.path)))
            yield self.binder.table(sheet, [root.local, *words_of(sheet.path)])
        sheet = self.layout.sheet(root)
        if not paths or sheet.has_values:
            yield from self.document(sheet, records)

    def numbered(self, unit: Literal[1, 2, 3]) -> Iterator[Table]:
        """Where there may be no record, the values above records get a table too."""
        root = self.outline(replace(self.start, unit=unit))
        sheet = self.layout.sheet(root)
        table = self.table(sheet)
        yield replace(table, row=replace(table.row, unit=unit))
        above = [c for c in sheet.columns if len(c.node[0]) < unit - 1 and not c.meta]
        holders = [root, *(b.site for b in root.branches.values() if unit == 3)]
        types = (type_ for holder in holders for type_ in holder.types)
        # Samples cannot show that every document has a record.
        is_sure = not self.layout.values.is_inferred
        if above and not (is_sure and all(fewest_children(t.content) for t in types)):
            sheet = DraftTable(root, columns=above)
            self.binder.name(sheet, [root.local, "document"])
            table = self.binder.table(sheet, [root.local])
            yield replace(table, row=replace(table.row, unit=1))

    def table(self, sheet: DraftTable) -> Table:
        self.binder.name(sheet, [sheet.site.local])
        return self.binder.table(sheet, [sheet.site.local])

    def document(
        self, sheet: DraftTable, records: Sequence[DraftTable] = ()
    ) -> Iterator[Table]:
        """The tables of all but `records`, which are joined to the rows around them."""
        if _only_holds_records(sheet):
            for record in records:
                _join_below(sheet, record, record.path)
            self.binder.name_below(sheet, [])
            yield from self.binder.tables(sheet)
            return
        site, path = sheet.site, list[Step]()
        while (branch := self.sole_content(site)) and not site.referrers:
            site = branch.site
            path.append(step_to(branch))
        if path:
            sheet = self.layout.sheet(site)
            sheet.path = tuple(path)
        for record in records:
            way = _way_from(sheet.path, record.path)
            if way and not _join_below(sheet, record, way) and _has_more(sheet, record):
                sheet.sheets.append(_reference_to(record, way))
        yield self.table(sheet)

    def sole_content(self, site: DraftNode) -> Branch | None:
        """The one structure in an element that is no more than an envelope."""
        if len(site.kin) != 1 or len(site.branches) != 1:
            return None
        [branch] = site.branches.values()
        is_single = not (branch.repeats or branch.is_seen_twice or branch.is_reference)
        inner = branch.site
        is_structure = inner.branches or any(type_.attributes for type_ in inner.types)
        has_more = self.layout.contents(site, without=branch)[0]
        return branch if is_single and is_structure and not has_more else None

    @cached_property
    def stands(self) -> Stands:
        return Stands(self.outline(self.start), self.is_pruned)

    def hoisted(self, name: Name, around: DraftNode) -> Iterator[Table]:
        """No one path leads to all the records, so the tables around them use REF."""
        self.report.warn(
            "unit-in-recursion",
            f"{name.local} stands within {around.local}, which is recursive or shared,"
            " so its table has the key of the row around it, not its ancestors' values",
            hint="join on that key to reach them",
        )
        root = self.outline(replace(self.start, hoisted=name))
        sheets = [self.layout.sheet(site) for site in root.hoisted]
        for sheet in sheets:
            sheet.path = path_to(sheet.site)
            sheet.is_undeclared = not sheet.site.elements
            self.binder.name(sheet, [name.local])
        others = list(self.document(self.layout.sheet(root)))
        yield from (self.binder.table(sheet, [name.local]) for sheet in sheets)
        yield from others

    def records(self, root: DraftNode, path: Path) -> DraftTable:
        """The record element's table. `root` is an outline in which it is claimed."""
        site, carried = root, list[Column]()
        for depth, step in enumerate(path):
            ways = (b for b in site.branches.values() if step.name.matches(b.name))
            onward = next(ways, None)
            climb = (UP,) * (len(path) - depth)
            carried += (moved(c, climb) for c in self.single_values(site, onward))
            if onward and depth < len(path) - 1:
                site = onward.site
        test = path[-1].name
        elements = tuple(
            element
            for kin in site.kin
            for element in kin.elements
            if any(map(test.matches, labels_of(element)))
        )
        members = {element.name for element in elements}
        seen = [
            child
            for parent in site.seen
            for name, child in parent.children.items()
            if name in members or test.matches(name)
        ]
        name = test.local if elements else seen[0].name
        start = Start(name, elements, seen, may_recur=not carried)
        is_ordered = any(
            child.interleaves
            for kin in site.kin
            for child in kin.children
            if child.element in elements
        )
        sheet = self.layout.sheet(self.outline(start), is_ordered)
        sheet.path, sheet.is_undeclared = path, not elements
        sheet.columns += carried
        return sheet

    def single_values(self, site: DraftNode, onward: Branch | None) -> Iterator[Column]:
        """Leaves out lists, maps and markup, and the text around the records."""
        spelling = Layout(replace(self.layout.values, spells_types=True))
        spelled, _ = spelling.contents(site, onward)
        columns, _ = self.layout.contents(site, onward)
        for column, full in zip(columns, spelled, strict=True):
            is_map = column.attribute and column.attribute.local == "*"
            is_around = column.node == HERE and not (column.attribute or column.meta)
            if not (full.is_list or full.type == "xml" or is_map or is_around):
                yield column


def _only_holds_records(sheet: DraftTable) -> bool:
    """Whether a wrapper of records is there or not is no reason for a table."""
    wrappers = {s.path[:size] for s in sheet.sheets for size in range(len(s.path))}
    return (
        bool(sheet.sheets)
        and not sheet.site.referrers
        and not any(child.is_reference for child in sheet.sheets)
        and all(c.meta == "present" and c.node[0] in wrappers for c in sheet.columns)
    )


def _way_from(start: Path, path: Path) -> Path:
    """The rest of a path that leads through `start`; else nothing."""
    return path[len(start) :] if path[: len(start)] == start else ()


def _reference_to(record: DraftTable, way: Path) -> DraftTable:
    return DraftTable(record.site, way, record.is_undeclared, is_reference=True)


def _join_below(sheet: DraftTable, record: DraftTable, way: Path) -> bool:
    """Refer to the record from the innermost child table on the way, if there is one."""
    for child in sheet.sheets:
        if not child.is_reference and (rest := _way_from(child.path, way)):
            if not _join_below(child, record, rest):
                child.sheets.append(_reference_to(record, rest))
            return True
    return False


def _has_more(document: DraftTable, record: DraftTable) -> bool:
    """Whether the document's table holds anything that the record does not carry."""
    carried = sum(UP in column.node[0] for column in record.columns)
    return bool(document.sheets) or len(document.columns) > carried
