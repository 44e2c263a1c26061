"""Text records: the same rows wherever a read ends, and errors that say where."""

import csv
import io
import random
import re
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

import rowmill
from cases import command, saved, table
from manual import blocks_of
from random_cases.cases import seeds

ROOT = Path(__file__).parents[2]
CSV = """SEPARATOR="," QUOTE='"'"""


def text_table(row, fields, *columns, name="t", children=""):
    return table(name, row, *columns, children=children, fields=fields)


@pytest.fixture
def compiled(tmp_path):
    def compile_(*tables, root=""):
        text = f"<TABLELIST>{''.join(tables)}</TABLELIST>"
        text = f"<TEXTLOADFORMAT {root}>{text}</TEXTLOADFORMAT>"
        return rowmill.compile(descriptor=saved(tmp_path, "d.xml", text))

    return compile_


def read(parser, text, **options):
    """Tables without their generated keys, alike at every block size and in Arrow."""
    data = text.encode() if isinstance(text, str) else text
    options.setdefault("notices", len)
    tables = parser.read(data, **options)
    for size in (1, 2, 3, 7, 50):
        assert parser.read(data, block_size=size, **options) == tables
    for name, rows in parser.to_arrow(data, **options).items():
        assert [tuple(row.values()) for row in rows.to_pylist()] == tables[name]
    return {
        name: [
            tuple(v for v, column in zip(r, r._fields, strict=True) if column != "ID")
            for r in rows
        ]
        for name, rows in tables.items()
    }


def failure(parser, text, **options):
    data = text.encode() if isinstance(text, str) else text
    found = set()
    for size in (None, 1, 5):
        with pytest.raises(rowmill.ParseError) as caught:
            parser.read(data, block_size=size, **options)
        found.add((caught.value.line, caught.value.path, caught.value.reason))
    (only,) = found
    return only


@pytest.mark.parametrize("seed", seeds(25))
def test_delimited_lines_agree_with_the_csv_module(compiled, seed):
    chance = random.Random(seed)
    alphabet = ["a", "é", " ", ",", '"', "\n", "5", "'"][: chance.randint(3, 8)]
    rows = [
        ["x", *("".join(chance.choices(alphabet, k=chance.randrange(5))) for _ in "ab")]
        for _ in range(12)
    ]
    for row in rows:
        chance.shuffle(row)
    out = io.StringIO()
    quoting = chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    end = chance.choice(["\n", "\r\n"])
    csv.writer(out, quoting=quoting, lineterminator=end).writerows(rows)
    parser = compiled(text_table("", CSV, 'INDEX="1"', 'INDEX="2"', 'INDEX="3"'))
    expected = [tuple(value.strip() or None for value in row) for row in rows]
    assert read(parser, out.getvalue()) == {"t": expected}


@pytest.mark.parametrize(
    "delimiter, text, expected",
    [
        ("{EOL}", "a\r\nb\rc\n\n \nd", "a b c d"),
        ("{EMPTYLINE}", "\na\r\nb\r\n \r\n\r\nc\n\n", "a\nb c"),
        ("{CR}{LF}", "a\nb\r\nc\rd\r\n", "a\nb c\nd"),
        ("{CR}", "a\nb\rc", "a\nb c"),
        ("{LF}", "a\rb\r\nc", "a\nb c"),
        ("{TAB}", "a\tb", "a b"),
        ("{VTAB}", "a\vb", "a b"),
        ("{FF}", "a\n\f\nb", "a b"),
        ("{EOL}--{EOL}", "a--b\r\n--\r\nc", "a--b c"),
        ("é.*", "aé.*bé.c", "a bé.c"),
    ],
)
def test_delimiters(compiled, delimiter, text, expected):
    parser = compiled(text_table(f'DELIMITER="{delimiter}"', "", 'NAME="v"'))
    assert read(parser, text) == {"t": [(v,) for v in expected.split(" ")]}


