"""How many rows each input gives each table."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import copy

import numpy as np

from ..runtime.rows.batch import Batch
from ..runtime.rows.builders import Columns, TableBuilder, TableRows
from .vectors import numbers


class NumberedName(str):
    """An input's name, with a number that tells it from others of that name.

    The name is all that stays of an input when it is bundled, or is named in an error.
    """

    number: int


def number_of(name: str) -> int:
    return getattr(name, "number", -1)


class InputRowCounter:
    """Watches the table builders of one run.

    A batch that has a fault is tried again without some records. So its rows count
    only once it has ended without one.
    """

    def __init__(self) -> None:
        self._totals: dict[int, Counter[str]] = defaultdict(Counter)
        self._batch: Batch | None = None
        self._pending: list[tuple[int, str, int]] = []  # an input, a table, its rows

    def watching(self, builder: TableBuilder) -> TableBuilder:
        """A copy of the builder whose rows are counted."""

        def build(rows: TableRows) -> Columns:
            if rows.batch is not self._batch:
                self.totals()
            self._batch = rows.batch
            self._pending += rows_by_input(rows)
            return builder.build(rows)

        watched = copy(builder)
        watched.build = build
        return watched

    def totals(self) -> dict[int, Counter[str]]:
        """By an input's number and then by table. Call it between batches, or after the last."""
        if self._batch and not (self._batch.faults or self._batch.repeated_keys):
            for input, table, count in self._pending:
                self._totals[input][table] += count
        self._batch, self._pending = None, []
        return self._totals


def rows_by_input(rows: TableRows) -> Iterator[tuple[int, str, int]]:
    raw, counts = rows.batch.raw, [len(rows.index)]
    if raw.files[1:]:
        starts = np.array([file.before.get(rows.table, 0) for file in raw.files[1:]])
        cuts = np.searchsorted(numbers(rows.index), starts - raw.released[rows.table])
        counts = np.diff(cuts, prepend=0, append=len(rows.index)).tolist()
    for file, count in zip(raw.files, counts, strict=False):  # there may be no file
        if count:
            yield number_of(file.input.name), rows.name, count
