"""The tables that drafts and empty COLUMNLISTs make."""

import pytest

import rowmill
from rowmill.compiler.compiler import Compiler
from rowmill.compiler.options import CompileOptions
from rowmill.descriptor.writer import descriptor_text

XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
MANY = 'minOccurs="0" maxOccurs="unbounded"'


def declaration(name, type="xs:string"):
    """`name*` repeats. The type is a name, or the content of an anonymous one."""
    occurs = MANY if name.endswith("*") else 'minOccurs="0"' * name.endswith("?")
    start = f'<xs:element name="{name.rstrip("*?")}" {occurs}'
    if type.startswith("<"):
        return f"{start}><xs:complexType>{type}</xs:complexType></xs:element>"
    return f'{start} type="{type}"/>'


def sequence(*parts):
    return f"<xs:sequence>{''.join(parts)}</xs:sequence>"


def attribute(name):
    return f'<xs:attribute name="{name}"/>'


def named(name, *content):
    return f'<xs:complexType name="{name}">{"".join(content)}</xs:complexType>'


def records(*content):
    return declaration("r", sequence(declaration("x*", "".join(content))))


def taking_all(takes="BOTH", tables=""):
    return (
        f'<TABLE><ROW NODE="x"><COLUMNLIST TYPE="{takes}"/>'
        f"<TABLELIST>{tables}</TABLELIST></ROW></TABLE>"
    )


ORDERS = declaration(
    "r",
    sequence(
        declaration("sender"),
        declaration(
            "x*",
            sequence(
                declaration("lines", sequence(declaration("line*", attribute("sku")))),
                declaration("note*"),
                declaration("to", sequence(declaration("city")) + attribute("zone")),
            )
            + attribute("no"),
        ),
    ),
)
TWO_ORDERS = (
    b'<r><sender>S</sender><x no="1"><lines><line sku="a"/><line sku="b"/></lines>'
    b'<note>n</note><to><city>C</city></to></x><x no="2"><lines/></x></r>'
)


@pytest.fixture
def job(tmp_path):
    def job(schema=None, tables=None, **more):
        if schema:
            more["schema"] = tmp_path / "s.xsd"
            more["schema"].write_text(
                '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">'
                f"{schema}</xs:schema>",
                encoding="utf-8",
            )
        if tables:
            more["descriptor"] = tmp_path / "d.xml"
            more["descriptor"].write_text(
                f'<XMLLOADFORMAT NODE="r"><TABLELIST>{tables}</TABLELIST></XMLLOADFORMAT>'
            )
        return more

    return job


def shape(job):
    tables = rowmill.compile(**job).TABLES
    return {name: " ".join(table.columns) for name, table in tables.items()}


def rows(job, document=None):
    tables = rowmill.compile(**job).read(document or job["samples"])
    return {name: list(map(tuple, found)) for name, found in tables.items()}


def test_a_whole_schema(job):
    assert shape(job(ORDERS)) == {
        "r": "sender ID",
        "r_x": "note to_city to_zone no ID PARENT_ID",
        "r_x_line": "sku ID PARENT_ID",
    }


def test_samples_prune_a_draft_but_not_a_descriptor(job):
    sample = b'<r><x no="1"><note>n</note></x></r>'
    assert shape(job(ORDERS, samples=sample)) == {"x": "note no ID"}
    assert shape(job(ORDERS, taking_all(), samples=sample)) == {
        "x": "note to_city to_zone no ID",
        "x_line": "sku ID PARENT_ID",
    }


def test_an_empty_sample_prunes_nothing(job):
    assert rows(job(records(attribute("a")), samples=b"<r/>")) == {"x": []}


def test_nodes_or_attributes(job):
    assert shape(job(ORDERS, taking_all("NODE")))["x"] == "note to_city ID"
    assert shape(job(ORDERS, taking_all("ATTR"))) == {
        "x": "to_zone no ID",
        "x_line": "sku ID PARENT_ID",
    }


def test_a_child_table_claims_its_path(job):
    child = '<TABLE><ROW NODE="to"><COLUMNLIST/></ROW></TABLE>'
    tables = shape(job(ORDERS, taking_all(tables=child)))
    assert (tables["x"], tables["x_to"]) == ("note no ID", "city zone ID PARENT_ID")


def test_what_samples_add_to_the_schema(job):
    sample = (
        b'<r><x odd="1"><v>a</v><v>b</v><new><n k="2">c</n><n/></new><flag/></x>'
        b"<x><w>stray</w></x></r>"
    )
    schema = records(
        sequence(declaration("v"), declaration("w", sequence(declaration("u"))))
    )
    assert rows(job(schema, samples=sample)) == {
        "x": [(["a", "b"], None, True, "1", 1), ([], "stray", False, None, 2)],
        "x_n": [("c", "2", 1, 1), ("", None, 2, 1)],
    }
    compiler = Compiler(CompileOptions(**job(schema, samples=sample)))
    warnings = [found.message for found in compiler.plan().diagnostics]
    assert len(warnings) == 4
    assert all("/r/x" in warning for warning in warnings)


def test_untyped_elements(job):
    schema = records(sequence(*(declaration(name, "xs:anyType") for name in "abcd")))
    sample = b"<r><x><a/><b>t</b><c><i/></c></x></r>"
    assert rows(job(schema, taking_all(), samples=sample)) == {
        "x": [(True, "t", "<c><i></i></c>", None, 1)]
    }


def test_namesakes_in_two_namespaces(job):
    sample = b'<r xmlns:p="urn:p"><x k="a" p:k="b"><v>c</v><p:v>d</p:v></x></r>'
    assert rows(job(samples=sample)) == {"x": [("c", "d", "a", "b", 1)]}


