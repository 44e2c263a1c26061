"""`repair`, XML 1.1 and `encoding`, on every engine."""

import gzip
import json
import subprocess
import sys
from math import inf, isnan

import pyarrow.parquet as pq
import pytest

import rowmill
from cases import (
    compiled,
    descriptor,
    element,
    error_of,
    readers,
    saved,
    schema,
    table,
    tables_of,
)
from loads import in_empty_folder, run  # noqa: F401
from rowmill import CompileError
from rowmill.runtime.xml import mending

VALUES = descriptor(
    table("x", 'NODE="x"', 'NAME="v" NODE="v"', 'ATTR="a"'), root='NODE="r"'
)
VERSION_1_1 = '<?xml version="1.1"?>'


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("values"), None, VALUES)


def document(*texts):
    return "<r>" + "".join(f"<x><v>{text}</v></x>\n" for text in texts) + "</r>"


def values(parser, source, **options):
    return [row[0] for row in tables_of(parser, source, **options)["x"]]


def notices_of(parser, text):
    notices = []
    parser.read(text.encode(), repair=True, notices=notices.append)
    return notices


@pytest.mark.parametrize(
    "written, value, counted",
    [
        ("&#4; a&#x1b;&#0;", "\x04 a\x1b\0", "3 control characters"),
        ("a\x0b\x0b\x0b\x0c\0", "a\x0b\x0b\x0b\x0c\0", "5 control characters"),
        ("&#55357;&#56832;&#xd83d;&#xDE00;", "\U0001f600" * 2, "2 surrogate pairs"),
        ("&ccedil;&LT;&NotEqualTilde;", "ç<\u2242\u0338", "3 HTML entities"),
        ("R&D &amp; ?a=1&copy=2;&#;&", "R&D & ?a=1&copy=2;&#;&", "4 bare &"),
        ("a < 5 <3 <=", "a < 5 <3 <=", "3 bare <"),
        ("Ann <ann@example.com> a<b", "Ann <ann@example.com> a<b", "2 bare <"),
    ],
)
def test_a_fault_in_a_text_or_an_attribute_is_mended(parser, written, value, counted):
    for text, row in (
        (document(written), (value, None)),
        (f'<r><x a="{written}"/></r>', (None, value)),
    ):
        assert "--repair" in error_of(parser, text).hint
        assert tables_of(parser, text, repair=True)["x"] == [(*row, 1)]
        assert notices_of(parser, text) == [f"repaired {counted}"]


@pytest.mark.parametrize(
    "text, counted",
    [
        (
            document("1").replace("<x>", '<x p:a="1"><q:b/><q:b/>'),
            "2 undeclared prefixes",
        ),
        (document("1") + "\0\0\r\n\x1a", "3 NULs or Ctrl-Zs after the root"),
        ("<r/>\0" + document("1"), "1 NUL or Ctrl-Z after the root"),
        ("<!DOCTYPE r [<!ELEMENT e EMPTY>>]>" + document("1"), "1 broken DOCTYPE"),
        ('<!DOCTYPE r [<!ENTITY e "x>]>' + document("1"), "1 broken DOCTYPE"),
        ('<!DOCTYPE r SYSTEM "r.dtd"\n' + document("1"), "1 broken DOCTYPE"),
        ("<!doctype r>" + document("1"), "1 broken DOCTYPE"),
        (document("1").replace("<x>", '<x b="<i>i</i>">'), "2 bare <"),
    ],
)
def test_a_fault_in_markup_is_mended(parser, text, counted):
    assert "--repair" in error_of(parser, text).hint
    assert values(parser, text, repair=True) == ["1"]
    assert notices_of(parser, text) == [f"repaired {counted}"]


@pytest.mark.parametrize(
    "text",
    [
        document("&unknown;"),
        document("&#55357; alone"),
        document("&#xFFFE;"),
        document("1")[:-3],
        document("<![CDATA[never closed & cut"),
        document("1</w>"),
        '<r><x/><2nd a="1"/></r>',
        '<r><x a="1"<v>1</v></x></r>',
        '<r><x a="1/><x a=2"/></r>',
        document("1") + "& more",
    ],
)
def test_what_has_no_single_reading_stays_an_error(parser, text):
    assert "--repair" not in error_of(parser, text).hint
    assert "--repair" not in error_of(parser, text, repair=True).hint


