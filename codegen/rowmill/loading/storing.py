"""A whole load: what the destination remembers, then the rows, the record and the rejects."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from ..compiler.compiler import Compiler
from ..compiler.options import CompileOptions
from ..compiler.programs import program_from
from ..destinations import kind_of, open_destination
from ..destinations.history import (
    RECORD_PREFIX,
    HistoryEntry,
    PendingLoad,
    StoredInput,
    entry_for,
)
from ..destinations.urls import refuse_connection_string
from ..formats.widening import changed_meaning
from ..runtime.errors import DestinationError, ParseError
from ..runtime.inputs.rereading import Rereadable, rereadable
from ..runtime.inputs.sources import Source, inputs
from ..runtime.options import Options, Reject
from ..runtime.outputs.folders import IfExists, RejectsFile
from ..runtime.outputs.formulas import Formulas
from ..runtime.outputs.stages import WRITING_STAGE
from .digests import DigestSet, InputDigest, InputFilter
from .load import Load, Progress, Summary
from .stored_descriptors import (
    EarlierLoads,
    earlier_loads_for_descriptor,
    earlier_loads_for_draft,
    row_paths,
    settings_of,
    written_text,
)

JOURNALS = (
    "",
    "-journal",
    "-wal",
    "-shm",
    ".wal",
)  # what they add to a database's name
ANOTHER_SHAPE = (
    "The stored descriptor cannot take this, and stored columns keep their types and"
    " tables. Draft a new one with `rowmill init --sample` from the old and the new"
    " inputs, and load them all with -d and --if-exists replace"
)


class LoadTarget(NamedTuple):
    output: str
    format: str | None = None
    if_exists: IfExists = "fail"
    rejects: str | None = None
    reload: bool = False
    formulas: Formulas = "mark"


class Overtaken(Exception):
    """Another load has changed what this one relied on, so it must start again."""


class Rejects(RejectsFile):
    """It is put in place after the tables, when the load can no longer fail."""

    def __init__(self, path: str, if_exists: IfExists) -> None:
        super().__init__(path, if_exists)
        self.first: Reject | None = None
        self.whole_inputs: set[str] = set()
        self.notices: list[str] = []

    def __call__(self, reject: Reject) -> None:
        super().__call__(reject)
        self.first = self.first or reject
        if reject.record is None:
            self.whole_inputs.add(reject.source)

    def restart(self) -> None:
        super().restart()
        self.first, self.whole_inputs = None, set()

    def _commit(self) -> None:
        try:
            RejectsFile(self.path, "replace")  # refuses a table that now has this name
            super()._commit()
        except (OSError, DestinationError) as error:
            self.notices.append(f"the rejects could not go to {self.path}: {error}")
            with (
                suppress(OSError),
                open(self._staged, "rb") as staged,
                NamedTemporaryFile(suffix=".jsonl", delete=False) as copy,
            ):
                shutil.copyfileobj(staged, copy)
                self.path = copy.name


def load_into(
    target: LoadTarget,
    compiler: Compiler,
    source: Source,
    options: Options,
    progress: Progress,
    threads: int,
) -> tuple[Summary, Rejects | None]:
    """If it raises, nothing was stored."""
    output, format, if_exists, rejects_path, _, formulas = target
    if rejects_path:
        refuse_connection_string(rejects_path)
        if os.path.realpath(rejects_path) == os.path.realpath(output):
            raise DestinationError(f"{rejects_path} cannot hold both rows and rejects")
    with rereadable(source) as again:
        while True:
            with suppress(Overtaken), ExitStack() as outputs:
                rejects = None
                if rejects_path:
                    rejects = outputs.enter_context(Rejects(rejects_path, if_exists))
                with open_destination(
                    output, format, if_exists, threads, formulas
                ) as destination:
                    load = Load(
                        compiler, destination, options, progress, rejects, threads
                    )
                    summary = RecordedLoad(load, target, again, rejects).run()
                break
    summary.notices += destination.notices + (rejects.notices if rejects else [])
    return summary, rejects


@dataclass
class RecordedLoad:
    """One attempt, which holds as long as the destination's record does."""

    load: Load
    target: LoadTarget
    again: Rereadable
    rejects: Rejects | None

    def run(self) -> Summary:
        compiler, selection = self.load.compiler, self.again.items
        history = self.load.destination.history()
        selection.admits = lambda _: True
        selection.is_output = output_test(
            self.target, compiler.job, self.again, history
        )
        compiler.choose_format(self.again)
        self.written = compiler.job.descriptor and written_text(compiler.job.descriptor)
        self.recalled = self.recall(history)
        compiler.stored_descriptors = [] if self.written else self.recalled.descriptors
        known = DigestSet(self.recalled.stored + self.recalled.partly_stored)
        self.skips = self.target.if_exists == "append" and not self.target.reload
        self.filter = InputFilter(known if self.skips else None)
        selection.admits, self.load.before_pass = (
            self.filter.admits,
            self.filter.restart,
        )
        has_input = not (self.skips and known.digests) or self.has_new_input()
        summary = self.read() if has_input else Summary(())
        self.refuse_partly_stored()
        lost = self.rejects.whole_inputs if self.rejects else ()
        self.loaded = [each for each in self.filter.admitted if each.name not in lost]
        summary.loaded = [content.name for content in self.loaded]
        summary.skipped = [content.name for content in self.filter.skipped]
        summary.passed_over = selection.passed_over
        if has_input:
            self.count_records(summary)
            self.load.destination.record(self.new_load(summary))
        return summary

    def recall(self, history: Sequence[HistoryEntry]) -> EarlierLoads:
        compiler = self.load.compiler
        loads = history if self.target.if_exists == "append" else []
        if isinstance(self.written, str):
            return earlier_loads_for_descriptor(compiler.job, self.written, loads)
        return earlier_loads_for_draft(compiler.job, compiler.format.root, loads)

    def has_new_input(self) -> bool:
        compiler = self.load.compiler
        reader = program_from(compiler.cached) if compiler.cached else compiler.format
        return any(inputs(self.load.from_start(self.again), reader.extensions))

    def read(self) -> Summary:
        try:
            return self.load.read(self.again)
        except ParseError as error:
            if not (self.load.compiler.followed and error.remedy):
                raise
            reason = f"{error.reason.partition('; ')[0]}. {ANOTHER_SHAPE}"
            raise ParseError(error.source, error.line, error.path, reason) from None

    def refuse_partly_stored(self) -> None:
        partly = digests_of(self.recalled.partly_stored) - digests_of(
            self.recalled.stored
        )
        for content in self.filter.skipped:
            if content.digest in partly:
                raise DestinationError(
                    f"{content.name} was loaded into some of these tables with a"
                    " descriptor that takes other rows, so skipping it would lose rows"
                    " and loading it may double some. Leave it out, load everything"
                    " with --if-exists replace, or pass --reload to load it anyway"
                )

    def refuse_other_meanings(self) -> None:
        """An empty COLUMNLIST follows the data, which may differ from the stored data."""
        compiler = self.load.compiler
        for text in self.recalled.descriptors:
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

    def new_load(self, summary: Summary) -> PendingLoad:
        compiler, job = self.load.compiler, self.load.compiler.job
        text = str(self.written or compiler.format.text(compiler.last_descriptor))
        paths = row_paths(text, job.table_prefix)
        if self.written and compiler.wants_sample:
            self.refuse_other_meanings()
            text = compiler.format.text(compiler.last_descriptor)
        load = replace(
            entry_for(summary.tables, summary.rows),
            descriptor=text,
            settings=settings_of(job, text),
            row_paths=paths,
            inputs=tuple(content.stored() for content in self.loaded if content.digest),
        )
        is_first_draft = not (self.written or compiler.followed)
        return PendingLoad(load, self.target.if_exists, is_first_draft, self.confirm)

    def confirm(self, history: Sequence[HistoryEntry]) -> None:
        """Other loads may have been stored while this one was reading."""
        now, then = self.recall(history), self.recalled
        stored_now, stored_then = (
            digests_of(r.stored + r.partly_stored) for r in (now, then)
        )
        own = digests_of(self.filter.admitted + self.filter.skipped)
        follows_data = not self.written or self.load.compiler.wants_sample
        if (follows_data and now.descriptors != then.descriptors) or (
            self.skips and own & (stored_now ^ stored_then)
        ):
            raise Overtaken


