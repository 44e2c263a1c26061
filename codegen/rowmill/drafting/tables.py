"""From an outline to tables: what is a column, what a list, and what a child table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ..descriptor.model import Column, Path, Row, Step, Table
from ..descriptor.naming import Names, Rivals, table_name, with_names, words_of
from ..diagnostics import Place
from ..runtime.names import local_name, namespace_of
from .children import ChildIndex
from .columns import Values, name_among
from .tree import Branch, DraftNode

Takes = Literal["NODE", "ATTR", "BOTH"]


@dataclass(eq=False)
class DraftTable:
    """A table that has no name yet."""

    site: DraftNode
    path: Path = ()  # from the enclosing row
    is_undeclared: bool = False
    is_reference: bool = False
    columns: list[Column] = field(default_factory=list)
    sheets: list[DraftTable] = field(default_factory=list)

    @property
    def has_values(self) -> bool:
        return bool(self.sheets) or any(c.meta != "position" for c in self.columns)


def step_from(site: DraftNode, name: str) -> Step:
    return Step(name_among(name, site.namesakes.get(local_name(name), ())))


def step_to(branch: Branch) -> Step:
    return step_from(branch.origin, branch.name)


def moved(column: Column, path: Path, undeclared: bool = False) -> Column:
    """The column as seen from the other end of a path."""
    node = ((*path, *column.node[0]),)
    return replace(column, node=node, undeclared=column.undeclared or undeclared)


@dataclass(frozen=True)
class Layout:
    values: Values
    takes: Takes = "BOTH"

    def sheet(self, site: DraftNode, is_ordered: bool = False) -> DraftTable:
        sheet = DraftTable(site)
        sheet.columns, sheet.sheets = self.contents(site)
        if is_ordered or any(branch.interleaves for branch in site.referrers):
            sheet.columns.append(self.values.meta("position"))
        return sheet

    def contents(
        self, site: DraftNode, without: Branch | None = None
    ) -> tuple[list[Column], list[DraftTable]]:
        values, nodes = self.values, self.takes != "ATTR"
        columns = values.content(site) if nodes else values.buried_attributes(site)
        sheets: list[DraftTable] = []
        for branch in self._branches(site):
            if branch is without:
                continue
            if site.elements and not branch.kin:
                values.warn(site, f"the element {branch.name}")
            inner_columns, inner_sheets = self._below(branch)
            path, undeclared = (step_to(branch),), branch.kin is None
            columns += (moved(column, path, undeclared) for column in inner_columns)
            for sheet in inner_sheets:
                sheet.path = (*path, *sheet.path)
                sheet.is_undeclared |= undeclared
            sheets += inner_sheets
        if nodes:
            columns += values.wildcard(site)
        if self.takes != "NODE":
            columns += values.attributes(site)
        columns += (c for c in values.variants(site) if nodes or c.meta == "type")
        return columns, sheets

    def _branches(self, site: DraftNode) -> list[Branch]:
        """In the schema's order, then as the samples have them."""
        if self.values.is_whole(site):
            return []
        order = {kin.name: at for at, kin in enumerate(site.kin)}
        return sorted(
            site.branches.values(), key=lambda b: order.get(b.name, len(order))
        )

    def _below(self, branch: Branch) -> tuple[list[Column], list[DraftTable]]:
        site, values = branch.site, self.values
        if branch.is_reference:
            return [], [DraftTable(site, is_reference=True)]
        is_forced = (
            not branch.repeats and branch.is_seen_twice and values.follows_samples(site)
        )
        repeats = branch.repeats or is_forced
        is_table = site.referrers or branch.interleaves
        if is_table or (repeats and not self._is_simple(site)):
            sheet = self.sheet(site, branch.interleaves)
            is_wanted = sheet.has_values or site.referrers or self.takes != "ATTR"
            return [], [sheet] if is_wanted else []
        columns, sheets = self.contents(site)
        if is_forced or (repeats and values.spells_types):
            columns = [replace(column, is_list=True) for column in columns]
        if self.takes != "ATTR" and not values.content(site):
            is_silent = self.takes == "NODE" and not (columns or site.kin)
            if is_silent or (values.says_by_presence(site) and not site.claims):
                columns.insert(0, values.meta("present"))
        return columns, sheets

    def _is_simple(self, site: DraftNode) -> bool:
        """Whether it is just one value. The schema decides, so that samples change less."""
        values = self.values
        if len(values.content(site)) != 1 or any(values.variants(site)):
            return False
        return values.is_markup(site) or not (
            site.branches
            or any(values.attributes(site))
            or any(
                type_.children
                or type_.wildcards
                or type_.attributes
                or type_.any_attribute
                or (type_.text and type_.text.is_list)
                for type_ in site.types
            )
        )


class Binder:
    """Names sheets and makes tables of them."""

    def __init__(
        self,
        names: Names,
        families: ChildIndex,
        takes_all: Takes | None = None,
        place: Place | None = None,
    ) -> None:
        self.names = names
        self.families = families
        self.takes_all = takes_all
        self.place = place
        self.given: dict[DraftNode, str] = {}

    def name(self, sheet: DraftTable, parts: Sequence[str]) -> None:
        self.given[sheet.site] = self.names.first_free(table_name(parts))
        self.name_below(sheet, parts)

    def name_below(self, sheet: DraftTable, parts: Sequence[str]) -> None:
        children = [child for child in sheet.sheets if not child.is_reference]
        paths = [words_of(child.path) for child in children]
        is_nested = any(len(path) > 1 for path in paths)
        possible = self.families.table_paths(sheet.site.elements) if is_nested else ()
        rivals = Rivals([*paths, *possible])
        for child, path in zip(children, paths, strict=True):
            if shared := _shared_name(child.site):
                self.name(child, [shared])
            else:
                self.name(child, [*parts, *rivals.telling_words(path)])

    def columns(self, sheet: DraftTable, lineage: Sequence[str]) -> tuple[Column, ...]:
        # Below an undeclared row, everything is.
        is_declared = bool(sheet.site.elements)
        columns = (
            replace(c, undeclared=c.undeclared and is_declared, place=self.place)
            for c in sheet.columns
        )
        names = [e.name for e in sheet.site.elements] or [sheet.site.name]
        return with_names(columns, lineage, namespace_of(names[0]))

    def tables(
        self, sheet: DraftTable, data_named: str | None = None
    ) -> Iterator[Table]:
        """`data_named` is the sheet's own name, if the real one comes from the data."""
        for child in sheet.sheets:
            child.is_undeclared &= bool(sheet.site.elements)
            yield self.table(child, [child.site.local], data_named)

    def table(
        self, sheet: DraftTable, lineage: Sequence[str], data_named: str | None = None
    ) -> Table:
        name, place = self.given[sheet.site], self.place
        row = Row((sheet.path,), undeclared=sheet.is_undeclared, place=place)
        if sheet.is_reference:
            return Table(row, ref=name, place=place)
        row = replace(
            row,
            columns=self.columns(sheet, lineage),
            takes_all=self.takes_all,
            tables=tuple(self.tables(sheet, data_named and name)),
        )
        suffix = data_named and "_" + name.removeprefix(f"{data_named}_")
        return Table(row, name=name, name_suffix=suffix, place=place)


def _shared_name(site: DraftNode) -> str:
    """A table that serves unrelated places belongs to no one parent."""
    if all(site in branch.origin.lineage() for branch in site.referrers):
        return ""
    if all(branch.name == site.name for branch in site.referrers):
        return site.local
    return local_name(site.elements[0].type.name).removesuffix("Type") or site.local