def test_an_entity_of_a_broken_doctype_is_not_taken_for_html(parser):
    text = '<!DOCTYPE r [<!ENTITY copy "mine"> oops ]>' + document("&copy;")
    assert "undefined entity &copy;" in error_of(parser, text, repair=True).reason


def test_what_is_legal_is_left_alone(parser, tmp_path):
    own = "\ufdd0\ue004\U000f0004&#xFDD4;~0123456789abcdef01234567041~"
    prolog = (
        """<!DOCTYPE r SYSTEM "a&b<c" [<!-- ' <a --><!ENTITY copy "<i>m]>e</i>">]>"""
    )
    sections = (
        "<![CDATA[&nbsp; & < &#4; <!--]]><!-- <![CDATA[ & --><?p & < ?>&amp;nbsp;"
    )
    text = prolog + document("&copy;&reg;", sections, own, "&#4;")
    dtd = saved(tmp_path, "r.dtd", '<!ENTITY reg "!">')
    assert values(parser, text, repair=True, dtd=dtd) == [
        "m]>e!",
        "&nbsp; & < &#4; <!--&nbsp;",
        own.replace("&#xFDD4;", "\ufdd4"),
        "\x04",
    ]


def test_errors_have_the_files_own_lines_and_text(parser):
    text = "<!DOCTYPE r [\n oops\n]>\n" + document("&#4;\n&NewLine;", "\x04</w>")
    error = error_of(parser, text, repair=True)
    assert error.line == 6 and r"near '<x><v>\x04</w></v></x>'" in error.reason


def test_control_characters_reach_every_kind_of_column(tmp_path):
    columns = (
        'NODE="v" NAME="first" PATTERN="^(.)"',
        'NODE="v" NAME="markup" TYPE="xml"',
        'NODE="l" LIST="true"',
        "NODE=\"l[@k='a']\" NAME='chosen'",
        'ATTR="*"',
    )
    parser = compiled(
        tmp_path, None, descriptor(table("x", 'NODE="x"', *columns), root='NODE="r"')
    )
    record = '<x b="&#1;"><v>\x04<p:i c="&#2;"/>&#5;</v><l k="a">&#6;</l><l>\0</l></x>'
    markup = '<v>&#x4;<p:i xmlns:p="p" c="&#x2;"></p:i>&#x5;</v>'
    row = "\x04", markup, ["\x06", "\0"], "\x06", {"b": "\x01"}
    rows = tables_of(parser, f"<r>{record * 40}</r>", repair=True)["x"]
    assert [each[:-1] for each in rows] == [row] * 40


def test_repaired_input_stays_on_the_lanes(parser):
    record = '<x p:a="1"><v>&#4; R&D &nbsp; a < b</v></x>'
    for engine in ("patterns", "scanner"):
        parser.to_arrow(f"<r>{record * 5000}</r>".encode(), repair=True, engine=engine)
        assert parser.engine_bytes[engine] > 10 * parser.engine_bytes["machine"]


def test_strict_judges_the_characters_themselves(tmp_path):
    short = """<xs:element name="v"><xs:simpleType><xs:restriction base="xs:string">
        <xs:maxLength value="2"/></xs:restriction></xs:simpleType></xs:element>"""
    xsd = schema(element("r", element("x*", short, attributes=["a"])))
    parser = compiled(tmp_path, xsd, VALUES, strict=True)
    assert values(parser, VERSION_1_1 + document("a&#1;", "b")) == ["a\x01", "b"]
    assert values(parser, document("a\x01", "&"), repair=True) == ["a\x01", "&"]
    assert r"'ab\x01'" in error_of(parser, document("ab\x01"), repair=True).reason


def test_xml_1_1_has_control_references_and_more_line_ends(parser):
    texts = "&#x1B;[0m", "a\x85b\r\x85c\u2028d\r\u2028e&#x85;", "<![CDATA[&#1;\x85]]>"
    text = VERSION_1_1 + document(*texts).replace("<x>", '<x xmlns:p=""\x85>')
    wanted = ["\x1b[0m", "a\nb\nc\nd\n\ne\x85", "&#1;\n"]
    after = '<?xml version="1.0"?>' + document("\x85")
    for repair in (False, True):
        found = values(parser, [text + after, after], repair=repair)
        assert found == [*wanted, "\x85", "\x85"]
    assert notices_of(parser, text) == []
    for illegal in ("&#0;", "\x01", "&"):
        assert "--repair" in error_of(parser, VERSION_1_1 + document(illegal)).hint


