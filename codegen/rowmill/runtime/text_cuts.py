"""Cutting text into records: at a delimiter, or at the lines that start and end them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple, Protocol, TypeAlias

from .errors import MissingPredicate
from .text_marks import Delimiter, Quoting, TextFault

LineTests: TypeAlias = Mapping[str, Callable[[str], object]]


class Cut(NamedTuple):
    texts: list[str]
    starts: Iterable[int]
    used: int  # the text from here on comes again, with more after it
    strays: Iterable[tuple[int, int]] = ()  # spans that are in no record


# From a text, and whether it is the last, to the records that are complete in it.
Cutter: TypeAlias = Callable[[str, bool], Cut]


class Cutting(Protocol):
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
    return f"(?{flags[1]}:{pattern[flags.end():]}" + "\n" * ("x" in flags[1]) + ")"


def matching_lines(pattern: str, lines: str) -> Iterator[tuple[int, int]]:
    """The span of each line that matches. Every line ends in a line feed."""
    matches = re.compile(pattern, re.MULTILINE).match
    hopefuls = f"\n(?={scoped_regex(pattern.removeprefix(chr(92) + 'A'))})"
    for found in re.finditer(hopefuls, "\n" + lines, re.MULTILINE):
        start = found.start()
        end = lines.find("\n", start)
        if end >= 0 and matches(lines[start:end]):
            yield start, end + 1


class LineCutter:
    """Looks at each line once, since a caller's function may keep count."""

    def __init__(self, rule: AtLines, predicate: Callable[[str], object] | None):
        self.rule = rule
        self.predicate = predicate
        self.is_seamless = not (rule.starts or rule.predicate)
        self.is_open = self.is_seamless  # whether the next text begins with a record
        self.seen = 0  # how much of the next text was looked at

    def openings(self, lines: str) -> Iterator[int]:
        if self.rule.starts:
            yield from (start for start, _ in matching_lines(self.rule.starts, lines))
        elif self.predicate:
            start = 0
            for line in lines.split("\n")[:-1]:
                try:
                    if self.predicate(line):
                        yield start
                except Exception as error:
                    reason = f"{self.rule.predicate}({line!r:.80}) raised {error!r}"
                    raise TextFault(self.seen + start, reason) from error
                start += len(line) + 1

    def cut(self, text: str, is_last: bool) -> Cut:
        lines = text[self.seen :]
        if "\r" in lines:
            lines = lines.replace("\r\n", "\n\n").replace("\r", "\n")
        if is_last and lines and not lines.endswith("\n"):
            lines += "\n"
        lines = lines[: lines.rfind("\n") + 1]
        events = [(self.seen + start, True) for start in self.openings(lines)]
        if self.rule.ends:
            ends = matching_lines(self.rule.ends, lines)
            events = sorted(events + [(self.seen + end, False) for _, end in ends])
        self.seen += len(lines)
        if is_last:
            events.append((self.seen, False))
        texts, starts, strays, used = [], [], [], 0
        for at, opens in events:
            if self.is_open:
                texts.append(text[used:at])
                starts.append(used)
            else:
                strays.append((used, at))
            used, self.is_open = at, opens or self.is_seamless
        if not self.is_open:
            strays.append((used, self.seen))
            used = self.seen
        self.seen -= used
        return Cut(texts, starts, used, strays)
