"""One table's records and their fields, a whole block at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, repeat
from operator import itemgetter, methodcaller
from typing import Any

from ..errors import ParseError, Remedy
from ..options import Options
from ..rows.chunks import ChunkedRows, slot_of
from ..rows.rejects import Record
from ..rows.vectors import Values
from .chunks import PassageRows, RowBlock
from .columns import FieldFault, FieldReader, FieldSet
from .cuts import Cut
from .delimiters import TextFault
from .footers import tail_start
from .grids import Grid, GridLane, UncutLines, grid_of
from .outer import OuterColumns
from .sections import (
    Passage,
    RecordBuffer,
    RecordFilter,
    Records,
    Section,
    all_sections,
    skipped_lines,
)


class TableReader:
    """Reads one outermost table, and those under it, from one input."""

    def __init__(
        self,
        section: Section,
        source: str,
        raw: ChunkedRows,
        options: Options,
        lanes: Callable[[], Sequence[GridLane]],
    ) -> None:
        self.section = section
        self.raw = raw
        self.options = options
        self.lanes = lanes
        self.lane: GridLane | None = None  # that took the last cut
        self.buffer = RecordBuffer(section, source, options)
        self.cutter, self.buffer.cut = self.buffer.cut, self.cut
        self.grid: Grid | None = None  # known once there is a record
        self.grid_rows: tuple[Records, list[Values]] | None = None  # by the last cut
        self.record_filter = RecordFilter(section)
        self.outers = {
            each.raw_table: OuterColumns(each.outer)
            for each in all_sections([section])
            if each.outer
        }
        self.passed_over: Counter[str] = Counter()
        self.unread: dict[str, tuple[int, str]] = {}  # by remark: the first such text
        self.counts: dict[str, int] = {}
        self.passage_rows = PassageRows(Passage(source), {}, [])
        self.faults: list[tuple[RowBlock, FieldFault, Callable[[str], object]]] = []

    def cut(self, text: str, is_last: bool) -> Cut:
        """Cut records, unless a lane can turn the lines straight into columns."""
        self.grid_rows = self.lane = None
        lines = self.grid.whole_lines(text) if self.grid and not is_last else ""
        if self.grid and lines and len(text) - len(lines) <= self.buffer.limit:
            even = self.grid.without_trailing(lines)
            for lane in self.lanes():
                if columns := lane.columns(self.grid, even):
                    cut = partial(self.cutter, lines, True)
                    self.grid_rows = UncutLines(len(columns[0]), cut).records(), columns
                    self.lane = lane
                    return Cut([], (), len(lines))
        return self.cutter(text, is_last)

    def offer(self, data: bytearray) -> tuple[int, int] | None:
        """Let a lane read on, if one took the last cut. Returns the bytes and lines that it took."""
        grid, buffer = self.grid, self.buffer
        if not (grid and self.lane) or grid.fields.has_trailing or buffer.blocks:
            return None
        lane = self.lanes()[0]
        if not (lane.of_bytes and self.lane.of_bytes):
            return None
        before = bytearray(buffer.rest.text, "utf-8")
        data = before + data if before else data
        stop = tail_start(data) if buffer.has_footer else len(data)
        found = lane.of_bytes(grid, data, stop)
        if not found or found.size <= len(before) or stop - found.size > buffer.limit:
            return None
        lines = found.lines - before.count(b"\n")
        passage = buffer.pass_bytes(memoryview(data)[: found.size], lines)
        uncut = UncutLines(
            len(found.columns[0]), lambda: self.cutter(passage.decoded(), True)
        )
        self.grid_rows, self.lane = (uncut.records(), found.columns), lane
        self.read(passage, Cut([], (), 0))
        return found.size - len(before), lines

    def fill_grid(self, grid: Grid, records: Records, columns: list[Values]) -> None:
        block = self.block(self.section.raw_table, f"/{self.section.table}", records)
        block.header = self.record_filter.header
        for source, values in zip(grid.places, columns, strict=True):
            block.store(source, values, grid.fields)

    def read(self, passage: Passage, cut: Cut) -> PassageRows:
        section = self.section
        self.counts, self.faults = self.raw.counts.copy(), []
        self.passage_rows = PassageRows(passage, self.counts.copy(), [])
        if self.grid and self.grid_rows:
            self.fill_grid(self.grid, *self.grid_rows)
        try:
            records = self.filtered(self.record_filter, cut)
        except TextFault as fault:
            raise self.buffer.error(passage, fault) from None
        if records.texts:
            block = self.block(section.raw_table, f"/{section.table}", records)
            self.fill(block, section, self.record_filter.header)
            if self.options.engine != "machine":
                header = self.record_filter.header
                self.grid = grid_of(section, header, records.texts[-1])
        self.note_strays(passage, cut)
        for outer in self.outers.values():
            outer.move_on(passage.text, cut.used)
        return self.passage_rows

    def finish(self) -> None:
        """An input must not pass for empty because all its lines were left out."""
        record_filter, source = self.record_filter, self.buffer.rest.source
        if not self.section.header or record_filter.header:
            return
        if record_filter.titles:
            reason = record_filter.no_header()
            raise ParseError(source, 1, self.buffer.path, reason, "widen")
        if self.buffer.has_skipped_text:
            reason = (
                f'SKIP="{self.section.skip}" leaves no header; if the number of title'
                ' lines varies, give the COLUMNLIST TITLES="true" instead'
            )
            raise ParseError(source, 1, self.buffer.path, reason)

    def filtered(self, record_filter: RecordFilter, cut: Cut) -> Records:
        had_header, section = bool(record_filter.header), record_filter.section
        records = record_filter.records(cut)
        self.passed_over[section.table] += record_filter.passed_over
        record_filter.passed_over = 0
        for fields in section.fields if record_filter.header and not had_header else ():
            if reason := FieldReader(fields, [], record_filter.header).header_fault():
                raise TextFault(record_filter.header_start, reason, "widen")
        return records

    def block(
        self, raw_table: str, path: str, records: Records, *parent: Any
    ) -> RowBlock:
        block = RowBlock(raw_table, self.counts[raw_table], path, records, *parent)
        self.counts[raw_table] += block.size
        self.passage_rows.blocks.append(block)
        return block

    def fill(self, block: RowBlock, section: Section, header: Sequence[str]) -> None:
        block.header = header
        texts = list(map(str.lstrip, block.records.texts, repeat("\r\n")))
        readers = [self.take_fields(block, fields, texts) for fields in section.fields]
        for reader in readers:
            others = [each for each in readers if each is not reader]
            remark = "has no ASSIGN, so no column takes it; see CONTINUES"
            self.note(block, remark, reader.nameless(others))
        if outer := self.outers.get(section.raw_table):
            spans = zip(block.starts, block.records.texts, strict=True)
            ends = [start + len(text) for start, text in spans]
            text = self.passage_rows.passage.text
            for source, values in outer.columns(text, ends).items():
                block.store(source, values, None)
        for child in section.children:
            self.fill_child(block, child)

    def take_fields(
        self, block: RowBlock, fields: FieldSet, texts: list[str]
    ) -> FieldReader:
        reader = FieldReader(fields, texts, block.header)
        for source in fields.sources:
            values, owners = reader.take(source)
            target = block
            if source.link:
                raw_table = slot_of(source.link).table
                target = self.block(raw_table, block.path, block.records, block, owners)
            target.store(source, values, fields)
        reader.check_others()
        for name, count in reader.unmapped.items():
            self.raw.count_unmapped(f"{block.path}/{name}", count)
        remark = "looks like a field, but carries on the one before it; see CONTINUES"
        self.note(block, remark, iter(reader.check_continuations()))
        remark = "has fewer fields than the header, so the rest are null; see OPTIONAL"
        short = ((row, texts[row].strip()) for row in reader.short_records())
        self.note(block, remark, short)
        for fault in reader.faults:
            has_fault = partial(shows_fault, fields, block.header, fault)
            self.faults.append((block, fault, has_fault))
        return reader

    def note(
        self, block: RowBlock, remark: str, texts: Iterator[tuple[int, str]]
    ) -> None:
        if remark not in self.unread and (first := next(texts, None)):
            row, text = first
            offset = block.offset(row, methodcaller("__contains__", text))
            self.unread[remark] = self.passage_rows.passage.line_at(offset), text

    def fill_child(self, parent: RowBlock, section: Section) -> None:
        """Parents whose records have the same header, or none, share a block."""
        runs: list[tuple[list[str], list[str], list[int], list[int]]] = []
        for row, text in enumerate(parent.records.texts):
            begin, count = skipped_lines(text, section.skip)
            begin = begin if count == section.skip else len(text)
            cutter = section.cutting.cutter(self.options.predicates)
            record_filter = RecordFilter(section)
            try:
                records = self.filtered(record_filter, cutter(text[begin:], True))
            except TextFault as fault:
                self.faults.append((parent, FieldFault(row, "", fault.reason), bool))
                continue
            if records.texts:
                if not runs or runs[-1][0] != record_filter.header:
                    runs.append((record_filter.header, [], [], []))
                _, texts, starts, owners = runs[-1]
                begin += parent.starts[row]
                texts += records.texts
                starts += islice(map(begin.__add__, records.starts), len(records.texts))
                owners += [row] * len(records.texts)
        path = f"{parent.path}/{section.table}"
        for header, texts, starts, owners in runs:
            records = Records(texts, starts)
            block = self.block(section.raw_table, path, records, parent, owners)
            self.fill(block, section, header)

    def note_strays(self, passage: Passage, cut: Cut) -> None:
        remark = f"is in no record of the table {self.section.table}; see SKIP"
        for start, end in cut.strays if remark not in self.unread else ():
            stray = passage.text[start:end]
            if stray.isspace() or not stray:
                continue
            if not any(outer.reads(stray) for outer in self.outers.values()):
                line = passage.line_at(end - len(stray.lstrip()))
                self.unread[remark] = line, stray.strip().splitlines()[0]
                return

    def errors(self) -> Iterator[tuple[ParseError, Record | None]]:
        """The last passage's errors in record order, one for each record and remedy."""
        firsts: dict[tuple[int, Remedy], Any] = {}
        for block, fault, has_fault in self.faults:
            key = block.outermost(fault.row), fault.remedy
            firsts.setdefault(key, (block, fault, has_fault))
        for key in sorted(firsts, key=itemgetter(0)):
            block, (row, column, reason, remedy), has_fault = firsts[key]
            offset = block.offset(row, has_fault)
            place = self.passage_rows.location(block, row, offset, column)
            yield place.error(reason, remedy), place.record


def shows_fault(
    fields: FieldSet, header: Sequence[str], fault: FieldFault, text: str
) -> bool:
    """Whether this start of a record already has the fault."""
    reader = FieldReader(fields, [text], header)
    for source in fields.sources:
        reader.take(source)
    reader.check_others()
    reader.check_continuations()
    return fault._replace(row=0) in reader.faults
