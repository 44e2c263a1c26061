"""Drafts for mixed content, recursion, namesakes and late changes, read from end to end."""

import pytest

import rowmill
from cases import (
    XSI,
    command,
    compiled,
    descriptor,
    element,
    saved,
    schema,
    tables_of,
)

FOLDERS = schema(
    '<xs:complexType name="Folder"><xs:sequence>',
    element("name"),
    element("place*", attributes=["n:int"]),
    '<xs:element name="folder" type="Folder" minOccurs="0" maxOccurs="unbounded"/>',
    "</xs:sequence></xs:complexType>",
    element("map", '<xs:element name="folder" type="Folder" maxOccurs="9"/>'),
)
NESTED = (
    b'<map><folder><name>a</name><place n="1"/>'
    b'<folder><name>b</name><place n="2"/><place n="3"/></folder>'
    b"<folder><name>c</name></folder></folder></map>"
)
MIXED_ITEMS = schema(
    '<xs:element name="log"><xs:complexType mixed="true"><xs:sequence>',
    element("item*", "price:int", attributes=["sku"]),
    "</xs:sequence></xs:complexType></xs:element>",
)
ITEM = '<item sku="a"><price>1</price></item>'


def columns(parser):
    return {name: " ".join(each.columns) for name, each in parser.TABLES.items()}


def test_a_mixed_element_without_text_in_the_samples_is_a_structure(tmp_path):
    sample = f"<log>\n{ITEM}\n</log>"
    parser = compiled(tmp_path, MIXED_ITEMS, None, samples=sample.encode())
    assert tables_of(parser, sample) == {"item": [(1, "a", 1)]}
    with pytest.raises(rowmill.ParseError, match="no column takes the text 'urgent'"):
        parser.read(f"<log>urgent{ITEM}</log>".encode())


def test_text_that_comes_late_in_a_mixed_element_is_loaded(tmp_path):
    saved(tmp_path, "log.xsd", MIXED_ITEMS)
    saved(tmp_path, "log.xml", f"<log>{ITEM * 60_000}urgent</log>")
    arguments = ["load", "log.xml", "-s", "log.xsd", "-o", "out", "--format", "csv"]
    assert command(*arguments, cwd=tmp_path).returncode == 0
    assert "urgent" in (tmp_path / "out" / "log.csv").read_text()


@pytest.mark.parametrize(
    "xsd, samples", [(FOLDERS, None), (FOLDERS, NESTED), (None, NESTED)]
)
def test_a_record_element_inside_recursion_is_one_top_level_table(
    tmp_path, xsd, samples
):
    parser = compiled(tmp_path, xsd, None, samples=samples, record_unit="place")
    assert parser.TABLES["place"].parent is None
    assert tables_of(parser, NESTED) == {
        "place": [(1, 1, 1), (2, 2, 2), (3, 3, 2)],
        "folder": [("a", 1, None), ("b", 2, 1), ("c", 3, 1)],
    }


def test_a_record_element_at_one_depth_of_a_recursion_has_its_ancestors(tmp_path):
    sample = NESTED.replace(b'<place n="1"/>', b"")
    parser = compiled(tmp_path, FOLDERS, None, samples=sample, record_unit="place")
    assert tables_of(parser, sample)["place"] == [
        (2, "a", "b", 1, 1),
        (3, "a", "b", 2, 1),
    ]


def test_recursion_under_a_table_named_from_the_data_is_kept_as_xml(tmp_path):
    document = b'<log><t n="A"><x><g k="1"><g k="2"><g k="3"/></g></g></x></t></log>'
    named = '<TABLE NODE="t" NAME="@n"><ROW NODE="x"><COLUMNLIST/></ROW></TABLE>'
    parser = compiled(tmp_path, None, descriptor(named), samples=document)
    assert tables_of(parser, document) == {"A": [('<g k="2"><g k="3"></g></g>', 1, 1)]}


