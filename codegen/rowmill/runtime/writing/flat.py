"""Flat rows as nested groups: each is written once the rows have left it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import compress, repeat, takewhile
from typing import Any

from ..conversion.value_types import DECIMAL, INTEGER
from ..errors import WriteError
from ..strict.validators import ElementValidator
from .broods import Broods, Fences, changes_in
from .casting import filled_rows
from .cells import HOLDERS, CellKey, Cells, typed_column, values_at
from .intake import comparable, taken_inlets
from .rendering import Renderer
from .seen import SeenGroups
from .write_plan import ChildTableSlot, InputColumn, TableTemplate, nests_in


def change_bits(rows: Cells, inlet: InputColumn) -> int:
    """A byte for each row but the first, as one number: 1 where its value is new."""
    numbers = inlet.form.kind in (INTEGER, DECIMAL) and rows.typed(inlet.name)
    values = numbers or comparable(rows[inlet.name], inlet)
    return int.from_bytes(bytearray(changes_in(values)))


class Tier:
    """One table of a chain, with the group that its last row is in."""

    def __init__(
        self,
        nest: ChildTableSlot,
        layer: TableTemplate,
        margin: str,
        renderer: Renderer,
        exits: ExitStack,
    ) -> None:
        self.nest, self.layer, self.margin = nest, layer, margin
        self.inlets = taken_inlets(layer.inlets, renderer.constants[layer.name])
        self.identifying = [f for f in self.inlets if layer.key in ("", f.name)]
        self.dependent = [f for f in self.inlets if layer.key not in ("", f.name)]
        names = [inlet.name for inlet in self.inlets]
        self.columns: list[CellKey] = [HOLDERS, *names, *map(typed_column, names)]
        self.is_group = layer.is_group and any(nests_in(layer.stencil))
        self.broods = Broods(layer, renderer.overflow, nest.folds)
        self.seen = SeenGroups(layer.name, exits)
        # The first rows of the groups that are not written yet, with their ids.
        self.heads = Cells([])
        self.ids = range(0)
        # The ids of their parents, and which of the groups each has.
        self.parents = range(0)
        self.fences: Fences = [0]

    def identities(self, cells: Cells) -> Sequence[Any]:
        if not self.is_group:
            return cells.numbers
        columns = [comparable(cells[f.name], f) for f in self.identifying]
        if len(columns) == 1:
            return columns[0]
        return list(zip(*columns, strict=True)) or [()] * cells.size

    def ranks(self, cells: Cells, identities: Sequence[Any]) -> Sequence[Any] | None:
        """What sorted rows would ascend by."""
        if [inlet.form.kind for inlet in self.identifying] == [INTEGER]:
            return cells.typed(self.identifying[0].name)
        return identities

    def add(
        self,
        cells: Cells,
        parents: range,
        fences: Fences,
        holders: Sequence[ElementValidator],
    ) -> Fences:
        """From the rows that each parent has, those that each of its own groups has."""
        own = {key: cells[key] for key in self.columns if cells.has(key)}
        rows = Cells(cells.numbers, "", own)
        rows[HOLDERS], rows.full = holders, cells.full
        if (key := self.layer.key) in rows and rows.lacks_some(key):
            reason = f"the KEY of {self.layer.name} is null"
            raise rows.fault(rows[key].index(None), key, reason)
        starts: Fences = range(rows.size + 1)
        if self.is_group:
            starts = self.group_fences(rows, fences)
            held = len(self.ids)  # one, if a group is open; it is in the first parent
            if held and not (fences[1] and self.is_continued_by(rows)):
                starts = [0, *starts]
            heads = rows.at(starts[held:-1])
            if held:
                heads = self.heads.followed_by(heads, self.columns)
            fences = [0, *map(bisect_left, repeat(starts), fences[1:], repeat(held))]
            keys = self.identities(heads)
            self.seen.add(parents, fences, keys, self.ranks(heads, keys), heads.numbers)
            rows = heads
        self.heads, self.parents, self.fences = rows, parents, fences
        self.ids = range(self.ids.start, self.ids.start + rows.size)
        return starts

    def is_continued_by(self, rows: Cells) -> bool:
        both = self.heads.followed_by(rows.at(range(1)), self.columns)
        return self.group_fences(both, [0, 2]) == [0, 2]

    def group_fences(self, rows: Cells, parents: Fences) -> Fences:
        if not rows.size:
            return [0]
        marks = bytearray(rows.size + 1)
        for fence in parents:
            marks[fence] = 1
        changes = int.from_bytes(marks[1:-1])
        for inlet in self.identifying:
            changes |= change_bits(rows, inlet)
        for inlet in self.dependent:
            if odd := change_bits(rows, inlet) & ~changes:
                raise self.conflict(rows, inlet, odd.to_bytes(rows.size).index(1))
        is_new = b"\1" + changes.to_bytes(rows.size - 1) + b"\1"
        return list(compress(range(rows.size + 1), is_new))

    def conflict(self, rows: Cells, inlet: InputColumn, index: int) -> WriteError:
        texts, key = rows[inlet.name], rows[self.layer.key][index]
        reason = (
            f"the {self.layer.name} with {self.layer.key} {key!r:.60} has"
            f" {texts[index]!r:.60} here, but {texts[index - 1]!r:.60} in row"
            f" {rows.numbers[index - 1]}"
        )
        return rows.fault(index, inlet.name, reason)

    def may_grow(self) -> bool:
        """Whether its last group is in the last parent."""
        return self.is_group and bool(self.ids) and self.fences[-2] < len(self.ids)

    def close(self, stays: bool, inner: "Tier | None", renderer: Renderer) -> None:
        """Write every group but the last, and that too unless it stays."""
        size = len(self.ids) - stays
        done = self.heads.at(range(size))
        if size:
            if inner:
                inner.broods.hand_over(self.ids[:size], done, id(inner.nest))
            names, pieces = renderer.rows(self.nest, done, self.margin)
            fences = [*self.fences[:-1], size]
            self.broods.add(self.parents, fences, done, names, pieces)
        self.heads = self.heads.at(range(size, len(self.ids)))
        self.ids, self.parents = self.ids[size:], self.parents[-1:]
        self.fences = [0, len(self.ids)]


def column_names(tiers: Iterable[Tier]) -> list[str]:
    return [inlet.name for tier in tiers for inlet in tier.inlets]


def chain_of(renderer: Renderer) -> list[tuple[ChildTableSlot, TableTemplate, str]]:
    """The tables from the outermost to the loop."""
    blueprint, found = renderer.blueprint, []
    if blueprint.not_flat:
        raise WriteError(blueprint.not_flat)
    nests = list(nests_in(blueprint.root, renderer.margin))
    while nests:
        [(nest, margin)] = nests
        found.append((nest, layer := blueprint.layers[nest.table], margin))
        nests = list(nests_in(layer.stencil, margin))
    return found


class Nesting:
    def __init__(self, renderer: Renderer, exits: ExitStack) -> None:
        self.renderer = renderer
        self.tiers = [Tier(*each, renderer, exits) for each in chain_of(renderer)]

    def document(self, batches: Iterable[Cells]) -> Cells:
        """The one row that holds all others."""
        for cells in batches:
            self.add(cells)
        return self.finish()

    def finish(self) -> Cells:
        self.close(0)
        for tier in self.tiers:
            tier.seen.forget()
        document = Cells([0])
        self.tiers[0].broods.hand_over(range(1), document, id(self.tiers[0].nest))
        if document[id(self.tiers[0].nest)] == [None]:  # no row brought the constants
            for table, constants in self.renderer.constants.items():
                document.update({f"{table}/{k}": [v] for k, v in constants.items()})
        return document

    def add(self, cells: Cells) -> None:
        casting, root = self.renderer.casting, self.renderer.blueprint.root
        size = cells.size
        parents = range(1)
        fences: Fences = [0, size]
        [holders] = casting.holders_in(
            root, root.names, Cells(cells.numbers), [casting.document] * size
        )
        for depth, tier in enumerate(self.tiers):
            names = column_names(self.tiers[depth:])
            alive = filled_rows(cells, names) if names and depth else None
            if alive is not None:  # an outer join left the others empty
                cells, holders = cells.at(alive), values_at(holders, alive)
                fences = list(map(bisect_left, repeat(alive), fences))
            fences, parents = tier.add(cells, parents, fences, holders), tier.ids
            stencil, nest = tier.layer.stencil, tier.nest
            holders = next(casting.holders_in(stencil, nest.names, cells, holders), ())
        self.close(len(list(takewhile(Tier.may_grow, self.tiers))))

    def close(self, open_tiers: int) -> None:
        inner = None
        for depth, tier in reversed(list(enumerate(self.tiers))):
            tier.close(depth < open_tiers, inner, self.renderer)
            inner = tier
