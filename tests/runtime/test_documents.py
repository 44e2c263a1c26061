"""Documents as people have them: DOCTYPEs, several in a file, limits, bad records."""

import pytest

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
from rowmill import Limits, ParseError

DECLARATION = '<?xml version="1.0" encoding="{}"?>\n'


@pytest.fixture
def parser(tmp_path):
    xsd = schema(
        element("log", element("x*", "n:int?", element("y*", "t"), attributes=["a"]))
    )
    children = table("y", 'NODE="y"', 'NODE="t"')
    return compiled(
        tmp_path,
        xsd,
        descriptor(table("x", 'NODE="x"', 'ATTR="a"', 'NODE="n"', children=children)),
    )


def test_a_doctype_gives_entities_and_defaults(parser):
    source = """<!DOCTYPE log SYSTEM "nowhere.dtd" [
    <!ENTITY co "Salt &#38;amp; Co"> <!ENTITY row "<x><n>2</n></x>">
    <!ATTLIST x a CDATA "by &co;">]>
    <log><x a="&co;"/>&row;<x/></log>"""
    assert tables_of(parser, source)["x"] == [
        ("Salt & Co", None, 1),
        ("by Salt & Co", 2, 2),
        ("by Salt & Co", None, 3),
    ]
    assert error_of(parser, source.replace("<x/>", "\n<x><n>?</n></x>")).line == 5


def test_only_a_dtd_that_is_given_is_read(parser, tmp_path):
    dtd = saved(tmp_path, "names.dtd", '<!ENTITY uuml "&#252;">')
    body = '<log><x a="M&uuml;ller"/></log>'
    for source in (body, f'<!DOCTYPE log SYSTEM "{dtd}">{body}'):
        assert "&uuml;" in error_of(parser, source).reason
        assert tables_of(parser, source, dtd=dtd)["x"] == [("Müller", None, 1)]


def test_an_external_entity_is_an_error_not_a_gap(parser, tmp_path):
    other = saved(tmp_path, "other.txt", "7")
    source = (
        f'<!DOCTYPE log [<!ENTITY e SYSTEM "{other}">]><log><x><n>&e;</n></x></log>'
    )
    assert "&e;" in error_of(parser, source).reason


def test_documents_one_after_another_keep_their_lines(parser):
    one = DECLARATION.format("UTF-8") + '<log><x a="1"/></log>\n<!-- end -->\n'
    assert len(tables_of(parser, f"{one}\ufeff{one}<log><x/></log>")["x"]) == 3
    assert error_of(parser, f"{one}{one}<log><x><n>?</n></x></log>").line == 7
    latin = DECLARATION.format("ISO-8859-1") + "<log/>"
    assert "ISO-8859-1" in error_of(parser, one + latin).reason


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "no XML"),
        (b"<log><x a='1'/>", "cut short"),
        (b"<log><x a='salt & co'/></log>", "&amp;"),
        (b"<log><x a='caf\xe9 au lait'/></log>", "0xE9 is not UTF-8"),
        (b"<log><x><z>\x0b</z></x></log>", "U+000B"),
        (b"<log><x><p:z/></x></log>", "xmlns:p"),
        (b"<log/>trailing", "malformed"),
    ],
)
def test_malformed_documents_get_their_cause(parser, source, cause):
    assert cause in error_of(parser, source).reason


def test_limits_refuse_and_can_be_raised(parser):
    deep = "<log><x>" + "<z>" * 30 + "</z>" * 30 + "</x></log>"
    assert "--max-depth" in error_of(parser, deep, limits=Limits(depth=31)).reason
    assert len(tables_of(parser, deep, limits=Limits(depth=32))["x"]) == 1
    long = f"<log><x><y><t>{'a' * 5000}</t></y></x></log>"
    assert (
        "--max-value-bytes" in error_of(parser, long, limits=Limits(value=999)).reason
    )
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    swollen = f'<!DOCTYPE log [<!ENTITY e0 "lol">{entities}]><log><x a="&e9;"/></log>'
    for read in readers(parser):
        with pytest.raises(ParseError, match="--max-entity-bytes"):
            read(swollen.encode())


