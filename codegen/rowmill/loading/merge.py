"""Reduces a merge's rows to those that its inputs, taken in order, leave standing.

What is left is appended by the destination, once it has taken out the stored rows
that the `Removal`s name.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrow.nesting import FlatTables
from ..arrow.stream import ArrowBatch
from ..destinations.merging import NamedKeys, Removal, TableJoin, mark_rows_below
from ..destinations.spelling import key_texts, spelled
from ..destinations.spool import SpooledTable, TableSpool
from ..runtime.errors import DestinationError
from ..runtime.full_program import Program
from ..runtime.rows.linking import OWN_ORDINAL, parent_ordinal_column
from ..runtime.tables import Table
from .lineage import INPUT_ORDER, data_key, traced_builders, without_lineage


class MergedTables(FlatTables):
    """The tables that a merge stores. It reads all of a pass before it gives any row."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        for table in program.tables.values():
            if not (table.parent or table.deletes or data_key(table)):
                raise DestinationError(
                    f"cannot merge: the table {table.name} has no KEY to match its rows by."
                    " Give its ROW one in a descriptor (`rowmill init` drafts one); to"
                    ' replace the rows of a whole file, that may be a META="file" column'
                )
        self.builders = traced_builders(program)
        self.tables = {
            n: table for n, table in self.tables.items() if not table.deletes
        }
        self.removals: dict[str, Removal] = {}

    def batches(self, flat: Iterable[ArrowBatch]) -> Iterator[ArrowBatch]:
        spool = TableSpool()
        for table, rows, _ in flat:
            spool.write(table, rows)
        standing = StandingRows(spool.tables)
        self.removals = standing.removals
        for table, rows in standing.batches():
            yield ArrowBatch(table, rows, 0)


class StandingRows:
    """The rows of traced tables that no later row replaces or deletes."""

    def __init__(self, tables: dict[str, SpooledTable]) -> None:
        self.tables = {n: t for n, t in tables.items() if not t.table.deletes}
        self.removals: dict[str, Removal] = {}
        for name, source in self.tables.items():
            key = data_key(source.table)
            own = [] if source.table.parent else [NamedKeys(source, key)]
            deleting = (t for t in tables.values() if t.table.deletes == name)
            deleted = [NamedKeys(each, each.table.deleted_key) for each in deleting]
            if own or deleted:
                self.removals[name] = Removal(key, own, deleted)
        # By table, the sorted ordinals of the rows that are not stored.
        self.dropped = {name: np.zeros(0, np.int64) for name in self.tables}
        for name, removal in self.removals.items():
            if (is_overtaken := overtaken(self.tables[name], removal)).any():
                numbers = whole_column(self.tables[name], OWN_ORDINAL).to_numpy()
                self.dropped[name] = numbers[is_overtaken]
        joins = (
            TableJoin(name, *join)
            for name, source in self.tables.items()
            for join in source.table.joins.items()
        )
        having = [name for name, numbers in self.dropped.items() if len(numbers)]
        mark_rows_below(having, joins, self.drop_children)

    def drop_children(self, join: TableJoin) -> bool:
        before, found = self.dropped[join.child], []
        for batch in self.tables[join.child].batches():
            is_orphan = is_among(
                batch[parent_ordinal_column(join.column)], self.dropped[join.parent]
            )
            found.append(batch[OWN_ORDINAL].to_numpy()[is_orphan])
        self.dropped[join.child] = np.unique(np.concatenate([before, *found]))
        return len(self.dropped[join.child]) > len(before)

    def batches(self) -> Iterator[tuple[Table, pa.RecordBatch]]:
        """The rows to store. Each table has a batch, if only an empty one."""
        for name, source in self.tables.items():
            table, dropped = without_lineage(source.table), self.dropped[name]
            if table.parent and data_key(table):
                self.refuse_repeats(source)
            empty = pa.RecordBatch.from_pylist([], source.schema)
            yield table, empty.select(table.columns)
            for batch in source.batches():
                rows = batch.select(table.columns)
                if len(dropped):
                    rows = rows.filter(~is_among(batch[OWN_ORDINAL], dropped))
                yield table, rows

    def refuse_repeats(self, source: SpooledTable) -> None:
        """A child row replaces no other, so those of two parents must differ in KEY."""
        name, key = source.table.name, data_key(source.table)
        stays = ~is_among(whole_column(source, OWN_ORDINAL), self.dropped[name])
        parts = [whole_column(source, part).filter(stays) for part in key]
        order, is_last = sorted_groups(parts)
        for row in order[~is_last][:1]:
            values = ", ".join(f"{str(part[row])!r:.80}" for part in parts)
            raise DestinationError(
                f"cannot merge: the key {' '.join(key)} of the table {name} is {values}"
                " in two rows, whose parents both stay"
            )


def whole_column(source: SpooledTable, name: str) -> pa.Array:
    """Each part is copied, so that it does not keep its whole batch in memory."""
    parts = [pa.concat_arrays([batch[name]]) for batch in source.batches()]
    return pa.chunked_array(parts, source.schema.field(name).type).combine_chunks()


def is_among(numbers: pa.Array, ascending: Any) -> Any:
    """For each of the numbers, whether it is one of those."""
    own = numbers.fill_null(-1).to_numpy()
    if not len(ascending):
        return np.zeros(len(own), bool)
    return ascending.take(np.searchsorted(ascending, own), mode="clip") == own


def sorted_groups(
    key: Sequence[pa.Array], then_by: Sequence[pa.Array] = ()
) -> tuple[Any, Any]:
    """A stable order of the rows by key, and whether each is then the last with its key."""
    # As numbers, two NaNs would differ.
    key = [key_texts([p]) if pa.types.is_floating(p.type) else p for p in key]
    columns = {str(n): column for n, column in enumerate([*key, *then_by])}
    order = pc.sort_indices(
        pa.record_batch(columns), [(n, "ascending") for n in columns]
    )
    is_last = np.zeros(len(order), bool)
    is_last[-1:] = True
    for part in key:
        values = part.take(order)
        is_last[:-1] |= pc.not_equal(values[:-1], values[1:]).to_numpy(False)
    return order.to_numpy(), is_last


def overtaken(source: SpooledTable, removal: Removal) -> Any:
    """A mask of the rows that a later row with the same key replaces or deletes."""
    deleted = [keys for keys in removal.deleted if keys.source.num_rows]
    # The table's own rows come first. So an element that is both, deletes itself.
    named, size = [NamedKeys(source, removal.key), *deleted], source.num_rows
    key = [
        end_to_end([whole_column(rows, columns[n]) for rows, columns in named])
        for n in range(len(removal.key))
    ]
    places = [whole_column(rows, INPUT_ORDER) for rows, _ in named if deleted]
    order, is_last = sorted_groups(key, [end_to_end(places)] if places else [])
    if removal.replaced:
        goes = ~is_last
    else:  # a child row goes only if a delete stands before the end of its group
        is_delete = order >= size
        stops = np.flatnonzero(is_delete | is_last)
        goes = is_delete[stops[np.searchsorted(stops, np.arange(len(order)))]]
    mask = np.zeros(len(order), bool)
    mask[order[goes]] = True
    return mask[:size]


def end_to_end(parts: list[pa.Array]) -> pa.Array:
    """Values of different widths are compared as exact text."""
    if len({part.type for part in parts}) > 1:
        parts = list(map(spelled, parts))
    return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)
