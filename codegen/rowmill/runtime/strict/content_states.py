"""Makes a position automaton deterministic, one state at a time as documents need it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from math import inf
from typing import Any

from .particles import START, NextRange, Position, PositionAutomaton
from .rules import ModelState

# Bounds on one automaton's caches, which counters and wildcards could grow without end.
STATES_KEPT = 1 << 12
MOVES_KEPT = 1 << 17


class LazyDfa(PositionAutomaton):
    """The subset construction of a position automaton, with bounded caches."""

    def __init__(
        self,
        states: Mapping[int, ModelState],
        takes: Callable[[ModelState, str], object],
    ) -> None:
        """`takes` returns the declaration or wildcard by which a leaf matches a name."""
        super().__init__(states)
        self.states = states
        self.takes = takes
        self.declaring: dict[str, list[int]] = {}  # the leaves that have each name
        for number, state in states.items():
            for name in state.on:
                self.declaring.setdefault(name, []).append(number)
        # The leaves that must be asked about each name.
        self.testing = [n for n, s in states.items() if s.wildcard or s.character]
        self.known: dict[frozenset[Position], ContentState] = {}
        self.moves_left = MOVES_KEPT + len(states)
        self.start = self.state_of([Position(START)])

    def state_of(self, positions: Iterable[Position]) -> "ContentState":
        """The deterministic state that stands for these positions."""
        key = frozenset(self.without_redundant(set(positions)))
        found = self.known.get(key) or ContentState(self, key)
        if len(self.known) < STATES_KEPT + len(self.states):
            self.known[key] = found
        return found

    def takers(self, name: str) -> list[int]:
        """The numbers of the leaves that match a name, anywhere in the model."""
        wild = (leaf for leaf in self.testing if self.takes(self.states[leaf], name))
        return [*self.declaring.get(name, ()), *wild]

    def without_redundant(self, positions: set[Position]) -> Iterator[Position]:
        """Drop each position that allows no more than another one does.

        Once a particle has reached its minimum, a lower count allows all that a higher
        one does.
        """
        if len(positions) == 1:
            yield from positions
            return
        alike: dict[Position, list[Position]] = {}
        for position in positions:
            leasts = (particle.least for particle in self.particles[position.leaf].path)
            capped = tuple(map(min, position.counts, leasts))
            alike.setdefault(position._replace(counts=capped), []).append(position)
        for group in alike.values():
            for position in group:
                if not any(
                    other is not position
                    and all(map(int.__le__, other.counts, position.counts))
                    for other in group
                ):
                    yield position


class ContentState:
    """A state of the deterministic automaton: where an element's children have led.

    It holds every position that matches those children, and is never empty.
    `is_complete` says whether the element may end here. Callers on hot paths look in
    `moves` before they call `move`.
    """

    def __init__(self, table: LazyDfa, positions: frozenset[Position]) -> None:
        self.table = table
        self.positions = positions
        self.moves: dict[str, tuple[ContentState, Any]] = {}
        found = [
            each for position in sorted(positions) for each in table.ranges(position)
        ]
        self.ranges = list(dict.fromkeys(filter(None, found)))
        self.is_complete = None in found

    def next_among(self, leaves: list[int]) -> Iterator[tuple[int, Position]]:
        """Yield the position after each of these leaves that may come next.

        `leaves` is sorted. Each position comes with the rank of its range.
        """
        for rank, span in enumerate(self.ranges):
            first = bisect_left(leaves, span.start)
            for at in range(first, bisect_left(leaves, span.stop, first)):
                if position := self.table.enter(span, leaves[at]):
                    yield rank, position

    def open_states(self) -> list[ModelState]:
        """The leaves that may come next, for an error message."""
        states = self.table.states
        leaves = [number for number, state in states.items() if not state.group]
        return [states[position.leaf] for _, position in self.next_among(leaves)]

    def move(self, name: str) -> "tuple[ContentState, Any] | None":
        """The state after a name and the term that matches it, or None if none does.

        A declaration wins over a wildcard.
        """
        if name in self.moves:
            return self.moves[name]
        table = self.table
        for leaves in (table.declaring.get(name, []), table.testing):
            found = [
                (term, position)
                for _, position in self.next_among(leaves)
                if (term := table.takes(table.states[position.leaf], name))
            ]
            if found:
                move = table.state_of(position for _, position in found), found[0][0]
                if table.moves_left > 0 and move[0].positions in table.known:
                    table.moves_left -= 1
                    self.moves[name] = move
                return move
        return None

    def rank_of(self, name: str) -> tuple[float, int]:
        """A sort key: the names that may come next in schema order, then all others."""
        positions = self.next_among(self.table.declaring.get(name, []))
        return next(((rank, position.leaf) for rank, position in positions), (inf, 0))

    @cached_property
    def earliest(self) -> int:
        return min(map(self.table.earliest_after, self.positions))

    def may_come(self, name: str) -> bool:
        """Whether the name might still occur. False is certain; True is not."""
        return max(self.table.takers(name), default=START) >= self.earliest

    def allows_all_of(self, other: "ContentState") -> bool:
        """Whether all that may follow `other` may follow this. Only True is certain."""
        return self.is_complete >= other.is_complete and all(
            any(includes(own, span) for own in self.ranges) for span in other.ranges
        )

    def skip_ahead(
        self, before: "ContentState", times: int
    ) -> "tuple[ContentState, int]":
        """Repeat the move from `before` up to `times` times, in one step if possible.

        A move that only added 1 to a count does the same until a bound is met. Returns
        the new state and the number of moves still to make.
        """
        if not times or self.positions == before.positions:
            return self, 0
        if len(self.positions) == len(before.positions) == 1:
            [position], [old] = self.positions, before.positions
            if (position.leaf, position.members) == (old.leaf, old.members):
                counts = list(position.counts)
                [at, *others] = (n for n, c in enumerate(counts) if c != old.counts[n])
                if not others and counts[at] == old.counts[at] + 1:
                    own = self.table.particles[position.leaf].path[at]
                    bound = own.least if counts[at] <= own.least else own.highest_count
                    jump = min(times, bound - counts[at])
                    counts[at] += jump
                    raised = position._replace(counts=tuple(counts))
                    return self.table.state_of([raised]), times - jump
        return self, times


def includes(wide: NextRange, narrow: NextRange) -> bool:
    is_within = wide.start <= narrow.start and narrow.stop <= wide.stop
    return is_within and wide == narrow._replace(start=wide.start, stop=wide.stop)
