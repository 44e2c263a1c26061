"""Remembers the groups of flat rows that are closed, so that none is written twice."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from itertools import islice
from operator import lt
from typing import Any

from ..errors import WriteError
from .cells import GroupBounds, cut_at
from .scratch import BatchLog, scratch_database

MOST_GROUPS_IN_MEMORY = 200_000


def ascends(values: Sequence[Any]) -> bool:
    with suppress(TypeError):  # a null has no place in the order
        return all(map(lt, values, islice(values, 1, None)))
    return False


def are_distinct(keys: Sequence[Any], bounds: GroupBounds) -> bool:
    """Whether no key occurs twice within one parent's bounds."""
    if len(set(keys)) == len(keys):
        return True
    return sum(map(len, map(set, cut_at(keys, bounds)))) == len(keys)


class SeenGroups:
    """The keys of one table's groups so far, within the parent that is still open."""

    def __init__(self, table: str, stack: ExitStack) -> None:
        self.table = table
        self.stack = stack
        self.recent: dict[Any, int] = {}  # each key's first row number
        self.database: Any = None
        self.is_stored = False
        self.parent = -1
        # While keys ascend none can be a repeat, so they are only logged.
        self.is_ascending = True
        self.ascending_log = BatchLog(stack)

    def add(
        self,
        parent_ids: range,
        bounds: GroupBounds,
        keys: Sequence[Any],
        ranks: Sequence[Any] | None,
        numbers: Sequence[int],
    ) -> None:
        """Record the keys of each parent's groups, and refuse one that comes back.

        A group that was open comes again as the first, with the same row number.
        `ranks` must order the keys in the same way at every call.
        """
        runs: Sequence[int] = range(len(parent_ids))
        if len(runs) > 2 and are_distinct(keys, bounds):
            runs = runs[0], runs[-1]  # the others have no groups in other batches
        for run in runs:
            parent, start, stop = parent_ids[run], bounds[run], bounds[run + 1]
            if parent != self.parent:
                self.forget()
                self.parent = parent
            own, firsts = keys[start:stop], list(numbers[start:stop])
            if self.is_ascending and ranks and ascends(ranks[start:stop]):
                self.ascending_log.append((own, firsts))
            elif own:
                self.is_ascending = False
                for earlier in self.ascending_log.replay():
                    self.check(*earlier)
                self.check(own, firsts)

    def check(self, keys: Sequence[Any], numbers: list[int]) -> None:
        if list(map(self.recent.setdefault, keys, numbers)) != numbers:
            for key, number in zip(keys, numbers, strict=True):
                if self.recent[key] != number:
                    raise self.repeat_error(number, self.recent[key], repr(key))
        if len(self.recent) > MOST_GROUPS_IN_MEMORY:
            self.store()

    def forget(self) -> None:
        if self.is_stored:
            self.store()
        self.recent, self.is_stored, self.is_ascending = {}, False, True
        self.ascending_log.clear()

    def store(self) -> None:
        """Move the keys in memory to the database, and refuse one that is there."""
        kept = [(self.parent, repr(key), n) for key, n in self.recent.items()]
        self.recent, self.is_stored = {}, True
        if self.database is None:
            self.database = self.stack.enter_context(scratch_database())
            self.database.execute(
                "CREATE TABLE seen (parent, key, number, PRIMARY KEY (parent, key)) WITHOUT ROWID"
            )
        insert = "INSERT OR IGNORE INTO seen VALUES (?, ?, ?)"
        if kept and self.database.executemany(insert, kept).rowcount < len(kept):
            select = "SELECT number FROM seen WHERE parent = ? AND key = ?"
            for parent, key, number in kept:
                (first,) = self.database.execute(select, (parent, key)).fetchone()
                if first != number:
                    raise self.repeat_error(number, first, key)

    def repeat_error(self, number: int, first: int, key: str) -> WriteError:
        return WriteError(
            f"the {self.table} {key:.80} of row {first} comes back after another: sort"
            " the rows by their groups, or let `rowmill write` regroup them",
            row=number,
        )
