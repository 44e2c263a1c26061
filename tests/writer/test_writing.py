"""Rows to XML, through `write`. libxml2 reads and validates what comes out."""

import io
import random
import runpy
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pytest
from lxml import etree

import rowmill
from cases import command, compiled, descriptor, element, saved, schema, table
from random_cases.cases import seeds

CATALOG = Path(__file__).parents[2] / "generated_examples" / "catalog" / "catalog"
NIL = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'


def written(parser, rows, **options):
    out = io.BytesIO()
    parser.write(rows, out, indent=False, **options)
    return out.getvalue().decode().partition("?>")[2].strip()


def refusal(parser, rows, **options):
    out = io.BytesIO()
    with pytest.raises(ValueError) as caught:
        parser.write(rows, out, **options)
    assert not out.getvalue()
    return caught.value


def three_levels(folder, group="true"):
    c = table("c", 'NODE="c"', 'ATTR="z"')
    b = table("b", f'NODE="b" GROUP="{group}"', 'ATTR="y"', children=c)
    a = f'NODE="a" KEY="x" GROUP="{group}"', 'ATTR="x"', 'ATTR="name"'
    return compiled(folder, None, descriptor(table("a", *a, children=b)))


def flat(*rows):
    return [dict(zip(("X", "Name", "y", "z"), row, strict=True)) for row in rows]


def records(folder, children, *columns, attributes=()):
    xsd = schema(element("log", element("r*", *children, attributes=attributes)))
    return compiled(folder, xsd, descriptor(table("r", 'NODE="r"', *columns)))


def test_groups_and_outer_joins_need_no_schema(tmp_path):
    rows = flat(
        (1, "n", 1, 1), (1, "n", 1, 2), (1, "n", 2, None), (2, None, None, None)
    )
    assert written(three_levels(tmp_path), rows) == (
        '<log><a x="1" name="n"><b y="1"><c z="1"/><c z="2"/></b><b y="2"/></a><a x="2"/></log>'
    )
    assert written(three_levels(tmp_path, "false"), rows[:2]) == (
        '<log><a x="1" name="n"><b y="1"><c z="1"/></b></a><a x="1" name="n"><b y="1"><c z="2"/></b></a></log>'
    )
    assert written(three_levels(tmp_path), []) == "<log/>"


@pytest.mark.parametrize("seed", seeds(8))
def test_rows_in_any_order_nest_as_dictionaries_do(seed, tmp_path):
    rng, tree = random.Random(seed), {}
    sizes = rng.choice((1, 3, 900)), rng.choice((1, 4, 700))
    rows = []
    for n in range(8500):
        x, y = map(rng.randrange, sizes)
        y, z = rng.choice([(y, n)] * 5 + [(y, None), (None, None)])
        rows.append((x, f"n{x}", y, z))
    if seed % 2:
        rows.sort(key=lambda row: (row[0], row[2] is None, row[2]))
    for x, _, y, z in rows:
        groups = tree.setdefault(str(x), {})
        if y is not None:
            groups.setdefault(str(y), []).extend([] if z is None else [str(z)])
    root = etree.fromstring(
        written(three_levels(tmp_path), flat(*rows), regroup=not seed % 2)
    )
    assert [(a.get("x"), [(b.get("y"), b.xpath("c/@z")) for b in a]) for a in root] == [
        (x, list(groups.items())) for x, groups in tree.items()
    ]


@pytest.mark.parametrize(
    "rows, row, column, words",
    [
        (flat((1, "n", 1, 1), (2, "n", 1, 1), (1, "n", 2, 1)), 3, "", "comes back"),
        (flat((1, "n", 1, 1), (1, "n", 2, 1), (1, "n", 1, 2)), 3, "", "comes back"),
        (flat((1, "n", 1, 1), (1, "m", 2, 1)), 2, "name", "'n' in row 1"),
        (flat((None, "n", 1, 1)), 1, "x", "KEY"),
        (flat((1, "n", 1, 1), (1, "n", 1, "\x00")), 2, "z", "U+0000"),
        (flat((1, "n", 1, [2])), 1, "z", "not a single value"),
        ([*flat((1, "n", 1, 1)), {"x": 1, "name": "n", "y": 1}], 2, "z", "lacks"),
        ([{"x": 1, "name": "n", "y": 1}], 0, "", "lacks z"),
        ([{"x": 1, "name": "n", "y": 1, "z": 1, "w": 1}], 0, "", "'w'"),
        ([(1, "n", 1, 1)], 1, "", "mapping"),
    ],
)
def test_bad_rows(rows, row, column, words, tmp_path):
    error = refusal(three_levels(tmp_path), rows)
    assert (error.row, error.column) == (row, column) and words in error.reason


