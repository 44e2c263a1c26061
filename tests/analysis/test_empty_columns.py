"""`rowmill check` on mappings that would leave a column empty, always or at times."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import rowmill
from cases import descriptor, element, saved, schema, table
from content_models import is_valid, particles, xsd_of
from rowmill.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(xsd, load, *more):
    """The findings, once each proof is known to be valid."""
    arguments = ["check", "-d", str(saved(Path(), "d.xml", load)), *more]
    arguments += ["-s", str(saved(Path(), "s.xsd", xsd))] if xsd else []
    arguments += ["--format", "json"]
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    found = json.loads(done.stdout)
    assert done.exit_code == any(each["severity"] == "error" for each in found)
    assert all(is_valid(xsd, each["proof"]) for each in found if each["proof"])
    return found


def codes(*arguments):
    return [each["code"] for each in check(*arguments)]


def values_in(proof):
    rows = rowmill.compile("s.xsd", "d.xml").read(proof.encode())["t"]
    return [row[0] for row in rows]


def rows(*columns, row='NODE="r"', root='NODE="log"'):
    named = (f'NAME="c{n}" {column}' for n, column in enumerate(columns))
    return descriptor(table("t", row, *named), root=root)


def simple(name, base, facet, *values):
    facets = "".join(f'<xs:{facet} value="{value}"/>' for value in values)
    body = f'<xs:restriction base="xs:{base}">{facets}</xs:restriction>'
    return (
        f'<xs:element name="{name}"><xs:simpleType>{body}</xs:simpleType></xs:element>'
    )


BALANCE = element(
    "b*",
    simple("code", "token", "enumeration", "OPBD", "CLBD"),
    simple("level", "int", "enumeration", "1", "2"),
    simple("ccy", "string", "pattern", "[A-Z]{3}"),
    element("kind", more='fixed="k"'),
    element("name:QName"),
    element("box", "v"),
    element("flag:boolean"),
    element("rate:decimal"),
    particles("(day:date | time:dateTime)"),
    attributes=["n:int"],
)
BALANCES = schema(element("log", element("r*", BALANCE)))


@pytest.mark.parametrize(
    ("predicate", "hint"),
    [
        ("code='CLBD'", None),
        ("code='CLDB'", "CLBD"),
        ("code=' CLBD'", "CLBD"),
        ("level='01'", None),
        ("level='3'", "1, 2"),
        ("ccy='EUR'", None),
        ("ccy='eur'", "type"),
        ("kind='k'", None),
        ("kind='j'", "k"),
        ("name='p:q'", None),
        ("@n='7'", None),
        ("@n='seven'", "xs:int"),
        ("box/v='anything'", None),
        ("box='anything'", "one of those"),
    ],
)
def test_a_predicate_that_can_never_hold(predicate, hint):
    in_column = rows(f'NODE="b[{predicate}]/ccy"')
    in_row = rows('NODE="ccy"', row=f'NODE="r/b[{predicate}]"')
    for load in (in_column, in_row):
        found = check(BALANCES, load)
        assert [each["code"] for each in found] == (["never-holds"] if hint else [])
        assert all(hint in each["hint"] and each["schema_place"] for each in found)


@pytest.mark.parametrize(
    ("predicate", "other"), [("flag='true'", "flag='1'"), ("rate='1.50'", "rate='1.5'")]
)
def test_a_predicate_that_misses_another_spelling(predicate, other):
    (found,) = check(BALANCES, rows(f'NODE="b[{predicate}]/ccy"'))
    assert found["code"] == "other-spelling" and other in found["hint"]
    assert values_in(found["proof"]) == [[]]
    assert not check(BALANCES, rows(f'NODE="b[{predicate}]/ccy|b[{other}]/ccy"'))


@pytest.mark.parametrize(
    ("model", "columns", "warns"),
    [
        ("(a | b)", ['NODE="a"'], True),
        ("(a | b)?", ['NODE="a"'], True),
        ("(x, ((a, y) | (b, z)))", ['NODE="a"'], True),
        ("(a | b | c)", ['NODE="a|b"'], True),
        ("(w | b)", ['NODE="w/a"'], True),
        ("(a | b)", ['NODE="a" DEFAULT="none"'], True),
        ("(a | b)", ['NODE="a|b"'], False),
        ("(a | b)", ['NODE="a"', 'NODE="b"'], False),
        ("(a | w)", ['NODE="a"', 'NODE="w/a"'], False),
        ("(a | b)", ['NODE="a"', 'TYPE="xml"'], False),
        ("(a | b)", ['NODE="a"', 'NODE="*" META="element"'], False),
        ("(a | b)", ['NODE="a" OPTIONAL="true"'], False),
        ("(a | b)", ['NODE="a" REQUIRED="true"'], False),
        ("(a | b)", ['NODE="a" META="present"'], False),
        ("(x, (a | b))", ['NODE="a|x"'], False),
        ("(a | (b, a))", ['NODE="a"'], False),
        ("(a | b)*", ['NODE="a"'], False),
        ("(a?, b?)", ['NODE="a"'], False),
    ],
)
def test_half_of_a_choice(model, columns, warns):
    found = check(xsd_of("(r*)", r=model, w="(a)"), rows(*columns))
    assert [each["code"] for each in found] == ["half-a-choice"] * warns
    assert all(values_in(each["proof"]) in ([None], ["none"]) for each in found)


def test_half_of_a_choice_below_a_predicate_and_above_the_row():
    closing, opening = (f"b[code='{code}']" for code in ("CLBD", "OPBD"))
    load = rows(f'NODE="{closing}/day"', f'NODE="{opening}/day|{opening}/time"')
    (found,) = check(BALANCES, load)
    assert "CLBD" in found["proof"] and values_in(found["proof"]) == [[]]
    (found,) = check(xsd_of("((a | b), r*)"), rows('NODE="../a"'))
    assert found["code"] == "half-a-choice" and values_in(found["proof"]) == [None]


def test_a_branch_that_is_refused_is_not_lost():
    load = rows('NODE="a"', root='NODE="log" UNMAPPED="error"')
    assert not check(xsd_of("(r*)", r="(a | b)"), load)


@pytest.mark.parametrize(
    ("row", "column"),
    [
        ("r", 'NODE="b/box[2]/v"'),
        ("r", 'NODE="b[1][2]/ccy"'),
        ("r", "NODE=\"b[code='OPBD'][code='CLBD']/ccy\""),
        ("r", "NODE=\"b[day='2031-01-01']/time\""),
        ("r/b[day='2031-01-01']", 'NODE="time"'),
        ("r", 'NODE="b/box" META="type"'),
        ("r", 'NODE="b/box" ATTR="*"'),
    ],
)
def test_a_column_that_can_never_have_a_value(row, column):
    (found,) = check(BALANCES, rows(column, row=f'NODE="{row}"'))
    assert found["code"] == "never-filled" and values_in(found["proof"]) in (
        [[]],
        [None],
    )


def test_a_table_that_can_never_have_a_row():
    (found,) = check(BALANCES, rows('NODE="v"', row='NODE="r/b/box[2]"'))
    assert found["code"] == "never-filled" and values_in(found["proof"]) == []
    assert not check(BALANCES, rows('NODE="ccy"', row="NODE=\"r/b[code='OPBD'][3]\""))


def test_an_alternative_that_is_never_taken():
    xsd = xsd_of("(r*)", r="(a, b?)")
    assert codes(xsd, rows('NODE="a|b"')) == ["idle-alternative"]
    assert not check(xsd, rows('NODE="b|a"'))


def test_a_pattern_that_refuses_a_listed_value():
    assert codes(BALANCES, rows('NODE="b/code" PATTERN="OP.*"')) == ["type-misfit"]
    assert not check(BALANCES, rows('NODE="b/code" PATTERN="^.."'))


HANGING = r"""^(\w+\s?)*$ (a+)+b (a|a)*$ (a*)*$ ^(\d+|\w+,)*$ (.*,)*x (?i)(a|Ab?)+$
    (\w{1,20}\s?)+$ (\d{1,3})+$ (a|b|ab)*c (\w+\s?){1,50}$ (x+x+)+y"""
SAFE = r"""^(\w+\s)*\w+$ (\w+\s?)* ^\d{1,3}(,\d{3})*$ (\d{14})+$ ([^,]*,)*x (a|Ab?)+$
    ^(\w++\s?)*$ (?>\w+\s?)*$ "(\\.|[^"\\])*" (a|ab)*c ^(\S+\.)?x.*y$ (\w)\1+$ (^)*"""


