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
        self._progress = progress
        self._peeked = b""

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
                break
            filled += count
            if self._progress:
                self._progress(count)
        return filled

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
        return int(self.stream.seek(offset, whence))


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


def read_error(name: str, error: Exception) -> ParseError:
    if isinstance(error, ParseError):
        return ParseError(*error.args)
    if isinstance(error, EOFError):
        return ParseError(name, 0, "", "the file is cut short (truncated) or damaged")
    cause = getattr(error, "strerror", None) or error
    return ParseError(name, 0, "", f"cannot be read: {cause}")