def test_large_files_that_are_rewritten_are_not_scanned_as_stored(parser, tmp_path):
    plain = document(*["a\x85b"] * 12_000)
    for text, options, value in (
        (VERSION_1_1 + plain, {}, "a\nb"),
        (plain, {"encoding": "latin-1"}, "a\xc2\x85b"),
    ):
        files = [saved(tmp_path, f"{n}.xml", text) for n in range(4)]
        rows = parser.to_arrow(files, threads=2, engine="scanner", **options)["x"]
        assert rows["v"].to_pylist() == [value] * 48_000


@pytest.mark.parametrize(
    "declared, real", [("utf-16", "utf-8"), ("UTF-8", "cp1252"), ("nonsense", "cp850")]
)
def test_the_encoding_option_overrules_a_declaration(parser, declared, real):
    data = (f'<?xml version="1.0" encoding="{declared}"?>' + document("Zoë")).encode(
        real
    )
    assert "--encoding" in error_of(parser, data).hint
    assert values(parser, [data + data, data], encoding=real) == ["Zoë"] * 3


def test_a_byte_order_mark_overrules_the_encoding_option(parser):
    data = document("Zoë").encode("utf-8-sig")
    assert values(parser, data, encoding="cp1252") == ["Zoë"]


def test_an_unknown_encoding_is_refused_before_reading(parser, tmp_path):
    with pytest.raises(ValueError, match="unknown encoding 'base64'"):
        parser.read("missing.xml", encoding="base64")
    with pytest.raises(CompileError, match="unknown encoding"):
        compiled(tmp_path, None, VALUES, encoding="utf-9")


def survivors(parser, source):
    """The values and the rejects, once every engine has agreed on them."""
    found = []
    for read in readers(parser):
        for size in (None, 7, 300):
            rejects = []
            rows = read(source, repair=True, rejects=rejects.append, block_size=size)
            found.append(([row[0] for row in rows.get("x", ())], rejects))
    assert all(each == found[0] for each in found), found
    return found[0]


@pytest.mark.parametrize(
    "record",
    [
        b"<x><v>2</w></x>",
        b"<x><v>2</x>",
        b"<x><v>2</v>",
        b"<x><v>2</v></y>",
        b"<x a=2><v>2</v></x>",
        b'<x a="2" a="2"/>',
        b'<x a="2/>',
        b'<x a="&unknown;"/>',
        b"<x <v>2</v></x>",
        b"<x><v>\x04\xff</v></x>",
        b"<x><a:b:c/></x>",
        b"<x><v>&#55357;<![CDATA[</x><x>]]></v><x></x></x>",
        b"<x><v><![CDATA[2</v></x>",
    ],
)
def test_what_cannot_be_mended_costs_its_record(parser, record):
    good = b"<x><v>1</v></x>"
    lines = [b"<r>", good, record, good, record, good, b"</r>"]
    found, rejects = survivors(parser, b"\n".join(lines))
    text = record.decode(errors="backslashreplace")
    assert found == ["1"] * 3
    assert [each.record for each in rejects] == [text, text]
    assert [each.line for each in rejects] == [3, 5]


@pytest.mark.parametrize("prolog", ["", '<?xml version="1.0"?>'])
@pytest.mark.parametrize(
    "bad", ["<r><x><v>2</v></x><y></z></r>", "<r a=1><x><v>2</v></x></r>"]
)
def test_a_fault_outside_records_costs_its_document_in_a_run(parser, prolog, bad):
    parts = [bad, "<r><x><v>1</v></x></r>", bad, "<r><x><v>3</v></x></r>", bad]
    text = "\n".join(prolog + part for part in parts)
    found, rejects = survivors(parser, text.encode())
    assert found == ["1", "3"]
    assert [(r.line, r.record) for r in rejects] == [
        (n, prolog + bad) for n in (1, 3, 5)
    ]


def test_a_document_that_is_cut_short_in_a_run_is_set_aside(parser):
    whole = '<?xml version="1.0"?>' + document("1", "2")
    found, rejects = survivors(parser, (whole[:-13] + whole + whole[:-13]).encode())
    assert (found, [each.record for each in rejects]) == (["1", "2"], [whole[:-13]] * 2)


