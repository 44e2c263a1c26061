"""Keeps a module short: states that do the same are merged, or share their children."""

from collections.abc import Hashable, Mapping

from ..runtime.names import local_name
from .model import StatePlan
from .state_actions import StateActions


def merged_states(
    states: Mapping[str, StatePlan], families: Mapping[str, Hashable]
) -> dict[str, StatePlan]:
    """Merge the states of one family that differ only in their children's namespaces.

    A family has the states that the same paths reach in different versions. The first
    state takes on the children of the others, which may still lead to different states.
    """
    found = dict(states)
    replaced: dict[str, str] = {}
    members: dict[Hashable, list[str]] = {}
    for name in states:
        if name in families:
            members.setdefault(families[name], []).append(name)

    def current(name: str) -> StateActions:
        state = found[name].state
        return state._replace(
            children={n: replaced.get(to, to) for n, to in state.children.items()},
            by_type={n: replaced.get(to, to) for n, to in state.by_type.items()},
        )

    for names in reversed(members.values()):  # children before their parents
        kept: list[str] = []
        for name in names:
            state = current(name)
            if first := next((k for k in kept if agree(current(k), state)), None):
                own = current(first)
                children = {**own.children, **state.children}
                note = found[first].note
                found[first] = StatePlan(own._replace(children=children), note)
                replaced[name] = first
            else:
                kept.append(name)
    return {n: StatePlan(current(n), found[n].note) for n in found if n not in replaced}


def agree(one: StateActions, other: StateActions) -> bool:
    shared = one.children.keys() & other.children.keys()
    return (
        one._replace(children={}) == other._replace(children={})
        and set(map(local_name, one.children)) == set(map(local_name, other.children))
        and all(one.children[name] == other.children[name] for name in shared)
    )


def sharing_children(states: dict[str, StatePlan]) -> dict[str, StatePlan]:
    """Let each state refer to an earlier one that has the same children."""
    first_with: dict[tuple[tuple[str, str], ...], str] = {}
    found = {}
    for name, plan in states.items():
        state = plan.state
        like = first_with.setdefault(tuple(state.children.items()), name)
        if like != name and len(state.children) > 1:
            state = state._replace(children={}, children_like=like)
        found[name] = StatePlan(state, plan.note)
    return found
