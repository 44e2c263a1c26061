"""The part of an input that is in memory."""

from .sources import Input

PADDING = 128  # zero bytes after the data, so that a lane may read ahead unchecked


def count_lines(data: bytes | bytearray, start: int, end: int) -> int:
    """Line ends as XML counts them: LF, CRLF or CR."""
    lines = data.count(b"\n", start, end)
    if data.find(b"\r", start, end) < 0:
        return lines
    return lines + data.count(b"\r", start, end) - data.count(b"\r\n", start, end)


class Window:
    """`data[at:end]` is unread. Filled data never changes, so others may keep it."""

    def __init__(self, input: Input, size: int) -> None:
        self.input = input
        self.size = size
        self.data = bytearray(PADDING)
        self.at = self.end = 0
        self.offset = 0  # of `data` in the input
        self.is_last = False
        self.hold: int | None = None  # an offset from which read bytes are kept too
        self.extend()

    def close(self) -> None:
        """Leave the input alone from now on."""

    def first_kept(self) -> int:
        return self.at if self.hold is None else min(self.at, self.hold - self.offset)

    def extend(self) -> bool:
        """Read on, at least doubling what is kept. False at the end of the input."""
        if self.is_last:
            return False
        start = self.first_kept()
        kept = self.end - start
        wanted = max(self.size, kept)
        if self.input.size is not None and self.offset + self.end == 0:
            wanted = min(wanted, self.input.size + 1)
        data = bytearray(kept + wanted + PADDING)
        view = memoryview(data)
        view[:kept] = memoryview(self.data)[start : self.end]
        read = self.input.readinto(view[kept : kept + wanted])
        self.data, self.end, self.is_last = data, kept + read, read < wanted
        self.at -= start
        self.offset += start
        return True
