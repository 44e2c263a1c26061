"""Chooses the form of pattern that matches an element's children most quickly."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from ..names import local_name
from ..xml.states import Skipped
from .shapes import ObservedShape, OrderStep, Syntax

# Below this share of the bytes, a search of its own costs more than it saves.
LEAST_PREMATCHED_SHARE = 0.25
# More unwanted, optional children than this share a loop, which needs no order learned.
MOST_IN_TURN = 7
# A loop over this many unwanted names also takes other leaves, as more are likely to come.
FEWEST_FOR_ANY_LEAF = 4


def has_shuffled_attributes(shape: ObservedShape) -> bool:
    return any(part.repeats for part in shape.attribute_order.parts)


def has_gathered_attributes(shape: ObservedShape) -> bool:
    return bool(shape.resolved.state.other_attributes and shape.attribute_order.counts)


def needs_groups(shape: ObservedShape) -> bool:
    resolved = shape.resolved
    return bool(
        resolved.is_checked
        or resolved.actions.opens
        or resolved.actions.unit
        or resolved.state.keeps_text
        or resolved.actions.constants
        or resolved.actions.defaults
        or resolved.actions.position
        or any(map(resolved.slots_for, shape.attribute_order.counts))
        or has_gathered_attributes(shape)
        or has_shuffled_attributes(shape)
        or any(map(needs_groups, shape.all_children()))
    )


def is_wanted(shape: ObservedShape, *names: str) -> bool:
    return any(map(needs_groups, shape.members(names)))


def is_counted(shape: ObservedShape) -> bool:
    """Whether each child's place among all of them matters."""
    children = shape.all_children()
    return bool(shape.resolved.actions.unit) or any(
        c.resolved.actions.position for c in children
    )


def parts_of(shape: ObservedShape) -> Iterator[OrderStep]:
    """The steps in which a pattern matches the children.

    Unwanted children that are mostly absent share one loop, which is quicker than
    trying for each of them in turn.
    """
    order = shape.child_order
    if is_counted(shape):
        yield OrderStep(tuple(shape.children), True, True)
        return
    for is_skipped, stretch in groupby(
        order.parts, lambda p: p.is_optional and not is_wanted(shape, *p.names)
    ):
        parts = list(stretch)
        counts = Counter({n: order.counts[n] for part in parts for n in part.names})
        if is_skipped and len(parts) > min(
            MOST_IN_TURN, 2 + 2 * counts.total() / order.lists
        ):
            parts = [
                OrderStep(tuple(name for name, _ in counts.most_common()), True, True)
            ]
        yield from parts


def other_leaves(
    shape: ObservedShape, names: Sequence[str]
) -> tuple[str, set[str]] | None:
    """If a loop over these children may take leaves that no sample had, their prefix.

    With it come the local names that they must not have.
    """
    resolved = shape.resolved
    if (
        len(names) < FEWEST_FOR_ANY_LEAF
        or is_counted(shape)
        or is_wanted(shape, *names)
    ):
        return None
    prefix = "".join(names[0].rpartition(":")[:2])
    listed = set(map(local_name, resolved.ranks))
    # The state treats alike all the names that it does not list, so one stands for all.
    other = resolved.child(prefix + "_" * (1 + max(map(len, listed), default=0)))
    is_ignored = type(other.state) is Skipped and not (
        other.problem or other.refuses_text or other.is_collecting or other.is_checked
    )
    elsewhere = {name.removeprefix(prefix) for name in shape.children.keys() - names}
    return (prefix, listed | elsewhere) if is_ignored else None


def tables_within(shape: ObservedShape) -> set[str]:
    resolved = shape.resolved
    openings = [*resolved.actions.opens, *filter(None, [resolved.actions.unit])]
    inner = map(tables_within, shape.all_children())
    return {opening.table for opening in openings}.union(*inner)


def is_shuffled(shape: ObservedShape, names: tuple[str, ...]) -> bool:
    """Whether the wanted children come once each, in an order that does not matter."""
    if shape.resolved.is_checked or is_counted(shape):
        return False
    tables = [table for m in shape.members(names) for table in tables_within(m)]
    doubled = shape.child_order.doubled.intersection(names)
    return len(set(tables)) == len(tables) and not is_wanted(shape, *doubled)


def record_parts(parent: ObservedShape) -> list[OrderStep]:
    """The steps of a unit's record; none unless all start alike and keep one order."""
    unit, parts = parent.resolved.state.unit, parent.record_order.parts
    members = parent.all_children()
    if not (unit and parts) or parts[0].is_optional:
        return []
    if any(part.repeats for part in parts) or any(
        m.resolved.actions.position for m in members
    ):
        return []
    run: dict[str, int] = {}
    for part in parts:
        name, *others = {member.resolved.name for member in parent.members(part.names)}
        if others or name in run or not unit.extend(run, name):
            return []
    return parts


def names_within(shape: ObservedShape) -> Iterator[str]:
    yield from shape.children
    for child in shape.all_children():
        yield from names_within(child)


def worth_prematching(
    parent: ObservedShape, name: str
) -> Iterator[tuple[ObservedShape, str]]:
    """The runs in that child to match first, as parent and name; inner ones first."""
    tops = parent.members([name])
    uses = Counter(chain([name], *map(names_within, tops)))
    least = sum(top.size for top in tops) * LEAST_PREMATCHED_SHARE

    def within(
        shape: ObservedShape, levels: int
    ) -> Iterator[tuple[ObservedShape, str]]:
        """`levels` counts the stages that would match its children."""
        if shape.resolved.state.keeps_text or shape.resolved.actions.unit:
            return
        for names, repeats, _ in parts_of(shape):
            members = shape.members(names)
            for member in members:
                yield from within(member, levels + repeats)
            is_alone = repeats and len(names) == uses[names[0]] == 1
            saved = levels * sum(member.size for member in members)
            if is_alone and saved >= least and is_wanted(shape, *names):
                yield shape, names[0]

    # What is left of a block is then found by counting this child's end tags.
    if uses[name] == 1 and all(Syntax.EMPTY_TAG not in top.syntax for top in tops):
        for top in tops:
            yield from within(top, 1)
