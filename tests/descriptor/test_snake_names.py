"""NAMES="snake" and `--names snake`."""

import io
import json
from pathlib import Path

import pytest
from pyarrow import parquet

import rowmill
from loads import in_empty_folder, run  # noqa: F401

SHOP = b"""<Shop><SalesOrder ID="7"><Buyer><CompanyName>Salt</CompanyName></Buyer>
<OrderLine SKU="A"/><OrderLine SKU="B"/></SalesOrder><SalesOrder ID="8"/></Shop>"""
TABLES = {
    "sales_order": ("buyer_company_name", "id", "_id"),
    "sales_order_order_line": ("sku", "_id", "_parent_id"),
}


def columns_of(parser):
    return {name: table.columns for name, table in parser.TABLES.items()}


@pytest.mark.parametrize(
    "key, name",
    [
        ("netAmount", "net_amount"),
        ("IBANCode", "iban_code"),
        ("valUSD", "val_usd"),
        ("imageURLs", "image_urls"),
        ("XMLIssue", "xml_issue"),
        ("statusCode", "status_code"),
        ("period3Mon", "period3_mon"),
        ("Unit price (€)", "unit_price"),
        ("GrößeÄnderung", "größe_änderung"),
        ("_id", "id"),
        ("$", "value"),
    ],
)
def test_a_name_in_snake_case(key, name):
    parser = rowmill.compile(samples=json.dumps([{key: 1}] * 2).encode(), names="snake")
    assert columns_of(parser) == {"records": (name, "_id")}


def test_a_draft_keeps_the_style_when_it_is_saved():
    Path("a.xml").write_bytes(SHOP)
    run("init", "--sample", "a.xml", "--names", "snake", "-o", "d.xml")
    parser = rowmill.compile(descriptor="d.xml")
    assert columns_of(parser) == TABLES
    parser.write(parser.read(SHOP), out := io.BytesIO())
    assert parser.read(out.getvalue()) == parser.read(SHOP)


def test_given_names_stay_and_automatic_ones_follow_the_style():
    text = """<XMLLOADFORMAT NODE="Shop" NAMES="snake"><TABLELIST><TABLE>
      <ROW NODE="SalesOrder"><COLUMNLIST>
        <COLUMN NODE="Buyer/CompanyName"/><COLUMN ATTR="ID" NAME="OrderNo"/>
      </COLUMNLIST></ROW></TABLE></TABLELIST></XMLLOADFORMAT>"""
    expected = {"sales_order": ("company_name", "OrderNo", "_id")}
    assert columns_of(rowmill.compile(descriptor=text)) == expected


def test_a_long_name_drops_its_first_steps_and_stays_distinct():
    inner = {"theSecondRatherLongStep": {"theThirdRatherLongStep": {"value": 1}}}
    data = json.dumps([{"theFirstLongStep": inner, "anotherFirstStep": inner}] * 2)
    name = "the_second_rather_long_step_the_third_rather_long_step_value"
    parser = rowmill.compile(samples=data.encode(), names="snake")
    assert columns_of(parser) == {"records": (name, f"{name}_2", "_id")}


def test_an_append_names_new_columns_in_the_stored_style():
    rowmill.load(SHOP, "out", names="snake")
    later = SHOP.replace(b'ID="8"', b'ID="9" dueDate="soon"')
    rowmill.load(later, "out", if_exists="append")
    orders = parquet.read_table("out/sales_order.parquet").to_pydict()
    assert orders["due_date"] == [None, None, None, "soon"]
    assert orders["_id"] == [1, 2, 3, 4]


def test_the_fields_of_text_keep_their_own_names_as_sources():
    Path("a.csv").write_text("Order ID,unitPrice,Unit Price\n1,2,3\n4,5,6\n")
    run("init", "--sample", "a.csv", "--names", "snake", "-o", "d.xml")
    parser = rowmill.compile(descriptor="d.xml")
    assert columns_of(parser) == {
        "records": ("order_id", "unit_price", "unit_price_2", "_id")
    }
    assert parser.read("a.csv")["records"][0] == (1, 2, 3, 1)
