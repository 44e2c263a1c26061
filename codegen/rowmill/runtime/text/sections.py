"""From an input's bytes to the records of each table, a passage at a time."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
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
from .footers import TailRecord, footer_start, tail_start
from .titles import MOST_TITLES, is_header, may_be_title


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
    subheader: str = ""  # a record that is left out if it comes right after the header
    has_footer: bool = False
    blanks: str = ""  # a record of nothing but these is blank, like one of white space
    link: str = ""  # to the parent's record
    children: tuple["Section", ...] = ()


class Passage(NamedTuple):
    """A stretch of an input's text, which starts at `offset` and ends in `last_line`."""

    source: str
    text: str = ""
    last_line: int = 1
    offset: int = 0
    decode: Callable[[], str] | None = None  # gives the text, if a lane read the bytes

    def decoded(self) -> str:
        return self.decode() if self.decode else self.text

    def line_at(self, offset: int) -> int:
        return self.last_line - line_ends_in(self.decoded()[offset:])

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
        self.has_footer = section.has_footer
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
        # The last lines wait for the end of the input, since they may be its footer.
        tail = tail_start(passage.text) if self.has_footer else len(passage.text)
        waiting = len(passage.text) - tail
        if not self.to_skip:
            try:
                cut = self.cut(passage.text[: None if is_last else tail], is_last)
            except TextFault as fault:
                raise self.error(passage, fault) from fault.__cause__
            if is_last and self.has_footer:
                cut = cut._replace(starts=list(cut.starts), tail=tail)
            yield passage, cut
            passage = passage.after(cut.used)
        self.rest, self.awaited = passage, len(passage.text)
        if self.awaited - waiting > self.limit:
            reason = (
                f"no record ends within {self.limit:,} characters from here; check the"
                " ROW and its quotes, or raise --max-value-bytes"
            )
            raise self.error(passage, TextFault(0, reason))

    def pass_bytes(self, data: memoryview, lines: int) -> Passage:
        """Move past records that a lane has read: what was left over, and more `lines`."""
        source, _, last_line, offset, _ = self.rest
        self.rest = Passage(source, "", last_line + lines, offset + len(data))
        self.awaited = 0
        decode = cache(lambda: with_plain_line_ends(str(data, "utf-8")))
        return self.rest._replace(offset=offset, decode=decode)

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
    """Leaves out blank records, what stands around the rows, and what WHERE rules out."""

    def __init__(self, section: Section) -> None:
        self.section = section
        self.header: list[str] = []
        self.header_start = 0
        self.titles: list[list[str]] = []  # the cells of each
        self.awaits_subheader = bool(section.subheader)
        self.left_out: dict[str, list[str]] = {}  # the texts of each kind of line
        self.passed_over = 0

    def records(self, cut: Cut) -> Records:
        section = self.section
        records = Records(cut.texts, cut.starts).without_blanks(section.blanks)
        if section.header and records.texts and not self.header:
            records = self.after_header(section.header, records)
        if self.awaits_subheader and records.texts:
            records = self.after_subheader(records)
        if cut.tail is not None and records.texts:
            records = self.before_footer(records, cut, cut.tail)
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
                self.left_out.setdefault("title", []).append(text)
                if len(self.titles) > MOST_TITLES:
                    raise TextFault(self.header_start, self.no_header(), "widen")
                continue
            for _, reason in entries.faults:
                raise TextFault(self.header_start, reason)
            if not all(may_be_title(title, len(cells)) for title in self.titles):
                reason = (
                    "a line above this header is as wide as a row, so it is no title"
                )
                raise TextFault(self.header_start, f"{reason}; see SKIP")
            self.header = cells
            return Records(records.texts[at + 1 :], starts)
        return Records([], ())

    def after_subheader(self, records: Records) -> Records:
        self.awaits_subheader, first = False, records.texts[0]
        if first.strip() != self.section.subheader.strip():
            return records
        self.left_out["second header"] = [first]
        return Records(records.texts[1:], islice(records.starts, 1, None))

    def before_footer(self, records: Records, cut: Cut, tail: int) -> Records:
        assert self.section.header
        starts = list(islice(records.starts, len(records.texts)))
        first, rows = bisect_left(starts, tail), list[TailRecord]()
        numbers = {start: number for number, start in enumerate(cut.starts)}
        for at in range(first, len(starts)):
            values = self.section.header.find([records.texts[at]], ()).values
            follows_blank = (
                bool(rows) and numbers[starts[at]] > numbers[starts[at - 1]] + 1
            )
            rows.append(TailRecord([cell.strip() for cell in values], follows_blank))
        end = first + footer_start(rows, len(self.header))
        if footer := records.texts[end:]:
            self.left_out["footer"] = list(footer)
        return Records(records.texts[:end], starts[:end])

    def no_header(self) -> str:
        names = ", ".join(map(repr, self.section.header_names))
        return f"no line at the start is a header with the fields {names:.400}"


def all_sections(sections: Sequence[Section]) -> Iterator[Section]:
    for section in sections:
        yield section
        yield from all_sections(section.children)
