"""What a COLUMN's attributes do to its text, before its type reads it."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import NamedTuple

from .calendars import iso_datetimes, moved_digits
from .kinds import OFFSET, USUAL_DAY, are_shaped, invalid, parse_datetime, parse_decimal
from .values import XML_SPACE, all_match

LOCAL_DATETIME = USUAL_DAY + r"T[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?"
ISO_PARTS = {"date": slice(10), "time": slice(11, None), "datetime": slice(None)}


def joined_if_usual(pattern: str, texts: Sequence[str]) -> str:
    """Joined by NULs, if each matches; else empty."""
    joined = "\0".join(texts)
    is_usual = joined.count("\0") == len(texts) - 1 and all_match(pattern, joined)
    return joined if is_usual else ""


class Extract(NamedTuple):
    """PATTERN."""

    pattern: str

    def __call__(self, text: str) -> str:
        found = re.search(self.pattern, text, re.MULTILINE)
        if not found:
            raise ValueError(f"{text!r:.80} does not match the PATTERN {self.pattern}")
        return found[1 if found.re.groups else 0] or ""

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        pattern = re.compile(self.pattern, re.MULTILINE)
        group, matches = min(pattern.groups, 1), map(pattern.search, texts)
        return [
            found[group] or "" if found else self(text)
            for text, found in zip(texts, matches, strict=True)
        ]


class Separators(NamedTuple):
    """DECIMAL and THOUSANDS. Groups must be regular, so that 1.5 never becomes 15."""

    decimal: str = "."
    thousands: str = ""

    @property
    def gaps(self) -> str:
        return " \xa0\u202f" if self.thousands.isspace() else self.thousands

    @property
    def whole(self) -> str:
        """A regex of what stands between the sign and the point."""
        if not self.gaps:
            return "[0-9]*"
        gap = f"[{re.escape(self.gaps)}]"
        return f"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}|[0-9]*"

    def __call__(self, text: str) -> str:
        text = text.strip(XML_SPACE)
        fraction = f"(?:{re.escape(self.decimal)}([0-9]*))?"
        found = re.fullmatch(f"([+-]?)({self.whole}){fraction}([eE][+-]?[0-9]+)?", text)
        if not found:
            raise invalid(
                text, f"a number written like 1{self.thousands}234{self.decimal}5"
            )
        sign, whole, after, exponent = found.groups()
        point = "" if after is None else f".{after}"
        return sign + re.sub("[^0-9]", "", whole) + point + (exponent or "")

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        usual = f"[+-]?(?:{self.whole})(?:{re.escape(self.decimal)}[0-9]++)?"
        if not (joined := joined_if_usual(usual, texts)):
            return list(map(self.__call__, texts))
        for gap in self.gaps:
            joined = joined.replace(gap, "")
        return joined.replace(self.decimal, ".").split("\0")


class Formats(NamedTuple):
    """FORMAT: strptime's formats, tried in order."""

    formats: tuple[str, ...]
    kind: str

    def __call__(self, text: str) -> str:
        for format in self.formats:
            try:
                moment = datetime.strptime(text.strip(XML_SPACE), format)
            except ValueError:
                continue
            return moment.isoformat()[ISO_PARTS[self.kind]]
        raise invalid(text, f"written as the FORMAT {'|'.join(self.formats)}")

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        if self.formats[0] != self.formats[0].strip():  # a text is trimmed first
            return list(map(self.__call__, texts))
        part, usual = ISO_PARTS[self.kind], {}
        with suppress(ValueError):  # a later format may take it
            if moments := moved_digits(texts, self.formats[0]):
                return [moment[part] for moment in moments]
            usual = iso_datetimes(list(set(texts)), self.formats[0])
        read = {t: usual[t][part] if t in usual else self(t) for t in set(texts)}
        return list(map(read.__getitem__, texts))


class OfxMoment(NamedTuple):
    """FORMAT="ofx": 20311231, and as much of 235900.000[-5:EST] as is given."""

    kind: str

    def __call__(self, text: str) -> str:
        found = re.fullmatch(
            r"(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(?:(\d\d)(?:[.:](\d+))?)?)?"
            r" ?(?:\[([+-]?)(\d\d?)(?:\.(\d\d?))?(?::[^\]]*)?\])?",
            text.strip(XML_SPACE),
        )
        if not found:
            raise invalid(text, "an OFX date like 20311231235900.000[-5:EST]")
        year, month, day, hour, minute, second, fraction = found.groups("00")[:7]
        sign, hours, part = found.groups("")[7:]
        # Half an hour is written both as .5 and as .30.
        minutes = {"": "00", "0": "00", "5": "30", "50": "30", "75": "45"}.get(
            part, part
        )
        zone = f"{sign or '+'}{hours:0>2}:{minutes}" if hours else ""
        date, time = (
            f"{year}-{month}-{day}",
            f"{hour}:{minute}:{second}.{fraction}{zone}",
        )
        return {"date": date, "time": time}.get(self.kind, f"{date}T{time}")

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        return list(map(cache(self.__call__), texts))


class Zone(NamedTuple):
    """ZONE: an offset or an IANA name, for the values that have no zone."""

    zone: str

    def __call__(self, text: str) -> str:
        text = text.strip(XML_SPACE)
        if re.search(r"(?:Z|[+-]\d\d:\d\d)$", text):
            return text
        if re.fullmatch(OFFSET, self.zone):
            return text + self.zone
        from zoneinfo import ZoneInfo

        moment = parse_datetime(text).replace(tzinfo=ZoneInfo(self.zone))
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ValueError(
                f"{text!r} falls in a change of clocks in {self.zone}, so it is no"
                " single instant; give ZONE as an offset"
            )
        offset = moment.strftime("%z")
        if len(offset) > len("+hhmm"):  # local mean time, which has seconds
            return moment.astimezone(UTC).isoformat()
        return f"{text}{offset[:3]}:{offset[3:]}"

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
    """Empty if the clocks change on that day."""
    with suppress(ValueError, OverflowError):
        first, last = (f"{day}T{clock}" for clock in ("00:00:00", "23:59:59"))
        offset = zone(last).removeprefix(last)
        if zone(first) == first + offset:
            return offset
    return ""


class Digits(NamedTuple):
    """TYPE="decimal(p,s)": a value that does not fit is refused, never rounded."""

    precision: int
    scale: int

    def __call__(self, text: str) -> str:
        digits = f"{parse_decimal(text.strip(XML_SPACE)):f}".lstrip("-0")
        whole, _, fraction = digits.partition(".")
        if len(whole) > self.precision - self.scale or fraction[self.scale :].strip(
            "0"
        ):
            raise ValueError(
                f"{text!r:.80} does not fit decimal({self.precision},{self.scale})"
            )
        return text

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        room = self.precision - self.scale
        whole = f"[0-9]{{1,{room}}}+" if room else "0"
        usual = rf"[+-]?{whole}(?:\.[0-9]{{0,{self.scale}}}+0*+)?"
        return (
            texts if joined_if_usual(usual, texts) else list(map(self.__call__, texts))
        )


JSON_CHECKER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=int)


class JsonText(NamedTuple):
    """TYPE="json": the text stays as it is, once it is known to be JSON."""

    def __call__(self, text: str) -> str:
        try:
            JSON_CHECKER.decode(text)
        except (ValueError, RecursionError):
            raise invalid(text, "JSON") from None
        return text

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        return list(map(self.__call__, texts))
