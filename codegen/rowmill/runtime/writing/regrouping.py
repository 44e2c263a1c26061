"""Takes flat rows in any order, by sorting them in a temporary database if need be."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain, takewhile
from typing import Any

from ..errors import WriteError
from .cells import Cells
from .grouping import Grouper, GroupLevel, column_names
from .input_rows import ROWS_AT_A_TIME
from .rendering import Renderer
from .scratch import BatchLog, blob_columns, insert_columns, row_blobs, scratch_database


def regrouped_document(
    renderer: Renderer, batches: Iterator[Cells], stack: ExitStack
) -> Cells:
    """Try the rows in their own order, and keep a copy to sort if that fails.

    Any error may be due to the order, since a part of a group can lack a required
    value.
    """
    with ExitStack() as attempt:
        grouper, copy = Grouper(renderer, attempt), BatchLog(stack)
        if not grouper.levels[0].is_group:
            return grouper.document(batches)
        names = column_names(grouper.levels)
        for cells in batches:
            copy.append((cells.numbers[0], cells.size, {n: cells[n] for n in names}))
            try:
                grouper.add(cells)
            except WriteError:
                break
        else:
            with suppress(WriteError):
                return grouper.finish()
    renderer.restart()
    copied = (
        Cells(range(first, first + count), "", columns)
        for first, count, columns in copy.replay()
    )
    grouper = Grouper(renderer, stack)
    database = stack.enter_context(scratch_database())
    return grouper.document(in_groups(grouper.levels, chain(copied, batches), database))


def in_groups(
    levels: Sequence[GroupLevel], batches: Iterable[Cells], database: Any
) -> Iterator[Cells]:
    """The same rows, with groups in the order of their first rows."""
    names = column_names(levels)
    groups = list(takewhile(lambda level: level.is_group, levels))
    keys = [f"key{depth}" for depth in range(len(groups))]
    database.execute(
        f"CREATE TABLE flat (number INTEGER PRIMARY KEY, cells, {', '.join(keys)})"
    )
    for cells in batches:
        blobs = row_blobs(*(cells[name] for name in names))
        identities = (map(repr, level.identities(cells)) for level in groups)
        insert_columns(database, "flat", cells.numbers, blobs, *identities)
    firsts = (
        f"min(number) OVER (PARTITION BY {', '.join(keys[: depth + 1])})"
        for depth in range(len(keys))
    )
    found = database.execute(
        f"SELECT number, cells FROM flat ORDER BY {', '.join(firsts)}, number"
    )
    while batch := found.fetchmany(ROWS_AT_A_TIME):
        numbers, stored = zip(*batch, strict=True)
        columns = blob_columns(stored)
        yield Cells(numbers, "", dict(zip(names, columns, strict=True)))
