"""Tables with keys, as `load` makes them, joined into one document."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from ..errors import WriteError
from .cells import PARENT_VALIDATORS, Cells, bounds_of, values_at
from .input_rows import ROWS_AT_A_TIME, ColumnBatch, InputConverter, comparable
from .rendered_rows import RenderedRows
from .rendering import Renderer
from .scratch import blob_columns, insert_columns, row_blobs, scratch_database
from .write_plan import ChildTableSlot, TableTemplate, TemplatePart, table_slots_in


class StagedTable:
    """One table in the temporary database, with an index for each of its joins."""

    def __init__(
        self, table: TableTemplate, converter: InputConverter, database: Any, name: str
    ) -> None:
        self.table, self.converter = table, converter
        self.database, self.name = database, name
        self.inputs = table.stored_columns
        self.joins = [column.name for column in table.links if column.role == "join"]
        self.origins = [c.name for c in table.links if c.role == "origin"]
        self.key = table.key or table.links[0].name
        self.is_parent = any(table_slots_in(table.template))
        indexed = [self.key] if self.is_parent else []
        indexed += self.joins + self.origins
        self.fields = {column: f"c{n}" for n, column in enumerate(indexed)}
        self.is_written = bytearray()
        self.columns = [column.name for column in converter.taken]
        fields = ["number INTEGER PRIMARY KEY", "cells", *self.fields.values()]
        self.database.execute(f"CREATE TABLE {self.name} ({', '.join(fields)})")

    def add(self, batch: ColumnBatch) -> None:
        cells = self.converter.cells(batch)
        if self.is_parent and cells.lacks_some(self.key):
            row = cells[self.key].index(None)
            raise cells.fault(row, self.key, "a key cannot be null")
        blobs = row_blobs(cells.numbers, *(cells[name] for name in self.columns))
        links = (self.keys(cells, column) for column in self.fields)
        insert_columns(self.database, self.name, cells.numbers, blobs, *links)

    def finish(self) -> None:
        """Index the joins and check the keys, once all rows are there."""
        self.is_written = bytearray(self.converter.count)
        for column in self.joins:
            by = ", ".join(self.fields[each] for each in (column, *self.origins))
            index = f"{self.name}_{self.fields[column]}"
            self.database.execute(f"CREATE INDEX {index} ON {self.name} ({by})")
        if self.is_parent:
            self.check_keys()

    def keys(self, cells: Cells, column: str) -> list[str | None]:
        texts = comparable(cells[column], self.inputs[column])
        return [None if text is None else repr(text) for text in texts]

    def check_keys(self) -> None:
        repeated = f"SELECT c0, min(number), max(number) FROM {self.name} GROUP BY c0 HAVING count(*) > 1"
        for key, first, last in self.database.execute(repeated):
            reason = f"row {first} has the same key, {key:.60}"
            raise WriteError(reason, self.table.name, last, self.key)

    def rows_in(
        self, slot: ChildTableSlot, keys: Sequence[str | None]
    ) -> Iterator[tuple[list[int], Cells]]:
        """Batches of the child rows of these keys, with each row's index in `keys`."""
        if not self.is_written:  # the table is empty
            return
        if slot.join:
            parent, indices = self.fields[slot.join], {k: n for n, k in enumerate(keys)}
            tests = [f"{parent} IN ({', '.join('?' * len(keys))})"]
            tests += [f"{self.fields[origin]} = ?" for origin in self.origins]
            values, order = [*keys, *[repr(slot.path)] * len(self.origins)], "1, number"
        else:
            parent, indices, values, order = "NULL", {None: 0}, [], "number"
            tests = [f"{self.fields[join]} IS NULL" for join in self.joins]
        query = f"SELECT {parent}, cells FROM {self.name}"
        query += f" WHERE {' AND '.join(tests) or 1} ORDER BY {order}"
        found = self.database.execute(query, values)
        while batch := found.fetchmany(ROWS_AT_A_TIME):
            parent_ids, stored = zip(*batch, strict=True)
            numbers, *columns = blob_columns(stored)
            for number in numbers:
                if self.is_written[number - 1]:
                    raise WriteError("it has two parents", self.table.name, number)
                self.is_written[number - 1] = 1
            own = dict(zip(self.columns, columns, strict=True))
            cells = Cells(numbers, self.table.name, own)
            yield [indices[key] for key in parent_ids], cells

    def check_all_written(self) -> None:
        if number := self.is_written.find(0) + 1:
            reason = "its parent is not among the rows that were written"
            raise WriteError(reason, self.table.name, number, " or ".join(self.joins))


class Joiner:
    """Stores all tables, then walks from the root down and renders on the way up."""

    def __init__(
        self,
        renderer: Renderer,
        converters: Mapping[str, InputConverter],
        stack: ExitStack,
    ) -> None:
        self.renderer, self.resolver = renderer, renderer.resolver
        database = stack.enter_context(scratch_database())
        tables = renderer.write_plan.tables.items()
        self.staged = {
            name: StagedTable(table, converters[name], database, f"t{n}")
            for n, (name, table) in enumerate(tables)
        }

    def document(self, batches: Iterable[tuple[str, ColumnBatch]]) -> Cells:
        """The document as one row, whose cells hold the rendered top-level tables."""
        for name, batch in batches:
            self.staged[name].add(batch)
        for staged in self.staged.values():
            staged.finish()
        root, margin = self.renderer.write_plan.root, self.renderer.margin
        document = Cells([0], "", {PARENT_VALIDATORS: [self.resolver.document]})
        # Recursive tables may nest deeper than Python's own stack allows.
        tasks = [self.render_children(root, root.names, document, [], margin)]
        while tasks:
            if task := next(tasks[-1], None):
                tasks.append(task)
            else:
                tasks.pop()
        for staged in self.staged.values():
            staged.check_all_written()
        return document

    def render_children(
        self,
        part: TemplatePart,
        names: Sequence[str],
        parent_rows: Cells,
        keys: Sequence[str | None],
        margin: str,
    ) -> Iterator[Any]:
        """Render the child rows of `parent_rows`, and attach them to those.

        In place of a recursive call, it yields the task that must be finished first.
        """
        around = parent_rows[PARENT_VALIDATORS]
        found = self.resolver.parent_validators(part, names, parent_rows, around)
        slots = table_slots_in(part, margin)
        for (slot, inner), parents in zip(slots, found, strict=True):
            staged = self.staged[slot.table]
            rendered = RenderedRows(staged.table, self.renderer.spill, slot.aggregates)
            for parent_ids, cells in staged.rows_in(slot, keys):
                cells[PARENT_VALIDATORS] = values_at(parents, parent_ids)
                if staged.is_parent:
                    template = staged.table.template
                    own = staged.keys(cells, staged.key)
                    yield self.render_children(template, slot.names, cells, own, inner)
                rows = self.renderer.rows(slot, cells, inner)
                bounds = bounds_of(parent_ids)
                rendered.add(values_at(parent_ids, bounds[:-1]), bounds, cells, *rows)
            rendered.attach_to(range(parent_rows.size), parent_rows, id(slot))
