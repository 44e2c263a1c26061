"""Builds valid documents that have something at the end of a descriptor's path."""

from dataclasses import replace

from ..content.counterexamples.finder import Need, usable_types
from ..content.counterexamples.search import TooLarge
from ..content.counterexamples.trees import Tree, least, written
from ..descriptor.model import Name
from ..schema.model import Element
from .paths import ResolvedPath, ResolvedStep
from .sources import ResolvedValue, SourcePlanner

# The steps down to an element, and what is wanted of that element.
Goal = tuple[ResolvedPath, Need]


def is_at(element: Element, step: ResolvedStep) -> bool:
    return any(element.name == each.name for each in step.node.elements)


def is_declared(path: ResolvedPath) -> bool:
    return all(step.node.elements for step in path[1:])


class Witness:
    """Builds the example documents that prove diagnostics about a descriptor's paths."""

    def __init__(self, sources: SourcePlanner) -> None:
        self.sources = sources
        self.finder = sources.resolver.finder

    def proof(self, path: ResolvedPath, need: Need, *others: ResolvedPath) -> str:
        """The smallest document whose element at the path meets the need, as XML.

        It is empty if any of the paths has a predicate, since that might not hold.
        """
        path = self.from_document(path)
        if any(step.predicates for each in (path, *others) for step in each):
            return ""
        roots = path[1].node.elements
        return written(least(map(self.at(path[1:], need), roots)))

    def from_document(self, path: ResolvedPath) -> ResolvedPath:
        """Extend a path that starts in a shared table by the first route into it."""
        while (body := path[0].node) is not self.sources.resolver.document:
            path = self.sources.paths_into(body)[0] + path[1:]
        return path

    def at(self, steps: ResolvedPath, need: Need) -> Need:
        """Move a need from the end of the steps to the element at the first step."""

        def tree_of(element: Element) -> Tree | None:
            is_there = is_at(element, steps[0])
            return self.below(steps[1:], need)(element) if is_there else None

        return tree_of

    def below(self, steps: ResolvedPath, need: Need) -> Need:
        """Move a need from the end of the steps to the parent of the first step."""
        if not steps:
            return need
        return lambda element: self.finder.holding(element, self.at(steps, need))

    def in_turn(self, first: Goal, second: Goal) -> Need:
        """A need for an element with both goals below it, the second after the first."""
        (one, need), (other, other_need) = first, second

        def within_one_child(child: Element) -> Tree | None:
            if not (is_at(child, one[0]) and is_at(child, other[0])):
                return None
            return self.in_turn((one[1:], need), (other[1:], other_need))(child)

        def tree_of(element: Element) -> Tree | None:
            if not (one and other):
                return None
            holding = self.finder.holding
            apart = holding(element, self.at(*first), self.at(*second))
            return least([apart, holding(element, within_one_child)])

        return tree_of

    def having(self, what: object) -> Need:
        """A need for an element with the attribute `what`; if it is no name, for any."""

        def tree_of(element: Element) -> Tree | None:
            if not isinstance(what, Name):
                return self.finder.smallest(element)
            types = [t for t in usable_types(element) if what.attributes_of([t])]
            tree = self.finder.holding(element, types=types)
            names = [a.name for a in what.attributes_of([tree.type])] if tree else []
            return tree and replace(tree, attributes=dict.fromkeys(names[:1]))

        return tree_of

    def two_values(self, value: ResolvedValue) -> str:
        """A document in which one row has two of this value; empty if none is found."""
        path = value.paths[0]
        depth = value.owner.depth_of(path)
        if not is_declared(path) or path[depth - 1].unit:
            return ""
        goal = path[depth:], self.having(value.what)
        try:
            return self.proof(path[:depth], self.in_turn(goal, goal), path)
        except TooLarge:
            return ""
