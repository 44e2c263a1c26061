"""Parquet in an object store: the files are written to a temporary folder, and uploaded."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import Self

import pyarrow as pa

from ...runtime.errors import DestinationError
from ...runtime.outputs.folders import IfExists, append_to_file, writing_to
from ...runtime.tables import Table
from ..base import Destination
from ..history import HistoryEntry, PendingLoad, placed_as, remembered_loads
from .folder import TableFiles
from .history import FolderTables, SingleParquetTable, json_of, refuse_parts
from .parquet import ParquetFile
from .store_folder import StoreFolder, upload


class StoreDestination:
    """An append or a merge first downloads the stored tables, and works on those."""

    def __init__(
        self,
        url: str,
        if_exists: IfExists,
        single_file: bool,
        open_local: Callable[[str], Destination],
    ) -> None:
        self.notices: list[str] = []
        self._folder = StoreFolder(url, if_exists, single_file)
        self._keeps_rows = if_exists in ("append", "merge")
        self._open_local = open_local
        self._tables: dict[str, Table] = {}
        self._pending_load: PendingLoad | None = None

    def __enter__(self) -> Self:
        folder = self._folder
        with ExitStack() as cleanup:
            cleanup.enter_context(folder)
            with writing_to("a temporary folder"):
                temporary = cleanup.enter_context(TemporaryDirectory(prefix="rowmill-"))
            self._copies = os.path.realpath(temporary)
            target = os.path.join(self._copies, folder.only)
            self._files = TableFiles(target, ParquetFile.extension, bool(folder.only))
            self._local = self._open_local(target).__enter__()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, failure: object, /, *details: object) -> None:
        with self._cleanup, self._with_urls_in_errors():
            with ExitStack() as local:
                local.push(lambda late, *_: self._local.__exit__(failure or late))
                if failure is None and self._pending_load and self._keeps_rows:
                    self._folder.download(self._copies)
                downloaded = self._local_files()
            self.notices += self._local.notices
            if failure is None and self._tables:
                self._publish(downloaded)

    @contextmanager
    def _with_urls_in_errors(self) -> Iterator[None]:
        try:
            yield
        except DestinationError as error:
            if error.__cause__ and isinstance(error.__cause__, OSError):
                raise  # it is the temporary folder that has failed
            reason = str(error).replace(self._copies, self._folder.place)
            raise DestinationError(reason) from None

    def _stored_tables(self) -> FolderTables:
        folder = self._folder
        if folder.only:
            return SingleParquetTable(folder.place, folder.only, folder)
        return FolderTables(folder.place, ParquetFile.extension, folder)

    def history(self) -> list[HistoryEntry]:
        return remembered_loads(self._stored_tables())

    def record(self, load: PendingLoad) -> None:
        self._pending_load = load
        if self._keeps_rows or self._folder.only:  # the local files have the record
            self._local.record(load)

    def expect(self, names: Mapping[str, Table]) -> None:
        with self._with_urls_in_errors():
            for name in names:
                folder, file = self._folder, self._files.name_of(name)
                folder.check_place(file)
                if self._keeps_rows:
                    refuse_parts(folder, file, folder.place.child(file))
            self._local.expect(names)

    def write(self, table: Table, batch: pa.RecordBatch) -> None:
        if table.name not in self._tables:
            self.expect({table.name: table})
            self._tables[table.name] = table
        self._local.write(table, batch)

    def restart(self) -> None:
        self._tables.clear()
        self._local.restart()

    def _local_files(self) -> dict[str, object]:
        """Each with a value that changes when the file is written anew."""
        files = (entry for entry in os.scandir(self._copies) if entry.is_file())
        return {file.name: (file.inode(), file.stat().st_mtime_ns) for file in files}

    def _publish(self, downloaded: Mapping[str, object]) -> None:
        folder, obsolete = self._folder, []
        if self._pending_load and not (self._keeps_rows or folder.only):
            obsolete = self._write_record(self._pending_load)
        files = self._local_files()
        written = [name for name in files if files[name] != downloaded.get(name)]
        for name in written:
            upload(os.path.join(self._copies, name), folder.stage.child(name))
        folder.commit({name: name for name in written}, [*written, *obsolete])

    def _write_record(self, load: PendingLoad) -> list[str]:
        """Returns the stored tables that must go."""
        stored, name_of = self._stored_tables(), self._files.name_of
        placed = {n: placed_as(name_of(n), table) for n, table in self._tables.items()}
        change = load.change(stored, placed)
        self.notices += change.notices
        record = os.path.join(self._copies, stored.record_name)
        with writing_to(record):
            append_to_file(record, json_of(change.loads))
        return change.obsolete
