"""The scanner's kernel: whole elements, from bytes to rows in an arena.

It knows no namespace and no schema, only nodes. At a name that it has not met, it stops,
and Python adds the node. At anything else that is out of the ordinary, it just stops.
"""

from typing import Any

from numpy import uint64 as u

from .. import layout as t
from . import lexing as x
from .actions import begin, close_row, open_rows, store, take_text
from .lexing import BAD, GT, LT, SLASH
from .simd import inlined, same, signed, word
from .tags import ends_name, is_spelled, look_up, read_attributes
from .tracing import trace

UNUSUAL_PARENT = t.HOLDS_UNIT | t.HAS_ONE_CHILD


@inlined
def commit(state: Any, children: int, top: int) -> bool:
    """Keep all up to the end of the last child, if that is within bounds."""
    if (
        state.after_child > state.stop
        or state.after_child - state.origin > state.largest
    ):
        return False
    state.done, state.children = state.after_child, children
    state.done_used, state.done_top, state.done_origin = state.used, top, state.origin
    state.done_traced = state.traced_by_child
    return True


@inlined
def next_tag(
    buffers: t.ScanBuffers, state: Any, flags: int, at: int, top: int
) -> tuple[int, int]:
    """Read text, comments and CDATA. Returns the tag's `<`, or BAD, and the heap's size."""
    data, heap, end = buffers.data, buffers.heap, state.end
    while at >= 0:
        after = top
        if not state.collecting and data[u(at)] != LT:
            at = x.skip_indent(data, at, end)
        if data[u(at)] != LT:
            at, after = x.read_text(buffers, at, end, top)
        elif data[u(at + 1)] != x.BANG:
            break
        elif data[u(at + 2)] == x.DASH and data[u(at + 3)] == x.DASH:
            at = x.skip_comment(data, at + 4, end)
        elif word(data, at + 1) == u(x.CDATA_START):
            at, after = x.read_cdata(data, at + 9, end, heap, top)
        else:
            at = BAD
        if after > top and (
            (flags & t.REFUSES_TEXT and not x.is_blank(heap, top, after))
            or (flags & t.ONLY_ELEMENTS and not x.is_xml_space(heap, top, after))
        ):
            at = BAD
        if state.collecting:
            top = after
    return at, top


@inlined
def take_leaf(
    buffers: t.ScanBuffers, state: Any, node: Any, at: int, end: int, top: int
) -> tuple[int, int]:
    """The commonest element in one go: text and an end tag. BAD if it is not that."""
    at, after = x.read_text(buffers, at, end, top)
    if at < 0 or not same(
        buffers.data, at, buffers.pool, node.name + node.length, node.length + 3
    ):
        return BAD, top
    has_field = node.texts < node.markups
    if has_field and not store(buffers, node, top << 32 | after - top):
        return BAD, top
    if node.rule:
        trace(buffers, state, node.rule, node, top, top)
        trace(buffers, state, t.END_TAG, node, top, after)
    return at + node.length + 3, after if has_field else top


@inlined
def after_end_tag(buffers: t.ScanBuffers, node: Any, at: int) -> int:
    if same(buffers.data, at, buffers.pool, node.name + node.length, node.length + 3):
        return signed(at + node.length + 3)
    if not same(buffers.data, at + 2, buffers.pool, node.name, node.length):
        return BAD
    at = x.skip_space(buffers.data, at + 2 + node.length)
    return at + 1 if buffers.data[u(at)] == GT else BAD


@inlined
def end_run(buffers: t.ScanBuffers, state: Any, depth: int, top: int) -> bool:
    level = buffers.stack[u(depth)]
    close_row(buffers, buffers.actions[u(buffers.nodes[u(level.node)].run)].table)
    level.run = 0
    return depth > 0 or commit(state, level.children, top)


@inlined
def join_run(
    buffers: t.ScanBuffers, state: Any, depth: int, child: Any, start: int, top: int
) -> bool:
    """Put a child in its unit's open record, or in a new one."""
    level, seen = buffers.stack[u(depth)], buffers.seen
    parent = buffers.nodes[u(level.node)]
    if (
        level.run
        and seen[u(child.member)] == level.run
        and not end_run(buffers, state, depth, top)
    ):
        return False
    if not level.run:
        level.run = state.stamp = state.stamp + 1
        state.origin = state.origin if depth else start
        if not open_rows(buffers, state, parent.run, parent.end):
            return False
    seen[u(child.member)] = level.run
    is_in_turn = True
    for index in range(child.conflicts, child.opens):
        is_in_turn &= seen[u(buffers.actions[u(index)].at)] != level.run
    return is_in_turn


@inlined
def joins_group(level: Any, group: int, depth: int) -> bool:
    """False if it may be back after another group, or if the machine has to note it."""
    if group == level.group:
        return True
    if level.groups >> group % 63 & 1 or (level.children and not depth):
        return False
    level.group, level.groups = group, level.groups | 1 << group % 63
    return True


