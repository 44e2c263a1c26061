"""The `rowmill` command, as a user runs it."""

import gzip
import json
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from lxml import etree

from cases import command, saved

ORDERS = Path(__file__).parents[2] / "generated_examples" / "orders"
XSD, LOAD, XML = (ORDERS / f"orders.{end}" for end in ("xsd", "load.xml", "xml"))
JOB = ["-s", XSD, "-d", LOAD]


def stored_values(path, name):
    return pq.read_table(path)[name].to_pylist()


def test_load_stores_parquet_and_shows_the_joins(tmp_path):
    done = command("load", *JOB, XML, "-o", tmp_path / "out")
    assert done.returncode == 0 and "PARENT_ID = orders.number" in done.stderr
    assert stored_values(tmp_path / "out/orders.parquet", "tags") == [
        ["gift", "express"],
        [],
    ]
    assert stored_values(tmp_path / "out/lines.parquet", "price")[1] == Decimal("12.95")


def test_a_failed_load_harms_nothing(tmp_path):
    out = tmp_path / "out"
    bad = saved(tmp_path, "bad.xml", XML.read_bytes().replace(b">40<", b">forty<"))
    done = command("load", *JOB, bad, "-o", out)
    assert done.returncode == 1 and not out.exists()
    assert "bad.xml:20: /orders/order/line/quantity: 'forty'" in done.stderr
    command("load", *JOB, XML, "-o", out, "--format", "csv")
    before = {path: path.read_bytes() for path in out.iterdir()}
    for more in ([XML], [bad, "--if-exists", "replace"]):
        assert (
            command("load", *JOB, *more, "-o", out, "--format", "csv").returncode == 1
        )
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_an_interrupted_load_leaves_nothing(tmp_path):
    arguments = [
        sys.executable,
        "-m",
        "rowmill",
        "load",
        *JOB,
        "-",
        "-o",
        tmp_path / "out",
    ]
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdin.write(b'<orders xmlns="urn:example:orders">' + b" " * 1_000_000)
        process.stdin.flush()
        process.send_signal(signal.SIGTERM)
        assert process.communicate()[1] == b"interrupted\n"
    assert process.returncode == 130 and not list(tmp_path.iterdir())


def test_rejects_are_stored_and_counted(tmp_path):
    bad = saved(tmp_path, "bad.xml", XML.read_bytes().replace(b">40<", b">forty<"))
    done = command(
        "load", *JOB, bad, "-o", tmp_path / "out", "--rejects", tmp_path / "r.jsonl"
    )
    assert (
        done.returncode == 3 and "2 records read = 1 loaded + 1 rejected" in done.stderr
    )
    reject = json.loads((tmp_path / "r.jsonl").read_text("utf-8"))
    assert (
        reject["line"] == 20
        and etree.fromstring(reject["record"]).get("number") == "1002"
    )


def test_with_nothing_but_data_a_late_path_and_type_are_handled_on_a_pipe(tmp_path):
    usual = "".join(f"<x><zip>{n}</zip></x>" for n in range(1000, 100_000))
    source = gzip.compress(
        f"<log>{usual}<x><zip>0742</zip><new>!</new></x></log>".encode()
    )
    assert command("load", "-", "-o", tmp_path, stdin=source).returncode == 0
    rows = pq.read_table(tmp_path / "x.parquet").to_pylist()
    assert (rows[0]["zip"], rows[-1]["zip"], rows[-1]["new"]) == ("1000", "0742", "!")


def test_a_draft_and_an_inferred_schema_load_the_sample(tmp_path):
    xsd, load = tmp_path / "inferred.xsd", tmp_path / "draft.xml"
    assert command("infer", XML, "-o", xsd).returncode == 0
    assert command("init", "-s", xsd, "--sample", XML, XML, "-o", load).returncode == 0
    assert (
        command("init", "-s", xsd, "-o", load).returncode == 1
    )  # it may have been edited
    assert command("load", "-s", xsd, "-d", load, XML, "-o", tmp_path).returncode == 0
    assert stored_values(tmp_path / "orders_order.parquet", "customer_postcode") == [
        "01067",
        "8001",
    ]


