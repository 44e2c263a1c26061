"""Finding the fields in a block of records: by place, name, span or pattern."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import NamedTuple, Protocol

from ..inputs.decoding import with_plain_line_ends
from .delimiters import MASK, Delimiter, Quoting

DASHES = "-\u2010-\u2015\u2212\ufe58\ufe63\uff0d"
NAMELESS = ""  # the name of a field that has no ASSIGN


class Entries(NamedTuple):
    """The fields of some records, in order.

    The records `a=1` and `a=2` give the values ["1", "2"], the owners [0, 1] and the
    places {"a": [0, 1]}.
    """

    values: Sequence[str]
    owners: Sequence[int]  # the record of each
    places: Mapping[str | int, Sequence[int]]  # by name or position
    faults: Sequence[tuple[int, str]] = ()  # a record, and what is wrong with it
    width: int = 0  # if set, every record has that many, and `owners` is empty


class FieldFinder(Protocol):
    """A rule for where the fields of a record are."""

    def find(self, texts: list[str], wanted: Collection[str], /) -> Entries:
        """`wanted` has the names that columns source, case folded."""
        ...


def places_by_name(names: Sequence[str | None]) -> dict[str | int, Sequence[int]]:
    groups: dict[str | None, list[int]] = defaultdict(list)
    for place, name in enumerate(names):
        groups[name].append(place)
    places: dict[str | int, Sequence[int]] = {}
    for name, group in groups.items():
        name = name.strip() if name else NAMELESS
        others = places.get(name)
        places[name] = sorted([*others, *group]) if others else group
    return places


def owners_of(rows: Sequence[Sequence[object]]) -> list[int]:
    return list(chain.from_iterable(map(repeat, range(len(rows)), map(len, rows))))


def split_enclosed(
    texts: list[str], separator: Delimiter | None, quoting: Quoting
) -> tuple[list[list[str]], list[tuple[int, str]]]:
    rows, faults = [], []
    for row, text in enumerate(texts):
        masked, left_open = quoting.masked(text)
        if left_open >= 0:
            faults.append((row, quoting.never_closed(text, left_open)))
        rows.append(separator.split(text, masked) if separator else [text])
    return rows, faults


def unwrap_all(
    values: list[str], owners: Sequence[int], quoting: Quoting
) -> list[tuple[int, str]]:
    faults = []
    for place, value in enumerate(values):
        try:
            values[place] = quoting.unwrapped(value)
        except ValueError as error:
            faults.append((owners[place], str(error)))
    return faults


def csv_rows(
    lines: Iterable[str], joined: str, separator: str, quote: str
) -> list[list[str]]:
    """The rows, or none if a quote is irregular. `joined` is the lines as one row."""
    import csv

    mark = re.escape(separator)
    if re.search(rf"{mark} *+[^\S{mark}]++{re.escape(quote)}", separator + joined):
        return []
    reader = csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
    )
    try:
        return list(reader)
    except csv.Error:
        return []


class ByPlace(NamedTuple):
    """Fields between separators, numbered from 1."""

    separator: Delimiter | None = None
    quoting: Quoting | None = None

    def find(self, texts: list[str], wanted: Collection[str]) -> Entries:
        mark = self.separator.text if self.separator else ""
        joined, quoting = mark.join(texts), self.quoting
        if quoting and quoting.occurs_in(joined):
            if not quoting.braces and len(mark) == 1 and mark not in " \r\n":
                rows = csv_rows(texts, joined, mark, quoting.quote)
                if len(rows) == len(
                    texts
                ):  # the csv module read them alike, and faster
                    return self.of_rows(rows)
            rows, faults = split_enclosed(texts, self.separator, quoting)
            values = list(chain.from_iterable(rows))
            faults += unwrap_all(values, owners_of(rows), quoting)
            return self.of_rows(rows)._replace(values=values, faults=faults)
        if not self.separator:
            return self.of_grid(texts, 1)
        if len(mark) == 1:
            counts = set(map(str.count, texts, repeat(mark)))
            if len(counts) == 1:
                return self.of_grid(joined.split(mark), counts.pop() + 1)
        return self.of_rows(self.separator.split_all(texts))

    def of_grid(self, values: list[str], width: int) -> Entries:
        places = (range(at, len(values), width) for at in range(width))
        return Entries(values, (), dict(enumerate(places, 1)), width=width)

    def of_rows(self, rows: list[list[str]]) -> Entries:
        values = list(chain.from_iterable(rows))
        if len(widths := set(map(len, rows))) == 1:
            return self.of_grid(values, widths.pop())
        places: dict[str | int, list[int]] = defaultdict(list)
        positions = chain.from_iterable(range(1, len(row) + 1) for row in rows)
        for place, position in enumerate(positions):
            places[position].append(place)
        return Entries(values, owners_of(rows), dict(places))


class ByName(NamedTuple):
    """Fields between separators, each named by what stands before its first `assign`."""

    separator: Delimiter
    assign: str
    quoting: Quoting | None = None
    # Where fields are lines: a regex of the line end before one, and its name if any.
    line_start: str = ""

    def find(self, texts: list[str], wanted: Collection[str]) -> Entries:
        if self.line_start and (entries := self.find_in_lines(texts)):
            return entries
        faults: list[tuple[int, str]] = []
        if self.quoting:
            bodies = [self.body(text, self.quoting) for text in texts]
            rows, faults = split_enclosed(bodies, self.separator, self.quoting)
        else:
            rows = self.separator.split_all(texts)
        parts = list(map(str.partition, chain.from_iterable(rows), repeat(self.assign)))
        names = [name if assign else NAMELESS for name, assign, _ in parts]
        values, owners = list(map(itemgetter(2), parts)), owners_of(rows)
        places = places_by_name(names)
        if self.quoting and self.quoting.braces:
            faults += self.glued_fields(Entries(values, owners, places), self.quoting)
        if self.quoting:
            faults += unwrap_all(values, owners, self.quoting)
        for place in places.get(NAMELESS, ()):
            values[place] = "".join(parts[place])
        return Entries(values, owners, places, faults)

    def glued_fields(self, entries: Entries, quoting: Quoting) -> list[tuple[int, str]]:
        """A fault for each field that follows a value, or begins a line, unseparated."""
        separator = self.separator
        if separator.is_regex or separator.text.isspace():
            return []
        next_field = re.compile(
            rf"(?:{MASK}|\S[^\S\n]*\n|\A\s*[\w-]+\s)\s*([\w-]+)\s*{re.escape(self.assign)}"
        )
        glued = [
            (at, found[1])
            for at, value in enumerate(entries.values)
            if self.assign in value
            and (found := next_field.search(quoting.masked(value)[0]))
        ]
        for name, places in entries.places.items():
            if "\n" in str(name):
                glued += [(at, str(name).split()[-1]) for at in places]
        reason = f"a {separator.text!r} is missing before the field"
        return [(entries.owners[at], f"{reason} {name}") for at, name in glued]

    def find_in_lines(self, texts: list[str]) -> Entries | None:
        """The same entries in one call a record, unless a first line carries on."""
        split = re.compile(self.line_start, re.MULTILINE).split
        parts: list[str] = []
        owners: list[int] = []
        for row, text in enumerate(texts):
            pieces = split("\n" + text)
            if pieces.pop(0):
                return None
            parts += pieces
            owners += [row] * (len(pieces) // 2)
        return Entries(parts[1::2], owners, places_by_name(parts[::2]))

    def misspelled(self, entries: Entries) -> Iterator[tuple[int, str, str]]:
        """Lines that carry on a value, but would begin a field with ASSIGN spelled right.

        Each with its record and its name.
        """
        mark = self.assign.strip()
        alike = f"[{DASHES}]" if mark == "-" else re.escape(mark)
        lines = re.compile(rf"\n((\w++)[^\S\n]*+{alike}(?!\S).*)")
        may_carry_on = self.separator.is_regex and mark and not self.quoting
        if may_carry_on and lines.search(" ".join(entries.values)):
            for owner, value in zip(entries.owners, entries.values, strict=True):
                for line, name in lines.findall(value):
                    if re.match(self.separator.text, f"\n{name}{self.assign} "):
                        yield owner, name, line

    def body(self, text: str, quoting: Quoting) -> str:
        """A brace before the first name encloses all the fields, as in BibTeX."""
        start = text.find(quoting.braces[0]) if quoting.braces else -1
        if start < 0 or self.assign in text[:start]:
            return text
        end = quoting.closing(text, start)
        inside = text[start + 1 : end - 1]
        return inside if end > 0 and self.assign in inside else text


class BySpan(NamedTuple):
    """Characters of the record, counted from 1."""

    first: int
    last: int | None = None

    def find(self, texts: list[str], wanted: Collection[str]) -> Entries:
        values = list(map(itemgetter(slice(self.first - 1, self.last)), texts))
        return Entries(values, (), {1: range(len(texts))}, width=1)


class ByPattern(NamedTuple):
    """The first match in the record, or each; its first group, if it has any."""

    pattern: str
    takes_each: bool = False

    def find(self, texts: list[str], wanted: Collection[str]) -> Entries:
        pattern = re.compile(self.pattern, re.MULTILINE)
        group = min(pattern.groups, 1)
        if any(map(str.__contains__, texts, repeat("\r"))):
            texts = list(map(with_plain_line_ends, texts))
        if not self.takes_each:
            firsts = map(pattern.search, texts)
            values = [(found and found[group]) or "" for found in firsts]
            return Entries(values, (), {1: range(len(texts))}, width=1)
        rows = [
            [found[group] or "" for found in pattern.finditer(text) if found[0]]
            for text in texts
        ]
        values = list(chain.from_iterable(rows))
        return Entries(values, owners_of(rows), {1: range(len(values))})


class ByPrefix(NamedTuple):
    """Fields between separators, each named by its first characters."""

    separator: Delimiter
    width: int

    def find(self, texts: list[str], wanted: Collection[str]) -> Entries:
        rows = self.separator.split_all(texts)
        pieces = list(chain.from_iterable(rows))
        names = [piece[: self.width] for piece in pieces]
        values = [piece[self.width :] for piece in pieces]
        return Entries(values, owners_of(rows), places_by_name(names))
