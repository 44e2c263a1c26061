"""Nests flat rows into groups, and renders each group once the rows have left it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import compress, repeat, takewhile
from typing import Any

from ..conversion.value_types import INTEGER
from ..errors import WriteError
from ..strict.validators import ElementValidator
from .cells import (
    PARENT_VALIDATORS,
    CellKey,
    Cells,
    GroupBounds,
    changes_in,
    filled_rows,
    typed_column,
    values_at,
)
from .input_rows import comparable, supplied_columns
from .rendered_rows import RenderedRows
from .rendering import Renderer
from .seen_groups import SeenGroups
from .write_plan import ChildTableSlot, InputColumn, TableTemplate, table_slots_in


def change_bits(rows: Cells, column: InputColumn) -> int:
    """One integer with a byte for each row but the first: 1 where the value changes."""
    numbers = column.is_exact_number and rows.typed(column.name)
    values = numbers or comparable(rows[column.name], column)
    return int.from_bytes(bytearray(changes_in(values)))


class GroupLevel:
    """One of the nested tables that flat rows fill, such as `orders` or `lines`.

    Consecutive rows with the same identity in the same parent are a group, which
    becomes one element. In the innermost table each row is a group. Between batches,
    only the last group can be open; all others are in `rendered`.
    """

    def __init__(
        self,
        slot: ChildTableSlot,
        table: TableTemplate,
        margin: str,
        renderer: Renderer,
        stack: ExitStack,
    ) -> None:
        self.slot, self.table, self.margin = slot, table, margin
        self.inputs = supplied_columns(table.inputs, renderer.constants[table.name])
        self.key = (table.key,) if table.key else table.unique
        self.dependent = [f for f in self.inputs if self.key and f.name not in self.key]
        self.identifying = [f for f in self.inputs if f not in self.dependent]
        names = [column.name for column in self.inputs]
        self.columns: list[CellKey] = [PARENT_VALIDATORS, *names]
        self.columns += map(typed_column, names)
        self.is_group = table.is_group and any(table_slots_in(table.template))
        self.rendered = RenderedRows(table, renderer.spill, slot.aggregates)
        self.seen = SeenGroups(table.name, stack)
        # The first rows of the groups that are not written yet, with their ids.
        self.first_rows = Cells([])
        self.ids = range(0)
        # The ids of their parents, and which of the groups each has.
        self.parent_ids = range(0)
        self.bounds: GroupBounds = [0]

    def identities(self, cells: Cells) -> Sequence[Any]:
        """For each row, the value that tells its group from others in the same parent."""
        if not self.is_group:
            return cells.numbers
        columns = [comparable(cells[f.name], f) for f in self.identifying]
        if len(columns) == 1:
            return columns[0]
        return list(zip(*columns, strict=True)) or [()] * cells.size

    def ranks(self, cells: Cells, identities: Sequence[Any]) -> Sequence[Any] | None:
        """The values by which sorted rows would ascend: numbers, for an integer key."""
        if [column.conversion.kind for column in self.identifying] == [INTEGER]:
            return cells.typed(self.identifying[0].name)
        return identities

    def add(
        self,
        cells: Cells,
        parent_ids: range,
        bounds: GroupBounds,
        parents: Sequence[ElementValidator],
    ) -> GroupBounds:
        """Split each parent's rows (`bounds`) into groups, and return their bounds."""
        own = {key: cells[key] for key in self.columns if cells.has(key)}
        rows = Cells(cells.numbers, "", own)
        rows[PARENT_VALIDATORS], rows.full = parents, cells.full
        for key in self.key:
            if key in rows and rows.lacks_some(key):
                reason = f"the KEY of {self.table.name} is null"
                raise rows.fault(rows[key].index(None), key, reason)
        starts: GroupBounds = range(rows.size + 1)
        if self.is_group:
            starts = self.group_bounds(rows, bounds)
            held = len(self.ids)  # 1 if a group is open, which is in the first parent
            if held and not (bounds[1] and self.is_continued_by(rows)):
                starts = [0, *starts]
            first_rows = rows.at(starts[held:-1])
            if held:
                first_rows = self.first_rows.followed_by(first_rows, self.columns)
            bounds = [0, *map(bisect_left, repeat(starts), bounds[1:], repeat(held))]
            keys = self.identities(first_rows)
            ranks = self.ranks(first_rows, keys)
            self.seen.add(parent_ids, bounds, keys, ranks, first_rows.numbers)
            rows = first_rows
        self.first_rows, self.parent_ids, self.bounds = rows, parent_ids, bounds
        self.ids = range(self.ids.start, self.ids.start + rows.size)
        return starts

    def is_continued_by(self, rows: Cells) -> bool:
        both = self.first_rows.followed_by(rows.at(range(1)), self.columns)
        return self.group_bounds(both, [0, 2]) == [0, 2]

    def group_bounds(self, rows: Cells, parent_ids: GroupBounds) -> GroupBounds:
        if not rows.size:
            return [0]
        flags = bytearray(rows.size + 1)
        for bound in parent_ids:
            flags[bound] = 1
        changes = int.from_bytes(flags[1:-1])
        for column in self.identifying:
            changes |= change_bits(rows, column)
        for column in self.dependent:
            if odd := change_bits(rows, column) & ~changes:
                raise self.conflict(rows, column, odd.to_bytes(rows.size).index(1))
        is_new = b"\1" + changes.to_bytes(rows.size - 1) + b"\1"
        return list(compress(range(rows.size + 1), is_new))

    def conflict(self, rows: Cells, column: InputColumn, index: int) -> WriteError:
        texts = rows[column.name]
        key = ", ".join(
            f"{f.name} {rows[f.name][index]!r:.60}" for f in self.identifying
        )
        reason = (
            f"the {self.table.name} with {key} has"
            f" {texts[index]!r:.60} here, but {texts[index - 1]!r:.60} in row"
            f" {rows.numbers[index - 1]}"
        )
        return rows.fault(index, column.name, reason)

    def may_grow(self) -> bool:
        """Whether its last group is in the last parent, so that more rows may join it."""
        return self.is_group and bool(self.ids) and self.bounds[-2] < len(self.ids)

    def close(
        self, stays: bool, inner: "GroupLevel | None", renderer: Renderer
    ) -> None:
        """Render every group, except for the last if it `stays` open."""
        size = len(self.ids) - stays
        done = self.first_rows.at(range(size))
        if size:
            if inner:
                inner.rendered.attach_to(self.ids[:size], done, id(inner.slot))
            names, pieces = renderer.rows(self.slot, done, self.margin)
            bounds = [*self.bounds[:-1], size]
            self.rendered.add(self.parent_ids, bounds, done, names, pieces)
        self.first_rows = self.first_rows.at(range(size, len(self.ids)))
        self.ids, self.parent_ids = self.ids[size:], self.parent_ids[-1:]
        self.bounds = [0, len(self.ids)]


