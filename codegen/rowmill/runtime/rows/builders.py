"""One table's builder: which raw rows are in the table, their keys, and their joins."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from ..tables import Table
from .batch import Batch, Field, Route, RowFault, Rows
from .vectors import Index, Values, Vectors

Columns: TypeAlias = Iterator[Values]

MANY_COLUMNS = 24  # with more, it pays to find out first which fields have any text


class TableBatch(NamedTuple):
    """Some rows of one table, a column at a time."""

    table: Table
    columns: list[Values]
    records: int  # how many of the rows are records


class TableBuilder:
    """Makes one table from the rows of one raw table, with a module's functions.

    `build` yields the columns in order. `key` gives the field of the KEY; without it the
    keys are serial numbers. In `orders`, `lines` is built from the raw table `line`.
    """

    is_named_by_data = False

    def __init__(
        self,
        table: Table,
        raw_table: str,
        build: Callable[["TableRows"], Columns],
        key: Callable[[Rows], Field] | None = None,
        is_record: bool = False,
    ) -> None:
        self.table, self.raw_table = table, raw_table
        self.build, self.key, self.is_record = build, key, is_record
        self.column_keys = [(table.name, name) for name in table.columns]

    def members(self, batch: Batch) -> Index:
        """A mask of the held rows that are in the table."""
        return batch.standing(self.raw_table)

    def members_among(self, batch: Batch, rows: range) -> Index:
        vectors, members = batch.vectors, self.members(batch)
        if isinstance(members, range):
            return rows
        return vectors.pick(rows, vectors.where(vectors.pick(members, rows)))

    def keys(self, batch: Batch) -> Values:
        """The key of each held row. Open rows have one too, as their children need it."""
        if self.table.name not in batch.keys:
            vectors, name, column = batch.vectors, self.table.name, batch.column
            index = vectors.where(self.members(batch))
            batch.column = name, self.table.key
            if self.key:
                keys = self.key(Rows(batch, self.raw_table, index)).values()
            else:
                first = batch.state.serials[name] + 1
                keys = vectors.integers(range(len(index)), first)
            if len(index) < (size := batch.raw.size(self.raw_table)):
                keys = vectors.take(keys, vectors.inverse(index, size))
            batch.keys[name], batch.column = keys, column
        return batch.keys[self.table.name]

    def batches(self, batch: Batch, rows: range) -> list[TableBatch]:
        """The table's part of those held rows."""
        return [self.batch_of(batch, self.table, self.members_among(batch, rows))]

    def batch_of(self, batch: Batch, table: Table, index: Index) -> TableBatch:
        built, columns = self.build(TableRows(batch, self, table, index)), []
        for column in self.column_keys:
            batch.column = column
            columns.append(next(built))
        return TableBatch(table, columns, self.records_among(batch, index))

    def records_among(self, batch: Batch, index: Index) -> int:
        return len(index) * self.is_record

    def count_released(self, batch: Batch, counts: Mapping[str, int]) -> None:
        leaving = range(counts[self.raw_table] - batch.raw.released[self.raw_table])
        batch.state.serials[self.table.name] += len(self.members_among(batch, leaving))


class TableRows(Rows):
    """The rows that a builder is asked to make columns for."""

    def __init__(
        self, batch: Batch, builder: TableBuilder, table: Table, index: Index
    ) -> None:
        super().__init__(batch, builder.raw_table, index)
        self.builder, self.name = builder, table.name
        # Other vectors must see every column, to give its nulls a type.
        if len(table.columns) > MANY_COLUMNS and type(batch.vectors) is Vectors:
            self.given = batch.raw.given_fields(self.table)

    def key(self) -> Values:
        return self.batch.vectors.take(self.builder.keys(self.batch), self.index)

    def checked_key(self) -> Values:
        """Each row's KEY, which must be there, and must not repeat."""
        batch, vectors, keys = self.batch, self.batch.vectors, self.key()
        what = f"the key {self.builder.table.key} of the table {self.name}"
        present = vectors.present(keys)
        if len(vectors.where(present)) < len(keys):
            nulls = [n for n, is_there in enumerate(present) if is_there < 0]
            batch.faults.append(self.key_faults(nulls, f"{what} has no value"))
        if batch.state.checks_keys:
            known = batch.state.keys.setdefault(self.name, vectors.key_set())
            batch.updates.append(lambda _: known.add(keys))
            if repeats := known.repeats(keys):
                again = " is {!r:.80} a second time"
                batch.repeated_keys.append(self.key_faults(repeats, what, again))
        return keys

    def key_faults(
        self, places: list[int], reason: str, quote: str = ""
    ) -> list[RowFault]:
        """Each stands at the key's text, or at its row if there is no text."""
        assert self.builder.key
        key, faults = self.builder.key(self).row_by_row(), []
        for place in places:
            if (text := key.text_at(place)) is None:
                faults.append(RowFault(self.table, int(self.index[place]), "", reason))
            else:
                faults.append(key.fault(place, reason + quote.format(text)))
        return faults

    def key_of(self, parent: str, *routes: Route) -> Values:
        """For each row, the key of the row of that table which it belongs to."""
        batch, vectors = self.batch, self.batch.vectors
        parents = vectors.pick(batch.follow_any(self.table, routes), self.index)
        return vectors.take(batch.builders[parent].keys(batch), parents)
