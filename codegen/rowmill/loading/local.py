"""Reading the inputs into a destination, in this process."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..arrow.input_rows import InputRowCounter
from ..arrow.nesting import tables_of
from ..arrow.restarts import attempts
from ..arrow.stream import ArrowBatch, ArrowStream, Widened
from ..compiler.compiler import Compiler
from ..compiler.programs import program_from
from ..destinations.base import RowTaker
from ..runtime.options import Options
from ..runtime.rows.run import BatchPolicy
from ..scanner.excerpts import Excerpts
from .empty_columns import EmptyColumns
from .load import LoadInputs
from .merge import MergedTables
from .rejects import Rejects
from .summary import Summary

if TYPE_CHECKING:
    from ..formats.base import Sampled


@dataclass
class LocalRunner:
    """The `Runner` of a load without Spark."""

    compiler: Compiler
    destination: RowTaker
    options: Options
    rejects: Rejects | None
    threads: int | None
    nested: bool
    is_merge: bool = False

    def restart(self) -> None:
        self.destination.restart()
        if self.rejects:
            self.rejects.restart()

    def store(
        self, inputs: LoadInputs, sample: Sampled | None, excerpts: Excerpts | None
    ) -> Summary:
        build = self.compiler.build(sample)
        program = program_from(build.source)
        merged = MergedTables(program) if self.is_merge else None
        tables = merged or tables_of(program, self.nested)
        self.destination.expect(tables.tables)
        # What does not fit the shape of stored tables stops the load, and is no reject.
        policy = BatchPolicy(may_draft_again=bool(excerpts or self.compiler.followed))
        policy = policy._replace(builders=tables.builders)
        notices: list[str] = []
        options = self.options._replace(notices=notices.append)
        stream = ArrowStream(program, options, policy, self.threads, excerpts=excerpts)
        empty = EmptyColumns(program, self.compiler.options.has_unchecked_paths)
        stream.on_texts = empty.note_texts if empty.tables else None
        for attempt in attempts(Widened, lambda _: self.restart()):
            with attempt:
                summary = Summary(build.diagnostics)
                stream.counter = counter = InputRowCounter()
                notices.clear()
                source = inputs.begin_pass("Loading", program.extensions)
                batches = stream.batches(source, inputs.progress.advance)
                flat = self.counting(empty.noting(batches), summary)
                for table, rows, _ in tables.batches(flat):
                    self.destination.write(table, rows)
                    summary.tables[table.name] = table
                    summary.rows[table.name] += len(rows)
        summary.notices = notices + stream.notices + empty.notices() + tables.notices
        summary.input_rows = counter.totals()
        summary.engine_bytes = dict(+stream.shares)
        summary.removals = merged.removals if merged else {}
        return summary

    def counting(
        self, batches: Iterable[ArrowBatch], summary: Summary
    ) -> Iterator[ArrowBatch]:
        """Counts the records as they are read. Raises if too many, or all, are rejected."""
        rejects, outermost = self.rejects, 0
        for batch in batches:
            summary.records += batch.records
            outermost += 0 if batch.table.parent else len(batch.rows)
            if rejects:
                rejects.check_count()
            yield batch
        if not (summary.records or (rejects and rejects.count > rejects.files)):
            # The rows are whole documents, which cannot be set aside one by one.
            summary.records = outermost
        if rejects:
            rejects.check_count(summary.records)
