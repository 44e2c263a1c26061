"""Nightly loads: a merge against the table's size and against dlt, and a run with nothing new."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from ..inputs.files import ShapeFiles, saved
from ..report.results import Finding, Measurement, Note
from ..timing import ROWMILL, Failure, Usage, best_of, usage_of
from .xml import RunSettings

NIGHT = 10_000  # records
DESCRIPTOR = """
<XMLLOADFORMAT NODE="set"><TABLELIST><TABLE NAME="articles"><ROW NODE="article" KEY="id">
  <COLUMNLIST><COLUMN ATTR="id" TYPE="integer"/><COLUMN NODE="title"/></COLUMNLIST>
  <TABLELIST><TABLE NAME="articles__by"><ROW NODE="by">
    <COLUMNLIST><COLUMN NODE="name"/></COLUMNLIST>
  </ROW></TABLE></TABLELIST>
</ROW></TABLE></TABLELIST></XMLLOADFORMAT>
""".strip()
DLT = """
import os, sys
os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
import dlt, xmltodict
path, kind, target, state = sys.argv[1:]
with open(path, "rb") as file:
    records = xmltodict.parse(file, attr_prefix="", force_list=["by"])["set"]["article"]
destination = getattr(dlt.destinations, kind)(target)
pipeline = dlt.pipeline("feed", state, destination=destination, dataset_name="peer")
pipeline.run(records, table_name="articles", write_disposition="merge", primary_key="id")
"""


class Store(NamedTuple):
    title: str
    new_target: Callable[[str], str]  # with that name
    connect: Callable[[str], Any]
    in_dlt: str = ""


def feed(path: Path, ids: Iterable[int], version: int) -> Path:
    with open(path, "w") as file:
        file.write("<set>\n")
        file.writelines(
            f'<article id="{id}"><title>Version {version} of {id}</title>'
            f"<by><name>Author {id % 9973}</name></by></article>\n"
            for id in ids
        )
        file.write("</set>\n")
    return path


def merging(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    (folder := case.new_output("merging")).mkdir()
    saved(folder / "load.xml", DESCRIPTOR)
    yield _nothing_new(folder, int(settings.size * 100) + 1, settings.repeat)

    def file_of(kind: str) -> Callable[[str], str]:
        return lambda name: str(folder / f"{name}.{kind}")

    sqlite, duckdb = import_module("sqlite3"), import_module("duckdb")
    yield from _nights(
        folder, settings, Store("SQLite", file_of("sqlite"), sqlite.connect)
    )
    store = Store("DuckDB", file_of("duckdb"), duckdb.connect, "duckdb")
    yield from _nights(folder, settings, store)
    postgres = import_module("tests.support.postgres")
    if postgres.programs():
        with postgres.running_server(is_durable=True) as new_database:
            connect = import_module("psycopg").connect
            store = Store("PostgreSQL", lambda _: new_database(), connect, "postgres")
            yield from _nights(folder, settings, store)
    else:
        yield Note("PostgreSQL is not installed, and was skipped.")
    yield Note(
        "Both sides are whole processes. dlt merges into the small table, which favours it."
        if find_spec("dlt")
        else "dlt is not installed, and was skipped."
    )


def _merge(folder: Path, source: Path, target: str) -> Usage:
    options = "-d", folder / "load.xml", "--if-exists", "merge"
    return usage_of([*ROWMILL, "load", source, "-o", target, *options])


def _nothing_new(folder: Path, count: int, repeat: int) -> Measurement:
    (drop := folder / "drop").mkdir()
    for id in range(count):
        feed(drop / f"{id}.xml", [id], 0)
    target = str(folder / "drop.duckdb")
    _merge(folder, drop, target)
    [usage] = best_of(repeat, lambda: _merge(folder, drop, target))
    what = f"a merge of {count:,} files that are all loaded already"
    return Measurement(what, "feed", usage.seconds, " s", at_most=2)


def _nights(folder: Path, settings: RunSettings, store: Store) -> Iterator[Finding]:
    size = max(NIGHT, int(settings.size * 50_000))
    revised = range(0, size // NIGHT * NIGHT, size // NIGHT)  # all over the table
    large, small, peer = map(store.new_target, ("large", "small", "theirs"))
    has_peer = bool(store.in_dlt and find_spec("dlt"))

    def by_dlt(source: Path) -> Usage:
        state = folder / f"dlt-{store.in_dlt}"
        return usage_of([sys.executable, "-c", DLT, source, store.in_dlt, peer, state])

    first = _merge(folder, feed(folder / "all.xml", range(size), 0), large)
    rounds = []
    for version in range(1 + settings.repeat):  # the first fills the small tables
        night = feed(folder / "night.xml", revised, version + 1)
        ours = [_merge(folder, night, target) for target in (large, small)]
        rounds.append(ours + [by_dlt(night) for _ in range(has_peer)])
    into_large, into_small, *theirs = map(min, zip(*rounds[1:], strict=True))
    latest = f"title LIKE 'Version {len(rounds)} %'"
    counts = {
        (large, "articles"): size,
        (large, "articles__by"): size,
        (large, f"articles WHERE {latest}"): NIGHT,
    } | ({(peer, f"peer.articles WHERE {latest}"): NIGHT} if has_peer else {})
    for (target, rows), count in counts.items():
        with closing(store.connect(target)) as connection:
            [(found,)] = connection.execute(f"SELECT count(*) FROM {rows}").fetchall()
        if found != count:
            raise Failure(f"{store.title}: {rows} has {found:,} rows, not {count:,}")
    what, seconds = (
        f"{store.title}: {NIGHT:,} records into {size:,}",
        into_large.seconds,
    )
    yield Measurement(what, "feed", seconds, " s")
    ratio = seconds / into_small.seconds
    yield Measurement(
        f"{what}: time over that into {NIGHT:,}", "feed", ratio, "x", at_most=2
    )
    peak = into_large.peak_megabytes
    yield Measurement(f"{what}: peak memory", "feed", peak, " MB", at_most=500)
    for usage in theirs:
        ratio = usage.seconds / seconds
        yield Measurement(f"{what}: speed over dlt's", "feed", ratio, "x", at_least=5)
    what = f"{store.title}: the first merge, of {size:,} records: peak memory"
    yield Measurement(what, "feed", first.peak_megabytes, " MB", at_most=500)
