"""Checks XSD 1.1's assertions, with elementpath's XPath and xmlschema's built-in types.

This is not part of the runtime, which has only the standard library. So the commands and
`rowmill.compile` check assertions, and a generated module does not.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple, cast
from xml.etree.ElementTree import Element as Node

from elementpath import (
    ElementPathError,
    TextNode,
    XPath2Parser,
    XPathContext,
    XPathToken,
)
from elementpath.datatypes import QName, UntypedAtomic
from elementpath.xpath_nodes import EtreeElementNode, TextAttributeNode

from ...diagnostics import Report
from ...runtime.conversion.value_types import invalid
from ...runtime.names import local_name, namespace_of
from ...runtime.patterns.matches import Miss
from ...runtime.patterns.stages import ChildPatterns
from ...runtime.strict.facets import ValueCheck
from ...runtime.strict.validators import ElementValidator, ValueValidator
from ...runtime.strict.watching import WatchedExtractor, WatchedValidator
from ...runtime.xml.scopes import Scope
from ...schema.built_ins import decoder_of
from ...schema.constraints import WrittenXPath

# An expression can fail in any of these ways, and its assertion is then false.
FAILURES = (ElementPathError, ArithmeticError, RecursionError, TypeError, ValueError)


class Assertion(NamedTuple):
    """An xs:assert or an xs:assertion."""

    test: str
    namespaces: tuple[tuple[str, str], ...] = ()

    def fault(self, value: list[Any], element: EtreeElementNode | None = None) -> str:
        """Why it does not hold, or "". `value` is its `$value`."""
        variables: Any = {"value": value[0] if len(value) == 1 else value}
        # A context must be made with an item, though a simple type's assertion has none.
        context: Any = XPathContext(
            element, item="", fragment=True, variables=variables
        )
        context.item = element
        expression, shown = parsed(self), f"{' '.join(self.test.split())!r:.200}"
        try:
            if expression.boolean_value(expression.select(context)):
                return ""
        except FAILURES as error:
            return f"the assertion {shown} cannot be evaluated: {error!s:.200}"
        return f"the assertion {shown} is false"

    def check_value(self, check: ValueCheck, text: str, scope: Scope | None) -> None:
        if fault := self.fault(typed_values(check, text, scope)):
            raise ValueError(f"for {text!r:.80}, {fault}")


@lru_cache(1 << 12)
def parsed(assertion: Assertion) -> XPathToken:
    """Raises one of FAILURES if the test is not XPath 2.0."""
    namespaces = dict(assertion.namespaces)
    default = namespaces.pop("", "")
    parser = XPath2Parser(namespaces, default_namespace=default, xsd_version="1.1")
    return parser.parse(assertion.test)


def assertions_from(
    written: Iterable[WrittenXPath], report: Report
) -> Iterator[Assertion]:
    """Each with only the prefixes that it uses. One that is not XPath gets a warning."""
    for xpath in written:
        used = tuple(
            (prefix, uri)
            for prefix, uri in xpath.namespaces
            if uri and (not prefix or f"{prefix}:" in xpath.text)
        )
        assertion = Assertion(xpath.text, used)
        try:
            parsed(assertion)
        except FAILURES as error:
            message = f"the assertion {xpath.text!r:.200} is not checked: {error}"
            report.warn("not-validated", message, xpath.place)
        else:
            yield assertion


def typed_values(check: ValueCheck, text: str, scope: Scope | None) -> list[Any]:
    """A valid text as the values that XPath computes with."""
    values = []
    for primitive, lexical, value in check.atoms(text, scope):
        if primitive == "QName":
            written = local_name(value) if scope is None else lexical
            values.append(QName(namespace_of(value), written))
            continue
        try:
            values.append(decoder_of(primitive)(lexical))
        except (ArithmeticError, ValueError):
            raise invalid(lexical, "within what an assertion can compare") from None
    return values


class TypedAttribute(TextAttributeNode):
    """A node whose type comes from the validator, which knows its declaration."""

    values: list[Any] | None = None  # None if it has no type

    @property
    def iter_typed_values(self) -> Iterator[Any]:
        return iter([UntypedAtomic(self.value)] if self.values is None else self.values)


class TypedElement(EtreeElementNode):
    """An element whose typed value and attributes come from the validator."""

    values: list[Any] | None = None
    typed_attributes: list[Any]

    @property
    def attributes(self) -> list[Any]:
        return self.typed_attributes

    @property
    def string_value(self) -> str:
        nodes = self.iter_descendants()
        return "".join(node.value for node in nodes if isinstance(node, TextNode))

    @property
    def compat_string_value(self) -> str:
        return self.string_value

    @property
    def iter_typed_values(self) -> Iterator[Any]:
        if self.values is None:
            return iter([UntypedAtomic(self.string_value)])
        return iter(self.values)


class AssertionWatcher:
    """Builds the tree of each element that has assertions, and tests it at its end."""

    def __init__(self, validator: WatchedValidator) -> None:
        self.validator = validator
        self.open: list[TypedElement] = []  # from the outermost that has assertions
        self.invalid_depth = 0  # the open nodes down to this one hold an invalid value
        self.positions = count(1)
        self.parts: list[str] = []  # of the text since the last tag

    def start(self, element: ElementValidator, attributes: Mapping[str, str]) -> None:
        if not (self.open or element.assertions):
            return
        parent = self.open[-1] if self.open else None
        if parent is not None:
            self.add_text(parent)
        nsmap: Any = dict(element.scope)
        node = TypedElement(Node(element.name), parent, next(self.positions), nsmap)
        self.open.append(node)
        node.typed_attributes = []
        try:
            self.add_attributes(node, element, attributes)
        except ValueError:  # which the validator reports
            self.invalid_depth = len(self.open)

    def add_attributes(
        self, node: TypedElement, element: ElementValidator, written: Mapping[str, str]
    ) -> None:
        def add(name: str, text: str, values: list[Any] | None) -> None:
            attribute = TypedAttribute(name, text, node, next(self.positions))
            attribute.values = values
            node.typed_attributes.append(attribute)
            cast(Node, node.value).set(name, text)

        for raw, text in written.items():
            if name := element.attribute_name(raw):
                own = element.attribute_validator(raw)
                add(name, text, values_of(own, text, element.scope) if own else None)
        for name in element.implied_attributes:
            if name not in node.value.attrib:
                use = element.structure.attributes[name]
                check, text = element.compiled.check(use.type), use.implied or ""
                add(name, text, typed_values(check, text, None))

    def text(self, data: str) -> None:
        if self.open:
            self.parts.append(data)

    def add_text(self, node: TypedElement) -> None:
        if text := "".join(self.parts):
            TextNode(text, node, next(self.positions))
        self.parts.clear()

    def end(self, element: ElementValidator, text: str, is_whole: bool) -> None:
        if not self.open:
            return
        node, depth = self.open[-1], len(self.open)
        if element.text and not text:
            self.parts.append(element.text.default or "")
        self.add_text(node)
        if element.is_nil:
            node.values = []
        elif element.text:
            try:
                node.values = values_of(element.text, text, element.scope)
            except ValueError:  # which the validator reports
                self.invalid_depth = depth
        elif element.filler:  # the space between its children is no text to XPath
            node.children[:] = [c for c in node.children if not isinstance(c, TextNode)]
        self.open.pop()
        if self.invalid_depth >= depth:
            self.invalid_depth = depth - 1
        elif is_whole:
            self.test(node, element.assertions)

    def test(self, node: TypedElement, assertions: tuple[Assertion, ...]) -> None:
        parent, node.parent = node.parent, None  # an assertion sees nothing around it
        for assertion in assertions:
            if fault := assertion.fault(node.values or [], node):
                self.validator.report(fault)
        node.parent = parent

    def looks_into(self, name: str) -> bool:
        return bool(self.open)

    def check_block(
        self, extractor: WatchedExtractor, run: ChildPatterns
    ) -> Callable[[], None]:
        """Trees are built from the machine's events, so the lane leaves them to it."""
        if self.open:
            raise Miss(0)
        for elements in extractor.occurrences.values():
            if elements.validator.assertions:
                raise elements.items.miss(elements.places[0])
        return lambda: None


def values_of(validator: ValueValidator, text: str, scope: Scope) -> list[Any]:
    """Raises ValueError if the text is invalid."""
    validator.value(text, scope)
    if not text and validator.default is not None:
        return typed_values(validator.check, validator.default, None)
    return typed_values(validator.check, text, scope)
