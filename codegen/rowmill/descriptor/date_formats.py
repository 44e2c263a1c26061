"""The checks on a FORMAT: that it fixes a date or time, and suits its column's type."""

from ..runtime.conversion.calendars import DAY_NUMBERS
from ..runtime.conversion.epoch import EPOCH_FORMAT
from ..runtime.conversion.formats import (
    NUMBER_DIRECTIVES,
    WORD_DIRECTIVES,
    format_tokens,
)
from .paths import BadSetting

YEAR, MONTH, WEEKDAY, HOUR = "Yy", "mbB", "aAuw", "HI"
# The ways to fix a day. Each takes one directive from each of its groups.
WAYS_TO_A_DAY = (
    (YEAR, MONTH, "d"),
    (YEAR, "j"),
    (YEAR, "UW", WEEKDAY),
    ("G", "V", WEEKDAY),
)
# A directive, those of which it needs one, and why.
NEEDS = (
    ("I", "p", "%I needs %p to tell morning from afternoon; %H counts to 23"),
    ("p", HOUR, "%p needs an hour: %I or %H"),
    ("f", "S", "%f is a fraction of a second, so it needs %S"),
    ("S", "M", "%S needs minutes: %M (%m is the month)"),
)


def _directives(format_: str) -> list[str]:
    tokens = format_tokens(format_)
    return [token[1:] for token in tokens if token[0] == "%" and token != "%%"]


def has_day(format_: str) -> bool:
    return any(name in (*DAY_NUMBERS, "s") for name in _directives(format_))


def has_clock(format_: str) -> bool:
    return any(name in "HIMSs" for name in _directives(format_))


def check_format(format_: str) -> None:
    """Raises BadSetting if reading it would have to invent or ignore a part."""
    if format_ == EPOCH_FORMAT:
        return
    names = _directives(format_)
    if "s" in names:
        raise BadSetting(
            "%s, the seconds since 1970, must be the whole format",
            "a PATTERN can cut off what stands around them; %S is a minute's seconds",
        )
    for name in names:
        if name not in NUMBER_DIRECTIVES and name not in WORD_DIRECTIVES:
            raise BadSetting(f"%{name} is a bad directive", "a percent sign is %%")
        if names.count(name) > 1:
            raise BadSetting(
                f"{format_} has %{name} twice", "%m is the month, and %M minutes"
            )
    if not has_day(format_) and not has_clock(format_):
        raise BadSetting(
            f"{format_!r} has no directive for a day or a time",
            "31.12.2030 is %d.%m.%Y",
        )
    given = set(names)
    if given >= set(HOUR):
        raise BadSetting(f"{format_} has the hour twice")
    for name, others, problem in NEEDS:
        if name in given and given.isdisjoint(others):
            raise BadSetting(problem)
    if not has_day(format_):
        return
    if "M" in given and given.isdisjoint(HOUR):
        raise BadSetting(
            f"{format_} has minutes but no hour", "%m is the month, and %M minutes"
        )
    is_day = any(all(given & set(group) for group in way) for way in WAYS_TO_A_DAY)
    is_year_or_month = given & set(YEAR) and given <= set(YEAR + MONTH)
    if not (is_day or is_year_or_month):
        raise BadSetting(
            f"{format_} does not say which day of which year",
            "it needs %Y %m %d, or %Y %j, or a weekday with %Y %U, %Y %W or %G %V",
        )


def type_mismatch(format_: str, type_: str) -> str | None:
    if type_ == "time" and has_day(format_):
        return (
            f"a time would lose the day that the FORMAT {format_} reads;"
            ' use TYPE="datetime", or a PATTERN that keeps only the time'
        )
    if type_ != "time" and not has_day(format_):
        return f"the FORMAT {format_} reads no day, and a {type_} needs one"
    return None
