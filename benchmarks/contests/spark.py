"""rowmill on Spark against Spark's own XML reader, in one warm session on two cores."""

from collections.abc import Callable, Iterator
from importlib.util import find_spec
from time import perf_counter
from typing import Any

import rowmill.spark
from rowmill.compiler.compiler import Compiler
from rowmill.compiler.options import CompileOptions

from ..inputs.files import Input, ShapeFiles
from ..report.results import Comparison, Finding, Note
from ..timing import Failure, best_of
from .xml import RunSettings, timed

READ = Comparison('spark.read.format("rowmill")', "Spark's XML reader", 3)
LOAD = Comparison(
    "load --spark, to Parquet", "Spark's XML reader and Parquet writer", 3
)
FILES = 8


class NoProgress:
    def begin(self, activity: str, total: int | None) -> None:
        pass

    def advance(self, count: int, /) -> None:
        pass


def spark(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    if not find_spec("pyspark"):
        yield Note("spark was skipped: it needs the extra `spark`, and Java.")
        return
    from rowmill.spark.cluster import session

    part, folder = case.input(settings.size * 10 / FILES), case.new_output("input")
    folder.mkdir()
    data = part.path.read_bytes()
    for number in range(FILES):  # each differs, since a load takes the same file once
        (folder / f"{number}.xml").write_bytes(data + b"\n" * number)
    with session("local[2]") as running:
        input = Input(folder.absolute(), part.megabytes * FILES)
        yield from _races(running, case, input, settings.repeat)
    yield Note(
        f"spark reads {FILES} files, so that both sides use both cores, and Spark's XML"
        " reader is given its schema. The read goes to Spark's noop sink. Both sides"
        " run once before they are timed, and rowmill compiles inside its timer."
    )


def _races(
    spark: Any, case: ShapeFiles, input: Input, repeat: int
) -> Iterator[Finding]:
    from rowmill.loading.options import LoadOptions
    from rowmill.spark.cluster import Cluster
    from rowmill.spark.loading import load_on_cluster

    rowmill.spark.register(spark)
    (table,), path = case.shape.tables(), str(input.path)
    names = [column.name for column in table.columns]
    job = CompileOptions(str(case.schema), str(case.descriptor))

    def ours() -> Any:
        files = {"schema": str(case.schema), "descriptor": str(case.descriptor)}
        return spark.read.format("rowmill").options(**files).load(path)

    types = ours().schema
    fields = ", ".join(
        f"`{column.path.replace('@', '_')}` {types[column.name].dataType.simpleString()}"
        for column in table.columns
    )

    def theirs() -> Any:
        reader = spark.read.schema(fields).option("rowTag", table.path.split("/")[-1])
        return reader.option("ignoreSurroundingSpaces", False).xml(path).toDF(*names)

    def digest(frame: Any) -> Any:
        hashes = f"sum(cast(xxhash64(`{'`, `'.join(names)}`) as decimal(38, 0)))"
        return tuple(frame.selectExpr("count(*)", hashes).first())

    def discard(frame: Any) -> None:
        frame.write.format("noop").mode("overwrite").save()

    def our_load() -> None:
        options = LoadOptions(str(case.new_output("rowmill")))
        load_on_cluster(Compiler(job), path, options, NoProgress(), Cluster(spark))

    def their_load() -> None:
        theirs().write.parquet(str(case.new_output("peer")), compression="zstd")

    our_load()
    their_load()
    stored = spark.read.parquet(str(case.output("rowmill") / f"{table.name}.parquet"))
    digests = [digest(frame) for frame in (ours(), stored, theirs())]
    if len(set(digests)) > 1:
        raise Failure(f"counts and hashes differ (read, load, peer): {digests}")
    reads = (lambda: discard(ours()), lambda: discard(theirs()))
    for comparison, rivals in ((READ, reads), (LOAD, (our_load, their_load))):
        yield timed(comparison, case, input, *best_of(repeat, *map(_timed, rivals)))


def _timed(call: Callable[[], None]) -> Callable[[], float]:
    def seconds() -> float:
        start = perf_counter()
        call()
        return perf_counter() - start

    return seconds
