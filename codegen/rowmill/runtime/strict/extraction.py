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

# A place among an element's children: its rank, its name, all its occupants, and the
# groups or the mapping that tell which occupant each parent has.
ChildPlace: TypeAlias = tuple[
    int, str, Occupants, ElementGroups | Mapping[int, Occupant]
]

ONCE: Occupants = frozenset([1])
MAYBE: Occupants = frozenset([0, 1])


class ValidatedElement(LaneElement):
    """A lane element with its validator, on the assumption of its usual term.

    `ValidatingExtractor` checks that assumption before it accepts any element.
    """

    is_checked = True
    validator: ElementValidator | None

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if self.parent:  # the document is given its own
            validator = None
            with suppress(ValueError):
                if outer := self.parent.validator:
                    tag = outer.tag(self.raw, self.specials)
                    term = outer.usual_term(tag.name)
                    validator = outer.child(tag, term) if term else None
            self.validate_with(validator)

    def validate_with(self, validator: ElementValidator | None) -> None:
        self.validator = validator
        self.meaning = self.meaning, validator
        self.is_leaf = not (validator and validator.structure.states)
        self.refuses_text |= bool(validator and validator.filler and not validator.text)

    def rank_of(self, raw: str) -> int:
        """Order children as the schema does, so that matches are quickly proved valid."""
        name, validator = self.child(raw).name, self.validator
        return min(validator.start.table.takers(name), default=0) if validator else 0


def validator_of(resolved: LaneElement) -> ElementValidator | None:
    assert isinstance(resolved, ValidatedElement)
    return (
        None
        if not resolved.validator or resolved.validator.fault
        else resolved.validator
    )


