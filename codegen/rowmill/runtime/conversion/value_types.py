"""The parser of each type. Python's own constructors take more than XSD allows."""

import binascii
import decimal
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, partial
from math import isinf
from typing import Any

from .fine_datetime import FineDatetime
from .grammar import (
    CLOCK,
    DAY,
    EXPONENT,
    FINE_CLOCK,
    MANTISSA,
    OFFSET,
    TIME_ZONE,
    USUAL_CLOCK,
    USUAL_DAY,
    WHOLE_NUMBER,
)
from .values import XML_SPACE, OutOfRange, ValueType, all_match

DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
# NUL stays as it is, and any other byte is made one that is not ASCII.
NUMERALS_AS_ZERO = b"\0" + bytes(
    ord("0") if code in b"0123456789.+-" else 0xFF for code in range(1, 256)
)


def invalid(text: str, wanted: str) -> ValueError:
    return ValueError(f"{text!r:.80} is not {wanted}")


def must_match(pattern: str, text: str, wanted: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, text):
        return found
    raise invalid(text, wanted)


def parse_integer(text: str) -> int:
    must_match(WHOLE_NUMBER, text, "an integer")
    try:
        return int(text)
    except ValueError:
        raise OutOfRange(f"{text!r:.80} has too many digits for Python") from None


def parse_decimal(text: str) -> Decimal:
    wanted = "a decimal number (for other separators, see DECIMAL and THOUSANDS)"
    must_match(MANTISSA + "(?:[eE][+-]?0*[0-9]{1,4})?", text, wanted)
    return Decimal(text)


def parse_double(text: str) -> float:
    must_match(f"{MANTISSA}{EXPONENT}|[+-]?INF|NaN", text, "a double")
    value = float(text)
    vanishes = not value and re.match("[^eE]*[1-9]", text)
    if vanishes or (isinf(value) and "INF" not in text):
        raise OutOfRange(f"{text!r:.80} is beyond the range of a double")
    return value


def parse_boolean(text: str) -> bool:
    return must_match("(true|1)|false|0", text, "true, false, 1 or 0")[1] is not None


def make_date(found: re.Match[str], wanted: str) -> date:
    year, month, day = map(int, found.group(1, 2, 3))
    try:  # The calendar repeats every 400 years.
        in_range = date((year - 1) % 400 + 1 if year else 0, month, day)
    except ValueError:
        raise invalid(found[0], wanted) from None
    if not 1 <= year <= 9999:
        raise OutOfRange(f"the year of {found[0]!r:.80} is beyond Python's dates")
    return in_range.replace(year=year)


def make_time(text: str, clock: str, fraction: str | None, offset: str | None) -> time:
    """The time of CLOCK's and OFFSET's groups, to the microsecond."""
    clock = clock.replace("24:00:00", "00:00:00")
    return time.fromisoformat(f"{clock}.{fraction or 0}{offset or ''}")


def parse_date(text: str) -> date:
    wanted = "a date like 2031-12-31 (for other spellings, see FORMAT)"
    return make_date(must_match(DAY + OFFSET, text, wanted), wanted)


def parse_time(text: str) -> time:
    wanted = "a time like 23:59:00 (for other spellings, see FORMAT)"
    clock, fraction, offset = must_match(CLOCK + OFFSET, text, wanted).groups()
    if (fraction or "")[6:].strip("0"):
        raise OutOfRange(f"{text!r:.80} is finer than a microsecond")
    return make_time(text, clock, fraction, offset)


def parse_datetime(text: str) -> datetime:
    wanted = "a datetime like 2031-12-31T23:59:00 (for other spellings, see FORMAT)"
    found = must_match(f"{DAY}T{CLOCK}{OFFSET}", text, wanted)
    make_date(found, wanted)
    moment = read_fine_datetime(text.replace("T24", "T00"))
    if "T24" in text and moment.date() == date.max:
        raise OutOfRange(f"{text!r:.80} is beyond Python's dates")
    return moment + timedelta(days=1) if "T24" in text else moment


