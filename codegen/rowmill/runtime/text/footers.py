"""Telling the totals and remarks at the end of a table from its last rows."""

import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from .titles import is_label, is_narrow

TAIL_LINES = 40  # a footer is looked for in these, and told from the rows among them
MOST_FOOTER_ROWS = 20
TOTAL = (
    r"(?i)(?:(?:grand |sub-?)?totals?"
    r"(?: amount| due| records| rows| for .*| g[eé]n[eé]ral| geral| \(.*\)| EUR| GBP| USD)?"
    r"|totaal|total[et]|sum|summ?a|(?:end)?summe|gesamt(?:summe|betrag)?|razem|celkem|i alt"
    r"|yhteensä|összesen|toplam|итого|всего|合計|合计|总计|總計|합계|trailer|record count) ?:?"
)
AMOUNT = r"\W{0,3}\d[\d.,'\s]*(?:[A-Z]{3}|\W{1,2}| (?:items|records|rows))?"


class TailRecord(NamedTuple):
    cells: Sequence[str]
    follows_blank: bool


def tail_start(text: Any) -> int:
    """Where the last lines of a text, or of its bytes, begin."""
    ends: Any = ("\n", "\r") if isinstance(text, str) else (b"\n", b"\r")
    line_end, at = next((end for end in ends if end in text), ends[0]), len(text)
    for _ in range(TAIL_LINES):
        if (at := text.rfind(line_end, 0, at)) < 0:
            break
    return int(at + 1)


def is_total(cells: Sequence[str]) -> bool:
    """Whether it has a word such as Total, and after that only amounts."""
    label, *amounts = [*filter(None, cells)] or [""]
    return bool(re.fullmatch(TOTAL, label)) and are_amounts(amounts)


def are_amounts(cells: Sequence[str]) -> bool:
    return any(cells) and all(re.fullmatch(AMOUNT, cell) for cell in cells if cell)


def is_bare_total(cells: Sequence[str], above: Sequence[TailRecord]) -> bool:
    """Whether it has only amounts, and is the one row with an empty first field.

    An amount must be the sum of those above. Of many rows only the last are known, so
    there it must be far larger than any.
    """
    if cells[0] or not are_amounts(cells) or not all(row.cells[0] for row in above):
        return False
    pairs = (
        (amount_in(cells, at), [amount_in(row.cells, at) for row in above])
        for at, cell in enumerate(cells)
        if cell
    )
    if len(above) < MOST_FOOTER_ROWS:
        return len(above) > 1 and any(0 != own == sum(others) for own, others in pairs)
    return any(abs(own) > 2 * max(map(abs, others)) for own, others in pairs)


def amount_in(cells: Sequence[str], at: int) -> Decimal:
    """Near enough to check a sum, whichever marks it has. 0 if it is no number."""
    digits = re.sub(r"[^-\d.,]|[.,](?=\d{3}\b)", "", "".join(cells[at : at + 1])[:40])
    try:
        return Decimal(digits.replace(",", "."))
    except InvalidOperation:
        return Decimal(0)


def begins_footer(row: TailRecord, above: Sequence[TailRecord], width: int) -> bool:
    """Whether it has a sign of a footer that the rows above it lack."""
    cells = row.cells
    if is_total(cells):
        return not any(
            other.cells[0] == cells[0] and is_total(other.cells) for other in above
        )
    if is_bare_total(cells, above):
        return True
    if is_label(cells):
        return not any(is_label(other.cells) for other in above)
    if 2 * sum(is_narrow(other.cells, width) for other in above) > len(above):
        return False
    if row.follows_blank and not any(other.follows_blank for other in above[1:]):
        return True
    is_remark = len(cells) == 1 and bool(re.search(r"\s|^(?:\W+|EOF)$", cells[0]))
    return is_remark and all(len(other.cells) >= width for other in above)


def footer_start(rows: Sequence[TailRecord], width: int) -> int:
    """Which of an input's last rows begins its footer; their number, if none does."""
    first = len(rows)
    while first > max(1, len(rows) - MOST_FOOTER_ROWS):
        cells = rows[first - 1].cells
        is_fact = is_label(cells) and sum(map(bool, cells)) <= 2
        is_sum = is_total(cells) or is_bare_total(cells, rows[: first - 1])
        if not (is_narrow(cells, width) or is_sum or is_fact):
            break
        first -= 1
    places = range(first, len(rows))
    starts = (at for at in places if begins_footer(rows[at], rows[:at], width))
    return next(starts, len(rows))