def test_a_quote_opens_only_at_the_start_of_a_value(compiled):
    parser = compiled(text_table("", CSV, 'INDEX="1"', 'INDEX="2"', 'INDEX="3"'))
    assert read(parser, '5" a,"x\ny",3" b\n,,\nc, "d,e" ,"""f"""\n')["t"] == [
        ('5" a', "x\ny", '3" b'),
        ("c", "d,e", '"f"'),
    ]


def test_headers_are_read_for_each_input(compiled):
    columns = 'NAME="a"', r'NAME="b" FIELD="b\|c"', 'FIELD="d" DEFAULT="-"'
    parser = compiled(text_table('SKIP="1"', f'{CSV} HEADER="true"', *columns))
    inputs = [b'Title\n\nA,"b|c",d\n1,2,3\n4\n', b"Title\nb|c,a\n5,6"]
    assert parser.read(inputs)["t"] == [
        ("1", "2", "3", 1),
        ("4", None, "-", 2),
        ("6", "5", "-", 3),
    ]


def test_fields_by_name(compiled):
    columns = (
        'FIELD="TI|T1"',
        'FIELD="AU|A1" LIST="true"',
        'FIELD="DO[2]"',
        'FIELD="batch" OUTER="true"',
    )
    fields = 'ASSIGN=":" CONTINUES=" "'
    parser = compiled(text_table('STARTS="T[I1]:" ENDS="end$"', fields, *columns))
    text = (
        "batch: 7\nTI: a\n   b: c\nA1: x\nau: y\nAU:\nDO: 1\nDO: 2\nend\nAU: lost\n"
        "batch: 8\nT1: d\nT1: e"
    )
    assert read(parser, text)["t"] == [
        ("a b: c", ["x", "y", None], "2", "7"),
        ("d", [], None, "8"),
        ("e", [], None, "8"),
    ]


def test_an_input_cut_short_inside_a_closed_kind_of_tag_is_an_error(compiled):
    parser = compiled(text_table('TAG="r"', "", 'TAG="a"'))
    for rest in ("<r><a>12", "<r><a>1234</a>", "<r><a>1234</r"):
        with pytest.raises(rowmill.ParseError, match="cut short"):
            read(parser, "<all><r><a>1</r>" + rest)
    assert len(read(parser, "<all><r><a>1</r><r><a>1234</all>")["t"]) == 2


def test_tags(compiled):
    columns = 'TAG="a"', 'TAG="b" LIST="true"', 'TAG="top" OUTER="true"'
    parser = compiled(text_table('TAG="r"', "", *columns))
    text = (
        "<top>1<!-- <r><top>9 --><R n='>'><a>x<!-- c --> &lt; y &amp z &#233;&no;</a></R>"
        "<rx><a>no</rx><r/><r> </r><top>2</top><r><a><![CDATA[</r>&amp;]]><b>1 < 2<b/>"
        "<r><a>an <i>odd</i> one</a><b>3"
    )
    assert read(parser, text)["t"] == [
        ("x < y &amp z é&no;", [], "1"),
        ("</r>&amp;", ["1 < 2", None], "2"),
        ("an <i>odd</i> one", ["3"], "2"),
    ]


def test_child_tables_cut_their_parents_text(compiled):
    columns = 'SPAN="3-5"', 'INDEX="2" TYPE="integer"', 'PATTERN="^# (.*)" OUTER="true"'
    lines = text_table('SKIP="1" WHERE="^ "', 'SEPARATOR="|"', *columns, name="lines")
    order = text_table(
        'STARTS="no" KEY="no"', "", r'NAME="no" PATTERN="\d+"', children=lines
    )
    text = "# May\nno 1\n  tea|2\n# June\n  mug|3\nno 2\nno 3\n  jam|4"
    assert read(compiled(order), text) == {
        "t": [("1",), ("2",), ("3",)],
        "lines": [
            ("tea", 2, "May", "1"),
            ("mug", 3, "June", "1"),
            ("jam", 4, "June", "3"),
        ],
    }
    bad = text.replace("|3", "|x")
    assert failure(compiled(order), bad)[:2] == (5, "/t/lines/column_2")
    rejects = []
    tables = compiled(order).read(bad.encode(), rejects=rejects.append)
    assert tables == {"t": [("2",), ("3",)], "lines": [("jam", 4, "June", 1, "3")]}
    assert [r.record for r in rejects] == ["no 1\n  tea|2\n# June\n  mug|x\n"]


