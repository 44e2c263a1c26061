"""Rejects, appends and object storage give what one process gives. Needs no Spark."""

import gzip
import json
import tarfile
import zipfile

import pytest

import rowmill
from cases import saved
from rowmill import ParseError
from rowmill.runtime.errors import DestinationError
from rowmill.runtime.rows import rejects
from rowmill.spark import digests, runner
from s3 import SECRET
from spark_cases import (
    FILLER,
    KEYED,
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

BAD = {n: order(n, "<total>x</total>") for n in (0, 150, 151, 299)}


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("load", [UNDER_A_ROOT, KEYED])
@pytest.mark.parametrize("reject_files", [False, True])
def test_rejects_are_those_of_one_process(tmp_path, load, reject_files):
    job, cluster = job_in(tmp_path, XSD, load), InProcess()
    texts = log(odd=BAD), log(start=300)[:-9], log(5, start=600)
    paths = [saved(tmp_path, f"{n}.xml", text) for n, text in enumerate(texts)]
    ours, theirs = tmp_path / "spark.jsonl", tmp_path / "local.jsonl"
    more = {"reject_files": reject_files}
    summary = load_with(cluster, job, paths, tmp_path / "a", 6000, rejects=ours, **more)
    files = {"schema": job.schema, "descriptor": job.descriptor}
    local = rowmill.load(paths, tmp_path / "b", rejects=theirs, **files, **more)
    assert lines_of(ours) == lines_of(theirs) != []
    assert summary.result() == local
    assert renumbered(stored(tmp_path / "a"), summary.tables) == stored(tmp_path / "b")
    assert reject_files or cluster.rounds[0] > len(paths)


@pytest.mark.parametrize(
    "load, key",
    [(KEYED, "number .* is '4'"), (TWO_COLUMN_KEY, "shop, number.* is 'Süd', '4'")],
)
def test_a_key_that_two_tasks_have(tmp_path, monkeypatch, load, key):
    job, bad = job_in(tmp_path, XSD, load), tmp_path / "bad.jsonl"
    again = {150: order(4), 151: order(8), 290: order(4), 291: order(5)}
    first = log(odd=again | {5: order(5, "<total>x</total>")})
    paths = [
        saved(tmp_path, "0.xml", first),
        saved(tmp_path, "1.xml", log(3, start=299)),
    ]
    summary = load_with(InProcess(), job, paths, tmp_path / "a", 6000, rejects=bad)
    files = {"schema": job.schema, "descriptor": job.descriptor}
    local = rowmill.load(paths, tmp_path / "b", rejects=tmp_path / "local", **files)
    assert summary.result() == local and local.rejected == 5
    assert lines_of(bad) == lines_of(tmp_path / "local")
    assert renumbered(stored(tmp_path / "a"), summary.tables) == stored(tmp_path / "b")
    monkeypatch.setattr(runner, "MOST_REPEATED_KEYS", 2)
    with pytest.raises(ParseError, match=f"{key} a second time, between bytes"):
        load_with(InProcess(), job, paths, tmp_path / "c", 6000, rejects=tmp_path / "d")
    paths = [
        saved(tmp_path, "0.xml", FILLER),
        saved(tmp_path, "1.xml", log(odd={290: order(4)})),
    ]
    with pytest.raises(ParseError, match=f"{key} a second time, between bytes"):
        load_with(InProcess(), job, paths, tmp_path / "c", 6000)


def test_with_rejects_the_driver_still_reads_only_the_start(tmp_path, monkeypatch):
    class Unstarted:
        def spread(self, task, items):
            raise InterruptedError

    monkeypatch.delattr(rejects, "Spool")  # in which rows wait for their file's end
    job, path = job_in(tmp_path, XSD, KEYED), saved(tmp_path, "a.xml", FILLER)
    with pytest.raises(InterruptedError):
        load_with(Unstarted(), job, [path], tmp_path / "out", 0, rejects=tmp_path / "r")


def test_only_the_rejected_one_of_two_namesakes_is_loaded_again(tmp_path):
    job, archive = job_in(tmp_path, XSD, UNDER_A_ROOT), tmp_path / "a.tar"
    with tarfile.open(archive, "w") as members:
        for text in log(2), log(3)[:-9]:
            members.add(saved(tmp_path, "a.xml", text), "a.xml")
    out, more = tmp_path / "out", {"rejects": tmp_path / "bad.jsonl"}
    load_with(InProcess(), job, [archive], out, 0, "append", **more)
    paths = [archive, saved(tmp_path, "b.xml", log(1))]
    summary = load_with(InProcess(), job, paths, out, 0, "append", **more)
    assert (len(summary.skipped), summary.rejected_files) == (1, 1)
    assert len(stored(out)["orders"]) == 3


@pytest.mark.parametrize("is_in_store", [False, True])
def test_a_file_that_changes_during_the_load(tmp_path, request, is_in_store):
    bucket = request.getfixturevalue("bucket") if is_in_store else None
    put = bucket.put if bucket else lambda name, text: saved(tmp_path, name, text)

    class Overwriting(InProcess):
        def spread(self, task, items):
            put("a.xml", log(4))
            return super().spread(task, items)

    job, path = job_in(tmp_path, XSD, KEYED), put("a.xml", log(3))
    with pytest.raises(ParseError, match="a.xml: it changed during the load"):
        load_with(Overwriting(), job, [path], tmp_path / "out", 0, "append")
    assert not (tmp_path / "out").exists()


def test_what_an_append_cannot_do_is_refused_before_any_task(tmp_path, monkeypatch):
    job, out = job_in(tmp_path, XSD, KEYED), tmp_path / "out"
    load_with(InProcess(), job, [saved(tmp_path, "a.xml", log(3))], out, 0)
    paths = [saved(tmp_path, "b.xml", log(3, start=3))]
    with pytest.raises(DestinationError, match="already exists"):
        load_with(InProcess(), job, [saved(tmp_path, "c.xml", "unread")], out, 0)
    monkeypatch.setattr(runner, "MOST_SPLITS", 1)
    with pytest.raises(DestinationError, match="generated keys have room"):
        load_with(InProcess(), job, paths, out, 0, "append")
    job, cluster = (
        job_in(tmp_path, XSD, KEYED.replace('<COLUMN NODE="note"/>', "")),
        InProcess(),
    )
    with pytest.raises(DestinationError, match="this load has the column note"):
        load_with(cluster, job, paths, out, 0, "append")
    assert not cluster.rounds


def test_a_drafted_append_follows_the_stored_descriptor(tmp_path):
    job, out = job_in(tmp_path, None, None), tmp_path / "out"
    for values in ["1.50", "20.25"], ["3.10", "400.00"]:
        text = "".join(f'<r v="{value}"/>' for value in values)
        path = saved(tmp_path, "a.xml", f"<log>{text}</log>")
        load_with(InProcess(), job, [path], out, 0, "append")
    assert [str(row["v"]) for row in stored(out)["r"]] == [
        "1.50",
        "20.25",
        "3.10",
        "400.00",
    ]
    (tmp_path / "none").mkdir()
    assert not load_with(
        None, job, [tmp_path / "none"], out, 0, "append", allow_empty=True
    ).rows


def test_too_many_rejects_store_nothing(tmp_path):
    job, path = job_in(tmp_path, XSD, KEYED), saved(tmp_path, "a.xml", log(odd=BAD))
    more = {"rejects": tmp_path / "bad.jsonl", "max_rejects": "1%"}
    with pytest.raises(ParseError, match="come to 4 of 300"):
        load_with(InProcess(), job, [path], tmp_path / "out", 6000, **more)
    assert not (tmp_path / "out").exists()


def test_an_append_adds_only_new_content(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "DIGEST_BLOCK_BYTES", 4096)
    monkeypatch.setattr(digests, "READ_BYTES", 1024)
    job, out = job_in(tmp_path, XSD, UNDER_A_ROOT), tmp_path / "out"
    old, new = log(100), log(100, start=100)
    first = saved(tmp_path, "a.xml", old)
    load_with(InProcess(), job, [first], out, 4000)
    with zipfile.ZipFile(archive := tmp_path / "b.zip", "w") as members:
        members.writestr("old.xml.gz", gzip.compress(old.encode()))
        members.writestr("new.xml", new)
    summary = load_with(InProcess(), job, [first, archive], out, 4000, "append")
    assert summary.loaded == [f"{archive}/new.xml"] and len(summary.skipped) == 2
    expected = in_one_process(job, [old.encode(), new.encode()])
    assert renumbered(stored(out), summary.tables) == expected
    assert not load_with(InProcess(), job, [archive], out, 4000, "append").loaded
    assert renumbered(stored(out), summary.tables) == expected


def test_an_append_keeps_to_the_stored_keys_and_types(tmp_path):
    job, out, cluster = job_in(tmp_path, XSD, KEYED), tmp_path / "out", InProcess()
    for night in range(2):
        path = saved(tmp_path, "a.xml", log(3, start=3 * night))
        load_with(cluster, job, [path], out, 0, "append")
    path = saved(tmp_path, "a.xml", log(2, start=5))
    with pytest.raises(DestinationError, match="has a row whose key number is '5'"):
        load_with(cluster, job, [path], out, 0, "append", rejects=tmp_path / "bad")
    before, fine = stored(out), order(9, f"<total>0.{'1' * 25}</total>")
    path = saved(tmp_path, "a.xml", log(1, {0: fine}))
    with pytest.raises(DestinationError, match="its column total is"):
        load_with(cluster, job, [path], out, 0, "append")
    assert stored(out) == before
    rowmill.load(path, tmp_path / "one", schema=job.schema, descriptor=job.descriptor)
    with pytest.raises(DestinationError, match="append without --spark"):
        load_with(cluster, job, [path], tmp_path / "one", 0, "append", reload=True)


@pytest.mark.parametrize("is_in_store", [False, True])
def test_only_spark_adds_to_a_folder_of_parts(tmp_path, request, is_in_store):
    base = request.getfixturevalue("bucket").url if is_in_store else tmp_path
    job, out = job_in(tmp_path, XSD, KEYED), f"{base}/out"
    load_with(InProcess(), job, [saved(tmp_path, "a.xml", log(3))], out, 0)
    parser = rowmill.compile(job.schema, job.descriptor)
    for if_exists in "append", "merge":
        with pytest.raises(DestinationError, match=f"{out}/orders.parquet is a folder"):
            parser.load(b"<unread", out, if_exists=if_exists)


def test_the_options_of_a_url_are_kept_nowhere(bucket, tmp_path):
    job, bad = job_in(tmp_path, XSD, KEYED), tmp_path / "bad.jsonl"
    url, options = bucket.put("a.xml", log(odd=BAD)), "?region=us-east-1"
    arguments = InProcess(), job, [url + options], f"{bucket.url}/out{options}", 6000
    told = [load_with(*arguments, rejects=bad).result(), bad.read_text()]
    with pytest.raises(DestinationError, match="already exists") as raised:
        load_with(*arguments)
    record = f"{bucket.name}/out/_rowmill.parquet.loads"
    told += [raised.value, bucket.filesystem.open_input_file(record).read()]
    assert all(bucket.url in str(text) and "region" not in str(text) for text in told)


def test_from_and_into_an_object_store(bucket, tmp_path):
    job, out = job_in(tmp_path, XSD, UNDER_A_ROOT), f"{bucket.url}/out"
    source, more = [f"{bucket.url}/in"], {"rejects": tmp_path / "bad.jsonl"}
    urls, cluster = [], InProcess()
    for night, if_exists in enumerate(["fail", "append"]):
        text = log(100, {170: order(170, "<total>x</total>")}, start=100 * night)
        urls.append(bucket.put(f"in/{night}.xml", text))
        summary = load_with(cluster, job, source, out, 4000, if_exists, **more)
    assert SECRET.encode() not in cluster.sent
    assert (summary.skipped, summary.loaded) == (urls[:1], urls[1:])
    (reject,) = lines_of(more["rejects"])
    assert (reject["source"], reject["line"]) == (urls[1], 73)
    rows = bucket.rows("out/orders.parquet")
    assert [row["number"] for row in rows] == [n for n in range(200) if n != 170]
    assert len({row["ID"] for row in rows}) == 199
    assert len(bucket.keys("out/orders.parquet")) == 4
    load_with(InProcess(), job, urls[:1], out, 0, "replace")
    assert bucket.keys("out/orders.parquet") == ["part-0000000.parquet"]
    assert [key for key in bucket.keys("out") if "/part-" not in key] == [
        "_SUCCESS",
        "_rowmill.parquet.loads",
    ]


@pytest.mark.parametrize("late, alternates", [("a", True), ("b", False)])
def test_a_draft_sees_siblings_that_alternate_across_tasks(tmp_path, late, alternates):
    # The late run is beyond every sample, and no task has both of its ends.
    names = "a" * 300 + "b" * 7000 + late * 2000 + "b" * 300
    rows = (f'<{name} v="{n}" w="{"w" * 1000}"/>' for n, name in enumerate(names))
    path, cluster = saved(tmp_path, "a.xml", f"<log>{''.join(rows)}</log>"), InProcess()
    job = job_in(tmp_path, None, None)
    summary = load_with(cluster, job, [path], tmp_path / "a", 1_000_000)
    rowmill.load(path, tmp_path / "b")
    assert (cluster.rounds[-1] == 1) == alternates  # a position needs the whole file
    assert ("position" in summary.tables["a"].columns) == alternates
    assert renumbered(stored(tmp_path / "a"), summary.tables) == stored(tmp_path / "b")
