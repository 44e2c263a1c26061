"""Lines of fields between separators, as spreadsheets and databases save them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from ....runtime.text.titles import MOST_TITLES, is_header, is_narrow
from ..descriptor import EOL, Boundary, FieldLayout, TextTable
from .trials import TRIED, TextHead, entries_of, rows_of

# With what each says for itself: commas are common in prose, and in decimals.
SEPARATORS = {"{TAB}": 1.0, ";": 0.99, "|": 0.98, ",": 0.97}
FIGURE = re.compile(r"[-+(]?[$€£]? ?\d[\d.,:/ TZ+-]*[%)$€£]?")


def delimited_tables(head: TextHead) -> Iterator[tuple[float, TextTable]]:
    """Each with the share of its lines that have the usual number of fields."""
    for separator, weight in SEPARATORS.items():
        if separator.replace("{TAB}", "\t") not in head.text:
            continue
        table = TextTable(Boundary(EOL), FieldLayout(separator, quote='"'))
        texts = head.texts(table)[:TRIED]
        # Values with tabs between them are often not quoted, whatever they begin with.
        if separator == "{TAB}" and (not texts or entries_of(table, texts).faults):
            table = TextTable(Boundary(EOL), FieldLayout(separator))
        table = without_titles(head, table)
        rows = rows_of(table, head.texts(table)[:TRIED])
        widths = Counter(map(len, rows))
        if not rows or len(rows[0]) < 2:
            continue
        # Some programs leave out the empty fields at the end of a line.
        short = sum(n for width, n in widths.items() if 1 < width < len(rows[0]))
        usual = max(n for width, n in widths.items() if width > 1)
        share = max(usual, widths[len(rows[0])] + 0.7 * short) / len(rows)
        fields = replace(table.fields, header=has_header(rows))
        yield share * weight, replace(table, fields=fields)


def without_titles(head: TextHead, table: TextTable) -> TextTable:
    records = head.records(table)[:TRIED]
    rows = rows_of(table, [text for _, text in records])
    if not rows:
        return table
    width = Counter(map(len, rows)).most_common(1)[0][0]
    titles = 0
    for at, row in enumerate(rows[: min(MOST_TITLES, len(rows) - 1)]):
        is_lone = not any(row[1:]) or re.fullmatch("sep=.", records[at][1])
        between = head.text[records[at][0] + len(records[at][1]) : records[at + 1][0]]
        if not (is_lone or is_narrow(row, width)):
            break
        if (is_lone and at == titles) or between.count("\n") > 1:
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


def has_header(rows: list[list[str]]) -> bool:
    """True unless the first row looks like the others."""
    first, *others = rows
    is_alike = False
    for at, name in enumerate(first):
        values = [row[at] for row in others if at < len(row) and row[at]]
        figures = sum(map(bool, map(FIGURE.fullmatch, values)))
        if name and not FIGURE.fullmatch(name) and 2 * figures > len(values):
            return True
        is_alike |= bool(FIGURE.fullmatch(name)) or (name in values)
    return not is_alike or (is_years(first[1:]) and not FIGURE.fullmatch(first[0]))


def is_years(names: list[str]) -> bool:
    years = {name for name in names if re.fullmatch(r"(19|20)\d\d", name)}
    return len(years) == len(names) > 1
