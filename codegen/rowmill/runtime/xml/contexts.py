"""States as a document spells them: with its prefixes, declarations and xsi attributes.

The machine and both lanes ask here what a name means, so they cannot disagree.
"""

from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from itertools import chain
from json.encoder import encode_basestring
from typing import NamedTuple, TypeVar

from ..errors import Remedy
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
from ..rows.layout import Layout, Slot
from ..states import DOCUMENT, REFUSE, SKIP, State
from .budgets import Allowance, Caches
from .canonical import open_wrapper
from .scopes import NamespaceError, Scope, declares_namespace, is_special

# The attributes of a tag that change what its element means, with their values.
Specials = frozenset[tuple[str, str]]
Choice = TypeVar("Choice")

# Roughly the bytes of a context, and of a dictionary's entry, without their names.
CONTEXT_SIZE = 2500
ENTRY_SIZE = 200
MOST_UNLISTED_ATTRIBUTES = 1000  # that one context remembers

HOW_TO_TAKE = "add a COLUMN for it (UNDECLARED, if the schema lacks it)"


class Problem(NamedTuple):
    reason: str
    is_fatal: bool = False  # for the document, not just for a record
    remedy: Remedy = ""


class StateLayout(Layout):
    def __init__(self, states: Mapping[str, State]) -> None:
        super().__init__()
        self.states = {SKIP: State(), **states}
        # Both leave room for all that the mapping itself names.
        names = sum(1 + len(state.attributes) for state in states.values())
        self.caches = Caches((1 << 24) + 4 * CONTEXT_SIZE * names)
        self.allowance = Allowance(60_000 + 2000 * names)
        for state in states.values():
            for opened in state.opens + ((state.unit.opens,) if state.unit else ()):
                self.opening(opened)
            self.positions.update(state.position)
            self.slots_of(chain(*state.attributes.values(), state.other_attributes))
            self.slots_of(chain(state.text, state.markup, state.constants))
            self.slots_of(chain(state.name, state.type_name, state.position))


def special_values(specials: Specials, scope: Scope) -> dict[str, str]:
    """By their whole names, and without the declarations."""
    return {
        scope.attribute(name): value.strip(" \t\r\n")
        for name, value in specials
        if not declares_namespace(name)
    }


def look_up(choices: Mapping[str, Choice], name: str) -> Choice | None:
    for key in (name, qualified("*", local_name(name)), "*"):
        if key in choices:
            return choices[key]
    return None


def shown_name(name: str) -> str:
    namespace = namespace_of(name)
    where = f"namespace {namespace}" if namespace else "no namespace"
    return local_name(name) + ("" if namespace == "*" else f" (in {where})")


