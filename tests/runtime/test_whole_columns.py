"""A column that is converted at once has the values and errors of its texts one by one."""

import random
from datetime import UTC, datetime, timedelta, timezone
from itertools import product
from xml.sax.saxutils import escape

import pytest
from lxml import etree

import rowmill
from cases import compiled, descriptor, element, schema, table, tables_of
from rowmill.compiler.compiler import Compiler
from rowmill.compiler.options import CompileOptions
from rowmill.runtime.conversion.value_types import DATETIME, DECIMAL, INTEGER
from rowmill.runtime.conversion.values import (
    STRING,
    Conversion,
    PlainConversion,
    convert_all,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*:rowmill.api.WidenedColumn")

ODD = (*"00123569+-.,:/ TZe\n\u00a0٣", "", "")


def moment(rng):
    """Often on a day when Berlin's clocks change, or at the end of February."""
    day = rng.choice([(2031, 3, 29), (2031, 10, 25), (2032, 2, 28), (1890, 12, 11)])
    zone = timezone(timedelta(minutes=rng.choice([0, 120, -330])))
    micro = rng.choice([0, 120000, 123456])
    return datetime(*day, tzinfo=zone) + timedelta(0, rng.randrange(250000), micro)


def formatted(format, type_="datetime", others=""):
    def draw(rng):
        text = moment(rng).strftime(format)
        return text.replace("/0", "/") if rng.random() < 0.3 else text

    return "string", f'TYPE="{type_}" FORMAT="{format}{others}"', draw


def local(rng):
    return moment(rng).replace(tzinfo=None).isoformat()


def maybe_zoned(rng):
    return local(rng) + rng.choice(["", "", "Z", "-03:00"])


def amount(rng):
    return f"{rng.uniform(-999, 999):.{rng.randrange(3)}f}"


def grouped(marks):
    marks = str.maketrans(",.", marks)
    return lambda rng: f"{rng.uniform(-1e7, 1e7):,.{rng.randrange(3)}f}".translate(
        marks
    )


def one_of(*texts):
    return lambda rng: rng.choice(texts)


COLUMNS = [
    ("decimal", 'TYPE="decimal(5,2)"', amount),
    ("decimal", 'TYPE="decimal(5,2)" DEFAULT="1"', one_of("", "1.500", "007", "+.5")),
    ("decimal", 'TYPE="decimal(2,2)"', one_of("0.25", "-0.1", "0")),
    ("string", 'TYPE="decimal" DECIMAL="," THOUSANDS="."', grouped(".,")),
    ("token", 'TYPE="decimal(9,2)" DECIMAL="," THOUSANDS=" "', grouped("\u00a0,")),
    (
        "string",
        'TYPE="integer" PATTERN="n(\\d*)" DEFAULT="3"',
        one_of("a n12", "n", " "),
    ),
    ("token", 'PATTERN="\\w+ \\w+"', one_of("a  b c", " d e")),
    ("string", 'TYPE="json"', one_of('{"a": [1, 2.50]}', "-1e3", " null")),
    ("dateTime", 'ZONE="UTC"', maybe_zoned),
    ("dateTime", 'ZONE="-05:00"', local),
    ("dateTime", 'ZONE="Europe/Berlin"', local),
    ("dateTime", 'ZONE="Europe/Berlin"', maybe_zoned),
    ("dateTime", "", lambda rng: f"{moment(rng):%Y-%m-%dT%H:%M:%S.%f}0Z"),
    ("dateTime", "", one_of("0001-01-01T00:00:00Z", "9999-12-31T23:59:59.9999990Z")),
    ("dateTime", "", one_of("0001-01-01T00:00:00-01:00", "9999-12-31T23:59:59+01:00")),
    ("hexBinary", "", lambda rng: rng.randbytes(3).hex()),
    ("NMTOKENS", "", one_of("a b", " c\n", "")),
    formatted("%d.%m.%Y", "date"),
    formatted("%Y%m%d", "date"),
    formatted("%m/%d/%y", "date", others="|%d/%m/%y"),
    formatted("%a, %d %B %Y", "date"),
    formatted("%Y %j", "date"),
    formatted("%H%M", "time"),
    formatted("%H%M ", "time"),
    formatted("%Y-%m-%d %H:%M:%S"),
    formatted("%Y年%m月%d日 1%H"),
    formatted("%m/%d/%Y %I:%M:%S %p"),
    formatted("%Y-%m-%d %H:%M:%S.%f"),
    formatted("%d/%b/%Y:%H:%M:%S %z"),
]


def near(rng, text):
    at = rng.randint(0, len(text))
    return text[:at] + rng.choice(ODD) + text[at + rng.randrange(2) :]


def alone(form, text):
    try:
        return form.value(text)
    except ValueError as error:
        return error


@pytest.mark.parametrize(("type_", "options", "draw"), COLUMNS)
def test_a_column_is_as_its_texts_alone(tmp_path, type_, options, draw):
    load = descriptor(table("t", 'NODE="r"', f'NODE="v" {options}'))
    xsd = schema(element("log", element("r*", f"v:{type_}?")))
    parser, rng = compiled(tmp_path, xsd, load), random.Random(options)
    options = CompileOptions(
        *sorted(tmp_path.iterdir(), key=lambda f: f.suffix != ".xsd")
    )
    form = Compiler(options).plan().tables[0].columns[0].mapping.conversion
    for _ in range(80):
        texts = [draw(rng), near(rng, draw(rng)), draw(rng), *[None] * rng.randrange(2)]
        rows = ("<r/>" if t is None else f"<r><v>{escape(t)}</v></r>" for t in texts)
        source = f"<log>{''.join(rows)}</log>".encode()
        wanted = [alone(form, text) for text in texts]
        if errors := [each for each in wanted if isinstance(each, ValueError)]:
            is_unfit = any(type(error) is not ValueError for error in errors)
            for read in (parser.read, parser.to_arrow)[: 2 - is_unfit]:
                with pytest.raises(rowmill.ParseError) as caught:
                    read(source)
                assert caught.value.reason in map(str, errors), texts
            continue
        assert repr([row.v for row in parser.read(source)["t"]]) == repr(wanted), texts
        stored = parser.to_arrow(source)["t"]["v"]
        if stored.type == "string":
            assert stored.to_pylist() == list(map(form.lexical, texts)), texts
        elif getattr(stored.type, "unit", "") != "ns":
            assert stored.to_pylist() == wanted, texts


def test_a_named_zone_gives_each_day_its_offset(tmp_path):
    load = descriptor(table("t", 'NODE="v"', 'NAME="v" ZONE="Europe/Berlin"'))
    parser = compiled(tmp_path, schema(element("log", "v:dateTime*")), load)
    days = ["03-29T12", "03-30T01", "03-30T03", "03-31T00"]
    source = "".join(f"<v>2031-{day}:00:00</v>" for day in days)
    found = [
        row[0].astimezone(UTC) for row in tables_of(parser, f"<log>{source}</log>")["t"]
    ]
    assert [f"{each:%d %H}" for each in found] == ["29 11", "30 00", "30 01", "30 22"]


def test_elements_that_are_kept_whole_do_not_share_a_spelling(tmp_path):
    load = descriptor(table("t", 'NODE="v"', 'NAME="v" TYPE="xml"'))
    parser = compiled(tmp_path, None, load)
    kept = [
        "<v b='1' a='&lt;'><p:i/>é &amp; ></v>",
        "<v b='2' a='\"'><p:i xmlns:p='urn:b'/></v>",
        "<v a='3' b='4'><p:i xmlns:p='urn:c'><p:i/></p:i><_>x</_></v>",
        "<v/>",
        '<v z="/>" a="&lt;/">a <i>b</i> &amp; <i></i>c</v>',
        '<v xmlns="urn:d"><i>b</i></v>',
        "<v><i>b</i>&#13;<i/><?p?></v>",
    ] * 2
    source = f"<log xmlns:p='urn:a'>{''.join(kept)}</log>"
    wanted = [
        etree.tostring(each, method="c14n", exclusive=True).decode()
        for each in etree.fromstring(source)
    ]
    assert [row[0] for row in tables_of(parser, source)["t"]] == wanted


@pytest.mark.parametrize(
    ("type_", "text"), [("date", "2031-01-02Z"), ("datetime", "2031-01-02T03:04:05Z")]
)
def test_a_nul_does_not_make_two_values_of_one(type_, text, tmp_path):
    tables = table("r", "", f'NODE="v" TYPE="{type_}"')
    load = f"<JSONLOADFORMAT><TABLELIST>{tables}</TABLELIST></JSONLOADFORMAT>"
    with pytest.raises(rowmill.ParseError, match=f"is not a {type_}"):
        compiled(tmp_path, None, load).read(f'{{"v": "{text}\\u0000{text}"}}'.encode())


@pytest.mark.parametrize("kind", [STRING, INTEGER, DECIMAL, DATETIME])
@pytest.mark.parametrize("whitespace", ["preserve", "replace", "collapse"])
@pytest.mark.parametrize("has_default", [False, True])
def test_a_plain_conversion_agrees_with_the_full_one(kind, whitespace, has_default):
    usual = "2031-01-02T03:04:05.123456789" if kind is DATETIME else "12"
    full = Conversion(kind, whitespace, default=usual if has_default else None)
    plain = full.simplest()
    assert isinstance(plain, PlainConversion)
    choices = [usual, None, "", " ", f" {usual}\n", f"{usual}  x", f"{usual}\0{usual}"]
    for texts in product(choices, repeat=2):
        values, faults = convert_all(texts, plain)
        found = [dict(faults).get(row, value) for row, value in enumerate(values)]
        assert repr(found) == repr([alone(full, text) for text in texts]), texts


def test_a_long_text_that_rows_share_is_converted_once():
    texts = [" long" * 10_000] * 1000
    values, faults = convert_all(texts, PlainConversion(whitespace="collapse"))
    assert (values[0], faults) == (texts[0].strip(), [])
    assert len(set(map(id, values))) == 1
