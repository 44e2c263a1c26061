"""From the groups that stages match to raw rows, a column at a time."""

import re
from collections import defaultdict
from functools import cache, partial
from itertools import accumulate, chain, compress, repeat
from operator import is_not, itemgetter
from typing import Any

from ..conversion.values import SPACES_ONLY
from ..rows.chunks import Opening, Slot
from ..rows.vectors import gather
from .blocks import Block, each
from .matches import (
    ChosenMatches,
    ConsecutiveMatches,
    GroupColumns,
    MatchedElements,
    MatchedRows,
    Matches,
    UnfinishedRecord,
)
from .sampling import ATTRIBUTE_TOKEN
from .stages import ChildPatterns, ElementGroups

TAG_IN_TEXT = r"""<(?>(?:[^"'>]++|"[^"]*+"|'[^']*+')*)>|<\Z"""
NIL = "\0"  # until the end, so that a second value is noticed
OPEN_ELEMENT = MatchedElements(
    1, None, ()
)  # the machine's, which holds the whole block


class RowExtractor:
    """Makes the raw rows of one block, a column at a time, or raises Miss.

    It changes nothing outside itself, so after a Miss it is simply dropped. To check
    what is matched, a subclass wraps these three methods and raises `items.miss(n)`:

    - `top` is called once, for the whole block.
    - `members` is called for each run of children, with all their matches.
    - `elements` is called for the elements within those matches, level by level.
    """

    def __init__(self, block: Block) -> None:
        self.block = block
        self.tables: dict[str, list[MatchedRows]] = {}
        self.prematched: dict[ChildPatterns, Matches] = {}
        self.has_nils = False
        self.is_mixed = False  # whether the outermost elements have several names

    def top(
        self, patterns: ChildPatterns, position: int, limit: int, is_last: bool
    ) -> tuple[int, str]:
        """Extract `limit` children (0 is all). Returns how many, and the text left."""
        text = self.block.text
        for placeholder, inner in patterns.style.prematched.values():
            self.prematched[inner] = Matches(inner.first, text)
            text = f"<{placeholder}".join(self.prematched[inner].between())
        matches = ConsecutiveMatches(patterns.first, text, limit)
        size, rest = matches.size, matches.rest
        items = MatchedElements(size, OPEN_ELEMENT, [0] * size, 0)
        items.positions = range(position + 1, position + 1 + size)
        if (
            patterns.resolved.actions.unit
            and size
            and not (is_last or rest.startswith("/"))
        ):
            if patterns.stages:
                raise UnfinishedRecord(
                    self.record_starts(patterns, items, matches[2])[-1]
                )
            # What seems to start the next record may be another namespace's name.
            if "xmlns" in rest[: rest.find("<")]:
                raise UnfinishedRecord(size - 1)
        self.members(patterns, items, matches)
        if patterns.stages:
            self.is_mixed = len(set(matches[2])) > 1
        if self.prematched and size and rest:  # as it was before prematching
            (name,) = patterns.names
            rest = self.block.text.split(f"</{name}>", size)[-1].partition("<")[2]
        if patterns.witnesses:
            groups = patterns.witnesses.values()
            size = sum(matches[n].count("") if n else size for n in groups)
        return size, rest

    def split(
        self,
        patterns: ChildPatterns,
        parents: MatchedElements,
        texts: list[Any],
        rank: int,
    ) -> None:
        if not any(texts):
            return
        if matches := self.prematched.get(patterns):
            counts = [len(placeholders or "") >> 1 for placeholders in texts]
            owners = list(chain.from_iterable(map(repeat, range(len(texts)), counts)))
            matches.size = len(owners)  # the others are beyond what was matched
        else:
            matches, owners = match_within(patterns, parents, texts)
        items = MatchedElements(matches.size, parents, owners, rank)
        if patterns.is_numbered:
            firsts = dict(
                zip(reversed(owners), range(len(owners) - 1, -1, -1), strict=True)
            )
            items.positions = [n + 1 - firsts[owner] for n, owner in enumerate(owners)]
        self.members(patterns, items, matches)

    def members(
        self, patterns: ChildPatterns, items: MatchedElements, matches: Matches
    ) -> None:
        if not patterns.stages:
            if patterns.resolved.actions.unit:
                self.open(items, patterns.resolved.actions.unit, -1)
            return self.elements(patterns.first.elements, items, matches)
        texts, names = matches[1], matches[2]
        if patterns.resolved.actions.unit and items.size:
            items = self.in_unit(patterns, items, names)
        places: dict[str, list[int]] = {name: [] for name in patterns.stages}
        for place, name in enumerate(names):
            places[name].append(place)
        for name, own in places.items():
            if own:
                found = ConsecutiveMatches(
                    patterns.stages[name], "".join(gather(texts, own))
                )
                if found.size < len(own):
                    raise items.miss(own[found.size])
                self.elements(patterns.stages[name].elements, items.some(own), found)

    def record_starts(
        self, patterns: ChildPatterns, items: MatchedElements, names: list[str]
    ) -> list[int]:
        """The items that start a record of the unit."""
        unit, starts, last = patterns.resolved.state.unit, [], -1
        assert unit
        seen: dict[str, int] = {}
        is_ordered = bool(unit.ranks)
        for place, (owner, name) in enumerate(
            zip(items.owners, map(patterns.meanings.get, names), strict=True)
        ):
            if name in seen or owner != last:
                starts.append(place)
                seen, last = {}, owner
            if name is None or (is_ordered and not unit.extend(seen, name)):
                raise items.miss(place)
            seen.setdefault(name, 0)
        return starts

    def in_unit(
        self, patterns: ChildPatterns, items: MatchedElements, names: list[str]
    ) -> MatchedElements:
        assert patterns.resolved.actions.unit
        starts = self.record_starts(patterns, items, names)
        records = items.some(starts)
        self.open(records, patterns.resolved.actions.unit, -1)
        is_start = [0] * items.size
        for place in starts[1:]:
            is_start[place] = 1
        members = MatchedElements(items.size, records, list(accumulate(is_start)), 0)
        members.positions = items.positions
        return members

    def open(self, items: MatchedElements, opening: Opening, rank: int) -> None:
        rows = items.rows[opening.table] = MatchedRows(items, opening, rank)
        self.tables.setdefault(opening.table, []).append(rows)

    def elements(
        self,
        elements: list[ElementGroups],
        items: MatchedElements,
        matches: GroupColumns,
    ) -> None:
        for element in elements:
            self.element(element, items, matches)

    def element(
        self, element: ElementGroups, items: MatchedElements, matches: GroupColumns
    ) -> None:
        if element.presence:
            is_there = list(map(is_not, matches[element.presence], repeat(None)))
            if not any(is_there):
                return
            if not all(is_there):
                items = items.some(list(compress(range(items.size), is_there)))
                matches = ChosenMatches(matches, is_there)
        outer = dict(items.rows)
        for opening in element.resolved.actions.opens:
            self.open(items, opening, element.rank)
        if not element.is_verbatim:
            self.own_values(element, items, matches)
        for group, slot in element.copied:
            self.store(slot, self.block.values(matches[group]), items)
        if element.children:
            self.elements(element.children, items, matches)
        for group, rank, patterns in element.runs:
            self.split(patterns, items, matches[group], rank)
        items.rows = outer

    def own_values(
        self, element: ElementGroups, items: MatchedElements, matches: GroupColumns
    ) -> None:
        resolved, block = element.resolved, self.block
        given: dict[Slot, list[Any]] = {}
        for group, slots in element.attributes:
            column = matches[group]
            if element.has_breaks:
                column = each(lambda text: text.translate(SPACES_ONLY), column)
            column = block.values(column)
            for slot in slots:
                given[slot] = (
                    merged(given[slot], column, items) if slot in given else column
                )
        if element.gathered:
            given |= self.gathered(element, matches[element.gathered])
        for slot, default in resolved.actions.defaults:
            column = given.get(slot) or [None] * items.size
            given[slot] = [default if text is None else text for text in column]
        for slot, column in given.items():
            self.store(slot, column, items)
        for slot, constant in resolved.actions.constants:
            self.store(slot, [constant] * items.size, items)
        for slot in resolved.actions.position:
            self.store(slot, list(items.positions), items)
        if resolved.state.keeps_text:
            self.texts(element, items, matches)

    def gathered(
        self, element: ElementGroups, tags: list[Any]
    ) -> dict[Slot, list[Any]]:
        columns: dict[Slot, list[Any]] = defaultdict(lambda: [None] * len(tags))

        @cache
        def gather_from(tag: str) -> list[tuple[Slot, str]]:
            tag = tag.translate(SPACES_ONLY) if element.has_breaks else tag
            tokens = re.findall(ATTRIBUTE_TOKEN, tag)
            values = self.block.values([token[3][1:-1] for token in tokens])
            names = map(itemgetter(1), tokens)
            return element.resolved.gathered(dict(zip(names, values, strict=True)))

        for row, tag in enumerate(tags):
            for slot, text in gather_from(tag) if tag else ():
                columns[slot][row] = text
        return columns

    def texts(
        self, element: ElementGroups, items: MatchedElements, matches: GroupColumns
    ) -> None:
        resolved = element.resolved
        if element.text:
            column = matches[element.text]
            if element.has_tags_in_text:
                column = each(partial(re.compile(TAG_IN_TEXT).sub, ""), column)
            column = self.block.values(column)
            if default := resolved.actions.text_default:
                column = [default if text == "" else text for text in column]
        else:
            column = [NIL] * items.size
            self.has_nils |= bool(resolved.actions.text)
        for slot in resolved.actions.text:
            self.store(slot, column, items)
        for slot in resolved.actions.markup:
            column = self.block.markups(matches[element.markup])
            wrapped = each(f"{resolved.wrapper}<".__add__, column)
            self.store(slot, wrapped, items)

    def store(self, slot: Slot, column: list[Any], items: MatchedElements) -> None:
        if rows := items.rows.get(slot.table):
            if (earlier := rows.fields.setdefault(slot.field, column)) is not column:
                rows.fields[slot.field] = merged(earlier, column, items)
            return
        rows, index = items.open_rows(slot.table)
        assert rows and index is not None
        cells = rows.fields[slot.field] = list(
            rows.fields.get(slot.field) or [None] * rows.items.size
        )
        for item, (row, value) in enumerate(zip(index, column, strict=True)):
            if value is not None:
                if cells[row] is not None:
                    raise items.miss(item)
                cells[row] = value


def match_within(
    patterns: ChildPatterns, parents: MatchedElements, texts: list[Any]
) -> tuple[Matches, list[int]]:
    """The matches in each parent's text, and the index of the parent of each."""
    joined = "<".join([text or "" for text in texts]) + "<"
    text = joined.lstrip("<")
    matches = ConsecutiveMatches(patterns.first, text)
    steps = map(len, matches[matches.width - 2])  # each `<` between texts is one
    *owners, last = accumulate(steps, initial=len(joined) - len(text))
    if matches.rest:
        raise parents.miss(last)
    return matches, owners


def merged(one: list[Any], other: list[Any], items: MatchedElements) -> list[Any]:
    both = [b if a is None else a for a, b in zip(one, other, strict=True)]
    if one.count(None) + other.count(None) - both.count(None) < len(both):
        raise items.miss(
            next(n for n, a in enumerate(one) if None not in (a, other[n]))
        )
    return both