class ResolvedElement:
    """One element name, as written, in one state of its parent and one namespace scope."""

    is_checked = False  # whether a lane must capture all of it, to validate it
    is_leaf = False  # whether validation lets it have no children

    def __init__(
        self,
        layout: StateLayout,
        parent: "ResolvedElement | None" = None,
        raw: str = "",
        specials: Specials = frozenset(),
    ) -> None:
        self.layout = layout
        self.parent = parent
        self.raw = self.name = raw
        self.specials = specials
        # Shared by a whole tree of contexts, which stays finite under recursion.
        self.known: dict[object, ResolvedElement] = parent.known if parent else {}
        self.children: dict[str, ResolvedElement] = {}
        self.attributes: dict[str, tuple[Slot, ...]] = {}  # those that need no thought
        self.gathering: dict[str, list[tuple[Slot, str]]] = {}
        self.scope: Scope = parent.scope if parent else Scope()
        self.problem: Problem | None = None
        self.is_nil = False
        self.type_name = ""
        self.state_name = DOCUMENT
        if parent:
            try:
                self.state_name = self.resolve(parent)
            except NamespaceError as error:
                self.state_name = self.refuse(f"malformed XML: {error}", is_fatal=True)
        self.meaning: object = self.state_name, self.scope  # to its children
        state = self.state = layout.states[self.state_name]
        self.choices = layout.states.get(state.children_like, state).children
        self.opens = tuple(map(layout.opening, state.opens))
        self.unit = layout.opening(state.unit.opens) if state.unit else None
        self.text = layout.slots_of(state.text)
        self.markup = layout.slots_of(state.markup)
        self.position = layout.slots_of(state.position)
        self.keeps_text = bool(self.text or self.markup)
        self.refuses_text = "text" in state.refuses
        constants = dict(state.constants)
        constants |= dict.fromkeys(state.name, local_name(self.name))
        if self.type_name:
            constants |= dict.fromkeys(state.type_name, local_name(self.type_name))
        self.constants = [(layout.slot(f), text) for f, text in constants.items()]
        self.defaults = [
            (slot, text)
            for name, text in state.attribute_defaults.items()
            for slot in layout.slots_of(state.attributes[name])
        ]
        self.wrapper = open_wrapper(parent.scope) if parent and self.markup else ""

    def refuse(self, reason: str, is_fatal: bool = False, remedy: Remedy = "") -> str:
        self.problem = Problem(reason, is_fatal, remedy)
        return SKIP

    def resolve(self, parent: "ResolvedElement") -> str:
        self.scope = parent.scope.declare(self.specials)
        self.name = self.scope.element(self.raw)
        target = look_up(parent.choices, self.name) or self.unlisted(parent)
        if target == REFUSE:
            reason = f"no column takes the element {self.raw}; {HOW_TO_TAKE}"
            near = get_close_matches(self.raw, map(local_name, parent.choices), 1)
            if near and near[0] != self.raw:
                reason += f", or is it meant to be {near[0]}?"
            return self.refuse(reason, remedy="widen")
        xsi = special_values(self.specials, self.scope)
        self.is_nil = xsi.get(XSI_NIL) in ("true", "1")
        state = self.layout.states[target]
        if xsi.get(XSI_TYPE):
            self.type_name = local_name(xsi[XSI_TYPE].rpartition(":")[2])
            with suppress(NamespaceError):
                self.type_name = self.scope.element(xsi[XSI_TYPE])
            if "type" in state.refuses and self.type_name != state.plain_type:
                reason = f'no column takes xsi:type="{xsi[XSI_TYPE]}"; add META="type"'
                return self.refuse(reason, remedy="widen")
        return state.by_type.get(self.type_name, target)

    def unlisted(self, parent: "ResolvedElement") -> str:
        """The state of a name that its parent's state does not list."""
        if parent.state_name == DOCUMENT:
            wanted = " or ".join(map(shown_name, parent.choices))
            reason = f"the root element is {shown_name(self.name)}, not {wanted}"
            return self.refuse(reason, is_fatal=True, remedy="widen")
        if reason := wrong_namespace(self.name, parent.choices):
            return self.refuse(reason, remedy="widen")
        return REFUSE if "elements" in parent.state.refuses else SKIP

    def child(self, raw: str, specials: Specials = frozenset()) -> "ResolvedElement":
        key, caches = (self.meaning, raw, specials), self.layout.caches
        if not (child := self.known.get(key)):
            child = type(self)(self.layout, self, raw, specials)
            size = CONTEXT_SIZE + len(raw) + len(child.name) + len(child.wrapper)
            caches.keep(self.known, key, child, size + self.scope.size_with(specials))
        if not (specials or raw in self.children):
            caches.keep(self.children, raw, child, ENTRY_SIZE + len(raw))
        return child

    def rank_of(self, raw: str) -> int:
        """Where a child is likely to stand among the others."""
        return self.ranks.get(self.child(raw).name, 0)

    @cached_property
    def ranks(self) -> dict[str, int]:
        return {name: rank for rank, name in enumerate(self.choices)}

    def having(self, attributes: Mapping[str, str]) -> "ResolvedElement":
        """The same element, once its declarations and xsi attributes are known."""
        if not self.parent:
            return self
        if self.specials:
            attributes = {**dict(self.specials), **attributes}
        specials = self.parent.scope.specials_of(attributes)
        if specials == self.specials:
            return self
        return self.parent.child(self.raw, specials)

    def is_special(self, raw: str) -> bool:
        """Whether an attribute's value changes what this element means."""
        return is_special(raw) and bool(self.scope.specials_of({raw: ""}))

    def attribute(self, raw: str) -> tuple[Slot, ...] | Problem:
        """Where an attribute's value goes."""
        if declares_namespace(raw):
            return ()
        try:
            name = self.scope.attribute(raw)
        except NamespaceError as error:
            return Problem(f"malformed XML: {error}", is_fatal=True)
        state = self.state
        is_xsi = namespace_of(name) == XSI
        fields = (
            state.attributes.get(name) if is_xsi else look_up(state.attributes, name)
        )
        if fields is None and not self.takes_as_other(name):
            if name not in XSI_ATTRIBUTES and "attributes" in state.refuses:
                reason = f"no column takes the attribute {raw}; {HOW_TO_TAKE}"
                return Problem(reason, remedy="widen")
            reason = wrong_namespace(name, state.attributes)
            if reason and namespace_of(name) not in (XML, XSI):
                return Problem(reason, remedy="widen")
        slots = self.layout.slots_of(fields or ())
        is_plain = not (self.is_special(raw) or self.needs_whole_tag(raw))
        # The machine counts on an entry to stay, so these go only with their context.
        has_room = len(self.attributes) < MOST_UNLISTED_ATTRIBUTES
        is_kept = is_plain and (has_room or name in state.attributes)
        if is_kept and raw not in self.attributes:
            self.attributes[raw] = slots
            self.layout.caches.grow(ENTRY_SIZE + len(raw))
        return slots

    def may_have_twin(self, raw: str) -> bool:
        """Whether two prefixes could spell an attribute."""
        if declares_namespace(raw):
            return False
        name = self.scope.attribute(raw)
        return name != raw and self.scope.may_have_two_prefixes(namespace_of(name))

    def needs_whole_tag(self, raw: str) -> bool:
        """Whether an attribute is gathered with others, or may have a twin."""
        return not declares_namespace(raw) and (
            self.may_have_twin(raw)
            or bool(self.takes_as_other(self.scope.attribute(raw)))
        )

    def takes_as_other(self, name: str) -> list[str]:
        """The fields that gather this attribute among others."""
        if name in XSI_ATTRIBUTES:
            return []
        gathering = self.state.other_attributes.items()
        return [field for field, left_out in gathering if name not in left_out]

    def gathered(self, attributes: Mapping[str, str]) -> list[tuple[Slot, str]]:
        """For each field that gathers attributes, those here as a JSON object."""
        found: dict[Slot, list[str]] = {}
        for raw, value in attributes.items():
            for slot, key in self.gatherers(raw):
                found.setdefault(slot, []).append(f"{key}:{encode_basestring(value)}")
        return [(slot, f"{{{','.join(pairs)}}}") for slot, pairs in found.items()]

    def gatherers(self, raw: str) -> list[tuple[Slot, str]]:
        """Where an attribute is gathered, each with its name as a JSON string."""
        if (found := self.gathering.get(raw)) is None:
            name = "" if declares_namespace(raw) else self.scope.attribute(raw)
            fields = self.takes_as_other(name) if name else []
            key = encode_basestring(name)
            found = [(self.layout.slot(field), key) for field in fields]
            size = 2 * ENTRY_SIZE + len(raw) + len(key)
            self.layout.caches.keep(self.gathering, raw, found, size)
        return found


def wrong_namespace(name: str, mapped: Mapping[str, object]) -> str:
    for other, target in mapped.items():
        if local_name(other) == local_name(name) and target not in (SKIP, REFUSE, ()):
            return f"found {shown_name(name)}, but expected {shown_name(other)}"
    return ""
