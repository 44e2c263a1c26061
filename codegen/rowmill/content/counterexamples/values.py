"""Makes valid values of a simple type: it tries likely candidates against its facets."""

import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal

from ...schema.model import NUMBERS, SimpleType
from ..datatypes import is_valid
from .patterns import texts_like

SIGNS = {"negativeInteger": "-", "nonPositiveInteger": "-"}
MOMENT_FORMS = {
    "date": "2031-01-{:02}",
    "dateTime": "2031-01-{:02}T12:00:00",
    "datetime": "2031-01-{:02}T12:00:00",  # inferred, so with no built-in type
    "dateTimeStamp": "2031-01-{:02}T12:00:00Z",
    "time": "12:{:02}:00",
    "gYear": "20{:02}",
    "gYearMonth": "20{:02}-01",
    "gMonth": "--01",
    "gMonthDay": "--01-{:02}",
    "gDay": "---{:02}",
    "duration": "P{}D",
    "dayTimeDuration": "P{}D",
    "yearMonthDuration": "P{}Y",
}
NAMES = ("Name", "NCName", "ID", "IDREF", "QName")

NUMERAL = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?"
LONGEST = 10_000


def example(simple: SimpleType, serial: int) -> str | None:
    """Each serial number gives another value where it can, for the sake of xs:unique."""
    return next(examples(simple, serial), None)


def examples(simple: SimpleType, serial: int = 1) -> Iterator[str]:
    """An ordinary value first; later, the extremes that the facets name."""
    if listed := simple.facets.enumeration:
        start = (serial - 1) % len(listed)
        found = iter(listed[start:] + listed[:start])
    else:
        found = candidates(simple, serial)
    return (text for text in found if is_valid(text, simple))


def candidates(simple: SimpleType, serial: int) -> Iterator[str]:
    facets = simple.facets
    length = 0 if facets.max_length == 0 else min(facets.min_length or 1, LONGEST)
    if simple.item:
        yield from (" ".join([v] * length) for v in examples(simple.item, serial))
    elif simple.members:
        yield from (v for member in simple.members for v in examples(member, serial))
    elif simple.kind in NUMBERS:
        yield from numbers(simple, serial)
    elif (simple.built_in or simple.kind) in MOMENT_FORMS:
        yield from moments(simple, serial)
    elif simple.kind == "boolean":
        yield from ("true", "false", "1", "0")
    elif simple.kind in ("hex", "base64"):
        data = bytes([serial % 256]) * length
        yield data.hex() if simple.kind == "hex" else b64encode(data).decode()
    elif simple.built_in == "language":
        yield "en"
    else:
        text = f"x{serial}" if simple.built_in in NAMES else str(serial)
        yield from (text.ljust(length, "0"), text[:length])
    for patterns in facets.patterns:
        for pattern in patterns:
            yield from texts_like(pattern, serial, length)


def numbers(simple: SimpleType, serial: int) -> Iterator[str]:
    sign = SIGNS.get(simple.built_in, "")
    yield from (f"{sign}{serial % 100 or 1}", f"{sign}1", f"{sign}2", f"{sign}1.5")
    written = simple.facets.bounds.values()
    bounds = [Decimal(bound) for bound in written if re.fullmatch(NUMERAL, bound)]
    for bound in bounds:
        yield from (f"{bound + step:f}" for step in (0, 1, -1))
    if len(bounds) > 1:
        yield f"{(bounds[0] + bounds[-1]) / 2:f}"
    total, fraction = simple.total_digits, simple.fraction_digits
    if total:
        yield sign + "9" * min(total, LONGEST)
    if places := min((n for n in (total, fraction) if n is not None), default=0):
        yield f"{sign}0.{'9' * min(places, LONGEST)}"


def moments(simple: SimpleType, serial: int) -> Iterator[str]:
    text = MOMENT_FORMS[simple.built_in or simple.kind].format((serial - 1) % 28 + 1)
    needs_zone = simple.facets.explicit_timezone == "required" and "Z" not in text
    yield f"{text}Z" if needs_zone else text
    if simple.facets.patterns:
        yield f"{text}Z"
    for bound in simple.facets.bounds.values():
        yield bound
        with suppress(ValueError, OverflowError):
            day = date.fromisoformat(bound[:10])
            yield from (f"{day + timedelta(days)}{bound[10:]}" for days in (2, -2))
