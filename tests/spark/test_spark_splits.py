"""However a file is cut, its rows and errors are those of one process. Needs no Spark."""

import gzip
import json
import random
import re

import pytest

from cases import command, descriptor, saved, table
from random_cases.cases import seeds
from rowmill import ParseError
from rowmill.runtime.errors import DestinationError
from spark_cases import (
    FILLER,
    KEYED,
    LINES,
    TWO_COLUMN_KEY,
    UNDER_A_ROOT,
    XSD,
    InProcess,
    in_one_process,
    job_in,
    load_with,
    log,
    order,
    renumbered,
    stored,
)

pytestmark = pytest.mark.filterwarnings("ignore::rowmill.api.WidenedColumn")


def rounds_for(folder, text, load=UNDER_A_ROOT, xsd=XSD, split_bytes=4000):
    """The tasks in each round, once the rows have proved right."""
    job, cluster = job_in(folder, xsd, load), InProcess()
    texts = text if isinstance(text, list) else [text]
    paths = [saved(folder, f"{n}.xml", each) for n, each in enumerate(texts)]
    summary = load_with(cluster, job, paths, folder / "out", split_bytes, "replace")
    tables = renumbered(stored(folder / "out"), summary.tables)
    assert tables == in_one_process(job, paths)
    assert dict(summary.rows) == {name: len(rows) for name, rows in tables.items()}
    return cluster.rounds


@pytest.mark.parametrize("load", [UNDER_A_ROOT, KEYED])
@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda text: text.replace("\n", ""),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: '\ufeff<?xml version="1.0" encoding="UTF-8"?>\n' + text,
    ],
)
def test_a_plain_file_is_split_and_read_once(tmp_path, load, change):
    assert rounds_for(tmp_path, change(log()), load) == [5]


def test_small_files_share_a_task_and_large_ones_are_split(tmp_path):
    texts = [log(5), log(5), log(1500), log(5)]
    assert rounds_for(tmp_path, texts, split_bytes=40_000) == [5]


def test_the_scanner_reads_ranges(tmp_path):
    job, path = job_in(tmp_path, XSD, UNDER_A_ROOT), saved(tmp_path, "a.xml", log(9000))
    job.__dict__["read_options"] = job.read_options._replace(engine="scanner")
    summary = load_with(InProcess(), job, [path], tmp_path / "out", 200_000)
    assert summary.engine_bytes["scanner"] > 0.95 * path.stat().st_size
    tables = renumbered(stored(tmp_path / "out"), summary.tables)
    assert tables == in_one_process(job, path)


@pytest.mark.parametrize(
    "around", ["<!--{}-->", "<?old {}?>", order(0, "<note><![CDATA[{}]]></note>")]
)
@pytest.mark.parametrize("count", [80, 1200])
def test_records_that_are_only_text_are_no_place_to_cut(tmp_path, around, count):
    hidden = around.format("".join(map(order, range(count))))
    rounds_for(tmp_path, log(odd={100: hidden}), split_bytes=5000)


@pytest.mark.parametrize("seed", seeds(8))
def test_random_nesting_of_one_name(tmp_path, seed):
    rng = random.Random(seed)

    def item(depth):
        count = rng.choice([0, 0, 1, 2, 30 * (depth == 3)]) if depth else 0
        inner = "".join(item(depth - 1) for _ in range(count))
        return f'<log v="{rng.random()}">{inner}</log>'

    text = f"<log>{''.join(item(3) for _ in range(60))}</log>"
    inner = table("inner", 'NODE="log"', 'ATTR="v"')
    load = descriptor(table("outer", 'NODE="log"', 'ATTR="v"', children=inner))
    rounds_for(tmp_path, text, load, None, rng.randrange(1000, 9000))


