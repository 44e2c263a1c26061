"""A whole load: consult the destination's history, store the rows, and add to it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from ..arrow.restarts import attempts
from ..compiler.compiler import Compiler
from ..destinations.base import Destination
from ..destinations.history import (
    NESTED,
    HistoryEntry,
    PendingLoad,
    entry_for,
    refuse_nested,
)
from ..runtime.errors import DestinationError, ParseError
from ..runtime.inputs.plain import Source
from ..runtime.inputs.rereading import rereadable
from ..runtime.inputs.sources import inputs
from .cells import DocumentColumn, files_with_cells
from .digests import DigestSet, InputDigest, InputFilter
from .empty_sources import drop_empty_sources
from .input_names import name_notices
from .load import Load, LoadInputs
from .local import LocalRunner
from .options import LoadOptions
from .rejects import Rejects
from .stored_descriptors import (
    EarlierLoads,
    earlier_loads_for_descriptor,
    earlier_loads_for_draft,
    row_paths,
    settings_of,
    written_text,
)
from .summary import Progress, Summary
from .target import destination_for, output_test, refuse_to_overwrite

ANOTHER_SHAPE = (
    "The stored descriptor cannot take this, and stored columns keep their types and"
    " tables. Draft a new one with `rowmill init --sample` from the old and the new"
    " inputs, and load them all with -d and --if-exists replace"
)


class Overtaken(Exception):
    """Another load has changed what this one relied on, so it must start again."""


class NothingToLoad(Exception):
    """There is no input, and that is allowed. Raising it leaves the outputs as they are."""

    def __init__(self, passed_over: list[str]) -> None:
        self.summary = Summary((), passed_over=passed_over)


def load_into(
    compiler: Compiler, source: Source, options: LoadOptions, progress: Progress
) -> Summary:
    """A load in this process. If it raises, nothing was stored."""
    reading = compiler.options.read_options._replace(
        engine=options.engine, reject_files=options.reject_files
    )
    with rereadable(source) as rereadable_source:
        for attempt in attempts(Overtaken):
            try:
                with attempt, ExitStack() as outputs:
                    rejects = None
                    if options.rejects:
                        rejects = outputs.enter_context(
                            Rejects(options.rejects, options)
                        )
                    destination = outputs.enter_context(destination_for(options))
                    reading = reading._replace(rejects=rejects)
                    runner = LocalRunner(
                        compiler,
                        destination,
                        reading,
                        rejects,
                        options.threads,
                        options.nested,
                        options.if_exists == "merge",
                    )
                    load_inputs = LoadInputs(rereadable_source, progress)
                    load = Load(compiler, load_inputs, reading, runner)
                    summary = RecordedLoad(load, options, destination, rejects).run()
            except NothingToLoad as nothing:
                return nothing.summary
    summary.notices += destination.notices
    if rejects:
        summary.notices += rejects.notices
        summary.rejected, summary.rejected_files = rejects.count, rejects.files
        summary.rejects_path = rejects.path
    return summary


class RecordedLoad:
    """A load that leaves out what the history has, and gets an entry there.

    It reads without a lock. So the commit calls `confirm`, which has the load start
    again if others have meanwhile changed the part of the history that it relied on.
    """

    def __init__(
        self,
        load: Load,
        options: LoadOptions,
        destination: Destination,
        rejects: Rejects | None,
    ) -> None:
        self.load, self.compiler, self.options = load, load.compiler, options
        self.destination, self.rejects = destination, rejects
        compiler, source = load.compiler, load.inputs.source
        history = destination.history()
        source.items.admits = lambda _: True
        source.items.is_output = output_test(options, compiler.options, source, history)
        self.passed_over: list[str] = []  # in sources that hold no input
        if options.allow_empty:
            self.passed_over = drop_empty_sources(source.items, compiler)
            if not source.items.items:
                raise NothingToLoad(self.passed_over)
        compiler.choose_format(source)
        content = compiler.descriptor_content
        self.written = None if content is None else written_text(content)
        self.earlier = self.earlier_loads(history)
        compiler.stored_descriptors = [] if self.written else self.earlier.descriptors
        refuse_nested(e for e in history if e.descriptor in self.earlier.descriptors)
        stored = DigestSet(self.earlier.inputs)
        if rejects and options.keeps_stored_rows:
            rejects.recover(stored.digests)
        self.filter = InputFilter(stored if options.skips_stored_inputs else None)
        source.items.admits = self.filter.admits
        load.inputs.before_pass = self.filter.restart

    def run(self) -> Summary:
        has_input = self.has_new_input()
        summary = self.read() if has_input else Summary(())
        self.refuse_partly_stored()
        lost = self.rejects.whole_inputs if self.rejects else ()
        loaded = [
            input
            for input in self.filter.admitted
            if input.number not in lost and input.name not in lost
        ]
        summary.loaded = [input.name for input in loaded]
        summary.skipped = [input.name for input in self.filter.skipped]
        summary.passed_over = (
            self.passed_over + self.load.inputs.source.items.passed_over
        )
        if has_input:
            files = [*summary.loaded, *files_with_cells(self.load.inputs.source.items)]
            refuse_to_overwrite(self.options, files, summary.tables)
            summary.notices += self.name_notices(summary)
            self.destination.record(self.pending_load(summary, loaded))
            if self.rejects:
                known = {input.digest for input in self.earlier.inputs}
                self.rejects.keep_copy({input.digest for input in loaded} - known)
        return summary

    def name_notices(self, summary: Summary) -> list[str]:
        """The names of cells have no order, and a KEY refuses a row that comes twice."""
        items, is_merge = (
            self.load.inputs.source.items.items,
            self.options.if_exists == "merge",
        )
        if any(isinstance(i, DocumentColumn) for i in items):
            return []
        outermost = (table for table in summary.tables.values() if not table.parent)
        if not is_merge and all(t.unique or not t.is_key_generated for t in outermost):
            return []
        stored = [] if self.options.reload else [i.name for i in self.earlier.inputs]
        return name_notices(stored, summary.loaded, is_merge)

    def earlier_loads(self, history: Sequence[HistoryEntry]) -> EarlierLoads:
        compiler = self.compiler
        loads = history if self.options.keeps_stored_rows else []
        if self.written:
            return earlier_loads_for_descriptor(compiler.options, self.written, loads)
        return earlier_loads_for_draft(compiler.options, compiler.format.root, loads)

    def has_new_input(self) -> bool:
        if not (self.filter.stored and self.filter.stored.digests):
            return True
        extensions = self.compiler.extensions
        source = self.load.inputs.begin_pass("Comparing", extensions)
        return any(inputs(source, extensions))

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
        from ..formats.comparing import changed_meaning  # slow to import

        compiler = self.compiler
        for text in self.earlier.descriptors:
            stored = compiler.format.read_text(text)
            if change := changed_meaning(stored, compiler.last_descriptor):
                raise DestinationError(
                    f"cannot append: with the columns that these inputs give, {change}."
                    " Spell the descriptor out with `rowmill init`, as for the stored rows"
                )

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
            settings=settings_of(job, text)
            | {"if_exists": self.options.if_exists}
            | (NESTED if self.options.nested else {}),
            row_paths=paths,
            inputs=tuple(
                input.stored(dict(summary.input_rows.get(input.number, {})))
                for input in loaded
                if input.digest
            ),
        )
        is_first_draft = not (self.written or compiler.followed)
        return PendingLoad(
            load, self.options.if_exists, is_first_draft, self.confirm, summary.removals
        )

    def confirm(self, history: Sequence[HistoryEntry]) -> None:
        """Other loads may have been stored while this one was reading."""
        now, then = self.earlier_loads(history), self.earlier
        changed = {i.digest for i in now.inputs} ^ {i.digest for i in then.inputs}
        own = {input.digest for input in self.filter.admitted + self.filter.skipped}
        follows_data = not self.written or self.compiler.wants_sample
        if (follows_data and now.descriptors != then.descriptors) or (
            self.options.skips_stored_inputs and own & changed
        ):
            raise Overtaken
