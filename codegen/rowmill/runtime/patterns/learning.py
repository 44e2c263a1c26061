"""What the patterns lane knows of a document, and when it learns more."""

from contextlib import suppress
from threading import local

from ..xml.contexts import ResolvedElement
from ..xml.lanes import ScanRequest
from .blocks import Block
from .sampling import DEEPEST_OUTLINE, SampleParser, Unlearnable
from .shapes import ObservedShape
from .stages import ChildPatterns, top_run

SMALLEST_BLOCK = 1 << 13
LARGEST_BLOCK = 3 << 17  # beyond this, memory is given back and faulted in each time
LESSON_SIZE = 1 << 14
FREE_LESSONS = 6
MOST_SHORT_TAKES = 8
LONGEST_PATTERN = 1 << 18
LESSON_BYTES = 1 << 13  # of memory, roughly, before it has learned anything
COMPILING_COST = 4  # for each character of a pattern; see Allowance


class LearnedPatterns:
    """What is known of the children of one kind of element."""

    def __init__(
        self, parent: ResolvedElement, altered: frozenset[str], depth: int
    ) -> None:
        self.outline = ObservedShape(parent)
        self.allowance = parent.layout.allowance
        self.is_given_up = False  # since its patterns would be slower than the machine
        self.dissector = SampleParser(altered, depth)
        self.runs: dict[tuple[str, ...], ChildPatterns] = {}
        self.block_size = SMALLEST_BLOCK
        self.is_at_odd_child = False  # that the last take stopped at
        self.short_takes = 0  # of late, that ended at a child of another name
        self.rewrites = 0
        self.unpaid = 0  # characters for the machine to read before the next rewrite

    def run_for(self, child: ResolvedElement) -> ChildPatterns | None:
        if child.raw not in self.outline.children:
            return None
        is_mixed = self.short_takes > MOST_SHORT_TAKES or self.outline.context.unit
        names = tuple(self.outline.children) if is_mixed else (child.raw,)
        if names not in self.runs:
            run = self.runs[names] = top_run(
                self.outline, names, self.dissector.spacings
            )
            cost = COMPILING_COST * run.length()
            self.is_given_up = cost > self.allowance.most
            self.allowance.spend(0 if self.is_given_up else cost)
        return None if self.is_given_up else self.runs[names]

    def next_size(self) -> int:
        return SMALLEST_BLOCK if self.is_at_odd_child else self.block_size

    def resize(self, size: int) -> None:
        if not self.is_at_odd_child:
            self.block_size = min(max(size, SMALLEST_BLOCK), LARGEST_BLOCK)

    def note_take(self, size: int, rest: str, name: str) -> None:
        """What is checked beyond the end of a take is wasted, so blocks follow the takes."""
        is_same_name = rest.startswith(name) or bool(self.outline.context.unit)
        is_cut_short = len(rest) > SMALLEST_BLOCK // 2
        if is_cut_short:
            self.resize((2 * size + self.block_size) // 4)
        else:
            self.resize(max(size * 3 // 2, self.block_size))
        self.is_at_odd_child = is_cut_short and is_same_name
        if size < SMALLEST_BLOCK // 2:
            self.short_takes += not (is_same_name or rest.startswith("/"))
        elif self.short_takes <= MOST_SHORT_TAKES:
            self.short_takes = max(0, self.short_takes - size // SMALLEST_BLOCK)

    def note_miss(self) -> None:
        """A unit's record may just have been longer than the block."""
        size = self.block_size
        self.resize(size * 2 if self.outline.context.unit else size * 3 // 4)
        self.is_at_odd_child = False

    def study(self, block: Block, size: int) -> int:
        """Widen the outline by children of about that size in all; returns their size."""
        dissector = self.dissector
        dissector.text, dissector.at, learned = block.text, 0, 0
        specimens = []
        with suppress(Unlearnable):
            while learned < size:
                specimens.append(specimen := dissector.element(self.outline.context))
                self.outline.child(specimen.context).add(specimen)
                learned = dissector.at
        self.outline.add_records(specimens, is_all=False)
        dissector.text = ""
        return learned

    def learn(self, block: Block, offer: ScanRequest) -> bool:
        """From a child that patterns missed. True if they are rewritten to take it."""
        if self.is_given_up:
            return False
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


class PatternCache(local):
    """They outlast a run, so that many small calls soon have patterns too.

    Each thread has its own, whichever thread began the run that it reads on.
    """

    def __init__(self) -> None:
        self.known: dict[
            tuple[ResolvedElement, frozenset[str], int], LearnedPatterns
        ] = {}
        self.bytes_seen = 0

    def about(self, offer: ScanRequest) -> LearnedPatterns:
        key = offer.parent[0], offer.declared.altered, min(offer.depth, DEEPEST_OUTLINE)
        caches = offer.child.layout.caches
        return self.known.get(key) or caches.keep(
            self.known, key, LearnedPatterns(*key), LESSON_BYTES
        )
