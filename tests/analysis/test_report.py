"""`rowmill report`, read back with an HTML parser."""

import re
from pathlib import Path

import lxml.html
import pytest
from click.testing import CliRunner

import rowmill
from cases import descriptor, element, saved, schema, table
from rowmill.cli import main

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "generated_examples"
ORDERS = EXAMPLES / "orders" / "orders"


def said(text):
    return f"<xs:annotation><xs:documentation>{text}</xs:documentation></xs:annotation>"


DOCUMENTED = schema(f"""
    <xs:element name="log"><xs:complexType><xs:sequence>
      <xs:element name="entry" maxOccurs="unbounded">{said("One event.")}
        <xs:complexType>
          <xs:sequence>
            <xs:element name="note" type="xs:string">
              {said("Never &lt;script&gt;alert(1)&lt;/script&gt;,   or <b>bold</b>.")}
            </xs:element>
            <xs:element name="level" type="Level"/>
            <xs:group ref="Places"/>
            <xs:element ref="port"/>
            <xs:element name="trace" type="xs:string">{said("The stack.")}</xs:element>
          </xs:sequence>
          <xs:attribute name="at" type="xs:date">{said("The day.")}</xs:attribute>
          <xs:attribute name="by" type="xs:string"/>
        </xs:complexType>
      </xs:element>
    </xs:sequence></xs:complexType></xs:element>
    <xs:group name="Places"><xs:sequence><xs:element ref="host">
      {said("<Component><Kind>BBIE</Kind><Definition>Its origin.</Definition></Component>")}
    </xs:element></xs:sequence></xs:group>
    <xs:element name="host" type="xs:string">{said("Any host.")}</xs:element>
    <xs:element name="port" type="xs:int">{said("Any port.")}</xs:element>
    <xs:simpleType name="Level">{said("How bad.")}<xs:restriction base="xs:token">
      <xs:enumeration value="low"/><xs:enumeration value="&lt;i&gt;high"/>
    </xs:restriction></xs:simpleType>""")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def page_of(*arguments):
    done = run("report", *arguments)
    assert done.exit_code == 0, done.stderr
    return lxml.html.fromstring(done.stdout)


def listings(page):
    """Under each heading, the rows, as the text of their cells."""
    return {
        section.findtext("h2"): [
            [" ".join(cell.text_content().split()) for cell in row]
            for row in section.iterfind(".//tbody/tr")
        ]
        for section in page.find_class("listing")
    }


def job(folder, xsd, load):
    return "-s", saved(folder, "s.xsd", xsd), "-d", saved(folder, "d.xml", load)


@pytest.fixture
def documented(tmp_path):
    columns = [f'NODE="{name}"' for name in ("note", "level", "host", "port")]
    entries = table("entries", 'NODE="entry"', 'ATTR="at"', *columns)
    return job(tmp_path, DOCUMENTED, descriptor(entries))


def test_each_column_has_its_type_source_and_documentation(documented):
    page = page_of(*documented)
    assert listings(page)["entries"] == [
        ["at", "date", "@at xs:date", "The day."],
        [
            "note",
            "string",
            "note xs:string",
            "Never <script>alert(1)</script>, or bold.",
        ],
        ["level", "string", "level Level 2 values low <i>high", "How bad."],
        ["host", "string", "host xs:string", "Its origin."],
        ["port", "integer", "port xs:int", "Any port."],
        ["ID key", "integer not null", "counts the rows from 1", ""],
    ]
    assert page.xpath("//p[@class='about']/text()") == ["One event."]


def test_the_unmapped_paths_are_those_of_check(documented):
    assert listings(page_of(*documented))["Unmapped"] == [
        ["/log/entry/@by", "xs:string", ""],
        ["/log/entry/trace", "xs:string", "The stack."],
    ]
    notes = run("check", "--coverage", *documented).stdout
    assert re.findall(r"takes (\S+)", notes) == ["/log/entry/@by", "/log/entry/trace"]


def test_a_source_keeps_its_predicates(tmp_path):
    xsd = schema(element("log", "day", element("a*", element("t", "c"), "b*")))
    row, columns = "NODE=\"a[t/c='x/y']\"", ['NODE="b[2]"', 'NODE="../day"']
    page = page_of(*job(tmp_path, xsd, descriptor(table("t", row, *columns))))
    sources = [cells[2].split()[0] for cells in listings(page)["t"]]
    assert sources[:2] == ["b[2]", "../day"]
    assert "Rows: /log/a[t/c='x/y']" in page.text_content()


def test_names_stay_text(tmp_path):
    name = '"><img src=x>%%{a}`#1;'
    written = name.replace('"', "&quot;").replace("<", "&lt;")
    load = descriptor(table(written, 'NODE="a"', f'NODE="b" NAME="{written}"'))
    arguments = job(tmp_path, schema(element("log", element("a*", "b"))), load)
    page = page_of(*arguments)
    assert name in listings(page) and not page.xpath("//img")
    drawn = run("report", *arguments, "--format", "mermaid").stdout
    labels = re.findall('"(.*)"', drawn)
    assert [re.sub(r"#(\d+);", lambda c: chr(int(c[1])), x) for x in labels] == [
        name
    ] * 2
    assert not set(drawn) & set("<>%`")


@pytest.mark.parametrize("name", ["orders", "photos_json", "statement", "stock_list"])
def test_a_page_has_every_column_and_needs_no_other_file(name):
    xsd, load = (EXAMPLES / name / f"{name}{end}" for end in (".xsd", ".load.xml"))
    page = page_of("-d", load, *["-s", xsd] * xsd.exists())
    tables = rowmill.compile(xsd if xsd.exists() else None, load).TABLES
    shown = {
        t: [row[0].split()[0] for row in rows] for t, rows in listings(page).items()
    }
    assert shown == {"Unmapped": [], **{n: list(t.columns) for n, t in tables.items()}}
    assert {link for _, _, link, _ in page.iterlinks()} <= {
        f"#{anchor}" for anchor in page.xpath("//@id")
    }


def test_a_recursive_schema_has_a_table_that_joins_itself(tmp_path):
    part = element(
        "part", "name", '<xs:element ref="part" minOccurs="0" maxOccurs="9"/>'
    )
    arguments = "-s", saved(tmp_path, "s.xsd", schema(part))
    assert "also under part" in page_of(*arguments).text_content()
    drawn = run("report", *arguments, "--format", "mermaid").stdout
    assert re.search(r"(t\d) \|o--o\{ \1 ", drawn)


def test_an_existing_report_is_kept(tmp_path):
    arguments = "report", "-s", f"{ORDERS}.xsd", "-o", tmp_path / "tables.mmd"
    assert run(*arguments).exit_code == 0
    assert run(*arguments).exit_code == 1


def test_a_bad_descriptor_leaves_no_page(tmp_path):
    arguments = job(tmp_path, DOCUMENTED, descriptor(table("t", 'NODE="entree"')))
    done = run("report", *arguments, "-o", tmp_path / "tables.html")
    assert done.exit_code == 1 and "did you mean entry" in done.stderr
    assert not (tmp_path / "tables.html").exists()
