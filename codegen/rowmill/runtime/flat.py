"""Flat rows as nested groups: each is written once the rows have left it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import accumulate, compress
from typing import Any

from .blueprint import (
    HOLDERS,
    Cells,
    Inlet,
    Layer,
    Nest,
    WriteError,
    has_null,
    nests_in,
    values_at,
)
from .broods import Broods, changes_in
from .casting import filled_rows
from .intake import comparable
from .rendering import Renderer
from .subjects import Subject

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


class SeenGroups:
    """The groups so far of one table, each as (its parent's id, its identity)."""

    def __init__(self, table: str, exits: ExitStack) -> None:
        self.table = table
        self.exits = exits
        self.recent: dict[tuple[int, Any], int] = {}  # with the number of its first row
        self.database: Any = None
        self.stored_parent = -1

    def add(self, groups: list[tuple[int, Any]], numbers: Sequence[int]) -> None:
        new = dict(zip(groups, numbers, strict=True))
        if len(new) < len(groups) or not self.recent.keys().isdisjoint(new):
            for group, number in zip(groups, numbers, strict=True):
                if self.recent.setdefault(group, number) != number:
                    raise self.scattered(number, self.recent[group], repr(group[1]))
        self.recent |= new
        if len(self.recent) > MOST_GROUPS_IN_MEMORY:
            self.store(groups[-1][0])

    def store(self, open_parent: int = -1) -> None:
        """Check against what is stored. Only a parent that is open can gain groups."""
        parents = {self.stored_parent, open_parent}
        if parents == {-1}:
            return
        kept = [
            (p, repr(key), n) for (p, key), n in self.recent.items() if p in parents
        ]
        self.recent, self.stored_parent = {}, open_parent
        if kept and self.database is None:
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


def change_bits(values: Sequence[Any]) -> int:
    """A byte for each value but the first, as one number: 1 where it is new."""
    return int.from_bytes(bytes(changes_in(values)))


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
        self.is_group = layer.is_group and any(nests_in(layer.stencil))
        self.broods = Broods(layer, renderer.overflow, nest.folds)
        self.seen = SeenGroups(layer.name, exits)
        self.count = 0
        # The first rows of the groups that are not written yet, with ids and parents.
        self.heads = Cells([])
        self.ids = range(0)
        self.parents: list[int] = []

    def identities(self, cells: Cells) -> Sequence[Any]:
        if not self.is_group:
            return cells.numbers
        inlets = [f for f in self.inlets if self.layer.key in ("", f.name)]
        columns = [comparable(cells[inlet.name], inlet) for inlet in inlets]
        if len(columns) == 1:
            return columns[0]
        return list(zip(*columns, strict=True)) or [()] * len(cells.numbers)

    def add(
        self, cells: Cells, parents: Sequence[int], holders: Sequence[Subject]
    ) -> Sequence[int]:
        """The id of each row's group."""
        held = len(self.ids)  # one, if a group is open
        own = {f.name: [*self.heads[f.name], *cells[f.name]] for f in self.inlets}
        rows = Cells([*self.heads.numbers, *cells.numbers], "", own)
        rows[HOLDERS] = [*self.heads[HOLDERS], *holders]
        parents = [*self.parents, *parents]
        keys = own.get(self.layer.key, ())
        if has_null(keys):
            reason = f"the KEY of {self.layer.name} is null"
            raise rows.fault(keys.index(None), self.layer.key, reason)
        first = self.count - held
        if self.is_group and parents:
            identities = self.identities(rows)
            changes = change_bits(identities)
            if parents[0] != parents[-1]:
                changes |= change_bits(parents)
            is_new = b"\1" + changes.to_bytes(len(parents) - 1)
            for inlet in self.inlets if self.layer.key else ():
                if (
                    inlet.name != self.layer.key
                    and change_bits(own[inlet.name]) & ~changes
                ):
                    self.check_agreement(rows, inlet, is_new)
            starts = list(compress(range(len(parents)), is_new))
            ids: Sequence[int] = list(accumulate(is_new, initial=first))[1 + held :]
            rows, parents = rows.at(starts), list(compress(parents, is_new))
            groups = zip(parents, compress(identities, is_new), strict=True)
            self.seen.add(list(groups)[held:], rows.numbers[held:])
        else:
            ids = range(self.count + 1, first + len(parents) + 1)
        self.heads, self.parents, self.count = rows, parents, first + len(parents)
        self.ids = range(first + 1, self.count + 1)
        return ids

    def check_agreement(self, rows: Cells, inlet: Inlet, is_new: bytes) -> None:
        texts = rows[inlet.name]
        for index, differs in enumerate(changes_in(comparable(texts, inlet)), 1):
            if differs and not is_new[index]:
                key = rows[self.layer.key][index]
                reason = (
                    f"the {self.layer.name} with {self.layer.key} {key!r:.60} has"
                    f" {texts[index]!r:.60} here, but {texts[index - 1]!r:.60} in row"
                    f" {rows.numbers[index - 1]}"
                )
                raise rows.fault(index, inlet.name, reason)

    def close(self, open_parent: int, inner: "Tier | None", renderer: Renderer) -> None:
        """Write every group that can gain no more rows."""
        stays = self.is_group and self.parents[-1:] == [open_parent]
        size = len(self.ids) - stays
        done = self.heads.at(range(size))
        if size and inner:
            inner.broods.hand_over(self.ids[:size], done, id(inner.nest))
        if size:
            names, texts = renderer.rows(self.nest, done, self.margin)
            self.broods.add(self.parents[:size], done, names, texts)
        self.heads = self.heads.at(range(size, len(self.ids)))
        self.ids, self.parents = self.ids[size:], self.parents[size:]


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
        self.close([-1] * len(self.tiers))
        for tier in self.tiers:
            tier.seen.store()
        document = Cells([0])
        self.tiers[0].broods.hand_over([0], document, id(self.tiers[0].nest))
        return document

    def add(self, cells: Cells) -> None:
        casting, root = self.renderer.casting, self.renderer.blueprint.root
        parents: Sequence[int] = [0] * len(cells.numbers)
        [holders] = casting.holders_in(
            root, root.names, Cells(parents), [casting.document] * len(parents)
        )
        for depth, tier in enumerate(self.tiers):
            names = [
                inlet.name for inner in self.tiers[depth:] for inlet in inner.inlets
            ]
            alive = filled_rows(cells, names) if names and depth else None
            if alive is not None:  # an outer join left the others empty
                cells, parents = cells.at(alive), [parents[index] for index in alive]
                holders = values_at(holders, alive)
            parents = tier.add(cells, parents, holders)
            inner = casting.holders_in(
                tier.layer.stencil, tier.nest.names, cells, holders
            )
            holders = next(inner, ())
        open_ids = [0]
        for tier in self.tiers:
            is_open = tier.is_group and tier.parents[-1:] == open_ids[-1:]
            open_ids.append(tier.count if is_open else -1)
        self.close(open_ids)

    def close(self, open_parents: list[int]) -> None:
        inner = None
        for tier, parent in reversed(list(zip(self.tiers, open_parents, strict=False))):
            tier.close(parent, inner, self.renderer)
            inner = tier