def test_a_function_sees_each_line_once(compiled):
    parser = compiled(text_table('PREDICATE="starts"', "", 'NAME="v"'))
    for size in (1, 4, None):
        seen = []
        tables = parser.read(
            b"1\r\na\n\n2\nb",
            starts=lambda line, seen=seen: seen.append(line) or line.isdigit(),
            block_size=size,
        )
        assert (seen, tables["t"]) == (
            ["1", "a", "", "2", "b"],
            [("1\na", 1), ("2\nb", 2)],
        )
    assert failure(parser, "1\nx", starts=int)[0] == 2
    with pytest.raises(TypeError, match="starts="):
        parser.read(b"1")


def test_unread_text_gets_a_notice(compiled):
    parser = compiled(text_table('STARTS="a=" WHERE="1"', 'ASSIGN="="', 'FIELD="a"'))
    notices = []
    parser.read(b"\ntitle\na=1\nwrapped\na=2", notices=notices.append)
    found = " ".join(notices)
    assert all(s in found for s in (":2: 'title'", ":4: 'wrapped'", "left out 1 "))
    with pytest.warns(UserWarning, match="title"):
        parser.read(b"title\na=1")


@pytest.mark.parametrize(
    "text, line, path, words",
    [
        ("a,b\n1,2\n3,x", 3, "/t/b", "'x' is not an integer"),
        ('a,b\n"1\n1",x', 3, "/t/b", "'x' is not an integer"),
        ("a,b\n1,2\n\n3,x,5", 4, "/t", "more fields"),
        ("\na,c\n1,2", 2, "/t", "no field 'b'"),
        ("a,b,b\n1,2,3", 2, "/t/b", "a second value"),
        ("a,b,c\n1,2,\n1,2,3", 3, "/t", "no column takes the field 'c'"),
        ('a,b\n1,2\n"3,4\n5,6', 3, "/t", "never closed"),
        ('a,b\n"1"2,3', 2, "/t", "after its closing quote"),
        (b"a,b\n1,2\n\xe9,3", 3, "", "ENCODING"),
    ],
)
def test_errors_say_where(compiled, text, line, path, words):
    columns = 'FIELD="a"', 'FIELD="b" TYPE="integer"'
    parser = compiled(
        text_table("", f'{CSV} HEADER="true"', *columns), root='UNMAPPED="error"'
    )
    found = failure(parser, text)
    assert found[:2] == (line, path) and words in found[2]


def test_errors_name_the_line_of_the_field(compiled):
    columns = 'FIELD="a"', 'FIELD="n" LIST="true" TYPE="integer"'
    parser = compiled(text_table('DELIMITER="{EMPTYLINE}"', 'ASSIGN="="', *columns))
    assert failure(parser, "a=x\n\nn=1\na=x\nn=x\nn=2")[:2] == (5, "/t/n")
    assert failure(parser, "a=x\n\na=x\nn=1\na=y\nn=2")[:2] == (5, "/t/a")


