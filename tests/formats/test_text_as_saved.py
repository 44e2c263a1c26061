"""CSV, OFX, BibTeX and tagged lines as real programs save them."""

import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal

import pytest
from click.testing import CliRunner

import rowmill
from cases import compiled, saved
from rowmill.cli import main

HEADER = "Date,Payee,Amount\n"


def sales(count):
    return "".join(f"2031-01-{n % 28 + 1:02},Shop {n},-{n}.50\n" for n in range(count))


def clean(count):
    return [
        (date(2031, 1, n % 28 + 1), f"Shop {n}", Decimal(f"-{n}.50"), n + 1)
        for n in range(count)
    ]


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result


def saved_draft(folder, text):
    draft = run("init", "--sample", saved(folder, "sample.txt", text)).stdout
    return compiled(folder, None, draft)


def read(parser, text, **options):
    notices = []
    tables = parser.read(text.encode(), notices=notices.append, **options)
    return {name: list(map(tuple, rows)) for name, rows in tables.items()}, notices


# By what it has: the text around the rows, and a line that a notice must quote.
SURROUNDINGS = {
    "remarks": (HEADER + '{}\n"For your own use, only."\nSaved 2031-02-06\n', "Saved"),
    "padded remarks": (HEADER + "{},,\nEnd,,\n", "End,,"),
    "a remark right below": (HEADER + "{}(12 rows affected)", "12 rows"),
    "a total": (HEADER + '{},Total,"-1,078.00"\n', "-1,078.00"),
    "a total with a count": (HEADER + "{}TOTAL:,8 items,-4.00\n", "8 items"),
    "a trailer": (HEADER + "{}TRAILER,8\nEOF\n", "EOF"),
    "an underline": (HEADER + "----,-----,------\n{}", "-----"),
    "a balance": (HEADER + "{}Closing balance:,494.40,\n", "494.40"),
    "padded titles": ("Account,No 1,\nBalance,4.40,\n,,\n" + HEADER + "{}", "4.40"),
    "labels": ("Account:,No 1\n" + HEADER + "{}", "No 1"),
    "groups": ("Sale,,Money\n" + HEADER + "{}", "Money"),
    "units": (HEADER + ",,EUR\n{}", "EUR"),
    "other names": (HEADER + "Datum,Empfänger,Betrag\n{}", "Betrag"),
    "all at once": ("Sales\n\n" + HEADER + ",,EUR\n{}Total,,7\n", "Total,,7"),
}


@pytest.mark.parametrize("count", [3, 90])
@pytest.mark.parametrize("kind", SURROUNDINGS)
def test_what_stands_around_the_rows_is_left_out_and_quoted(tmp_path, kind, count):
    around, quoted = SURROUNDINGS[kind]
    text = around.format(sales(count))
    parser = saved_draft(tmp_path, text)
    for block_size in (None, 1, 100):
        tables, notices = read(parser, text, block_size=block_size)
        assert tables == {"records": clean(count)} and quoted in "".join(notices)
    assert read(parser, HEADER + sales(count)) == ({"records": clean(count)}, [])


@pytest.mark.parametrize(
    "rows",
    [
        "Ann,a@b,1\nBob,b@c,2\nJohn Smith,,\n",
        "Ann,a@b,1\nBob Day\n" + "Eve,e@f,3\n" * 5 + "John Smith\n",
        "Ann,a@b,1\n\nBob,b@c,2\n\nEve,,\n",
        "Ann,a@b,1\nBob,b@c,2\nTotal,t@u,3\n",
        "Ann,a@b,1\nBob,b@c,2\nTotal Recall,,1990\n",
        "Ann,a@b,1\nTotal,,1\nBob,b@c,2\nTotal,,2\n",
        "Ann,a@b,1\nBob,b@c,2\nRe:,t@u,3\n",
        "Ann,a@b,1\nBob,b@c,2\n,,4\n",
        "Ann,a@b,1\n,,2\nBob,b@c,2\n,,5\n",
        "Ann,a@b,7\n" * 50 + ",,9\n",
        "Ann,a@b,absent\nBob,b@c,2\nEve,e@f,3\n",
        ",,N/A\nBob,b@c,2\nEve,e@f,3\n",
        "\nAnn,,\nBob,,\n",
    ],
)
def test_rows_are_not_taken_for_a_footer_or_a_header(rows):
    text = "name,mail,n\n" + rows
    tables, notices = read(rowmill.compile(samples=text.encode()), text)
    names = [line.split(",")[0] or None for line in rows.split("\n") if line]
    assert [row[0] for row in tables["records"]] == names
    assert ["fewer fields" in notice for notice in notices] == [True] * ("Day" in rows)


