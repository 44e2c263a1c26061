"""Words that stand for values: NULL's markers, and true and false in any letter case."""

from collections.abc import Sequence
from typing import NamedTuple

from .values import XML_SPACE


class NullMarkers(NamedTuple):
    """NULL: the texts that mean null, whatever white space is around them."""

    markers: tuple[str, ...]

    def __call__(self, text: str) -> str | None:
        return None if text.strip(XML_SPACE) in self.markers else text

    def each(self, texts: Sequence[str]) -> Sequence[str | None]:
        markers = self.markers
        return [None if text.strip(XML_SPACE) in markers else text for text in texts]


class AnyCase(NamedTuple):
    """For a boolean that no schema declares: TRUE and True are read as true."""

    def __call__(self, text: str) -> str:
        return text.lower()

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        return list(map(str.lower, texts))
