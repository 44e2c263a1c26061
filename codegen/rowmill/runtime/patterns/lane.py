"""The patterns lane: regular expressions, fitted to the document, take a block in one call."""

from collections.abc import Callable, MutableSequence, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from ..rows.layout import Slot
from ..rows.raw import Location, Raw
from ..rows.vectors import Index, Values, Vectors, gather
from ..xml.lanes import ScanRequest, ScanResult
from ..xml.lookahead import TAG
from ..xml.replay import Replay
from .blocks import Block
from .extraction import NIL, MatchedRows, Miss, RowExtractor, Unfinished
from .learning import PatternCache
from .stages import ChildPatterns

SMALLEST_HALVED = 1 << 10
CHECKED_PER_UNIT = 100  # bytes of a block; see Allowance


class MatchedSpan:
    """Where some rows came from, should one of their values be wrong."""

    def __init__(
        self,
        run: ChildPatterns,
        offer: ScanRequest,
        start: int,
        end: int,
        before: MutableSequence[int],
    ) -> None:
        self.run = run
        self.offer = offer
        self.start = start
        self.end = end
        self.before = before

    @cached_property
    def halves(self) -> "tuple[MatchedSpan, MatchedSpan] | None":
        """Matching again is many times quicker than a replay."""
        run, offer, start, end = self.run, self.offer, self.start, self.end
        middle = offer.data.rfind(b">", start, (start + end) // 2) + 1
        if end - start < SMALLEST_HALVED or not middle:
            return None
        block = Block(offer._replace(start=start), middle)
        if not (found := matched(run, block, offer, RowExtractor)):
            return None
        harvest, _, rest = found
        middle, counts = start + block.size_before(rest), self.before[:]
        add_counts(harvest, counts)
        first = MatchedSpan(run, offer, start, middle, self.before)
        return first, MatchedSpan(run, offer, middle, end, counts)

    @cached_property
    def replay(self) -> Replay:
        return Replay(self.offer, self.start, self.end, self.before)

    def locate(self, slot: Slot, ordinal: int) -> Location:
        if not self.halves:
            return self.replay.locate(slot, ordinal)
        is_later = ordinal > self.halves[1].before[slot.frame]
        return self.halves[is_later].locate(slot, ordinal)


class MatchedSheet(NamedTuple):
    """The rows of one frame from one or more takes."""

    frame: int
    ordinals: Index
    parts: list[tuple[MatchedSpan, Sequence[int], dict[int, list[Any]]]]
    vectors: Vectors

    def cells(self, field: int, missing: object) -> list[Any]:
        columns = [
            fields.get(field) or [missing] * len(rows) for _, rows, fields in self.parts
        ]
        return columns[0] if len(columns) == 1 else list(chain.from_iterable(columns))

    def texts(self, field: int) -> Values:
        return self.vectors.texts(self.cells(field, None))

    def numbers(self, field: int) -> Index:
        cells = self.cells(field, 0)
        return self.vectors.index([n or 0 for n in cells] if None in cells else cells)

    def locate(self, row: int, field: int) -> Location:
        ordinal = int(self.ordinals[row])
        take = next(take for take, ordinals, _ in self.parts if ordinal <= ordinals[-1])
        return take.locate(Slot(self.frame, field), ordinal)


class PatternLane:
    name = "patterns"
    block_size = 1 << 20
    largest = 1 << 17
    call_cost = 80

    def __init__(self, lessons: PatternCache) -> None:
        self.lessons = lessons
        self.parts: dict[
            int, list[tuple[MatchedSpan, Sequence[int], dict[int, list[Any]]]]
        ] = {}

    def take(self, offer: ScanRequest, raw: Raw) -> ScanResult | None:
        lesson = self.lessons.about(offer)
        if lesson.is_given_up or not (block := cut_block(offer, lesson.next_size())):
            return None
        run = lesson.run_for(offer.child)
        found = matched(run, block, offer, self.harvest)
        if not found and lesson.learn(block, offer):
            run = lesson.run_for(offer.child)
            found = matched(run, block, offer, self.harvest)
        size = block.size_before(found[2]) if found else 0
        lesson.allowance.spend((len(block.data) - size) // CHECKED_PER_UNIT)
        if not (run and found):
            lesson.note_miss()
            return None
        harvest, children, rest = found
        lesson.note_take(size, rest, offer.child.raw)
        end = offer.start + size
        self.keep(
            harvest, MatchedSpan(run, offer, offer.start, end, raw.counts[:]), raw
        )
        return ScanResult(end, block.lines_before(size), children)

    def harvest(self, block: Block) -> RowExtractor:
        return RowExtractor(block)

    def keep(self, harvest: RowExtractor, take: MatchedSpan, raw: Raw) -> None:
        add_counts(harvest, raw.counts)
        spans = {}
        for frame, groups in harvest.frames.items():
            spans[frame] = range(take.before[frame] + 1, raw.counts[frame] + 1)
            number_rows(groups, spans[frame])
        for frame, groups in harvest.frames.items():
            for rows in groups:
                resolve_links(rows, raw)
            fields = (
                groups[0].fields
                if len(groups) == 1
                else interleaved(groups, spans[frame])
            )
            if harvest.has_nils:
                for field, cells in fields.items():
                    if NIL in cells:
                        fields[field] = [
                            None if cell == NIL else cell for cell in cells
                        ]
            self.parts.setdefault(frame, []).append((take, spans[frame], fields))

    def hand_over(self, raw: Raw, vectors: Vectors) -> None:
        for frame, parts in self.parts.items():
            ordinals = vectors.join_indexes([ordinals for _, ordinals, _ in parts])
            raw.sheets[frame].append(MatchedSheet(frame, ordinals, parts, vectors))
        self.parts = {}


def matched(
    run: ChildPatterns | None,
    block: Block,
    offer: ScanRequest,
    harvest_of: Callable[[Block], RowExtractor],
) -> tuple[RowExtractor, int, str] | None:
    """Also how many children it has, and the text after them."""
    limit, is_last = int(offer.takes_one), False
    while run:
        harvest = harvest_of(block)
        try:
            children, rest = harvest.top(run, offer.position, limit, is_last)
            return (harvest, children, rest) if children else None
        except Miss as miss:
            limit, is_last = miss.args[0], isinstance(miss, Unfinished)
            if not limit:
                break
    return None


def add_counts(harvest: RowExtractor, counts: MutableSequence[int]) -> None:
    for frame, groups in harvest.frames.items():
        counts[frame] += sum(rows.items.size for rows in groups)


def cut_block(offer: ScanRequest, size: int) -> Block | None:
    """Of about that size, or what its first child needs; None if that is too large."""
    data, start = offer.data, offer.start
    reach = min(offer.end, start + offer.longest_value)
    if not (tag := TAG.match(data, start, reach)):
        return None
    last = b">" if tag[0].endswith(b"/>") else f"</{offer.child.raw}>".encode()
    if (end := data.find(last, start, min(reach, start + offer.largest))) < 0:
        return None
    size = max(size, 2 * (max(end + len(last), tag.end()) - start))
    if offer.parent[0].unit:  # what follows a record shows that it is over
        last = b">"
    return Block(offer, data.rfind(last, start, min(reach, start + size)) + len(last))


def number_rows(groups: list[MatchedRows], ordinals: range) -> None:
    """In document order, where several kinds of element open the rows of one frame."""
    if len(groups) == 1:
        groups[0].ordinals = ordinals
        return
    keys = [[(*key, rows.rank) for key in rows.items.keys] for rows in groups]
    numbered = dict(zip(sorted(chain.from_iterable(keys)), ordinals, strict=True))
    for rows, own in zip(groups, keys, strict=True):
        rows.ordinals = gather(numbered, own)


def resolve_links(rows: MatchedRows, raw: Raw) -> None:
    for field, frame, targets, index in rows.links:
        if targets is None:
            rows.fields[field] = [raw.current[frame]] * rows.items.size
        else:
            ordinals = list(targets.ordinals)
            rows.fields[field] = ordinals if index is None else gather(ordinals, index)


def interleaved(groups: list[MatchedRows], ordinals: range) -> dict[int, list[Any]]:
    fields: dict[int, list[Any]] = {}
    for rows in groups:
        for field, column in rows.fields.items():
            cells = fields.setdefault(field, [None] * len(ordinals))
            for ordinal, value in zip(rows.ordinals, column, strict=True):
                cells[ordinal - ordinals.start] = value
    return fields
