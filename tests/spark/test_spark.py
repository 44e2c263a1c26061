"""The data source and the load, on a real Spark with two executor processes."""

import json
import os
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

import rowmill.spark
from cases import command, descriptor, saved, table
from manual import follow
from rowmill import ParseError
from rowmill.api import Parser
from rowmill.compiler.compiler import Compiler
from rowmill.runtime.errors import DestinationError
from s3 import s3_environment
from spark_cases import (
    FILLER,
    KEYED,
    TWO_COLUMN_KEY,
    UNDER_A_ROOT,
    XSD,
    in_one_process,
    job_in,
    load_with,
    log,
    order,
    renumbered,
    stored,
)

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def environment(request):
    """Executors keep the one that Spark was started in."""
    with pytest.MonkeyPatch.context() as patch:
        with suppress(pytest.skip.Exception):  # only tests that take a bucket need it
            for name, value in s3_environment(
                request.getfixturevalue("s3_server")
            ).items():
                patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def spark(environment):
    from rowmill.spark.cluster import session

    with session("local-cluster[2,1,1024]") as spark:
        spark.conf.set("spark.sql.shuffle.partitions", "2")
        rowmill.spark.register(spark)
        yield spark


@pytest.fixture
def cluster(spark):
    from rowmill.spark.cluster import Cluster

    return Cluster(spark)


def reader(spark, job, table):
    options = {"schema": str(job.schema[0]), "descriptor": str(job.descriptor)}
    return spark.read.format("rowmill").options(**options, table=table, splitBytes=6000)


def test_the_data_source_gives_tables_that_join(spark, tmp_path):
    job = job_in(tmp_path, XSD, UNDER_A_ROOT)
    odd = {7: order(7, "<at>2031-01-02T03:04:05.5</at><total>1.25</total>")}
    paths = [str(saved(tmp_path, f"{n}.xml", log(n, odd))) for n in (300, 9)]
    tables, expected = {}, in_one_process(job, paths)
    for name in ("logs", "orders", "lines"):
        frame = reader(spark, job, name).load(paths)
        tables[name] = [row.asDict() for row in frame.collect()]
    assert len({row["ID"] >> 40 for row in tables["orders"]}) == 5
    del expected["clerks"]
    assert renumbered(tables, Parser(Compiler(job)).TABLES) == expected


def test_the_manual_can_be_followed(spark, tmp_path):
    names = follow("docs/spark.md", tmp_path, spark=spark)
    rows = names["joined"].select("sku", "number").collect()
    assert sorted(map(tuple, rows)) == [
        ("MUG-12", 1001),
        ("TEA-03", 1001),
        ("TEA-03", 1002),
    ]


def test_types_that_spark_lacks_are_exact_text(spark, tmp_path):
    columns = {
        'TYPE="time" LIST="true"': ("03:04:05.25", ["03:04:05.250000"]),
        'TYPE="datetime"': ("2031-01-02T03:04:05.123456789",) * 2,
        'TYPE="datetime" LIST="true"': (
            "2031-01-02T03:04:05",
            [datetime(2031, 1, 2, 3, 4, 5)],
        ),
        'TYPE="decimal"': (f"0.{'1' * 25}", Decimal(f"0.{'1' * 25}")),
        'MAP="@k" TYPE="time"': ("03:04:05", {"k": "03:04:05"}),
    }
    listed = (f'NODE="c{n}" {more}' for n, more in enumerate(columns))
    load = saved(tmp_path, "load.xml", descriptor(table("t", 'NODE="r"', *listed)))
    cells = (
        f'<c{n} k="k">{text}</c{n}>' for n, (text, _) in enumerate(columns.values())
    )
    path = saved(tmp_path, "a.xml", f"<log><r>{''.join(cells)}</r></log>")
    frame = spark.read.format("rowmill").option("descriptor", str(load)).load(str(path))
    assert list(frame.collect()[0]) == [*(value for _, value in columns.values()), 1]


def test_the_data_source_refuses_a_value_that_its_schema_cannot_hold(spark, tmp_path):
    text = log(odd={299: order(0, f"<total>0.{'1' * 25}</total>")})
    job, path = job_in(tmp_path, XSD, UNDER_A_ROOT), saved(tmp_path, "a.xml", text)
    frame = reader(spark, job, "orders").load(
        [str(saved(tmp_path, "0.xml", FILLER)), str(path)]
    )
    with pytest.raises(Exception, match="orders.total is decimal128.38, 18. to Spark"):
        frame.count()


def test_a_task_that_fails_once_duplicates_nothing(spark, cluster, tmp_path):
    job, path = job_in(tmp_path, XSD, UNDER_A_ROOT), saved(tmp_path, "a.xml", log())
    load_with(cluster, job, [path], tmp_path / "calm", 6000)
    spread, marker = cluster.spread, str(tmp_path / "failed")

    def spread_with_a_failure(task, pieces):
        def failing_once(piece):
            outcome = task(piece)
            if getattr(piece, "number", 0) == 1 and not os.path.exists(marker):
                os.mkdir(marker)
                raise OSError("lost after writing")
            return outcome

        return spread(failing_once, pieces)

    cluster.spread = spread_with_a_failure
    summary = load_with(cluster, job, [path], tmp_path / "out", 6000)
    assert os.path.exists(marker)
    tables = stored(tmp_path / "out")
    assert tables == stored(tmp_path / "calm")
    assert renumbered(tables, summary.tables) == in_one_process(job, path)
    assert spark.read.parquet(str(tmp_path / "out/orders.parquet")).count() == 300


