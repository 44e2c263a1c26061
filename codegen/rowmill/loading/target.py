"""Where a load writes, and which files are therefore none of its inputs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence

from ..compiler.options import CompileOptions
from ..destinations import kind_of, open_destination
from ..destinations.base import Destination
from ..destinations.history import RECORD_PREFIX, HistoryEntry
from ..runtime.errors import DestinationError
from ..runtime.inputs.rereading import Rereadable
from ..runtime.outputs.folders import TableFileNames
from ..runtime.outputs.stages import WRITING_STAGE
from .options import LoadOptions

# What SQLite and DuckDB add to a database's name for their journals.
JOURNAL_SUFFIXES = ("-journal", "-wal", "-shm", ".wal")


def destination_for(options: LoadOptions) -> Destination:
    return open_destination(
        options.output,
        options.format,
        options.if_exists,
        options.formulas,
        options.compression,
    )


def refuse_to_overwrite(
    options: LoadOptions, inputs: Iterable[str], tables: Iterable[str]
) -> None:
    """Raises if a table's file would take the place of an input in the same folder."""
    format, is_folder = kind_of(options.output, options.format)
    if not is_folder:
        return
    names, folder = TableFileNames(f".{format}"), os.path.realpath(options.output)
    files = {os.path.join(folder, names.assign(table)) for table in tables}
    endings = tuple(os.path.normcase(os.path.basename(file)) for file in files)
    for name in inputs:
        may_be_one = os.path.normcase(name).endswith(endings) or os.path.islink(name)
        if may_be_one and os.path.realpath(name) in files:  # which is slow
            raise DestinationError(
                f"{name} is an input, and a table would be written over it:"
                " write to another folder, or use --table-prefix"
            )


def output_test(
    options: LoadOptions,
    job: CompileOptions,
    source: Rereadable,
    history: Sequence[HistoryEntry],
) -> Callable[[str], bool]:
    """Tells by its real path whether a file is the descriptor, or what loads write."""
    format, is_folder = kind_of(options.output, options.format)
    output = os.path.realpath(options.output)
    single = os.path.join(output, f"tables.{format}") if is_folder else output
    own = {single + suffix for suffix in ("", *JOURNAL_SUFFIXES)}
    own |= {os.path.join(output, table) for load in history for table in load.rows}
    others = options.rejects, options.summary, job.descriptor
    own |= {os.path.realpath(path) for path in others if path}
    # Where the folder is also named for its inputs, only the history tells them apart.
    named = {os.path.realpath(p) for p in source.items if isinstance(p, str)}
    is_shared = output in named or output in map(os.path.dirname, named)

    def is_output(path: str) -> bool:
        folder, _, name = path.rpartition(os.sep)
        is_table = folder == output and name.endswith(f".{format}")
        is_internal = name.startswith((f"{RECORD_PREFIX}.", WRITING_STAGE))
        return path in own or (is_table and not is_shared) or is_internal

    return is_output
