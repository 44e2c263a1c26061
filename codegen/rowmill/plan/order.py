"""What a content model says about the order of its children, and about their rounds."""

from collections.abc import Callable, Iterator
from itertools import chain, product

from ..runtime.states import WILDCARD, Open, Round, Unit
from ..schema.model import Element, Group, Particle

# Each particle on the way to an element, its own last, and the branch taken in it.
Position = tuple[tuple[Particle, int], ...]


def positions(
    particle: Particle | None, way: Position = ()
) -> Iterator[tuple[str, Position]]:
    if particle is None:
        return
    if isinstance(particle.term, Element):
        yield particle.term.name, (*way, (particle, 0))
    elif isinstance(particle.term, Group):
        for branch, inner in enumerate(particle.term.particles):
            yield from positions(inner, (*way, (particle, branch)))
    else:
        yield WILDCARD, (*way, (particle, 0))


def places_of(content: Particle | None) -> dict[str, list[Position]]:
    places: dict[str, list[Position]] = {}
    for name, position in positions(content):
        places.setdefault(name, []).append(position)
    return places


def kind_of(particle: Particle) -> str:
    """That of a group of several particles; else empty."""
    term = particle.term
    return term.kind if isinstance(term, Group) and len(term.particles) > 1 else ""


def shared_groups(one: Position, other: Position) -> tuple[list[Particle], bool]:
    """The particles around both, outermost first, and whether one round can hold them in turn."""
    groups = []
    for (particle, first), (_, second) in zip(one, other, strict=False):
        groups.append(particle)
        if first != second:
            kind = kind_of(particle)
            return groups, kind == "all" or (kind == "sequence" and first < second)
    return groups, True


def can_follow(one: Position, other: Position) -> bool:
    groups, in_turn = shared_groups(one, other)
    return in_turn or any(group.most != 1 for group in groups)


def may_follow(content: Particle | None, earlier: set[str], later: set[str]) -> bool:
    """Whether a valid element can have one of `later` after one of `earlier`."""
    found = list(positions(content))
    sides = ([at for name, at in found if name in side] for side in (earlier, later))
    return any(can_follow(*pair) for pair in product(*sides))


def needs_new_round(one: Position, other: Position) -> bool:
    """Whether `other` can follow `one` only in the next round of a repeated sequence."""
    groups, in_turn = shared_groups(one, other)
    in_turn &= one != other  # a wildcard follows itself, under another name
    loops = [depth for depth, group in enumerate(groups) if group.most != 1]
    repeated = groups[loops[-1] :] if loops else []
    return not in_turn and "sequence" in map(kind_of, repeated)


def are_unrelated(one: Position, other: Position) -> bool:
    """Whether they are parts of one whole, of which one repeats without the other."""
    groups, in_turn = shared_groups(one, other)
    below = one[len(groups) :] + other[len(groups) :]
    return in_turn and any(particle.most != 1 for particle, _ in below)


def predecessors(
    content: Particle | None, test: Callable[[Position, Position], bool]
) -> dict[str, tuple[str, ...]]:
    """For each child, the others that pass the test wherever it can follow them."""
    places = places_of(content)
    # Neither test holds for two children of which neither repeats.
    repeating = [
        name
        for name, found in places.items()
        if any(particle.most != 1 for position in found for particle, _ in position)
    ]
    repeats = set(repeating)

    def passes(earlier: str, later: str) -> bool:
        pairs = product(places[earlier], places[later])
        return {test(*pair) for pair in pairs if can_follow(*pair)} == {True}

    found = {
        later: tuple(
            name
            for name in (places if later in repeats else repeating)
            if (name != later or name == WILDCARD) and passes(name, later)
        )
        for later in places
    }
    return {name: earlier for name, earlier in found.items() if earlier}


def rounds_of(content: Particle | None) -> tuple[Round, ...]:
    """Each sequence that can be left, for another child, and then begun again."""
    places = places_of(content)
    ways = {
        tuple(branch for _, branch in position[:depth]): position[:depth]
        for found in places.values()
        for position in found
        for depth, (particle, _) in enumerate(position)
        if kind_of(particle) == "sequence"
        and any(above.most != 1 for above, _ in position[:depth])
    }
    rounds = []
    for branches, way in ways.items():
        is_inside = {
            name: {tuple(b for _, b in at[: len(way)]) == branches for at in found}
            for name, found in places.items()
        }
        members = tuple(name for name in places if is_inside[name] == {True})
        if len(members) < 2:
            continue
        outsiders = tuple(
            name
            for name in places
            if is_inside[name] == {False}
            and any(is_between(places[members[0]][0], at) for at in places[name])
        )
        if outsiders:
            rounds.append(Round(members, outsiders))
    return tuple(rounds)


def is_between(member: Position, other: Position) -> bool:
    """Whether it can come between two members with no conflict of two names to show it."""
    return all(
        can_follow(*pair) and not needs_new_round(*pair)
        for pair in ((member, other), (other, member))
    )


def unit_of(opens: Open, content: Particle | None) -> Unit:
    unit = Unit(opens, predecessors(content, needs_new_round), rounds_of(content))
    named = chain(unit.conflicts, *unit.conflicts.values(), *chain(*unit.rounds))
    if WILDCARD not in named:
        return unit
    return unit._replace(declared=tuple(n for n in places_of(content) if n != WILDCARD))
