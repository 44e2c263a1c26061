"""What a load asks of Spark."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession, functions

from ..destinations.spelling import key_texts
from ..runtime.errors import DestinationError
from ..runtime.inputs.files import open_stored

ON_THIS_MACHINE_ONLY = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
}


@contextmanager
def session(master: str) -> Iterator[SparkSession]:
    """Spark's failures come out as one line."""
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.Builder().master(master).appName("rowmill")
    builder.config("spark.log.level", "OFF")
    builder.config("spark.ui.showConsoleProgress", "false")  # the load has its own bar
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder.config(map=dict(ON_THIS_MACHINE_ONLY))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*pandas")  # which a load does not use
            with builder.getOrCreate() as spark:
                yield spark
    except (Py4JError, PySparkException) as error:
        raise DestinationError(f"Spark failed: {cause_of(error)}") from error


def cause_of(error: Exception) -> str:
    """A Python task's own last line, or else the JVM's first."""
    if "JAVA_GATEWAY_EXITED" in str(error):
        return "Java did not start; it needs Java 17 or later, on PATH or in JAVA_HOME"
    text = str(getattr(error, "java_exception", error)).partition("\n\tat ")[0]
    return text.strip().rpartition("\n")[2]


class Cluster:
    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark

    def spread(
        self, task: Callable[[Any], Any], splits: Sequence[Any]
    ) -> Sequence[Any]:
        tasks = self.spark.sparkContext.parallelize(splits, len(splits))
        return list(tasks.map(task).collect())

    def repeated_key(
        self, parts: Mapping[int, str], columns: Sequence[str]
    ) -> tuple[str, int] | None:
        """A key that two splits have, as text, and the later of them."""
        numbered = list(parts.items())

        def keys(indexes: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for index in (n for batch in indexes for n in batch["id"].to_pylist()):
                number, path = numbered[index]
                with open_stored(path) as file:
                    for batch in pq.ParquetFile(file).iter_batches(columns=columns):
                        key = key_texts([batch[column] for column in columns])
                        split = pa.repeat(number, len(batch))
                        yield pa.record_batch({"key": key, "split": split})

        repeats = (
            self.spark.range(len(parts), numPartitions=len(parts))
            .mapInArrow(keys, "key string, split long")
            .groupBy("key")
            .agg(functions.max("split").alias("split"), functions.count("*").alias("n"))
            .where("n > 1")
        )
        first = repeats.orderBy("split", "key").first()
        return (first.key, first.split) if first else None
