"""Rejects, appends and object storage give what one process gives. Needs no Spark."""

import gzip
import json
import pickle
import zipfile

import pytest

import rowmill
from cases import saved
from rowmill import ParseError
from rowmill.runtime.errors import DestinationError
from rowmill.spark import digests
from spark_cases import (
    KEYED,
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

BAD = {n: order(n, "<total>x</total>") for n in (0, 150, 151, 299)}


class Pickling:
    def __init__(self):
        self.rounds, self.checked = [], []

    def spread(self, task, items):
        self.rounds.append(len(items))
        task, items = pickle.loads(pickle.dumps((task, items)))
        return pickle.loads(pickle.dumps(list(map(task, items))))

    def repeated_key(self, parts, columns):
        self.checked.append((sorted(parts), columns))


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("load", [UNDER_A_ROOT, KEYED])
@pytest.mark.parametrize("reject_files", [False, True])
def test_rejects_are_those_of_one_process(tmp_path, load, reject_files):
    job, cluster = job_in(tmp_path, XSD, load), Pickling()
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


def test_too_many_rejects_store_nothing(tmp_path):
    job, path = job_in(tmp_path, XSD, KEYED), saved(tmp_path, "a.xml", log(odd=BAD))
    more = {"rejects": tmp_path / "bad.jsonl", "max_rejects": "1%"}
    with pytest.raises(ParseError, match="come to 4 of 300"):
        load_with(Pickling(), job, [path], tmp_path / "out", 6000, **more)
    assert not (tmp_path / "out").exists()


def test_an_append_adds_only_new_content(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "DIGEST_BLOCK_BYTES", 4096)
    monkeypatch.setattr(digests, "READ_BYTES", 1024)
    job, out = job_in(tmp_path, XSD, UNDER_A_ROOT), tmp_path / "out"
    old, new = log(100), log(100, start=100)
    first = saved(tmp_path, "a.xml", old)
    load_with(Pickling(), job, [first], out, 4000)
    with zipfile.ZipFile(archive := tmp_path / "b.zip", "w") as members:
        members.writestr("old.xml.gz", gzip.compress(old.encode()))
        members.writestr("new.xml", new)
    summary = load_with(Pickling(), job, [first, archive], out, 4000, "append")
    assert summary.loaded == [f"{archive}/new.xml"] and len(summary.skipped) == 2
    expected = in_one_process(job, [old.encode(), new.encode()])
    assert renumbered(stored(out), summary.tables) == expected
    assert not load_with(Pickling(), job, [archive], out, 4000, "append").loaded
    assert renumbered(stored(out), summary.tables) == expected


def test_an_append_keeps_to_the_stored_keys_and_types(tmp_path):
    job, out, cluster = job_in(tmp_path, XSD, KEYED), tmp_path / "out", Pickling()
    for night in range(2):
        path = saved(tmp_path, "a.xml", log(3, start=3 * night))
        load_with(cluster, job, [path], out, 0, "append")
    assert cluster.checked == [([0, 1], ["number"])]
    before, fine = stored(out), order(9, f"<total>0.{'1' * 25}</total>")
    path = saved(tmp_path, "a.xml", log(1, {0: fine}))
    with pytest.raises(DestinationError, match="its column total is"):
        load_with(cluster, job, [path], out, 0, "append")
    assert stored(out) == before
    rowmill.load(path, tmp_path / "one", schema=job.schema, descriptor=job.descriptor)
    with pytest.raises(DestinationError, match="append without --spark"):
        load_with(cluster, job, [path], tmp_path / "one", 0, "append", reload=True)


def test_from_and_into_an_object_store(bucket, tmp_path):
    job, out = job_in(tmp_path, XSD, UNDER_A_ROOT), f"{bucket.url}/out"
    source, more = [f"{bucket.url}/in"], {"rejects": tmp_path / "bad.jsonl"}
    urls = []
    for night, if_exists in enumerate(["fail", "append"]):
        text = log(100, {170: order(170, "<total>x</total>")}, start=100 * night)
        urls.append(bucket.put(f"in/{night}.xml", text))
        summary = load_with(Pickling(), job, source, out, 4000, if_exists, **more)
    assert (summary.skipped, summary.loaded) == (urls[:1], urls[1:])
    (reject,) = lines_of(more["rejects"])
    assert (reject["source"], reject["line"]) == (urls[1], 73)
    rows = bucket.rows("out/orders.parquet")
    assert [row["number"] for row in rows] == [n for n in range(200) if n != 170]
    assert len({row["ID"] for row in rows}) == 199
    assert len(bucket.keys("out/orders.parquet")) == 4
    load_with(Pickling(), job, urls[:1], out, 0, "replace")
    assert bucket.keys("out/orders.parquet") == ["part-0000000.parquet"]
    assert [key for key in bucket.keys("out") if "/part-" not in key] == [
        "_SUCCESS",
        "_rowmill.parquet.loads",
    ]
