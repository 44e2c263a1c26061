"""Notices of inputs whose names say that a load may double rows, or undo a revision."""

import re
from collections.abc import Iterable, Iterator

NUMBER = re.compile(r"[0-9]+")


def name_notices(
    stored: Iterable[str], loaded: Iterable[str], is_merge: bool
) -> list[str]:
    """The first of them, with a count of the rest."""
    notices = (late_input_notices if is_merge else changed_input_notices)(
        stored, loaded
    )
    if not (first := next(notices, None)):
        return []
    more = sum(1 for _ in notices)
    return [f"{first} (and {more:,} more like it)" if more else first]


def changed_input_notices(
    stored: Iterable[str], loaded: Iterable[str]
) -> Iterator[str]:
    """For an append. A name such as `<stdin>` says nothing about its input."""
    known = {name for name in stored if not name.startswith("<")}
    return (
        f"{name} was loaded before with other content, and is appended whole: any rows"
        " that it had then are now stored twice; with a KEY, --if-exists merge replaces"
        " them"
        for name in loaded
        if name in known
    )


def late_input_notices(stored: Iterable[str], loaded: Iterable[str]) -> Iterator[str]:
    """For a merge. Only names that differ in nothing but their numbers have an order."""
    latest: dict[str, tuple[list[tuple[int, str]], str]] = {}
    for names, is_new in (stored, False), (loaded, True):
        for name in names:
            digits = (number.lstrip("0") for number in NUMBER.findall(name))
            series, numbers = NUMBER.sub("0", name), [(len(d), d) for d in digits]
            highest, later = latest.get(series, ([], ""))
            if numbers >= highest:
                latest[series] = numbers, name
            elif is_new:
                yield (
                    f"{name} is merged after {later}, so its rows replace any that have"
                    " the same KEY there; to undo that, merge the later inputs again"
                    " with --reload"
                )
