"""Writes observed shapes as regular expressions.

An element's pattern starts after its `<` and takes the next one, so that a choice between
names is made on its first character. Names decide every choice and no quantifier gives
back, so a match fails in linear time. Only character sets are possessive: on groups, that
is wrong before Python 3.11.5.

A *stage* matches one name, again and again, with a group for each value. A *run* of
repeated children is taken whole by one group, and split by a stage of their own. So that the bulk is
not matched twice, it is *prematched* where its name can mean only one thing: its stage goes
first, searches the whole block, and leaves a placeholder in place of each element.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ..rows.chunks import Slot
from ..rows.raw import Problem
from ..xml.actions import LaneElement
from .attributes import ANY_ATTRIBUTES, IN_TAG_SPACE, attributes_pattern
from .pattern_choice import (
    has_gathered_attributes,
    has_shuffled_attributes,
    is_shuffled,
    is_wanted,
    other_leaves,
    parts_of,
    record_parts,
    worth_prematching,
)
from .sampling import SampleParser
from .shapes import ObservedShape, OrderStep, Syntax

USUAL_SPACINGS = ("", r"\n *+", r"\n\t*+")  # each is quicker to match than any space
PLACEHOLDERS = [chr(code) for code in range(0x10, 0x1C)]  # which XML cannot hold
THE_REST = "|(.+)"
NEVER = "(?!)"
# After an element's name: it has a child, or an attribute that is surely data.
NOT_EMPTY = (
    r"""(?!(?:\s++(?:xmlns|[^\s=:>]++:)[^=>]*+=\s*+(?:"[^"]*+"|'[^']*+'))*"""
    r"\s*+(?:/>|>\s*+</))"
)


class ElementGroups(NamedTuple):
    """The numbers of the groups that hold one element's values; 0 means no group."""

    resolved: LaneElement
    rank: int  # in document order, among the elements and runs of one match
    presence: int  # set where an optional element is present
    attributes: list[tuple[int, list[Slot]]]
    gathered: int  # all its attributes as written, where some are gathered
    has_breaks: bool
    text: int
    has_tags_in_text: bool
    markup: int
    children: list["ElementGroups"]
    runs: list[tuple[int, int, "ChildPatterns"]]  # group, rank
    # The groups that are stored as they were matched, its plain children's among them.
    copied: list[tuple[int, Slot]]
    is_verbatim: bool  # whether all its own values are among those
    # For validation: a group that is set wherever it is, and its attributes by name.
    witness: int
    all_attributes: dict[str, int]

    @property
    def is_only_copied(self) -> bool:
        """Whether its parent can store its values, so that it needs no visit."""
        resolved = self.resolved
        has_more = resolved.actions.opens or self.children or self.runs
        return self.is_verbatim and not (has_more or resolved.is_checked)


class Stage:
    """One regular expression, and the elements whose values its groups hold."""

    def __init__(self, source: str, elements: list[ElementGroups]) -> None:
        self.source = source
        self.elements = elements

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII | re.DOTALL)


class ChildPatterns:
    """The patterns for a run of children, such as the `line` elements of an `order`.

    The `first` stage matches the children if they have one name, or else whole records
    of a unit. Failing both, it only finds each child's text and name, and the stage for
    that name in `stages` matches the text.
    """

    def __init__(
        self,
        parent: ObservedShape,
        names: Sequence[str],
        style: "PatternStyle",
        gap: str,
        template: str,
    ) -> None:
        """`gap` matches what follows each child; `template` wraps the first stage."""
        self.resolved = parent.resolved
        self.style = style
        self.names = names
        self.is_numbered = any(
            m.resolved.actions.position for m in parent.members(names)
        )
        meanings = {raw: {each.name for each in parent.children[raw]} for raw in names}
        self.meanings = {
            raw: own.pop() for raw, own in meanings.items() if len(own) == 1
        }
        self.stages: dict[str, Stage] = {}
        # By a record's names: the group that says if it is there, or 0 if it must be.
        self.witnesses: dict[str, int] = {}
        writer, elements = PatternWriter(style), list[ElementGroups]()
        if parts := record_parts(parent):
            body = writer.record(parent, parts, gap, elements, self.witnesses)
        elif len(names) == 1 and not parent.resolved.actions.unit:
            body = writer.variants(parent, names[0], False, elements) + gap
        else:
            writer.groups = 2  # for a child's text and its name
            body = rf"((?=([^\s/>]++)){one_of(writer.children(parent, names))}){gap}"
            for name in names:
                own: list[ElementGroups] = []
                source = PatternWriter(style).variants(parent, name, False, own)
                self.stages[name] = Stage(source + THE_REST, own)
        self.first = Stage(template.format(body), elements)

    def length(self) -> int:
        """The characters in its patterns, with those of the runs within it."""
        stages = self.first, *self.stages.values()
        length = sum(len(stage.source) for stage in stages)
        elements = [element for stage in stages for element in stage.elements]
        for element in elements:  # grows as it is walked
            elements += element.children
            length += sum(inner.length() for _, _, inner in element.runs)
        return length


