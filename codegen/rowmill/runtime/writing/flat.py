"""Flat rows as nested groups: each is written once the rows have left it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import compress, repeat, takewhile
from typing import Any

from ..conversion.kinds import DECIMAL, INTEGER
from ..strict.subjects import Subject
from .blueprint import (
    HOLDERS,
    CellKey,
    Cells,
    Inlet,
    Layer,
    Nest,
    WriteError,
    has_null,
    nests_in,
    typed_column,
    values_at,
)
from .broods import Broods, Fences, changes_in, cut_at
from .casting import filled_rows
from .intake import comparable
from .rendering import Renderer

MOST_GROUPS_IN_MEMORY = 200_000


@contextmanager
def scratch_database() -> Iterator[Any]:
    """SQLite keeps it in a temporary file, as far as it outgrows a small cache."""
    import sqlite3

    try:
        with closing(sqlite3.connect("")) as database:
            database.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000"
            )
            yield database
    except sqlite3.Error as error:
        raise OSError(f"the temporary database failed: {error}") from error


def are_distinct(keys: Sequence[Any], fences: Fences) -> bool:
    """Within each run."""
    if len(set(keys)) == len(keys):
        return True
    return sum(map(len, map(set, cut_at(keys, fences)))) == len(keys)


class SeenGroups:
    """The identities so far of one table's groups, in the parent that can gain more."""

    def __init__(self, table: str, exits: ExitStack) -> None:
        self.table = table
        self.exits = exits
        self.recent: dict[Any, int] = {}  # with the number of its first row
        self.database: Any = None
        self.is_stored = False
        self.parent = -1

    def add(
        self,
        parents: range,
        fences: Fences,
        keys: Sequence[Any],
        numbers: Sequence[int],
    ) -> None:
        runs: Sequence[int] = range(len(parents))
        if len(runs) > 2 and are_distinct(keys, fences):
            runs = runs[0], runs[-1]  # the others have no groups in other batches
        for run in runs:
            parent, start, stop = parents[run], fences[run], fences[run + 1]
            if parent != self.parent:
                self.forget()
                self.parent = parent
            own, firsts = keys[start:stop], numbers[start:stop]
            if list(map(self.recent.setdefault, own, firsts)) != list(firsts):
                for key, number in zip(own, firsts, strict=True):
                    if self.recent[key] != number:
                        raise self.scattered(number, self.recent[key], repr(key))
        if len(self.recent) > MOST_GROUPS_IN_MEMORY:
            self.store()

    def forget(self) -> None:
        if self.is_stored:
            self.store()
        self.recent, self.is_stored = {}, False

    def store(self) -> None:
        """And check against what is stored."""
        kept = [(self.parent, repr(key), n) for key, n in self.recent.items()]
        self.recent, self.is_stored = {}, True
        if self.database is None:
            self.database = self.exits.enter_context(scratch_database())
            self.database.execute(
                "CREATE TABLE seen (parent, key, number, PRIMARY KEY (parent, key)) WITHOUT ROWID"
            )
        insert = "INSERT OR IGNORE INTO seen VALUES (?, ?, ?)"
        if kept and self.database.executemany(insert, kept).rowcount < len(kept):
            select = "SELECT number FROM seen WHERE parent = ? AND key = ?"
            for parent, key, number in kept:
                (first,) = self.database.execute(select, (parent, key)).fetchone()
                if first != number:
                    raise self.scattered(number, first, key)

    def scattered(self, number: int, first: int, key: str) -> WriteError:
        return WriteError(
            f"the {self.table} {key:.80} of row {first} comes back after another: sort"
            " the rows by their groups, or let `rowmill write` regroup them",
            row=number,
        )


def change_bits(rows: Cells, inlet: Inlet) -> int:
    """A byte for each row but the first, as one number: 1 where its value is new."""
    numbers = inlet.form.kind in (INTEGER, DECIMAL) and rows.typed(inlet.name)
    values = numbers or comparable(rows[inlet.name], inlet)
    return int.from_bytes(bytearray(changes_in(values)))


class Tier:
    """One table of a chain, with the group that its last row is in."""

    def __init__(
        self,
        nest: Nest,
        layer: Layer,
        margin: str,
        renderer: Renderer,
        exits: ExitStack,
    ) -> None:
        self.nest, self.layer, self.margin = nest, layer, margin
        constants = renderer.constants[layer.name]
        self.inlets = [
            inlet
            for inlet in layer.inlets
            if inlet.role not in ("ignored", "total") and inlet.name not in constants
        ]
        self.identifying = [f for f in self.inlets if layer.key in ("", f.name)]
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

    def add(
        self, cells: Cells, parents: range, fences: Fences, holders: Sequence[Subject]
    ) -> Fences:
        """From the rows that each parent has, those that each of its own groups has."""
        rows = Cells(
            cells.numbers, "", {k: cells[k] for k in self.columns if cells.has(k)}
        )
        rows[HOLDERS] = holders
        if self.layer.key in rows and has_null(keys := rows[self.layer.key]):
            reason = f"the KEY of {self.layer.name} is null"
            raise rows.fault(keys.index(None), self.layer.key, reason)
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
            self.seen.add(parents, fences, self.identities(heads), heads.numbers)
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
        for inlet in self.inlets:
            if inlet not in self.identifying and (
                odd := change_bits(rows, inlet) & ~changes
            ):
                raise self.conflict(rows, inlet, odd.to_bytes(rows.size).index(1))
        is_new = b"\1" + changes.to_bytes(rows.size - 1) + b"\1"
        return list(compress(range(rows.size + 1), is_new))

    def conflict(self, rows: Cells, inlet: Inlet, index: int) -> WriteError:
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
        if size and inner:
            inner.broods.hand_over(self.ids[:size], done, id(inner.nest))
        if size:
            names, pieces = renderer.rows(self.nest, done, self.margin)
            self.broods.add(
                self.parents, [*self.fences[:-1], size], done, names, pieces
            )
        self.heads = self.heads.at(range(size, len(self.ids)))
        self.ids, self.parents = self.ids[size:], self.parents[-1:]
        self.fences = [0, len(self.ids)]


def chain_of(renderer: Renderer) -> list[tuple[Nest, Layer, str]]:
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
            names = [
                inlet.name for inner in self.tiers[depth:] for inlet in inner.inlets
            ]
            alive = filled_rows(cells, names) if names and depth else None
            if alive is not None:  # an outer join left the others empty
                cells, holders = cells.at(alive), values_at(holders, alive)
                fences = list(map(bisect_left, repeat(alive), fences))
            fences, parents = tier.add(cells, parents, fences, holders), tier.ids
            inner = casting.holders_in(
                tier.layer.stencil, tier.nest.names, cells, holders
            )
            holders = next(inner, ())
        self.close(len(list(takewhile(Tier.may_grow, self.tiers))))

    def close(self, open_tiers: int) -> None:
        inner = None
        for depth, tier in reversed(list(enumerate(self.tiers))):
            tier.close(depth < open_tiers, inner, self.renderer)
            inner = tier
