"""Compressed files, known by their first bytes."""

import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from .tracking import TrackedInput

MOST_LAYERS = 8  # a compressed file or an archive can be made to hold itself
_PACKED_CHUNK = 1 << 16
_COMPRESSION_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
)


def decompressed(input: TrackedInput, gzip: str = "gzip") -> TrackedInput:
    """The input itself, if it is not compressed. `gzip` names the module to use."""
    for _ in range(MOST_LAYERS):
        magic = _COMPRESSION_MAGIC.match(input.peek(10))
        if not magic:
            return input
        packed, unpack = input, partial(_unpacked, input, magic.lastgroup, gzip)
        input = TrackedInput(packed.name, unpack())
        if packed.can_rewind():
            input.unpack_again = partial(unpack, rewinds=True)
    raise ValueError(f"it is packed more than {MOST_LAYERS} layers deep")


def _unpacked(
    packed: TrackedInput, kind: str | None, gzip: str, rewinds: bool = False
) -> object:
    if rewinds:
        packed.rewind()
    if kind == "gzip":
        return import_module(gzip).open(packed)
    if kind == "bzip2":
        return _Streams(packed, import_module("bz2").BZ2Decompressor)
    lzma = import_module("lzma")
    return _Streams(packed, lzma.LZMADecompressor, lzma.FORMAT_XZ)


class _Streams:
    """Each bzip2 or xz stream of a file in turn. Only zeros may stand between them.

    `bz2.open` and `lzma.open` end without an error where a later stream fails to start.
    """

    def __init__(
        self, packed: TrackedInput, make: Callable[..., Any], *settings: int
    ) -> None:
        self._packed = packed
        self._new_decompressor = partial(make, *settings)
        self._decompressor = self._new_decompressor()

    def readinto(self, view: memoryview) -> int:
        data = b""
        while not data:
            chunk: bytes | None = b""
            if self._decompressor.eof:
                if not (chunk := self._start_of_next_stream()):
                    return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input:
                chunk = self._packed.read(_PACKED_CHUNK)
                if not chunk:
                    raise EOFError
            data = self._decompressor.decompress(chunk, len(view))
        view[: len(data)] = data
        return len(data)

    def _start_of_next_stream(self) -> bytes:
        start: bytes = self._decompressor.unused_data.lstrip(b"\0")
        while not start and (chunk := self._packed.read(_PACKED_CHUNK)):
            start = chunk.lstrip(b"\0")
        return start
