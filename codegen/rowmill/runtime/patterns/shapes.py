"""What a document's elements have looked like so far: which children, in what order."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from ..xml.actions import LaneElement

SHAPE_SIZE = 3000  # bytes, roughly
SHAPE_COST = 250  # of writing its pattern, again at each rewrite; see Allowance


class Syntax(StrEnum):
    """A way of writing an element. A pattern allows only the ways that were seen."""

    DOUBLE_QUOTES = '"'
    SINGLE_QUOTES = "'"
    LOOSE_ATTRIBUTES = "loose"  # <line  sku = "A1">
    SPACE_ENDS_TAG = "spaced"  # <line >
    BREAKS_IN_VALUES = "breaks"  # a tab or a line feed in an attribute
    EMPTY_TAG = "empty"  # <line/>
    END_TAG = "end tag"  # <line></line>
    MIXED_CONTENT = "mixed"  # text among the children


class SampleElement(NamedTuple):
    """One element as it was written."""

    resolved: LaneElement
    attributes: tuple[str, ...]
    syntax: set[Syntax]
    children: list["SampleElement"]
    size: int


class OrderStep(NamedTuple):
    """One step of an order: a single name, or several that come in any order."""

    names: tuple[str, ...]
    repeats: bool
    is_optional: bool


class NameOrder:
    """The order of an element's attributes or children, from the lists seen so far."""

    def __init__(self, rank_of: Callable[[str], int] = lambda _: 0) -> None:
        self.rank_of = rank_of
        self.lists = 0
        self.counts: Counter[str] = Counter()  # of the lists that had each name
        self.doubled: set[str] = set()  # those that one list had twice
        self.next: dict[str, set[str]] = {}

    def add(self, names: Sequence[str]) -> None:
        vars(self).pop("parts", None)
        self.lists += 1
        if names:
            distinct = list(dict.fromkeys(names))
            self.counts.update(distinct)
            if len(distinct) < len(names):
                self.doubled.update(Counter(names) - Counter(distinct))
            for name, after in pairwise(names):
                self.next.setdefault(name, set()).add(after)

    def followers(self) -> dict[str, set[str]]:
        """For each name, all that have come after it, directly or by way of others."""
        later: dict[str, set[str]] = {}
        for name in reversed(self.counts):
            found, waiting = set[str](), [*self.next.get(name, ())]
            while waiting:
                if (other := waiting.pop()) not in found:
                    found.add(other)
                    if other in later:
                        found |= later[other]
                    else:
                        waiting += self.next.get(other, ())
            later[name] = found
        return later

    @cached_property
    def parts(self) -> list[OrderStep]:
        """Names that have stood before one another share a part.

        Parts are in the order of their ranks, unless the lists have shown otherwise.
        """
        rank = {name: self.rank_of(name) for name in self.counts}
        if all(a == b or rank[a] < rank[b] for a in self.next for b in self.next[a]):
            return [
                OrderStep((name,), name in self.doubled, self.counts[name] < self.lists)
                for name in sorted(rank, key=rank.__getitem__)
            ]
        later, in_order = self.followers(), cache(sorted)
        reach = {name: in_order(frozenset(later[name] | {name})) for name in later}
        ranked = sorted(rank, key=lambda name: (-len(reach[name]), reach[name]))
        groups = (tuple(names) for _, names in groupby(ranked, key=reach.get))
        parts = [
            OrderStep(
                names, names[0] in later[names[0]], self.counts[names[0]] < self.lists
            )
            for names in groups
        ]
        preferred = sorted(parts, key=lambda part: rank[part.names[0]])
        place = {name: n for n, part in enumerate(preferred) for name in part.names}
        agrees = all(place[a] <= place[b] for a in self.next for b in self.next[a])
        return preferred if agrees else parts


class ObservedShape:
    """What all the samples of one element had: attributes, children and syntax.

    It only ever widens, so a pattern written from it matches every sample. In `orders`,
    the shape of `order` has a child shape for `line`, in a part that repeats.
    """

    def __init__(self, resolved: LaneElement) -> None:
        self.resolved = resolved
        self.syntax: set[Syntax] = set()
        self.size = 0  # of all its samples
        self.attribute_order = NameOrder()
        self.child_order = NameOrder(resolved.rank_of)
        self.record_order = NameOrder(resolved.rank_of)
        # One name has several shapes where xmlns or xsi attributes tell them apart.
        self.children: dict[str, dict[LaneElement, ObservedShape]] = {}

    def child(self, resolved: LaneElement) -> "ObservedShape":
        variants = self.children.setdefault(resolved.raw, {})
        if resolved not in variants:
            variants[resolved] = ObservedShape(resolved)
            resolved.caches.grow(SHAPE_SIZE)
            resolved.allowance.spend_on_learning(SHAPE_COST)
        return variants[resolved]

    def add(self, sample: SampleElement) -> None:
        self.syntax |= sample.syntax
        self.size += sample.size
        self.attribute_order.add(sample.attributes)
        self.child_order.add([child.resolved.raw for child in sample.children])
        self.add_records(sample.children, is_all=True)
        for child in sample.children:
            self.child(child.resolved).add(child)

    def members(self, names: Iterable[str]) -> list["ObservedShape"]:
        return [child for name in names for child in self.children[name].values()]

    def groups(self, names: Iterable[str]) -> set[int]:
        return {member.resolved.group for member in self.members(names)} - {0}

    def names_to_mix_with(self, name: str) -> tuple[str, ...]:
        """The children that have no other group than this one."""
        if not self.resolved.state.child_groups:
            return tuple(self.children)
        own = self.groups([name])
        return tuple(other for other in self.children if self.groups([other]) <= own)

    def all_children(self) -> list["ObservedShape"]:
        return self.members(self.children)

    def add_records(self, children: Sequence[SampleElement], is_all: bool) -> None:
        """Note the order in each record of a unit. The last counts only if `is_all`."""
        run: dict[str, str] = {}
        for resolved, *_ in children if self.resolved.actions.unit else ():
            if resolved.name in run:
                self.record_order.add(list(run.values()))
                run = {}
            run[resolved.name] = resolved.raw
        if run and is_all:
            self.record_order.add(list(run.values()))