def digests_of(contents: Sequence[InputDigest] | Sequence[StoredInput]) -> set[str]:
    return {content.digest for content in contents}


def output_test(
    target: LoadTarget,
    job: CompileOptions,
    again: Rereadable,
    history: Sequence[HistoryEntry],
) -> Callable[[str], bool]:
    """Tells by its real path whether a file is the descriptor, or what loads write."""
    format, is_folder = kind_of(target.output, target.format)
    output = os.path.realpath(target.output)
    single = os.path.join(output, f"tables.{format}") if is_folder else output
    own = {single + journal for journal in JOURNALS}
    own |= {os.path.join(output, table) for load in history for table in load.rows}
    own |= {os.path.realpath(path) for path in (target.rejects, job.descriptor) if path}
    # Where the folder is also named for its inputs, only the record tells them apart.
    named = {os.path.realpath(item) for item in again.items if isinstance(item, str)}
    is_shared = output in named or output in map(os.path.dirname, named)

    def is_output(path: str) -> bool:
        folder, _, name = path.rpartition(os.sep)
        is_table = folder == output and name.endswith(f".{format}") and not is_shared
        is_internal = name.startswith((f"{RECORD_PREFIX}.", WRITING_STAGE))
        return path in own or is_table or is_internal

    return is_output
