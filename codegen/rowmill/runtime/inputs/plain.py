"""Opens files, bytes and streams just as they are, with no searching or unpacking."""

import io
import os
from collections.abc import Iterable, Iterator
from typing import Any, Protocol, TypeAlias

from ..errors import ParseError
from .streams import ChunkStream, Input, in_memory, read_error


class OpenFile(Protocol):
    def read(self, size: int, /) -> bytes | str: ...


OneSource: TypeAlias = str | os.PathLike[str] | bytes | OpenFile
Source: TypeAlias = OneSource | Iterable[OneSource]

_CHANGED_SIZE = "changed size while it was read: wait until it is written whole"


def plain_inputs(source: Source) -> Iterator[Input]:
    """Each input of a source, open only until the next is asked for."""
    for item in source_items(source):
        for input in opened(item):
            if input.peek(256).startswith((b"\x1f\x8b", b"PK\3\4", b"BZh9", b"\xfd7z")):
                raise ParseError(input.name, 0, "", "is compressed: unpack it first")
            yield input


def source_items(source: object) -> Iterator[Any]:
    """The paths (as str), bytes and open files of a source."""
    if isinstance(source, (bytes, bytearray, memoryview)):
        yield bytes(source)
    elif isinstance(source, (str, os.PathLike)):
        yield os.fsdecode(source)
    elif hasattr(source, "read") or hasattr(source, "documents"):
        yield source
    elif isinstance(source, Iterable):
        for item in source:
            yield from source_items(item)
    else:
        expected = "a source is a path, bytes, an open file, or a list of these"
        raise TypeError(f"{expected}, not {type(source).__name__}")


def opened(item: Any) -> Iterator[Input]:
    """Yields the item's inputs, and then closes a path's file."""
    if isinstance(item, bytes):
        yield Input("<bytes>", io.BytesIO(item), len(item))
    elif isinstance(item, str):
        try:
            file = SteadyFile(item)
        except (OSError, ValueError) as error:
            raise read_error(item, error) from error
        with file:
            yield Input(item, file, file.size)
    elif hasattr(item, "documents"):  # from `rowmill.cells`
        yield from (in_memory(*document) for document in item.documents())
    else:
        name = getattr(item, "name", None)
        is_named = name and isinstance(name, str)
        yield Input(str(name) if is_named else "<stream>", ChunkStream(item))


class SteadyFile(io.FileIO):
    """A file that must keep its size while it is read."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        # Pipes and the files under /proc claim to be empty, and have content.
        self.size = (self.seekable() and os.fstat(self.fileno()).st_size) or None

    def readinto(self, buffer: Any, /) -> int:
        count = super().readinto(buffer) or 0
        is_at_end = self.size and (not count or self.tell() > self.size)
        if is_at_end and not self.size == self.tell() == os.stat(self.fileno()).st_size:
            raise ParseError(str(self.name), 0, "", _CHANGED_SIZE)
        return count
