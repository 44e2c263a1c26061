"""A folder with a folder of Parquet parts for each table, all or nothing."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from glob import glob

from ..destinations.files.history import FolderTables, RecordedFolder, files_of
from ..destinations.files.parquet import ParquetFile
from ..destinations.history import (
    NESTED,
    DestinationTable,
    HistoryEntry,
    PendingLoad,
    entry_for,
    placed_as,
)
from ..runtime.errors import DestinationError
from ..runtime.outputs.folders import IfExists, TableFileNames, writing_to
from ..runtime.outputs.stages import folder_turn
from ..runtime.tables import Table
from .rounds import TaskOutput

PART = re.compile(r"part-\d+\.parquet")


class PartsFolder(RecordedFolder):
    """Only attempts that the driver was told of get in, so a retry duplicates nothing."""

    def __init__(self, folder: str, if_exists: IfExists) -> None:
        super().__init__(folder, if_exists)
        self.notices: list[str] = []  # complete after the exit
        self._placed: dict[str, DestinationTable] = {}
        self._load = HistoryEntry()

    @property
    def scratch(self) -> str:
        """Where attempts write. It goes at the end, with all that was not taken."""
        return os.path.join(self._stage, "attempts")

    def expect(self, tables: Sequence[str]) -> None:
        names = TableFileNames(ParquetFile.extension)
        for table in tables:
            self._parts_path(names.assign(table))
        with writing_to(self._shown):
            os.makedirs(self.scratch, exist_ok=True)
            # Attempts also write tables that only the data names.
            for name in glob("*" + ParquetFile.extension, root_dir=self._folder):
                self._guard(os.path.join(self._folder, name))

    def take(self, outputs: Sequence[TaskOutput]) -> dict[str, dict[int, str]]:
        """Move the parts into place. Returns them by table and split."""
        names = TableFileNames(ParquetFile.extension)
        folders: dict[str, str] = {}
        parts: dict[str, dict[int, str]] = {}
        for each in outputs:
            own_names, number = TableFileNames(ParquetFile.extension), each.split.number
            for table, about in each.summary.tables.items():
                file = os.path.join(each.folder, own_names.assign(table))
                if table not in folders:
                    folders[table] = self._parts_path(names.assign(table))
                    name = os.path.basename(folders[table])
                    self._placed[table] = placed_as(name, about)
                elif not each.summary.rows[table]:
                    continue
                part = os.path.join(folders[table], f"part-{number:07}.parquet")
                with writing_to(self._shown):
                    os.makedirs(folders[table], exist_ok=True)
                    os.rename(file, part)
                parts.setdefault(table, {})[number] = part
        return parts

    def record(
        self, tables: Mapping[str, Table], rows: Mapping[str, int], nested: bool = False
    ) -> None:
        """Which tables join to which, so that a later `replace` leaves no stale child."""
        self._load = replace(entry_for(tables, rows), settings=NESTED if nested else {})

    def _commit(self) -> None:
        with folder_turn(self._folder):
            if self._load.rows:
                stored_tables = FolderTables(self._folder, ParquetFile.extension)
                load = PendingLoad(self._load, self._if_exists)
                change = load.change(stored_tables, self._placed)
                stored_tables.stage(change, self)
                self.notices += change.notices
            super()._commit()

    def _parts_path(self, name: str) -> str:
        """Spark passes over a path that begins with an underscore, so that is escaped."""
        if name.startswith("_"):
            self.path_for(name)  # a load without Spark gives the table this name
            self.remove(name)
            name = f"%5F{name[1:]}"
        return self.path_for(name)

    def is_output(self, path: str) -> bool:
        return super().is_output(path) or super().is_output(os.path.dirname(path))

    def _check_kind(self, path: str, mode: int, shown: str) -> None:
        if not os.path.isdir(path) or os.path.islink(path):
            super()._check_kind(path, mode, shown)
        elif not all(map(PART.fullmatch, os.listdir(path))):
            raise DestinationError(f"{shown} is in the way, and holds other files")

    def _guard(self, old: str) -> None:
        for path in (old, *files_of(old)):
            super()._guard(path)

    def _keep_permissions(self, old: str, new: str) -> None:
        """Every part gets those of the old file that was the least open."""
        if files := files_of(old):
            strictest = min(files, key=lambda file: os.stat(file).st_mode & 0o077)
            for part in files_of(new):
                super()._keep_permissions(strictest, part)
        if os.path.isdir(old) and os.path.isdir(new):
            super()._keep_permissions(old, new)
