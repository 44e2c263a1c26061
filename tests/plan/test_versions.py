"""Several versions of a schema in one parser."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_type_hints

import pytest

import rowmill
from cases import XSI, descriptor, element, error_of, schema, table, tables_of
from loads import run


def version(name, *children, more="", attributes=()):
    """Saves a schema of `log/x*` in a namespace of its own."""
    root = element("log", element("x*", *children, attributes=attributes))
    settings = f'targetNamespace="urn:{name}" xmlns="urn:{name}"'
    start = f'<xs:schema {settings} elementFormDefault="qualified" '
    Path(f"{name}.xsd").write_text(schema(root, more).replace("<xs:schema ", start))
    return f"{name}.xsd"


def document(name, *records):
    body = "".join(f"<x>{record}</x>" for record in records)
    return f'<log xmlns="urn:{name}" {XSI}>{body}</log>'


def columns(*attributes):
    Path("load.xml").write_text(descriptor(table("x", 'NODE="x"', *attributes)))
    return "load.xml"


def messages(schemas, load):
    return [each.message for each in rowmill.compile(schemas, load).diagnostics]


BOTH = ["v2.xsd", "v8.xsd"]
OLD = document("v2", "<BIC>A</BIC><Sts>BOOK</Sts><n>1</n>")
NEW = document(
    "v8",
    "<BICFI>B</BICFI><Sts>\n<Cd>PDNG</Cd>\n</Sts><n>2.5</n>",
    "<BICFI>C</BICFI><Sts><Own>?</Own></Sts><n>3</n>",
)
RENAMED = 'NODE="BIC|BICFI" NAME="bic"', 'NODE="Sts/Cd|Sts" NAME="status"'


@pytest.fixture(autouse=True)
def two_versions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    version("v2", "BIC", "Sts", "n:int")
    version("v8", "BICFI", element("Sts", "Cd?", "Own?"), "n:decimal")
    Path("old.xml").write_text(OLD)
    Path("new.xml").write_text(NEW)


@pytest.mark.parametrize("strict", [False, True])
def test_an_element_with_children_in_one_version_has_no_value_there(strict):
    parser = rowmill.compile(BOTH, columns(*RENAMED, 'NODE="n"'), strict=strict)
    rows = [("A", "BOOK", 1, 1), ("B", "PDNG", 2.5, 2), ("C", None, 3, 3)]
    assert tables_of(parser, [OLD, NEW]) == {"x": rows}
    assert not parser.diagnostics
    hints = get_type_hints(parser.TABLES["x"].row)
    assert (hints["bic"], hints["status"]) == (
        str if strict else str | None,
        str | None,
    )


def test_another_version_is_refused_and_so_are_its_records():
    parser = rowmill.compile(BOTH, columns(*RENAMED))
    reason = error_of(parser, document("v9")).reason
    assert all(name in reason for name in ("urn:v9", "urn:v2", "urn:v8"))
    mixed = document("v2", "").replace("<x>", '<x xmlns="urn:v8">')
    assert "expected x (in namespace urn:v2)" in error_of(parser, mixed).reason


def test_strict_mode_validates_by_the_documents_own_version():
    parser = rowmill.compile(BOTH, columns(*RENAMED), strict=True)
    for source, reason in [
        (OLD.replace("<n>1", "<n>2.5"), "'2.5'"),
        (NEW.replace("BICFI", "BIC"), "expected BICFI"),
    ]:
        with pytest.raises(rowmill.ParseError, match=reason):
            parser.read(source.encode())


def test_versions_may_define_one_type_differently():
    for name, kind in (("v2", "int"), ("v8", "date")):
        Path(f"{name}-common.xsd").write_text(
            schema(
                '<xs:complexType name="Base"/><xs:complexType name="More">'
                '<xs:complexContent><xs:extension base="c:Base">'
                f'<xs:attribute name="a" type="xs:{kind}"/>'
                "</xs:extension></xs:complexContent></xs:complexType>"
            ).replace(">", ' targetNamespace="urn:c" xmlns:c="urn:c">', 1)
        )
        link = f'<xs:import namespace="urn:c" schemaLocation="{name}-common.xsd"/>'
        version(name, '<xs:element name="v" type="c:Base" xmlns:c="urn:c"/>', more=link)
    parser = rowmill.compile(BOTH, columns('NODE="v" ATTR="a"'), strict=True)
    typed = '<v xmlns:c="urn:c" xsi:type="c:More" a="{}"/>'.format
    good = [document("v2", typed(1)), document("v8", typed("2031-01-02"))]
    assert [row[0] for row in parser.read([d.encode() for d in good])["x"]] == [
        "1",
        "2031-01-02",
    ]
    with pytest.raises(rowmill.ParseError, match="attribute a"):
        parser.read(document("v8", typed(1)).encode())


@pytest.mark.parametrize(
    "column, lacking",
    [
        ('NODE="BIC"', "v8.xsd"),
        ('NODE="BICFI"', "v2.xsd"),
        ('NODE="Sts"', "v8.xsd"),
        ('NODE="Sts/Cd"', "v2.xsd"),
        ('NODE="Sts[Cd=\'PDNG\']" META="present"', "v2.xsd"),
    ],
)
def test_a_column_that_a_version_cannot_fill_is_a_warning(column, lacking):
    for schemas in (BOTH, BOTH[::-1]):
        [message] = messages(schemas, columns(f'{column} NAME="c"'))
        assert f"x.c is never filled in {lacking}," in message
    assert not messages(BOTH, columns(f'{column} OPTIONAL="true"'))


def test_attributes_codes_tables_and_roots_are_compared_too():
    def kind(*codes):
        listed = "".join(f'<xs:enumeration value="{code}"/>' for code in codes)
        simple = f'<xs:restriction base="xs:string">{listed}</xs:restriction>'
        return (
            f'<xs:element name="k"><xs:simpleType>{simple}</xs:simpleType></xs:element>'
        )

    version("v2", element("b*", kind("A", "B"), "v"), "old*", attributes=["id"])
    version("v8", element("b*", kind("B"), "v"))
    Path("other.xsd").write_text(schema(element("other")))
    paths = 'ATTR="id"', *(f'NODE="b[k=\'{c}\']/v" NAME="{c}"' for c in "AB")
    inner = table("olds", 'NODE="old"', 'NODE="."')
    Path("load.xml").write_text(
        descriptor(table("x", 'NODE="x"', *paths, children=inner))
    )
    found = messages([*BOTH, "other.xsd"], "load.xml")
    starts = [
        "no document of other.xsd",
        "x.id is never",
        "x.A is never",
        "the table olds",
    ]
    assert len(found) == 4 and all(map(str.startswith, found, starts)), found


def test_a_path_that_no_version_has_is_an_error():
    with pytest.raises(rowmill.CompileError, match="unknown-path"):
        rowmill.compile(BOTH, columns('NODE="BIC|BICFY"'))


def test_a_wildcard_or_undeclared_lets_a_version_fill_what_it_does_not_declare():
    source = document("v2", "<BICFI>A</BICFI>")
    parser = rowmill.compile(BOTH, columns('NODE="BICFI" UNDECLARED="true"'))
    assert tables_of(parser, source) == {"x": [("A", 1)]}
    version("v2", '<xs:any processContents="lax"/>')
    parser = rowmill.compile(BOTH, columns('NODE="BICFI"'))
    assert tables_of(parser, source) == {"x": [("A", 1)]} and not parser.diagnostics


def test_versions_with_the_same_root_are_refused_but_one_file_twice_is_not():
    Path("copy.xsd").write_text(Path("v2.xsd").read_text())
    for load in (columns('NODE="BIC"'), None):
        with pytest.raises(rowmill.CompileError, match="v2.xsd and copy.xsd both"):
            rowmill.compile(["v2.xsd", "copy.xsd"], load)
    assert not messages(["v2.xsd", "./v2.xsd"], "load.xml")


@pytest.mark.parametrize("given", ["-s v2.xsd -s v8.xsd", ""])
def test_a_draft_has_one_set_of_tables_and_keeps_them_when_saved(given):
    run("init", *given.split(), "--sample", "old.xml", "new.xml", "-o", "draft.xml")
    run("check", *given.split(), "-d", "draft.xml", "--deny-warnings")
    schemas = given.split()[1::2]
    drafted = rowmill.compile(schemas, samples=["old.xml", "new.xml"])
    assert drafted.TABLES["x"].columns[:6] == (
        *("BIC", "Sts", "Sts_Cd", "Sts_Own", "n", "BICFI"),
    )
    rows = [
        ("A", "BOOK", None, None, 1, None, 1),
        (None, None, "PDNG", None, 2.5, "B", 2),
        (None, None, None, "?", 3, "C", 3),
    ]
    for parser in (drafted, rowmill.compile(schemas, "draft.xml")):
        assert tables_of(parser, [OLD, NEW]) == {"x": rows}


def test_tables_of_two_versions_take_more_of_either():
    Path("more.xml").write_text(NEW.replace(">B<", ">D<"))
    run("load", "old.xml", "new.xml", "-o", "out.sqlite")
    run("load", "more.xml", "-o", "out.sqlite", "--if-exists", "append")
    with closing(sqlite3.connect("out.sqlite")) as database:
        rows = database.execute("select BICFI, Sts, Sts_Cd from x").fetchall()
    assert rows[3:] == [("D", None, "PDNG"), ("C", None, None)]


def test_a_load_drafts_again_for_a_version_beyond_its_first_sample():
    Path("old.xml").write_text(document("v2", *["<BIC>A</BIC>"] * 70_000))
    assert "70,002 rows in 1 table" in run("load", "old.xml", "new.xml", "-o", "out")


@pytest.mark.parametrize(
    "first, written",
    [
        (0, "<BIC>A</BIC><Sts>BOOK</Sts>"),
        (1, "<BICFI>A</BICFI><Sts><Cd>BOOK</Cd></Sts>"),
    ],
)
def test_a_writer_takes_the_first_version(first, written):
    given = ["-s", BOTH[first], "-s", BOTH[1 - first], "-d", "load.xml"]
    columns(*RENAMED, 'NODE="n"', 'NODE="Sts/Own" OPTIONAL="true"')
    Path("rows.csv").write_text("bic,status,n,Own\nA,BOOK,1,\n")
    text = "".join(run("write", *given, "rows.csv").split())
    assert written in text and f"urn:{BOTH[first][:2]}" in text


def test_a_writer_refuses_a_value_that_the_first_version_has_no_place_for():
    columns(*RENAMED, 'NODE="n"', 'NODE="Sts/Own" OPTIONAL="true"')
    Path("rows.csv").write_text("bic,status,n,Own\nA,BOOK,1,mine\n")
    arguments = [
        "write",
        "-s",
        "v2.xsd",
        "-s",
        "v8.xsd",
        "-d",
        "load.xml",
        "rows.csv",
        "-o",
        "out.xml",
    ]
    assert "Own" in run(*arguments, status=1) and not Path("out.xml").exists()


def test_a_project_notices_a_change_to_any_version():
    columns(*RENAMED)
    Path("pyproject.toml").write_text(
        '[[tool.rowmill.parsers]]\nschema = ["v2.xsd", "v8.xsd"]\n'
        'descriptor = "load.xml"\noutput = "parser.py"\nruntime = "installed"\n'
    )
    run("generate")
    run("generate", "--check")
    assert "Schema: v8.xsd" in Path("parser.py").read_text()
    rowmill.compile(BOTH, "load.xml")  # for the cache
    version("v8", "BICFI*", element("Sts", "Cd"))
    run("generate", "--check", status=1)
    assert rowmill.compile(BOTH, "load.xml").read("old.xml")["x"][0].bic == ["A"]


def test_states_that_agree_are_written_once():
    for name in ("v2", "v8"):
        version(name, element("a", "b"))
    columns('NODE="a/b"')
    source = run(
        *[
            "generate",
            "-s",
            "v2.xsd",
            "-s",
            "v8.xsd",
            "-d",
            "load.xml",
            "--runtime",
            "installed",
        ]
    )
    assert source.count('raw.open("x"') == 1 and 'case "v2:b" | "v8:b":' in source


@pytest.mark.parametrize("around", ["{}", "<Envelope><Body>{}</Body></Envelope>"])
def test_each_version_keeps_its_own_identity_constraints(around):
    unique = '<xs:unique name="u"><xs:selector xpath="*"/><xs:field xpath="@id"/></xs:unique>'
    for name in ("v2", "v8"):
        version(name, attributes=["id"])
    text, end = Path("v8.xsd").read_text(), "</xs:element></xs:schema>"
    Path("v8.xsd").write_text(text.replace(end, unique + end))
    parser = rowmill.compile(BOTH, envelope="Envelope/Body", strict=True)
    old, new = (
        around.format(document(name, "", "").replace("<x>", '<x id="1">')).encode()
        for name in ("v2", "v8")
    )
    for engine in ("machine", "patterns"):
        assert len(parser.read(old, engine=engine)["x"]) == 2
        with pytest.raises(rowmill.ParseError, match="'1'"):
            parser.read([old, new], engine=engine)
