"""States that notice an element at a path where a partial sample did not have it.

`--row order` takes its paths from the start of the input. An `order` that comes later, at
another path, must not be skipped: it is refused, and the load then drafts again.
"""

from collections.abc import Mapping

from ..runtime.names import local_name, qualified
from .model import StatePlan
from .state_actions import REFUSE, SKIP, START, StateActions

WATCH = "(watch)"  # the state of what is left out, but for the watched name


def watching(states: Mapping[str, StatePlan], local: str) -> dict[str, StatePlan]:
    """The same states, which refuse the elements of that name that they would skip."""

    def watched(state: StateActions) -> StateActions:
        if state.text or state.markup or "elements" in state.refuses:
            return state
        listed = states[state.children_like].state if state.children_like else state
        children = {n: to for n, to in listed.children.items() if to != SKIP}
        children = dict.fromkeys(listed.children, WATCH) | children
        namesakes = [name for name in children if local_name(name) == local]
        for name in namesakes or [qualified("*", local)]:
            if children.get(name, WATCH) == WATCH:
                children[name] = REFUSE
        children["*"] = children.pop("*", WATCH)  # it must be the last
        return state._replace(children=children, children_like="")

    everything = {**states, WATCH: StatePlan(StateActions(), "What is left out")}
    return {
        name: plan if name == START else StatePlan(watched(plan.state), plan.note)
        for name, plan in everything.items()
    }
