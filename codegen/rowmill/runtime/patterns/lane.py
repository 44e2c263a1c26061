"""The patterns lane: regular expressions, fitted to the document, take a block in one call."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from ..rows.chunks import ChunkedRows, Slot
from ..rows.raw import Location
from ..rows.vectors import Index, Values, Vectors
from ..xml.lanes import Lane, ScanRequest, ScanResult
from ..xml.lookahead import TAG
from ..xml.replay import Replay
from .blocks import Block
from .extraction import RowExtractor
from .learning import PatternCache
from .matches import Miss, UnfinishedRecord
from .numbering import numbered_rows
from .stages import ChildPatterns

SMALLEST_HALVED = 1 << 10
CHECKED_PER_UNIT = 100  # bytes of a block; see Allowance


class Extracted(NamedTuple):
    rows: RowExtractor
    children: int
    rest: str  # the text after them


class MatchedSpan:
    """The bytes that some rows came from, kept to find the line of a bad value."""

    def __init__(
        self,
        patterns: ChildPatterns,
        request: ScanRequest,
        start: int,
        end: int,
        before: dict[str, int],
    ) -> None:
        self.patterns = patterns
        self.request = request
        self.start = start
        self.end = end
        self.before = before

    @cached_property
    def halves(self) -> "tuple[MatchedSpan, MatchedSpan] | None":
        """The span split in two, since matching again is far quicker than a replay."""
        patterns, request, start, end = (
            self.patterns,
            self.request,
            self.start,
            self.end,
        )
        middle = request.data.rfind(b">", start, (start + end) // 2) + 1
        if end - start < SMALLEST_HALVED or not middle:
            return None
        block = Block.of(request._replace(start=start), middle)
        if not (found := matched(patterns, block, request, RowExtractor)):
            return None
        extractor, _, rest = found
        middle, counts = start + block.size_before(rest), self.before.copy()
        for table, groups in extractor.tables.items():
            counts[table] += sum(rows.items.size for rows in groups)
        first = MatchedSpan(patterns, request, start, middle, self.before)
        return first, MatchedSpan(patterns, request, middle, end, counts)

    @cached_property
    def replay(self) -> Replay:
        return Replay(self.request, self.start, self.end, self.before)

    def locate(self, slot: Slot, ordinal: int) -> Location:
        if not self.halves:
            return self.replay.locate(slot, ordinal)
        is_later = ordinal > self.halves[1].before[slot.table]
        return self.halves[is_later].locate(slot, ordinal)


# A span, with the ordinals and the fields of its rows in one raw table.
SpanRows: TypeAlias = tuple[MatchedSpan, Sequence[int], dict[str, list[Any]]]


class MatchedChunk(NamedTuple):
    """The rows of one raw table from one or more spans."""

    table: str
    ordinals: Index
    parts: list[SpanRows]
    vectors: Vectors

    def cells(self, field: str, missing: object) -> list[Any]:
        columns = [
            fields.get(field) or [missing] * len(rows) for _, rows, fields in self.parts
        ]
        return columns[0] if len(columns) == 1 else list(chain.from_iterable(columns))

    def texts(self, field: str) -> Values:
        return self.vectors.texts(self.cells(field, None))

    def numbers(self, field: str) -> Index:
        cells = self.cells(field, 0)
        return self.vectors.index(cells if all(cells) else [n or 0 for n in cells])

    def locate(self, row: int, field: str) -> Location:
        ordinal = int(self.ordinals[row])
        span = next(span for span, ordinals, _ in self.parts if ordinal <= ordinals[-1])
        return span.locate(Slot(self.table, field), ordinal)


class PatternLane(Lane):
    """Takes the children that its patterns match, and learns from those they miss."""

    name = "patterns"
    block_size = 1 << 20
    largest = 1 << 17
    call_cost = 80

    def __init__(self, cache: PatternCache) -> None:
        self.cache = cache
        self.parts: dict[str, list[SpanRows]] = {}

    def take(self, request: ScanRequest, raw: ChunkedRows) -> ScanResult | None:
        learned = self.cache.for_request(request)
        if learned.is_given_up or not (
            block := cut_block(request, learned.next_size())
        ):
            return None
        patterns = learned.patterns_for(request.child.raw)
        found = matched(patterns, block, request, self.new_extractor)
        if not found and learned.learn(block, request):
            patterns = learned.patterns_for(request.child.raw)
            found = matched(patterns, block, request, self.new_extractor)
        size = block.size_before(found.rest) if found else 0
        learned.allowance.spend((len(block.data) - size) // CHECKED_PER_UNIT)
        if not (patterns and found):
            learned.note_miss()
            return None
        extractor, children, rest = found
        self.last_rows = extractor.tables
        learned.note_match(size, rest, request.child.raw, extractor.is_mixed)
        end = request.start + size
        self.keep(
            extractor,
            MatchedSpan(patterns, request, request.start, end, raw.counts.copy()),
            raw,
        )
        return ScanResult(end, block.lines_before(size), children)

    def rows_before(self, starts: Sequence[int]) -> dict[str, list[int]]:
        return {
            table: list(map(sum, zip(*(g.items.firsts for g in groups), strict=True)))
            for table, groups in self.last_rows.items()
        }

    def new_extractor(self, block: Block) -> RowExtractor:
        return RowExtractor(block)

    def keep(
        self, extractor: RowExtractor, span: MatchedSpan, raw: ChunkedRows
    ) -> None:
        for table, (ordinals, fields) in numbered_rows(extractor, raw).items():
            self.parts.setdefault(table, []).append((span, ordinals, fields))

    def hand_over(self, raw: ChunkedRows) -> None:
        vectors = raw.vectors
        for table, parts in self.parts.items():
            ordinals = vectors.concatenate_indexes(
                [ordinals for _, ordinals, _ in parts]
            )
            raw.chunks[table].append(MatchedChunk(table, ordinals, parts, vectors))
        self.parts = {}


def matched(
    patterns: ChildPatterns | None,
    block: Block,
    request: ScanRequest,
    new_extractor: Callable[[Block], RowExtractor],
) -> Extracted | None:
    """The rows of the children before the first miss, their count, and the text left."""
    limit, is_last = int(request.takes_one), False
    while patterns:
        extractor = new_extractor(block)
        try:
            children, rest = extractor.top(patterns, request.position, limit, is_last)
            return Extracted(extractor, children, rest) if children else None
        except Miss as miss:
            limit, is_last = miss.args[0], isinstance(miss, UnfinishedRecord)
            if not limit:
                break
    return None


def cut_block(request: ScanRequest, size: int) -> Block | None:
    """A block of about that size that holds a whole child; None if that is too large."""
    data, start = request.data, request.start
    reach = min(request.end, start + request.longest_value)
    if not (tag := TAG.match(data, start, reach)):
        return None
    last = b">" if tag[0].endswith(b"/>") else f"</{request.child.raw}>".encode()
    if (end := data.find(last, start, min(reach, start + request.largest))) < 0:
        return None
    size = max(size, 2 * (max(end + len(last), tag.end()) - start))
    if request.parent.actions.unit:  # what follows a record shows that it is over
        last = b">"
    return Block.of(
        request, data.rfind(last, start, min(reach, start + size)) + len(last)
    )
