"""Checks identity constraints on a block of the patterns lane, a column at a time.

Like all of the lane it never reports. It raises Miss at whatever it cannot prove valid,
such as a reference to a key that has not come yet, and the machine reads that element.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from ..patterns.matches import MatchedElements, Miss
from ..patterns.stages import ChildPatterns, ElementGroups
from ..rows.vectors import gather
from .extraction import attribute_column
from .key_scopes import (
    SELECTOR,
    Cursor,
    KeyScope,
    cursors_at_child,
    field_cursors,
    selector_cursor,
)
from .key_values import field_attributes, field_column
from .rules import Constraint
from .watching import Occurrences, WatchedExtractor


class BlockScope:
    """One constraint, within all those elements of the block that declare it.

    Each of its values is paired with the place of its scope in `items`.
    """

    def __init__(self, constraint: Constraint, items: MatchedElements) -> None:
        self.constraint, self.items = constraint, items
        self.values: set[Hashable] = set()  # from earlier blocks, so there are none
        self.key: BlockScope | None = None


class SelectedColumn:
    """The elements that a selector has picked, with the value of each field by place."""

    def __init__(self, scope: KeyScope | BlockScope, elements: Occurrences) -> None:
        self.scope, self.items, self.places = scope, elements.items, elements.places
        self.fields: list[dict[int, Hashable]] = [{} for _ in scope.constraint.fields]

    def values(self) -> tuple[Sequence[int], list[Any]]:
        """The places of those that have all their fields, and their values."""
        places = self.places
        columns = [list(map(field.get, places)) for field in self.fields]
        values: list[Any] = columns[0]
        if len(columns) > 1:
            values = list(zip(*columns, strict=True))
        if any(None in column for column in columns):
            rows = list(zip(*columns, strict=True))
            if self.scope.constraint.kind == "key":
                raise self.items.miss(places[[None in row for row in rows].index(True)])
            full = [number for number, row in enumerate(rows) if None not in row]
            places, values = [places[n] for n in full], [values[n] for n in full]
        if isinstance(self.scope, BlockScope):
            scopes = places_within(self.scope.items, self.items, places)
            values = list(zip(scopes, values, strict=True))
        return places, values


class BlockKeys:
    """The keys and references of one block. Nothing is remembered until `commit`."""

    def __init__(self, extractor: WatchedExtractor, referred: Counter[str]) -> None:
        """`referred` has the keys that a keyref around the block refers to."""
        self.extractor, self.referred = extractor, referred
        self.selected: list[SelectedColumn] = []
        self.added: dict[KeyScope | BlockScope, set[Hashable]] = {}

    def check(self, run: ChildPatterns, cursors: list[Cursor]) -> None:
        self.visit_each(groups_in(run), cursors)
        for selected in sorted(self.selected, key=lambda s: s.scope.constraint.refer):
            if selected.scope.constraint.refer:
                self.check_references(selected)
            else:
                self.add_keys(selected)

    def commit(self) -> None:
        for scope, values in self.added.items():
            if isinstance(scope, KeyScope):
                scope.values |= values

    def visit_each(self, parts: Iterable[ElementGroups], outer: list[Cursor]) -> None:
        for groups in parts:
            if elements := self.extractor.occurrences.get(id(groups)):
                # No path enters a skipped element, but an envelope has a document in it.
                validator = elements.validator
                entering = [] if validator.is_skipped else outer
                self.visit(elements, cursors_at_child(entering, validator.name))

    def visit(self, elements: Occurrences, cursors: list[Cursor]) -> None:
        if (declared := elements.validator.declared) and declared.constraints:
            cursors += self.open_scopes(declared.constraints, elements)
        for cursor in cursors:  # grows as it goes
            match, owner, field = cursor
            if match.is_complete and field == SELECTOR:
                self.selected.append(selected := SelectedColumn(owner, elements))
                cursors += field_cursors(owner.constraint, selected)
            elif match.is_complete or match.attribute_tests:
                if not isinstance(owner, SelectedColumn):  # it began before the block
                    raise first_miss(elements)
                if match.is_complete:
                    self.take_texts(cursor, elements)
                if match.attribute_tests:
                    self.take_attributes(cursor, elements)
        self.visit_each(elements.groups.children, cursors)
        for _, _, run in elements.groups.runs:
            self.visit_each(groups_in(run), cursors)

    def open_scopes(
        self, names: tuple[str, ...], elements: Occurrences
    ) -> Iterator[Cursor]:
        if any(self.referred[name] for name in names):
            raise first_miss(elements)  # only the machine hands keys up
        constraints = elements.validator.compiled.rules.constraints
        scopes = {n: BlockScope(constraints[n], elements.items) for n in names}
        for scope in scopes.values():
            scope.key = scopes.get(scope.constraint.refer)
            yield selector_cursor(scope.constraint, scope)

    def take_texts(self, cursor: Cursor, elements: Occurrences) -> None:
        element, places = elements.validator, elements.places
        is_nillable = element.declared and element.declared.is_nillable
        is_key = cursor.owner.scope.constraint.kind == "key"
        if (is_nillable and is_key) or not element.structure.text:
            raise first_miss(elements)
        values: Iterable[Hashable] = repeat(None)
        if element.text:
            texts = self.texts_at(elements.matches[elements.groups.text], places)
            values = field_column(element.text, texts, element.scope)
        set_fields(cursor, elements.items, places, values)

    def take_attributes(self, cursor: Cursor, elements: Occurrences) -> None:
        groups, element, items, matches = elements
        everywhere = elements.places
        columns = {
            raw: column
            for raw, group in groups.all_attributes.items()
            if (column := matches[group]).count(None) < len(column)
        }
        written = [*columns, *(raw for raw, _ in groups.resolved.specials)]
        names = list(filter(None, map(element.attribute_name, written)))
        if len(set(names)) < len(names):
            raise first_miss(elements)  # one attribute is written with two prefixes
        for each in field_attributes(cursor.match, element, written):
            if not each.validator:
                raise first_miss(elements)
            absent = everywhere
            if each.raw:
                column, places, absent = columns[each.raw], everywhere, ()
                if None in column:
                    places = [n for n in everywhere if column[n] is not None]
                    absent = [n for n in everywhere if column[n] is None]
                texts = self.texts_at(attribute_column(groups, column), places)
                values = field_column(each.validator, texts, element.scope)
                set_fields(cursor, items, places, values)
            if absent and each.default is not None:
                try:
                    set_fields(cursor, items, absent, repeat(each.default_value()))
                except ValueError:  # the schema's own default is invalid
                    raise first_miss(elements) from None

    def texts_at(self, column: list[Any], places: Sequence[int]) -> list[str]:
        chosen = column if len(places) == len(column) else gather(column, places)
        return self.extractor.block.values(list(chosen))

    def add_keys(self, selected: SelectedColumn) -> None:
        places, values = selected.values()
        earlier = selected.scope.values
        added, new = self.added.setdefault(selected.scope, set()), set(values)
        if len(new) < len(values) or not (
            new.isdisjoint(added) and new.isdisjoint(earlier)
        ):
            for place, value in zip(places, values, strict=True):
                if value in added or value in earlier:
                    raise selected.items.miss(place)
                added.add(value)
        added |= new

    def check_references(self, selected: SelectedColumn) -> None:
        places, values = selected.values()
        unknown = set(values)
        if key := selected.scope.key:
            unknown = unknown - key.values - self.added.get(key, set())
        for place, value in zip(places, values, strict=True) if unknown else ():
            if value in unknown:
                raise selected.items.miss(place)


def groups_in(run: ChildPatterns) -> Iterator[ElementGroups]:
    for stage in (run.first, *run.stages.values()):
        yield from stage.elements


def first_miss(elements: Occurrences) -> Miss:
    return elements.items.miss(elements.places[0])


def places_within(
    outer: MatchedElements, items: MatchedElements, places: Sequence[int]
) -> Sequence[int]:
    """For each of these places in `items`, that of the element of `outer` around it."""
    while items is not outer:
        assert items.parent
        places, items = gather(items.owners, places), items.parent
    return places


def set_fields(
    cursor: Cursor,
    items: MatchedElements,
    places: Sequence[int],
    values: Iterable[Hashable],
) -> None:
    selected: SelectedColumn = cursor.owner
    owners = places_within(selected.items, items, places)
    field, new = selected.fields[cursor.field], dict(zip(owners, values, strict=False))
    if len(new) < len(owners) or not field.keys().isdisjoint(new):
        counts = Counter([*field, *owners])
        raise selected.items.miss(min(n for n in counts if counts[n] > 1))
    field |= new
