"""Automatic names for tables and columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import chain, count

from ..runtime.names import XML
from .model import UP, Column, Path

LONGEST = 63  # bytes: PostgreSQL cuts longer names
_WORD = re.compile(r"[A-Z]?[a-z]+")
_SECOND_CHOICE = {
    "position": "row_position",
    "element": "element_name",
    "type": "xsi_type",
}


def fit(parts: Sequence[str]) -> str:
    """The parts joined, and shortened in a way that depends on nothing else."""
    whole = "_".join(parts)
    if _fits(whole):
        return whole
    *before, last = parts
    for letters in range(10, 3, -1):
        short = [_abbreviated(part, letters) for part in before]
        if _fits(name := "_".join([*short, last])):
            return name
    digest = sha256(whole.encode()).hexdigest()[:4]
    for dropped in range(1, len(before)):
        if _fits(name := "_".join([short[0], *short[1 + dropped :], last, digest])):
            return name
    return f"{_cut(last, LONGEST - 5)}_{digest}"


def _fits(name: str) -> bool:
    return len(name.encode()) <= LONGEST


def _cut(name: str, size: int) -> str:
    return name.encode()[:size].decode(errors="ignore")


def _abbreviated(part: str, letters: int) -> str:
    return _WORD.sub(lambda word: word[0][:letters], part)


class Names:
    """Names that must differ under case folding."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def take(self, name: str) -> bool:
        """False if it was taken already."""
        is_free = name.casefold() not in self._taken
        self._taken.add(name.casefold())
        return is_free

    def first_free(self, *wishes: str) -> str:
        """One of the wishes, or else the last one with a number."""
        suffixes = (f"_{number}" for number in count(2))
        numbered = (_cut(wishes[-1], LONGEST - len(end)) + end for end in suffixes)
        return next(filter(self.take, chain(wishes, numbered)))


def words_of(path: Path) -> list[str]:
    return ["any" if step.name.local == "*" else step.name.local for step in path]


def listed_name(column: Column, lineage: Sequence[str]) -> str:
    """After its node alone. `lineage` names the elements from the root to the row."""
    return fit(_parts(column, _node_words(column, lineage)[-1:], lineage))


def with_names(columns: Iterable[Column], lineage: Sequence[str]) -> tuple[Column, ...]:
    """Each named after its whole path. In a clash, the row's own data comes first."""
    unnamed = list(columns)
    parts = [_parts(c, _node_words(c, lineage), lineage) for c in unnamed]
    ranks = [(c.node[0].count(UP), c.meta is not None) for c in unnamed]
    order = sorted(range(len(unnamed)), key=ranks.__getitem__)
    names = Names()
    given = {at: name for at in order if names.take(name := fit(parts[at]))}
    for at in order:
        if at not in given:
            given[at] = names.first_free(fit(_second_choice(unnamed[at], parts[at])))
    return tuple(replace(column, name=given[at]) for at, column in enumerate(unnamed))


def _node_words(column: Column, lineage: Sequence[str]) -> list[str]:
    path = column.node[0]
    climbs = path.count(UP)
    ancestor = lineage[-1 - climbs : -climbs] if climbs else ()
    return [*ancestor, *words_of(path[climbs:])]


def _parts(column: Column, node: list[str], lineage: Sequence[str]) -> list[str]:
    if column.attribute:
        local = column.attribute.local
        return [*node, "attributes" if local == "*" else local]
    if column.meta and column.meta != "present":
        return [*node, column.meta]
    return node or [*lineage[-1:]] or ["value"]


def _second_choice(column: Column, parts: list[str]) -> list[str]:
    *before, last = parts
    if column.attribute:
        is_xml = column.attribute.namespace == XML
        return [*before, f"xml_{last}" if is_xml else f"{last}_attr"]
    if column.meta:
        return [*before, _SECOND_CHOICE.get(column.meta, f"{last}_present")]
    return [*before, f"{last}_xml"] if column.type == "xml" else parts
