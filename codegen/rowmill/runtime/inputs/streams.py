"""A named stream of bytes, whose every failure is a ParseError."""

import io
from typing import Any

from ..errors import DestinationError, ParseError


class Input(io.RawIOBase):
    """One file, archive member or stream, such as `orders.xml`, with its name.

    Read through it, never from its stream, since it holds the bytes that were peeked
    at. A read is short only at the end. `size` is None unless it is known beforehand.
    """

    encoding = "utf-8"  # as it was stored
    has_byte_order_mark = False
    _peeked = b""
    _is_drained = False  # the stream has nothing after the peeked bytes

    def __init__(self, name: str, stream: Any, size: int | None = None) -> None:
        self.name, self.stream, self.size = name, stream, size

    def readinto(self, buffer: Any, /) -> int:
        view = memoryview(buffer)
        filled = min(len(self._peeked), len(view))
        view[:filled], self._peeked = self._peeked[:filled], self._peeked[filled:]
        while filled < len(view) and (count := self.read_stream(view[filled:])):
            filled += count
        return filled

    def read_stream(self, view: memoryview) -> int:
        try:
            return self.stream.readinto(view) or 0
        except (ParseError, DestinationError):
            raise
        except Exception as error:  # each decompressor has classes of its own
            raise read_error(self.name, error) from error

    def peek(self, count: int) -> bytes:
        """The next `count` bytes, or all that are left, without consuming them."""
        if len(self._peeked) < count and not self._is_drained:
            self._peeked = self.read(count) or b""
            self._is_drained = len(self._peeked) < count
        return self._peeked[:count]

    def relocate(self, error: ParseError) -> ParseError:
        """An error about these bytes, with the name and line that the user knows."""
        return error


def read_error(name: str, error: Exception) -> ParseError:
    if isinstance(error, EOFError):
        return ParseError(name, 0, "", "the file is cut short (truncated) or damaged")
    cause = getattr(error, "strerror", None) or error
    return ParseError(name, 0, "", f"cannot be read: {cause}")


class ChunkStream:
    """Reads a file that may have nothing but `read`, and never closes it.

    Text becomes UTF-8, with a byte order mark that overrules a declared encoding.
    """

    _ready = memoryview(b"")
    _is_at_start = True

    def __init__(self, file: Any) -> None:
        self.file = file

    def readinto(self, view: memoryview) -> int:
        ready = self._ready or memoryview(self.next_chunk(len(view)))
        count = min(len(view), len(ready))
        view[:count], self._ready = ready[:count], ready[count:]
        return count

    def next_chunk(self, size: int) -> Any:
        """About that many bytes, and none only at the end."""
        chunk = self.file.read(size)
        if not isinstance(chunk, str):
            return chunk
        if self._is_at_start:
            chunk, self._is_at_start = "\ufeff" + chunk.removeprefix("\ufeff"), False
        # A lone surrogate goes through, for the reader to refuse at its line.
        return chunk.encode("utf-8", "surrogatepass")


class DamagedStream:
    """Fails when it is read, so that a reader can set it aside and go on."""

    def __init__(self, error: Exception) -> None:
        self._error = error

    def readinto(self, view: memoryview) -> int:
        raise self._error


def in_memory(name: str, data: bytes) -> Input:
    return Input(name, io.BytesIO(data), len(data))
