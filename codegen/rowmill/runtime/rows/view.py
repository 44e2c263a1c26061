"""The raw rows that are held, as whole columns."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from .raw import Location, Raw, Sheet
from .vectors import Index, Values, Vectors

FILE = "(file)"  # a field that every frame has


class Merge(NamedTuple):
    """A frame's rows: these pieces of its sheets, joined and then put in that order."""

    sheets: list[Sheet]
    pieces: list[tuple[int, range]]
    order: Index


def end_of_run(ordinals: Index, start: int) -> int:
    """Of consecutive ordinals."""
    places = range(len(ordinals))
    return bisect_right(
        places, ordinals[start] - start, start, key=lambda n: ordinals[n] - n
    )


def pieces_in_order(
    sheets: list[Sheet], first: int, most: int
) -> list[tuple[int, range]]:
    """The runs of consecutive rows from that ordinal on; none, if there are too many."""
    runs: list[tuple[int, int, range]] = []
    for number, sheet in enumerate(sheets):
        start = bisect_left(sheet.ordinals, first)
        while start < len(sheet.ordinals):
            if len(runs) >= most:
                return []
            stop = end_of_run(sheet.ordinals, start)
            runs.append((sheet.ordinals[start], number, range(start, stop)))
            start = stop
    return [(number, rows) for _, number, rows in sorted(runs)]


class View:
    """Rows are counted from 0, from the first that is held; -1 is no row."""

    def __init__(self, raw: Raw, vectors: Vectors) -> None:
        self.raw = raw
        self.layout = raw.layout
        self.vectors = vectors
        self.merged: dict[int, Merge] = {}
        self.columns: dict[str, Values | Index] = {}
        self.links: dict[str, Index] = {}

    def size(self, frame: int) -> int:
        return self.raw.counts[frame] - self.raw.first[frame] + 1

    def merge(self, frame: int) -> Merge:
        if frame not in self.merged:
            vectors, first, size = self.vectors, self.raw.first[frame], self.size(frame)
            sheets = self.raw.all_sheets(frame, vectors)
            pieces = pieces_in_order(sheets, first, most=len(sheets) + size // 64)
            order = range(size)
            if not pieces:
                pieces = [(n, range(len(s.ordinals))) for n, s in enumerate(sheets)]
                ordinals = vectors.join_indexes([sheet.ordinals for sheet in sheets])
                order = vectors.inverse(vectors.shift(ordinals, -first), size)
            self.merged[frame] = Merge(sheets, pieces, order)
        return self.merged[frame]

    def column(self, field: str) -> Values | Index:
        if field not in self.columns:
            vectors, slot = self.vectors, self.layout.slot(field)
            sheets, pieces, order = self.merge(slot.frame)
            if self.layout.is_number(field):
                parts = [sheet.numbers(slot.field) for sheet in sheets]
                parts = [vectors.pick(parts[n], rows) for n, rows in pieces]
                self.columns[field] = vectors.pick(vectors.join_indexes(parts), order)
            else:
                parts = [sheet.texts(slot.field) for sheet in sheets]
                parts = [vectors.take(parts[n], rows) for n, rows in pieces]
                self.columns[field] = vectors.take(vectors.join(parts), order)
        return self.columns[field]

    def texts(self, field: str, frame: int) -> Values:
        if field == FILE:
            return self.files(frame)
        if field in self.layout.positions:
            return self.vectors.integers(self.vectors.shift(self.column(field), -1), 1)
        return self.column(field)

    def link(self, field: str) -> Index:
        """For each row, the row that its link points to."""
        if field not in self.links:
            first = self.raw.first[self.layout.targets[field]]
            self.links[field] = self.vectors.shift(self.column(field), -first)
        return self.links[field]

    def files(self, frame: int) -> Values:
        names: list[str | None] = []
        for file in self.raw.files:
            through = file.after[frame] - self.raw.first[frame] + 1
            names += [file.name] * (through - len(names))
        return self.vectors.texts(names)

    def locate(self, frame: int, row: int, field: str = "") -> Location:
        sheets, pieces, order = self.merge(frame)
        row, piece = int(order[row]), 0
        while row >= len(pieces[piece][1]):
            row, piece = row - len(pieces[piece][1]), piece + 1
        sheet, rows = pieces[piece]
        slot = self.layout.slots.get(field)
        return sheets[sheet].locate(rows[row], slot.field if slot else 0)
