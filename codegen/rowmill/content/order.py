"""Which children of a content model can come before which, and in which round.

A round is one pass through a repeated sequence. Two places in a model are related by
the innermost group that holds both, and by what repeats around that group. This reads
the model's tree and not its automaton, because the automaton unfolds every use of a
named group, and every compilation needs these answers, however large the model is.

A set of names is an int, with a bit for each name.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import accumulate, chain, product
from operator import or_
from typing import NamedTuple

from ..runtime.rows.chunks import Opening
from ..runtime.xml.units import WILDCARD, Ranks, Round, Unit
from ..schema.model import NO_CONTENT, Element, Group, Particle


def kind_of(particle: Particle) -> str:
    """The kind of a group of several particles. For anything else it is empty."""
    term = particle.term
    return term.kind if isinstance(term, Group) and len(term.particles) > 1 else ""


def name_of(particle: Particle) -> str:
    """The name of an element, WILDCARD for a wildcard, and empty for a group."""
    if isinstance(particle.term, Group):
        return ""
    return particle.term.name if isinstance(particle.term, Element) else WILDCARD


def body_of(content: Particle | None) -> Particle:
    """A content model without the groups that hold just one particle."""
    body = content or NO_CONTENT
    while len(body.parts) == 1:
        (body,) = body.parts
    return body


class Surroundings(NamedTuple):
    """What encloses the parts of a particle."""

    repeats: bool = False
    has_rounds: bool = False  # there is a sequence, from the innermost repeat down

    def within(self, particle: Particle) -> "Surroundings":
        inner = Surroundings(True) if particle.most != 1 else self
        is_repeated_sequence = inner.repeats and kind_of(particle) == "sequence"
        return Surroundings(True, True) if is_repeated_sequence else inner


class ParticleNames(NamedTuple):
    """The names in a particle."""

    places: Counter[str]  # how many places in the particle each name has
    single: int  # those with a place where nothing repeats, up to the particle itself
    repeated: int  # those with a place where something does

    @property
    def names(self) -> int:
        return self.single | self.repeated


class ContentOrder:
    """For each child of a content model, the children that can come before it.

    In `(header, line)*`, `header` follows `line` only in the next round, so
    `conflicts()` gives `header` the set of `line`.
    """

    def __init__(self, content: Particle | None) -> None:
        self.content = content or NO_CONTENT
        self.bits: dict[str, int] = {}
        self.known: dict[tuple[object, bool], ParticleNames] = {}
        self.places = self.contents(self.content).places
        self.names = list(self.bits)
        # Each maps a name to a set of names that can come before it. Where a name has
        # several places in the model, one pair may be in all four.
        self.in_next_round = dict.fromkeys(self.bits, 0)
        self.in_same_round = dict.fromkeys(self.bits, 0)
        self.independent = dict.fromkeys(self.bits, 0)  # one repeats without the other
        self.related = dict.fromkeys(self.bits, 0)
        self.visited: set[tuple[object, Surroundings]] = set()
        self.visit(self.content, Surroundings())

    def contents(self, particle: Particle) -> ParticleNames:
        repeats = particle.most != 1
        if (key := (particle.term, repeats)) not in self.known:
            places, single, repeated = Counter[str](), 0, 0
            if name := name_of(particle):
                places[name] = 1
                single = self.bits.setdefault(name, 1 << len(self.bits))
            for part in map(self.contents, particle.parts):
                places.update(part.places)
                single, repeated = single | part.single, repeated | part.repeated
            if repeats:
                single, repeated = 0, single | repeated
            self.known[key] = ParticleNames(places, single, repeated)
        return self.known[key]

    def visit(self, particle: Particle, outer: Surroundings) -> None:
        around = outer.within(particle)
        if (particle.term, around) in self.visited:
            return
        self.visited.add((particle.term, around))
        if name := name_of(particle):  # a wildcard follows itself, under another name
            self.note_repeat(name, self.bits[name], around)
        parts = list(map(self.contents, particle.parts))
        kind = kind_of(particle)
        singles = on_either_side([part.single for part in parts])
        repeats = on_either_side([part.repeated for part in parts])
        for part, single, repeated in zip(parts, singles, repeats, strict=True):
            before, after = zip(single, repeated, strict=True)
            # Within one round, can the parts on that side come before this one?
            sides = (before, kind != "choice"), (after, kind == "all")
            for name, (side, can_precede) in product(part.places, sides):
                if can_precede:
                    self.note_same_round(name, part, *side)
                elif around.repeats:
                    self.note_repeat(name, side[0] | side[1], around)
        for inner in particle.parts:
            self.visit(inner, around)

    def note_same_round(
        self, name: str, own: ParticleNames, single: int, repeated: int
    ) -> None:
        """Record that these names can come before `name` within one round of a group."""
        self.in_same_round[name] |= single | repeated
        self.independent[name] |= repeated
        if own.repeated & self.bits[name]:
            self.independent[name] |= single
        if own.single & self.bits[name]:
            self.related[name] |= single

    def note_repeat(self, name: str, earlier: int, around: Surroundings) -> None:
        """The name follows the earlier ones only as something around them repeats."""
        rounds = self.in_next_round if around.has_rounds else self.in_same_round
        rounds[name] |= earlier
        self.related[name] |= earlier

    def names_in(self, names: int) -> frozenset[str]:
        return frozenset(self.names[rank] for rank in bits_in(names))

    def may_follow(self, earlier: Iterable[str], later: Iterable[str]) -> bool:
        """Whether a valid element can have one of `later` after one of `earlier`."""
        wanted = reduce(or_, (self.bits.get(name, 0) for name in earlier), 0)
        return any(
            wanted & (self.in_same_round[name] | self.in_next_round[name])
            for name in later
            if name in self.bits
        )

    def conflicts(self) -> dict[str, int]:
        """For each child, those that it follows only in a sequence's next round."""
        return self.pairs_where(self.in_next_round, self.in_same_round)

    def unrelated(self) -> dict[str, int]:
        """For each child, those before it where one of the two repeats without the other."""
        return self.pairs_where(self.independent, self.related)

    def pairs_where(
        self, holds: dict[str, int], fails: dict[str, int]
    ) -> dict[str, int]:
        """For each name, the earlier names that are in `holds` and not in `fails`."""
        found = {}
        for name, bit in self.bits.items():
            itself = 0 if name == WILDCARD else bit
            if earlier := holds[name] & ~(fails[name] | itself):
                found[name] = earlier
        return found

    def runs_are_rounds(self) -> bool:
        """Whether one element begins every round, and no name comes twice in a round."""
        body = body_of(self.content)
        return (
            kind_of(body) == "sequence"
            and isinstance(body.parts[0].term, Element)
            and body.parts[0].least == 1
            and WILDCARD not in self.places
            and max(self.places.values()) == 1
            and not any(self.contents(part).repeated for part in body.parts)
        )

    def rounds(self) -> list[tuple[int, int]]:
        """Each sequence that can be left and begun again, and the names that leave it."""
        return list(self.rounds_in(self.content, Surroundings(), 0))

    def rounds_in(
        self, particle: Particle, outer: Surroundings, between: int
    ) -> Iterator[tuple[int, int]]:
        """`between` has the names that may interrupt the particle without a conflict."""
        own, kind = self.contents(particle), kind_of(particle)
        members = [n for n, count in own.places.items() if count == self.places[n]]
        if len(members) < 2:
            return
        if kind == "sequence" and outer.repeats and between & ~own.names:
            yield sum(map(self.bits.__getitem__, members)), between & ~own.names
        around = outer.within(particle)
        is_free = kind == "all" or (around.repeats and not around.has_rounds)
        parts = particle.parts
        siblings = on_either_side([self.contents(part).names for part in parts])
        for part, (before, after) in zip(parts, siblings, strict=True):
            yield from self.rounds_in(
                part, around, between | (before | after if is_free else 0)
            )


