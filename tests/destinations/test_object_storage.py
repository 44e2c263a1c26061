"""Inputs from S3 and Parquet into it, against a real server."""

import bz2
import gzip
import io
import random
import runpy
import zipfile

import pyarrow.parquet as pq
import pytest

import rowmill
from cases import command, saved
from rowmill import ParseError
from rowmill.destinations.files import store_folder
from rowmill.loading import digests
from rowmill.object_storage import StorePath
from rowmill.runtime.errors import DestinationError
from s3 import SECRET
from spark_cases import KEYED, UNDER_A_ROOT, XSD, log, order

FILES = ["_SUCCESS", "_rowmill.parquet.loads", "lines.parquet", "orders.parquet"]


@pytest.fixture
def parser(tmp_path):
    return rowmill.compile(saved(tmp_path, "schema.xsd", XSD), KEYED)


def numbers(parser, source, **options):
    return [row.number for row in parser.read(source, **options)["orders"]]


def test_a_prefix_and_a_pattern_stand_for_objects_as_they_would_for_files(
    bucket, parser
):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("z.xml", log(1, start=4))
    bucket.put("in/a 1%41.xml", log(1, start=1))
    bucket.put("in/b/c.xml.gz", gzip.compress(log(1, start=2).encode()))
    bucket.put("in/b/plain", log(1, start=3))
    bucket.put("in/d.zip", archive.getvalue())
    others = [bucket.put(f"in/{key}", "no") for key in (".old/e.xml", "notes.txt")]
    bucket.put("inner/f.xml", log(1, start=9))
    url, notices = f"{bucket.url}/in", []
    assert numbers(parser, url, notices=notices.append) == [1, 2, 3, 4]
    assert notices == [f"passed over 2 files: {others[0]!r}, {others[1]!r}"]
    assert numbers(parser, f"{url}/*.xml") == [1]
    assert numbers(parser, f"{url}/**/*.xml*") == [1, 2]
    assert numbers(parser, [f"{url}/b/plain", f"{url}/[b]"]) == [3, 2]
    assert numbers(parser, f"{url}/a 1%41.xml") == [1]


def test_an_object_is_read_in_ranges_and_must_not_change(bucket):
    content = random.Random(1).randbytes(4 << 20)
    url = bucket.put("a", content)
    with StorePath.of(url).open() as file:
        assert file.read(len(content) + 1) == content
        file.seek(5)
        assert file.read(5) == content[5:10]
        bucket.put("a", content[::-1])
        with pytest.raises(OSError, match="replaced while it was read"):
            file.read(len(content))


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("a.xml.gz", gzip.compress(content))
    return archive.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, zipped])
def test_an_input_that_starts_like_a_stored_one_is_not_copied_to_disk(
    bucket, tmp_path, monkeypatch, pack
):
    monkeypatch.delattr(digests, "TemporaryFile")
    parser = rowmill.compile(saved(tmp_path, "schema.xsd", XSD), UNDER_A_ROOT)
    for last, skipped in (7, 0), (7, 1), (8, 0):
        url = bucket.put("a", pack(log(1500, tail=order(last * 3)).encode()))
        result = parser.load(url, tmp_path / "out", if_exists="append")
        assert len(result.skipped) == skipped
    found = pq.read_table(tmp_path / "out/orders.parquet")["number"].to_pylist()
    assert found == [*range(1500), 21, *range(1500), 24]


def test_errors_name_the_object_and_no_secret(bucket, parser, monkeypatch):
    url = bucket.put("a.xml", log(2, {1: order(1, "<total>x</total>")}))
    with pytest.raises(ParseError, match=f"^{url}:4: "):
        parser.read(f"{url}?region=us-east-1")
    reasons = {
        f"{bucket.url}/b.xml": "no such object",
        f"{bucket.url}/b/": "holds no file",
        f"{bucket.url}/*.gpx": "no object matches",
        "s3://missing/b/": "bucket",
        f"s3://me:{SECRET}/x@{bucket.name}/a.xml": "may not hold credentials",
        f"{url}?region=us-east-1&{SECRET}=1": "not valid",
    }
    for source, reason in reasons.items():
        with pytest.raises(ParseError, match=reason) as raised:
            parser.read(source)
        assert SECRET not in str(raised.value)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"wrong-{SECRET}")
    with pytest.raises(ParseError, match="ACCESS_DENIED") as unread:
        parser.read(url)
    with pytest.raises(DestinationError, match="ACCESS_DENIED") as unwritten:
        parser.load(log(1).encode(), f"{bucket.url}/out")
    assert SECRET not in f"{unread.value} {unwritten.value}"


