"""UNMAPPED="warn" for XML: the states of "skip", and a count of what they leave out.

What no column takes is marked as a problem. So the lanes decline it, as they do under
"error", and it is counted once, by the machine.
"""

from collections.abc import Callable
from typing import Any

from .names import XSI_ATTRIBUTES
from .options import Options
from .rows.chunks import ChunkedRows, Unmapped
from .rows.raw import Problem
from .xml.actions import LaneElement
from .xml.driver import Driver
from .xml.elements import ResolvedAttribute
from .xml.lanes import Lane
from .xml.machine import DEPTH, ELEMENT, Machine
from .xml.reader import XmlReader
from .xml.scopes import declares_namespace
from .xml.states import Skipped, State, StateMachine
from .xml_program import XmlProgram


def counts_within(state: State) -> bool:
    """Nothing counts in an envelope, nor inside an element that has counted as a whole."""
    return not (isinstance(state, Skipped) or getattr(state, "is_envelope", False))


class CountedElement(LaneElement):
    """It has an `Unmapped` problem where no column takes it, or one of its attributes."""

    has_unmapped_type = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if self.has_unmapped_type:
            self.problem = Unmapped("/@xsi:type")
            self.has_actions, self.is_plain_text, self.is_idle = True, False, False

    def resolve(self, parent: Any) -> State | Problem:
        found = super().resolve(parent)
        if isinstance(found, Problem) and self.type_name:  # only its type was refused
            self.has_unmapped_type = True
            state = self.machine.child(parent.state, self.name) or Skipped()
            return state.of_type(self.type_name) or state
        counts = counts_within(parent.state) and not parent.markup
        return Unmapped("") if isinstance(found, Skipped) and counts else found

    def resolve_attribute(self, name: str, raw: str) -> ResolvedAttribute:
        found = super().resolve_attribute(name, raw)
        others = self.state.other_attributes
        is_taken = found.key or self.markup or (others and others.takes(name))
        is_data = not (name in XSI_ATTRIBUTES or declares_namespace(raw))
        if is_taken or found.problem or not is_data or not counts_within(self.state):
            return found
        return found._replace(problem=Unmapped(f"/@{raw}"))


def counting_text(machine: Machine, refused: tuple[str, ...]) -> Callable[[], None]:
    """Takes the place of the machine's `refuse_text`. `refused` holds for all states."""
    refuse, raw = machine.refuse_text, machine.raw
    # By depth, the last place; its text may be in pieces.
    counted: dict[int, object] = {}

    def count() -> None:
        place, state = raw.place, raw.place[ELEMENT].state
        if "text" in state.refuses + refused:
            return refuse()
        is_new = counted.get(place[DEPTH]) is not place
        if is_new and counts_within(state) and "".join(machine.parts).strip():
            counted[place[DEPTH]] = place
            raw.refuse(Unmapped("/text()"))

    return count


class CountingXmlProgram(XmlProgram):
    def __init__(self, states: StateMachine, *parts: Any, **facts: Any) -> None:
        self.refused = states.refuses
        # So that every engine looks at the text between elements.
        watchful = StateMachine(
            states.start, states.namespaces, (*self.refused, "text")
        )
        super().__init__(watchful, *parts, **facts)

    def element_class(self) -> type[LaneElement]:
        return CountedElement

    def driver_with(
        self,
        options: Options,
        reader: XmlReader,
        raw: ChunkedRows,
        new_lane: Callable[[], Lane],
    ) -> Driver:
        driver = super().driver_with(options, reader, raw, new_lane)
        count = counting_text(driver.machine, self.refused)
        driver.machine.refuse_text = count  # type: ignore[method-assign]
        return driver
