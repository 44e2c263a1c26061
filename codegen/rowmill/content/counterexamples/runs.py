"""Finds the smallest content in which one run of children has a given shape.

A run is what a record unit takes as one record: it ends where a name comes again. To
track that exactly, the search would need a state for every subset of the names. Instead
it remembers a few names, and guesses which other name ends the run. That accepts too
many sequences, never too few, so each answer is checked, and after a false one the
search runs again and remembers more names.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ...schema.model import Element, Type
from .finder import ExampleFinder
from .trees import Tree

Shape = tuple[frozenset[str], ...]  # a name of each, in this order, within one run


class OpenRun(NamedTuple):
    """What the search knows of the run that is open."""

    seen: frozenset[str] = frozenset()  # the remembered names of the open run
    # The name that will end this run, or else what is still to come of the shape.
    guess: str | Shape | None = None


FOUND = OpenRun(guess=())


class ShapedElement(NamedTuple):
    """An element with a run of the wanted shape."""

    tree: Tree
    names: tuple[str, ...]  # that make the shape


def runs_of(names: Sequence[str]) -> list[list[str]]:
    runs: list[list[str]] = [[]]
    for name in names:
        if name in runs[-1]:
            runs.append([])
        runs[-1].append(name)
    return runs


def names_in(run: Sequence[str], shape: Shape) -> tuple[str, ...]:
    """The names of a run that make up the shape; empty if the run does not have it."""
    rest = iter(run)
    names = tuple(next((name for name in rest if name in part), "") for part in shape)
    return names if all(names) else ()


class RunSearch:
    """Searches a content model for a run that has any of these shapes."""

    def __init__(self, finder: ExampleFinder, shapes: Sequence[Shape]) -> None:
        self.finder = finder
        self.shapes = shapes
        self.endings: dict[str, list[Shape]] = {}  # by the name that begins them
        for shape in shapes:
            for name in shape[0]:
                self.endings.setdefault(name, []).append(shape[1:])

    def shortest(self, element: Element, type_: Type) -> ShapedElement | None:
        remembered: frozenset[str] = frozenset()
        while self.shapes:
            step = partial(self.step, remembered)
            search = self.finder.search(type_)
            children = search.smallest(OpenRun(), step, lambda run: run == FOUND)
            if children is None:
                break
            runs = runs_of([child.element.name for child in children])
            found = (names_in(run, shape) for run in runs for shape in self.shapes)
            if names := next(filter(None, found), None):
                return ShapedElement(Tree(element, type_, children), names)
            remembered |= {run[0] for run in runs[1:]}
        return None

    def step(
        self, remembered: frozenset[str], state: OpenRun, child: Element
    ) -> Iterator[tuple[OpenRun, Tree | None]]:
        tree = self.finder.smallest(child)
        for after in self.next_states(remembered, state, child.name):
            yield FOUND if after.guess == () else after, tree

    def next_states(
        self, remembered: frozenset[str], state: OpenRun, name: str
    ) -> Iterator[OpenRun]:
        seen, guess = state
        if name in seen or name == guess:
            if isinstance(guess, tuple):
                return  # the run ended before its shape did
            seen, guess = OpenRun()
        seen |= remembered & {name}
        is_next = isinstance(guess, tuple) and guess and name in guess[0]
        yield OpenRun(seen, guess[1:] if guess and is_next else guess)
        if guess is None:
            yield from (OpenRun(seen, rest) for rest in self.endings.get(name, ()))
            if remembered and name not in remembered:  # else no run needs to end
                yield OpenRun(seen, name)