def test_bad_records_are_set_aside(compiled):
    columns = 'FIELD="a"', 'FIELD="b" TYPE="integer"'
    parser = compiled(text_table('KEY="a"', f'{CSV} HEADER="true"', *columns))
    for size in (None, 3):
        rejects = []
        text = b"a,b\np,1\nq,x\nr,2,3\np,4\ns,5"
        tables = parser.read(text, rejects=rejects.append, block_size=size)
        assert tables == {"t": [("p", 1), ("s", 5)]}
        assert [(r.line, r.record) for r in rejects] == [
            (3, "q,x"),
            (4, "r,2,3"),
            (5, "p,4"),
        ]


def test_a_record_has_a_limit(compiled):
    parser = compiled(text_table('DELIMITER="@"', "", 'NAME="v"'))
    with pytest.raises(rowmill.ParseError, match="no record ends"):
        parser.read(b"x" * 99, limits=rowmill.Limits(value=20), block_size=8)


@pytest.mark.parametrize("stored", ["cp1252", "utf-16", "utf-8-sig"])
def test_encodings(compiled, stored):
    parser = compiled(text_table("", "", 'NAME="v"'), root='ENCODING="cp1252"')
    assert read(parser, "é€\r\nb".encode(stored)) == {"t": [("é€",), ("b",)]}


@pytest.mark.parametrize(
    "row, fields, column, words",
    [
        ('DELIMITER="@" TAG="a"', "", 'NAME="v"', "just one of"),
        ('DELIMITER="{EOLN}"', "", 'NAME="v"', "{EOL}"),
        ('STARTS="("', "", 'NAME="v"', "regular expression"),
        ('PREDICATE="os.system"', "", 'NAME="v"', "runs no code"),
        ('KEY="w"', "", 'NAME="v"', "KEY names no column"),
        ("", "", 'FIELD="v"', "needs ASSIGN"),
        ("", "", 'INDEX="2"', "needs a SEPARATOR"),
        ("", "", 'SPAN="6-1"', "not a span"),
        ("", "", 'NODE="v"', "no attribute NODE"),
    ],
)
def test_faulty_descriptors(compiled, row, fields, column, words):
    with pytest.raises(rowmill.CompileError, match=re.escape(words)):
        compiled(text_table(row, fields, column))


DOCUMENTED = {
    "CSV": (
        'Item;Sold;Price\n"a;b";31.12.2031;1.234,5\n',
        [("a;b", date(2031, 12, 31), Decimal("1234.5"))],
    ),
    "OFX": (
        "<BANKACCTFROM><ACCTID>01<STMTTRN><DTPOSTED>20311231<TRNAMT>+1.5"
        "<BANKACCTTO><ACCTID>02"
        "<STMTTRN><DTPOSTED>203112310100[+5.30:IST]<STMTTRN><DTPOSTED>20311231010203:5",
        [
            ("01", None, None, moment.replace(tzinfo=UTC), amount, None, None)
            for moment, amount in (
                (datetime(2031, 12, 31), Decimal("1.5")),
                (datetime(2031, 12, 30, 19, 30), None),
                (datetime(2031, 12, 31, 1, 2, 3, 500000), None),
            )
        ],
    ),
    "RIS": (
        "1.\nTY  - JOUR\nT1  - a\nb\nA1  - x\nY1  - 2031//\nDO  - d\nDO  - e\nER  -\n2.",
        [("JOUR", "a b", ["x"], 2031, None, [], "d")],
    ),
    "BibTeX": (
        '% a@b\n@String{j = "J"}\n@Book{k, Author = "M{\\"u}, A", title = {{A}, {b{c}}},'
        '\n journal = j # ", 2", year = 2031}\n% note, title = x',
        [("Book", "k", 'M{\\"u}, A', "{A}, {b{c}}", 'j # ", 2"', "2031")],
    ),
    "QIF": (
        "!Type:Bank\nD1/ 2'31\nT-1,000.50\nM2^3\nSFood\n$-1\n^\n",
        [("Bank", "1/ 2'31", Decimal("-1000.50"), None, "2^3")],
    ),
}


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_documented_descriptors(tmp_path, name):
    files = {block.file: block.text for block in blocks_of("docs/text.md")}
    written = files[f"{name.lower()}.load.xml"]
    parser = rowmill.compile(descriptor=saved(tmp_path, "d.xml", written))
    text, expected = DOCUMENTED[name]
    assert next(iter(read(parser, text).values())) == expected


