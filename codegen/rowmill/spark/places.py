"""Where the folders of parts are kept: on a shared disk, or in an object store."""

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from glob import glob
from tempfile import TemporaryDirectory

from ..destinations.files.history import LocalFiles, RecordedFolder, files_of
from ..destinations.files.parquet import ParquetFile
from ..destinations.files.store_folder import PART, StoreFolder, upload
from ..destinations.locks import locked_folder
from ..object_storage import StorePath
from ..runtime.errors import DestinationError
from ..runtime.outputs.folders import IfExists, append_to_file, writing_to


def path_below(folder: str, name: str) -> str:
    if isinstance(folder, StorePath):
        return folder.child(name)
    return os.path.join(folder, name)


class DiskParts(RecordedFolder):
    """A table's folder is exchanged whole, so one that is appended to gets links."""

    def __init__(self, folder: str, if_exists: IfExists) -> None:
        super().__init__(folder, if_exists)
        self.folder, self.files = self._folder, LocalFiles(self._folder)
        # Where attempts write. It goes at the end, with all that was not taken.
        self.scratch = os.path.join(self._stage, "attempts")

    def turn(self) -> AbstractContextManager[None]:
        return locked_folder(self._folder)

    def prepare(self) -> None:
        with writing_to(self._shown):
            os.makedirs(self.scratch, exist_ok=True)
            # Attempts also write tables that only the data names.
            for name in glob("*" + ParquetFile.extension, root_dir=self._folder):
                self._guard(os.path.join(self._folder, name))

    def check_place(self, table: str) -> None:
        self.path_for(table)

    def add_part(self, table: str, name: str, file: str) -> None:
        part = os.path.join(self._new, table, name)
        with writing_to(self._shown):
            os.makedirs(os.path.dirname(part), exist_ok=True)
            os.rename(file, part)

    def keep_parts(self, table: str, parts: Iterable[str]) -> None:
        if not os.path.isdir(os.path.join(self._new, table)):
            return  # it has no new part, and stays as it is
        for part in parts:
            old, new = os.path.join(self._folder, part), os.path.join(self._new, part)
            try:
                os.link(old, new)
            except OSError:  # some file systems have no links
                with writing_to(self._shown):
                    shutil.copy(old, new)

    def add_record(self, name: str, content: bytes) -> None:
        with writing_to(self._shown):
            append_to_file(self.path_for(name), content)

    def _check_kind(self, path: str, mode: int, shown: str) -> None:
        if not stat.S_ISDIR(mode):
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
                if not os.path.samefile(strictest, part):
                    super()._keep_permissions(strictest, part)
        if os.path.isdir(old) and os.path.isdir(new):
            super()._keep_permissions(old, new)


class StoreParts(StoreFolder):
    """It has the methods of `DiskParts`. The store copies each part at the commit."""

    def __init__(self, url: str, if_exists: IfExists) -> None:
        super().__init__(url, if_exists, single_file=False)
        self.folder, self.files, self.scratch = self.place, self, self.stage
        self._staged: dict[str, str] = {}
        self._removed: set[str] = set()

    def __exit__(self, failure: object = None, *details: object) -> None:
        try:
            if failure is None:
                self.commit(self._staged, self._removed)
        finally:
            super().__exit__()

    def turn(self) -> AbstractContextManager[None]:
        return nullcontext()

    def prepare(self) -> None:
        """A store has no folders to make."""

    def remove(self, table: str) -> None:
        self._removed.add(table)

    def add_part(self, table: str, name: str, file: str) -> None:
        self._staged[f"{table}/{name}"] = file.removeprefix(f"{self.stage}/")
        self.remove(table)

    def keep_parts(self, table: str, parts: Iterable[str]) -> None:
        self._removed.discard(table)

    def add_record(self, name: str, content: bytes) -> None:
        with writing_to("a temporary folder"), TemporaryDirectory() as folder:
            append_to_file(file := os.path.join(folder, name), content)
            upload(file, self.stage.child(name))
        self._staged[name] = name
