"""Memory follows the input, however often the tables repeat a value."""

import json
import random
import subprocess
import sys
import tracemalloc
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cases import command, compiled, descriptor, error_of, schema, table, tables_of
from rowmill.arrow import deferred, vectors
from rowmill.runtime.errors import DestinationError

LONG = "a" * 40_000
ROWS = 60_000  # of LONG, more than an Arrow array holds
ITEMS = '<x i="1"/>' * ROWS
PEAK = """
import runpy, sys
sys.argv = sys.argv[1:]
try:
    (runpy.run_path if sys.argv[0].endswith(".py") else runpy.run_module)(
        sys.argv[0], run_name="__main__"
    )
finally:
    print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def peak_megabytes(folder, *arguments):
    run = [sys.executable, "-c", PEAK, *arguments]
    return int(subprocess.check_output(run, cwd=folder).split()[-1]) >> 10


def python_peak(parser, document):
    tracemalloc.start()
    try:
        assert len(parser.read(document.encode())["x"][-1].v) >= len(LONG) // 2
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def of_x(*columns):
    return descriptor(table("x", 'NODE="x"', *columns))


def keyed(key, child):
    children = table("x", 'NODE="x"', child)
    parent = table("p", 'NODE="p" KEY="k"', key, children=children)
    return descriptor(parent)


ANCESTOR = of_x('NAME="v" NODE=".." ATTR="n"')
REPEATED = {
    "ancestor": (ANCESTOR, f'<log n="{LONG}">{ITEMS}</log>'),
    "late ancestor": (
        of_x('NAME="v" NODE="../n"'),
        f"<log>{ITEMS}<n>{LONG}</n></log>",
    ),
    "alternative": (
        of_x('NAME="v" NODE="n | ../n"'),
        f"<log><n>{LONG}</n>{ITEMS}</log>",
    ),
    "parent key": (
        keyed('NAME="k" ATTR="k"', 'ATTR="i"'),
        f'<log><p k="{LONG}">{ITEMS}</p></log>',
    ),
    "default": (of_x(f'NODE="v" DEFAULT="{LONG}"'), f"<log>{ITEMS}</log>"),
    "list of an ancestor": (
        of_x('NAME="v" NODE="../n" LIST="true"'),
        f"<log><n>{LONG}</n>{ITEMS}</log>",
    ),
    "list of defaults": (
        of_x(f'NODE="v" LIST="true" TYPE="binary" DEFAULT="{LONG}"'),
        f"<log>{'<x><v/></x>' * ROWS}</log>",
    ),
}


def assert_has_long_values(rows):
    column = max(rows.columns, key=lambda column: column.chunks[0].nbytes)
    assert len(column) == ROWS and column.null_count == 0
    assert max(chunk.nbytes for chunk in column.chunks) < 20 << 20
    assert column[0] == column[ROWS - 1] and len(str(column[0].as_py())) >= len(LONG)


@pytest.mark.parametrize("engine", ["machine", "patterns", "scanner"])
@pytest.mark.parametrize("kind", [kind for kind in REPEATED if "defaults" not in kind])
def test_to_arrow_repeats_a_long_value(tmp_path, kind, engine):
    load, document = REPEATED[kind]
    before = pa.total_allocated_bytes()
    tables = compiled(tmp_path, None, load).to_arrow(document.encode(), engine=engine)
    assert_has_long_values(tables["x"])
    assert pa.total_allocated_bytes() - before < 100 << 20


@on_linux
@pytest.mark.parametrize("kind", ["parent key", "list of defaults"])
def test_a_load_repeats_a_long_value(tmp_path, kind):
    load, document = REPEATED[kind]
    (tmp_path / "d.xml").write_text(load)
    (tmp_path / "a.xml").write_text(document)
    arguments = ["load", "-d", "d.xml", "a.xml", "-o", "out", "--engine", "patterns"]
    assert peak_megabytes(tmp_path, "rowmill", *arguments) < 500
    assert pq.read_metadata(tmp_path / "out/x.parquet").num_rows == ROWS


OTHER_FORMATS = {
    "JSON": (
        """<JSONLOADFORMAT><TABLELIST><TABLE NAME="x"><ROW NODE="x"><COLUMNLIST>
        <COLUMN NAME="v" NODE="../n"/></COLUMNLIST></ROW></TABLE></TABLELIST></JSONLOADFORMAT>""",
        json.dumps({"n": LONG, "x": [{"i": 1}] * ROWS}),
    ),
    "text": (
        """<TEXTLOADFORMAT><TABLELIST><TABLE NAME="x"><ROW TAG="X"><COLUMNLIST>
        <COLUMN NAME="v" TAG="N" OUTER="true"/></COLUMNLIST></ROW></TABLE></TABLELIST></TEXTLOADFORMAT>""",
        f"<N>{LONG}\n" + "<X><I>1</X>\n" * ROWS,
    ),
}


@pytest.mark.parametrize("format", OTHER_FORMATS)
def test_other_formats_repeat_a_long_value(tmp_path, format):
    load, document = OTHER_FORMATS[format]
    parser = compiled(tmp_path, None, load)
    assert_has_long_values(parser.to_arrow(document.encode())["x"])


@pytest.mark.parametrize("engine", ["machine", "patterns", "scanner"])
def test_a_long_default_of_the_schema_is_repeated(tmp_path, engine):
    x = f'<xs:element name="x" type="xs:token" default="{LONG}" maxOccurs="unbounded"/>'
    content = f"<xs:complexType><xs:sequence>{x}</xs:sequence></xs:complexType>"
    xsd = schema(f'<xs:element name="log">{content}</xs:element>')
    parser = compiled(tmp_path, xsd, of_x('NAME="v"'))
    document = f"<log>{'<x/>' * ROWS}</log>".encode()
    assert_has_long_values(parser.to_arrow(document, engine=engine)["x"])


@on_linux
def test_a_modules_csv_repeats_a_long_value(tmp_path):
    (tmp_path / "d.xml").write_text(ANCESTOR)
    (tmp_path / "a.xml").write_text(f'<log n="{LONG}">{"<x/>" * 2000}</log>')
    assert (
        command("generate", "-d", "d.xml", "-o", "m.py", cwd=tmp_path).returncode == 0
    )
    assert peak_megabytes(tmp_path, "m.py", "a.xml", "-o", "out") < 100
    assert (tmp_path / "out/x.csv").stat().st_size > 2000 * len(LONG)


def test_large_blocks_need_no_reference_counts(tmp_path, monkeypatch):
    parser = compiled(tmp_path, None, of_x('NAME="v"'))
    document = f"<log>{f'<x>{LONG}</x>' * 100}</log>".encode()
    monkeypatch.delattr(sys, "getrefcount")
    rows = parser.read(document, block_size=1 << 20)["x"]
    assert [row.v for row in rows] == [LONG] * 100


def test_a_long_file_name_is_repeated(tmp_path):
    file = tmp_path.joinpath(*["d" * 200] * 4, "a.xml")
    file.parent.mkdir(parents=True)
    file.write_text(f"<log>{ITEMS}</log>")
    parser = compiled(tmp_path, None, of_x('NAME="f" META="file"'))
    column = parser.to_arrow(file)["x"]["f"]
    assert len(column) == ROWS and column.unique().to_pylist() == [str(file)]
    assert max(chunk.nbytes for chunk in column.chunks) < 20 << 20


@pytest.mark.parametrize("kind", ["alternative", "default"])
def test_python_rows_share_a_long_value(tmp_path, kind):
    load, document = REPEATED[kind]
    parser = compiled(
        tmp_path, None, load.replace('NODE="n |', 'TYPE="binary" NODE="n |')
    )
    assert python_peak(parser, document.replace(ITEMS, "<x/>" * 5000)) < 20 << 20


def test_a_row_that_arrow_cannot_hold_is_refused(tmp_path):
    load = REPEATED["list of defaults"][0]
    with pytest.raises(DestinationError, match="one row would take .* at most 2 GB"):
        document = f"<log><x>{'<v/>' * 3 * ROWS}</x></log>"
        compiled(tmp_path, None, load).to_arrow(document.encode())


@pytest.mark.parametrize("engine", ["machine", "patterns"])
def test_memory_does_not_grow_with_the_input(tmp_path, engine):
    parser = compiled(tmp_path, None, of_x('NODE="v"', 'NAME="n" NODE=".." ATTR="n"'))
    peaks = []
    for count in (2000, 4000, 16000):  # the first run compiles the patterns
        file = tmp_path / "a.xml"
        file.write_text(f'<log n="1">{f"<x><v>{LONG[:400]}</v></x>" * count}</log>')
        tracemalloc.start()
        assert sum(1 for _ in parser.rows(file, engine=engine)) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


@pytest.fixture
def tiny_parts(monkeypatch):
    """Every column that can be deferred is, and is made a few rows at a time."""
    monkeypatch.setattr(deferred, "PART_BYTES", 600)
    monkeypatch.setattr(vectors, "MOST_REPEATED", 0)
    monkeypatch.setattr(vectors, "MOST_JOINED", 0)


def test_rows_made_in_parts_are_the_same(tmp_path, tiny_parts):
    chance = random.Random(1)

    def some(text, most):
        texts = (chance.choice("abc") * chance.choice([1, 300]) for _ in range(most))
        return "".join(text.format(t, n) for n, t in enumerate(texts) if n % 2 == odd)

    parents = []
    for number in range(30):
        odd = number % 2
        items = "".join(
            f"<x>{some('<t>{0}</t>', n % 3)}</x>" for n in range(number % 7)
        )
        own = some("<t>{0}</t>", 2 * (number % 3 > 0))
        own += some('<m k="{0}{1}">{0}</m>', number % 5) + some("<d>{1}</d><d/>", 3)
        parents.append(f'<p k="{number}{"k" * 200}">{own}{items}</p>')
    columns = [
        'NAME="own" NODE="t" DEFAULT="none"',
        'NAME="either" NODE="t | ../t"',
        'NAME="list" NODE="../m" LIST="true"',
        'NAME="map" NODE="../m" MAP="@k"',
        'NAME="numbers" NODE="../d" LIST="true" TYPE="integer" DEFAULT="7"',
        'NAME="chosen" NODE="../m[.=\'a\']" LIST="true"',
    ]
    load = keyed('NAME="k" ATTR="k"', "/><COLUMN ".join(columns))
    tables = tables_of(compiled(tmp_path, None, load), f"<log>{''.join(parents)}</log>")
    assert len(tables["x"]) == sum(number % 7 for number in range(30))


def test_a_later_part_widens_the_earlier_ones(tmp_path, tiny_parts):
    numbers = [*range(300), 10**25]
    parser = compiled(tmp_path, None, of_x('NAME="v" TYPE="integer"'))
    document = f"<log>{''.join(f'<x>{n}</x>' for n in numbers)}</log>"
    with pytest.warns(UserWarning):
        column = parser.to_arrow(document.encode(), engine="machine")["x"]["v"]
    assert column.to_pylist() == list(map(Decimal, numbers))


@pytest.mark.parametrize("last, reason", [("7", "a second time"), ("x", "integer")])
def test_faults_are_found_in_parts(tmp_path, tiny_parts, last, reason):
    parser = compiled(tmp_path, None, keyed('ATTR="k" TYPE="integer"', 'ATTR="i"'))
    parents = "".join(f'<p k="{key}"/>\n' for key in [*range(200), last])
    error = error_of(parser, f"<log>{parents}</log>")
    assert error.line == 201 and reason in error.reason


@on_linux
def test_duckdb_does_not_gather_long_rows(tmp_path):
    """They follow a row group that is larger than theirs."""
    (tmp_path / "d.xml").write_text(ANCESTOR)
    load = ["rowmill", "load", "-d", "d.xml", "a.xml", "-o", "it's.duckdb"]
    load += ["--engine", "patterns", "--if-exists", "append"]
    for value in ("short", LONG):
        (tmp_path / "a.xml").write_text(f'<log n="{value}">{"<x/>" * 15_000}</log>')
        assert peak_megabytes(tmp_path, *load) < 800
    with duckdb.connect(tmp_path / "it's.duckdb") as connection:
        query = "SELECT length(v), min(ID), count(*) FROM x GROUP BY 1 ORDER BY 1"
        found = connection.execute(query).fetchall()
    assert found == [(5, 1, 15_000), (len(LONG), 15_001, 15_000)]
