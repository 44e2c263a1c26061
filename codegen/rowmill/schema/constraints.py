"""Reads identity constraints and assertions, the parts of an XSD that hold XPath."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element as Node

from lxml import etree

from ..diagnostics import Place
from ..runtime.names import XML, local_name, qualified
from .names import XS

IDENTITY_TAGS = ("key", "keyref", "unique")
ASSERTION_TAGS = ("assert", "assertion")


@dataclass(frozen=True)
class WrittenXPath:
    """An expression as the schema has it."""

    text: str
    namespaces: tuple[tuple[str, str], ...]  # the prefix "" is for names of elements
    place: Place = field(compare=False)


@dataclass(eq=False)
class IdentityConstraint:
    """An xs:key, xs:unique or xs:keyref, or XSD 1.1's reference to one."""

    kind: str
    name: str
    place: Place
    selector: WrittenXPath | None
    fields: tuple[WrittenXPath, ...]
    refer: str  # of a keyref, the name of its key
    is_reference: bool  # to the constraint of this name
    # All that its schema defines, by name.
    defined: Mapping[str, IdentityConstraint] = field(repr=False)


class ConstrainedNode(Node):
    """A node of an XSD. Its constraints are no children, so xmlschema never sees them."""

    identities: tuple[IdentityConstraint, ...] = ()
    asserts: tuple[WrittenXPath, ...] = ()  # about an element
    assertions: tuple[WrittenXPath, ...] = ()  # about a value


def identities_of(node: Node) -> tuple[IdentityConstraint, ...]:
    return getattr(node, "identities", ())


def assertions_of(restriction: Node) -> tuple[WrittenXPath, ...]:
    return getattr(restriction, "assertions", ())


def asserts_of(complex_type: Node) -> tuple[WrittenXPath, ...]:
    """Those in the definition itself, and in its extension or restriction."""
    nodes = [complex_type, *(inner for child in complex_type for inner in child)]
    return tuple(each for node in nodes for each in getattr(node, "asserts", ()))


class ConstraintReader:
    """Reads the constraints of one schema, in whichever of its files they stand."""

    def __init__(self) -> None:
        self.defined: dict[str, IdentityConstraint] = {}

    def add(
        self, node: ConstrainedNode, source: etree._Element, place: Place, adopted: str
    ) -> None:
        """`adopted` is the namespace of a file that declares none, or else empty."""
        tag = local_name(source.tag)
        if tag == "assert":
            node.asserts += (_xpath(source, "test", place, adopted),)
        elif tag == "assertion":
            node.assertions += (_xpath(source, "test", place, adopted),)
        else:
            node.identities += (self._identity(source, place, adopted),)

    def _identity(
        self, source: etree._Element, place: Place, adopted: str
    ) -> IdentityConstraint:
        def paths(tag: str) -> tuple[WrittenXPath, ...]:
            children = source.iterchildren(qualified(XS, tag))
            return tuple(_xpath(each, "xpath", place, adopted) for each in children)

        def named_by(attribute: str) -> str:
            prefix, _, local = source.get(attribute, "").strip().rpartition(":")
            namespace = source.nsmap.get(prefix or None) or adopted
            return local and qualified(namespace, local)

        own = qualified(_target(source, adopted), source.get("name", "").strip())
        constraint = IdentityConstraint(
            local_name(source.tag),
            named_by("ref") or own,
            place,
            next(iter(paths("selector")), None),
            paths("field"),
            named_by("refer"),
            "ref" in source.attrib,
            self.defined,
        )
        if not constraint.is_reference:
            self.defined.setdefault(constraint.name, constraint)
        return constraint


def _target(source: etree._Element, adopted: str) -> str:
    return adopted or source.getroottree().getroot().get("targetNamespace", "").strip()


def _xpath(
    source: etree._Element, attribute: str, place: Place, adopted: str
) -> WrittenXPath:
    inherited = source.getroottree().getroot().get("xpathDefaultNamespace", "")
    default = source.get("xpathDefaultNamespace", inherited).strip()
    keywords = {
        "##local": "",
        "##targetNamespace": _target(source, adopted),
        "##defaultNamespace": source.nsmap.get(None) or adopted,
    }
    namespaces = {prefix: uri for prefix, uri in source.nsmap.items() if prefix}
    namespaces |= {"xml": XML, "": keywords.get(default, default)}
    text = source.get(attribute, "").strip()
    return WrittenXPath(text, tuple(sorted(namespaces.items())), place)
