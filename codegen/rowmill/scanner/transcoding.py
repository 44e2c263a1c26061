"""Latin-1 and similar encodings as UTF-8, without the GIL that Python's codecs hold."""

from functools import cache

import numpy as np

from .native import Kernel

ONE_BYTE_ENCODINGS = ("iso8859-", "cp125")  # how their codecs' names begin

transcode = Kernel("transcoding.transcode")


@cache
def utf8_table(encoding: str) -> bytes:
    letters = (bytes([n]).decode(encoding, "ignore").encode() for n in range(256))
    return b"".join(bytes([len(letter)]) + letter.ljust(3) for letter in letters)


def quickly_as_utf8(data: bytes, encoding: str) -> memoryview | None:
    if not encoding.startswith(ONE_BYTE_ENCODINGS):
        return None
    out = np.empty(3 * len(data), np.uint8)
    size = transcode(data, utf8_table(encoding), out)
    return out[:size].data if size >= 0 else None
