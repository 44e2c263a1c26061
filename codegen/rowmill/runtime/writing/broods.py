"""Rows that are XML already, gathered for the rows that will hold them."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal, localcontext
from itertools import accumulate, chain, compress, groupby, islice, pairwise, repeat
from operator import ne, sub
from typing import IO, Any, TypeAlias

from ..conversion.value_types import DECIMAL, EXACTLY, INTEGER
from ..conversion.values import Conversion, ValueFault, convert_all
from .cells import CellKey, Cells, once_each, values_at
from .pieces import Pieces, joined_rows, joined_run, pieces_between
from .write_plan import Aggregate, TableTemplate, nests_in

# Elements in a row that have one name: that name, their number, and their position.
Streak: TypeAlias = tuple[str, int, int | None]
Streaks: TypeAlias = tuple[Streak, ...]
# The streaks; a text for each element, or else for each streak; then each fold's value.
Brood: TypeAlias = tuple[Any, ...]
# Where each of some runs of rows starts, and then where the last one stops.
Fences: TypeAlias = Sequence[int]

LONGEST_HELD_TEXT = 8192
LONG_RUN = 100  # so many rows are likely to be longer than that


class Overflow:
    """Long texts wait in a file. A marker between NULs, which XML lacks, stands for each."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.size = 0

    def clear(self) -> None:
        self.size = self.file.seek(0)

    def packed(self, texts: Iterable[str]) -> str:
        text = "".join(texts)
        if len(text) <= LONGEST_HELD_TEXT:
            return text
        start = self.size
        self.size += self.file.write(text.encode())
        return f"\0{start} {self.size - start}\0"

    def unpacked(self, text: str) -> Iterator[bytes]:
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


def fences_of(values: Sequence[Any]) -> Fences:
    return [0, *compress(range(1, len(values)), changes_in(values)), len(values)]


def run_lengths(fences: Fences) -> list[int]:
    return list(map(sub, fences[1:], fences))


def cut_at(values: Iterable[Any], fences: Fences) -> list[tuple[Any, ...]]:
    whole = tuple(values)  # whose slices are cheaper than a list's
    return [whole[start:stop] for start, stop in pairwise(fences)]


def streaks_of(names: Sequence[str], counts: Sequence[int]) -> Sequence[Streaks]:
    if names.count(name := names[0]) == len(names):
        return once_each(lambda n: ((name, n, None),) if n else (), counts)
    return [
        tuple((name, len(list(same)), None) for name, same in groupby(run))
        for run in cut_at(names, [0, *accumulate(counts)])
    ]


def exact_sum(numbers: Iterable[Any]) -> str:
    with localcontext(EXACTLY):
        return f"{sum(filter(None, numbers), Decimal(0)):f}"


