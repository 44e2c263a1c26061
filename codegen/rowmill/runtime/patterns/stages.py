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
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

from ..rows.layout import Slot
from ..xml.contexts import Context, Problem
from .outlines import Outline, Part

USUAL_SPACINGS = ("", r"\n *+", r"\n\t*+")  # each is quicker to match than any space
PEEL_MARKS = [chr(code) for code in range(0x10, 0x1C)]  # which XML cannot hold
LEAST_PEELED_SHARE = 0.25
IN_TAG_SPACE = r"[ \t\n]"
ANY_ATTRIBUTES = r"""(?>(?:[^"'>/]++|"[^"]*+"|'[^']*+')*)"""


class Groups(NamedTuple):
    """Where a stage has an element's values; 0 is nowhere."""

    context: Context
    rank: int  # in document order, among the elements and runs of one match
    presence: int  # unless it is there whenever the match is
    attributes: list[tuple[int, tuple[Slot, ...]]]
    has_breaks: bool
    text: int
    has_tags_in_text: bool
    markup: int
    children: list["Groups"]
    runs: list[tuple[int, int, "Run"]]  # group, rank
    only_slot: Slot | None  # if storing its text there is all that it needs
    # For validation: a group that is set wherever it is, and its attributes by name.
    witness: int
    all_attributes: dict[str, int]


class Stage:
    def __init__(self, source: str, elements: list[Groups]) -> None:
        self.source = source
        self.elements = elements

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII | re.DOTALL)


class Run:
    """Children that come any number of times, in any order."""

    def __init__(
        self, holder: Outline, names: Sequence[str], style: "Style", frame: str
    ) -> None:
        """`frame` is the rest of a stage's pattern, around `{}` for an element."""
        self.context = holder.context
        self.style = style
        self.has_cutter = len(names) > 1 or bool(holder.context.unit)
        self.stages: dict[str, Stage] = {}
        for name in names:
            elements: list[Groups] = []
            body = PatternWriter(style).variants(holder, name, False, elements)
            source = f"{body}|(.+)" if self.has_cutter else frame.format(body)
            self.stages[name] = Stage(source, elements)
        meanings = {raw: {each.name for each in holder.children[raw]} for raw in names}
        self.meanings = {
            raw: own.pop() for raw, own in meanings.items() if len(own) == 1
        }
        self.first = self.stages[names[0]]
        if self.has_cutter:  # which gives each element's text and name
            body = rf"((?=([^\s/>]++)){any_child(holder, names, style)})"
            self.first = Stage(frame.format(body), [])


class Style:
    """What the patterns for the children of one element have in common."""

    def __init__(self, spacings: Set[str]) -> None:
        fitting = (
            pattern
            for pattern in USUAL_SPACINGS
            if all(re.fullmatch(pattern, spacing) for spacing in spacings)
        )
        self.spacing = next(fitting, None)
        self.peeled: dict[str, tuple[str, Run]] = {}  # by name, inner first; with marks

    def gap_in(self, outline: Outline) -> str:
        """What stands between its children."""
        if self.spacing is not None and "mixed" not in outline.habits:
            return self.spacing
        return r"\s*+" if outline.context.refuses_text else "[^<]*+"

    def peel(self, holder: Outline, name: str) -> None:
        """Choose the runs within that child which are worth a search of their own."""
        tops = holder.children[name].values()
        uses = Counter(chain([name], *map(names_within, tops)))
        least = sum(top.size for top in tops) * LEAST_PEELED_SHARE

        def visit(outline: Outline, levels: int) -> None:
            """`levels` counts the stages that would match its children."""
            if outline.context.keeps_text or outline.context.unit:
                return
            for names, repeats, _ in outline.parts():
                members = outline.members(names)
                for member in members:
                    visit(member, levels + repeats)
                if (
                    repeats
                    and len(names) == uses[names[0]] == 1
                    and any(map(needs_groups, members))
                    and levels * sum(member.size for member in members) >= least
                    and len(self.peeled) < len(PEEL_MARKS)
                ):
                    run = Run(outline, names, self, "<{}" + self.gap_in(outline))
                    self.peeled[names[0]] = PEEL_MARKS[len(self.peeled)], run

        if uses[name] == 1 and all("empty" not in top.habits for top in tops):
            for top in tops:
                visit(top, 1)


def top_run(holder: Outline, names: Sequence[str], spacings: Set[str]) -> Run:
    style = Style(spacings)
    if len(names) == 1 and not holder.context.unit:
        style.peel(holder, names[0])
    return Run(holder, names, style, r"{}\s*+<|(.+)")


def names_within(outline: Outline) -> Iterator[str]:
    yield from outline.children
    for child in outline.all_children():
        yield from names_within(child)


def is_in_any_order(outline: Outline) -> bool:
    return any(part.repeats for part in outline.attribute_order.parts)


def needs_groups(outline: Outline) -> bool:
    context = outline.context
    return bool(
        context.is_checked
        or context.opens
        or context.unit
        or context.keeps_text
        or context.constants
        or context.defaults
        or context.position
        or any(map(context.attribute, outline.attribute_order.counts))
        or is_in_any_order(outline)
        or any(map(needs_groups, outline.all_children()))
    )


def with_sparse_parts_joined(outline: Outline) -> Iterator[Part]:
    """One loop takes skipped children that are mostly absent, quicker than a try for each."""

    def may_be_skipped(part: Part) -> bool:
        members = outline.members(part.names)
        return part.is_optional and not any(map(needs_groups, members))

    order = outline.child_order
    for is_skipped, stretch in groupby(outline.parts(), may_be_skipped):
        parts = list(stretch)
        counts = Counter({n: order.counts[n] for part in parts for n in part.names})
        if is_skipped and len(parts) > 2 + 2 * counts.total() / order.lists:
            parts = [Part(tuple(name for name, _ in counts.most_common()), True, True)]
        yield from parts


