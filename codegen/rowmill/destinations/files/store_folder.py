"""Tables under a prefix in an object store, which cannot change several objects at once.

New objects go to a hidden stage. A commit writes a list of its steps, removes `_SUCCESS`,
does the steps, and writes `_SUCCESS` last. If it is killed, the next load does them again.
"""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, Self

import pyarrow as pa
from pyarrow.fs import FileType

from ...object_storage import StorePath, library_errors
from ...runtime.errors import DestinationError
from ...runtime.inputs.names import shown_url
from ...runtime.outputs.folders import IfExists
from ...runtime.outputs.stages import WRITING_STAGE
from ..history import RECORD_PREFIX
from .parquet import ParquetFile

SUCCESS = "_SUCCESS"
COMMIT_STEPS = f"{WRITING_STAGE}commit"
PART = re.compile(r"part-(\d+)\.parquet")
LARGEST_COPY_BYTES = 5 * 10**9  # that S3 makes by itself in one request
TRANSFER_BYTES = 8 << 20
TRANSFERS_AT_ONCE = 8


@contextmanager
def writing_to_store(url: str) -> Iterator[None]:
    try:
        with library_errors():
            yield
    except OSError as error:
        raise DestinationError(f"cannot write {shown_url(url)}: {error}") from None


def _write(place: StorePath, content: Any) -> None:
    """A failure may leave a part of the content there."""
    if place.filesystem.type_name == "hdfs":  # the others have no real folders
        place.filesystem.create_dir(place.parent().path)
    with place.filesystem.open_output_stream(place.path, compression=None) as stream:
        shutil.copyfileobj(content, stream, TRANSFER_BYTES)


def upload(file: str, place: StorePath) -> None:
    with writing_to_store(place), open(file, "rb") as content:
        _write(place, content)


def _copy(source: StorePath, place: StorePath) -> None:
    store = source.filesystem
    is_small = store.get_file_info(source.path).size <= LARGEST_COPY_BYTES
    if is_small and store.type_name != "hdfs":
        store.copy_file(source.path, place.path)
    else:
        with source.open() as content:
            _write(place, content)


def _remove(place: StorePath) -> None:
    store = place.filesystem
    kind = store.get_file_info(place.path).type
    if kind != FileType.NotFound:
        (store.delete_file if kind == FileType.File else store.delete_dir)(place.path)


def _for_each(work: Callable[[str], object], names: Iterable[str]) -> None:
    with ThreadPoolExecutor(TRANSFERS_AT_ONCE) as threads:
        list(threads.map(work, names))


