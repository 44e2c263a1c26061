"""The raw rows that are held, as whole columns."""

from .raw import Location, Raw, Sheet
from .vectors import Index, Values, Vectors

FILE = "(file)"  # a field that every frame has


class View:
    """Rows are counted from 0, from the first that is held; -1 is no row."""

    def __init__(self, raw: Raw, vectors: Vectors) -> None:
        self.raw = raw
        self.layout = raw.layout
        self.vectors = vectors
        self.merged: dict[int, tuple[list[Sheet], Index]] = {}
        self.columns: dict[str, Values | Index] = {}

    def size(self, frame: int) -> int:
        return self.raw.counts[frame] - self.raw.first[frame] + 1

    def sheets(self, frame: int) -> tuple[list[Sheet], Index]:
        """The frame's sheets, and where each of its rows is once they are joined."""
        if frame not in self.merged:
            sheets, size = self.raw.all_sheets(frame, self.vectors), self.size(frame)
            order = range(size)
            if len(sheets) > 1 or len(sheets[0].ordinals) != size:
                ordinals = self.vectors.join_indexes([s.ordinals for s in sheets])
                rows = self.vectors.shift(ordinals, -self.raw.first[frame])
                order = self.vectors.inverse(rows, size)
            self.merged[frame] = sheets, order
        return self.merged[frame]

    def column(self, field: str) -> Values | Index:
        if field not in self.columns:
            vectors, slot = self.vectors, self.layout.slot(field)
            sheets, order = self.sheets(slot.frame)
            if self.layout.is_number(field):
                parts = [sheet.numbers(slot.field) for sheet in sheets]
                self.columns[field] = vectors.pick(vectors.join_indexes(parts), order)
            else:
                parts = [sheet.texts(slot.field) for sheet in sheets]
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
        first = self.raw.first[self.layout.targets[field]]
        return self.vectors.shift(self.column(field), -first)

    def files(self, frame: int) -> Values:
        names: list[str | None] = []
        for file in self.raw.files:
            through = file.after[frame] - self.raw.first[frame] + 1
            names += [file.name] * (through - len(names))
        return self.vectors.texts(names)

    def locate(self, frame: int, row: int, field: str = "") -> Location:
        sheets, order = self.sheets(frame)
        row = int(order[row])
        for sheet in sheets:
            if row < len(sheet.ordinals):
                break
            row -= len(sheet.ordinals)
        slot = self.layout.slots.get(field)
        return sheet.locate(row, slot.field if slot else 0)
