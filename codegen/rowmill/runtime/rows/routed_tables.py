"""Tables that are not simply all the rows of their raw table.

A row enters such a table by one of its *entries*: a route to a row of a parent table, or to
the document. Predicates may close a route, REF may give a table several, and the data may
say which of many tables the row is in.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import NamedTuple

from ..tables import Table
from .batch import Batch, Field, Route, RowFault, Rows
from .builders import Columns, TableBatch, TableBuilder, TableRows
from .predicates import ranks_in_groups
from .vectors import Index, Values


class Entry(NamedTuple):
    """One way for a row to be in a table."""

    route: "Route | None" = None  # none: every row is in it
    parent: str = ""  # the table that the route leads to
    is_record: bool = False
    path: str = ""  # from the parent's element


class RoutedTable(TableBuilder):
    """Its members are the rows that have an open route to a member of a parent table."""

    def __init__(
        self,
        table: Table,
        raw_table: str,
        build: Callable[[TableRows], Columns],
        key: Callable[[Rows], Field] | None = None,
        entries: Iterable[Entry] = (),
    ) -> None:
        super().__init__(table, raw_table, build, key)
        self.entries = tuple(entries)

    def members(self, batch: Batch) -> Index:
        if self not in batch.notes:
            find_members(batch)
        members: Index = batch.notes[self]
        return members

    def entering(self, batch: Batch, entry: Entry) -> Index:
        """A mask of the held rows that come in by this entry."""
        if entry.route is None:
            return range(batch.raw.size(self.raw_table))
        parents = batch.follow(self.raw_table, entry.route)
        if not entry.parent:
            return parents
        return batch.vectors.pick(batch.builders[entry.parent].members(batch), parents)

    def records_among(self, batch: Batch, index: Index) -> int:
        vectors = batch.vectors
        ways = [self.entering(batch, e) for e in self.entries if e.is_record]
        return sum(len(vectors.where(vectors.pick(way, index))) for way in ways)


def find_members(batch: Batch) -> None:
    """Begin with all rows, and drop those without a parent until none is left to drop."""
    vectors, masks = batch.vectors, batch.notes
    tables = [each for each in batch.builders.values() if isinstance(each, RoutedTable)]
    masks.update((table, batch.standing(table.raw_table)) for table in tables)
    if not any(callable(entry.route) for each in tables for entry in each.entries):
        return
    before = None
    while before != (now := [len(vectors.where(masks[table])) for table in tables]):
        before = now
        for table in tables:
            ways = [table.entering(batch, entry) for entry in table.entries]
            masks[table] = vectors.keep(masks[table], reduce(vectors.either, ways))


def entry_paths(rows: TableRows) -> Values:
    """PARENT_PATH: for each row, the path of the entry that it came in by."""
    batch, vectors, table = rows.batch, rows.batch.vectors, rows.builder
    assert isinstance(table, RoutedTable)
    ways = [
        vectors.keep(
            vectors.index([number] * len(rows.index)),
            vectors.pick(table.entering(batch, entry), rows.index),
        )
        for number, entry in enumerate(table.entries)
    ]
    paths = vectors.texts([e.path if e.parent else None for e in table.entries])
    return vectors.take(paths, reduce(vectors.either, ways))


class NamedTables(RoutedTable):
    """Many tables with the same columns. The data says which of them each row is in.

    A table's name is `prefix`, then the field that `name` gives or else the name of the
    parent row's table, then `suffix`.
    """

    is_named_by_data = True

    def __init__(
        self,
        table: Table,
        raw_table: str,
        build: Callable[[TableRows], Columns],
        key: Callable[[Rows], Field] | None = None,
        entries: Iterable[Entry] = (),
        name: Callable[[Rows], Field] | None = None,
        prefix: str = "",
        suffix: str = "",
    ) -> None:
        super().__init__(table, raw_table, build, key, entries)
        self.name = name
        self.prefix = prefix
        self.suffix = suffix

    def names(self, batch: Batch) -> list[str | None]:
        """For each held row, the name of its table."""
        vectors, table, members = batch.vectors, self.raw_table, self.members(batch)
        if self.name:
            index = vectors.where(members)
            column, batch.column = batch.column, (self.table.name, "table name")
            own, batch.column = self.name(Rows(batch, table, index)).values(), column
            places = vectors.inverse(index, len(members))
            stems = vectors.to_list(vectors.take(own, places))
        else:
            routes = tuple(entry.route for entry in self.entries if entry.route)
            parents = vectors.keep(batch.follow_any(table, routes), members)
            inherited = [*self.parent_names(batch), None]
            stems = [inherited[row] for row in vectors.to_list(parents)]
        full = {stem: self.prefix + stem + self.suffix for stem in set(stems) if stem}
        return list(map(full.get, stems))

    def parent_names(self, batch: Batch) -> list[str | None]:
        parent: NamedTables = batch.builders[self.entries[0].parent]
        return parent.names(batch)

    def keys(self, batch: Batch) -> Values:
        """Serial keys count in each of the tables."""
        name, vectors = self.table.name, batch.vectors
        if not (self.key or name in batch.keys):
            ranks = ranks_in_groups(batch, name, self.raw_table, self.names(batch))
            batch.keys[name] = vectors.integers(vectors.index(ranks), 1)
        return super().keys(batch)

    def count_released(self, batch: Batch, counts: Mapping[str, int]) -> None:
        self.keys(batch)  # which notes the counts that the run is to remember

    def batches(self, batch: Batch, rows: range) -> list[TableBatch]:
        groups: dict[str | None, list[int]] = defaultdict(list)
        if not self.name:  # each parent table has its child table, even an empty one
            for parent in filter(None, self.parent_names(batch)):
                groups[parent + self.suffix] = []
        names = self.names(batch)
        for row in batch.vectors.to_list(self.members_among(batch, rows)):
            groups[names[row]].append(row)
        for name, own in groups.items():
            if own and (reason := self.objection(batch, name)):
                faults = [RowFault(self.raw_table, row, "", reason) for row in own]
                batch.faults.append(faults)
        return [
            self.batch_of(batch, self.table_named(name), batch.vectors.index(own))
            for name, own in groups.items()
            if name
        ]

    def objection(self, batch: Batch, name: str | None) -> str:
        """Why rows cannot go to a table of this name, if they cannot."""
        own = self.table.name
        if name is None:
            return f"the attribute that names the table {own} is missing or empty"
        key = "owner", name
        earlier = name if name in batch.builders else batch.state.notes.get(key, own)
        if batch.notes.setdefault(key, earlier) != own:
            return f"the data names a table {name!r}, and another has that name"
        batch.updates.append(lambda _: batch.state.notes.update({key: own}))
        return ""

    def table_named(self, name: str) -> Table:
        table = self.table._replace(name=name)
        if self.name:
            return table
        parent = name.removesuffix(self.suffix)
        return table._replace(parent=parent, joins=dict.fromkeys(table.joins, parent))
