"""States as one document spells them: with its prefixes, declarations and xsi attributes.

The machine and both lanes ask here what a name means, so they cannot disagree.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Self, TypeAlias

from ..names import (
    XML,
    XSI,
    XSI_ATTRIBUTES,
    XSI_NIL,
    XSI_TYPE,
    local_name,
    namespace_of,
    qualified,
)
from ..rows.raw import Problem
from .caches import Caches
from .scopes import NamespaceError, Scope, declares_namespace
from .states import Refused, Skipped, State, StateMachine, Text

# A tag's namespace declarations, xsi:type and xsi:nil: they change what its element means.
Specials: TypeAlias = frozenset[tuple[str, str]]

ELEMENT_SIZE = 2500  # roughly the bytes of a resolved element, without its names
HOW_TO_TAKE = "add a COLUMN for it (UNDECLARED, if the schema lacks it)"


class ResolvedAttribute(NamedTuple):
    name: str  # with its namespace
    key: str = ""  # under which the state's `start` takes it, if it does
    problem: Problem | None = None


def shown_name(name: str) -> str:
    namespace = namespace_of(name)
    where = f"namespace {namespace}" if namespace else "no namespace"
    return local_name(name) + ("" if namespace == "*" else f" (in {where})")


def special_values(specials: Specials, scope: Scope) -> dict[str, str]:
    return {scope.attribute(name): value.strip(" \t\r\n") for name, value in specials}


def wrong_namespace(name: str, mapped: Iterable[str]) -> Problem | None:
    for other in mapped:
        if local_name(other) == local_name(name):
            reason = f"found {shown_name(name)}, but expected {shown_name(other)}"
            return Problem(reason, "widen")
    return None


class ResolvedElement:
    """One element name, as it is written, in one state of its parent and one scope.

    It never changes, but for its caches. Parents that mean the same to their children share
    them, so there are finitely many under recursion. The one without a parent is the
    document. In `orders.xml`, all the `line` elements have one of these.
    """

    problem: Problem | None = None
    is_nil = False
    type_name = ""

    def __init__(
        self,
        machine: StateMachine,
        caches: Caches,
        parent: Self | None = None,
        raw: str = "",
        specials: Specials = frozenset(),
    ) -> None:
        self.machine, self.caches, self.parent = machine, caches, parent
        self.raw = self.name = raw
        self.specials = specials
        self.known: dict[object, Self] = parent.known if parent else {}
        self.children: dict[str, Self] = {}
        self.attributes: dict[str, ResolvedAttribute] = {}
        self.plain_attributes: dict[str, None] = {}  # `start` takes them as written
        self.scope: Scope = parent.scope if parent else Scope()
        try:
            found = self.resolve(parent) if parent else machine.start
        except NamespaceError as error:
            found = Problem(f"malformed XML: {error}", is_fatal=True)
        if isinstance(found, Problem):
            self.problem, found = found, Skipped()
        state = self.state = found
        # Whether a column takes the text here, and who writes the tags if one takes those.
        is_inside = bool(parent and parent.is_collecting)
        self.is_collecting: bool = is_inside or state.keeps_text
        self.markup: Any = state.markup or (parent and parent.markup)
        is_exempt = self.markup or self.problem or not parent
        self.refuses = state.refuses + (() if is_exempt else machine.refuses)
        self.refuses_text = "text" in self.refuses and not self.is_collecting
        self.meaning: object = (
            type(state),
            self.refuses,
            self.scope,
            self.is_collecting,
            bool(self.markup),
        )
        # The machine has short ways for an element that needs nothing, or just stores a text.
        is_special = self.problem or self.markup or (parent and parent.state.unit)
        self.is_plain_text = type(state) is Text and not (
            is_special or is_inside or self.is_nil
        )
        acts = type(state).start is not State.start or type(state).end is not State.end
        self.has_actions = bool(acts or is_special) and not self.is_plain_text

    def resolve(self, parent: Self) -> State | Problem:
        self.scope = parent.scope.declare(self.specials)
        self.name = self.scope.element(self.raw)
        state = self.machine.child(parent.state, self.name) or self.unlisted(parent)
        if isinstance(state, Refused):
            from difflib import get_close_matches

            reason = f"no column takes the element {self.raw}; {HOW_TO_TAKE}"
            listed = map(local_name, self.machine.children(parent.state))
            if (near := get_close_matches(self.raw, listed, 1)) and near[0] != self.raw:
                reason += f", or is it meant to be {near[0]}?"
            return Problem(reason, "widen")
        xsi = special_values(self.specials, self.scope)
        self.is_nil = xsi.get(XSI_NIL) in ("true", "1")
        if isinstance(state, Problem) or not (written := xsi.get(XSI_TYPE)):
            return state
        self.type_name = written.rpartition(":")[2]
        with suppress(NamespaceError):
            self.type_name = self.scope.element(written)
        refuses = state.refuses + (
            () if parent.markup or state.markup else self.machine.refuses
        )
        if "type" in refuses and self.type_name != state.declared_type:
            reason = f'no column takes xsi:type="{written}"; add META="type"'
            return Problem(reason, "widen")
        return state.of_type(self.type_name) or state

    def unlisted(self, parent: Self) -> State | Problem:
        """What becomes of a name that its parent's state has no case for."""
        machine, state = self.machine, parent.state
        if not parent.parent:
            wanted = " or ".join(map(shown_name, machine.children(state)))
            reason = f"the root element is {shown_name(self.name)}, not {wanted}"
            return Problem(reason, "widen", is_fatal=True)
        namesakes = (qualified(uri, local_name(self.name)) for uri in machine.prefixes)
        taken = (
            n
            for n in namesakes
            if not isinstance(machine.child(state, n) or Skipped(), Skipped)
        )
        otherwise = Refused() if "elements" in parent.refuses else Skipped()
        return wrong_namespace(self.name, taken) or otherwise

    def child(self, raw: str, specials: Specials = frozenset()) -> Self:
        key = self.meaning, raw, specials
        if not (child := self.known.get(key)):
            child = type(self)(self.machine, self.caches, self, raw, specials)
            size = ELEMENT_SIZE + len(raw) + len(child.name)
            self.caches.keep(
                self.known, key, child, size + self.scope.size_with(specials)
            )
        if not (specials or raw in self.children):
            self.caches.keep(self.children, raw, child, len(raw))
        return child

    def having(self, attributes: Mapping[str, str]) -> Self:
        """The same element, once its declarations and xsi attributes are known."""
        assert self.parent
        specials = self.parent.scope.specials_of(attributes)
        return self.parent.child(self.raw, specials) if specials else self

    def attribute(self, raw: str) -> ResolvedAttribute:
        if not (found := self.attributes.get(raw)):
            try:
                found = self.resolve_attribute(self.scope.attribute(raw), raw)
            except NamespaceError as error:
                found = ResolvedAttribute(
                    raw, "", Problem(f"malformed XML: {error}", is_fatal=True)
                )
            self.caches.keep(self.attributes, raw, found, len(raw) + len(found.name))
            if found.name == raw and not (
                found.problem or self.state.other_attributes or declares_namespace(raw)
            ):
                self.caches.keep(self.plain_attributes, raw, None, 0)
        return found

    def resolve_attribute(self, name: str, raw: str) -> ResolvedAttribute:
        state, namespace = self.state, namespace_of(name)
        if name in state.attributes:
            return ResolvedAttribute(name, name)
        if (
            declares_namespace(raw)
            or name in state.skipped_attributes
            or name in XSI_ATTRIBUTES
        ):
            return ResolvedAttribute(name)
        if namespace != XSI and qualified("*", local_name(name)) in state.attributes:
            return ResolvedAttribute(name, local_name(name))
        if state.other_attributes and state.other_attributes.takes(name):
            return ResolvedAttribute(name)
        if "attributes" in self.refuses:
            reason = f"no column takes the attribute {raw}; {HOW_TO_TAKE}"
            return ResolvedAttribute(name, "", Problem(reason, "widen"))
        mapped = () if namespace in (XML, XSI) else state.attributes
        return ResolvedAttribute(name, "", wrong_namespace(name, mapped))
