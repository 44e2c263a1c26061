"""DECIMAL, THOUSANDS and TYPE="decimal(p,s)": what a COLUMN says of its numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .grammar import EXPONENT
from .value_types import invalid, parse_decimal
from .values import XML_SPACE, all_match


def joined_if_usual(pattern: str, texts: Sequence[str]) -> str:
    """The texts joined by NULs if each one matches, and otherwise an empty text."""
    joined = "\0".join(texts)
    is_usual = joined.count("\0") == len(texts) - 1 and all_match(pattern, joined)
    return joined if is_usual else ""


class Separators(NamedTuple):
    """DECIMAL and THOUSANDS. Groups must be regular, so that 1.5 never becomes 15."""

    decimal: str = "."
    thousands: str = ""

    @property
    def gaps(self) -> str:
        return " \xa0\u202f" if self.thousands.isspace() else self.thousands

    @property
    def whole(self) -> str:
        """A regex of what stands between the sign and the point."""
        if not self.gaps:
            return "[0-9]*"
        gap = f"[{re.escape(self.gaps)}]"
        return f"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}|[0-9]*"

    @property
    def usual(self) -> str:
        """A regex of the numbers that need only their marks replaced."""
        return f"[+-]?(?:{self.whole})(?:{re.escape(self.decimal)}[0-9]+)?"

    def __call__(self, text: str) -> str:
        text = text.strip(XML_SPACE)
        fraction = f"(?:{re.escape(self.decimal)}([0-9]*))?"
        found = re.fullmatch(f"([+-]?)({self.whole}){fraction}({EXPONENT})", text)
        if not found:
            raise invalid(
                text, f"a number written like 1{self.thousands}234{self.decimal}5"
            )
        sign, whole, after, exponent = found.groups()
        point = "" if after is None else f".{after}"
        return sign + re.sub("[^0-9]", "", whole) + point + exponent

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        if not (joined := joined_if_usual(self.usual, texts)):
            return list(map(self.__call__, texts))
        for gap in self.gaps:
            joined = joined.replace(gap, "")
        return joined.replace(self.decimal, ".").split("\0")


class Digits(NamedTuple):
    """TYPE="decimal(p,s)": a value that does not fit is refused, never rounded."""

    precision: int
    scale: int

    def __call__(self, text: str) -> str:
        digits = f"{parse_decimal(text.strip(XML_SPACE)):f}".lstrip("-0")
        whole, _, fraction = digits.partition(".")
        places = len(fraction.rstrip("0"))
        if len(whole) > self.precision - self.scale or places > self.scale:
            raise ValueError(
                f"{text!r:.80} does not fit decimal({self.precision},{self.scale})"
            )
        return text

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        room = self.precision - self.scale
        whole = f"[0-9]{{1,{room}}}+" if room else "0"
        usual = rf"[+-]?{whole}(?:\.[0-9]{{0,{self.scale}}}+0*+)?"
        return (
            texts if joined_if_usual(usual, texts) else list(map(self.__call__, texts))
        )
