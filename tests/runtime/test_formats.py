"""FORMAT and ZONE give the right moment or an error; datetimes keep their last digit."""

import copy
import io
import os
import pickle
import random
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

import rowmill
from cases import (
    command,
    compiled,
    descriptor,
    element,
    error_of,
    saved,
    schema,
    table,
    tables_of,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*:rowmill.api.WidenedColumn")

NAMED = 'FORMAT="%Y-%m-%d %H:%M %Z"'
BERLIN = 'ZONE="Europe/Berlin"'


def load_for(settings, row=""):
    return descriptor(table("t", f'NODE="v" {row}', f'NAME="v" {settings}'))


def log(*texts):
    return f"<log>{''.join(f'<v>{text}</v>' for text in texts)}</log>".encode()


def values(folder, settings, *texts):
    parser = compiled(folder, None, load_for(settings))
    return [row.v for row in parser.read(log(*texts))["t"]]


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


@pytest.mark.parametrize(
    ("settings", "text", "value"),
    [
        (f"{NAMED} {BERLIN}", "2031-01-01 10:30 UTC", utc(2031, 1, 1, 10, 30)),
        (NAMED, "2031-01-01 10:30 gmt", utc(2031, 1, 1, 10, 30)),
        (f"{NAMED} {BERLIN}", "2031-10-26 02:30 CEST", utc(2031, 10, 26, 0, 30)),
        (f"{NAMED} {BERLIN}", "2031-10-26 02:30 CET", utc(2031, 10, 26, 1, 30)),
        ('FORMAT="%x %H %Z%z"', "01/02/31 10 GMT+0100", utc(2031, 1, 2, 9)),
        ('FORMAT="%H:%M %p"', "03:30 PM", time(15, 30)),
        ('FORMAT="%H:%M %p"', "15:30 pm", time(15, 30)),
        ('FORMAT="%H:%M %p"', "12:30 AM", time(0, 30)),
        ('FORMAT="%I%p"', "12PM", time(12)),
        ('FORMAT="%M:%S.%f"', "3:20.5", time(0, 3, 20, 500000)),
        ('FORMAT="%d.%m.%Y"', " 1.2.2031 ", date(2031, 2, 1)),
        ('FORMAT="%m/%d/%y"', "1/ 5/68", date(2068, 1, 5)),
        ('FORMAT="%d%b%y"', "5JAN69", date(1969, 1, 5)),
        ('FORMAT="%Y-%j"', "2032-366", date(2032, 12, 31)),
        ('FORMAT="%B %Y"', "May  2031", date(2031, 5, 1)),
        ('FORMAT="%c"', "Thu Jan  2 09:30:05 2031", datetime(2031, 1, 2, 9, 30, 5)),
        ('FORMAT="%Y%%%m"', "2031%2", date(2031, 2, 1)),
        ('FORMAT="%m/%d/%Y|%d/%m/%Y"', "13/01/2031", date(2031, 1, 13)),
        ('TYPE="date" FORMAT="%x %X"', "01/02/31 0:00:00", date(2031, 1, 2)),
    ],
)
def test_a_format_gives_the_right_moment(tmp_path, settings, text, value):
    parser = compiled(tmp_path, None, load_for(settings))
    assert tables_of(parser, log(text)) == {"t": [(value, 1)]}


@pytest.mark.parametrize(
    ("settings", "text", "reason"),
    [
        (NAMED, "2031-01-01 10:30 CST", "CST needs a ZONE"),
        (f"{NAMED} {BERLIN}", "2031-01-01 10:30 EST", "no single offset"),
        (f'{NAMED} ZONE="Europe/Moscow"', "2014-10-26 01:30 MSK", "no single offset"),
        ('FORMAT="%H:%M %p"', "15:30 AM", "hour 15 is not AM"),
        ('FORMAT="%H:%M %p"', "00:30 PM", "hour 0 is not PM"),
        ('FORMAT="%Y%m%d"', "203111", "FORMAT %Y%m%d"),
        ('FORMAT="%Y%m%d"', "20310230", "no such day"),
        ('FORMAT="%H%M"', "130", "FORMAT %H%M"),
        ('FORMAT="%X"', "23:59:61", "FORMAT %X"),
        ('FORMAT="%Y-%j"', "2031-366", "gives 2032-01-01"),
        ('FORMAT="%Y-%j"', "9999-366", "no such day"),
        ('FORMAT="%Y-%m-%d %j"', "2031-01-02 003", "gives 2031-01-03"),
        ('FORMAT="%a %d %b %Y"', "Mon 2 Jan 2031", "its %a is Mon"),
        ('FORMAT="%Y %W %u"', "2031 00 1", "gives 2030-12-30"),
        ('FORMAT="%Y %U %w"', "2031 53 3", "gives 2032"),
        ('FORMAT="%G-W%V-%u"', "2031-W53-1", "no such day"),
        ('FORMAT="%Y-%m-%d %W"', "2031-06-01 02", "its %W is 02"),
        ('FORMAT="%Y-%m-%d %y"', "2031-06-01 32", "its %y is 32"),
        ('TYPE="date" FORMAT="%Y%m%d%H"', "2031010209", "lose its time of day"),
        ('FORMAT="ofx"', "20310102093000[+5.25:X]", "an OFX date"),
        (BERLIN, "2031-10-26T02:30:00", "change of clocks"),
        (BERLIN, "2031-03-30T02:30:00", "change of clocks"),
        (BERLIN, "0001-01-01T00:00:00", "beyond Python's dates"),
    ],
)
def test_a_text_that_is_no_single_moment_is_an_error(tmp_path, settings, text, reason):
    parser = compiled(tmp_path, None, load_for(settings))
    assert reason in error_of(parser, log(text)).reason


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ('FORMAT="%d.%m."', "which day of which year"),
        ('FORMAT="%Y %W"', "which day of which year"),
        ('FORMAT="%G-%m-%d"', "which day of which year"),
        ('FORMAT="%Y %V %u"', "which day of which year"),
        ('FORMAT="%a %H:%M"', "which day of which year"),
        ('FORMAT="%Y-%M-%d"', "%m is the month"),
        ('FORMAT="%I:%M"', "needs %p"),
        ('FORMAT="%x %p"', "needs an hour"),
        ('FORMAT="%H %I %p"', "hour twice"),
        ('FORMAT="%H:%M.%f"', "needs %S"),
        ('FORMAT="%H:%S"', "needs minutes"),
        ('FORMAT="%Y%"', "bad directive"),
        ('FORMAT="%z"', "no directive for a day or a time"),
        ('TYPE="time" FORMAT="%x %X"', "would lose the day"),
        ('TYPE="datetime" FORMAT="%X"', "reads no day"),
        ('FORMAT="%X" ZONE="UTC"', "reads no day"),
        ('FORMAT="%x|%X"', "reads no day"),
        ('ZONE="localtime"', "unknown zone"),
    ],
)
def test_a_format_that_cannot_be_right_is_a_build_error(tmp_path, settings, problem):
    with pytest.raises(rowmill.CompileError, match=problem):
        compiled(tmp_path, None, load_for(settings))


