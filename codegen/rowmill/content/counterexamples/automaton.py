"""A content model as a finite automaton, and the lightest word that a watcher accepts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import Any, Protocol, TypeVar

from ...schema.model import Element, Group, Particle, Wildcard

MOST_STATES = 50_000
MOST_VISITS = 500_000
# A wider range of occurrences is taken as a loop: no shortest word goes round that often.
MOST_UNROLLED = 8
START, END = 0, 1


class TooLarge(Exception):
    """A content model is beyond what may be spent on searching it."""


class Weighed(Protocol):
    @property
    def size(self) -> int: ...


Watch = TypeVar("Watch", bound=Hashable)
Letter = TypeVar("Letter", bound=Weighed)


class ContentAutomaton:
    """Thompson's construction, so that edges grow only as the states do."""

    def __init__(
        self,
        content: Particle | None,
        stand_ins: Callable[[Wildcard], Sequence[Element]],
    ) -> None:
        self.stand_ins = stand_ins
        self.edges: list[list[tuple[Element | None, int]]] = [[], []]
        self.join(self.particle(content, START) if content else START, END)

    def state(self) -> int:
        if len(self.edges) > MOST_STATES:
            raise TooLarge
        self.edges.append([])
        return len(self.edges) - 1

    def join(self, source: int, target: int, element: Element | None = None) -> int:
        self.edges[source].append((element, target))
        return target

    def particle(self, particle: Particle, at: int) -> int:
        """Adds it after a state, and returns the state after it."""
        for _ in range(particle.least):
            at = self.term(particle.term, at)
        if particle.most == particle.least:
            return at
        end = self.join(at, self.state())
        if particle.most is None or particle.most - particle.least > MOST_UNROLLED:
            return self.join(self.term(particle.term, end), end)
        for _ in range(particle.most - particle.least):
            at = self.term(particle.term, at)
            self.join(at, end)
        return end

    def term(self, term: Element | Wildcard | Group, at: int) -> int:
        end = self.state()
        if not isinstance(term, Group):
            elements = [term] if isinstance(term, Element) else self.stand_ins(term)
            for element in elements:
                self.join(at, end, element)
            return end
        parts = term.particles
        ways: dict[str, list[tuple[Particle, ...]]] = {
            "sequence": [parts],
            "choice": [(part,) for part in parts],
            "all": [parts, parts[::-1]],  # any two members come in either order
        }
        for way in ways[term.kind]:
            reached = at
            for part in way:
                reached = self.particle(part, reached)
            self.join(reached, end)
        return end

    def lightest(
        self,
        start: Watch,
        step: Callable[[Watch, Element], Iterable[tuple[Watch, Letter | None]]],
        goal: Watch,
    ) -> list[Letter] | None:
        """Dijkstra's search of the product with a watcher, which may guess.

        `step` says where an element can take the watcher, and as which letter;
        a letter of None closes that way.
        """
        turn = count(1)
        came: dict[tuple[int, Watch], tuple[tuple[int, Watch], Letter | None]] = {}
        here = first = (START, start)
        queue: list[tuple[int, int, Any, Any, Letter | None]] = [
            (0, 0, first, first, None)
        ]
        while (END, goal) not in came:
            if not queue:
                return None
            if len(came) > MOST_VISITS:
                raise TooLarge
            weight, _, here, before, letter = heappop(queue)
            if here in came:
                continue
            came[here] = before, letter
            state, watch = here
            for element, target in self.edges[state]:
                if element is None:
                    heappush(queue, (weight, next(turn), (target, watch), here, None))
                    continue
                for after, letter in step(watch, element):
                    if letter and (there := (target, after)) not in came:
                        heavier = weight + letter.size
                        heappush(queue, (heavier, next(turn), there, here, letter))
        word: list[Letter] = []
        while here != first:
            here, letter = came[here]
            word += [letter] if letter else []
        return word[::-1]
