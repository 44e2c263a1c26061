"""What a generated module's state machine is made of."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from ..names import local_name, namespace_of, qualified
from ..rows.raw import RawRows

Attributes: TypeAlias = Mapping[str, str]


class State:
    """What to do at one kind of element. A module has a subclass for each.

    `start` and `end` run for every such element, and fill the raw rows. They never branch
    on a value, so the lanes (faster readers, which take many elements at once) can learn
    what they do by running them once: see `actions`.
    `child` and `of_type` must depend on their argument alone, as their answers are kept.

    In `orders`, the state of `/orders/order/line` opens a row of `line` in `start`, leads
    to the states of `sku`, `quantity` and `price` in `child`, and closes the row in `end`.
    """

    attributes: tuple[str, ...] = ()  # those that `start` reads; `{*}` is any namespace
    skipped_attributes: tuple[str, ...] = ()
    # Which of "elements", "attributes", "text" and "type" are errors when not taken.
    # "emptiness" refuses an element that has no child and no attribute.
    refuses: tuple[str, ...] = ()
    child_groups: Mapping[str, int] = {}  # children of different groups never alternate
    declared_type = ""  # an xsi:type that says nothing new
    is_record = keeps_text = False
    # Set only for a numbered record unit, a TYPE="xml" column, ATTR="*" and META="text".
    unit: Any = None
    markup: Any = None
    other_attributes: Any = None
    own_text: Any = None

    def start(self, raw: RawRows, attributes: Attributes) -> None:
        pass

    def end(self, raw: RawRows, text: str | None) -> None:
        """`text` is None if the element is nil, or if its text is not kept."""

    def child(self, name: str) -> "State | None":
        return None

    def of_type(self, name: str) -> "State | None":
        """The state to take instead for this xsi:type."""
        return None


class Text(State):
    """An element of simple content, whose text goes into a field."""

    keeps_text = True

    def __init__(
        self, table: str, field: str, refuses: tuple[str, ...] = ("elements",)
    ) -> None:
        self.table, self.field, self.refuses = table, field, refuses

    def end(self, raw: RawRows, text: str | None) -> None:
        raw.store(self.table, self.field, text)


class Skipped(State):
    """An element that the descriptor leaves out."""


class Refused(Skipped):
    """An element that no column takes, under UNMAPPED="error"."""


def cases_of(method: Callable[[str], State | None]) -> list[str]:
    """The names for which `child` or `of_type` has a case, read from its constants."""
    constants = method.__code__.co_consts
    return [name for name in constants if isinstance(name, str) and method(name)]


class StateMachine:
    """A module's first state, the prefixes in its cases, and what all its states refuse.

    A prefix for the namespace `*` stands for any namespace, and the name `*` for any name.
    """

    def __init__(
        self, start: State, namespaces: Mapping[str, str], refuses: tuple[str, ...] = ()
    ) -> None:
        self.start, self.namespaces, self.refuses = start, namespaces, refuses
        self.prefixes = {uri: p and f"{p}:" for p, uri in namespaces.items()}

    def child(self, state: State, name: str) -> State | None:
        for namespace in (namespace_of(name), "*"):
            prefix = self.prefixes.get(namespace)
            if prefix is not None and (found := state.child(prefix + local_name(name))):
                return found
        return state.child("*")

    def children(self, state: State) -> list[str]:
        """The names that a state lists, with their namespaces."""
        cases = (name.rpartition(":") for name in cases_of(state.child) if name != "*")
        return [qualified(self.namespaces[prefix], local) for prefix, _, local in cases]
