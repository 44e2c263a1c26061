"""Writing from records and dicts, declared prefixes, and header tables."""

import io
import runpy

import pytest
from lxml import etree

import rowmill
from cases import compiled, descriptor, element, saved, schema, table
from nested_cases import LINES, PARTS, XSD, orders, ref
from rowmill.cli import main


def written(writer, rows, **options):
    writer(rows, out := io.BytesIO(), indent=False, **options)
    return out.getvalue().decode().split("\n")[1]


def generated(folder, xsd, load):
    line = ["-s", saved(folder, "s.xsd", xsd), "-d", saved(folder, "d.xml", load)]
    line += ["--writer", "--runtime", "installed", "-o", folder / "p.py"]
    with pytest.raises(SystemExit, match="^(0|False)$"):
        main(["generate", *map(str, line)])
    return runpy.run_path(str(folder / "p.py"))


def test_what_is_left_out_is_null(tmp_path):
    write = compiled(tmp_path, XSD, orders()).write
    full = {"NUMBER": 2, "taxes": iter([{"rate": 7}]), "lines": [{"sku": "a"}]}
    second = '<order number="2"><line><sku>a</sku></line><tax rate="7"/></order>'
    assert written(write, [{}, full]) == f"<log><order/>{second}</log>"
    assert written(write, {"number": 1}) == '<log><order number="1"/></log>'
    assert written(write, []) == written(write, {"orders": []}) == "<log/>"


def test_flat_rows_are_still_flat_if_their_inner_values_are_set(tmp_path):
    write = compiled(
        tmp_path, XSD, orders(table("lines", 'NODE="line"', 'NODE="sku"'))
    ).write
    rows = [{"number": 1, "note": None}]
    assert "<line>" not in written(write, rows)
    assert "<sku>a</sku>" in written(write, rows, set={"sku": "a"})


@pytest.mark.parametrize(
    "record, message",
    [
        ({"lines": [{"sku": "a"}, {"skuu": "b"}]}, "lines, row 2: .*did you mean sku"),
        ({"lines": [{"sku": "a", "quantity": "x"}]}, "lines, row 1, column quantity"),
        ({"lines": [{"quantity": 1}]}, "table lines, row 1.*sku"),
        ({"lines": {"sku": "a"}}, "orders, row 2, column lines: it takes a list"),
        ({"lines": ["a"]}, "lines, row 1: a record is a mapping"),
        ({"note": "a", "Note": "b"}, "column note: the record has it twice"),
        ({"note": float("nan")}, "column note: the float NaN is no text"),
        ({"ID": 1}, "no column or list of this table is named 'ID'"),
    ],
)
def test_a_bad_record_is_named_and_nothing_is_written(tmp_path, record, message):
    with pytest.raises(rowmill.WriteError, match=message):
        compiled(tmp_path, XSD, orders()).write(
            [{"lines": []}, record], tmp_path / "out.xml"
        )
    assert not (tmp_path / "out.xml").exists()


def test_tables_are_no_record_where_a_column_has_a_tables_name(tmp_path):
    parser = compiled(tmp_path, XSD, orders(table("Note", 'NODE="line"', 'NODE="sku"')))
    source = b"<log><order><note>n</note><line><sku>a</sku></line></order></log>"
    assert written(parser.write, parser.read(source)) == source.decode()
    assert written(parser.write, parser.records(source)) == source.decode()


def test_a_record_unit_is_written_inside_its_ancestors():
    source = (
        b'<shop s="a"><clerk n="1"/><clerk n="2"/><order n="3"/><order n="4"/></shop>'
    )
    parser = rowmill.compile(samples=source, record_unit="order")
    assert list(parser.records(source, "order")) == [(3, "a"), (4, "a")]
    assert written(parser.write, parser.records(source, "shop")) == source.decode()
    with pytest.raises(rowmill.WriteError, match="inside those of shop"):
        written(parser.write, {"order": parser.records(source, "order")})


