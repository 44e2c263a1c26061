"""From text to Python values and stored types."""

import pickle
import warnings
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest

from cases import compiled, descriptor, element, error_of, schema, table, tables_of


def parser_for(folder, type_, column=""):
    xsd = schema(element("log", f"v:{type_}*"))
    return compiled(
        folder, xsd, descriptor(table("t", 'NODE="v"', f'NAME="v" {column}'))
    )


def log(*texts):
    return f"<log>{''.join(f'<v>{text}</v>' for text in texts)}</log>".encode()


@pytest.mark.parametrize(
    ("type_", "column", "text", "value"),
    [
        ("int", "", " +042 ", 42),
        ("int", "", " ", None),
        ("int", 'DEFAULT="7"', "", 7),
        ("decimal", "", "-.5", Decimal("-0.5")),
        ("decimal", "", "1.5E2", Decimal(150)),
        ("float", "", "0.1", 0.1),
        ("boolean", "", "0", False),
        ("date", "", "2031-02-28-05:00", date(2031, 2, 28)),
        ("dateTime", "", "2031-02-28T24:00:00", datetime(2031, 3, 1)),
        ("base64Binary", "", "aG k=", b"hi"),
        ("hexBinary", "", "68Ff", b"h\xff"),
        ("NMTOKENS", "", " a\n b ", ["a", "b"]),
        ("normalizedString", "", " a\tb ", " a b "),
        ("time", 'TYPE="time"', "09:30:00.5", time(9, 30, 0, 500000)),
        ("string", 'TYPE="integer" PATTERN="no\\. (\\d+)"', "order no. 17b", 17),
        ("string", 'DECIMAL="," THOUSANDS="."', "-1.234,50", Decimal("-1234.5")),
        (
            "string",
            'FORMAT="%Y%m%d %X"',
            "20310102 09:30:05",
            datetime(2031, 1, 2, 9, 30, 5),
        ),
        ("string", 'FORMAT="%Hh%M"', "09h30", time(9, 30)),
        (
            "string",
            'TYPE="date" FORMAT="%Y%m%d|%d.%m.%Y"',
            "03.04.2031",
            date(2031, 4, 3),
        ),
        (
            "dateTime",
            'ZONE="Europe/Paris"',
            "2031-07-01T12:00:00",
            datetime(2031, 7, 1, 10, tzinfo=UTC),
        ),
    ],
)
def test_values(tmp_path, type_, column, text, value):
    found = tables_of(parser_for(tmp_path, type_, column), log(*[text] * 300))
    assert {repr(type(row[0])) for row in found["t"]} == {repr(type(value))}
    assert [row[0] for row in found["t"]] == [value] * 300


@pytest.mark.parametrize(
    ("type_", "column", "good", "bad"),
    [
        ("int", "", "1", "1_0"),
        ("int", "", "1", "١"),
        ("int", "", "1", "-"),
        ("decimal", "", "1", "."),
        ("decimal", "", "1", "NaN"),
        ("double", "", "1", "inf"),
        ("boolean", "", "true", "True"),
        ("date", "", "2031-01-01", "2031-02-30"),
        ("dateTime", "", "2031-01-01T00:00:00", "2031-01-01 00:00:00"),
        ("dateTime", "", "2031-01-01T00:00:00+01:00", "2031-01-01T00:00:00+15:00"),
        ("decimal", 'TYPE="decimal(4,2)"', "1.25", "1.255"),
        ("string", 'DECIMAL="," THOUSANDS="."', "1,5", "1.5"),
        ("string", 'PATTERN="\\d"', "1", "none"),
        ("string", 'TYPE="json"', "[1]", "[1"),
        (
            "dateTime",
            'ZONE="Europe/Paris"',
            "2031-01-01T00:00:00",
            "2031-10-26T02:30:00",
        ),
    ],
)
def test_one_bad_value_among_many_is_found(tmp_path, type_, column, good, bad):
    source = log(*[good] * 700, bad, good).replace(b"<v>", b"\n<v>")
    error = error_of(parser_for(tmp_path, type_, column), source)
    assert (error.line, error.path) == (702, "/log/v")
    assert bad in error.reason


@pytest.mark.parametrize(
    ("type_", "texts", "stored"),
    [
        ("int", ["1", "3000000000"], pa.int64()),
        ("integer", ["1", "9" * 30], pa.decimal128(38, 0)),
        ("integer", ["1", "9" * 39], pa.string()),
        ("decimal", ["1.5", "0." + "1" * 20], pa.decimal128(37, 30)),
        ("decimal", ["1" * 30, "0." + "1" * 20], pa.string()),
        ("double", ["1", "1e999"], pa.string()),
        (
            "dateTime",
            ["2031-01-01T00:00:00", "2031-01-01T00:00:00.1234567"],
            pa.timestamp("ns"),
        ),
        ("dateTime", ["2031-01-01T00:00:00Z", "2031-01-01T00:00:00"], pa.string()),
        ("date", ["2031-01-01", "12031-01-01"], pa.string()),
    ],
)
@pytest.mark.parametrize("block_size", [None, 200])
def test_a_late_value_widens_its_whole_column(
    tmp_path, type_, texts, stored, block_size
):
    texts = [texts[0]] * 400 + texts[1:]
    with pytest.warns(UserWarning, match="t.v is stored as .* would pin it"):
        tables = parser_for(tmp_path, type_).to_arrow(
            log(*texts), block_size=block_size
        )
    assert tables["t"]["v"].equals(pa.chunked_array([pa.array(texts).cast(stored)]))


def test_zoned_values_after_nulls_are_utc_without_a_notice(tmp_path):
    source = log(*[""] * 100, "2031-01-01T02:00:00+02:00")
    with warnings.catch_warnings(action="error"):
        column = parser_for(tmp_path, "dateTime").to_arrow(source, block_size=200)["t"][
            "v"
        ]
    assert column.to_pylist() == [None] * 100 + [datetime(2031, 1, 1, tzinfo=UTC)]


def test_digits_after_the_microseconds_are_kept(tmp_path):
    text = "2031-01-01T00:00:00.1234567+01:00"
    ((value, _),) = parser_for(tmp_path, "dateTime").read(log(text))["t"]
    assert isinstance(value, datetime) and value.microsecond == 123456
    assert value.isoformat() == pickle.loads(pickle.dumps(value)).isoformat() == text
