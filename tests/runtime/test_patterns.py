"""Regular documents, for which the patterns lane has a quick form each, and their damage."""

import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from xml.parsers import expat

import pytest

from cases import XSI, compiled, descriptor, element, error_of, schema, table, tables_of
from random_cases.cases import seeds
from random_cases.engines import MACHINE, Refusal, Way, assert_same, outcome

TEXTS = ("plain", "", "a &amp; b", "&lt;i&gt; &#233;&#10;", "é東", "<![CDATA[<&]]>")
SPARSE = [f"rare{n}" for n in range(12)]
INSERTS = (
    *("&#97;", "&#32;", "&gt;", "&quot;", "&#47;", "&amp;", "&", "&nope;", "&#0;"),
    *("<!--c-->", "<![CDATA[]]>", "<?p?>", "]]>", "<", ">", '"', "\r", "\t", "\x10"),
    *("<line><n>1</n></line>", "<a>1</a>", "<b/>", "<rare3/>", "</r>", "<r>"),
)


def leaf(rng, name):
    return f"<{name}>{rng.choice(TEXTS)}</{name}>"


def number(rng, name):
    return f"<{name}>{rng.randrange(99)}</{name}>"


def nested(rng):
    def lines():
        count = rng.randrange(6)
        return f"|<line>|{number(rng, 'n')}|{leaf(rng, 'b')}|</line>" * count

    orders = (
        f'|<order k="{n}&lt;">{lines()}|</order>' for n in range(rng.randrange(4))
    )
    return f"|<r>|{number(rng, 'a')}{''.join(orders)}|</r>"


def one_name_twice(rng):
    lines = f"|<line>|{number(rng, 'n')}|</line>" * rng.randrange(5)
    return f"|<r>|<order>{lines}|</order>{lines}|</r>"


def shuffled(rng):
    children = [number(rng, "a"), leaf(rng, "b"), leaf(rng, "c"), "<x/>", "<x/>"]
    return f"|<r>|{'|'.join(rng.sample(children, rng.randint(1, 5)))}|</r>"


def sparse(rng):
    rare = "".join(f"|{leaf(rng, name)}" for name in SPARSE if rng.random() < 0.15)
    return f"|<r>|{number(rng, 'a')}{rare}|{leaf(rng, 'b')}|</r>"


def two_names(rng):
    name = rng.choice("rs")
    return f"|<{name}>|{number(rng, 'a')}|{leaf(rng, 'b')}|</{name}>"


def gathered(rng):
    values = ('"1"', "'a \"b\"'", '"&lt;&#10;é\\"', '"x\ny"', '""')
    names = rng.sample(["k", "m", "xml:lang", "xsi:o"], rng.randrange(4))
    attributes = "".join(f" {name}={rng.choice(values)}" for name in names)
    return f"|<r{attributes}>{f'|<b{attributes}/>' * rng.randrange(2)}|</r>"


def unmapped_attributes(rng):
    tags = ('<x k="1" m="&lt;"/>', "<x k='>'>y</x>", "<x/>", '<x xmlns="u" m="2"/>')
    unmapped = "|".join(rng.choices(tags, k=rng.randrange(4)))
    return f"|<r>|{number(rng, 'a')}|{unmapped}|{leaf(rng, 'b')}|</r>"


def unit(rng):
    return f"|{number(rng, 'a')}" + f"|{leaf(rng, 'b')}" * rng.randrange(2) + "|<c/>"


def unit_with_any_start(rng):
    return f"|{number(rng, 'a')}|{leaf(rng, 'b')}" * rng.randrange(2) + "|<c/>"


A, B = 'NODE="a" TYPE="integer"', 'NODE="b"'
LINES = table("lines", 'NODE="line"', 'NODE="n" TYPE="integer"', B)
ORDERS = table("orders", 'NODE="order"', 'ATTR="k"', children=LINES)
UNIT_SCHEMA = schema(element("log", "a:int", "b?", "c")).replace(
    "<xs:sequence>", '<xs:sequence maxOccurs="unbounded">'
)
LOADS = {
    nested: (None, table("r", 'NODE="r"', A, children=ORDERS)),
    one_name_twice: (
        None,
        table("r", 'NODE="r"', 'NODE="line/n" LIST="true"', children=ORDERS),
    ),
    shuffled: (None, table("r", 'NODE="r"', A, B, 'NODE="c" TYPE="xml"')),
    sparse: (None, table("r", 'NODE="r"', A, B)),
    unmapped_attributes: (None, table("r", 'NODE="r"', A, B)),
    two_names: (None, table("r", 'NODE="r"', A, B) + table("s", 'NODE="s"', B)),
    gathered: (
        None,
        table(
            "r",
            'NODE="r"',
            'ATTR="k"',
            'NAME="own" ATTR="*"',
            'NAME="its" NODE="b" ATTR="*"',
        ),
    ),
    unit: (UNIT_SCHEMA, table("r", 'UNIT="2"', A, B)),
    unit_with_any_start: (None, table("r", 'UNIT="2"', A, B, 'NODE="c"')),
}
LAYOUTS = ("", "\n  ", "\r\n\t", " <!-- c -->\n")
FORMS = [(record, False) for record in LOADS] + [(unit, True)]


