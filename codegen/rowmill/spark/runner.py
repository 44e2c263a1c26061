"""Compile and cut on the driver; read and write in tasks."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..arrow.nesting import tables_of
from ..compiler.compiler import Compiler
from ..emit import bare_source
from ..formats.base import Sampled
from ..loading.empty_columns import EmptyColumns
from ..loading.load import LoadInputs
from ..loading.options import LoadOptions
from ..loading.rejects import Rejects
from ..loading.summary import Summary
from ..runtime.errors import DestinationError, ParseError
from ..runtime.inputs.sources import file_size
from ..runtime.options import Options
from ..runtime.tables import Table
from .cutting import SPLIT_BYTES, splits_of
from .folder import PartsFolder
from .keys import KeyRepeat, key_columns
from .rejects import rejects_of
from .rounds import Rounds, TaskOutput
from .splits import MOST_SPLITS, InputKey, InputSplit, SplitReader, TaskSettings
from .tallies import Tallies

if TYPE_CHECKING:
    from .cluster import Cluster

MOST_REPEATED_KEYS = 1_000_000  # to set aside across splits; the driver holds them


@dataclass
class SparkRunner:
    """The `Runner` of a load on Spark: each task writes its split's Parquet parts."""

    compiler: Compiler
    folder: PartsFolder
    options: Options
    rejects: Rejects | None
    storing: LoadOptions
    cluster: Cluster
    paths: list[str] = field(default_factory=list)  # of the files to read
    skipped: set[InputKey] = field(default_factory=set)  # within those
    lost: set[InputKey] = field(
        default_factory=set
    )  # the inputs that it rejected whole

    def restart(self) -> None:
        """Nothing is in place before every task has succeeded."""

    def store(
        self, inputs: LoadInputs, sample: Sampled | None, excerpts: object
    ) -> Summary:
        """It keeps no excerpts, so a late path has all of the input sampled."""
        plan = self.compiler.plan(sample)
        dtd = self.options.dtd and os.path.abspath(self.options.dtd)
        settings = TaskSettings(
            bare_source(plan),
            self.options._replace(dtd=dtd, rejects=None),  # as tasks can use them
            checks_paths=self.compiler.options.has_unchecked_paths,
            nested=self.storing.nested,
            compression=self.storing.compression,
            has_rejects=self.rejects is not None,
            may_draft_again=bool(excerpts or self.compiler.followed),
            skipped=frozenset(self.skipped),
        )
        tables = tables_of(settings.program, settings.nested)
        self.folder.expect(tables.tables)
        size = sum(file_size(path) or 0 for path in self.paths)
        inputs.progress.begin("Loading", lambda: size)
        # Most widening shows at once, and so need not cost a second round.
        probe = SplitReader.probing(settings, self.paths)
        with suppress(ParseError) if self.rejects else nullcontext():
            probe.first_schemas()
        settings = replace(
            settings,
            type_indexes=probe.converter.type_indexes,
            stored_schemas=self.folder.stored_schemas,
        )
        rounds = Rounds(settings, self.folder.scratch, self.cluster.spread)
        rounds.widenings |= probe.converter.notices
        outputs = rounds.run(self.splits(settings))
        while taken := self.taken_keys(outputs):
            outputs = rounds.run_with(taken, [each.split for each in outputs])
        self.folder.take(outputs)
        summary = summed(outputs, rounds)
        summary.diagnostics = plan.diagnostics
        summary.notices += tables.notices
        if self.rejects:
            self.gather_rejects(self.rejects, outputs, summary)
        inputs.source.items.passed_over = summary.passed_over
        inputs.progress.advance(size)
        return summary

    def splits(self, settings: TaskSettings) -> list[InputSplit]:
        given = self.storing.split_bytes
        size = SPLIT_BYTES if given is None else given
        splits = splits_of(settings, self.paths, size, self.folder.first_number)
        if splits[-1].number >= MOST_SPLITS:
            raise DestinationError(
                f"generated keys have room for {MOST_SPLITS:,} tasks in all the loads"
                " into one folder: write to another, or raise --split-bytes"
            )
        return splits

    def gather_rejects(
        self, rejects: Rejects, outputs: Sequence[TaskOutput], summary: Summary
    ) -> None:
        """Raises if there are too many, or nothing else."""
        rejects.restart()
        for reject in rejects_of(outputs, self.cluster.spread):
            rejects(reject)
            rejects.check_count()
        self.lost = {input for each in outputs for input in each.lost}
        if not (summary.records or rejects.count > rejects.files):
            # The rows are whole documents, which cannot be set aside one by one.
            outermost = (n for n, table in summary.tables.items() if not table.parent)
            summary.records = sum(summary.rows[name] for name in outermost)
        rejects.check_count(summary.records)

    def taken_keys(
        self, outputs: Sequence[TaskOutput]
    ) -> dict[int, dict[str, set[str]]]:
        """By split and table, keys that an earlier split has. Raises unless they are rejects."""
        splits = {each.split.number: each.split for each in outputs}
        tables = {n: t for each in outputs for n, t in each.summary.tables.items()}
        most = MOST_REPEATED_KEYS if self.rejects else 0
        since, taken = self.folder.first_number, dict[int, dict[str, set[str]]]()
        for name, table in tables.items():
            parts = self.folder.stored_parts(name) | {
                each.split.number: each.files[name]
                for each in outputs
                if each.summary.rows[name]
            }
            if not (columns := key_columns(table)) or len(parts) < 2:
                continue
            repeats = self.cluster.repeated_keys(parts, columns, since, most + 1)
            for repeat in repeats:
                split = splits[repeat.again]
                is_in_vain = repeat.key in split.taken_keys.get(name, ())
                if repeat.first < since or len(repeats) > most or is_in_vain:
                    raise repeat_error(table, repeat, split, repeat.first < since)
                taken.setdefault(split.number, {}).setdefault(name, set()).add(
                    repeat.key
                )
            if taken:  # the records that go may hold the repeats of later tables
                break
        return taken


def summed(outputs: Sequence[TaskOutput], rounds: Rounds) -> Summary:
    summary, shares, tallies = Summary(()), Counter[str](), Tallies()
    empty = EmptyColumns(rounds.settings.program, rounds.settings.checks_paths)
    widenings = dict(rounds.widenings)
    for each in outputs:
        own = each.summary
        summary.passed_over += own.passed_over
        summary.tables |= own.tables
        summary.rows.update(own.rows)
        summary.records += own.records
        summary.notices += own.notices
        shares.update(own.engine_bytes)
        tallies.add(each.tallies)
        empty.merge(each.findings)
        widenings |= each.widenings
    summary.notices += tallies.notices()
    summary.notices += [*filter(None, widenings.values()), *empty.notices()]
    summary.engine_bytes = dict(+shares)
    return summary


def repeat_error(
    table: Table, repeat: KeyRepeat, split: InputSplit, is_stored: bool
) -> Exception:
    columns, path = key_columns(table), str(split.paths[0])
    key = f"({', '.join(columns)})" if columns[1:] else columns[0]
    values, where = repeat.shown(columns), ""
    if split.range:
        where = f", between bytes {split.range.start:,} and {split.range.end:,}"
    elif split.paths[1:]:
        where = f", or in a file up to {split.paths[-1]}"
    if is_stored:
        return DestinationError(
            f"cannot append to {table.name}: it already has a row whose key {key} is"
            f" {values}, which comes again in {path}{where}"
        )
    reason = f"the key {key} of the table {table.name} is {values} a second time{where}"
    return ParseError(path, 0, "", reason)
