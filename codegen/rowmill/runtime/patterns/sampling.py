"""Parses sample elements to learn from. It refuses whatever a lane must decline."""

import re
from collections.abc import Iterable, Mapping

from ..names import local_name
from ..rows.raw import Problem
from ..xml.actions import LaneElement
from ..xml.caches import ENTRY_SIZE
from ..xml.scopes import is_special, is_xml_name
from .shapes import SampleElement, Syntax

ATTRIBUTE_TOKEN = r"""([ \t\n]+)([^\s=/>]+)([ \t\n]*=[ \t\n]*)("[^"<\f]*"|'[^'<\f]*')"""
START_TAG_TOKEN = (
    rf"(?P<raw>[^\s/>]++)(?P<attributes>(?:{ATTRIBUTE_TOKEN})*)"
    r"(?P<space>[ \t\n]*)(?P<slash>/?)>(?P<text>[^<]*)<"
)
DEEPEST_SHAPE = 24
# Over all elements of one kind, since each more slows every match of the others.
MOST_NAMES = 1000  # of their attributes, or their children
MOST_SPELLINGS = 64  # of one child, by its prefix, declarations and xsi attributes
# In the units of Allowance: reading a name, and checking one in a tag of a new form.
READING_COST = 6
ADMITTING_COST = 20


class Unlearnable(Exception):
    """An element that is unfinished or wrong, or that patterns leave to the machine."""


class SampleParser:
    """Parses the elements of `text` from `at` on, and notes how each is written.

    `altered` names the elements and attributes that the DTD changes.
    """

    def __init__(self, altered: frozenset[str], depth: int) -> None:
        self.altered = altered
        self.depth = depth
        self.match_tag = re.compile(START_TAG_TOKEN).match
        self.text = ""
        self.at = 0
        self.gap = ""  # the text after the last tag
        self.spacings: set[str] = set()  # between the children of an element
        self.admitted: dict[tuple[object, ...], frozenset[str]] = {}
        self.counted: dict[object, set[object]] = {}

    def element(
        self,
        parent: LaneElement,
        tables: frozenset[str] = frozenset(),
        depth: int = 1,
    ) -> SampleElement:
        """Parse the next element. `tables` are the raw tables that the lane has open."""
        start = self.at
        if depth > self.depth or not (tag := self.match_tag(self.text, start)):
            raise Unlearnable
        raw, space, slash, text = tag.group("raw", "space", "slash", "text")
        self.at, self.gap = tag.end(), text
        resolved = parent.children.get(raw) or parent.child(raw)
        syntax, attributes = {Syntax.EMPTY_TAG if slash else Syntax.END_TAG}, {}
        if space:
            syntax.add(Syntax.SPACE_ENDS_TAG)
        if tag["attributes"]:
            attributes = attributes_in(tag["attributes"], syntax)
            resolved = resolved.having(attributes)
        allowance, names = parent.allowance, 1 + len(attributes)
        if not allowance.may_go_on_learning():
            raise Unlearnable
        allowance.spend_on_learning(READING_COST * names)
        if (key := (parent, resolved, tables, *attributes)) not in self.admitted:
            allowance.spend_on_learning(ADMITTING_COST * names)
            parent.caches.grow(ENTRY_SIZE * names + len(tag["attributes"]))
            self.admitted[key] = self.admit(parent, resolved, attributes, tables)
        children, gaps = [], {text}
        if not slash:
            while not self.text.startswith("/", self.at):
                children.append(self.element(resolved, self.admitted[key], depth + 1))
                gaps.add(self.gap)
            self.pass_end_tag(raw)
            if resolved.is_nil and resolved.actions.text and (text or children):
                raise Unlearnable
        if children and resolved.is_leaf:
            raise Unlearnable
        if children and "".join(gaps).strip():
            syntax.add(Syntax.MIXED_CONTENT)
        elif children:
            self.spacings |= gaps
        return SampleElement(
            resolved, tuple(attributes), syntax, children, self.at - start
        )

    def pass_end_tag(self, raw: str) -> None:
        if not self.text.startswith(f"/{raw}>", self.at):
            raise Unlearnable
        start = self.at + len(raw) + 2
        self.at = self.text.index("<", start) + 1
        self.gap = self.text[start : self.at - 1]

    def admit(
        self,
        parent: LaneElement,
        resolved: LaneElement,
        attributes: Mapping[str, str],
        tables: frozenset[str],
    ) -> frozenset[str]:
        """The raw tables that are open within an element, if patterns can take its tag."""
        tables |= {opening.table for opening in resolved.actions.opens}
        if parent.actions.unit:
            tables |= {parent.actions.unit.table}
        slots = [
            *resolved.actions.text,
            *resolved.actions.markup,
            *resolved.actions.position,
        ]
        slots += [
            slot for slot, _ in resolved.actions.constants + resolved.actions.defaults
        ]
        for name in attributes:
            found = resolved.slots_for(name)
            if isinstance(found, Problem) or resolved.may_have_twin(name):
                raise Unlearnable
            slots += found
        slots += [slot for slot, _ in resolved.gathered(attributes)]
        raw = resolved.raw
        if (
            resolved.problem
            or (resolved.state.unit and resolved.state.unit.has_one_child)
            or not all(map(is_xml_name, [raw, *attributes]))
            or self.altered & {raw, *(f"{raw} {name}" for name in attributes)}
            or not all(slot.table in tables for slot in slots)
        ):
            raise Unlearnable
        self.count((parent, local_name(resolved.name)), [resolved], MOST_SPELLINGS)
        self.count((parent,), [resolved], MOST_NAMES)
        self.count(resolved, attributes, MOST_NAMES)
        return tables

    def count(self, kind: object, some: Iterable[object], most: int) -> None:
        known = self.counted.setdefault(kind, set())
        if len(known) + len(new := set(some) - known) > most:
            raise Unlearnable
        known |= new


def attributes_in(text: str, syntax: set[Syntax]) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for space, name, equals, quoted in re.findall(ATTRIBUTE_TOKEN, text):
        if name in attributes or (not quoted.isprintable() and is_special(name)):
            raise Unlearnable
        attributes[name] = quoted[1:-1]
        syntax.add(Syntax(quoted[0]))
        if (space, equals) != (" ", "="):
            syntax.add(Syntax.LOOSE_ATTRIBUTES)
        if "\n" in quoted or "\t" in quoted:
            syntax.add(Syntax.BREAKS_IN_VALUES)
    return attributes
