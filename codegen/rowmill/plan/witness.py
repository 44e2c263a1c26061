"""Valid documents that have something at the end of the descriptor's trails."""

from collections.abc import Sequence
from dataclasses import replace

from ..content.counterexamples.automaton import TooLarge
from ..content.counterexamples.finder import Wish, usable_types
from ..content.counterexamples.trees import Tree, least, written
from ..descriptor.model import Name
from ..schema.model import Element, Type
from .paths import ResolvedPath, ResolvedStep
from .sources import ResolvedValue, SourcePlanner

Goal = tuple[
    ResolvedPath, Wish
]  # the hops down to an element, and what is wanted of it


def is_at(element: Element, hop: ResolvedStep) -> bool:
    return any(element.name == each.name for each in hop.node.elements)


def is_declared(trail: ResolvedPath) -> bool:
    return all(hop.node.elements for hop in trail[1:])


class Witness:
    def __init__(self, picks: SourcePlanner) -> None:
        self.sources = picks
        self.prover = picks.resolver.prover

    def proof(self, trail: ResolvedPath, wish: Wish, *others: ResolvedPath) -> str:
        """Empty where a predicate, there or on the other trails, might not hold in it."""
        trail = self.from_document(trail)
        if any(hop.predicates for each in (trail, *others) for hop in each):
            return ""
        roots = trail[1].node.elements
        return written(least(map(self.along(trail[1:], wish), roots)))

    def from_document(self, trail: ResolvedPath) -> ResolvedPath:
        """That of a shared table's row is led in by the first way into the table."""
        while (body := trail[0].node) is not self.sources.resolver.document:
            way = next(t for t in self.sources.used if body in t[-1].node.bodies)
            trail = way + trail[1:]
        return trail

    def along(self, hops: ResolvedPath, wish: Wish) -> Wish:
        """For an element at the first hop."""

        def tree_of(element: Element) -> Tree | None:
            is_there = is_at(element, hops[0])
            return self.below(hops[1:], wish)(element) if is_there else None

        return tree_of

    def below(self, hops: ResolvedPath, wish: Wish) -> Wish:
        """For the element above the first hop."""
        if not hops:
            return wish
        return lambda element: self.prover.holding(element, self.along(hops, wish))

    def in_turn(self, first: Goal, second: Goal) -> Wish:
        """For an element that has both below it, the second after the first."""
        (one, wish), (other, other_wish) = first, second

        def within_one_child(child: Element) -> Tree | None:
            if not (is_at(child, one[0]) and is_at(child, other[0])):
                return None
            return self.in_turn((one[1:], wish), (other[1:], other_wish))(child)

        def tree_of(element: Element) -> Tree | None:
            if not (one and other):
                return None
            holding = self.prover.holding
            apart = holding(element, self.along(*first), self.along(*second))
            return least([apart, holding(element, within_one_child)])

        return tree_of

    def having(self, what: object) -> Wish:
        """For an element that has that attribute; or any, if it is none."""

        def tree_of(element: Element) -> Tree | None:
            if not isinstance(what, Name):
                return self.prover.smallest(element)
            types = [t for t in usable_types(element) if what.attributes_of([t])]
            tree = self.prover.holding(element, types=types)
            names = [a.name for a in what.attributes_of([tree.type])] if tree else []
            return tree and replace(tree, attributes=dict.fromkeys(names[:1]))

        return tree_of

    def lacking(
        self, element: Element, ways: Sequence[ResolvedPath], attribute: Name | None
    ) -> Tree | None:
        """With no text, or no such attribute, at the end of any of these ways down."""

        def child_of(child: Element) -> Tree | None:
            onward = [way[1:] for way in ways if way and is_at(child, way[0])]
            if not onward:
                return self.prover.smallest(child)
            return self.lacking(child, onward, attribute)

        types = usable_types(element)
        if () in ways and attribute is None:
            can_be_nil = types and element.nillable and not element.is_fixed
            return Tree(element, types[0], is_nil=True) if can_be_nil else None
        if () in ways and attribute:
            types = [t for t in types if not always_has(t, attribute)]
        return self.prover.holding(element, others=child_of, types=types)

    def two_values(self, value: ResolvedValue) -> str:
        """A proof that one row can have two; empty if there is none to show."""
        trail = value.paths[0]
        depth = value.owner.depth_of(trail)
        if not is_declared(trail) or trail[depth - 1].unit:
            return ""
        goal = trail[depth:], self.having(value.what)
        try:
            return self.proof(trail[:depth], self.in_turn(goal, goal), trail)
        except TooLarge:
            return ""


def always_has(type_: Type, test: Name) -> bool:
    found = test.attributes_of([type_])
    return any(each.required or each.default is not None for each in found)
