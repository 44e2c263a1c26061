"""rowmill on Spark: a data source, and a load that writes every table in one pass."""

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
