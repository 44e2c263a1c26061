"""XML's characters, references and values, for the scanner's kernel.

Zero bytes follow the data, and no token holds one, so a loop needs no test for the end
unless it skips whole vectors. A function that fails returns BAD for the position.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import uint64 as u  # an unsigned index spares numba a test for negatives

from ..layout import WIDTH, Bytes, ScanBuffers
from .simd import (
    Vector,
    copy_vector,
    first,
    inlined,
    mask_of,
    ones,
    signed,
    word,
)

BAD = -1
TAB, LF, CR, SPACE, BANG, QUOTE, HASH, AMP, APOSTROPHE = b"\t\n\r !\"#&'"
DASH, SLASH, SEMICOLON, LT, EQUALS, GT, BRACKET, LETTER_X = b"-/;<=>]x"
QUESTION_MARK = ord("?")
CDATA_START = int.from_bytes(b"![CDATA[", "little")
ENTITIES = tuple(
    (int.from_bytes(name, "little"), len(name), character)
    for name, character in zip(
        b"&amp; &lt; &gt; &quot; &apos;".split(), b"&<>\"'", strict=True
    )
)
SPACES = np.array(
    [
        (int.from_bytes(space.encode(), "little"), len(space.encode()))
        for space in filter(str.isspace, map(chr, range(0x3001)))
    ]
)


def forbidden(look: Callable[[int], Vector]) -> Vector:
    """Whether the byte three on breaks UTF-8, or ends a character that XML forbids."""
    third, second, last, byte = map(look, range(4))
    must_continue = (last >= 0xC0) | (second >= 0xE0) | (third >= 0xF0)
    return (
        ((byte < SPACE) & ~byte.among(b"\t\n\r"))
        | (must_continue ^ ((byte >= 0x80) & (byte < 0xC0)))
        | byte.among(b"\xc0\xc1")
        | (byte >= 0xF5)
        | (last.among(b"\xe0") & (byte < 0xA0))
        | (last.among(b"\xed") & (byte >= 0xA0))
        | (last.among(b"\xf0") & (byte < 0x90))
        | (last.among(b"\xf4") & (byte >= 0x90))
        | (second.among(b"\xef") & last.among(b"\xbf") & (byte >= 0xBE))
    )


def unusual(look: Callable[[int], Vector]) -> Vector:
    """True at least wherever `forbidden` is."""
    return (look(0) | look(3) >= 0x80) | (look(3) < SPACE) & ~look(3).among(b"\n")


def doubtful(look: Callable[[int], Vector]) -> Vector:
    """True wherever `forbidden` is, or up to three bytes before; and seldom elsewhere."""
    _, second, last, byte = map(look, range(4))
    must_continue = (last >= 0xC0) | (second >= 0xE0)
    return (
        ((byte < SPACE) & ~byte.among(b"\t\n\r"))
        | (must_continue ^ ((byte >= 0x80) & (byte < 0xC0)))
        | byte.among(b"\xc0\xc1\xe0")
        | (byte >= 0xED)
    )


def line_end(look: Callable[[int], Vector]) -> Vector:
    return look(0).among(b"\n") | look(0).among(b"\r") & ~look(1).among(b"\n")


STRETCH = 512  # bytes that are checked with one branch
forbidden_bytes, line_ends = mask_of(forbidden), mask_of(line_end)
wide_forbidden, wide_doubtful, wide_unusual, wide_line_ends = (
    mask_of(test, 2 * WIDTH) for test in (forbidden, doubtful, unusual, line_end)
)
visible = mask_of(lambda look: look(0) >= SPACE + 1)
name_stops = mask_of(lambda look: (look(0) < SPACE + 1) | look(0).among(b">/="))
tag_starts = mask_of(lambda look: look(0).among(b"<"))
quotes = mask_of(lambda look: look(0).among(b'"'))
text_stops = mask_of(lambda look: look(0).among(b"<&>\r"))
value_stops = mask_of(lambda look: (look(0) < SPACE) | look(0).among(b"\"'<&"))
cdata_stops = mask_of(
    lambda look: look(0).among(b"]") & look(1).among(b"]") & look(2).among(b">")
    | look(0).among(b"\r")
)
double_dashes = mask_of(lambda look: look(0).among(b"-") & look(1).among(b"-"))


def check_and_count_lines(data: Bytes, start: int, end: int) -> int:
    """How many lines end here; or `~position` of the first byte that XML forbids.

    The first three bytes are not judged; they are part of a tag.
    """
    lines, whole = 0, start + max(0, end - 3 - start) // STRETCH * STRETCH
    doubt = 1
    for stretch in range(start, whole, STRETCH):
        odd, earlier_doubt, doubt, bad = 0, doubt, 0, 0
        for at in range(0, STRETCH, 2 * WIDTH):
            lines += ones(wide_line_ends(data, stretch + at))
            odd |= wide_unusual(data, stretch + at)
        for at in range(0, STRETCH if odd else 0, 2 * WIDTH):
            doubt |= wide_doubtful(data, stretch + at)
        for at in range(0, STRETCH if doubt | earlier_doubt else 0, 2 * WIDTH):
            bad |= wide_forbidden(data, stretch + at)
        if bad:
            whole = stretch
            break
    for at in range(whole, end, WIDTH):
        lines += ones(line_ends(data, at) & ((1 << min(WIDTH, end - at)) - 1))
        bad = forbidden_bytes(data, at)
        if bad and at + 3 + first(bad) < end:
            return ~signed(at + 3 + first(bad))
    return lines


@inlined
def skip_space(data: Any, at: int) -> int:
    """Inside a tag. Other control characters pass, and are found when lines are counted."""
    while 0 < data[u(at)] <= SPACE:
        at += 1
    return at


@inlined
def skip_indent(data: Any, at: int, end: int) -> int:
    while True:
        step = first(visible(data, at))
        at += step
        if step < WIDTH or at >= end:
            return at


@inlined
def name_end(data: Any, at: int) -> int:
    while True:
        step = first(name_stops(data, at))
        at += step
        if step < WIDTH:
            return at


@inlined
def character_number(data: Any, at: int) -> tuple[int, int]:
    """From just after `&#`: where it ends, and the code point."""
    base, code = 10, 0
    if data[u(at)] == LETTER_X:
        base, at = 16, at + 1
    while data[u(at)] != SEMICOLON:
        byte = data[u(at)]
        digit = (
            byte - 48 if 48 <= byte <= 57 else (byte | 32) - 87 if byte >= 65 else base
        )
        code = code * base + digit
        if (
            not 0 <= digit < base
            or 57 < byte < 65
            or (byte >= 65 and digit < 10)
            or code > 0x10FFFF
        ):
            return BAD, 0
        at += 1
    is_control = code < SPACE and code != TAB and code != LF and code != CR
    if is_control or 0xD800 <= code <= 0xDFFF or 0xFFFE <= code <= 0xFFFF:
        return BAD, 0
    return at + 1, code


@inlined
def declared_entity(buffers: ScanBuffers, at: int, top: int) -> tuple[int, int]:
    ahead = word(buffers.data, at)
    for entity in buffers.entities:
        if ahead & ~u(0) >> u(64 - 8 * entity.length) == u(entity.spelling):
            for place in range(entity.size):
                buffers.heap[u(top + place)] = entity.text >> 8 * place
            buffers.state[0].last_entity = at
            return at + entity.length, top + entity.size
    return BAD, top


@inlined
def reference(buffers: ScanBuffers, at: int, top: int) -> tuple[int, int]:
    """Decode the reference at `at` onto the heap."""
    data, heap = buffers.data, buffers.heap
    ahead = word(data, at)
    for spelling, length, character in ENTITIES:
        if ahead & u((1 << 8 * length) - 1) == u(spelling):
            heap[u(top)] = character
            return at + length, top + 1
    if data[u(at + 1)] != HASH:
        return declared_entity(buffers, at, top)
    at, code = character_number(data, at + 2)
    return at, put_character(heap, top, code)


@inlined
def put_character(heap: Any, top: int, code: int) -> int:
    """Write a code point as UTF-8. Returns the new `top`."""
    more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    heap[u(top)] = code >> 6 * more | (0xFF80 >> more if more else 0)
    for place in range(1, more + 1):
        heap[u(top + place)] = 0x80 | code >> 6 * (more - place) & 0x3F
    return top + more + 1


@inlined
def copy_short(buffers: ScanBuffers, at: int, top: int, ends: int, stops: int) -> int:
    """The length of a text whose first stop is its end, within a vector; else BAD.

    The length comes from one comparison, so the processor can go on before the others.
    """
    copy_vector(buffers.heap, top, buffers.data, at)
    return signed(first(ends)) if stops & -stops & ends else BAD


@inlined
def read_text(buffers: ScanBuffers, at: int, end: int, top: int) -> tuple[int, int]:
    """Decode up to the next `<` onto the heap. Returns the new `at` and `top`."""
    data, heap = buffers.data, buffers.heap
    length = copy_short(buffers, at, top, tag_starts(data, at), text_stops(data, at))
    if length >= 0:
        return at + length, top + length
    while 0 <= at < end:
        copy_vector(heap, top, data, at)
        stops = text_stops(data, at)
        if not stops:  # a branch, so that the next load need not wait for this one
            at, top = at + WIDTH, top + WIDTH
        else:
            at, top = at + first(stops), top + first(stops)
            byte = data[u(at)]
            if byte == LT:
                return at, top
            if byte == AMP:
                at, top = reference(buffers, at, top)
            elif byte == CR:
                heap[u(top)] = LF
                at, top = at + 1 + (data[u(at + 1)] == LF), top + 1
            elif data[u(at - 1)] == BRACKET and data[u(at - 2)] == BRACKET:
                break
            else:
                at, top = at + 1, top + 1
    return BAD, top


@inlined
def read_value(buffers: ScanBuffers, at: int, top: int) -> tuple[int, int]:
    """Decode the quoted attribute value at `at` onto the heap."""
    data, heap = buffers.data, buffers.heap
    quote = data[u(at)]
    if quote == QUOTE:
        ends, stops = quotes(data, at + 1), value_stops(data, at + 1)
        length = copy_short(buffers, at + 1, top, ends, stops)
        if length >= 0:
            return at + length + 2, top + length
    at = at + 1 if quote in (QUOTE, APOSTROPHE) else BAD
    while at >= 0:
        copy_vector(heap, top, data, at)
        stops = value_stops(data, at)
        if not stops:
            at, top = at + WIDTH, top + WIDTH
        else:
            at, top = at + first(stops), top + first(stops)
            byte = data[u(at)]
            if byte == quote:
                return at + 1, top
            if byte == AMP:
                at, top = reference(buffers, at, top)
            elif byte == LT or byte == 0:
                break
            else:
                heap[u(top)] = max(byte, SPACE)
                at, top = at + 1 + (byte == CR and data[u(at + 1)] == LF), top + 1
    return BAD, top


@inlined
def read_cdata(data: Any, at: int, end: int, heap: Any, top: int) -> tuple[int, int]:
    while at < end:
        copy_vector(heap, top, data, at)
        stops = cdata_stops(data, at)
        if not stops:
            at, top = at + WIDTH, top + WIDTH
        else:
            at, top = at + first(stops), top + first(stops)
            if data[u(at)] == BRACKET:
                return at + 3, top
            heap[u(top)] = LF
            at, top = at + 1 + (data[u(at + 1)] == LF), top + 1
    return BAD, top


@inlined
def is_blank(heap: Any, at: int, end: int) -> bool:
    """Whether that text is all whitespace, as `str.isspace` has it."""
    while at < end:
        ahead, length = word(heap, at), 0
        for place in range(len(SPACES)):
            if ahead & u((1 << 8 * SPACES[place, 1]) - 1) == u(SPACES[place, 0]):
                length = SPACES[place, 1]
        if not length:
            return False
        at += length
    return True


@inlined
def is_xml_space(heap: Any, at: int, end: int) -> bool:
    while at < end and heap[u(at)] <= SPACE:
        at += 1
    return at == end


@inlined
def is_trimmed(heap: Any, at: int, end: int) -> bool:
    """Whether that text has no space at either end, and no two together."""
    last = SPACE if at < end else 0
    for place in range(at, end):
        if last == SPACE == heap[u(place)]:
            return False
        last = heap[u(place)]
    return last != SPACE


@inlined
def skip_comment(data: Any, at: int, end: int) -> int:
    while at < end:
        step = first(double_dashes(data, at))
        at += step
        if step < WIDTH:
            return at + 3 if data[u(at + 2)] == GT else BAD
    return BAD
