"""Columns from raw fields: predicates, ancestors, alternatives, lists and maps."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from ..conversion.values import UnlikeSamples
from ..errors import Remedy
from .mapping import Column, Equal, Gate, Nth, Pick, Route
from .raw import Record
from .vectors import Index, Values
from .view import FILE, View


class RowFault(NamedTuple):
    frame: int
    row: int
    field: str
    reason: str
    remedy: Remedy = ""


class Found(NamedTuple):
    """Raw values, and the rows that they came from."""

    frame: int
    rows: Index
    field: str
    texts: Values


class Picker:
    """One try at the rows of a view. It goes on past faults, and collects them."""

    def __init__(
        self,
        view: View,
        set_aside: Iterable[Record],
        tallies: Mapping[Hashable, Counter[Any]],
    ) -> None:
        self.view = view
        self.layout = view.layout
        self.vectors = view.vectors
        self.set_aside = list(set_aside)
        self.tallies = tallies  # of what `ranks` counted in earlier views
        self.ranked: dict[Hashable, tuple[int, Sequence[Any]]] = {}
        self.masks: dict[Hashable, Index] = {}
        self.faults: list[list[RowFault]] = []  # each list in document order

    def standing(self, frame: int) -> Index:
        """The rows that are not set aside."""
        if frame not in self.masks:
            rows: Sequence[int] = range(self.view.size(frame))
            if self.set_aside:
                rows, first = list(rows), self.view.raw.first[frame] - 1
                for record in self.set_aside:
                    start = max(0, record.before[frame] - first)
                    stop = max(0, record.after[frame] - first)
                    rows[start:stop] = [-1] * (stop - start)
                rows = self.vectors.index(rows)
            self.masks[frame] = rows
        return self.masks[frame]

    def ranks(self, tally: Hashable, frame: int, groups: Sequence[Any]) -> list[int]:
        """Each row's place in its group, from 0; -1 where its group is None."""
        self.ranked[tally] = frame, groups
        counts = Counter(self.tallies.get(tally))
        ranks = []
        for group in groups:
            ranks.append(-1 if group is None else counts[group])
            counts[group] += 1
        return ranks

    def passing(self, frame: int, tests: tuple[Nth | Equal, ...]) -> Index:
        """The rows that pass these predicates, one after another."""
        vectors, rows = self.vectors, range(self.view.size(frame))
        if not tests:
            return rows
        key = (frame, *map(id, tests))
        if key not in self.masks:
            so_far, test = self.passing(frame, tests[:-1]), tests[-1]
            if isinstance(test, Nth):
                parents = vectors.keep(self.view.column(test.parent), so_far)
                groups = [p if p >= 0 else None for p in vectors.to_list(parents)]
                ranks = self.ranks((test.parent, *key), frame, groups)
                mask = vectors.index([0 if r == test.n - 1 else -1 for r in ranks])
            else:
                found, owners = self.items(test.pick, frame, rows)
                texts, _ = vectors.convert(found.texts, test.form, ())
                owners = vectors.keep(owners, vectors.equal(texts, test.text))
                mask = vectors.keep(so_far, vectors.inverse(owners, len(rows)))
            self.masks[key] = mask
        return self.masks[key]

    def through(self, gate: Gate, frame: int) -> Index:
        if not gate.link:
            return self.passing(frame, gate.tests)
        passing = self.passing(self.layout.targets[gate.link], gate.tests)
        return self.vectors.pick(passing, self.view.link(gate.link))

    def along(self, route: Route, frame: int) -> Index:
        """For each row, the row that it belongs to by this route."""
        masks = (self.through(gate, frame) for gate in route.gates)
        return reduce(self.vectors.keep, masks, self.view.link(route.link))

    def along_any(self, routes: Iterable[Route], frame: int) -> Index:
        ways = (self.along(route, frame) for route in routes)
        return reduce(self.vectors.either, ways)

    def found(self, field: str, frame: int, rows: Index) -> Found:
        texts = self.vectors.take(self.view.texts(field, frame), rows)
        return Found(frame, rows, field, texts)

    def items(self, pick: Pick, frame: int, rows: Index) -> tuple[Found, Index]:
        """All the values for these rows, and for each the place of its row among them."""
        vectors = self.vectors
        if not pick.routes:
            found = self.found(pick.field, frame, rows)
            if not pick.may_be_absent:
                return found, range(len(rows))
            owners = vectors.where(vectors.present(found.texts))
            return self.found(pick.field, frame, vectors.pick(rows, owners)), owners
        item_frame = self.layout.slot(pick.routes[0].link).frame
        owners, size = self.along_any(pick.routes, item_frame), self.view.size(frame)
        if len(rows) < size:
            owners = vectors.pick(vectors.inverse(rows, size), owners)
        if self.set_aside:
            owners = vectors.keep(owners, self.standing(item_frame))
        if pick.may_be_absent:
            owners = vectors.keep(owners, vectors.present(self.view.column(pick.field)))
        items = vectors.where(owners)
        return self.found(pick.field, item_frame, items), vectors.pick(owners, items)

    def ancestors(self, link: str, rows: Index) -> tuple[int, Index, Index]:
        """Their frame, each of them once, and for each row the place of its own."""
        vectors, frame = self.vectors, self.layout.targets[link]
        size, targets = self.view.size(frame), vectors.pick(self.view.link(link), rows)
        distinct = vectors.where(vectors.inverse(targets, size))
        return frame, distinct, vectors.pick(vectors.inverse(distinct, size), targets)

    def single(self, pick: Pick, frame: int, rows: Index, name: str) -> Found:
        vectors = self.vectors
        if pick.up:
            frame, rows, places = self.ancestors(pick.up, rows)
            found = self.single(pick._replace(up=""), frame, rows, name)
        elif pick.routes:
            found, owners = self.items(pick, frame, rows)
            places = vectors.inverse(owners, len(rows))
            if len(vectors.where(places)) < len(owners):
                why = (
                    f'a second value, {{}}, for the column {name}; give it LIST="true"'
                )
                self.blame_repeats(found, vectors.to_list(owners), why)
        else:
            return self.found(pick.field, frame, rows)
        return self.found(found.field, found.frame, vectors.pick(found.rows, places))

    def blame_repeats(
        self, found: Found, groups: Iterable[object], reason: str
    ) -> None:
        first: dict[object, int] = {}
        places = [n for n, group in enumerate(groups) if first.setdefault(group, n) < n]
        self.blame(self.traced([found], [(place, reason) for place in places], True))

    def blame(self, faults: list[RowFault]) -> None:
        if faults:
            self.faults.append(faults)

    def traced(
        self,
        sources: Sequence[Found],
        faults: Iterable[tuple[int, object]],
        quote: bool = False,
    ) -> list[RowFault]:
        """Trace faults to the first source with a value; `quote` puts that in for `{}`."""
        blamed = []
        for place, reason in faults:
            for found in sources:
                text = self.vectors.to_list(found.texts[place : place + 1])[0]
                if text is not None:
                    break
            message = str(reason).replace("{}", f"{text!r:.80}", quote)
            field = "" if found.field == FILE else found.field
            remedy: Remedy = "retype" if isinstance(reason, ValueError) else ""
            remedy = "widen" if isinstance(reason, UnlikeSamples) else remedy
            row = int(found.rows[place])
            blamed.append(RowFault(found.frame, row, field, message, remedy))
        return blamed

    def sources(self, column: Column, frame: int, rows: Index) -> list[Found]:
        return [self.single(pick, frame, rows, column.name) for pick in column.picks]

    def first_texts(self, sources: Sequence[Found]) -> Values:
        return reduce(self.vectors.coalesce, (found.texts for found in sources))

    def typed(
        self, sources: Sequence[Found], column: Column, key: tuple[str, ...]
    ) -> Values:
        texts = self.first_texts(sources)
        values, faults = self.vectors.convert(texts, column.form, (*key, column.name))
        self.blame(self.traced(sources, faults))
        return values

    def values(self, column: Column, frame: int, rows: Index, table: str) -> Values:
        vectors, up = self.vectors, column.picks[0].up
        if up and all(pick.up == up for pick in column.picks):
            frame, rows, places = self.ancestors(up, rows)
            own = column._replace(picks=tuple(p._replace(up="") for p in column.picks))
            return vectors.take(self.values(own, frame, rows, table), places)
        if column.shape == "one":
            return self.typed(self.sources(column, frame, rows), column, (table,))
        found, owners = self.items(column.picks[0], frame, rows)
        values = self.typed([found], column, (table,))
        if column.keys is None:
            return vectors.lists(values, owners, len(rows))
        sources = self.sources(column.keys, found.frame, found.rows)
        keys = self.typed(sources, column.keys, (table, column.name))
        pairs = list(zip(vectors.to_list(owners), vectors.to_list(keys), strict=True))
        nulls = [place for place, (_, key) in enumerate(pairs) if key is None]
        reason = f"the map {column.name} has no key for this value"
        self.blame(self.traced([found], [(place, reason) for place in nulls]))
        if len(set(pairs)) < len(pairs):
            reason = f"the map {column.name} has the key {{}} twice"
            self.blame_repeats(sources[0], pairs, reason)
        return vectors.maps(keys, values, owners, len(rows))
