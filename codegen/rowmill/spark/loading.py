"""`load --spark`: compile and cut on the driver, read and write in tasks."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from ..compiler.compiler import Compiler
from ..emit import bare_source
from ..formats.base import Sampled
from ..loading.load import Load, Progress, Summary
from ..runtime.errors import ParseError
from ..runtime.inputs.files import FileFinder
from ..runtime.inputs.rereading import Rereadable
from ..runtime.options import Options
from ..runtime.tables import Table
from .cutting import SPLIT_BYTES, paths_of, splits_of
from .folder import PartsFolder
from .pieces import InputSplit, SplitReader, TaskSettings
from .rounds import Rounds, TaskOutput

if TYPE_CHECKING:
    from .cluster import Cluster


class SparkLoad(Load):
    def __init__(
        self,
        compiler: Compiler,
        folder: PartsFolder,
        options: Options,
        progress: Progress,
        cluster: Cluster,
        split_bytes: int = SPLIT_BYTES,
    ) -> None:
        self.compiler, self.progress = compiler, progress
        dtd = options.dtd and os.path.abspath(options.dtd)
        self.options = options._replace(dtd=dtd)
        self.folder, self.cluster, self.split_bytes = folder, cluster, split_bytes

    def restart(self) -> None:
        """Nothing is in place before every task has succeeded."""

    def store(
        self, again: Rereadable, seen: Sampled | None, excerpts: object
    ) -> Summary:
        """It keeps no excerpts, so a late path has all of the input sampled."""
        plan = self.compiler.plan(seen)
        self.folder.expect([t.name for t in plan.tables if not t.name_around])
        work = TaskSettings(bare_source(plan), self.options)
        finder = FileFinder(work.program.extensions, self.folder.is_output)
        paths = paths_of(again.items, finder)
        size = sum(map(os.path.getsize, paths))
        self.progress.begin("Loading", lambda: size)
        # Most widening shows at once, and so need not cost a second round.
        probe = SplitReader.probing(work, paths)
        probe.first_schemas()
        work = replace(work, rungs=probe.converter.rungs)
        rounds = Rounds(work, self.folder.scratch, self.cluster.spread)
        written = rounds.run(splits_of(work, paths, self.split_bytes))
        parts = self.folder.take(written)
        summary, shares = Summary(plan.diagnostics), Counter[str]()
        widenings = probe.converter.notices | rounds.widenings
        summary.passed_over = list(finder.passed_over.values())
        for each in written:
            summary.passed_over += each.passed_over
            summary.tables |= each.tables
            summary.rows.update(each.rows)
            summary.notices += each.notices
            widenings |= each.widenings
            shares += each.shares
        summary.notices += filter(None, widenings.values())
        summary.engine_bytes = dict(shares)
        for name, table in summary.tables.items():
            if not table.is_key_generated and len(parts[name]) > 1:
                self.check_keys(table, parts[name], written)
        self.folder.record(summary.tables, summary.rows)
        self.progress.advance(size)
        return summary

    def check_keys(
        self, table: Table, parts: dict[int, str], written: list[TaskOutput]
    ) -> None:
        """Across pieces; each has checked its own."""
        if repeat := self.cluster.repeated_key(parts, table.key):
            key, number = repeat
            piece = next(w.piece for w in written if w.piece.number == number)
            reason = (
                f"the key {table.key} of the table {table.name} is {key!r:.80}"
                f" a second time{whereabouts(piece)}"
            )
            raise ParseError(piece.paths[0], 0, "", reason)


def whereabouts(piece: InputSplit) -> str:
    if piece.range:
        return f", between bytes {piece.range.start:,} and {piece.range.end:,}"
    return f", here or in a file up to {piece.paths[-1]}" if piece.paths[1:] else ""
