"""The scanner's kernel: whole elements, from bytes to rows in an arena.

It knows no namespace and no schema, only nodes. At a name that it has not met, it stops,
and Python adds the node. At anything else that is out of the ordinary, it just stops.

Capacity: decoding never lengthens text, so the heap has room if it has `end - at` bytes
and some padding to spare. Whatever else is added tests that again.
"""

from typing import Any

from numpy import uint64 as u

from .lexing import (
    BAD,
    BANG,
    CDATA_START,
    DASH,
    EQUALS,
    GT,
    LT,
    SLASH,
    name_end,
    read_cdata,
    read_text,
    read_value,
    skip_comment,
    skip_indent,
    skip_space,
)
from .simd import WIDTH, copy, inlined, kernel, same, signed, word
from .tables import (
    ATTRIBUTE,
    DECLARATION,
    DECLINED,
    DEFAULT,
    ELEMENT,
    FRAME_BITS,
    FULL,
    HAS_ONE_CHILD,
    HEADER,
    HOLDS_UNIT,
    IS_NIL,
    IS_SPECIAL,
    KEEPS_TEXT,
    MOST_ATTRIBUTES,
    NIL,
    OPEN,
    OUTSIDE,
    POSITION,
    REFUSES_TEXT,
    STOPPED,
    UNKNOWN_NAME,
)

HEAP_PADDING = 4 * WIDTH
MIXERS = u(0x9E3779B97F4A7C15), u(0xC2B2AE3D27D4EB4F)


@inlined
def look_up(
    data: Any, at: int, length: int, owner: int, nodes: Any, buckets: Any, pool: Any
) -> int:
    """The node, or else the inverse of the bucket where it belongs."""
    mask = ~u(0) >> u(64 - 8 * min(length, 8))
    head, tail = word(data, at) & mask, word(data, at + max(length, 8) - 8) & mask
    bucket = ((head + u(owner << 8 | length)) * MIXERS[0] + tail) * MIXERS[1] >> u(40)
    while True:
        bucket &= u(len(buckets) - 1)
        found = buckets[bucket]
        if not found:
            return ~signed(bucket)
        node = nodes[u(found)]
        if (
            node.owner == owner
            and node.length == length
            and same(data, at, pool, node.name, length)
        ):
            return signed(found)
        bucket += u(1)


@inlined
def open_rows(
    actions: Any,
    start: int,
    stop: int,
    cells: Any,
    used: int,
    current: Any,
    origin: int,
) -> int:
    """The arena's new size, or BAD if it is full."""
    row = 0
    for index in range(start, stop):
        action = actions[u(index)]
        if action.code == OPEN:
            row, used = used, used + action.cell
            if used > len(cells):
                return BAD
            cells[u(row)] = action.frame | origin << FRAME_BITS
            cells[u(row + 1)] = current[u(action.frame)]
            for cell in range(row + HEADER, used):
                cells[u(cell)] = 0
            current[u(action.frame)] = row
        else:
            target = (
                cells[u(row + 1)]
                if action.at == action.frame
                else current[u(action.at)]
            )
            cells[u(row + action.cell)] = max(target, OUTSIDE)
    return used


@inlined
def close_row(frame: int, cells: Any, current: Any) -> None:
    row = current[u(frame)]
    current[u(frame)], cells[u(row + 1)] = cells[u(row + 1)], 0


@inlined
def store(action: Any, value: int, cells: Any, current: Any) -> bool:
    """False if its row is the machine's, or the field has a value."""
    row = current[u(action.frame)]
    if not row or cells[u(row + action.cell)]:
        return False
    cells[u(row + action.cell)] = value
    return True


