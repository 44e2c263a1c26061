"""From what the user names (files, folders, globs, archives, bytes) to byte streams."""

import codecs
import io
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeAlias

from ..errors import ParseError
from .archives import Unpacker
from .files import FileFinder
from .streams import Input, in_memory, read_error


class OpenFile(Protocol):
    def read(self, size: int, /) -> bytes | str: ...


OneSource: TypeAlias = str | os.PathLike[str] | bytes | OpenFile
Source: TypeAlias = OneSource | Iterable[OneSource]


class Selection:
    """A source whose caller has a say in which of its inputs are read."""

    def __init__(self, items: Iterable[OneSource]) -> None:
        self.items = items
        # Asked of the real path of each file, and of each folder inside a folder.
        self.is_output: Callable[[str], bool] | None = None
        # Asked of each unpacked input before it is read. False skips it.
        self.admits: Callable[[Input], bool] = lambda _: True
        # The files and members that the last whole pass did not take for inputs.
        self.passed_over: list[str] = []

    def __iter__(self) -> Iterator[OneSource]:
        return iter(self.items)


class _EncodedText:
    """A text stream as UTF-8, with a byte order mark to overrule a declared encoding."""

    def __init__(self, file: Any) -> None:
        self.name = source_name(file)
        self._file = file
        self._ready: bytes | None = None

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        if self._ready is None:
            self._ready = codecs.BOM_UTF8 + self._next(1).removeprefix(codecs.BOM_UTF8)
        ready = self._ready or self._next(size)
        self._ready = ready[size:]
        return ready[:size]

    def _next(self, size: int) -> bytes:
        # A lone surrogate goes through, for the reader to refuse in its place.
        return bytes(self._file.read(size), "utf-8", "surrogatepass")


class _BorrowedStream:
    """A caller's file. It may have nothing but `read`, and is theirs to close."""

    def __init__(self, file: Any) -> None:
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
    selection = _selection(source)
    finder = FileFinder(extensions, selection.is_output)
    passed_over = finder.passed_over
    unpacker = Unpacker(
        extensions, gzip, lambda name: passed_over.setdefault(name, name)
    )
    found, name = 0, ""
    for item in source_items(selection.items):
        name, before, earlier = (
            source_name(item),
            found + finder.left_out,
            len(passed_over),
        )
        for stored in _stored_inputs(item, finder, progress):
            for input in unpacker.inputs(stored):
                found += 1
                if selection.admits(input):
                    yield input
        if found + finder.left_out == before:
            raise _no_inputs(name, extensions, list(passed_over.values())[earlier:])
    if name and not found:
        raise ParseError(name, 0, "", "has no input but what this run itself writes")
    selection.passed_over = list(passed_over.values())


def _no_inputs(name: str, extensions: tuple[str, ...], others: list[str]) -> ParseError:
    reason = f"holds no file that ends in {', '.join(extensions)}"
    if others:
        reason += f"; to read another, such as {others[0]}, name it"
    return ParseError(name, 0, "", reason)


def _selection(source: Source) -> Selection:
    return source if isinstance(source, Selection) else Selection(source_items(source))


def stored_size(source: Source, extensions: tuple[str, ...]) -> int | None:
    """The bytes that `inputs` will report as progress; None if a stream is among them."""
    sizes: list[int | None] = []
    finder = FileFinder(extensions, _selection(source).is_output)
    for item in source_items(source):
        if isinstance(item, str) and item != "-":
            sizes += map(_file_size, finder.files(item))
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
        yield _EncodedText(source) if isinstance(source.read(0), str) else source
    elif isinstance(source, Iterable):
        for item in source:
            yield from source_items(item)
    else:
        raise TypeError(
            "a source is a path, bytes, an open file, or a list of these, "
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
    item: Any, finder: FileFinder, progress: Callable[[int], object] | None
) -> Iterator[Input]:
    if isinstance(item, bytes):
        yield in_memory(source_name(item), item, progress)
    elif not isinstance(item, str) or item == "-":
        borrowed = _BorrowedStream(sys.stdin.buffer if item == "-" else item)
        yield Input(source_name(item), borrowed, None, progress)
    else:
        for path in list(finder.files(item)):
            try:
                file = io.FileIO(path)
            except OSError as error:
                raise read_error(path, error) from error
            with file:
                yield Input(path, file, _file_size(file.fileno()), progress)
