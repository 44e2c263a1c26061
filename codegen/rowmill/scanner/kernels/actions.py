"""What the kernel does at an element: open rows, store values, close rows.

Capacity: decoding never lengthens text, so the heap has room if it has as many bytes as
the data has left, and some padding. Whatever else is added tests that again.
"""

from typing import Any

from numpy import uint64 as u

from .. import layout as t
from .lexing import BAD, QUOTE, SPACE
from .simd import clear, copy, inlined

BACKSLASH, OPENING_BRACE, CLOSING_BRACE = b"\\{}"


@inlined
def open_rows(buffers: t.ScanBuffers, state: Any, start: int, stop: int) -> bool:
    cells, current, row = buffers.cells, buffers.current, 0
    for index in range(start, stop):
        action = buffers.actions[u(index)]
        if action.code == t.OPEN:
            row = state.used
            used = state.used = row + action.cell
            if used + t.CELL_PADDING > len(cells):
                state.why = t.FULL
                return False
            clear(cells, row, used)
            cells[u(row)] = action.table | state.origin << t.TABLE_BITS
            cells[u(row + 1)] = current[u(action.table)]
            current[u(action.table)] = row
        else:
            is_own = action.at == action.table
            target = cells[u(row + 1)] if is_own else current[u(action.at)]
            cells[u(row + action.cell)] = max(target, t.OUTSIDE)
    return True


@inlined
def close_row(buffers: t.ScanBuffers, table: int) -> None:
    row = buffers.current[u(table)]
    buffers.current[u(table)], buffers.cells[u(row + 1)] = buffers.cells[u(row + 1)], 0


@inlined
def store(buffers: t.ScanBuffers, action: Any, value: int) -> bool:
    """False if its row is the machine's, or the field has a value."""
    row = buffers.current[u(action.table)]
    if not row or buffers.cells[u(row + action.cell)]:
        return False
    buffers.cells[u(row + action.cell)] = value
    return True


@inlined
def add_constant(
    buffers: t.ScanBuffers, state: Any, action: Any, top: int, reserve: int
) -> int:
    """The heap's new size, if that leaves `reserve` bytes."""
    after: int = top + action.length
    if after + reserve + t.HEAP_PADDING > len(buffers.heap):
        state.why = t.FULL
        return BAD
    copy(buffers.heap, top, buffers.pool, action.at, action.length)
    return after


@inlined
def gather(buffers: t.ScanBuffers, state: Any, top: int, reserve: int) -> int:
    """Store the attributes that a column gathers as a JSON object, if none needs escapes."""
    heap, start, action = buffers.heap, top, buffers.actions[0]
    for place in range(state.attributes):
        attribute = buffers.nodes[u(buffers.attributes[u(2 * place)])]
        if attribute.flags & t.IS_GATHERED:
            action = buffers.actions[u(attribute.markups)]  # its constant: `,"name":"`
            value = buffers.attributes[u(2 * place + 1)]
            at, length = value >> 32, value & t.LENGTH
            top = add_constant(buffers, state, action, top, reserve + length + 2)
            if top < 0:
                return BAD
            for index in range(at, at + length):
                byte = heap[u(index)]
                if (byte < SPACE) | (byte == QUOTE) | (byte == BACKSLASH):
                    return BAD
                heap[u(top)], top = byte, top + 1
            heap[u(top)], top = QUOTE, top + 1
    heap[u(start)], heap[u(top)] = OPENING_BRACE, CLOSING_BRACE
    return top + 1 if store(buffers, action, start << 32 | top + 1 - start) else BAD


@inlined
def begin(
    buffers: t.ScanBuffers, state: Any, node: Any, position: int, at: int, top: int
) -> int:
    """The actions of the start tag that ends at `at`. Returns the heap's size, or BAD."""
    if not open_rows(buffers, state, node.opens, node.constants):
        return BAD
    for place in range(state.attributes):
        attribute = buffers.nodes[u(buffers.attributes[u(2 * place)])]
        value = buffers.attributes[u(2 * place + 1)]
        if attribute.texts < attribute.markups and not store(buffers, attribute, value):
            return BAD
        for index in range(attribute.texts + 1, attribute.markups):
            if not store(buffers, buffers.actions[u(index)], value):
                return BAD
    if state.gathers:
        top = gather(buffers, state, top, state.end - at)
        if top < 0:
            return BAD
    for index in range(node.constants, node.texts):
        action = buffers.actions[u(index)]
        is_position = action.code == t.POSITION
        if store(
            buffers, action, position if is_position else top << 32 | action.length
        ):
            top = add_constant(buffers, state, action, top, state.end - at)
        elif action.code != t.DEFAULT or not buffers.current[u(action.table)]:
            top = BAD
        if top < 0:
            break
    return top


@inlined
def take_text(
    buffers: t.ScanBuffers, state: Any, node: Any, level: Any, at: int, top: int
) -> int:
    """Store the text and markup of the element that ends at `at`, as `begin` does."""
    value, is_empty = level.top << 32 | top - level.top, top == level.top
    if node.flags & t.IS_NIL:
        if not is_empty and node.texts < node.markups:
            return BAD
        value, is_empty = t.NIL, False
    for index in range(node.texts, node.closes):
        action = buffers.actions[u(index)]
        markup = at - level.start if index >= node.markups else 0
        if markup or (is_empty and action.length):  # a wrapper, or a default
            after = add_constant(buffers, state, action, top, markup + state.end - at)
            if after < 0 or (markup and state.last_entity >= level.start):
                return BAD
            copy(buffers.heap, after, buffers.data, level.start, markup)
            value, top = top << 32 | after + markup - top, after + markup
        if not store(buffers, action, value):
            return BAD
    return top
