"""From an input's bytes to the records of each table, a passage at a time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice, repeat
from typing import NamedTuple

from ..errors import ParseError
from ..inputs.characters import Decoded
from ..inputs.decoding import line_ends_in, with_plain_line_ends
from ..options import Options
from .columns import FieldSet
from .cuts import Cut, RecordRule
from .delimiters import TextFault
from .fields import ByPlace
from .titles import MOST_TITLES, is_header, is_narrow


class Section(NamedTuple):
    """How one table's records are cut, from the input or from a record of its parent."""

    table: str
    raw_table: str
    cutting: RecordRule
    fields: tuple[FieldSet, ...] = ()
    outer: tuple[FieldSet, ...] = ()  # read from all the text up to a record's end
    skip: int = 0
    where: str = ""
    header: ByPlace | None = None
    header_names: tuple[str, ...] = ()  # to know it by, if titles may stand above it
    blanks: str = ""  # a record of nothing but these is blank, like one of white space
    link: str = ""  # to the parent's record
    children: tuple["Section", ...] = ()


class Passage(NamedTuple):
    """A stretch of an input's text, which starts at `offset` and ends in `last_line`."""

    source: str
    text: str = ""
    last_line: int = 1
    offset: int = 0

    def line_at(self, offset: int) -> int:
        return self.last_line - line_ends_in(self.text[offset:])

    def after(self, used: int) -> "Passage":
        return self._replace(text=self.text[used:], offset=self.offset + used)


def skipped_lines(text: str, count: int) -> tuple[int, int]:
    """Where up to that many whole lines end, and how many there are."""
    ends = [end.end() for end in islice(re.finditer(r"\r\n?|\n", text), count)]
    return ends[-1] if ends else 0, len(ends)


class RecordBuffer:
    """Gathers text until a table's records can be cut from it."""

    def __init__(self, section: Section, source: str, options: Options) -> None:
        self.path = f"/{section.table}"
        self.cut = section.cutting.cutter(options.predicates)
        self.to_skip = section.skip
        self.has_skipped_text = False
        self.limit = options.limits.value
        self.rest = Passage(source)
        self.blocks: list[str] = []
        self.awaited = 0  # what is left over is scanned again, so as much must be new

    def push(self, block: Decoded) -> Iterator[tuple[Passage, Cut]]:
        text, is_last = block.text, not block.size
        self.blocks.append(text)
        self.awaited -= len(text)
        if self.awaited > 0 and not is_last:
            return
        text = "".join([self.rest.text, *self.blocks])
        passage = self.rest._replace(text=text, last_line=block.last_line)
        self.blocks.clear()
        if self.to_skip:
            used, count = skipped_lines(passage.text, self.to_skip)
            self.to_skip -= count
            skipped = passage.text if self.to_skip else passage.text[:used]
            self.has_skipped_text |= bool(skipped.strip())
            yield passage, Cut([], (), used)
            passage = passage.after(used)
        if not self.to_skip:
            try:
                cut = self.cut(passage.text, is_last)
            except TextFault as fault:
                raise self.error(passage, fault) from fault.__cause__
            yield passage, cut
            passage = passage.after(cut.used)
        self.rest, self.awaited = passage, len(passage.text)
        if self.awaited > self.limit:
            reason = (
                f"no record ends within {self.limit:,} characters from here; check the"
                " ROW and its quotes, or raise --max-value-bytes"
            )
            raise self.error(passage, TextFault(0, reason))

    def error(self, passage: Passage, fault: TextFault) -> ParseError:
        line = passage.line_at(fault.offset)
        return ParseError(passage.source, line, self.path, fault.reason, fault.remedy)


class Records(NamedTuple):
    texts: Sequence[str]
    starts: Iterable[int]  # in the passage; worked out only if they are asked for

    def only(self, wanted: Iterable[object]) -> "Records":
        marks = list(wanted)
        if all(marks):
            return self
        return Records(list(compress(self.texts, marks)), compress(self.starts, marks))

    def without_blanks(self, blanks: str) -> "Records":
        texts = self.texts
        bare = list(map(str.lstrip, texts, repeat(blanks))) if blanks else texts
        if all(bare) and not any(map(str.isspace, bare)):
            return self
        return self.only(map(str.strip, bare))

    def matching(self, where: str) -> "Records":
        search = re.compile(where, re.MULTILINE).search
        return self.only(map(search, map(with_plain_line_ends, self.texts)))


class RecordFilter:
    """Leaves out blank records, titles, the header and what WHERE does not match."""

    def __init__(self, section: Section) -> None:
        self.section = section
        self.header: list[str] = []
        self.header_start = 0
        self.titles: list[list[str]] = []  # the cells of each
        self.passed_over = 0

    def records(self, cut: Cut) -> Records:
        section = self.section
        records = Records(cut.texts, cut.starts).without_blanks(section.blanks)
        if section.header and records.texts and not self.header:
            records = self.after_header(section.header, records)
        if section.where:
            self.passed_over += len(records.texts)
            records = records.matching(section.where)
            self.passed_over -= len(records.texts)
        return records

    def after_header(self, finder: ByPlace, records: Records) -> Records:
        names, starts = self.section.header_names, iter(records.starts)
        for at, text in enumerate(records.texts):
            self.header_start = next(starts)
            entries = finder.find([text.lstrip("\r\n")], ())
            cells = [cell.strip() for cell in entries.values]
            if not is_header(cells, names):
                self.titles.append(cells)
                if len(self.titles) > MOST_TITLES:
                    raise TextFault(self.header_start, self.no_header(), "widen")
                continue
            for _, reason in entries.faults:
                raise TextFault(self.header_start, reason)
            if not all(is_narrow(title, len(cells)) for title in self.titles):
                reason = (
                    "a line above this header is as wide as a row, so it is no title"
                )
                raise TextFault(self.header_start, f"{reason}; see SKIP")
            self.header = cells
            return Records(records.texts[at + 1 :], starts)
        return Records([], ())

    def no_header(self) -> str:
        names = ", ".join(map(repr, self.section.header_names))
        return f"no line at the start is a header with the fields {names:.400}"


def all_sections(sections: Sequence[Section]) -> Iterator[Section]:
    for section in sections:
        yield section
        yield from all_sections(section.children)
