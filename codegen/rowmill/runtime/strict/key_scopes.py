"""What is remembered of an identity constraint while its element is open."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from ..rows.raw import Location
from .key_paths import PathMatch, match_at_child, match_at_start
from .rules import Constraint

SELECTOR = -1  # in place of a field's number


class Cursor(NamedTuple):
    """A path on its way down the document."""

    match: PathMatch
    owner: Any  # a selector's scope, or the selected element that a field belongs to
    field: int


def cursors_at_child(cursors: list[Cursor], name: str) -> list[Cursor]:
    return [
        Cursor(onward, owner, field)
        for match, owner, field in cursors
        if (onward := match_at_child(match, name))
    ]


def selector_cursor(constraint: Constraint, scope: object) -> Cursor:
    return Cursor(match_at_start(constraint.selector), scope, SELECTOR)


def field_cursors(constraint: Constraint, selected: object) -> list[Cursor]:
    paths = enumerate(constraint.fields)
    return [Cursor(match_at_start(path), selected, n) for n, path in paths]


class OpenReference(NamedTuple):
    """A keyref's value that its key does not have yet."""

    value: Hashable
    texts: tuple[str, ...]
    location: Location


class KeyScope:
    """One constraint, within one occurrence of the element that declares it."""

    def __init__(self, name: str, constraint: Constraint, depth: int) -> None:
        self.name, self.constraint, self.depth = name, constraint, depth
        self.values: set[Hashable] = set()  # of a key or unique
        self.key: KeyScope | None = None  # of a keyref, if the same element declares it
        self.references: list[OpenReference] = []


class InheritedKeys:
    """The values of one key that an element's children hand up to an outer keyref.

    A value that two children have is ambiguous, and so cannot be referred to.
    """

    def __init__(self) -> None:
        self.values: set[Hashable] = set()
        self.ambiguous: set[Hashable] = set()

    def add(self, values: set[Hashable]) -> None:
        self.ambiguous |= self.values & values
        self.values = merged_sets(self.values, values)

    def usable(self) -> set[Hashable]:
        self.values -= self.ambiguous
        return self.values


def merged_sets(one: set[Hashable], other: set[Hashable]) -> set[Hashable]:
    """Their union. The larger is reused, so that deep nesting copies little."""
    smaller, larger = sorted((one, other), key=len)
    larger |= smaller
    return larger
