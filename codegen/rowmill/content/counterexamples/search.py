"""Finds the smallest valid children that a condition accepts, on the position automaton."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import Any, TypeVar

from ...runtime.strict.particles import START, NextRange, Position, PositionAutomaton
from ...runtime.strict.rules import Declared, ModelState
from ...schema.model import Element, Group, Particle, Wildcard
from ..expressions import NOTHING, Expression, Node, table_of
from .trees import Tree

MOST_VISITS = 500_000
# A wider range of occurrences counts as unbounded: no shortest example repeats that often.
MOST_COUNTED = 8

Condition = TypeVar("Condition", bound=Hashable)
# After a child, before a range of particles, or (None) at the end of the content.
Vertex = Position | NextRange | None


class TooLarge(Exception):
    """A content model is too large to search."""


class ContentSearch:
    """The automaton that validates a content model, walked as a graph.

    The graph has a vertex for each range of particles as well as for each position, so
    that its edges, like the automaton, grow only as the model does.
    """

    def __init__(
        self,
        content: Particle | None,
        stand_ins: Callable[[Wildcard], Sequence[Element]],
        is_exact: bool = False,
    ) -> None:
        """`stand_ins` gives the elements to try in the place of a wildcard.

        Unless `is_exact`, a wide range of occurrences counts as unbounded.
        """
        self.is_exact = is_exact
        self.stand_ins = stand_ins
        self.elements: list[Element] = []  # a leaf's type key is an index into this
        self.groups: dict[Group, tuple[Node, ...]] = {}  # named groups are shared
        try:
            table = table_of(self.expression(content) if content else NOTHING)
        except ValueError:
            raise TooLarge from None
        self.automaton = PositionAutomaton(table)

    def expression(self, particle: Particle) -> Expression:
        """The particle, simplified where its full form would multiply the positions."""
        term, least, most = particle.term, particle.least, particle.most
        if most and most - least > MOST_COUNTED and not self.is_exact:
            most = None
        if not isinstance(term, Group):
            elements = [term] if isinstance(term, Element) else self.stand_ins(term)
            return Expression("choice", tuple(map(self.leaf, elements)), least, most)
        if term not in self.groups:
            self.groups[term] = tuple(map(self.expression, term.particles))
        parts = self.groups[term]
        if term.kind != "all":
            return Expression(term.kind, parts, least, most)
        # Forwards and backwards is enough to have any two members in either order.
        orders = Expression("sequence", parts), Expression("sequence", parts[::-1])
        return Expression("choice", orders, least, most)

    def leaf(self, element: Element) -> ModelState:
        self.elements.append(element)
        return ModelState({element.name: Declared(str(len(self.elements) - 1))})

    def edges(self, vertex: Vertex) -> Iterator[tuple[Element | None, Vertex]]:
        """Yield each successor, with the child that leads to it if one does."""
        particles = self.automaton.particles
        if isinstance(vertex, Position):
            yield from ((None, span) for span in self.automaton.ranges(vertex))
        elif vertex:
            first = particles[vertex.start]
            for leaf in particles[first.number : first.end]:
                if position := self.automaton.enter(vertex, leaf.number):
                    for declared in leaf.state.on.values():
                        yield self.elements[int(declared.type)], position
            if first.end < vertex.stop:
                yield None, vertex._replace(start=first.end)

    def smallest(
        self,
        start: Condition,
        step: Callable[[Condition, Element], Iterable[tuple[Condition, Tree | None]]],
        is_goal: Callable[[Condition], bool],
    ) -> tuple[Tree, ...] | None:
        """The valid children of least size that lead a condition from `start` to a goal.

        The condition is a second, nondeterministic automaton, and this is Dijkstra's
        search of the product. `step` yields each state that a child may lead to, with the
        example of that child to use, or None if there is none.
        """
        order = count(1)  # breaks ties, so that the result is always the same
        first = Position(START), start
        reached_by: dict[tuple[Vertex, Condition], tuple[Any, Tree | None]] = {}
        queue: list[tuple[int, int, Any, Any, Tree | None]]
        queue = [(0, 0, first, None, None)]
        while True:
            if not queue:
                return None
            if len(reached_by) > MOST_VISITS:
                raise TooLarge
            size, _, here, before, tree = heappop(queue)
            if here in reached_by:
                continue
            reached_by[here] = before, tree
            vertex, condition = here
            if vertex is None and is_goal(condition):
                break
            for element, target in self.edges(vertex):
                if element is None:
                    there = target, condition
                    heappush(queue, (size, next(order), there, here, None))
                    continue
                for after, tree in step(condition, element):
                    if tree and (there := (target, after)) not in reached_by:
                        total = size + tree.size
                        heappush(queue, (total, next(order), there, here, tree))
        children = []
        while here:
            here, tree = reached_by[here]
            children.append(tree)
        return tuple(filter(None, reversed(children)))
