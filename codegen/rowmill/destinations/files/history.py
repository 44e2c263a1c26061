"""The record of loads as JSON: in a file beside a folder's tables, or in a Parquet file."""

import csv
import json
import os
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...runtime.errors import DestinationError
from ...runtime.outputs.folders import StagedFolder, append_to_file, writing_to
from ..history import (
    PARENT_COLUMN,
    RECORD_FORMAT,
    RECORD_PREFIX,
    HistoryChange,
    HistoryEntry,
    StoredInput,
    check_format,
    reading_record,
)
from .parquet import ParquetFile

_METADATA_KEY = RECORD_PREFIX.encode()
_RECORD_EXTENSION = ".loads"  # which no reader of tables looks for


class RecordedFolder(StagedFolder):
    """The record of loads is written anew, also where no table may be replaced."""

    def _check_place(self, name: str) -> bool:
        if name.endswith(_RECORD_EXTENSION):
            return os.path.isfile(os.path.join(self._folder, name))
        return super()._check_place(name)


class FolderFiles(Protocol):
    """The files of a folder, on a disk or in an object store. Names begin at the folder."""

    def names(self) -> Collection[str]: ...

    def parts(self, table: str) -> list[str]:
        """The table's one file, or the parts in its folder; none if it is missing."""

    def opened(self, name: str) -> AbstractContextManager[Any]: ...


class LocalFiles:
    def __init__(self, folder: str) -> None:
        self.folder = os.path.abspath(folder)

    def names(self) -> Collection[str]:
        with suppress(FileNotFoundError, NotADirectoryError):
            return os.listdir(self.folder)
        return ()

    def parts(self, table: str) -> list[str]:
        if os.path.isdir(path := os.path.join(self.folder, table)):
            return [f"{table}/{name}" for name in os.listdir(path)]
        return [table] if os.path.isfile(path) else []

    def opened(self, name: str) -> Any:
        return pa.OSFile(os.fsencode(os.path.join(self.folder, name)))


class FolderTables:
    """The files of one format in a folder. Each format has a record of its own."""

    def __init__(
        self, folder: str, extension: str, files: FolderFiles | None = None
    ) -> None:
        self.folder = folder or os.curdir
        self.files = files or LocalFiles(self.folder)
        self.extension = extension
        self.record_name = RECORD_PREFIX + extension + _RECORD_EXTENSION

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    @cached_property
    def tables(self) -> Collection[str]:
        return {name for name in self.files.names() if name.endswith(self.extension)}

    def recorded_loads(self) -> list[HistoryEntry]:
        name = self.record_name
        with (
            suppress(FileNotFoundError, NotADirectoryError),
            self.files.opened(name) as file,
        ):
            return _loads_from(file.read(), self.path(name))
        return []

    def columns(self, table: str) -> Collection[str]:
        """A file that is no table, such as one that the user keeps there, has none."""
        with suppress(OSError, ValueError, TypeError, csv.Error):
            if self.extension == ParquetFile.extension:
                return list(self.footer(table).schema.to_arrow_schema().names)
            with open(self.path(table), encoding="utf-8", newline="") as file:
                if self.extension == ".csv":
                    return next(csv.reader(file), [])
                return list(json.loads(file.readline()))
        return ()

    def footer(self, table: str) -> pq.FileMetaData:
        """Of a table that Spark wrote, that of its last part."""
        with self.files.opened(max(self.files.parts(table), default=table)) as file:
            return pq.read_metadata(file)

    def has_rows(self, table: str) -> bool:
        if self.extension != ParquetFile.extension:
            return True  # text is never appended to, so none of its inputs is skipped
        with suppress(pa.ArrowException, OSError):
            return bool(self.footer(table).num_rows > self.foreign_rows(table))
        return False

    def largest(self, table: str, column: str) -> int:
        """Only Parquet files are appended to, so the table is one, or Spark's parts."""
        largest = 0
        for part in self.files.parts(table):
            with self.files.opened(part) as file:
                for batch in pq.ParquetFile(file).iter_batches(columns=[column]):
                    if pa.types.is_integer(batch[0].type):
                        largest = max(largest, pc.max(batch[0]).as_py() or 0)
        return largest

    def foreign_rows(self, table: str) -> int:
        """The rows of loads that named this file, and not the folder, as their output."""
        loads = SingleParquetTable(self.folder, table, self.files).recorded_loads()
        return sum(load.rows[table] for load in loads)

    def possible_parents(self, table: str, recorded: Collection[str]) -> set[str]:
        """A child is usually named after its parent. Else any outermost table may be it."""
        if PARENT_COLUMN not in self.columns(table):
            return set()
        stems = {name: name.removesuffix(self.extension) for name in self.tables}
        if named := [n for n, stem in stems.items() if table.startswith(f"{stem}_")]:
            return {max(named, key=len)}
        return self.outermost.difference(recorded) or self.outermost

    @cached_property
    def outermost(self) -> set[str]:
        columns = {name: self.columns(name) for name in self.tables}
        return {n for n, own in columns.items() if own and PARENT_COLUMN not in own}

    def stage(
        self, change: HistoryChange, staged: RecordedFolder
    ) -> dict[bytes, bytes]:
        """Add the change to a commit. Returns metadata that the table's file must get."""
        for name in change.obsolete:
            staged.remove(name)
        with writing_to(self.folder):
            append_to_file(staged.path_for(self.record_name), json_of(change.loads))
        return {}


