"""The patterns lane: regular expressions, fitted to the document, take a block in one call."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from ..rows.layout import Slot
from ..rows.raw import Location, Raw
from ..rows.vectors import Index, Values, Vectors, gather
from ..xml.contexts import Context
from ..xml.lanes import Offer, Replay, Taken
from ..xml.machine import TAG
from .blocks import Block
from .dissection import DEEPEST_OUTLINE, Dissector, Unlearnable
from .harvest import NIL, Harvest, Miss, Rows, Unfinished
from .outlines import Outline
from .stages import Run, top_run

SMALLEST_BLOCK = 1 << 13
LARGEST_BLOCK = 3 << 17  # beyond this, memory is given back and faulted in each time
LESSON_SIZE = 1 << 14
FREE_LESSONS = 6
MOST_SHORT_TAKES = 8
LONGEST_PATTERN = 1 << 18


class Lesson:
    """What is known of the children of one kind of element."""

    def __init__(self, parent: Context, altered: frozenset[str], depth: int) -> None:
        self.outline = Outline(parent)
        self.dissector = Dissector(altered, depth)
        self.runs: dict[tuple[str, ...], Run] = {}
        self.block_size = SMALLEST_BLOCK
        self.short_takes = 0  # of late, that ended at a child of another name
        self.rewrites = 0
        self.unpaid = (
            0  # characters for the machine to read before patterns are rewritten
        )

    def run_for(self, child: Context) -> Run | None:
        if child.raw not in self.outline.children:
            return None
        is_mixed = self.short_takes > MOST_SHORT_TAKES or self.outline.context.unit
        names = tuple(self.outline.children) if is_mixed else (child.raw,)
        if names not in self.runs:
            self.runs[names] = top_run(self.outline, names, self.dissector.spacings)
        return self.runs[names]

    def note_take(self, size: int, is_at_other_name: bool) -> None:
        if size < SMALLEST_BLOCK // 2:
            self.short_takes += is_at_other_name
        elif self.short_takes <= MOST_SHORT_TAKES:
            self.short_takes = max(0, self.short_takes - size // SMALLEST_BLOCK)

    def study(self, block: Block, size: int) -> int:
        """Widen the outline by children of about that size in all; returns their size."""
        dissector = self.dissector
        dissector.text, dissector.at, learned = block.text, 0, 0
        specimens = []
        with suppress(Unlearnable):
            while learned < size:
                specimens.append(dissector.element(self.outline.context))
                learned = dissector.at
        for specimen in specimens:
            self.outline.child(specimen.context).add(specimen)
        self.outline.add_records(specimens, is_all=False)
        dissector.text = ""
        return learned

    def learn(self, block: Block, offer: Offer) -> bool:
        """From a child that patterns missed. True if they are rewritten to take it."""
        size = sum(
            len(run.first.source)
            for top in self.runs.values()
            for run in (top, *(inner for _, inner in top.style.peeled.values()))
        )
        learned = self.study(block, 1) if size < LONGEST_PATTERN else 0
        self.unpaid -= learned
        if not learned or self.unpaid > 0:
            return False
        # Long patterns are slow to compile, so they had better fit for a while.
        ahead = min(LESSON_SIZE + 8 * size, offer.end - offer.start)
        self.study(Block(offer, offer.start + ahead), ahead)
        self.rewrites += 1
        self.unpaid = 4 * size * (self.rewrites > FREE_LESSONS)
        self.runs.clear()
        return True


class Lessons(dict[tuple[Context, frozenset[str], int], Lesson]):
    """They outlast a run, so that many small calls soon have patterns too."""

    bytes_seen = 0


class Take:
    """Where some rows came from, should one of their values be wrong."""

    def __init__(
        self, lane: "Patterns", offer: Offer, end: int, before: Sequence[int]
    ) -> None:
        self.lane = lane
        self.offer = offer
        self.end = end
        self.before = before

    @cached_property
    def replay(self) -> Replay:
        self.lane.most = SMALLEST_BLOCK  # more may be wrong, and replaying is slow
        return Replay(self.offer, self.offer.start, self.end, self.before)


class MatchedSheet(NamedTuple):
    """The rows of one frame from one or more takes."""

    frame: int
    ordinals: Index
    parts: list[tuple[Take, Sequence[int], dict[int, list[Any]]]]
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
        return take.replay.locate(Slot(self.frame, field), ordinal)


class Patterns:
    name = "patterns"
    block_size = 1 << 20
    largest = 1 << 17

    def __init__(self, lessons: Lessons) -> None:
        self.lessons = lessons
        self.most = LARGEST_BLOCK
        self.parts: dict[
            int, list[tuple[Take, Sequence[int], dict[int, list[Any]]]]
        ] = {}

    def take(self, offer: Offer, raw: Raw) -> Taken | None:
        parent, data, start = offer.parent[0], offer.data, offer.start
        key = parent, offer.declared.altered, min(offer.depth, DEEPEST_OUTLINE)
        lesson = self.lessons.get(key) or self.lessons.setdefault(key, Lesson(*key))
        reach = min(offer.end, start + offer.longest_value)
        tag = TAG.match(data, start, reach)
        if not tag:
            return None
        end_tag = b">" if tag[0].endswith(b"/>") else f"</{offer.child.raw}>".encode()
        end = data.find(end_tag, start, min(reach, start + offer.largest))
        if end < 0:
            return None
        size = max(
            SMALLEST_BLOCK,
            lesson.block_size if parent.unit else min(lesson.block_size, self.most),
            2 * (max(end, tag.end()) - start) + len(offer.child.raw) * 4,
        )
        last = b">" if parent.unit else end_tag  # a unit must see what follows
        block = Block(
            offer, data.rfind(last, start, min(reach, start + size)) + len(last)
        )
        limit = int(offer.takes_one)
        found = self.match(lesson, block, offer, limit)
        if not found and lesson.learn(block, offer):
            found = self.match(lesson, block, offer, limit)
        if not found:
            lesson.block_size = (
                min(2 * size, LARGEST_BLOCK) if parent.unit else size * 3 // 4
            )
            return None
        harvest, children, rest = found
        taken = block.size_before(rest)
        lesson.block_size = min(max(2 * taken, size * 3 // 4), LARGEST_BLOCK)
        lesson.note_take(taken, not rest.startswith(("/", offer.child.raw)))
        self.keep(harvest, Take(self, offer, start + taken, raw.counts[:]), raw)
        return Taken(start + taken, block.lines_before(taken), children)

    def match(
        self, lesson: Lesson, block: Block, offer: Offer, limit: int
    ) -> tuple[Harvest, int, str] | None:
        run, is_last = lesson.run_for(offer.child), False
        while run:
            harvest = self.harvest(block)
            try:
                children, rest = harvest.top(run, offer.position, limit, is_last)
                return (harvest, children, rest) if children else None
            except Miss as miss:
                limit, is_last = miss.args[0], isinstance(miss, Unfinished)
                if not limit:
                    break
        return None

    def harvest(self, block: Block) -> Harvest:
        return Harvest(block)

    def keep(self, harvest: Harvest, take: Take, raw: Raw) -> None:
        spans = {}
        for frame, groups in harvest.frames.items():
            first = raw.counts[frame] + 1
            raw.counts[frame] += sum(rows.items.size for rows in groups)
            spans[frame] = range(first, raw.counts[frame] + 1)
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


def number_rows(groups: list[Rows], ordinals: range) -> None:
    """In document order, where several kinds of element open the rows of one frame."""
    if len(groups) == 1:
        groups[0].ordinals = ordinals
        return
    keys = [[(*key, rows.rank) for key in rows.items.keys] for rows in groups]
    numbered = dict(zip(sorted(chain.from_iterable(keys)), ordinals, strict=True))
    for rows, own in zip(groups, keys, strict=True):
        rows.ordinals = list(map(numbered.__getitem__, own))


def resolve_links(rows: Rows, raw: Raw) -> None:
    for field, frame, targets, index in rows.links:
        if targets is None:
            rows.fields[field] = [raw.current[frame]] * rows.items.size
        else:
            ordinals = list(targets.ordinals)
            rows.fields[field] = ordinals if index is None else gather(ordinals, index)


def interleaved(groups: list[Rows], ordinals: range) -> dict[int, list[Any]]:
    fields: dict[int, list[Any]] = {}
    for rows in groups:
        for field, column in rows.fields.items():
            cells = fields.setdefault(field, [None] * len(ordinals))
            for ordinal, value in zip(rows.ordinals, column, strict=True):
                cells[ordinal - ordinals.start] = value
    return fields
