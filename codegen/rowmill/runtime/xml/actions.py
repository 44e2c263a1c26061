"""A module's states as tables of actions, which is how the lanes need them.

A state's `start` and `end` never branch on a value. So running them once, on stand-ins for
the attributes and the position, shows all that they can do.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

from ..names import namespace_of
from ..rows.chunks import Opening, Slot, slot_of
from ..rows.raw import DOCUMENT, Problem, RawRow, RawRows
from .allowance import Allowance
from .elements import ResolvedElement
from .scopes import is_special
from .states import State, StateMachine, cases_of

# Stand-ins for numbers.
A_LINK = -1
A_POSITION = -2
ANY_ELEMENT = SimpleNamespace(name="any", type_name="any")


class AttributeValue(NamedTuple):
    """Stands for whatever value an attribute has."""

    key: str
    default: str | None = None


class AllAttributes(dict[str, Any]):
    """Stands for the attributes of any start tag."""

    def __contains__(self, key: object) -> bool:
        return True

    def __getitem__(self, key: str) -> AttributeValue:
        return AttributeValue(key)

    def get(self, key: str, default: Any = None) -> AttributeValue:
        return AttributeValue(key, default)


class Actions(RawRows):
    """What one state does at one element, noted by taking the place of the raw rows."""

    def __init__(self, state: State, element: object) -> None:
        self.place = (element, None, 0, 0, A_POSITION, None)
        self.innermost = {}
        self.opens: list[Opening] = []
        self.attributes: dict[str, list[Slot]] = {}  # by the key that `start` asks for
        self.defaults: list[tuple[Slot, str]] = []
        self.constants: list[tuple[Slot, str]] = []
        self.position: list[Slot] = []
        state.start(self, AllAttributes())
        at_start, self.constants = self.constants, []
        state.end(self, "")
        texts, self.constants = self.constants, at_start
        self.text = [slot for slot, _ in texts]
        self.text_default = texts[0][1] if texts else ""
        self.markup = list(map(slot_of, state.markup.fields)) if state.markup else []
        unit = state.unit
        self.unit = Opening(unit.table, unit.links) if unit and unit.table else None

    def open(self, table: str, row: RawRow) -> None:
        links = tuple(field for field, value in row.items() if value == A_LINK)
        self.opens.append(Opening(table, links))
        for field, value in row.items():
            if field not in links:
                self.store(table, field, value)

    def current(self, table: str) -> int:
        return A_LINK

    def store(self, table: str, field: str, value: object) -> None:
        slot = Slot(table, field)
        if isinstance(value, AttributeValue):
            self.attributes.setdefault(value.key, []).append(slot)
            if value.default is not None:
                self.defaults.append((slot, value.default))
        elif isinstance(value, str):
            self.constants.append((slot, value))
        elif value == A_POSITION:
            self.position.append(slot)

    def close(self, table: str) -> None:
        pass


class LaneElement(ResolvedElement):
    """A resolved element, with all that a lane has to know of it."""

    is_leaf = False  # whether validation lets it have no children

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if self.parent:  # the document is given its own
            self.allowance: Allowance = self.parent.allowance

    @cached_property
    def actions(self) -> Actions:
        return Actions(self.state, self)

    @cached_property
    def wrapper(self) -> str:
        """What stands before its markup in a column."""
        from .canonical import open_wrapper

        wrapper = (
            open_wrapper(self.parent.scope) if self.parent and self.state.markup else ""
        )
        self.caches.grow(len(wrapper))
        return wrapper

    @cached_property
    def ranks(self) -> dict[str, int]:
        return {name: n for n, name in enumerate(self.machine.children(self.state))}

    def rank_of(self, raw: str) -> int:
        """Where a child is likely to stand among the others."""
        return self.ranks.get(self.child(raw).name, 0)

    def also_having(self, attributes: Mapping[str, str]) -> Self:
        """As `having`, for a lane that meets the attributes one at a time."""
        assert self.parent
        return self.parent.child(self.raw).having({**dict(self.specials), **attributes})

    def is_special(self, raw: str) -> bool:
        """Whether an attribute's value changes what this element means."""
        return is_special(raw) and bool(self.scope.specials_of({raw: ""}))

    def slots_for(self, raw: str) -> list[Slot] | Problem:
        """Where an attribute's value goes."""
        _, key, problem = self.attribute(raw)
        return problem or self.actions.attributes.get(key, [])

    def may_have_twin(self, raw: str) -> bool:
        """Whether two prefixes could spell an attribute."""
        name = self.attribute(raw).name
        return name != raw and self.scope.may_have_two_prefixes(namespace_of(name))

    def gathering_slots(self, raw: str) -> list[Slot]:
        """The fields that gather an attribute among others."""
        gatherer, name = self.state.other_attributes, self.attribute(raw).name
        return list(map(slot_of, gatherer.fields_for(name))) if gatherer else []

    def needs_whole_tag(self, raw: str) -> bool:
        return self.may_have_twin(raw) or bool(self.gathering_slots(raw))

    def gathered(self, attributes: Mapping[str, str]) -> list[tuple[Slot, str]]:
        """For each field that gathers attributes, these as a JSON object."""
        if not self.state.other_attributes:
            return []
        named = {self.attribute(raw).name: value for raw, value in attributes.items()}
        objects = self.state.other_attributes.objects(named)
        return [(slot_of(field), text) for field, text in objects.items()]


def states_after(method: Callable[[str], State | None]) -> list[State]:
    """Those that a state's `child` or `of_type` can return."""
    return list(filter(None, map(method, cases_of(method))))


def all_states(machine: StateMachine) -> Iterator[State]:
    """Every state; one that several parents lead to may come more than once."""
    waiting, seen = [machine.start], set[object]()
    while waiting:
        yield (state := waiting.pop())
        for method in (state.child, state.of_type):
            if method.__code__ not in seen:
                seen.add(method.__code__)
                waiting += states_after(method)


def all_fields(machine: StateMachine) -> dict[str, dict[str, bool]]:
    """By raw table, its fields, and for each whether it holds numbers."""
    tables: dict[str, dict[str, bool]] = {DOCUMENT: {}}
    for state in all_states(machine):
        actions = Actions(state, ANY_ELEMENT)
        for table, links in filter(None, [*actions.opens, actions.unit]):
            tables.setdefault(table, {}).update(dict.fromkeys(links, True))
        slots = [*actions.text, *actions.markup, *actions.position]
        slots += [slot for slot, _ in actions.constants]
        slots += [slot for own in actions.attributes.values() for slot in own]
        if state.own_text:
            slots += map(slot_of, state.own_text.fields)
        if state.other_attributes:
            slots += map(slot_of, state.other_attributes.left_out)
        for slot in slots:
            tables.setdefault(slot.table, {})[slot.field] = slot in actions.position
    return tables
