"""Follows the selectors and fields of identity constraints, an element at a time."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ..names import namespace_of, qualified

PATH_TOKEN = re.compile(r"//|\||@?(?:\{[^}]*\})?[^/|]+")
ANY_DEPTH = "//"
MATCHES_KEPT = 1 << 12


class PathMatch:
    """How far the alternatives of one path have matched at some element.

    Each of `rests` has the steps that one still needs. For `order/@id`, that is
    `("@id",)` at an `order`.
    """

    def __init__(self, rests: frozenset[tuple[str, ...]]) -> None:
        self.rests = rests
        self.is_complete = () in rests  # it selects this element
        firsts = [rest[0] for rest in rests if rest]
        self.attribute_tests = [step[1:] for step in firsts if step[0] == "@"]
        self.child_tests = [step for step in firsts if step[0] != "@"]

    def selects_attribute(self, name: str) -> bool:
        return any(passes_test(name, test) for test in self.attribute_tests)


def passes_test(name: str, test: str) -> bool:
    if test[-1] != "*":
        return name == test
    return test in ("*", qualified(namespace_of(name), "*"))


@lru_cache(MATCHES_KEPT)
def shared_match(rests: frozenset[tuple[str, ...]]) -> PathMatch:
    return PathMatch(rests)


def match_with(rests: Iterable[tuple[str, ...]]) -> PathMatch:
    found = list(rests)
    for rest in found:  # grows as it goes, since any depth includes none
        if rest[:1] == (ANY_DEPTH,):
            found.append(rest[1:])
    return shared_match(frozenset(found))


@lru_cache(MATCHES_KEPT)
def match_at_start(path: str) -> PathMatch:
    alternatives: list[list[str]] = [[]]
    for token in PATH_TOKEN.findall(path):
        if token == "|":
            alternatives.append([])
        elif token != ".":
            alternatives[-1].append(token)
    return match_with(map(tuple, alternatives))


@lru_cache(MATCHES_KEPT)
def match_at_child(match: PathMatch, name: str) -> PathMatch | None:
    """None if the path can select nothing in a child of this name."""
    rests = [
        rest if rest[0] == ANY_DEPTH else rest[1:]
        for rest in match.rests
        if rest and (rest[0] == ANY_DEPTH or passes_test(name, rest[0]))
    ]
    return match_with(rests) if rests else None


def shown_path(path: str) -> str:
    return re.sub(r"\{[^}]*\}", "", path)
