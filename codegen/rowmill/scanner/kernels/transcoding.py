"""From an encoding of one byte a character, whose lower half is ASCII, to UTF-8."""

from numpy import uint64 as u

from ..layout import WIDTH, Bytes
from .simd import copy_vector, first, mask_of

beyond_ascii = mask_of(lambda look: look(0) >= 0x80)


def transcode(data: Bytes, letters: Bytes, out: Bytes) -> int:
    """The size in `out`, or -1. `letters` has a size and three bytes for each byte."""
    at = size = 0
    while at < len(data):
        if at + WIDTH < len(data):
            copy_vector(out, size, data, at)
            if not beyond_ascii(data, at):
                at, size = at + WIDTH, size + WIDTH
                continue
            step = first(beyond_ascii(data, at))
            at, size = at + step, size + step
        letter = 4 * data[u(at)]
        if not letters[u(letter)]:
            return -1
        for place in range(3):
            out[u(size + place)] = letters[u(letter + 1 + place)]
        at, size = at + 1, size + letters[u(letter)]
    return size
