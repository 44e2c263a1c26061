"""Finds how far some XML needs no mending, so that `--repair` costs a clean file little.

It may stop too early, but never too late: `Mender` judges whatever it stops at.
"""

from collections.abc import Callable

from numpy import uint64 as u

from ..layout import WIDTH, Bytes
from .lexing import AMP, BAD, CDATA_START, DASH, HASH, LETTER_X, LT, SEMICOLON, SPACE
from .simd import Vector, first, inlined, mask_of, same, signed, word

ALL = (1 << WIDTH) - 1
MARGIN = 3 * WIDTH  # at the end of the data, so that no step reads past it


def is_control(byte: Vector) -> Vector:
    return (byte < SPACE) & ~byte.among(b"\t\n\r")


def begins_name(byte: Vector) -> Vector:
    """The slash of an end tag counts as a part of its name."""
    letter = (byte >= ord("A")) & (byte < ord("["))
    letter |= (byte >= ord("a")) & (byte < ord("{"))
    return letter | byte.among(b"_:/") | (byte >= 0x80)


def is_in_name(byte: Vector) -> Vector:
    return begins_name(byte) | (byte >= DASH) & (byte < SEMICOLON)


def section_stops(closer: bytes) -> Callable[[Callable[[int], Vector]], Vector]:
    return lambda look: is_control(look(0)) | (
        look(0).among(closer) & look(1).among(closer) & look(2).among(b">")
    )


openers = mask_of(lambda look: look(0).among(b"<"))
closers = mask_of(lambda look: look(0).among(b">"))
semicolons = mask_of(lambda look: look(0).among(b";"))
name_bytes = mask_of(lambda look: is_in_name(look(0)))
name_ends = mask_of(lambda look: (look(0) < SPACE + 1) | look(0).among(b">"))
oddities = mask_of(
    lambda look: is_control(look(0))
    | look(0).among(b"&")
    | look(0).among(b"<") & ~begins_name(look(1))
)
cdata_ends, comment_ends = mask_of(section_stops(b"]")), mask_of(section_stops(b"-"))


@inlined
def is_sound_reference(data: Bytes, at: int, entities: Bytes) -> bool:
    length = first(semicolons(data, at))
    if length == WIDTH:
        return False
    if data[u(at + 1)] != HASH:
        for entry in range(0, len(entities), WIDTH):
            if same(data, at, entities, entry, length + 1):
                return True
        return False
    is_hex = data[u(at + 2)] == LETTER_X
    code, base = 0, 16 if is_hex else 10
    for place in range(at + 2 + is_hex, at + length):
        byte = signed(data[u(place)])
        digit = byte - 48 if byte < 58 else (byte | 32) - 87 if byte > 64 else -1
        if not 0 <= digit < base or code > 0x10FFFF:
            return False
        code = code * base + digit
    return SPACE <= code < 0xD800 or code >= 0xE000 or code in (9, 10, 13)


@inlined
def end_of_section(data: Bytes, at: int) -> int:
    """For a CDATA section or a comment that is whole and has no control character."""
    is_cdata = word(data, at + 1) == u(CDATA_START)
    is_comment = signed(word(data, at)) & 0xFFFFFFFF == 0x2D2D213C  # <!--
    at += 9 if is_cdata else 4
    while (is_cdata or is_comment) and at + MARGIN < len(data):
        stops = cdata_ends(data, at) if is_cdata else comment_ends(data, at)
        at += first(stops)
        if stops:
            return at + 3 if data[u(at)] > SPACE else BAD
    return BAD


def sound_end(data: Bytes, start: int, entities: Bytes) -> int:
    """Where the sound markup from `start` ends. `entities` has a reference every WIDTH bytes.

    Adding the bit after each `<` to a mask carries that bit to the end of the mask's run. So
    one sum finds what follows each name, and another finds the next `<` or `>` of each tag.
    """
    at, in_name, in_tag = start, 0, 0
    while at + MARGIN < len(data):
        opened, names = openers(data, at), name_bytes(data, at)
        in_name += 2 * opened + names
        in_tag += 2 * opened + (ALL ^ (opened | closers(data, at)))
        faults = (in_name & ~names & ~name_ends(data, at) | in_tag & opened) & ALL
        stops = faults | oddities(data, at)
        while stops and not faults >> first(stops) & 1:
            place = at + first(stops)
            if data[u(place)] != AMP or not is_sound_reference(data, place, entities):
                break
            stops &= stops - 1
        at, in_name, in_tag = at + first(stops), in_name >> WIDTH, in_tag >> WIDTH
        if stops:
            end = BAD if faults >> first(stops) & 1 else end_of_section(data, at)
            if end == BAD or data[u(at)] != LT:
                break
            start, at, in_name, in_tag = end, end, 0, 0
    while at > start:  # back to the last tag, which may not be whole
        at -= 1
        if data[u(at)] == LT:
            break
    return at