def one_of(patterns: list[str]) -> str:
    return patterns[0] if len(patterns) == 1 else f"(?:{'|'.join(patterns)})"


def any_child(holder: Outline, names: Iterable[str], style: Style) -> str:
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
        self, holder: Outline, name: str, is_optional: bool, found: list[Groups]
    ) -> str:
        outlines = holder.children[name].values()
        is_optional |= len(outlines) > 1
        patterns = [self.element(outline, is_optional, found) for outline in outlines]
        return (
            one_of(patterns)
            if self.captures or len(patterns) == 1
            else f"(?>{'|'.join(patterns)})"
        )

    def element(self, outline: Outline, is_optional: bool, found: list[Groups]) -> str:
        context, habits, rank = outline.context, outline.habits, self.rank()
        name = re.escape(context.raw)
        markup = self.group(context.markup)
        is_marked = (
            context.opens or context.constants or context.defaults or context.position
        )
        presence = self.group(is_optional and (is_marked or context.is_nil))
        is_witnessed = context.is_checked and is_optional
        witness = presence or self.group(is_witnessed and outline.children)
        attributes: list[tuple[int, tuple[Slot, ...]]] = []
        named: dict[str, int] = {}
        start = name + "()" * bool(witness)
        start += self.attributes(outline, attributes, named)
        start += f"{IN_TAG_SPACE}*+" * ("spaced" in habits)
        has_value = context.text or (context.is_checked and not outline.children)
        text = self.group(has_value and not context.is_nil)
        children: list[Groups] = []
        runs: list[tuple[int, int, Run]] = []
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
        needs_more = (
            is_marked or attributes or markup or has_tags or context.state.text_default
        )
        is_plain = text and len(context.text) == 1 and not needs_more
        has_parts = attributes or children or runs
        if is_marked or has_parts or context.keeps_text or context.is_checked:
            found.append(
                Groups(
                    context,
                    rank,
                    presence,
                    attributes,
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

    def attributes(
        self,
        outline: Outline,
        found: list[tuple[int, tuple[Slot, ...]]],
        named: dict[str, int],
    ) -> str:
        parts, in_any_order = outline.attribute_order.parts, is_in_any_order(outline)
        if in_any_order and not self.captures:
            return rf"(?=\s|/|>){ANY_ATTRIBUTES}"
        context, is_loose = outline.context, "loose" in outline.habits
        space, equals = (
            (f"{IN_TAG_SPACE}++", f"{IN_TAG_SPACE}*+={IN_TAG_SPACE}*+")
            if is_loose
            else (" ", "=")
        )
        fixed = dict(context.specials)
        patterns, required = [], ""
        for part in parts:
            for name in part.names:
                slots = context.attribute(name)
                assert not isinstance(slots, Problem)
                is_wanted = slots or in_any_order or context.is_checked
                group = named[name] = self.group(is_wanted)
                if slots:
                    found.append((group, slots))
                pattern = re.escape(name) + equals
                if in_any_order:
                    pattern += f"(?({group})(?!))"  # not a second time
                    required += f"(?({group})|(?!))" * (name in fixed)
                pattern += quoted_value(outline.habits, fixed.get(name), bool(group))
                if not in_any_order:
                    pattern = (
                        f"(?:{space}{pattern}|)"
                        if part.is_optional
                        else space + pattern
                    )
                patterns.append(pattern)
        return (
            f"(?:{space}{one_of(patterns)})*{required}"
            if in_any_order
            else "".join(patterns)
        )

    def content(
        self,
        outline: Outline,
        in_doubt: bool,
        children: list[Groups],
        runs: list[tuple[int, int, "Run"]],
    ) -> str:
        """`in_doubt`: a match may lack all of it."""
        style, gap = self.style, self.style.gap_in(outline) + "<"
        patterns = [gap]
        for names, repeats, is_optional in with_sparse_parts_joined(outline):
            if not repeats:
                pattern = (
                    self.variants(outline, names[0], is_optional or in_doubt, children)
                    + gap
                )
                patterns.append(f"(?:{pattern}|)" if is_optional else pattern)
                continue
            members = outline.members(names)
            mark, run = style.peeled.get(names[0], ("", None))
            member = f"{mark}<" if run else any_child(outline, names, style) + gap
            pattern = f"(?>(?:{member})*)"
            is_wanted = outline.context.unit or any(map(needs_groups, members))
            if group := self.group(is_wanted):
                run = run or Run(outline, names, style, "{}" + gap + "(<*+)|(.+)")
                runs.append((group, self.rank(), run))
            patterns.append(f"({pattern})" if group else pattern)
        return "".join(patterns)


def quoted_value(habits: set[str], fixed: str | None, is_captured: bool) -> str:
    quotes = [
        quote for quote in "\"'" if quote in habits and quote not in (fixed or "")
    ]
    others = r"<\f" if "breaks" in habits else r"<\f\t\n"
    value = {
        q: f"[^{q}{others}]*+" if fixed is None else re.escape(fixed) for q in quotes
    }
    opening = "(" if is_captured else "(?:"
    if len(quotes) == 1:
        return f"{quotes[0]}{opening}{value[quotes[0]]}){quotes[0]}"
    either = "|".join(f"(?<={quote}){value[quote]}(?={quote})" for quote in quotes)
    return f"[\"']{opening}{either})[\"']"