def parser_for(folder, record, strict):
    xsd, tables = LOADS[record]
    return compiled(folder, xsd, descriptor(tables), strict=strict)


def document(rng, record, layout, count):
    body = "".join(record(rng) for _ in range(count))
    return f"<log {XSI}>{body}|</log>".replace("|", layout)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("record", "strict"), FORMS)
def test_patterns_take_nearly_all_of_a_regular_document(
    record, strict, layout, tmp_path
):
    parser = parser_for(tmp_path, record, strict)
    source = document(random.Random(1), record, layout, 12_000).encode()
    tables = parser.to_arrow(source, engine="patterns")
    assert parser.engine_bytes["patterns"] > 0.97 * len(source)
    assert len(tables["r"]) > 5_000
    assert tables == parser.to_arrow(source, engine="machine")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("record", "strict"), FORMS)
def test_bad_values_in_long_takes_are_placed(record, strict, layout, tmp_path):
    parser, rng = parser_for(tmp_path, record, strict), random.Random(2)
    text = document(rng, record, layout, 600)
    text = re.sub("<[an]>", lambda tag: tag[0] + "x" * (rng.random() < 0.03), text)

    def read(engine):
        rejects = []
        tables = parser.read(text.encode(), engine=engine, rejects=rejects.append)
        return tables, rejects

    assert read("patterns") == read("machine")


