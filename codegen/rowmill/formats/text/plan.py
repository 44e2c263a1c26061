"""The Plan of a text parser. Keys, joins and conversions are planned as for XML."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...descriptor.naming import DistinctNames, column_name, table_name
from ...diagnostics import Report
from ...plan.conversions import conversion_of, type_label
from ...plan.keys import check_key_is_among, free_name, join_column, keyed
from ...plan.mapping import (
    FILE,
    ColumnMapping,
    FlushPlan,
    ParentLink,
    TableEntry,
    ValueSource,
)
from ...plan.model import ColumnPlan, Plan, TablePlan
from ...runtime.rows.raw import DOCUMENT
from ...runtime.text.columns import ColumnSource, FieldKey, FieldSet
from ...runtime.text.fields import ByPattern, BySpan, FieldFinder
from ...runtime.text.program import Splitting
from ...runtime.text.sections import Section
from ...runtime.text.tags import ByTag
from ...schema.model import SimpleType
from .descriptor import TextColumn, TextDescriptor, TextTable, choices_in
from .descriptor_writer import spelled_rule
from .splitting import TextRules, tells_line_ends_apart


def make_text_plan(descriptor: TextDescriptor, report: Report, prefix: str) -> Plan:
    planner = TextPlanner(descriptor, report, prefix)
    sections = tuple(planner.section(table, None) for table in descriptor.tables)
    report.stop_on_errors()
    splitting = Splitting(sections, descriptor.encoding, planner.keeps_returns)
    tables = tuple(planner.tables)
    return Plan(tables, splitting, FlushPlan(), report.diagnostics)


def with_default_source(column: TextColumn, table: TextTable) -> TextColumn:
    """A COLUMN that says no more than its name takes the field of that name."""
    shared, fields = column.shared, table.fields
    if column.source_count or shared.pattern:
        return column
    if fields.are_named or fields.header:
        return replace(column, field=shared.name)
    return replace(column, tag=table.boundary.tag)


def source_of(column: TextColumn) -> str:
    sources = {
        "the field": column.field or column.index,
        "the tag": column.tag,
        "the characters": column.span,
        "the": column.shared.meta,
        "the pattern": column.shared.pattern,
    }
    own = next(
        (f"{way} {how}" for way, how in sources.items() if how), "the whole record"
    )
    return f"{own}, wherever it last stood" if column.outer else own


def finder_of(
    column: TextColumn, rules: TextRules
) -> tuple[FieldFinder, tuple[FieldKey, ...]]:
    shared = column.shared
    if column.tag:
        return ByTag(), choices_in(column.tag)
    if column.field:
        is_named = rules.table.fields.are_named
        finder = rules.by_name(column.outer) if is_named else rules.by_place
        return finder, choices_in(column.field)
    if column.index:
        return rules.by_place, (FieldKey(column.index),)
    if column.span:
        first, dash, last = column.span.partition("-")
        end = int(last or first) if last or not dash else None
        return BySpan(int(first), end), (FieldKey(),)
    if shared.pattern:
        return ByPattern(shared.pattern, shared.is_list or column.outer), (FieldKey(),)
    return rules.by_place._replace(separator=None), (FieldKey(),)


class TextPlanner:
    def __init__(self, descriptor: TextDescriptor, report: Report, prefix: str) -> None:
        self.report = report
        self.prefix = prefix
        self.refuses_unmapped = descriptor.unmapped == "error"
        self.keeps_returns = tells_line_ends_apart(descriptor.tables)
        self.names, self.raw_tables = DistinctNames(), DistinctNames()
        self.raw_table(DOCUMENT)  # which is taken
        self.tables: list[TablePlan] = []

    def raw_table(self, name: str) -> str:
        return self.raw_tables.first_free(re.sub(r"\W", "_", name))

    def table_name(self, table: TextTable, parent: TablePlan | None) -> str:
        if table.name is None:
            above = [parent.name.removeprefix(self.prefix)] if parent else []
            own = table.boundary.tag or "records"
            return self.prefix + self.names.first_free(table_name([*above, own]))
        self.names.take_or_report(table.name, "table", table.place, self.report)
        return self.prefix + table.name

    def named_columns(self, table: TextTable) -> Iterator[tuple[str, TextColumn]]:
        names = DistinctNames()
        for position, column in enumerate(table.columns, 1):
            column, shared = with_default_source(column, table), column.shared
            choices = choices_in(column.field or column.tag or "")
            own = str(choices[0].key) if choices else shared.meta
            name = shared.name or column_name([own or f"column_{position}"])
            names.take_or_report(name, "column", shared.place, self.report)
            yield name, column

    def section(self, table: TextTable, parent: TablePlan | None) -> Section:
        """Plans a table and its children, and returns how their records are read."""
        name = self.table_name(table, parent)
        rules = TextRules(table, self.keeps_returns)
        raw_table = self.raw_table(name)
        columns = []
        # The fields that one finder finds, within the record or outside it.
        groups: dict[tuple[bool, str], tuple[FieldFinder, list[ColumnSource]]] = {}
        for own, column in self.named_columns(table):
            wanted = ColumnSource(own, FILE)
            if not column.shared.meta:
                finder, choices = finder_of(column, rules)
                wanted = self.wanted(own, column, raw_table)._replace(choices=choices)
                group = groups.setdefault((column.outer, repr(finder)), (finder, []))
                group[1].append(wanted)
            columns.append(self.column(column, wanted))
        link = f"{raw_table}.in_{parent.raw_table}" if parent else ""
        planned = self.table(table, name, raw_table, columns, parent, link)
        self.tables.append(planned)
        inner: list[FieldSet] = []
        outer: list[FieldSet] = []
        for (is_outer, _), group in groups.items():
            field_set = self.field_set(rules, *group, is_own=not is_outer)
            (outer if is_outer else inner).append(field_set)
        return rules.section(name, raw_table)._replace(
            fields=tuple(inner),
            outer=tuple(outer),
            link=link,
            children=tuple(self.section(child, planned) for child in table.tables),
        )

    def field_set(
        self,
        rules: TextRules,
        finder: FieldFinder,
        wanted: list[ColumnSource],
        is_own: bool,
    ) -> FieldSet:
        fields = rules.table.fields
        is_main = is_own and repr(finder) == repr(rules.finder)
        is_by_field = not isinstance(finder, ByPattern | BySpan)
        return FieldSet(
            finder,
            tuple(wanted),
            unfolds=is_by_field and bool(fields.continues),
            keeps_returns=self.keeps_returns,
            has_header=is_main and fields.header,
            refuses_others=is_main and self.refuses_unmapped and not rules.table.tables,
        )

    def wanted(self, name: str, column: TextColumn, raw_table: str) -> ColumnSource:
        has_default = column.shared.default is not None
        is_optional = bool(column.field) and (column.optional or has_default)
        if not column.shared.is_list:
            return ColumnSource(name, f"{raw_table}.{name}", is_optional=is_optional)
        items = self.raw_table(f"{raw_table}_{name}")
        link = f"{items}.in_{raw_table}"
        return ColumnSource(name, f"{items}.item", link=link, is_optional=is_optional)

    def column(self, column: TextColumn, wanted: ColumnSource) -> ColumnPlan:
        shared = column.shared
        if not column.source_count:
            shared = replace(shared, pattern=None)  # it has found the value already
        simple = column.sampled or SimpleType()
        conversion = conversion_of(shared, simple, bool(column.sampled), self.report)
        label, source = type_label(conversion, shared), source_of(column)
        if wanted.link:
            picks = (ValueSource(wanted.field, (ParentLink(wanted.link),)),)
            mapping = ColumnMapping(wanted.column, picks, conversion, "list")
            return ColumnPlan(mapping, f"list<{label}>", source, False)
        mapping = ColumnMapping(wanted.column, (ValueSource(wanted.field),), conversion)
        return ColumnPlan(mapping, label, source, conversion.default is None)

    def table(
        self,
        table: TextTable,
        name: str,
        raw_table: str,
        columns: list[ColumnPlan],
        parent: TablePlan | None,
        link: str,
    ) -> TablePlan:
        self.check_key(table, columns)
        columns, key = keyed(columns, table.key)
        entry = TableEntry(is_record=True)
        if parent:
            type_ = next((c.type for c in parent.columns if c.name == parent.key), "")
            join = free_name("PARENT_ID", columns)
            columns.append(join_column(join, parent.name, type_, is_nullable=False))
            entry = TableEntry(ParentLink(link), parent.name)
        cut = spelled_rule(table.boundary)
        source = f"records by {cut}" if cut else "lines"
        above = parent.name if parent else None
        return TablePlan(name, source, raw_table, tuple(columns), key, above, (entry,))

    def check_key(self, table: TextTable, columns: list[ColumnPlan]) -> None:
        types = {column.name: column.type for column in columns}
        check_key_is_among(list(types), table.key, table.place, self.report)
        if types.get(table.key or "", "").startswith("list"):
            message = f"the KEY {table.key} can have several values in one row"
            self.report.error("key-repeats", message, table.place, "take away its LIST")
