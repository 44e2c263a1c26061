"""Objects in S3, Google Cloud Storage, Azure and HDFS, through `pyarrow.fs`.

The library finds credentials, pages its listings and retries its requests.
"""

from __future__ import annotations

import io
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any

from .extras import require
from .runtime.errors import ParseError
from .runtime.inputs.files import NoInput
from .runtime.inputs.names import has_password, is_hidden, shown_url
from .runtime.inputs.streams import read_error

# A read after a seek fetches little. Each that follows on from it fetches twice as much.
FIRST_FETCH_BYTES = 1 << 20
LARGEST_FETCH_BYTES = 16 << 20
WILDCARD = re.compile(r"[*[]")  # a ? begins a URL's options


class StorePath(str):
    """A place in a store. As text it is a URL without options, which messages may show.

    It is pickled with its endpoint and without credentials.
    """

    filesystem: Any
    path: str  # as the file system names it
    # Of an object that a listing has found.
    size: int | None = None
    mtime_ns: int | None = None

    @classmethod
    def of(cls, url: str) -> StorePath:
        """The path is taken as it is written, with no percent-decoding."""
        require("load", "pyarrow")
        import pyarrow as pa
        import pyarrow.fs

        if has_password(url):
            raise OSError(
                "a URL may not hold credentials: set them in the environment, as in"
                " AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        address, mark, options = url.partition("?")
        scheme, _, rest = address.partition("://")
        host, _, path = rest.partition("/")
        place = cls(address.rstrip("/"))
        try:
            root = f"{scheme}://{host}/{mark}{options}"
            place.filesystem, base = pyarrow.fs.FileSystem.from_uri(root)
        except (pa.ArrowException, OSError, ValueError) as error:
            if options:  # the library's message may quote a token
                raise OSError(
                    "the URL, or an option after its ?, is not valid (they are not"
                    " shown, as they may hold a token)"
                ) from None
            raise OSError(str(error)) from None
        place.path = posixpath.join(base, path).rstrip("/")
        return place

    def child(self, name: str) -> StorePath:
        child = StorePath(f"{self}/{name}")
        child.filesystem, child.path = self.filesystem, f"{self.path}/{name}"
        return child

    def found_as(self, info: Any) -> StorePath:
        self.size, self.mtime_ns = info.size, info.mtime_ns
        return self

    def parent(self) -> StorePath:
        parent = StorePath(self.rpartition("/")[0])
        parent.filesystem = self.filesystem
        parent.path = self.path.rpartition("/")[0]
        return parent

    def listing(self, recursive: bool) -> dict[str, Any]:
        """The `FileInfo` of all that is below it, by the path from here."""
        from pyarrow.fs import FileSelector

        selector = FileSelector(self.path, allow_not_found=True, recursive=recursive)
        with library_errors():
            found = self.filesystem.get_file_info(selector)
        return {info.path[len(self.path) :].lstrip("/"): info for info in found}

    def require_bucket(self) -> None:
        """A prefix exists only while it has objects, but a missing bucket is a mistake."""
        from pyarrow.fs import FileType

        bucket = self.path.partition("/")[0]  # HDFS has none
        if bucket and self.filesystem.get_file_info(bucket).type == FileType.NotFound:
            raise OSError(f"there is no bucket {bucket}")

    def open(self) -> ObjectFile:
        return ObjectFile(self)


@contextmanager
def library_errors() -> Iterator[None]:
    """Arrow has classes of its own for a path that it refuses."""
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise OSError(str(error)) from error


class ObjectFile(io.RawIOBase):
    """An object that is read in ranges, and must not change meanwhile."""

    is_stored = True  # so seeking in it is cheap

    def __init__(self, place: StorePath) -> None:
        self._place = place
        self._file, self._version = self._opened()
        self.size: int = self._file.size()
        self._block = memoryview(b"")
        self._block_start = self._position = 0

    def _opened(self) -> tuple[Any, object]:
        with library_errors():
            file = self._place.filesystem.open_input_file(self._place.path)
        tags = [tag for name, tag in file.metadata().items() if name.lower() == "etag"]
        return file, (file.size(), tags)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError("cannot seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any, /) -> int:
        view, filled = memoryview(buffer), 0
        while filled < len(view) and self._position < self.size:
            if not 0 <= self._position - self._block_start < len(self._block):
                self._fetch()
            part = self._block[self._position - self._block_start :]
            count = min(len(part), len(view) - filled)
            view[filled : filled + count] = part[:count]
            filled += count
            self._position += count
        return filled

    def _fetch(self) -> None:
        follows_on = self._position == self._block_start + len(self._block)
        count = max(FIRST_FETCH_BYTES, 2 * len(self._block) if follows_on else 0)
        count = min(count, LARGEST_FETCH_BYTES, self.size - self._position)
        block = self._file.read_at(count, self._position)
        # Each range is a request of its own, and could be one of a newer object.
        if len(block) != count or (count < self.size and self._has_changed()):
            raise OSError("it was replaced while it was read: load it again")
        self._block, self._block_start = memoryview(block), self._position

    def _has_changed(self) -> bool:
        file, version = self._opened()
        file.close()
        return version != self._version

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


def find_objects(url: str) -> list[tuple[StorePath, Sequence[str]]]:
    """The objects that a URL stands for, in the order of their names.

    Each comes with its path below the prefix that the URL names or matches. That is
    empty if the URL names or matches the object itself.
    """
    if isinstance(url, StorePath) and url.size is not None:
        return [(url, ())]
    try:
        return _listed_objects(url)
    except OSError as error:
        raise read_error(shown_url(url), error) from None


def _listed_objects(url: str) -> list[tuple[StorePath, Sequence[str]]]:
    place = StorePath.of(url)
    is_prefix = url.partition("?")[0].endswith("/")
    with library_errors():
        info = place.filesystem.get_file_info(place.path)
    if info.is_file:
        return [(place.found_as(info), ())]
    pattern: list[str] = []
    while (
        WILDCARD.search(place.path.partition("/")[2]) and info.type.name == "NotFound"
    ):
        pattern.insert(0, place.rpartition("/")[2])
        place = place.parent()
    listing = place.listing(recursive=True)
    found: list[tuple[StorePath, Sequence[str]]] = []
    for name in sorted(listing, key=lambda name: name.split("/")):
        below = _below_match(pattern, name.split("/"))
        if listing[name].is_file and below is not None:
            found.append((place.child(name).found_as(listing[name]), below))
    if found or info.type.name == "Directory":
        return found
    place.require_bucket()
    if pattern:
        raise NoInput(shown_url(url), 0, "", "no object matches this pattern")
    if not is_prefix:
        reason = "no such object or prefix (end a prefix that may be empty with /)"
        raise ParseError(shown_url(url), 0, "", reason)
    return []


def _below_match(pattern: Sequence[str], steps: Sequence[str]) -> Sequence[str] | None:
    """What is left of a path after the pattern has matched its start, as `glob` would."""
    if not pattern:
        return steps
    if not steps:
        return None
    is_seen = not is_hidden(steps[0]) or is_hidden(pattern[0])
    if pattern[0] == "**":
        below = _below_match(pattern[1:], steps)
        return _below_match(pattern, steps[1:]) if below is None and is_seen else below
    is_match = is_seen and fnmatchcase(steps[0], pattern[0])
    return _below_match(pattern[1:], steps[1:]) if is_match else None
