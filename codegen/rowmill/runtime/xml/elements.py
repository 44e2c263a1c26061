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
from .caches import ELEMENT_SIZE, Caches
from .scopes import NamespaceError, Scope, declares_namespace
from .states import Refused, Skipped, State, StateMachine, Text

# A tag's namespace declarations, xsi:type and xsi:nil: they change what its element means.
Specials: TypeAlias = frozenset[tuple[str, str]]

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


def malformed(reason: object) -> Problem:
    return Problem(f"malformed XML: {reason}", is_fatal=True)


class ResolvedElement:
    """What an element's name means at one place: its full name, state, and any problem.

    It is worked out once for each spelling, parent state and namespace scope, and then only
    its caches change. Parents with an equal `meaning` share their resolved children, so a
    recursive schema needs finitely many. The one without a parent stands for the document.
    In `orders.xml`, all `line` elements share one, whose state is `AtLine`.
    """

    is_checked = False  # whether all of it is validated, even what no column takes

    def __init__(
        self,
        machine: StateMachine,
        caches: Caches,
        parent: Self | None = None,
        raw: str = "",
        specials: Specials = frozenset(),
    ) -> None:
        """`raw` is the name as the document spells it."""
        self.machine, self.caches, self.parent = machine, caches, parent
        self.raw, self.name, self.specials = raw, raw, specials
        self.is_nil, self.type_name = False, ""
        self.known: dict[object, Self] = parent.known if parent else {}
        self.children: dict[str, Self] = {}
        self.attributes: dict[str, ResolvedAttribute] = {}
        self.plain_attributes: set[str] = set()  # `start` reads them as written
        self.scope: Scope = parent.scope if parent else Scope()
        try:
            found = self.resolve(parent) if parent else machine.start
        except NamespaceError as error:
            found = malformed(error)
        self.problem = found if isinstance(found, Problem) else None
        state = self.state = Skipped() if isinstance(found, Problem) else found
        # Whether a column takes the text here, and who writes the tags if one takes those.
        is_inside = bool(parent and parent.is_collecting)
        self.is_collecting: bool = is_inside or state.keeps_text
        self.markup: Any = state.markup or (parent and parent.markup)
        is_exempt = self.markup or self.problem or not parent
        self.refuses = state.refuses + (() if is_exempt else machine.refuses)
        self.refuses_text = "text" in self.refuses and not self.is_collecting
        self.refuses_emptiness = "emptiness" in self.refuses
        self.group: int = parent.state.child_groups.get(self.name, 0) if parent else 0
        context = self.refuses, self.scope, self.is_collecting, bool(self.markup)
        self.meaning: object = type(state), context
        # The rest tells the machine which of its steps it can leave out.
        self.unit: Any = parent and parent.state.unit  # whose records it is a part of
        captures = state.other_attributes, self.markup
        self.captures: list[Any] = list(filter(None, captures))
        self.reads_text = self.is_collecting or self.refuses_text or self.is_checked
        self.switches_text = bool(parent and parent.reads_text != self.reads_text)
        self.is_inner_text = is_inside and state.keeps_text
        is_special = self.problem or self.captures or self.unit or self.is_nil
        is_special = is_special or self.group or self.refuses_emptiness
        self.is_plain_text = type(state) is Text and not (is_special or is_inside)
        acts = type(state).start is not State.start or type(state).end is not State.end
        self.has_actions = bool(acts or is_special) and not self.is_plain_text
        self.is_idle = not (self.has_actions or self.reads_text or self.switches_text)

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
        is_exempt = parent.markup or state.markup
        refuses = state.refuses + (() if is_exempt else self.machine.refuses)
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
        states = {name: machine.child(state, name) for name in namesakes}
        taken = (name for name, s in states.items() if s and not isinstance(s, Skipped))
        otherwise = Refused() if "elements" in parent.refuses else Skipped()
        return wrong_namespace(self.name, taken) or otherwise

    def child(self, raw: str, specials: Specials = frozenset()) -> Self:
        key = self.meaning, raw, specials
        if not (child := self.known.get(key)):
            child = type(self)(self.machine, self.caches, self, raw, specials)
            size = ELEMENT_SIZE + len(raw) + len(child.name)
            size += self.scope.size_with(specials)
            self.caches.keep(self.known, key, child, size)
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
                found = ResolvedAttribute(raw, "", malformed(error))
            self.caches.keep(self.attributes, raw, found, len(raw) + len(found.name))
            if found.name == raw and not (found.problem or declares_namespace(raw)):
                self.plain_attributes.add(raw)
        return found

    def resolve_attribute(self, name: str, raw: str) -> ResolvedAttribute:
        state, namespace = self.state, namespace_of(name)
        if name in state.attributes:
            return ResolvedAttribute(name, name)
        is_skipped = name in state.skipped_attributes or name in XSI_ATTRIBUTES
        if is_skipped or declares_namespace(raw):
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
