"""A descriptor for a schema and samples, in which every table and column is listed and named."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Literal

from ..descriptor.model import (
    HERE,
    UP,
    ColumnSpec,
    Descriptor,
    Name,
    Path,
    Step,
    TableSpec,
    all_tables,
)
from ..descriptor.naming import (
    AS_WRITTEN,
    DistinctNames,
    NameStyle,
    RivalPaths,
    words_of,
)
from ..diagnostics import Report, suggest
from ..runtime.names import local_name
from ..schema.model import Element, Schema
from ..schema.occurrence import fewest_children
from .children import ChildIndex, labels_of
from .columns import ColumnDrafter, name_among
from .draft_table import DraftTable, moved
from .namespaces import with_namespaces
from .record_element import ElementPlaces, path_to
from .roots import choose_roots
from .samples import Sample
from .tables import TableDrafter, TableNamer, XmlTable, step_to
from .tree import Branch, DraftNode, TreeStart, draft_tree

UNITS: dict[str | None, Literal[1, 2, 3]] = {"1": 1, "2": 2, "3": 3}


def draft(
    schema: Schema,
    sample: Sample | None,
    report: Report,
    root: str | None = None,
    record_unit: str | None = None,
    style: NameStyle = AS_WRITTEN,
) -> Descriptor:
    """Raises CompileError if the root or the record unit is not there."""
    tests = dict.fromkeys(
        name_among(element.name, schema.versions[element.version].roots)
        for element in choose_roots(schema, sample, root, report)
    )
    roots = [test.roots_of(schema) for test in tests]  # each in all its versions
    names = DistinctNames(style)
    drafters = [_RootDrafter(e, schema, sample, names, report) for e in roots]
    if record_unit is not None and record_unit not in UNITS:
        if sample and not any(drafter.places.of(record_unit) for drafter in drafters):
            drafters = [_RootDrafter(e, schema, None, names, report) for e in roots]
        _check_unit(record_unit, drafters, report)
    if len(drafters) > 1:
        _name_rivals_after_roots(drafters, record_unit)
    tables: list[TableSpec] = []
    for test, drafter in zip(tests, drafters, strict=True):
        node = ((Step(test),),)
        # The descriptor's NODE names a sole root. Of several, each has a TABLELIST.
        outermost, within = (node, HERE) if len(roots) == 1 else (HERE, node)
        tables += (replace(t, within=within) for t in drafter.tables(record_unit))
    drafted = Descriptor(tuple(tables), outermost, "error", names=style.word)
    has_one_namespace = schema.inferred and not schema.parts
    return with_namespaces(drafted, schema) if has_one_namespace else drafted


def _name_rivals_after_roots(
    drafters: Sequence[_RootDrafter], unit: str | None
) -> None:
    """Where tables of several roots want one name, as `row`, each root's name goes first."""
    wishes = {drafter: drafter.wanted_names(unit) for drafter in drafters}
    counts = Counter(name for names in wishes.values() for name in names)
    for drafter, names in wishes.items():
        if any(counts[name] > 1 for name in names):
            drafter.namer.first_word = local_name(drafter.start.name)


def _check_unit(unit: str, drafters: Sequence[_RootDrafter], report: Report) -> None:
    if not any(drafter.places.of(unit) for drafter in drafters):
        names = (place.name for each in drafters for place in each.places.all)
        report.give_up(
            "unknown-unit",
            f"--record-unit takes 1, 2, 3 or an element, and there is no {unit}"
            " outside mixed content and wildcards",
            hint=suggest(unit.rpartition("/")[2], names),
        )


