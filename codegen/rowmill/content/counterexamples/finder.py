"""Finds the smallest valid elements of a schema, with or without certain children."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain

from ...runtime.names import namespace_of, qualified
from ...schema.model import Element, Group, Particle, Schema, Type, Wildcard, terms_in
from ..expressions import MOST_STATES
from .search import ContentSearch, TooLarge
from .trees import Tree, least

ANYTHING = Particle(Wildcard(), 0, None)
UNTYPED = Type(untyped=True)
FOREIGN = "urn:example:other"

# Gives the smallest example of an element that meets some need, or None if none does.
Need = Callable[[Element], Tree | None]


def usable_types(element: Element) -> list[Type]:
    """The types that a valid element can have: its own, and those xsi:type may name."""
    derived = [t for t in element.type.derived if t.derivation not in element.blocked]
    return [t for t in (element.type, *derived) if not (t.abstract or t.defect)]


def unavoidable(content: Particle | None) -> Iterator[Element]:
    """The elements that a smallest content is chosen from."""
    terms = terms_in(content, lambda particle: particle.least)
    return (term for term in terms if isinstance(term, Element))


class ExampleFinder:
    """Finds examples in one schema, and remembers the smallest of each declaration.

    Every tree that it returns is valid. A method raises `TooLarge` rather than search
    without end.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.search = cache(self.new_search)
        self.known: dict[Element, Tree | None] = {}

    def new_search(self, type_: Type) -> ContentSearch:
        content = ANYTHING if type_.untyped else type_.content
        return ContentSearch(content, cache(partial(self.stand_ins, type_)))

    def stand_ins(self, parent: Type, wildcard: Wildcard) -> list[Element]:
        """The elements to try for a wildcard: two new names, and those of its siblings."""
        spaces = ["", FOREIGN] if wildcard.excluding else sorted(wildcard.namespaces)
        roots = self.schema.roots
        others = [
            Element(qualified(space, local), lambda: UNTYPED)
            for space in spaces
            for local in ("other", "another")
        ]
        siblings = [roots.get(n, c.element) for n, c in parent.children.items()]
        if wildcard.process == "strict":
            others = list(roots.values())
            siblings = [each for each in siblings if each.name in roots]
        others = [each for each in others if each.name not in parent.children]

        def allowed(elements: list[Element]) -> list[Element]:
            return [e for e in elements if wildcard.allows(namespace_of(e.name))]

        return allowed(others)[:2] + allowed(siblings)

    def smallest(self, element: Element) -> Tree | None:
        """The smallest valid element, or None if no finite one is valid."""
        if element not in self.known:
            self.find_smallest(element)
        return self.known[element]

    def find_smallest(self, element: Element) -> None:
        """Shrink the element and all that it needs to a fixed point: types recur."""
        needed, self.known[element] = [element], None
        for each in needed:  # grows as it goes
            for type_ in usable_types(each):
                for inner in unavoidable(type_.content):
                    if inner not in self.known:
                        self.known[inner] = None
                        needed.append(inner)
        has_shrunk = True
        while has_shrunk:
            has_shrunk = False
            for each in reversed(needed):
                old = self.known[each]
                trees = (
                    self.smallest_of_type(each, type_) for type_ in usable_types(each)
                )
                self.known[each] = least([old, *trees])
                has_shrunk |= self.known[each] is not old

    def smallest_of_type(self, element: Element, type_: Type) -> Tree | None:
        @cache
        def fewest(particle: Particle | None) -> tuple[Tree, ...] | None:
            """The smallest children that satisfy a particle, or None if none do."""
            if not (particle and particle.least):
                return ()
            term, options = particle.term, list[tuple[Tree, ...]]()
            if isinstance(term, Group):
                parts = list(map(fewest, term.particles))
                options = [part for part in parts if part is not None]
                if term.kind != "choice":
                    options = [] if None in parts else [tuple(chain(*options))]
            else:
                own = (
                    [term] if isinstance(term, Element) else self.stand_ins(type_, term)
                )
                options = [(tree,) for tree in map(self.smallest, own) if tree]
            if not options:
                return None
            return repeated(min(options, key=total_size), particle.least)

        children = fewest(type_.content)
        return None if children is None else Tree(element, type_, children)

    def holding(
        self,
        element: Element,
        *needs: Need,
        others: Need | None = None,
        types: Sequence[Type] | None = None,
    ) -> Tree | None:
        """The smallest element with a child for each need, in that order.

        `others` gives the examples of its other children. `types` limits its own type.
        """
        wanted, rest = [cache(need) for need in needs], cache(others or self.smallest)

        def step(met: int, child: Element) -> Iterator[tuple[int, Tree | None]]:
            if met < len(wanted):
                yield met + 1, wanted[met](child)
            yield met, rest(child)

        def of_type(type_: Type) -> Tree | None:
            search = self.search(type_)
            children = search.smallest(0, step, lambda met: met == len(wanted))
            return None if children is None else Tree(element, type_, children)

        return least(map(of_type, usable_types(element) if types is None else types))


def total_size(trees: tuple[Tree, ...]) -> int:
    return sum(tree.size for tree in trees)


def repeated(trees: tuple[Tree, ...], times: int) -> tuple[Tree, ...]:
    if len(trees) * times > MOST_STATES:
        raise TooLarge
    return trees * times
