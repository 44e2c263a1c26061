"""Files that fit in one block are scanned ahead whole, several at a time."""

import io
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial

from ..runtime.errors import ParseError
from ..runtime.inputs.decoding import xml_as_utf8
from ..runtime.inputs.streams import DamagedStream, Input, in_memory
from ..runtime.inputs.window import PADDING
from ..runtime.xml.mending import is_xml_1_1
from .read_ahead import ReadAhead

# Below this, handing a file to a thread costs more than it saves.
SMALLEST_FILE = 1 << 17


class PrefetchedInput(Input):
    """A file in memory, since it is closed when the next is opened.

    The scanner gets its rows only when its reading begins. Until then, smaller files
    that were waiting for a bundle may still be read, and must not be given them.
    """

    def __init__(self, name: str, data: bytes, read_ahead: ReadAhead) -> None:
        super().__init__(name, io.BytesIO(data), len(data))
        self.read_ahead, self.scanning = read_ahead, None
        as_read, guess = xml_as_utf8(in_memory(name, data)), read_ahead.guess
        is_as_stored = as_read.encoding == "utf-8" and as_read.size == len(data)
        if guess and is_as_stored and not is_xml_1_1(data):
            padded = bytearray().join([data, bytes(PADDING)])
            scan = partial(read_ahead.scan_block, guess, padded, len(data), 0)
            self.scanning = read_ahead.pool.submit(scan)

    def read_stream(self, view: memoryview) -> int:
        if scanning := self.scanning:
            self.scanning = None
            self.read_ahead.scanned_blocks.append(self.read_ahead.pool.result(scanning))
        return super().read_stream(view)


def prefetched(input: Input, size: int, read_ahead: ReadAhead) -> Input:
    try:
        data = input.read(size + 1) or b""
        data += input.readall() if len(data) > size else b""  # it has grown
        return PrefetchedInput(input.name, data, read_ahead)
    except ParseError as error:
        return Input(input.name, DamagedStream(error))


def scanned_ahead(
    inputs: Iterable[Input], read_ahead: ReadAhead, largest: int
) -> Iterator[Input]:
    waiting: deque[Input] = deque()

    def release(keep: int) -> Iterator[Input]:
        while len(waiting) > keep:
            yield waiting.popleft()
            read_ahead.scanned_blocks.clear()

    for input in inputs:
        if input.size is not None and SMALLEST_FILE <= input.size < largest:
            waiting.append(prefetched(input, input.size, read_ahead))
            yield from release(keep=read_ahead.reach)
        else:
            yield from release(keep=0)
            yield input
    yield from release(keep=0)
