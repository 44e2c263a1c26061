"""From a draft tree to named tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ..descriptor.model import ColumnSpec, Row, Step, TableSpec
from ..descriptor.naming import (
    DistinctNames,
    RivalPaths,
    with_names,
    words_of,
)
from ..diagnostics import Place
from ..runtime.names import local_name, namespace_of
from .children import ChildIndex
from .columns import ColumnDrafter, name_among
from .draft_table import DraftTable, StoredAs
from .tree import Branch, DraftNode

Takes = Literal["NODE", "ATTR", "BOTH"]


XmlTable = DraftTable[DraftNode]


def step_from(node: DraftNode, name: str) -> Step:
    return Step(name_among(name, node.namesakes.get(local_name(name), ())))


def step_to(branch: Branch) -> Step:
    return step_from(branch.origin, branch.name)


@dataclass(frozen=True)
class TableDrafter:
    """Finds the columns and child tables that take all below a node of the draft tree."""

    columns: ColumnDrafter
    takes: Takes = "BOTH"

    def table(self, node: DraftNode, is_ordered: bool = False) -> XmlTable:
        """The contents of a node that gets a table of its own."""
        drafted = self.contents(node)
        if is_ordered or any(branch.interleaves for branch in node.referrers):
            drafted.columns.append(self.columns.meta("position"))
        return drafted

    def contents(self, node: DraftNode, without: Branch | None = None) -> XmlTable:
        columns, takes_elements = self.columns, self.takes != "ATTR"
        own = columns.content if takes_elements else columns.markup_for_attributes
        drafted = DraftTable(node, columns=own(node))
        for branch in self._branches(node):
            if branch is without:
                continue
            if node.elements and not branch.group:
                columns.warn(node, f"the element {branch.name}")
            drafted.add(step_to(branch), *self._below(branch), not branch.group)
        if takes_elements:
            drafted.columns += columns.wildcard(node)
        if self.takes != "NODE":
            drafted.columns += columns.attributes(node)
        variants = columns.variants(node)
        drafted.columns += (c for c in variants if takes_elements or c.meta == "type")
        return drafted

    def _branches(self, node: DraftNode) -> list[Branch]:
        """In the schema's order, then as the samples have them."""
        if self.columns.is_whole(node):
            return []
        order = {group.name: at for at, group in enumerate(node.child_groups)}
        last = len(order)
        return sorted(node.branches.values(), key=lambda b: order.get(b.name, last))

    def _below(self, branch: Branch) -> tuple[XmlTable, StoredAs]:
        """What a branch leads to, and where its parent's table puts that."""
        node, columns = branch.node, self.columns
        if branch.is_reference:
            return DraftTable(node, is_reference=True), StoredAs.TABLE
        is_seen_twice = branch.is_seen_twice and columns.follows_samples(node)
        repeats = branch.repeats or is_seen_twice
        needs_rows = bool(node.referrers or branch.interleaves)
        is_one_value = repeats and not needs_rows and self._is_simple(node)
        stored_as = StoredAs.choose(repeats or needs_rows, is_one_value)
        if stored_as is StoredAs.TABLE:
            inner = self.table(node, branch.interleaves)
            if inner.has_values or node.referrers or self.takes != "ATTR":
                return inner, stored_as
            return DraftTable(node), StoredAs.COLUMNS
        inner = self.contents(node)
        if self.takes != "ATTR" and not columns.content(node):
            is_empty = self.takes == "NODE" and not (inner.columns or node.child_groups)
            if is_empty or (columns.needs_present_column(node) and not node.claims):
                inner.columns.insert(0, columns.meta("present"))
        # A list that follows from the schema needs no LIST attribute.
        needs_attribute = not branch.repeats or columns.spells_types
        return inner, stored_as if needs_attribute else StoredAs.COLUMNS

    def _is_simple(self, node: DraftNode) -> bool:
        """Whether it is just one value. The schema decides, so that samples change less."""
        columns = self.columns
        if len(columns.content(node)) != 1 or any(columns.variants(node)):
            return False
        return columns.is_markup(node) or not (
            node.branches
            or any(columns.attributes(node))
            or any(
                type_.children
                or type_.wildcards
                or type_.attributes
                or type_.any_attribute
                or (type_.text and type_.text.is_list)
                for type_ in node.types
            )
        )


@dataclass
class TableNamer:
    """Names drafted tables, and turns them into the tables of a descriptor."""

    names: DistinctNames
    child_index: ChildIndex
    takes_all: Takes | None = None
    place: Place | None = None
    given: dict[DraftNode, str] = field(default_factory=dict)
    first_word: str = ""  # of every name

    def name(self, drafted: XmlTable, parts: Sequence[str]) -> None:
        if self.first_word not in ("", parts[0]):
            parts = [self.first_word, *parts]
        self.given[drafted.node] = self.names.first_free(self.names.style.table(parts))
        self.name_below(drafted, parts)

    def name_below(self, drafted: XmlTable, parts: Sequence[str]) -> None:
        children = [child for child in drafted.children if not child.is_reference]
        paths = [words_of(child.path) for child in children]
        is_nested = any(len(path) > 1 for path in paths)
        possible = self.child_index.table_paths(drafted.node.elements)
        rivals = RivalPaths([*paths, *possible] if is_nested else paths)
        for child, path in zip(children, paths, strict=True):
            if shared := _shared_name(child.node):
                self.name(child, [shared])
            else:
                self.name(child, [*parts, *rivals.distinguishing_words(path)])

    def columns(
        self, drafted: XmlTable, lineage: Sequence[str]
    ) -> tuple[ColumnSpec, ...]:
        # Below an undeclared row, everything is.
        is_declared = bool(drafted.node.elements)
        columns = (
            c.changed(undeclared=c.undeclared and is_declared, place=self.place)
            for c in drafted.columns
        )
        names = [e.name for e in drafted.node.elements] or [drafted.node.name]
        return with_names(columns, lineage, namespace_of(names[0]), self.names.style)

    def tables(
        self, drafted: XmlTable, data_named: str | None = None
    ) -> Iterator[TableSpec]:
        """Its child tables. `data_named` is its own name, if the real one comes from data."""
        for child in drafted.children:
            child.is_undeclared &= bool(drafted.node.elements)
            yield self.table(child, [child.node.local], data_named)

    def table(
        self, drafted: XmlTable, lineage: Sequence[str], data_named: str | None = None
    ) -> TableSpec:
        name, place = self.given[drafted.node], self.place
        row = Row((drafted.path,), undeclared=drafted.is_undeclared, place=place)
        if drafted.is_reference:
            return TableSpec(row, ref=name, place=place)
        columns = self.columns(drafted, lineage)
        tables = tuple(self.tables(drafted, data_named and name))
        row = replace(row, columns=columns, takes_all=self.takes_all, tables=tables)
        suffix = data_named and "_" + name.removeprefix(f"{data_named}_")
        return TableSpec(row, name=name, name_suffix=suffix, place=place)


def _shared_name(node: DraftNode) -> str:
    """The name of a table that several unrelated parents share; for others, nothing."""
    if all(node in branch.origin.lineage() for branch in node.referrers):
        return ""
    if all(branch.name == node.name for branch in node.referrers):
        return node.local
    return local_name(node.elements[0].type.name).removesuffix("Type") or node.local
