"""Lines of fields between separators, as spreadsheets and databases save them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ..descriptor import CHARACTERS, EOL, Boundary, FieldLayout, TextTable
from .headers import has_header, with_surroundings, without_titles
from .trials import TRIED, TextHead, entries_of, is_name, rows_of

# With what each says for itself: commas are common in prose, and in decimals.
SEPARATORS = {"\t": 1.0, ";": 0.99, "|": 0.98, ",": 0.97}
UNUSUAL_SEPARATOR = re.compile("[#~^:!$*@|¦§¬\x01\x1f]+")
SPELLED = {character: name for name, character in CHARACTERS.items()}


def delimited_tables(head: TextHead) -> Iterator[tuple[float, TextTable]]:
    """Each with the share of its lines that have the usual number of fields."""
    if declared := re.match(r'"?sep=([^\w"\n])"?\n', head.text):
        if found := tried(head, declared[1]):
            yield 1.0, found[1]
        return
    for separator, weight in SEPARATORS.items():
        if separator in head.text and (found := tried(head, separator)):
            yield found[0] * weight, found[1]
    marks = Counter(UNUSUAL_SEPARATOR.findall("\n".join(head.lines[:TRIED])))
    for mark, _ in marks.most_common(2):
        if mark not in SEPARATORS and (found := tried(head, mark)):
            share, table = found
            if share >= 0.9 and is_plainly_a_table(head, table):
                yield share * (0.99 if "|" in mark else 0.96), table


def tried(head: TextHead, separator: str) -> tuple[float, TextTable] | None:
    spelled = "".join(SPELLED.get(character, character) for character in separator)
    table = TextTable(Boundary(EOL), FieldLayout(spelled, quote='"'))
    texts = head.texts(table)[:TRIED]
    # Values with tabs between them are often not quoted, whatever they begin with.
    if separator == "\t" and (not texts or entries_of(table, texts).faults):
        table = TextTable(Boundary(EOL), FieldLayout(spelled))
    table = without_titles(head, table)
    rows = rows_of(table, head.texts(table)[:TRIED])
    if not rows or len(rows[0]) < 2:
        return None
    if has_header(rows):
        table = replace(table, fields=replace(table.fields, header=True))
        table = with_surroundings(head, table)
        rows[1:] = rows_of(table, head.texts(table)[:TRIED])
    width = len(rows[0])
    widths = Counter(len(row) - table.fields.trailing for row in rows[1:])
    widths[width] += 1
    # Some programs leave out the empty fields at the end of a line.
    short = sum(count for own, count in widths.items() if 1 < own < width)
    usual = max(count for own, count in widths.items() if own > 1)
    return max(usual, widths[width] + 0.7 * short) / len(rows), table


def is_plainly_a_table(head: TextHead, table: TextTable) -> bool:
    """An unusual separator needs a header or many fields: 09:30:00 is no row."""
    lines = replace(table, fields=table.fields.without_header())
    first, *others = rows_of(lines, head.texts(lines)[:2])
    is_in_values = table.fields.separator in (":", "@")
    if table.fields.header and others:
        are_names = 2 * sum(map(is_name, filter(None, first))) > len(first)
        return are_names and len(first) > 1 + is_in_values
    return len(first) > 3 and all(first[:1]) and not is_in_values
