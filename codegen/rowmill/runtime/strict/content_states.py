"""Walks a content model's automaton, and remembers the moves that documents make."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from math import inf
from typing import Any

from .particles import START, Automaton, NextRange, Way
from .rules import ModelState

# Of one table, beyond one for each state: counters and wildcards could make any number.
PROGRESS_KEPT = 1 << 12
MOVES_KEPT = 1 << 17


class Transitions(Automaton):
    def __init__(
        self,
        states: Mapping[int, ModelState],
        takes: Callable[[ModelState, str], object],
    ) -> None:
        """`takes` gives the declaration or wildcard by which a state takes a name."""
        super().__init__(states)
        self.states = states
        self.takes = takes
        self.declaring: dict[str, list[int]] = {}  # the leaves that have each name
        for number, state in states.items():
            for name in state.on:
                self.declaring.setdefault(name, []).append(number)
        # The leaves that must be asked about each name.
        self.testing = [n for n, s in states.items() if s.wildcard or s.character]
        self.known: dict[frozenset[Way], ContentState] = {}
        self.room = MOVES_KEPT + len(states)
        self.start = self.progress([Way(START)])

    def progress(self, ways: Iterable[Way]) -> "ContentState":
        key = frozenset(self.freest(set(ways)))
        found = self.known.get(key) or ContentState(self, key)
        if len(self.known) < PROGRESS_KEPT + len(self.states):
            self.known[key] = found
        return found

    def takers(self, name: str) -> list[int]:
        """The leaves that take a name, wherever they stand."""
        wild = (leaf for leaf in self.testing if self.takes(self.states[leaf], name))
        return [*self.declaring.get(name, ()), *wild]

    def freest(self, ways: set[Way]) -> Iterator[Way]:
        """Once a particle has its least, a lower count allows all that a higher one does."""
        if len(ways) == 1:
            yield from ways
            return
        alike: dict[Way, list[Way]] = {}
        for way in ways:
            leasts = (particle.least for particle in self.particles[way.leaf].path)
            owed = tuple(map(min, way.counts, leasts))
            alike.setdefault(way._replace(counts=owed), []).append(way)
        for group in alike.values():
            for way in group:
                if not any(
                    other is not way and all(map(int.__le__, other.counts, way.counts))
                    for other in group
                ):
                    yield way


class ContentState:
    """Where an element's children so far have led."""

    def __init__(self, table: Transitions, ways: frozenset[Way]) -> None:
        self.table = table
        self.ways = ways
        self.moves: dict[str, tuple[ContentState, Any]] = {}
        found = [each for way in sorted(ways) for each in table.ranges(way)]
        self.ranges = list(dict.fromkeys(filter(None, found)))
        self.is_complete = None in found

    def next_among(self, leaves: list[int]) -> Iterator[tuple[int, Way]]:
        """The ways into those of these leaves that may come now, with the rank of their range."""
        for rank, span in enumerate(self.ranges):
            first = bisect_left(leaves, span.start)
            for at in range(first, bisect_left(leaves, span.stop, first)):
                if way := self.table.entering(span, leaves[at]):
                    yield rank, way

    def open_states(self) -> list[ModelState]:
        states = self.table.states
        leaves = [number for number, state in states.items() if not state.group]
        return [states[way.leaf] for _, way in self.next_among(leaves)]

    def move(self, name: str) -> "tuple[ContentState, Any] | None":
        """Where a name leads, and what takes it. A declaration goes before a wildcard."""
        if name in self.moves:
            return self.moves[name]
        table = self.table
        for leaves in (table.declaring.get(name, []), table.testing):
            found = [
                (term, way)
                for _, way in self.next_among(leaves)
                if (term := table.takes(table.states[way.leaf], name))
            ]
            if found:
                move = table.progress(way for _, way in found), found[0][0]
                if table.room > 0 and move[0].ways in table.known:
                    table.room -= 1
                    self.moves[name] = move
                return move
        return None

    def rank_of(self, name: str) -> tuple[float, int]:
        """Sorts the declared names that may come now as the schema does, and others last."""
        ways = self.next_among(self.table.declaring.get(name, []))
        return next(((rank, way.leaf) for rank, way in ways), (inf, 0))

    @cached_property
    def earliest(self) -> int:
        return min(map(self.table.earliest_after, self.ways))

    def may_come(self, name: str) -> bool:
        """False only if nothing from here on can take this name."""
        return max(self.table.takers(name), default=START) >= self.earliest

    def allows_all_of(self, other: "ContentState") -> bool:
        """True only if whatever may follow the other may follow this."""
        return self.is_complete >= other.is_complete and all(
            any(includes(own, span) for own in self.ranges) for span in other.ranges
        )

    def hurried(self, before: "ContentState", times: int) -> "tuple[ContentState, int]":
        """Of that many more moves like the one that led here, make the obvious ones.

        One that only added 1 to a count does the same until a bound is met.
        """
        if not times or self.ways == before.ways:
            return self, 0
        if len(self.ways) == len(before.ways) == 1:
            [way], [old] = self.ways, before.ways
            if (way.leaf, way.members) == (old.leaf, old.members):
                counts = list(way.counts)
                [at, *others] = (n for n, c in enumerate(counts) if c != old.counts[n])
                if not others and counts[at] == old.counts[at] + 1:
                    own = self.table.particles[way.leaf].path[at]
                    bound = own.least if counts[at] <= own.least else own.highest_count
                    jump = min(times, bound - counts[at])
                    counts[at] += jump
                    raised = way._replace(counts=tuple(counts))
                    return self.table.progress([raised]), times - jump
        return self, times


def includes(wide: NextRange, narrow: NextRange) -> bool:
    is_within = wide.start <= narrow.start and narrow.stop <= wide.stop
    return is_within and wide == narrow._replace(start=wide.start, stop=wide.stop)
