"""The tables that `load` made, joined into one document again."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from ..errors import WriteError
from .broods import Broods, fences_of
from .cells import HOLDERS, Cells, values_at
from .intake import ROWS_AT_A_TIME, ColumnBatch, Intake, comparable
from .rendering import Renderer
from .scratch import blob_columns, insert_columns, row_blobs, scratch_database
from .write_plan import ChildTableSlot, ElementTemplate, TableTemplate, nests_in


class Shelf:
    """One table in the database, to be looked up by each of its joins."""

    def __init__(self, layer: TableTemplate, database: Any, name: str) -> None:
        self.layer, self.database, self.name = layer, database, name
        self.inlets = {inlet.name: inlet for inlet in (*layer.inlets, *layer.links)}
        self.joins = [inlet.name for inlet in layer.links if inlet.role == "join"]
        self.origins = [inlet.name for inlet in layer.links if inlet.role == "origin"]
        self.key = layer.key or layer.links[0].name
        self.is_parent = any(nests_in(layer.stencil))
        indexed = [self.key] if self.is_parent else []
        indexed += self.joins + self.origins
        self.fields = {column: f"c{n}" for n, column in enumerate(indexed)}
        self.columns: list[str] = []
        self.is_written = bytearray()

    def fill(
        self, batches: Iterable[ColumnBatch], constants: Mapping[str, Any]
    ) -> None:
        intake = Intake(list(self.inlets.values()), constants, self.layer.name)
        self.columns = [inlet.name for inlet in intake.taken]
        fields = ["number INTEGER PRIMARY KEY", "cells", *self.fields.values()]
        self.database.execute(f"CREATE TABLE {self.name} ({', '.join(fields)})")
        for cells in map(intake.cells, batches):
            if self.is_parent and cells.lacks_some(self.key):
                row = cells[self.key].index(None)
                raise cells.fault(row, self.key, "a key cannot be null")
            blobs = row_blobs(cells.numbers, *(cells[name] for name in self.columns))
            links = (self.keys(cells, column) for column in self.fields)
            insert_columns(self.database, self.name, cells.numbers, blobs, *links)
        self.is_written = bytearray(intake.count)
        for column in self.joins:
            by = ", ".join(self.fields[each] for each in (column, *self.origins))
            index = f"{self.name}_{self.fields[column]}"
            self.database.execute(f"CREATE INDEX {index} ON {self.name} ({by})")
        if self.is_parent:
            self.check_keys()

    def keys(self, cells: Cells, column: str) -> list[str | None]:
        texts = comparable(cells[column], self.inlets[column])
        return [None if text is None else repr(text) for text in texts]

    def check_keys(self) -> None:
        repeated = f"SELECT c0, min(number), max(number) FROM {self.name} GROUP BY c0 HAVING count(*) > 1"
        for key, first, last in self.database.execute(repeated):
            reason = f"row {first} has the same key, {key:.60}"
            raise WriteError(reason, self.layer.name, last, self.key)

    def rows_in(
        self, nest: ChildTableSlot, keys: Sequence[str | None]
    ) -> Iterator[tuple[list[int], Cells]]:
        """The rows that belong to those with these keys, each with its parent's index."""
        if nest.join:
            parent, indices = self.fields[nest.join], {k: n for n, k in enumerate(keys)}
            tests = [f"{parent} IN ({', '.join('?' * len(keys))})"]
            tests += [f"{self.fields[origin]} = ?" for origin in self.origins]
            values, order = [*keys, *[repr(nest.path)] * len(self.origins)], "1, number"
        else:
            parent, indices, values, order = "NULL", {None: 0}, [], "number"
            tests = [f"{self.fields[join]} IS NULL" for join in self.joins]
        query = f"SELECT {parent}, cells FROM {self.name}"
        query += f" WHERE {' AND '.join(tests) or 1} ORDER BY {order}"
        found = self.database.execute(query, values)
        while batch := found.fetchmany(ROWS_AT_A_TIME):
            owners, stored = zip(*batch, strict=True)
            numbers, *columns = blob_columns(stored)
            for number in numbers:
                if self.is_written[number - 1]:
                    raise WriteError("it has two parents", self.layer.name, number)
                self.is_written[number - 1] = 1
            own = dict(zip(self.columns, columns, strict=True))
            yield [indices[key] for key in owners], Cells(numbers, self.layer.name, own)

    def check_all_written(self) -> None:
        if number := self.is_written.find(0) + 1:
            reason = "its parent is not among the rows that were written"
            raise WriteError(reason, self.layer.name, number, " or ".join(self.joins))


class Joining:
    def __init__(self, renderer: Renderer, exits: ExitStack) -> None:
        self.renderer = renderer
        if renderer.blueprint.not_tables:
            raise WriteError(renderer.blueprint.not_tables)
        database = exits.enter_context(scratch_database())
        layers = renderer.blueprint.layers.items()
        self.shelves = {
            name: Shelf(layer, database, f"t{n}")
            for n, (name, layer) in enumerate(layers)
        }

    def document(self, tables: Mapping[str, Iterable[ColumnBatch]]) -> Cells:
        """The one row that holds all others."""
        if odd := sorted(tables.keys() ^ self.shelves.keys()):
            lacks = "the descriptor" if odd[0] in tables else "the input"
            raise WriteError(f"{lacks} has no table {odd[0]}")
        for name, shelf in self.shelves.items():
            shelf.fill(tables[name], self.renderer.constants[name])
        document = Cells([0], "", {HOLDERS: [self.renderer.casting.document]})
        root = self.renderer.blueprint.root
        # A stack of its own, since recursive tables may nest deeper than Python's.
        tasks = [self.adopt(root, root.names, document, [], self.renderer.margin)]
        while tasks:
            if task := next(tasks[-1], None):
                tasks.append(task)
            else:
                tasks.pop()
        for shelf in self.shelves.values():
            shelf.check_all_written()
        return document

    def adopt(
        self,
        part: ElementTemplate | ChildTableSlot,
        names: Sequence[str],
        parents: Cells,
        keys: Sequence[str | None],
        margin: str,
    ) -> Iterator[Any]:
        """Give these rows their children. Yields the tasks that must be done first."""
        found = self.renderer.casting.holders_in(part, names, parents, parents[HOLDERS])
        for (nest, inner), holders in zip(nests_in(part, margin), found, strict=True):
            shelf = self.shelves[nest.table]
            broods = Broods(shelf.layer, self.renderer.overflow, nest.folds)
            for owners, cells in shelf.rows_in(nest, keys) if shelf.is_written else ():
                cells[HOLDERS] = values_at(holders, owners)
                if shelf.is_parent:
                    stencil, own = shelf.layer.stencil, shelf.keys(cells, shelf.key)
                    yield self.adopt(stencil, nest.names, cells, own, inner)
                rows = self.renderer.rows(nest, cells, inner)
                fences = fences_of(owners)
                broods.add(values_at(owners, fences[:-1]), fences, cells, *rows)
            broods.hand_over(range(parents.size), parents, id(nest))
