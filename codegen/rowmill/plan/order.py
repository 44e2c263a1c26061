"""What a content model says about the order of two children."""

from collections.abc import Iterator
from itertools import product

from ..schema.model import Element, Group, Particle

Position = tuple[
    tuple[Particle, int], ...
]  # each group on the way, and the branch taken


def positions(
    particle: Particle | None, way: Position = ()
) -> Iterator[tuple[str, Position]]:
    if particle is None:
        return
    if isinstance(particle.term, Element):
        yield particle.term.name, way
    elif isinstance(particle.term, Group):
        for branch, inner in enumerate(particle.term.particles):
            yield from positions(inner, (*way, (particle, branch)))


def shared_groups(one: Position, other: Position) -> tuple[list[Particle], bool]:
    """The groups around both, outermost first, and whether one round can hold them in turn."""
    groups = []
    for (particle, first), (_, second) in zip(one, other, strict=False):
        groups.append(particle)
        if first != second:
            assert isinstance(particle.term, Group)
            kind = particle.term.kind
            return groups, kind == "all" or (kind == "sequence" and first < second)
    return groups, True


def may_follow(content: Particle | None, earlier: set[str], later: set[str]) -> bool:
    """Whether a valid element can have one of `later` after one of `earlier`."""
    found = list(positions(content))
    for (first, one), (second, other) in product(found, found):
        if first in earlier and second in later:
            groups, in_turn = shared_groups(one, other)
            if in_turn or any(group.most != 1 for group in groups):
                return True
    return False


def needs_new_round(one: Position, other: Position) -> bool:
    """Whether `other` can follow `one` only in the next round of a repeated sequence."""
    groups, in_turn = shared_groups(one, other)
    loops = [depth for depth, group in enumerate(groups) if group.most != 1]
    return (
        not in_turn
        and bool(loops)
        and any(
            isinstance(term, Group)
            and term.kind == "sequence"
            and len(term.particles) > 1
            for term in (group.term for group in groups[loops[-1] :])
        )
    )


def round_conflicts(content: Particle | None) -> dict[str, tuple[str, ...]]:
    """For each child, the others that it can follow only in a later round."""
    places: dict[str, list[Position]] = {}
    for name, position in positions(content):
        places.setdefault(name, []).append(position)
    conflicts = {
        later: tuple(
            earlier
            for earlier in places
            if earlier != later
            and all(
                needs_new_round(*pair)
                for pair in product(places[earlier], places[later])
            )
        )
        for later in places
    }
    return {name: earlier for name, earlier in conflicts.items() if earlier}
