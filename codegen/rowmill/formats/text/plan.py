"""The Plan of a text parser. Keys, joins and conversions are planned as for XML."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...descriptor.naming import DistinctNames, NameStyle, style_of
from ...diagnostics import Report
from ...plan.columns import column_plan
from ...plan.conversions import conversion_of
from ...plan.deletes import Deletes, with_deletes
from ...plan.keys import (
    checked_key_parts,
    free_name,
    join_column,
    keyed,
    unique_columns,
)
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

# By the repr of a finder: that finder, and the columns that it serves.
Groups = dict[str, tuple[FieldFinder, list[ColumnSource]]]


def make_text_plan(descriptor: TextDescriptor, report: Report, prefix: str) -> Plan:
    planner = TextPlanner(descriptor, report, prefix)
    sections = tuple(planner.section(table, None) for table in descriptor.tables)
    report.stop_on_errors()
    splitting = Splitting(sections, descriptor.encoding, planner.keeps_returns)
    tables = with_deletes(planner.tables, planner.deletes, prefix, report)
    return Plan(tables, splitting, FlushPlan(), report.diagnostics)


def with_column_names(
    table: TextTable, style: NameStyle, report: Report
) -> Iterator[tuple[str, TextColumn]]:
    names = DistinctNames()
    for position, column in enumerate(map(table.with_default_source, table.columns), 1):
        choices = choices_in(column.field or column.tag or "")
        own = str(choices[0].key) if choices else column.meta
        name = column.name or style.column([own or f"column_{position}"])
        yield names.take_or_report(name, "column", column.place, report), column


def where_found(column: TextColumn) -> str:
    sources = {
        "the field": column.field or column.index,
        "the tag": column.tag,
        "the characters": column.span,
        "the": column.meta,
        "the pattern": column.pattern,
    }
    described = (f"{way} {how}" for way, how in sources.items() if how)
    own = next(described, "the whole record")
    return f"{own}, wherever it last stood" if column.outer else own


def finder_of(
    column: TextColumn, rules: TextRules
) -> tuple[FieldFinder, tuple[FieldKey, ...]]:
    if column.tag:
        return ByTag() if column.outer else rules.by_tag, choices_in(column.tag)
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
    if column.pattern:
        return ByPattern(column.pattern, column.is_list or column.outer), (FieldKey(),)
    return rules.by_place._replace(separator=None), (FieldKey(),)


class TextPlanner:
    """Makes a `TablePlan` and a `Section` of each TABLE, parents first."""

    def __init__(self, descriptor: TextDescriptor, report: Report, prefix: str) -> None:
        self.report = report
        self.prefix = prefix
        self.style = style_of(descriptor.names)
        self.refuses_unmapped = descriptor.unmapped != "skip"
        self.counts_unmapped = descriptor.unmapped == "warn"
        self.keeps_returns = tells_line_ends_apart(descriptor.tables)
        self.names, self.raw_tables = DistinctNames(), DistinctNames()
        self.raw_table(DOCUMENT)  # which is taken
        self.tables: list[TablePlan] = []
        self.deletes: dict[str, Deletes] = {}  # by table

    def raw_table(self, name: str) -> str:
        return self.raw_tables.first_free(re.sub(r"\W", "_", name))

    def table_name(self, table: TextTable, parent: TablePlan | None) -> str:
        if table.name is None:
            above = [parent.name.removeprefix(self.prefix)] if parent else []
            own = table.boundary.tag or "records"
            return self.prefix + self.names.first_free(self.style.table([*above, own]))
        self.names.take_or_report(table.name, "table", table.place, self.report)
        return self.prefix + table.name

    def section(self, table: TextTable, parent: TablePlan | None) -> Section:
        """Plan a table and its children, and return how their records are read."""
        name = self.table_name(table, parent)
        rules, raw_table = TextRules(table, self.keeps_returns), self.raw_table(name)
        columns = []
        inner: Groups = {}  # the columns within the record
        outer: Groups = {}
        for own, column in with_column_names(table, self.style, self.report):
            source = ColumnSource(own, FILE)
            if not column.meta:
                finder, choices = finder_of(column, rules)
                source = self.source(own, column, raw_table)._replace(choices=choices)
                groups = outer if column.outer else inner
                groups.setdefault(repr(finder), (finder, []))[1].append(source)
            columns.append(self.column(column, source))

        self.check_key(table, columns)
        unique = unique_columns(columns, table.key)
        columns, key = keyed(columns, table.key, self.style)
        entry, link = TableEntry(is_record=True), ""
        if parent:
            type_ = next((c.type for c in parent.columns if c.name == parent.key), "")
            join = free_name(self.style.parent_key, columns)
            columns.append(join_column(join, parent.name, type_, is_nullable=False))
            link = f"{raw_table}.in_{parent.raw_table}"
            entry = TableEntry(ParentLink(link), parent.name)
        cut, above = spelled_rule(table.boundary), parent.name if parent else None
        rows = f"records by {cut}" if cut else "lines"
        planned = TablePlan(
            name, rows, raw_table, tuple(columns), key, above, (entry,), unique=unique
        )
        if table.deletes:
            self.deletes[name] = Deletes(table.deletes, table.place)
        self.tables.append(planned)

        return rules.section(name, raw_table)._replace(
            fields=tuple(self.field_sets(rules, inner, repr(rules.finder))),
            outer=tuple(self.field_sets(rules, outer)),
            link=link,
            children=tuple(self.section(child, planned) for child in table.tables),
        )

    def field_sets(
        self, rules: TextRules, groups: Groups, main: str = ""
    ) -> Iterator[FieldSet]:
        """`main` is the key of the group whose finder finds all of a record's fields."""
        table = rules.table
        refuses_others = self.refuses_unmapped and not table.tables
        for key, (finder, sources) in groups.items():
            is_by_field = not isinstance(finder, ByPattern | BySpan)
            yield FieldSet(
                finder,
                tuple(sources),
                unfolds=is_by_field and bool(table.fields.continues),
                keeps_returns=self.keeps_returns,
                has_header=key == main and table.fields.header,
                has_trailing=key == main and table.fields.trailing,
                refuses_others=key == main and refuses_others,
                only_counts=key == main and self.counts_unmapped,
            )

    def source(self, name: str, column: TextColumn, raw_table: str) -> ColumnSource:
        has_default = column.default is not None
        is_optional = bool(column.field) and (column.optional or has_default)
        if not column.is_list:
            return ColumnSource(name, f"{raw_table}.{name}", is_optional=is_optional)
        items = self.raw_table(f"{raw_table}_{name}")
        link = f"{items}.in_{raw_table}"
        return ColumnSource(
            name,
            f"{items}.item",
            link=link,
            is_optional=is_optional,
            is_by_line=column.lines,
        )

    def column(self, column: TextColumn, source: ColumnSource) -> ColumnPlan:
        origin = where_found(column)
        if not any(column.source):
            column = replace(column, pattern=None)  # it has found the value already
        conversion = conversion_of(column, SimpleType(), False, self.report)
        routes = (ParentLink(source.link),) if source.link else ()
        sources = (ValueSource(source.field, routes),)
        mapping = ColumnMapping(
            source.column, sources, conversion, "list" if routes else "one"
        )
        is_file_name = source.field == FILE and conversion.is_text
        return column_plan(column, mapping, origin, is_file_name)

    def check_key(self, table: TextTable, columns: list[ColumnPlan]) -> None:
        types = {column.name: column.type for column in columns}
        for part in checked_key_parts(list(types), table.key, table.place, self.report):
            if types.get(part, "").startswith("list"):
                message = f"the KEY {part} can have several values in one row"
                hint = "take away its LIST"
                self.report.error("key-repeats", message, table.place, hint)
