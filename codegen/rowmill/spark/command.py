"""`load --spark`: the options that Spark can serve, and its session."""

from __future__ import annotations

from ..compiler.compiler import Compiler
from ..destinations import kind_of
from ..destinations.urls import shown
from ..extras import require
from ..loading.options import LoadOptions, OptionError
from ..loading.summary import Progress, Summary
from ..runtime.errors import DestinationError
from ..runtime.inputs.plain import Source, source_items


def load_on_spark(
    compiler: Compiler, source: Source, options: LoadOptions, progress: Progress
) -> Summary:
    unsupported = {
        "--format": options.format not in (None, "parquet"),
        "--if-exists merge": options.if_exists == "merge",
        "--threads": options.threads,
        "--engine": options.engine != "auto",
    }
    for option, is_given in unsupported.items():
        if is_given:
            raise OptionError(f"{option} does not go with --spark")
    require("spark", "pyspark", "pyarrow", "numba")
    from .cluster import Cluster, session
    from .cutting import checked_paths
    from .loading import load_on_cluster

    paths = checked_paths(source_items(source))
    output = options.output
    if kind_of(output, None) != ("parquet", True):
        raise DestinationError(f"--spark writes to a folder, and not {shown(output)}")
    with session(options.spark or "") as spark:
        return load_on_cluster(compiler, paths, options, progress, Cluster(spark))