@pytest.mark.parametrize("ending", ["", "<x><v>3", "<y></z></r>"])
def test_a_lone_document_with_a_fault_outside_records_is_rejected_whole(parser, ending):
    found, rejects = survivors(parser, f"<r><x><v>1</v></x>{ending}".encode())
    assert (found, [each.record for each in rejects]) == ([], [None])


def test_bytes_that_cannot_be_decoded_cost_the_file(parser):
    one = b'<?xml version="1.0" encoding="cp1252"?><r><x><v>%b</v></x></r>'
    found, rejects = survivors(parser, one % b"1" + one % b"\x81" + one % b"3")
    assert (found, [each.record for each in rejects]) == ([], [None])


def test_a_fault_in_a_run_of_siblings_costs_that_run(tmp_path):
    load = descriptor(table("x", 'UNIT="2"', 'NODE="v"', 'NODE="w"'), root="")
    xsd = schema(element("r", "v", "w"))
    xsd = xsd.replace("<xs:sequence>", '<xs:sequence maxOccurs="unbounded">')
    parser = compiled(tmp_path, xsd, load)
    text = b"<r><v>1</v><w/><v>2</v><w a=1>x</w><v>3</u></v><w/><v>4</v><w/></r>"
    found, rejects = survivors(parser, text)
    assert found == ["1", "4"]
    assert [r.record for r in rejects] == ["<v>2</v><w a=1>x</w>", "<v>3</u></v><w/>"]


def test_a_load_drafts_from_what_follows_a_malformed_record(tmp_path):
    records = (
        "<x><n>1</n></x><x><n>2</m></x><x a=1><n/></x><x><n>3</n><p:t>&#4;</p:t></x>"
    )
    saved(tmp_path, "a.xml", f"<r>{records}</r>")
    said = run(
        *["load", "a.xml", "-o", "out", "--repair", "--rejects", "bad.jsonl"], status=3
    )
    assert "repaired 1 control character, 1 undeclared prefix" in said
    assert "4 records read = 2 loaded + 2 rejected" in said
    rows = pq.read_table("out/x.parquet", columns=["n", "t"]).to_pydict()
    assert rows == {"n": [1, 3], "t": [None, "\x04"]}


