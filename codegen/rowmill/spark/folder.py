"""A folder with a folder of Parquet parts for each table, all or nothing."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from typing import Self
from urllib.parse import unquote

import pyarrow as pa

from ..destinations.files.history import FolderTables, json_of
from ..destinations.files.parquet import ParquetFile
from ..destinations.files.store_folder import PART
from ..destinations.history import (
    DestinationTable,
    HistoryEntry,
    PendingLoad,
    placed_as,
    remembered_loads,
)
from ..runtime.errors import DestinationError
from ..runtime.inputs.names import is_store_url
from ..runtime.outputs.folders import IfExists, TableFileNames
from ..runtime.tables import Table
from .places import DiskParts, StoreParts, path_below
from .rounds import TaskOutput
from .splits import require_columns

EXTENSION = ParquetFile.extension


class TablesInParts(FolderTables):
    def largest(self, table: str, column: str) -> int:
        """No key need be read: new ones follow from the numbers of the new parts."""
        return 0


class PartsFolder:
    """Only attempts that the driver was told of get in, so a retry duplicates nothing."""

    def __init__(self, folder: str, if_exists: IfExists) -> None:
        kind = StoreParts if is_store_url(folder) else DiskParts
        self._place: StoreParts | DiskParts = kind(folder, if_exists)
        self.scratch: str = self._place.scratch
        self.notices: list[str] = []  # complete after the exit
        self.stored_schemas: dict[str, pa.Schema] = {}  # of tables to append to
        self._is_append = if_exists == "append"
        self._file_names = TableFileNames(EXTENSION)
        self._names: dict[str, str] = {}  # of each table's folder
        self._kept: dict[str, dict[int, str]] = {}  # parts, by folder and number
        self._placed: dict[str, DestinationTable] = {}
        self._history: list[HistoryEntry] = []
        self._pending_load: PendingLoad | None = None

    def __enter__(self) -> Self:
        self._place.__enter__()
        return self

    def __exit__(self, failure: object, /, *details: object) -> None:
        load = self._pending_load
        if failure or not load:
            return self._place.__exit__(failure or "there is nothing to store")
        with ExitStack() as turn, ExitStack() as commit:
            commit.push(lambda late, *_: self._place.__exit__(late))
            turn.enter_context(self._place.turn())
            self._stage_change(load)

    def _stored_tables(self) -> FolderTables:
        return TablesInParts(self._place.folder, EXTENSION, self._place.files)

    def history(self) -> list[HistoryEntry]:
        """For an append, it also notes the parts that these loads have left."""
        with self._place.turn():
            stored = self._stored_tables()
            self._history = remembered_loads(stored)
            for name in sorted(stored.tables) if self._is_append else ():
                self._note_stored(stored, name)
        return self._history

    def _note_stored(self, stored: FolderTables, name: str) -> None:
        parts = {
            p: PART.fullmatch(p.partition("/")[2]) for p in stored.files.parts(name)
        }
        if numbered := {int(found[1]): p for p, found in parts.items() if found}:
            self._kept[name] = numbered
            if "~" not in name:  # such a name does not tell its table
                table = unquote(name.removesuffix(EXTENSION))
                self._file_names.assign(table)
                self._names[table] = name
                self._read_schema(table)

    def _read_schema(self, table: str) -> None:
        name = self._names[table]
        try:
            footer = self._stored_tables().footer(name)
        except (OSError, pa.ArrowException) as error:
            raise DestinationError(f"cannot append to {name}: {error}") from None
        self.stored_schemas[table] = footer.schema.to_arrow_schema()

    def record(self, load: PendingLoad) -> None:
        self._pending_load = load

    @property
    def first_number(self) -> int:
        """Of the first split. It follows all stored parts, so that keys stay unique."""
        return 1 + max(map(max, self._kept.values()), default=-1)

    def check_earlier_tables(self, descriptors: Collection[str]) -> None:
        """Raises unless the tables that these descriptors made can take an append."""
        for load in self._history:
            for name in load.rows if load.descriptor in descriptors else ():
                self._check_place(name)

    def expect(self, tables: Mapping[str, Table]) -> None:
        for name, table in tables.items():
            if self._folder_name(name) in self._kept:
                self._read_schema(name)
                require_columns(name, table.columns, self.stored_schemas[name])
        self._place.prepare()

    def _folder_name(self, table: str) -> str:
        """Spark passes over a path that begins with an underscore, so that is escaped."""
        if table not in self._names:
            name = self._file_names.assign(table)
            if name.startswith("_"):
                self._check_place(name)  # a load without Spark gives it this name
                self._place.remove(name)
                name = f"%5F{name[1:]}"
            self._names[table] = name
        self._check_place(self._names[table])
        return self._names[table]

    def _check_place(self, name: str) -> None:
        self._place.check_place(name)
        if self._is_append and self._place.files.parts(name) == [name]:
            raise DestinationError(
                f"cannot append to {path_below(self._place.folder, name)} with --spark:"
                " it is one file, and no folder of parts; append without --spark"
            )

    def take(self, outputs: Sequence[TaskOutput]) -> None:
        """Add their files to the commit. Only a table's first part may be empty."""
        for each in outputs:
            part = f"part-{each.split.number:07}{EXTENSION}"
            for table, about in each.summary.tables.items():
                is_first = table not in self._placed and not self.stored_parts(table)
                name = self._names[table]
                self._placed[table] = placed_as(name, about)
                if each.summary.rows[table] or is_first:
                    self._place.add_part(name, part, each.files[table])

    def stored_parts(self, table: str) -> dict[int, str]:
        """Those that an append keeps, by their numbers."""
        parts = self._kept.get(self._folder_name(table), {})
        if parts and table not in self.stored_schemas:
            raise DestinationError(
                f"cannot append to {self._names[table]} with --spark: the data names"
                " this table, and its name had to be shortened or made unique"
            )
        return {n: path_below(self._place.folder, part) for n, part in parts.items()}

    def _stage_change(self, load: PendingLoad) -> None:
        place, stored = self._place, self._stored_tables()
        if self._is_append and remembered_loads(stored) != self._history:
            raise DestinationError(
                f"another load has changed {place.folder} meanwhile, so nothing is"
                " stored: run this one again"
            )
        change = load.change(stored, self._placed)
        for name in change.obsolete:
            place.remove(name)
        for name, parts in self._kept.items():
            place.keep_parts(name, parts.values())
        place.add_record(stored.record_name, json_of(change.loads))
        self.notices += change.notices