def test_a_key_that_two_tasks_have_is_an_error(cluster, tmp_path):
    job = job_in(tmp_path, XSD, KEYED)
    path = saved(tmp_path, "a.xml", log(odd={299: order(3)}))
    filler = saved(tmp_path, "0.xml", FILLER)
    with pytest.raises(ParseError, match="is '3' a second time, between bytes"):
        load_with(cluster, job, [filler, path], tmp_path / "out", 12_000)
    assert not (tmp_path / "out").exists()


def test_nights_with_rejects_in_a_session_that_is_running(spark, tmp_path):
    job, out = job_in(tmp_path, XSD, TWO_COLUMN_KEY), tmp_path / "out"
    parser = rowmill.compile(job.schema, job.descriptor)
    options = {"spark": "local", "split_bytes": 12_000, "if_exists": "append"}
    options["rejects"] = tmp_path / "bad.jsonl"
    odd = {200: order(200, "<total>x</total>"), 299: order(3)}
    paths = [saved(tmp_path, "0.xml", log(odd=odd))]
    assert parser.load(paths, out, **options).rejected == 2
    reject = json.loads(options["rejects"].read_text().splitlines()[1])
    assert reject["line"] == 302 and "'Süd', '3' a second time" in reject["reason"]
    paths.append(saved(tmp_path, "1.xml", log(5, start=300)))
    assert parser.load(paths, out, **options).skipped == [str(paths[0])]
    orders = spark.read.parquet(str(out / "orders.parquet"))
    assert orders.select("ID").distinct().count() == orders.count() == 303


def test_object_storage(spark, cluster, bucket, tmp_path):
    (environment,) = cluster.spread(lambda _: dict(os.environ), [0])
    assert environment["AWS_ENDPOINT_URL"] == os.environ["AWS_ENDPOINT_URL"]
    job = job_in(tmp_path, XSD, KEYED)
    bucket.put("in/a.xml", log(100, {90: order(90, "<total>x</total>")}))
    good = bucket.put("in/b.xml", log(120, start=100))
    urls, more = [f"{bucket.url}/in/"], {"rejects": tmp_path / "bad.jsonl"}
    assert (
        load_with(cluster, job, urls, f"{bucket.url}/out", 6000, **more).rejected == 1
    )
    numbers = [row["number"] for row in bucket.rows("out/orders.parquet")]
    assert numbers == [n for n in range(220) if n != 90]
    assert "_SUCCESS" in bucket.keys("out")
    assert reader(spark, job, "orders").load(good).count() == 120


def test_the_data_source_gives_nested_rows(spark, tmp_path):
    job, path = job_in(tmp_path, XSD, KEYED), str(saved(tmp_path, "a.xml", log(50)))
    frame = reader(spark, job, "orders").option("nested", "true").load(path)
    expected = Parser(Compiler(job)).to_arrow(path, nested=True)["orders"]
    assert [
        row.asDict(recursive=True) for row in frame.collect()
    ] == expected.to_pylist()


def test_the_command(tmp_path):
    job, path = job_in(tmp_path, XSD, UNDER_A_ROOT), saved(tmp_path, "a.xml", log())
    files = ["-s", "schema.xsd", "-d", "load.xml", "a.xml", "-o", "out"]
    done = command(
        "load", *files, "--spark", "local[2]", "--split-bytes", 12_000, cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert "602 rows in 4 tables" in done.stderr
    tables = renumbered(stored(tmp_path / "out"), Parser(Compiler(job)).TABLES)
    assert tables == in_one_process(job, path)


def test_the_data_source_finds_a_table_that_the_data_names_late(spark, tmp_path):
    named = table("@t", 'NODE="e"', 'ATTR="v"').replace("<TABLE ", '<TABLE NODE="g" ')
    early = '<e v="1"/>' * 900_000
    source = saved(
        tmp_path, "in.xml", f'<log><g t="p">{early}</g><g t="q"><e v="2"/></g></log>'
    )
    load = saved(tmp_path, "load.xml", descriptor(named))
    reader = spark.read.format("rowmill").option("descriptor", str(load))
    with pytest.raises(Exception, match='option\\("table"'):
        reader.load(str(source))
    assert [
        row.v for row in reader.option("table", "q").load(str(source)).collect()
    ] == ["2"]
    with pytest.raises(Exception, match="takes true or false"):
        reader.option("strict", "yes").load(str(source))


def test_spark_reads_a_table_whose_name_begins_with_an_underscore(
    spark, cluster, tmp_path
):
    job = job_in(tmp_path, None, descriptor(table("_t", 'NODE="x"', 'ATTR="v"')))
    path = saved(tmp_path, "a.xml", '<log><x v="a"/></log>')
    load_with(cluster, job, [path], tmp_path / "out", 0)
    assert spark.read.parquet(str(tmp_path / "out/%5Ft.parquet")).first().v == "a"


def test_the_task_that_checks_keys_adds_no_rows(spark, tmp_path):
    job, path = job_in(tmp_path, XSD, KEYED), saved(tmp_path, "a.xml", log(100))
    rows = reader(spark, job, "orders").load(str(path)).collect()
    assert [row.number for row in rows] == list(range(100))


def test_a_failure_of_spark_is_given_by_its_cause(spark, tmp_path):
    from rowmill.spark.cluster import session

    source = spark.read.format("rowmill").option("schema", str(tmp_path / "no.xsd"))
    failure = pytest.raises(DestinationError, match="cannot read the schema")
    with failure, session("local"):
        source.load(str(saved(tmp_path, "a.xml", log())))