def on_either_side(sets: list[int]) -> list[tuple[int, int]]:
    """For each set, the union of those before it and the union of those after it."""
    before = list(accumulate(sets, or_, initial=0))
    after = list(accumulate(reversed(sets), or_, initial=0))[::-1]
    return list(zip(before[:-1], after[1:], strict=True))


def unit_of(opens: Opening, content: Particle | None) -> Unit:
    """What a parser needs in order to split an element's children into records."""
    order = ContentOrder(content)
    conflicts, rounds = order.conflicts(), order.rounds()
    named = reduce(
        or_,
        chain(map(order.bits.__getitem__, conflicts), conflicts.values(), *rounds),
        0,
    )
    ranks = {
        name: rank
        for rank, name in enumerate(order.names if named else ())
        if name != WILDCARD or named >> rank & 1
    }
    return Unit(
        *opens,
        ranks,
        {name: ranks_in(earlier) for name, earlier in conflicts.items()},
        tuple(Round(*map(ranks_in, each)) for each in rounds),
    )


def ranks_in(names: int) -> Ranks:
    """A set of names as ranges, which stay few however wide a sequence is."""
    edges = list(bits_in(names ^ names << 1))
    return tuple(zip(edges[::2], edges[1::2], strict=True))


def bits_in(number: int) -> Iterator[int]:
    while number:
        yield (number & -number).bit_length() - 1
        number &= number - 1