def test_a_record_that_holds_itself_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "rowmill.runtime.writing.flattening.Limits", lambda: rowmill.Limits(50)
    )
    part = {"kits": []}
    part["kits"].append({"parts": [part]})
    with pytest.raises(rowmill.WriteError, match="contain itself"):
        written(compiled(tmp_path, None, PARTS).write, [part])


def test_a_shared_table_needs_to_know_its_place(tmp_path):
    people = table("people", 'NODE="from"', 'ATTR="name"') + ref("people", "to")
    write = compiled(tmp_path, None, orders(people)).write
    record = {"people": [{"name": "a", "PARENT_PATH": "to"}]}
    assert written(write, [record]) == '<log><order><to name="a"/></order></log>'
    with pytest.raises(rowmill.WriteError, match=r"one of \['from', 'to'\], not None"):
        written(write, [{"people": [{"name": "a"}]}])


def test_text_is_spelled_as_the_schema_spells_it(tmp_path):
    xsd = schema(element("log", element("r*", "hex:hexBinary", "n:decimal")))
    parser = compiled(tmp_path, xsd, descriptor(table("r", 'NODE="r"')))
    document = written(parser.write, {"hex": "ABCD", "n": "1,5"}, decimal_comma=True)
    assert document == "<log><r><hex>ABCD</hex><n>1.5</n></r></log>"


def test_a_module_writes_records_whose_tables_share_a_column_name(tmp_path):
    module = generated(
        tmp_path, XSD, orders(LINES.replace('"sku"', '"sku" NAME="note"'))
    )
    assert "<sku>b</sku>" in written(
        module["write"], [{"note": "a", "lines": [{"note": "b"}]}]
    )
    with pytest.raises(ValueError, match="both have a column note"):
        written(
            module["write"], [{"number": 1, "note": "a", "quantity": 1, "made": None}]
        )


HEADED = schema(element("log", element("head?", "a?", "b?"), element("r*", "v")))
HEAD = table("head", 'NODE="head"', 'NODE="a"', 'NODE="b" REQUIRED="true"')
WITH_HEAD = descriptor(HEAD, table("r", 'NODE="r"', 'NODE="v"'))


def test_a_module_with_a_header_takes_all_three_inputs(tmp_path):
    module = generated(tmp_path, HEADED, WITH_HEAD)
    write, records = module["write"], module["records"]
    document = written(write, [{"a": None, "b": "1", "v": "2"}])
    assert document == "<log><head><b>1</b></head><r><v>2</v></r></log>"
    source = document.encode()
    assert written(write, module["read"](source)) == document
    assert written(write, {n: records(source, n) for n in ("head", "r")}) == document
    with pytest.raises(ValueError, match="by their table"):
        written(write, records(source, "r"))


def test_required_holds_in_a_header_that_is_there(tmp_path):
    write = compiled(tmp_path, HEADED, WITH_HEAD).write
    assert "head" not in written(write, [{"a": None, "b": None, "v": "2"}])
    with pytest.raises(rowmill.WriteError, match="b: it is REQUIRED"):
        written(write, [{"a": "1", "b": None, "v": "2"}])


@pytest.mark.parametrize(
    "declared, prefixes",
    [
        ("", {None: "urn:t"}),
        ('xmlns:t="urn:t" xmlns:q="urn:q"', {"t": "urn:t", "q": "urn:q"}),
        ('xmlns="urn:t" xmlns:t="urn:t"', {None: "urn:t"}),
        ('xmlns:xsi="urn:t"', {None: "urn:t"}),
    ],
)
def test_the_descriptors_prefixes_are_written(tmp_path, declared, prefixes):
    xsd = XSD.replace(
        ">", ' targetNamespace="urn:t" elementFormDefault="qualified">', 1
    )
    load = orders().replace("<XMLLOADFORMAT", f"<XMLLOADFORMAT {declared}")
    document = written(compiled(tmp_path, xsd, load).write, {"lines": [{"sku": "a"}]})
    etree.XMLSchema(etree.XML(xsd)).assertValid(root := etree.XML(document))
    assert root.nsmap == prefixes
