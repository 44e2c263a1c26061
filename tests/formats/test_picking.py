"""`read_table`, `--row` and `--column`, and a descriptor that is given as text."""

import json
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pyarrow import parquet

import rowmill
from cases import descriptor, schema, table
from loads import in_empty_folder, run  # noqa: F401

SHOP = b"""<shop name="north"><orders>
<order number="1"><customer><name>Salt</name><zip>01067</zip></customer>
  <line><name>A</name><price currency="EUR">1.5</price></line>
  <line><name>B</name><price currency="CHF">2.25</price></line></order>
<order number="2"><customer><name>Reed</name><zip>8001</zip></customer></order>
</orders></shop>"""
PARTS = schema("""<xs:element name="parts"><xs:complexType><xs:sequence>
      <xs:element name="part" type="Part" maxOccurs="unbounded"/>
    </xs:sequence></xs:complexType></xs:element>
    <xs:complexType name="Part"><xs:sequence>
      <xs:element name="note" type="xs:string" minOccurs="0" maxOccurs="2"/>
      <xs:element name="part" type="Part" minOccurs="0" maxOccurs="unbounded"/>
    </xs:sequence><xs:attribute name="n" type="xs:short"/></xs:complexType>""")
CART = (
    b'<parts><part n="1"><part n="2"><part n="3"/></part></part><part n="4"/></parts>'
)


def columns_of(source, row, columns=None, **options):
    return rowmill.read_table(source, row, columns, **options).to_pydict()


def test_types_and_lists_come_from_the_data():
    paths = [
        "@number",
        "customer/zip",
        "line/price",
        "line[2]/price/@currency",
        "../../@name",
    ]
    assert columns_of(SHOP, "order", paths) == {
        "number": [1, 2],
        "zip": ["01067", "8001"],
        "price": [[Decimal("1.5"), Decimal("2.25")], []],
        "price_currency": ["CHF", None],
        "shop_name": ["north", "north"],
    }


def test_columns_that_would_share_a_name_get_their_whole_paths():
    found = columns_of(SHOP, "order", ["customer/name", "line/name", "ID=@number"])
    assert list(found) == ["customer_name", "line_name", "ID"]


@pytest.mark.parametrize(
    "row, numbers",
    [
        ("orders/order", [1, 2]),
        ("//order", [1, 2]),
        ("/shop/orders/order", [1, 2]),
        ("orders/*", [1, 2]),
        ("order[customer/name='Reed']", [2]),
    ],
)
def test_a_row_is_a_name_or_a_path(row, numbers):
    assert columns_of(SHOP, row, {"n": "@number"}) == {"n": numbers}


def test_without_columns_a_row_has_all_that_it_holds():
    first, second = rowmill.read_table(SHOP, "order").to_pylist()
    assert second == {
        "customer_name": "Reed",
        "customer_zip": "8001",
        "number": 2,
        "order_line": [],
    }
    assert first["order_line"][1] == {
        "name": "B",
        "price": Decimal("2.25"),
        "price_currency": "CHF",
    }


@pytest.mark.parametrize(
    "row, column, message",
    [
        ("ordr", "@number", "did you mean order"),
        ("/shop/order", "@number", "did you mean orders"),
        ("order", "customer/nme", "did you mean name"),
        ("order", "number", "write @number"),
        ("order", "customer", "holds only elements"),
        ("order", "line[", "--column line\\["),
    ],
)
def test_a_wrong_path_is_an_error(row, column, message):
    with pytest.raises(rowmill.CompileError, match=message):
        rowmill.read_table(SHOP, row, [column])


@pytest.mark.parametrize("columns", [["@n"], None])
@pytest.mark.parametrize("options", [{}, {"schema": "parts.xsd"}])
def test_rows_inside_rows_are_rows(columns, options):
    Path("parts.xsd").write_text(PARTS)
    found = columns_of(CART, "part", columns, **options)
    assert found["n"] == [1, 2, 3, 4] and found.keys() <= {"n", "note"}


def test_a_schema_gives_types_lists_and_paths_that_the_data_lacks():
    Path("parts.xsd").write_text(PARTS)
    found = rowmill.read_table(CART, "/parts/part", ["@n", "note"], schema="parts.xsd")
    assert str(found.schema.field("n").type) == "int16"
    assert found.to_pydict() == {"n": [1, 4], "note": [[], []]}
    assert len(rowmill.read_table(CART, "note", schema="parts.xsd")) == 0
    rows = rowmill.compile("parts.xsd", row="part", columns=["@n"]).read(CART)["part"]
    assert [row.n for row in rows] == [1, 2, 3, 4]
    with pytest.raises(rowmill.CompileError, match="part can hold itself"):
        rowmill.compile("parts.xsd", row="note")


