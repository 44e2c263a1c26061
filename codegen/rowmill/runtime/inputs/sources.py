"""From what the user names (files, folders, globs, archives, bytes) to byte streams."""

import io
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeAlias

from ..errors import ParseError
from .files import files_named
from .packing import unpacked_inputs
from .streams import Input, in_memory, read_error


class BinaryFile(Protocol):
    def read(self, size: int, /) -> bytes: ...


OneSource: TypeAlias = str | os.PathLike[str] | bytes | BinaryFile
Source: TypeAlias = OneSource | Iterable[OneSource]


class _BorrowedStream:
    """A caller's file. It may have nothing but `read`, and is theirs to close."""

    def __init__(self, file: BinaryFile) -> None:
        self._file = file

    def readinto(self, view: memoryview) -> int:
        data = self._file.read(len(view))
        view[: len(data)] = data
        return len(data)


def inputs(
    source: Source,
    extensions: tuple[str, ...],
    progress: Callable[[int], object] | None = None,
    gzip: str = "gzip",
) -> Iterator[Input]:
    """Each input of a source, unpacked, and open only until the next is asked for.

    `progress` is called with the count of each run of stored bytes that is read.
    `gzip` names the module that opens such files.
    """
    for item in source_items(source):
        empty = True
        for stored in _stored_inputs(item, extensions, progress):
            for unpacked in unpacked_inputs(stored, extensions, gzip):
                empty = False
                yield unpacked
        if empty:
            reason = f"holds no file that ends in {', '.join(extensions)}"
            raise ParseError(source_name(item), 0, "", reason)


def stored_size(source: Source, extensions: tuple[str, ...]) -> int | None:
    """The bytes that `inputs` will report as progress; None if a stream is among them."""
    sizes: list[int | None] = []
    for item in source_items(source):
        if isinstance(item, str) and item != "-":
            for path in files_named(item, extensions):
                sizes.append(_file_size(path))
        else:
            sizes.append(len(item) if isinstance(item, bytes) else None)
    return None if None in sizes else sum(filter(None, sizes))


def _file_size(file: str | int) -> int | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def source_items(source: object) -> Iterator[Any]:
    """The paths (as str), bytes and binary files of a source."""
    if isinstance(source, str | os.PathLike):
        yield os.fsdecode(source)
    elif isinstance(source, bytes | bytearray | memoryview):
        yield bytes(source)
    elif hasattr(source, "read"):
        if isinstance(source.read(0), str):
            raise TypeError(
                f"{source_name(source)} is open in text mode: "
                'pass its path, bytes, or a binary file (mode "rb")'
            )
        yield source
    elif isinstance(source, Iterable):
        for item in source:
            yield from source_items(item)
    else:
        raise TypeError(
            "a source is a path, bytes, a binary file, or a list of these, "
            f"not {type(source).__name__}"
        )


def source_name(item: object) -> str:
    if isinstance(item, str):
        return "<stdin>" if item == "-" else item
    if isinstance(item, bytes):
        return "<bytes>"
    name = getattr(item, "name", None)
    return name if name and isinstance(name, str) else "<stream>"


def _stored_inputs(
    item: Any, extensions: tuple[str, ...], progress: Callable[[int], object] | None
) -> Iterator[Input]:
    if isinstance(item, bytes):
        yield in_memory(source_name(item), item, progress)
    elif not isinstance(item, str) or item == "-":
        borrowed = _BorrowedStream(sys.stdin.buffer if item == "-" else item)
        yield Input(source_name(item), borrowed, None, progress)
    else:
        for path in files_named(item, extensions):
            try:
                file = io.FileIO(path)
            except OSError as error:
                raise read_error(path, error) from error
            with file:
                yield Input(path, file, _file_size(file.fileno()), progress)
