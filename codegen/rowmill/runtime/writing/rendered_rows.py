"""Rows that are XML already, gathered for the rows that will hold them."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal, localcontext
from itertools import accumulate, chain, compress, groupby, islice, pairwise, repeat
from operator import ne, sub
from typing import IO, Any, TypeAlias

from ..conversion.value_types import DECIMAL, EXACTLY, INTEGER
from ..conversion.values import Conversion, ValueFault, convert_all
from .cells import CellKey, Cells, map_distinct, values_at
from .pieces import Pieces, joined_rows, joined_run, pieces_between
from .write_plan import Aggregate, TableTemplate, table_slots_in

# Elements in a row that have one name: that name, their number, and their position.
NameRun: TypeAlias = tuple[str, int, int | None]
NameRuns: TypeAlias = tuple[NameRun, ...]
# The streaks; a text for each element, or else for each streak; then each fold's value.
ParentEntry: TypeAlias = tuple[Any, ...]
# Where each of some runs of rows starts, and then where the last one stops.
GroupBounds: TypeAlias = Sequence[int]

LONGEST_HELD_TEXT = 8192
LARGE_GROUP = 100  # so many rows are likely to be longer than that


class TextSpill:
    """Long texts wait in a file. A marker between NULs, which XML lacks, stands for each."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.size = 0

    def clear(self) -> None:
        self.size = self.file.seek(0)

    def spilled(self, texts: Iterable[str]) -> str:
        text = "".join(texts)
        if len(text) <= LONGEST_HELD_TEXT:
            return text
        start = self.size
        self.size += self.file.write(text.encode())
        return f"\0{start} {self.size - start}\0"

    def expanded(self, text: str) -> Iterator[bytes]:
        """As UTF-8, in pieces. Markers may nest to any depth."""
        waiting = [enumerate(text.encode().split(b"\0"))]
        while waiting:
            for index, piece in waiting[-1]:
                if index % 2 == 0:
                    yield piece
                    continue
                start, size = map(int, piece.split())
                self.file.seek(start)
                data = self.file.read(size)
                waiting.append(enumerate(data.split(b"\0") if 0 in data else [data]))
                break
            else:
                waiting.pop()


def changes_in(values: Sequence[Any]) -> Iterator[bool]:
    """For each value but the first, whether it differs from the one before."""
    return map(ne, islice(values, 1, None), values)


def bounds_of(values: Sequence[Any]) -> GroupBounds:
    return [0, *compress(range(1, len(values)), changes_in(values)), len(values)]


def group_sizes(bounds: GroupBounds) -> list[int]:
    return list(map(sub, bounds[1:], bounds))


def cut_at(values: Iterable[Any], bounds: GroupBounds) -> list[tuple[Any, ...]]:
    whole = tuple(values)  # whose slices are cheaper than a list's
    return [whole[start:stop] for start, stop in pairwise(bounds)]


def name_runs_of(names: Sequence[str], counts: Sequence[int]) -> Sequence[NameRuns]:
    if names.count(name := names[0]) == len(names):
        return map_distinct(lambda n: ((name, n, None),) if n else (), counts)
    return [
        tuple((name, len(list(same)), None) for name, same in groupby(run))
        for run in cut_at(names, [0, *accumulate(counts)])
    ]


def exact_sum(numbers: Iterable[Any]) -> str:
    with localcontext(EXACTLY):
        return f"{sum(filter(None, numbers), Decimal(0)):f}"