def rejecting(parser, sources, **options):
    results = []
    for read in readers(parser):
        for size in (None, 100):
            rejects = []
            tables = read(
                [s.encode() for s in sources],
                rejects=rejects.append,
                block_size=size,
                **options,
            )
            results.append(
                (tables, [(each.line, each.path, each.record) for each in rejects])
            )
    assert all(result == results[0] for result in results), results
    return results[0]


GOOD = "<x><n>1</n><y><t>kept</t></y></x>"
BAD_VALUE = "<x><y><t>gone</t></y><n>one</n></x>"
BAD_SHAPE = "<x><y><t>gone</t><t>too</t></y></x>"


def test_a_bad_record_goes_whole_and_keys_stay_dense(parser):
    source = "\n".join(["<log>", GOOD, BAD_VALUE, BAD_SHAPE, GOOD, "</log>"])
    tables, rejects = rejecting(parser, [source])
    assert tables == {
        "x": [(None, 1, 1), (None, 1, 2)],
        "y": [("kept", 1, 1), ("kept", 2, 2)],
    }
    assert rejects == [(3, "/log/x/n", BAD_VALUE), (4, "/log/x/y/t", BAD_SHAPE)]


def test_a_malformed_file_takes_back_the_rows_it_gave(parser):
    sound, cut = f"<log>{GOOD}</log>", f"<log>{GOOD * 20}{BAD_VALUE}{GOOD * 20}\n"
    tables, rejects = rejecting(parser, [sound, cut, "<other/>", sound])
    assert tables["y"] == [("kept", 1, 1), ("kept", 2, 2)]
    assert rejects == [(2, "/log", None), (1, "/other", None)]


def test_reject_files_makes_every_fault_the_files(parser):
    sources = [f"<log>{GOOD * 9}{BAD_VALUE}</log>", f"<log>{GOOD}</log>"]
    tables, rejects = rejecting(parser, sources, reject_files=True)
    assert tables == {"x": [(None, 1, 1)], "y": [("kept", 1, 1)]}
    assert rejects == [(1, "/log/x/n", None)]


ORDINARY = (
    "<x xmlns:p='urn:p' a = 'it&apos;s&#x20AC;'\r\n><!-- c --><n>1</n><u v=\"w\"><w/>é</u>"
    "<y><t><![CDATA[<]]>&amp;</t></y ></x>"
)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("engine", ["scanner", "patterns"])
def test_lanes_take_ordinary_xml_and_resume_after_what_they_decline(
    parser, engine, threads
):
    record = ORDINARY.replace("</y >", "</y>") if engine == "patterns" else ORDINARY
    source = f"<log>{(record * 500 + '<x><?odd?></x>') * 20}</log>".encode()
    tables = parser.to_arrow(source, threads, engine=engine, block_size=1 << 16)
    assert parser.engine_bytes[engine] > 0.98 * len(source)
    assert tables["x"]["a"].to_pylist() == (["it's€"] * 500 + [None]) * 20
    assert tables["y"].to_pylist()[-1] == {"t": "<&", "ID": 10_000, "PARENT_ID": 10_019}


def test_files_that_are_scanned_ahead_give_the_same_rows(parser):
    def document(number, records, encoding="UTF-8"):
        body = "".join(
            f'<x a="é{number}"><n>{n}</n><y><t>t</t></y></x>' for n in range(records)
        )
        return f"{DECLARATION.format(encoding)}<log>{body}</log>".encode(encoding)

    sources = [document(n, 4000 if n < 6 else 16_000) for n in range(12)]
    sources[4] = b"\xef\xbb\xbf" + sources[4]
    sources[8:8] = [document(20, 16_000, "ISO-8859-1"), document(21, 1)]
    expected = parser.to_arrow(sources, 1, engine="patterns")
    assert parser.to_arrow(sources, 3, engine="scanner") == expected
    sources[-1] = sources[-1].replace(b">15999<", b">?<")
    with pytest.raises(ParseError, match="2: /log/x/n: '\\?'"):
        parser.to_arrow(sources, 3, engine="scanner")


