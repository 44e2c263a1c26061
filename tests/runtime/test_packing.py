"""Rows that wait in a temporary file come back as they were."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

from rowmill.runtime.conversion.value_types import parse_datetime
from rowmill.runtime.rows.packing import pack_columns, unpack_columns


def test_every_kind_of_value_survives_packing():
    east = timezone(timedelta(hours=5, minutes=30))
    values = [None, True, 10**30, -0.0, float("nan"), "é\udc80", b"\0"]
    values += [Decimal("1.50"), Decimal("-0E+3"), date(1, 1, 1), time(1, 2, 3, 4, east)]
    values += [datetime(2031, 3, 4), datetime(2031, 3, 4, 5, 6, 7, 8, UTC)]
    values += [parse_datetime("2031-03-04T05:06:07.123456789+05:30")]
    columns = [values, [values, None], [{"decimal": v} for v in values], ["date", "x"]]
    columns += [[{1: 2, date(2031, 3, 4): None}]]
    assert repr(unpack_columns(pack_columns(columns))) == repr(columns)
    assert unpack_columns(pack_columns([range(1, 3)])) == [[1, 2]]


def test_a_value_that_many_rows_share_is_packed_once():
    text = "x" * 100_000
    data = pack_columns(
        [[text] * 100, [{"a": text}] * 100, [Decimal("9" * 9999)] * 100]
    )
    assert len(data) < 2 * len(text)
