"""Telling the title lines above a header from the header, by the names in it."""

from collections.abc import Collection, Sequence

MOST_TITLES = 20


def is_narrow(cells: Sequence[str], width: int) -> bool:
    """Whether it is shorter than a row of that width, or at least half empty."""
    return len(cells) < width or 2 * sum(map(bool, cells)) <= width


def is_label(cells: Sequence[str]) -> bool:
    """Whether it names a value of the whole file, as `Balance:,494.40` does."""
    return cells[0].endswith(":")


def may_be_title(cells: Sequence[str], width: int) -> bool:
    """Whether it is unlike a full row of that width."""
    return sum(map(bool, cells)) < width or is_label(cells)


def is_header(cells: Sequence[str], names: Collection[str]) -> bool:
    """`names` are case folded. One is too few, as in the title `Date;2031-01-31`."""
    known = {cell.casefold() for cell in cells}.intersection(names)
    return len(known) >= min(2, len(names))
