"""Documents inside an envelope."""

import runpy
from pathlib import Path

import pytest

import rowmill
from cases import descriptor, element, error_of, readers, schema, table, tables_of
from loads import run

SOAP = "http://schemas.xmlsoap.org/soap/envelope/"
FAULT = "<s:Fault><faultstring>no</faultstring></s:Fault>"


def log(*values):
    return f"<log>{''.join(f'<x><v>{value}</v></x>' for value in values)}</log>"


def soap(body):
    header = f'<s:Header s:actor="a">text{log("bad")}</s:Header>'
    return (
        f'<s:Envelope xmlns:s="{SOAP}">{header}\n<s:Body>{body}</s:Body></s:Envelope>'
    )


def parser_for(envelope="Envelope/Body", xsd="log.xsd", root="log", **options):
    rows = table("x", 'NODE="x"', 'NODE="v" TYPE="integer"')
    settings = f'NODE="{root}" ENVELOPE="{envelope}" UNMAPPED="error"'
    Path("load.xml").write_text(descriptor(rows, root=settings))
    return rowmill.compile(xsd, "load.xml", **options)


def values(parser, source, **options):
    return [row[0] for row in tables_of(parser, source, **options)["x"]]


@pytest.fixture(autouse=True)
def log_schema(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.xsd").write_text(schema(element("log", element("x*", "v:byte"))))


@pytest.mark.parametrize("xsd", ["log.xsd", None])
def test_documents_are_read_bare_or_enveloped_and_the_rest_is_skipped(xsd):
    sources = [soap(log(1)), log(2), soap(f"<a/>{log(3)}{log(4)}"), soap(log())]
    assert values(parser_for(xsd=xsd), sources) == [1, 2, 3, 4]


@pytest.mark.parametrize("envelope", ["Envelope/Body|BizMsg", "*|*/Body"])
def test_alternatives_and_any_name(envelope):
    message = f"<BizMsg><AppHdr><Fr>me</Fr></AppHdr>{log(2)}</BizMsg>"
    assert values(parser_for(envelope), [soap(log(1)), message, log(3)]) == [1, 2, 3]


@pytest.mark.parametrize(
    "empty", [soap(FAULT), soap(""), f'<Envelope xmlns="{SOAP}"/>']
)
def test_an_envelope_without_the_document_is_an_error_among_many(empty):
    good = [soap(log(n)) for n in range(30)]
    error = error_of(parser_for(), [*good, empty, *good])
    assert "holds no document; expected log" in error.reason
    assert error.line == 1 and error.path.endswith("Envelope")


def test_it_costs_only_its_own_input_with_rejects():
    sources = [soap(body).encode() for body in (log(1), FAULT, log("bad", 2))]
    for read in readers(parser_for()):
        rejects = []
        assert read(sources, rejects=rejects.append) == {"x": [(1, 1), (2, 2)]}
        assert [reject.line for reject in rejects] == [1, 2]


def test_unmapped_data_in_the_document_is_still_refused():
    error = error_of(parser_for(), soap("<log><x><v>1</v><w/></x></log>"))
    assert error.path == "/Envelope/Body/log/x/w"


@pytest.mark.parametrize("engine", ["patterns", "scanner"])
@pytest.mark.parametrize("strict", [False, True])
def test_the_lanes_take_large_and_small_envelopes(engine, strict):
    parser = parser_for(strict=strict)
    engine = "patterns" if strict else engine
    for sources in ([soap(log(*[1] * 20_000))], [soap(log(1, 2))] * 300):
        parser.to_arrow([each.encode() for each in sources], engine=engine)
        assert parser.engine_bytes[engine] > 0.8 * sum(map(len, sources))


@pytest.mark.parametrize("engine", ["machine", "patterns"])
def test_strict_mode_checks_the_document_and_not_the_envelope(engine):
    parser = parser_for(strict=True)
    good = [soap(log(1)).encode()] * 20
    assert len(parser.read(good, engine=engine)["x"]) == 20
    with pytest.raises(rowmill.ParseError, match="'300'"):
        parser.read([*good, soap(log(1, 300)).encode()], engine=engine)


def test_a_lean_module_reads_them():
    parser_for()
    run(*["generate", "-s", "log.xsd", "-d", "load.xml", "--lean", "-o", "lean.py"])
    module = runpy.run_path("lean.py")
    assert module["read"](soap(log(7)).encode())["x"] == [(7, 1)]
    with pytest.raises(module["ParseError"], match="holds no document"):
        module["read"](soap(FAULT).encode())


@pytest.mark.parametrize("xsd", ["log.xsd", None])
def test_a_draft_takes_the_document_alone(xsd):
    sources = [soap(log(1, 2)), log(3)]
    samples = [each.encode() for each in (*sources, soap(FAULT))]
    parser = rowmill.compile(xsd, samples=samples, envelope="Envelope/Body")
    assert tables_of(parser, sources) == {"x": [(1, 1), (2, 2), (3, 3)]}


def test_init_and_load_leave_out_the_business_header():
    Path("in.xml").write_text(
        f"<BizMsg><AppHdr><Fr>me</Fr></AppHdr>{log(1, 2)}</BizMsg>"
    )
    draft = run("init", "--sample", "in.xml", "--envelope", "BizMsg")
    assert 'NODE="log" ENVELOPE="BizMsg"' in draft and "Fr" not in draft
    assert "2 rows in 1 table" in run(
        *["load", "in.xml", "--envelope", "BizMsg", "-o", "out"]
    )
    said = run("init", "--sample", "in.xml", "--envelope", "BizMsg/Body", status=1)
    assert "none of the samples has a document in BizMsg/Body" in said


def test_what_cannot_be_an_envelope_is_refused():
    for attempt in (
        lambda: parser_for("Envelope[1]"),
        lambda: parser_for(xsd=None, root="*"),
        lambda: rowmill.compile("log.xsd", envelope="s:Envelope"),
    ):
        with pytest.raises(rowmill.CompileError, match="bad-envelope"):
            attempt()