def test_a_predicate_on_the_command_line(tmp_path):
    stem = ROOT / "generated_examples" / "stock_list" / "stock_list"
    given = [f"{stem}.txt", "--predicate", f"{stem.parent}/rules.py:is_new_record"]
    load = ["-d", f"{stem}.load.xml"]
    script = [sys.executable, "-I", f"{stem}.py"]
    subprocess.run([*script, *given, "-o", tmp_path / "a"], check=True)
    command("load", *load, *given, "-o", tmp_path / "b", "--format", "csv")
    for folder in "ab":
        assert (tmp_path / folder / "books.csv").read_text().splitlines()[1:] == [
            '204117,A FIELD GUIDE TO QUARRIES,Good,"Spine faded, with a map of',
            '1931 laid in."',
            "204560,SIGNALS AND LANTERNS,As new,",
        ]
    assert "1931 laid in." in command("preview", *load, *given).stdout
    done = command("preview", *load, given[0])
    assert done.returncode == 2 and "--predicate" in done.stderr


def references(compiled):
    fields = 'ASSIGN="  -" CONTINUES="(?![A-Z][A-Z0-9]  -)"'
    return compiled(text_table('STARTS="TY  -"', fields, 'FIELD="TI"', 'FIELD="AU"'))


@pytest.mark.parametrize(
    "tag", ["AU  \u2013", "AU -", "AU-", "AU\t-", "AU\xa0\xa0\u2212"]
)
def test_a_misspelled_field_does_not_join_the_one_before(compiled, tag):
    text = f"TY  - JOUR\nN1  - a\nb\n{tag} Moss\nTI  - Salt\n"
    line, _, reason = failure(references(compiled), text)
    assert line == 4 and "write 'AU  -'" in reason


def test_a_line_that_only_looks_like_a_field_carries_on(compiled):
    parser, notices = references(compiled), []
    text = "TY  - JOUR\nTI  - Salt,\nAU-rich\nsoil - in\n AU - and\nUK - a study\n"
    title = "Salt, AU-rich soil - in AU - and UK - a study"
    assert read(parser, text) == {"t": [(title, None)]}
    parser.read(text.encode(), notices=notices.append)
    assert [notice.partition(" (")[0] for notice in notices] == [
        "<bytes>:6: 'UK - a study'"
    ]


def test_a_field_with_no_assign_is_told_beside_columns_of_other_kinds(compiled):
    columns = 'NAME="key" PATTERN="^\\w+"', 'FIELD="a"'
    parser, notices = compiled(text_table("", 'SEPARATOR="," ASSIGN="="', *columns)), []
    parser.read(b"one,a=1\ntwo,a 2\n", notices=notices.append)
    assert [notice.partition(" (")[0] for notice in notices] == ["<bytes>:2: 'a 2'"]


def test_a_record_that_is_shorter_than_the_header_is_named(compiled):
    def notices_of(text, *more):
        fields = f'{CSV} HEADER="true"'
        parser = compiled(text_table("", fields, 'FIELD="id"', *more))
        parser.read(text.encode(), notices=(read_notices := []).append)
        parser.to_arrow(text.encode(), notices=(arrow_notices := []).append)
        assert read_notices == arrow_notices
        return read_notices

    broken = "id,name,size\n" + "1,ash,5\n" * 5000 + "2,red\noak,7\n"
    [notice] = notices_of(broken)
    assert notice.startswith("<bytes>:5002: '2,red'") and "fewer fields" in notice
    assert notices_of(broken, 'FIELD="size" OPTIONAL="true"') == []
    assert notices_of("id,name,\n1,ash\n2,\n") == []
