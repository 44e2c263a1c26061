"""Cuts text into records: at a delimiter, or at the lines that start and end them."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import NamedTuple, Protocol, TypeAlias

from ..errors import MissingPredicate
from .delimiters import Delimiter, Quoting, TextFault

LineTests: TypeAlias = Mapping[str, Callable[[str], object]]


class Cut(NamedTuple):
    """The whole records in a text, and the offset at which each starts."""

    texts: list[str]
    starts: Iterable[int]
    used: int  # the text from here on comes again, with more after it
    strays: Iterable[tuple[int, int]] = ()  # spans that are in no record
    tail: int | None = (
        None  # where the input's last lines begin, if it may have a footer
    )


# From a text, and whether it is the last, to the records that are complete in it.
Cutter: TypeAlias = Callable[[str, bool], Cut]


class RecordRule(Protocol):
    """A rule for where records begin and end."""

    def cutter(self, predicates: LineTests) -> Cutter: ...


class AtDelimiter(NamedTuple):
    delimiter: Delimiter
    quoting: Quoting | None = None

    def cutter(self, predicates: LineTests) -> Cutter:
        return self.cut

    def cut(self, text: str, is_last: bool) -> Cut:
        masked = text
        if self.quoting:
            # Whole lines first: a block that ends inside quotes is slower to mask.
            text = text if is_last else text[: text.rfind("\n") + 1 or len(text)]
            masked, left_open = self.quoting.masked(text)
            if is_last and left_open >= 0:
                raise TextFault(left_open, self.quoting.never_closed(text, left_open))
        pieces = self.delimiter.split(text, masked)
        starts = self.delimiter.starts(masked, pieces)
        if is_last:
            return Cut(pieces, starts, len(text))
        if not self.delimiter.is_regex:
            count = len(pieces) - 1
            return Cut(pieces[:-1], islice(starts, count), len(text) - len(pieces[-1]))
        # With more text, the last match might have been longer, or no match at all.
        places = list(starts)
        count = max(0, len(pieces) - 2)
        return Cut(pieces[:count], places[:count], places[count])


class AtLines(NamedTuple):
    """Without `starts` or `predicate`, a record begins where the last one ends."""

    starts: str = ""
    ends: str = ""
    predicate: str = ""

    def cutter(self, predicates: LineTests) -> Cutter:
        test = predicate_named(self.predicate, predicates) if self.predicate else None
        return LineCutter(self, test).cut


def predicate_named(name: str, predicates: LineTests) -> Callable[[str], object]:
    """A lone function without a keyword stands for any PREDICATE."""
    found = predicates.get(name) or predicates.get("")
    if not callable(found):
        raise MissingPredicate(
            f"the descriptor has PREDICATE={name!r}: pass that function as"
            f" {name}=..., or as --predicate FILE.py:{name}"
        )
    return found


def scoped_regex(pattern: str) -> str:
    """The same pattern, fit to stand inside another."""
    flags = re.match(r"\(\?([aimsux]+)\)", pattern)
    if not flags:
        return f"(?:{pattern})"
    end = "\n" if "x" in flags[1] else ""  # of a comment that it may end in
    return f"(?{flags[1]}:{pattern[flags.end():]}{end})"


def matching_lines(pattern: str, lines: str) -> list[int]:
    """Where each line that matches begins. Every line ends in a line feed."""
    if not re.search(r"[\\.^$*+?{\[|(\n]", pattern):  # plain text
        later = map(re.Match.start, re.finditer("\n" + pattern, lines))
        first = [0] if lines.startswith(pattern) else []
        return first + [start + 1 for start in later]
    matches = re.compile(pattern, re.MULTILINE).match
    unanchored = scoped_regex(pattern.removeprefix(r"\A"))
    found = re.finditer(f"\n(?={unanchored})", "\n" + lines, re.MULTILINE)
    return [
        start
        for start in map(re.Match.start, found)
        if start < len(lines) and matches(lines[start : lines.index("\n", start)])
    ]


class LineCutter:
    """Looks at each line once, since a caller's function may keep count."""

    def __init__(self, rule: AtLines, predicate: Callable[[str], object] | None):
        self.rule = rule
        self.predicate = predicate
        self.is_seamless = not (rule.starts or rule.predicate)
        self.is_open = self.is_seamless  # whether the next text begins with a record
        self.seen = 0  # how much of the next text was looked at

    def openings(self, lines: str) -> list[int]:
        if self.rule.starts:
            return matching_lines(self.rule.starts, lines)
        if not self.predicate:
            return []
        starts, start = [], 0
        for line in lines.split("\n")[:-1]:
            try:
                if self.predicate(line):
                    starts.append(start)
            except Exception as error:
                reason = f"{self.rule.predicate}({line!r:.80}) raised {error!r}"
                raise TextFault(self.seen + start, reason) from error
            start += len(line) + 1
        return starts

    def cut(self, text: str, is_last: bool) -> Cut:
        lines = text[self.seen :]
        if "\r" in lines:
            lines = lines.replace("\r\n", "\n\n").replace("\r", "\n")
        if is_last and lines and not lines.endswith("\n"):
            lines += "\n"
        lines = lines[: lines.rfind("\n") + 1]
        seen, is_open, is_seamless = self.seen, self.is_open, self.is_seamless
        events = {}  # by place: whether a record begins there
        if self.rule.ends:
            last_lines = matching_lines(self.rule.ends, lines)
            events = {lines.index("\n", at) + 1: is_seamless for at in last_lines}
        events |= dict.fromkeys(self.openings(lines), True)
        if is_last:
            events[len(lines)] = False
        texts, starts, strays, used = [], [], [], 0
        for at in sorted(events):
            if is_open:
                texts.append(text[used : seen + at])
                starts.append(used)
            else:
                strays.append((used, seen + at))
            used, is_open = seen + at, events[at]
        self.seen, self.is_open = seen + len(lines), is_open
        if not self.is_open:
            strays.append((used, self.seen))
            used = self.seen
        self.seen -= used
        return Cut(texts, starts, used, strays)
