"""What a generated module runs: its table builders and a splitter, behind rows and read."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, repeat
from math import inf
from typing import Any

from .inputs.plain import Source
from .rows.builders import TableBatch, TableBuilder
from .rows.run import BatchPolicy, FlushRules

STREAMING = BatchPolicy()
ALL_AT_ONCE = BatchPolicy(max_wait_bytes=inf, checks_keys=True)


class BaseProgram:
    """A parser. Each format and form has a subclass, which says how a source is read.

    One program serves any number of runs, on any number of threads.
    """

    def __init__(self, builders: Iterable[TableBuilder], rules: FlushRules) -> None:
        self.builders = {builder.table.name: builder for builder in builders}
        self.tables = {name: builder.table for name, builder in self.builders.items()}
        self.rules = rules

    def run(
        self, source: Source, policy: BatchPolicy, keywords: Mapping[str, Any]
    ) -> Iterator[TableBatch]:
        raise NotImplementedError

    def batches(
        self, source: Source, keywords: Mapping[str, Any]
    ) -> Iterator[tuple[str, list[Any]]]:
        lazy = map(named_rows, self.run(source, STREAMING, keywords))
        return ((name, batch) for name, rows in lazy if (batch := list(rows)))

    def rows(
        self, source: Source, keywords: Mapping[str, Any]
    ) -> Iterator[tuple[str, Any]]:
        lazy = map(named_rows, self.run(source, STREAMING, keywords))
        return chain.from_iterable(zip(repeat(name), rows) for name, rows in lazy)

    def read(self, source: Source, keywords: Mapping[str, Any]) -> dict[str, list[Any]]:
        builders = self.builders.items()
        tables: dict[str, list[Any]] = {
            n: [] for n, b in builders if not b.is_named_by_data
        }
        for name, rows in map(named_rows, self.run(source, ALL_AT_ONCE, keywords)):
            tables.setdefault(name, []).extend(rows)
        return tables


def named_rows(batch: TableBatch) -> tuple[str, Iterator[Any]]:
    """The rows are made as they are asked for, which spares the garbage collector."""
    cells = zip(*batch.columns, strict=True)
    return batch.table.name, map(tuple.__new__, repeat(batch.table.row), cells)