def test_a_draft_takes_values_that_break_the_schemas_type_as_text(tmp_path):
    bad = saved(tmp_path, "bad.xml", XML.read_bytes().replace(b">40<", b">forty<"))
    done = command("load", "-s", XSD, bad, "-o", tmp_path / "out")
    assert done.returncode == 0 and "drafted as text" in done.stderr
    assert stored_values(tmp_path / "out/orders_order_line.parquet", "quantity") == [
        "2",
        "1",
        "forty",
    ]
    assert (
        '"quantity" TYPE="string"' in command("init", "-s", XSD, "--sample", bad).stdout
    )
    rejecting = ["-o", tmp_path / "typed", "--rejects", tmp_path / "r.jsonl"]
    assert command("load", "-s", XSD, bad, *rejecting).returncode == 3


def test_check_shows_the_line_and_the_nearest_name(tmp_path):
    assert command("check", *JOB).returncode == 0
    typo = saved(tmp_path, "typo.xml", LOAD.read_text().replace('"placed"', '"plaecd"'))
    done = command("check", "-s", XSD, "-d", typo)
    assert done.returncode == 1
    for part in ("typo.xml:8", '<COLUMN NODE="plaecd"/>', "did you mean placed?"):
        assert part in done.stderr


def test_preview_shows_rows():
    done = command("preview", XML, "-n", 1)
    assert "Salt & Timber" in done.stdout and "Brûlé" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["load", XML], 2, "--output"),
        (["generate", *JOB, "-o", "json.py"], 0, "hides Python's own json"),
        (["check"], 2, "give a schema"),
        (["check", "-s", "absent.xsd"], 1, "absent.xsd"),
        (["load", *JOB, "absent.xml", "-o", "out"], 1, "absent.xml"),
    ],
)
def test_exit_statuses(tmp_path, arguments, status, message):
    done = command(*arguments, cwd=tmp_path)
    assert done.returncode == status and message in done.stderr


def test_without_the_extra_load_says_what_to_install(tmp_path):
    hidden = "import sys; sys.modules['pyarrow'] = None; from rowmill.cli import main; main()"
    arguments = [sys.executable, "-c", hidden, "load", XML, "-o", tmp_path]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert (
        done.returncode == 1
        and done.stderr.count("\n") == 1
        and "[load]" in done.stderr
    )


def test_inferred_decimals_read_back_from_csv_as_they_were_written(tmp_path):
    rows = '<x a="0.10" b="0.00000000" c="1.5"/><x a="2.00" c="2"/><x b="-0.00000010"/>'
    source = saved(tmp_path, "in.xml", f"<r>{rows}</r>")
    command("load", source, "-o", "loaded", "--format", "csv", cwd=tmp_path)
    command("generate", "--sample", source, "-o", "parser.py", cwd=tmp_path)
    subprocess.run([sys.executable, "parser.py", source, "-o", "ran"], cwd=tmp_path)
    for folder in ("loaded", "ran"):
        assert (tmp_path / folder / "x.csv").read_text() == (
            "a,b,c,ID\n0.10,0.00000000,1.5,1\n2.00,,2,2\n,-0.00000010,,3\n"
        )


def test_late_paths_are_drafted_from_the_parts_that_hold_them(tmp_path):
    def record(n):
        late = {20_000: '<p:new p:a="&e;"/>', 45_000: "<zip>2</zip>"}.get(n, "")
        return f"<x><zip>{n}</zip><note>{'n' * 200}</note>{late}</x>"

    head = '<!DOCTYPE log [<!ENTITY e "é">]><log xmlns:p="urn:p">'
    source = f"{head}{''.join(map(record, range(50_000)))}</log>".encode()
    assert command("load", "-", "-o", tmp_path, stdin=source).returncode == 0
    rows = pq.read_table(tmp_path / "x.parquet").to_pylist()
    assert (len(rows), rows[20_000]["new_a"]) == (50_000, "é")
    assert (rows[0]["zip"], rows[45_000]["zip"]) == ([0], [45_000, 2])