def column_names(levels: Iterable[GroupLevel]) -> list[str]:
    return [column.name for level in levels for column in level.inputs]


def nested_tables(
    renderer: Renderer,
) -> list[tuple[ChildTableSlot, TableTemplate, str]]:
    """The slot, template and margin of each table, from the outermost inward."""
    write_plan, found = renderer.write_plan, []
    if write_plan.not_flat:
        raise WriteError(write_plan.not_flat)
    slots = list(table_slots_in(write_plan.root, renderer.margin))
    while slots:
        [(slot, margin)] = slots
        found.append((slot, table := write_plan.tables[slot.table], margin))
        slots = list(table_slots_in(table.template, margin))
    return found


class Grouper:
    """Passes each batch of flat rows down the levels, and closes groups upward."""

    def __init__(self, renderer: Renderer, stack: ExitStack) -> None:
        self.renderer = renderer
        self.levels = [
            GroupLevel(*each, renderer, stack) for each in nested_tables(renderer)
        ]

    def document(self, batches: Iterable[Cells]) -> Cells:
        """The document as one row, whose cells hold the rendered outermost table."""
        for cells in batches:
            self.add(cells)
        return self.finish()

    def finish(self) -> Cells:
        self.close(0)
        for level in self.levels:
            level.seen.forget()
        document = Cells([0])
        self.levels[0].rendered.attach_to(range(1), document, id(self.levels[0].slot))
        if document[id(self.levels[0].slot)] == [None]:  # there were no rows
            for table, constants in self.renderer.constants.items():
                document.update({f"{table}/{k}": [v] for k, v in constants.items()})
        return document

    def add(self, cells: Cells) -> None:
        resolver, root = self.renderer.resolver, self.renderer.write_plan.root
        size = cells.size
        parent_ids = range(1)
        bounds: GroupBounds = [0, size]
        [parents] = resolver.parent_validators(
            root, root.names, Cells(cells.numbers), [resolver.document] * size
        )
        for depth, level in enumerate(self.levels):
            names = column_names(self.levels[depth:])
            present = filled_rows(cells, names) if names and depth else None
            if present is not None:  # an outer join left the other rows empty here
                cells, parents = cells.at(present), values_at(parents, present)
                bounds = list(map(bisect_left, repeat(present), bounds))
            bounds = level.add(cells, parent_ids, bounds, parents)
            parent_ids, template = level.ids, level.table.template
            inner = resolver.parent_validators(
                template, level.slot.names, cells, parents
            )
            parents = next(inner, ())
        self.close(len(list(takewhile(GroupLevel.may_grow, self.levels))))

    def close(self, open_levels: int) -> None:
        inner = None
        for depth, level in reversed(list(enumerate(self.levels))):
            level.close(depth < open_levels, inner, self.renderer)
            inner = level