class ValidatingExtractor(RowExtractor):
    """A row extractor that raises `Miss` at the first element it cannot prove valid.

    The machine then reads that element, so only the machine reports violations.
    """

    def __init__(self, block: Block, document: Validator) -> None:
        super().__init__(block)
        self.document = document
        self.state = document.state  # of the open element, after the matched children
        # IDs and references by root element: the lane may take several documents.
        self.identities: defaultdict[int, list[str]] = defaultdict(list)
        self.present: dict[int, int] = {}  # how often, by the id of an element's groups
        self.found: dict[ChildPatterns, tuple[MatchedElements, list[str] | None]] = {}

    def top(
        self, patterns: ChildPatterns, position: int, limit: int, is_last: bool
    ) -> tuple[int, str]:
        validator = validator_of(patterns.resolved)
        if validator is None or validator is not self.document.element:
            raise Miss(0)
        if self.document.needs_each_event():
            raise Miss(0)
        size, rest = super().top(patterns, position, limit, is_last)
        children, raws = self.found[patterns]
        if raws is None:
            self.pass_alike(validator, patterns.meanings.get(patterns.names[0]), size)
        else:
            self.pass_each(validator, map(patterns.meanings.get, raws), children)
        for root, names in sorted(self.identities.items()):
            if not self.document.could_record_ids(names):
                raise (
                    children.miss(size // 2) if self.document.ancestors else Miss(root)
                )
        return size, rest

    def commit(self) -> None:
        """The lane keeps these rows, so the document's validator moves past them."""
        self.document.pass_over(self.state, self.identities[0])

    def pass_alike(
        self, validator: ElementValidator, name: str | None, times: int
    ) -> None:
        """Advance `state` over a number of children that have one name."""
        if not (name and (state := validator.after(self.state, name, times))):
            raise Miss(times // 2 if name else 0)
        self.state = state

    def pass_each(
        self,
        validator: ElementValidator,
        names: Iterable[str | None],
        children: MatchedElements,
    ) -> None:
        """Advance `state` over children of various names."""
        after = cache(validator.after)
        for place, name in enumerate(names):
            if not (name and (state := after(self.state, name, 1))):
                raise children.miss(place)
            self.state = state

    def members(
        self, patterns: ChildPatterns, items: MatchedElements, matches: Matches
    ) -> None:
        self.found[patterns] = items, matches[2] if patterns.stages else None
        if patterns.witnesses:
            flags = [
                matches[n] if n else [""] * items.size
                for n in patterns.witnesses.values()
            ]
            places = list(places_of([*chain.from_iterable(zip(*flags, strict=True))]))
            raws = gather([*patterns.witnesses] * items.size, places)
            self.found[patterns] = items.some([n // len(flags) for n in places]), raws
        super().members(patterns, items, matches)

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
        if element.witness and not all(flags := matches[element.witness]):
            present -= flags.count(None)
        self.present[id(element)] = present
        if not present:
            return
        validator = validator_of(element.resolved)
        if not validator or (validator.text and not element.text):
            raise items.miss(places_with(element, items, matches)[0])
        if element.all_attributes or validator.required:
            self.check_attributes(element, validator, items, matches)
        if validator.text:
            if not validator.text.is_idle:
                column = matches[element.text]
                self.check_values(validator.text, validator, column, present, items)
        elif element.children or element.runs or not validator.start.is_complete:
            self.check_children(element, validator, items, matches)
        elif element.text and validator.filler is not None:
            for place, text in enumerate(self.block.values(matches[element.text])):
                if text and text.strip(validator.filler):
                    raise items.miss(place)

    def check_attributes(
        self,
        element: ElementGroups,
        validator: ElementValidator,
        items: MatchedElements,
        matches: GroupColumns,
    ) -> None:
        required = set(validator.required)
        for raw, group in element.all_attributes.items():
            column = matches[group]
            given = len(column) if all(column) else len(column) - column.count(None)
            if not given:
                continue
            try:
                value_validator = validator.attribute_validator(raw)
            except ValueError:
                raise items.miss(next(places_of(column))) from None
            if value_validator and not value_validator.is_idle:
                column = attribute_column(element, column)
                self.check_values(value_validator, validator, column, given, items)
            if required and (name := validator.attribute_name(raw)) in required:
                required.remove(name)
                if given < self.present[id(element)]:
                    places = places_with(element, items, matches)
                    raise items.miss(next(n for n in places if column[n] is None))
        if required:
            raise items.miss(places_with(element, items, matches)[0])

    def check_values(
        self,
        value_validator: ValueValidator,
        validator: ElementValidator,
        column: list[Any],
        given: int,
        items: MatchedElements,
    ) -> None:
        column, scope = self.block.values(column), validator.scope
        texts = column
        if given < len(column):
            texts = list(filter(None, column))
            texts += [""] * (given - len(texts))
        if not value_validator.accepts_column(texts, scope):
            bad = (
                n
                for n in places_of(column)
                if not value_validator.accepts(column[n], scope)
            )
            raise items.miss(next(bad))
        if value_validator.check.has_identities and self.document.ancestors:
            self.identities[0] += value_validator.identities(texts, scope)
        elif value_validator.check.has_identities:
            for place in places_of(column):
                (root,) = items.miss(place).args
                self.identities[root] += value_validator.identities(
                    [column[place]], scope
                )

    def check_children(
        self,
        element: ElementGroups,
        validator: ElementValidator,
        items: MatchedElements,
        matches: GroupColumns,
    ) -> None:
        """Prove every combination of children valid, or else each one that occurs."""
        present = self.present[id(element)]
        places: list[ChildPlace] = [
            (child.rank, child.resolved.name, ONCE if n == present else MAYBE, child)
            for child in element.children
            if (n := self.present.get(id(child)))
        ]
        for _, rank, run in element.runs:
            if run in self.found:
                name, held = self.occupants_in(run, items)
                occupants = (
                    [*held.values(), 0] if len(held) < present else held.values()
                )
                places.append((rank, name, frozenset(occupants), held))
        places.sort(key=itemgetter(0))
        if allows_all(validator, map(itemgetter(1, 2), places)):
            return
        parents = places_with(element, items, matches)
        columns = [occupants_at(place, parents, matches) for place in places]
        rows = list(zip(*columns, strict=True)) or [()]
        for row in dict.fromkeys(rows):
            taken = compress(zip(places, row, strict=True), row)
            if not allows_all(validator, ((p[1], frozenset([n])) for p, n in taken)):
                raise items.miss(parents[rows.index(row)])

    def occupants_in(
        self, run: ChildPatterns, parents: MatchedElements
    ) -> tuple[str, Mapping[int, Occupant]]:
        """The name of the children, if they share one, and each parent's occupant."""
        members, raws = self.found[run]
        owners, some = members.owners, members.parent
        while some and some is not parents:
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


def attribute_column(element: ElementGroups, column: list[Any]) -> list[Any]:
    """An attribute's matched texts, with line breaks and tabs as spaces."""
    if element.has_breaks:
        return each(lambda text: text.translate(SPACES_ONLY), column)
    return column


def places_of(column: list[Any]) -> Iterator[int]:
    """The indices at which a column is not None."""
    return compress(range(len(column)), map(is_not, column, repeat(None)))


def places_with(
    element: ElementGroups, items: MatchedElements, matches: GroupColumns
) -> Sequence[int]:
    if element.witness:
        return list(places_of(matches[element.witness]))
    return range(items.size)


def occupants_at(
    place: ChildPlace, parents: Sequence[int], matches: GroupColumns
) -> Iterable[Occupant]:
    _, _, occupants, source = place
    if len(occupants) == 1:
        return [*occupants] * len(parents)
    if isinstance(source, ElementGroups):
        flags = map(matches[source.witness].__getitem__, parents)
        return map(is_not, flags, repeat(None))
    return map(source.get, parents, repeat(0))