def test_the_level_with_the_bulk_is_cut(tmp_path):
    load = descriptor(
        table(
            "days",
            'NODE="day"',
            'ATTR="on"',
            children=table("o", 'NODE="order"', 'ATTR="number"', children=LINES),
        )
    )
    orders = "".join(map(order, range(300)))
    one = f'<log><day on="1">{orders}</day></log>'
    assert rounds_for(tmp_path, one, load, None) == [5]
    days = "".join(f'<day on="{n}">{orders}</day>' for n in range(6))
    (tasks,) = rounds_for(tmp_path, f"<log>{days}</log>", load, None, 30_000)
    assert tasks > 2


def orders_with(*columns, row='NODE="order"'):
    return descriptor(table("orders", row, 'ATTR="number"', *columns))


ROOT_WITH_TAGS = descriptor(
    table("logs", 'NODE="log"', 'NODE="tag"'),
    table("orders", 'NODE="log/order"', 'ATTR="number"'),
    root="",
)
WHOLE = {
    "value after the rows": (log(tail="<signed>x</signed>"), 'NODE="../signed"'),
    "value out of place": (
        log(odd={150: "<shop>late</shop>"}).replace("<shop>Süd</shop>", ""),
        'NODE="../shop"',
    ),
    "list among the rows": (log(odd={150: "<tag>x</tag>"}), 'NODE="../tag"'),
    "position": (log(), 'META="position" NAME="p"'),
    "doctype": ("<!DOCTYPE log [<!ENTITY e 'x'>]>" + log(), 'NODE="note"'),
    "compressed": (gzip.compress(log(3000).encode()), 'NODE="note"'),
    "utf-16": (log().encode("utf-16"), 'NODE="../shop"'),
    "latin-1": (
        b'<?xml version="1.0" encoding="latin-1"?>' + log().encode(),
        'NODE="../shop"',
    ),
    "mark against declaration": (
        '\ufeff<?xml version="1.0" encoding="latin-1"?>' + log(),
        'NODE="../shop"',
    ),
}


@pytest.mark.parametrize("case", WHOLE)
def test_what_cannot_be_split_is_one_task(tmp_path, case):
    text, column = WHOLE[case]
    assert rounds_for(tmp_path, text, orders_with(column))[-1] == 1


@pytest.mark.parametrize(
    "load",
    [
        ROOT_WITH_TAGS,
        orders_with(row='NODE="order[2]"'),
        descriptor(table("orders", 'UNIT="2"', 'NODE="order" ATTR="number"')),
    ],
)
def test_mappings_that_count_across_records_are_one_task(tmp_path, load):
    assert rounds_for(tmp_path, log(odd={150: "<tag>x</tag>"}), load)[-1] == 1


def test_tables_that_the_data_names(tmp_path):
    load = descriptor(LINES.replace('NAME="lines"', 'NAME="@kind" NODE="order"'))
    text = log().replace('0">', '0" kind="A">')
    text = re.sub(r'([1-9])">', r'\1" kind="a">', text)
    job, path = job_in(tmp_path, None, load), saved(tmp_path, "a.xml", text)
    summary = load_with(InProcess(), job, [path], tmp_path / "out", 4000)
    expected = in_one_process(job, path)
    assert summary.rows == {name: len(rows) for name, rows in expected.items()}
    assert sorted(map(len, stored(tmp_path / "out").values())) == sorted(
        summary.rows.values()
    )


def test_documents_one_after_another(tmp_path):
    rounds_for(
        tmp_path, log(4000) + log(4000).replace("Süd", "Ost"), split_bytes=90_000
    )


def test_a_column_that_one_task_widens_is_wide_in_all(tmp_path):
    odd = {
        10: order(10, "<total>1.5</total><at>2031-01-02T03:04:05</at>"),
        290: order(290, f"<total>0.{'1' * 25}</total><at>2031-01-02T03:04:05Z</at>"),
    }
    assert rounds_for(tmp_path, [FILLER, log(odd=odd)])[:2] == [6, 5]


