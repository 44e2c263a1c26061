"""strptime for a whole column. It is slow, so it sees each different part only once."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cache, lru_cache
from itertools import repeat

from .kinds import DIGITS_AS_ZERO

# By directive: its usual texts. They never give back, so strptime would cut alike.
USUAL_PARTS = {
    **dict.fromkeys("mdHIMS", "[0-9]{1,2}+"),
    **dict.fromkeys("aAbBp", "[A-Za-z]++"),
    "Y": "[0-9]{4}",
    "y": "[0-9]{2}",
    "f": "[0-9]{1,6}+",
    "z": "(?:Z|[+-][0-9]{2}:?[0-9]{2})(?![0-9:])",
}
# The directives that decide each stretch of an ISO datetime. A weekday decides nothing.
ISO_STRETCHES = {
    "Yy": slice(0, 5),
    "mbB": slice(5, 8),
    "d": slice(8, 11),
    "HIp": slice(11, 14),
    "M": slice(14, 17),
    "S": slice(17, 19),
    "f": slice(19, 26),
    "z": slice(19, None),
    "aA": slice(0, 0),
}
NO_MOMENT = b"1900-01-01T00:00:00\0"  # strptime's defaults
ISO_DIGITS = {
    "Y": range(4),
    **{name: range(5 + 3 * n, 7 + 3 * n) for n, name in enumerate("mdHMS")},
}


def moved_digits(texts: Sequence[str], format: str) -> list[str] | None:
    """As ISO datetimes, if all are padded numbers. One that is no datetime raises."""
    shape, moves = b"", list[tuple[int, int]]()
    for name, literal in re.findall("%(.?)|([^%]+)", format):
        if name not in ISO_DIGITS and (not literal or re.search("[0-9]", literal)):
            return None
        places = ISO_DIGITS.get(name, ())
        moves += enumerate(places, len(shape))
        shape += b"0" * len(places) + literal.encode()
    data, shape = "\0".join([*texts, ""]).encode(), shape + b"\0"
    if data.translate(DIGITS_AS_ZERO) != shape * len(texts):
        return None
    moments = bytearray(NO_MOMENT * len(texts))
    for source, target in moves:
        moments[target :: len(NO_MOMENT)] = data[source :: len(shape)]
    return checked_datetimes(moments.decode().split("\0")[:-1])


def checked_datetimes(texts: list[str]) -> list[str]:
    """Raises for February 30, and for an hour of 24, which only newer Pythons take."""
    if not all(map(datetime.fromisoformat, texts)) or "T24" in "".join(texts):
        raise ValueError
    return texts


@cache
def format_regex(format: str) -> re.Pattern[str] | None:
    parts = re.split("%(.?)", format)
    if not parts[1:] or not USUAL_PARTS.keys() >= set(parts[1::2]):
        return None
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = (f"(?P<{name}>{USUAL_PARTS[name]})" for name in parts[1::2])
    return re.compile(f"(?<![^\0]){''.join(parts)}(?![^\0])")


@cache
def stretch_reader(directives: str, stretch: str) -> Callable[..., str]:
    """From the texts of these directives to that stretch."""
    if directives == "f":  # too many to remember
        return lambda digits: f".{digits:0<6}" if digits.strip("0") else ""
    format = " ".join(f"%{name}" for name in directives)
    year = ("2000",) * (directives == "d")  # strptime warns of a day with no year

    @lru_cache(1 << 10)
    def read(*texts: str) -> str:
        moment = datetime.strptime(" ".join(year + texts), "%Y " * len(year) + format)
        return moment.isoformat()[ISO_STRETCHES[stretch]]

    return read


def iso_datetimes(texts: Sequence[str], format: str) -> dict[str, str]:
    """For those that are spelled in the usual way. One that is no datetime raises."""
    regex, joined = format_regex(format), "\0".join(texts)
    if not regex or joined.count("\0") >= len(texts):
        return {}
    parts, width = regex.split(joined), regex.groups + 1
    if len(parts) // width < len(texts):
        texts = list(filter(regex.fullmatch, texts))
    columns = {name: parts[at::width] for name, at in regex.groupindex.items()}
    stretches: list[Iterable[str]] = []
    for stretch in ISO_STRETCHES:
        directives = "".join(name for name in columns if name in stretch)
        read, own = stretch_reader(directives, stretch), [
            columns[d] for d in directives
        ]
        stretches.append(map(read, *own) if directives else repeat(read(), len(texts)))
    spelled = list(map("".join, zip(*stretches, strict=True)))
    return dict(zip(texts, checked_datetimes(spelled), strict=True))
