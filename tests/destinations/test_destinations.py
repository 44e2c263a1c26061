"""Tables in files, from the loader's destinations and from a module's script."""

import csv
import json
import os
import random
import signal
import struct
import subprocess
import sys
from collections import namedtuple
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rowmill.destinations import DestinationError, open_destination
from rowmill.destinations.files.parquet import ParquetFile
from rowmill.runtime.errors import ParseError
from rowmill.runtime.options import Reject
from rowmill.runtime.outputs.script import run_script
from rowmill.runtime.tables import Table

FORMATS = ("parquet", "csv", "jsonl")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table_info(name, columns=("v", "ID")):
    row = namedtuple("Row", columns, rename=True)
    return Table(name, row, tuple(columns), (), columns[-1], None, {})


def batch(values, kind=None):
    return pa.record_batch({"v": pa.array(values, kind), "ID": range(len(values))})


def load(batches, target="out", format=None, if_exists="fail"):
    with open_destination(target, format, if_exists) as destination:
        for name, rows in batches:
            destination.write(table_info(name), rows)


def script(tables, batches, *options):
    by_name = {each.name: each for each in tables}
    return run_script(by_name, batches, ["in.xml", "-o", "out", *options])


def script_csv(values):
    t = table_info("t")
    rows = [t.row(value, index) for index, value in enumerate(values)]
    assert script([t], lambda _, **__: [("t", rows)], "--if-exists", "replace") == 0
    return Path("out/t.csv").read_bytes().decode()


def destination_text(values, kind, format):
    # A slice, since kernels that read buffers must heed its offset.
    rows = pa.concat_arrays([pa.array(values[-1:], kind), pa.array(values, kind)])[1:]
    load([("t", batch(rows))], format=format, if_exists="replace")
    return Path(f"out/t.{format}").read_bytes().decode()


def everything():
    return {
        str(path): path.read_bytes() if path.is_file() else None
        for path in Path().rglob("*")
    }


MONEY = pa.decimal128(38, 18)
NOON = datetime(2024, 2, 29, 12)
SPELLINGS = [
    (pa.string(), "café", "café", '"café"'),
    (pa.string(), "", '""', '""'),
    (pa.string(), 'a,"b"\r\n\\\1', '"a,""b""\r\n\\\1"', r'"a,\"b\"\r\n\\\u0001"'),
    (pa.int8(), -5, "-5", "-5"),
    (pa.bool_(), True, "true", "true"),
    (MONEY, Decimal("100.00"), "100", "100"),
    (MONEY, Decimal("-0.0"), "0", "0"),
    (MONEY, Decimal("1.5E-10"), "0.00000000015", "0.00000000015"),
    (pa.decimal128(5, 0), Decimal("1E+3"), "1000", "1000"),
    (pa.float64(), 2.0, "2.0", "2.0"),
    (pa.float64(), -0.0, "-0.0", "-0.0"),
    (pa.float64(), float("-inf"), "-INF", '"-INF"'),
    (pa.float64(), float("nan"), "NaN", '"NaN"'),
    (pa.date32(), date(33, 1, 2), "0033-01-02", '"0033-01-02"'),
    (pa.time64("us"), time(1, 2), "01:02:00", '"01:02:00"'),
    (pa.timestamp("ns"), NOON, "2024-02-29T12:00:00", '"2024-02-29T12:00:00"'),
    (
        pa.timestamp("us", "UTC"),
        NOON.replace(microsecond=500, tzinfo=UTC),
        "2024-02-29T12:00:00.000500+00:00",
        '"2024-02-29T12:00:00.000500+00:00"',
    ),
    (pa.binary(), b"\xff\0", "/wA=", '"/wA="'),
    (pa.binary(), b"", '""', '""'),
    (pa.list_(MONEY), [], "[]", "[]"),
    (pa.list_(MONEY), [Decimal("0.10"), None], '"[0.1,null]"', "[0.1,null]"),
    (pa.list_(pa.list_(pa.int64())), [[1], []], '"[[1],[]]"', "[[1],[]]"),
    (pa.map_(pa.string(), pa.bool_()), {"k": False}, '"{""k"":false}"', '{"k":false}'),
]


