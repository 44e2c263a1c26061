"""rowmill on Spark: a data source, and a load that writes every table in one pass.

Paths of inputs go in. A DataFrame comes out, or a folder of Parquet parts for each table.

    cutting   divides the inputs into splits: whole files, or a range of one
    ranges    reads a range of an XML file as if it were a document
    splits    a split's rows, with keys of their own and in Spark's types
    source    `spark.read.format("rowmill")`
    command   `rowmill load --spark`: its options and its session
    loading   that load, from opening its outputs to their commit
    recording its entry in the record of loads, and the inputs that it skips
    digests   tell inputs by their content, a block a task
    runner    what it does on the driver
    rounds    its tasks, which are run again until all cuts, types and keys agree
    keys      a KEY that two tasks have
    rejects   joins the records that tasks set aside
    tallies   adds up what tasks have repaired, and what no column took
    folder    its output, which appears whole or not at all
    places    a shared disk or an object store, for that output
    cluster   all that it asks of Spark
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..extras import require

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def register(spark: SparkSession) -> None:
    """Make `spark.read.format("rowmill")` work in this session."""
    require("spark", "pyspark", "pyarrow", "numba")
    from .source import RowmillSource

    spark.dataSource.register(RowmillSource)
