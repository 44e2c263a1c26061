"""A content model or a pattern as a transition table, of one or two states a part."""

from dataclasses import dataclass
from typing import Literal

from ..runtime.strict.rules import COMPLETE, Counted, ModelState

MOST_STATES = 100_000


@dataclass(frozen=True)
class Expression:
    """A leaf is a state that takes something, and leads nowhere yet."""

    kind: Literal["sequence", "choice", "all"]
    parts: "tuple[Expression | ModelState, ...]"
    least: int = 1
    most: int | None = 1

    @property
    def once(self) -> "Expression":
        return Expression(self.kind, self.parts)


Node = Expression | ModelState


def may_be_empty(node: Node) -> bool:
    if isinstance(node, ModelState):
        return False
    found = any if node.kind == "choice" else all
    return node.least == 0 or found(map(may_be_empty, node.parts))


def simplest(node: Node) -> Node:
    """Without needless wrappers; and a choice of names is one state."""
    if isinstance(node, ModelState) or (node.least, node.most) != (1, 1):
        return node
    parts = [simplest(part) for part in node.parts]
    if len(parts) == 1:
        return parts[0]
    named = [part.on for part in parts if isinstance(part, ModelState) and part.on]
    if node.kind == "choice" and len(named) == len(parts):
        return ModelState({name: on[name] for on in named for name in on})
    return node


def table_of(node: Node) -> dict[int, ModelState]:
    """Its states are numbered in the schema's order."""
    table = TransitionTable()
    table.add(node, COMPLETE)
    new = {old: n for n, old in enumerate(table.states)} | {COMPLETE: COMPLETE}
    return {
        new[old]: state._replace(
            to=new[state.to],
            counted=tuple(part._replace(to=new[part.to]) for part in state.counted),
            also=tuple(new[other] for other in state.also),
        )
        for old, state in table.states.items()
    }


class TransitionTable:
    def __init__(self) -> None:
        self.states: dict[int, ModelState] = {}
        self.size = 0

    def new(self) -> int:
        if self.size == MOST_STATES:
            raise ValueError(f"it unfolds into more than {MOST_STATES:,} states")
        self.size += 1
        return self.size

    def add(self, node: Node, then: int) -> int:
        self.fill(state := self.new(), node, then)
        return state

    def fill(self, at: int, node: Node, then: int) -> None:
        """Make the state `at` take what the node stands for, and lead to `then`."""
        node, self.states[at] = simplest(node), ModelState()
        if isinstance(node, ModelState):
            self.states[at] = node._replace(to=then)
        elif (node.least, node.most) != (1, 1):
            self.repeat(at, node, then)
        elif node.kind == "choice":
            ways = tuple(self.add(part, then) for part in node.parts)
            self.states[at] = ModelState(also=ways)
        elif node.kind == "all" or not node.parts:
            self.count(at, node.parts, then)
        else:
            for part in node.parts[:-1]:
                self.fill(at, part, at := self.new())
            self.fill(at, node.parts[-1], then)

    def repeat(self, at: int, node: Expression, then: int) -> None:
        body = simplest(node.once)
        if node.most == 0:
            self.count(at, (), then)
        elif node.least > 1 or node.most not in (1, None):
            self.count(at, (node,), then)
        elif node.least:
            self.fill(at, body, again := self.new())
            self.states[again] = ModelState(also=(at, then))
        else:
            after = then if node.most else at
            if isinstance(body, ModelState):
                self.states[at] = body._replace(to=after, also=(then,))
            else:
                self.states[at] = ModelState(also=(self.add(body, after), then))

    def count(self, at: int, parts: tuple[Node, ...], then: int) -> None:
        """Each part so many times, in any order."""
        counted = []
        for part in parts:
            least = 0 if may_be_empty(part) else getattr(part, "least", 1)
            body = part.once if isinstance(part, Expression) else part
            counted.append(Counted(self.add(body, at), least, getattr(part, "most", 1)))
        self.states[at] = ModelState(counted=tuple(counted), also=(then,))
