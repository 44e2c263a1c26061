"""Under merge, each row also says which row it is, and which rows it belongs to.

Keys cannot say that: a load may have several revisions of a record, all with one KEY.
The added columns follow a table's own, and are taken off before the rows are stored.
"""

from copy import copy

from ..runtime.full_program import Program
from ..runtime.rows.batch import Route
from ..runtime.rows.builders import Columns, TableBuilder, TableRows
from ..runtime.rows.keys import ORDER_LINK, refuse_null_keys, refuse_repeated_keys
from ..runtime.rows.linking import OWN_ORDINAL, ordinals_of, parent_ordinal_column
from ..runtime.rows.vectors import Values
from ..runtime.tables import Table

# Comparable between a table with DELETES and the one that it names.
INPUT_ORDER = f"{OWN_ORDINAL}{OWN_ORDINAL}order"


def data_key(table: Table) -> tuple[str, ...]:
    """The columns of the descriptor's KEY."""
    return table.unique if table.is_key_generated else (table.key,)


def without_lineage(table: Table) -> Table:
    return table._replace(columns=table.columns[: table.columns.index(OWN_ORDINAL)])


def traced_builders(program: Program) -> dict[str, TableBuilder]:
    tables = program.tables.values()
    ordered = {name for t in tables if t.deletes for name in (t.name, t.deletes)}
    return {n: traced_builder(b, n in ordered) for n, b in program.builders.items()}


class TracedRows(TableRows):
    """Notes the parent of each row, as a builder asks for the parent's key."""

    parents: dict[str, Values]  # their ordinals, by table

    def key_of(self, parent: str, *routes: Route) -> Values:
        batch = self.batch
        index = batch.vectors.pick(batch.follow_any(self.table, routes), self.index)
        self.parents[parent] = ordinals_of(
            self, batch.builders[parent].raw_table, index
        )
        return super().key_of(parent, *routes)


def traced_builder(builder: TableBuilder, is_ordered: bool) -> TableBuilder:
    table, key = builder.table, data_key(builder.table)

    def build(given: TableRows) -> Columns:
        batch, named = given.batch, table._replace(name=given.name)
        batch.state.checks_keys = False  # a repeat is a revision
        rows = TracedRows(batch, given.builder, named, given.index)
        rows.parents, columns = {}, {}
        for name, values in zip(table.columns, builder.build(rows), strict=True):
            columns[name] = values
            yield values
        for name in table.deleted_key:
            refuse_null_keys(rows, name, columns[name])
        if key and table.parent and not table.deletes:  # but not within one parent
            parts, scope = [columns[name] for name in key], rows.parents[table.parent]
            refuse_repeated_keys(rows, f"the key {' '.join(key)}", parts, [scope])
        yield ordinals_of(rows, rows.table, rows.index)
        yield from (rows.parents[parent] for parent in table.joins.values())
        if is_ordered:
            order = batch.raw.numbers(rows.table, ORDER_LINK)
            yield batch.vectors.integers(batch.vectors.pick(order, rows.index), 0)

    added = (
        OWN_ORDINAL,
        *map(parent_ordinal_column, table.joins),
        *[INPUT_ORDER] * is_ordered,
    )
    traced = copy(builder)
    traced.build, traced.table = build, table._replace(columns=table.columns + added)
    traced.column_keys = [(table.name, name) for name in traced.table.columns]
    return traced