def test_many_small_files_keep_their_own_names_and_lines(parser, tmp_path):
    def files(*odd):
        texts = [f"{DECLARATION.format('UTF-8')}<log>\r\n{GOOD}</log>\r"] * 70
        texts[50 : 50 + len(odd)] = odd
        return [saved(tmp_path, f"{n}.xml", text) for n, text in enumerate(texts)]

    assert tables_of(parser, files("<log><?declined?><x/></log>"))["y"][-1] == (
        "kept",
        69,
        70,
    )
    error = error_of(
        parser, files(f"\n<log>\n{BAD_VALUE}</log>", f"<log>{BAD_VALUE}</log>")
    )
    assert (error.source, error.line) == (str(tmp_path / "50.xml"), 3)
    for halves in (
        ("<log><log></log>", "<log></log></log>"),
        ("<log><!--</log>", "<log>--></log>"),
    ):
        assert error_of(parser, files(*halves)).source == str(tmp_path / "50.xml")


def test_the_scanner_takes_a_dtds_letters_and_leaves_it_its_tokens(tmp_path):
    columns = (
        'ATTR="a"',
        'ATTR="k"',
        'NODE="t"',
        'NODE="m" TYPE="xml"',
        'NODE="n" TYPE="integer"',
    )
    parser = compiled(tmp_path, None, descriptor(table("x", 'NODE="x"', *columns)))
    doctype = '<!DOCTYPE log [<!ENTITY uuml "&#252;"><!ATTLIST x k NMTOKENS #IMPLIED>]>'
    usual, odd = (
        '<x a="&uuml;"><t>M&uuml;l</t></x>' * 900,
        '<x k=" a  b "/><x><m>&uuml;</m></x>',
    )
    source = f"{doctype}<log>{usual}{odd}</log>"
    assert tables_of(parser, source)["x"][-3:] == [
        ("ü", None, "Mül", None, None, 900),
        (None, "a b", None, None, None, 901),
        (None, None, None, "<m>ü</m>", None, 902),
    ]
    assert parser.engine_bytes["scanner"] > 0.95 * len(source)
    assert error_of(parser, f"{doctype}<log>\n<x><n>&uuml;</n></x></log>").line == 2


@pytest.mark.parametrize(
    "wrong",
    [b"\x0b", b"\xc3", b"\xa9", b"\xed\xa0\x80", b"\xef\xbf\xbe", b"\xf0\x9f\x98"],
)
def test_the_scanner_finds_a_forbidden_character_at_any_offset(parser, wrong):
    for before in [*range(470, 540), *range(1000, 1030)]:
        text = b"a" * before + wrong + b"z" * 600
        with pytest.raises(ParseError):
            parser.to_arrow(b"<log><x><u>%s</u></x></log>" % text, 1, engine="scanner")


def test_a_wide_table_has_nulls_and_defaults_for_what_no_row_has(tmp_path):
    columns = [f'NODE="c{n}"' for n in range(30)]
    columns += ['NODE="d" TYPE="integer" DEFAULT="7"', 'NODE="n" TYPE="integer"']
    parser = compiled(tmp_path, None, descriptor(table("x", 'NODE="x"', *columns)))
    tables = parser.read(b"<log><x/><x><c0>a</c0></x></log>", engine="machine")
    assert tables["x"] == [(*[None] * 30, 7, None, 1), ("a", *[None] * 29, 7, None, 2)]


def test_text_around_unmapped_elements_is_in_no_column(parser):
    record = "<x>a<u>b<w>c</w></u>d<y>e<t>kept</t>f</y>g</x>"
    source = f"<log>{record * 7000}</log>".encode()  # longer than one parser's life
    rows = parser.read(source, engine="machine", block_size=1000)["y"]
    assert [row.t for row in rows] == ["kept"] * 7000


def test_the_limit_on_a_value_counts_each_text_apart(parser):
    record = f"<x><y><t>{'a<!---->' * 900}</t></y></x>"
    for source in (f"<log>{record * 5}</log>", f"<log>{record}</log>" * 5):
        text = source.encode()
        options = {"engine": "machine", "block_size": 100}
        assert len(parser.read(text, limits=Limits(value=900), **options)["y"]) == 5
        with pytest.raises(ParseError, match="--max-value-bytes"):
            parser.read(text, limits=Limits(value=899), **options)
