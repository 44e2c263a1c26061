"""The trace, from which a scan is validated: its tags in order, with their values.

The scan writes it. `follow` checks the order of elements and the required attributes, and
`gather_values` sorts the values into a column for each simple type.
"""

from typing import Any

from numpy import uint64 as u

from .. import layout as t
from .simd import copy, inlined, put_word, signed, word

MIXER = u(0x9E3779B97F4A7C15)


@inlined
def trace(
    buffers: t.ScanBuffers, state: Any, rule: int, node: Any, start: int, stop: int
) -> None:
    """Add an event, with `heap[start:stop]` if the node's text is to be checked."""
    at, length = state.traced, stop - start if node.flags & t.TRACES_TEXT else 0
    put_word(buffers.trace, at, rule << 32 | length)
    copy(buffers.trace, at + t.EVENT_SIZE, buffers.heap, start, length)
    state.traced = at + t.EVENT_SIZE + length


@inlined
def state_after(moves: Any, progress: Any, key: int) -> int:
    """The state that a move leads to; or 0, with `progress` saying where to add it."""
    bucket, last = u(key) * MIXER >> u(40), u(len(moves) - 1)
    while moves[bucket & last].key and moves[bucket & last].key != key:
        bucket += u(1)
    if not moves[bucket & last].key:
        progress.key, progress.bucket = key, bucket & last
    return signed(moves[bucket & last].state)


def follow(
    events: t.Bytes,
    stop: int,
    progresses: t.Progress,
    rules: t.Rules,
    moves: t.Moves,
    stack: t.Rules,
    children: t.Offsets,
    columns: t.Columns,
) -> int:
    """Go on through the events, and give each its column's number in place of its rule's.

    The outermost elements are only listed in `children`, as their parent is not in the trace.
    """
    progress = progresses[0]
    at, depth, required = progress.at, progress.depth, progress.required
    while at < stop:
        event = signed(word(events, at))
        number, length = event >> 32, event & t.LENGTH
        rule, level = rules[u(number)], stack[u(depth)]
        if number == t.END_TAG:
            if not level.state & t.MAY_END:
                return t.INVALID
            column, depth = level.column, depth - 1
        elif not rule.state:
            column, required = rule.column, required + rule.required
        else:
            if depth:
                after = state_after(moves, progress, level.state << 32 | number)
                if not after:
                    progress.at, progress.depth, progress.required = at, depth, required
                    return t.UNKNOWN_MOVE
                level.state = after
            else:
                children[u(progress.children)] = number
                progress.children += 1
            if required != rule.required or level.state == t.NO_MOVE:
                return t.INVALID
            column, depth, required = 0, depth + 1, 0
            stack[u(depth)].state, stack[u(depth)].column = rule.state, rule.column
        if column:
            columns[u(column)].row += 1
            columns[u(column)].byte += length
        put_word(events, at, column << 32 | length)
        at += t.EVENT_SIZE + length
    return t.VALID


def gather_values(
    events: t.Bytes, stop: int, columns: t.Columns, offsets: t.Offsets, texts: t.Bytes
) -> None:
    """Write each value into its column, whose start in both buffers `columns` has."""
    at = 0
    while at < stop:
        event = signed(word(events, at))
        number, length = event >> 32, event & t.LENGTH
        at += t.EVENT_SIZE
        if number:
            column = columns[u(number)]
            row, byte = column.row + 1, column.byte
            copy(texts, byte, events, at, length)
            column.row, column.byte, offsets[u(row)] = row, byte + length, byte + length
            at += length
