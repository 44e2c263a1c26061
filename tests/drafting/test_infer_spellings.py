"""Values get a type only if that loses nothing that tells them apart."""

import random
import re
from datetime import date
from decimal import Decimal

import pytest

from rowmill.drafting.spellings import Context, Spellings


def seen(*values):
    spellings = Spellings()
    for value in values:
        spellings.add(value)
    return spellings


@pytest.mark.parametrize(
    "kind, values",
    [
        ("integer", ["0", "1"]),
        ("integer", ["-12", "", "1234567890123456789"]),
        ("decimal", ["1", "-0.25", "3.5"]),
        ("decimal", ["1.10", "0.00", "-0.05"]),
        ("boolean", ["true", "false"]),
        ("date", ["2024-02-29", "0001-01-01"]),
        ("datetime", ["2024-01-31T23:59:59", "2024-01-31T00:00:00.000001"]),
        ("datetime", ["2024-01-31T23:59:59.000Z", "2024-01-31T00:00:00.120Z"]),
        *(
            ("string", [value])
            for value in (
                *("", " ", "00742", "+3212", "-0", "1E5", " 5", "5\n", "٥", "1_000"),
                *("1.", ".5", "01.5", "NaN", "tRue", "9" * 19, "0." + "1" * 19),
                *("2023-02-29", "0000-01-01", "2024-1-1", "2024-01-01Z"),
                *("2024-01-01T24:00:00", "2024-01-01T10:00:00+15:00"),
            )
        ),
        ("string", ["1.1", "1.10"]),
        ("string", ["1", "1.0"]),
        ("string", ["true", "1"]),
        ("string", ["2024-01-01", "2024-01-01T10:00:00"]),
        ("string", ["2024-01-01T10:00:00", "2024-01-01T10:00:00Z"]),
        ("datetime", ["2024-01-01T10:00:00", "2024-01-01T10:00:00.1234560"]),
    ],
)
def test_kinds(kind, values):
    simple = seen(*values).simple()
    assert simple.kind == kind
    if kind == "string":
        assert (simple.whitespace, simple.spelling) == ("preserve", "")
    else:
        assert all(re.fullmatch(simple.spelling, value) for value in values if value)
        assert simple.or_empty == ("" in values)

    merged = Spellings()
    for value in reversed(values):
        merged.merge(seen(value))
    assert merged.simple() == simple


def test_the_date_spelling_is_the_calendar():
    spelling = re.compile(seen("2024-01-01").simple().spelling)
    days = [(year, 2, 29) for year in range(10_000)]
    days += [(2023, month, day) for month in range(14) for day in range(33)]
    for day in days:
        text = "{:04}-{:02}-{:02}".format(*day)
        try:
            exists = bool(date(*day))
        except ValueError:
            exists = False
        assert bool(spelling.fullmatch(text)) == exists, text


@pytest.mark.parametrize("example", ["7", "0.5", "0.50"])
def test_a_number_spelling_takes_one_text_for_each_value(example):
    rng = random.Random(1)
    texts = {
        "".join(rng.choices("0001-.9+", k=rng.randint(1, 6))) for _ in range(20_000)
    }
    spelling = seen(example).simple(Context(is_partial=True)).spelling
    taken = [text for text in texts if re.fullmatch(spelling, text) and Decimal(text)]
    if example == "0.50":  # it takes 3 beside 3.00, but no two fractions of one value
        taken = [text for text in taken if "." in text]
    assert len(set(map(Decimal, taken))) == len(taken) > 50
    assert all(f"{Decimal(text):f}" == text for text in taken)


@pytest.mark.parametrize(
    "example", ["7", "0.5", "-0.050", "true", "2024-02-29", "2024-02-29T10:00:00.120Z"]
)
def test_re2_reads_the_spellings_alike(example):
    compute = pytest.importorskip("pyarrow.compute")
    spelling = seen(example).simple().spelling
    texts = [example, example + "0", "0" + example, example[:-1], example + "\n"]
    assert compute.match_substring_regex(texts, f"^(?:{spelling})$").to_pylist() == [
        bool(re.fullmatch(spelling, text)) for text in texts
    ]
