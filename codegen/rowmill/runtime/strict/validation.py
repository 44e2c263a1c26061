"""A document's events against the rules. Each gives the reason that it is wrong, or ""."""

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


class Validator:
    """After a fault it goes on, and passes over an element that it cannot place."""

    def __init__(self, book: CompiledRules) -> None:
        self.book = book
        self.reset()

    def reset(self) -> None:
        self.subject = self.book.document
        self.progress = self.subject.start
        self.above: list[tuple[ElementValidator, ContentState]] = []
        self.parts: list[str] = []  # of the open element's value
        self.attribute = ""  # that the last fault of a start tag is about
        self.ids: set[str] = set()
        self.references: dict[str, None] = {}  # to IDs that have not come yet

    def start(self, raw: str, attributes: Mapping[str, str]) -> str:
        """Names are as written, and xmlns declarations are among the attributes."""
        parent, progress, specials, fault = self.subject, self.progress, NO_SPECIALS, ""
        if attributes and any(map(is_special, attributes)):
            specials = parent.scope.specials_of(attributes)
        try:
            tag = parent.tag(raw, specials)
            move = progress.moves.get(tag.name) or parent.step(progress, tag.name)
            progress, term = move
            subject = tag.subjects.get(term) or parent.child(tag, term)
        except ValueError as error:
            fault, scope = str(error), parent.scope
            subject = self.book.subject(UNCHECKED, "", scope, NO_SPECIALS)
        self.above.append((parent, progress))
        self.subject, self.progress, self.attribute = subject, subject.start, ""
        if fault or subject.fault or not (attributes or subject.required):
            return fault or subject.fault
        return self.check_attributes(attributes)

    def check_attributes(self, attributes: Mapping[str, str]) -> str:
        subject = self.subject
        for self.attribute, text in attributes.items():
            try:
                demand = subject.demand(self.attribute)
            except ValueError as error:
                return str(error)
            if demand and (fault := self.check(demand, text)):
                return f"in the attribute {self.attribute}, {fault}"
        self.attribute = ""
        if all(map(attributes.__contains__, subject.required)):
            return ""
        for name in subject.missing(attributes):
            shown = shown_name(name) if namespace_of(name) else name
            return f"the required attribute {shown} is missing"
        return ""

    def check(self, demand: ValueValidator, text: str) -> str:
        if demand.is_idle:
            return ""
        try:
            value = demand.value(text, self.subject.scope)
        except ValueError as error:
            return str(error)
        return self.note(identities_in(value)) if demand.check.has_identities else ""

    def note(self, names: Iterable[str]) -> str:
        """IDs, and references to them."""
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

    def could_note(self, names: list[str]) -> bool:
        """Whether those of whole children would be no fault; of a root, that is all."""
        ids = [name for name in names if isinstance(name, Identifier)]
        are_new = len(distinct := set(ids)) == len(ids) and self.ids.isdisjoint(ids)
        return are_new and bool(self.above or distinct.issuperset(names))

    def pass_over(self, progress: ContentState, names: list[str]) -> None:
        """Children that were found valid elsewhere."""
        if self.above:
            self.progress = progress
            self.note(names)

    def text(self, data: str) -> str:
        subject = self.subject
        if subject.text:
            self.parts.append(data)
        elif subject.filler is not None and data.strip(subject.filler):
            text = data.lstrip(XML_SPACE) or data[:1]
            shown = text.partition(">")[0].rstrip(XML_SPACE)[:40] or text[:1]
            wanted = "to hold only elements" if subject.filler else "to be empty"
            why = ", which is xsi:nil," if subject.is_nil else ""
            own = local_name(subject.name)
            return f"the text {shown!r} is not allowed; expected {own}{why} {wanted}"
        return ""

    def end(self) -> str:
        subject, fault = self.subject, ""
        if subject.text:
            fault = self.check(subject.text, "".join(self.parts))
            self.parts.clear()
        elif not self.progress.is_complete:
            fault = subject.unexpected(self.progress, "")
        self.subject, self.progress = self.above.pop()
        return fault if self.above else self.end_document(fault)

    def end_document(self, fault: str) -> str:
        for name in self.references:
            fault = fault or f"no element has the ID {name!r:.80}, which is referred to"
        self.ids, self.references = set(), {}
        return fault
