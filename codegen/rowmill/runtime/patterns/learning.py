"""What the patterns lane knows of a document, and when it learns more."""

from contextlib import suppress
from threading import local

from ..xml.actions import LaneElement
from ..xml.lanes import NO_DTD, ScanRequest
from .blocks import Block
from .sampling import DEEPEST_SHAPE, SampleParser, Unlearnable
from .shapes import ObservedShape
from .stages import ChildPatterns, top_patterns

SMALLEST_BLOCK = 1 << 13
LARGEST_BLOCK = 3 << 17  # beyond this, memory is given back and faulted in each time
SAMPLE_SIZE = 1 << 14
FREE_REWRITES = 6
MOST_SHORT_MATCHES = 8
LONGEST_PATTERN = 1 << 18
LEARNED_BYTES = 1 << 13  # of memory, roughly, before it has learned anything
COMPILING_COST = 4  # for each character of a pattern; see Allowance


class LearnedPatterns:
    """The patterns for the children of one element, and the samples behind them.

    In `orders` there is one for the root, whose patterns match whole `order` elements.
    Learning is paid for from an allowance, so it never costs much more than it saves.
    """

    def __init__(
        self, parent: LaneElement, altered: frozenset[str], depth: int
    ) -> None:
        self.shape = ObservedShape(parent)
        self.allowance = parent.allowance
        self.is_given_up = False  # since its patterns would be slower than the machine
        self.sample_parser = SampleParser(altered, depth)
        self.written: dict[tuple[str, ...], ChildPatterns] = {}
        self.block_size = SMALLEST_BLOCK
        self.is_at_odd_child = False  # the last match stopped at such a child
        self.short_matches = 0  # recent ones that ended at a child of another name
        self.rewrites = 0
        self.unpaid = 0  # characters for the machine to read before the next rewrite

    def patterns_for(self, name: str) -> ChildPatterns | None:
        """The patterns for a run of children that starts with this name."""
        if name not in self.shape.children:
            return None
        is_mixed = (
            self.short_matches > MOST_SHORT_MATCHES or self.shape.resolved.actions.unit
        )
        names = self.shape.names_to_mix_with(name) if is_mixed else (name,)
        if names not in self.written:
            patterns = self.written[names] = top_patterns(
                self.shape, names, self.sample_parser
            )
            cost = COMPILING_COST * patterns.length()
            self.is_given_up = cost > self.allowance.most
            self.allowance.spend_on_learning(0 if self.is_given_up else cost)
        return None if self.is_given_up else self.written[names]

    def next_size(self) -> int:
        return SMALLEST_BLOCK if self.is_at_odd_child else self.block_size

    def resize(self, size: int) -> None:
        if not self.is_at_odd_child:
            self.block_size = min(max(size, SMALLEST_BLOCK), LARGEST_BLOCK)

    def note_match(self, size: int, rest: str, name: str, was_mixed: bool) -> None:
        """Fit the block size to what was matched, since checking the rest is wasted.

        `was_mixed` says that the matched children had several names.
        """
        is_same_name = rest.startswith(name) or bool(self.shape.resolved.actions.unit)
        is_cut_short = len(rest) > SMALLEST_BLOCK // 2
        if is_cut_short:
            self.resize((2 * size + self.block_size) // 4)
        else:
            self.resize(max(size * 3 // 2, self.block_size))
        self.is_at_odd_child = is_cut_short and is_same_name
        if size < SMALLEST_BLOCK // 2:
            self.short_matches += not (is_same_name or rest.startswith("/"))
        elif not was_mixed:
            self.short_matches = max(0, self.short_matches - size // SMALLEST_BLOCK)

    def note_miss(self) -> None:
        """A unit's record may just have been longer than the block."""
        size = self.block_size
        self.resize(size * 2 if self.shape.resolved.actions.unit else size * 3 // 4)
        self.is_at_odd_child = False

    def add_samples(self, block: Block, size: int) -> int:
        """Add about `size` characters of children as samples. Returns how many it read."""
        sample_parser = self.sample_parser
        sample_parser.text, sample_parser.at, size_read = block.text, 0, 0
        samples = []
        with suppress(Unlearnable):
            while size_read < size:
                samples.append(sample := sample_parser.element(self.shape.resolved))
                self.shape.child(sample.resolved).add(sample)
                size_read = sample_parser.at
        self.shape.add_records(samples, is_all=False)
        sample_parser.text = ""
        return size_read

    def learn(self, block: Block, request: ScanRequest) -> bool:
        """Learn from a child that was missed. True if the patterns are written again."""
        if self.is_given_up or not self.allowance.may_begin_learning():
            return False
        size = sum(patterns.length() for patterns in self.written.values())
        size_read = self.add_samples(block, 1) if size < LONGEST_PATTERN else 0
        self.unpaid -= size_read
        if not size_read or self.unpaid > 0:
            return False
        # Long patterns are slow to compile, so they had better fit for a while.
        ahead = min(SAMPLE_SIZE + 8 * size, request.end - request.start)
        if not request.takes_one:
            self.add_samples(Block.of(request, request.start + ahead), ahead)
        self.rewrites += 1
        if request.takes_one:  # a whole document has nothing ahead to sample
            self.unpaid = 16 * size
        else:
            self.unpaid = 4 * size * (self.rewrites > FREE_REWRITES)
        self.written.clear()
        return True


class PatternCache(local):
    """A parser's learned patterns. They outlast a call, so small documents gain too.

    Each thread has its own, even if it goes on with a reading that another began.
    """

    def __init__(self) -> None:
        self.known: dict[tuple[LaneElement, frozenset[str], int], LearnedPatterns] = {}

    def for_document(self, document: LaneElement, root: str) -> ChildPatterns | None:
        """What is known of that root, with no DTD and the usual limits."""
        learned = self.known.get((document, NO_DTD.altered, DEEPEST_SHAPE))
        return learned.patterns_for(root) if learned else None

    def for_request(self, request: ScanRequest) -> LearnedPatterns:
        key = (
            request.parent,
            request.declared.altered,
            min(request.depth, DEEPEST_SHAPE),
        )
        caches = request.child.caches
        return self.known.get(key) or caches.keep(
            self.known, key, LearnedPatterns(*key), LEARNED_BYTES
        )
