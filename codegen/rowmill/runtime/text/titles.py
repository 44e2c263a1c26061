"""Telling the title lines above a header from the header, by the names in it."""

from collections.abc import Collection, Sequence

MOST_TITLES = 20


def is_narrow(cells: Sequence[str], width: int) -> bool:
    """Whether it is shorter than a row of that width, or at least half empty."""
    return len(cells) < width or 2 * sum(map(bool, cells)) <= width


def is_header(cells: Sequence[str], names: Collection[str]) -> bool:
    """`names` are case folded. One is too few, as in the title `Date;2031-01-31`."""
    known = {cell.casefold() for cell in cells}.intersection(names)
    return len(known) >= min(2, len(names))
