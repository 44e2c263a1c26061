"""The columns that a pattern's groups matched, and the elements that they belong to."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Protocol

from ..rows.chunks import Opening
from ..rows.raw import target_of
from ..rows.vectors import gather
from .stages import Stage


class Miss(Exception):
    """Only the machine can judge one of the block's outermost elements.

    The argument is its index. The lane then extracts just the elements before it.
    """


class UnfinishedRecord(Miss):
    """The unit's record that starts at this index may go on after the block."""


class MatchedElements:
    """Matched elements in document order, such as all the `line` elements of a block.

    Element `n` is within element `owners[n]` of `parent`.
    """

    def __init__(
        self,
        size: int,
        parent: "MatchedElements | None",
        owners: Sequence[int],
        rank: int | None = None,
    ) -> None:
        """Without `rank`, these are some of the parent's own matches."""
        self.size = size
        self.parent = parent
        self.owners = owners
        self.rank = rank
        self.rows: dict[str, MatchedRows] = {}  # by raw table, those that they open
        self.positions: Sequence[int] = ()

    def open_rows(
        self, table: str
    ) -> tuple["MatchedRows | None", Sequence[int] | None]:
        """The innermost open rows of a raw table, and which of them each item is in."""
        if table in self.rows or not self.parent:
            return self.rows.get(table), None
        rows, index = self.parent.open_rows(table)
        return rows, self.owners if index is None else gather(index, self.owners)

    def miss(self, item: int) -> Miss:
        """The Miss for the outermost element that holds this one."""
        if self.parent and self.parent.parent:
            return self.parent.miss(self.owners[item])
        return Miss(item)

    @cached_property
    def firsts(self) -> Sequence[int]:
        """For each outermost element, how many of these stand before it."""
        if self.parent and self.parent.parent:
            return [bisect_left(self.owners, first) for first in self.parent.firsts]
        return range(self.size)

    @cached_property
    def keys(self) -> list[tuple[int, ...]]:
        """A key for each element, by which elements of any kind sort in document order."""
        if not self.parent:
            return [()]
        above = gather(self.parent.keys, self.owners)
        return (
            above
            if self.rank is None
            else [(*key, self.rank, n) for n, key in enumerate(above)]
        )

    def some(self, which: Sequence[int]) -> "MatchedElements":
        chosen = MatchedElements(len(which), self, which)
        chosen.positions = self.positions and gather(self.positions, which)
        return chosen


class MatchedRows:
    """The rows of a raw table that one kind of element opens."""

    def __init__(self, items: MatchedElements, opening: Opening, rank: int) -> None:
        self.items = items
        self.rank = rank
        self.fields: dict[str, list[Any]] = {}
        # Each link's field, its raw table, the rows there, and which of them it is to.
        self.links = []
        for link in opening.links:
            table = target_of(link)
            self.links.append((link, table, *items.open_rows(table)))
        self.ordinals: Sequence[int] = ()


class GroupColumns(Protocol):
    def __getitem__(self, group: int, /) -> list[Any]: ...


class Matches:
    """All the matches of a stage in a text: `matches[n]` is the column of group n."""

    def __init__(self, stage: Stage, text: str, limit: int = 0) -> None:
        self.pieces = stage.pattern.split(text, limit)
        self.width = stage.pattern.groups + 1
        self.size = len(self.pieces) // self.width

    def __getitem__(self, group: int) -> list[Any]:
        return self.pieces[group : self.size * self.width : self.width]

    def between(self) -> list[Any]:
        return self.pieces[:: self.width]


class ConsecutiveMatches(Matches):
    """The matches up to the first text that does not match, which is `rest`."""

    def __init__(self, stage: Stage, text: str, limit: int = 0) -> None:
        Matches.__init__(self, stage, text, limit)
        self.rest: str = self.pieces[-1]
        if self.size and self.pieces[-2] is not None:
            self.size, self.rest = self.size - 1, self.pieces[-2]


class ChosenMatches:
    """The columns of only some matches."""

    def __init__(self, matches: GroupColumns, is_chosen: list[bool]) -> None:
        self.matches = matches
        self.is_chosen = is_chosen

    def __getitem__(self, group: int) -> list[Any]:
        return list(compress(self.matches[group], self.is_chosen))
