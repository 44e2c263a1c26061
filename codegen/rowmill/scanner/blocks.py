"""The memory that blocks of input are read into."""

import ctypes
from functools import partial
from sys import getrefcount

MOST_KEPT = 12
LARGEST_KEPT = 8 << 20
SIZE_STEP = 1 << 19  # so that blocks of nearly one size fit each other's buffers

# bytearray(size) would write to every page first, and hold the GIL for it.
unfilled_bytearray = partial(
    ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_char_p, ctypes.c_ssize_t)(
        ("PyByteArray_FromStringAndSize", ctypes.pythonapi)
    ),
    None,
)


class BlockPool:
    """Hands a buffer out again once nothing else refers to it.

    Reading into fresh pages takes four times as long, and whether freed ones come back
    is up to the C library. Rows keep their block for as long as a fault may need its
    lines, so only the reference count tells when it is free.
    """

    def __init__(self) -> None:
        self.buffers = [bytearray()]  # the first has the count of one that is free

    def take(self, size: int) -> bytearray:
        """A buffer of at least that size, with any content."""
        counts = list(map(getrefcount, self.buffers))
        for at in range(1, len(counts)):
            if counts[at] == counts[0] and len(self.buffers[at]) >= size:
                return self.buffers[at]
        buffer: bytearray = unfilled_bytearray(size + -size % SIZE_STEP)
        if size <= LARGEST_KEPT:
            self.buffers.append(buffer)
            del self.buffers[1:-MOST_KEPT]
        return buffer
