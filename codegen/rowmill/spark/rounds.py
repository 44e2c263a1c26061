"""Tasks that write their piece's tables, in rounds until all cuts and types agree."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import TypeAlias

from ..arrow.conversion import ColumnKey
from ..arrow.stream import Widened
from ..destinations import open_destination
from ..runtime.errors import DestinationError, ParseError
from ..runtime.tables import Table
from .pieces import InputSplit, SplitReader, TaskSettings
from .ranges import BadCut, Unsplittable

ROUNDS_OF_MERGING = 3  # then a file whose cuts keep failing is read whole


@dataclass
class TaskOutput:
    """What one attempt at a piece left in a folder of its own."""

    piece: InputSplit
    folder: str
    tables: dict[str, Table] = field(default_factory=dict)  # in the order of writing
    rows: Counter[str] = field(default_factory=Counter)
    rungs: dict[ColumnKey, int] = field(default_factory=dict)
    widenings: dict[ColumnKey, str | None] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # members of archives
    shares: Counter[str] = field(default_factory=Counter)


TaskResult: TypeAlias = TaskOutput | Exception
Task: TypeAlias = Callable[[InputSplit], TaskResult]
Spread: TypeAlias = Callable[[Task, Sequence[InputSplit]], Sequence[TaskResult]]


def attempt(work: TaskSettings, scratch: str, piece: InputSplit) -> TaskResult:
    """What a retry would not mend is returned, so that Spark makes none."""
    reader = SplitReader(work, piece)
    try:
        while True:
            with suppress(Widened):
                return write(reader, os.path.join(scratch, os.urandom(8).hex()))
    except (ParseError, DestinationError, BadCut, Unsplittable) as error:
        return error


def write(reader: SplitReader, folder: str) -> TaskOutput:
    if not os.path.isdir(scratch := os.path.dirname(folder)):
        raise DestinationError(
            f"an executor cannot see {scratch}: write to a folder that all of them share"
        )
    written = TaskOutput(reader.piece, folder)
    with open_destination(folder) as destination:
        for table, rows, _ in reader.batches():
            destination.write(table, rows)
            written.tables[table.name] = table._replace(row=tuple)  # to be pickled
            written.rows[table.name] += len(rows)
    written.rungs, written.widenings = reader.converter.rungs, reader.converter.notices
    written.notices, written.shares = reader.notices, reader.stream.shares
    written.passed_over = reader.sources.passed_over
    return written


class Rounds:
    def __init__(self, work: TaskSettings, scratch: str, spread: Spread) -> None:
        self.work, self.scratch, self.spread = work, scratch, spread
        self.outcomes: dict[int, TaskResult] = {}  # by piece
        self.widenings: dict[ColumnKey, str | None] = {}
        self.merges = 0

    def run(self, pieces: list[InputSplit]) -> list[TaskOutput]:
        while True:
            due = [piece for piece in pieces if piece.number not in self.outcomes]
            outcomes = self.spread(partial(attempt, self.work, self.scratch), due)
            self.outcomes |= zip((p.number for p in due), outcomes, strict=True)
            found = [self.outcomes[piece.number] for piece in pieces]
            written = [each for each in found if isinstance(each, TaskOutput)]
            if len(written) < len(pieces):
                pieces = self.mended(pieces)
            elif self.have_one_schema(written):
                return written

    def mended(self, pieces: list[InputSplit]) -> list[InputSplit]:
        """Without the cuts that failed. Raises an error that all cuts before it vouch for."""
        self.merges += 1
        mended, is_proven = list[InputSplit](), True
        for _, group in groupby(pieces, lambda p: p.first if p.range else p.number):
            own = list(group)
            for piece in own:
                outcome = self.outcomes[piece.number]
                if isinstance(outcome, BadCut | Unsplittable):
                    is_proven = False
                elif isinstance(outcome, Exception) and is_proven:
                    if isinstance(outcome, ParseError) and piece.range:
                        raise piece.range.relocate(outcome)
                    raise outcome
            mended += self.with_fewer_cuts(own)
        return mended

    def with_fewer_cuts(self, pieces: list[InputSplit]) -> Iterator[InputSplit]:
        """These are of one file."""
        kinds = {type(self.outcomes[piece.number]) for piece in pieces}
        keeps_failing = BadCut in kinds and self.merges > ROUNDS_OF_MERGING
        if Unsplittable in kinds or keeps_failing:
            del self.outcomes[pieces[0].number]
            yield InputSplit(pieces[0].number, pieces[0].paths)
            return
        rest = iter(pieces)
        for piece in rest:
            if isinstance(self.outcomes[piece.number], BadCut):
                del self.outcomes[piece.number]
                following = next(rest).range  # a last range has no cut to fail
                assert piece.range and following
                both = following._replace(start=piece.range.start)
                piece = piece._replace(range=both)
            yield piece

    def have_one_schema(self, written: list[TaskOutput]) -> bool:
        """If not, those with a narrower column are due again."""
        rungs = dict(self.work.rungs)
        for each in written:
            for column, rung in each.rungs.items():
                if rung > rungs.get(column, 0):
                    rungs[column] = rung
                    self.widenings[column] = each.widenings.get(column)
        self.work = replace(self.work, rungs=rungs)
        narrow = [each for each in written if each.rungs != rungs]
        for each in narrow:
            del self.outcomes[each.piece.number]
        return not narrow
