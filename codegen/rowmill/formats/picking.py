"""What `--row` and `--column` mean in XML and JSON alike: the one table of a descriptor.

`xml_picking` and `json/picking` find the rows and type the columns.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Generic, NoReturn, TypeVar

from ..descriptor.model import (
    ColumnSpec,
    Node,
    Path,
    Row,
    Step,
    TableSpec,
)
from ..descriptor.naming import DistinctNames, NameStyle
from ..descriptor.paths import BadSetting, PathReader
from ..descriptor.settings import NAME
from ..diagnostics import Report, suggest
from .options import FormatOptions

MOST_ROW_PATHS = 200
PATH_HINTS = {
    'use ATTR="(.*)"': r"write @\1",
    'use NODE="(.*)"': r"write \1, without @",
    'add xmlns:p="(.*)" to the descriptor and write p:': r"write {\1}",
    "write just (.*), or add xmlns.*": r"write just \1, or {its namespace}\1",
    "an attribute is named without @.*": "an attribute can only end a column's path",
}
T = TypeVar("T")


@dataclass(frozen=True)
class Pick:
    """`--row` and `--column`, read by one format's path language."""

    text: str  # of `--row`
    row: Node
    is_whole_path: bool  # it starts at the root; otherwise it is the end of a path
    columns: tuple[ColumnSpec, ...]

    @property
    def word(self) -> str:
        """The last name in the row's path, or "" if it has none."""
        names = (step.name.local for step in reversed(self.row[0]))
        return next((name for name in names if name != "*"), "")


def read_pick(
    options: FormatOptions, reader: Callable[[str], PathReader], report: Report
) -> Pick:
    text = (options.row or ".").strip()
    row, columns = Row().node, []
    with _reporting(f"--row {text}", report):
        row = reader(text.removeprefix(".//").lstrip("/")).node()
        if row[1:]:
            raise BadSetting("it takes one path", "for several, write a descriptor")
    for name, path in options.columns:
        with _reporting(f"--column {path}", report):
            node, attribute = reader(path).column()
            checked = None if name is None else NAME.read(name, {})
            columns.append(ColumnSpec(node, attribute, checked))
    report.stop_on_errors()
    is_whole_path = not row[0] or (text.startswith("/") and not text.startswith("//"))
    return Pick(text, row, is_whole_path, tuple(columns))


@contextmanager
def _reporting(option: str, report: Report) -> Iterator[None]:
    try:
        yield
    except BadSetting as error:
        report.error("bad-value", f"{option}: {error}", hint=respelled(error.hint))


def respelled(hint: str) -> str:
    """A hint about a descriptor's attributes, as one about a picked path."""
    for pattern, replacement in PATH_HINTS.items():
        hint = re.sub(pattern, replacement, hint)
    return hint


@dataclass
class RowFinder(Generic[T]):
    """Finds the paths that end in the row's, in a tree of samples or declarations."""

    pick: Pick
    report: Report
    children: Callable[[T], Iterable[tuple[Step, T]]]
    is_record: Callable[[T], bool]  # inside a row, a namesake that is a value is no row
    outer: dict[Path, None] = field(default_factory=dict)
    inner: dict[Path, None] = field(default_factory=dict)  # from the row around them
    names: dict[str, None] = field(default_factory=dict)  # all that it has passed

    def search(self, roots: Iterable[tuple[Step, T]]) -> None:
        wanted = self.pick.row[0]
        # Each path comes with the length of the path to the row around it.
        waiting = list[tuple[Path, T, int]](((s,), n, 0) for s, n in roots)[::-1]
        while waiting:
            path, node, around = waiting.pop()
            self.names[path[-1].name.local] = None
            if self._ends_in(path, wanted) and (not around or self.is_record(node)):
                found = self.inner if around else self.outer
                ending = map(_narrowed, wanted, path[-len(wanted) :])
                found[(*path[around : -len(wanted)], *ending)] = None
                around = len(path)
            if len(self.outer) + len(self.inner) > MOST_ROW_PATHS:
                self.refuse(f"it is at more than {MOST_ROW_PATHS} paths")
            if not around or wanted[-1].name.local != "*":
                below = list(self.children(node))[::-1]
                waiting += (((*path, step), child, around) for step, child in below)

    def refuse(self, why: str) -> NoReturn:
        hint = "give its whole path, starting with /"
        self.report.give_up("unknown-row", f"--row {self.pick.text}: {why}", hint=hint)

    def require_rows(self, searched: str) -> None:
        if not self.outer:
            message = f"--row {self.pick.text}: there is none in the {searched}"
            hint = suggest(self.pick.word, self.names)
            self.report.give_up("unknown-row", message, hint=hint)

    @staticmethod
    def _ends_in(path: Path, end: Path) -> bool:
        return len(end) <= len(path) and all(
            test.name.local in ("*", step.name.local)
            and (
                test.name.namespace == step.name.namespace
                or None in (test.name.namespace, step.name.namespace)
            )
            for test, step in zip(end, path[-len(end) :], strict=True)
        )


def _narrowed(wanted: Step, found: Step) -> Step:
    """The wanted step, with the namespace that tells the found one from its namesakes."""
    is_open = wanted.name.namespace is None and wanted.name.local != "*"
    return replace(wanted, name=found.name) if is_open else wanted


def picked_table(name: str, row: Row, inner: Iterable[Path]) -> TableSpec:
    """The table, with a REF to itself for the rows that stand inside its rows."""
    references = (TableSpec(Row((path,)), ref=name) for path in inner)
    return TableSpec(replace(row, tables=(*references, *row.tables)), name=name)


def with_picked_names(
    columns: Sequence[ColumnSpec], lineage: Sequence[str], style: NameStyle
) -> tuple[ColumnSpec, ...]:
    """Each is named as a listed COLUMN is, or after its whole path if that would clash."""
    short = [column.name or style.listed(column, lineage) for column in columns]
    counts = Counter(name.casefold() for name in short)
    names = DistinctNames()
    for column in columns:
        names.take(column.name or "")

    def name_of(column: ColumnSpec, name: str) -> str:
        is_rivalled = counts[name.casefold()] > 1
        return names.first_free(style.whole(column, lineage) if is_rivalled else name)

    return tuple(
        column if column.name else replace(column, name=name_of(column, name))
        for column, name in zip(columns, short, strict=True)
    )


def add_as_errors(found: Report, report: Report) -> None:
    """A picked path that the samples lack is an error, where a descriptor's is a warning."""
    for diagnostic in found.diagnostics:
        report.add(
            replace(diagnostic, severity="error", hint=respelled(diagnostic.hint))
        )
    report.stop_on_errors()
