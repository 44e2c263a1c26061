"""Telling the totals and remarks at the end of a table from its last rows."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from .titles import is_label, is_narrow

TAIL_LINES = 40  # a footer is looked for in these, and told from the rows among them
MOST_FOOTER_ROWS = 20
TOTAL = (
    r"(?i)(?:(?:grand |sub-?)?totals?(?: amount| due| g[eé]n[eé]ral| \(.*\))?|totaal|totale"
    r"|sum|summ?a|summe|gesamt(?:summe|betrag)?|razem|итого|всего|合計|合计|总计|합계) ?:?"
)


class TailRecord(NamedTuple):
    cells: Sequence[str]
    follows_blank: bool


def tail_start(text: Any) -> int:
    """Where the last lines of a text, or of its bytes, begin."""
    feed, return_ = ("\n", "\r") if isinstance(text, str) else (b"\n", b"\r")
    line_end, at = feed if feed in text else return_, len(text)
    for _ in range(TAIL_LINES):
        if (at := text.rfind(line_end, 0, at)) < 0:
            break
    return int(at + 1)


def is_total(cells: Sequence[str]) -> bool:
    """Whether it has a word such as Total, and after that only amounts."""
    label, *amounts = [*filter(None, cells)] or [""]
    is_amount = re.compile(r"\W{0,3}\d[\d.,'\s]*(?:[A-Z]{3}|\W{1,2})?").fullmatch
    return bool(amounts and re.fullmatch(TOTAL, label) and all(map(is_amount, amounts)))


def begins_footer(row: TailRecord, above: Sequence[TailRecord], width: int) -> bool:
    """Whether it has a sign of a footer that the rows above it lack."""
    cells = row.cells
    if is_total(cells):
        return not any(
            other.cells[0] == cells[0] and is_total(other.cells) for other in above
        )
    if is_label(cells):
        return not any(is_label(other.cells) for other in above)
    if 2 * sum(is_narrow(other.cells, width) for other in above) > len(above):
        return False
    if row.follows_blank and not any(other.follows_blank for other in above[1:]):
        return True
    is_remark = len(cells) == 1 and bool(re.search(r"\s|^\W+$", cells[0]))
    return is_remark and all(len(other.cells) >= width for other in above)


def footer_start(rows: Sequence[TailRecord], width: int) -> int:
    """Which of an input's last rows begins its footer; their number, if none does."""
    first = len(rows)
    while first > max(1, len(rows) - MOST_FOOTER_ROWS):
        cells = rows[first - 1].cells
        is_fact = is_label(cells) and sum(map(bool, cells)) <= 2
        if not (is_narrow(cells, width) or is_total(cells) or is_fact):
            break
        first -= 1
    places = range(first, len(rows))
    starts = (at for at in places if begins_footer(rows[at], rows[:at], width))
    return next(starts, len(rows))
