"""From XML to committed tables with their keys: rowmill against xml2db, as whole processes."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from ..agreement import check_rows
from ..inputs.files import ShapeFiles
from ..report.results import Comparison, Finding, Note
from ..timing import best_of, usage_of
from .xml import RunSettings, timed

POSTGRESQL = Comparison("rowmill load into PostgreSQL", "xml2db", 10)
DUCKDB = Comparison("rowmill load into DuckDB", "xml2db", 10)
NEEDED = ("xml2db", "psycopg", "duckdb", "duckdb_engine", "pytest")
XML2DB = """
import sys, sqlalchemy, xml2db
schema, path, url, table, *texts = sys.argv[1:]
fields = {name: {"type": sqlalchemy.Text} for name in texts}  # else VARCHAR(1000)
config = {"tables": {table: {"fields": fields}}}
model = xml2db.DataModel(schema, connection_string=url, model_config=config)
document = model.parse_xml(path, skip_validation=True, iterparse=False)
document.insert_into_target_tables(bulk_load=True)
"""


class Engine(NamedTuple):
    comparison: Comparison
    new_database: Callable[[str], str]  # for that side
    url_for_peer: Callable[[str], str]
    connect: Callable[[str], Any]


def databases(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    if missing := [name for name in NEEDED if not find_spec(name)]:
        yield Note(f"databases was skipped: it needs {', '.join(missing)}.")
        return

    def new_file(side: str) -> str:
        case.new_output(side).mkdir()
        return str(case.output(side) / "tables.duckdb")

    connect = import_module("duckdb").connect
    yield _race(
        case, settings, Engine(DUCKDB, new_file, "duckdb:///{}".format, connect)
    )
    postgres = import_module("tests.support.postgres")
    if not postgres.programs():
        yield Note("PostgreSQL is not installed, and was skipped.")
        return
    with postgres.running_server(is_durable=True) as new_database:
        engine = Engine(
            POSTGRESQL,
            lambda _: new_database(),
            _with_psycopg,
            import_module("psycopg").connect,
        )
        yield _race(case, settings, engine)
    yield Note(
        "xml2db runs without validation and with its bulk paths. It also hashes records"
        " and merges them through staging tables, which rowmill does not do."
    )


def _with_psycopg(url: str) -> str:
    parts = import_module("psycopg.conninfo").conninfo_to_dict(url)
    form = "postgresql+psycopg://{user}:{password}@/{dbname}?host={host}&port={port}"
    return form.format(**parts)


def _race(case: ShapeFiles, settings: RunSettings, engine: Engine) -> Finding:
    input, (table,) = case.input(settings.size * 2), case.shape.tables()
    record = table.path.split("/")[-1]
    texts = [column.name for column in table.columns if column.type == "string"]
    targets: dict[str, str] = {}

    def ours() -> float:
        targets["ours"] = target = engine.new_database("rowmill")
        command = case.command("load", case.descriptor)
        return usage_of([*command, input.path, "-o", target]).seconds

    def theirs() -> float:
        targets["theirs"] = target = engine.new_database("peer")
        arguments = [str(case.schema), str(input.path), engine.url_for_peer(target)]
        return usage_of(
            [sys.executable, "-c", XML2DB, *arguments, record, *texts]
        ).seconds

    def rows(side: str, name: str) -> list[tuple[str, tuple[Any, ...]]]:
        columns = ", ".join(f'"{column.name}"' for column in table.columns)
        with closing(engine.connect(targets[side])) as connection:
            query = f'SELECT {columns} FROM "{name}" ORDER BY {columns}'
            return [(table.name, row) for row in connection.execute(query).fetchall()]

    ours()  # fills numba's cache
    our_seconds, their_seconds = best_of(settings.repeat, ours, theirs)
    check_rows(rows("ours", table.name), rows("theirs", record))
    return timed(engine.comparison, case, input, our_seconds, their_seconds)
