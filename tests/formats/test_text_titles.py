"""Title lines above a header are found in each input, and never swallow its rows."""

import itertools
import zipfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import rowmill
from cases import command

TITLES = ["", "Report 1\nprinted today\n\n", "Sales,,\n,,\n", "id,7\nv,8\n\n"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(titles, numbers):
    return (titles + "id,v,w\n" + "".join(f"{n},a,x\n" for n in numbers)).encode()


@pytest.mark.parametrize("first, second", list(itertools.permutations(TITLES, 2)))
def test_a_draft_finds_the_titles_of_each_file(first, second):
    files = [report(first, range(9)), report(second, []), report(second, [9])]
    tables = rowmill.compile(samples=files).read(files)
    assert [row.id for row in tables["records"]] == list(range(10))


def test_titles_may_first_appear_after_what_a_load_samples():
    Path("1.csv").write_bytes(report("", range(150_000)))
    Path("2.csv").write_bytes(report(TITLES[1], [150_000]))
    assert "2.csv: left out 2 title" in command("load", ".", "-o", "out").stderr
    numbers = pq.read_table("out/records.parquet")["id"].to_pylist()
    assert numbers == list(range(150_001))


@pytest.fixture
def saved_draft():
    Path("1.csv").write_bytes(report(TITLES[1], range(9)))
    command("init", "--sample", "1.csv", "-o", "d.xml")
    return rowmill.compile(descriptor="d.xml")


@pytest.mark.parametrize("block_size", [1, None])
def test_a_saved_draft_finds_the_titles_of_each_file(saved_draft, block_size):
    later = [report(titles, [n]) for n, titles in enumerate(TITLES)]
    rows = saved_draft.read([*later, b""], block_size=block_size)["records"]
    assert [row.id for row in rows] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "data, reason",
    [
        (b"1,a,x\n2,b,x\n", "no line at the start is a header"),
        (b"1,a\n" * 50 + report("", [1]), "no line at the start is a header"),
        (b"1,a,x\n" + report("", [2]), "as wide as a row"),
    ],
)
def test_rows_are_not_taken_for_titles(saved_draft, data, reason):
    with pytest.raises(rowmill.ParseError, match=reason):
        saved_draft.read(data)


@pytest.mark.parametrize("numbers", [[1], [1, 2]])
def test_a_skip_that_leaves_no_header_is_an_error(saved_draft, numbers):
    text = Path("d.xml").read_text().replace(' TITLES="true"', "")
    Path("d.xml").write_text(text.replace("<ROW", '<ROW SKIP="3"'))
    with pytest.raises(rowmill.ParseError, match="leaves no header"):
        rowmill.compile(descriptor="d.xml").read(report("", numbers))


def test_an_unreadable_first_input_does_not_choose_the_format():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.csv", "?")
        archive.writestr("b.csv", report("", [1, 2]))
        archive.getinfo("a.csv").compress_type = 98
    assert command("load", "a.zip", "-o", "out", "--rejects", "bad").returncode == 3
    assert pq.read_table("out/records.parquet")["id"].to_pylist() == [1, 2]
