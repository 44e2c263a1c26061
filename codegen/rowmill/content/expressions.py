"""A content model or pattern as an expression, and as the automaton's table."""

from dataclasses import dataclass
from typing import Literal

from ..runtime.strict.rules import ModelState

MOST_STATES = 100_000


@dataclass(frozen=True)
class Expression:
    """A group with its bounds. Its parts are groups, or leaves that match once.

    A named group is one shared tuple of parts, however often it is used; only
    `table_of` unfolds it. `line+` is `Expression("sequence", (line,), 1, None)`.
    """

    kind: Literal["sequence", "choice", "all"]
    parts: "tuple[Expression | ModelState, ...]"
    least: int = 1
    most: int | None = 1

    @property
    def is_once(self) -> bool:
        return self.least == self.most == 1

    @property
    def once(self) -> "Expression":
        return Expression(self.kind, self.parts)


Node = Expression | ModelState
NOTHING = Expression("sequence", ())


def unwrapped(node: Node) -> Node:
    """Strip the groups that hold just one part and occur just once."""
    while isinstance(node, Expression) and node.is_once and len(node.parts) == 1:
        node = node.parts[0]
    return node


def simplest(node: Node) -> Node:
    """Strip needless groups, and merge a choice of names into one leaf."""
    node = unwrapped(node)
    if isinstance(node, Expression) and node.is_once and node.kind == "choice":
        parts = map(unwrapped, node.parts)
        named = [part.on for part in parts if isinstance(part, ModelState) and part.on]
        if named and len(named) == len(node.parts):
            return ModelState({name: on[name] for on in named for name in on})
    return node


def table_of(root: Node) -> dict[int, ModelState]:
    """Number the particles in document order. Raises ValueError if there are too many."""
    table: dict[int, ModelState] = {}

    def add(node: Node) -> int:
        if (number := len(table)) == MOST_STATES:
            raise ValueError(f"it unfolds into more than {MOST_STATES:,} states")
        node = unwrapped(node)
        if isinstance(node, ModelState):
            table[number] = node
            return number
        body = simplest(node.once) if node.most != 0 else NOTHING
        if isinstance(body, Expression):
            if not body.is_once:  # its own bounds lie within those of the node
                body = Expression("sequence", (body,))
            table[number] = ModelState()  # so that it is numbered before its parts
            body = ModelState(group=body.kind, parts=tuple(map(add, body.parts)))
        least, most = (node.least, node.most) if node.most != 0 else (1, 1)
        table[number] = body._replace(least=least, most=most)
        return number

    add(root)
    return table
