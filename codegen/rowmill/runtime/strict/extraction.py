"""Validation in the patterns lane: values a column at a time, each order of children once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, chain, compress, repeat
from operator import is_not, itemgetter
from typing import Any, TypeAlias

from ..conversion.values import SPACES_ONLY
from ..patterns.blocks import Block, each
from ..patterns.extraction import RowExtractor
from ..patterns.matches import GroupColumns, MatchedElements, Matches, Miss
from ..patterns.stages import ChildPatterns, ElementGroups
from ..rows.vectors import gather
from ..xml.actions import LaneElement
from ..xml.states import Skipped
from .orders import Occupant, Occupants, allows_all
from .validation import Validator
from .validators import ElementValidator, ValueValidator

# Among an element's children: its rank, name and occupants, and where to find whose.
ChildPlace: TypeAlias = tuple[
    int, str, Occupants, ElementGroups | Mapping[int, Occupant]
]

ONCE: Occupants = frozenset([1])
MAYBE: Occupants = frozenset([0, 1])


class ValidatedElement(LaneElement):
    """It knows its rules too, supposing that it stands where its name usually does."""

    is_checked = True
    subject: ElementValidator | None

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if self.parent:  # the document is given its own
            subject = None
            with suppress(ValueError):
                if above := self.parent.subject:
                    tag = above.tag(self.raw, self.specials)
                    term = above.usual_term(tag.name)
                    subject = above.child(tag, term) if term else None
            self.validate_with(subject)

    def validate_with(self, subject: ElementValidator | None) -> None:
        self.subject = subject
        self.meaning = self.meaning, subject
        self.is_leaf = not (subject and subject.structure.states)
        self.refuses_text |= bool(subject and subject.filler and not subject.text)

    def rank_of(self, raw: str) -> int:
        """Patterns in this order match only what is valid, which is quickly proved."""
        name, subject = self.child(raw).name, self.subject
        return min(subject.start.table.takers(name), default=0) if subject else 0


def subject_of(resolved: LaneElement) -> ElementValidator | None:
    assert isinstance(resolved, ValidatedElement)
    return None if not resolved.subject or resolved.subject.fault else resolved.subject


class ValidatingExtractor(RowExtractor):
    """It misses at the first element that is not plainly valid."""

    def __init__(self, block: Block, validator: Validator) -> None:
        super().__init__(block)
        self.validator = validator
        self.progress = validator.progress  # of the open element, after what is taken
        # By document: where the lane takes roots, it may take several.
        self.identities: defaultdict[int, list[str]] = defaultdict(list)
        self.present: dict[int, int] = {}  # how often, by the id of an element's groups
        self.found: dict[ChildPatterns, tuple[MatchedElements, list[str] | None]] = {}

    def top(
        self, run: ChildPatterns, position: int, limit: int, is_last: bool
    ) -> tuple[int, str]:
        validator, subject = self.validator, subject_of(run.resolved)
        if subject is not validator.subject:
            raise Miss(0)
        size, rest = super().top(run, position, limit, is_last)
        children, raws = self.found[run]
        if raws is None:
            self.pass_alike(subject, run.meanings.get(run.names[0]), size)
        else:
            self.pass_each(subject, map(run.meanings.get, raws), children)
        for document, names in sorted(self.identities.items()):
            if not validator.could_note(names):
                raise children.miss(size // 2) if validator.above else Miss(document)
        return size, rest

    def pass_alike(
        self, subject: ElementValidator, name: str | None, times: int
    ) -> None:
        if not (name and (progress := subject.after(self.progress, name, times))):
            raise Miss(times // 2 if name else 0)
        self.progress = progress

    def pass_each(
        self,
        subject: ElementValidator,
        names: Iterable[str | None],
        children: MatchedElements,
    ) -> None:
        after = cache(subject.after)
        for place, name in enumerate(names):
            if not (name and (progress := after(self.progress, name, 1))):
                raise children.miss(place)
            self.progress = progress

    def members(
        self, run: ChildPatterns, items: MatchedElements, matches: Matches
    ) -> None:
        self.found[run] = items, matches[2] if run.stages else None
        if run.witnesses:
            marks = [
                matches[n] if n else [""] * items.size for n in run.witnesses.values()
            ]
            places = list(places_of([*chain.from_iterable(zip(*marks, strict=True))]))
            raws = gather([*run.witnesses] * items.size, places)
            self.found[run] = items.some([n // len(marks) for n in places]), raws
        super().members(run, items, matches)

    def elements(
        self,
        elements: list[ElementGroups],
        items: MatchedElements,
        matches: GroupColumns,
    ) -> None:
        used = [
            e
            for e in elements
            if e.children or e.runs or not isinstance(e.resolved.state, Skipped)
        ]
        super().elements(used, items, matches)
        for element in elements:
            self.check(element, items, matches)

    def check(
        self, element: ElementGroups, items: MatchedElements, matches: GroupColumns
    ) -> None:
        present = items.size
        if element.witness and not all(marks := matches[element.witness]):
            present -= marks.count(None)
        self.present[id(element)] = present
        if not present:
            return
        subject = subject_of(element.resolved)
        if not subject or (subject.text and not element.text):
            raise items.miss(places_with(element, items, matches)[0])
        if element.all_attributes or subject.required:
            self.check_attributes(element, subject, items, matches)
        if subject.text:
            if not subject.text.is_idle:
                column = matches[element.text]
                self.check_values(subject.text, subject, column, present, items)
        elif element.children or element.runs or not subject.start.is_complete:
            self.check_children(element, subject, items, matches)
        elif element.text and subject.filler is not None:
            for place, text in enumerate(self.block.values(matches[element.text])):
                if text and text.strip(subject.filler):
                    raise items.miss(place)

    def check_attributes(
        self,
        element: ElementGroups,
        subject: ElementValidator,
        items: MatchedElements,
        matches: GroupColumns,
    ) -> None:
        required = set(subject.required)
        for raw, group in element.all_attributes.items():
            column = matches[group]
            given = len(column) if all(column) else len(column) - column.count(None)
            if not given:
                continue
            try:
                demand = subject.demand(raw)
            except ValueError:
                raise items.miss(next(places_of(column))) from None
            if demand and not demand.is_idle:
                if element.has_breaks:
                    column = each(lambda text: text.translate(SPACES_ONLY), column)
                self.check_values(demand, subject, column, given, items)
            if required and (name := subject.attribute_name(raw)) in required:
                required.remove(name)
                if given < self.present[id(element)]:
                    places = places_with(element, items, matches)
                    raise items.miss(next(n for n in places if column[n] is None))
        if required:
            raise items.miss(places_with(element, items, matches)[0])

    def check_values(
        self,
        demand: ValueValidator,
        subject: ElementValidator,
        column: list[Any],
        given: int,
        items: MatchedElements,
    ) -> None:
        column, scope = self.block.values(column), subject.scope
        texts = column
        if given < len(column):
            texts = list(filter(None, column))
            texts += [""] * (given - len(texts))
        if not demand.accepts_column(texts, scope):
            bad = (n for n in places_of(column) if not demand.accepts(column[n], scope))
            raise items.miss(next(bad))
        if demand.check.has_identities and self.validator.above:
            self.identities[0] += demand.identities(texts, scope)
        elif demand.check.has_identities:
            for place in places_of(column):
                (document,) = items.miss(place).args
                self.identities[document] += demand.identities([column[place]], scope)

    def check_children(
        self,
        element: ElementGroups,
        subject: ElementValidator,
        items: MatchedElements,
        matches: GroupColumns,
    ) -> None:
        """First as if each place varied on its own; if that fails, holder by holder."""
        present = self.present[id(element)]
        places: list[ChildPlace] = [
            (child.rank, child.resolved.name, ONCE if n == present else MAYBE, child)
            for child in element.children
            if (n := self.present.get(id(child)))
        ]
        for _, rank, run in element.runs:
            if run in self.found:
                name, held = self.held_in(run, items)
                occupants = (
                    [*held.values(), 0] if len(held) < present else held.values()
                )
                places.append((rank, name, frozenset(occupants), held))
        places.sort(key=itemgetter(0))
        if allows_all(subject, map(itemgetter(1, 2), places)):
            return
        holders = places_with(element, items, matches)
        columns = [occupants_at(place, holders, matches) for place in places]
        rows = list(zip(*columns, strict=True)) or [()]
        for row in dict.fromkeys(rows):
            taken = compress(zip(places, row, strict=True), row)
            if not allows_all(subject, ((p[1], frozenset([n])) for p, n in taken)):
                raise items.miss(holders[rows.index(row)])

    def held_in(
        self, run: ChildPatterns, holders: MatchedElements
    ) -> tuple[str, Mapping[int, Occupant]]:
        """The run's name, if it has one; and what each holder has in it."""
        members, raws = self.found[run]
        owners, some = members.owners, members.parent
        while some and some is not holders:
            owners, some = gather(some.owners, owners), some.parent
        if unclear := {*(raws or run.names)} - run.meanings.keys():
            raise members.miss(raws.index(min(unclear)) if raws else 0)
        counts = Counter(owners)
        if raws is None:
            return next(iter(run.meanings.values())), counts
        names = tuple(map(run.meanings.__getitem__, raws))
        ends = list(accumulate(counts.values()))
        slices = map(names.__getitem__, map(slice, [0, *ends], ends))
        return "", dict(zip(counts, slices, strict=True))


def places_of(column: list[Any]) -> Iterator[int]:
    return compress(range(len(column)), map(is_not, column, repeat(None)))


def places_with(
    element: ElementGroups, items: MatchedElements, matches: GroupColumns
) -> Sequence[int]:
    if element.witness:
        return list(places_of(matches[element.witness]))
    return range(items.size)


def occupants_at(
    place: ChildPlace, holders: Sequence[int], matches: GroupColumns
) -> Iterable[Occupant]:
    _, _, occupants, source = place
    if len(occupants) == 1:
        return [*occupants] * len(holders)
    if isinstance(source, ElementGroups):
        marks = map(matches[source.witness].__getitem__, holders)
        return map(is_not, marks, repeat(None))
    return map(source.get, holders, repeat(0))
