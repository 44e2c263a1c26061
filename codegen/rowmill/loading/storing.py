"""A whole load: consult the destination's history, store the rows, and add to it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from ..arrow.restarts import attempts
from ..compiler.compiler import Compiler
from ..compiler.programs import program_from
from ..destinations import Destination
from ..destinations.history import HistoryEntry, PendingLoad, entry_for
from ..formats.widening import changed_meaning
from ..runtime.errors import DestinationError, ParseError
from ..runtime.inputs.plain import Source
from ..runtime.inputs.rereading import rereadable
from ..runtime.inputs.sources import inputs
from ..runtime.options import Options
from .digests import DigestSet, InputDigest, InputFilter
from .load import Load, LoadInputs, Progress, Summary
from .local import LocalRunner
from .rejects import Rejects
from .stored_descriptors import (
    EarlierLoads,
    earlier_loads_for_descriptor,
    earlier_loads_for_draft,
    row_paths,
    settings_of,
    written_text,
)
from .target import LoadTarget

ANOTHER_SHAPE = (
    "The stored descriptor cannot take this, and stored columns keep their types and"
    " tables. Draft a new one with `rowmill init --sample` from the old and the new"
    " inputs, and load them all with -d and --if-exists replace"
)


class Overtaken(Exception):
    """Another load has changed what this one relied on, so it must start again."""


def load_into(
    target: LoadTarget,
    compiler: Compiler,
    source: Source,
    options: Options,
    progress: Progress,
    threads: int,
) -> tuple[Summary, Rejects | None]:
    """If it raises, nothing was stored."""
    with rereadable(source) as rereadable_source:
        for attempt in attempts(Overtaken):
            with attempt, ExitStack() as outputs:
                rejects = None
                if target.rejects:
                    rejects = Rejects(target.rejects, target.if_exists)
                    outputs.enter_context(rejects)
                destination = outputs.enter_context(target.open())
                options = options._replace(rejects=rejects)
                runner = LocalRunner(compiler, destination, options, rejects, threads)
                load_inputs = LoadInputs(rereadable_source, progress)
                load = Load(compiler, load_inputs, options, runner)
                summary = RecordedLoad(load, target, destination, rejects).run()
    summary.notices += destination.notices + (rejects.notices if rejects else [])
    return summary, rejects


class RecordedLoad:
    """A load that leaves out what the history has, and gets an entry there.

    It reads without a lock. So the commit calls `confirm`, which has the load start
    again if others have meanwhile changed the part of the history that it relied on.
    """

    def __init__(
        self,
        load: Load,
        target: LoadTarget,
        destination: Destination,
        rejects: Rejects | None,
    ) -> None:
        self.load, self.compiler, self.target = load, load.compiler, target
        self.destination, self.rejects = destination, rejects
        compiler, source = load.compiler, load.inputs.source
        history = destination.history()
        source.items.admits = lambda _: True
        source.items.is_output = target.output_test(compiler.options, source, history)
        compiler.choose_format(source)
        path = compiler.options.descriptor
        self.written = written_text(path) if path else None
        self.earlier = self.earlier_loads(history)
        compiler.stored_descriptors = [] if self.written else self.earlier.descriptors
        stored = DigestSet(self.earlier.inputs)
        self.filter = InputFilter(stored if target.skips_stored_inputs else None)
        source.items.admits = self.filter.admits
        load.inputs.before_pass = self.filter.restart

    def run(self) -> Summary:
        has_input = self.has_new_input()
        summary = self.read() if has_input else Summary(())
        self.refuse_partly_stored()
        lost = self.rejects.whole_inputs if self.rejects else ()
        loaded = [input for input in self.filter.admitted if input.name not in lost]
        summary.loaded = [input.name for input in loaded]
        for name in lost:  # some of its rows may have been built, and then dropped
            summary.input_rows.pop(name, None)
        summary.skipped = [input.name for input in self.filter.skipped]
        summary.passed_over = self.load.inputs.source.items.passed_over
        if has_input:
            self.count_records(summary)
            self.target.refuse_to_overwrite(summary.loaded, summary.tables)
            self.destination.record(self.pending_load(summary, loaded))
        return summary

    def earlier_loads(self, history: Sequence[HistoryEntry]) -> EarlierLoads:
        compiler = self.compiler
        loads = history if self.target.if_exists == "append" else []
        if self.written:
            return earlier_loads_for_descriptor(compiler.options, self.written, loads)
        return earlier_loads_for_draft(compiler.options, compiler.format.root, loads)

    def has_new_input(self) -> bool:
        if not (self.filter.stored and self.filter.stored.digests):
            return True
        compiler = self.compiler
        reader = program_from(compiler.cached) if compiler.cached else compiler.format
        source = self.load.inputs.begin_pass("Comparing", reader.extensions)
        return any(inputs(source, reader.extensions))

    def read(self) -> Summary:
        try:
            return self.load.run()
        except ParseError as error:
            if not (self.compiler.followed and error.remedy):
                raise
            reason = f"{error.reason.partition('; ')[0]}. {ANOTHER_SHAPE}"
            raise ParseError(error.source, error.line, error.path, reason) from None

    def refuse_partly_stored(self) -> None:
        for input in self.filter.skipped:
            if input.digest in self.earlier.partly_stored:
                raise DestinationError(
                    f"{input.name} was loaded into some of these tables with a"
                    " descriptor that takes other rows, so skipping it would lose rows"
                    " and loading it may double some. Leave it out, load everything"
                    " with --if-exists replace, or pass --reload to load it anyway"
                )

    def refuse_other_meanings(self) -> None:
        """An empty COLUMNLIST follows the data, which may differ from the stored data."""
        compiler = self.compiler
        for text in self.earlier.descriptors:
            stored = compiler.format.read_text(text)
            if change := changed_meaning(stored, compiler.last_descriptor):
                raise DestinationError(
                    f"cannot append: with the columns that these inputs give, {change}."
                    " Spell the descriptor out with `rowmill init`, as for the stored rows"
                )

    def count_records(self, summary: Summary) -> None:
        """Raises if there are rejects and nothing else."""
        rejects = self.rejects
        if not (summary.records or (rejects and rejects.count > rejects.files)):
            # The rows are whole documents, which cannot be set aside one by one.
            outermost = (n for n, table in summary.tables.items() if not table.parent)
            summary.records = sum(summary.rows[name] for name in outermost)
        if rejects and rejects.first and not summary.records:
            source, line, path, reason, _ = rejects.first
            reason += " (everything was rejected, so nothing is stored)"
            raise ParseError(source, line, path, reason)

    def pending_load(self, summary: Summary, loaded: list[InputDigest]) -> PendingLoad:
        compiler, job = self.compiler, self.compiler.options
        text = self.written or compiler.format.text(compiler.last_descriptor)
        paths = row_paths(text, job.table_prefix)
        if self.written and compiler.wants_sample:
            self.refuse_other_meanings()
            text = compiler.format.text(compiler.last_descriptor)
        load = replace(
            entry_for(summary.tables, summary.rows),
            descriptor=text,
            settings=settings_of(job, text),
            row_paths=paths,
            inputs=tuple(
                input.stored(dict(summary.input_rows.get(input.name, {})))
                for input in loaded
                if input.digest
            ),
        )
        is_first_draft = not (self.written or compiler.followed)
        return PendingLoad(load, self.target.if_exists, is_first_draft, self.confirm)

    def confirm(self, history: Sequence[HistoryEntry]) -> None:
        """Other loads may have been stored while this one was reading."""
        now, then = self.earlier_loads(history), self.earlier
        changed = {i.digest for i in now.inputs} ^ {i.digest for i in then.inputs}
        own = {input.digest for input in self.filter.admitted + self.filter.skipped}
        follows_data = not self.written or self.compiler.wants_sample
        if (follows_data and now.descriptors != then.descriptors) or (
            self.target.skips_stored_inputs and own & changed
        ):
            raise Overtaken
