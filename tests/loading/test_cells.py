"""Documents in a column: `rowmill.cells` and `--cells`."""

import csv
import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas
import polars
import pyarrow as pa
import pytest
from pyarrow import parquet

import rowmill
from cases import descriptor, table
from loads import in_empty_folder, run  # noqa: F401

LOAD = descriptor(table("t", 'NODE="x"', 'NAME="v"', 'META="file" NAME="cell"'))
BODIES = ["<log><x>é</x></log>", None, "<log>\n<x>b</x><x>c</x></log>"]
NAMES = [7, 8, 9]
ROWS = [("é", "7"), ("b", "9"), ("c", "9")]


@pytest.fixture(scope="module")
def parser():
    return rowmill.compile(descriptor=LOAD)


def pairs(rows):
    return list(zip(rows["v"].to_pylist(), rows["cell"].to_pylist(), strict=True))


@pytest.mark.parametrize(
    "column",
    [
        list,
        iter,
        pa.array,
        lambda values: pa.chunked_array([values]),
        pandas.Series,
        lambda values: pandas.Series(values, dtype="string"),
        polars.Series,
    ],
)
def test_any_column_will_do(parser, column):
    cells = rowmill.cells(column(BODIES), column(list(map(str, NAMES))))
    assert pairs(parser.to_arrow(cells)["t"]) == ROWS
    assert [row[:2] for row in parser.read(cells)["t"]] == ROWS


def test_text_is_decoded_already_and_bytes_are_not(parser):
    text = '<?xml version="1.0" encoding="utf-16"?><log><x>é</x></log>'
    cells = rowmill.cells(
        [text, text.encode("utf-16"), gzip.compress(text.encode("utf-16"))]
    )
    assert [row[:2] for row in parser.read(cells)["t"]] == [
        ("é", f"cell {n}") for n in (1, 2, 3)
    ]


def test_a_cell_is_never_taken_for_a_path(parser):
    Path("a.xml").write_text(BODIES[0])
    with pytest.raises(rowmill.ParseError, match="cell 1"):
        parser.read(rowmill.cells(["a.xml"]))


def test_no_document_gives_empty_tables(parser):
    assert len(parser.to_arrow(rowmill.cells([None]))["t"]) == 0


def test_what_is_no_column_of_documents_is_refused(parser):
    with pytest.raises(TypeError, match="one column"):
        rowmill.cells(pandas.DataFrame({"xml": BODIES}))
    with pytest.raises(ValueError, match="3 cells, and 2 names"):
        rowmill.cells(BODIES, NAMES[:2])
    with pytest.raises(rowmill.ParseError, match="holds int"):
        parser.read(rowmill.cells(NAMES))


def test_many_cells_take_a_lane_and_a_reject_has_its_cells_name(parser):
    bodies = [f"<log><x>{n}</x><x>{'y' * 90}</x></log>" for n in range(4000)]
    bodies[2500] = "<log>\n<x>&no;</x></log>"
    cells, rejects = rowmill.cells(bodies, (f"m{n}" for n in range(4000))), []
    rows = parser.to_arrow(cells, rejects=rejects.append, engine="patterns")["t"]
    assert pairs(rows)[::2] == [(str(n), f"m{n}") for n in range(4000) if n != 2500]
    assert [(reject.source, reject.line) for reject in rejects] == [("m2500", 2)]
    assert parser.engine_bytes["patterns"] > parser.engine_bytes.get("machine", 0)


def test_types_are_inferred_from_cells_of_json():
    cells = rowmill.cells(['{"n": 1}', None, '{"n": 2}'])
    assert rowmill.read_table(cells).to_pydict() == {"n": [1, 2]}


@pytest.fixture
def stored():
    Path("d.xml").write_text(LOAD)
    rows = list(zip(NAMES, BODIES, strict=True))
    parquet.write_table(pa.table({"id": NAMES, "body": BODIES}), "log.parquet")
    with open("log.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "body"), *rows])
    lines = (json.dumps({"id": name, "body": body}) for name, body in rows)
    Path("log.jsonl").write_text("\n".join(lines))
    with closing(sqlite3.connect("log.db")) as database, database:
        database.execute("create table log (id, body)")
        database.executemany("insert into log values (?, ?)", rows)


SOURCES = [
    ["log.parquet"],
    ["log.csv"],
    ["log.jsonl"],
    ["log.db", "--query", "select * from log"],
]


@pytest.mark.parametrize("source", SOURCES)
def test_stored_cells(stored, source):
    run(
        "load",
        "-d",
        "d.xml",
        *source,
        "--cells",
        "body",
        "--cell-name",
        "id",
        "-o",
        "out",
    )
    assert pairs(parquet.read_table("out/t.parquet")) == ROWS
    assert "did you mean body" in run(
        "load", *source, "--cells", "bdy", "-o", "other", status=1
    )


def test_cells_are_sampled_previewed_and_skipped_like_files(stored):
    assert "é" in run("preview", "log.parquet", "--cells", "body")
    assert 'NODE="log"' in run("init", "--sample", "log.csv", "--cells", "body")
    options = {"cells": "body", "row": "x", "if_exists": "append"}
    assert rowmill.load("log.parquet", "out", **options).rows == {"x": 3}
    assert rowmill.load("log.parquet", "out", **options).skipped == [
        "log.parquet row 1",
        "log.parquet row 3",
    ]


def test_a_load_needs_a_document_and_keeps_its_input(stored):
    options = {"cells": "body", "descriptor": "d.xml", "if_exists": "replace"}
    empty = {"query": "select * from log where id = 8", **options}
    with pytest.raises(rowmill.ParseError, match="no document in body"):
        rowmill.load("log.db", "out", **empty)
    assert rowmill.load("log.db", "out", allow_empty=True, **empty).rows == {}
    Path("log.parquet").rename("t.parquet")
    with pytest.raises(rowmill.DestinationError, match="is an input"):
        rowmill.load("t.parquet", ".", **options)
