"""`load --spark`, from opening its outputs to their commit."""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING

from ..compiler.compiler import Compiler
from ..loading.load import Load, LoadInputs
from ..loading.options import LoadOptions
from ..loading.rejects import Rejects
from ..loading.storing import NothingToLoad
from ..loading.summary import Progress, Summary
from ..runtime.inputs.plain import Source
from ..runtime.inputs.rereading import rereadable
from .folder import PartsFolder
from .recording import RecordedSparkLoad
from .runner import SparkRunner

if TYPE_CHECKING:
    from .cluster import Cluster


def load_on_cluster(
    compiler: Compiler,
    source: Source,
    options: LoadOptions,
    progress: Progress,
    cluster: Cluster,
) -> Summary:
    """If it raises, nothing was stored."""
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
            runner = SparkRunner(compiler, folder, reading, rejects, options, cluster)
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
