"""An input that reports what is read from it, and that can seek."""

import io
import os
from collections.abc import Callable
from contextlib import suppress

from .streams import DamagedStream, Input

SMALL_FILE = 1 << 15


class TrackedInput(Input):
    """What `inputs` yields. `progress` is called with the size of each read."""

    progress: Callable[[int], object] | None = None
    unpack_again: Callable[[], object] | None = None  # gives its stream anew
    _listener: Callable[[memoryview], object] | None = None
    _position = _furthest = 0  # in the stream

    def listen(self, listener: Callable[[memoryview], object]) -> None:
        """Have each byte shown once, in order, as it is read. Call it before reading.

        An empty view, perhaps more than one, says that the input was read to its end.
        """
        self._listener, self._is_drained = listener, False
        if self._peeked:
            listener(memoryview(self._peeked))

    def peek_if_small(self) -> None:
        """Take a small file in one read, which serves all who look at its start."""
        size, file = self.size, self.stream
        if not (size and size <= SMALL_FILE and isinstance(file, io.FileIO)):
            return
        with suppress(OSError):  # the usual way of reading reports any fault
            if len(data := file.read(size + 1)) != size:
                file.seek(0)
                return
            self._peeked, self._is_drained = data, True
            self._position = self._furthest = size
            if self.progress:
                self.progress(size)

    def read_stream(self, view: memoryview) -> int:
        count = Input.read_stream(self, view)
        self._position += count
        if count and self.progress:
            self.progress(count)
        seen = min(count, max(0, count + self._furthest - self._position))
        if seen < count:  # all may have been seen, after seeking back
            self._furthest = self._position
        if self._listener and (seen < count or not count):
            self._listener(view[seen:count])
        return count

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        # Decompressors also claim to seek, but do it by starting again.
        is_stored = isinstance(self.stream, (io.FileIO, io.BytesIO))
        is_stored = is_stored or hasattr(self.stream, "is_stored")
        return is_stored and self.size is not None

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if whence == os.SEEK_CUR:
            offset -= len(self._peeked)
        self._peeked, self._is_drained = b"", False
        self._position = int(self.stream.seek(offset, whence))
        return self._position

    def can_rewind(self) -> bool:
        return bool(self.unpack_again) or self.seekable()

    def rewind(self) -> None:
        if self.unpack_again:
            self.stream, self._position = self.unpack_again(), 0
            self._peeked, self._is_drained = b"", False
        else:
            self.seek(0)


def damaged(name: str, error: Exception) -> TrackedInput:
    """An input that raises this error when it is read."""
    return TrackedInput(name, DamagedStream(error))
