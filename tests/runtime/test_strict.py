"""Strict parsers: what they refuse, what they say, and what they cost other modules."""

import re
import runpy
from pathlib import Path

import pytest

import rowmill
from cases import XSI, command, compiled, element, error_of, saved, schema, tables_of
from rowmill.compiler.compiler import Compiler
from rowmill.compiler.options import CompileOptions
from strict_cases import POSITIONS, log_of, log_schema, refusals, strict_parser


def facets(base, **values):
    listed = "".join(
        f'<xs:{name} value="{value}"/>'
        for name, given in values.items()
        for value in (given if isinstance(given, list) else [given])
    )
    return f'<xs:restriction base="{base}">{listed}</xs:restriction>'


def simple(base, **values):
    return f"><xs:simpleType>{facets(f'xs:{base}', **values)}</xs:simpleType>"


def named(name, body):
    return f'<xs:simpleType name="{name}">{body}</xs:simpleType>'


def model(*particles, kind="sequence", bounds="", more=""):
    content = f"<xs:{kind} {bounds}>{''.join(particles)}</xs:{kind}>"
    return f"><xs:complexType>{content}{more}</xs:complexType>"


def derived(name, way, base, more=""):
    content = f'<xs:complexContent><xs:{way} base="{base}"/></xs:complexContent>'
    return f'<xs:complexType name="{name}" {more}>{content}</xs:complexType>'


def times(name, least, most):
    return element(name, more=f'minOccurs="{least}" maxOccurs="{most}"')


FAMILY = (
    '<xs:complexType name="A" abstract="true"/>',
    derived("B", "extension", "A"),
    derived("C", "restriction", "B", 'block="extension"'),
    derived("D", "extension", "C"),
)
GLOBALS = (element("g:int"), '<xs:attribute name="ga" type="xs:int"/>')

