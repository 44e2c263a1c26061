"""Batches and rejects that wait in a temporary file."""

from collections.abc import Iterable, Iterator
from typing import Self

from ..options import Reject
from ..outputs.folders import writing_to
from ..tables import Table
from .builders import TableBatch
from .packing import pack_columns, unpack_columns
from .vectors import Vectors


class Spool:
    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors
        # For each event: its bytes in the file, its table if any, and its records.
        self.entries: list[tuple[int, Table | None, int]] = []

    def __enter__(self) -> Self:
        from tempfile import TemporaryFile, gettempdir

        self.shown = f"a temporary file in {gettempdir()}"
        with writing_to(self.shown):
            self.file = TemporaryFile()
        return self

    def __exit__(self, *_: object) -> None:
        self.file.raw.close()  # with no flush, which a full disk would refuse again

    def add(self, events: Iterable[TableBatch | Reject]) -> None:
        for event in events:
            if isinstance(event, TableBatch):
                size = self.write(self.vectors.packed(event.columns))
                self.entries.append((size, event.table, event.records))
            else:
                self.entries.append((self.write(pack_columns([event])), None, 0))

    def write(self, data: bytes) -> int:
        with writing_to(self.shown):
            size = self.file.write(data)
            self.file.flush()
        return size

    def __iter__(self) -> Iterator[TableBatch | Reject]:
        self.file.seek(0)
        for size, table, records in self.entries:
            data = self.file.read(size)
            if table:
                yield TableBatch(table, self.vectors.unpacked(data), records)
            else:
                yield Reject(*unpack_columns(data)[0])
