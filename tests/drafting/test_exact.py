"""A saved draft refuses the values that its inferred types would change."""

import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from click.testing import CliRunner

import rowmill
from cases import compiled, descriptor, error_of, saved, table, tables_of
from rowmill.cli import main


def as_xml(*texts):
    return f"<log>{''.join(f'<r><v>{text}</v></r>' for text in texts)}</log>".encode()


def as_csv(*texts):
    return ("v,note\n" + "".join(f"{text},w\n" for text in texts)).encode()


def as_json(*values):
    return "".join(f'{{"v": {value}}}\n' for value in values).encode()


def saved_draft(folder, name, sample):
    load = folder / "load.xml"
    run("init", "--sample", saved(folder, name, sample), "-o", load)
    assert 'EXACT="true"' in load.read_text()
    return rowmill.compile(descriptor=load)


def count(tables):
    (rows,) = tables.values()
    return len(rows)


CASES = [
    (["1234", "2345"], ["0", "-7"], ["01067", "+3212", "-0", "1" * 20]),
    (["1.25", "2.75"], ["10.50", "3", "10.125"], ["10.5", "01.50", "1E5", "-0"]),
    (["1.5", "2.75"], ["10.125", "3", "-0.1"], ["01.5", ".5", "9.10"]),
    (["1.10", "2.75"], ["10.50", "3", "-0.00"], ["9.1", "9.100"]),
    (["true", "false"], ["false", "TRUE"], ["1", "0"]),
    (["2031-01-02", "2031-01-03"], ["1999-12-31"], ["2031-01-02+01:00"]),
    (["2031-01-02T09:30:00"] * 2, ["2031-01-02T09:30:00.50"], ["2031-01-02T24:00:00"]),
]


@pytest.mark.parametrize(("sample", "good", "bad"), CASES)
def test_an_xml_draft_holds_its_types(tmp_path, sample, good, bad):
    parser = saved_draft(tmp_path, "a.xml", as_xml(*sample))
    assert count(tables_of(parser, as_xml(*good, ""))) == len(good) + 1
    for text in bad:
        assert repr(text) in error_of(parser, as_xml(*sample * 20, text)).reason


def check_holds(parser, good, bad):
    for read in (parser.read, parser.to_arrow):
        assert count(read(good)) > 0
        for source in bad:
            with pytest.raises(rowmill.ParseError, match="EXACT"):
                read(source)


@pytest.mark.parametrize(("sample", "good", "bad"), CASES)
def test_a_text_draft_holds_its_types(tmp_path, sample, good, bad):
    parser = saved_draft(tmp_path, "a.csv", as_csv(*sample * 3))
    check_holds(parser, as_csv(*good), [as_csv(*sample * 20, text) for text in bad])


@pytest.mark.parametrize(
    ("sample", "good", "bad"),
    [
        ("1234", ["-0", "1" * 18], '"01067"'),
        ("1.5", ["1.50", "1e3", "2", "0." + "1" * 18], '"01.5"'),
        ("true", ["false"], "1"),
        (json.dumps("2031-01-02"), ["null"], json.dumps("2031-01-02Z")),
    ],
)
def test_a_json_draft_holds_its_types(tmp_path, sample, good, bad):
    parser = saved_draft(tmp_path, "a.jsonl", as_json(sample, sample))
    check_holds(parser, as_json(sample, *good), [as_json(sample, bad)])


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output


def loaded_files(folder, *arguments):
    run("load", *arguments, "-o", folder, "--format", "csv")
    return [file.read_text() for file in sorted(folder.glob("*.csv"))]


@pytest.mark.parametrize(("name", "spell"), [("a.xml", as_xml), ("a.csv", as_csv)])
def test_a_saved_draft_keeps_the_zeros_of_a_decimal(tmp_path, name, spell):
    parser = saved_draft(tmp_path, name, spell("1.10", "2.00", "3.25"))
    data = tmp_path / name
    direct = loaded_files(tmp_path / "direct", data)
    assert "1.10," in direct[0] and "2.00," in direct[0]
    assert loaded_files(tmp_path / "saved", data, "-d", tmp_path / "load.xml") == direct
    assert parser.to_arrow(data) == rowmill.compile(samples=[data]).to_arrow(data)


@pytest.mark.parametrize(("name", "spell"), [("a.xml", as_xml), ("a.csv", as_csv)])
def test_a_stored_draft_keeps_each_decimal_as_it_was_written(tmp_path, name, spell):
    days = [["1.10", "2.20"], ["3.100", "4.250"], ["5.50", "6.25"]]
    database = tmp_path / "out.sqlite"
    for day in days:
        run(
            "load",
            saved(tmp_path, name, spell(*day)),
            "-o",
            database,
            "--if-exists",
            "append",
        )
    with closing(sqlite3.connect(database)) as connection:
        rows = connection.execute(
            f"SELECT v FROM {'r' if spell is as_xml else 'records'}"
        )
        assert [value for (value,) in rows] == [text for day in days for text in day]


@pytest.mark.parametrize(("name", "spell"), [("a.xml", as_xml), ("a.csv", as_csv)])
def test_an_append_takes_whole_amounts_among_money(tmp_path, name, spell):
    database = tmp_path / "out.sqlite"
    for day in (["1.25", "2.75"], ["7", "8"], ["10.50", "3"], ["8.5", "1.75"]):
        data = saved(tmp_path, name, spell(*day))
        run("load", data, "-o", database, "--if-exists", "append")
    with closing(sqlite3.connect(database)) as connection:
        table = "r" if spell is as_xml else "records"
        stored = [value for (value,) in connection.execute(f"SELECT v FROM {table}")]
    assert stored == ["1.25", "2.75", "7.00", "8.00", "10.50", "3.00", "8.5", "1.75"]


def edited(folder, settings):
    return compiled(
        folder, None, descriptor(table("t", 'NODE="r"', f'NODE="v" {settings}'))
    )


@pytest.mark.parametrize(
    ("settings", "text", "value"),
    [
        ('TYPE="string" EXACT="true"', "01067", "01067"),
        ('TYPE="integer" EXACT="false"', "01067", 1067),
        ('TYPE="integer" EXACT="true" DEFAULT="07"', "", 7),
        ('TYPE="decimal(5,2)" EXACT="true"', "1.5", Decimal("1.5")),
    ],
)
def test_a_draft_can_be_edited(tmp_path, settings, text, value):
    assert tables_of(edited(tmp_path, settings), as_xml(text)) == {"t": [(value, 1)]}


@pytest.mark.parametrize("type_", ["decimal(9,2)", "double"])
def test_exact_holds_for_other_types_of_number(tmp_path, type_):
    parser = edited(tmp_path, f'TYPE="{type_}" EXACT="true"')
    assert "'01067'" in error_of(parser, as_xml("1", "01067")).reason


def test_exact_beside_a_spelling_of_ones_own_is_a_warning(tmp_path):
    parser = edited(tmp_path, 'TYPE="decimal" EXACT="true" PATTERN="[0-9]+"')
    assert [each.code for each in parser.diagnostics] == ["exact-unused"]