class _RootDrafter:
    """Drafts the tables of one root element, which several versions may declare."""

    def __init__(
        self,
        roots: Sequence[Element],
        schema: Schema,
        sample: Sample | None,
        names: DistinctNames,
        report: Report,
    ) -> None:
        sampled = sample.roots if sample else {}
        seen = [sampled[root.name] for root in roots if root.name in sampled]
        # A document with nothing in it says nothing of what others will hold.
        self.is_pruned = any(s.children or s.attributes or s.has_text for s in seen)
        self.start = TreeStart(roots[0].name, tuple(roots), seen)
        self.child_index = ChildIndex(sample if self.is_pruned else None)
        columns = ColumnDrafter(
            report, self.is_pruned, schema.inferred, schema.inferred
        )
        self.report = report
        self.table_drafter = TableDrafter(columns)
        self.namer = TableNamer(names, self.child_index)

    def draft_tree(self, start: TreeStart) -> DraftNode:
        return draft_tree(start, self.child_index, self.is_pruned)

    def wanted_names(self, record_unit: str | None) -> set[str]:
        """The names of its tables, in lower case, if no other root had taken any."""
        alone = copy(self)
        alone.namer = TableNamer(
            DistinctNames(self.namer.names.style), self.child_index
        )
        tables = all_tables(alone.tables(record_unit))
        return {table.name.casefold() for table in tables if table.name}

    def tables(self, record_unit: str | None) -> Iterator[TableSpec]:
        if unit := UNITS.get(record_unit):
            yield from self.numbered(unit)
            return
        places = self.places.of(record_unit) if record_unit else []
        for place in places:
            if place.shared:
                yield from self.hoisted(place.path[-1].name, place.shared)
                return
        paths = [place.path for place in places]
        if () in paths:
            yield self.table(self.table_drafter.table(self.draft_tree(self.start)))
            return
        start = replace(self.start, claims=tuple(paths), may_recur=not paths)
        root = self.draft_tree(start)
        rivals = RivalPaths(map(words_of, paths))
        records = [self.records(root, path) for path in paths]
        for drafted in records:
            words = words_of(drafted.path)
            self.namer.name(drafted, rivals.distinguishing_words(words))
            yield self.namer.table(drafted, [root.local, *words])
        drafted = self.table_drafter.table(root)
        if not paths or drafted.has_values:
            yield from self.document(drafted, records)

    def numbered(self, unit: Literal[1, 2, 3]) -> Iterator[TableSpec]:
        """The table of record unit 1, 2 or 3.

        If a document may have no record, the values above the records get a table too.
        """
        root = self.draft_tree(replace(self.start, unit=unit))
        drafted = self.table_drafter.table(root)
        table = self.table(drafted)
        yield replace(table, row=replace(table.row, unit=unit))
        above = [c for c in drafted.columns if len(c.node[0]) < unit - 1 and not c.meta]
        holders = [root, *(b.node for b in root.branches.values() if unit == 3)]
        types = (type_ for holder in holders for type_ in holder.types)
        # Samples cannot show that every document has a record.
        is_sure = not self.table_drafter.columns.is_inferred
        if above and not (is_sure and all(fewest_children(t.content) for t in types)):
            drafted = DraftTable(root, columns=above)
            self.namer.name(drafted, [root.local, "document"])
            table = self.namer.table(drafted, [root.local])
            yield replace(table, row=replace(table.row, unit=1))

    def table(self, drafted: XmlTable) -> TableSpec:
        self.namer.name(drafted, [drafted.node.local])
        return self.namer.table(drafted, [drafted.node.local])

    def document(
        self, drafted: XmlTable, records: Sequence[XmlTable] = ()
    ) -> Iterator[TableSpec]:
        """The tables of all but `records`, which are joined to the rows around them."""
        strays = [column for column in drafted.columns if column.meta == "text"]
        others = [column for column in drafted.columns if column.meta != "text"]
        if _only_holds_records(replace(drafted, columns=others)):
            for record in records:
                _join_below(drafted, record, record.path)
            self.namer.name_below(drafted, [])
            yield from self.namer.tables(drafted)
            if strays:  # the records keep the tables that they would have without it
                yield self.table(DraftTable(drafted.node, columns=strays))
            return
        node, path = drafted.node, list[Step]()
        while (branch := self.sole_content(node)) and not node.referrers:
            node = branch.node
            path.append(step_to(branch))
        if path:
            drafted = self.table_drafter.table(node)
            drafted.path = tuple(path)
        for record in records:
            way = _way_from(drafted.path, record.path)
            needs_join = way and not _join_below(drafted, record, way)
            if needs_join and _has_more(drafted, record):
                drafted.children.append(_reference_to(record, way))
        yield self.table(drafted)

    def sole_content(self, node: DraftNode) -> Branch | None:
        """The only child of an element that is just an envelope around it; else None."""
        if len(node.child_groups) != 1 or len(node.branches) != 1:
            return None
        [branch] = node.branches.values()
        is_single = not (branch.repeats or branch.is_seen_twice or branch.is_reference)
        inner = branch.node
        is_structure = inner.branches or any(type_.attributes for type_ in inner.types)
        has_more = self.table_drafter.contents(node, without=branch).columns
        return branch if is_single and is_structure and not has_more else None

    @cached_property
    def places(self) -> ElementPlaces:
        return ElementPlaces(self.draft_tree(self.start), self.is_pruned)

    def hoisted(self, name: Name, around: DraftNode) -> Iterator[TableSpec]:
        """The tables for a record element inside recursion.

        No single path leads to all of its records, so the tables around them use REF.
        """
        self.report.warn(
            "unit-in-recursion",
            f"{name.local} stands within {around.local}, which is recursive or shared,"
            " so its table has the key of the row around it, not its ancestors' values",
            hint="join on that key to reach them",
        )
        root = self.draft_tree(replace(self.start, hoisted=name))
        own = [self.table_drafter.table(node) for node in root.hoisted.values()]
        for drafted in own:
            drafted.path = path_to(drafted.node)
            drafted.is_undeclared = not drafted.node.elements
            self.namer.name(drafted, [name.local])
        others = list(self.document(self.table_drafter.table(root)))
        yield from (self.namer.table(drafted, [name.local]) for drafted in own)
        yield from others

    def records(self, root: DraftNode, path: Path) -> XmlTable:
        """The record element's table, which repeats its ancestors' single values.

        `root` is a draft tree in which `path` is claimed.
        """
        node, carried = root, list[ColumnSpec]()
        for depth, step in enumerate(path):
            ways = (b for b in node.branches.values() if step.name.matches(b.name))
            onward = next(ways, None)
            climb = (UP,) * (len(path) - depth)
            carried += (moved(c, climb) for c in self.single_values(node, onward))
            if onward and depth < len(path) - 1:
                node = onward.node
        test = path[-1].name
        declared = [child for group in node.child_groups for child in group.children]
        taken = [c for c in declared if any(map(test.matches, labels_of(c.element)))]
        elements = tuple(dict.fromkeys(child.element for child in taken))
        members = {element.name for element in elements}
        sampled = (child for parent in node.seen for child in parent.children.values())
        seen = [s for s in sampled if s.name in members or test.matches(s.name)]
        name = test.local if elements else seen[0].name
        start = TreeStart(name, elements, seen, may_recur=not carried)
        is_ordered = any(child.interleaves for child in taken)
        drafted = self.table_drafter.table(self.draft_tree(start), is_ordered)
        drafted.path, drafted.is_undeclared = path, not elements
        drafted.columns += carried
        return drafted

    def single_values(
        self, node: DraftNode, onward: Branch | None
    ) -> Iterator[ColumnSpec]:
        """An ancestor's columns, without lists, maps, markup and the text around records."""
        spelling = replace(self.table_drafter.columns, spells_types=True)
        spelled = TableDrafter(spelling).contents(node, onward).columns
        columns = self.table_drafter.contents(node, onward).columns
        for column, full in zip(columns, spelled, strict=True):
            is_map = column.attribute and column.attribute.local == "*"
            is_around = column.node == HERE and not (column.attribute or column.meta)
            is_around |= column.node == HERE and column.meta == "text"
            if not (full.is_list or full.type == "xml" or is_map or is_around):
                yield column