@pytest.mark.parametrize("count", [3, 30, 90])
@pytest.mark.parametrize("marks", [",.", ";,"])
def test_a_total_needs_no_label(tmp_path, count, marks):
    total = f",,{sum(row[2] for row in clean(count))}"
    marks = str.maketrans(",.", marks)
    text = f"{HEADER}{sales(count)}{total}\n".translate(marks)
    tables, notices = read(saved_draft(tmp_path, text), text)
    assert tables == {"records": clean(count)} and total.translate(marks) in notices[0]


def test_a_load_leaves_out_a_footer_that_it_has_not_sampled(tmp_path):
    rows = f"{'x' * 500},1\n" * 2600
    data = saved(tmp_path, "a.csv", f"name,n\n{rows}Total,2600\n")
    assert "'Total,2600'" in run("load", data, "-o", tmp_path / "a.sqlite").stderr
    assert stored(tmp_path / "a.sqlite", "sum(n) FROM records") == [(2600,)]


def stored(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(f"SELECT {query}").fetchall()


def test_an_append_may_have_what_the_first_load_had_not(tmp_path):
    later = HEADER + ",,EUR\n" + sales(4) + "Total,,7\n"
    for text in (HEADER + sales(3), later):
        data = saved(tmp_path, "a.csv", text)
        run("load", data, "-o", tmp_path / "a.sqlite", "--if-exists", "append")
    assert stored(tmp_path / "a.sqlite", "count(*) FROM records") == [(7,)]


def test_repeated_names_are_told_apart_by_their_groups():
    text = b"Shop,Q1,,Q2,\n,Units,Sum,Units,Sum\na,1,2,3,4\nb,5,6,7,8\n"
    first, _ = rowmill.compile(samples=text).read(text)["records"]
    assert first._fields[:5] == ("Shop", "Q1_Units", "Q1_Sum", "Q2_Units", "Q2_Sum")
    assert first[:5] == ("a", 1, 2, 3, 4)


def test_a_separator_may_end_each_row_but_no_value_may_follow_it(tmp_path):
    text = HEADER + sales(90).replace("\n", ",\n")
    parser = saved_draft(tmp_path, text)
    assert read(parser, text, block_size=200)[0] == {"records": clean(90)}
    for row in ("2031-01-01,Shop,1.00,2\n", "2031-01-01,Shop,1.00,,\n"):
        with pytest.raises(rowmill.ParseError, match="more fields"):
            read(parser, text + row + sales(9), block_size=200)
    with pytest.raises(rowmill.ParseError, match="TRAILING"):
        read(saved_draft(tmp_path, HEADER + sales(3)), text)


@pytest.mark.parametrize("mark", ["#", "^", "~", ":", "||", "|~|", "\x01", "\x1f"])
def test_unusual_separators(tmp_path, mark):
    text = (HEADER + sales(3)).replace(",", mark)
    assert read(saved_draft(tmp_path, text), text)[0] == {"records": clean(3)}


def test_a_sep_line_decides(tmp_path):
    text = "sep=#\na,b#c\nx,y#z\nu,v#w\n"
    tables, _ = read(saved_draft(tmp_path, text), text)
    assert tables == {"records": [("x,y", "z", 1), ("u,v", "w", 2)]}


@pytest.mark.parametrize(
    "text", ["09:30:00 up\n09:31:00 down\n", "ann@a.org\nbob@b.org\n", "Go!\nStop!\n"]
)
def test_text_without_fields_says_that_it_is_one_raw_column(text):
    [warning] = rowmill.compile(samples=text.encode()).diagnostics
    assert "one raw column" in warning.message


def test_a_spreadsheets_numbers_for_dates_are_pointed_out():
    parser = rowmill.compile(samples=b"PostDate,zip\n47861,47861\n47862,47862\n")
    [note] = (each for each in parser.diagnostics if each.code == "numbered-dates")
    assert "PostDate" in note.message


@pytest.mark.parametrize("header", [b"id,name\n", b'"id";"name"\r\n'])
def test_a_header_among_the_rows_is_pointed_out(header):
    rows = header.replace(b"id", b"1").replace(b"name", b"id name") * 3
    for data, count in (header + rows, 0), (header + rows + header + rows, 1):
        found = [each.code for each in rowmill.compile(samples=data).diagnostics]
        assert found.count("repeated-header") == count


def ofx(*records):
    return (
        "OFXHEADER:100\n\n<OFX><SONRS><LANGUAGE>ENG</SONRS><INVSTMTTRNRS><INVSTMTRS>"
        "<DTASOF>then<CURDEF>USD<INVACCTFROM><ACCTID>A1</INVACCTFROM>\n"
        f"<INVTRANLIST>{''.join(records)}</INVTRANLIST>"
        "<INVBAL><BALLIST><BAL><MEMO><DTASOF>now</BAL></BALLIST></INVBAL>"
        "<MKTGINFO>Hello</INVSTMTRS></INVSTMTTRNRS></OFX>\n"
    )


BUY = "<BUYSTOCK><INVBUY><INVTRAN><FITID>B1</INVTRAN><UNITS>10</INVBUY></BUYSTOCK>\n"
CASH = "<INVBANKTRAN><STMTTRN><FITID>C1<NAME>Ann</STMTTRN><FUND>CASH</INVBANKTRAN>\n"


def test_an_ofx_draft_takes_each_value_and_refuses_a_new_kind_of_record(tmp_path):
    parser = saved_draft(tmp_path, ofx(BUY, CASH))
    assert read(parser, ofx(BUY, CASH), block_size=7)[0] == {
        "STMTTRN": [("A1", "C1", "Ann", 1)],
        "BUYSTOCK": [("A1", "B1", 10, 1)],
        "INVBANKTRAN": [("A1", "C1", "CASH", 1)],
        "BAL": [("A1", "now", 1)],
        "INVSTMTTRNRS": [("then", "USD", "A1", "Hello", 1)],
        "OFX": [("ENG", 1)],
    }
    with pytest.raises(rowmill.ParseError, match="no column takes"):
        read(parser, ofx(BUY.replace("BUY", "SELL")))


def test_an_append_of_ofx_adds_the_tables_of_new_records(tmp_path):
    for text in (ofx(CASH), ofx(BUY), ofx(CASH, BUY)):
        data = saved(tmp_path, "a.ofx", text)
        run("load", data, "-o", tmp_path / "a.sqlite", "--if-exists", "append")
    for table in ("STMTTRN", "BUYSTOCK"):
        assert stored(tmp_path / "a.sqlite", f"count(*) FROM {table}") == [(2,)]


@pytest.mark.parametrize(
    "entry",
    [
        "k2,\n title = {Two}\n year = {2031}",
        'k2, title = "Two" year = 2031',
        "k2,\n volume = 2\n year = 2031",
        "k2\n year = {2031}",
        "k2, month = jan year = {2031}",
    ],
)
def test_a_missing_comma_in_bibtex_is_an_error(entry):
    text = f'@book{{k1,\n title = {{a = b}} # "c",\n year = 1\n}}\n@book{{{entry}\n}}\n'
    with pytest.raises(
        rowmill.ParseError, match="missing before the field year"
    ) as bad:
        read(rowmill.compile(samples=text.encode()), text)
    assert bad.value.line >= 5


def test_web_of_science_gets_a_column_a_tag(tmp_path):
    text = (
        "FN Web of Science\nVR 1.0\nPT J\nAU Moss, A\n   Reed, B\nTI On\n   tides\n"
        "PY 2031\nER\n\nPT J\nAU Lee, C\nTI Salt\nER\n\nEF"
    )
    assert read(saved_draft(tmp_path, text), text)[0]["records"] == [
        ("J", ["Moss, A", "Reed, B"], "On tides", 2031, 1),
        ("J", ["Lee, C"], "Salt", None, 2),
    ]


def test_other_tagged_lines_get_a_column_a_tag(tmp_path):
    text = "%0 Book\n%A Moss\n%A Reed\n%T Tides\n\n%0 Book\n%A Lee\n%T Salt\n"
    assert read(saved_draft(tmp_path, text), text)[0]["records"] == [
        ("Book", ["Moss", "Reed"], "Tides", 1),
        ("Book", ["Lee"], "Salt", 2),
    ]


def test_a_nul_byte_is_named_with_its_line():
    with pytest.raises(rowmill.ParseError, match="2: this line has a NUL byte"):
        rowmill.compile(samples=b"name,city\nAnn,Gr\0az\nBo,Lyon\n")
