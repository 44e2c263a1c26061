"""One HTML page that needs no other file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq

from ...diagnostics import Diagnostic
from ...emit import templates
from ...plan import Plan
from ...plan.mapping import Join, Origin, Serial
from ...plan.model import ColumnPlan, TablePlan
from ...schema.model import Schema
from .annotations import Annotations, SchemaInfo, annotations_of

MOST_DRAWN_COLUMNS = 60  # with more than this in all, the diagram shows only tables
REMARKS: dict[type, str] = {
    Serial: "counts the rows from 1",
    Origin: "the path from the parent's row to this one",
}


@dataclass(frozen=True)
class ColumnView:
    plan: ColumnPlan
    info: SchemaInfo
    is_key: bool
    source: str  # from the row, where it lies within it
    remark: str  # in place of a source, if the parser makes the value
    joins: TableView | None


@dataclass(eq=False)
class TableView:
    plan: TablePlan
    anchor: str
    info: SchemaInfo
    parent: TableView | None = None
    columns: list[ColumnView] = field(default_factory=list)
    children: list[TableView] = field(default_factory=list)

    @property
    def short_name(self) -> str:
        """Its name, without the first words if its parent's name has them too."""
        above = f"_{self.parent.plan.name}_" if self.parent else ""
        words = self.plan.name.split("_")
        for count in range(len(words) - 1, 0, -1):
            if f"_{'_'.join(words[:count])}_" in above:
                return "_".join(words[count:])
        return self.plan.name

    @property
    def other_parents(self) -> list[TableView]:
        """The tables that send it rows by REF."""
        return [c.joins for c in self.columns if c.joins and c.joins != self.parent]


def page(
    plan: Plan,
    schema: Schema | None,
    files: Sequence[str],
    warnings: Sequence[Diagnostic],
) -> str:
    annotated = annotations_of(plan, schema) if schema else Annotations()
    tables = table_views(plan, annotated)
    column_count = sum(len(table.columns) for table in tables)
    return (
        templates()
        .overlay(autoescape=True)
        .get_template("report.html.jinja")
        .render(
            files=files,
            tables=tables,
            tops=[table for table in tables if table.parent is None],
            column_count=column_count,
            draws_columns=column_count <= MOST_DRAWN_COLUMNS,
            schema=schema,
            unmapped=annotated.unmapped,
            warnings=warnings,
        )
    )


def table_views(plan: Plan, annotated: Annotations) -> list[TableView]:
    views = {}
    for number, table in enumerate(plan.tables, 1):
        info = annotated.raw_tables.get(table.raw_table, SchemaInfo())
        views[table.name] = TableView(table, f"table-{number}", info)
    for name, view in views.items():
        if view.plan.parent is not None:
            view.parent = views[view.plan.parent]
            view.parent.children.append(view)
        for column in view.plan.columns:
            info = annotated.columns.get((name, column.name), SchemaInfo())
            is_key, mapping = column.name == view.plan.key, column.mapping
            source = from_row(column.source, view.plan.source)
            remark = REMARKS.get(type(mapping), "")
            joins = views[mapping.table] if isinstance(mapping, Join) else None
            view.columns.append(ColumnView(column, info, is_key, source, remark, joins))
    return list(views.values())


def from_row(source: str, row: str) -> str:
    """Each alternative as a descriptor would spell it in that row."""
    base, spelled = split(row, "/"), []
    for alternative in split(source, " | "):
        path, *kinds = split(alternative, " (")
        steps = split(path, "/")
        if shared := sum(takewhile(bool, map(eq, steps, base))):
            path = "/".join([".."] * (len(base) - shared) + steps[shared:]) or "."
        spelled.append(" (".join([path, *kinds]))
    return " | ".join(spelled)


def split(path: str, separator: str) -> list[str]:
    """Split the text at each separator that is not inside a predicate."""
    parts: list[str] = []
    for piece in path.split(separator):
        if parts and parts[-1].count("[") > parts[-1].count("]"):
            parts[-1] += separator + piece
        else:
            parts.append(piece)
    return parts
