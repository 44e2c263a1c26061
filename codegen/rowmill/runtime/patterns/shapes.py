"""What a document's elements have looked like so far: which children, in what order."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from ..xml.contexts import ResolvedElement

OUTLINE_SIZE = 3000  # bytes, roughly
OUTLINE_COST = 250  # of writing its pattern, again at each rewrite; see Allowance


class SampleElement(NamedTuple):
    """One element as it was written."""

    context: ResolvedElement
    attributes: tuple[str, ...]
    # Its quotes; "loose" or "spaced" in its tag; "breaks" in values; "empty" or "open";
    # "mixed" with text among its children.
    habits: set[str]
    children: list["SampleElement"]
    size: int


class Part(NamedTuple):
    """Names that stand together in an order: one, or several in turn."""

    names: tuple[str, ...]
    repeats: bool
    is_optional: bool


class Order:
    """The order of an element's attributes, or of its children."""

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
    def parts(self) -> list[Part]:
        """Names that have stood before one another share a part.

        Parts are in the order of their ranks, unless the lists have shown otherwise.
        """
        rank = {name: self.rank_of(name) for name in self.counts}
        if all(a == b or rank[a] < rank[b] for a in self.next for b in self.next[a]):
            return [
                Part((name,), name in self.doubled, self.counts[name] < self.lists)
                for name in sorted(rank, key=rank.__getitem__)
            ]
        later, in_order = self.followers(), cache(sorted)
        reach = {name: in_order(frozenset(later[name] | {name})) for name in later}
        ranked = sorted(rank, key=lambda name: (-len(reach[name]), reach[name]))
        groups = (tuple(names) for _, names in groupby(ranked, key=reach.get))
        parts = [
            Part(names, names[0] in later[names[0]], self.counts[names[0]] < self.lists)
            for names in groups
        ]
        preferred = sorted(parts, key=lambda part: rank[part.names[0]])
        place = {name: n for n, part in enumerate(preferred) for name in part.names}
        agrees = all(place[a] <= place[b] for a in self.next for b in self.next[a])
        return preferred if agrees else parts


class ObservedShape:
    def __init__(self, context: ResolvedElement) -> None:
        self.context = context
        self.habits: set[str] = set()
        self.size = 0  # of all its specimens
        self.attribute_order = Order()
        self.child_order = Order(context.rank_of)
        self.record_order = Order(context.rank_of)
        # One name has several outlines where xmlns or xsi attributes tell them apart.
        self.children: dict[str, dict[ResolvedElement, ObservedShape]] = {}

    def child(self, context: ResolvedElement) -> "ObservedShape":
        variants = self.children.setdefault(context.raw, {})
        if context not in variants:
            variants[context] = ObservedShape(context)
            context.layout.caches.grow(OUTLINE_SIZE)
            context.layout.allowance.spend(OUTLINE_COST)
        return variants[context]

    def add(self, specimen: SampleElement) -> None:
        self.habits |= specimen.habits
        self.size += specimen.size
        self.attribute_order.add(specimen.attributes)
        self.child_order.add([child.context.raw for child in specimen.children])
        self.add_records(specimen.children, is_all=True)
        for child in specimen.children:
            self.child(child.context).add(child)

    def members(self, names: Iterable[str]) -> list["ObservedShape"]:
        return [child for name in names for child in self.children[name].values()]

    def all_children(self) -> list["ObservedShape"]:
        return self.members(self.children)

    def add_records(self, children: Sequence[SampleElement], is_all: bool) -> None:
        """Where its children make a unit. Unless `is_all`, the last record may go on."""
        run: dict[str, str] = {}
        for context, *_ in children if self.context.unit else ():
            if context.name in run:
                self.record_order.add(list(run.values()))
                run = {}
            run[context.name] = context.raw
        if run and is_all:
            self.record_order.add(list(run.values()))
