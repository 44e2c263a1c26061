"""An order for an element's children that its content model accepts."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from ..names import local_name
from ..strict.content_states import ContentState
from ..strict.particles import Particle
from ..strict.validators import ElementValidator
from .broods import Streak

STEPS_PER_CHILD = 200  # the search seldom turns back; this bounds it where it would

Cursors: TypeAlias = tuple[int, ...]  # how far each queue has been placed


class Sibling(NamedTuple):
    part: int  # the stencil or nest that it comes from
    item: int | None  # among that one's texts; None for its spare
    name: str
    times: int = 1
    position: int | None = None


def progress_after(
    subject: ElementValidator, progress: ContentState, name: str, times: int
) -> ContentState | None:
    if onward := subject.after(progress, name, times):
        return onward
    # An unusual declaration may take some of them.
    anywhere = subject.structure.anywhere
    for _ in range(times):
        if move := progress.move(name):
            progress = move[0]
        elif not (anywhere and anywhere.allows(name)):
            return None
    return progress


def stumble(
    subject: ElementValidator, siblings: Sequence[Sibling]
) -> tuple[int | None, str] | None:
    """The part at which this order goes wrong, or None for the end; and why."""
    progress = subject.start
    for part, _, name, times, _ in siblings:
        if not (onward := progress_after(subject, progress, name, times)):
            if progress.move(name):
                own, child = local_name(subject.name), local_name(name)
                return part, f"{own} cannot hold {times:,} of {child} here"
            return part, subject.unexpected(progress, name)
        progress = onward
    return None if progress.is_complete else (None, subject.unexpected(progress, ""))


def siblings_of(part: int, streaks: Sequence[Streak], texts: int) -> Iterator[Sibling]:
    """One for each of its texts."""
    if texts == len(streaks):
        return (Sibling(part, n, *streak) for n, streak in enumerate(streaks))
    each = ((name, at) for name, count, at in streaks for _ in range(count))
    return (Sibling(part, n, name, 1, at) for n, (name, at) in enumerate(each))


def in_given_order(
    subject: ElementValidator, siblings: Sequence[Sibling], spares: Sequence[Sibling]
) -> list[Sibling] | None:
    """The usual case, which needs no search: only required elements were left out."""
    if any(each.position is not None for each in siblings):
        return None
    table = subject.start.table

    def path_to(name: str) -> tuple[Particle, ...]:
        leaves = table.takers(name)
        return table.particles[leaves[0]].path if leaves else ()

    occupied = {p for name in {each.name for each in siblings} for p in path_to(name)}
    required: dict[str, Sibling] = {}
    for spare in spares:
        vacant = [each for each in path_to(spare.name) if each not in occupied]
        if vacant and all(each.least and each.within != "choice" for each in vacant):
            required.setdefault(spare.name, spare)
    order = sorted([*siblings, *required.values()], key=lambda each: each.part)
    return None if stumble(subject, order) else order


class Arranger:
    """Rows keep their order, and those with a position go by it.

    A spare is an element that says nothing: nil, or empty. It is used only where the
    model needs it, or where it brings a later sibling to its position.
    """

    def __init__(self, subject: ElementValidator) -> None:
        self.subject = subject

    def order(
        self,
        siblings: Sequence[Sibling],
        spares: Sequence[Sibling],
        fillers: Collection[int] = (),
    ) -> list[Sibling] | None:
        """`fillers` are the parts whose spares may make up for a gap in the positions."""
        found = self.search(siblings, spares, fillers)
        for spare in [each for each in found or () if each.item is None][::-1]:
            assert found is not None
            without = [each for each in found if each is not spare]
            is_filler = spare.part in fillers and misplaced(without) > misplaced(found)
            if not is_filler and not stumble(self.subject, without):
                found = without
        return found

    def search(
        self,
        siblings: Sequence[Sibling],
        spares: Sequence[Sibling],
        fillers: Collection[int],
    ) -> list[Sibling] | None:
        by_part: dict[int, list[Sibling]] = {-1: []}
        for sibling in siblings:
            queue = sibling.part if sibling.position is None else -1
            by_part.setdefault(queue, []).append(sibling)
        by_part[-1].sort(key=lambda sibling: sibling.position or 0)
        queues = list(by_part.values())
        ends = tuple(map(len, queues))
        order: list[Sibling] = []
        unused = dict.fromkeys(spares, True)
        seen: set[tuple[ContentState, Cursors]] = set()

        def steps(
            progress: ContentState, cursors: Cursors, count: int
        ) -> Iterator[tuple[Sibling, ContentState, Cursors, int]]:
            heads = {
                n: q[at]
                for n, (q, at) in enumerate(zip(queues, cursors, strict=True))
                if at < len(q)
            }
            if not all(self.may_come(progress, head.name) for head in heads.values()):
                return
            is_due = 0 in heads and (heads[0].position or 0) <= count + 1
            # By turn: a position that is due, rows and fillers, one that is not, spares.
            options = [
                (1 if n else 0 if is_due else 2, progress.rank_of(head.name), n, head)
                for n, head in heads.items()
            ]
            for spare in filter(unused.get, spares):
                fills_gap = 0 in heads and spare.part in fillers and not is_due
                turn = 1 if fills_gap else 3
                options.append((turn, progress.rank_of(spare.name), -1, spare))
            for _, _, n, sibling in sorted(options, key=lambda option: option[:2]):
                if onward := progress_after(
                    self.subject, progress, sibling.name, sibling.times
                ):
                    moved = tuple(at + (queue == n) for queue, at in enumerate(cursors))
                    yield sibling, onward, moved, count + sibling.times

        if not siblings and self.subject.start.is_complete:
            return []
        stack = [steps(self.subject.start, (0,) * len(queues), 0)]
        for _ in range(STEPS_PER_CHILD * (len(siblings) + len(spares))):
            if step := next(stack[-1], None):
                sibling, progress, cursors, count = step
                if cursors == ends and progress.is_complete:
                    return [*order, sibling]
                if (progress, cursors) not in seen:
                    seen.add((progress, cursors))
                    order.append(sibling)
                    unused[sibling] = False
                    stack.append(steps(progress, cursors, count))
            elif order:
                stack.pop()
                unused[order.pop()] = True
            else:
                break
        return None

    def may_come(self, progress: ContentState, name: str) -> bool:
        return bool(self.subject.structure.anywhere) or progress.may_come(name)


def misplaced(order: Sequence[Sibling]) -> int:
    counts = accumulate(sibling.times for sibling in order)
    return sum(s.position not in (None, n) for s, n in zip(order, counts, strict=True))
