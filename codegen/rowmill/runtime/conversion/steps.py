"""What a COLUMN's attributes do to its text, before its type reads it."""

import json
import re
from datetime import UTC, datetime
from typing import NamedTuple

from .kinds import OFFSET, invalid, parse_datetime, parse_decimal
from .values import XML_SPACE


class Extract(NamedTuple):
    """PATTERN."""

    pattern: str

    def __call__(self, text: str) -> str:
        found = re.search(self.pattern, text, re.MULTILINE)
        if not found:
            raise ValueError(f"{text!r:.80} does not match the PATTERN {self.pattern}")
        return found[1 if found.re.groups else 0] or ""


class Separators(NamedTuple):
    """DECIMAL and THOUSANDS. Groups must be regular, so that 1.5 never becomes 15."""

    decimal: str = "."
    thousands: str = ""

    def __call__(self, text: str) -> str:
        text = text.strip(XML_SPACE)
        gap = "[ \xa0\u202f]" if self.thousands.isspace() else re.escape(self.thousands)
        grouped = (
            f"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}|" if gap else ""
        )
        fraction = f"(?:{re.escape(self.decimal)}([0-9]*))?"
        found = re.fullmatch(
            f"([+-]?)({grouped}[0-9]*){fraction}([eE][+-]?[0-9]+)?", text
        )
        if not found:
            raise invalid(
                text, f"a number written like 1{self.thousands}234{self.decimal}5"
            )
        sign, whole, after, exponent = found.groups()
        point = "" if after is None else f".{after}"
        return sign + re.sub("[^0-9]", "", whole) + point + (exponent or "")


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
            parts = {"date": moment.date(), "time": moment.timetz(), "datetime": moment}
            return str(parts[self.kind]).replace(" ", "T")
        raise invalid(text, f"written as the FORMAT {'|'.join(self.formats)}")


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


class JsonText(NamedTuple):
    """TYPE="json": the text stays as it is, once it is known to be JSON."""

    def __call__(self, text: str) -> str:
        try:
            json.loads(text, parse_int=str, parse_float=str, parse_constant=int)
        except (ValueError, RecursionError):
            raise invalid(text, "JSON") from None
        return text