def test_only_an_empty_prefix_is_allowed_to_be_empty(bucket, parser, tmp_path):
    assert not parser.load(f"{bucket.url}/in/", tmp_path / "o", allow_empty=True).rows
    with pytest.raises(ParseError, match="bucket"):
        parser.load("s3://missing/in/", tmp_path / "o", allow_empty=True)


@pytest.mark.parametrize("if_exists", ["replace", "append", "merge"])
def test_nights_give_the_tables_of_a_local_folder(bucket, parser, tmp_path, if_exists):
    out = f"{bucket.url}/out"
    for night, start in enumerate([0, 3 if if_exists == "merge" else 5]):
        url = bucket.put(f"in/{night}.xml", log(5, start=start))
        result = parser.load(f"{bucket.url}/in", out, if_exists=if_exists)
        local = parser.load(f"{bucket.url}/in", tmp_path / "out", if_exists=if_exists)
        assert result == local and result.loaded[-1] == url
    assert len(result.skipped) == (if_exists != "replace")
    assert bucket.keys("out") == FILES
    for name in FILES[2:]:
        expected = pq.read_table(tmp_path / "out" / name).to_pylist()
        assert bucket.rows(f"out/{name}") == expected


def test_the_command_and_a_single_object(bucket, tmp_path):
    out = f"{bucket.url}/t.parquet"
    for values in ("1", "2", "2"):
        url = bucket.put("a.xml", f'<r><t v="{values}"/><t v="3"/></r>')
        done = command("load", url, "-o", out, "--if-exists", "append")
        assert done.returncode == 0, done.stderr
    assert "nothing new" in done.stderr
    assert [row["v"] for row in bucket.rows("t.parquet")] == [1, 3, 2, 3]


def test_a_failed_load_changes_nothing(bucket, parser):
    out = f"{bucket.url}/out"
    parser.load(log(2).encode(), out)
    with pytest.raises(DestinationError, match=f"{out}/orders.parquet already exists"):
        parser.load(b"unread", out)
    with pytest.raises(ParseError):
        parser.load(log(3)[:-5].encode(), out, if_exists="replace")
    with pytest.raises(DestinationError, match=f"append to {out}/orders.parquet"):
        parser.load(log(3).encode(), out, if_exists="append")
    assert bucket.keys("out") == FILES
    assert len(bucket.rows("out/orders.parquet")) == 2


def test_replace_removes_the_tables_that_would_join(bucket, parser, tmp_path):
    out, source = f"{bucket.url}/out", log(3).encode()
    parser.load(source, out)
    alone = UNDER_A_ROOT.replace('"lines"', '"items"')
    schema = tmp_path / "schema.xsd"
    rowmill.load(source, out, schema=schema, descriptor=alone, if_exists="replace")
    assert "lines.parquet" not in bucket.keys("out")


def test_the_next_load_finishes_a_commit_that_was_cut_off(bucket, parser, monkeypatch):
    out, copy = f"{bucket.url}/out", store_folder._copy

    def failing_copy(source, place):
        if place.endswith("lines.parquet"):
            raise OSError("the connection is lost")
        copy(source, place)

    parser.load(log(3).encode(), out)
    later = log(3, start=3).encode()
    with monkeypatch.context() as patch:
        patch.setattr(store_folder, "_copy", failing_copy)
        with pytest.raises(DestinationError, match="first finishes this one"):
            parser.load(later, out, if_exists="append")
    assert "_SUCCESS" not in bucket.keys("out")
    assert parser.load(later, out, if_exists="append").skipped
    assert bucket.keys("out") == FILES
    assert len(bucket.rows("out/orders.parquet")) == 6
    assert len(bucket.rows("out/lines.parquet")) == 6


def test_a_load_that_another_overtakes_stores_nothing(bucket, parser):
    out = f"{bucket.url}/out"

    class Overtaken(io.BytesIO):
        def read(self, size):
            if not self.tell():
                parser.load(log(1).encode(), out)
            return super().read(size)

    with pytest.raises(DestinationError, match="another load has changed"):
        parser.load(Overtaken(log(5).encode()), out)
    assert len(bucket.rows("out/orders.parquet")) == 1


def test_what_a_store_does_not_take_is_refused(bucket, parser, tmp_path):
    for name, options in ("a.duckdb", {}), ("out", {"format": "csv"}):
        with pytest.raises(DestinationError, match="only Parquet"):
            parser.load(b"", f"{bucket.url}/{name}", **options)
    with pytest.raises(ValueError, match="rejects to a file"):
        parser.load(b"", tmp_path, rejects=f"{bucket.url}/bad.jsonl")
    module = tmp_path / "module.py"
    command("generate", "-s", tmp_path / "schema.xsd", "-o", module)
    with pytest.raises(Exception, match="a generated module opens no URL"):
        runpy.run_path(module)["read"](f"{bucket.url}/a.xml")
