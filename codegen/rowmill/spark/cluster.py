"""What a load asks of Spark."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from ..runtime.errors import DestinationError
from .keys import KeyRepeat, keys_in

ON_THIS_MACHINE_ONLY = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
}


@contextmanager
def session(master: str) -> Iterator[SparkSession]:
    """Spark's failures come out as one line. A running session is used, and stays."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*pandas")  # which a load does not use
            running = running_session()
            with nullcontext(running) if running else new_session(master) as spark:
                yield spark
    except (Py4JError, PySparkException) as error:
        raise DestinationError(f"Spark failed: {cause_of(error)}") from error


def new_session(master: str) -> SparkSession:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.Builder().master(master).appName("rowmill")
    builder.config("spark.log.level", "OFF")
    builder.config("spark.ui.showConsoleProgress", "false")  # the load has its own bar
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder.config(map=dict(ON_THIS_MACHINE_ONLY))
    return builder.getOrCreate()


def running_session() -> SparkSession | None:
    try:
        return SparkSession.active()
    except PySparkException:
        return None


def cause_of(error: Exception) -> str:
    """A Python task's own last line, or else the JVM's first."""
    if "JAVA_GATEWAY_EXITED" in str(error):
        return "Java did not start; it needs Java 17 or later, on PATH or in JAVA_HOME"
    text = str(getattr(error, "java_exception", error)).partition("\n\tat ")[0]
    return text.partition("\n SQLSTATE: ")[0].strip().rpartition("\n")[2]


class Cluster:
    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark

    def spread(
        self, task: Callable[[Any], Any], splits: Sequence[Any]
    ) -> Sequence[Any]:
        tasks = self.spark.sparkContext.parallelize(splits, len(splits))
        return list(tasks.map(task).collect())

    def repeated_keys(
        self, parts: Mapping[int, str], columns: Sequence[str], since: int, most: int
    ) -> list[KeyRepeat]:
        """The first repeats in the parts that are numbered from `since`."""
        numbered = list(parts.items())

        def keys(indexes: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for index in (n for batch in indexes for n in batch["id"].to_pylist()):
                number, path = numbered[index]
                for key in keys_in(path, columns):
                    part = pa.repeat(number, len(key))
                    yield pa.record_batch({"key": key, "part": part})

        repeats = (
            self.spark.range(len(parts), numPartitions=len(parts))
            .mapInArrow(keys, "key string, part long")
            .selectExpr("key", "min(part) over (partition by key) as first", "part")
            .where(f"part > first and part >= {since}")
        )
        return [KeyRepeat(*row) for row in repeats.orderBy("part", "key").take(most)]
