"""One run over a source: inputs in, batches and rejects out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import NamedTuple, Protocol

from ..errors import ParseError, Remedy
from ..inputs.streams import Input
from ..options import Options, Reject
from .assembly import Assembly, Batch, Ledger
from .mapping import Needs, Recipe
from .picking import RowFault
from .raw import InputFile, Raw, Record
from .spool import Spool
from .vectors import Vectors
from .view import View
from .waiting import Waiting


class Splitter(Protocol):
    """Turns inputs of one format into raw rows."""

    raw: Raw
    consumed: int  # bytes, over all inputs
    shares: Counter[str]  # those that each lane took
    record: Record | None  # the one that is open, where records can be set aside
    on_fault: Callable[[ParseError, Record], None] | None

    def read(self, input: Input) -> Iterator[None]: ...

    def hand_over(self, vectors: Vectors) -> None:
        """Put all the rows so far in `raw`."""


class BatchPolicy(NamedTuple):
    batch_size: int = 1 << 18  # bytes of input
    patience: float = 1 << 21  # see Waiting
    checks_keys: bool = False
    may_draft_again: bool = False  # then what a wider draft would take is no reject


class Reading:
    def __init__(
        self,
        recipes: Mapping[str, Recipe],
        needs: Needs,
        splitter: Splitter,
        vectors: Vectors,
        options: Options,
        pace: BatchPolicy,
    ) -> None:
        if options.reject_files and not options.rejects:
            raise ValueError(
                "reject_files needs rejects, a function that gets each one"
            )
        self.recipes = recipes
        self.needs = needs
        self.splitter = splitter
        self.raw = splitter.raw
        self.vectors = vectors
        self.options = options
        self.pace = pace
        self.batch_size = options.block_size or pace.batch_size
        self.ledger = Ledger(vectors, pace.checks_keys)
        self.waiting = Waiting(self.raw, needs, pace.patience)
        self.flushed_at = self.left_over = 0
        if options.rejects and not options.reject_files:
            splitter.on_fault = self.reject

    def batches(self, inputs: Iterable[Input]) -> Iterator[Batch]:
        for event in self.events(inputs):
            if isinstance(event, Batch):
                yield event
            elif self.options.rejects:
                self.options.rejects(event)

    def events(self, inputs: Iterable[Input]) -> Iterator[Batch | Reject]:
        read = self.read_or_reject if self.options.rejects else self.read
        for input in inputs:
            self.raw.files.append(InputFile(input, self.raw.counts))
            yield from read(input, self.raw.files[-1])
            if self.is_due():
                yield from self.flush()
        yield from self.flush()

    def is_due(self) -> bool:
        # Rows that stay behind are handled again, so there must be as many new ones.
        return (
            self.splitter.consumed - self.flushed_at >= self.batch_size
            and self.splitter.record is None
            and self.raw.held() >= 2 * self.left_over
            and self.waiting.is_over(self.splitter.consumed)
        )

    def read(self, input: Input, file: InputFile) -> Iterator[Batch | Reject]:
        steps = self.splitter.read(input)
        while not file.is_read:
            try:
                next(steps)
            except StopIteration:
                file.finish()
            except ParseError:
                self.flush()  # a bad value may stand before this fault
                raise
            if self.is_due():
                yield from self.flush()

    def read_or_reject(self, input: Input, file: InputFile) -> Iterator[Batch | Reject]:
        """Any file may yet be rejected whole, so its batches wait on disk for its end."""
        spool = None
        with ExitStack() as cleanup:
            try:
                for _ in self.splitter.read(input):
                    if self.is_due():
                        if spool is None:
                            yield from self.flush(before=file)
                            checkpoint = self.ledger.checkpoint()
                            spool = cleanup.enter_context(Spool())
                        spool.add(self.flush())
                    if file in file.faults:
                        break
            except ParseError as error:
                self.reject(error, None)
            self.raw.close_all()
            self.splitter.record = None
            file.finish()
            if spool is not None:
                last = self.flush()
                if file in file.faults:
                    self.ledger.restore(checkpoint)
                else:
                    yield from spool
                yield from last

    def reject(
        self, error: ParseError, record: Record | None, file: InputFile | None = None
    ) -> None:
        if error.remedy == "widen" and self.pace.may_draft_again:
            raise error
        file = file or self.raw.files[-1]
        if record is None or self.options.reject_files:
            record = file
        file.faults.setdefault(record, error)

    def flush(self, before: InputFile | None = None) -> list[Batch | Reject]:
        """Deliver the rows that are closed, or just those from before that file."""
        raw = self.raw
        self.splitter.hand_over(self.vectors)
        view = View(raw, self.vectors)
        ends = [raw.first_open(frame) for frame in range(len(raw.counts))]
        if before:
            ends[1:] = [count + 1 for count in before.before[1:]]
        keep = self.waiting.first_to_keep(view, ends)
        faults = [[fault] for fault in self.waiting.broken_seals(view)]
        while True:
            set_aside = [record for file in raw.files for record in file.faults]
            assembly = Assembly(self.recipes, view, ends, set_aside, self.ledger)
            assembly.check_claims(self.needs.claims, keep)
            faults += assembly.faults
            # A key only clashes with that of a record which is not set aside.
            if not (faults and self.options.rejects):
                faults += assembly.clashes
            if not faults:
                break
            self.deal_with(faults, view)
            faults = []
        assembly.commit(keep)
        rejects = [r for f in raw.files if f is not before for r in f.rejects()]
        raw.release(keep)
        self.flushed_at, self.left_over = self.splitter.consumed, raw.held()
        return [*assembly.batches, *rejects]

    def deal_with(self, faults: list[list[RowFault]], view: View) -> None:
        """Raise the first of them, or set aside what they stand in."""
        found: dict[InputFile, list[tuple[ParseError, Record | None]]] = {}
        for column in faults:
            # One fault condemns a file or a record, and locating more would be slow.
            lost = None
            known: dict[tuple[int, Remedy], range] = {}  # the last record's rows
            for frame, row, field, reason, remedy in column:
                ordinal = row + self.raw.first[frame]
                file = self.raw.file_of(frame, ordinal)
                if file is not lost and ordinal not in known.get((frame, remedy), ()):
                    location = view.locate(frame, row, field)
                    record = location.record
                    error = location.error(reason, remedy)
                    found.setdefault(file, []).append((error, record))
                    if self.splitter.on_fault and record:
                        known[frame, remedy] = range(ordinal, record.after[frame] + 1)
                    else:
                        lost = file
                if not self.options.rejects:
                    break
        for file in self.raw.files:
            for error, record in sorted(found.get(file, []), key=lambda f: f[0].line):
                if not self.options.rejects:
                    raise file.relocate(error)
                self.reject(error, record, file)