@pytest.mark.parametrize("kind, value, in_csv, in_json", SPELLINGS, ids=ascii)
def test_spellings(kind, value, in_csv, in_json):
    values, expected = [None, value], f"v,ID\n,0\n{in_csv},1\n"
    assert script_csv(values) == expected
    assert destination_text(values, kind, "csv") == expected
    assert destination_text(values, kind, "jsonl") == (
        f'{{"v":null,"ID":0}}\n{{"v":{in_json},"ID":1}}\n'
    )
    assert destination_text([None], kind, "csv") == "v,ID\n,0\n"


def random_text(rng):
    return "".join(rng.choices('ab ,"\\\r\n\t\x1fé😀', k=rng.randrange(4)))


def random_decimal(rng):
    return Decimal(f"{rng.randrange(-999, 999)}E{rng.randrange(-18, 15)}")


def random_double(rng):
    if rng.random() < 0.2:
        return struct.unpack("d", rng.randbytes(7) + bytes([rng.randrange(127)]))[0]
    return float(f"{rng.randrange(-999, 999)}E{rng.randrange(-10, 20)}")


def random_datetime(rng):
    since = timedelta(rng.randrange(3_000_000), rng.randrange(86400))
    return datetime.min + since + timedelta(microseconds=rng.choice([0, 1, 1000]))


@pytest.mark.parametrize(
    "kind, make, parse",
    [
        (pa.string(), random_text, str),
        (MONEY, random_decimal, Decimal),
        (pa.float64(), random_double, float),
        (pa.timestamp("us"), random_datetime, datetime.fromisoformat),
        (
            pa.list_(pa.string()),
            lambda rng: [random_text(rng) for _ in range(rng.randrange(3))],
            json.loads,
        ),
    ],
)
def test_text_formats_agree_and_read_back_exactly(kind, make, parse):
    rng = random.Random(1)
    values = [make(rng) for _ in range(2000)]
    assert destination_text(values, kind, "csv") == script_csv(values)
    with open("out/t.csv", encoding="utf-8", newline="") as file:
        assert [parse(row["v"]) for row in csv.DictReader(file)] == values
    lines = destination_text(values, kind, "jsonl").splitlines()
    found = [json.loads(line, parse_float=str)["v"] for line in lines]
    assert [parse(v) if isinstance(v, str) else v for v in found] == values


def test_nanoseconds_are_kept():
    text = destination_text([1, 1000], pa.timestamp("ns"), "csv")
    assert text.split()[1:] == [
        "1970-01-01T00:00:00.000000001,0",
        "1970-01-01T00:00:00.000001,1",
    ]


def test_a_lone_null_is_not_a_blank_line():
    t = table_info("t", ["a,b"])
    script([t], lambda _, **__: [("t", [t.row(None)])])
    load([("u", pa.record_batch({"a,b": pa.nulls(1, pa.int64())}))], format="csv")
    assert Path("out/t.csv").read_text() == '"a,b"\n""\n'
    assert Path("out/u.csv").read_text() == '"a,b"\n""\n'


def test_parquet_keeps_every_type_and_gathers_small_batches():
    kinds = [(kind, value) for kind, value, *_ in SPELLINGS if value == value]
    columns = [pa.array([value, None] * 20, kind) for kind, value in kinds]
    rows = pa.record_batch(columns, names=[f"c{n}" for n in range(len(kinds))])
    load([("t", rows)] * 100 + [("empty", rows[:0])])
    assert pq.read_table("out/t.parquet") == pa.Table.from_batches([rows] * 100)
    assert pq.read_metadata("out/t.parquet").num_row_groups == 1
    assert pq.read_table("out/empty.parquet") == pa.Table.from_batches([rows[:0]])


def test_many_row_groups_make_one_file(monkeypatch):
    monkeypatch.setattr(ParquetFile, "chunk_bytes", 1)
    groups = [
        [[f"{n}-{k % (n + 1)}"] * (k % 3) for k in range(3000)] for n in range(17)
    ]
    with open_destination("out") as destination:
        for values in groups:
            destination.write(table_info("t"), batch(values))
    wanted = [value for values in groups for value in values]
    assert pq.read_metadata("out/t.parquet").num_row_groups == len(groups)
    assert pq.read_table("out/t.parquet")["v"].to_pylist() == wanted
    assert [v for v, _ in duckdb.read_parquet("out/t.parquet").fetchall()] == wanted
    assert polars.read_parquet("out/t.parquet")["v"].to_list() == wanted


