"""NULL, FORMAT="%s", and FORMAT under another locale."""

import os
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

import rowmill
from cases import compiled, descriptor, element, error_of, schema, table, tables_of
from rowmill.runtime.conversion.formats import Formats, formatted


def parser_for(folder, settings, type_=None, **options):
    xsd = type_ and schema(element("log", element("r*", f"v:{type_}")))
    load = descriptor(table("t", 'NODE="r"', f'NODE="v" {settings}'))
    return compiled(folder, xsd, load, **options)


def document(*texts):
    return f"<log>{''.join(f'<r><v>{text}</v></r>' for text in texts)}</log>"


@pytest.mark.parametrize(
    "settings, type_, text, wanted",
    [
        ("", None, "n/a", ["n/a", None, None]),
        ('DEFAULT="N/A"', None, "x", ["x", "N/A", "N/A"]),
        ("", "int", "7", [7, None, None]),
        ("", "NMTOKENS", "a b", [["a", "b"], None, None]),
        ('TYPE="integer" EXACT="true" DEFAULT="0"', None, "7", [7, 0, 0]),
        ('PATTERN="[0-9,]+" DECIMAL=","', None, "1,5 kg", [Decimal("1.5"), None, None]),
        ('FORMAT="%d.%m.%Y"', None, "2.1.2031", [date(2031, 1, 2), None, None]),
    ],
)
def test_markers_are_null(tmp_path, settings, type_, text, wanted):
    parser = parser_for(tmp_path, f'NULL="N/A|-" {settings}', type_)
    rows = tables_of(parser, document(text, "N/A", " -\n"))["t"]
    assert [row[0] for row in rows] == wanted


def test_a_marker_is_no_value_for_a_required_column(tmp_path):
    parser = parser_for(tmp_path, 'NULL="-" REQUIRED="true"')
    assert "REQUIRED" in error_of(parser, document("a", "-")).reason


def test_a_strict_column_with_markers_may_be_null(tmp_path):
    parser = parser_for(tmp_path, 'NULL="-1"', "int", strict=True)
    assert "v" not in parser.TABLES["t"].required
    assert parser.read(document("-1").encode())["t"][0].v is None


EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def test_seconds_since_1970(tmp_path):
    texts = ["86400", "0", "-0.25", "1924992000.5"]
    rows = tables_of(parser_for(tmp_path, 'FORMAT="%s"'), document(*texts))["t"]
    moments = [EPOCH + timedelta(seconds=float(text)) for text in texts]
    assert [row[0] for row in rows] == moments
    assert [formatted(moment, "%s") for moment in moments] == texts
    either = Formats(("%s", "%Y-%m-%d"), "date")
    assert either.each(["86400", "2031-01-02"]) == ["1970-01-02", "2031-01-02"]


def test_what_is_no_number_of_seconds_is_refused(tmp_path):
    parser = parser_for(tmp_path, 'FORMAT="%s"')
    assert "milliseconds" in error_of(parser, document("1924992000000")).reason
    assert "FORMAT %s" in error_of(parser, document("1_000")).reason
    parser = parser_for(tmp_path, 'FORMAT="%s" TYPE="date"')
    assert "time of day" in error_of(parser, document("1")).reason
    with pytest.raises(rowmill.CompileError, match="whole format"):
        parser_for(tmp_path, 'FORMAT="%Y %s"')


IN_GERMAN = """
import locale, time
from datetime import datetime
from rowmill.runtime.conversion.formats import Formats, formatted

locale.setlocale(locale.LC_ALL, "de_DE")
print(time.strftime("%B", (2031, 12, 2, 0, 0, 0, 1, 336, 0)))
for format in ("%A %d %B %Y %I:%M %p", "%c", "%x %X", "%s"):
    text = formatted(datetime(2031, 12, 2, 15, 30), format)
    print(text, "=", Formats((format,), "datetime")(text))
"""


def test_a_format_follows_neither_the_locale_nor_the_zone(tmp_path):
    build = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"]
    if not shutil.which("localedef") or subprocess.run(build).returncode:
        pytest.skip("a German locale cannot be built here")
    environment = os.environ | {"LOCPATH": str(tmp_path), "TZ": "Asia/Tokyo"}
    shown = subprocess.check_output([sys.executable, "-c", IN_GERMAN], env=environment)
    assert shown.decode().splitlines() == [
        "Dezember",
        "Tuesday 02 December 2031 03:30 PM = 2031-12-02T15:30:00",
        "Tue Dec 02 15:30:00 2031 = 2031-12-02T15:30:00",
        "12/02/31 15:30:00 = 2031-12-02T15:30:00",
        "1953991800 = 2031-12-02T15:30:00+00:00",
    ]