def test_a_group_that_comes_back_after_very_many(tmp_path):
    rows = (
        {"x": n % 210_000, "name": None, "y": None, "z": None} for n in range(210_001)
    )
    assert refusal(three_levels(tmp_path), rows).row == 210_001


@pytest.mark.parametrize("spell", [int, str, "{:06}".format, Decimal])
def test_a_number_that_comes_back_in_another_spelling(spell, tmp_path):
    b = table("b", 'NODE="b"', 'ATTR="y"')
    a = table("a", 'NODE="a"', 'ATTR="x" TYPE="integer"', children=b)
    parser = compiled(tmp_path, None, descriptor(a))
    rows = [{"x": x, "y": 1} for x in [*range(8000), spell(7999), spell(900)]]
    assert written(parser, rows[:-1]).count("<a ") == 8000
    error = refusal(parser, rows)
    assert error.row == 8002 and "of row 901 comes back" in error.reason


@pytest.mark.parametrize(
    "type_, good, bad",
    [
        ("unsignedByte", [0, 255, 7], 256),
        ("unsignedByte", ["0", "255", "+7"], "-1"),
        ("positiveInteger", [3, 1, 10**30], 0),
        ("int", [1, 2, 3], True),
        ("decimal", [Decimal("1.50"), Decimal(2)], Decimal("NaN")),
        ("date", ["2031-02-28", "2031-03-01"], "2031-02-29"),
        ("date", [date(2031, 1, 1), date(2031, 1, 2)], datetime(2031, 1, 1)),
        (
            "dateTime",
            [datetime(2031, 1, 1, tzinfo=UTC), datetime(2031, 1, 2, tzinfo=UTC)],
            datetime(2031, 1, 1, tzinfo=timezone(timedelta(hours=15))),
        ),
    ],
)
@pytest.mark.parametrize("nulls", [[], [None]])
def test_one_bad_value_among_good_ones(type_, good, bad, nulls, tmp_path):
    parser = records(tmp_path, [element(f"a:{type_}?")])
    rows = [{"a": value} for value in (*nulls, *good) * 3]
    assert written(parser, rows).count("<a>") == 3 * len(good)
    error = refusal(parser, [*rows, {"a": bad}, *rows])
    assert (error.row, error.column) == (len(rows) + 1, "a")


@pytest.mark.parametrize("seed", seeds(4))
def test_many_nullable_children_in_any_pattern(seed, tmp_path):
    rng, nillable = random.Random(seed), 'nillable="true"'
    choice = f'<xs:choice>{element("x")}{element("y")}</xs:choice>'
    children = ["a?", element("n:int", more=nillable), "b:int?", choice, "c?", "d?"]
    parser = records(tmp_path, [*children, element("m", more=nillable)])
    libxml2 = etree.XMLSchema(file=next(tmp_path.glob("*.xsd")))
    rows = []
    for n in range(300):
        row = {name: rng.choice((None, "", f"<{n}")) for name in "acdm"}
        row |= {name: rng.choice((None, 0, n)) for name in "nb"}
        rows.append(row | {"x": None, "y": None} | {rng.choice("xy"): "t"})
    text = written(parser, rows)
    libxml2.assertValid(etree.fromstring(text))
    found = parser.read(text.encode())["r"]
    assert [{name: getattr(row, name) for name in rows[0]} for row in found] == rows
    index = rng.randrange(300)
    rows[index] |= dict.fromkeys("xy", "t" if seed % 2 else None)
    assert refusal(parser, rows).row == index + 1


def test_a_file_that_takes_a_part_at_a_time_gets_all(tmp_path):
    taken = bytearray()

    class Narrow(io.RawIOBase):
        def write(self, data):
            taken.extend(data[:7])
            return len(data[:7])

    parser, rows = three_levels(tmp_path), flat((1, "é" * 50, 1, 1))
    parser.write(rows, Narrow(), indent=False)
    assert taken.decode().partition("?>")[2].strip() == written(parser, rows)


def test_a_part_of_a_group_need_not_be_valid(tmp_path):
    pair = element(
        "a*", element("b:int", more='minOccurs="2" maxOccurs="2"'), attributes=["x"]
    )
    load = descriptor(
        table("a", 'NODE="a"', 'ATTR="x"', children=table("b", 'NODE="b"', ""))
    )
    parser = compiled(tmp_path, schema(element("log", pair)), load)
    rows = [{"x": n % 2500, "b": n} for n in range(5000)]
    root = etree.fromstring(written(parser, rows, regroup=True))
    assert root[7].xpath("b/text()") == ["7", "2507"]
    assert refusal(parser, rows[:-1], regroup=True).row == 2500


