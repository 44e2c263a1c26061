"""Raw rows that are not yet in a table, from the machine and the lanes alike."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from ..errors import ParseError, Remedy
from ..inputs.streams import Input
from ..options import Reject
from .layout import Layout, Opening, Slot
from .vectors import Index, Values, Vectors

# A row that is built a value at a time: row[field] is a value, row[-field] is where
# it was found, and row[0] is where the row begins.
RawRow = list[Any]


class Record:
    """What is set aside as one: a span of the input, and the rows opened within it."""

    def __init__(self, counts: Sequence[int], start: int = 0) -> None:
        self.before = self.after = counts  # the last ordinal of each frame
        self.start = start
        self.text: memoryview | None = None

    def __eq__(self, other: object) -> bool:
        """A lane's record is made anew whenever a fault in it is located."""
        if type(self) is Record and type(other) is Record:
            return (self.start, self.before) == (other.start, other.before)
        return self is other

    def __hash__(self) -> int:
        return hash(self.start) if type(self) is Record else id(self)

    def reject(self, error: ParseError) -> Reject:
        text = None if self.text is None else str(self.text, "utf-8")
        return Reject(error.source, error.line, error.path, error.reason, text)


class InputFile(Record):
    def __init__(self, input: Input, counts: Sequence[int]) -> None:
        """`counts` goes on counting until the file has been read."""
        super().__init__(counts[:])
        self.name = input.name
        self.relocate = input.relocate
        self.after = counts
        self.is_read = False
        self.faults: dict[Record, ParseError] = {}  # of its records, or of itself

    def finish(self) -> None:
        self.after, self.is_read = self.after[:], True

    def rejects(self) -> list[Reject]:
        """What was set aside since the last call."""
        if self in self.faults:
            return [self.reject(self.faults[self])] if self.is_read else []
        records = sorted(self.faults, key=lambda record: record.start)
        rejects = [record.reject(self.faults[record]) for record in records]
        self.faults.clear()
        return rejects


class Location(NamedTuple):
    source: str
    line: int
    path: str
    record: Record | None

    def error(self, reason: str, remedy: Remedy = "") -> ParseError:
        return ParseError(self.source, self.line, self.path, reason, remedy)


class Sheet(Protocol):
    """Some rows of one frame, in order, a column at a time."""

    @property
    def ordinals(self) -> Index: ...

    def texts(self, field: int) -> Values: ...

    def numbers(self, field: int) -> Index: ...

    def locate(self, row: int, field: int) -> Location: ...


class Locator(Protocol):
    def __call__(self, place: Any, slot: Slot) -> Location: ...


class RowSheet(NamedTuple):
    frame: int
    rows: list[RawRow]
    ordinals: Index
    vectors: Vectors
    locator: Locator

    def texts(self, field: int) -> Values:
        return self.vectors.texts([row[field] for row in self.rows])

    def numbers(self, field: int) -> Index:
        return self.vectors.index([row[field] or 0 for row in self.rows])

    def locate(self, row: int, field: int) -> Location:
        place = self.rows[row][-field] or self.rows[row][0]
        return self.locator(place, Slot(self.frame, field))


class Raw:
    """Each frame's rows are numbered from 1 in the order in which they begin."""

    def __init__(self, layout: Layout, locator: Locator) -> None:
        frames = range(len(layout.fields))
        self.layout = layout
        self.locator = locator
        self.counts = array("q", [1] + [0] * (len(frames) - 1))
        self.current = array("q", self.counts)  # the innermost open row, or 0
        self.first = [1 for _ in frames]  # the first row still held
        self.open_rows: list[list[tuple[int, RawRow]]] = [[] for _ in frames]
        self.open_rows[0].append((1, []))
        self.rows: list[list[RawRow]] = [[] for _ in frames]
        self.ordinals: list[list[int]] = [[] for _ in frames]
        self.sheets: list[list[Sheet]] = [[] for _ in frames]
        self.blanks = [[None] * (2 * len(fields) + 1) for fields in layout.fields]
        self.files: list[InputFile] = []

    def open(self, opening: Opening, place: object) -> None:
        frame = opening.frame
        row: RawRow = self.blanks[frame].copy()
        row[0] = place
        for field, target in opening.links:
            row[field] = self.current[target]
        ordinal = self.current[frame] = self.counts[frame] = self.counts[frame] + 1
        self.open_rows[frame].append((ordinal, row))
        self.rows[frame].append(row)
        self.ordinals[frame].append(ordinal)

    def close(self, frame: int) -> None:
        stack = self.open_rows[frame]
        stack.pop()
        self.current[frame] = stack[-1][0] if stack else 0

    def store(self, slot: Slot, value: object, place: object) -> bool:
        """False if the field already has a value."""
        row = self.open_rows[slot.frame][-1][1]
        if row[-slot.field] is not None:
            return False
        row[slot.field], row[-slot.field] = value, place
        return True

    def close_all(self) -> None:
        for frame, stack in enumerate(self.open_rows):
            while frame and stack:
                self.close(frame)

    def first_open(self, frame: int) -> int:
        stack = self.open_rows[frame]
        return stack[0][0] if stack else self.counts[frame] + 1

    def file_of(self, frame: int, ordinal: int) -> InputFile:
        files = self.files
        return files[bisect_left(files, ordinal, key=lambda file: file.after[frame])]

    def held(self) -> int:
        return sum(self.counts) - sum(self.first) + len(self.first)

    def all_sheets(self, frame: int, vectors: Vectors) -> list[Sheet]:
        if self.sheets[frame] and not self.rows[frame]:
            return self.sheets[frame]
        ordinals = vectors.index(self.ordinals[frame])
        own = RowSheet(frame, self.rows[frame], ordinals, vectors, self.locator)
        return sorted([*self.sheets[frame], own], key=lambda s: [*s.ordinals[:1]])

    def release(self, first: list[int]) -> None:
        """Forget each frame's rows before those ordinals."""
        self.first = first
        for frame, keep in enumerate(first):
            gone = bisect_left(self.ordinals[frame], keep)
            del self.rows[frame][:gone], self.ordinals[frame][:gone]
            sheets = self.sheets[frame]
            self.sheets[frame] = [each for each in sheets if each.ordinals[-1] >= keep]
        self.files = [file for file in self.files if not file.is_read]
