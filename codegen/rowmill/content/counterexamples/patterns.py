"""Makes texts that are likely to match an XSD pattern."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase, digits, punctuation

from ...runtime.strict.facets import matcher
from ...runtime.strict.rules import ModelState, PatternFacet
from ..expressions import Node
from ..regexes import character_sets, parse_pattern

ALPHABETS = (digits[1:] + "0", ascii_uppercase, ascii_lowercase, punctuation + " éЖ字")
MOST_REPEATS = 1_000


def texts_like(pattern: str, serial: int, length: int) -> Iterator[str]:
    """Yield candidates from several branches, with several numbers of repeats."""
    repeats = dict.fromkeys([1, *range(length, max(-1, length - 40), -1), 0, 2])
    with suppress(ValueError, RecursionError):  # a malformed pattern has no example
        _, tree = parse_pattern(pattern)
        for variant in (serial - 1, 0, 1, 2):
            yield from (text_for(tree, variant, times) for times in repeats)


def text_for(node: Node, variant: int, times: int) -> str:
    """`variant` picks branches and characters. Parts repeat as near `times` as they may."""
    if isinstance(node, ModelState):
        characters = characters_of(node.character)
        return characters and characters[variant % len(characters)]
    parts = node.parts
    if node.kind == "choice":
        parts = (parts[variant % len(parts)],)
    text = "".join(text_for(part, variant, times) for part in parts)
    most = MOST_REPEATS if node.most is None else node.most
    fitting = MOST_REPEATS // (len(text) or 1) + 1
    return text * min(max(node.least, times), most, fitting)


@lru_cache(maxsize=1024)
def characters_of(regex: str) -> str:
    """The characters that a regex matches, from the first alphabet that has any."""
    matches = matcher(PatternFacet(regex), character_sets(regex))
    found = ("".join(filter(matches, alphabet)) for alphabet in (*ALPHABETS, regex))
    return next(filter(None, found), "")
