"""Searches for an order of an element's children that its content model accepts.

A *placeholder* is an element with no data in it, which is added only where it is
needed.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from ..names import local_name
from ..strict.content_states import ContentState
from ..strict.particles import ParticleNode
from ..strict.validators import ElementValidator
from .rendered_rows import NameRun

STEPS_PER_CHILD = 200  # bounds the search, which seldom backtracks

Cursors: TypeAlias = tuple[int, ...]  # how far each queue has been placed


class Sibling(NamedTuple):
    """One text among an element's children: `times` consecutive elements called `name`."""

    part: int  # the index of the template's child that it comes from
    item: int | None  # its index among that part's texts; None for a placeholder
    name: str
    times: int = 1
    position: int | None = None


def state_after(
    validator: ElementValidator, state: ContentState, name: str, times: int
) -> ContentState | None:
    if onward := validator.after(state, name, times):
        return onward
    # Some of them may fall under another declaration than their name's usual one.
    anywhere = validator.structure.anywhere
    for _ in range(times):
        if move := state.move(name):
            state = move[0]
        elif not (anywhere and anywhere.allows(name)):
            return None
    return state


def order_fault(
    validator: ElementValidator, siblings: Sequence[Sibling]
) -> tuple[int | None, str] | None:
    """None for a valid order; else the part at fault (None for the end), and why."""
    state = validator.start
    for part, _, name, times, _ in siblings:
        if not (onward := state_after(validator, state, name, times)):
            if state.move(name):
                own, child = local_name(validator.name), local_name(name)
                return part, f"{own} cannot hold {times:,} of {child} here"
            return part, validator.unexpected(state, name)
        state = onward
    return None if state.is_complete else (None, validator.unexpected(state, ""))


def siblings_of(
    part: int, name_runs: Sequence[NameRun], texts: int
) -> Iterator[Sibling]:
    """A Sibling for each of a part's texts, which are by name run or else by element."""
    if texts == len(name_runs):
        return (Sibling(part, n, *name_run) for n, name_run in enumerate(name_runs))
    each = ((name, at) for name, count, at in name_runs for _ in range(count))
    return (Sibling(part, n, name, 1, at) for n, (name, at) in enumerate(each))


def in_given_order(
    validator: ElementValidator,
    siblings: Sequence[Sibling],
    placeholders: Sequence[Sibling],
) -> list[Sibling] | None:
    """The usual case, without a search: placeholders for required elements suffice."""
    if any(each.position is not None for each in siblings):
        return None
    table = validator.start.table

    def path_to(name: str) -> tuple[ParticleNode, ...]:
        takers = table.takers(name)
        return table.particles[takers[0]].path if takers else ()

    occupied = {p for name in {each.name for each in siblings} for p in path_to(name)}
    required: dict[str, Sibling] = {}
    for placeholder in placeholders:
        vacant = [each for each in path_to(placeholder.name) if each not in occupied]
        if vacant and all(
            each.least and each.parent_group != "choice" for each in vacant
        ):
            required.setdefault(placeholder.name, placeholder)
    order = sorted([*siblings, *required.values()], key=lambda each: each.part)
    return None if order_fault(validator, order) else order


def valid_order(
    validator: ElementValidator,
    siblings: Sequence[Sibling],
    placeholders: Sequence[Sibling],
    fillers: Collection[int] = (),
) -> list[Sibling] | None:
    """An order that the content model accepts, with no placeholder that it can spare.

    `fillers` are the parts whose placeholders may also fill a gap in the positions.
    """
    found = search_order(validator, siblings, placeholders, fillers)
    if found is None:
        return None
    for added in [each for each in found if each.item is None][::-1]:
        without: list[Sibling] = [each for each in found if each is not added]
        is_filler = added.part in fillers and misplaced(without) > misplaced(found)
        if not is_filler and not order_fault(validator, without):
            found = without
    return found


def search_order(
    validator: ElementValidator,
    siblings: Sequence[Sibling],
    placeholders: Sequence[Sibling],
    fillers: Collection[int],
) -> list[Sibling] | None:
    """A depth-first search. Each part is a queue, whose siblings keep their order.

    The siblings that have a position make one more queue, which is the first.
    """
    by_part: dict[int, list[Sibling]] = {-1: []}
    for sibling in siblings:
        queue = sibling.part if sibling.position is None else -1
        by_part.setdefault(queue, []).append(sibling)
    by_part[-1].sort(key=lambda sibling: sibling.position or 0)
    queues = list(by_part.values())
    ends = tuple(map(len, queues))
    order: list[Sibling] = []
    unused = dict.fromkeys(placeholders, True)
    seen: set[tuple[ContentState, Cursors]] = set()

    def steps(
        state: ContentState, cursors: Cursors, count: int
    ) -> Iterator[tuple[Sibling, ContentState, Cursors, int]]:
        heads = {
            n: q[at]
            for n, (q, at) in enumerate(zip(queues, cursors, strict=True))
            if at < len(q)
        }
        can_finish = all(state.may_come(head.name) for head in heads.values())
        if not (can_finish or validator.structure.anywhere):
            return
        is_due = 0 in heads and (heads[0].position or 0) <= count + 1
        # Try first a sibling whose position is due; then those with no position, and
        # placeholders that fill a gap; then a position not yet due; then placeholders.
        options = [
            (1 if n else 0 if is_due else 2, state.rank_of(head.name), n, head)
            for n, head in heads.items()
        ]
        for placeholder in filter(unused.get, placeholders):
            fills_gap = 0 in heads and placeholder.part in fillers and not is_due
            turn = 1 if fills_gap else 3
            options.append((turn, state.rank_of(placeholder.name), -1, placeholder))
        for _, _, n, sibling in sorted(options, key=lambda option: option[:2]):
            if onward := state_after(validator, state, sibling.name, sibling.times):
                moved = tuple(at + (queue == n) for queue, at in enumerate(cursors))
                yield sibling, onward, moved, count + sibling.times

    if not siblings and validator.start.is_complete:
        return []
    stack = [steps(validator.start, (0,) * len(queues), 0)]
    for _ in range(STEPS_PER_CHILD * (len(siblings) + len(placeholders))):
        if step := next(stack[-1], None):
            sibling, state, cursors, count = step
            if cursors == ends and state.is_complete:
                return [*order, sibling]
            if (state, cursors) not in seen:
                seen.add((state, cursors))
                order.append(sibling)
                unused[sibling] = False
                stack.append(steps(state, cursors, count))
        elif order:
            stack.pop()
            unused[order.pop()] = True
        else:
            break
    return None


def misplaced(order: Sequence[Sibling]) -> int:
    """How many siblings are not at the position that their rows give."""
    counts = accumulate(sibling.times for sibling in order)
    return sum(s.position not in (None, n) for s, n in zip(order, counts, strict=True))