def test_nanoseconds_are_kept_as_text(tmp_path):
    moment = "2031-01-02T03:04:05.123456789"
    path = saved(tmp_path, "a.xml", log(odd={200: order(200, f"<at>{moment}</at>")}))
    job = job_in(tmp_path, XSD, KEYED)
    summary = load_with(InProcess(), job, [path], tmp_path / "out", 4000)
    assert stored(tmp_path / "out")["orders"][200]["at"] == moment
    assert summary.notices == [
        "orders.at is stored as its exact text, as Spark has no timestamp[ns]"
    ]


@pytest.mark.parametrize(
    "bad, number, line_end",
    [
        ("<total>x</total>", 0, "\n"),
        ("<total>x</total>", 4170, "\r\n"),
        ("<total>x</total>", 4999, ""),
        ("<note>&</note>", 4170, "\r"),
        ("<note></n>", 4999, "\n"),
        ("<note>", 4170, "\n"),
        ("<!--", 4170, "\n"),
    ],
)
def test_an_error_is_that_of_one_process(tmp_path, bad, number, line_end):
    text = log(5000, {number: order(number, bad)}).replace("\n", line_end)
    job, cluster = job_in(tmp_path, XSD, UNDER_A_ROOT), InProcess()
    paths = [saved(tmp_path, "0.xml", FILLER), saved(tmp_path, "a.xml", text)]
    with pytest.raises(ParseError) as expected:
        in_one_process(job, paths[1])
    with pytest.raises(ParseError) as found:
        load_with(cluster, job, paths, tmp_path / "out", 60_000)
    assert cluster.rounds[0] > 3
    assert str(found.value) == str(expected.value)
    assert not [*tmp_path.glob("out"), *tmp_path.glob(".rowmill*")]


def test_only_its_own_tables_are_replaced(tmp_path):
    rounds_for(tmp_path, log())
    job, paths, out = (
        job_in(tmp_path, XSD, KEYED),
        [tmp_path / "0.xml"],
        tmp_path / "out",
    )
    with pytest.raises(DestinationError, match="already exists"):
        load_with(InProcess(), job, paths, out, 0)
    load_with(InProcess(), job, paths, out, 0, "replace")
    assert len(list((out / "orders.parquet").iterdir())) == 1
    assert (out / "clerks.parquet").is_dir()
    saved(out / "lines.parquet", "mine.txt", "")
    with pytest.raises(DestinationError, match="holds other files"):
        load_with(InProcess(), job, paths, out, 0, "replace")


def test_no_tables_folder_begins_with_an_underscore(tmp_path):
    job = job_in(tmp_path, None, descriptor(table("_t", 'NODE="x"', 'ATTR="v"')))
    path, out = saved(tmp_path, "a.xml", '<log><x v="a"/></log>'), tmp_path / "out"
    out.mkdir()
    saved(out, "_t.parquet", "of a load without Spark")
    with pytest.raises(DestinationError, match="_t.parquet already exists"):
        load_with(InProcess(), job, [path], out, 0)
    load_with(InProcess(), job, [path], out, 0, "replace")
    assert stored(out) == {"%5Ft": [{"v": "a", "ID": 1}]}
    assert '<x v="a"/>' in command("write", "-d", job.descriptor, out).stdout


def test_a_file_is_read_once_and_others_are_named(tmp_path):
    job, folder = job_in(tmp_path, XSD, UNDER_A_ROOT), tmp_path / "in"
    folder.mkdir()
    path = saved(folder, "a.xml", log(3))
    saved(folder, "b.p7m", "signed")
    summary = load_with(InProcess(), job, [folder, path], folder / "out", 0)
    assert summary.rows["orders"] == 3
    assert summary.passed_over == [f"{folder}/b.p7m"]


def planned(paths, **options):
    from rowmill.spark.source import RowmillSource

    options |= {"paths": json.dumps(list(map(str, paths))), "splitBytes": "0"}
    return RowmillSource(options).table_reader


