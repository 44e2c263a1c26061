"""What a merge takes out of a destination before it appends its rows.

The rule is the same everywhere: a stored row goes if the load names its KEY, and so
does each row that joins to one that goes. A destination only does the set operations.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ..runtime.errors import DestinationError

if TYPE_CHECKING:
    from .spool import SpooledTable


class NamedKeys(NamedTuple):
    """Rows of the load, whose `columns` hold values of a table's KEY."""

    source: SpooledTable
    columns: tuple[str, ...]


@dataclass
class Removal:
    """The keys whose stored rows go from one table."""

    key: tuple[str, ...]  # the columns of its KEY
    replaced: list[NamedKeys] = field(default_factory=list)  # by its own new rows
    deleted: list[NamedKeys] = field(default_factory=list)  # by tables with DELETES
    deleted_rows: int = 0  # how many stored rows those name; the destination sets it


class TableJoin(NamedTuple):
    """The `column` of `child` holds the key of `parent`."""

    child: str
    column: str
    parent: str


def mark_rows_below(
    tables: Iterable[str], joins: Iterable[TableJoin], mark: Callable[[TableJoin], bool]
) -> None:
    """Go on from tables that have marked rows to all rows below those, at any depth.

    `mark` marks the child's rows whose parent row is marked, and says if any is new.
    """
    waiting, joins = dict.fromkeys(tables), list(joins)
    while waiting:
        parent, _ = waiting.popitem()
        for join in joins:
            if join.parent == parent and mark(join):
                waiting[join.child] = None


def not_keyed(table: str, key: Iterable[str]) -> DestinationError:
    return DestinationError(
        f'the stored rows of {table} were not loaded with KEY="{" ".join(key)}", so new'
        " ones cannot be matched with them. Drop that table and those below it, or choose"
        " a new destination; then merge all inputs there, the oldest first"
    )
