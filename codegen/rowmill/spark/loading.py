"""`load --spark`: compile and cut on the driver, read and write in tasks."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from ..arrow.nesting import tables_of
from ..compiler.compiler import Compiler
from ..destinations import Destination
from ..emit import bare_source
from ..formats.base import Sampled
from ..loading.empty_columns import EmptyColumns
from ..loading.load import Load, LoadInputs
from ..loading.options import LoadOptions
from ..loading.rejects import Rejects
from ..loading.storing import NothingToLoad, RecordedLoad
from ..loading.summary import Progress, Summary
from ..runtime.errors import ParseError
from ..runtime.inputs.files import FileFinder
from ..runtime.inputs.plain import Source
from ..runtime.inputs.rereading import rereadable
from ..runtime.inputs.sources import file_size
from ..runtime.options import Options
from ..runtime.tables import Table
from .cutting import SPLIT_BYTES, paths_of, splits_of
from .digests import digests_of
from .folder import PartsFolder
from .rejects import rejects_of
from .rounds import Rounds, TaskOutput
from .splits import InputSplit, SplitReader, TaskSettings

if TYPE_CHECKING:
    from .cluster import Cluster


def load_on_cluster(
    compiler: Compiler,
    source: Source,
    options: LoadOptions,
    progress: Progress,
    cluster: Cluster,
) -> Summary:
    try:
        with rereadable(source) as rereadable_source, ExitStack() as outputs:
            rejects = None
            if options.rejects:
                rejects = outputs.enter_context(Rejects(options.rejects, options))
            folder = outputs.enter_context(
                PartsFolder(options.output, options.if_exists)
            )
            reading = compiler.options.read_options._replace(
                rejects=rejects, reject_files=options.reject_files
            )
            runner = SparkLoad(compiler, folder, reading, rejects, options, cluster)
            inputs = LoadInputs(rereadable_source, progress)
            load = Load(compiler, inputs, reading, runner)
            summary = RecordedSparkLoad(load, runner).run()
    except NothingToLoad as nothing:
        return nothing.summary
    summary.notices += folder.notices
    if rejects:
        summary.notices += rejects.notices
        summary.rejected, summary.rejected_files = rejects.count, rejects.files
        summary.rejects_path = rejects.path
    return summary


class RecordedSparkLoad(RecordedLoad):
    """No process reads all the inputs, so tasks digest them before they are loaded."""

    def __init__(self, load: Load, runner: SparkLoad) -> None:
        # Of a destination it needs only `history` and `record`.
        folder = cast(Destination, runner.folder)
        super().__init__(load, runner.storing, folder, runner.rejects)
        self.runner = runner
        load.inputs.source.items.admits = lambda _: True
        load.inputs.before_pass = lambda: None

    def has_new_input(self) -> bool:
        """It also gives the runner the files that hold a new input."""
        runner, selection = self.runner, self.load.inputs.source.items
        finder = FileFinder(self.compiler.extensions, selection.is_output)
        paths = paths_of(selection, finder)
        self.passed_over += finder.passed_over.values()
        digests = digests_of(paths, finder.extensions, runner.cluster.spread)
        stored = self.filter.stored
        for path in paths:
            names_met, skipped = Counter[str](), set()
            for input in digests[path]:
                names_met[input.name] += 1
                if stored and input.digest in stored.digests:
                    self.filter.skipped.append(input)
                    skipped.add((input.name, names_met[input.name]))
                else:
                    self.filter.admitted.append(input)
                    if stored and input.digest:
                        stored.add(input)
            if not skipped or len(skipped) < len(digests[path]):
                runner.paths.append(path)
                runner.skipped |= skipped
        selection.items = runner.paths
        return bool(runner.paths)


@dataclass
class SparkLoad:
    """The `Runner` of a load on Spark: each task writes its split's Parquet parts."""

    compiler: Compiler
    folder: PartsFolder
    options: Options
    rejects: Rejects | None
    storing: LoadOptions
    cluster: Cluster

    def __post_init__(self) -> None:
        self.paths: list[str] = []
        self.skipped: set[tuple[str, int]] = set()

    def restart(self) -> None:
        """Nothing is in place before every task has succeeded."""

    def store(
        self, inputs: LoadInputs, sample: Sampled | None, excerpts: object
    ) -> Summary:
        """It keeps no excerpts, so a late path has all of the input sampled."""
        plan = self.compiler.plan(sample)
        dtd = self.options.dtd and os.path.abspath(self.options.dtd)
        checks_paths = self.compiler.options.has_unchecked_paths
        storing, paths = self.storing, self.paths
        settings = TaskSettings(
            bare_source(plan),
            self.options._replace(dtd=dtd, rejects=None),  # as tasks can use them
            checks_paths=checks_paths,
            nested=storing.nested,
            compression=storing.compression,
            has_rejects=self.rejects is not None,
            may_draft_again=bool(excerpts or self.compiler.followed),
            skipped=frozenset(self.skipped),
        )
        tables = tables_of(settings.program, storing.nested)
        self.folder.expect(tables.tables)
        settings = replace(settings, stored_schemas=self.folder.stored_schemas)
        size = sum(file_size(path) or 0 for path in paths)
        inputs.progress.begin("Loading", lambda: size)
        # Most widening shows at once, and so need not cost a second round.
        probe = SplitReader.probing(settings, paths)
        probe.first_schemas()
        settings = replace(settings, type_indexes=probe.converter.type_indexes)
        rounds = Rounds(settings, self.folder.scratch, self.cluster.spread)
        split_bytes = (
            SPLIT_BYTES if storing.split_bytes is None else storing.split_bytes
        )
        first_number = self.folder.first_number
        outputs = rounds.run(splits_of(settings, paths, split_bytes, first_number))
        parts = self.folder.take(outputs)
        summary, shares = Summary(plan.diagnostics), Counter[str]()
        widenings = probe.converter.notices | rounds.widenings
        empty = EmptyColumns(settings.program, checks_paths)
        for each in outputs:
            own = each.summary
            empty.merge(each.findings)
            summary.passed_over += own.passed_over
            summary.tables |= own.tables
            summary.rows.update(own.rows)
            summary.records += own.records
            summary.notices += own.notices
            widenings |= each.widenings
            shares += Counter(own.engine_bytes)
        summary.notices += [*filter(None, widenings.values()), *empty.notices()]
        summary.notices += tables.notices
        summary.engine_bytes = dict(shares)
        for name, table in summary.tables.items():
            if (table.unique or not table.is_key_generated) and len(parts[name]) > 1:
                self.check_keys(table, parts[name], outputs)
        if self.rejects:
            self.gather_rejects(self.rejects, outputs, summary)
        inputs.source.items.passed_over = summary.passed_over
        inputs.progress.advance(size)
        return summary

    def gather_rejects(
        self, rejects: Rejects, outputs: Sequence[TaskOutput], summary: Summary
    ) -> None:
        """Raises if there are too many, or nothing else."""
        rejects.restart()
        for reject in rejects_of(outputs, self.cluster.spread):
            rejects(reject)
            rejects.check_count()
        if not (summary.records or rejects.count > rejects.files):
            # The rows are whole documents, which cannot be set aside one by one.
            outermost = (n for n, table in summary.tables.items() if not table.parent)
            summary.records = sum(summary.rows[name] for name in outermost)
        rejects.check_count(summary.records)

    def check_keys(
        self, table: Table, parts: dict[int, str], outputs: list[TaskOutput]
    ) -> None:
        """Look for a key that two parts share. Each task has checked its own rows."""
        columns = list(table.unique or [table.key])
        if repeat := self.cluster.repeated_key(parts, columns):
            key, number = repeat
            split = next(each.split for each in outputs if each.split.number >= number)
            reason = (
                f"the key {' '.join(columns)} of the table {table.name} is {key!r:.80}"
                f" a second time{whereabouts(split)}"
            )
            raise ParseError(str(split.paths[0]), 0, "", reason)


def whereabouts(split: InputSplit) -> str:
    if split.range:
        return f", between bytes {split.range.start:,} and {split.range.end:,}"
    return f", here or in a file up to {split.paths[-1]}" if split.paths[1:] else ""
