"""Finds the smallest valid element that has, or lacks, what a descriptor's paths lead to.

A path becomes nested conditions, and so do its predicates. `bal[cd='CLBD']/amt` asks for
a child `bal`, which has a child `cd` with that text, and a child `amt` with any text.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, product
from math import prod

from ..content.counterexamples.finder import ExampleFinder, usable_types
from ..content.counterexamples.search import TooLarge
from ..content.counterexamples.trees import Tree, least
from ..content.counterexamples.values import examples
from ..content.datatypes import is_valid
from ..descriptor.model import Equals, Name, Step
from ..plan.paths import children_taken, is_open
from ..runtime.conversion.values import normalized
from ..schema.model import Attribute, Element, SimpleType, Type

MOST_POSITION = 100
MOST_COMBINATIONS = 256
SETTLED = -1  # in place of a count of children: later ones no longer matter


@dataclass(frozen=True)
class HasValue:
    """The element has this attribute or, if that is None, a text."""

    attribute: Name | None = None
    text: str | None = None  # None is any
    is_negated: bool = False


@dataclass(frozen=True)
class HasChild:
    """The element has a child that the step takes, and that meets the inner conditions."""

    step: Step
    inner: Conditions = ()
    is_negated: bool = False


Conditions = tuple[HasValue | HasChild, ...]
IMPOSSIBLE = HasChild(Step(Name("")))  # no element has an empty name


def along(steps: Sequence[Step], at_end: Conditions) -> Conditions:
    """Move conditions from the end of the steps to the parent of the first."""
    for step in reversed(steps):
        at_end = (HasChild(step, at_end),)
    return at_end


def passing(predicates: Sequence[int | Equals]) -> Conditions:
    """The conditions of these predicates, for an element that is the only candidate."""
    found: Conditions = ()
    for test in predicates:
        if isinstance(test, Equals):
            value = HasValue(test.target.attribute, test.value)
            found += along(test.target.path, (value,))
        elif test > 1:
            found += (IMPOSSIBLE,)
    return found


def failing(conditions: Conditions) -> list[Conditions]:
    """Each way not to meet them all."""
    return [(replace(each, is_negated=not each.is_negated),) for each in conditions]


def outcomes(condition: HasChild, count: int) -> list[tuple[int, Conditions]]:
    """What one more child of the step's name may be, each with the count after it.

    `count` says how many earlier children count towards the step's position, `[n]`.
    """
    if count == SETTLED:
        return [(count, ())]
    tests = condition.step.predicates
    nth = next((test for test in tests if isinstance(test, int)), 0)
    if not nth:
        taken = passing(tests) + condition.inner
        if condition.is_negated:
            return [(count, way) for way in failing(taken)]
        return [(count, ()), (SETTLED, taken)]
    if nth > MOST_POSITION:
        raise TooLarge
    counted = passing(tests[: tests.index(nth)])
    uncounted = [(count, way) for way in failing(counted)]
    if count + 1 < nth:
        return [*uncounted, (count + 1, counted)]
    taken = passing(tests[tests.index(nth) + 1 :]) + condition.inner
    ways = failing(taken) if condition.is_negated else [taken]
    return uncounted + [(SETTLED, counted + way) for way in ways]


class ConditionSolver:
    """Finds examples in one schema.

    It raises `TooLarge` if the search would be too long, or if the answer depends on
    what a wildcard holds.
    """

    def __init__(self, finder: ExampleFinder) -> None:
        self.finder = finder
        self.example = cache(self.find_example)

    def find_example(self, element: Element, conditions: Conditions) -> Tree | None:
        """The smallest valid element that meets the conditions, or None if none does."""
        if not conditions:
            return self.finder.smallest(element)
        types = usable_types(element)
        return least(self.of_type(element, type_, conditions) for type_ in types)

    def of_type(
        self, element: Element, type_: Type, conditions: Conditions
    ) -> Tree | None:
        values = [each for each in conditions if isinstance(each, HasValue)]
        attributes = attributes_meeting([v for v in values if v.attribute], type_)
        if attributes is None:
            return None
        tree = Tree(element, type_, attributes=attributes)
        filled = with_text(tree, [v for v in values if not v.attribute])
        of_children = [each for each in conditions if isinstance(each, HasChild)]
        if filled and (children := self.children(tree, of_children)) is not None:
            return replace(filled, children=children)
        of_content: Conditions = (*of_children, *(v for v in values if not v.attribute))
        may_be_nil = element.nillable and not element.is_fixed
        if may_be_nil and all(each.is_negated for each in of_content):
            return replace(tree, is_nil=True)
        return None

    def children(
        self, parent: Tree, conditions: Sequence[HasChild]
    ) -> tuple[Tree, ...] | None:
        names = [names_taken(each, parent) for each in conditions]

        @cache
        def step(
            counts: tuple[int, ...], child: Element
        ) -> list[tuple[tuple[int, ...], Tree | None]]:
            options = [
                outcomes(each, count) if child.name in taken else [(count, ())]
                for each, count, taken in zip(conditions, counts, names, strict=True)
            ]
            if prod(map(len, options)) > MOST_COMBINATIONS:
                raise TooLarge
            return [
                (
                    tuple(count for count, _ in chosen),
                    self.example(child, tuple(c for _, own in chosen for c in own)),
                )
                for chosen in product(*options)
            ]

        def is_met(counts: tuple[int, ...]) -> bool:
            pairs = zip(conditions, counts, strict=True)
            return all(each.is_negated or count == SETTLED for each, count in pairs)

        search = self.finder.search(parent.type)
        return search.smallest((0,) * len(conditions), step, is_met)


def names_taken(condition: HasChild, parent: Tree) -> set[str]:
    name = condition.step.name
    names = {child.element.name for child in children_taken(name, [parent.element])}
    is_undeclared = name.local == "*" or names.isdisjoint(parent.type.children)
    if is_undeclared and is_open([parent.type]):
        raise TooLarge
    return names


def attributes_meeting(
    conditions: Sequence[HasValue], type_: Type
) -> dict[str, str | None] | None:
    """The attributes to write, or None if the conditions cannot be met."""
    by_name: dict[str, list[HasValue]] = {}
    for condition in conditions:
        assert condition.attribute
        declared = condition.attribute.attributes_of([type_])
        if declared:
            by_name.setdefault(declared[0].name, []).append(condition)
        elif not condition.is_negated:
            if type_.untyped or type_.any_attribute:
                raise TooLarge
            return None
    found: dict[str, str | None] = {}
    for name, own in by_name.items():
        attribute = type_.attributes[name]
        if not attribute.required and is_met_by(attribute.default, own):
            continue
        if not (texts := texts_meeting(own, attribute.type, attribute)):
            return None
        found[name] = texts[0]
    return found


def with_text(tree: Tree, conditions: Sequence[HasValue]) -> Tree | None:
    """The tree with a text that meets the conditions, or None if no valid text does."""
    type_ = tree.type
    if not type_.may_hold_text:
        own = None if type_.children or type_.wildcards else ""
        return tree if is_met_by(own, conditions) else None
    if type_.text and type_.text.or_empty and is_met_by(None, conditions):
        return replace(tree, text="")
    texts = texts_meeting(conditions, type_.text or SimpleType(), tree.element)
    return replace(tree, text=texts[0]) if texts else None


def texts_meeting(
    conditions: Sequence[HasValue], simple: SimpleType, declared: Element | Attribute
) -> list[str | None]:
    """A list with one valid text that meets them, or with None if any will do."""
    if all(each.text is None for each in conditions):
        return [] if any(each.is_negated for each in conditions) else [None]
    wanted = [c.text for c in conditions if c.text is not None and not c.is_negated]
    candidates: Iterator[str]
    if declared.is_fixed and (simple.kind == "string" or not wanted):
        candidates = iter([declared.default or ""])
    elif wanted:
        candidates = (text for text in wanted if is_valid(text, simple, in_doubt=True))
    else:
        serials = range(1, len(conditions) + 2)
        candidates = chain.from_iterable(examples(simple, n) for n in serials)
    texts = (normalized(text, simple.whitespace) for text in candidates)
    return next(([text] for text in texts if is_met_by(text, conditions)), [])


def is_met_by(text: str | None, conditions: Sequence[HasValue]) -> bool:
    """`text` is None if the value is absent."""
    return all(
        (text is not None and each.text in (None, text)) != each.is_negated
        for each in conditions
    )
