"""A file a table: batches are gathered, then encoded on another thread."""

import os
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import ClassVar, Protocol, Self
from urllib.parse import unquote

import pyarrow as pa

from ...runtime.errors import DestinationError, namesake_tables
from ...runtime.outputs.folders import IfExists, TableFileNames, writing_to
from ...runtime.outputs.stages import clear_abandoned_stages
from ...runtime.tables import Table
from ..fitting import marked_schema, with_comments
from ..history import HistoryEntry, PendingLoad, placed_as, remembered_loads
from ..locks import locked_folder
from .history import FolderTables, RecordedFolder, SingleParquetTable
from .parquet import ParquetFile
from .text import notices_of

# For all tables together. As much again may be with the encoder.
_MOST_WAITING_BYTES = 32 << 20
_ARRAY_OVERHEAD_BYTES = 600
_SMALL_BATCH_ROWS = 1024
_SMALL_BATCHES_TO_JOIN = 32


class TableFile(Protocol):
    """One table in one format."""

    extension: ClassVar[str]
    chunk_bytes: ClassVar[int]  # the bytes of rows to give it at a time

    def __init__(self, path: str, schema: pa.Schema) -> None: ...

    def write(self, rows: pa.Table) -> None:
        """It is called at least once, perhaps with no rows, and leaves nothing open."""

    def close(self, metadata: dict[bytes, bytes]) -> None:
        """Finish the file. Only a format that keeps a record of loads gets metadata."""


class _WaitingRows:
    """The rows of one table that wait for its file."""

    def __init__(self, table: Table, file: TableFile, schema: pa.Schema) -> None:
        self.table = table
        self.file = file
        self.schema = schema
        self.size = 0
        self._batches: list[pa.RecordBatch] = []
        self._small = 0  # how many batches at the end are small

    def add(self, batch: pa.RecordBatch) -> None:
        self._batches.append(batch)
        self.size += _memory_held(batch)
        self._small = self._small + 1 if len(batch) < _SMALL_BATCH_ROWS else 0
        if self._small == _SMALL_BATCHES_TO_JOIN:
            small = self._batches[-self._small :]
            joined = pa.Table.from_batches(small).combine_chunks().to_batches()
            self._batches[-self._small :] = joined
            self.size += sum(map(_memory_held, joined)) - sum(map(_memory_held, small))
            self._small = 0

    def take(self) -> pa.Table:
        rows = pa.Table.from_batches(self._batches, self.schema)
        self._batches, self.size, self._small = [], 0, 0
        return rows


def _memory_held(batch: pa.RecordBatch) -> int:
    overhead = _ARRAY_OVERHEAD_BYTES * batch.num_columns
    return int(batch.get_total_buffer_size() + overhead)


class TableFiles:
    """Which file of a folder each table has."""

    def __init__(self, target: str, extension: str, single_file: bool) -> None:
        self.folder, self._only = os.path.split(target) if single_file else (target, "")
        self._target = target
        self._extension = extension
        self._file_names = TableFileNames(extension)
        self._names: dict[str, str] = {}

    def with_stored(self) -> "TableFiles":
        """A copy in which the files that the folder has keep their tables."""
        files = TableFiles(self._target, self._extension, bool(self._only))
        for file in () if self._only else sorted(os.listdir(self.folder)):
            table = unquote(file.removesuffix(self._extension))
            if file.endswith(self._extension) and "~" not in file:
                files.name_of(table)
        return files

    def stored_tables(self) -> FolderTables | None:
        """None for a single text file, which has no room for a record of its loads."""
        if not self._only:
            return FolderTables(self.folder, self._extension)
        is_parquet = self._extension == ParquetFile.extension
        return SingleParquetTable(self.folder, self._only) if is_parquet else None

    def history(self) -> list[HistoryEntry]:
        stored_tables = self.stored_tables()
        if stored_tables is None or not os.path.isdir(stored_tables.folder):
            return []
        with locked_folder(stored_tables.folder):
            # Here too, since a load that finds nothing new makes no commit.
            clear_abandoned_stages(os.path.realpath(stored_tables.folder))
            return remembered_loads(stored_tables)

    def name_of(self, table: str) -> str:
        if table not in self._names:
            if self._only and self._names:
                raise DestinationError(
                    f"{self._target} can hold one table, not both "
                    f"{next(iter(self._names))!r} and {table!r}: give a folder, "
                    f"with --format {self._extension[1:]}"
                )
            self._names[table] = self._only or self._file_names.assign(table)
        return self._names[table]


