"""The numbered record units, whose records are runs of an element's children."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..rows.raw import Problem, RawRows, target_of
from .machine import ELEMENT, POSITION

WILDCARD = "*"  # among a unit's names, all that its content model does not declare
RUN_NAMES = "(names)"  # in a record's raw row, the names of its elements, in order


class Round(NamedTuple):
    """A sequence among other children: one of those ends its round."""

    members: tuple[str, ...]
    outsiders: tuple[str, ...]

    def is_over_in(self, run: Iterable[str]) -> bool:
        names = iter(run)
        return any(name in self.members for name in names) and any(
            name in self.outsiders for name in names
        )


class Unit(NamedTuple):
    """How an element's children form records: a name that is seen again starts the next.

    Each record is a row of `table`. The root of a unit 3 document has no records of its
    own, and so no table, but it must have just one child.
    """

    table: str = ""
    links: tuple[str, ...] = ()
    # A name -> those that, once in the run, show that it is of a later round.
    conflicts: Mapping[str, tuple[str, ...]] = {}
    rounds: tuple[Round, ...] = ()
    declared: tuple[str, ...] | None = None  # if the above speak of WILDCARD
    has_one_child: bool = False

    def role_of(self, name: str) -> str:
        return name if self.declared is None or name in self.declared else WILDCARD

    def is_of_later_round(self, name: str, run: Mapping[str, None]) -> bool:
        """`run` has the names of the open run, in their order."""
        if self.declared is not None:
            run = {self.role_of(other): None for other in run if other != name}
            name = self.role_of(name)
        return not run.keys().isdisjoint(self.conflicts.get(name, ())) or any(
            name in each.members and each.is_over_in(run) for each in self.rounds
        )

    def open_run(self, raw: RawRows) -> dict[str, None]:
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
        run = self.open_run(raw)
        run[child.name] = None
        if self.has_one_child and raw.place[POSITION] > 1:
            why = f"unit 3 needs a root with one child element, and {child.raw} is another"
        elif self.is_of_later_round(child.name, run):
            why = f"{child.raw} begins the next round of a repeated sequence"
            why += ", but it would join the record before"
        if why:
            raw.refuse(Problem(f"record unit consistency error: {why}", is_fatal=True))

    def end_record(self, raw: RawRows) -> None:
        if self.open_run(raw):
            raw.close(self.table)