def test_names_that_clash(job):
    children = map(declaration, ("a", "A", "a_2", "type"))
    schema = records(sequence(*children), attribute("a"))
    assert shape(job(schema)) == {"x": "a A_3 a_2 type a_attr ID"}


def test_listed_names_that_clash(job):
    columns = '<COLUMN NODE="to/city"/><COLUMN NODE="note" NAME="CITY"/>'
    table = f'<TABLE><ROW NODE="x"><COLUMNLIST>{columns}</COLUMNLIST></ROW></TABLE>'
    with pytest.raises(rowmill.CompileError, match="two columns are named CITY"):
        shape(job(ORDERS, table))


def test_names_do_not_depend_on_what_else_was_sampled(job):
    party = named("P", sequence(declaration("id*", attribute("n"))))
    schema = party + records(
        sequence(declaration("from?", "P"), declaration("to?", "P"))
    )
    sample = b'<r><x><to><id n="1"/></to></x></r>'
    assert list(shape(job(schema, samples=sample))) == ["x", "x_to_id"]


def test_long_names(job):
    long = "ÜberlangerName" * 5
    inner = sequence(declaration(f"{long}A"), declaration(f"{long}B"))
    tables = shape(
        job(
            records(sequence(declaration(long, inner), declaration(f"{long}s*", inner)))
        )
    )
    for names in (list(tables), *(columns.split() for columns in tables.values())):
        assert len(set(names)) == len(names) >= 2
        assert all(len(name.encode()) <= 63 for name in names)


def test_recursion_covers_every_depth_of_the_samples(job):
    part = named("P", sequence(declaration("x?", "P")), attribute("a"), attribute("b"))
    schema = part + declaration("r", sequence(declaration("x*", "P")))
    sample = b'<r><x a="1">' + b"<x>" * 1200 + b'<x b="2"/>' + b"</x>" * 1201 + b"</r>"
    for drafted in (job(schema, samples=sample), job(schema, taking_all())):
        assert shape(drafted) == {"x": "a b ID x_ID"}
        found = rows(drafted, sample)["x"]
        assert (found[0], found[-1]) == (("1", None, 1, None), (None, "2", 1202, 1201))


def test_what_is_too_deep_for_columns_is_kept_as_xml(job):
    opening = "".join(f"<e{n}>" for n in range(1100))
    closing = "".join(f"</e{n}>" for n in reversed(range(1100)))
    [[row]] = rows(job(samples=f"{opening}deep{closing}".encode())).values()
    assert ">deep<" in row[0]


def test_paths_that_multiply_share_tables(job):
    types = [
        named(
            f"T{n}",
            sequence(declaration("a", f"T{n + 1}"), declaration("b", f"T{n + 1}")),
        )
        for n in range(30)
    ]
    schema = "".join([*types, named("T30", attribute("v")), declaration("r", "T0")])
    document = b"<r>" + b"<b>" * 29 + b'<a v="kept"/>' + b"</b>" * 29 + b"</r>"
    assert sum(len(columns.split()) for columns in shape(job(schema)).values()) < 4100
    assert any(
        "kept" in row for found in rows(job(schema), document).values() for row in found
    )


def test_an_element_as_the_record(job):
    drafted = job(ORDERS, samples=TWO_ORDERS, record_unit="line")
    assert shape(drafted)["line"] == "sku r_sender x_to_city x_no ID r_x_ID"
    assert rows(drafted) == {
        "line": [("a", "S", "C", "1", 1, 1), ("b", "S", "C", "1", 2, 1)],
        "r": [("S", 1)],
        "r_x": [(["n"], "C", "1", 1, 1), ([], None, "2", 2, 1)],
    }


def test_a_numbered_unit(job):
    pairs = f'<xs:sequence {MANY}>{declaration("k")}{declaration("v")}</xs:sequence>'
    document = b"<r><k>a</k><v>1</v><k>b</k><v>2</v></r>"
    assert rows(job(declaration("r", pairs), record_unit="2"), document) == {
        "r": [("a", "1", 1), ("b", "2", 2)]
    }


def test_samples_with_different_roots(job):
    samples = [b'<a n="1"/>', b'<b><c n="2"/></b>']
    assert rows(job(samples=samples)) == {"a": [(1, 1)], "c": [(2, 1)]}


def test_the_root_is_the_element_that_no_other_holds(job):
    schema = declaration("x", sequence(declaration("v"))) + declaration("note")
    schema += declaration("r", sequence(f'<xs:element ref="x" {MANY}/>'))
    assert rows(job(schema), b"<r><x><v>1</v></x></r>") == {"x": [("1", 1)]}


@pytest.mark.parametrize(
    "more, says",
    [
        ({}, "--root.*: r, other"),
        ({"root": "othr"}, "did you mean other"),
        ({"samples": b'<r xmlns="urn:2"/>'}, "<r> in urn:2.*<r> in no namespace"),
        ({"samples": b"<r/>", "root": "other"}, "<r>.*<other>"),
        ({"root": "r", "record_unit": "lime"}, "did you mean line"),
    ],
)
def test_a_root_or_unit_that_is_not_there(job, more, says):
    with pytest.raises(rowmill.CompileError, match=says):
        shape(job(ORDERS + declaration("other", sequence(declaration("v"))), **more))


def test_a_draft_from_samples_stands_alone(job, tmp_path):
    sample = (
        f'<r {XSI}><x n="1" xsi:type="T"><on>2030-01-02</on><t>a</t><t>b</t><flag/>'
        '<p>a <b>c</b></p></x><x n="2"><t>007</t></x></r>'
    ).encode()
    saved = tmp_path / "saved.xml"
    saved.write_text(
        descriptor_text(Compiler(CompileOptions(samples=sample)).compile()[0])
    )
    assert rows({"descriptor": saved}, sample) == rows(job(samples=sample))