@kernel
def scan(
    data: Any,
    at: int,
    stop: int,
    end: int,
    parent: int,
    most_depth: int,
    largest: int,
    is_document: bool,
    children: int,
    stamp: int,
    vocabulary: tuple[Any, ...],
    cells: Any,
    used: int,
    heap: Any,
    top: int,
) -> tuple[int, ...]:
    """Take children of `parent` from `at`, as long as they end by `stop`.

    Returns why it stopped; the position, children, arena size and heap size after the
    last whole child; the stamp; and an unknown name's owner, start, length and bucket.
    """
    nodes, buckets, pool, actions, seen, stack, current, attributes = vocabulary
    for frame in range(len(current)):
        current[u(frame)] = 0
    done = (at, children, used, top)
    why, unknown = STOPPED, (0, 0, 0, 0)
    depth = collecting = 0
    origin = after_child = at
    level = stack[0]
    level.node, level.children, level.run = parent, children, 0
    node = nodes[u(parent)]
    is_sound = True

    while is_sound:
        if collecting:
            at, top = read_text(data, at, end, heap, top)
        elif data[u(at)] != LT:
            at = skip_indent(data, at, end)
            if data[u(at)] != LT:
                at = (
                    BAD
                    if node.flags & REFUSES_TEXT
                    else read_text(data, at, end, heap, top)[0]
                )
        if at < 0:
            break
        start, byte = at, data[u(at + 1)]

        if byte == SLASH:
            if level.run:
                close_row(actions[u(node.run)].frame, cells, current)
                if not depth and after_child <= stop:
                    done = (after_child, level.children, used, top)
            if not depth or not same(data, at + 2, pool, node.name, node.length):
                break
            at += 2 + node.length
            if data[u(at)] != GT:
                at = skip_space(data, at)
                if data[u(at)] != GT:
                    break
            at += 1

        elif byte == BANG:
            if data[u(at + 2)] == DASH and data[u(at + 3)] == DASH:
                at = skip_comment(data, at + 4, end)
            elif word(data, at + 1) == u(CDATA_START) and (
                collecting or not node.flags & REFUSES_TEXT
            ):
                at, after = read_cdata(data, at + 9, end, heap, top)
                top = after if collecting else top
            else:
                break
            is_sound = at >= 0
            continue

        else:
            at = name_end(data, start + 1)
            owner, length = node.key + ELEMENT, at - start - 1
            if not length or not data[u(at)] or depth >= most_depth:
                break
            found = look_up(data, start + 1, length, owner, nodes, buckets, pool)
            if found < 0:
                why, unknown = UNKNOWN_NAME, (owner, start + 1, length, ~found)
                break

            count, before = 0, top
            if data[u(at)] != GT:
                after_name, is_declined = at, False
                stamp += 1
                while True:
                    name = skip_space(data, at)
                    if data[u(name)] == GT or data[u(name)] == SLASH:
                        at, is_sound = name, not is_declined
                        break
                    is_sound = False
                    equals = name_end(data, name)
                    length = equals - name
                    equals = skip_space(data, equals)
                    if name == at or not length or data[u(equals)] != EQUALS:
                        break
                    owner = nodes[u(found)].key + ATTRIBUTE
                    index = look_up(data, name, length, owner, nodes, buckets, pool)
                    if index < 0:
                        why, unknown = UNKNOWN_NAME, (owner, name, length, ~index)
                        break
                    attribute = nodes[u(index)]
                    at, after = read_value(
                        data, skip_space(data, equals + 1), heap, top
                    )
                    if at < 0 or attribute.stamp == stamp or count == MOST_ATTRIBUTES:
                        break
                    attribute.stamp = stamp
                    if attribute.flags:
                        is_declined |= attribute.flags & DECLINED != 0
                        if attribute.flags & IS_SPECIAL:
                            owner += DECLARATION - ATTRIBUTE
                            other = look_up(
                                data, name, at - name, owner, nodes, buckets, pool
                            )
                            if other < 0:
                                why, unknown = UNKNOWN_NAME, (
                                    owner,
                                    name,
                                    at - name,
                                    ~other,
                                )
                                break
                            if nodes[u(other)].flags & DECLINED:
                                break
                            if (
                                nodes[u(other)].member != found
                            ):  # it means another: read it again
                                found = signed(nodes[u(other)].member)
                                at, top, count, is_declined = (
                                    after_name,
                                    before,
                                    0,
                                    False,
                                )
                                stamp += 1
                                continue
                    if attribute.texts < attribute.markups:
                        attributes[u(count), 0] = index
                        attributes[u(count), 1] = top << 32 | after - top
                        count, top = count + 1, after
                if not is_sound:
                    break
            child = nodes[u(found)]
            if child.flags & DECLINED or (
                node.flags & HAS_ONE_CHILD and level.children
            ):
                break

            if node.flags & HOLDS_UNIT:
                if level.run and seen[u(child.member)] == level.run:
                    close_row(actions[u(node.run)].frame, cells, current)
                    level.run = 0
                    if not depth:
                        if after_child > stop:
                            break
                        done = (after_child, level.children, used, before)
                if not level.run:
                    stamp += 1
                    level.run, origin = stamp, origin if depth else start
                    used = open_rows(
                        actions, node.run, node.end, cells, used, current, origin
                    )
                    if used < 0:
                        why = FULL
                        break
                seen[u(child.member)] = level.run
                for index in range(child.conflicts, child.opens):
                    is_sound &= seen[u(actions[u(index)].at)] != level.run
            elif not depth:
                origin = start

            level.children += 1
            position = level.children if depth else -level.children
            if child.opens < child.constants:
                used = open_rows(
                    actions, child.opens, child.constants, cells, used, current, origin
                )
                if used < 0:
                    why = FULL
                    break
            for place in range(count):
                attribute = nodes[u(attributes[u(place), 0])]
                for index in range(attribute.texts, attribute.markups):
                    is_sound &= store(
                        actions[u(index)], attributes[u(place), 1], cells, current
                    )
            for index in range(child.constants, child.texts):
                action = actions[u(index)]
                if action.code == POSITION:
                    is_sound &= store(action, position, cells, current)
                elif top + action.length + end - at + HEAP_PADDING > len(heap):
                    why, is_sound = FULL, False
                elif store(action, top << 32 | action.length, cells, current):
                    copy(heap, top, pool, action.at, action.length)
                    top += action.length
                else:
                    is_sound &= action.code == DEFAULT and current[u(action.frame)] != 0
            # A text that is being collected has to stay in one piece.
            if not is_sound or (collecting and top != before) or at - origin > largest:
                break
            depth += 1
            level, node = stack[u(depth)], child
            level.node, level.children, level.top, level.start, level.run = (
                found,
                0,
                top,
                start,
                0,
            )
            collecting += node.flags & KEEPS_TEXT != 0
            if data[u(at)] == GT:
                at += 1
                continue
            if data[u(at + 1)] != GT:
                break
            at += 2

        # The element has ended.
        if node.flags & KEEPS_TEXT:
            collecting -= 1
            value = level.top << 32 | top - level.top
            if node.flags & IS_NIL:
                is_sound = top == level.top or node.texts == node.markups
                value = NIL
            for index in range(node.texts, node.closes):
                action = actions[u(index)]
                whole = at - level.start if index >= node.markups else 0
                if whole or (
                    action.length and value == top << 32
                ):  # markup, or a default
                    if top + action.length + whole + end - at + HEAP_PADDING > len(
                        heap
                    ):
                        why, is_sound = FULL, False
                        break
                    copy(heap, top, pool, action.at, action.length)
                    copy(heap, top + action.length, data, level.start, whole)
                    value = top << 32 | action.length + whole
                    top += action.length + whole
                    is_sound &= not collecting
                is_sound &= store(action, value, cells, current)
        for index in range(node.closes, node.run):
            close_row(actions[u(index)].frame, cells, current)
        depth -= 1
        level = stack[u(depth)]
        node = nodes[u(level.node)]
        if not depth:
            after_child = at
            if not is_sound or at > stop or at - origin > largest:
                break
            if not level.run:
                done = (at, level.children, used, top)
            is_sound = not is_document

    return (why, *done, stamp, *unknown)