def parse_base64(text: str) -> bytes:
    with suppress(ValueError):
        digits = text.encode().translate(None, XML_SPACE.encode())
        value = binascii.a2b_base64(digits, strict_mode=True)
        # Python passes over spare bits and surplus padding.
        end = binascii.b2a_base64(value[-(len(value) % 3 or 3) :], newline=False)
        if digits.endswith(end) and len(digits) == (len(value) + 2) // 3 * 4:
            return value
    raise invalid(text, "base64")


def parse_hex(text: str) -> bytes:
    return bytes.fromhex(
        must_match("[0-9a-fA-F]*" * (len(text) % 2 == 0), text, "hexadecimal")[0]
    )


def are_numerals(joined: str) -> bool:
    """Whether they have only digits, signs and points, and are in a double's range."""
    shapes = joined.encode().translate(NUMERALS_AS_ZERO)
    return shapes.isascii() and shapes.find(b"0" * 300) < 0


def are_doubles(joined: str) -> bool:
    usual = r"-?[0-9]{1,99}+\.?[0-9]{0,99}+(?:[eE][+-]?[0-9]{1,2})?"
    return are_numerals(joined) or all_match(usual, joined)


def are_shaped(pattern: str, joined: str) -> bool:
    """Whether all match, apart from the ranges of digits, which the reader checks."""
    shapes = joined.encode().translate(DIGITS_AS_ZERO) + b"\0"
    first = shapes[: shapes.index(0) + 1]
    # Usually all have their digits in the same places, and then one test is enough.
    is_uniform = shapes == first * (len(shapes) // len(first))
    # Python takes larger offsets than XSD does, so their digits do matter.
    is_uniform &= not first.endswith((b"+00:00\0", b"-00:00\0"))
    return all_match(pattern, first[:-1].decode() if is_uniform else joined)


def read_base64(text: str) -> bytes:
    if value := parse_base64(text):
        return value
    raise ValueError("a blank is a null")


@cache
def json_decoder() -> Any:
    import json  # slow to import, and few modules need it

    return json.JSONDecoder(strict=False)


def parse_attributes(text: str) -> Any:
    return json_decoder().decode(text)


def read_attributes(text: str) -> Any:
    return json_decoder().raw_decode(text)[0]


def read_day(text: str) -> date:
    return date.fromisoformat(text[:10])


def read_fine_datetime(text: str) -> datetime:
    if not (finer := re.search(r"\.[0-9]{6}([0-9]*[1-9])", text)):
        return datetime.fromisoformat(text)
    fine = FineDatetime.fromisoformat(text)
    fine.finer = finer[1]
    return fine


TRUTHS = {"true": True, "1": True, "false": False, "0": False}
EXACTLY = decimal.Context(prec=decimal.MAX_PREC, traps=[decimal.InvalidOperation])

INTEGER = ValueType("integer", parse_integer, ((are_numerals, int),))
DECIMAL = ValueType("decimal", parse_decimal, ((are_numerals, EXACTLY.create_decimal),))
DOUBLE = ValueType("double", parse_double, ((are_doubles, float),))
BOOLEAN = ValueType("boolean", parse_boolean, ((bool, TRUTHS.__getitem__),))
DATE = ValueType(
    "date",
    parse_date,
    (
        (partial(are_shaped, USUAL_DAY), date.fromisoformat),
        (partial(are_shaped, f"{USUAL_DAY}(?:{TIME_ZONE})?"), read_day),
    ),
)
TIME = ValueType(
    "time",
    parse_time,
    ((partial(are_shaped, USUAL_CLOCK), time.fromisoformat),),
)
DATETIME = ValueType(
    "datetime",
    parse_datetime,
    (
        (partial(are_shaped, f"{USUAL_DAY}T{USUAL_CLOCK}"), datetime.fromisoformat),
        (partial(are_shaped, f"{USUAL_DAY}T{FINE_CLOCK}"), read_fine_datetime),
    ),
)
BASE64 = ValueType("binary", parse_base64, ((bool, read_base64),))
HEX = ValueType(
    "binary", parse_hex, ((partial(all_match, "[0-9a-fA-F]++"), bytes.fromhex),)
)
ATTRIBUTES = ValueType("attributes", parse_attributes, ((bool, read_attributes),))
