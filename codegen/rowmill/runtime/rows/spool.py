"""Batches and rejects that wait in a temporary file."""

from collections.abc import Iterable, Iterator
from typing import Self

from ..options import Reject
from ..tables import Table
from .builders import TableBatch


class Spool:
    def __enter__(self) -> Self:
        from tempfile import TemporaryFile

        self.file = TemporaryFile()
        self.tables: list[Table | None] = []  # which hold classes, so are not pickled
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()

    def add(self, events: Iterable[TableBatch | Reject]) -> None:
        from pickle import dump

        for event in events:
            table = event.table if isinstance(event, TableBatch) else None
            self.tables.append(table)
            dump(event[1:] if table else tuple(event), self.file)

    def __iter__(self) -> Iterator[TableBatch | Reject]:
        from pickle import load

        self.file.seek(0)
        for table in self.tables:
            fields = load(self.file)
            yield TableBatch(table, *fields) if table else Reject(*fields)
