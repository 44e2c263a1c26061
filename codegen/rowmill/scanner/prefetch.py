"""Files that fit in one block are scanned ahead whole, several at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import partial

from ..runtime.errors import ParseError
from ..runtime.inputs.decoding import xml_as_utf8
from ..runtime.inputs.streams import DamagedStream, Input, in_memory
from ..runtime.inputs.window import PADDING
from .read_ahead import ReadAhead, ScannedBlock

# Below this, handing a file to a thread costs more than it saves.
SMALLEST_FILE = 1 << 17

Prefetched = tuple[Input, Future[ScannedBlock] | None]


def prefetched(input: Input, size: int, read_ahead: ReadAhead) -> Prefetched:
    """The same input, in memory, since it is closed when the next is opened."""
    try:
        data = input.read(size + 1) or b""
        data += input.readall() if len(data) > size else b""  # it has grown
        as_read = xml_as_utf8(in_memory(input.name, data))
    except ParseError as error:
        return Input(input.name, DamagedStream(error)), None
    copy = in_memory(input.name, data)
    if not read_ahead.guess or as_read.encoding != "utf-8" or as_read.size != len(data):
        return copy, None
    padded = bytearray().join([data, bytes(PADDING)])
    return copy, read_ahead.pool.submit(
        partial(read_ahead.scan_block, read_ahead.guess, padded, len(data), 0)
    )


def scanned_ahead(
    inputs: Iterable[Input], read_ahead: ReadAhead, largest: int
) -> Iterator[Input]:
    waiting: deque[Prefetched] = deque()

    def release(keep: int) -> Iterator[Input]:
        while len(waiting) > keep:
            input, scanning = waiting.popleft()
            if scanning:
                read_ahead.scanned_blocks.append(read_ahead.pool.result(scanning))
            yield input
            read_ahead.scanned_blocks.clear()

    for input in inputs:
        if input.size is not None and SMALLEST_FILE <= input.size < largest:
            waiting.append(prefetched(input, input.size, read_ahead))
            yield from release(keep=read_ahead.reach)
        else:
            yield from release(keep=0)
            yield input
    yield from release(keep=0)
