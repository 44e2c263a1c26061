"""Delimiters, and the quotes and braces inside which they do not count."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, repeat
from typing import NamedTuple

from ..errors import Remedy

MASK = "\0"  # no delimiter holds it, since no descriptor can


class TextFault(Exception):
    """Text that cannot be cut into records: where in it, and why."""

    def __init__(self, offset: int, reason: str, remedy: Remedy = "") -> None:
        self.offset = offset
        self.reason = reason
        self.remedy: Remedy = remedy


def slices_of(text: str, starts: list[int], lengths: Iterator[int]) -> list[str]:
    return [text[at : at + size] for at, size in zip(starts, lengths, strict=True)]


class Delimiter(NamedTuple):
    text: str
    is_regex: bool = False

    def split_all(self, texts: list[str]) -> list[list[str]]:
        if not self.is_regex:
            return list(map(str.split, texts, repeat(self.text)))
        pattern = re.compile(self.text, re.MULTILINE)
        splits = map(pattern.split, texts)
        if pattern.groups:
            return [pieces[:: pattern.groups + 1] for pieces in splits]
        return list(splits)

    def starts(self, text: str, pieces: list[str]) -> Iterator[int]:
        """Where each of the text's pieces begins; lazily, as few callers need that."""
        if self.is_regex:
            yield 0
            yield from map(re.Match.end, re.finditer(self.text, text, re.MULTILINE))
        else:
            steps = map(len(self.text).__add__, map(len, pieces[:-1]))
            yield from accumulate(steps, initial=0)

    def split(self, text: str, masked: str) -> list[str]:
        """Cut a text where its masked copy has delimiters."""
        [pieces] = self.split_all([masked])
        if masked is text:
            return pieces
        return slices_of(text, list(self.starts(masked, pieces)), map(len, pieces))


@cache
def usual_enclosure(quote: str, braces: str) -> re.Pattern[str]:
    """Quotes around no quote or brace, or braces that nest up to three deep."""
    mark = re.escape(quote)
    forms = [f"{mark}[^{mark}{re.escape(braces)}]*+{mark}(?!{mark})"] if quote else []
    if braces:
        (left, right), nested = map(re.escape, braces), "(?!)"
        for _ in range(3):
            nested = f"{left}(?>(?:[^{left}{right}]++|{nested})*){right}"
        forms.append(nested)
    return re.compile("|".join(forms))


class Quoting(NamedTuple):
    """A quote opens a value only after one of `leads`, so 5" stays text."""

    quote: str = ""
    braces: str = ""
    leads: tuple[str, ...] = ()

    def occurs_in(self, text: str) -> bool:
        return any(mark in text for mark in self.quote + self.braces[:1])

    def closing(self, text: str, start: int) -> int:
        """The end of what opens at `start`, or -1. Braces nest, inside quotes too."""
        if found := usual_enclosure(self.quote, self.braces).match(text, start):
            return found.end()
        quote = self.quote if text[start] == self.quote else ""
        depth = 0 if quote else 1
        marks = re.compile(f"[{re.escape(quote + self.braces)}]")
        at = start + 1
        while found := marks.search(text, at):
            at = found.end()
            if found[0] != quote:
                depth = depth + 1 if found[0] == self.braces[0] else max(0, depth - 1)
                if not (depth or quote):
                    return at
            elif not depth:
                if not text.startswith(quote, at):
                    return at
                at += 1
        return -1

    def follows_lead(self, before: str, is_first: bool) -> bool:
        """Whether only white space stands between a lead and the end of `before`."""
        bare = len(before.rstrip())
        return (is_first and not bare) or any(
            before.find(lead, max(0, bare - len(lead) + lead.isspace())) >= 0
            for lead in self.leads
        )

    def masked(self, text: str) -> tuple[str, int]:
        """The text with its enclosed values blanked, and where one is left open, or -1."""
        if not self.occurs_in(text):
            return text, -1
        if not self.braces and (regular := self.masked_if_regular(text)):
            return regular, -1
        opener = re.compile(f"[{re.escape(self.quote + self.braces[:1])}]")
        parts: list[str] = []
        done = at = 0
        while found := opener.search(text, at):
            start = found.start()
            if found[0] == self.quote and not self.follows_lead(text[at:start], not at):
                at = start + 1
                continue
            at = self.closing(text, start)
            parts += text[done:start], MASK * ((len(text) if at < 0 else at) - start)
            if at < 0:
                return "".join(parts), start
            done = at
        return "".join(parts) + text[done:], -1

    def masked_if_regular(self, text: str) -> str | None:
        """The masked text, made quickly; None unless every other quote follows a lead."""
        parts = text.split(self.quote)
        before: Iterator[str] = filter(None, parts[:-1:2])
        if " " not in "".join(self.leads):
            before = map(str.rstrip, before, repeat(" "))
        if len(parts) % 2 and all(map(str.endswith, before, repeat(self.leads))):
            parts[1::2] = map(MASK.__mul__, map(len, parts[1::2]))
            return MASK.join(parts)
        return None

    def never_closed(self, text: str, start: int) -> str:
        return (
            f"the {text[start]} that opens {text[start:start + 40]!r} is never closed"
        )

    def unwrapped(self, value: str) -> str:
        """Without its quotes or outer braces. Raises ValueError if they end too soon."""
        value = value.strip()
        if not value or value[0] not in self.quote + self.braces[:1]:
            return value
        end = self.closing(value, 0)
        if end == len(value):
            quote = self.quote if value[0] == self.quote else ""
            return value[1:-1].replace(quote * 2, quote)
        if end > 0 and not self.braces:
            raise ValueError(
                f"{value!r:.80} goes on after its closing quote; a quote inside a"
                " quoted value is written twice"
            )
        return value
