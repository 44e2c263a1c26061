"""Tasks that write their split's tables, in rounds until all cuts, types and keys agree."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeAlias

from ..arrow.conversion import ColumnKey
from ..arrow.input_rows import number_of
from ..arrow.restarts import attempts
from ..arrow.stream import Widened
from ..destinations import open_destination
from ..destinations.files.parquet import ParquetFile
from ..destinations.files.store_folder import upload
from ..loading.empty_columns import Findings
from ..loading.summary import Summary
from ..object_storage import StorePath
from ..runtime.errors import DestinationError, ParseError
from ..runtime.options import Reject
from ..runtime.outputs.folders import TableFileNames, append_to_file, writing_to
from .ranges import BadCut, LostFile, Unsplittable
from .splits import InputKey, InputSplit, SplitReader, TaskSettings, as_stored
from .tallies import Tallies

ROUNDS_OF_MERGING = 3  # then a file whose cuts keep failing is read whole


class TaskOutput(NamedTuple):
    """What one attempt at a split left in a folder of its own."""

    split: InputSplit
    files: dict[str, str]  # by table
    summary: Summary
    type_indexes: dict[ColumnKey, int]
    widenings: dict[ColumnKey, str | None]
    findings: Findings
    tallies: Tallies
    rejects: str | None  # a file of them, if there are any
    lost: list[InputKey]  # the inputs that are among them whole
    child_groups: list[int]  # of the element that is cut, in their order


TaskResult: TypeAlias = TaskOutput | Exception
# Runs a function on each item, as a task of its own, and gives the results in order.
Spread: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Sequence[Any]]


def run_task(settings: TaskSettings, scratch: str, split: InputSplit) -> TaskResult:
    """An error that a retry would repeat is returned, so that Spark does not retry."""
    try:
        if not isinstance(scratch, StorePath):
            return write(settings, scratch, split)
        with TemporaryDirectory(prefix="rowmill-") as temporary:
            return uploaded(write(settings, temporary, split), scratch)
    except (ParseError, DestinationError, BadCut, Unsplittable, LostFile) as error:
        return error


def write(settings: TaskSettings, scratch: str, split: InputSplit) -> TaskOutput:
    if not os.path.isdir(scratch):
        raise DestinationError(
            f"an executor cannot see {scratch}: write to a folder that all of them share"
        )

    def set_aside(reject: Reject) -> None:
        if reject.record is None:
            if split.range:
                raise LostFile
            lost.append((str(reject.source), number_of(reject.source)))
        with writing_to(rejects):
            append_to_file(rejects, json.dumps(reject).encode() + b"\n")

    reader = SplitReader(
        settings, split, rejects=set_aside if settings.has_rejects else None
    )
    for attempt in attempts(Widened):
        folder, summary = os.path.join(scratch, os.urandom(8).hex()), Summary(())
        rejects, lost = f"{folder}.rejects", list[InputKey]()
        with (
            attempt,
            open_destination(folder, compression=settings.compression) as files,
        ):
            for table, rows, records in reader.batches():
                if stored := settings.stored_schemas.get(table.name):
                    rows = as_stored(table.name, rows, stored)
                files.write(table, rows)
                summary.tables[table.name] = table._replace(row=tuple)  # to be pickled
                summary.rows[table.name] += len(rows)
                summary.records += records
    summary.notices, tallies = reader.remarks()
    summary.passed_over = reader.sources.passed_over
    summary.engine_bytes = reader.stream.shares
    names = TableFileNames(ParquetFile.extension)  # as the destination has given them
    return TaskOutput(
        split,
        {table: os.path.join(folder, names.assign(table)) for table in summary.tables},
        summary,
        reader.converter.type_indexes,
        reader.converter.notices,
        reader.empty.findings,
        tallies,
        rejects if os.path.exists(rejects) else None,
        lost,
        reader.child_groups,
    )


def uploaded(output: TaskOutput, scratch: StorePath) -> TaskOutput:
    folder = scratch.child(os.urandom(8).hex())

    def moved(file: str) -> StorePath:
        upload(file, place := folder.child(os.path.basename(file)))
        return place

    files: dict[str, str] = {table: moved(file) for table, file in output.files.items()}
    return output._replace(
        files=files, rejects=output.rejects and moved(output.rejects)
    )


class Rounds:
    """Runs a task for each split, and again for those with a bad cut or a narrow type."""

    def __init__(self, settings: TaskSettings, scratch: str, spread: Spread) -> None:
        self.settings, self.scratch, self.spread = settings, scratch, spread
        self.results: dict[int, TaskResult] = {}  # by split
        self.widenings: dict[ColumnKey, str | None] = {}
        self.merges = 0

    def run(self, splits: list[InputSplit]) -> list[TaskOutput]:
        while True:
            pending = [split for split in splits if split.number not in self.results]
            results = self.spread(
                partial(run_task, self.settings, self.scratch), pending
            )
            self.results |= zip((p.number for p in pending), results, strict=True)
            self.refuse_alternation(splits)
            found = [self.results[split.number] for split in splits]
            outputs = [each for each in found if isinstance(each, TaskOutput)]
            if len(outputs) < len(splits):
                splits = self.rejoined(splits)
            elif self.have_one_schema(outputs):
                return outputs

    def run_with(
        self, taken: Mapping[int, Mapping[str, set[str]]], splits: list[InputSplit]
    ) -> list[TaskOutput]:
        """Run some splits again, with more keys of each table that they may not have."""
        for place, split in enumerate(splits):
            if more := taken.get(split.number):
                old = split.taken_keys
                keys = {n: {*old.get(n, ()), *more.get(n, ())} for n in (*old, *more)}
                splits[place] = split._replace(taken_keys=keys)
                del self.results[split.number]
        return self.run(splits)

    def refuse_alternation(self, splits: list[InputSplit]) -> None:
        """Have a file read whole if its children alternate, which no one range may show."""
        for first, own in groupby((s for s in splits if s.range), lambda s: s.first):
            results = [self.results[split.number] for split in own]
            outputs = [each for each in results if isinstance(each, TaskOutput)]
            runs = [n for n, _ in groupby(g for o in outputs for g in o.child_groups)]
            if len(outputs) == len(results) and len(set(runs)) < len(runs):
                self.results[first] = Unsplittable()

    def rejoined(self, splits: list[InputSplit]) -> list[InputSplit]:
        """The splits, joined where a cut failed.

        A task's error is raised if all cuts before it were good, since a bad one may
        have caused it.
        """
        self.merges += 1
        rejoined, are_cuts_good = list[InputSplit](), True
        for _, group in groupby(splits, lambda p: p.first if p.range else p.number):
            own = list(group)
            for split in own:
                result = self.results[split.number]
                if isinstance(result, BadCut | Unsplittable | LostFile):
                    are_cuts_good = False
                elif isinstance(result, Exception) and are_cuts_good:
                    if isinstance(result, ParseError) and split.range:
                        raise split.range.relocate(result)
                    raise result
            rejoined += self.with_fewer_cuts(own)
        return rejoined

    def with_fewer_cuts(self, splits: list[InputSplit]) -> Iterator[InputSplit]:
        """Join the splits of one file."""
        result_types = {type(self.results[split.number]) for split in splits}
        keeps_failing = BadCut in result_types and self.merges > ROUNDS_OF_MERGING
        is_lost = LostFile in result_types and BadCut not in result_types
        if Unsplittable in result_types or keeps_failing or is_lost:
            del self.results[splits[0].number]
            yield InputSplit(splits[0].number, splits[0].paths)
            return
        rest = iter(splits)
        for split in rest:
            if isinstance(self.results[split.number], BadCut):
                del self.results[split.number]
                following = next(rest).range  # a last range has no cut to fail
                assert split.range and following
                both = following._replace(start=split.range.start)
                split = split._replace(range=both)
            yield split

    def have_one_schema(self, outputs: list[TaskOutput]) -> bool:
        """If not, the outputs with a narrower column are dropped, to be written again."""
        type_indexes = dict(self.settings.type_indexes)
        for each in outputs:
            for column, type_index in each.type_indexes.items():
                if type_index > type_indexes.get(column, 0):
                    type_indexes[column] = type_index
                    self.widenings[column] = each.widenings.get(column)
        self.settings = replace(self.settings, type_indexes=type_indexes)
        narrow = [each for each in outputs if each.type_indexes != type_indexes]
        for each in narrow:
            del self.results[each.split.number]
        return not narrow
