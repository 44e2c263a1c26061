"""What the texts of a FORMAT's directives mean, whatever the locale."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from functools import lru_cache

MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
DAY_NAMES = (
    *("Monday", "Tuesday", "Wednesday", "Thursday", "Friday"),
    *("Saturday", "Sunday"),
)
NUMBER_OF_NAME = {
    name[:3].lower(): number
    for names in (MONTH_NAMES, DAY_NAMES)
    for number, name in enumerate(names, 1)
}
# For each directive that speaks of the day: the number that it has on a given day.
DAY_NUMBERS: dict[str, Callable[[date], int]] = {
    "Y": lambda day: day.year,
    "y": lambda day: day.year % 100,
    **dict.fromkeys("mbB", lambda day: day.month),
    "d": lambda day: day.day,
    "j": lambda day: day.timetuple().tm_yday,
    **dict.fromkeys("aAu", date.isoweekday),
    "w": lambda day: day.isoweekday() % 7,
    "U": lambda day: (day.timetuple().tm_yday + 6 - day.isoweekday() % 7) // 7,
    "W": lambda day: (day.timetuple().tm_yday + 6 - day.weekday()) // 7,
    "G": lambda day: day.isocalendar().year,
    "V": lambda day: day.isocalendar().week,
}


def day_from(numbers: Mapping[str, int]) -> date:
    """The day that these directives fix. A month or a year alone gives its first day."""

    def first(names: str, default: int) -> int:
        return next((numbers[name] for name in names if name in numbers), default)

    short_year = first("y", 0)  # as POSIX has it: 69 is 1969, and 68 is 2068
    year = first("Y", short_year + (1900 if short_year >= 69 else 2000))
    weekday = first("aAuw", 1) or 7
    if "G" in numbers and "V" in numbers and numbers.keys() & set("aAuw"):
        return date.fromisocalendar(numbers["G"], numbers["V"], weekday)
    new_year = date(year, 1, 1)
    if "j" in numbers:
        return new_year + timedelta(numbers["j"] - 1)
    if numbers.keys() & set("UW") and not (first("mbB", 0) and "d" in numbers):
        start = 7 if "U" in numbers else 1  # the weekday on which weeks begin
        first_week = new_year + timedelta((start - new_year.isoweekday()) % 7)
        return first_week + timedelta((weekday - start) % 7, weeks=first("UW", 1) - 1)
    return date(year, first("mbB", 1), first("d", 1))


@lru_cache(1 << 13)
def iso_day(names: str, *texts: str) -> str:
    """The day on which each of these directives has its text."""
    numbers = {
        name: NUMBER_OF_NAME.get(text[:3].lower()) or int(text)
        for name, text in zip(names, texts, strict=True)
    }
    try:
        day = day_from(numbers)
    except (ValueError, OverflowError):
        raise ValueError("there is no such day") from None
    for name, text in zip(names, texts, strict=True):
        if DAY_NUMBERS[name](day) != numbers[name]:
            raise ValueError(f"its %{name} is {text}, but the rest gives {day}")
    return day.isoformat()


@lru_cache(1 << 8)
def iso_hour(names: str, *texts: str) -> str:
    """The hour as in `T09`, from %H or %I, and from AM or PM if the format has %p."""
    given = dict(zip(names, texts, strict=True))
    hour, half = int(given.get("H") or given.get("I") or 0), given.get("p", "").upper()
    if (half == "AM" and hour > 12) or (half == "PM" and hour == 0):
        raise ValueError(f"hour {hour} is not {half}")
    return f"T{hour % 12 + 12 * (half == 'PM') if half else hour:02}"


def iso_fraction(digits: str) -> str:
    digits = digits.rstrip("0")
    return digits and "." + digits.ljust(6, "0")


def iso_offset(text: str) -> str:
    return "+00:00" if text in "Zz" else f"{text[:3]}:{text[3:][-2:] or '00'}"
