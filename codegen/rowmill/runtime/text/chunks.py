"""The raw rows of one passage of text, and the way back from a row to its line."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ..rows.chunks import slot_of
from ..rows.keys import ORDER_LINK
from ..rows.raw import Location
from ..rows.rejects import Record
from ..rows.vectors import Index, Values, Vectors
from .columns import ColumnSource, FieldReader, FieldSet
from .sections import Passage, Records


class RowBlock:
    """Some rows of one raw table: the records of a table, or the items of a list."""

    def __init__(
        self,
        raw_table: str,
        before: int,
        path: str,
        records: Records,
        parent: "RowBlock | None" = None,
        owners: Sequence[int] = (),
    ) -> None:
        """The records of a list's items are their parent's."""
        self.raw_table = raw_table
        self.size = len(owners if parent else records.texts)
        self.ordinals = range(before + 1, before + 1 + self.size)
        self.path = path
        self.records = records
        self.parent = parent
        self.owners = owners
        self.header: Sequence[str] = ()
        self.columns: dict[str, Any] = {}
        self.sources: dict[str, tuple[FieldSet | None, ColumnSource]] = {}

    @cached_property
    def starts(self) -> list[int]:
        return list(self.records.starts)

    def store(self, source: ColumnSource, values: Any, fields: FieldSet | None) -> None:
        """`fields` can find a value in its record again. An OUTER column has none."""
        field = slot_of(source.field).field
        self.columns[field], self.sources[field] = values, (fields, source)

    def outermost(self, row: int) -> int:
        return self.parent.outermost(self.owners[row]) if self.parent else row

    def offset(self, row: int, is_reached: Callable[[str], object]) -> int:
        """An offset in the record's first line by which `is_reached` has come true.

        If it never does, the offset is in the record's first line.
        """
        text = self.records.texts[row]
        body = text.lstrip("\r\n")
        ends = [line.end() for line in re.finditer(r"\S[^\r\n]*", body)]
        at = bisect_left(ends, True, key=lambda end: bool(is_reached(body[:end])))
        end = ends[at % len(ends)] if ends else 0
        return self.starts[row] + len(text) - len(body) + end

    def offset_of_value(self, row: int, field: str) -> int:
        fields, source = self.sources.get(field, (None, None))
        if not (fields and source):
            if self.parent and self.records is self.parent.records:
                return self.parent.offset(self.owners[row], bool)
            return self.offset(row, bool)
        block, nth = self, 0
        if source.link and self.parent:
            block, nth = self.parent, row - bisect_left(self.owners, self.owners[row])
            row = self.owners[row]

        def has_value(text: str) -> bool:
            values = FieldReader(fields, [text], block.header).take(source).values
            return len(values) > nth if source.link else values[0] is not None

        return block.offset(row, has_value)


class PassageRows(NamedTuple):
    """All the rows from one passage. The outermost table's block is first."""

    passage: Passage
    counts: dict[str, int]  # of each raw table's rows before them
    blocks: list[RowBlock]

    def location(self, block: RowBlock, row: int, offset: int, column: str) -> Location:
        top, row = self.blocks[0], block.outermost(row)
        before, after = self.counts.copy(), self.counts.copy()
        for each in self.blocks:
            rows = range(each.size)
            before[each.raw_table] += bisect_left(rows, row, key=each.outermost)
            after[each.raw_table] += bisect_right(rows, row, key=each.outermost)
        record = Record(before, self.passage.offset + top.starts[row])
        record.after, record.text = after, memoryview(top.records.texts[row].encode())
        path = f"{block.path}/{column}" if column else block.path
        return Location(self.passage.source, self.passage.line_at(offset), path, record)


class TextChunk(NamedTuple):
    """A block of rows, in the form in which raw tables hold them."""

    passage_rows: PassageRows
    block: RowBlock
    vectors: Vectors
    input_start: int  # among all inputs

    @property
    def ordinals(self) -> Index:
        return self.block.ordinals

    def texts(self, field: str) -> Values:
        return self.vectors.texts(self.block.columns[field])

    def numbers(self, field: str) -> Index:
        """A block's one link is to its parent. Its order is where its records start."""
        block = self.block
        if field == ORDER_LINK:
            start = self.input_start + self.passage_rows.passage.offset
            return self.vectors.index(
                [start + own for own in block.starts[: block.size]]
            )
        first = block.parent.ordinals.start if block.parent else 0
        return self.vectors.index([first + owner for owner in block.owners])

    def locate(self, row: int, field: str) -> Location:
        block = self.block
        column = block.sources[field][1].column if field in block.sources else ""
        offset = block.offset_of_value(row, field)
        return self.passage_rows.location(block, row, offset, column)
