"""One inference for XML, JSON and text: a type, or text with a note that says how to type it."""

import json
import re
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import rowmill
from cases import compiled, element, saved, schema
from rowmill.cli import main


def as_xml(texts):
    return f"<log>{''.join(f'<r><v>{text}</v></r>' for text in texts)}</log>".encode()


def as_json(texts):
    return json.dumps([{"v": text} for text in texts]).encode()


def as_text(texts, separator="\t"):
    rows = [("name", "v"), *((f"n{n}", text) for n, text in enumerate(texts))]
    return "".join(f"{separator.join(row)}\n" for row in rows).encode()


def values(parser, data):
    (rows,) = parser.read(data).values()
    (table,) = parser.to_arrow(data).values()
    assert table["v"].to_pylist() == [row.v for row in rows]
    return [row.v for row in rows]


def notes(parser):
    return [str(each) for each in parser.diagnostics if each.code == "stays-text"]


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result


def draft_of(folder, data):
    return run("init", "--sample", saved(folder, "sample", data)).stdout


def numbers(*texts):
    return list(map(Decimal, texts))


ONE_AM = datetime(2031, 1, 1, 1, tzinfo=UTC)
EVERYWHERE = [
    (["12", "-3"], [12, -3]),
    (["1.25", "10.50", "3"], numbers("1.25", "10.5", "3")),
    (["1.0", "2.75"], numbers("1", "2.75")),
    (["TRUE", "False"], [True, False]),
    (["2031-01-01T03:00:00+02:00", "2031-01-01T01:00:00Z"], [ONE_AM] * 2),
    (["2031-01-01 02:00:00 +0100"] * 2, [ONE_AM] * 2),
    (["2031-01-01 02:00:00+01", "2031-01-01 06:30:00+05:30"], [ONE_AM] * 2),
    (["2031-01-01 01:00:00 UTC", "2031-01-01 01:00:00.0 UTC"], [ONE_AM] * 2),
    (["2031-01-01 09:30", "2031-01-01 09:30:00"], [datetime(2031, 1, 1, 9, 30)] * 2),
]
IN_TEXT = [
    (["1.250,50", "-7,25", "3"], numbers("1250.5", "-7.25", "3")),
    (["1\xa0250,5", "0,125"], numbers("1250.5", "0.125")),
    (["1,250.50", "12.00"], numbers("1250.5", "12")),
    (["1,250,000", "1,250"], [1250000, 1250]),
    (["1.25E+03", "1e-05", "0.5"], numbers("1250", "0.00001", "0.5")),
    (["31.01.2031", "02.03.2031"], [date(2031, 1, 31), date(2031, 3, 2)]),
    (["2/3/2031", "1/31/2031"], [date(2031, 2, 3), date(2031, 1, 31)]),
    (["1 May 2031", "31 May 2031"], [date(2031, 5, 1), date(2031, 5, 31)]),
    (["1/31/2031 9:30 PM"] * 2, [datetime(2031, 1, 31, 21, 30)] * 2),
]
FORMATS = as_xml, as_json, as_text


@pytest.mark.parametrize(
    "spell, texts, wanted",
    [(spell, *case) for spell in FORMATS for case in EVERYWHERE]
    + [(as_text, *case) for case in IN_TEXT],
)
def test_one_reading_gives_a_type_that_a_saved_draft_keeps(
    tmp_path, spell, texts, wanted
):
    data = spell(texts)
    drafted = rowmill.compile(samples=data)
    again = compiled(tmp_path, None, draft_of(tmp_path, data))
    assert not notes(drafted) and not again.diagnostics
    assert values(drafted, data) == values(again, data) == wanted


@pytest.mark.parametrize("spell", FORMATS)
@pytest.mark.parametrize(
    "texts",
    [
        ["007", "12"],
        ["+3212", "+4420"],
        ["1E5", "2E5"],
        ["2031.1.2", "2031.1.3"],
        ["1.2.10", "1.2.11"],
        ["192.168.100.101", "192.168.100.102"],
        ["Shop 1", "Shop 2"],
    ],
)
def test_codes_stay_text_without_a_note(spell, texts):
    parser = rowmill.compile(samples=spell(texts))
    assert (values(parser, spell(texts)), notes(parser)) == (texts, [])


