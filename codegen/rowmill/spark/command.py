"""`load --spark`: the options that Spark can serve, and its session."""

from __future__ import annotations

from ..compiler.compiler import Compiler
from ..destinations import kind_of
from ..destinations.urls import shown
from ..extras import require
from ..loading.options import LoadOptions, OptionError
from ..loading.summary import Progress, Summary
from ..runtime.errors import DestinationError
from ..runtime.inputs.plain import Source


def load_on_spark(
    compiler: Compiler, source: Source, options: LoadOptions, progress: Progress
) -> Summary:
    unsupported = {
        "--format": options.format not in (None, "parquet"),
        f"--if-exists {options.if_exists}": options.keeps_stored_rows,
        "--rejects": options.rejects,
        "--allow-empty": options.allow_empty,
        "--threads": options.threads,
        "--engine": options.engine != "auto",
    }
    for option, is_given in unsupported.items():
        if is_given:
            raise OptionError(f"{option} does not go with --spark")
    require("spark", "pyspark", "pyarrow", "numba")
    from .cluster import Cluster, session
    from .cutting import SPLIT_BYTES
    from .folder import PartsFolder
    from .loading import SparkLoad

    output, reading = options.output, compiler.options.read_options
    if kind_of(output, None) != ("parquet", True):
        raise DestinationError(f"--spark writes to a folder, and not {shown(output)}")
    size = SPLIT_BYTES if options.split_bytes is None else options.split_bytes
    with (
        PartsFolder(output, options.if_exists) as folder,
        session(options.spark or "") as spark,
    ):
        load = SparkLoad(
            compiler,
            folder,
            reading,
            progress,
            Cluster(spark),
            size,
            options.nested,
            options.compression,
        )
        summary = load.run(source)
    summary.notices += folder.notices
    return summary
