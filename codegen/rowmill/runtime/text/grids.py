"""The lane for CSV and the like: lines of equal width go straight into columns."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

from ..rows.vectors import Values
from .columns import ColumnSource, FieldReader, FieldSet, trimmed_or_null
from .cuts import AtDelimiter, Cut
from .delimiters import Delimiter
from .fields import ByPlace, csv_rows
from .sections import Records, Section


class Grid(NamedTuple):
    """Lines that each have `width` fields, and the field that each column takes."""

    separator: str
    quote: str
    width: int
    places: dict[ColumnSource, int]  # from 0
    fields: FieldSet

    def whole_lines(self, text: str) -> str:
        """The whole lines at the start of the text."""
        end = text.rfind("\n") + 1
        if self.quote and self.quote in text and text.count(self.quote, 0, end) % 2:
            opening = text.rfind(self.separator + self.quote, 0, end)
            end = text.rfind("\n", 0, max(0, opening)) + 1
        return text[:end]

    def has_blank_line(self, lines: str) -> bool:
        """A blank line is no record, so a lane must decline lines that may have one."""
        blank = rf"(?>(?:[^\S\n]|{re.escape(self.separator)})*)\n"
        return bool(re.match(blank, lines) or re.search("\n" + blank, lines))

    def without_trailing(self, lines: str) -> str:
        """Without a separator at the end of each line, unless one may be in quotes."""
        if not self.fields.has_trailing or (self.quote and self.quote in lines):
            return lines
        return lines.replace(self.separator + "\n", "\n")


class GridColumns(NamedTuple):
    """The whole records at the start of some bytes."""

    columns: list[Values]
    size: int  # in bytes
    lines: int


class GridLane(NamedTuple):
    name: str
    # From whole lines to a column for each place, or None if the lines are irregular.
    columns: Callable[[Grid, str], list[Values] | None]
    block_size: int = 0  # if it does best with its own
    # The same from bytes that may be UTF-8, for the records that end within so many.
    of_bytes: Callable[[Grid, bytearray, int], GridColumns | None] | None = None


def grid_of(section: Section, header: Sequence[str], line: str) -> Grid | None:
    """The table's grid, if its records are lines and each column takes one field.

    The grid is as wide as the header, or else as `line`.
    """
    cutting = section.cutting
    if len(section.fields) != 1 or section.outer or section.children or section.where:
        return None
    [fields] = section.fields
    finder = fields.finder
    if not (isinstance(finder, ByPlace) and finder.separator):
        return None
    (mark, is_regex), quoting = finder.separator, finder.quoting
    quote = quoting.quote if quoting else ""
    if cutting != AtDelimiter(Delimiter("\n"), quoting) or (quoting and quoting.braces):
        return None
    is_plain = re.fullmatch("[\t!-~]", mark) and re.fullmatch("[!-~]?", quote)
    if is_regex or not is_plain or fields.unfolds or fields.keeps_returns:
        return None
    width = len(header or finder.find([line], ()).values)
    reader, places = FieldReader(fields, [], header), {}
    for source in fields.sources:
        choice, *others = source.choices
        keys = reader.keys(choice)
        if source.link or others or choice.nth or len(keys) != 1:
            return None
        if not isinstance(keys[0], int) or keys[0] > width:
            return None
        places[source] = keys[0] - 1
    if not places or (fields.refuses_others and len(set(places.values())) < width):
        return None
    return Grid(mark, quote, width, places, fields)


def list_columns(grid: Grid, lines: str) -> list[Values] | None:
    mark, width, places = grid.separator, grid.width, grid.places.values()
    if grid.has_blank_line(lines):
        return None
    if grid.quote and grid.quote in lines:
        rows = csv_rows(io.StringIO(lines), lines.replace("\n", mark), mark, grid.quote)
        if set(map(len, rows)) != {width}:
            return None
        return [trimmed_or_null(map(itemgetter(at), rows)) for at in places]
    values, size = lines.replace("\n", f"{mark}\n{mark}").split(mark), lines.count("\n")
    step = width + 1
    if len(values) != size * step + 1 or values[width::step].count("\n") != size:
        return None
    return [trimmed_or_null(values[at:-1:step]) for at in places]


class UncutLines(Sequence[str]):
    """The records of a grid. They are cut only to tell where a bad value stands."""

    def __init__(self, size: int, cut: Callable[[], Cut]) -> None:
        self.size = size
        self.make_cut = cut

    @cached_property
    def cut(self) -> Cut:
        return self.make_cut()

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, row: Any) -> Any:
        return self.cut.texts[row]

    def starts(self) -> Iterator[int]:
        yield from self.cut.starts

    def records(self) -> Records:
        return Records(self, self.starts())