def rows_read(reader):
    return sum(len(rows) for part in reader.partitions() for rows in reader.read(part))


@pytest.mark.parametrize("load", [KEYED, TWO_COLUMN_KEY])
def test_the_data_source_finds_a_key_that_two_tasks_have(tmp_path, load):
    pytest.importorskip("pyspark")
    job = job_in(tmp_path, XSD, load)
    options = {"schema": str(job.schema[0]), "descriptor": str(job.descriptor)}
    paths = [saved(tmp_path, f"{n}.xml", log(3, start=n)) for n in (0, 3)]
    checked = planned(paths, **options, table="lines")
    unchecked = planned(paths, **options, table="orders", checkKeys="false")
    assert rows_read(checked) == 6
    saved(tmp_path, "3.xml", log(3, start=2))  # now, so that only the tasks see it
    with pytest.raises(ParseError, match="3.xml.*'2' a second time"):
        rows_read(checked)
    assert rows_read(unchecked) == 6


def test_the_data_source_takes_snake_names_and_repairs(tmp_path):
    pytest.importorskip("pyspark")
    path = saved(tmp_path, "a.xml", '<log><R UnitName="a & b"/><R UnitName="c"/></log>')
    reader = planned([path], names="snake", repair="true")
    (rows,) = reader.read(*reader.partitions())
    assert rows["unit_name"].to_pylist() == ["a & b", "c"]


def test_the_data_source_drops_no_text_unseen(tmp_path):
    pytest.importorskip("pyspark")
    load = (
        '<TEXTLOADFORMAT><TABLELIST><TABLE NAME="t"><ROW STARTS="TY" ENDS="ER">'
        '<COLUMNLIST ASSIGN="="><COLUMN FIELD="TY"/></COLUMNLIST>'
        "</ROW></TABLE></TABLELIST></TEXTLOADFORMAT>"
    )
    options = {"descriptor": str(saved(tmp_path, "d.xml", load))}
    paths = [saved(tmp_path, "a.txt", "TY=a\nER=\nty=b\nER=\n")]
    with pytest.raises(ValueError, match="a.txt:3: 'ty=b'.*checkUnreadText"):
        rows_read(planned(paths, **options))
    with pytest.warns(UserWarning, match="ty=b"):
        assert rows_read(planned(paths, **options, checkUnreadText="false")) == 1


@pytest.mark.parametrize("is_recorded", [True, False])
def test_replace_leaves_no_child_of_the_old_parents(tmp_path, is_recorded):
    path, out = saved(tmp_path, "a.xml", log(5)), tmp_path / "out"
    load_with(InProcess(), job_in(tmp_path, XSD, KEYED), [path], out, 0)
    for record in () if is_recorded else list(out.glob("_rowmill*")):
        record.unlink()
    alone = descriptor(table("orders", 'NODE="order"', 'ATTR="number"'))
    load_with(InProcess(), job_in(tmp_path, XSD, alone), [path], out, 0, "replace")
    assert list(stored(out)) == ["orders"]


def test_a_column_that_no_split_fills_gets_a_notice(tmp_path):
    columns = 'ATTR="first"', 'ATTR="last"', 'ATTR="typo"'
    load = descriptor(
        table("x", 'NODE="x"', *columns), table("y", 'NODE="y"', 'ATTR="v"')
    )
    texts = '<log><x first="1"/></log>', '<log><x last="1"/></log>'
    paths = [saved(tmp_path, f"{n}.xml", text) for n, text in enumerate(texts)]
    job, cluster = job_in(tmp_path, None, load), InProcess()
    summary = load_with(cluster, job, paths, tmp_path / "out", 0)
    assert cluster.rounds == [2]
    findings = [notice.partition(";")[0] for notice in summary.notices]
    assert findings == ["no row was found for y", "no row has a value in x.typo"]
