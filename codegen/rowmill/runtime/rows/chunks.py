"""Raw rows that come a column at a time, from lanes, merged with those from a machine."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from ..errors import ParseError
from .raw import DOCUMENT, ORDINAL, Location, Problem, RawRows, target_of
from .vectors import Index, Values

MOST_UNMAPPED_PATHS = 200
OTHER_PATHS = "further paths"


class Unmapped(Problem):
    """Under UNMAPPED="warn", what no column takes. Its reason is the end of its path."""


class Slot(NamedTuple):
    """A field of a raw table."""

    table: str
    field: str


def slot_of(name: str) -> Slot:
    """From `table.field`."""
    table, _, field = name.partition(".")
    return Slot(table, field)


class Opening(NamedTuple):
    """A new row of a raw table, with the links that it gets."""

    table: str
    links: tuple[str, ...] = ()


class Chunk(Protocol):
    """Some rows of one raw table, in order."""

    @property
    def ordinals(self) -> Index: ...

    def texts(self, field: str) -> Values: ...

    def numbers(self, field: str) -> Index: ...

    def locate(self, row: int, field: str) -> Location: ...


class MachineChunk(NamedTuple):
    """The rows of one raw table that were made a value at a time."""

    raw: RawRows
    table: str
    ordinals: Index

    def texts(self, field: str) -> Values:
        return RawRows.texts(self.raw, self.table, field)

    def numbers(self, field: str) -> Index:
        return RawRows.numbers(self.raw, self.table, field)

    def locate(self, row: int, field: str) -> Location:
        return RawRows.locate(self.raw, self.table, row, field)


class Merged(NamedTuple):
    """A raw table's held rows: these pieces of its chunks, joined and put in that order."""

    chunks: list[Chunk]
    pieces: list[tuple[int, range]]  # the number of a chunk, and rows of it
    order: Index


def end_of_span(ordinals: Index, start: int) -> int:
    """The place after the consecutive ordinals that begin at `start`."""
    places = range(len(ordinals))
    return bisect_right(
        places, ordinals[start] - start, start, key=lambda n: ordinals[n] - n
    )


def pieces_in_order(
    chunks: list[Chunk], first: int, most: int
) -> list[tuple[int, range]]:
    """The spans of consecutive rows from that ordinal on; none, if there are too many."""
    spans: list[tuple[int, int, range]] = []
    for number, chunk in enumerate(chunks):
        start = bisect_left(chunk.ordinals, first)
        while start < len(chunk.ordinals):
            if len(spans) >= most:
                return []
            stop = end_of_span(chunk.ordinals, start)
            spans.append((chunk.ordinals[start], number, range(start, stop)))
            start = stop
    return [(number, rows) for _, number, rows in sorted(spans)]


class ChunkedRows(RawRows):
    """Raw rows to which lanes add chunks, and in which bad records can be set aside.

    A lane adds to `counts` as it takes rows, so the ordinals of all chunks and of the
    machine's own rows fit together without gaps. It gives the chunks in `hand_over`.
    """

    def __init__(self, locate_place: Callable[[Any, str], Location]) -> None:
        super().__init__(locate_place)
        self.chunks: dict[str, list[Chunk]] = defaultdict(list)
        self.hand_over: Callable[[], None] = lambda: None
        self.merged: dict[tuple[str, int], Merged] = {}  # by raw table and its count
        self.links: dict[tuple[str, int, str], Index] = {}
        # Set where a bad record is set aside instead of ending the run.
        self.on_fault: Callable[[ParseError, Any], None] | None = None
        self.unmapped: Counter[str] = Counter()  # by path
        self.survives_malformed = False  # malformed XML in a record costs only that
        # Puts back the characters that a column's texts have stand-ins for.
        self.restored: Callable[[Values], Values] = lambda texts: texts

    def count_unmapped(self, path: str, count: int = 1) -> None:
        if path not in self.unmapped and len(self.unmapped) >= MOST_UNMAPPED_PATHS:
            path = OTHER_PATHS
        self.unmapped[path if len(path) < 500 else f"{path[:500]}..."] += count

    def open_linked(self, opening: Opening) -> None:
        links = {link: self.current(target_of(link)) for link in opening.links}
        self.open(opening.table, links)

    def refuse(self, problem: Problem, field: str = "") -> None:
        if isinstance(problem, Unmapped):
            path = self.locate_place(self.place, "").path
            return self.count_unmapped(path + problem.reason)
        is_survived = self.survives_malformed and problem.reason.startswith("malformed")
        is_fatal = problem.is_fatal and not is_survived
        if is_fatal or not (self.on_fault and self.record):
            return super().refuse(problem, field)
        location = self.locate_place(self.place, field)
        self.on_fault(location.error(problem.reason, problem.remedy), self.record)

    def close_all(self) -> None:
        self.innermost = {DOCUMENT: self.innermost[DOCUMENT]}
        self.record = None

    def merge(self, table: str) -> Merged | None:
        """None where the machine made all the held rows."""
        vectors, size = self.vectors, self.size(table)
        if len(self.rows[table]) == size:
            return None
        if (key := (table, size)) not in self.merged:
            self.hand_over()
            chunks, first = self.chunks[table], self.released[table] + 1
            if own := [row[ORDINAL] for row in self.rows[table]]:
                chunks = [*chunks, MachineChunk(self, table, vectors.index(own))]
            pieces = pieces_in_order(chunks, first, most=len(chunks) + size // 64)
            order: Index = range(size)
            if not pieces:
                pieces = [(n, range(len(c.ordinals))) for n, c in enumerate(chunks)]
                ordinals = vectors.concatenate_indexes([c.ordinals for c in chunks])
                order = vectors.inverse(vectors.shift(ordinals, -first), size)
            self.merged[key] = Merged(chunks, pieces, order)
        return self.merged[key]

    def texts(self, table: str, field: str) -> Values:
        if not (merged := self.merge(table)):
            return self.restored(super().texts(table, field))
        vectors = self.vectors
        columns = [chunk.texts(field) for chunk in merged.chunks]
        whole = vectors.splice(columns, merged.pieces)
        return self.restored(vectors.take(whole, merged.order))

    def numbers(self, table: str, field: str) -> Index:
        if not (merged := self.merge(table)):
            return super().numbers(table, field)
        if (key := (table, self.size(table), field)) not in self.links:
            vectors = self.vectors
            columns = [chunk.numbers(field) for chunk in merged.chunks]
            parts = [vectors.pick(columns[n], rows) for n, rows in merged.pieces]
            whole = vectors.concatenate_indexes(parts)
            self.links[key] = vectors.pick(whole, merged.order)
        return self.links[key]

    def locate(self, table: str, row: int, field: str) -> Location:
        if not (merged := self.merge(table)):
            return super().locate(table, row, field)
        row = int(merged.order[row])
        for number, rows in merged.pieces:
            if row < len(rows):
                return merged.chunks[number].locate(rows[row], field)
            row -= len(rows)
        raise IndexError(row)

    def release(self, counts: Mapping[str, int]) -> None:
        self.hand_over()
        super().release(counts)
        self.merged, self.links = {}, {}
        for table, chunks in self.chunks.items():
            chunks[:] = [each for each in chunks if each.ordinals[-1] > counts[table]]