class PatternStyle:
    """What the patterns for the children of one element have in common."""

    def __init__(self, outermost: Sequence[str], samples: SampleParser) -> None:
        self.outermost = outermost  # the names of those children
        self.takes_other_leaves = (
            not samples.altered
        )  # a DTD could give them attributes
        fitting = (
            pattern
            for pattern in USUAL_SPACINGS
            if all(re.fullmatch(pattern, spacing) for spacing in samples.spacings)
        )
        self.spacing = next(fitting, None)
        # By name, inner ones first: the placeholder left for each, and its patterns.
        self.prematched: dict[str, tuple[str, ChildPatterns]] = {}

    def gap_in(self, shape: ObservedShape) -> str:
        """The pattern for what stands between an element's children."""
        if self.spacing is not None and Syntax.MIXED_CONTENT not in shape.syntax:
            return self.spacing
        return r"\s*+" if shape.resolved.refuses_text else "[^<]*+"


def top_patterns(
    parent: ObservedShape, names: Sequence[str], samples: SampleParser
) -> ChildPatterns:
    style = PatternStyle(names, samples)
    if len(names) == 1 and not parent.resolved.actions.unit:
        bulk = worth_prematching(parent, names[0])
        for placeholder, (inner, name) in zip(PLACEHOLDERS, bulk, strict=False):
            patterns = ChildPatterns(inner, [name], style, style.gap_in(inner), "<{}")
            style.prematched[name] = placeholder, patterns
    return ChildPatterns(parent, names, style, r"\s*+<", "{}" + THE_REST)


def one_of(patterns: list[str]) -> str:
    return patterns[0] if len(patterns) == 1 else f"(?:{'|'.join(patterns)})"


