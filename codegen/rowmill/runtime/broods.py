"""Rows that are XML already, gathered for the rows that will hold them."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import reduce
from itertools import accumulate, chain, compress, groupby, islice, repeat
from operator import ne
from typing import IO, Any, TypeAlias

from .blueprint import Cells, Fold, Layer, nests_in, values_at
from .kinds import DECIMAL, EXACTLY
from .values import Form, convert_all

# Elements in a row that have one name: that name, their number, and their position.
Streak: TypeAlias = tuple[str, int, int | None]
Streaks: TypeAlias = tuple[Streak, ...]
# The streaks; a text for each element, or else for each streak; and the folds' values.
Brood: TypeAlias = tuple[Streaks, Sequence[str], tuple[Any, ...]]

LONGEST_HELD_TEXT = 8192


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
                waiting.append(enumerate(self.file.read(size).split(b"\0")))
                break
            else:
                waiting.pop()


def changes_in(values: Sequence[Any]) -> Iterator[bool]:
    """For each value but the first, whether it differs from the one before."""
    return map(ne, islice(values, 1, None), values)


def streaks_of(names: Sequence[str], spans: Sequence[slice]) -> list[Streaks]:
    if names.count(name := names[0]) == len(names):
        counts = [span.stop - span.start for span in spans]
        alike = {n: ((name, n, None),) * bool(n) for n in set(counts)}
        return list(map(alike.__getitem__, counts))
    return [
        tuple((name, len(list(same)), None) for name, same in groupby(names[span]))
        for span in spans
    ]


def exact_sum(numbers: Iterable[Any]) -> str:
    return f"{reduce(EXACTLY.add, filter(None, numbers), Decimal(0)):f}"


class Broods:
    """The rows of one table by the id of their parent, which come together."""

    def __init__(self, layer: Layer, overflow: Overflow, folds: Sequence[Fold]) -> None:
        self.layer = layer
        self.overflow = overflow
        self.folds = folds
        self.none: Brood = (
            (),
            (),
            tuple(None if f.how == "same" else "0" for f in folds),
        )
        self.found: dict[int, Brood] = {}
        self.more: dict[int, list[Brood]] = {}  # of parents that span several batches

    def add(
        self,
        parents: Sequence[int],
        cells: Cells,
        names: Sequence[str],
        texts: list[str],
    ) -> None:
        if not parents:
            return
        starts = [0, *compress(range(1, len(parents)), changes_in(parents))]
        spans = list(map(slice, starts, [*starts[1:], len(parents)]))
        owners = list(values_at(parents, starts))
        totals = zip(*(self.folded(f, cells, spans) for f in self.folds), strict=True)
        broods: list[Brood] = list(
            zip(
                self.streaks(cells, names, spans),
                map(texts.__getitem__, spans),
                totals if self.folds else repeat(()),
                strict=False,
            )
        )
        # These two may grow without bound; and a text is copied at each level above.
        has_rows = any(nests_in(self.layer.stencil))
        is_long = has_rows and max(map(len, texts)) > LONGEST_HELD_TEXT
        for index in range(len(broods)) if is_long else (0, -1):
            broods[index] = self.packed(broods[index])
        if owners[0] in self.found:
            self.more.setdefault(owners.pop(0), []).append(broods.pop(0))
        self.found.update(zip(owners, broods, strict=True))

    def streaks(
        self, cells: Cells, names: Sequence[str], spans: list[slice]
    ) -> list[Streaks]:
        positions = cells[self.layer.position] if self.layer.position else ()
        if any(positions):
            each = [(n, 1, p and int(p)) for n, p in zip(names, positions, strict=True)]
            return [tuple(each[span]) for span in spans]
        return streaks_of(names, spans)

    def folded(self, fold: Fold, cells: Cells, spans: list[slice]) -> list[Any]:
        if fold.how == "count":
            return [str(span.stop - span.start) for span in spans]
        values = cells[fold.column]
        if fold.how == "same":
            for span in spans:
                for index in compress(
                    range(span.start + 1, span.stop), changes_in(values[span])
                ):
                    raise cells.fault(
                        index, fold.column, unshared(values[index - 1 : index + 1])
                    )
            return [values[span.start] for span in spans]
        if fold.how == "counts":
            running = list(accumulate(map(int, values), initial=0))
            return [str(running[span.stop] - running[span.start]) for span in spans]
        numbers, faults = convert_all(values, Form(DECIMAL))
        for index, _ in faults:
            raise cells.fault(
                index, fold.column, f"SUM cannot add {values[index]!r:.60}"
            )
        return [exact_sum(numbers[span]) for span in spans]

    def packed(self, brood: Brood, always: bool = False) -> Brood:
        streaks, texts, totals = brood
        if len(texts) == len(streaks):
            return streaks, [self.overflow.packed([text]) for text in texts], totals
        if not always and sum(map(len, texts)) <= LONGEST_HELD_TEXT:
            return brood
        each = iter(texts)
        texts = [self.overflow.packed(islice(each, count)) for _, count, _ in streaks]
        return streaks, texts, totals

    def hand_over(self, ids: Sequence[int], parents: Cells, slot: int) -> None:
        """Give these rows their broods, and the values of the folds."""
        broods = list(map(self.found.pop, ids, repeat(self.none)))
        for id_ in self.more.keys() & ids if self.more else ():
            index = ids.index(id_)
            broods[index] = self.merged(
                [broods[index], *self.more.pop(id_)], parents, index
            )
        parents[slot] = [brood if brood[0] else None for brood in broods]
        for n, fold in enumerate(self.folds):
            parents[fold.name] = [brood[2][n] for brood in broods]

    def merged(self, parts: list[Brood], parents: Cells, index: int) -> Brood:
        if any(len(texts) < sum(s[1] for s in streaks) for streaks, texts, _ in parts):
            parts = [self.packed(part, always=True) for part in parts]
        streaks, texts, totals = zip(*parts, strict=True)
        merged = []
        for fold, values in zip(self.folds, zip(*totals, strict=True), strict=True):
            if fold.how == "same" and len(set(values)) > 1:
                raise parents.fault(
                    index, fold.column, unshared(list(dict.fromkeys(values)))
                )
            merged.append(
                values[0] if fold.how == "same" else exact_sum(map(Decimal, values))
            )
        return tuple(chain(*streaks)), list(chain(*texts)), tuple(merged)


def unshared(values: Sequence[Any]) -> str:
    return (
        f"rows share this value through `..`, but have {values[0]!r:.60} and"
        f" {values[1]!r:.60}: give the element that holds it a ROW"
    )
