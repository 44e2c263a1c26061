"""Nightly loads: a merge against the table's size and against dlt, and a run with nothing new."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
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
# dlt would take many minutes to load these rows itself.
FILL_FOR_DLT = """
INSERT INTO peer.articles (id, title, _dlt_load_id, _dlt_id)
SELECT n::text, 'Version 0 of ' || n, '1900000000.000000', lpad(n::text, 14, '0')
FROM generate_series({first}, {last}) numbers (n);
INSERT INTO peer.articles__by (name, _dlt_list_idx, _dlt_root_id, _dlt_parent_id, _dlt_id)
SELECT 'Author ' || n % 9973, 0, key, key, key
FROM generate_series({first}, {last}) numbers (n), LATERAL (SELECT lpad(n::text, 14, '0')) k (key)
"""


class Store(NamedTuple):
    title: str
    new_target: Callable[[str], str]  # with that name
    connect: Callable[[str], Any]
    in_dlt: str = ""
    settling: tuple[str, ...] = ()  # what a day does to a newly filled table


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
    feed(folder / "large.xml", range(_stored_records(settings)), 0)
    feed(folder / "small.xml", range(NIGHT), 0)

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
            connect = partial(import_module("psycopg").connect, autocommit=True)
            store = Store("PostgreSQL", lambda _: new_database(), connect, "postgres")
            store = store._replace(settling=("VACUUM ANALYZE", "CHECKPOINT"))
            yield from _nights(folder, settings, store)
    else:
        yield Note("PostgreSQL is not installed, and was skipped.")
    yield Note(
        "Both sides are whole processes. A record has two values and one child row."
        if find_spec("dlt")
        else "dlt is not installed, and was skipped."
    )


def _stored_records(settings: RunSettings) -> int:
    return max(NIGHT, int(settings.size * 50_000))


def _by_dlt(kind: str, target: str, state: Path, source: Path) -> Usage:
    return usage_of([sys.executable, "-c", DLT, source, kind, target, state])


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
    return Measurement(what, "feed", usage.seconds * 1000, " ms", at_most=2000)


def _nights(folder: Path, settings: RunSettings, store: Store) -> Iterator[Finding]:
    size = _stored_records(settings)
    large, small = store.new_target("large"), store.new_target("small")
    first = _merge(folder, folder / "large.xml", large)
    _merge(folder, folder / "small.xml", small)
    merges = {"large": partial(_merge, folder, target=large)}
    merges["small"] = partial(_merge, folder, target=small)
    filled = {large: ""}  # the large tables, each with its schema
    if store.in_dlt and find_spec("dlt"):
        for name in "large", "small":
            target, state = (
                store.new_target(f"dlt_{name}"),
                folder / store.in_dlt / name,
            )
            merges[f"dlt {name}"] = partial(_by_dlt, store.in_dlt, target, state)
            merges[f"dlt {name}"](folder / "small.xml")
            if name == "large":
                with closing(store.connect(target)) as connection:
                    connection.execute(FILL_FOR_DLT.format(first=NIGHT, last=size - 1))
                filled[target] = "peer."
    for target in filled:  # or the server would tidy up while the merges are timed
        with closing(store.connect(target)) as connection:
            for statement in store.settling:
                connection.execute(statement)
    rounds, step = [], size // NIGHT
    for version in range(1, settings.repeat + 1):
        # Other records each night, all over the table, since a merge gathers its rows.
        revised = range(version % step, step * NIGHT, step)
        feed(folder / "large night.xml", revised, version)
        feed(folder / "small night.xml", range(NIGHT), version)
        rounds.append(
            {
                name: merge(folder / f"{name.removeprefix('dlt ')} night.xml")
                for name, merge in merges.items()
            }
        )
    for target, schema in filled.items():
        _check(store, target, schema, size, settings.repeat)
    best = {name: min(each[name] for each in rounds).seconds for name in merges}
    what = f"{store.title}: {NIGHT:,} records into {size:,}"
    yield Measurement(what, "feed", best["large"] * 1000, " ms")
    ratio = best["large"] / best["small"]
    yield Measurement(
        f"{what}: time over that into {NIGHT:,}", "feed", ratio, "x", at_most=2
    )
    peak = max(each["large"].peak_megabytes for each in rounds)
    yield Measurement(f"{what}: peak memory", "feed", peak, " MB", at_most=500)
    if "dlt large" in best:
        ratio = best["dlt large"] / best["large"]
        yield Measurement(f"{what}: speed over dlt's", "feed", ratio, "x", at_least=5)
        what = f"{store.title}: {NIGHT:,} records into {NIGHT:,}: speed over dlt's"
        yield Measurement(what, "feed", best["dlt small"] / best["small"], "x")
    what = f"{store.title}: the first merge, of {size:,} records: peak memory"
    yield Measurement(what, "feed", first.peak_megabytes, " MB", at_most=500)


def _check(store: Store, target: str, schema: str, size: int, version: int) -> None:
    revised = f"articles WHERE title LIKE 'Version {version} %'"
    with closing(store.connect(target)) as connection:
        for rows, count in ("articles", size), ("articles__by", size), (revised, NIGHT):
            query = f"SELECT count(*) FROM {schema}{rows}"
            [(found,)] = connection.execute(query).fetchall()
            if found != count:
                raise Failure(f"{store.title}: {query} is {found:,}, not {count:,}")
