"""Whether one type allows something that another does not. In doubt, the answer is yes.

Elements are compared by their local names, so that two versions of a schema can be
compared though their namespaces differ.
"""

from collections.abc import Iterable, Set
from dataclasses import replace
from functools import cache
from typing import Any

from ..runtime.names import local_name, namespace_of
from ..runtime.strict.particles import START, Position
from ..schema.model import Element, Facets, Group, Particle, SimpleType, Type, Wildcard
from .counterexamples.search import ContentSearch, TooLarge, Vertex
from .datatypes import is_valid
from .order import body_of, kind_of

MOST_EDGES = 500_000
# The built-in types that take every text, and those that take every integer.
FREE_TEXT = ("", "anySimpleType", "string", "normalizedString", "token")
SIGNED = ("byte", "short", "int", "long", "integer", "decimal")


def comparable_name(term: Element | Wildcard, holder: Element) -> str:
    if isinstance(term, Element):
        return local_name(term.name)
    own = namespace_of(holder.name)
    spaces = sorted("(own)" if each == own else each for each in term.namespaces)
    return f"* {term.excluding} {term.process} {spaces}".replace("}", "")


class ContentModel:
    """The children that an element of one type can have."""

    def __init__(self, element: Element, type_: Type) -> None:
        self.element, self.type = element, type_

    def is_written_like(self, other: "ContentModel") -> bool:
        """Whether the two have the same names, groups and bounds."""

        @cache
        def is_same(one: Particle, two: Particle) -> bool:
            first, second = one.term, two.term
            if (one.least, one.most) != (two.least, two.most):
                return False
            if not (isinstance(first, Group) or isinstance(second, Group)):
                return comparable_name(first, self.element) == comparable_name(
                    second, other.element
                )
            return (
                kind_of(one) == kind_of(two)
                and type(first) is type(second)
                and len(one.parts) == len(two.parts)
                and all(map(is_same, one.parts, two.parts))
            )

        one, two = self.type.content, other.type.content
        return is_same(one, two) if one and two else one is two

    def allows_more_than(
        self, other: "ContentModel", names: Set[str] | None = None
    ) -> bool:
        """Whether it allows some children, of these local names, that the other does not."""
        if self.is_written_like(other):
            return False
        if kind_of(body_of(other.type.content)) == "all":
            return self.has_other_counts(other, names)
        try:
            return self.has_other_sequence(other, names)
        except TooLarge:
            return True

    def has_other_counts(self, other: "ContentModel", names: Set[str] | None) -> bool:
        """In an xs:all, only the number of each child matters."""
        ours, theirs = (
            {local_name(name): child for name, child in model.type.children.items()}
            for model in (self, other)
        )
        needed = (name for name, child in theirs.items() if not child.optional)
        return any(name not in ours or ours[name].optional for name in needed) or any(
            name not in theirs or child.repeats > theirs[name].repeats
            for name, child in ours.items()
            if names is None or name in names
        )

    def has_other_sequence(self, other: "ContentModel", names: Set[str] | None) -> bool:
        """Run both automata side by side, each in all the positions that it can be in."""
        ours, theirs = Moves(self), Moves(other)
        start = frozenset([Position(START)])
        waiting, reached = [(start, start)], set()
        for own, others in waiting:  # grows as it goes
            moves, answers = ours.after(own), theirs.after(others)
            for name, targets in moves.items():
                if name is None and None not in answers:
                    return True
                if name is None or not (names is None or name in names):
                    continue
                pair = frozenset(targets), frozenset(answers.get(name, ()))
                if pair not in reached:
                    reached.add(pair)
                    waiting.append(pair)
        return False


class Moves:
    """The steps of a content model's automaton, by the local names of children."""

    def __init__(self, model: ContentModel) -> None:
        def stand_ins(wildcard: Wildcard) -> list[Element]:
            return [Element(comparable_name(wildcard, model.element), Type)]

        self.search = ContentSearch(model.type.content, stand_ins, is_exact=True)
        self.edges = 0

    def after(self, positions: Iterable[Vertex]) -> dict[str | None, set[Position]]:
        """The positions that each child leads to. None is a key if the content may end."""
        found: dict[str | None, set[Position]] = {}
        waiting = list(positions)
        for vertex in waiting:  # grows as it goes
            if vertex is None:
                found[None] = set()
            for element, target in self.search.edges(vertex):
                if element and isinstance(target, Position):
                    found.setdefault(local_name(element.name), set()).add(target)
                else:
                    waiting.append(target)
        self.edges += len(waiting)
        if self.edges > MOST_EDGES:
            raise TooLarge
        return found


def without_names(simple: SimpleType) -> SimpleType:
    """The type without its names, so that a renamed type compares equal."""
    item = simple.item and without_names(simple.item)
    members = tuple(map(without_names, simple.members))
    listed = tuple(sorted(simple.facets.enumeration))
    facets = replace(simple.facets, enumeration=listed)
    return replace(simple, label="", name="", item=item, members=members, facets=facets)


def has_other_values(one: SimpleType, other: SimpleType) -> bool:
    """Whether some value of one simple type may be none of the other."""
    ours, theirs = one.facets, other.facets
    if without_names(one) == without_names(other):
        return False
    if ours.enumeration:
        return not all(is_valid(text, other) for text in ours.enumeration)
    if one.members:
        return any(has_other_values(member, other) for member in one.members)
    if theirs.enumeration or not set(theirs.patterns) <= set(ours.patterns):
        return True
    if other.members:
        return all(has_other_values(one, member) for member in other.members)
    if other.item:
        is_within = bool(one.item and not has_other_values(one.item, other.item))
    elif one.built_in in SIGNED and other.built_in in SIGNED:
        is_within = SIGNED.index(one.built_in) <= SIGNED.index(other.built_in)
    else:
        is_within = one.built_in == other.built_in or other.built_in in FREE_TEXT
        is_within |= one.kind == "integer" and other.built_in in SIGNED[-2:]
    limits = [
        (ours.max_length, theirs.max_length),
        (one.total_digits, other.total_digits),
        (0 if one.kind == "integer" else one.fraction_digits, other.fraction_digits),
    ]
    return (
        not is_within
        or any(most is not None and (n is None or n > most) for n, most in limits)
        or (ours.min_length or 0) < (theirs.min_length or 0)
        or theirs.explicit_timezone not in ("optional", ours.explicit_timezone)
        or not all(keeps_bound(one, *bound) for bound in theirs.bounds.items())
    )


def keeps_bound(simple: SimpleType, facet: str, bound: str) -> bool:
    """Whether the type has a bound on the same side that is at least as tight."""
    limit: dict[str, Any] = {facet: bound}
    bounded = SimpleType(built_in=simple.built_in, facets=Facets(**limit))
    return any(
        (own, value) == (facet, bound) or is_valid(value, bounded)
        for own, value in simple.facets.bounds.items()
        if own[:3] == facet[:3]
    )
