"""Table builders for the nested forms, whose batches say which row each row is inside.

Keys would not do for that: a KEY may repeat where rows are streamed. So a join column has
the parent's ordinal instead of its key, and one more column has the row's own ordinal.

Children are built before their parents. A row leaves only when it has ended, so when it
arrives, all the rows inside it have arrived already. Only recursion upsets that order.
"""

from collections.abc import Collection, Iterable, Mapping

from ..errors import ParseError
from .batch import Route
from .builders import Columns, TableBuilder, TableRows
from .vectors import Index, Values

OWN_ORDINAL = "\0"  # no name in a descriptor has a NUL


def parent_ordinal_column(parent: str) -> str:
    return f"\0{parent}"


class LinkedRows(TableRows):
    def key_of(self, parent: str, *routes: Route) -> Values:
        batch = self.batch
        vectors = self.batch.vectors
        builder = self.batch.builders[parent]
        rows = vectors.pick(batch.follow_any(self.table, routes), self.index)
        rows = vectors.keep(rows, vectors.pick(builder.members(batch), rows))
        return ordinals_of(self, builder.raw_table, rows)


def ordinals_of(rows: TableRows, raw_table: str, index: Index) -> Values:
    return rows.batch.vectors.integers(index, rows.batch.raw.released[raw_table] + 1)


def linked_builder(builder: TableBuilder, keeps_joins: bool) -> TableBuilder:
    from copy import copy  # slow to import, and only the nested forms need it

    def build(rows: TableRows) -> Columns:
        if not keeps_joins and table.joins:
            rows = LinkedRows(rows.batch, rows.builder, table, rows.index)
        yield from builder.build(rows)
        yield ordinals_of(rows, rows.table, rows.index)

    table, linked = builder.table, copy(builder)
    joins = {} if keeps_joins else table.joins
    columns = (
        parent_ordinal_column(joins[c]) if c in joins else c for c in table.columns
    )
    linked.table = table._replace(columns=(*columns, OWN_ORDINAL))
    linked.column_keys = [*builder.column_keys, (table.name, OWN_ORDINAL)]
    linked.build = build
    return linked


def linked_builders(
    builders: Mapping[str, TableBuilder],
    order: Iterable[str],
    keeping_joins: Collection[str] = (),
) -> dict[str, TableBuilder]:
    """Those of `order` linked and in that order, and then the others as they are."""
    linked = {n: linked_builder(builders[n], n in keeping_joins) for n in order}
    return linked | {n: builder for n, builder in builders.items() if n not in linked}


def late_rows_error(parent: str, child: str) -> ParseError:
    """A row waits while an earlier row of its table is open, which may be around its parent."""
    reason = (
        f"a row of {parent} stands inside a row of {child} and also holds one, so they"
        f" cannot be nested: make {parent} a child table of {child}, or read flat tables"
    )
    return ParseError("", 0, "", reason)
