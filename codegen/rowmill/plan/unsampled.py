"""States that notice structure which would have changed a draft, had it been sampled.

A load drafts from the start of its input, and drafts again when no column takes something.
Two things bring no new path or value, and yet get a column: an element that usually has
children is there but empty, and repeated elements alternate. These states refuse both.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Protocol

from .model import StatePlan
from .state_actions import START, StateActions, look_up

POSITIONED = 1  # the group of all children that store their position


class Seen(Protocol):
    """What a sample holds at one path."""

    name: str
    bare: bool
    interleaves: bool
    follows: set[str]

    @property
    def repeats(self) -> bool: ...

    @property
    def children(self) -> Mapping[str, "Seen"]: ...


def refusing_unsampled(
    states: Mapping[str, StatePlan], roots: Iterable[Seen]
) -> dict[str, StatePlan]:
    def state_of_child(state: StateActions, name: str) -> str:
        listed = states[state.children_like].state if state.children_like else state
        return look_up(listed.children, name) or ""

    paths: dict[str, list[Seen]] = defaultdict(list)  # by the state that reads them
    in_rows = set()
    start = states[START].state
    waiting = [(state_of_child(start, root.name), root, False) for root in roots]
    for name, path, is_in_row in waiting:  # grows as it is walked
        if name not in states or states[name].state.text or states[name].state.markup:
            continue
        state = states[name].state
        for variant in {name, *state.by_type.values()} & states.keys():
            paths[variant].append(path)
            if is_in_row:
                in_rows.add(variant)
            waiting += [
                (
                    state_of_child(states[variant].state, child.name),
                    child,
                    is_in_row or bool(state.opens or state.unit),
                )
                for child in path.children.values()
            ]

    found = dict(states)
    for name, seen in paths.items():
        state = states[name].state
        if name in in_rows and hides_emptiness(state, seen):
            state = state._replace(refuses=(*state.refuses, "emptiness"))
        repeated = [c for path in seen for c in path.children.values() if c.repeats]
        takers = {c.name: states.get(state_of_child(state, c.name)) for c in repeated}
        groups = child_groups(repeated, takers)
        if len(set(groups.values())) > 1 and not state.unit:
            state = state._replace(child_groups=groups)
        found[name] = StatePlan(state, states[name].note)
    return found


def hides_emptiness(state: StateActions, seen: list[Seen]) -> bool:
    """Whether an empty element would read like an absent one, and none was sampled."""
    shows_presence = state.opens or state.name or state.position
    takes_more = state.own_text or state.other_attributes or state.unit
    return not (shows_presence or takes_more or any(path.bare for path in seen))


def child_groups(
    repeated: list[Seen], takers: Mapping[str, StatePlan | None]
) -> dict[str, int]:
    """Number the repeated children, so that only those of one number may alternate."""
    # If the sample shows it and the tables still have no position, no draft gives one.
    alternating = {
        child.name
        for child in repeated
        if child.interleaves and (child.follows - {child.name}) & takers.keys()
    }
    groups = {}
    for number, (name, taker) in enumerate(takers.items(), POSITIONED + 1):
        if taker and taker.state.position:
            groups[name] = POSITIONED
        elif taker and name not in alternating:
            groups[name] = number
    return groups
