"""Which files a path, a folder or a glob stands for."""

import io
import os
import re
import stat
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from ..errors import ParseError
from .compression import decompressed
from .names import (
    ARCHIVE_EXTENSIONS,
    OPENING,
    has_extension,
    is_hidden,
    is_store_url,
    lacks_extension,
    opens_like,
    shown_url,
)
from .streams import read_error
from .tracking import TrackedInput


class NoInput(ParseError):
    """A folder, a pattern or an archive stands for no input."""


class FileFinder:
    """Finds the files of one pass over a source, each of them once."""

    def __init__(
        self,
        extensions: tuple[str, ...],
        is_output: Callable[[str], bool] | None = None,
    ) -> None:
        self.extensions = extensions
        self.is_output = is_output
        self.passed_over: dict[object, str] = {}  # the name of each, by its identity
        self.left_out = 0  # outputs, and what was reached again
        self._taken: set[object] = set()

    def files(self, path: str) -> Iterator[str]:
        if is_store_url(path):
            yield from self._objects(path)
            return
        try:
            status = os.stat(path)
        except PermissionError as error:
            raise read_error(path, error) from error
        except (OSError, ValueError):
            for match in _glob_matches(path):
                yield from self.files(match)
            return
        if stat.S_ISDIR(status.st_mode):
            yield from self._folder_files(path)
        elif self._is_output(path):
            self.passed_over[_identity(path)] = path
        elif self._take(path, status):
            yield path

    def _folder_files(self, folder: str) -> Iterator[str]:
        if not self._take(folder):
            return
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            raise read_error(folder, error) from error
        # A real path is too slow to find for every file.
        real_prefix = os.path.join(os.path.realpath(folder), "")
        for entry in entries:
            is_plain = entry.is_file(follow_symlinks=False)
            if self._is_output(
                entry.path, real_prefix + entry.name if is_plain else ""
            ):
                continue
            if entry.is_dir() and not is_hidden(entry.name):
                yield from self._folder_files(entry.path)
            elif self._is_input(entry.name, entry.path, entry.is_file()):
                if self._take(entry.path):
                    yield entry.path
            elif (identity := _identity(entry.path)) not in self._taken:
                self.passed_over.setdefault(identity, entry.path)

    def _objects(self, url: str) -> Iterator[str]:
        """Each is a `StorePath`, which is a str that also has `size` and `open`."""
        if not __name__.startswith("rowmill.runtime."):
            reason = "a generated module opens no URL: give it an open file"
            raise ParseError(shown_url(url), 0, "", reason)
        for found, below in import_module("rowmill.object_storage").find_objects(url):
            if below and self._is_output(found):
                continue
            is_seen = not any(map(is_hidden, below))
            if not below or (is_seen and self._is_input(below[-1], found, True)):
                if self._take(found):
                    yield found
            elif found not in self._taken:
                self.passed_over.setdefault(found, str(found))

    def _is_input(self, name: str, path: str, is_file: bool) -> bool:
        if is_hidden(name):
            return False
        if has_extension(name, self.extensions + ARCHIVE_EXTENSIONS):
            return True
        if not (lacks_extension(name) and is_file):
            return False
        try:
            with open_stored(path) as file:
                opening = decompressed(TrackedInput(path, file)).peek(OPENING)
        except (OSError, ValueError, ParseError):
            return True  # it may hold data, and reading it will report the fault
        return opens_like(opening, self.extensions)

    def _is_output(self, path: str, real_path: str = "") -> bool:
        if self.is_output and self.is_output(real_path or os.path.realpath(path)):
            self.left_out += 1
            return True
        return False

    def _take(self, path: str, status: os.stat_result | None = None) -> bool:
        """False if it was taken before, by whatever name."""
        identity = _identity(path, status)
        if identity in self._taken:
            self.left_out += 1
            return False
        self._taken.add(identity)
        self.passed_over.pop(identity, None)
        return True


def open_stored(path: Any) -> Any:
    """A file or an object that `FileFinder` has found, to read bytes from and seek in."""
    return path.open() if is_store_url(path) else io.FileIO(path)


def _identity(path: str, status: os.stat_result | None = None) -> object:
    """A value that is equal for all the names of one file."""
    try:
        status = status or os.stat(path)
    except OSError:
        return path
    if not status.st_ino:  # some network drives do not number their files
        return os.path.realpath(path)
    # A deleted file's number is soon given to a new one, which has another time.
    return status.st_dev, status.st_ino, status.st_mtime_ns


def _glob_matches(pattern: str) -> list[str]:
    import glob

    if pattern.lstrip("\ufeff \t\r\n").startswith("<") or "\n" in pattern:
        reason = "a str is taken as a path: pass a document as io.StringIO(text)"
        raise ParseError("<str>", 0, "", reason)
    if "\0" in pattern or not re.search(r"[*?[]", pattern):
        raise ParseError(pattern, 0, "", "no such file or folder")
    matches = glob.glob(pattern, recursive=True)
    if not matches:
        raise NoInput(pattern, 0, "", "no file matches this pattern")
    for match in matches:
        if not os.path.exists(match):
            raise ParseError(match, 0, "", "is a link to nothing")
    return sorted(matches, key=lambda match: match.split(os.sep))
