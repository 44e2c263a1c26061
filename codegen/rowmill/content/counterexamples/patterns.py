"""Texts that are likely to match an XSD pattern."""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase, digits, punctuation

from .validity import matches

CLASS = r"\[(?:\\.|[^\]\\])*\]+"
TOKEN = re.compile(
    rf"(\\[pP]\{{[^}}]*\}}|\\.|{CLASS}|.)([?*+]|\{{\d+(?:,\d*)?\}})?", re.S
)
QUANTIFIERS = {"": "1", "?": "0,1", "*": "0,", "+": "1,"}
ALPHABETS = (digits[1:] + "0", ascii_uppercase, ascii_lowercase, punctuation + " éЖ字")
MOST_REPEATS = 1_000


def texts_like(pattern: str, serial: int, length: int) -> Iterator[str]:
    """Stretched in several ways, and down several branches."""
    stretches = dict.fromkeys([1, *range(length, max(-1, length - 40), -1), 0, 2])
    for variant in (serial - 1, 0, 1, 2):
        for stretch in stretches:
            yield spelled(iter(TOKEN.findall(pattern)), variant, stretch)


def spelled(tokens: Iterator[tuple[str, str]], variant: int, stretch: int) -> str:
    """One group, up to and with its closing parenthesis."""
    branches, quantifier = [""], ""
    for atom, own in tokens:
        if atom == ")":
            quantifier = own
            break
        if atom == "|":
            branches.append("")
        elif atom == "(":
            branches[-1] += spelled(tokens, variant, stretch)
        elif options := characters_of(atom):
            branches[-1] += repeat(options[variant % len(options)], own, stretch)
    return repeat(branches[variant % len(branches)], quantifier, stretch)


def repeat(text: str, quantifier: str, stretch: int) -> str:
    bounds = QUANTIFIERS.get(quantifier, quantifier.strip("{}")).split(",")
    times = min(max(int(bounds[0]), stretch), int(bounds[-1] or MOST_REPEATS))
    return text * min(times, MOST_REPEATS // max(1, len(text)) + 1)


@lru_cache(maxsize=1024)
def characters_of(atom: str) -> str:
    """Those that it matches in the first alphabet that has any, digits first."""
    found = (
        "".join(character for character in alphabet if matches(atom, character))
        for alphabet in (*ALPHABETS, atom)
    )
    return next(filter(None, found), "")