class RenderedRows:
    """The rows of one table by the id of their parent, which come together."""

    def __init__(
        self, table: TableTemplate, spill: TextSpill, aggregates: Sequence[Aggregate]
    ) -> None:
        self.table = table
        self.spill = spill
        self.aggregates = aggregates
        empty = (None if aggregate.how == "same" else "0" for aggregate in aggregates)
        self.no_rows: ParentEntry = (None, (), *empty)
        self.has_child_tables = any(table_slots_in(table.template))
        self.exact = {
            f.name for f in table.inputs if f.conversion.kind in (INTEGER, DECIMAL)
        }
        self.parent_ids: list[int] = []
        self.columns: list[list[Any]] = [[] for _ in self.no_rows]  # of their broods
        self.continued: dict[int, list[ParentEntry]] = (
            {}
        )  # of parents that span several batches

    def add(
        self,
        parent_ids: Sequence[int],
        bounds: GroupBounds,
        cells: Cells,
        names: Sequence[str],
        pieces: Pieces,
    ) -> None:
        """Each owner has a run of the rows, which may be empty."""
        counts = group_sizes(bounds)
        if not all(counts):
            parent_ids, bounds = list(compress(parent_ids, counts)), list(
                dict.fromkeys(bounds)
            )
            counts = list(filter(None, counts))
        name_runs = self.name_runs(cells, names, bounds, counts)
        totals = [
            self.aggregated(aggregate, cells, bounds, counts)
            for aggregate in self.aggregates
        ]
        columns = [name_runs, self.texts(pieces, bounds, name_runs), *totals]
        continues = self.parent_ids[-1:] == [parent_ids[0]]
        if continues:
            entry = tuple(column[0] for column in columns)
            self.continued.setdefault(parent_ids[0], []).append(entry)
        self.parent_ids += parent_ids[continues:]
        for held, column in zip(self.columns, columns, strict=True):
            held += column[continues:]

    def texts(
        self, pieces: Pieces, bounds: GroupBounds, name_runs: Sequence[NameRuns]
    ) -> list[Sequence[str]]:
        if bounds[-1] >= LARGE_GROUP * len(name_runs):
            return [
                self.large_group(pieces_between(pieces, start, stop), stop - start, own)
                for (start, stop), own in zip(pairwise(bounds), name_runs, strict=True)
            ]
        texts = joined_rows(pieces, bounds[-1])
        runs: list[Sequence[str]] = [*cut_at(texts, bounds)]
        # These two may grow without bound; and a text is copied at each level above.
        is_long = self.has_child_tables and max(map(len, texts)) > LONGEST_HELD_TEXT
        for index in range(len(runs)) if is_long else (0, -1):
            runs[index] = self.spilled(name_runs[index], runs[index])
        return runs

    def large_group(
        self, pieces: Pieces, size: int, name_runs: NameRuns
    ) -> Sequence[str]:
        if len(name_runs) == 1:
            text = joined_run(pieces, size)
            if len(text) > LONGEST_HELD_TEXT:
                return [self.spill.spilled([text])]
        return self.spilled(name_runs, joined_rows(pieces, size))

    def name_runs(
        self, cells: Cells, names: Sequence[str], bounds: GroupBounds, counts: list[int]
    ) -> Sequence[NameRuns]:
        positions = cells[self.table.position] if self.table.position else ()
        if any(positions):
            each = [(n, 1, p and int(p)) for n, p in zip(names, positions, strict=True)]
            return cut_at(each, bounds)
        return name_runs_of(names, counts)

    def aggregated(
        self, aggregate: Aggregate, cells: Cells, bounds: GroupBounds, counts: list[int]
    ) -> Sequence[Any]:
        if aggregate.how == "count":
            return map_distinct(str, counts)
        values = cells[aggregate.column]
        if aggregate.how == "same":
            if inside := set(bounds_of(values)).difference(bounds):
                index = min(inside)
                reason = disagreement(values[index - 1 : index + 1])
                raise cells.fault(index, aggregate.column, reason)
            return values_at(values, list(bounds[:-1]))
        if aggregate.how == "counts":
            running = [0, *accumulate(map_distinct(int, values))]
            return map_distinct(str, group_sizes(values_at(running, list(bounds))))
        numbers, faults = cells.typed(aggregate.column), list[ValueFault]()
        if not numbers or aggregate.column not in self.exact:
            numbers, faults = convert_all(values, Conversion(DECIMAL))
        for index, _ in faults:
            reason = f"SUM cannot add {values[index]!r:.60}"
            raise cells.fault(index, aggregate.column, reason)
        return list(map(exact_sum, cut_at(numbers, bounds)))

    def spilled(
        self, name_runs: NameRuns, texts: Sequence[str], always: bool = False
    ) -> Sequence[str]:
        if len(texts) == len(name_runs):
            return [self.spill.spilled([text]) for text in texts]
        if not always and sum(map(len, texts)) <= LONGEST_HELD_TEXT:
            return texts
        each = iter(texts)
        return [self.spill.spilled(islice(each, count)) for _, count, _ in name_runs]

    def attach_to(self, ids: range, parent_rows: Cells, key: int) -> None:
        """Give these rows their broods, and the values of the folds.

        They are all the owners so far, unless the last can still gain rows.
        """
        count = len(self.parent_ids) - any(
            id_ not in ids for id_ in self.parent_ids[-1:]
        )
        parent_ids, self.parent_ids = self.parent_ids[:count], self.parent_ids[count:]
        columns = [column[:count] for column in self.columns]
        self.columns = [column[count:] for column in self.columns]
        if parent_ids != list(ids):
            places = dict(zip(parent_ids, range(count), strict=True))
            order = list(map(places.get, ids, repeat(count)))
            columns = [
                list(values_at([*column, no_rows], order))
                for column, no_rows in zip(columns, self.no_rows, strict=True)
            ]
        for id_ in [id_ for id_ in self.continued if id_ in ids]:
            index = ids.index(id_)
            parts = [
                tuple(column[index] for column in columns),
                *self.continued.pop(id_),
            ]
            whole = self.merged(parts, parent_rows, index)
            for column, value in zip(columns, whole, strict=True):
                column[index] = value
        keys: list[CellKey] = [key, texts_key(key), *(f.name for f in self.aggregates)]
        parent_rows.update(zip(keys, columns, strict=True))

    def merged(
        self, parts: list[ParentEntry], parent_rows: Cells, index: int
    ) -> ParentEntry:
        if any(
            len(texts) < sum(s[1] for s in name_runs) for name_runs, texts, *_ in parts
        ):
            parts = [
                (s, self.spilled(s, texts, True), *rest) for s, texts, *rest in parts
            ]
        name_runs, texts, *totals = zip(*parts, strict=True)
        merged = []
        for aggregate, values in zip(self.aggregates, totals, strict=True):
            if aggregate.how != "same":
                merged.append(exact_sum(map(Decimal, values)))
            elif len(distinct := list(dict.fromkeys(values))) > 1:
                raise parent_rows.fault(index, aggregate.column, disagreement(distinct))
            else:
                merged.append(values[0])
        return tuple(chain(*name_runs)), list(chain(*texts)), *merged


def texts_key(key: int) -> int:
    """Where a row has the texts of a nest, whose own slot has their streaks or null."""
    return -key


def disagreement(values: Sequence[Any]) -> str:
    return (
        f"rows share this value through `..`, but have {values[0]!r:.60} and"
        f" {values[1]!r:.60}: give the element that holds it a ROW"
    )