def scan(buffers: t.ScanBuffers, parent: int, most_depth: int, takes_one: int) -> None:
    """Take children of `parent`, from the state's `done` on; it is left after the last."""
    data = buffers.data
    nodes = buffers.nodes
    guesses = buffers.guesses
    state = buffers.state[0]
    for table in range(len(buffers.current)):
        buffers.current[u(table)] = 0
    at, top, end, depth = state.done, state.done_top, state.end, 0
    state.why = t.STOPPED
    state.used = state.done_used
    state.collecting = 0
    state.origin = at
    state.last_entity, state.traced = BAD, state.done_traced
    level = buffers.stack[0]
    level.node, level.children, level.run = parent, state.children, 0
    if not level.children:
        level.group = level.groups = 0
    node, guess_at = nodes[u(parent)], t.GUESSES * parent + t.FIRST_CHILD
    is_plain = False  # whether leaves here need nothing but storing

    while True:
        found = signed(guesses[u(guess_at)])
        child = nodes[u(found)]
        if (
            is_spelled(buffers, child, at)
            and ends_name(data[u(at + child.span)])
            and (is_plain or not state.collecting)
        ):
            at += child.span
        else:
            found = 0
            at, top = next_tag(buffers, state, node.flags, at, top)
            if at < 0:
                break
            if data[u(at + 1)] != SLASH:
                name, at = at + 1, x.name_end(data, at + 1)
                if at > name and data[u(at)] and data[u(name)] != x.QUESTION_MARK:
                    found = look_up(
                        buffers, state, node.key + t.ELEMENT, name, at - name
                    )
                if not found:
                    break
                child, guesses[u(guess_at)] = nodes[u(found)], found

        if found:
            guess_at = t.GUESSES * found + t.NEXT
            if is_plain and child.flags & t.IS_LEAF and data[u(at)] == GT:
                after, leaf_top = take_leaf(buffers, state, child, at + 1, end, top)
                if after >= 0:
                    at, top = after, leaf_top
                    level.children += 1
                    continue

            start, before = at - child.length - 1, top
            state.attributes = state.gathers = 0
            if data[u(at)] != GT:
                found, at, top = read_attributes(buffers, state, found, at, top)
                child = nodes[u(found)]
            if child.flags & t.DECLINED or depth >= most_depth:
                break
            if child.group and not joins_group(level, child.group, depth):
                break
            if node.flags & UNUSUAL_PARENT:
                if node.flags & t.HAS_ONE_CHILD and level.children:
                    break
                if node.flags & t.HOLDS_UNIT and not join_run(
                    buffers, state, depth, child, start, before
                ):
                    break
            if not depth and not level.run:
                state.origin = start
            level.children += 1
            top = begin(
                buffers,
                state,
                child,
                level.children if depth else -level.children,
                at,
                top,
            )
            # A text that is being collected has to stay in one piece.
            if (
                top < 0
                or (state.collecting and top != before)
                or at - state.origin > state.largest
            ):
                break
            if child.rule:
                trace(buffers, state, child.rule, child, top, top)
            node.flags &= ~t.IS_LEAF
            depth += 1
            level, node = buffers.stack[u(depth)], child
            level.node, level.children, level.run = found, 0, 0
            level.group = level.groups = 0
            level.top, level.start, level.guess_at = top, start, guess_at
            state.collecting += node.flags & t.KEEPS_TEXT != 0
            if data[u(at)] == GT:
                at, guess_at = at + 1, t.GUESSES * found + t.FIRST_CHILD
                is_plain = not (
                    state.collecting
                    or node.flags & UNUSUAL_PARENT
                    or depth >= most_depth
                )
                continue
            at = at + 2 if data[u(at + 1)] == GT else BAD
        else:
            if level.run and not end_run(buffers, state, depth, top):
                break
            at = after_end_tag(buffers, node, at) if depth else BAD

        if at < 0 or (
            node.flags & t.REFUSES_EMPTINESS
            and not (level.children or state.attributes)
        ):
            break
        if node.rule:
            trace(buffers, state, t.END_TAG, node, level.top, top)
        if node.flags & t.KEEPS_TEXT:
            state.collecting -= 1
            before, top = top, take_text(buffers, state, node, level, at, top)
            if top < 0 or (state.collecting and top != before):
                break
        for index in range(node.closes, node.run):
            close_row(buffers, buffers.actions[u(index)].table)
        depth, guess_at = depth - 1, level.guess_at
        level = buffers.stack[u(depth)]
        node = nodes[u(level.node)]
        is_plain = depth > 0 and not (state.collecting or node.flags & UNUSUAL_PARENT)
        if not depth:
            state.after_child, state.traced_by_child = at, state.traced
            if not (level.run or commit(state, level.children, top)) or takes_one:
                break
