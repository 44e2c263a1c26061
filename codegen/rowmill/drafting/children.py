"""The declared children of a set of elements, grouped by the step that takes them."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..descriptor.model import Name
from ..runtime.names import local_name
from ..schema.model import Child, Element, Type, by_version, types_of
from .graphs import postorder
from .samples import Sample

MOST_RIVAL_PATHS = 2000  # paths that a table's name is weighed against


def labels_of(element: Element) -> tuple[str, ...]:
    """The names by which a step can take an element: its own, and its heads'."""
    return (element.name, *element.heads)


@dataclass(eq=False)
class ChildGroup:
    """The children that one step takes: one name, or a substitution group by its head."""

    name: str
    children: list[Child]

    @cached_property
    def elements(self) -> tuple[Element, ...]:
        return tuple(dict.fromkeys(child.element for child in self.children))

    @cached_property
    def members(self) -> frozenset[str]:
        return frozenset(element.name for element in self.elements)

    @property
    def repeats(self) -> bool:
        return any(child.repeats for child in self.children)

    def taken_by(self, test: Name) -> list[bool]:
        return [any(map(test.matches, labels_of(e))) for e in self.elements]


class ChildIndex:
    """Finds and caches the child groups of elements.

    With a sample, it leaves out the group members and derived types that never occur.
    """

    def __init__(self, sample: Sample | None = None) -> None:
        roots = sample.roots.values() if sample else ()
        paths, _ = postorder(roots, lambda seen: seen.children.values())
        names = {name for seen in paths for name in (seen.name, *seen.xsi_types)}
        self._occurring = names if sample else None
        self._containers = {seen.name for seen in paths if seen.children}
        self._containers -= {seen.name for seen in paths if seen.has_text}
        self._known: dict[tuple[Element, ...], list[ChildGroup]] = {}

    def _occurs(self, name: str) -> bool:
        return self._occurring is None or name in self._occurring

    def types(self, elements: Sequence[Element]) -> tuple[Type, ...]:
        live = [element for element in elements if self._occurs(element.name)]
        types = (
            type_
            for element in live or elements
            for type_ in element.types
            if type_ is element.type or self._occurs(type_.name)
        )
        return tuple(dict.fromkeys(types))

    def is_mixed(self, elements: Sequence[Element]) -> bool:
        """Whether it mixes text and elements. With samples, only if they show that."""
        live = [element for element in elements if self._occurs(element.name)]
        return any(
            type_.mixed
            and not type_.has_stray_text
            and not (type_.children and element.name in self._containers)
            for element in live or elements
            for type_ in self.types([element])
        )

    def groups(
        self, parents: tuple[Element, ...], apart: Sequence[Name] = ()
    ) -> list[ChildGroup]:
        """The children of `parents`. A group is split where a test in `apart` takes part of it."""
        if parents not in self._known:
            versions = by_version(parents).values()
            groups = [group for own in versions for group in self._groups_in(own)]
            self._known[parents] = _across_versions(groups)
        found = []
        for group in self._known[parents]:
            is_split = any(len(set(group.taken_by(test))) > 1 for test in apart)
            found += (
                _across_versions(_grouped(group.children, group.members))
                if is_split
                else [group]
            )
        return found

    def _groups_in(self, parents: Sequence[Element]) -> Iterator[ChildGroup]:
        """The children of elements that are all of one version."""
        types = dict.fromkeys(types_of(parents))
        children = [child for t in types for child in t.children.values()]
        heads = {child.head or child.element.name for child in children}
        return map(self._narrowed, _grouped(children, heads))

    def _narrowed(self, group: ChildGroup) -> ChildGroup:
        live = list(filter(self._occurs, group.members))
        if len(live) != 1:
            return group
        [name] = live
        children = [c for c in group.children if name in labels_of(c.element)]
        return ChildGroup(name, children)

    def table_paths(self, parents: tuple[Element, ...]) -> Iterator[tuple[str, ...]]:
        """The nearest paths at which the schema allows child tables, whatever a sample has."""
        waiting = deque([(tuple[str, ...](), parents)])
        visited = 0
        while waiting and visited < MOST_RIVAL_PATHS:
            path, elements = waiting.popleft()
            for group in self.groups(elements):
                visited += 1
                if group.repeats:
                    yield (*path, local_name(group.name))
                else:
                    waiting.append(((*path, local_name(group.name)), group.elements))


def _across_versions(groups: list[ChildGroup]) -> list[ChildGroup]:
    """Merges the groups that have one local name, unless a version has two of them."""
    uses = Counter(
        (local_name(group.name), version)
        for group in groups
        for version in by_version(group.elements)
    )
    tied = {local for (local, _), count in uses.items() if count > 1}
    merged: dict[str, ChildGroup] = {}
    for group in groups:
        local = local_name(group.name)
        key = group.name if local in tied else local
        merged.setdefault(key, ChildGroup(group.name, [])).children += group.children
    return list(merged.values())


def _grouped(children: list[Child], names: Iterable[str]) -> list[ChildGroup]:
    """Groups each child under whichever of its `names` covers the most children."""
    allowed = set(names)
    labels = {child.element.name: labels_of(child.element) for child in children}
    reach = Counter(label for own in labels.values() for label in own)
    groups: dict[str, list[Child]] = {}
    for child in children:
        own, *heads = labels_of(child.element)
        choices = [own, *(head for head in heads if head in allowed)]
        groups.setdefault(max(choices, key=reach.__getitem__), []).append(child)
    return [ChildGroup(name, members) for name, members in groups.items()]
