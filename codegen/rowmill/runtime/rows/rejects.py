"""A run that sets bad records, or whole files, aside and goes on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import TypeAlias

from ..errors import ParseError, Remedy
from ..inputs.streams import Input
from ..options import Reject
from ..xml.stand_ins import readable_reason, without_stand_ins
from .batch import Batch, RowFault, RunState
from .builders import TableBatch, TableBuilder
from .chunks import ChunkedRows
from .raw import DOCUMENT, InputFile
from .run import BatchPolicy, FlushRules, Run, Splitter
from .spool import Spool
from .vectors import Index, Vectors

Counts: TypeAlias = Mapping[str, int]  # of rows, by raw table


class Record:
    """What is set aside as one: a span of the input, and the raw rows that begin in it."""

    def __init__(self, counts: Counts, start: int) -> None:
        self.before = self.after = counts
        self.start = start  # in the input
        self.text: memoryview | None = None
        # A lane makes the record anew for each fault in it. An entity may hold several.
        self.identity = start, sum(counts.values())

    def reject(self, error: ParseError) -> Reject:
        text = (
            None if self.text is None else str(self.text, "utf-8", "backslashreplace")
        )
        text = text and without_stand_ins(text)
        reason = readable_reason(error.reason_and_hint)
        return Reject(error.source, error.line, error.path, reason, text)


class FileFaults:
    """What is to be set aside of one input."""

    def __init__(self, before: Counts, counts: Counts) -> None:
        self.whole = Record(before, 0)
        self.whole.after = counts  # which go on counting until the input ends
        self.is_read = False
        self.error: ParseError | None = None  # that costs the whole input
        self.records: dict[tuple[int, int], tuple[Record, ParseError]] = {}

    def set_aside(self) -> list[Record]:
        return [self.whole] if self.error else [r for r, _ in self.records.values()]

    def rejects(self) -> list[Reject]:
        """Those that have not been given yet."""
        if self.error:
            return [self.whole.reject(self.error)] if self.is_read else []
        found, self.records = self.records, {}
        return [record.reject(error) for _, (record, error) in sorted(found.items())]


class PartialBatch(Batch):
    """A batch without the rows of some records."""

    set_aside: list[Record]

    def standing(self, table: str) -> Index:
        if not self.set_aside:
            return super().standing(table)
        if (key := ("standing", table)) not in self.notes:
            rows, gone = list(range(self.raw.size(table))), self.raw.released[table]
            for record in self.set_aside:
                start = max(0, record.before.get(table, 0) - gone)
                stop = max(0, record.after.get(table, 0) - gone)
                rows[start:stop] = [-1] * (stop - start)
            self.notes[key] = self.vectors.index(rows)
        standing: Index = self.notes[key]
        return standing


def checkpoint(state: RunState) -> Callable[[], None]:
    """A function that makes the state forget all rows that leave from now on."""
    from copy import deepcopy

    serials, notes = state.serials.copy(), deepcopy(state.notes)
    key_counts = {name: keys.key_count() for name, keys in state.keys.items()}

    def restore() -> None:
        state.serials, state.notes = serials, notes
        for name, keys in state.keys.items():
            keys.truncate(key_counts.get(name, 0))

    return restore


class RejectingRun(Run):
    """Gives each bad record to `on_reject`; under `reject_files`, each bad input.

    A fault outside any record costs its whole input, and may stand in the last byte. So the
    batches of an input wait in a temporary file until its end.
    """

    raw: ChunkedRows

    def __init__(
        self,
        builders: Mapping[str, TableBuilder],
        rules: FlushRules,
        splitter: Splitter,
        vectors: Vectors,
        policy: BatchPolicy,
        on_reject: Callable[[Reject], object],
        reject_files: bool,
    ) -> None:
        super().__init__(builders, rules, splitter, vectors, policy)
        self.on_reject = on_reject
        self.files: list[FileFaults] = []  # one for each of `raw.files`
        if not reject_files:
            self.raw.on_fault = self.reject

    def batches(self, inputs: Iterable[Input]) -> Iterator[TableBatch]:
        for event in self.events(inputs):
            if isinstance(event, Reject):
                self.on_reject(event)
            else:
                yield event

    def events(self, inputs: Iterable[Input]) -> Iterator[TableBatch | Reject]:
        for input in inputs:
            before = defaultdict(int, self.raw.counts)
            self.raw.files.append(InputFile(input, before))
            self.files.append(FileFaults(before, self.raw.counts))
            yield from self.read(input, self.files[-1])
            if self.is_due():
                yield from self.flush_with_rejects(self.raw.closed_counts())
        yield from self.flush_with_rejects(self.raw.closed_counts())

    def read(self, input: Input, file: FileFaults) -> Iterator[TableBatch | Reject]:
        spool = restore = None
        with ExitStack() as cleanup:
            try:
                for _ in self.splitter.read(input):
                    if self.raw.record is None and self.is_due():
                        if spool is None:
                            yield from self.flush_earlier_inputs(file)
                            restore = checkpoint(self.state)
                            spool = cleanup.enter_context(Spool(self.raw.vectors))
                        spool.add(self.flush_with_rejects(self.raw.closed_counts()))
                    if file.error:
                        break
            except ParseError as error:
                self.reject(error, None)
            self.raw.close_all()
            file.whole.after, file.is_read = dict(self.raw.counts), True
            if spool is not None and restore is not None:
                last = self.flush_with_rejects(self.raw.closed_counts())
                if file.error:
                    restore()
                else:
                    yield from spool
                yield from last

    def flush_earlier_inputs(self, file: FileFaults) -> list[TableBatch | Reject]:
        ends = defaultdict(int, file.whole.before) | {DOCUMENT: 0}
        return self.flush_with_rejects(ends, held_back=file)

    def flush_with_rejects(
        self, ends: Counts, held_back: FileFaults | None = None
    ) -> list[TableBatch | Reject]:
        tables = self.flush(ends)
        rejects = [r for f in self.files if f is not held_back for r in f.rejects()]
        self.files = [file for file in self.files[-1:] if not file.is_read]
        self.raw.files = self.raw.files[: len(self.files)]
        return [*tables, *rejects]

    def reject(
        self, error: ParseError, record: Record | None, file: FileFaults | None = None
    ) -> None:
        if error.remedy == "widen" and self.policy.may_draft_again:
            raise error
        file = file or self.files[-1]
        if record and self.raw.on_fault:
            file.records.setdefault(record.identity, (record, error))
        else:
            file.error = file.error or error

    def build(self, ends: Counts) -> tuple[Batch, list[TableBatch]]:
        """Try again without what the faults stand in, until there are none."""
        while True:
            batch = PartialBatch(self.raw, self.state, self.builders)
            batch.set_aside = [r for file in self.files for r in file.set_aside()]
            tables = self.attempt(batch, ends)
            # A key repeats only that of a record which is not set aside itself.
            if not (faults := batch.faults or batch.repeated_keys):
                return batch, tables
            located = [each for column in faults for each in self.located(column)]
            for number, error, record in sorted(
                located, key=lambda f: (f[0], f[1].line)
            ):
                self.reject(error, record, self.files[number])

    def located(
        self, faults: list[RowFault]
    ) -> Iterator[tuple[int, ParseError, Record | None]]:
        """The first fault of each record or lost input, as locating one is slow."""
        lost = None
        known: dict[tuple[str, Remedy], range] = {}  # the last record's ordinals
        for table, row, field, reason, remedy in faults:
            ordinal = self.raw.released[table] + row + 1
            if ordinal in known.get((table, remedy), ()):
                continue
            if (number := self.raw.file_number(table, row)) != lost:
                location = self.raw.locate(table, row, field)
                yield number, location.error(reason, remedy), location.record
                if self.raw.on_fault and location.record:
                    last = location.record.after.get(table, 0)
                    known[table, remedy] = range(ordinal, last + 1)
                else:
                    lost = number