class StoreFolder:
    """The Parquet tables under a URL as they were on entry, and a way to change them."""

    def __init__(self, url: str, if_exists: IfExists, single_file: bool) -> None:
        self._if_exists = if_exists
        with writing_to_store(url):
            place = StorePath.of(url)
        self.place = place.parent() if single_file else place
        self.only = place.rpartition("/")[2] if single_file else ""
        self._stage_name = WRITING_STAGE + os.urandom(6).hex()
        self.stage = self.place.child(self._stage_name)
        self._is_stage_needed = False

    def __enter__(self) -> Self:
        with writing_to_store(self.place):
            self.place.require_bucket()
            if not self.only and self._info(COMMIT_STEPS).is_file:
                self._finish_commit()
            self._objects = self._listed_objects()
        return self

    def __exit__(self, *details: object) -> None:
        if not self._is_stage_needed:
            with suppress(OSError):  # a later commit removes it
                _remove(self.stage)

    def _info(self, name: str) -> Any:
        return self.place.filesystem.get_file_info(self.place.child(name).path)

    def _listed_objects(self) -> dict[str, object]:
        """The size and time of the record of loads, and of each table or part."""
        if self.only:
            entries = {self.only: self._info(self.only)}
        else:
            entries = self.place.listing(recursive=False)
        objects = {}
        for name, info in entries.items():
            is_table = name.endswith(ParquetFile.extension) or name == self.only
            if info.is_file and (is_table or name.startswith(f"{RECORD_PREFIX}.")):
                objects[name] = info
            elif is_table and info.type == FileType.Directory:
                parts = self.place.child(name).listing(recursive=True)
                objects |= {f"{name}/{n}": i for n, i in parts.items() if i.is_file}
        return {name: (info.size, info.mtime_ns) for name, info in objects.items()}

    def names(self) -> set[str]:
        return {name.partition("/")[0] for name in self._objects}

    def parts(self, table: str) -> list[str]:
        return [name for name in self._objects if name.partition("/")[0] == table]

    @contextmanager
    def opened(self, name: str) -> Iterator[pa.NativeFile]:
        """A failed request raises DestinationError, so that it passes for no empty table."""
        if name not in self._objects:
            raise FileNotFoundError(name)
        place = self.place.child(name)
        try:
            with place.filesystem.open_input_file(place.path) as file:
                yield file
        except OSError as error:
            raise DestinationError(f"cannot read {place}: {error}") from None

    def download(self, folder: str) -> None:
        def download_one(name: str) -> None:
            path = os.path.join(folder, *_steps_of(name))
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with self.place.child(name).open() as content, open(path, "wb") as file:
                shutil.copyfileobj(content, file, TRANSFER_BYTES)

        with writing_to_store(self.place):
            _for_each(download_one, self._objects)

    def check_place(self, table: str) -> None:
        """Raises if something has this name that may not be replaced."""
        shown, parts = self.place.child(table), self.parts(table)
        if parts and self._if_exists == "fail":
            raise DestinationError(
                f"{shown} already exists: pass --if-exists replace, or write elsewhere"
            )
        if not all(n == table or PART.fullmatch(n.partition("/")[2]) for n in parts):
            raise DestinationError(f"{shown} is in the way, and holds other files")

    def commit(self, staged: Mapping[str, str], removed: Iterable[str]) -> None:
        """`staged` has the name in the stage of each new object. `removed` are tables."""
        with writing_to_store(self.place):
            if self._listed_objects() != self._objects:
                raise DestinationError(
                    f"another load has changed {self.place} meanwhile, so nothing is"
                    " stored: run this one again"
                )
            if self.only:  # one object changes at once
                _copy(self.stage.child(staged[self.only]), self.place.child(self.only))
                return
            steps = {
                "remove": sorted(self.names().intersection(removed)),
                "copy": {n: f"{self._stage_name}/{own}" for n, own in staged.items()},
            }
            _write(
                self.stage.child("steps"), pa.BufferReader(json.dumps(steps).encode())
            )
        self._is_stage_needed = True
        try:
            with writing_to_store(self.place):
                _copy(self.stage.child("steps"), self.place.child(COMMIT_STEPS))
                self._finish_commit()
        except DestinationError as error:
            raise DestinationError(
                f"{error}. If {SUCCESS} is missing there, the tables are incomplete until"
                " the next load into them, which first finishes this one"
            ) from None

    def _finish_commit(self) -> None:
        """It may be repeated, since the stage stays until the list of steps is gone."""
        child = self.place.child
        with child(COMMIT_STEPS).open() as file:
            try:
                steps = json.load(file)
                removed, copied = list(steps["remove"]), dict(steps["copy"])
                for name in (*removed, *copied, *copied.values()):
                    _steps_of(name)
            except (ValueError, TypeError, KeyError, AttributeError):
                raise OSError(f"its {COMMIT_STEPS} is damaged") from None
        _remove(child(SUCCESS))
        _for_each(lambda name: _remove(child(name)), removed)
        _for_each(lambda name: _copy(child(copied[name]), child(name)), copied)
        _write(child(SUCCESS), pa.BufferReader(b""))
        _remove(child(COMMIT_STEPS))
        # Any other stage is of a load that can no longer commit.
        with suppress(OSError):
            for name in self.place.listing(recursive=False):
                is_stage = re.fullmatch(re.escape(WRITING_STAGE) + "[0-9a-f]{12}", name)
                if is_stage:
                    _remove(child(name))


def _steps_of(name: str) -> list[str]:
    """A name that comes from the store must not lead out of its folder."""
    steps = re.split(r"[/\\]", name)
    if {"", ".", ".."}.intersection(steps):
        raise OSError(f"{name!r} is no name for a table's file")
    return steps
