"""A named run of bytes, whose every failure is a ParseError."""

import io
import os
from collections.abc import Callable
from typing import Any

from ..errors import DestinationError, ParseError


class Input(io.RawIOBase):
    """One named run of bytes. Read through it, never from its stream."""

    def __init__(
        self,
        name: str,
        stream: Any,
        size: int | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        self.name = name
        self.stream = stream
        self.size = size  # of all its bytes, where that is known beforehand
        self.encoding = "utf-8"  # as it was stored
        self.has_byte_order_mark = False
        self._progress = progress
        self._peeked = b""
        self._listener: Callable[[memoryview], object] | None = None
        self._position = self._furthest = 0  # in the stream
        # An empty size is not trusted: the files under /proc claim it, and have content.
        self._file_size = size if size and type(stream) is io.FileIO else None

    def listen(self, listener: Callable[[memoryview], object]) -> None:
        """Have each byte shown once, in order, as it is read. Call it before reading.

        An empty view, perhaps more than one, says that the input was read to its end.
        """
        self._listener = listener
        if self._peeked:
            listener(memoryview(self._peeked))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        """Fill the buffer, unless the input ends first."""
        view = memoryview(buffer)
        filled = min(len(self._peeked), len(view))
        if filled:
            view[:filled] = self._peeked[:filled]
            self._peeked = self._peeked[filled:]
        while filled < len(view):
            try:
                count = self.stream.readinto(view[filled:])
            except DestinationError:  # no fault of the input, so never a reject
                raise
            except Exception as error:  # each decompressor has classes of its own
                raise read_error(self.name, error) from error
            if not count:
                self._note_end()
                break
            self._note_read(view[filled : filled + count])
            filled += count
        return filled

    def _note_read(self, data: memoryview) -> None:
        self._position += len(data)
        if self._file_size and self._position > self._file_size:
            self._note_end()
        if self._progress:
            self._progress(len(data))
        if (new := self._position - self._furthest) > 0:  # not so after seeking back
            self._furthest = self._position
            if self._listener:
                self._listener(data[-new:])

    def _note_end(self) -> None:
        if self._file_size:
            sizes = {self._position, os.fstat(self.stream.fileno()).st_size}
            if sizes != {self._file_size}:
                reason = (
                    "changed size while it was read: wait until it is written whole"
                )
                raise ParseError(self.name, 0, "", reason)
        if self._listener:
            self._listener(memoryview(b""))

    def peek(self, count: int) -> bytes:
        """The next `count` bytes, or all that are left, without consuming them."""
        if len(self._peeked) < count:
            self._peeked = self.read(count) or b""
        return self._peeked[:count]

    def relocate(self, error: ParseError) -> ParseError:
        """An error about these bytes, with the name and line that the user knows."""
        return error

    def seekable(self) -> bool:
        # Decompressors also claim to seek, but do it by starting again.
        return self.size is not None and type(self.stream) in (io.FileIO, io.BytesIO)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if whence == os.SEEK_CUR:
            offset -= len(self._peeked)
        self._peeked = b""
        self._position = int(self.stream.seek(offset, whence))
        return self._position


def in_memory(
    name: str, data: bytes, progress: Callable[[int], object] | None = None
) -> Input:
    return Input(name, io.BytesIO(data), len(data), progress)


class DamagedStream:
    """Fails when it is read, so that a reader can set it aside and go on."""

    def __init__(self, error: Exception) -> None:
        self._error = error

    def readinto(self, view: memoryview) -> int:
        raise self._error


def damaged(name: str, error: Exception) -> Input:
    return Input(name, DamagedStream(error))


def read_error(name: str, error: Exception) -> ParseError:
    if isinstance(error, ParseError):
        return ParseError(*error.args)
    if isinstance(error, EOFError):
        return ParseError(name, 0, "", "the file is cut short (truncated) or damaged")
    cause = getattr(error, "strerror", None) or error
    return ParseError(name, 0, "", f"cannot be read: {cause}")
