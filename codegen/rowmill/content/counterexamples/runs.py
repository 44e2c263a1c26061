"""The shortest content in which one run of children has a given shape.

A run ends where a name comes again, so an exact watcher would remember every subset of
the names. This one remembers few, and guesses which other name ends a run. That lets in
too many words, never too few; where its answer proves false, it remembers more.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ...schema.model import Element, Type
from .finder import ExampleFinder
from .trees import Tree

Shape = tuple[frozenset[str], ...]  # a name of each, in this order, within one run


class Watch(NamedTuple):
    seen: frozenset[str] = frozenset()  # the remembered names of the open run
    # The name that will end this run, or else what is still to come of the shape.
    guess: str | Shape | None = None


FOUND = Watch(guess=())


class Shaped(NamedTuple):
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
    """Those that make the shape; none, if the run does not have it."""
    rest = iter(run)
    names = tuple(next((name for name in rest if name in part), "") for part in shape)
    return names if all(names) else ()


class RunSearch:
    def __init__(self, prover: ExampleFinder, shapes: Sequence[Shape]) -> None:
        self.prover = prover
        self.shapes = shapes
        self.endings: dict[str, list[Shape]] = {}  # by the name that begins them
        for shape in shapes:
            for name in shape[0]:
                self.endings.setdefault(name, []).append(shape[1:])

    def shortest(self, element: Element, type_: Type) -> Shaped | None:
        remembered: frozenset[str] = frozenset()
        while self.shapes:
            step = partial(self.step, remembered)
            children = self.prover.automaton(type_).lightest(Watch(), step, FOUND)
            if children is None:
                break
            runs = runs_of([child.element.name for child in children])
            found = (names_in(run, shape) for run in runs for shape in self.shapes)
            if names := next(filter(None, found), None):
                return Shaped(Tree(element, type_, tuple(children)), names)
            remembered |= {run[0] for run in runs[1:]}
        return None

    def step(
        self, remembered: frozenset[str], watch: Watch, child: Element
    ) -> Iterator[tuple[Watch, Tree | None]]:
        tree = self.prover.smallest(child)
        for after in self.watches(remembered, watch, child.name):
            yield FOUND if after.guess == () else after, tree

    def watches(
        self, remembered: frozenset[str], watch: Watch, name: str
    ) -> Iterator[Watch]:
        seen, guess = watch
        if name in seen or name == guess:
            if isinstance(guess, tuple):
                return  # the run ended before its shape did
            seen, guess = Watch()
        seen |= remembered & {name}
        is_next = isinstance(guess, tuple) and guess and name in guess[0]
        yield Watch(seen, guess[1:] if guess and is_next else guess)
        if guess is None:
            yield from (Watch(seen, rest) for rest in self.endings.get(name, ()))
            if name not in remembered:
                yield Watch(seen, name)
