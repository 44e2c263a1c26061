"""The vocabulary of the state machine.

A *frame* is a set of elements that each open a raw row. A *field*, written
`frame.name`, is one cell of such a row: a text, a position, or a *link*, which is the
ordinal of an enclosing row. States fill fields; the mapping makes tables of them.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

Fields = tuple[str, ...]

DOCUMENT = "/"  # the first state, and the frame that is always open
SKIP = "(skip)"  # the state of whatever the descriptor leaves out
REFUSE = "(refuse)"
WILDCARD = "*"  # among a unit's names, all that its content model does not declare


class Open(NamedTuple):
    frame: str
    links: Mapping[str, str] = {}  # field -> the frame whose open row it points to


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
    """Runs of an element's children are the records; a name seen again starts the next."""

    opens: Open
    # A name -> those that, once in the run, show that it is of a later round.
    conflicts: Mapping[str, tuple[str, ...]] = {}
    rounds: tuple[Round, ...] = ()
    declared: tuple[str, ...] | None = None  # if the above speak of WILDCARD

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


class State(NamedTuple):
    """What to do at one kind of element. A name may be `{*}local`, or `*` for any other."""

    opens: tuple[Open, ...] = ()
    is_record: bool = False
    attributes: Mapping[str, Fields] = {}
    attribute_defaults: Mapping[str, str] = {}
    other_attributes: Mapping[str, tuple[str, ...]] = {}  # field -> the names left out
    text: Fields = ()
    text_default: str = ""
    markup: Fields = ()
    constants: Mapping[str, str] = {}
    name: Fields = ()
    type_name: Fields = ()
    position: Fields = ()
    children: Mapping[str, str] = {}
    children_like: str = ""  # a state with the same children
    by_type: Mapping[str, str] = {}  # xsi:type -> the state to take instead
    unit: Unit | None = None
    has_one_child: bool = False
    # Which of "elements", "attributes", "text" and "type" are errors when not taken.
    refuses: tuple[str, ...] = ()
    plain_type: str = ""  # an xsi:type that says nothing new


def frame_of(field: str) -> str:
    return field.partition(".")[0]
