"""Proves many sequences of children valid at once, without trying each of them."""

from collections.abc import Iterable
from typing import TypeAlias

from .content_states import ContentState
from .validators import ElementValidator

# What one element has at one place among its children: a number of children with the
# place's own name, or else a sequence of names.
Occupant: TypeAlias = int | tuple[str, ...]
Occupants: TypeAlias = frozenset[Occupant]
Reached: TypeAlias = frozenset[ContentState]  # empty if validity is not proved

STEPS_KEPT = 1 << 14
# The members of an `all` group can lead to any number. Past this, each order is tried alone.
MOST_REACHED = 64


def allows_all(
    validator: ElementValidator, places: Iterable[tuple[str, Occupants]]
) -> bool:
    """Whether the content is valid whichever of its occupants each place has."""
    steps, reached = validator.steps, frozenset([validator.start])
    for place in places:
        if (after := steps.get((reached, place))) is None:
            if len(steps) > STEPS_KEPT:
                steps.clear()
            after = steps[reached, place] = reached_after(validator, reached, *place)
        reached = after
    return bool(reached) and all(state.is_complete for state in reached)


def reached_after(
    validator: ElementValidator, before: Reached, name: str, occupants: Occupants
) -> Reached:
    """The states after one more place, or none if some occupant is invalid there.

    Only the most restrictive states are kept: what may follow them may follow the rest.
    """
    found = set()
    for start in before:
        for occupant in occupants:
            state: ContentState | None = start
            if isinstance(occupant, int):
                state = validator.after(start, name, occupant)
            else:
                for each_name in occupant:
                    state = state and validator.after(state, each_name, 1)
            if not state:
                return frozenset()
            found.add(state)
    if len(found) > MOST_REACHED:
        return frozenset()
    kept: list[ContentState] = []
    for each in found:
        if not any(map(each.allows_all_of, kept)):
            kept = [other for other in kept if not other.allows_all_of(each)]
            kept.append(each)
    return frozenset(kept)
