"""`load --spark`: compile and cut on the driver, read and write in tasks."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..arrow.nesting import tables_of
from ..compiler.compiler import Compiler
from ..emit import bare_source
from ..formats.base import Sampled
from ..loading.empty_columns import EmptyColumns
from ..loading.load import Load, LoadInputs
from ..loading.summary import Progress, Summary
from ..runtime.errors import ParseError
from ..runtime.inputs.files import FileFinder
from ..runtime.inputs.plain import Source
from ..runtime.inputs.rereading import rereadable
from ..runtime.options import Options
from ..runtime.tables import Table
from .cutting import SPLIT_BYTES, paths_of, splits_of
from .folder import PartsFolder
from .rounds import Rounds, TaskOutput
from .splits import InputSplit, SplitReader, TaskSettings

if TYPE_CHECKING:
    from .cluster import Cluster


@dataclass
class SparkLoad:
    """The `Runner` of a load on Spark: each task writes its split's Parquet parts."""

    compiler: Compiler
    folder: PartsFolder
    options: Options
    progress: Progress
    cluster: Cluster
    split_bytes: int = SPLIT_BYTES
    nested: bool = False
    compression: str | None = None

    def run(self, source: Source) -> Summary:
        with rereadable(source) as rereadable_source:
            self.compiler.choose_format(rereadable_source)
            inputs = LoadInputs(rereadable_source, self.progress)
            return Load(self.compiler, inputs, self.options, runner=self).run()

    def restart(self) -> None:
        """Nothing is in place before every task has succeeded."""

    def store(
        self, inputs: LoadInputs, sample: Sampled | None, excerpts: object
    ) -> Summary:
        """It keeps no excerpts, so a late path has all of the input sampled."""
        plan = self.compiler.plan(sample)
        dtd = self.options.dtd and os.path.abspath(self.options.dtd)
        checks_paths = self.compiler.options.has_unchecked_paths
        options = self.options._replace(dtd=dtd)  # tasks have another working folder
        settings = TaskSettings(
            bare_source(plan),
            options,
            checks_paths=checks_paths,
            nested=self.nested,
            compression=self.compression,
        )
        tables = tables_of(settings.program, self.nested)
        self.folder.expect(list(tables.tables))
        finder = FileFinder(settings.program.extensions, self.folder.is_output)
        paths = paths_of(inputs.source.items, finder)
        size = sum(map(os.path.getsize, paths))
        self.progress.begin("Loading", lambda: size)
        # Most widening shows at once, and so need not cost a second round.
        probe = SplitReader.probing(settings, paths)
        probe.first_schemas()
        settings = replace(settings, type_indexes=probe.converter.type_indexes)
        rounds = Rounds(settings, self.folder.scratch, self.cluster.spread)
        outputs = rounds.run(splits_of(settings, paths, self.split_bytes))
        parts = self.folder.take(outputs)
        summary, shares = Summary(plan.diagnostics), Counter[str]()
        widenings = probe.converter.notices | rounds.widenings
        summary.passed_over = list(finder.passed_over.values())
        empty = EmptyColumns(settings.program, checks_paths)
        for each in outputs:
            own = each.summary
            empty.merge(each.findings)
            summary.passed_over += own.passed_over
            summary.tables |= own.tables
            summary.rows.update(own.rows)
            summary.notices += own.notices
            widenings |= each.widenings
            shares += Counter(own.engine_bytes)
        summary.notices += [*filter(None, widenings.values()), *empty.notices()]
        summary.notices += tables.notices
        summary.engine_bytes = dict(shares)
        for name, table in summary.tables.items():
            if not table.is_key_generated and len(parts[name]) > 1:
                self.check_keys(table, parts[name], outputs)
        self.folder.record(summary.tables, summary.rows, self.nested)
        self.progress.advance(size)
        return summary

    def check_keys(
        self, table: Table, parts: dict[int, str], outputs: list[TaskOutput]
    ) -> None:
        """Look for a key that two splits share. Each has checked its own rows."""
        if repeat := self.cluster.repeated_key(parts, table.key):
            key, number = repeat
            split = next(w.split for w in outputs if w.split.number == number)
            reason = (
                f"the key {table.key} of the table {table.name} is {key!r:.80}"
                f" a second time{whereabouts(split)}"
            )
            raise ParseError(split.paths[0], 0, "", reason)


def whereabouts(split: InputSplit) -> str:
    if split.range:
        return f", between bytes {split.range.start:,} and {split.range.end:,}"
    return f", here or in a file up to {split.paths[-1]}" if split.paths[1:] else ""
