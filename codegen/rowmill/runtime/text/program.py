"""A text parser: each block goes to the reader of each outermost table."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple, NoReturn

from ..full_program import Program
from ..inputs.characters import codec_name, decoded_blocks
from ..inputs.plain import Source
from ..inputs.streams import Input
from ..options import Options
from ..rows.builders import TableBatch, TableBuilder
from ..rows.chunks import ChunkedRows
from ..rows.run import BatchPolicy, FlushRules
from .chunks import PassageRows, TextChunk
from .cuts import predicate_named
from .grids import GridLane, list_columns
from .reading import TableReader
from .sections import Section, all_sections

TEXT_EXTENSIONS = (
    *(".txt", ".csv", ".tsv", ".tab", ".psv", ".dat", ".log"),
    *(".ofx", ".qfx", ".qbo", ".qif", ".ris", ".bib", ".nbib"),
)
MOST_NOTICES = 20
RECORDS_A_BLOCK = 600
LEAST_BLOCK = 1 << 14  # bytes


class UnreadText(UserWarning):
    """Text is in no record or field, or a record is short, and no setting allows it."""


class Splitting(NamedTuple):
    """How a text input is decoded, and cut into the records of its outermost tables."""

    sections: tuple[Section, ...]
    encoding: str = "utf-8"
    keeps_returns: bool = False  # a delimiter tells one line end from another

    @property
    def predicates(self) -> list[str]:
        cuttings = (section.cutting for section in all_sections(self.sections))
        names = (getattr(cutting, "predicate", "") for cutting in cuttings)
        return list(dict.fromkeys(filter(None, names)))


def no_location(place: object, field: str) -> NoReturn:
    raise AssertionError("rows of text come in chunks, which locate them")


class TextSplitter:
    def __init__(self, splitting: Splitting, options: Options) -> None:
        for name in splitting.predicates:
            predicate_named(name, options.predicates)
        self.splitting = splitting
        self.options = options
        self.raw = ChunkedRows(no_location)
        self.consumed = self.input_start = 0
        self.shares: Counter[str] = Counter()
        self.notices: Counter[str] = Counter()  # so far, by kind

    def grid_lanes(self) -> list[GridLane]:
        """Those to try, in order. This is asked for each block that has a grid."""
        return [GridLane("columns", list_columns)]

    def read(self, input: Input) -> Iterator[None]:
        sections, encoding, keeps_returns = self.splitting
        if self.options.encoding:
            encoding = codec_name(self.options.encoding)
        readers = [
            TableReader(s, input.name, self.raw, self.options, self.grid_lanes)
            for s in sections
        ]
        self.input_start = self.consumed
        size = partial(self.block_size, readers)
        shortcut = partial(self.take_bytes, readers[0]) if len(readers) == 1 else None
        blocks = decoded_blocks(input, encoding, keeps_returns, size, shortcut=shortcut)
        for block in blocks:
            for reader in readers if block.text or not block.size else ():
                for passage, cut in reader.buffer.push(block):
                    self.keep(reader, reader.read(passage, cut))
            self.consumed += block.size
            lane = next((reader.lane for reader in readers if reader.lane), None)
            self.shares[lane.name if lane else "text"] += block.size
            yield
        for reader in readers:
            reader.finish()
            self.report_unread(input.name, reader)

    def take_bytes(self, reader: TableReader, data: bytearray) -> tuple[int, int]:
        """How many bytes and lines a lane has read without decoding them."""
        if not (found := reader.offer(data)):
            return 0, 0
        self.keep(reader, reader.passage_rows)
        return found

    def block_size(self, readers: list[TableReader]) -> int:
        """Enough bytes to be worth a pass, but too few to start the garbage collector."""
        records = sum(self.raw.counts[each.section.raw_table] for each in readers)
        wanted = RECORDS_A_BLOCK * self.consumed // (records + 1)
        usual = min(max(wanted, LEAST_BLOCK), 16 * LEAST_BLOCK)
        best = min((r.lane.block_size if r.lane else 0 for r in readers), default=0)
        return self.options.block_size or best or usual

    def keep(self, reader: TableReader, passage_rows: PassageRows) -> None:
        for error, record in reader.errors():
            if not (self.raw.on_fault and record):
                raise error
            self.raw.on_fault(error, record)
        for block in passage_rows.blocks:
            self.raw.counts[block.raw_table] += block.size
            if block.size:
                chunk = TextChunk(
                    passage_rows, block, self.raw.vectors, self.input_start
                )
                self.raw.chunks[block.raw_table].append(chunk)

    def report_unread(self, source: str, reader: TableReader) -> None:
        unread = [
            f"{source}:{line}: {text!r:.80} (the first such text) {remark}"
            for remark, (line, text) in reader.unread.items()
        ]
        counted = [
            f"{source}: WHERE left out {count:,} of the records for the table {table}"
            for table, count in (+reader.passed_over).items()
        ]
        for kind, texts in reader.record_filter.left_out.items():
            quoted = ", ".join(f"{text.strip()!r:.120}" for text in texts)
            notice = f"{source}: left out {len(texts)} {kind} line(s): {quoted}"
            # Only its look tells a footer from a row, so Python warns of it too.
            (unread if kind == "footer" else counted).append(notice)
        self.notify("unread", unread)
        if self.options.notices:
            self.notify("counted", counted)

    def notify(self, kind: str, notices: list[str]) -> None:
        """Each kind has its own limit, so that routine counts hide no unread text."""
        notify = self.options.notices or partial(warnings.warn, category=UnreadText)
        for notice in notices:
            self.notices[kind] += 1
            if self.notices[kind] <= MOST_NOTICES:
                notify(notice)
            elif self.notices[kind] == MOST_NOTICES + 1:
                notify("there are more notices like these")


class TextProgram(Program):
    extensions = TEXT_EXTENSIONS

    def __init__(
        self, splitting: Splitting, builders: Iterable[TableBuilder], rules: FlushRules
    ) -> None:
        super().__init__(builders, rules)
        self.splitting = splitting
        self.predicates = splitting.predicates

    def run(
        self, source: Source, policy: BatchPolicy, keywords: Mapping[str, Any]
    ) -> Iterator[TableBatch]:
        return super().run(source, policy._replace(size=LEAST_BLOCK), keywords)

    def options(self, keywords: Mapping[str, Any]) -> Options:
        """Each PREDICATE is a keyword too."""
        others: dict[str, Any] = dict(keywords)
        own = {name: others.pop(name) for name in self.predicates if name in others}
        options = Options(**others)
        return options._replace(predicates={**options.predicates, **own})

    def splitter(self, options: Options) -> TextSplitter:
        return TextSplitter(self.splitting, options)
