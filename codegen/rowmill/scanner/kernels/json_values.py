"""Reads a run of JSON objects onto a tape, which `layout.JsonBuffers` describes.

It stops before an object that is cut off, malformed, too deep, or has a repeated key or
half of a surrogate pair. Zero bytes follow the data, and no token holds one, so no loop
tests for the end. A function that fails returns BAD for the position.
"""

from typing import Any

import numpy as np
from numpy import uint64 as u

from ..layout import (
    JSON_ARRAY,
    JSON_ITEM,
    JSON_NULL,
    JSON_OBJECT,
    JSON_PATHS,
    JSON_SCALAR,
    WIDTH,
    JsonBuffers,
)
from .lexing import BAD, DASH, LF, QUOTE, SPACE, TAB, put_character
from .simd import copy, copy_vector, first, inlined, mask_of, same, signed, word

MOST_DEPTH = 64
BACKSLASH, COLON, COMMA, PLUS, POINT, ZERO, NINE = b"\\:,+.09"
OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY, LETTER_E, LETTER_U = b"{}[]eu"
TRUE, FALSE, NULL = (int.from_bytes(w, "little") for w in (b"true", b"false", b"null"))
ESCAPED = np.zeros(256, np.uint8)  # by the byte after the backslash
ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
HEX_DIGITS = np.full(256, -1, np.int64)
HEX_DIGITS[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]

string_stops = mask_of(lambda look: (look(0) < SPACE) | look(0).among(b'"\\'))


@inlined
def after_space(data: Any, at: int) -> int:
    while data[u(at)] == SPACE or data[u(at)] == LF or data[u(at)] == TAB:
        at += 1
    return at


@inlined
def after_digits(data: Any, start: int) -> int:
    at = start
    while ZERO <= data[u(at)] <= NINE:
        at += 1
    return at if at > start else BAD


@inlined
def after_number(data: Any, at: int) -> int:
    at += data[u(at)] == DASH
    at = at + 1 if data[u(at)] == ZERO else after_digits(data, at)
    if at >= 0 and data[u(at)] == POINT:
        at = after_digits(data, at + 1)
    if at >= 0 and data[u(at)] | 0x20 == LETTER_E:
        has_sign = data[u(at + 1)] == PLUS or data[u(at + 1)] == DASH
        at = after_digits(data, at + 1 + has_sign)
    return at


@inlined
def code_unit(data: Any, at: int) -> int:
    """The number in an escape such as `\\u00e9`; negative if there is no such escape."""
    code = 0 if data[u(at)] == BACKSLASH and data[u(at + 1)] == LETTER_U else -1
    for place in range(2, 6):
        code = code << 4 | HEX_DIGITS[data[u(at + place)]]
    return code


@inlined
def read_escape(data: Any, at: int, heap: Any, top: int) -> tuple[int, int]:
    heap[u(top)] = ESCAPED[data[u(at + 1)]]
    if heap[u(top)]:
        return at + 2, top + 1
    code, low = code_unit(data, at), code_unit(data, at + 6)
    if 0xD800 <= code < 0xDC00 and 0xDC00 <= low <= 0xDFFF:
        code = 0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF)
        return at + 12, put_character(heap, top, code)
    if code < 0 or 0xD800 <= code <= 0xDFFF:
        return BAD, top
    return at + 6, put_character(heap, top, code)


@inlined
def read_string(data: Any, at: int, heap: Any, top: int) -> tuple[int, int]:
    """Decode the string at `at` onto the heap. Returns the new `at` and `top`."""
    at = at + 1 if data[u(at)] == QUOTE else BAD
    while at >= 0:
        copy_vector(heap, top, data, at)
        step = first(string_stops(data, at))
        at, top = at + step, top + step
        if step < WIDTH:
            if data[u(at)] == QUOTE:
                return at + 1, top
            if data[u(at)] != BACKSLASH:
                break
            at, top = read_escape(data, at, heap, top)
    return BAD, top


@inlined
def read_scalar(data: Any, at: int, heap: Any, top: int) -> tuple[int, int]:
    """Put a string, a number, true or false on the heap, as text."""
    if data[u(at)] == QUOTE:
        return read_string(data, at, heap, top)
    ahead = signed(word(data, at))
    if ahead & 0xFFFFFFFF == TRUE:
        end = at + 4
    elif ahead & 0xFFFFFFFFFF == FALSE:
        end = at + 5
    else:
        end = after_number(data, at)
    copy(heap, top, data, at, end - at)
    return end, top + end - at


