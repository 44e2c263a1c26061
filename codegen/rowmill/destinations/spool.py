"""Tables that wait on disk until the input has ended, and their types are final."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from typing import Self

import pyarrow as pa

from ..runtime.errors import namesake_tables
from ..runtime.outputs.folders import writing_to
from ..runtime.tables import Table
from .history import HistoryEntry, PendingLoad

_CHUNK_BYTES = 8 << 20
_LONG_ROW_BYTES = 1 << 10
_MANY_LONG_ROWS_BYTES = 128 << 20


class _SpoolFile:
    """Has no name, so even a killed process leaves nothing behind."""

    def __init__(self) -> None:
        self._shown = f"a temporary file in {gettempdir()}"
        with writing_to(self._shown):
            self._file = TemporaryFile()  # noqa: SIM115
        self._size = 0
        self._lock = Lock()  # DuckDB reads tables on threads of its own
        weakref.finalize(self, self._file.raw.close)

    def add(self, data: pa.Buffer) -> range:
        with writing_to(self._shown):
            self._size += self._file.write(data)
            self._file.flush()
        return range(self._size - len(data), self._size)

    def read(self, span: range) -> pa.Buffer:
        with self._lock:
            self._file.seek(span.start)
            return pa.py_buffer(self._file.read(len(span)))


class SpooledTable:
    """A table on disk. Each reading of it streams from the first row."""

    def __init__(self, table: Table, schema: pa.Schema, file: _SpoolFile) -> None:
        self.table = table
        self.schema = schema
        self.num_rows = 0
        self._long_rows = self._long_bytes = 0  # of batches with long rows
        self._file = file
        self._spans: list[range] = []

    def add(self, batch: pa.RecordBatch) -> None:
        if not batch.schema.equals(self.schema):
            raise namesake_tables(self.table.name)
        if len(batch):
            self._spans.append(self._file.add(batch.serialize()))
            self.num_rows += len(batch)
            if (size := len(self._spans[-1])) > _LONG_ROW_BYTES * len(batch):
                self._long_rows += len(batch)
                self._long_bytes += size

    @property
    def long_row_bytes(self) -> int:
        """The mean size of its long rows, or 0 if they take little room together."""
        are_many = self._long_bytes > _MANY_LONG_ROWS_BYTES
        return self._long_bytes // self._long_rows if are_many else 0

    def batches(self, size: int = _CHUNK_BYTES) -> Iterator[pa.RecordBatch]:
        """Small ones are joined, up to about `size` bytes."""
        parts, held = [], 0
        for span in self._spans:
            parts.append(pa.ipc.read_record_batch(self._file.read(span), self.schema))
            held += len(span)
            if held >= size or span is self._spans[-1]:
                yield from pa.Table.from_batches(parts).combine_chunks().to_batches()
                parts, held = [], 0

    def reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, self.batches())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.reader().__arrow_c_stream__(requested_schema)


class TableSpool:
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._file = _SpoolFile()
        self.tables: dict[str, SpooledTable] = {}

    def write(self, table: Table, batch: pa.RecordBatch) -> None:
        if table.name not in self.tables:
            self.tables[table.name] = SpooledTable(table, batch.schema, self._file)
        self.tables[table.name].add(batch)


class SpooledDestination(TableSpool, ABC):
    """Keeps all rows in a temporary file and stores them at the end, so locks are brief."""

    def __init__(self) -> None:
        super().__init__()
        self.notices: list[str] = []
        self.pending_load: PendingLoad | None = None

    def history(self) -> list[HistoryEntry]:
        return []  # where nothing can be appended

    def record(self, load: PendingLoad) -> None:
        self.pending_load = load

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, /, *details: object) -> None:
        if failure is None and self.tables:  # there are none if all inputs were skipped
            self.store(self.tables)

    @abstractmethod
    def expect(self, names: Mapping[str, Table]) -> None: ...

    @abstractmethod
    def store(self, tables: Mapping[str, SpooledTable]) -> None:
        """Store all the tables, or none."""