class Broods:
    """The rows of one table by the id of their parent, which come together."""

    def __init__(
        self, layer: TableTemplate, overflow: Overflow, folds: Sequence[Aggregate]
    ) -> None:
        self.layer = layer
        self.overflow = overflow
        self.folds = folds
        empty_folds = (None if fold.how == "same" else "0" for fold in folds)
        self.none: Brood = (None, (), *empty_folds)
        self.has_rows = any(nests_in(layer.stencil))
        self.exact = {f.name for f in layer.inlets if f.form.kind in (INTEGER, DECIMAL)}
        self.owners: list[int] = []
        self.columns: list[list[Any]] = [[] for _ in self.none]  # of their broods
        self.more: dict[int, list[Brood]] = {}  # of parents that span several batches

    def add(
        self,
        owners: Sequence[int],
        fences: Fences,
        cells: Cells,
        names: Sequence[str],
        pieces: Pieces,
    ) -> None:
        """Each owner has a run of the rows, which may be empty."""
        counts = run_lengths(fences)
        if not all(counts):
            owners, fences = list(compress(owners, counts)), list(dict.fromkeys(fences))
            counts = list(filter(None, counts))
        streaks = self.streaks(cells, names, fences, counts)
        totals = [self.folded(fold, cells, fences, counts) for fold in self.folds]
        columns = [streaks, self.texts(pieces, fences, streaks), *totals]
        goes_on = self.owners[-1:] == [owners[0]]
        if goes_on:
            brood = tuple(column[0] for column in columns)
            self.more.setdefault(owners[0], []).append(brood)
        self.owners += owners[goes_on:]
        for held, column in zip(self.columns, columns, strict=True):
            held += column[goes_on:]

    def texts(
        self, pieces: Pieces, fences: Fences, streaks: Sequence[Streaks]
    ) -> list[Sequence[str]]:
        if fences[-1] >= LONG_RUN * len(streaks):
            return [
                self.long_run(pieces_between(pieces, start, stop), stop - start, own)
                for (start, stop), own in zip(pairwise(fences), streaks, strict=True)
            ]
        texts = joined_rows(pieces, fences[-1])
        runs: list[Sequence[str]] = [*cut_at(texts, fences)]
        # These two may grow without bound; and a text is copied at each level above.
        is_long = self.has_rows and max(map(len, texts)) > LONGEST_HELD_TEXT
        for index in range(len(runs)) if is_long else (0, -1):
            runs[index] = self.packed(streaks[index], runs[index])
        return runs

    def long_run(self, pieces: Pieces, size: int, streaks: Streaks) -> Sequence[str]:
        if len(streaks) == 1:
            text = joined_run(pieces, size)
            if len(text) > LONGEST_HELD_TEXT:
                return [self.overflow.packed([text])]
        return self.packed(streaks, joined_rows(pieces, size))

    def streaks(
        self, cells: Cells, names: Sequence[str], fences: Fences, counts: list[int]
    ) -> Sequence[Streaks]:
        positions = cells[self.layer.position] if self.layer.position else ()
        if any(positions):
            each = [(n, 1, p and int(p)) for n, p in zip(names, positions, strict=True)]
            return cut_at(each, fences)
        return streaks_of(names, counts)

    def folded(
        self, fold: Aggregate, cells: Cells, fences: Fences, counts: list[int]
    ) -> Sequence[Any]:
        if fold.how == "count":
            return once_each(str, counts)
        values = cells[fold.column]
        if fold.how == "same":
            if inside := set(fences_of(values)).difference(fences):
                index = min(inside)
                reason = unshared(values[index - 1 : index + 1])
                raise cells.fault(index, fold.column, reason)
            return values_at(values, list(fences[:-1]))
        if fold.how == "counts":
            running = [0, *accumulate(once_each(int, values))]
            return once_each(str, run_lengths(values_at(running, list(fences))))
        numbers, faults = cells.typed(fold.column), list[ValueFault]()
        if not numbers or fold.column not in self.exact:
            numbers, faults = convert_all(values, Conversion(DECIMAL))
        for index, _ in faults:
            reason = f"SUM cannot add {values[index]!r:.60}"
            raise cells.fault(index, fold.column, reason)
        return list(map(exact_sum, cut_at(numbers, fences)))

    def packed(
        self, streaks: Streaks, texts: Sequence[str], always: bool = False
    ) -> Sequence[str]:
        if len(texts) == len(streaks):
            return [self.overflow.packed([text]) for text in texts]
        if not always and sum(map(len, texts)) <= LONGEST_HELD_TEXT:
            return texts
        each = iter(texts)
        return [self.overflow.packed(islice(each, count)) for _, count, _ in streaks]

    def hand_over(self, ids: range, parents: Cells, slot: int) -> None:
        """Give these rows their broods, and the values of the folds.

        They are all the owners so far, unless the last can still gain rows.
        """
        count = len(self.owners) - any(id_ not in ids for id_ in self.owners[-1:])
        owners, self.owners = self.owners[:count], self.owners[count:]
        columns = [column[:count] for column in self.columns]
        self.columns = [column[count:] for column in self.columns]
        if owners != list(ids):
            places = dict(zip(owners, range(count), strict=True))
            order = list(map(places.get, ids, repeat(count)))
            columns = [
                list(values_at([*column, none], order))
                for column, none in zip(columns, self.none, strict=True)
            ]
        for id_ in [id_ for id_ in self.more if id_ in ids]:
            index = ids.index(id_)
            parts = [tuple(column[index] for column in columns), *self.more.pop(id_)]
            whole = self.merged(parts, parents, index)
            for column, value in zip(columns, whole, strict=True):
                column[index] = value
        keys: list[CellKey] = [slot, texts_key(slot), *(f.name for f in self.folds)]
        parents.update(zip(keys, columns, strict=True))

    def merged(self, parts: list[Brood], parents: Cells, index: int) -> Brood:
        if any(len(texts) < sum(s[1] for s in streaks) for streaks, texts, *_ in parts):
            parts = [
                (s, self.packed(s, texts, True), *rest) for s, texts, *rest in parts
            ]
        streaks, texts, *totals = zip(*parts, strict=True)
        merged = []
        for fold, values in zip(self.folds, totals, strict=True):
            if fold.how != "same":
                merged.append(exact_sum(map(Decimal, values)))
            elif len(distinct := list(dict.fromkeys(values))) > 1:
                raise parents.fault(index, fold.column, unshared(distinct))
            else:
                merged.append(values[0])
        return tuple(chain(*streaks)), list(chain(*texts)), *merged


def texts_key(slot: int) -> int:
    """Where a row has the texts of a nest, whose own slot has their streaks or null."""
    return -slot


def unshared(values: Sequence[Any]) -> str:
    return (
        f"rows share this value through `..`, but have {values[0]!r:.60} and"
        f" {values[1]!r:.60}: give the element that holds it a ROW"
    )
