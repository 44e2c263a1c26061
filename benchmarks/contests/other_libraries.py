"""Peers that users know, on smaller inputs of one table with no nesting."""

import logging
import os
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from ..agreement import NamedRows, check_rows
from ..inputs.files import ShapeFiles
from ..inputs.mapping import Table
from ..peers.lxml_shapes import TRUE
from ..report.results import Comparison, Finding, Note
from ..timing import best_of, drain, run, seconds_of
from .xml import RunSettings, load_usage, parquet_tables, timed

CONVERTERS: dict[str, Callable[[str], object]] = {
    "string": str,
    "integer": int,
    "double": float,
    "boolean": TRUE.__contains__,
}
PANDAS_TYPES = {
    "string": "string",
    "integer": "Int64",
    "double": "Float64",
    "boolean": "boolean",
}
XML2DB = Comparison("rowmill load, whole process", "xml2db's parse", 20)


class Peer(NamedTuple):
    parse: Callable[[Path], Any]  # which is timed
    records: Callable[[Any], Iterable[Mapping[str, Any]]]  # of its result, by column


def pandas_peer(case: ShapeFiles, table: Table) -> Peer:
    pandas = import_module("pandas")
    types = {column.name: PANDAS_TYPES[column.type] for column in table.columns}
    return Peer(
        lambda path: pandas.read_xml(path, dtype=types),
        lambda frame: frame.to_dict("records"),
    )


def xmltodict_peer(case: ShapeFiles, table: Table) -> Peer:
    xmltodict = import_module("xmltodict")
    columns = [(x.name, x.path, CONVERTERS[x.type]) for x in table.columns]

    def parse(path: Path) -> list[dict[str, Any]]:
        def take(_: object, item: dict[str, str]) -> bool:
            found.append(
                {
                    name: convert(item[key])
                    for name, key, convert in columns
                    if key in item
                }
            )
            return True

        found: list[dict[str, Any]] = []
        with path.open("rb") as file:
            xmltodict.parse(
                file, item_depth=2, item_callback=take, strip_whitespace=False
            )
        return found

    return Peer(parse, iter)


def xsdata_peer(case: ShapeFiles, table: Table) -> Peer:
    root, record = table.path.split("/")
    schema = str(Path(case.schema or "").absolute())
    command = [sys.executable, "-m", "xsdata", "generate", schema]
    options = ["--package", "bindings", "--structure-style", "single-package"]
    tools = [sysconfig.get_path("scripts"), *os.get_exec_path()]  # it runs ruff
    environment = os.environ | {"PATH": os.pathsep.join(tools)}
    run([*command, *options], cwd=case.folder, env=environment)
    root_class = getattr(case.imported("bindings"), root.title())
    parser = import_module("xsdata.formats.dataclass.parsers").XmlParser()
    return Peer(
        lambda path: parser.parse(str(path), root_class),
        lambda document: map(vars, getattr(document, record)),
    )


def xml2db_peer(case: ShapeFiles, table: Table) -> Peer:
    def records(document: Any) -> Iterator[dict[str, Any]]:
        """It leaves doubles as text, for the database to convert."""
        for record in document.data[table.path.split("/")[-1]]["records"]:
            yield record | {name: float(record[name]) for name in doubles}

    logging.getLogger("xml2db").setLevel(logging.ERROR)  # no database is wanted here
    model = import_module("xml2db").DataModel(str(case.schema), db_type="postgresql")
    doubles = [column.name for column in table.columns if column.type == "double"]
    return Peer(
        lambda path: model.parse_xml(str(path), skip_validation=True, iterparse=False),
        records,
    )


def others(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    (table,) = case.shape.tables()
    input, module = case.input(settings.size / 10), case.module
    for package, name, set_up in (
        ("pandas", "pandas.read_xml", pandas_peer),
        ("xmltodict", "xmltodict", xmltodict_peer),
        ("xsdata", "xsdata", xsdata_peer),
    ):
        if not find_spec(package):
            yield Note(f"{package} is not installed, and was skipped.")
            continue
        peer = set_up(case, table)
        check_rows(module.rows(input.path), _rows(table, peer, input.path))
        ours, theirs = best_of(
            settings.repeat,
            lambda: seconds_of(lambda: drain(module.rows(input.path))),
            partial(seconds_of, partial(peer.parse, input.path)),
        )
        yield timed(Comparison("generated rows()", name), case, input, ours, theirs)
    if find_spec("xml2db"):
        yield _against_xml2db(case, table, settings)
    else:
        yield Note("xml2db is not installed, and was skipped.")


def _against_xml2db(case: ShapeFiles, table: Table, settings: RunSettings) -> Finding:
    input, peer = case.input(settings.size / 2), xml2db_peer(case, table)
    load_usage(case, input)
    stored = parquet_tables(case.output("rowmill"))[table.name].to_pydict().values()
    ours = ((table.name, row) for row in zip(*stored, strict=True))
    check_rows(ours, _rows(table, peer, input.path))
    our_seconds, their_seconds = best_of(
        settings.repeat,
        lambda: load_usage(case, input).seconds,
        lambda: seconds_of(lambda: peer.parse(input.path)),
    )
    return timed(XML2DB, case, input, our_seconds, their_seconds)


def _rows(table: Table, peer: Peer, path: Path) -> NamedRows:
    for key, record in enumerate(peer.records(peer.parse(path)), 1):
        yield table.name, (*(record.get(column.name) for column in table.columns), key)