def damaged(rng, text):
    tokens = re.findall(r"<[^<]*", text)
    place = rng.randrange(len(tokens) // 2, len(tokens))
    token, cut = tokens[place], rng.randint(0, len(tokens[place]))
    tokens[place] = rng.choice(
        (
            token[:cut] + rng.choice(INSERTS) + token[cut:],
            token + rng.choice(INSERTS),
            token[:cut]
            + "".join(f"&#{ord(c)};" for c in token[cut:][:1])
            + token[cut + 1 :],
            token + "".join(rng.choice((tokens[place + 1 :], tokens[1:]))[:2]),
            "",
        )
    )
    return "".join(tokens)


@pytest.mark.parametrize("seed", seeds(40))
def test_patterns_agree_with_the_machine_on_one_odd_place(seed, tmp_path):
    rng, (record, strict) = random.Random(seed), FORMS[seed % len(FORMS)]
    parser = parser_for(tmp_path, record, strict)
    sound = document(rng, record, rng.choice(LAYOUTS), 40)
    for text in (sound, *(damaged(rng, sound) for _ in range(30))):
        # As one document, as one too large to take whole, and among others.
        source, size = rng.choice(
            (([text], None), ([text], 1500), ([sound, text] * 2, None))
        )
        source = [each.encode() for each in source]
        got = outcome(parser, source, Way("read", "patterns", size))
        wanted = outcome(parser, source, MACHINE)
        # Stray text may be refused before the malformed XML after it is seen.
        if not (strict and size and type(got) is type(wanted) is Refusal):
            assert_same(got, wanted, text)


@pytest.mark.parametrize(
    "text", ["<![CDATA[]]]]><![CDATA[>]]>", "]]<!--c-->>", "&#93;]>"]
)
def test_an_xml_column_holds_the_end_of_a_cdata_section(text, tmp_path):
    load = descriptor(table("r", 'NODE="r"', 'NODE="c" TYPE="xml"'))
    source = f"<log>{f'<r><c>{text}</c></r>' * 50}</log>"
    rows = tables_of(compiled(tmp_path, None, load), source)["r"]
    assert [markup for markup, _ in rows] == ["<c>]]&gt;</c>"] * 50


def test_a_namesake_in_another_namespace_starts_no_record(tmp_path):
    parser = compiled(tmp_path, None, descriptor(table("r", 'UNIT="2"', B, 'NODE="c"')))
    usual = "<a/><b>1</b><c>2</c><a/><b>1</b>" * 3000
    source = f'<log>{usual}<a/><b>3</b><a xmlns="other"/><c>4</c></log>'
    assert tables_of(parser, source)["r"][6000:] == [("3", "4", 6001)]


def test_a_stray_bracket_is_quoted_and_not_the_space_before_it(tmp_path):
    source = "<log>\n<a>1</a><c/>\n><a>2</a><c/></log>"
    error = error_of(parser_for(tmp_path, unit, strict=True), source)
    assert "the text '>' is not allowed" in error.reason


@pytest.mark.parametrize(
    "record",
    [
        '<r xmlns:p{0}="u"><a>{0}</a></r>',
        '<p{0}:r xmlns:p{0}="u"><a>{0}</a></p{0}:r>',
        '<r u{0}=""><a>{0}</a></r>',
        "<r><a>{0}</a><u{0}/></r>",
    ],
)
def test_patterns_do_not_grow_with_ever_new_spellings(record, tmp_path):
    parser = compiled(tmp_path, None, descriptor(table("r", 'NODE="r"', A)))
    source = f"<log>{''.join(map(record.format, range(4000)))}</log>".encode()
    tables = parser.to_arrow(source, engine="patterns")
    assert tables["r"]["a"].to_pylist() == list(range(4000))
    assert parser.engine_bytes["patterns"] < len(source) / 4


@pytest.mark.parametrize("record", [nested, shuffled, sparse])
def test_rows_begun_on_one_thread_can_be_read_on_others(record, tmp_path, request):
    parser, rng = parser_for(tmp_path, record, strict=False), random.Random(3)
    sources = [document(rng, record, layout, 300).encode() for layout in LAYOUTS * 2]
    begun = [parser.rows(source, engine="patterns") for source in sources]
    request.addfinalizer(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(set, begun))
    assert found == [set(parser.rows(source, engine="machine")) for source in sources]


SOUND = '<log>\n<r><a>1</a><order k="é"><line><n>2</n><b>x</b></line></order></r></log>'
PATTERNS = Way("read", "patterns", None)


@pytest.fixture
def taught(tmp_path):
    """A parser whose patterns match SOUND whole."""
    parser = parser_for(tmp_path, nested, strict=False)
    parser.read(SOUND.encode(), engine="patterns")
    return parser


def test_a_known_kind_of_document_is_read_without_opening_an_input(
    taught, tmp_path, monkeypatch
):
    data = f'\ufeff<?xml version="1.0"?>\n{SOUND}\n'.encode()
    (path := tmp_path / "one.xml").write_bytes(data)
    wanted = taught.read(data, engine="machine")
    monkeypatch.setattr(expat, "ParserCreate", None)
    monkeypatch.setattr("rowmill.runtime.full_program.inputs", None)
    assert taught.read(data) == taught.read(path) == wanted
    assert wanted["lines"] == [(2, "x", 1, 1)]


@pytest.mark.parametrize(
    "text",
    [
        SOUND + SOUND,
        SOUND + "x",
        SOUND + "<![CDATA[ ]]>",
        SOUND + "<![CDATA[</log>",
        SOUND + "<!-- </log>",
        SOUND + "\1</log>",
        SOUND + "&#32;",
        SOUND + "</log>",
        SOUND[:-1],
        SOUND.replace(">2<", ">two<"),
        "<![CDATA[]]>" + SOUND,
        "<!-- a -- b -->" + SOUND,
        '<?xml version="1.0" encoding="ISO-8859-1"?>' + SOUND,
        '<!DOCTYPE log [<!ATTLIST order k NMTOKEN "">]>' + SOUND.replace("é", " é"),
    ],
)
def test_what_stands_around_the_root_counts(taught, text):
    source = text.encode()
    assert_same(
        outcome(taught, source, PATTERNS), outcome(taught, source, MACHINE), text
    )


@pytest.mark.parametrize("record", LOADS)
def test_documents_that_differ_from_call_to_call(record, tmp_path):
    parser, rng = parser_for(tmp_path, record, strict=False), random.Random(4)
    for _ in range(40):
        sound = document(rng, record, "\n ", rng.randint(2, 6))
        for text in (sound, damaged(rng, sound)):
            source = text.encode()
            got = outcome(parser, source, PATTERNS)
            assert_same(got, outcome(parser, source, MACHINE), text)


def with_rare_leaves(names):
    return "".join(f"<r><a>1</a><{n}>x</{n}><b>y</b></r>" for n in names)


def test_unmapped_leaves_of_ever_new_names_need_no_learning(tmp_path):
    parser = parser_for(tmp_path, sparse, strict=False)
    source = f"<log>{with_rare_leaves(f'u{n}' for n in range(6000))}</log>".encode()
    tables = parser.to_arrow(source, engine="patterns")
    assert parser.engine_bytes["patterns"] > 0.97 * len(source)
    assert tables == parser.to_arrow(source, engine="machine")


@pytest.mark.parametrize(
    "leaf",
    ["<c>1</c>", "<a>2</a>", "<r>2</r>", "<u>2</uu>", "<p:u>2</p:u>", "<1u>2</1u>"],
)
def test_only_an_unmapped_well_formed_leaf_is_passed_over(leaf, tmp_path):
    load = descriptor(table("r", 'NODE="r"', A, B, 'NODE="c"'))
    usual = with_rare_leaves(SPARSE * 100)
    source = f"<log>{usual}<r><a>1</a>{leaf}<b>y</b></r>{usual}</log>".encode()
    parser = compiled(tmp_path, None, load)
    got = outcome(parser, source, Way("read", "patterns", 8000))
    assert_same(got, outcome(parser, source, MACHINE), leaf)


def test_patterns_follow_a_document_from_mixed_names_to_one_and_back(tmp_path):
    parser, rng = parser_for(tmp_path, two_names, strict=False), random.Random(5)
    mixed = "".join(two_names(rng) for _ in range(4000))
    alike = "".join(f"|<r>{number(rng, 'a')}</r>" for _ in range(30_000))
    source = f"<log>{mixed}{alike}{mixed}</log>".replace("|", "\n").encode()
    tables = parser.to_arrow(source, engine="patterns")
    assert parser.engine_bytes["patterns"] > 0.97 * len(source)
    assert tables == parser.to_arrow(source, engine="machine")
