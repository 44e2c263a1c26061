"""Whether every order in which some children may stand is valid, without listing them."""

from collections.abc import Iterable
from typing import TypeAlias

from .content_states import ContentState
from .validators import ElementValidator

# What stands at one place among an element's children: the place's name so many times,
# or these names.
Occupant: TypeAlias = int | tuple[str, ...]
Occupants: TypeAlias = frozenset[Occupant]
Reached: TypeAlias = frozenset[ContentState]  # empty once something is in doubt

STEPS_KEPT = 1 << 14
# The members of an `all` group can lead to any number. Past this, each order is tried alone.
MOST_REACHED = 64


def allows_all(
    subject: ElementValidator, places: Iterable[tuple[str, Occupants]]
) -> bool:
    """Whichever of its occupants each place has."""
    steps, reached = subject.steps, frozenset([subject.start])
    for place in places:
        if (after := steps.get((reached, place))) is None:
            if len(steps) > STEPS_KEPT:
                steps.clear()
            after = steps[reached, place] = reached_after(subject, reached, *place)
        reached = after
    return bool(reached) and all(progress.is_complete for progress in reached)


def reached_after(
    subject: ElementValidator, before: Reached, name: str, occupants: Occupants
) -> Reached:
    """Only the most demanding: what follows them validly follows the others too."""
    found = set()
    for start in before:
        for occupant in occupants:
            progress: ContentState | None = start
            if isinstance(occupant, int):
                progress = subject.after(start, name, occupant)
            else:
                for each_name in occupant:
                    progress = progress and subject.after(progress, each_name, 1)
            if not progress:
                return frozenset()
            found.add(progress)
    if len(found) > MOST_REACHED:
        return frozenset()
    kept: list[ContentState] = []
    for progress in found:
        if not any(map(progress.allows_all_of, kept)):
            kept = [other for other in kept if not other.allows_all_of(progress)]
            kept.append(progress)
    return frozenset(kept)
