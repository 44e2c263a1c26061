"""Tables from raw rows: which rows are in them, their keys, joins and names."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from ..tables import Table
from .mapping import Column, Entry, Join, Origin, Recipe, Route, Serial
from .picking import Picker, RowFault
from .raw import Record
from .vectors import Index, KeySet, Values, Vectors
from .view import View


class Batch(NamedTuple):
    table: Table
    columns: list[Values]
    records: int  # how many of its rows are records


class Ledger:
    """What one run remembers of the rows that it has let go."""

    def __init__(self, vectors: Vectors, checks_keys: bool) -> None:
        self.checks_keys = checks_keys
        self.delivered: dict[int, int] = {}  # by frame, the first ordinal that is not
        self.tallies: dict[Hashable, Counter[Any]] = defaultdict(Counter)
        self.keys: dict[str, KeySet] = defaultdict(vectors.key_set)
        self.owners: dict[str, str] = {}  # a table's name -> that of its recipe

    def checkpoint(self) -> tuple[Any, ...]:
        tallies = {key: tally.copy() for key, tally in self.tallies.items()}
        sizes = {name: len(keys) for name, keys in self.keys.items()}
        return tallies, sizes, dict(self.owners)

    def restore(self, checkpoint: tuple[Any, ...]) -> None:
        tallies, sizes, self.owners = checkpoint
        self.tallies = defaultdict(Counter, tallies)
        for name, keys in self.keys.items():
            keys.truncate(sizes.get(name, 0))


class Assembly(Picker):
    """One try at making batches of the rows before `ends`, which has an ordinal a frame."""

    def __init__(
        self,
        recipes: Mapping[str, Recipe],
        view: View,
        ends: Sequence[int],
        set_aside: Iterable[Record],
        ledger: Ledger,
    ) -> None:
        super().__init__(view, set_aside, ledger.tallies)
        self.recipes = recipes
        self.ends = ends
        self.ledger = ledger
        self.frames = {name: self.layout.frames[r.frame] for name, r in recipes.items()}
        self.live = {name: self.standing(frame) for name, frame in self.frames.items()}
        self.known_keys: dict[str, Values] = {}
        self.known_names: dict[str, list[str | None]] = {}
        self.new_keys: list[tuple[str, Values]] = []
        self.clashes: list[list[RowFault]] = []  # of keys
        self.owners = {name: name for name in recipes} | ledger.owners
        routes = [e.route for r in recipes.values() for e in r.entries if e.route]
        if any(route.gates for route in routes):
            self.apply_predicates()
        self.batches = [batch for name in recipes for batch in self.batches_of(name)]

    def entering(self, entry: Entry, frame: int) -> Index:
        if entry.route is None:
            return range(self.view.size(frame))
        parents = self.along(entry.route, frame)
        if not entry.parent:
            return parents
        return self.vectors.pick(self.live[entry.parent], parents)

    def apply_predicates(self) -> None:
        """A row is live if it passes and so does its parent, to any depth of recursion."""
        vectors, live, before = self.vectors, self.live, None
        while before != (now := [len(vectors.where(rows)) for rows in live.values()]):
            before = now
            for name, frame in self.frames.items():
                ways = (self.entering(e, frame) for e in self.recipes[name].entries)
                live[name] = vectors.keep(live[name], reduce(vectors.either, ways))

    def among(self, mask: Index, rows: range) -> Index:
        vectors = self.vectors
        return vectors.pick(rows, vectors.where(vectors.pick(mask, rows)))

    def spread(self, values: Values, rows: Index, frame: int) -> Values:
        """Values for some rows, as a column of the whole frame."""
        size = self.view.size(frame)
        if len(rows) == size:
            return values
        return self.vectors.take(values, self.vectors.inverse(rows, size))

    def key_column(self, name: str) -> Column | Serial | Join | Origin:
        recipe = self.recipes[name]
        return recipe.columns[recipe.table.columns.index(recipe.table.key)]

    def keys(self, name: str) -> Values:
        """Of the whole frame, open rows included, since their children need them."""
        if name not in self.known_keys:
            vectors, frame = self.vectors, self.frames[name]
            rows, column = vectors.where(self.live[name]), self.key_column(name)
            if isinstance(column, Column):
                keys = self.spread(self.values(column, frame, rows, name), rows, frame)
            elif self.recipes[name].name_around:
                ranks = self.ranks(name, frame, self.names(name))
                keys = vectors.integers(vectors.index(ranks), 1)
            else:
                first = self.tallies[name][name] + 1
                serials = vectors.integers(range(len(rows)), first)
                keys = self.spread(serials, rows, frame)
            self.known_keys[name] = keys
        return self.known_keys[name]

    def parents(self, name: str, parent: str) -> Index:
        entries = self.recipes[name].entries
        routes = [e.route for e in entries if e.parent == parent and e.route]
        return self.along_any(routes, self.frames[name])

    def names(self, name: str) -> list[str | None]:
        """For each row of the frame, the name that the data gives its table."""
        if name not in self.known_names:
            vectors, recipe, frame = self.vectors, self.recipes[name], self.frames[name]
            if recipe.name_column:
                rows = vectors.where(self.live[name])
                own = self.values(recipe.name_column, frame, rows, name)
                stems = vectors.to_list(self.spread(own, rows, frame))
            else:
                parent = recipe.entries[0].parent
                rows = vectors.keep(self.parents(name, parent), self.live[name])
                inherited = [*self.names(parent), None]
                stems = [inherited[row] for row in vectors.to_list(rows)]
            before, after = recipe.name_around or ("", "")
            full = {stem: f"{before}{stem}{after}" for stem in set(stems) if stem}
            self.known_names[name] = list(map(full.get, stems))
        return self.known_names[name]

    def column(
        self, name: str, column: Column | Serial | Join | Origin, rows: Index
    ) -> Values:
        vectors = self.vectors
        if isinstance(column, Join):
            parents = vectors.pick(self.parents(name, column.table), rows)
            return vectors.take(self.keys(column.table), parents)
        if isinstance(column, Origin):
            return self.origins(name, rows)
        if isinstance(column, Serial) or column.name == self.recipes[name].table.key:
            return vectors.take(self.keys(name), rows)
        return self.values(column, self.frames[name], rows, name)

    def origins(self, name: str, rows: Index) -> Values:
        vectors, entries = self.vectors, self.recipes[name].entries
        ways = (
            vectors.keep(
                vectors.index([number] * len(rows)),
                vectors.pick(self.entering(entry, self.frames[name]), rows),
            )
            for number, entry in enumerate(entries)
        )
        paths = vectors.texts([e.path if e.parent else None for e in entries])
        return vectors.take(paths, reduce(vectors.either, ways))

    def batches_of(self, name: str) -> Iterator[Batch]:
        recipe, frame = self.recipes[name], self.frames[name]
        first = self.view.raw.first[frame]
        start, stop = self.ledger.delivered.get(frame, 1), self.ends[frame]
        rows = self.among(self.live[name], range(start - first, stop - first))
        if not recipe.name_around:
            if len(rows) or name not in self.ledger.owners:
                yield self.batch(recipe.table, name, rows)
            return
        for table, own in self.by_name(name, rows).items():
            yield self.batch(table_named(table, recipe), name, self.vectors.index(own))

    def by_name(self, name: str, rows: Index) -> dict[str, list[int]]:
        recipe, frame, names = self.recipes[name], self.frames[name], self.names(name)
        groups: dict[str | None, list[int]] = defaultdict(list)
        if not recipe.name_column and recipe.name_around:  # empty child tables too
            parents = self.names(recipe.entries[0].parent)
            for parent in dict.fromkeys(filter(None, parents)):
                groups[parent + recipe.name_around[1]] = []
        for row in self.vectors.to_list(rows):
            groups[names[row]].append(row)
        for table, own in groups.items():
            if table is None:
                why = f"the attribute that names the table {name} is missing or empty"
            elif self.owners.setdefault(table, name) != name:
                why = f"the data names a table {table!r}, and another has that name"
            else:
                continue
            self.blame([RowFault(frame, row, "", why) for row in own])
        return {table: own for table, own in groups.items() if table}

    def batch(self, table: Table, name: str, rows: Index) -> Batch:
        vectors, recipe, frame = self.vectors, self.recipes[name], self.frames[name]
        columns = [self.column(name, column, rows) for column in recipe.columns]
        if isinstance(key := self.key_column(name), Column):
            keys = columns[table.columns.index(table.key)]
            self.check_keys(table, key, keys, frame, rows)
        ways = [self.entering(e, frame) for e in recipe.entries if e.is_record]
        records = sum(len(vectors.where(vectors.pick(way, rows))) for way in ways)
        return Batch(table, columns, records)

    def check_keys(
        self, table: Table, column: Column, keys: Values, frame: int, rows: Index
    ) -> None:
        vectors, key = self.vectors, f"the key {column.name} of the table {table.name}"
        present = vectors.present(keys)
        if len(vectors.where(present)) < len(rows):
            reason = f"{key} has no value"
            places = vectors.to_list(present)
            nulls = [n for n, place in enumerate(places) if place < 0]
            # Where there is a text, it is blamed, so that its own fault comes first.
            sources = self.sources(column, frame, rows)
            has_text = vectors.to_list(vectors.present(self.first_texts(sources)))
            written = [(n, reason) for n in nulls if has_text[n] >= 0]
            self.blame(self.traced(sources, written))
            absent = [int(rows[n]) for n in nulls if has_text[n] < 0]
            self.blame([RowFault(frame, row, "", reason) for row in absent])
        if self.ledger.checks_keys:
            self.new_keys.append((table.name, keys))
            if repeats := self.ledger.keys[table.name].repeats(keys):
                sources = self.sources(column, frame, rows)
                faults = [(n, f"{key} is {{}} a second time") for n in repeats]
                self.clashes.append(self.traced(sources, faults, quote=True))

    def check_claims(
        self, claims: Mapping[str, tuple[Route, ...]], keep: Sequence[int]
    ) -> None:
        """Rows that are about to be forgotten, and that no predicate let through."""
        why = 'it passes no predicate, so no column takes it, and UNMAPPED is "error"'
        for name, routes in claims.items():
            vectors, frame = self.vectors, self.layout.frames[name]
            leaving = range(keep[frame] - self.view.raw.first[frame])
            rows = self.among(self.standing(frame), leaving)
            taken = vectors.to_list(vectors.pick(self.along_any(routes, frame), rows))
            left = [int(rows[n]) for n, owner in enumerate(taken) if owner < 0]
            self.blame([RowFault(frame, row, "", why) for row in left])

    def commit(self, keep: Sequence[int]) -> None:
        """Write into the ledger what the rows before `keep` leave behind."""
        ledger, first = self.ledger, self.view.raw.first
        ledger.delivered = dict(enumerate(self.ends))
        ledger.owners = self.owners
        for table, keys in self.new_keys:
            ledger.keys[table].add(keys)
        for name, frame in self.frames.items():
            if not self.recipes[name].name_around:
                leaving = self.among(self.live[name], range(keep[frame] - first[frame]))
                ledger.tallies[name][name] += len(leaving)
        for key, (frame, groups) in self.ranked.items():
            tally = ledger.tallies[key]
            tally.update(groups[: keep[frame] - first[frame]])
            if isinstance(key, tuple):  # siblings count only while their parent is held
                oldest = keep[self.layout.targets[key[0]]]
                held = {p: n for p, n in tally.items() if p and p >= oldest}
                ledger.tallies[key] = Counter(held)


def table_named(name: str, recipe: Recipe) -> Table:
    """A table whose name comes from the data."""
    table = recipe.table._replace(name=name)
    if recipe.name_column or not recipe.name_around:
        return table
    parent = name.removesuffix(recipe.name_around[1])
    return table._replace(parent=parent, joins=dict.fromkeys(table.joins, parent))
