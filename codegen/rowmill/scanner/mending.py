"""Passes over XML that needs no mending, without the GIL that Python's patterns hold."""

from functools import lru_cache

from .layout import WIDTH
from .native import Kernel

MOST_ENTITIES = 256  # that the kernel compares a reference with

sound_end = Kernel("mending.sound_end")


@lru_cache(maxsize=4)
def reference_table(entities: frozenset[bytes]) -> bytes:
    names = [b"amp", b"lt", b"gt", b"quot", b"apos", *sorted(entities)[:MOST_ENTITIES]]
    references = (b"&%b;" % name for name in names)
    return b"".join(each.ljust(WIDTH) for each in references if len(each) <= WIDTH)


def quickly_past_sound_xml(
    data: bytearray, start: int, entities: frozenset[bytes]
) -> int:
    return sound_end(data, start, reference_table(entities))
