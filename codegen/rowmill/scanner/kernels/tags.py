"""From the bytes of a start tag to nodes.

What followed a node last time is tried first, indentation and all. That is one comparison,
and the processor need not wait for it to know where the tag ends.
"""

from typing import Any

from numpy import uint64 as u

from .. import layout as t
from .lexing import (
    BAD,
    EQUALS,
    GT,
    SLASH,
    SPACE,
    is_trimmed,
    name_end,
    read_value,
    skip_space,
)
from .simd import inlined, same, signed, word
from .tracing import trace

MIXERS = u(0x9E3779B97F4A7C15), u(0xC2B2AE3D27D4EB4F)


@inlined
def look_up(
    buffers: t.ScanBuffers, state: Any, owner: int, at: int, length: int
) -> int:
    """The node with that spelling; or 0, with the scan set to stop for it."""
    data, buckets = buffers.data, buffers.buckets
    mask = ~u(0) >> u(64 - 8 * min(length, 8))
    head, tail = word(data, at) & mask, word(data, at + max(length, 8) - 8) & mask
    bucket = ((head + u(owner << 8 | length)) * MIXERS[0] + tail) * MIXERS[1] >> u(40)
    last = u(len(buckets) - 1)
    while buckets[bucket & last]:
        found = signed(buckets[bucket & last])
        node = buffers.nodes[u(found)]
        is_alike = node.owner == owner and node.length == length
        if is_alike and same(data, at, buffers.pool, node.name, length):
            return found
        bucket += u(1)
    state.why, state.owner, state.bucket = t.UNKNOWN_NAME, owner, bucket & last
    state.name, state.length = at, length
    return 0


@inlined
def is_spelled(buffers: t.ScanBuffers, node: Any, at: int) -> bool:
    """Whether the data goes on just as it did when this node was met."""
    return same(buffers.data, at, buffers.pool, node.lead, node.span)


@inlined
def ends_name(byte: int) -> bool:
    return byte <= SPACE or byte in (GT, SLASH)


@inlined
def next_attribute(
    buffers: t.ScanBuffers, state: Any, owner: int, at: int
) -> tuple[int, int]:
    """Its node, or 0, and where its opening quote is."""
    data = buffers.data
    name = skip_space(data, at)
    after = name_end(data, name)
    equals = skip_space(data, after)
    if name in (at, after) or data[u(equals)] != EQUALS:
        return 0, at
    found = look_up(buffers, state, owner, name, after - name)
    return found, skip_space(data, equals + 1)


@inlined
def read_attributes(
    buffers: t.ScanBuffers, state: Any, element: int, start: int, first_top: int
) -> tuple[int, int, int]:
    """The element's node, which they may change; the `>` or `/` after them; the heap's size."""
    data, nodes = buffers.data, buffers.nodes
    at, top, count, flags = start, first_top, 0, 0
    guess_at = t.GUESSES * element + t.FIRST_ATTRIBUTE
    stamp = state.stamp = state.stamp + 1
    first_traced = state.traced
    while data[u(at)] != GT and data[u(at)] != SLASH:
        found, before = signed(buffers.guesses[u(guess_at)]), at
        if is_spelled(buffers, nodes[u(found)], at):
            at = skip_space(data, at + nodes[u(found)].span)
        else:
            after = skip_space(data, at)
            if data[u(after)] == GT or data[u(after)] == SLASH:
                at = after
                break
            found, at = next_attribute(
                buffers, state, nodes[u(element)].key + t.ATTRIBUTE, at
            )
            buffers.guesses[u(guess_at)] = found
        attribute, guess_at = nodes[u(found)], t.GUESSES * found + t.NEXT
        if not found or attribute.stamp == stamp:
            return 0, BAD, top
        attribute.stamp = stamp
        at, after = read_value(buffers, at, top)
        if at < 0 or count == t.MOST_ATTRIBUTES:
            return 0, BAD, top
        flags |= attribute.flags
        if attribute.flags & t.IS_TRIMMED and not is_trimmed(buffers.heap, top, after):
            return 0, BAD, top
        if attribute.rule:
            trace(buffers, state, attribute.rule, attribute, top, after)
        if attribute.flags & t.KEEPS_TEXT:
            buffers.attributes[u(2 * count)] = found
            buffers.attributes[u(2 * count + 1)] = top << 32 | after - top
            count, top = count + 1, after
        if attribute.flags & t.IS_SPECIAL:
            name = skip_space(data, before)
            owner = nodes[u(element)].key + t.DECLARATION
            declaration = look_up(buffers, state, owner, name, at - name)
            meant = signed(nodes[u(declaration)].member)
            if not meant:
                return 0, BAD, top
            if meant != element:  # it is another element than it seemed: start again
                element, at, top, count, flags = meant, start, first_top, 0, 0
                guess_at = t.GUESSES * element + t.FIRST_ATTRIBUTE
                stamp = state.stamp = stamp + 1
                state.traced = first_traced
    state.attributes, state.gathers = count, flags & t.IS_GATHERED
    return 0 if flags & t.DECLINED else element, at, top
