"""A schema's documentation as column comments, and `--compression`."""

import ast
from pathlib import Path

import duckdb
import psycopg
import pytest
from pyarrow import parquet

import rowmill
from cases import schema
from loads import in_empty_folder, run  # noqa: F401

TEXT = 'It\'s 100% "net"; see C:\\tax'


def noted(text):
    return f"<xs:annotation><xs:documentation>{text}</xs:documentation></xs:annotation>"


XSD = schema(f"""<xs:element name="r"><xs:complexType><xs:sequence>
  <xs:element name="o" maxOccurs="9"><xs:complexType><xs:sequence>
    <xs:element name="net" type="xs:integer">{noted(TEXT)}</xs:element>
    <xs:element name="l" minOccurs="0" maxOccurs="9"><xs:complexType>
      <xs:attribute name="k">{noted("Kind")}</xs:attribute>
    </xs:complexType></xs:element></xs:sequence>
  </xs:complexType></xs:element></xs:sequence></xs:complexType></xs:element>""")


def load(output, *numbers, **options):
    Path("s.xsd").write_text(XSD)
    for number in numbers:
        data = f'<r><o><net>{number}</net><l k="a"/></o></r>'.encode()
        rowmill.load(data, output, schema="s.xsd", **{"if_exists": "append"} | options)


@pytest.mark.parametrize("if_exists", ["append", "replace"])
def test_parquet_has_comments_beside_its_marks(if_exists):
    load("out", 10**50, if_exists=if_exists)
    load("out", 1)
    orders = parquet.read_table("out/o.parquet")
    assert orders["net"].to_pylist() == [str(10**50), "1"]
    assert orders.schema.field("net").metadata[b"comment"] == TEXT.encode()
    assert parquet.read_schema("out/o_l.parquet").field("k").metadata == {
        b"comment": b"Kind"
    }


def test_a_column_of_several_versions_has_its_comment():
    for name in "ab":
        own = f' targetNamespace="urn:{name}" elementFormDefault="qualified">'
        Path(f"{name}.xsd").write_text(XSD.replace(">", own, 1))
    assert rowmill.compile(["a.xsd", "b.xsd"]).TABLES["o"].comments == {"net": TEXT}


def test_duckdb_has_comments_beside_its_marks():
    load("out.duckdb", 10**50, 1)
    with duckdb.connect("out.duckdb") as database:
        query = "select column_name, comment from duckdb_columns() where comment != ''"
        comments = dict(database.sql(query).fetchall())
    assert comments == {"net": f"{TEXT}\nwidened to exact text", "k": "Kind"}


def test_postgresql_has_comments(postgres_url):
    load(postgres_url, 1)
    with psycopg.connect(postgres_url) as database:
        assert database.execute(
            "select col_description('o'::regclass, 1)"
        ).fetchone() == (TEXT,)


def test_a_row_type_has_them_as_docstrings():
    Path("s.xsd").write_text(XSD)
    run("generate", "-s", "s.xsd", "-o", "parser.py", "--runtime", "installed")
    module = ast.parse(Path("parser.py").read_text())
    (row,) = (each for each in module.body if getattr(each, "name", "") == "ORow")
    assert row.body[2].value.value == TEXT.replace('"', "'")


def codec():
    return parquet.read_metadata("out/o.parquet").row_group(0).column(0).compression


@pytest.mark.parametrize("name", ["zstd", "gzip", "brotli", "lz4", "none"])
def test_a_codec_is_chosen_and_an_append_keeps_it(name):
    expected = name.upper().replace("NONE", "UNCOMPRESSED")
    load("out", 1, if_exists="fail", compression=name)
    assert codec() == expected
    load("out", 2)
    assert codec() == expected
    load("out", 3, compression="snappy")
    assert codec() == "SNAPPY"


def test_a_codec_is_only_for_parquet():
    with pytest.raises(ValueError, match="only for Parquet"):
        load("out.sqlite", 1, compression="zstd")