@pytest.mark.parametrize(
    "format",
    ["%Y %U %w", "%Y %W %a", "%G-W%V-%u", "%Y%j", "%A %d %B %Y %j %U %W %V", "%Y%m%d"],
)
def test_days_read_back_from_strftime(tmp_path, format):
    rng = random.Random(format)
    days = [
        date(y, 1, 1) + timedelta(n) for y in range(2000, 2029) for n in range(-7, 8)
    ]
    days += [date(1900, 1, 1) + timedelta(rng.randrange(80000)) for _ in range(200)]
    texts = [day.strftime(format) for day in days]
    assert values(tmp_path, f'FORMAT="{format}"', *texts) == days


def test_a_format_keeps_nanoseconds(tmp_path):
    (value,) = values(tmp_path, 'FORMAT="%x %X.%f"', "01/02/31 09:30:05.123456789")
    assert value.isoformat() == "2031-01-02T09:30:05.123456789"


def run_generated(folder, settings, text, **environment):
    """A generated module's first value, in a Python that has only its own library."""
    load = saved(folder, "load.xml", load_for(settings))
    assert command("generate", "-d", load, "-o", folder / "made.py").returncode == 0
    script = f"import made\nprint(made.read({log(text)!r})['t'][0].v)"
    return subprocess.run(
        [sys.executable, "-S", "-c", script],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


def test_the_machines_zone_has_no_say(tmp_path):
    done = run_generated(tmp_path, NAMED, "2031-01-01 10:30 EST", TZ="EST5EDT")
    assert "EST needs a ZONE" in done.stderr


def test_a_module_without_a_zone_database_says_what_to_install(tmp_path):
    done = run_generated(tmp_path, BERLIN, "2031-01-01T10:30:00", PYTHONTZPATH="")
    assert "pip install tzdata" in done.stderr.splitlines()[-1]


FINE = [f"2031-01-01T00:00:00.000000{digits}Z" for digits in ("", "001", "0011", "01")]


def test_datetimes_compare_by_their_last_digit(tmp_path):
    moments = values(tmp_path, 'TYPE="datetime"', *FINE)
    for m, a in enumerate(moments):
        for n, b in enumerate(moments):
            found = (a == b, a != b, a < b, a <= b, a > b, a >= b)
            assert found == (m == n, m != n, m < n, m <= n, m > n, m >= n)
    assert len(set(moments)) == 4 and moments[1] != "text"
    (same,) = values(
        tmp_path, 'TYPE="datetime"', "2031-01-01T01:00:00.0000000010+01:00"
    )
    assert same == moments[1] and hash(same) == hash(moments[1])
    assert moments[3] < utc(2031, 1, 1, 0, 0, 0, 1)


def test_copies_of_a_datetime_keep_its_last_digit(tmp_path):
    (moment,) = values(tmp_path, 'TYPE="datetime"', FINE[1])
    day, paris = timedelta(1), moment.astimezone(ZoneInfo("Europe/Paris"))
    copies = [copy.copy(moment), copy.deepcopy(moment), day + moment - day, paris]
    copies += [
        pickle.loads(pickle.dumps(paris)),
        moment.replace(tzinfo=timezone(0 * day)),
    ]
    assert [each.finer for each in copies] == ["001"] * 6 and set(copies) == {moment}
    assert copies[4].tzinfo == paris.tzinfo
    assert moment.replace(microsecond=0) == utc(2031, 1, 1)


def test_local_mean_time_keeps_nanoseconds(tmp_path):
    (moment,) = values(tmp_path, BERLIN, "1880-01-01T12:00:00.000000001")
    assert moment.isoformat() == "1880-01-01T11:06:32.000000001+00:00"


@pytest.mark.parametrize("texts", [FINE, [FINE[0], FINE[1], FINE[3]]])
def test_keys_differ_by_their_last_digit(tmp_path, texts):
    parser = compiled(tmp_path, None, load_for('TYPE="datetime"', 'KEY="v"'))
    for read in (parser.read, parser.to_arrow):
        assert len(read(log(*texts))["t"]) == len(texts)
        with pytest.raises(rowmill.ParseError, match="(?i)key"):
            read(log(*texts, FINE[1]))


def test_a_format_is_written_as_it_is_read(tmp_path):
    load = load_for('FORMAT="%A %d %b %Y %I:%M:%S.%f %p"')
    parser = compiled(tmp_path, schema(element("log", "v:string*")), load)
    text = "Tuesday 02 Jan 0931 03:30:05.123456789 PM"
    (row,), out = parser.read(log(text))["t"], io.BytesIO()
    parser.write([{"v": row.v}], out)
    assert f"<v>{text}</v>" in out.getvalue().decode()