@pytest.mark.parametrize("pattern", HANGING.split() + SAFE.split())
def test_a_pattern_that_can_hang(pattern):
    re.compile(pattern)
    found = codes(None, rows(f"NODE='a' PATTERN='{pattern}'"))
    assert found == ["pattern-may-hang"] * (pattern in HANGING.split())


def test_the_patterns_of_text_are_checked_too():
    row = table("t", 'STARTS="(a+)+$"', 'NAME="v" PATTERN="(b*)*c"')
    load = f"<TEXTLOADFORMAT><TABLELIST>{row}</TABLELIST></TEXTLOADFORMAT>"
    assert codes(None, load) == ["pattern-may-hang"] * 2


@pytest.mark.parametrize(
    "column",
    [
        'VALUE="bank"',
        'NODE="a" TYPE="decimal" PLACES="2"',
        'NODE="a" FORMAT="%Y%m%d" DECIMAL=","',
        'NODE="a" REQUIRED="true" OPTIONAL="true"',
        'META="file" DEFAULT="x"',
        'META="position" DEFAULT="0"',
        'ATTR="*" DEFAULT="x"',
    ],
)
def test_a_setting_that_has_no_effect(column):
    assert codes(None, rows(column)) == ["no-effect"]


def test_a_constant_is_for_writing():
    assert not check(None, rows('VALUE="bank"'), "--writer")
    assert not check(None, rows('NODE="a" VALUE="bank"'))
    found = codes(xsd_of("(r*)", r="(a)"), rows('VALUE="bank"'))
    assert found == ["not-a-value", "no-effect"]
