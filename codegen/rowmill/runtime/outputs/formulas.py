"""Texts in CSV that a spreadsheet would run, and the apostrophe that stops it."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

Formulas: TypeAlias = Literal["mark", "keep"]

FORMULA_SIGNS = "=(|"  # every formula holds one of these
# The characters are spelled out, so that Python and Arrow read the pattern alike.
_FORMULA_SPACE = (
    "[\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
)
_FORMULA_LETTER = "[A-Za-z\xc0-\u167f\u1681-\u1fff\u3040-\ud7ff]"
# A text that already looks marked matches too, so that every mark can be undone.
FORMULA_PATTERN = (
    rf"(?s)^'*{_FORMULA_SPACE}*(?:=|[-+@].*(?:\||{_FORMULA_LETTER}[0-9._]*\())"
)


class FormulaMarker:
    """Marks the texts that need it, and counts them."""

    def __init__(self) -> None:
        self.count = 0

    def marked(self, texts: Sequence[str]) -> Sequence[str]:
        if not any(map("".join(texts).__contains__, FORMULA_SIGNS)):
            return texts
        found = set(filter(re.compile(FORMULA_PATTERN).match, texts))
        self.count += sum(map(found.__contains__, texts))
        return [f"'{text}" if text in found else text for text in texts]


def unmarked_formula(text: str) -> str:
    is_marked = text.startswith("'") and re.match(FORMULA_PATTERN, text)
    return text[1:] if is_marked else text


def formula_notices(count: int) -> list[str]:
    """What the summary says about the cells that were marked."""
    cells = "1 cell" if count == 1 else f"{count:,} cells"
    notice = (
        f"a ' was put before {cells} that a spreadsheet would run as a formula;"
        " --formulas keep writes such text as it is"
    )
    return [notice] if count else []