def test_attributes_inside_mixed_content_are_not_lost(tmp_path):
    document = b'<log><x><p>see <a href="h">this</a></p></x></log>'
    listed = '<TABLE><ROW NODE="x"><COLUMNLIST TYPE="ATTR"/></ROW></TABLE>'
    parser = compiled(tmp_path, None, descriptor(listed), samples=document)
    assert tables_of(parser, document) == {
        "x": [('<p>see <a href="h">this</a></p>', 1)]
    }


def test_every_value_of_a_property_list_can_be_paired_with_its_key():
    document = b"<d><key>a</key><text>x</text><key>b</key><count>2</count></d>"
    assert tables_of(rowmill.compile(samples=document), document) == {
        "key": [("a", 1, 1), ("b", 3, 2)],
        "text": [("x", 2, 1)],
        "count": [(2, 4, 1)],
    }


def test_namesakes_from_other_namespaces_are_named_after_them():
    document = (
        b'<rss xmlns:m="http://example.org/media/">'
        b"<item><m:title>clip</m:title><title>news</title></item><item/></rss>"
    )
    parser = rowmill.compile(samples=document)
    assert columns(parser) == {"item": "media_title title ID"}
    assert parser.read(document)["item"][0].title == "news"


def test_a_version_is_not_a_number():
    document = b'<a version="1.10"><appVersion>2.0</appVersion></a>'
    parser = rowmill.compile(samples=document)
    assert tables_of(parser, document) == {"a": [("2.0", "1.10", 1)]}


def test_a_record_element_may_first_stand_far_into_the_input(tmp_path):
    nodes = '<node id="1" lat="52.5"/>' * 100_000
    saved(tmp_path, "map.xml", f'<osm v="6">{nodes}<way n="7"/></osm>')
    arguments = "map.xml", "--record-unit", "way", "-o", "out", "--format", "csv"
    assert command("load", *arguments, cwd=tmp_path).returncode == 0
    assert (tmp_path / "out" / "way.csv").read_text() == "n,osm_v,ID,osm_ID\n7,6,1,1\n"


def test_the_message_of_a_very_deep_fault_stays_short():
    parser = rowmill.compile(samples=b'<n k="1"><n k="2"><n/></n></n>')
    with pytest.raises(rowmill.ParseError) as caught:
        parser.read(b"<n>" * 5000 + b"<other/>")
    assert caught.value.path == "/n" * 5000 + "/other"
    assert len(str(caught.value)) < 300


def test_a_record_stays_a_table_when_a_namesake_inside_it_has_text():
    document = (
        b"<r><item><k>1</k><v><item>a</item><item><n>2</n></item></v></item>"
        b"<item><k>3</k></item></r>"
    )
    tables = tables_of(rowmill.compile(samples=document), document)
    assert tables["item"] == [(1, 1), (3, 2)]
    assert [row[:2] for row in tables["item_item"]] == [("a", None), (None, 2)]


def test_records_that_prose_turns_into_one_value_are_pointed_out(tmp_path):
    saved(tmp_path, "a.xml", "<r>See <x><a>1</a></x> or <x><a>2</a></x></r>")
    done = command("init", "--sample", "a.xml", cwd=tmp_path)
    assert "/r has text of its own" in done.stderr


def test_a_saved_draft_takes_a_misspelled_xsi_attribute(tmp_path):
    document = f'<r {XSI} xsi:schemalocation="a b"/>'
    saved(tmp_path, "a.xml", document)
    drafted = command("init", "--sample", "a.xml", cwd=tmp_path).stdout
    assert tables_of(compiled(tmp_path, None, drafted), document) == {"r": [("a b", 1)]}


def test_a_late_second_wrapper_is_not_merged_with_the_first(tmp_path):
    usual = "<x><at><city>A</city><zip>b</zip></at></x>" * 40_000
    saved(
        tmp_path,
        "a.xml",
        f"<r>{usual}<x><at><city>C</city></at><at><zip>d</zip></at></x></r>",
    )
    assert (
        command(
            "load", "a.xml", "-o", "out", "--format", "csv", cwd=tmp_path
        ).returncode
        == 0
    )
    last = (tmp_path / "out/x_at.csv").read_text().splitlines()[-2:]
    assert last == ["C,,40001,40001", ",d,40002,40001"]
