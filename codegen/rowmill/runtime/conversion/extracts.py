"""PATTERN: the part of a text that is its value."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Extract(NamedTuple):
    """PATTERN: keeps the first group of the first match, or else all of that match."""

    pattern: str

    def __call__(self, text: str) -> str:
        found = re.search(self.pattern, text, re.MULTILINE)
        if not found:
            raise ValueError(f"{text!r:.80} does not match the PATTERN {self.pattern}")
        return found[1 if found.re.groups else 0] or ""

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        pattern = re.compile(self.pattern, re.MULTILINE)
        group, matches = min(pattern.groups, 1), map(pattern.search, texts)
        return [
            found[group] or "" if found else self(text)
            for text, found in zip(texts, matches, strict=True)
        ]
