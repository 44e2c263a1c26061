"""`rowmill diff` classes each change of a schema by what it does to a descriptor."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from cases import descriptor, element, saved, schema, table
from content_models import xsd_of
from rowmill.cli import main

BREAKS, TABLES = "breaks the parser", "changes the tables"
UNTAKEN, HARMLESS = "adds data that no column takes", "harmless"
WRITER = "breaks the writer"
FIELDS = "k:int", "a:int", "b", "spare"


def log(*fields, attributes=()):
    return schema(element("log", element("r*", *fields, attributes=attributes)))


def load(*columns, root='NODE="log"'):
    return descriptor(table("t", 'NODE="r" KEY="k"', *columns), root=root)


LISTED = 'NODE="k"', 'NODE="a"', 'NODE="b" LIST="false"'
SOME, ALL = load(*LISTED), load()
CLOSED = load(*LISTED, 'NODE="spare"', root='NODE="log" UNMAPPED="error"')
PINNED = load('NODE="k"', 'NODE="a" TYPE="integer"')
SETTLED = load('NODE="k"', 'NODE="a" OPTIONAL="true"')
REQUIRED = load('NODE="k"', 'NODE="a" REQUIRED="true"')
MARKUP = descriptor(table("t", 'NODE="r"', 'NAME="r" TYPE="xml"'))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def diff(old, new, mapping, *more):
    for name, text in {"old.xsd": old, "new.xsd": new, "d.xml": mapping}.items():
        saved(Path(), name, text)
    return run("diff", "old.xsd", "new.xsd", "-d", "d.xml", "--format", "json", *more)


def findings(*arguments):
    """The effect on each column or table, once the exit status agrees."""
    done = diff(*arguments)
    found = json.loads(done.stdout)
    assert done.exit_code == bool(found)
    effects = {f"{c['table']}.{c['column']}".strip("."): c["effect"] for c in found}
    assert len(effects) == len(found), found
    return effects


def with_field(old, *new):
    at = FIELDS.index(old)
    return log(*FIELDS[:at], *new, *FIELDS[at + 1 :])


@pytest.mark.parametrize(
    ("new", "mapping", "effects", "word"),
    [
        (log(*FIELDS), SOME, [], ""),
        (with_field("a:int"), SOME, [BREAKS], "/log/r/a is gone"),
        (with_field("a:int"), ALL, [TABLES], "t.a is dropped"),
        (with_field("spare"), SOME, [HARMLESS], "/log/r/spare"),
        (with_field("a:int", "z:int"), SOME, [BREAKS, UNTAKEN], "/log/r/z"),
        (log(*FIELDS, "z?"), SOME, [UNTAKEN], "/log/r/z"),
        (log(*FIELDS, "z?"), CLOSED, [BREAKS], "refuses"),
        (log(*FIELDS, "z?"), ALL, [TABLES], "t.z is added"),
        (log(*FIELDS, element("z*", "y")), ALL, [TABLES], "/log/r/z"),
        (log(*FIELDS, "z?"), MARKUP, [HARMLESS], "/log/r/z"),
        (log(*FIELDS, attributes=["z"]), SOME, [UNTAKEN], "/log/r/@z"),
        (log(*FIELDS, attributes=["z"]), CLOSED, [BREAKS], "/log/r/@z"),
        (with_field("a:int", "a:date"), SOME, [TABLES], "t.a becomes date"),
        (with_field("a:int", "a:decimal"), PINNED, [BREAKS], "t.a cannot"),
        (with_field("a:int", "a:int*"), SOME, [TABLES], "list<int32>"),
        (with_field("a:int", "a:int?"), SOME, [TABLES], "t.a can now be null"),
        (with_field("a:int", "a:int?"), SETTLED, [HARMLESS], "optional"),
        (with_field("a:int", "a:int?"), REQUIRED, [BREAKS], "required"),
        (with_field("a:int", "a"), PINNED, [BREAKS], "every text"),
        (with_field("k:int"), SOME, [BREAKS], "t.k"),
        (with_field("a:int", "a:long"), SOME, [TABLES], "64"),
        (with_field("k:int", "k:int?"), SOME, [BREAKS], "KEY"),
        (with_field("b", "b+"), SOME, [BREAKS], "t.b"),
        (with_field("b", "b:token"), SOME, [TABLES], "whitespace"),
        (with_field("b", element("b", more='default="x"')), SOME, [TABLES], "default"),
        (with_field("spare", "spare:int+"), SOME, [HARMLESS] * 2, "repeat"),
        (log(*reversed(FIELDS)), SOME, [HARMLESS], "order"),
        (log(*reversed(FIELDS)), ALL, [TABLES], "columns of t"),
        (log("k:int", "a:date", "z"), SOME, [BREAKS, TABLES, UNTAKEN, HARMLESS], "t.b"),
        (
            log(*FIELDS).replace("<xs:schema", '<xs:schema targetNamespace="urn:2"'),
            SOME,
            [BREAKS],
            "urn:2",
        ),
    ],
    ids=range(30),
)
def test_classes(new, mapping, effects, word):
    done = diff(log(*FIELDS), new, mapping, "--all")
    assert [
        change["effect"] for change in json.loads(done.stdout)
    ] == effects, done.stdout
    assert word in done.stdout
    assert done.exit_code == bool({BREAKS, TABLES} & set(effects))


def test_a_change_that_breaks_the_record_unit_has_its_proof():
    mapping = descriptor(table("t", 'UNIT="2"', 'NODE="a"', 'NODE="b"'))
    done = diff(xsd_of("(a, b)*"), xsd_of("(a?, b)*"), mapping)
    first = json.loads(done.stdout)[0]
    assert (first["effect"], done.exit_code) == (BREAKS, 1)
    assert first["proof"] == "<log><b>1</b><a>2</a><b>3</b></log>"


def test_the_descriptor_must_fit_the_old_schema():
    done = diff(with_field("b"), log(*FIELDS), SOME)
    assert done.exit_code == 1 and "unknown-path" in done.stderr and not done.stdout


def test_each_broken_column_has_one_finding_and_hides_no_other():
    old = log("k:int", element("Agt", "BIC", "Nm"), "n:int", "spare")
    new = log("k:int", element("Agt", "BICFI", element("Pty", "Nm")), "n:date?", "z")
    mapping = load('NODE="k"', 'NODE="Agt/BIC"', 'NODE="Agt/Nm"', 'NODE="n"')
    expected = {"t.BIC": BREAKS, "t.Nm": BREAKS, "t.n": TABLES}
    assert findings(old, new, mapping) == expected
    done = run("diff", "old.xsd", "new.xsd", "-d", "d.xml")
    assert "did you mean BICFI?" in done.stdout and "Pty/Nm?" in done.stdout
    assert "spare" not in done.stdout and "--all lists" in done.stderr


def test_a_table_that_is_gone_stands_for_all_that_is_in_it():
    old, new = (log("k:int", element(name, "u", "v")) for name in ("line*", "item*"))
    lines = table("lines", 'NODE="line"', 'NODE="u"', 'NODE="v"')
    mapping = descriptor(table("t", 'NODE="r"', 'NODE="k"', children=lines))
    assert findings(old, new, mapping) == {"lines": BREAKS}
    assert findings(old, log("k:int"), ALL) == {"t_line": TABLES}
    assert findings(old, old.replace('"log"', '"book"'), mapping) == {"": BREAKS}


def restricted(name, base, **facets):
    listed = "".join(
        f'<xs:{facet} value="{value}"/>'
        for facet, values in facets.items()
        for value in str(values).split()
    )
    simple = f'<xs:restriction base="xs:{base}">{listed}</xs:restriction>'
    return f'<xs:element name="{name}"><xs:simpleType>{simple}</xs:simpleType></xs:element>'


@pytest.mark.parametrize(
    ("node", "codes", "expected"),
    [
        ("b[c='X']/v", "W Z", {"t.v": BREAKS}),
        ("b[c='X']/v", "X Z", {}),
        ("b[c='X']/v|b[c='Z']/v", "W Z", {}),
        ("b[c='X']/v|b[c='Z']/v", "W Y", {"t.v": BREAKS}),
    ],
)
def test_a_code_that_a_predicate_tests(node, codes, expected):
    old, new = (
        log(element("b*", restricted("c", "string", enumeration=each), "v"))
        for each in ("W X", codes)
    )
    mapping = descriptor(table("t", 'NODE="r"', f'NODE="{node}" NAME="v"'))
    assert findings(old, new, mapping) == expected
    assert (HARMLESS in diff(old, new, mapping, "--all").stdout) == (not expected)


def of_rows(*columns):
    return descriptor(table("t", 'NODE="r"', *(f'NODE="{c}"' for c in columns)))


def rows_of(model):
    return xsd_of("(r*)", r=model)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(a, b, c)", "((a, (b)), c)"),
        ("(a | b | c)", "(c | (b | a))"),
        ("(a & b? & c)", "(c & a & b?)"),
        ("((a, b) | (a2, b))", "((a | a2), b)"),
        ("(a, b*)", "(a, (b+)?)"),
        ("(a, (b | c)*)", "(a, (b*, c*)*)"),
    ],
)
def test_equivalent_content_models_are_no_change(old, new):
    done = diff(rows_of(old), rows_of(new), of_rows("a"), "--all", "--strict")
    assert (json.loads(done.stdout), done.exit_code) == ([], 0)


@pytest.mark.parametrize(
    ("old", "new", "column", "expected"),
    [
        ("(a | b)", "(a | b | c)", "a|b", TABLES),
        ("(a | b)", "(a | b | c)", "a", TABLES),
        ("(a | b | c)", "(a | b)", "a", None),
        ("(a{1,3})", "(a)", "a[2]", TABLES),
        ("(a{2,3})", "(a{1,3})", "a[2]", TABLES),
        ("(a, b)", "(b, any)", "a", TABLES),
        ("(a, b)", "(b, c)", "a|c", None),  # it is written for both versions
    ],
)
def test_a_column_that_can_newly_be_empty(old, new, column, expected):
    found = findings(rows_of(old), rows_of(new), of_rows(column))
    assert found == ({"t.a": expected} if expected else {})


def test_a_map_whose_key_becomes_optional():
    old, new = (log(element("p*", key, "v")) for key in ("k", "k?"))
    column = 'NODE="p" MAP="k" TYPE="xml"'
    mapping = descriptor(table("t", 'NODE="r"', column))
    assert findings(old, new, mapping) == {"t.p": BREAKS}


SHORT, LONG = (restricted("a", "string", maxLength=n) for n in (35, 70))
LOW, HIGH = (restricted("a", "int", minInclusive=0, maxInclusive=n) for n in (9, 10))


@pytest.mark.parametrize(
    ("narrow", "wide", "written"),
    [
        (log(SHORT), log(LONG), "t.a"),
        (log(SHORT), log("a"), "t.a"),
        (log(LOW), log(HIGH), "t.a"),
        (log(restricted("a", "string", enumeration="x y")), log(SHORT), "t.a"),
        (log("a"), log("a?"), "t.a"),
        (log("a"), log(element("a", more='nillable="true"')), "t.a"),
        (log("a"), log("a", "z?"), None),
        (log("a"), log("a", attributes=["z"]), None),
        (log("a", "z?"), log("a", "z*"), None),
        (log("a", "z"), log("a", "z?"), "t"),
        (rows_of("(a{1,20})"), rows_of("(a{1,30})"), "t"),
    ],
    ids=range(11),
)
def test_a_wider_schema_breaks_a_strict_parser_and_a_narrower_one_a_writer(
    narrow, wide, written
):
    mapping = descriptor(table("t", 'NODE="r"', 'NODE="a" OPTIONAL="true"'))
    assert findings(narrow, wide, mapping) == findings(wide, narrow, mapping) == {}
    assert findings(narrow, wide, mapping, "--strict") == {"": BREAKS}
    assert findings(wide, narrow, mapping, "--strict") == {}
    expected = {written: WRITER} if written else {}
    assert findings(wide, narrow, mapping, "--writer") == expected
    if narrow != log("a", "z"):  # for which there is no writer
        assert findings(narrow, wide, mapping, "--writer") == {}


def test_another_order_breaks_a_writer():
    arguments = log("a", "b"), log("b", "a"), of_rows("a", "b")
    assert findings(*arguments) == {}
    assert findings(*arguments, "--writer") == {"t": WRITER}


def test_a_project_gives_the_descriptor_and_the_options():
    diff(log("a"), log("a", "z"), of_rows("a"))
    assert run("diff", "old.xsd", "new.xsd").exit_code == 2
    parser = '[[tool.rowmill.parsers]]\nschema = "{}"\ndescriptor = "{}"\n'
    both = parser.format("other.xsd", "other.xml") + parser.format("old.xsd", "d.xml")
    for more, word in {
        "": "",
        "strict = true": "strict",
        "writer = true": WRITER,
    }.items():
        saved(Path(), "pyproject.toml", both + more)
        done = run("diff", "old.xsd", "new.xsd")
        assert done.exit_code == bool(more) and word in done.stdout
    assert run("diff", "new.xsd", "new.xsd").exit_code == 2


def test_a_key_of_several_columns():
    mapping = descriptor(table("t", 'NODE="r" KEY="a b"', 'NODE="a"', 'NODE="b"'))
    assert findings(log("a", "b"), log("a", "b?"), mapping) == {"t.b": BREAKS}
    assert findings(log("a", "b"), log("a"), mapping) == {"t.b": BREAKS}


def test_tables_go_by_their_prefixed_names():
    found = findings(
        log("a", "b"), log("a:int?"), of_rows("a", "b"), "--table-prefix=x_"
    )
    assert found == {"x_t.a": TABLES, "x_t.b": BREAKS}
