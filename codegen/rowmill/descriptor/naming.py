"""Automatic names for tables and columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import pairwise
from unicodedata import category

from ..diagnostics import Place, Report
from ..runtime.names import XML
from ..schema.names import UniqueNames, short_name
from .model import UP, ColumnSpec, Names, Path

LONGEST = 63  # bytes: PostgreSQL cuts longer names
_WORD = re.compile(r"[A-Z]?[a-z]+")
# Over a name's letter cases: where a word starts, as in `netAmount`, `IBANCode` or `myURLs`.
_WORD_START = re.compile("(?<=[as0])(?=A)|(?<=A)(?=Aa|As[as])")
_SECOND_CHOICE = {
    "position": "row_position",
    "element": "element_name",
    "namespace": "element_namespace",
    "type": "xsi_type",
}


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


@lru_cache(maxsize=1024)  # the columns of a table share most of their steps
def _abbreviated(part: str, letters: int) -> str:
    return _WORD.sub(lambda word: word[0][:letters], part)


class NameStyle:
    """How automatic names are spelled. By default they keep the spelling of the data."""

    word: Names | None = None  # what NAMES calls it
    key = "ID"
    parent_key = "PARENT_ID"
    parent_path = "PARENT_PATH"

    def table(self, parts: Sequence[str]) -> str:
        """If it is too long, its outermost ancestors go."""
        return _fit(parts, (parts[start:] for start in range(1, len(parts))))

    def column(self, parts: Sequence[str]) -> str:
        """If it is too long, words before its last part are cut, then its middle goes."""
        return _fit(parts, _abbreviations(parts))

    def join(self, table: str) -> str:
        """The column for the key of a table that is not the parent."""
        return f"{cut(table, LONGEST - len('_ROW_ROW_ID'))}_ID"

    def listed(self, column: ColumnSpec, lineage: Sequence[str]) -> str:
        """The name of a listed COLUMN that has no NAME: that of its last step.

        `lineage` names the elements from the root to the row.
        """
        return self.column(_parts(column, _node_words(column, lineage)[-1:], lineage))

    def whole(self, column: ColumnSpec, lineage: Sequence[str]) -> str:
        """A name that has every step of a column's path."""
        return self.column(_parts(column, _node_words(column, lineage), lineage))


class SnakeStyle(NameStyle):
    """NAMES="snake". Only generated columns start with `_`, so no data takes their names."""

    word = "snake"
    key = "_id"
    parent_key = "_parent_id"
    parent_path = "_parent_path"

    def column(self, parts: Sequence[str]) -> str:
        """If it is too long, its first steps go; and then the first words of the last."""
        steps = [*filter(None, map(snake_name, parts))] or ["value"]
        words = steps[-1].split("_")
        endings = (own[at:] for own in (steps, words) for at in range(len(own)))
        return next(filter(_fits, map("_".join, endings)), cut(words[-1], LONGEST))

    table = column

    def join(self, table: str) -> str:
        return f"_{cut(snake_name(table), LONGEST - len('_ROW_ROW_id'))}_id"


def snake_name(name: str) -> str:
    """Its words in lower case, joined by `_`. Other characters only part words."""
    kept = "".join(c if c.isalnum() or category(c)[0] == "M" else " " for c in name)
    cases = "".join(map(_case_of, kept))
    starts = [found.start() for found in _WORD_START.finditer(cases)]
    words = (kept[start:end] for start, end in pairwise([0, *starts, len(kept)]))
    return "_".join(" ".join(words).lower().split())


def _case_of(character: str) -> str:
    """A for a capital, a for a small letter but s, which makes plurals, and 0 for a digit."""
    if character.islower():
        return "s" if character == "s" else "a"
    return "A" if character.isupper() else "0" if character.isdigit() else " "


AS_WRITTEN = NameStyle()


def style_of(names: str | None) -> NameStyle:
    return SnakeStyle() if names == "snake" else AS_WRITTEN


class DistinctNames(UniqueNames):
    """The names that are taken among tables, or among one table's columns.

    Names differ by more than letter case, and numbering never makes one too long.
    """

    def __init__(self, style: NameStyle = AS_WRITTEN) -> None:
        super().__init__("_")
        self.style = style  # for whoever makes up the names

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


def with_names(
    columns: Iterable[ColumnSpec], lineage: Sequence[str], home: str, style: NameStyle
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
        return (style.column([*foreign[at], *choice]) for choice in choices)

    return with_distinct_names(
        unnamed, list(map(style.column, parts)), ranks, alternatives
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
    return tuple(column.changed(name=given[at]) for at, column in enumerate(columns))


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
