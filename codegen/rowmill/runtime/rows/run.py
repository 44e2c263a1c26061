"""One run over a source: inputs in, batches of tables out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from ..errors import ParseError
from ..inputs.streams import Input
from .batch import Batch, RunState
from .builders import TableBatch, TableBuilder
from .raw import InputFile, RawRows, target_of
from .vectors import Vectors


class Splitter(Protocol):
    """Turns inputs of one format into raw rows."""

    @property
    def raw(self) -> RawRows: ...

    @property
    def consumed(self) -> int:
        """The bytes that it has read, over all inputs."""
        ...

    def read(self, input: Input) -> Iterator[None]:
        """Read one input, pausing wherever rows could be delivered."""
        ...


class BatchPolicy(NamedTuple):
    size: int = 1 << 18  # bytes of input for a batch
    max_wait_bytes: float = 1 << 21  # for a value that is later than its schema says
    checks_keys: bool = False
    has_empty_tables: bool = False  # whether the first batch has every table
    may_draft_again: bool = False  # then what a wider draft would take is no reject
    builders: Mapping[str, TableBuilder] | None = None  # in place of the program's


class FlushRules:
    """Which raw rows must stay behind when the others leave.

    `links` names every link, as `table.link`. Those in `held` keep their rows for as long as
    the parent is open: the tags of an order are a list only when the order ends.
    """

    def __init__(self, links: Iterable[str] = (), held: Iterable[str] = ()) -> None:
        self.links, self.held = tuple(links), frozenset(held)

    def allow_flush(self, run: "Run") -> bool:
        return True

    def check(self, batch: Batch, ends: Mapping[str, int]) -> None:
        """Add the faults of rows that no table takes, or that came too late."""

    def releasable(self, batch: Batch, ends: Mapping[str, int]) -> dict[str, int]:
        """By raw table, the rows before the first that is open, held, or linked to."""
        raw, vectors = batch.raw, batch.vectors
        counts, before = defaultdict(int, ends), None
        while counts != before:
            before = counts.copy()
            for name in self.links:
                table, _, link = name.partition(".")
                if not raw.size(table):
                    continue
                target, released = target_of(link), raw.released[table]
                if name in self.held and counts[target] < raw.counts[target]:
                    gone = counts[target] - raw.released[target]
                    owners = vectors.shift(batch.follow(table, link), -gone)
                    for item in vectors.where(owners)[:1]:
                        counts[table] = min(counts[table], released + int(item))
                if counts[table] < raw.counts[table]:
                    ordinals = raw.numbers(table, link)
                    kept = vectors.to_list(ordinals[counts[table] - released :])
                    counts[target] = min([counts[target], *(n - 1 for n in kept if n)])
        return counts


class Run:
    """Reads inputs with a splitter, and now and then makes tables of the closed rows."""

    def __init__(
        self,
        builders: Mapping[str, TableBuilder],
        rules: FlushRules,
        splitter: Splitter,
        vectors: Vectors,
        policy: BatchPolicy,
    ) -> None:
        self.builders, self.rules = policy.builders or builders, rules
        self.policy = policy
        self.splitter, self.raw = splitter, splitter.raw
        self.raw.vectors = vectors
        self.state = RunState(policy.checks_keys)
        self.is_first_batch = True
        self.flushed_at = self.left_over = 0

    def batches(self, inputs: Iterable[Input]) -> Iterator[TableBatch]:
        for input in inputs:
            self.raw.files.append(InputFile(input, dict(self.raw.counts)))
            try:
                for _ in self.splitter.read(input):
                    if self.is_due():
                        yield from self.flush(self.raw.closed_counts())
            except ParseError:
                self.build(self.raw.closed_counts())  # a bad value may stand before it
                raise
        yield from self.build(self.raw.counts)[1]
        self.raw.rows.clear()  # or they would wait for the garbage collector

    def held_rows(self) -> int:
        return sum(self.raw.counts.values()) - sum(self.raw.released.values())

    def is_due(self) -> bool:
        # Rows that stay behind are handled again, so there must be as many new ones.
        return (
            self.splitter.consumed - self.flushed_at >= self.policy.size
            and self.held_rows() >= 2 * self.left_over
            and self.rules.allow_flush(self)
        )

    def attempt(self, batch: Batch, ends: Mapping[str, int]) -> list[TableBatch]:
        """The tables of the rows up to those ordinals that have not been delivered."""
        self.rules.check(batch, ends)
        takes_empty = self.is_first_batch and self.policy.has_empty_tables
        tables = []
        for builder in self.builders.values():
            table = builder.raw_table
            start, end = self.state.delivered[table], ends[table]
            if takes_empty or end > start:
                gone = self.raw.released[table]
                tables += builder.batches(batch, range(start - gone, end - gone))
        return tables

    def build(self, ends: Mapping[str, int]) -> tuple[Batch, list[TableBatch]]:
        batch = Batch(self.raw, self.state, self.builders)
        tables = self.attempt(batch, ends)
        if batch.faults or batch.repeated_keys:
            raise batch.first_error() from None
        return batch, tables

    def flush(self, ends: Mapping[str, int]) -> list[TableBatch]:
        """Build the tables, and forget the raw rows that nothing needs any more."""
        batch, tables = self.build(ends)
        counts = self.rules.releasable(batch, ends)
        for builder in self.builders.values():
            builder.count_released(batch, counts)
        for update in batch.updates:
            update(counts)
        self.raw.release(counts)
        self.state.delivered, self.is_first_batch = ends, False
        self.flushed_at, self.left_over = self.splitter.consumed, self.held_rows()
        return tables