class PatternWriter:
    """Writes the pattern of one stage, and numbers its groups."""

    def __init__(self, style: PatternStyle) -> None:
        # While this is false, what needs groups to be checked is left to a later stage.
        self.captures = True
        self.style = style
        self.groups = 0
        self.ranks = 0

    def group(self, is_wanted: object = True) -> int:
        if not (is_wanted and self.captures):
            return 0
        self.groups += 1
        return self.groups

    def rank(self) -> int:
        self.ranks += 1
        return self.ranks

    def variants(
        self,
        parent: ObservedShape,
        name: str,
        is_optional: bool,
        found: list[ElementGroups],
    ) -> str:
        shapes = parent.children[name].values()
        is_optional |= len(shapes) > 1
        patterns = [self.element(shape, is_optional, found) for shape in shapes]
        return (
            one_of(patterns)
            if self.captures or len(patterns) == 1
            else f"(?>{'|'.join(patterns)})"
        )

    def element(
        self, shape: ObservedShape, is_optional: bool, found: list[ElementGroups]
    ) -> str:
        resolved, syntax, rank = shape.resolved, shape.syntax, self.rank()
        name, actions = re.escape(resolved.raw), resolved.actions
        markup = self.group(actions.markup)
        adds_values = actions.constants or actions.defaults or actions.position
        acts_if_present = actions.opens or adds_values
        presence = self.group(is_optional and (acts_if_present or resolved.is_nil))
        is_witnessed = resolved.is_checked and is_optional
        witness = presence or self.group(is_witnessed and shape.children)
        gathered = self.group(has_gathered_attributes(shape))
        start, named = self.attributes(shape)
        attributes = [
            (group, slots)
            for raw, group in named.items()
            if (slots := resolved.slots_for(raw)) and not isinstance(slots, Problem)
        ]
        checks = NOT_EMPTY * resolved.refuses_emptiness + "()" * bool(witness)
        start = name + checks + (f"({start})" if gathered else start)
        start += f"{IN_TAG_SPACE}*+" * (Syntax.SPACE_ENDS_TAG in syntax)
        has_value = actions.text or (resolved.is_checked and not shape.children)
        text = self.group(has_value and not resolved.is_nil)
        children: list[ElementGroups] = []
        runs: list[tuple[int, int, ChildPatterns]] = []
        if shape.children:
            content = self.content(
                shape, is_optional or Syntax.EMPTY_TAG in syntax, children, runs
            )
            end = f"/{name}>"
        else:
            content = r"\s*+" if resolved.refuses_text else "[^<]*+"
            content, end = (
                "" if resolved.is_nil and has_value else content
            ), f"</{name}>"
        if syntax >= {Syntax.EMPTY_TAG, Syntax.END_TAG} and text:
            rest = f"(?:>|(?=/>))((?<=>){content}(?={end})|(?<!>))(?:{end}|/>)"
        elif Syntax.END_TAG not in syntax:
            rest = "()" * bool(text) + "/>"
        else:
            rest = f">({content}){end}" if text else f">{content}{end}"
            rest = f"(?:{rest}|/>)" if Syntax.EMPTY_TAG in syntax else rest
        has_breaks, has_tags = Syntax.BREAKS_IN_VALUES in syntax, bool(shape.children)
        is_verbatim = not (
            adds_values
            or gathered
            or markup
            or has_breaks
            or resolved.is_nil
            or (actions.text and (has_tags or actions.text_default))
        )
        copied = [
            each for child in children if child.is_only_copied for each in child.copied
        ]
        if is_verbatim:
            copied += [(group, slot) for group, slots in attributes for slot in slots]
            copied += [(text, slot) for slot in actions.text]
        needs_visit = (
            acts_if_present or resolved.state.keeps_text or resolved.is_checked
        )
        if not (needs_visit or presence or attributes or gathered or runs):
            found += children  # it only wraps them
        elif needs_visit or attributes or gathered or children or runs:
            found.append(
                ElementGroups(
                    resolved,
                    rank,
                    presence,
                    attributes,
                    gathered,
                    has_breaks,
                    text,
                    has_tags,
                    markup,
                    [child for child in children if not child.is_only_copied],
                    runs,
                    copied,
                    is_verbatim,
                    witness or (text if is_optional else 0),
                    named,
                )
            )
        return f"({start}{rest})" if markup else start + rest

    def attributes(self, shape: ObservedShape) -> tuple[str, dict[str, int]]:
        if has_shuffled_attributes(shape) and not self.captures:
            return ANY_ATTRIBUTES, {}
        return attributes_pattern(shape, self.group)

    def content(
        self,
        shape: ObservedShape,
        may_be_absent: bool,
        children: list[ElementGroups],
        runs: list[tuple[int, int, "ChildPatterns"]],
    ) -> str:
        """The pattern for an element's children. If `may_be_absent`, it may be absent."""
        gap = self.style.gap_in(shape) + "<"
        patterns = [gap]
        for names, repeats, is_optional in parts_of(shape):
            if repeats and len(shape.groups(names)) > 1:
                patterns.append(NEVER)  # they could alternate, as the machine must tell
            if not repeats:
                child = self.variants(
                    shape, names[0], is_optional or may_be_absent, children
                )
                patterns.append(f"(?:{child}{gap}|)" if is_optional else child + gap)
            elif not (
                self.captures
                and (shape.resolved.actions.unit or is_wanted(shape, *names))
            ):
                patterns.append(self.loop(shape, names, gap))
            elif is_shuffled(shape, names):
                once = [self.at_most_once(shape, name, children) for name in names]
                patterns.append(f"(?:{one_of(once)}{gap})*")
            else:
                _, own = self.style.prematched.get(names[0], ("", None))
                own = own or ChildPatterns(
                    shape, names, self.style, gap, "{}(<*+)" + THE_REST
                )
                runs.append((self.group(), self.rank(), own))
                patterns.append(f"({self.loop(shape, names, gap)})")
        return "".join(patterns)

    def loop(self, parent: ObservedShape, names: Sequence[str], gap: str) -> str:
        if prematched := self.style.prematched.get(names[0]):
            return f"(?>(?:{prematched[0]}<)*)"
        choices = self.children(parent, names)
        if self.style.takes_other_leaves and (others := other_leaves(parent, names)):
            # In a choice of their own, the start that all names share is matched once.
            choices = [one_of(choices), self.any_leaf(*others)]
        return f"(?>(?:{one_of(choices)}{gap})*)"

    def children(self, parent: ObservedShape, names: Iterable[str]) -> list[str]:
        """For each name, a pattern that has no groups for values."""
        captures, self.captures = self.captures, False
        patterns = [self.variants(parent, name, False, []) for name in names]
        self.captures = captures
        return patterns

    def any_leaf(self, prefix: str, excluded: set[str]) -> str:
        """An element with just text, whose name has this prefix and is not excluded."""
        # The end tags of the outermost elements are counted, so none may stand inside.
        outermost = {name.removeprefix(prefix) for name in self.style.outermost}
        names = "|".join(map(re.escape, sorted(excluded | outermost)))
        self.groups += 1
        prefix, name = re.escape(prefix), f"leaf{self.groups}"
        start = rf"{prefix}(?!xml|(?:{names})>)(?P<{name}>[A-Za-z_][\w.-]*+)>"
        return f"{start}[^<]*+</{prefix}(?P={name})>"

    def at_most_once(
        self, parent: ObservedShape, name: str, found: list[ElementGroups]
    ) -> str:
        child = self.variants(parent, name, True, found)
        seen = self.group(is_wanted(parent, name))
        return f"{child}(?({seen})(?!))()" if seen else child

    def record(
        self,
        parent: ObservedShape,
        parts: list[OrderStep],
        gap: str,
        found: list[ElementGroups],
        witnesses: dict[str, int],
    ) -> str:
        """The pattern for a unit's record, which ends at its first name or an end tag."""
        patterns = []
        for (name,), _, is_optional in parts:
            child = self.variants(parent, name, is_optional, found) + gap
            witnesses[name] = self.group(is_optional)
            patterns.append(f"(?:{child}()|)" if is_optional else child)
        return "".join(patterns) + rf"(?={re.escape(parts[0].names[0])}[\s/>]|[/<])"
