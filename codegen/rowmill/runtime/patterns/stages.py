"""Outlines as regular expressions.

An element's pattern starts after its `<` and takes the next one, so that a choice between
names is made on its first character. Names decide every choice and no quantifier gives
back, so a match fails in linear time. Only character sets are possessive: on groups, that
is wrong before Python 3.11.5.

A *stage* matches one name, again and again, with a group for each value. Children that
repeat are taken whole by one group, and split by a stage of their own. So that the bulk is
not matched twice, it is *peeled* where its name can mean only one thing: its stage goes
first, searches the whole block, and leaves a mark in place of each element.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ..rows.layout import Slot
from ..xml.contexts import Problem, ResolvedElement
from .attributes import ANY_ATTRIBUTES, IN_TAG_SPACE, attributes_pattern
from .pattern_choice import (
    has_gathered_attributes,
    has_shuffled_attributes,
    is_shuffled,
    is_wanted,
    parts_of,
    record_parts,
    worth_peeling,
)
from .shapes import ObservedShape, Part

USUAL_SPACINGS = ("", r"\n *+", r"\n\t*+")  # each is quicker to match than any space
PEEL_MARKS = [chr(code) for code in range(0x10, 0x1C)]  # which XML cannot hold
THE_REST = "|(.+)"


class ElementGroups(NamedTuple):
    """Where a stage has an element's values; 0 is nowhere."""

    context: ResolvedElement
    rank: int  # in document order, among the elements and runs of one match
    presence: int  # unless it is there whenever the match is
    attributes: list[tuple[int, tuple[Slot, ...]]]
    gathered: int  # all its attributes as written, where some are gathered
    has_breaks: bool
    text: int
    has_tags_in_text: bool
    markup: int
    children: list["ElementGroups"]
    runs: list[tuple[int, int, "ChildPatterns"]]  # group, rank
    only_slot: Slot | None  # if storing its text there is all that it needs
    # For validation: a group that is set wherever it is, and its attributes by name.
    witness: int
    all_attributes: dict[str, int]


class Stage:
    def __init__(self, source: str, elements: list[ElementGroups]) -> None:
        self.source = source
        self.elements = elements

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII | re.DOTALL)


class ChildPatterns:
    """Children that come any number of times, in any order.

    The `first` stage matches them where they have one name, or else whole records of a
    unit. Failing both it is a *cutter*, which gives each one's text and name to `stages`.
    """

    def __init__(
        self,
        holder: ObservedShape,
        names: Sequence[str],
        style: "Style",
        gap: str,
        frame: str,
    ) -> None:
        """`gap` follows each child, and `frame` goes around both in the first stage."""
        self.context = holder.context
        self.style = style
        self.names = names
        self.is_numbered = any(m.context.position for m in holder.members(names))
        meanings = {raw: {each.name for each in holder.children[raw]} for raw in names}
        self.meanings = {
            raw: own.pop() for raw, own in meanings.items() if len(own) == 1
        }
        self.stages: dict[str, Stage] = {}
        # By a record's names: the group that says if it is there, or 0 if it must be.
        self.witnesses: dict[str, int] = {}
        writer, elements = PatternWriter(style), list[ElementGroups]()
        if parts := record_parts(holder):
            body = writer.record(holder, parts, gap, elements, self.witnesses)
        elif len(names) == 1 and not holder.context.unit:
            body = writer.variants(holder, names[0], False, elements) + gap
        else:
            body = rf"((?=([^\s/>]++)){any_child(holder, names, style)}){gap}"
            for name in names:
                own: list[ElementGroups] = []
                source = PatternWriter(style).variants(holder, name, False, own)
                self.stages[name] = Stage(source + THE_REST, own)
        self.first = Stage(frame.format(body), elements)

    def length(self) -> int:
        """Of its patterns, and of those of the runs within it."""
        stages = self.first, *self.stages.values()
        length = sum(len(stage.source) for stage in stages)
        elements = [element for stage in stages for element in stage.elements]
        for element in elements:  # grows as it is walked
            elements += element.children
            length += sum(run.length() for _, _, run in element.runs)
        return length


class Style:
    """What the patterns for the children of one element have in common."""

    def __init__(self, spacings: set[str]) -> None:
        fitting = (
            pattern
            for pattern in USUAL_SPACINGS
            if all(re.fullmatch(pattern, spacing) for spacing in spacings)
        )
        self.spacing = next(fitting, None)
        self.peeled: dict[str, tuple[str, ChildPatterns]] = (
            {}
        )  # by name, inner first; with marks

    def gap_in(self, outline: ObservedShape) -> str:
        """What stands between its children."""
        if self.spacing is not None and "mixed" not in outline.habits:
            return self.spacing
        return r"\s*+" if outline.context.refuses_text else "[^<]*+"


def top_run(
    holder: ObservedShape, names: Sequence[str], spacings: set[str]
) -> ChildPatterns:
    style = Style(spacings)
    if len(names) == 1 and not holder.context.unit:
        bulk = worth_peeling(holder, names[0])
        for mark, (inner, name) in zip(PEEL_MARKS, bulk, strict=False):
            run = ChildPatterns(inner, [name], style, style.gap_in(inner), "<{}")
            style.peeled[name] = mark, run
    return ChildPatterns(holder, names, style, r"\s*+<", "{}" + THE_REST)


def one_of(patterns: list[str]) -> str:
    return patterns[0] if len(patterns) == 1 else f"(?:{'|'.join(patterns)})"


def any_child(holder: ObservedShape, names: Iterable[str], style: Style) -> str:
    writer = PatternWriter(style, captures=False)
    return one_of([writer.variants(holder, name, False, []) for name in names])