@inlined
def find_path(buffers: JsonBuffers, above: int, length: int) -> int:
    """The path one step below `above`, by the key that was just read. It may be new."""
    keys, totals = buffers.keys, buffers.totals[0]
    number = above + 1
    for place in range(length):
        number = number * 31 + keys[u(totals.key_bytes + place)]
    number = number * 0x9E3779B1 >> 16
    while True:
        number = number + 1 & JSON_PATHS - 1
        path = buffers.paths[u(number)]
        if number and not path.is_used:
            path.is_used, path.above = 1, above
            path.key, path.length = totals.key_bytes, length
            totals.key_bytes += max(length, 0)
            totals.paths += 1
            return number if totals.paths < JSON_PATHS // 2 else BAD
        is_alike = number != 0 and path.above == above and path.length == length
        if is_alike and same(keys, path.key, keys, totals.key_bytes, length):
            return number


@inlined
def read_key(buffers: JsonBuffers, at: int, parent: int) -> tuple[int, int]:
    """Where the value of the next member of `parent` starts, and its path."""
    data, length = buffers.data, JSON_ITEM
    if buffers.kinds[u(parent)] == JSON_OBJECT:
        start = signed(buffers.totals[0].key_bytes)
        at, end = read_string(data, at, buffers.keys, start)
        if at < 0 or data[u(after_space(data, at))] != COLON:
            return BAD, 0
        at, length = after_space(data, after_space(data, at) + 1), end - start
    number = find_path(buffers, signed(buffers.value_paths[u(parent)]), length)
    if number < 0 or (length >= 0 and buffers.paths[u(number)].last_parent == parent):
        return BAD, 0
    buffers.paths[u(number)].last_parent = parent
    return at, number


@inlined
def closer(kind: int) -> int:
    return CLOSE_OBJECT if kind == JSON_OBJECT else CLOSE_ARRAY


@inlined
def read_object(buffers: JsonBuffers, at: int, value: int) -> tuple[int, int]:
    """Read one object of the run. Returns its end, and the next free place on the tape."""
    data, kinds, parents = buffers.data, buffers.kinds, buffers.parents
    top, parent, depth = signed(buffers.offsets[u(value)]), 0, 0
    while depth < MOST_DEPTH:
        at, path = read_key(buffers, at, parent)
        if at < 0:
            break
        buffers.value_paths[u(value)], parents[u(value)] = path, parent
        is_opened = data[u(at)] == OPEN_OBJECT or data[u(at)] == OPEN_ARRAY
        if is_opened:
            kinds[u(value)] = JSON_OBJECT if data[u(at)] == OPEN_OBJECT else JSON_ARRAY
            at, parent, depth = at + 1, value, depth + 1
        elif signed(word(data, at)) & 0xFFFFFFFF == NULL:
            kinds[u(value)], at = JSON_NULL, at + 4
        else:
            kinds[u(value)] = JSON_SCALAR
            at, top = read_scalar(data, at, buffers.heap, top)
            if at < 0:
                break
        value += 1
        buffers.offsets[u(value)] = top
        at = after_space(data, at)
        while data[u(at)] == closer(kinds[u(parent)]):
            parent, depth, is_opened = signed(parents[u(parent)]), depth - 1, False
            if not depth:
                return at + 1, value
            at = after_space(data, at + 1)
        if not is_opened:
            if data[u(at)] != COMMA:
                break
            at = after_space(data, at + 1)
    return BAD, value


def read_objects(buffers: JsonBuffers, has_commas: int) -> int:
    """Where the last whole object ends. Commas or white space stand between them."""
    data, totals = buffers.data, buffers.totals[0]
    buffers.kinds[0], buffers.value_paths[0] = JSON_ARRAY, 0
    buffers.offsets[0] = buffers.offsets[1] = 0
    totals.values = 1
    at = end = 0
    while data[u(at)] == OPEN_OBJECT:
        at, values = read_object(buffers, at, signed(totals.values))
        if at < 0:
            break
        end, totals.values = at, values
        at = after_space(data, at)
        if has_commas and data[u(at)] == COMMA:
            at = after_space(data, at + 1)
        elif has_commas or at == end:
            break
    return end
