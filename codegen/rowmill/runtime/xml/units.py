"""The numbered record units, whose records are runs of an element's children."""

from collections.abc import Mapping
from typing import NamedTuple

from ..rows.raw import Problem, RawRows, target_of
from .machine import ELEMENT, POSITION

WILDCARD = "*"  # among a unit's names, all that its content model does not declare
RUN_NAMES = "(names)"  # in a record's raw row, the names of its elements, in order

Ranks = tuple[tuple[int, int], ...]  # some ranges of them, each from and up to
# The names of a run in order, each with the ranks seen up to it, as bits.
RunNames = dict[str, int]


def has_any(bits: int, ranks: Ranks) -> bool:
    return any(bits >> start & (1 << stop - start) - 1 for start, stop in ranks)


class Round(NamedTuple):
    """A sequence among other children: one of those ends its round."""

    members: Ranks
    outsiders: Ranks

    def is_over_in(self, run: RunNames) -> bool:
        begun = [seen for seen in run.values() if has_any(seen, self.members)]
        return bool(begun) and has_any(begun[-1] ^ begun[0], self.outsiders)


class Unit(NamedTuple):
    """How an element's children form records: a name that is seen again starts the next.

    Each record is a row of `table`. The root of a unit 3 document has no records of its
    own, and so no table, but it must have just one child.
    """

    table: str = ""
    links: tuple[str, ...] = ()
    ranks: Mapping[str, int] = {}  # in the content model; empty if any order will do
    # A name -> those that, once in the run, show that it is of a later round.
    conflicts: Mapping[str, Ranks] = {}
    rounds: tuple[Round, ...] = ()
    has_one_child: bool = False

    def role_of(self, name: str) -> str:
        return WILDCARD if name not in self.ranks and WILDCARD in self.ranks else name

    def extend(self, run: RunNames, name: str) -> bool:
        """Add a name to a run. Returns False if it is of a later round."""
        role = name if name in self.ranks else WILDCARD
        own = 1 << self.ranks[role] if role in self.ranks else 0
        seen = next(reversed(run.values()), 0)
        run[name] = seen | own
        for start, stop in self.conflicts.get(role, ()):
            if seen >> start & (1 << stop - start) - 1:
                return False
        for each in self.rounds:
            if has_any(own, each.members) and each.is_over_in(run):
                return False
        return True

    def rivals_of(self, name: str) -> list[str]:
        """The names without which a run cannot be too late for this one."""
        ranks = self.conflicts.get(name, ())
        for members, outsiders in self.rounds if name in self.ranks else ():
            ranks += outsiders if has_any(1 << self.ranks[name], members) else ()
        return [other for other, at in self.ranks.items() if has_any(1 << at, ranks)]

    def open_run(self, raw: RawRows) -> RunNames:
        """The names in the open record, if there is one."""
        row = raw.innermost.get(self.table)
        return row.get(RUN_NAMES, {}) if row else {}

    def starts_record(self, raw: RawRows, name: str) -> bool:
        run = self.open_run(raw)
        return bool(self.table) and (not run or name in run)

    def add_child(self, raw: RawRows) -> None:
        """Put the element that has just begun in the open record, or in a new one."""
        child, why = raw.place[ELEMENT], ""
        if self.starts_record(raw, child.name):
            self.end_record(raw)
            links = {link: raw.current(target_of(link)) for link in self.links}
            raw.open(self.table, {**links, RUN_NAMES: {}})
        is_in_turn = self.extend(self.open_run(raw), child.name)
        if self.has_one_child and raw.place[POSITION] > 1:
            why = f"unit 3 needs a root with one child element, and {child.raw} is another"
        elif not is_in_turn:
            why = f"{child.raw} begins the next round of a repeated sequence"
            why += ", but it would join the record before"
        if why:
            raw.refuse(Problem(f"record unit consistency error: {why}", is_fatal=True))

    def end_record(self, raw: RawRows) -> None:
        if self.open_run(raw):
            raw.close(self.table)