class SingleParquetTable(FolderTables):
    """A single Parquet file, which has the record in its metadata."""

    def __init__(
        self, folder: str, name: str, files: FolderFiles | None = None
    ) -> None:
        super().__init__(folder, ParquetFile.extension, files)
        self.name = name

    @cached_property
    def tables(self) -> Collection[str]:
        return [self.name] if self.files.parts(self.name) == [self.name] else []

    def recorded_loads(self) -> list[HistoryEntry]:
        metadata: dict[bytes, bytes] = {}
        with suppress(pa.ArrowException, OSError):  # an append will report it
            metadata = (self.tables and self.footer(self.name).metadata) or {}
        if _METADATA_KEY not in metadata:
            return []
        # The file may have had another name when it was written.
        name, loads = self.name, _loads_from(
            metadata[_METADATA_KEY], self.path(self.name)
        )
        return [
            replace(
                load,
                rows={name: sum(load.rows.values())},
                joins={name: {}},
                keys=dict(zip([name], load.keys.values(), strict=False)),
            )
            for load in loads
        ]

    def foreign_rows(self, table: str) -> int:
        return 0

    def stage(
        self, change: HistoryChange, staged: RecordedFolder
    ) -> dict[bytes, bytes]:
        return {_METADATA_KEY: json_of(change.loads)}


def refuse_parts(files: FolderFiles, table: str, shown: str) -> None:
    """Without Spark, only a table that is one file takes an append or a merge."""
    if files.parts(table) not in ([], [table]):
        raise DestinationError(
            f"{shown} is a folder of parts, which takes only --if-exists append"
            " or replace, with --spark"
        )


def files_of(table: str) -> list[str]:
    """A table is one file, or a folder of parts."""
    if not os.path.isdir(table):
        return [table]
    return [os.path.join(table, name) for name in os.listdir(table)]


def json_of(loads: list[HistoryEntry]) -> bytes:
    entries = [
        vars(load) | {"inputs": [input._asdict() for input in load.inputs]}
        for load in loads
    ]
    record = {"format": RECORD_FORMAT, "loads": entries}
    return json.dumps(record).encode() + b"\n"


def _loads_from(text: bytes, where: str) -> list[HistoryEntry]:
    with reading_record(where):
        record = json.loads(text)
        check_format(record["format"], where)
        return [
            HistoryEntry(
                **load | {"inputs": tuple(StoredInput(**i) for i in load["inputs"])}
            )
            for load in record["loads"]
        ]
