"""ZONE: the offset of a local time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from .grammar import OFFSET, TIME_OF_DAY, USUAL_DAY
from .value_types import are_shaped, parse_datetime
from .values import XML_SPACE

LOCAL_DATETIME = rf"{USUAL_DAY}T{TIME_OF_DAY}(?:\.[0-9]+)?"


def readings_in(zone: str, local: str) -> tuple[datetime, datetime]:
    """A local time by the offset before a change of clocks, and by the one after it.

    The two have the same offset unless the time falls in such a change.
    """
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        moment = parse_datetime(local).replace(tzinfo=ZoneInfo(zone))
    except ZoneInfoNotFoundError:
        raise ValueError(
            f"this Python has no time zone database with {zone}; pip install tzdata"
        ) from None
    return moment, moment.replace(fold=1)


class Zone(NamedTuple):
    """ZONE: an offset or an IANA name, for the values that have no zone."""

    zone: str

    def __call__(self, text: str) -> str:
        text = text.strip(XML_SPACE)
        if re.search(r"(?:Z|[+-]\d\d:\d\d)$", text):
            return text
        if re.fullmatch(OFFSET, self.zone):
            return text + self.zone
        moment, later = readings_in(self.zone, text)
        if moment.utcoffset() != later.utcoffset():
            raise ValueError(
                f"{text!r} falls in a change of clocks in {self.zone}, so it is no"
                " single instant; give ZONE as an offset"
            )
        offset = moment.strftime("%z")
        if re.fullmatch(OFFSET, offset := f"{offset[:3]}:{offset[3:]}"):
            return text + offset
        try:  # local mean time, whose offset XSD cannot spell
            return moment.astimezone(UTC).isoformat()
        except OverflowError:
            raise ValueError(
                f"{text!r} in {self.zone} is beyond Python's dates"
            ) from None

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        joined = "\0".join(texts)
        if re.fullmatch(OFFSET, self.zone):
            if not any(map(joined.__contains__, XML_SPACE)):
                return [
                    (
                        text + self.zone
                        if text[-1:] != "Z" and text[-6:-5] not in "+-"
                        else self(text)
                    )
                    for text in texts
                ]
        elif "T24" not in joined and are_shaped(LOCAL_DATETIME, joined):
            all(map(datetime.fromisoformat, texts))
            offsets = (offset_all_day(self, text[:10]) for text in texts)
            return [
                text + offset if offset else self(text)
                for text, offset in zip(texts, offsets, strict=True)
            ]
        return list(map(self.__call__, texts))


@lru_cache(1 << 15)
def offset_all_day(zone: Zone, day: str) -> str:
    """The zone's offset on that day, or an empty text if the clocks change then."""
    with suppress(ValueError):
        first, last = (f"{day}T{clock}" for clock in ("00:00:00", "23:59:59"))
        offset = zone(last).removeprefix(last)
        if zone(first) == first + offset:
            return offset
    return ""
