"""Names in a schema."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, count

from ..runtime.names import XML, local_name, namespace_of

XS = "http://www.w3.org/2001/XMLSchema"
ANY_TYPE = f"{{{XS}}}anyType"
ANY_SIMPLE_TYPE = f"{{{XS}}}anySimpleType"
ANY_ATOMIC_TYPE = f"{{{XS}}}anyAtomicType"


def label_of(name: str) -> str:
    """What people call a definition."""
    return ("xs:" if namespace_of(name) == XS else "") + local_name(name)


def short_name(namespace: str) -> str:
    """The last word of a namespace, for use as a prefix or in a name."""
    if namespace == XML:
        return "xml"
    words = re.findall("[a-z]{2,20}", namespace.lower())
    return next((word for word in reversed(words) if not word.startswith("xml")), "ns")


def version_label(namespace: str, namespaces: Iterable[str]) -> str:
    """Such as `v08` for camt.053.001.08, if another namespace differs only in numbers."""
    words = re.split("[0-9]+", namespace)
    twins = {other for other in namespaces if re.split("[0-9]+", other) == words}
    return f"v{re.findall('[0-9]+', namespace)[-1]}" if len(twins) > 1 else ""


def by_local_name(names: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(local_name(name), []).append(name)
    return found


class UniqueNames:
    """Gives out names that differ."""

    def __init__(self, before_number: str, taken: Iterable[str] = ()) -> None:
        self.before_number = before_number
        self.taken = set(taken)
        self._numbers: dict[str, Iterator[int]] = {}  # so that none is tried twice

    def take(self, name: str) -> bool:
        """False if it was taken already."""
        is_free = name not in self.taken
        self.taken.add(name)
        return is_free

    def first_free(self, *candidates: str) -> str:
        """Take the first free candidate, or else the last one with a number added."""
        names = chain(candidates, self._numbered(candidates[-1]))
        return next(filter(self.take, names))

    def _numbered(self, stem: str) -> Iterator[str]:
        for number in self._numbers.setdefault(stem, count(2)):
            yield self.joined(stem, f"{self.before_number}{number}")

    def joined(self, stem: str, suffix: str) -> str:
        return stem + suffix
