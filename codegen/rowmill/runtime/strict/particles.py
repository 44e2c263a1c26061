"""A content model as a position automaton with counters.

Its states are the leaves of the tree of particles. Its transitions are not stored, since
n optional elements have n * n / 2 of them. What may follow a leaf is read off the groups
around it instead: each gives one or two ranges of particles, whose first leaves may come.
So the automaton is as large as the model, and a step costs as much as the model is deep.
"""

from collections.abc import Iterator, Mapping
from math import inf
from typing import NamedTuple

from .rules import ModelState

START = -1  # in place of a leaf, before the first child


class Position(NamedTuple):
    """A configuration of the automaton: one way to match the children so far.

    After two `line` elements of an order, the leaf is `line`. Its count stays at 1,
    because with `maxOccurs="unbounded"` no later count allows anything different.
    """

    leaf: int  # the leaf that matched the last child
    counts: tuple[int, ...] = ()  # each particle's round, from the root to the leaf
    members: int = 0  # the counts of the members of open `all` groups, as bit fields


class NextRange(NamedTuple):
    """A range of particles at one depth, of which any may begin now."""

    start: int
    stop: int
    depth: int
    counts: tuple[int, ...]  # of the rounds that go on; each one below is a first round
    members: int


class ParticleNode:
    """A `ModelState`, with what the automaton needs to know of its place in the tree."""

    def __init__(self, number: int, state: ModelState, parent: "ParticleNode | None"):
        self.number = number
        self.state = state
        self.path: tuple[ParticleNode, ...] = (
            (*parent.path, self) if parent else (self,)
        )
        self.parent_group = parent.state.group if parent else ""
        self.least = state.least  # 0 if a round can be empty
        self.most = state.most or inf
        # Counting stops here, because no higher count changes what may follow.
        self.highest_count = state.most or max(state.least, 1)
        self.end = number + 1  # the number after its last descendant
        self.first_depth = 0  # of the outermost particle that can begin with it
        # In a sequence: the end of the next required part, or else that of the last part.
        self.next_stop = 0
        self.may_be_last = True
        # A member of an `all` has a bit field: a flag for having its least, then its count.
        self.shift = 0
        self.required_flags = self.member_bits = 0  # of an `all`

    def count_in(self, members: int) -> int:
        """How often this member of an `all` group has occurred."""
        return members >> self.shift + 1 & (1 << self.highest_count.bit_length()) - 1


class PositionAutomaton:
    """The automaton of one table of `ModelState`s.

    Validation, the writer and the compiler's search for counterexamples all walk it,
    with `ranges` and `enter`. A particle's descendants have the numbers that follow its
    own, so any run of siblings is a range of numbers.
    """

    def __init__(self, states: Mapping[int, ModelState]) -> None:
        self.particles: list[ParticleNode] = []
        self.bits_used = 0
        if states:
            self.add(states, 0, None)
        for particle in self.particles[1:]:  # each after its parent
            if not particle.first_depth:
                particle.first_depth = particle.path[-2].first_depth

    def add(
        self, states: Mapping[int, ModelState], number: int, parent: ParticleNode | None
    ) -> ParticleNode:
        particle = ParticleNode(number, states[number], parent)
        self.particles.append(particle)
        group = particle.state.group
        parts = [self.add(states, part, particle) for part in particle.state.parts]
        particle.end = len(self.particles)
        required = [part for part in parts if part.least]
        if group and (
            len(required) < len(parts) if group == "choice" else not required
        ):
            particle.least = 0
        if group == "sequence":
            place_in_sequence(parts, particle.end)
        elif group == "all":
            first_bit = self.bits_used
            for part in parts:
                part.shift = self.bits_used
                self.bits_used += 1 + part.highest_count.bit_length()
            particle.required_flags = sum(1 << part.shift for part in required)
            particle.member_bits = (1 << self.bits_used) - (1 << first_bit)
        return particle

    def ranges(self, position: Position) -> Iterator[NextRange | None]:
        """What may come next, innermost first; then None, if the content may end."""
        leaf, counts, members = position
        if leaf == START:
            yield NextRange(0, len(self.particles), 0, (), 0)
            if not (self.particles and self.particles[0].least):
                yield None
            return
        path = self.particles[leaf].path
        for depth in reversed(range(len(path))):
            own, count, outer = path[depth], counts[depth], counts[:depth]
            if own.parent_group == "all":
                group = path[depth - 1]
                yield NextRange(group.number + 1, group.end, depth, outer, members)
                if group.required_flags & ~members:
                    return
                members &= ~group.member_bits
                continue
            if count < own.most:
                is_counted = own.highest_count > 1
                again = (
                    (*outer, min(count + 1, own.highest_count)) if is_counted else outer
                )
                yield NextRange(own.number, own.end, depth, again, members)
            if count < own.least:
                return
            if own.end < own.next_stop:
                yield NextRange(own.end, own.next_stop, depth, outer, members)
            if not own.may_be_last:
                return
        yield None

    def enter(self, span: NextRange, leaf: int) -> Position | None:
        """The position after a leaf of the range, or None if that leaf cannot come first."""
        particle, members = self.particles[leaf], span.members
        if particle.first_depth > span.depth:
            return None
        for entered in particle.path[span.depth :]:
            if entered.parent_group == "all":
                count = entered.count_in(members) + 1
                if count > entered.most:
                    return None
                if count <= entered.highest_count:
                    members += 2 << entered.shift
                if count == entered.least:
                    members |= 1 << entered.shift
        first_rounds = (1,) * (len(particle.path) - len(span.counts))
        return Position(leaf, span.counts + first_rounds, members)

    def earliest_after(self, position: Position) -> int:
        """The lowest number of a particle that could still match something."""
        if position.leaf == START:
            return 0
        path = self.particles[position.leaf].path
        loops = (p.number for p in path if p.most > 1 or p.state.group == "all")
        return next(loops, position.leaf + 1)


def place_in_sequence(parts: list[ParticleNode], end: int) -> None:
    """Record which parts of a sequence may follow each part, begin it and end it."""
    next_stop, may_be_last = end, True
    for part in reversed(parts):
        part.next_stop, part.may_be_last = next_stop, may_be_last
        if part.least:
            next_stop, may_be_last = part.end, False
    for part in parts:
        if part.number >= next_stop:  # after the first required part
            part.first_depth = len(part.path) - 1
