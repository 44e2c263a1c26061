"""Validation in the patterns lane: values a column at a time, each order of children once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, compress, groupby, repeat
from operator import is_not, itemgetter
from typing import Any, TypeAlias

from .blocks import Block, each
from .contexts import Context, Specials
from .harvest import BREAKS_AS_SPACES, GroupColumns, Harvest, Items, Matches, Miss
from .layout import Layout
from .progress import Progress
from .stages import Groups, Run
from .subjects import Demand, Subject
from .validation import Validator

# What stands at one place among an element's children: one name (or none), a number of
# them, or if the name is "" several.
Cell: TypeAlias = int | tuple[str, ...]


class StrictContext(Context):
    """It knows its rules too, supposing that it stands where its name usually does."""

    is_checked = True
    subject: Subject | None

    def __init__(
        self,
        layout: Layout,
        parent: "StrictContext | None" = None,
        raw: str = "",
        specials: Specials = frozenset(),
        subject: Subject | None = None,
    ) -> None:
        super().__init__(layout, parent, raw, specials)
        if parent and parent.subject:
            with suppress(ValueError):
                tag = parent.subject.tag(raw, specials)
                if term := parent.subject.usual_term(tag.name):
                    subject = parent.subject.child(tag, term)
        self.subject = subject
        self.meaning = self.meaning, subject
        self.is_leaf = not (subject and subject.structure.states)
        self.refuses_text |= bool(subject and subject.filler and not subject.text)


def subject_of(context: Context) -> Subject | None:
    assert isinstance(context, StrictContext)
    return None if not context.subject or context.subject.fault else context.subject


class Audit(Harvest):
    """It misses at the first element that is not plainly valid."""

    def __init__(self, block: Block, validator: Validator) -> None:
        super().__init__(block)
        self.validator = validator
        self.progress = validator.progress  # of the open element, after what is taken
        self.identities: list[str] = []
        self.found: dict[Run, tuple[Items, list[str] | None]] = {}

    def top(
        self, run: Run, position: int, limit: int, is_last: bool
    ) -> tuple[int, str]:
        validator, subject = self.validator, subject_of(run.context)
        if subject is not validator.subject:
            raise Miss(0)
        size, rest = super().top(run, position, limit, is_last)
        raws = self.found[run][1] or [next(iter(run.stages))] * size
        done = 0
        for raw, same in groupby(raws):
            name, times = run.meanings.get(raw), len(list(same))
            if not (name and (progress := subject.after(self.progress, name, times))):
                raise Miss(done + (times // 2 if name else 0))
            self.progress, done = progress, done + times
        if not validator.could_note(self.identities):
            raise Miss(size // 2)
        return size, rest

    def members(self, run: Run, items: Items, matches: Matches) -> None:
        self.found[run] = items, matches[3] if run.cutter else None
        super().members(run, items, matches)

    def elements(
        self, elements: list[Groups], items: Items, matches: GroupColumns
    ) -> None:
        super().elements(elements, items, matches)
        for element in elements:
            self.check(element, items, matches)

    def check(self, element: Groups, items: Items, matches: GroupColumns) -> None:
        marks = matches[element.witness] if element.witness else [""] * items.size
        present = len(marks) if all(marks) else len(marks) - marks.count(None)
        if not present:
            return
        if not (subject := subject_of(element.context)):
            raise items.miss(next(places_of(marks)))
        required = set(subject.required)
        for raw, group in element.all_attributes.items():
            column = matches[group]
            try:
                demand = subject.demand(raw)
            except ValueError:
                if (place := next(places_of(column), None)) is not None:
                    raise items.miss(place) from None
                continue
            if element.has_breaks:
                column = each(lambda text: text.translate(BREAKS_AS_SPACES), column)
            self.check_values(demand, subject, column, items)
            if required and (name := subject.attribute_name(raw)) in required:
                required.remove(name)
                if not all(column) and len(column) - column.count(None) < present:
                    raise items.miss(min({*places_of(marks)} - {*places_of(column)}))
        if required:
            raise items.miss(next(places_of(marks)))
        if element.text and not element.has_tags_in_text:
            self.check_text(subject, matches[element.text], items)
        if element.children or element.runs or not subject.start.is_complete:
            self.check_children(element, subject, marks, items, matches)

    def check_text(self, subject: Subject, column: list[Any], items: Items) -> None:
        if subject.text:
            self.check_values(subject.text, subject, column, items)
        elif subject.filler is not None and any(column):
            for place, text in enumerate(self.block.values(column)):
                if text and text.strip(subject.filler):
                    raise items.miss(place)

    def check_values(
        self, demand: Demand | None, subject: Subject, column: list[Any], items: Items
    ) -> None:
        if not demand or demand.is_idle:
            return
        column, scope = self.block.values(column), subject.scope
        texts = column if all(column) else [t for t in column if t is not None]
        if not demand.accepts_column(texts, scope):
            raise items.miss(
                next(
                    n for n in places_of(column) if not demand.accepts(column[n], scope)
                )
            )
        if demand.check.has_identities:
            self.identities += demand.identities(texts, scope)

    def check_children(
        self,
        element: Groups,
        subject: Subject,
        marks: list[Any],
        items: Items,
        matches: GroupColumns,
    ) -> None:
        ranked: list[tuple[int, str, Sequence[Cell] | None]] = [
            (rank, *self.cells_of(run, items)) for _, rank, run in element.runs
        ]
        for child in element.children:
            there = flags_of(matches[child.witness]) if child.witness else None
            if there is None or any(there):
                ranked.append((child.rank, child.context.name, there))
        ranked.sort(key=itemgetter(0))
        names = [name for _, name, _ in ranked]
        columns = [flags_of(marks), *(cells for *_, cells in ranked)]
        varying = [n for n, cells in enumerate(columns) if cells is not None]
        rows = list(zip(*filter(None, columns), strict=True)) or [()]
        cells: list[Cell] = [1] * len(columns)
        for row in dict.fromkeys(rows):
            for place, cell in zip(varying, row, strict=True):
                cells[place] = cell
            if cells[0] and not is_whole(subject, spelled_out(names, cells[1:])):
                raise items.miss(rows.index(row))

    def cells_of(self, run: Run, holders: Items) -> tuple[str, Sequence[Cell]]:
        """For each holder, its children in this run."""
        if run not in self.found:
            return "", [()] * holders.size
        members, raws = self.found[run]
        owners, some = members.owners, members.parent
        if some and some is not holders:
            owners = [some.owners[owner] for owner in owners]
        counts = list(map(Counter(owners).get, range(holders.size), repeat(0)))
        if unclear := {*(raws or run.stages)} - run.meanings.keys():
            raise members.miss(raws.index(min(unclear)) if raws else 0)
        if raws is None:
            return next(iter(run.meanings.values())), counts
        names, ends = tuple(map(run.meanings.__getitem__, raws)), [*accumulate(counts)]
        return "", list(map(names.__getitem__, map(slice, [0, *ends], ends)))


def places_of(column: list[Any]) -> Iterator[int]:
    return compress(range(len(column)), map(is_not, column, repeat(None)))


def flags_of(column: list[Any]) -> list[bool] | None:
    """Which are there; None if all are."""
    flags = None if all(column) else list(map(is_not, column, repeat(None)))
    return None if not flags or all(flags) else flags


def spelled_out(names: list[str], cells: list[Cell]) -> Iterator[tuple[str, int]]:
    for name, cell in compress(zip(names, cells, strict=True), cells):
        if isinstance(cell, int):
            yield name, cell
        else:
            yield from zip(cell, repeat(1))


def is_whole(subject: Subject, children: Iterable[tuple[str, int]]) -> bool:
    progress: Progress | None = subject.start
    for name, times in children:
        progress = progress and subject.after(progress, name, times)
    return bool(progress and progress.is_complete)