class PatternWriter:
    def __init__(self, style: Style, captures: bool = True) -> None:
        """Without `captures`, what needs groups to be checked is left to a later stage."""
        self.captures = captures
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
        holder: ObservedShape,
        name: str,
        is_optional: bool,
        found: list[ElementGroups],
    ) -> str:
        outlines = holder.children[name].values()
        is_optional |= len(outlines) > 1
        patterns = [self.element(outline, is_optional, found) for outline in outlines]
        return (
            one_of(patterns)
            if self.captures or len(patterns) == 1
            else f"(?>{'|'.join(patterns)})"
        )

    def element(
        self, outline: ObservedShape, is_optional: bool, found: list[ElementGroups]
    ) -> str:
        context, habits, rank = outline.context, outline.habits, self.rank()
        name = re.escape(context.raw)
        markup = self.group(context.markup)
        is_marked = (
            context.opens or context.constants or context.defaults or context.position
        )
        presence = self.group(is_optional and (is_marked or context.is_nil))
        is_witnessed = context.is_checked and is_optional
        witness = presence or self.group(is_witnessed and outline.children)
        gathered = self.group(has_gathered_attributes(outline))
        start, named = self.attributes(outline)
        attributes = [
            (group, slots)
            for raw, group in named.items()
            if (slots := context.attribute(raw)) and not isinstance(slots, Problem)
        ]
        start = name + "()" * bool(witness) + (f"({start})" if gathered else start)
        start += f"{IN_TAG_SPACE}*+" * ("spaced" in habits)
        has_value = context.text or (context.is_checked and not outline.children)
        text = self.group(has_value and not context.is_nil)
        children: list[ElementGroups] = []
        runs: list[tuple[int, int, ChildPatterns]] = []
        if outline.children:
            content = self.content(
                outline, is_optional or "empty" in habits, children, runs
            )
            end = f"/{name}>"
        else:
            content = r"\s*+" if context.refuses_text else "[^<]*+"
            content, end = (
                "" if context.is_nil and has_value else content
            ), f"</{name}>"
        if habits >= {"empty", "open"} and text:
            rest = f"(?:>|(?=/>))((?<=>){content}(?={end})|(?<!>))(?:{end}|/>)"
        elif "open" not in habits:
            rest = "()" * bool(text) + "/>"
        else:
            rest = f">({content}){end}" if text else f">{content}{end}"
            rest = f"(?:{rest}|/>)" if "empty" in habits else rest
        has_breaks, has_tags = "breaks" in habits, bool(outline.children)
        has_parts = attributes or gathered or children or runs
        needs_more = (
            is_marked or has_parts or markup or has_tags or context.state.text_default
        )
        is_plain = text and len(context.text) == 1 and not needs_more
        if is_marked or has_parts or context.keeps_text or context.is_checked:
            found.append(
                ElementGroups(
                    context,
                    rank,
                    presence,
                    attributes,
                    gathered,
                    has_breaks,
                    text,
                    has_tags,
                    markup,
                    children,
                    runs,
                    context.text[0] if is_plain else None,
                    witness or (text if is_optional else 0),
                    named,
                )
            )
        return f"({start}{rest})" if markup else start + rest

    def attributes(self, outline: ObservedShape) -> tuple[str, dict[str, int]]:
        if has_shuffled_attributes(outline) and not self.captures:
            return ANY_ATTRIBUTES, {}
        return attributes_pattern(outline, self.group)

    def content(
        self,
        outline: ObservedShape,
        in_doubt: bool,
        children: list[ElementGroups],
        runs: list[tuple[int, int, "ChildPatterns"]],
    ) -> str:
        """`in_doubt`: a match may lack all of it."""
        gap = self.style.gap_in(outline) + "<"
        patterns = [gap]
        for names, repeats, is_optional in parts_of(outline):
            if not repeats:
                child = self.variants(
                    outline, names[0], is_optional or in_doubt, children
                )
                patterns.append(f"(?:{child}{gap}|)" if is_optional else child + gap)
            elif not (
                self.captures and (outline.context.unit or is_wanted(outline, *names))
            ):
                patterns.append(self.loop(outline, names, gap))
            elif is_shuffled(outline, names):
                once = [self.at_most_once(outline, name, children) for name in names]
                patterns.append(f"(?:{one_of(once)}{gap})*")
            else:
                _, run = self.style.peeled.get(names[0], ("", None))
                run = run or ChildPatterns(
                    outline, names, self.style, gap, "{}(<*+)" + THE_REST
                )
                runs.append((self.group(), self.rank(), run))
                patterns.append(f"({self.loop(outline, names, gap)})")
        return "".join(patterns)

    def loop(self, holder: ObservedShape, names: Sequence[str], gap: str) -> str:
        if peeled := self.style.peeled.get(names[0]):
            return f"(?>(?:{peeled[0]}<)*)"
        return f"(?>(?:{any_child(holder, names, self.style)}{gap})*)"

    def at_most_once(
        self, holder: ObservedShape, name: str, found: list[ElementGroups]
    ) -> str:
        child = self.variants(holder, name, True, found)
        seen = self.group(is_wanted(holder, name))
        return f"{child}(?({seen})(?!))()" if seen else child

    def record(
        self,
        holder: ObservedShape,
        parts: list[Part],
        gap: str,
        found: list[ElementGroups],
        witnesses: dict[str, int],
    ) -> str:
        """It is over where its first name comes again, or its holder ends."""
        patterns = []
        for (name,), _, is_optional in parts:
            child = self.variants(holder, name, is_optional, found) + gap
            witnesses[name] = self.group(is_optional)
            patterns.append(f"(?:{child}()|)" if is_optional else child)
        return "".join(patterns) + rf"(?={re.escape(parts[0].names[0])}[\s/>]|[/<])"
