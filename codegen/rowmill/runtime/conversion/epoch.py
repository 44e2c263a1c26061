"""FORMAT="%s": seconds since 1970 began in UTC, whatever the machine's zone."""

import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

EPOCH_FORMAT = "%s"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def moment_after_epoch(text: str) -> str:
    """The ISO datetime of a number of seconds, or an empty text if it is no number."""
    found = re.fullmatch(r"([+-]?[0-9]{1,19})(?:\.([0-9]{1,18}))?", text)
    if not found:
        return ""
    digits = found[2] or ""
    seconds, rest = divmod(int(found[1] + digits), 10 ** len(digits))
    try:
        moment = EPOCH + timedelta(seconds=seconds)
    except OverflowError:
        raise ValueError(
            "as seconds, it is beyond the years 1 to 9999; is it in milliseconds?"
        ) from None
    fraction = f".{rest:0{len(digits)}}" if rest else ""
    return moment.isoformat().replace("+", f"{fraction}+")


def seconds_since_epoch(value: date) -> str:
    """A date, and a datetime without a zone, are taken to be in UTC."""
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    passed = moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH
    fraction = f"0.{passed.microseconds:06}{getattr(value, 'finer', '')}".rstrip("0")
    return f"{passed.days * 86400 + passed.seconds + Decimal(fraction):f}"
