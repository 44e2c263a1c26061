"""Where the element that `--record-unit` names is in a draft tree."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ..descriptor.model import Path
from ..descriptor.naming import words_of
from .tables import step_from, step_to
from .tree import DEEPEST, DraftNode


@dataclass(frozen=True)
class ElementPlace:
    """One path at which an element can occur."""

    root: str
    path: Path
    group_path: Path  # the same, but ending in the head if it is a member of a group
    shared: DraftNode | None = None  # a table around it that takes rows by REF

    @property
    def name(self) -> str:
        return self.path[-1].name.local if self.path else self.root

    def is_of(self, unit: str) -> bool:
        wanted = unit.strip("/").split("/")
        words = [self.root, *words_of(self.path[-len(wanted) :])]
        return words[-len(wanted) :] == wanted


class ElementPlaces:
    """The places of every element, outermost first. Group members have their own too."""

    def __init__(self, root: DraftNode, is_pruned: bool) -> None:
        self.root = root
        self.is_pruned = is_pruned
        self.all = [ElementPlace(root.local, (), ())]
        waiting: list[tuple[Path, DraftNode, DraftNode | None]] = [((), root, None)]
        for path, node, shared in waiting:
            shared = shared or (node if node.referrers else None)
            for branch in node.branches.values():
                inner = (*path, step_to(branch))
                self.all.append(ElementPlace(root.local, inner, inner, shared))
                members = branch.group.members if branch.group else frozenset()
                if is_pruned:
                    members &= {seen.name for seen in branch.node.seen}
                around = shared or (branch.node if branch.node.referrers else None)
                for member in sorted(members - {branch.name}):
                    own = (*path, step_from(node, member))
                    self.all.append(ElementPlace(root.local, own, inner, around))
                if not branch.is_reference:
                    waiting.append((inner, branch.node, shared))

    def of(self, unit: str) -> list[ElementPlace]:
        """The outermost places of an element, given by its name or the end of its path."""
        found: dict[Path, ElementPlace] = {}
        for place in self.all:
            path = place.group_path
            above = (path[:size] for size in range(len(path) + 1))
            if place.is_of(unit) and found.keys().isdisjoint(above):
                found[path] = place
        if self.is_pruned and any(place.shared for place in found.values()):
            sampled = list(islice(self._sampled(unit), 2))
            if len(sampled) == 1 and len(sampled[0].path) < DEEPEST:
                return sampled
        return list(found.values())

    def _sampled(self, unit: str) -> Iterator[ElementPlace]:
        """Its paths in the samples, which go through recursion step by step."""
        waiting = [(self.all[0], self.root, self.root.seen[0])]
        while waiting:
            place, node, seen = waiting.pop()
            if place.is_of(unit):
                yield place
                continue
            below = {
                member: branch.node
                for branch in node.branches.values()
                for member in (branch.group.members if branch.group else [branch.name])
            }
            for name in seen.children.keys() & below.keys():
                path = (*place.path, step_from(node, name))
                inner = ElementPlace(place.root, path, path)
                waiting.append((inner, below[name], seen.children[name]))


def path_to(node: DraftNode) -> Path:
    """The path from the root of its draft tree."""
    lineage = list(node.lineage())[::-1]
    return tuple(step_from(own.parent, own.name) for own in lineage if own.parent)
