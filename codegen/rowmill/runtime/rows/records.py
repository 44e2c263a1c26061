"""`records()`: the rows of one table, each with the rows inside it as lists."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, compress, repeat
from operator import itemgetter
from typing import Any, TypeAlias

from ..errors import ParseError
from ..inputs.plain import Source
from ..program import STREAMING, BaseProgram
from .builders import TableBatch
from .linking import late_rows_error, linked_builders
from .nesting import NestedForm, children_first
from .vectors import Values

RecordTypes: TypeAlias = Mapping[str, type[tuple[Any, ...]]]  # by table


class RecordReader(NestedForm):
    """Reads a program's tables as records of these types."""

    def __init__(self, program: BaseProgram, types: RecordTypes) -> None:
        super().__init__(program.builders)
        self.program, self.types = program, types
        self.layouts: dict[str, RecordLayout] = {}

    def records(
        self, source: Source, table: str | None, keywords: Mapping[str, Any]
    ) -> Iterator[Any]:
        table = self.chosen_table(table)
        if table not in self.layouts:
            self.layouts[table] = RecordLayout(self, table)
        layout = self.layouts[table]
        batches = self.program.run(source, layout.policy, keywords)
        return chain.from_iterable(RecordAssembler(layout).records(batches))

    def chosen_table(self, table: str | None) -> str:
        if table is None and len(self.outermost) > 1:
            raise ValueError(
                f"there are several outermost tables ({', '.join(self.outermost)}):"
                f" name one, as in records(source, {self.outermost[0]!r})"
            )
        if table is not None and table not in self.builders:
            raise ValueError(
                f"{table!r} is none of the tables {', '.join(self.builders)}"
            )
        return table or self.outermost[0]


class RecordLayout:
    """The tables that go into the records of one table, and where their columns are."""

    def __init__(self, reader: RecordReader, table: str) -> None:
        nestings = reader.nestings
        children = {name: each.lists for name, each in nestings.items()}
        order = list(children_first(children, [table], set()))
        for name in order:
            if reader.builders[name].is_named_by_data:
                raise ValueError(
                    f"the table {name} is named from the data, so it has no records:"
                    " use rows(), or give its TABLE a NAME"
                )
        self.table, self.types, self.children = table, reader.types, children
        self.ranks = {name: rank for rank, name in enumerate(order)}
        self.recursive = reader.recursive.intersection(order)
        self.policy = STREAMING._replace(
            builders=linked_builders(reader.builders, order)
        )
        # By table: the places of its data columns, and of its join column for each parent.
        self.data: dict[str, list[int]] = {}
        self.joins: dict[str, dict[str, int]] = {}
        for name in order:
            own, columns, _ = nestings[name]
            places = {column: place for place, column in enumerate(own.columns)}
            self.data[name] = [places[column] for column in columns]
            self.joins[name] = {to: places[column] for column, to in own.joins.items()}
        # If so, its rows that REF has put inside others are a part of those records.
        self.takes_only_top = table in reader.outermost and table not in reader.joined


class RecordAssembler:
    """Makes the records of one run from linked batches; see `linking`."""

    def __init__(self, layout: RecordLayout) -> None:
        self.layout = layout
        # By parent table and child table, and then by the parent's ordinal.
        self.lists: dict[tuple[str, str], dict[int | None, list[Any]]] = defaultdict(
            lambda: defaultdict(list)
        )
        # Recursive records may come before those inside them. So each is known by its
        # `id` until its whole tree is there. A tree is the table and the record at its
        # top, and whether the records that are asked for may be taken from it.
        self.ordinals: dict[int, int] = {}
        self.trees: list[tuple[str, Any, bool]] = []

    def records(self, batches: Iterable[TableBatch]) -> Iterator[Iterable[Any]]:
        """The records that are asked for, some at a time."""
        ranks, last_rank = self.layout.ranks, -1
        try:
            for table, columns, _ in batches:
                if (rank := ranks.get(table.name)) is None:
                    continue
                if rank <= last_rank:  # all tables of the batch before have come
                    yield self.from_finished_trees()
                last_rank = rank
                yield self.add(table.name, columns)
        except ParseError:
            yield self.from_finished_trees()
            raise
        yield self.from_finished_trees()
        for (parent, child), waiting in self.lists.items():
            if waiting:
                raise late_rows_error(parent, child)

    def add(self, table: str, columns: list[Values]) -> Iterable[Any]:
        """Put these rows in their parents' lists. Returns those that can leave now."""
        layout, records = self.layout, self.made(table, columns)
        parents = {to: columns[place] for to, place in layout.joins[table].items()}
        if table == layout.table and table not in layout.recursive:
            if parents and layout.takes_only_top:
                return compress(records, without_parent(parents.values()))
            return records
        made = list(records)
        for parent in parents.keys() & layout.ranks:
            waiting = self.lists[parent, table]
            for ordinal, record in zip(parents[parent], made, strict=True):
                waiting[ordinal].append(record)
            waiting.pop(None, None)
        if table in layout.recursive:
            self.ordinals.update(zip(map(id, made), columns[-1], strict=True))
            within = (parents[name] for name in parents.keys() & layout.recursive)
            is_wanted: Iterable[bool] = repeat(not layout.takes_only_top)
            if layout.takes_only_top and table == layout.table:
                is_wanted = without_parent(parents.values())
            trees = zip(repeat(table), made, is_wanted)
            self.trees += compress(trees, without_parent(within))
        return ()

    def made(self, table: str, columns: list[Values]) -> Iterator[Any]:
        layout, ordinals = self.layout, columns[-1]
        fields: list[Iterable[Any]] = [columns[place] for place in layout.data[table]]
        for child in layout.children[table]:
            waiting = self.lists[table, child]
            if table in layout.recursive and child in layout.recursive:
                fields.append(map(waiting.__getitem__, ordinals))  # it may yet grow
            else:
                fields.append(map(waiting.pop, ordinals, iter(list, None)))
        cells = zip(*fields, strict=True) if fields else repeat((), len(ordinals))
        return map(tuple.__new__, repeat(layout.types[table]), cells)

    def from_finished_trees(self) -> Iterable[Any]:
        """Forget the trees, and return their outermost records of the table asked for."""
        layout, found = self.layout, []
        while self.trees:
            table, record, is_wanted = self.trees.pop()
            if (ordinal := self.ordinals.pop(id(record), None)) is None:
                continue  # two tables with predicates may both have it
            if is_wanted and table == layout.table:
                found.append((ordinal, record))
                is_wanted = False
            for child in layout.children[table].keys() & layout.recursive:
                inner = self.lists[table, child].pop(ordinal)
                self.trees += zip(repeat(child), inner, repeat(is_wanted))
        return map(itemgetter(1), sorted(found, key=itemgetter(0)))


def without_parent(joins: Iterable[Values]) -> Iterator[bool]:
    """For each row, whether all these join columns are null."""
    return (not any(ordinals) for ordinals in zip(repeat(None), *joins))
