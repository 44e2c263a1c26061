"""`load --spark`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..extras import require
from ..runtime.errors import DestinationError
from ..runtime.outputs.folders import IfExists
from .output import show_diagnostics

if TYPE_CHECKING:
    from ..compiler.options import CompileOptions


def load_on_spark(
    job: CompileOptions,
    inputs: tuple[str, ...],
    output: str,
    if_exists: IfExists,
    master: str,
    split_bytes: int | None,
) -> None:
    given = click.get_current_context().params
    unsupported = {
        "--format": given["format"] not in (None, "parquet"),
        "--if-exists append": if_exists == "append",
        "--rejects": given["rejects"],
        "--threads": given["threads"],
        "--engine": given["engine"] != "auto",
    }
    for option, is_given in unsupported.items():
        if is_given:
            raise click.UsageError(f"{option} does not go with --spark")
    require("spark", "pyspark", "pyarrow", "numba")
    from ..compiler.compiler import Compiler
    from ..destinations import kind_of, shown
    from ..spark.cluster import Cluster, session
    from ..spark.cutting import SPLIT_BYTES
    from ..spark.folder import PartsFolder
    from ..spark.loading import SparkLoad
    from .progress import ProgressBar, show_summary

    if kind_of(output, None) != ("parquet", True):
        raise DestinationError(f"--spark writes to a folder, and not {shown(output)}")
    compiler = Compiler(job).read()
    size = SPLIT_BYTES if split_bytes is None else split_bytes
    with (
        ProgressBar() as progress,
        PartsFolder(output, if_exists) as folder,
        session(master) as spark,
    ):
        load = SparkLoad(
            compiler, folder, job.read_options, progress, Cluster(spark), size
        )
        summary = load.run(inputs)
    show_diagnostics(summary.diagnostics)
    summary.notices += folder.notices
    show_summary(summary, output, progress, None)
