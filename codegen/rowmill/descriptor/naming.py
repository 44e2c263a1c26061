"""Automatic names for tables and columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256

from ..diagnostics import Place, Report
from ..runtime.names import XML
from ..schema.names import UniqueNames, short_name
from .model import UP, ColumnSpec, Path

LONGEST = 63  # bytes: PostgreSQL cuts longer names
_WORD = re.compile(r"[A-Z]?[a-z]+")
_SECOND_CHOICE = {
    "position": "row_position",
    "element": "element_name",
    "type": "xsi_type",
}


def table_name(parts: Sequence[str]) -> str:
    """If it is too long, its outermost ancestors go."""
    return _fit(parts, (parts[start:] for start in range(1, len(parts))))


def column_name(parts: Sequence[str]) -> str:
    """If it is too long, the words before its last part are cut, then its middle goes."""
    return _fit(parts, _abbreviations(parts))


def _abbreviations(parts: Sequence[str]) -> Iterator[list[str]]:
    *before, last = parts
    for letters in range(10, 3, -1):
        before = [_abbreviated(part, letters) for part in before]
        yield [*before, last]
    for start in range(2, len(before) + 1):
        yield [before[0], *before[start:], last]


def _fit(parts: Sequence[str], shorter: Iterable[Sequence[str]]) -> str:
    """A shortened name ends in a digest of the whole, so it never means another path."""
    whole = "_".join(parts)
    if _fits(whole):
        return whole
    digest = sha256(whole.encode()).hexdigest()[:4]
    names = ("_".join([*short, digest]) for short in shorter)
    return next(filter(_fits, names), f"{cut(parts[-1], LONGEST - 5)}_{digest}")


def _fits(name: str) -> bool:
    return len(name.encode()) <= LONGEST


def cut(name: str, size: int) -> str:
    return name.encode()[:size].decode(errors="ignore")


def _abbreviated(part: str, letters: int) -> str:
    return _WORD.sub(lambda word: word[0][:letters], part)


class DistinctNames(UniqueNames):
    """The names that are taken among tables, or among one table's columns.

    Names differ by more than letter case, and numbering never makes one too long.
    """

    def __init__(self) -> None:
        super().__init__("_")

    def take(self, name: str) -> bool:
        return super().take(name.casefold())

    def take_or_report(
        self, name: str, what: str, place: Place | None, report: Report
    ) -> str:
        """For the name of a listed table or column, which is never changed to fit."""
        if not self.take(name):
            message = f"two {what}s are named {name} (letter case does not count)"
            report.error("name-clash", message, place, "give this one another NAME")
        return name

    def joined(self, stem: str, suffix: str) -> str:
        return cut(stem, LONGEST - len(suffix)) + suffix


def words_of(path: Path) -> list[str]:
    return ["any" if step.name.local == "*" else step.name.local for step in path]


class RivalPaths:
    """Paths whose tables need names that tell them apart."""

    def __init__(self, paths: Iterable[Sequence[str]]) -> None:
        distinct = map(_without_plural, set(map(tuple, paths)))
        self._endings = Counter(own[at:] for own in distinct for at in range(len(own)))

    def distinguishing_words(self, path: Sequence[str]) -> Sequence[str]:
        """The shortest ending of one of the paths that no other path has."""
        own = _without_plural(path)
        endings = (own[-size:] for size in range(1, len(own)))
        return next((end for end in endings if self._endings[end] == 1), own)


def _without_plural(path: Sequence[str]) -> tuple[str, ...]:
    """`items/item` is just `item`."""
    *before, last = path
    plurals = (f"{last}s", f"{last}es", f"{last[:-1]}ies", f"{last}List")
    return (*before[:-1], last) if before and before[-1] in plurals else tuple(path)


def listed_name(column: ColumnSpec, lineage: Sequence[str]) -> str:
    """The name of a listed COLUMN that has no NAME: that of its last step.

    `lineage` names the elements from the root to the row.
    """
    return column_name(_parts(column, _node_words(column, lineage)[-1:], lineage))


def with_names(
    columns: Iterable[ColumnSpec], lineage: Sequence[str], home: str = ""
) -> tuple[ColumnSpec, ...]:
    """Names drafted columns after their whole paths.

    In a clash, the row's own data wins, and that of its namespace, `home`, before others.
    """
    unnamed = list(columns)
    parts = [_parts(c, _node_words(c, lineage), lineage) for c in unnamed]
    foreign = [_foreign_words(column, home) for column in unnamed]
    ranks = [
        (column.node[0].count(UP), column.meta is not None, bool(words))
        for column, words in zip(unnamed, foreign, strict=True)
    ]

    def alternatives(at: int) -> Iterable[str]:
        choices = parts[at], _second_choice(unnamed[at], parts[at])
        return (column_name([*foreign[at], *choice]) for choice in choices)

    return with_distinct_names(
        unnamed, list(map(column_name, parts)), ranks, alternatives
    )


def with_distinct_names(
    columns: Sequence[ColumnSpec],
    wanted: Sequence[str],
    ranks: Sequence[tuple[int, ...]],
    alternatives: Callable[[int], Iterable[str]],
) -> tuple[ColumnSpec, ...]:
    """Of columns that want one name, that of the lowest rank gets it.

    Each of the others gets one of the `alternatives` for its index, numbered if need be.
    """
    names, order = DistinctNames(), sorted(range(len(columns)), key=ranks.__getitem__)
    given = {at: wanted[at] for at in order if names.take(wanted[at])}
    given |= {
        at: names.first_free(*alternatives(at)) for at in order if at not in given
    }
    return tuple(replace(column, name=given[at]) for at, column in enumerate(columns))


def _foreign_words(column: ColumnSpec, home: str) -> list[str]:
    """A word for the last namespace other than `home` that the column's path names."""
    tests = [*(step.name for step in column.node[0]), column.attribute]
    spaces = [test.namespace for test in tests if test and test.namespace]
    return [short_name(space) for space in spaces if space not in (home, XML)][-1:]


def _node_words(column: ColumnSpec, lineage: Sequence[str]) -> list[str]:
    path = column.node[0]
    climbs = path.count(UP)
    ancestor = lineage[-1 - climbs : -climbs] if climbs else ()
    return [*ancestor, *words_of(path[climbs:])]


def _parts(column: ColumnSpec, node: list[str], lineage: Sequence[str]) -> list[str]:
    if column.attribute:
        local = column.attribute.local
        return [*node, "attributes" if local == "*" else local]
    if column.meta and column.meta not in ("present", "text"):
        return [*node, column.meta]
    return node or [*lineage[-1:]] or ["value"]


def _second_choice(column: ColumnSpec, parts: list[str]) -> list[str]:
    *before, last = parts
    if column.attribute:
        is_xml = column.attribute.namespace == XML
        return [*before, f"xml_{last}" if is_xml else f"{last}_attr"]
    if column.meta == "text":
        return [*before, f"{last}_text"]
    if column.meta:
        return [*before, _SECOND_CHOICE.get(column.meta, f"{last}_present")]
    return [*before, f"{last}_xml"] if column.type == "xml" else parts