DOUBTS = [
    (["01/02/2031", "03/04/2031"], [date(2031, 2, 1), date(2031, 4, 3)]),
    (["31.01.31", "28.02.31"], [date(2031, 1, 31), date(2031, 2, 28)]),
    (["1,250", "12"], [1250, 12]),
    (["9.9", "9.10"], numbers("9.9", "9.1")),
    (["1", "1.0"], numbers("1", "1")),
    (["N/A", "1.5", "-", "2.5"], [None, Decimal("1.5"), None, Decimal("2.5")]),
    (["true", "unknown"], [True, None]),
    (["2031-01-31", "0000-00-00"], [date(2031, 1, 31), None]),
    (["12", "#DIV/0!"], [12, None]),
]


@pytest.mark.parametrize(
    "spell, texts, wanted",
    [(spell, *case) for spell in FORMATS for case in DOUBTS]
    + [(spell, *case) for spell in (as_xml, as_json) for case in IN_TEXT[::5]],
)
def test_the_first_settings_of_a_note_type_the_column(tmp_path, spell, texts, wanted):
    data = spell(texts)
    parser = rowmill.compile(samples=data)
    assert values(parser, data) == texts
    [note] = notes(parser)
    settings = re.search(r'(?: [A-Z]+="[^"]*")+', note)[0]
    draft = draft_of(tmp_path, data).replace(' TYPE="string"', "")
    edited = compiled(tmp_path, None, draft.replace('NAME="v"', f'NAME="v"{settings}'))
    assert (values(edited, data), notes(edited)) == (wanted, [])


@pytest.mark.parametrize("odd", ["12 kg", "(7.25)", "\u22127.25", "about 12", "$5"])
def test_a_note_quotes_the_value_that_spoils_a_column(odd):
    [note] = notes(rowmill.compile(samples=as_text(["1.25", odd, "2.75", "3.25"])))
    assert repr(odd) in note


def test_a_point_may_set_off_thousands_where_semicolons_set_off_fields():
    texts = ["1.250", "2.375"]
    parser = rowmill.compile(samples=as_text(texts, ","))
    assert values(parser, as_text(texts, ",")) == numbers(*texts)
    [note] = notes(rowmill.compile(samples=as_text(texts, ";")))
    assert 'THOUSANDS="."' in note


def test_a_saved_draft_with_decimal_commas_is_exact(tmp_path):
    parser = compiled(tmp_path, None, draft_of(tmp_path, as_text(["1,25", "2,75"])))
    assert values(parser, as_text(["10,50", "3"])) == numbers("10.5", "3")
    for text in ("10,5", "01,50", "1.250", "1.5"):
        with pytest.raises(rowmill.ParseError, match=text):
            parser.read(as_text([text]))


def test_json_strings_are_typed_beside_numbers_but_not_beside_empty_ones():
    data = as_json([1.5, "2.50", 3])
    assert values(rowmill.compile(samples=data), data) == numbers("1.5", "2.5", "3")
    assert 'NULL="n/a"' in notes(rowmill.compile(samples=as_json([1, "n/a", 2])))[0]
    data = as_json(["1", "", None])
    assert values(rowmill.compile(samples=data), data) == ["1", "", None]


@pytest.mark.parametrize(
    "usual, late, last",
    [
        ("9.10", "9.1", "9.1"),
        ("9.25", "9.1", Decimal("9.1")),
        ("31.01.2031", "31.02.2031", "31.02.2031"),
        ("1,5", "1.250,5", Decimal("1250.5")),
    ],
)
def test_a_late_value_counts_as_if_it_had_been_sampled(tmp_path, usual, late, last):
    rows = f"{'x' * 500}\t{usual}\n" * 2600
    data = saved(tmp_path, "a.tsv", f"name\tv\n{rows}x\t{late}\n")
    run("load", data, "-o", tmp_path / "out")
    assert pq.read_table(tmp_path / "out/records.parquet")["v"][-1].as_py() == last


def test_a_union_of_a_number_and_markers_gets_the_note(tmp_path):
    price = (
        '<xs:simpleType name="price"><xs:union memberTypes="xs:decimal"><xs:simpleType>'
        '<xs:restriction base="xs:string"><xs:enumeration value="N/A"/>'
        "</xs:restriction></xs:simpleType></xs:union></xs:simpleType>"
    )
    rows = element("r*", '<xs:element name="v" type="price"/>')
    [note] = notes(compiled(tmp_path, schema(price, element("log", rows)), None))
    assert 'TYPE="decimal" NULL="N/A"' in note
