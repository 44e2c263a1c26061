"""The value of an xml column, checked before it becomes part of a document."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from xml.parsers import expat

from ..conversion.values import XML_SPACE
from ..names import qualified
from ..strict.content_states import ContentState, LazyDfa
from ..strict.facets import either
from ..strict.rules import AnyName, Declared
from ..strict.validation import Validator
from ..strict.validators import UNCHECKED, CompiledRules, ElementValidator, term_for
from ..xml.canonical import Canonical
from ..xml.scopes import Scope
from .cells import Cells
from .declarations import term_in
from .value_checks import TextChecker
from .write_plan import ElementTemplate, ValueTemplate


class Fragment(NamedTuple):
    """One element as XML (`markup`), with its name, all its text and its attributes."""

    name: str
    markup: str
    text: str
    attributes: dict[str, str]


def checked_fragment(
    markup: str, names: Sequence[str], parent: ElementValidator, checker: TextChecker
) -> Fragment:
    """Raises ValueError unless it has one of `names`, and is valid within `parent`."""
    resolver = checker.resolver
    fragment = parsed_fragment(markup, resolver.encoding, resolver.default_namespace)
    if names and fragment.name not in names:
        raise ValueError(f"it holds {fragment.name}; expected {either(names)}")
    if parent is resolver.document:
        resolver.is_fully_checked = False
    elif resolver.write_plan.rules:
        term = term_in(parent, fragment.name)
        if fault := first_fault(checker.ids, [fragment.markup], term):
            raise ValueError(fault)
    return fragment


def check_agreement(fragment: Fragment, template: ElementTemplate, row: Cells) -> None:
    """Other columns of the row that map the same text or attribute must agree with it."""
    held = [(s, fragment.attributes.get(n)) for n, s in template.attributes.items()]
    for source, text in [*held, (template.text or ValueTemplate(), fragment.text)]:
        if text is None or not source.conversion.is_text or source.conversion.steps:
            continue
        for column in source.columns:
            [given] = row[column]
            if given is not None and given.split() != text.split():
                reason = f"it differs from the XML in {template.markup}"
                raise row.fault(0, column, f"{reason}; make one of them null")


def parsed_fragment(markup: str, encoding: str, default_namespace: str) -> Fragment:
    """It gains `xmlns=""` where the document's default namespace would change it."""
    markup = markup.strip(XML_SPACE)
    opening = re.match(r"<[^\s/>!?]+", markup)
    if not opening:
        raise ValueError(f"{markup!r:.60} is not one XML element")
    starts: list[tuple[str, dict[str, str]]] = []
    texts: list[str] = []
    declared: list[tuple[int, str | None]] = []  # (element's index, prefix)
    parser = expat.ParserCreate(namespace_separator="\1")
    parser.StartElementHandler = lambda *start: starts.append(start)
    parser.CharacterDataHandler = texts.append
    parser.StartNamespaceDeclHandler = lambda prefix, _: declared.append(
        (len(starts), prefix)
    )
    try:
        parser.Parse(markup, True)
    except expat.ExpatError as error:
        raise ValueError(f"{markup!r:.60} is not one XML element: {error}") from None
    if not survives(markup, encoding):
        raise ValueError(f"{encoding} cannot spell a name or CDATA in {markup!r:.60}")
    if default_namespace and (0, None) not in declared:
        markup = f'{opening[0]} xmlns=""{markup[opening.end():]}'
    name, attributes = starts[0]
    attributes = {expanded_name(key): value for key, value in attributes.items()}
    return Fragment(expanded_name(name), markup, "".join(texts), attributes)


def expanded_name(name: str) -> str:
    namespace, _, local = name.rpartition("\1")
    return qualified(namespace, local)


def survives(markup: str, encoding: str) -> bool:
    """Whether the encoding can spell it: a reference cannot stand in a name or CDATA."""
    written = markup.encode(encoding, "xmlcharrefreplace").decode(encoding)
    if written == markup:
        return True
    try:
        return Canonical()(f"<_>{written}") == Canonical()(f"<_>{markup}")
    except expat.ExpatError:
        return False


def first_fault(
    validator: Validator,
    pieces: Iterable[str | bytes],
    term: Declared | AnyName | None = None,
) -> str:
    """Validate a document, or one element that `term` declares. Returns "" if valid."""
    path: list[str] = []

    def raise_if(fault: str) -> None:
        if fault:
            raise ValueError(f"/{'/'.join(path)}: {fault}")

    def start(name: str, attributes: dict[str, str]) -> None:
        path.append(name)
        raise_if(validator.start(name, attributes))

    def end(name: str) -> None:
        raise_if(validator.end())
        path.pop()

    if term:
        parent = validator.element = StandInParent(validator.compiled, term)
        validator.state = parent.start
        validator.ancestors = [(parent, parent.start)]
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: raise_if(validator.text(text))
    try:
        for piece in pieces:
            parser.Parse(piece)
        parser.Parse(b"", True)
    except ValueError as error:
        return str(error)
    return ""


class StandInParent(ElementValidator):
    """Stands for the parent of an element whose declaration is known."""

    def __init__(self, rules: CompiledRules, term: Declared | AnyName) -> None:
        super().__init__(rules, UNCHECKED, "", Scope(), frozenset())
        self.term = term
        self.start = LazyDfa({}, term_for).start  # empty, so `step` decides

    def step(self, state: ContentState, name: str) -> tuple[ContentState, Any]:
        return state, self.term
