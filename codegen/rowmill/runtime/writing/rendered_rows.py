"""Rows that are XML text already, and wait for their parent rows to be rendered."""

from collections.abc import Iterable, Sequence
from decimal import Decimal, localcontext
from itertools import accumulate, chain, compress, groupby, islice, pairwise, repeat
from typing import Any, TypeAlias

from ..conversion.value_types import DECIMAL, EXACTLY
from ..conversion.values import Conversion, ValueFault, convert_all
from .cells import (
    CellKey,
    Cells,
    GroupBounds,
    bounds_of,
    cut_at,
    group_sizes,
    map_distinct,
    values_at,
)
from .pieces import Pieces, joined_rows, joined_run, pieces_between
from .scratch import LONGEST_HELD_TEXT, TextSpill
from .write_plan import Aggregate, TableTemplate, table_slots_in

# Consecutive elements of one name: the name, their number, and their position, if given.
# It is a plain tuple because there may be one for every row.
NameRun: TypeAlias = tuple[str, int, int | None]
NameRuns: TypeAlias = tuple[NameRun, ...]
# What one parent has of a child table: the name runs; a text for each element, or else
# for each run; then the value of each aggregate.
ParentEntry: TypeAlias = tuple[Any, ...]

LARGE_GROUP = 100  # so many rows are likely to be longer than LONGEST_HELD_TEXT


def name_runs_of(names: Sequence[str], counts: Sequence[int]) -> Sequence[NameRuns]:
    """The name runs of each group, from the names of all rows and the groups' sizes."""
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
    """The rendered rows of one table, with an entry for each parent.

    Parents come in order, and the rows of each come together. For `lines`, the entry of
    an order with two lines is `((("line", 2, None),), [first_text, second_text])`.
    """

    def __init__(
        self, table: TableTemplate, spill: TextSpill, aggregates: Sequence[Aggregate]
    ) -> None:
        self.table = table
        self.spill = spill
        self.aggregates = aggregates
        empty = (None if aggregate.how == "same" else "0" for aggregate in aggregates)
        self.no_rows: ParentEntry = (None, (), *empty)
        self.has_child_tables = any(table_slots_in(table.template))
        self.exact = {c.name for c in table.inputs if c.is_exact_number}
        self.parent_ids: list[int] = []
        # The entries of those parents, by field.
        self.columns: list[list[Any]] = [[] for _ in self.no_rows]
        # Further entries of the parents whose rows span several batches.
        self.continued: dict[int, list[ParentEntry]] = {}

    def add(
        self,
        parent_ids: Sequence[int],
        bounds: GroupBounds,
        cells: Cells,
        names: Sequence[str],
        pieces: Pieces,
    ) -> None:
        """Add rendered rows. `bounds` gives each parent its group, which may be empty."""
        counts = group_sizes(bounds)
        if not all(counts):
            parent_ids = list(compress(parent_ids, counts))
            bounds = list(dict.fromkeys(bounds))
            counts = list(filter(None, counts))
        name_runs = self.name_runs(cells, names, bounds, counts)
        totals = [self.aggregated(a, cells, bounds, counts) for a in self.aggregates]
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
        # The first and last groups may go on in other batches, so are spilled if long.
        # So are all, if one row is long, lest each level above copy its text.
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
        """The value of an aggregate for each group."""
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
        """The texts; if they are long, or `always`, as one spilled text for each run."""
        if len(texts) == len(name_runs):
            return [self.spill.spilled([text]) for text in texts]
        if not always and sum(map(len, texts)) <= LONGEST_HELD_TEXT:
            return texts
        each = iter(texts)
        return [self.spill.spilled(islice(each, count)) for _, count, _ in name_runs]

    def attach_to(self, ids: range, parent_rows: Cells, key: int) -> None:
        """Move the entries of the parents `ids` into their rows, as further columns.

        `key` is the id of the slot. Only the last parent so far can be outside `ids`.
        """
        is_last_open = any(id_ not in ids for id_ in self.parent_ids[-1:])
        count = len(self.parent_ids) - is_last_open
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
            first = tuple(column[index] for column in columns)
            whole = self.merged([first, *self.continued.pop(id_)], parent_rows, index)
            for column, value in zip(columns, whole, strict=True):
                column[index] = value
        keys: list[CellKey] = [key, texts_key(key), *(f.name for f in self.aggregates)]
        parent_rows.update(zip(keys, columns, strict=True))

    def merged(self, parts: list[ParentEntry], parents: Cells, row: int) -> ParentEntry:
        """One entry from the several that a parent got in different batches."""
        name_runs, texts, *totals = zip(*parts, strict=True)
        if sum(map(len, texts)) < sum(times for _, times, _ in chain(*name_runs)):
            # Some have a text for each run, so all must.
            texts = tuple(map(self.spilled, name_runs, texts, repeat(True)))
        merged = []
        for aggregate, values in zip(self.aggregates, totals, strict=True):
            if aggregate.how != "same":
                merged.append(exact_sum(map(Decimal, values)))
            elif len(distinct := list(dict.fromkeys(values))) > 1:
                raise parents.fault(row, aggregate.column, disagreement(distinct))
            else:
                merged.append(values[0])
        return tuple(chain(*name_runs)), list(chain(*texts)), *merged


def texts_key(key: int) -> int:
    """The cell key of a slot's texts. The slot's own key has the name runs, or null."""
    return -key


def disagreement(values: Sequence[Any]) -> str:
    return (
        f"rows share this value through `..`, but have {values[0]!r:.60} and"
        f" {values[1]!r:.60}: give the element that holds it a ROW"
    )
