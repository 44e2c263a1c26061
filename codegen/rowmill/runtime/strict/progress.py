"""Walks a transition table, with counters for occurrence bounds."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from math import inf
from typing import Any, TypeAlias

from .rules import COMPLETE, Counted, Declared, ModelState

Tallies: TypeAlias = frozenset[tuple[Counted, int]]
Way: TypeAlias = tuple[int, Tallies]  # one way to account for what has come so far

# Of one table: counters and wildcards could make any number.
PROGRESS_KEPT = 1 << 12
MOVES_KEPT = 1 << 17


class Transitions:
    def __init__(
        self,
        states: Mapping[int, ModelState],
        takes: Callable[[ModelState, str], object],
    ) -> None:
        """`takes` gives the declaration or wildcard by which a state takes a name."""
        self.states = states
        self.takes = takes
        self.known: dict[frozenset[Way], Progress] = {}
        self.room = MOVES_KEPT
        self.start = self.progress([(0 if states else COMPLETE, frozenset())])

    def progress(self, ways: Iterable[Way]) -> "Progress":
        key = frozenset(freest(set(ways)))
        found = self.known.get(key) or Progress(self, key)
        if len(self.known) < PROGRESS_KEPT:
            self.known[key] = found
        return found

    def onward(self, ways: Iterable[Way]) -> Iterator[Way]:
        """All that is reached without taking anything, in the schema's order."""
        waiting = [(*way, frozenset[Counted]()) for way in sorted(ways)[::-1]]
        seen = set()
        while waiting:
            if (entry := waiting.pop()) in seen:
                continue
            seen.add(entry)
            number, tallies, begun = entry
            if number == COMPLETE:
                yield number, tallies
                continue
            state, counts = self.states[number], dict(tallies)
            if not begun.isdisjoint(state.counted):
                continue  # a round that took nothing
            yield number, tallies
            if all(counts.get(part, 0) >= part.least for part in state.counted):
                outer = frozenset(t for t in tallies if t[0] not in state.counted)
                waiting += [(other, outer, begun) for other in state.also[::-1]]
            for part in state.counted[::-1]:
                count = counts.get(part, 0) + 1
                if count <= (part.most or inf):
                    more = counts | {part: min(count, part.most or part.least)}
                    waiting.append((part.to, frozenset(more.items()), begun | {part}))


def freest(ways: set[Way]) -> Iterator[Way]:
    """Once a part has its least, a lower count allows all that a higher one does."""
    alike: dict[Way, list[dict[Counted, int]]] = {}
    for number, tallies in ways:
        owed = frozenset((part, min(count, part.least)) for part, count in tallies)
        alike.setdefault((number, owed), []).append(dict(tallies))
    for (number, _), group in alike.items():
        for counts in group:
            if not any(
                other is not counts and all(other[p] <= counts[p] for p in counts)
                for other in group
            ):
                yield number, frozenset(counts.items())


class Progress:
    """Where an element's children so far have led."""

    def __init__(self, table: Transitions, ways: frozenset[Way]) -> None:
        self.table = table
        self.ways = ways
        self.moves: dict[str, tuple[Progress, Any]] = {}

    @cached_property
    def reach(self) -> list[Way]:
        return list(self.table.onward(self.ways))

    @cached_property
    def is_complete(self) -> bool:
        return any(number == COMPLETE for number, _ in self.reach)

    def open_states(self) -> list[tuple[ModelState, Tallies]]:
        states = self.table.states
        return [(states[n], tallies) for n, tallies in self.reach if n != COMPLETE]

    def move(self, name: str) -> "tuple[Progress, Any] | None":
        """Where a name leads, and what takes it. A declaration goes before a wildcard."""
        if name in self.moves:
            return self.moves[name]
        table = self.table
        found = [
            (term, (state.to, tallies))
            for state, tallies in self.open_states()
            if (term := table.takes(state, name))
        ]
        found = [each for each in found if isinstance(each[0], Declared)] or found
        if not found:
            return None
        move = table.progress(way for _, way in found), found[0][0]
        if table.room > 0 and move[0].ways in table.known:
            table.room -= 1
            self.moves[name] = move
        return move

    def hurried(self, before: "Progress", times: int) -> "tuple[Progress, int]":
        """Of that many more moves like the one that led here, make the obvious ones.

        One that only added 1 to a count does the same until a bound is met.
        """
        if not times or self.ways == before.ways:
            return self, 0
        if len(self.ways) == len(before.ways) == 1:
            [(number, tallies)], [(earlier, old)] = self.ways, before.ways
            if number == earlier and len(tallies ^ old) == 2 and tallies - old:
                part, count = min(tallies - old)
                if (part, count - 1) in old:
                    bound = part.least if count <= part.least else part.most or 0
                    jump = min(times, bound - count)
                    raised = tallies & old | {(part, count + jump)}
                    return self.table.progress([(number, raised)]), times - jump
        return self, times
