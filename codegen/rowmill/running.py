"""A whole load, here or on Spark. The command and `rowmill.load` both run this."""

from __future__ import annotations

from contextlib import ExitStack

from .compiler.compiler import Compiler
from .extras import require
from .loading.options import LoadOptions
from .loading.result import summary_file
from .loading.summary import NoProgress, Progress, Summary
from .runtime.errors import DestinationError
from .runtime.inputs.plain import Source


def run_load(
    compiler: Compiler,
    source: Source,
    options: LoadOptions,
    progress: Progress | None = None,
) -> Summary:
    """If it raises, nothing was stored."""
    if options.cells is not None:
        from .loading.cells import stored_cells

        source = stored_cells(source, options.cells, options.cell_name, options.query)
    if options.spark:
        from .spark.command import load_on_spark as load
    else:
        require("load", "pyarrow", "numba")
        from .loading.storing import load_into as load
    with ExitStack() as files:
        save = options.summary and files.enter_context(summary_file(options.summary))
        summary = load(compiler, source, options, progress or NoProgress())
        try:
            if save:
                save(summary.result())
        except DestinationError as error:  # the rows are stored, so it is no failure
            summary.notices.append(str(error))
    return summary
