"""Features together, and surroundings that fail: pipes and full disks."""

import gzip
import os
import subprocess
import sys

import pytest

from cases import command, compiled, descriptor, saved, table

ITEMS = descriptor(table("items", 'NODE="item"', 'NODE="name"'))
WRITTEN = "<log><item><name>a</name></item><item><name>b</name></item></log>"
ROWS = {"csv": b"name\na\nb\n", "jsonl": b'{"name": "a"}\n{"name": "b"}\n'}

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes and limits")


def write(folder, *arguments, **options):
    load = saved(folder, "items.xml", ITEMS)
    return command("write", "-d", load, "--compact", *arguments, cwd=folder, **options)


def with_full_disk(folder, *arguments, unbuffered="", **streams):
    """No file can grow past 4 kB."""
    import resource

    return subprocess.run(
        [sys.executable, "-B", "-m", "rowmill", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        stderr=subprocess.PIPE,
        text=True,
        **streams,
    )


@needs_posix
@pytest.mark.parametrize("format", ROWS)
@pytest.mark.parametrize("source", ["-", "/dev/stdin"])
def test_write_takes_every_row_of_a_pipe(tmp_path, source, format):
    done = write(tmp_path, source, "--format", format, stdin=ROWS[format])
    assert WRITTEN in done.stdout


@pytest.mark.parametrize("format", ROWS)
def test_write_unpacks_its_input_and_refuses_one_cut_short(tmp_path, format):
    packed, name = gzip.compress(ROWS[format]), f"rows.{format}.gz"
    assert WRITTEN in write(tmp_path, saved(tmp_path, name, packed)).stdout
    done = write(tmp_path, saved(tmp_path, name, packed[:-6]))
    assert (done.returncode, done.stdout) == (1, "")
    assert "cut short" in done.stderr


def test_write_from_duckdb_is_quiet_and_refuses_an_endless_date(tmp_path):
    pytest.importorskip("duckdb").connect(tmp_path / "x.duckdb").close()
    done = write(tmp_path, "x.duckdb", "--query", "SELECT unnest(['a', 'b']) AS name")
    assert WRITTEN in done.stdout and not done.stderr
    done = write(tmp_path, "x.duckdb", "--query", "SELECT date 'infinity' AS name")
    assert "column name: a date is outside the years" in done.stderr


@needs_posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_standard_output_is_never_cut_short_in_silence(tmp_path, unbuffered):
    saved(tmp_path, "items.xml", ITEMS)
    with open(tmp_path / "items.py", "wb") as out:
        done = with_full_disk(
            tmp_path, "generate", "-d", "items.xml", stdout=out, unbuffered=unbuffered
        )
    assert done.returncode == 1
    assert done.stderr == "error: cannot write standard output: File too large\n"


@needs_posix
@pytest.mark.parametrize("count", [400, 20_000])
def test_no_room_to_copy_a_pipe_is_no_reject(tmp_path, count):
    options = ["-", "-o", "out.csv", "--if-exists", "replace", "--rejects", "bad"]
    saved(tmp_path, "out.csv", "earlier")
    done = with_full_disk(
        tmp_path, "load", *options, input=ROWS["jsonl"].decode() * count
    )
    assert done.returncode == 1
    assert done.stderr.startswith("error: cannot write a temporary file")
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_a_draft_takes_headers_that_gain_and_lose_fields(tmp_path):
    saved(tmp_path, "1.csv", "name,size\nash,1\nelm,2\n")
    saved(tmp_path, "2.csv", "note,name\ntall,oak\n")
    command("init", "--sample", "1.csv", "2.csv", "-o", "d.xml", cwd=tmp_path)
    for options in ([], ["-d", "d.xml"]):
        arguments = ["1.csv", "2.csv", "-o", "out.csv", "--if-exists", "replace"]
        assert command("load", *options, *arguments, cwd=tmp_path).returncode == 0
        assert (tmp_path / "out.csv").read_text().splitlines() == [
            "name,size,note,ID",
            "ash,1,,1",
            "elm,2,,2",
            "oak,,tall,3",
        ]


def test_a_draft_refuses_headers_with_nothing_in_common(tmp_path):
    saved(tmp_path, "1.csv", "name,size\nash,1\nelm,2\n")
    saved(tmp_path, "2.csv", "oak,3\nyew,4\n")
    done = command("load", "1.csv", "2.csv", "-o", "out", cwd=tmp_path)
    assert done.returncode == 1 and "the header has no field" in done.stderr


@pytest.mark.parametrize("block_size", [None, 3])
@pytest.mark.parametrize("after", ["c", "cd"])
def test_a_json_line_cut_anywhere_costs_no_other_line(tmp_path, block_size, after):
    load = descriptor(table("t", "", 'NODE="k"'), root="").replace("XML", "JSON")
    parser = compiled(tmp_path, None, load)
    whole = '{"k":"b","x":[1,{"y":[2,3]},[4]],"z":{}}'
    for size in range(1, len(whole)):
        lines = ['{"k":"a"}', whole[:size], *(f'{{"k":"{k}"}}' for k in after), ""]
        data, rejects = "\n".join(lines).encode(), []
        rows = parser.read(data, rejects=rejects.append, block_size=block_size)["t"]
        assert [row.k for row in rows] == ["a", *after]
        assert [reject.record for reject in rejects] == [whole[:size]]
