"""FORMAT: strptime's directives, read to the right moment or not at all.

strptime itself follows the locale and the machine's zone, and passes over what does
not fit: a zone's name, PM beside %H, a wrong weekday, day 366.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from functools import cache, lru_cache, partial
from itertools import repeat
from operator import add
from typing import NamedTuple

from .calendars import (
    DAY_NAMES,
    DAY_NUMBERS,
    MONTH_NAMES,
    iso_day,
    iso_fraction,
    iso_hour,
    iso_offset,
)
from .epoch import EPOCH_FORMAT, moment_after_epoch, seconds_since_epoch
from .grammar import OFFSET
from .value_types import DIGITS_AS_ZERO, invalid
from .values import XML_SPACE
from .zones import readings_in

SHORTHANDS = {"%c": "%a %b %d %H:%M:%S %Y", "%x": "%m/%d/%y", "%X": "%H:%M:%S"}
# By directive: the regex of a number at its full width, and of a shorter one.
NUMBER_DIRECTIVES = {
    **dict.fromkeys("YG", ("[0-9]{4}", "")),
    "y": ("[0-9]{2}", ""),
    **dict.fromkeys("mUWV", ("[0-9]{2}", "[0-9]")),
    "d": ("[ 0-9][0-9]", "[0-9]"),
    "j": ("[0-9]{3}", "[0-9]{1,2}"),
    **dict.fromkeys("uw", ("[0-9]", "")),
    "H": ("[01][0-9]|2[0-3]", "[0-9]"),
    "I": ("0[1-9]|1[0-2]", "[1-9]"),
    **dict.fromkeys("MS", ("[0-5][0-9]", "[0-9]")),
    "f": ("[0-9]{6}", "[0-9]+"),
}
WORD_DIRECTIVES = {
    "a": "|".join(name[:3] for name in DAY_NAMES),
    "A": "|".join(DAY_NAMES),
    "b": "|".join(name[:3] for name in MONTH_NAMES),
    "B": "|".join(MONTH_NAMES),
    "p": "AM|PM",
    "z": "Z|[+-][0-9]{2}(?::?[0-5][0-9])?",
    "Z": "[A-Z]{1,6}",
}
UTC_NAMES = ("UTC", "GMT", "UT", "Z")
NO_MOMENT = "1900-01-01T00:00:00"  # for the parts that a format lacks
ISO_SIXTIETHS = {f"{n:0{width}}": f":{n:02}" for n in range(60) for width in (1, 2)}
ISO_DIGITS = {
    "%Y": range(4),
    **{f"%{name}": range(5 + 3 * n, 7 + 3 * n) for n, name in enumerate("mdHMS")},
}


def format_tokens(format: str) -> list[str]:
    """Its directives, such as `%d`, its runs of space, and its other characters."""
    spelled = re.sub("%.", lambda found: SHORTHANDS.get(found[0], found[0]), format)
    return re.findall(r"(?s)%.?|\s+|.", spelled.strip(XML_SPACE))


def is_number_token(token: str) -> bool:
    return token.isdigit() or (token[:1] == "%" and token[1:] in NUMBER_DIRECTIVES)


@lru_cache(256)
def format_regex(format: str) -> re.Pattern[str]:
    """The regex of a format, with a named group for each directive.

    Numbers that touch need their full width, or 203111 could be several days.
    """
    tokens, parts = ["", *format_tokens(format), ""], []
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        name = token[1:] if token[0] == "%" else ""
        if name in NUMBER_DIRECTIVES:
            full, short = NUMBER_DIRECTIVES[name]
            touches = is_number_token(after) or (
                is_number_token(before) and name != "f"
            )
            widths = full if touches or not short else f"{full}|{short}"
            parts.append(f"(?P<{name}>{widths})")
        elif name in WORD_DIRECTIVES:
            parts.append(f"(?P<{name}>(?a:{WORD_DIRECTIVES[name]}))")
        else:
            parts.append(r"\s+" if token.isspace() else re.escape(token[0]))
    # It also finds each of several texts that are joined by NULs.
    return re.compile(f"(?<![^\0]){''.join(parts)}(?![^\0])", re.IGNORECASE)


def moved_digits(texts: Sequence[str], format: str) -> list[str] | None:
    """The texts as ISO datetimes, made by moving their digits a column at a time.

    None unless all have only numbers at full width. An impossible datetime raises.
    """
    shape, moves = b"", list[tuple[int, int]]()
    for token in format_tokens(format):
        if token in ISO_DIGITS:
            moves += enumerate(ISO_DIGITS[token], len(shape))
            shape += b"0" * len(ISO_DIGITS[token])
        elif token[0] == "%" or token.isdigit():
            return None
        else:
            shape += token.encode()
    data, shape = "\0".join([*texts, ""]).encode(), shape + b"\0"
    if data.translate(DIGITS_AS_ZERO) != shape * len(texts):
        return None
    blank = f"{NO_MOMENT}\0".encode()
    filled = bytearray(blank * len(texts))
    for source, target in moves:
        filled[target :: len(blank)] = data[source :: len(shape)]
    moments = filled.decode().split("\0")[:-1]
    # Only newer Pythons take an hour of 24.
    if not all(map(datetime.fromisoformat, moments)) or b"T24" in filled:
        raise ValueError
    return moments


def named_offset(zone: str, name: str, local: str) -> str:
    """The offset of a name such as CET. Such names are ambiguous, so they need a ZONE."""
    if name.upper() in UTC_NAMES:
        return "+00:00"
    if not zone or zone == "UTC" or re.fullmatch(OFFSET, zone):
        raise ValueError(
            f"{name} needs a ZONE that has it, such as Europe/Paris for CET"
        )
    offsets = {
        moment.isoformat().removeprefix(local)
        for moment in readings_in(zone, local)
        if moment.tzname() == name.upper()
    }
    if len(offsets) != 1:
        raise ValueError(f"{name} is no single offset in {zone} at that time")
    return offsets.pop()


def moments_by_text(texts: Collection[str], format: str, zone: str) -> dict[str, str]:
    """The ISO datetime of each text that matches. An impossible one raises."""
    if format == EPOCH_FORMAT:
        return {text: found for text in texts if (found := moment_after_epoch(text))}
    regex, joined = format_regex(format), "\0".join(texts)
    pieces, width = regex.split(joined), regex.groups + 1
    if not len(pieces) // width == len(texts) == joined.count("\0") + 1:
        matching = list(filter(regex.fullmatch, texts))
        return moments_by_text(matching, format, zone) if matching else {}
    columns = {name: pieces[at::width] for name, at in regex.groupindex.items()}
    return dict(zip(texts, iso_moments(columns, zone), strict=True))


def iso_moments(texts: Mapping[str, Sequence[str]], zone: str) -> list[str]:
    """From a column of texts for each directive, to ISO datetimes."""

    def part(
        read: Callable[..., str], names: Iterable[str], absent: str
    ) -> Iterable[str]:
        if not (own := "".join(name for name in names if name in texts)):
            return repeat(absent)
        return map(read, repeat(own), *(texts[name] for name in own))

    parts = (
        part(iso_day, DAY_NUMBERS, NO_MOMENT[:10]),
        part(iso_hour, "HIp", "T00"),
        *(
            (
                map(ISO_SIXTIETHS.__getitem__, texts[name])
                if name in texts
                else repeat(":00")
            )
            for name in "MS"
        ),
        map(iso_fraction, texts["f"]) if "f" in texts else repeat(""),
    )
    moments = list(map("".join, zip(*parts, strict=False)))
    if "z" in texts:  # then a name beside it adds nothing, as in GMT+0100
        offsets = map(cache(iso_offset), texts["z"])
    elif "Z" in texts:
        offsets = map(partial(named_offset, zone), texts["Z"], moments)
    else:
        return moments
    return list(map(add, moments, offsets))


def require_midnight(moments: Sequence[str]) -> None:
    joined = "".join(moments)
    if joined.count("T00:00:00") < len(moments) or "." in joined:
        raise ValueError(
            'a date would lose its time of day; use TYPE="datetime", or a PATTERN'
            " that keeps only the day"
        )


def formatted(value: date | time, format: str) -> str:
    """As strftime, but with English names and a padded year on every machine."""

    def spelled(token: str) -> str:
        name = token[1:]
        if token[0] != "%":
            return token
        if isinstance(value, date) and token == EPOCH_FORMAT:
            return seconds_since_epoch(value)
        if name == "p":
            return "PM" if getattr(value, "hour", 0) >= 12 else "AM"
        if name == "f":
            return value.strftime(token) + getattr(value, "finer", "")
        if isinstance(value, date) and name in "aAbBYG":
            number = DAY_NUMBERS[name](value)
            if name in "YG":
                return f"{number:04}"
            word = (DAY_NAMES if name in "aA" else MONTH_NAMES)[number - 1]
            return word[:3] if name.islower() else word
        return value.strftime(token)

    return "".join(map(spelled, format_tokens(format)))


class Formats(NamedTuple):
    """FORMAT: its formats, tried in order. `zone` tells what a name like CET means."""

    formats: tuple[str, ...]
    kind: str
    zone: str = ""

    def __call__(self, text: str) -> str:
        trimmed, reason = text.strip(XML_SPACE), ""
        for format in self.formats:
            try:
                if found := moments_by_text([trimmed], format, self.zone):
                    return self.cut_to_type([found[trimmed]])[0]
            except ValueError as error:
                reason = reason or f": {error}"
        raise invalid(text, f"written as the FORMAT {'|'.join(self.formats)}{reason}")

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        # After an error, the texts go one by one: a later format may take the bad one.
        with suppress(ValueError):
            if moments := moved_digits(texts, self.formats[0]):
                return self.cut_to_type(moments)
        trimmed = list(map(str.strip, texts, repeat(XML_SPACE)))
        read, unread = dict[str, str](), set(trimmed)
        with suppress(ValueError):
            for format in self.formats:
                found = moments_by_text(unread, format, self.zone)
                read.update(
                    zip(found, self.cut_to_type([*found.values()]), strict=True)
                )
                unread.difference_update(found)
        read.update((text, self(text)) for text in unread)
        return list(map(read.__getitem__, trimmed))

    def cut_to_type(self, moments: list[str]) -> list[str]:
        if self.kind == "time":
            return [moment[11:] for moment in moments]
        if self.kind == "date":
            if re.search("%[HIXcs]", "".join(self.formats)):
                require_midnight(moments)
            return [moment[:10] for moment in moments]
        return moments
