"""The one walk over a graph that drafting needs."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

N = TypeVar("N", bound=Hashable)


def postorder(
    starts: Iterable[N], successors: Callable[[N], Iterable[N]]
) -> tuple[list[N], set[N]]:
    """Return the nodes in depth-first postorder, and those at which a loop closes.

    It does not recurse, since samples and schemas may be deeper than Python's stack.
    """
    done: dict[N, None] = {}
    loops = set()
    for start in starts:
        open_ = {} if start in done else {start: iter(successors(start))}
        while open_:
            node = next(open_[next(reversed(open_))], None)
            if node is None:
                done[open_.popitem()[0]] = None
            elif node in open_:
                loops.add(node)
            elif node not in done:
                open_[node] = iter(successors(node))
    return list(done), loops
