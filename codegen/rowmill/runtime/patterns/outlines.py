"""What a document's elements have looked like so far: which children, in what order."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ..xml.contexts import Context, Problem, is_special
from ..xml.scopes import is_xml_name

ATTRIBUTE_TOKEN = re.compile(
    r"""([ \t\n]+)([^\s=/>]+)([ \t\n]*=[ \t\n]*)("[^"<\f]*"|'[^'<\f]*')"""
)
TAG_END_TOKEN = re.compile(r"([ \t\n]*)(/?)>([^<]*)<")
NAME_TOKEN = re.compile(r"[^\s/>]+", re.ASCII)
DEEPEST_OUTLINE = 24


class Unlearnable(Exception):
    """An element that is unfinished or wrong, or that patterns leave to the machine."""


class Specimen(NamedTuple):
    """One element as it was written."""

    context: Context
    attributes: list[str]
    habits: set[
        str
    ]  # its quotes, "loose" spacing, "breaks" in values, "empty" or "open"
    children: list["Specimen"]


class Part(NamedTuple):
    """Names that stand together in an order: one, or several in turn."""

    names: tuple[str, ...]
    repeats: bool
    is_optional: bool


class Order:
    """The order of an element's attributes, or of its children."""

    def __init__(self) -> None:
        self.lists = 0
        self.counts: Counter[str] = Counter()  # of the lists that had each name
        self.next: dict[str, set[str]] = {}

    def add(self, names: Sequence[str]) -> None:
        self.lists += 1
        self.counts.update(dict.fromkeys(names, 1))
        for name, after in pairwise(names):
            self.next.setdefault(name, set()).add(after)

    def after(self, name: str) -> set[str]:
        found, waiting = set[str](), [name]
        while waiting:
            new = self.next.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found

    def parts(self, rank_of: Callable[[str], int] = lambda _: 0) -> list[Part]:
        """Names that have stood before one another share a part.

        Parts are in the order of their ranks, unless the lists have shown otherwise.
        """
        later = {name: self.after(name) for name in self.counts}
        reach = {name: sorted(later[name] | {name}) for name in later}
        ranked = sorted(later, key=lambda name: (-len(reach[name]), reach[name]))
        groups = (tuple(names) for _, names in groupby(ranked, key=reach.get))
        parts = [
            Part(names, names[0] in later[names[0]], self.counts[names[0]] < self.lists)
            for names in groups
        ]
        preferred = sorted(parts, key=lambda part: rank_of(part.names[0]))
        place = {name: n for n, part in enumerate(preferred) for name in part.names}
        agrees = all(place[a] <= place[b] for a in self.next for b in self.next[a])
        return preferred if agrees else parts


class Outline:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.habits: set[str] = set()
        self.attribute_order = Order()
        self.child_order = Order()
        # One name has several outlines where xmlns or xsi attributes tell them apart.
        self.children: dict[str, dict[Context, Outline]] = {}

    def child(self, context: Context) -> "Outline":
        variants = self.children.setdefault(context.raw, {})
        if context not in variants:
            variants[context] = Outline(context)
        return variants[context]

    def add(self, specimen: Specimen) -> None:
        self.habits |= specimen.habits
        self.attribute_order.add(specimen.attributes)
        self.child_order.add([child.context.raw for child in specimen.children])
        for child in specimen.children:
            self.child(child.context).add(child)

    def all_children(self) -> Iterator["Outline"]:
        for variants in self.children.values():
            yield from variants.values()


class Dissector:
    """Reads specimens from a block's text."""

    def __init__(self, text: str, altered: frozenset[str], depth: int) -> None:
        self.text = text
        self.at = 0
        self.altered = altered
        self.depth = min(depth, DEEPEST_OUTLINE)
        self.names: set[str] = set()

    def token(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if not (found := pattern.match(self.text, self.at)):
            raise Unlearnable
        self.at = found.end()
        return found

    def check_name(self, name: str) -> str:
        if name not in self.names and not is_xml_name(name):
            raise Unlearnable
        self.names.add(name)
        return name

    def element(
        self, parent: Context, frames: frozenset[int], depth: int = 1
    ) -> Specimen:
        """`frames` are those whose open row is not the machine's."""
        raw = self.check_name(self.token(NAME_TOKEN)[0])
        attributes, habits = self.attributes()
        context = parent.child(raw).having(attributes)
        space, slash, text = self.token(TAG_END_TOKEN).groups()
        habits.add("empty" if slash else "open")
        if space:
            habits.add("spaced")
        frames |= {opening.frame for opening in context.opens}
        if parent.unit:
            frames |= {parent.unit.frame}
        if (
            depth > self.depth
            or not self.altered.isdisjoint(
                [raw, *(f"{raw} {name}" for name in attributes)]
            )
            or not is_fit(context, attributes, frames)
        ):
            raise Unlearnable
        children = []
        if not slash:
            while not self.text.startswith("/", self.at):
                children.append(self.element(context, frames, depth + 1))
            if not self.text.startswith(f"/{raw}>", self.at):
                raise Unlearnable
            self.at += len(raw) + 1
            self.token(TAG_END_TOKEN)
            if context.is_nil and context.text and (text or children):
                raise Unlearnable
            if children and context.is_leaf:
                raise Unlearnable
        return Specimen(context, list(attributes), habits, children)

    def attributes(self) -> tuple[dict[str, str], set[str]]:
        attributes, habits = dict[str, str](), set[str]()
        while found := ATTRIBUTE_TOKEN.match(self.text, self.at):
            self.at = found.end()
            space, name, equals, quoted = found.groups()
            has_breaks = "\n" in quoted or "\t" in quoted
            if name in attributes or (
                is_special(name) and (has_breaks or "&" in quoted)
            ):
                raise Unlearnable
            attributes[self.check_name(name)] = quoted[1:-1]
            habits.add(quoted[0])
            if (space, equals) != (" ", "="):
                habits.add("loose")
            if has_breaks:
                habits.add("breaks")
        return attributes, habits


def is_fit(
    context: Context, attributes: dict[str, str], frames: frozenset[int]
) -> bool:
    slots = [*context.text, *context.markup, *context.position]
    slots += [slot for slot, _ in context.constants + context.defaults]
    for name in attributes:
        found = context.attribute(name)
        if isinstance(found, Problem) or context.needs_whole_tag(name):
            return False
        slots += found
    is_odd = context.problem or context.state.has_one_child
    return not is_odd and all(slot.frame in frames for slot in slots)