# A declaration of `r`, other definitions, and what follows `<r` with its refusal, if any.
CASES = {
    "order": (
        model(element("a"), element("b?"), element("c")),
        (),
        {
            "><a/><c/>": "",
            "><c/>": "c is not allowed here; expected a",
            "><a/>": "r ends too soon; expected b or c",
            "><a/><c/><c/>": "c is not allowed here; expected the end of r",
            "><o:a/>": "a (in namespace urn:o) is not allowed here; expected a (in no",
            "><a/>x<c/>": "the text 'x' is not allowed",
        },
    ),
    "bounds within bounds": (
        model(times("a", 2, 3), bounds='minOccurs="2" maxOccurs="2"'),
        (),
        {">" + "<a/>" * n: "" if 4 <= n <= 6 else "expected" for n in range(9)},
    ),
    "a counted group that may be empty": (
        model(element("a?"), element("b?"), bounds='minOccurs="9" maxOccurs="9"'),
        (),
        {">": "", ">" + "<b/>" * 9: "", ">" + "<b/>" * 9 + "<a/>": "the end of r"},
    ),
    "large bounds": (
        model(times("a", 300, 5000), times("b", 0, 10**9)),
        (),
        {
            ">" + "<a/>" * 299 + "<b/>": "b is not allowed here; expected a",
            ">" + "<a/>" * 300: "",
            ">" + "<a/>" * 5000 + "<b/>": "",
            ">" + "<a/>" * 5001: "a is not allowed here; expected b or the end of r",
        },
    ),
    "all": (
        model(element("a"), times("b", 0, 2), kind="all"),
        (),
        {"><b/><a/><b/>": "", "><b/>": "expected a or b", "><a/><a/>": "expected b"},
    ),
    "a choice of nothing": (model(kind="choice"), (), {">": "ends too soon"}),
    "a branch that never occurs": (
        model(times("a", 0, 0), element("b"), kind="choice"),
        (),
        {"> ": "", "><b/>": "", "><a/>": "expected b or the end of r"},
    ),
    "empty": (model(), (), {">": "", "> ": "expected r to be empty"}),
    "one name under a declaration, then a wildcard": (
        model(element("g:boolean"), "<xs:any/>"),
        GLOBALS,
        {"><g>true</g><g>7</g>": "", "><g>1</g><g>true</g>": "is not an integer"},
    ),
    "wildcards": (
        model(
            '<xs:any namespace="##local" minOccurs="0"/>',
            more='<xs:anyAttribute namespace="##local"/>',
        ),
        GLOBALS,
        {
            ' ga="1"><g>1</g>': "",
            '><h xsi:type="xs:int">1</h>': "",
            '><h xsi:type="xs:int" xsi:nil="true"/>': "is not an integer",
            "><g>x</g>": "'x' is not an integer",
            "><h/>": "the schema has no element h",
            "><o:g/>": "expected an element in no namespace",
            ' ga="x">': "in the attribute ga, 'x' is not an integer",
            ' gb="1">': "the schema has no attribute gb",
            ' o:ga="1">': "the attribute o:ga is not allowed",
        },
    ),
    "open content": (
        '><xs:complexType><xs:openContent><xs:any namespace="urn:o"'
        f' processContents="skip"/></xs:openContent><xs:sequence>{element("a")}'
        "</xs:sequence></xs:complexType>",
        (),
        {"><o:x/><a/><o:y/>": "", "><o:x/>": "expected a", "><z/><a/>": "z is not"},
    ),
    "xsi:type": (
        'type="A">',
        FAMILY,
        {
            ">": "its type A is abstract",
            ' xsi:type="D">': "",
            ' xsi:type="xs:int">1': "is not A, nor derived from it",
            ' xsi:type="z:B">': "has no xmlns:z",
        },
    ),
    "blocked by the type": (
        'type="C">',
        FAMILY,
        {">": "", ' xsi:type="D">': "blocked", ' xsi:type="B">': "nor derived"},
    ),
    "blocked by the element": (
        'type="B" block="restriction">',
        FAMILY,
        {' xsi:type="B">': "", ' xsi:type="D">': "by restriction, which is blocked"},
    ),
    "a union's member as xsi:type": (
        'type="U">',
        (
            named("U", '<xs:union memberTypes="xs:int xs:date"/>'),
            named(
                "V",
                f"<xs:restriction><xs:simpleType>{facets('U', pattern='1.')}"
                "</xs:simpleType></xs:restriction>",
            ),
        ),
        {
            ' xsi:type="xs:short">1': "",
            ' xsi:type="V"> 12 ': "",
            ' xsi:type="V">22': "pattern",
            ">x": "'x' is not a valid xs:int or xs:date",
        },
    ),
    "substitution": (
        model('<xs:element ref="h"/>'),
        (
            *FAMILY,
            '<xs:element name="h" type="A" abstract="true" block="restriction"/>',
            '<xs:element name="b" type="B" substitutionGroup="h"/>',
            '<xs:element name="c" type="C" substitutionGroup="h"/>',
        ),
        {"><b/>": "", "><c/>": "expected b", "><h/>": "expected b"},
    ),
    "nil": (
        model(element("a:int", more='nillable="true"'), element("b:int?")),
        (),
        {
            '><a xsi:nil="true"/>': "",
            '><a xsi:nil="false">1</a>': "",
            '><a xsi:nil="true"> </a>': "expected a, which is xsi:nil, to be empty",
            '><a xsi:nil="yes"/>': "is not true, false, 1 or 0",
            '><a>1</a><b xsi:nil="false">1</b>': "it is not nillable",
        },
    ),
    "fixed": (
        'type="xs:decimal" fixed="1.0">',
        (),
        {">+01": "", ">": "", ">2": "is not the fixed value '1.0'", "> ": "decimal"},
    ),
    "fixed mixed content": (
        'fixed="F">',
        (),
        {">F": "", ">": "", ">G": "fixed value", "><a/>": "a is not allowed"},
    ),
    "QNames": (
        simple("QName", enumeration="q:a"),
        (),
        {' xmlns:z="urn:q">z:a': "", ">o:a": "is not", ">q:a": "has no xmlns:q"},
    ),
    "instants": (
        simple("dateTime", maxInclusive="2031-01-01T12:00:00Z"),
        (),
        {
            ">2031-01-01T14:00:00+02:00": "",
            ">2030-12-31T21:59:59": "",
            ">2031-01-01T00:00:00": "at most",  # in some zones it is later
            ">2031-01-01T12:00:00.0000001Z": "is not at most 2031-01-01T12:00:00Z",
        },
    ),
    "durations": (
        simple("duration", maxExclusive="P1M"),
        (),
        {">P27D": "", ">P28D": "less than", ">-P9Y": ""},
    ),
    "digits": (
        simple("decimal", totalDigits=3, fractionDigits=2),
        (),
        {">0999.000": "", ">1000": "3 digits", ">.001": "2 decimal", ">1e1": "decimal"},
    ),
    "floats": (
        simple("float", enumeration=["0.1", "NaN"]),
        (),
        {">0.100000001": "", ">NaN": "", ">0.2": "'0.2' is not '0.1' or 'NaN'"},
    ),
    "patterns of two steps": (
        'type="Two">',
        (
            named("One", facets("xs:token", pattern=["[A-Z]+", r"\d+"])),
            named("Two", facets("One", pattern=".{2}")),
        ),
        {"> AB ": "", ">12": "", ">A1": r"[A-Z]+|\d+", ">ABC": "pattern .{2}"},
    ),
    "a pattern that would backtrack forever": (
        simple("string", pattern=r"([a-z]+\s?)*"),
        (),
        {">" + "ab " * 99: "", ">" + "a" * 999 + "!": "is not of the pattern"},
    ),
    "IDs": (
        '><xs:complexType><xs:attribute name="id" type="xs:ID"/>'
        '<xs:attribute name="to" type="xs:IDREFS"/></xs:complexType>',
        (),
        {' id="a" to="b a">': "", ' id="b">': "", ' id=" a">': "used twice"},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_refusals(name, tmp_path):
    record, definitions, wanted = CASES[name]
    parser = strict_parser(tmp_path, log_schema(record, *definitions))
    found = refusals(parser, [f"<r{rest}</r>" for rest in wanted])
    for index, (rest, reason) in enumerate(wanted.items()):
        assert (index in found) == bool(reason), (rest, found.get(index))
        assert reason in found.get(index, "")


def test_ids_belong_to_one_document(tmp_path):
    parser = strict_parser(tmp_path, log_schema(CASES["IDs"][0]))
    both, one, other = (
        log_of(records)
        for records in (
            ['<r to="a"/>', '<r id="a"/>'],
            ['<r id="a"/>'],
            ['<r to="a"/>'],
        )
    )
    assert len(tables_of(parser, [both, one, both, one])["r"]) == 6
    assert "no element has the ID 'a'" in error_of(parser, [both, one, other]).reason


ORDER = element("r+", "id:int", "note?", attributes=["n:positiveInteger"])


def test_an_error_has_its_place_and_comes_before_the_mapping(tmp_path):
    xsd = schema(element("log", ORDER))
    parser, good = compiled(tmp_path, xsd, None, strict=True), "<r><id>1</id></r>\n"
    for record, path, reason in (
        ("<r><x/></r>", "/log/r/x", "x is not allowed here; expected id"),
        ('<r n="0"><id>1</id></r>', "/log/r/@n", "'0' is not at least 1"),
        ("<r/>", "/log/r", "r ends too soon; expected id"),
    ):
        error = error_of(parser, f"<log>{good * 50}{record}{good}</log>")
        assert (error.line, error.path) == (51, path) and reason in error.reason
    assert tables_of(compiled(tmp_path, xsd, None), "<log><r/></log>")


def test_the_lane_takes_valid_records_and_counts_them(tmp_path):
    record = element("r", "id:int", "tag*", more='minOccurs="2" maxOccurs="3000"')
    parser = strict_parser(tmp_path, schema(element("log", record, "end?")))
    records = "<r><id>1</id></r><r><id>2</id><tag/><tag>x</tag></r>" * 1500
    padding = f"<end>{' ' * 200_000}</end>"
    parser.to_arrow(f"<log>{records}</log>".encode(), engine="patterns")
    assert parser.engine_bytes["patterns"] > 0.95 * len(records)
    assert len(tables_of(parser, f"<log>{records}{padding}</log>")["r"]) == 3000
    error = error_of(parser, f"<log>{records}\n<r><id>3</id></r>{padding}</log>")
    assert error.line == 2 and "expected end or the end of log" in error.reason


@pytest.mark.parametrize(
    ("xsd", "code"),
    [
        (None, "strict-needs-schema"),
        (log_schema(simple("string", pattern="[b-a]")), "cannot-validate"),
        (log_schema(simple("int", minInclusive="x")), "cannot-validate"),
    ],
)
def test_what_cannot_be_compiled(xsd, code, tmp_path):
    with pytest.raises(rowmill.CompileError) as caught:
        strict_parser(tmp_path, xsd)
    assert caught.value.diagnostics[-1].code == code


def test_what_is_left_out_is_said(tmp_path):
    alternative = '<xs:alternative test="@n" type="xs:int"/>'
    (found,) = strict_parser(tmp_path, log_schema(f">{alternative}")).diagnostics
    assert found.code == "not-validated" and "type alternatives" in found.message


def test_only_a_strict_module_validates(tmp_path):
    xsd = saved(tmp_path, "s.xsd", schema(element("log", ORDER)))
    options = ["-s", xsd, "-d", saved(tmp_path, "d.xml", POSITIONS)]
    bad = saved(tmp_path, "bad.xml", f"<log {XSI}><r><note/></r></log>")
    command("generate", *options, "-o", tmp_path / "plain.py")
    command("generate", *options, "--strict", "-o", tmp_path / "strict.py")
    plain, strict = (runpy.run_path(tmp_path / f"{n}.py") for n in ("plain", "strict"))
    assert len(plain["read"](bad)["r"]) == 1 and "Validator" not in plain
    with pytest.raises(strict["ParseError"], match="expected id"):
        strict["read"](bad)
    assert command("check", *options, "--strict").returncode == 0
    for arguments in (["preview"], ["load", "-o", tmp_path / "out"]):
        done = command(*arguments, *options, "--strict", bad)
        assert done.returncode == 1 and "expected id" in done.stderr


def test_rules_grow_with_types_not_with_paths_or_bounds(tmp_path):
    levels = [
        f'<xs:complexType name="T{n}"><xs:sequence><xs:element name="a" type="T{n + 1}"'
        f' maxOccurs="999999"/><xs:element name="b" type="T{n + 1}"/></xs:sequence>'
        "</xs:complexType>"
        for n in range(30)
    ]
    xsd = log_schema('type="T0">', *levels, '<xs:complexType name="T30"/>')
    files = saved(tmp_path, "s.xsd", xsd), saved(tmp_path, "d.xml", POSITIONS)
    rules = Compiler(CompileOptions(*files, strict=True)).plan().splitting.rules
    assert len(repr(rules)) < 50_000
    parser = rowmill.compile(*files, strict=True)
    parser.read(b"<log/>")
    with pytest.raises(rowmill.ParseError, match="a ends too soon; expected a"):
        parser.read(b"<log><r><a/></r></log>")


def test_the_errors_in_the_manual():
    project = Path(__file__).parents[2]
    stem = project / "generated_examples/payments/payments"
    parser = rowmill.compile(f"{stem}.xsd", f"{stem}.load.xml", strict=True)
    sample = stem.with_suffix(".xml").read_text("utf-8")
    assert len(tables_of(parser, sample)["payments"]) == 2
    page = (project / "docs/strict.md").read_text("utf-8")
    examples = re.findall(r"^\| `(.*)` \| `(.*)` \| `(.*)` \|$", page, re.MULTILINE)
    assert examples
    for old, new, reason in examples:
        assert error_of(parser, sample.replace(old, new)).reason == reason


@pytest.mark.parametrize("base", ["xs:int", "numbers"])
def test_a_draft_takes_what_xsi_type_makes_of_any_simple_type(base, tmp_path):
    types = (
        '<xs:simpleType name="numbers"><xs:list itemType="xs:int"/></xs:simpleType>'
        f'<xs:complexType name="weight"><xs:simpleContent><xs:extension base="{base}">'
        '<xs:attribute name="unit"/></xs:extension></xs:simpleContent></xs:complexType>'
    )
    xsd = schema(element("log", "a:anySimpleType*"), types)
    document = f'<log {XSI}><a>x</a><a xsi:type="weight" unit="kg">1</a></log>'
    assert tables_of(compiled(tmp_path, xsd, None, strict=True), document) == {
        "a": [("x", None, None, 1), ("1", "kg", "weight", 2)]
    }