def test_parquet_has_a_dictionary_only_where_values_repeat():
    numbers = range(5000)
    rows = {"unique": numbers, "codes": [[str(n % 3)] for n in numbers]}
    load([("t", pa.record_batch(rows))])
    group = pq.read_metadata("out/t.parquet").row_group(0)
    assert [group.column(n).has_dictionary_page for n in (0, 1)] == [False, True]


def test_many_tables_need_neither_many_handles_nor_much_memory():
    held, handles = [], []
    before = pa.total_allocated_bytes()

    def batches():
        for turn in range(4):
            for number in range(300):
                yield f"t{number}", batch([f"{turn}{number}" * 60_000])
            held.append(pa.total_allocated_bytes() - before)
            handles.append(len(os.listdir("/dev/fd")))

    load(batches())
    assert max(held) < 120e6 and max(handles) < 100
    for number in range(0, 300, 7):
        values = pq.read_table(f"out/t{number}.parquet")["v"].to_pylist()
        assert values == [f"{turn}{number}" * 60_000 for turn in range(4)]


def test_names_from_data_stay_inside_and_apart():
    names = ["../x", "/", "", ".", "..", "a\0", "a\\b", "CON", "nul.x", "a", "A", "a."]
    names += ["%2F", "é", "e\u0301", "é" * 300, "é" * 301, "\ud800", "Order lines"]
    load((name, batch([index])) for index, name in enumerate(names))
    files = sorted(Path("out").iterdir())
    assert os.listdir() == ["out"]
    assert len({file.name.lower() for file in files}) == len(names)
    found = {pq.read_table(file)["v"][0].as_py(): file.stem for file in files}
    assert [found[names.index(name)] for name in ("../x", "CON", "Order lines")] == [
        "%2E.%2Fx",
        "%43ON",
        "Order lines",
    ]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("target", ["old", "new/deeper"])
def test_an_interrupted_load_changes_nothing(format, target):
    load([("t", batch([1]))], "old", format)
    before = everything()

    def batches():
        yield "t", batch(["x" * 40_000_000])
        yield "u", batch([2])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(batches(), target, format, "replace")
    assert everything() == before


def test_only_replace_replaces_and_only_its_own_files():
    load([("t", batch([1])), ("other", batch([2]))], format="csv")
    before = everything()
    refusal = pytest.raises(DestinationError, match="t.csv already exists")
    with refusal, open_destination("out", "csv", "fail") as destination:
        destination.expect(["new", "t"])
    assert everything() == before
    load([("t", batch([3]))], format="csv", if_exists="replace")
    assert everything() == before | {"out/t.csv": b"v,ID\n3,0\n"}


@pytest.mark.parametrize("blocked", "abc")
def test_a_commit_that_fails_halfway_is_undone(blocked):
    load([(name, batch([1])) for name in "ab" if name != blocked])
    before = everything()

    def batches():
        yield from ((name, batch([2])) for name in "abcd")
        os.mkdir(f"out/{blocked}.parquet")

    with pytest.raises(DestinationError, match="in the way"):
        load(batches(), if_exists="replace")
    assert everything() == before | {f"out/{blocked}.parquet": None}


@pytest.mark.parametrize("format", FORMATS)
def test_restart_drops_what_was_written(format):
    load([("t", batch(["a"]))], "expected", format)
    with open_destination("out", format, "fail") as destination:
        destination.write(table_info("t"), batch([b"x" * 40_000_000]))
        destination.write(table_info("gone"), batch([1]))
        destination.restart()
        destination.write(table_info("t"), batch(["a"]))
    assert os.listdir("out") == [f"t.{format}"]
    files = everything()
    assert files[f"out/t.{format}"] == files[f"expected/t.{format}"]


def test_a_file_name_takes_one_table():
    with pytest.raises(DestinationError, match="one table, not both 't' and 'u'"):
        load([("t", batch([1])), ("u", batch([2]))], "rows.csv")
    load([("t", batch([1]))], "rows.csv")
    assert everything() == {"rows.csv": b"v,ID\n1,0\n"}