def _only_holds_records(drafted: XmlTable) -> bool:
    """Whether it holds nothing but child tables and the presence of their wrappers."""
    wrappers = {s.path[:size] for s in drafted.children for size in range(len(s.path))}
    return (
        bool(drafted.children)
        and not drafted.node.referrers
        and not any(child.is_reference for child in drafted.children)
        and all(c.meta == "present" and c.node[0] in wrappers for c in drafted.columns)
    )


def _way_from(start: Path, path: Path) -> Path:
    """The rest of a path that leads through `start`; else nothing."""
    return path[len(start) :] if path[: len(start)] == start else ()


def _reference_to(record: XmlTable, way: Path) -> XmlTable:
    return DraftTable(record.node, way, record.is_undeclared, is_reference=True)


def _join_below(drafted: XmlTable, record: XmlTable, way: Path) -> bool:
    """Refer to the record from the innermost child table on the way, if there is one."""
    for child in drafted.children:
        if not child.is_reference and (rest := _way_from(child.path, way)):
            if not _join_below(child, record, rest):
                child.children.append(_reference_to(record, rest))
            return True
    return False


def _has_more(document: XmlTable, record: XmlTable) -> bool:
    """Whether the document's table holds anything that the record does not carry."""
    carried = sum(UP in column.node[0] for column in record.columns)
    return bool(document.children) or len(document.columns) > carried
