"""Tells whether Python's `re` can take exponential time over a regular expression.

It can if some text leads from one place in the expression back to that place in two
ways, and the match may still fail afterwards: each repeat of the text then doubles the
ways that `re` tries. The places are those of Glushkov's automaton, one for each part
that matches a character.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import reduce
from importlib import import_module
from itertools import count
from typing import Any

# `re` has no public syntax tree, and only its own parser reads a pattern as it does.
PARSER: Any = import_module("re._parser")
COMPILER: Any = import_module("re._compiler")

CHARACTERS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
ALPHABET = "a1A " + "".join(map(chr, range(256))) + "Жж字٣\u2003"
FEW_ROUNDS = 8  # a higher bound on a repeat is as bad as none
MOST_PLACES = 500
MOST_STEPS = 200_000


class TooComplex(Exception):
    """An expression is too large to judge."""


@dataclass(frozen=True)
class RegexPart:
    """A part of the expression. Its counters say in how many ways, up to two."""

    first: Counter[int] = field(default_factory=Counter)
    last: Counter[int] = field(default_factory=Counter)
    empty: int = 1  # the ways in which it matches no text
    # The same as `last` and `empty`, but with no test such as `$` that could still fail.
    surely_last: frozenset[int] = frozenset()
    is_surely_empty: bool = True


TEST = RegexPart(is_surely_empty=False)
NO_MATCH = RegexPart(empty=0, is_surely_empty=False)


def explosive_text(pattern: str) -> str | None:
    """A text whose repeats can make a match take exponential time, or None."""
    try:
        return RegexAutomaton(pattern).ambiguous_loop()
    except (TooComplex, RecursionError):
        return None


def scaled(ways: Counter[int], factor: int) -> Counter[int]:
    return Counter({place: min(2, n * factor) for place, n in ways.items() if factor})


def either(one: RegexPart, other: RegexPart) -> RegexPart:
    return RegexPart(
        one.first + other.first,
        one.last + other.last,
        min(2, one.empty + other.empty),
        one.surely_last | other.surely_last,
        one.is_surely_empty or other.is_surely_empty,
    )


class RegexAutomaton:
    """The places of one expression, and in how many ways each can follow another."""

    def __init__(self, pattern: str) -> None:
        tree = PARSER.parse(pattern, re.MULTILINE)
        self.state = tree.state
        self.alphabet = "".join(dict.fromkeys(ALPHABET + pattern))
        self.characters: list[str] = []  # those of the alphabet that each place matches
        self.follow: list[Counter[int]] = []
        self.loop_starts: dict[int, None] = {}
        self.steps = count(1)
        # From one of these the match succeeds, so that `re` never backtracks past it.
        self.safe = self.sequence(tree, self.state.flags).surely_last

    def sequence(self, items: Any, flags: int) -> RegexPart:
        parts = (self.item(kind, value, flags) for kind, value in items)
        return reduce(self.joined, parts, RegexPart())

    def item(self, kind: Any, value: Any, flags: int) -> RegexPart:
        if kind.name in CHARACTERS:
            alone = PARSER.SubPattern(PARSER.State(), [(kind, value)])
            matching = COMPILER.compile(alone, flags).findall(self.alphabet)
            return self.place("".join(matching))
        if kind.name == "SUBPATTERN":
            _, added, removed, items = value
            return self.sequence(items, (flags | added) & ~removed)
        if kind.name == "BRANCH":
            branches = (self.sequence(items, flags) for items in value[1])
            return reduce(either, branches, NO_MATCH)
        if kind.name in ("MAX_REPEAT", "MIN_REPEAT"):
            least, most, items = value
            return self.repeat(least, most, items, flags)
        if kind.name in ("AT", "ASSERT", "ASSERT_NOT"):
            return TEST
        # A backreference, an atomic group or the like matches in one way. It stands as
        # a character of its own, from Unicode's private use area.
        return self.place(chr(0xF0000 + len(self.follow)))

    def place(self, characters: str) -> RegexPart:
        if (number := len(self.follow)) == MOST_PLACES:
            raise TooComplex
        self.characters.append(characters)
        self.follow.append(Counter())
        return RegexPart(
            Counter([number]), Counter([number]), 0, frozenset([number]), False
        )

    def connect(self, one: RegexPart, other: RegexPart) -> None:
        for place, ways in one.last.items():
            self.follow[place] += scaled(other.first, ways)

    def joined(self, one: RegexPart, other: RegexPart) -> RegexPart:
        self.connect(one, other)
        earlier = one.surely_last if other.is_surely_empty else frozenset()
        return RegexPart(
            one.first + scaled(other.first, one.empty),
            other.last + scaled(one.last, other.empty),
            min(2, one.empty * other.empty),
            other.surely_last | earlier,
            one.is_surely_empty and other.is_surely_empty,
        )

    def repeat(self, least: int, most: int, items: Any, flags: int) -> RegexPart:
        shortest, longest = items.getwidth()
        if not longest:
            return TEST
        if most > FEW_ROUNDS and (least < most or shortest < longest):
            body = self.sequence(items, flags)
            self.connect(body, body)
            self.loop_starts.update(dict.fromkeys(body.first))
            if least > 1:
                return replace(body, surely_last=frozenset())
            return body if least else replace(body, empty=1, is_surely_empty=True)
        rest = RegexPart()
        for rounds in range(most, 0, -1):
            rest = self.joined(self.sequence(items, flags), rest)
            rest = either(rest, RegexPart()) if rounds > least else rest
        return rest

    def ambiguous_loop(self) -> str | None:
        starts = (place for place in self.loop_starts if place not in self.safe)
        return next(filter(None, map(self.two_ways_back, starts)), None)

    def two_ways_back(self, start: int) -> str | None:
        """The shortest text that leads from a place back to it in two different ways."""
        texts = {(start, start, False): ""}
        waiting = list(texts)
        for here in waiting:  # grows as it goes
            one, other, have_parted = here
            for first, ways in self.follow[one].items():
                for second in self.follow[other]:
                    if next(self.steps) > MOST_STEPS:
                        raise TooComplex
                    there = first, second, have_parted or first != second or ways > 1
                    if there in texts or not self.safe.isdisjoint((first, second)):
                        continue
                    ours, theirs = self.characters[first], self.characters[second]
                    if character := next((c for c in ours if c in theirs), ""):
                        texts[there] = texts[here] + character
                        waiting.append(there)
        return texts.get((start, start, True))
