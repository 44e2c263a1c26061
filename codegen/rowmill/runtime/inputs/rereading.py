"""A source that can be read again from its start, even if it is a pipe."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any

from ..outputs.folders import writing_to
from .plain import OneSource, Source
from .sources import (
    Selection,
    explaining_chunks,
    is_column,
    readable_items,
    source_name,
)
from .streams import ChunkStream


class Rewindable:
    """A stream that seeks back if it can, and else keeps a copy on disk."""

    def __init__(self, stream: Any, name: str, cleanup: ExitStack) -> None:
        self.stream = stream
        self.chunks = ChunkStream(stream)
        self.name = name
        self.copy: IO[bytes] | None = None
        # A decompressor claims that it can seek, whatever lies under it.
        is_binary = not isinstance(stream, io.TextIOBase)
        if type(stream).__module__ == "_io" and is_binary and stream.seekable():
            self.start = stream.tell()
        else:
            self.copy = cleanup.enter_context(TemporaryFile())  # noqa: SIM115

    def read(self, size: int) -> bytes:
        data: bytes = self.copy.read(size) if self.copy else b""
        if not data:
            data = self.chunks.next_chunk(size)
            if self.copy:
                with writing_to(f"a temporary file in {gettempdir()}"):
                    self.copy.write(data)
                    self.copy.flush()
        return data

    def rewind(self) -> None:
        if self.copy:
            self.copy.seek(0)
        else:
            self.stream.seek(self.start)


class Rereadable:
    """A source whose streams are rewound each time that it is asked for."""

    def __init__(self, source: Source, cleanup: ExitStack) -> None:
        items: list[OneSource] = []
        for item in readable_items(source):
            name = source_name(item)
            if item == "-":
                item = sys.stdin.buffer
            elif isinstance(item, str) and is_pipe(item):
                item = cleanup.enter_context(open(item, "rb"))  # noqa: SIM115
            is_stream = not (isinstance(item, str | bytes) or is_column(item))
            items.append(Rewindable(item, name, cleanup) if is_stream else item)
        self.items = Selection(items)

    def from_start(self) -> Selection:
        for item in self.items:
            if isinstance(item, Rewindable):
                item.rewind()
        return self.items


def is_pipe(path: str) -> bool:
    with suppress(OSError, ValueError):
        mode = os.stat(path).st_mode
        return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)
    return False


@contextmanager
def rereadable(source: Source) -> Iterator[Rereadable]:
    with ExitStack() as cleanup, explaining_chunks(source):
        yield Rereadable(source, cleanup)
