"""The kinds of fault that `repair` mends, and the notice that counts them."""

from collections import Counter
from collections.abc import Callable
from enum import Enum

REPAIR_HINT = "--repair (repair=True) mends this"


class Mend(Enum):
    """Each has its name for one, and for several."""

    CONTROL = "control character", "control characters"
    SURROGATES = "surrogate pair", "surrogate pairs"
    HTML_ENTITY = "HTML entity", "HTML entities"
    AMPERSAND = "bare &", "bare &"
    LESS_THAN = "bare <", "bare <"
    PREFIX = "undeclared prefix", "undeclared prefixes"
    PADDING = "NUL or Ctrl-Z after the root", "NULs or Ctrl-Zs after the root"
    DOCTYPE = "broken DOCTYPE", "broken DOCTYPEs"
    NON_NUMBER = "NaN or Infinity", "NaNs or Infinities"


def report_mends(splitter: object, notices: Callable[[str], object] | None) -> None:
    """Give one notice of all that a splitter has mended, if it is one that mends."""
    mends = Counter[Mend](getattr(splitter, "mends", ()))
    counted = [f"{mends[k]:,} {k.value[mends[k] > 1]}" for k in Mend if mends[k]]
    if counted and notices:
        notices(f"repaired {', '.join(counted)}")