class FolderDestination:
    """Writes new files as the rows come, and moves them into the folder at the end."""

    def __init__(
        self,
        target: str,
        if_exists: IfExists,
        single_file: bool,
        file_class: type[TableFile],
    ) -> None:
        self.notices: list[str] = []
        self._target = target
        self._file_class = file_class
        self._files = TableFiles(target, file_class.extension, single_file)
        self._folder = RecordedFolder(self._files.folder, if_exists)
        self._pending_load: PendingLoad | None = None
        self._tables: dict[str, _WaitingRows] = {}
        self._waiting_bytes = 0
        self._encoder = ThreadPoolExecutor(1, "rowmill-encoder")
        self._encoding: Future[None] | None = None

    def __enter__(self) -> Self:
        self._folder.__enter__()
        return self

    def __exit__(self, failure: object, /, *details: object) -> None:
        with ExitStack() as turn, ExitStack() as commit:
            commit.push(lambda late, *_: self._folder.__exit__(failure or late))
            with self._encoder:
                if failure is None:
                    self._finish_files(turn)

    def history(self) -> list[HistoryEntry]:
        return self._files.history()

    def record(self, load: PendingLoad) -> None:
        self._pending_load = load

    def expect(self, names: Iterable[str]) -> None:
        for name in names:
            self._path_of(name)

    def write(self, table: Table, batch: pa.RecordBatch) -> None:
        waiting = self._tables.get(table.name)
        if waiting is None:
            schema = with_comments(table, marked_schema(table, batch.schema))
            file = self._file_class(self._path_of(table.name), schema)
            waiting = self._tables[table.name] = _WaitingRows(table, file, schema)
        elif not batch.schema.equals(waiting.schema):
            raise namesake_tables(table.name)
        if not len(batch):
            return
        self._waiting_bytes -= waiting.size
        waiting.add(batch)
        self._waiting_bytes += waiting.size
        if waiting.size >= self._file_class.chunk_bytes:
            self._encode([waiting])
        elif self._waiting_bytes > _MOST_WAITING_BYTES:
            self._encode(self._largest_tables())

    def restart(self) -> None:
        self._await_encoder()
        self._tables.clear()
        self._waiting_bytes = 0
        self._folder.restart()

    def _path_of(self, name: str) -> str:
        return self._folder.path_for(self._files.name_of(name))

    def _largest_tables(self) -> list[_WaitingRows]:
        """The fewest tables that hold half of what is waiting."""
        by_size = sorted(self._tables.values(), key=lambda waiting: waiting.size)
        largest, size = [], 0
        while size < self._waiting_bytes // 2:
            largest.append(by_size.pop())
            size += largest[-1].size
        return largest

    def _encode(self, tables: list[_WaitingRows]) -> None:
        self._await_encoder()
        self._waiting_bytes -= sum(waiting.size for waiting in tables)
        work = [(waiting.file, waiting.take()) for waiting in tables]
        self._encoding = self._encoder.submit(_write_each, work)

    def _await_encoder(self) -> None:
        if self._encoding:
            with writing_to(self._target):
                self._encoding.result()

    def _finish_files(self, turn: ExitStack) -> None:
        """If there is a load to record, the folder stays locked until `turn` ends."""
        tables, metadata = list(self._tables.values()), {}
        self._encode(tables)
        self._await_encoder()
        self.notices += notices_of(waiting.file for waiting in tables)
        if self._pending_load and (stored_tables := self._files.stored_tables()):
            turn.enter_context(locked_folder(stored_tables.folder))
            placed = {
                name: placed_as(self._files.name_of(name), waiting.table)
                for name, waiting in self._tables.items()
            }
            change = self._pending_load.change(stored_tables, placed)
            metadata = stored_tables.stage(change, self._folder)
            self.notices += change.notices
        with writing_to(self._target):
            for waiting in tables:
                waiting.file.close(metadata)


def _write_each(work: list[tuple[TableFile, pa.Table]]) -> None:
    while work:  # each table's rows are freed once they are written
        file, rows = work.pop()
        file.write(rows)
