"""Validates a document one parser event at a time."""

from collections.abc import Iterable, Mapping

from ..conversion.values import XML_SPACE
from ..names import local_name, namespace_of
from ..xml.elements import Specials, shown_name
from ..xml.scopes import is_special
from .content_states import ContentState
from .facets import identities_in
from .primitives import Identifier
from .validators import UNCHECKED, CompiledRules, ElementValidator, ValueValidator

NO_SPECIALS: Specials = frozenset()


def missing_id(name: str) -> str:
    return f"no element has the ID {name!r:.80}, which is referred to"


class Validator:
    """The state of validation within one document.

    `start`, `text` and `end` each return the reason that the event is invalid, or "".
    `element` validates the open element, `state` is where its children have led, and
    `ancestors` has the same pair for each element around it. After a violation it goes
    on, without checking the content of an element that was not allowed. A subclass can
    go further, through `refuse_child`, `refuse_attribute` and `missing`.
    """

    def __init__(self, compiled: CompiledRules) -> None:
        self.compiled = compiled
        self.reset()

    def reset(self) -> None:
        self.element = self.compiled.document
        self.state = self.element.start
        self.ancestors: list[tuple[ElementValidator, ContentState]] = []
        self.parts: list[str] = []  # of the open element's value
        self.attribute = ""  # that the last fault of a start tag is about
        self.ids: set[str] = set()
        self.references: dict[str, None] = {}  # to IDs that have not come yet

    def start(self, raw: str, attributes: Mapping[str, str]) -> str:
        """Names are as written, and xmlns declarations are among the attributes."""
        parent, state, specials, fault = self.element, self.state, NO_SPECIALS, ""
        if attributes and any(map(is_special, attributes)):
            specials = parent.scope.specials_of(attributes)
        try:
            tag = parent.tag(raw, specials)
            move = state.moves.get(tag.name) or parent.step(state, tag.name)
            state, term = move
            element = tag.validators.get(term) or parent.child(tag, term)
        except ValueError as error:
            fault, state, element = self.refuse_child(str(error), raw, specials)
        self.ancestors.append((parent, state))
        self.element, self.state, self.attribute = element, element.start, ""
        if fault or element.fault or not (attributes or element.required):
            return fault or element.fault
        return self.check_attributes(attributes)

    def refuse_child(
        self, reason: str, raw: str, specials: Specials
    ) -> tuple[str, ContentState, ElementValidator]:
        """The fault to return, the parent's next state, and the child's validator."""
        scope = self.element.scope
        child = self.compiled.element_validator(UNCHECKED, "", scope, NO_SPECIALS)
        return reason, self.state, child

    def refuse_attribute(self, reason: str, text: str, is_allowed: bool) -> str:
        """The fault to return, or "" to go on with the other attributes."""
        return reason

    def missing(self, attributes: Mapping[str, str]) -> list[str]:
        return self.element.missing(attributes)

    def check_attributes(self, attributes: Mapping[str, str]) -> str:
        element = self.element
        for self.attribute, text in attributes.items():
            try:
                value_validator = element.attribute_validator(self.attribute)
            except ValueError as error:
                if fault := self.refuse_attribute(str(error), text, False):
                    return fault
                continue
            if value_validator and (fault := self.check(value_validator, text)):
                reason = f"in the attribute {self.attribute}, {fault}"
                if fault := self.refuse_attribute(reason, text, True):
                    return fault
        self.attribute = ""
        if all(map(attributes.__contains__, element.required)):
            return ""
        for name in self.missing(attributes):
            shown = shown_name(name) if namespace_of(name) else name
            reason = f"the required attribute {shown} is missing"
            if fault := self.refuse_attribute(reason, "", False):
                return fault
        return ""

    def check(self, value_validator: ValueValidator, text: str) -> str:
        if value_validator.is_idle:
            return ""
        try:
            value = value_validator.value(text, self.element.scope)
        except ValueError as error:
            return str(error)
        return (
            self.record_ids(identities_in(value))
            if value_validator.check.has_identities
            else ""
        )

    def record_ids(self, names: Iterable[str]) -> str:
        """Record IDs and references to them. Returns the violation if an ID comes twice."""
        for name in names:
            if not isinstance(name, Identifier):
                if name not in self.ids:
                    self.references[name] = None
            elif name in self.ids:
                return f"the ID {name!r:.80} is used twice"
            else:
                self.ids.add(name)
                self.references.pop(name, None)
        return ""

    def could_record_ids(self, names: list[str]) -> bool:
        """Whether these IDs are all new and, for a whole document, its references resolve."""
        ids = [name for name in names if isinstance(name, Identifier)]
        are_new = len(distinct := set(ids)) == len(ids) and self.ids.isdisjoint(ids)
        return are_new and bool(self.ancestors or distinct.issuperset(names))

    def needs_each_event(self) -> bool:
        """Whether no lane may take the children that come next."""
        return False

    def is_watching(self, name: str) -> bool:
        """Whether a key or an assertion of an open element concerns such a child."""
        return False

    def pass_over(self, state: ContentState, names: list[str]) -> None:
        """Move past children that a lane has validated, and record their IDs."""
        if self.ancestors:
            self.state = state
            self.record_ids(names)

    def text(self, data: str) -> str:
        element = self.element
        if element.text:
            self.parts.append(data)
        elif element.filler is not None and data.strip(element.filler):
            text = data.lstrip(XML_SPACE) or data[:1]
            shown = text.partition(">")[0].rstrip(XML_SPACE)[:40] or text[:1]
            wanted = "to hold only elements" if element.filler else "to be empty"
            why = ", which is xsi:nil," if element.is_nil else ""
            own = local_name(element.name)
            return f"the text {shown!r} is not allowed; expected {own}{why} {wanted}"
        return ""

    def end(self) -> str:
        element, fault = self.element, ""
        if element.text:
            fault = self.check(element.text, "".join(self.parts))
            self.parts.clear()
        elif not self.state.is_complete:
            fault = element.unexpected(self.state, "")
        self.element, self.state = self.ancestors.pop()
        return fault if self.ancestors else self.end_document(fault)

    def end_document(self, fault: str) -> str:
        for name in self.references:
            fault = fault or missing_id(name)
        self.ids, self.references = set(), {}
        return fault
