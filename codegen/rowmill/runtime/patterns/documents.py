"""A short way for one small document that the known patterns match whole.

Opening an input, and setting up a driver and expat, takes longer than matching a few
kilobytes. This way does neither. It learns nothing and reports nothing: at any doubt the
document is read in the ordinary way.
"""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from typing import NoReturn

from ..inputs.streams import Input
from ..rows.builders import TableBatch, TableBuilder
from ..rows.raw import RawRows
from ..rows.run import BatchPolicy, FlushRules, Run
from ..rows.vectors import Index, Values
from ..xml.actions import LaneElement
from ..xml.allowance import count_tags
from ..xml.lookahead import UTF8_START
from .blocks import Block
from .extraction import RowExtractor
from .lane import CHECKED_PER_UNIT, PatternLane
from .learning import PatternCache
from .matches import Miss
from .numbering import numbered_rows


def give_up(*_: object) -> NoReturn:
    """Only the ordinary way knows the line of a bad value."""
    raise Miss(0)


class MatchedDocument(RawRows):
    """The raw rows of a whole document. It is its own splitter, with nothing left to read."""

    consumed = 0

    def __init__(self, extractor: RowExtractor) -> None:
        super().__init__(give_up)
        self.matched = numbered_rows(extractor, self)

    @property
    def raw(self) -> RawRows:
        return self

    def read(self, input: Input) -> Iterator[None]:
        return iter(())

    def texts(self, table: str, field: str) -> Values:
        rows = self.matched.get(table)
        return (rows and rows.fields.get(field)) or [None] * self.counts[table]

    def given_fields(self, table: str) -> set[str] | None:
        rows = self.matched.get(table)
        return set(rows.fields) if rows else None

    def numbers(self, table: str, field: str) -> Index:
        cells = self.texts(table, field)
        return cells if all(cells) else [n or 0 for n in cells]

    def locate(self, table: str, row: int, field: str) -> NoReturn:
        give_up()


def small_document(source: object) -> bytes:
    """The bytes of a source that is one small document, and otherwise none."""
    largest = PatternLane.largest
    if isinstance(source, bytes):
        return source if len(source) <= largest else b""
    if not isinstance(source, (str, os.PathLike)) or os.fspath(source) == "-":
        return b""
    try:
        status = os.stat(source)
        if not stat.S_ISREG(status.st_mode) or status.st_size > largest:
            return b""
        with open(source, "rb", buffering=0) as file:
            data = file.read(status.st_size + 1)
    except (OSError, ValueError):
        return b""
    return data if len(data) == status.st_size else b""


class SmallDocuments:
    """The parts of a program that the short way needs."""

    def __init__(
        self,
        document: LaneElement,
        cache: PatternCache,
        builders: Mapping[str, TableBuilder],
        rules: FlushRules,
    ) -> None:
        self.document, self.cache = document, cache
        self.builders, self.rules = builders, rules
        self.match_prolog = re.compile(UTF8_START).match

    def read(self, source: object, policy: BatchPolicy) -> list[TableBatch] | None:
        """The tables, or None if the source must be read in the ordinary way."""
        data, allowance = small_document(source), self.document.allowance
        if allowance.is_spent() or not (prolog := self.match_prolog(data)):
            return None
        try:
            rows = self.match(data, prolog.start("body"), prolog["name"])
            run = Run(self.builders, self.rules, rows, rows.vectors, policy)
            tables = run.build(rows.counts)[1]
        except Miss:
            allowance.spend(len(data) // CHECKED_PER_UNIT)
            return None
        if allowance.is_wanting():
            allowance.earn(count_tags(data, 0, len(data)), is_by_lane=True)
        return tables

    def match(self, data: bytes, start: int, root: bytes) -> MatchedDocument:
        """Raises Miss unless the patterns match all that follows `start`."""
        patterns = self.cache.for_document(self.document, root.decode(errors="replace"))
        end = data.rfind(b">") + 1
        # After the root, a CDATA section of white space would pass for white space.
        ends_with_root = data.endswith(b"</%b>" % root, 0, end)
        if not (patterns and ends_with_root) or data[end:].strip(b" \t\r\n"):
            raise Miss(0)
        extractor = RowExtractor(block := Block(data, start, end))
        if block.is_cut_short or extractor.top(patterns, 0, 1, True) != (1, ""):
            raise Miss(0)
        return MatchedDocument(extractor)
