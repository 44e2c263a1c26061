"""From the groups that stages match to raw rows, a column at a time."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import accumulate, chain, compress, repeat
from operator import is_not, itemgetter
from typing import Any, Protocol

from ..conversion.values import SPACES_ONLY
from ..rows.layout import Opening, Slot
from ..rows.vectors import gather
from .blocks import Block, each
from .sampling import ATTRIBUTE_TOKEN
from .stages import ChildPatterns, ElementGroups, Stage

TAG_IN_TEXT = re.compile(r"""<(?>(?:[^"'>]++|"[^"]*+"|'[^']*+')*)>|<\Z""")
NIL = "\0"  # until the end, so that a second value is noticed


class Miss(Exception):
    """The top element with this index has something that only the machine can judge."""


class Unfinished(Miss):
    """The unit's record that starts there may go on after the block."""


class MatchedElements:
    """Elements in document order, each within one of the parent's."""

    def __init__(
        self,
        size: int,
        parent: "MatchedElements | None",
        owners: Sequence[int],
        rank: int | None = None,
    ) -> None:
        """Without `rank`, these are some of the parent's own matches."""
        self.size = size
        self.parent = parent
        self.owners = owners
        self.rank = rank
        self.rows: dict[int, MatchedRows] = {}  # by frame, those that they open
        self.positions: Sequence[int] = ()

    def open_rows(
        self, frame: int
    ) -> tuple["MatchedRows | None", Sequence[int] | None]:
        """The innermost open rows of a frame, and which of them each item is in."""
        if frame in self.rows or not self.parent:
            return self.rows.get(frame), None
        rows, index = self.parent.open_rows(frame)
        return rows, self.owners if index is None else gather(index, self.owners)

    def miss(self, item: int) -> Miss:
        if self.parent and self.parent.parent:
            return self.parent.miss(self.owners[item])
        return Miss(item)

    @cached_property
    def keys(self) -> list[tuple[int, ...]]:
        """They sort in document order with those of any other items."""
        if not self.parent:
            return [()]
        above = gather(self.parent.keys, self.owners)
        return (
            above
            if self.rank is None
            else [(*key, self.rank, n) for n, key in enumerate(above)]
        )

    def some(self, which: Sequence[int]) -> "MatchedElements":
        chosen = MatchedElements(len(which), self, which)
        chosen.positions = self.positions and gather(self.positions, which)
        return chosen


class MatchedRows:
    """The rows of a frame that one kind of element opens."""

    def __init__(self, items: MatchedElements, opening: Opening, rank: int) -> None:
        self.items = items
        self.rank = rank
        self.fields: dict[int, list[Any]] = {}
        self.links = [
            (field, frame, *items.open_rows(frame)) for field, frame in opening.links
        ]
        self.ordinals: Sequence[int] = ()


class GroupColumns(Protocol):
    def __getitem__(self, group: int, /) -> list[Any]: ...


class Matches:
    """What one split gave: `matches[n]` is the column of group n."""

    def __init__(self, stage: Stage, text: str, limit: int = 0) -> None:
        self.pieces = stage.pattern.split(text, limit)
        self.width = stage.pattern.groups + 1
        self.size = len(self.pieces) // self.width

    def __getitem__(self, group: int) -> list[Any]:
        return self.pieces[group : self.size * self.width : self.width]

    def between(self) -> list[Any]:
        return self.pieces[:: self.width]


class Consecutive(Matches):
    """Of a stage whose last group takes all the rest, from where it first misses."""

    def __init__(self, stage: Stage, text: str, limit: int = 0) -> None:
        super().__init__(stage, text, limit)
        self.rest: str = self.pieces[-1]
        if self.size and self.pieces[-2] is not None:
            self.size, self.rest = self.size - 1, self.pieces[-2]


class RowExtractor:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.frames: dict[int, list[MatchedRows]] = {}
        self.peeled: dict[ChildPatterns, Matches] = {}
        self.has_nils = False

    def top(
        self, run: ChildPatterns, position: int, limit: int, is_last: bool
    ) -> tuple[int, str]:
        """Take up to `limit` children, if not 0. Returns how many, and the text left."""
        text = self.block.text
        for mark, inner in run.style.peeled.values():
            self.peeled[inner] = Matches(inner.first, text)
            text = f"<{mark}".join(self.peeled[inner].between())
        matches = Consecutive(run.first, text, limit)
        size, rest = matches.size, matches.rest
        items = MatchedElements(size, MatchedElements(1, None, ()), [0] * size, 0)
        items.positions = range(position + 1, position + 1 + size)
        if run.context.unit and size and not (is_last or rest.startswith("/")):
            if run.stages:
                raise Unfinished(self.run_starts(run, items, matches[2])[-1])
            # What seems to start the next record may be another namespace's name.
            if "xmlns" in rest[: rest.find("<")]:
                raise Unfinished(size - 1)
        self.members(run, items, matches)
        if self.peeled and size and rest:  # as it was before peeling
            (name,) = run.names
            rest = self.block.text.split(f"</{name}>", size)[-1].partition("<")[2]
        if run.witnesses:
            groups = run.witnesses.values()
            size = sum(matches[n].count("") if n else size for n in groups)
        return size, rest

    def split(
        self, run: ChildPatterns, holders: MatchedElements, texts: list[Any], rank: int
    ) -> None:
        if not any(texts):
            return
        if matches := self.peeled.get(run):
            counts = [len(marks or "") >> 1 for marks in texts]
            owners = list(chain.from_iterable(map(repeat, range(len(texts)), counts)))
            matches.size = len(owners)  # the others are beyond the take
        else:
            matches, owners = match_within(run, holders, texts)
        items = MatchedElements(matches.size, holders, owners, rank)
        if run.is_numbered:
            firsts = dict(
                zip(reversed(owners), range(len(owners) - 1, -1, -1), strict=True)
            )
            items.positions = [n + 1 - firsts[owner] for n, owner in enumerate(owners)]
        self.members(run, items, matches)

    def members(
        self, run: ChildPatterns, items: MatchedElements, matches: Matches
    ) -> None:
        if not run.stages:
            if run.context.unit:
                self.open(items, run.context.unit, -1)
            return self.elements(run.first.elements, items, matches)
        texts, names = matches[1], matches[2]
        if run.context.unit and items.size:
            items = self.in_unit(run, items, names)
        places: dict[str, list[int]] = {name: [] for name in run.stages}
        for place, name in enumerate(names):
            places[name].append(place)
        for name, own in places.items():
            if own:
                found = Consecutive(run.stages[name], "".join(gather(texts, own)))
                if found.size < len(own):
                    raise items.miss(own[found.size])
                self.elements(run.stages[name].elements, items.some(own), found)

    def run_starts(
        self, run: ChildPatterns, items: MatchedElements, names: list[str]
    ) -> list[int]:
        """The items that start a record of the unit."""
        unit, starts, last = run.context.state.unit, [], -1
        assert unit
        seen: dict[str, None] = {}
        is_ordered = bool(unit.conflicts or unit.rounds)
        for place, (owner, name) in enumerate(
            zip(items.owners, map(run.meanings.get, names), strict=True)
        ):
            if name in seen or owner != last:
                starts.append(place)
                seen, last = {}, owner
            if name is None or (is_ordered and unit.is_of_later_round(name, seen)):
                raise items.miss(place)
            seen[name] = None
        return starts

    def in_unit(
        self, run: ChildPatterns, items: MatchedElements, names: list[str]
    ) -> MatchedElements:
        assert run.context.unit
        starts = self.run_starts(run, items, names)
        records = items.some(starts)
        self.open(records, run.context.unit, -1)
        is_start = [0] * items.size
        for place in starts[1:]:
            is_start[place] = 1
        members = MatchedElements(items.size, records, list(accumulate(is_start)), 0)
        members.positions = items.positions
        return members

    def open(self, items: MatchedElements, opening: Opening, rank: int) -> None:
        rows = items.rows[opening.frame] = MatchedRows(items, opening, rank)
        self.frames.setdefault(opening.frame, []).append(rows)

    def elements(
        self,
        elements: list[ElementGroups],
        items: MatchedElements,
        matches: GroupColumns,
    ) -> None:
        for element in elements:
            if slot := element.only_slot:
                self.store(slot, self.block.values(matches[element.text]), items)
            else:
                self.element(element, items, matches)

    def element(
        self, element: ElementGroups, items: MatchedElements, matches: GroupColumns
    ) -> None:
        context, block = element.context, self.block
        if element.presence:
            is_there = list(map(is_not, matches[element.presence], repeat(None)))
            if not any(is_there):
                return
            if not all(is_there):
                items = items.some(list(compress(range(items.size), is_there)))
                matches = Subset(matches, is_there)
        outer = dict(items.rows)
        for opening in context.opens:
            self.open(items, opening, element.rank)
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
        for slot, default in context.defaults:
            column = given.get(slot) or [None] * items.size
            given[slot] = [default if text is None else text for text in column]
        for slot, column in given.items():
            self.store(slot, column, items)
        for slot, constant in context.constants:
            self.store(slot, [constant] * items.size, items)
        for slot in context.position:
            self.store(slot, list(items.positions), items)
        if context.keeps_text:
            self.texts(element, items, matches)
        self.elements(element.children, items, matches)
        for group, rank, run in element.runs:
            self.split(run, items, matches[group], rank)
        items.rows = outer

    def gathered(
        self, element: ElementGroups, tags: list[Any]
    ) -> dict[Slot, list[Any]]:
        columns: dict[Slot, list[Any]] = defaultdict(lambda: [None] * len(tags))

        @cache
        def gather_from(tag: str) -> list[tuple[Slot, str]]:
            tag = tag.translate(SPACES_ONLY) if element.has_breaks else tag
            tokens = ATTRIBUTE_TOKEN.findall(tag)
            values = self.block.values([token[3][1:-1] for token in tokens])
            names = map(itemgetter(1), tokens)
            return element.context.gathered(dict(zip(names, values, strict=True)))

        for row, tag in enumerate(tags):
            for slot, text in gather_from(tag) if tag else ():
                columns[slot][row] = text
        return columns

    def texts(
        self, element: ElementGroups, items: MatchedElements, matches: GroupColumns
    ) -> None:
        context = element.context
        if element.text:
            column = matches[element.text]
            if element.has_tags_in_text:
                column = each(lambda text: TAG_IN_TEXT.sub("", text), column)
            column = self.block.values(column)
            if default := context.state.text_default:
                column = [default if text == "" else text for text in column]
        else:
            column = [NIL] * items.size
            self.has_nils |= bool(context.text)
        for slot in context.text:
            self.store(slot, column, items)
        for slot in context.markup:
            column = self.block.markups(matches[element.markup])
            wrapped = each(f"{context.wrapper}<".__add__, column)
            self.store(slot, wrapped, items)

    def store(self, slot: Slot, column: list[Any], items: MatchedElements) -> None:
        rows, index = items.open_rows(slot.frame)
        assert rows
        if index is None:
            earlier = rows.fields.get(slot.field)
            rows.fields[slot.field] = (
                merged(earlier, column, items) if earlier else column
            )
            return
        cells = rows.fields[slot.field] = list(
            rows.fields.get(slot.field) or [None] * rows.items.size
        )
        for item, (row, value) in enumerate(zip(index, column, strict=True)):
            if value is not None:
                if cells[row] is not None:
                    raise items.miss(item)
                cells[row] = value


class Subset:
    def __init__(self, matches: GroupColumns, is_chosen: list[bool]) -> None:
        self.matches = matches
        self.is_chosen = is_chosen

    def __getitem__(self, group: int) -> list[Any]:
        return list(compress(self.matches[group], self.is_chosen))


def match_within(
    run: ChildPatterns, holders: MatchedElements, texts: list[Any]
) -> tuple[Matches, list[int]]:
    """The elements in each holder's text, and whose they are."""
    joined = "<".join([text or "" for text in texts]) + "<"
    text = joined.lstrip("<")
    matches = Consecutive(run.first, text)
    steps = map(len, matches[matches.width - 2])  # each `<` between texts is one
    *owners, last = accumulate(steps, initial=len(joined) - len(text))
    if matches.rest:
        raise holders.miss(last)
    return matches, owners


def merged(one: list[Any], other: list[Any], items: MatchedElements) -> list[Any]:
    both = [b if a is None else a for a, b in zip(one, other, strict=True)]
    if one.count(None) + other.count(None) - both.count(None) < len(both):
        raise items.miss(
            next(n for n, a in enumerate(one) if None not in (a, other[n]))
        )
    return both