@pytest.mark.parametrize(
    "target, format, message",
    [
        ("shop.xml", None, "give a folder"),
        ("-", "csv", "give a folder"),
        ("mysql://me:secret@localhost/db", None, r"mysql://\.\.\.: give"),
        ("out.csv", "parquet", "named as csv"),
        ("out", "avro", "unknown format"),
        ("file/out", None, "is a file"),
    ],
)
def test_targets_that_are_refused(target, format, message):
    Path("file").touch()
    with pytest.raises(DestinationError, match=message):
        load([("t", batch([1]))], target, format)
    assert os.listdir() == ["file"]


def test_the_script_writes_empty_tables_and_tables_named_by_data():
    named = table_info("@kind", ["x"])
    batches = [("a/b", [named.row(1)]), ("c", [named.row(2)]), ("a/b", [named.row(3)])]
    assert script([table_info("empty"), named], lambda _, **__: batches) == 0
    assert everything() == {
        "out": None,
        "out/empty.csv": b"v,ID\n",
        "out/a%2Fb.csv": b"x\n1\n3\n",
        "out/c.csv": b"x\n2\n",
    }


def test_the_script_stores_rejects():
    reject = Reject("in.xml", 3, "/a/b", "not a number", "<b>é\n</b>")

    def batches(source, *, rejects, reject_files, dtd, notices):
        assert (list(source), reject_files, dtd) == (["in.xml"], True, "a.dtd")
        rejects(reject)
        return [("t", [table_info("t").row("a", 1)])]

    options = ["--rejects", "out/bad.jsonl", "--reject-files", "--dtd", "a.dtd"]
    assert script([table_info("t")], batches, *options) == 3
    assert json.loads(Path("out/bad.jsonl").read_bytes()) == reject._asdict()
    options += ["--if-exists", "replace"]
    assert script([table_info("t")], lambda _, **options: [], *options) == 0
    assert everything() == {"out": None, "out/t.csv": b"v,ID\n", "out/bad.jsonl": b""}


def test_the_script_reports_bad_input_and_leaves_nothing(capsys):
    def batches(source, rejects, **__):
        rejects(Reject("in.xml", 1, "/a", "bad", None))
        raise ParseError("in.xml", 7, "/a/b", "not a date")

    assert script([table_info("t")], batches, "--rejects", "bad.jsonl") == 1
    assert capsys.readouterr().err == "error: in.xml:7: /a/b: not a date\n"
    assert everything() == {}


TROUBLED_SCRIPT = """
import resource, signal, sys
from rowmill.runtime.outputs.script import run_script
from rowmill.runtime.tables import Table

def batches(source, **__):
    yield "t", [("a",)]
    {trouble}
    yield "t", [("b" * 5000,)]

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(run_script(dict(t=Table("t", tuple, ("v",), (), "v", None, dict())), batches))
"""


@pytest.mark.parametrize(
    "trouble, status, message",
    [
        (f"signal.raise_signal({signal.SIGINT:d})", 130, "interrupted"),
        (f"signal.raise_signal({signal.SIGTERM:d})", 130, "interrupted"),
        (
            "resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))",
            1,
            "error: cannot write out: File too large",
        ),
    ],
)
def test_the_script_ends_cleanly_in_trouble(trouble, status, message):
    code = TROUBLED_SCRIPT.format(trouble=trouble)
    command = [sys.executable, "-B", "-c", code, "in.xml", "-o", "out"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (status, message + "\n")
    assert everything() == {}


def test_a_required_column_may_be_null_once_an_append_does_not_require_it():
    schema = pa.schema([pa.field("v", pa.string(), False), ("ID", pa.int64())])
    for key, required, value in (1, ("v",), "a"), (2, ("v",), "b"), (3, (), None):
        own = schema if required else schema.set(0, pa.field("v", pa.string()))
        with open_destination("out", None, "append") as destination:
            about = table_info("t")._replace(required=required)
            destination.write(about, pa.record_batch([[value], [key]], schema=own))
        assert pq.read_schema("out/t.parquet").field("v").nullable == (not required)
    assert pq.read_table("out/t.parquet")["v"].to_pylist() == ["a", "b", None]