def test_an_empty_text_does_not_become_the_default(tmp_path):
    token, string = (element(a, more='default="A"') for a in ("a:token", "a:string"))
    parser = records(tmp_path, [token])
    assert written(parser, [{"a": ""}]) == "<log><r><a> </a></r></log>"
    assert parser.read(b"<log><r><a> </a></r></log>")["r"][0].a == ""
    assert "its default" in refusal(records(tmp_path, [string]), [{"a": ""}]).reason


def test_a_row_of_nulls_is_a_row(tmp_path):
    assert written(records(tmp_path, ["a?"]), [{"a": None}]) == "<log><r/></log>"
    assert refusal(records(tmp_path, ["a"]), [{"a": None}]).column == "a"


def test_values_are_spelled_as_xsd_does(tmp_path):
    values = {
        "boolean": (True, "true"),
        "decimal": (Decimal("1E-9"), "0.000000001"),
        "double": (float("-inf"), "-INF"),
        "integer": (3.0, "3"),
        "date": (date(31, 2, 3), "0031-02-03"),
        "dateTime": (datetime(2031, 2, 3, tzinfo=UTC), "2031-02-03T00:00:00+00:00"),
        "hexBinary": (b"\xfe", "FE"),
        "base64Binary": (b"\xfe", "/g=="),
    }
    parser = records(tmp_path, [f"{name}:{name}" for name in values])
    [row] = etree.fromstring(written(parser, [{k: v[0] for k, v in values.items()}]))
    assert [child.text for child in row] == [text for _, text in values.values()]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-16", "ISO-8859-15", "ascii", "cp1252"]
)
def test_text_stays_text(encoding, tmp_path):
    text, out = ' <a>&amp;"\t\r\n]]> € é 😀 ', io.BytesIO()
    records(tmp_path, ["t"], attributes=["a"]).write(
        [{"t": text, "a": text}], out, encoding
    )
    [row] = etree.fromstring(out.getvalue())
    assert row.get("a") == row[0].text == text


def test_nulls_lists_maps_and_predicates(tmp_path):
    children = [
        element("gone?"),
        element("nil:int", more='nillable="true"'),
        element("usual:int", more='default="7"'),
        element("tag*"),
        element("pair:string*", attributes=["k"]),
        element("sum*", "code", "amount:decimal"),
    ]
    columns = [
        "NAME='open' NODE=\"sum[code='O']/amount\" LIST='false'",
        'NODE="pair" MAP="@k"',
        'NODE="tag"',
        'NODE="nil"',
        'NODE="gone"',
    ]
    row = {"gone": None, "nil": None, "tag": ["a", ""], "pair": {"x": "1"}, "open": 5}
    assert written(records(tmp_path, children, *columns), [row]) == (
        f'<log {NIL}><r><nil xsi:nil="true"/><usual>7</usual><tag>a</tag><tag/>'
        '<pair k="x">1</pair><sum><code>O</code><amount>5</amount></sum></r></log>'
    )


@pytest.mark.parametrize(
    "value, items",
    [
        ("a, b", ["a, b"]),
        ("[urgent] x", ["[urgent] x"]),
        (5, ["5"]),
        ('["a", 1]', ["a", "1"]),
        ("[1,2]", ["1", "2"]),
        ("[]", []),
    ],
)
def test_a_plain_value_is_a_list_of_one(value, items, tmp_path):
    text = written(records(tmp_path, ["t*"]), [{"t": value}])
    assert etree.fromstring(text).xpath("r/t/text()") == items


def test_formats_and_separators_run_backwards(tmp_path):
    columns = 'NODE="d" FORMAT="%d.%m.%y"', 'NODE="n" DECIMAL=","'
    parser = records(tmp_path, ["d", "n"], *columns)
    assert "<d>03.02.31</d><n>1,5</n>" in written(
        parser, [{"d": "2031-02-03", "n": 1.5}]
    )
    assert refusal(parser, [{"d": "1931-02-03", "n": 1}]).column == "d"


@pytest.mark.parametrize(
    "change, column, words",
    [
        ({"size": 300}, "size", "127"),
        ({"size": None}, "size", "requires size"),
        ({"name": None}, "name", "requires name"),
        ({"right": "x"}, "right", "not allowed"),
        ({"id": "one"}, "id", "twice"),
        ({"to": "none"}, "to", "no element has the ID"),
        ({"any": "<any><a></any>"}, "any", "not one XML element"),
        ({"any": "<any/><any/>"}, "any", "not one XML element"),
        ({"any": "<other/>"}, "any", "expected any"),
    ],
)
def test_what_the_schema_refuses(change, column, words, tmp_path):
    choice = f"<xs:choice>{element('left')}{element('right')}</xs:choice>"
    parser = records(
        tmp_path,
        ["name", "size:byte", choice, "any:anyType?"],
        attributes=["id:ID", "to:IDREF"],
    )
    good = {
        "name": "",
        "size": 1,
        "left": "",
        "right": None,
        "any": "<any><b/></any>",
        "id": "one",
        "to": "two",
    }
    rows = [good, good | {"id": "two"}]
    etree.XMLSchema(file=tmp_path / "schema.xsd").assertValid(
        etree.fromstring(written(parser, rows))
    )
    error = refusal(parser, [good, rows[1] | change, good | {"id": "three"}])
    assert (error.row, error.column) == (2, column) and words in error.reason