def test_init_preview_and_a_generated_module_repair(tmp_path):
    saved(tmp_path, "a.xml", document("R&D ë", "&#4;").encode("cp1252"))
    options = ["--repair", "--encoding", "cp1252"]
    assert "repaired 1 control" in run("preview", "a.xml", *options)
    run("init", "--sample", "a.xml", "-o", "d.xml", *options)
    run("generate", "-d", "d.xml", "-o", "parser.py")
    command = [sys.executable, "-I", "parser.py", "a.xml", "-o", "out", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "repaired 1 control character, 1 bare &" in done.stderr
    written = (tmp_path / "out" / "x.csv").read_text("utf-8")
    assert "R&D ë" in written and "\x04" in written


def loaded_json(tmp_path, text, *options, status=0):
    saved(tmp_path, "a.json", text)
    said = run("load", "a.json", "-o", "out", *options, status=status)
    return said, [pq.read_table(f).to_pydict() for f in tmp_path.glob("out/*.parquet")]


def test_json_with_nan_and_control_characters(tmp_path):
    doubles = [0.1 + 0.2, inf, -inf, inf - inf]
    rows = [{"a": a, "long": 10**19 + 1 if a < 1 else a, "s": "x"} for a in doubles]
    text = json.dumps(rows).replace('"x"', '"x\ty"') + "\0\0"
    assert "--repair" in loaded_json(tmp_path, text, status=1)[0]
    said, (found,) = loaded_json(tmp_path, text, "--repair")
    assert "4 control characters, 2 NULs or Ctrl-Zs after the root, 5 NaNs" in said
    assert found["a"][:3] == doubles[:3] and isnan(found["a"][3])
    assert found["long"][:2] == [str(10**19 + 1), "INF"]  # no double holds the first
    assert found["s"] == ["x\ty"] * 4


@pytest.mark.parametrize(
    "bad", ['{"a": 2,}', '{"a": [2 "]"], "b": {}}', '{"a": "\\x}"}']
)
def test_a_malformed_item_of_a_json_array_costs_only_itself(tmp_path, bad):
    text = f'[{{"n": 1}}, {bad}, {{"n": 3}}]'
    options = "--repair", "--rejects", "bad.jsonl"
    _, tables = loaded_json(tmp_path, text, *options, status=3)
    assert [found["n"] for found in tables if "n" in found] == [[1, 3]]
    assert json.loads((tmp_path / "bad.jsonl").read_text())["record"] == bad


def test_json_in_a_named_encoding(tmp_path):
    data = '[{"a": "Zoë"}]'.encode("cp1252")
    assert "--encoding" in loaded_json(tmp_path, data, status=1)[0]
    assert loaded_json(tmp_path, data, "--encoding", "cp1252")[1][0]["a"] == ["Zoë"]


def test_ofx_is_read_in_its_charset_unless_the_option_names_another(tmp_path):
    header = "OFXHEADER:100\nENCODING:USASCII\nCHARSET:1252\n\n"
    text = header + "<OFX><STMTTRN><FITID>1<NAME>Müller</STMTTRN></OFX>"
    parser = rowmill.compile(samples=saved(tmp_path, "a.ofx", text.encode("cp1252")))
    for data, encoding in (text.encode("cp1252"), None), (text.encode(), "utf-8"):
        assert "'Müller'" in str(parser.read(data, encoding=encoding))


@pytest.mark.parametrize("engine", ["machine", "patterns"])
@pytest.mark.parametrize("block_size", [150, None])
def test_a_last_document_that_is_cut_short_gives_no_rows(parser, engine, block_size):
    cut = document(*"a" * 50_000).replace("</r>", '<x a="8')
    data, rejects = (document("whole") + cut).encode(), []
    options = {"engine": engine, "block_size": block_size, "rejects": rejects.append}
    assert parser.read(data, repair=True, **options)["x"] == [("whole", None, 1)]
    assert len(rejects) == 1


@pytest.mark.parametrize("in_document", [False, True])
def test_an_entity_that_a_parameter_entity_names_keeps_its_value(
    parser, tmp_path, in_document
):
    name, declaration = '<!ENTITY % n "euro">', '<!ENTITY %n; "E">'
    dtd = saved(tmp_path, "a.dtd", name * (not in_document) + declaration)
    doctype = f'<!DOCTYPE r SYSTEM "a.dtd" [{name}]>' * in_document
    assert values(parser, doctype + document("&euro;"), dtd=dtd, repair=True) == ["E"]


def test_bytes_that_were_read_ahead_are_not_one_long_value(parser, monkeypatch):
    limits = rowmill.Limits(value=100_000)
    # The mender's own limit never goes below the default.
    monkeypatch.setattr(mending, "Limits", lambda: limits)
    data = document(*range(30_000), "R&D", *range(30_000)).encode()
    options = {"limits": limits, "block_size": 1 << 16, "notices": [].append}
    tables = parser.to_arrow(data, 4, engine="scanner", repair=True, **options)
    assert tables["x"]["v"].to_pylist()[29_999:30_002] == ["29999", "R&D", "0"]


def test_a_failure_in_reading_ahead_does_not_hide_an_earlier_fault(parser):
    texts = [*range(20_000), "&none;", *range(8_000)]
    data = gzip.compress(document(*texts).encode())[:-100]
    with pytest.raises(rowmill.ParseError, match=":20001: .* undefined entity &none;"):
        parser.to_arrow(data, 2, engine="scanner", repair=True, block_size=1 << 16)
    data = gzip.compress(document(*texts).replace("&none;", "R&D").encode())[:-100]
    with pytest.raises(rowmill.ParseError, match="truncated"):
        parser.to_arrow(data, 2, engine="scanner", repair=True, block_size=1 << 16)


def test_what_looks_like_a_comment_in_cdata_does_not_hide_a_broken_tag(parser):
    records = "<x><v><![CDATA[<!--]]></v></x><x a=1><v>bad</v></x><x><v>good</v></x>"
    rejects = []
    rows = parser.read(
        f"<r>{records}</r>".encode(), repair=True, rejects=rejects.append
    )
    assert [row[0] for row in rows["x"]] == ["<!--", "good"] and len(rejects) == 1