@pytest.mark.parametrize(
    "late",
    [
        "<o><v>x7</v></o>",
        "<o><v>1</v><v>2</v></o>",
        "<old><deep><o><v>5</v></o></deep></old>",
        "<head><o><v>5</v></o></head>",
        "<o><v>5</v><o><v>6</v></o></o>",
    ],
)
def test_what_comes_after_the_first_sample_is_not_lost(late):
    filler = f"<o><v>1</v><pad>{'x' * 4000}</pad></o>" * 600
    data = f"<r><head/>{filler}{late}</r>".encode()
    rows = ElementTree.fromstring(data).iter("o")
    found = columns_of(data, "o", ["v"])["v"]
    listed = [value if isinstance(value, list) else [value] for value in found]
    assert [list(map(str, values)) for values in listed] == [
        [v.text for v in row.findall("v")] for row in rows
    ]


@pytest.mark.parametrize("columns", [["v", "w"], None])
def test_a_column_may_first_appear_late(columns):
    data = "<r>" + f"<o><v>{'x' * 4000}</v></o>" * 600 + "<o><w>7</w></o></r>"
    assert columns_of(data.encode(), "o", columns)["w"] == [None] * 600 + [7]


def test_json():
    orders = [
        {"@id": 1, "to": {"city": "Ulm"}, "lines": [{"sku": "A"}, {"sku": "B"}]},
        {"@id": 2, "to": {"city": None}, "lines": []},
    ]
    data = json.dumps({"shop": "north", "data": {"orders": orders}}).encode()
    assert columns_of(
        data, "orders", ["@id", "to/city", "lines/sku", "../../shop"]
    ) == {
        "@id": [1, 2],
        "city": ["Ulm", None],
        "sku": [["A", "B"], []],
        "shop": ["north", "north"],
    }
    assert columns_of(data, "lines") == {"sku": ["A", "B"]}
    assert json.loads(columns_of(data, "orders", ["to"])["to"][0]) == {"city": "Ulm"}
    assert columns_of(json.dumps(orders).encode(), None, ["@id"]) == {"@id": [1, 2]}
    with pytest.raises(rowmill.CompileError, match="did you mean city"):
        rowmill.read_table(data, "orders", ["to/cty"])


def test_init_saves_a_descriptor_that_gives_the_same_table():
    Path("a.xml").write_bytes(SHOP)
    picked = "--row", "line", "--column", "price", "--column", "no=../@number"
    run("load", "a.xml", *picked, "-o", "one.parquet")
    run("init", "--sample", "a.xml", *picked, "-o", "few.xml")
    run("load", "a.xml", "-d", "few.xml", "-o", "other.parquet")
    one, other = map(parquet.read_table, ["one.parquet", "other.parquet"])
    assert one == other and one["no"].to_pylist() == [1, 1]
    assert "only one of the two" in run(
        "preview", "a.xml", "-d", "few.xml", *picked, status=1
    )


def test_an_append_finds_its_own_rows_and_skips_what_is_stored():
    Path("a.xml").write_text("<r><o><v>1</v></o></r>")
    Path("b.xml").write_text("<r><old><o><v>2</v></o></old></r>")
    for name in ("a.xml", "b.xml", "a.xml"):
        rowmill.load(name, "out", row="o", columns=["v"], if_exists="append")
    assert parquet.read_table("out/o.parquet")["v"].to_pylist() == [1, 2]


def test_a_descriptor_as_text():
    text = descriptor(table("t", 'NODE="é"', 'NAME="v"'))
    declared = f'\n  <?xml version="1.0" encoding="ISO-8859-1"?>\n{text}'
    data = "<log><é>a</é></log>".encode()
    assert rowmill.compile(descriptor=declared).read(data) == {"t": [("a", 1)]}
    assert rowmill.load(data, "out.sqlite", descriptor=declared).rows == {"t": 1}
    with pytest.raises(rowmill.CompileError, match="<descriptor>:3: error"):
        rowmill.compile(descriptor=declared.replace("NAME", "NAM"))


def test_namesakes_in_several_namespaces():
    data = b"""<r xmlns:p="urn:p" xmlns:q="http://q.example/?v=1">
      <p:a x="1"/><q:a x="2"/><a x="3"><p:b>4</p:b><q:b>5</q:b></a></r>"""
    assert columns_of(data, "a", ["@x"]) == {"x": [1, 2, 3]}
    assert columns_of(data, "{urn:p}a", ["@x"]) == {"x": [1]}
    assert columns_of(data, "{}a", ["{http://q.example/?v=1}b"]) == {"b": [5]}
    with pytest.raises(rowmill.CompileError, match="write {http://q.example/.v=1}b"):
        rowmill.read_table(data, "a", ["b"])