@pytest.mark.parametrize(
    "tables, code",
    [
        (table("r", 'NODE="r"', 'NODE="a"'), "unfilled"),
        (
            table(
                "r", 'NODE="r"', 'NODE="a"', children=table("b", 'NODE="b"', 'NODE="."')
            ),
            "loop-cannot-repeat",
        ),
        (
            table(
                "r",
                'NODE="r"',
                'NODE="a"',
                'NODE="b"',
                children=table("c", 'NODE="c"', 'NAME="A"'),
            ),
            "name-clash",
        ),
        (table("r", 'NODE="r"', 'NODE="a" SUM="c/x"', 'NODE="b"'), "cannot-write"),
    ],
)
def test_what_cannot_be_written_can_be_read(tables, code, tmp_path):
    xsd = schema(element("log", element("r*", "a", "b", "c*")))
    parser = compiled(tmp_path, xsd, descriptor(tables))
    assert parser.read(b"<log><r><a>1</a><b/></r></log>")["r"][0].a == "1"
    error = refusal(parser, [{"a": "1", "b": "2"}])
    assert isinstance(error, rowmill.CompileError)
    assert code in [found.code for found in error.diagnostics]
    files = "-s", tmp_path / "schema.xsd", "-d", tmp_path / "load.xml"
    assert code in command("check", *files, "--writer").stderr


def test_a_header_beside_the_loop_gets_counts_sums_and_settings(tmp_path):
    head = element("head", "id", "count:int", "sum:decimal")
    batch = element(
        "batch+", "day:date", "total:decimal", element("pay+", "amount:decimal", "how")
    )
    pay = table("pay", 'NODE="pay"', 'NODE="amount"', 'NODE="how" VALUE="TRF"')
    load = descriptor(
        table(
            "head",
            'NODE="head"',
            'NODE="id"',
            'NODE="count" COUNT="pay"',
            'NODE="sum" SUM="pay/amount"',
        ),
        table(
            "batch",
            'NODE="batch"',
            'NODE="day"',
            'NODE="total" SUM="pay/amount"',
            children=pay,
        ),
    )
    parser = compiled(tmp_path, schema(element("log", head, batch)), load)
    rows = [{"day": f"2031-01-0{1 + n // 5000}", "amount": "0.10"} for n in range(5500)]
    text = written(parser, rows, set={"ID": "m1"})
    tables = parser.read(text.encode())
    assert tables["head"] == [("m1", 5500, Decimal(550), 1)]
    assert [row.total for row in tables["batch"]] == [500, 50]
    assert {row.how for row in tables["pay"]} == {"TRF"}
    assert "no row of batch" in refusal(parser, [], set={"ID": "m1"}).reason


NODES = schema(
    '<xs:complexType name="N"><xs:choice minOccurs="0" maxOccurs="unbounded">'
    '<xs:element name="n" type="N"/><xs:element name="t" type="xs:string"/>'
    '</xs:choice><xs:attribute name="k"/></xs:complexType><xs:element name="n" type="N"/>'
)


def test_recursion_and_interleaving_come_back(tmp_path):
    parser = compiled(tmp_path, NODES, None, limits=rowmill.Limits(depth=5000))
    text = '<n k="1"><t>a</t>' * 1200 + "<t>b</t></n>" * 1200
    assert written(parser, parser.read(text.encode())) == text


def test_tables_that_do_not_join(tmp_path):
    parser = compiled(tmp_path, NODES, None)
    tables = parser.read(b"<n><n><t>a</t></n></n>")
    outer, inner = tables
    orphan = tables[inner][0]._replace(PARENT_ID=9)
    assert "parent" in refusal(parser, tables | {inner: [orphan]}).reason
    assert "same key" in refusal(parser, tables | {outer: tables[outer] * 2}).reason
    assert inner in refusal(parser, {outer: tables[outer]}).reason


def test_a_generated_module_writes_only_if_asked_to(tmp_path):
    files = "-s", f"{CATALOG}.xsd", "-d", f"{CATALOG}.load.xml"
    assert "Stencil" not in command("generate", *files).stdout
    source = command("generate", *files, "--writer").stdout
    module = runpy.run_path(str(saved(tmp_path, "catalog.py", source)))
    sample = CATALOG.with_suffix(".xml")
    module["write"](module["read"](sample), tmp_path / "out.xml")
    assert (tmp_path / "out.xml").read_bytes() == sample.read_bytes()
