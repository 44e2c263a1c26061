"""Where the element that `--record-unit` names stands in an outline."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ..descriptor.model import Path
from ..descriptor.naming import words_of
from .tables import step_from, step_to
from .tree import DEEPEST, DraftNode


@dataclass(frozen=True)
class Stand:
    """One place of an element."""

    root: str
    path: Path
    group: Path  # the same, but ending in the head if it is a member of a group
    shared: DraftNode | None = None  # a table around it that takes rows by REF

    @property
    def name(self) -> str:
        return self.path[-1].name.local if self.path else self.root

    def is_of(self, unit: str) -> bool:
        wanted = unit.strip("/").split("/")
        words = [self.root, *words_of(self.path[-len(wanted) :])]
        return words[-len(wanted) :] == wanted


class Stands:
    """Of every element, outermost first; members of a group by their own names too."""

    def __init__(self, root: DraftNode, is_pruned: bool) -> None:
        self.root = root
        self.is_pruned = is_pruned
        self.all = [Stand(root.local, (), ())]
        waiting: list[tuple[Path, DraftNode, DraftNode | None]] = [((), root, None)]
        for path, site, shared in waiting:
            shared = shared or (site if site.referrers else None)
            for branch in site.branches.values():
                inner = (*path, step_to(branch))
                self.all.append(Stand(root.local, inner, inner, shared))
                members = branch.kin.members if branch.kin else frozenset()
                if is_pruned:
                    members &= {seen.name for seen in branch.site.seen}
                group = shared or (branch.site if branch.site.referrers else None)
                for member in sorted(members - {branch.name}):
                    own = (*path, step_from(site, member))
                    self.all.append(Stand(root.local, own, inner, group))
                if not branch.is_reference:
                    waiting.append((inner, branch.site, shared))

    def of(self, unit: str) -> list[Stand]:
        """The outermost places of an element, given by its name or the end of its path."""
        found: dict[Path, Stand] = {}
        for stand in self.all:
            above = (stand.group[:size] for size in range(len(stand.group) + 1))
            if stand.is_of(unit) and found.keys().isdisjoint(above):
                found[stand.group] = stand
        if self.is_pruned and any(stand.shared for stand in found.values()):
            sampled = list(islice(self._sampled(unit), 2))
            if len(sampled) == 1 and len(sampled[0].path) < DEEPEST:
                return sampled
        return list(found.values())

    def _sampled(self, unit: str) -> Iterator[Stand]:
        """Its paths in the samples, which go through recursion step by step."""
        waiting = [(Stand(self.root.local, (), ()), self.root, self.root.seen[0])]
        while waiting:
            stand, site, seen = waiting.pop()
            if stand.is_of(unit):
                yield stand
                continue
            below = {
                member: branch.site
                for branch in site.branches.values()
                for member in (branch.kin.members if branch.kin else [branch.name])
            }
            for name in seen.children.keys() & below.keys():
                path = (*stand.path, step_from(site, name))
                inner = Stand(stand.root, path, path)
                waiting.append((inner, below[name], seen.children[name]))


def path_to(site: DraftNode) -> Path:
    """From the outline's root."""
    lineage = list(site.lineage())[::-1]
    return tuple(step_from(own.parent, own.name) for own in lineage if own.parent)
