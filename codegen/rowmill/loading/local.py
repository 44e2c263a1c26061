"""Reading the inputs into a destination, in this process."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..arrow.input_rows import InputRowCounter
from ..arrow.nesting import tables_of
from ..arrow.restarts import attempts
from ..arrow.stream import ArrowStream, Widened
from ..compiler.compiler import Compiler
from ..compiler.programs import program_from
from ..destinations.base import RowTaker
from ..runtime.options import Options
from ..runtime.rows.run import BatchPolicy
from ..scanner.excerpts import Excerpts
from .empty_columns import EmptyColumns
from .load import LoadInputs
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

    def restart(self) -> None:
        self.destination.restart()
        if self.rejects:
            self.rejects.restart()

    def store(
        self, inputs: LoadInputs, sample: Sampled | None, excerpts: Excerpts | None
    ) -> Summary:
        build = self.compiler.build(sample)
        program = program_from(build.source)
        tables = tables_of(program, self.nested)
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
                for table, rows, records in tables.batches(empty.noting(batches)):
                    self.destination.write(table, rows)
                    summary.tables[table.name] = table
                    summary.rows[table.name] += len(rows)
                    summary.records += records
                    if self.rejects:
                        self.rejects.check_count()
        summary.notices = notices + stream.notices + empty.notices() + tables.notices
        summary.input_rows = counter.totals()
        summary.engine_bytes = dict(+stream.shares)
        return summary
