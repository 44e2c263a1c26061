"""What stands around the rows of a CSV: its header, titles, a second header row, a footer."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from ....runtime.text.titles import (
    MOST_TITLES,
    is_header,
    is_label,
    is_narrow,
    may_be_title,
)
from ..descriptor import TextTable
from .trials import TRIED, TextHead, rows_of

FIGURE = re.compile(r"[-+(]?[$€£]? ?\d[\d.,:/ TZ+-]*[%)$€£]?")
# What people write in a row where a value is missing.
MARKER = re.compile(
    r"(?i)#.*|\W?n\W?a\W?|nan|null|none|nil|unknown|missing|tbd|[-–—?.]+"
)
Rows = Sequence[Sequence[str]]


def figure_columns(rows: Rows, width: int) -> list[int]:
    """The places at which most values are numbers or dates."""

    def has_figures(at: int) -> bool:
        values = [row[at] for row in rows if at < len(row) and row[at]]
        return 2 * sum(map(bool, map(FIGURE.fullmatch, values))) > len(values)

    return list(filter(has_figures, range(width)))


def has_header(rows: Rows) -> bool:
    """True unless the first row looks like the others."""
    first, *others = rows
    above_figures = (first[at] for at in figure_columns(others, len(first)))
    if any(name and not FIGURE.fullmatch(name) for name in above_figures):
        return True
    is_alike = any(
        FIGURE.fullmatch(name)
        or (name and any([name] == row[at : at + 1] for row in others))
        for at, name in enumerate(first)
    )
    return not is_alike or (is_years(first[1:]) and not FIGURE.fullmatch(first[0]))


def is_years(names: Sequence[str]) -> bool:
    years = {name for name in names if re.fullmatch(r"(19|20)\d\d", name)}
    return len(years) == len(names) > 1


def is_header_below(title: Sequence[str], rows: Rows) -> bool:
    """Whether the first row is plainly the header, since it names more than the title."""
    names, *others = rows
    return (
        sum(map(bool, names)) > sum(map(bool, title))
        and all(names[1:-1])
        and not any(FIGURE.fullmatch(name) or MARKER.fullmatch(name) for name in names)
        and any(names[at] for at in figure_columns(others, len(names)))
    )


def without_titles(head: TextHead, table: TextTable) -> TextTable:
    """The table, with a SKIP for the lines above its header."""
    records = head.records(table)[:TRIED]
    rows = rows_of(table, [text for _, text in records])
    if not rows:
        return table
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width] * (width > 1), width))
    titles = 0
    for at, row in enumerate(rows[: min(MOST_TITLES, len(rows) - 1)]):
        start, text = records[at]
        is_lone = not any(row[1:]) or re.fullmatch("sep=.", text)
        if not (is_lone or may_be_title(row, width)):
            break
        is_set_off = head.text.count("\n", start + len(text), records[at + 1][0]) > 1
        is_short = is_lone or is_narrow(row, width) or is_label(row)
        if (
            (is_lone and at == titles)
            or (is_short and is_set_off)
            or is_header_below(row, rows[at + 1 :])
        ):
            titles = at + 1
    if not titles or width < 2 or not has_header(rows[titles:]):
        return table
    skip = head.text.count("\n", 0, records[titles][0])
    return replace(table, boundary=replace(table.boundary, skip=skip))


def lines_above_header(head: TextHead, table: TextTable, names: Collection[str]) -> int:
    """How many lines precede the header, which is known by `names` or else by its look."""
    if not names:
        return without_titles(head, table).boundary.skip
    records = head.records(table)[: MOST_TITLES + 1]
    rows = rows_of(table, [text for _, text in records])
    for (start, _), row in zip(records, rows, strict=True):
        if is_header(row, names):
            return head.text.count("\n", 0, start) if start > records[0][0] else 0
    return 0


def is_subheader(row: Sequence[str], others: Rows) -> bool:
    """Whether it has units or other names where the rows below have figures.

    One word in place of one figure is not enough, as in the row `Bob,absent`.
    """
    if len(row) > 1 and all(re.fullmatch("--+|==+", cell) for cell in row):
        return not any(row[:1] == other[:1] for other in others)  # it underlines
    if len(others) < 2 or any(map(FIGURE.fullmatch, row)):
        return False
    places = figure_columns(others, len(row))
    words = [row[at] for at in places if row[at] and not MARKER.fullmatch(row[at])]
    recur = any(
        [row[at]] == other[at : at + 1] for other in others for at in places if row[at]
    )
    has_nothing_else = not any(cell for at, cell in enumerate(row) if at not in places)
    are_units = has_nothing_else or all(word[0] in "([" for word in words)
    return bool(words) and not recur and (are_units or len(set(words)) > 1)


def with_surroundings(head: TextHead, table: TextTable) -> TextTable:
    """A table that has a header, with the FOOTER, SUBHEADER and TRAILING that it needs."""
    lines = replace(table, fields=table.fields.without_header())
    every = head.texts(lines)
    if len(every) < 2:
        return table
    fields = replace(lines.fields, header=True, footer=head.is_whole)
    texts = head.texts(replace(table, fields=fields))
    header, *rows = rows_of(table, [every[0], *texts[:TRIED]])
    has_footer, subheader = len(texts) < len(every) - 1, None
    if rows and is_subheader(rows[0], rows[1:]):
        is_writable = texts[0].replace("\t", "").isprintable()
        subheader, rows = texts[0] if is_writable else None, rows[1:]
    has_trailing = bool(rows) and all(row[len(header) :] == [""] for row in rows)
    own = table.fields
    fields = replace(
        own,
        subheader=own.subheader or subheader,
        footer=own.footer or has_footer,
        trailing=own.trailing or has_trailing,
    )
    return replace(table, fields=fields)


def group_names(title: Sequence[str], header: Sequence[str]) -> list[str]:
    """For each field, the name of its group, where the title above the header has those."""
    if len(title) != len(header) or sum(map(bool, title)) < 2 or is_label(title):
        return [""] * len(header)
    latest = ""
    return [latest := cell or latest for cell in title]
