"""Rows that must wait for a value of an open row around them, and rows that nothing takes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from .batch import Batch, Route, RowFault
from .chunks import ChunkedRows
from .raw import ORDINAL, OUTER, RawRows
from .run import FlushRules, Run

TOO_LATE = (
    "this value stands far later than the schema allows, after rows that needed it"
    " had been delivered without it; move it before them"
)
UNCLAIMED = 'it passes no predicate, so no column takes it, and UNMAPPED is "error"'


class Awaited(NamedTuple):
    """What other rows need of a row that is still open."""

    fields: tuple[str, ...] = ()
    links: tuple[str, ...] = ()  # of the rows that it may yet gain, as `table.link`


class MissingAtFlush(NamedTuple):
    """What an open row still lacked when rows that depend on it left."""

    fields: list[str]
    counts: dict[str, int]  # by link, the rows that its raw table had then


def refuse_unclaimed(batch: Batch, table: str, rows: list[int]) -> None:
    batch.faults.append([RowFault(table, row, "", UNCLAIMED) for row in rows])


def count_unclaimed(batch: Batch, table: str, rows: list[int]) -> None:
    raw, notes, key = batch.raw, batch.state.notes, ("unclaimed", table)
    if key not in notes:  # a lane is slow to find a row, so one gives the path for all
        notes[key] = raw.locate(table, rows[0], "").path, -1, 0
    path, start, counted = notes[key]
    # After a fault the same rows are built again, and must not count twice.
    is_again = start == raw.released[table]
    assert isinstance(raw, ChunkedRows)
    raw.count_unmapped(path, len(rows) - counted if is_again else len(rows))
    notes[key] = path, raw.released[table], len(rows)


class WaitingRules(FlushRules):
    """Flush rules under which rows may have to wait.

    `late` has, by raw table, what may stand after the rows that need it: they wait until
    that row closes or has it all. `early` has what the schema puts before them: they wait
    only for a while, and if the value comes after all, that is an error. The rows of a
    raw table in `claims` that pass none of its routes are unmapped, and go to `unclaimed`.
    """

    def __init__(
        self,
        links: Iterable[str] = (),
        held: Iterable[str] = (),
        late: Mapping[str, Awaited] | None = None,
        early: Mapping[str, Awaited] | None = None,
        claims: Mapping[str, tuple[Route, ...]] | None = None,
        unclaimed: Callable[[Batch, str, list[int]], None] = refuse_unclaimed,
    ) -> None:
        super().__init__(links, held)
        self.late = late or {}
        self.early = early or {}
        self.claims = claims or {}
        self.unclaimed = unclaimed

    def allow_flush(self, run: Run) -> bool:
        if any(lacking(run.raw, self.late)):
            return False
        notes, consumed = run.state.notes, run.splitter.consumed
        missing = dict(lacking(run.raw, self.early))
        since = {row: notes.get("waiting", {}).get(row, consumed) for row in missing}
        notes["waiting"] = since
        if any(
            consumed - start < run.policy.max_wait_bytes for start in since.values()
        ):
            return False
        notes["missing"] = missing | notes.get("missing", {})
        return True

    def check(self, batch: Batch, ends: Mapping[str, int]) -> None:
        for (table, ordinal), missing in batch.state.notes.get("missing", {}).items():
            for fault in late_arrivals(batch, table, ordinal, missing):
                if batch.standing(fault.table)[fault.row] >= 0:
                    batch.faults.append([fault])

        def forget_closed_rows(_: object) -> None:
            notes = batch.state.notes
            rows = notes.get("missing", {}).items()
            notes["missing"] = {(t, n): m for (t, n), m in rows if n > ends[t]}

        batch.updates.append(forget_closed_rows)
        if self.claims:
            self.check_claims(batch, self.releasable(batch, ends))

    def check_claims(self, batch: Batch, counts: Mapping[str, int]) -> None:
        """Find the rows that are about to be forgotten, and that passed no route."""
        vectors = batch.vectors
        for table, routes in self.claims.items():
            leaving = range(counts[table] - batch.raw.released[table])
            rows = vectors.where(vectors.pick(batch.standing(table), leaving))
            owners = vectors.pick(batch.follow_any(table, routes), rows)
            if len(vectors.where(owners)) < len(rows):
                left = (int(rows[n]) for n, owner in enumerate(owners) if owner < 0)
                self.unclaimed(batch, table, list(left))


def lacking(
    raw: RawRows, awaited: Mapping[str, Awaited]
) -> Iterator[tuple[tuple[str, int], MissingAtFlush]]:
    """Each open row that may yet gain something awaited, by raw table and ordinal."""
    for table, (fields, links) in awaited.items():
        row = raw.innermost.get(table)
        while row:
            absent = [field for field in fields if field not in row]
            if absent or links:
                counts = {link: raw.counts[link.partition(".")[0]] for link in links}
                yield (table, row[ORDINAL]), MissingAtFlush(absent, counts)
            row = row[OUTER]


def late_arrivals(
    batch: Batch, table: str, ordinal: int, missing: MissingAtFlush
) -> Iterator[RowFault]:
    raw, vectors = batch.raw, batch.vectors
    row = ordinal - 1 - raw.released[table]
    own = next(each for each in raw.rows[table] if each[ORDINAL] == ordinal)
    for field in missing.fields:
        if own.get(field) is not None:
            yield RowFault(table, row, field, TOO_LATE)
    for name, count in missing.counts.items():
        items, _, link = name.partition(".")
        start = count - raw.released[items]
        if row in (owners := vectors.to_list(batch.follow(items, link)[start:])):
            yield RowFault(items, start + owners.index(row), "", TOO_LATE)
