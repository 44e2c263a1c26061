"""The smallest valid elements that hold, or lack, what a finding is about."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain

from ...runtime.names import namespace_of, qualified
from ...schema.model import Element, Group, Particle, Schema, Type, Wildcard
from .automaton import MOST_STATES, ContentAutomaton, TooLarge
from .trees import Tree, least

ANYTHING = Particle(Wildcard(), 0, None)
UNTYPED = Type(untyped=True)
FOREIGN = "urn:example:other"

Wish = Callable[[Element], Tree | None]  # the tree wanted of an element, if it has one


def usable_types(element: Element) -> list[Type]:
    derived = [t for t in element.type.derived if t.derivation not in element.blocked]
    return [t for t in (element.type, *derived) if not (t.abstract or t.defect)]


def unavoidable(particle: Particle | None) -> Iterator[Element]:
    """The elements that a smallest content is chosen from."""
    if particle and particle.least:
        if isinstance(particle.term, Element):
            yield particle.term
        elif isinstance(particle.term, Group):
            for part in particle.term.particles:
                yield from unavoidable(part)


class ExampleFinder:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.automaton = cache(self.new_automaton)
        self.known: dict[Element, Tree | None] = {}

    def new_automaton(self, type_: Type) -> ContentAutomaton:
        content = ANYTHING if type_.untyped else type_.content
        return ContentAutomaton(content, cache(partial(self.stand_ins, type_)))

    def stand_ins(self, holder: Type, wildcard: Wildcard) -> list[Element]:
        """Two names that are new among their siblings, and the siblings' own."""
        spaces = ["", FOREIGN] if wildcard.excluding else sorted(wildcard.namespaces)
        roots = self.schema.roots
        others = [
            Element(qualified(space, local), lambda: UNTYPED)
            for space in spaces
            for local in ("other", "another")
        ]
        siblings = [roots.get(n, c.element) for n, c in holder.children.items()]
        if wildcard.process == "strict":
            others = list(roots.values())
            siblings = [each for each in siblings if each.name in roots]
        others = [each for each in others if each.name not in holder.children]

        def allowed(elements: list[Element]) -> list[Element]:
            return [e for e in elements if wildcard.allows(namespace_of(e.name))]

        return allowed(others)[:2] + allowed(siblings)

    def smallest(self, element: Element) -> Tree | None:
        """None if no finite element is valid."""
        if element not in self.known:
            self.settle(element)
        return self.known[element]

    def settle(self, element: Element) -> None:
        """Definitions may recur, so all that it needs shrink together, to a fixed point."""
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
                trees = (self.plain(each, type_) for type_ in usable_types(each))
                self.known[each] = least([old, *trees])
                has_shrunk |= self.known[each] is not old

    def plain(self, element: Element, type_: Type) -> Tree | None:
        children = self.fewest(type_, type_.content)
        return None if children is None else Tree(element, type_, children)

    def fewest(
        self, holder: Type, particle: Particle | None
    ) -> tuple[Tree, ...] | None:
        if not (particle and particle.least):
            return ()
        term, ways = particle.term, list[tuple[Tree, ...]]()
        if isinstance(term, Group):
            parts = [self.fewest(holder, part) for part in term.particles]
            ways = [part for part in parts if part is not None]
            if term.kind != "choice":
                ways = [] if None in parts else [tuple(chain(*ways))]
        elif isinstance(term, Wildcard):
            trees = map(self.smallest, self.stand_ins(holder, term))
            ways = [(tree,) for tree in trees if tree]
        elif tree := self.smallest(term):
            ways = [(tree,)]
        if not ways:
            return None
        return repeated(min(ways, key=weight_of), particle.least)

    def holding(
        self,
        element: Element,
        *wishes: Wish,
        others: Wish | None = None,
        types: Sequence[Type] | None = None,
    ) -> Tree | None:
        """With a child for each wish, in that order, among children as `others` has them."""
        wanted, rest = [cache(wish) for wish in wishes], cache(others or self.smallest)

        def step(met: int, child: Element) -> Iterator[tuple[int, Tree | None]]:
            if met < len(wanted):
                yield met + 1, wanted[met](child)
            yield met, rest(child)

        def of_type(type_: Type) -> Tree | None:
            children = self.automaton(type_).lightest(0, step, len(wanted))
            return None if children is None else Tree(element, type_, tuple(children))

        return least(map(of_type, usable_types(element) if types is None else types))


def weight_of(trees: tuple[Tree, ...]) -> int:
    return sum(tree.size for tree in trees)


def repeated(trees: tuple[Tree, ...], times: int) -> tuple[Tree, ...]:
    if len(trees) * times > MOST_STATES:
        raise TooLarge
    return trees * times
