"""The part of an input that is in memory."""

from collections.abc import Callable

from ..errors import ParseError
from .streams import Input

PADDING = 128  # zero bytes after the data, so that a lane may read ahead unchecked


def count_lines(data: bytes | bytearray, start: int, end: int) -> int:
    """Line ends as XML counts them: LF, CRLF or CR."""
    lines = data.count(b"\n", start, end)
    if data.find(b"\r", start, end) < 0:
        return lines
    return lines + data.count(b"\r", start, end) - data.count(b"\r\n", start, end)


class Window:
    """The bytes of an input that are in memory, of which `data[at:end]` is unread.

    `extend` makes a new buffer and never changes the old one, so others may keep it.
    """

    def __init__(self, input: Input, size: int) -> None:
        self.input = input
        self.size = size
        self.data = bytearray(PADDING)
        self.at = self.end = 0
        self.offset = 0  # of `data` in the input
        self.is_last = False
        self.hold: int | None = None  # an offset from which read bytes are kept too
        self.unparsed = 0  # bytes before `at`, of a token that is not yet whole
        self.allocate: Callable[[int], bytearray] = bytearray  # at least that size
        self.extend()

    def close(self) -> None:
        """Leave the input alone from now on."""

    def has_more(self) -> bool:
        return self.at < self.end or not self.is_last

    def is_reading_ahead(self) -> bool:
        """Whether other threads are reading what follows the window."""
        return False

    def take_in_read_ahead(self) -> ParseError | None:
        """Append all that has been read ahead. Returns the error that ended it, if any."""
        return None

    def first_kept(self) -> int:
        first = max(0, self.at - self.unparsed)
        return first if self.hold is None else min(first, self.hold - self.offset)

    def extend(self) -> bool:
        """Read on, at least doubling what is kept. False at the end of the input."""
        if self.is_last:
            return False
        start = self.first_kept()
        kept = self.end - start
        wanted = max(self.size, kept)
        if self.input.size is not None and self.offset + self.end == 0:
            wanted = min(wanted, self.input.size + 1)
        data = self.allocate(kept + wanted + PADDING)
        view = memoryview(data)
        view[:kept] = memoryview(self.data)[start : self.end]
        read = self.input.readinto(view[kept : kept + wanted])
        view[kept + read : kept + read + PADDING] = bytes(PADDING)
        self.data, self.end, self.is_last = data, kept + read, read < wanted
        self.at -= start
        self.offset += start
        return True
