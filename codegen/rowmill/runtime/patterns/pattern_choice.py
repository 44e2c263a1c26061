"""Which form of pattern takes an outline's children soonest."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby

from .shapes import ObservedShape, Part

LEAST_PEELED_SHARE = (
    0.25  # of the bytes, or a search of its own costs more than it saves
)


def has_shuffled_attributes(outline: ObservedShape) -> bool:
    return any(part.repeats for part in outline.attribute_order.parts)


def has_gathered_attributes(outline: ObservedShape) -> bool:
    return bool(
        outline.context.state.other_attributes and outline.attribute_order.counts
    )


def needs_groups(outline: ObservedShape) -> bool:
    context = outline.context
    return bool(
        context.is_checked
        or context.opens
        or context.unit
        or context.keeps_text
        or context.constants
        or context.defaults
        or context.position
        or any(map(context.attribute, outline.attribute_order.counts))
        or has_gathered_attributes(outline)
        or has_shuffled_attributes(outline)
        or any(map(needs_groups, outline.all_children()))
    )


def is_wanted(outline: ObservedShape, *names: str) -> bool:
    return any(map(needs_groups, outline.members(names)))


def is_counted(outline: ObservedShape) -> bool:
    """Whether each child's place among all of them matters."""
    children = outline.all_children()
    return bool(outline.context.unit) or any(c.context.position for c in children)


def parts_of(outline: ObservedShape) -> Iterator[Part]:
    """One loop takes skipped children that are mostly absent, quicker than a try for each."""
    order = outline.child_order
    if is_counted(outline):
        yield Part(tuple(outline.children), True, True)
        return
    for is_skipped, stretch in groupby(
        order.parts, lambda p: p.is_optional and not is_wanted(outline, *p.names)
    ):
        parts = list(stretch)
        counts = Counter({n: order.counts[n] for part in parts for n in part.names})
        if is_skipped and len(parts) > 2 + 2 * counts.total() / order.lists:
            parts = [Part(tuple(name for name, _ in counts.most_common()), True, True)]
        yield from parts


def frames_within(outline: ObservedShape) -> set[int]:
    context = outline.context
    openings = [*context.opens, *filter(None, [context.unit])]
    inner = map(frames_within, outline.all_children())
    return {opening.frame for opening in openings}.union(*inner)


def is_shuffled(outline: ObservedShape, names: tuple[str, ...]) -> bool:
    """Whether those that are wanted come once each, in an order that does not matter."""
    if outline.context.is_checked or is_counted(outline):
        return False
    frames = [frame for m in outline.members(names) for frame in frames_within(m)]
    doubled = outline.child_order.doubled.intersection(names)
    return len(set(frames)) == len(frames) and not is_wanted(outline, *doubled)


def record_parts(holder: ObservedShape) -> list[Part]:
    """Of a unit whose records all start with one name and keep one sound order."""
    unit, parts = holder.context.state.unit, holder.record_order.parts
    members = holder.all_children()
    if not (unit and parts) or parts[0].is_optional:
        return []
    if any(part.repeats for part in parts) or any(m.context.position for m in members):
        return []
    run: dict[str, None] = {}
    for part in parts:
        name, *others = {member.context.name for member in holder.members(part.names)}
        if others or name in run or unit.is_of_later_round(name, run | {name: None}):
            return []
        run[name] = None
    return parts


def names_within(outline: ObservedShape) -> Iterator[str]:
    yield from outline.children
    for child in outline.all_children():
        yield from names_within(child)


def worth_peeling(
    holder: ObservedShape, name: str
) -> Iterator[tuple[ObservedShape, str]]:
    """The runs within that child, as their holder and name; inner ones first."""
    tops = holder.members([name])
    uses = Counter(chain([name], *map(names_within, tops)))
    least = sum(top.size for top in tops) * LEAST_PEELED_SHARE

    def within(
        outline: ObservedShape, levels: int
    ) -> Iterator[tuple[ObservedShape, str]]:
        """`levels` counts the stages that would match its children."""
        if outline.context.keeps_text or outline.context.unit:
            return
        for names, repeats, _ in parts_of(outline):
            members = outline.members(names)
            for member in members:
                yield from within(member, levels + repeats)
            is_alone = repeats and len(names) == uses[names[0]] == 1
            saved = levels * sum(member.size for member in members)
            if is_alone and saved >= least and is_wanted(outline, *names):
                yield outline, names[0]

    # What is left of a block is then found by counting this child's end tags.
    if uses[name] == 1 and all("empty" not in top.habits for top in tops):
        for top in tops:
            yield from within(top, 1)
