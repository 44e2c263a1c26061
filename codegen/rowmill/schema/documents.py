"""Reads an XSD or a WSDL, and all that it includes and imports, as plain element trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import Element as Node

from lxml import etree

from ..diagnostics import Place, Report
from ..runtime.names import XML, XSI, local_name, qualified
from .constraints import (
    ASSERTION_TAGS,
    IDENTITY_TAGS,
    ConstrainedNode,
    ConstraintReader,
)
from .documentation import documentation_of
from .grammar import LINKS, fault_of
from .locations import SchemaFinder, exact_file, file_name
from .model import ScopedValue
from .names import XS
from .wsdl import embedded_schemas, is_wsdl, wsdl_links

_VERSIONING = "http://www.w3.org/2007/XMLSchema-versioning"
_BUILT_IN = (XS, XSI, XML, _VERSIONING)
_REFERENCES = ("type", "base", "ref", "itemType", "memberTypes", "substitutionGroup")
_UNCHECKED = {"alternative": "type alternatives"}  # what validation leaves out


def tag_of(node: Node) -> str:
    return local_name(node.tag)


@dataclass(frozen=True)
class Link:
    """An include, import, redefine or override."""

    location: str
    namespace: str
    imports: bool
    referrer: Path
    place: Place

    @property
    def wanted(self) -> str:
        """What to supply if it leads nowhere."""
        what = file_name(self.location) or f"the XSD of namespace {self.namespace}"
        origin = f" ({self.location})" if self.location not in ("", what) else ""
        return what + origin


@dataclass
class Documents:
    """The XSD files of one schema, as element trees without their annotations.

    Every reference in them is `{namespace}local`, also in a file that takes on the
    namespace of the file that includes it.
    """

    roots: list[Node] = field(default_factory=list)  # the main document's first
    files: dict[Path, None] = field(default_factory=dict)
    lines: dict[Node, tuple[str, int]] = field(default_factory=dict)
    missing: list[Link] = field(default_factory=list)
    faults: dict[Node, tuple[str, Place]] = field(default_factory=dict)  # in children
    unchecked: dict[str, Place] = field(default_factory=dict)  # the first of each kind
    annotated: dict[Node, etree._Element] = field(default_factory=dict)  # as parsed

    def documentation(self, *nodes: Node) -> str:
        """The documentation of the first node that has any."""
        sources = (self.annotated[node] for node in nodes if node in self.annotated)
        return next(filter(None, map(documentation_of, sources)), "")

    def place(self, node: Node) -> Place | None:
        return Place(*self.lines[node]) if node in self.lines else None


def read_documents(path: Path, schema_dirs: Sequence[Path]) -> Documents:
    loader = _Loader()
    finder = SchemaFinder(path, schema_dirs)
    loader.load(path, "")
    # Stand-ins come last: another document may give the namespace's true location.
    while loader.unresolved:
        link = loader.unresolved.pop(0)
        if link.imports and link.namespace in loader.namespaces:
            continue
        found = finder.by_name(link.location, link.namespace, link.referrer)
        if link.imports and link.namespace and not found:
            found = finder.by_namespace(link.namespace, link.referrer)
        for file in found:
            loader.load(file, "" if link.imports else link.namespace)
        if not found:
            loader.documents.missing.append(link)
    if not loader.documents.roots:
        wanted = "".join(f"; {link.wanted}" for link in loader.documents.missing[:1])
        message = f"this WSDL has no schema{wanted and wanted + ' is missing'}"
        hint = "save the files that it imports beside it, or give the XSD itself"
        Report().give_up("schema-not-xsd", message, Place(str(path)), hint)
    return loader.documents


class _Loader:
    """Follows the links that name a local file, and keeps the others in `unresolved`."""

    def __init__(self) -> None:
        self.documents = Documents()
        self.namespaces: set[str] = set()
        self.unresolved: list[Link] = []
        self._constraints = ConstraintReader()
        self._parsed: dict[Path, etree._Element] = {}
        self._loaded: set[tuple[etree._Element, str]] = set()

    def load(self, path: Path, adopted_namespace: str) -> None:
        pending = [(path, adopted_namespace)]
        while pending:
            followed = []
            for link in self._load_one(*pending.pop()):
                if file := exact_file(link.location, link.referrer):
                    followed.append((file, "" if link.imports else link.namespace))
                else:
                    self.unresolved.append(link)
            pending += reversed(followed)

    def _load_one(self, path: Path, adopted_namespace: str) -> list[Link]:
        real = path.resolve()
        if real not in self._parsed:
            self._parsed[real] = _parse(path)
            self.documents.files[path] = None
        source = self._parsed[real]
        if is_wsdl(source):
            return self._load_wsdl(source, path)
        return self._load_schema(source, path, adopted_namespace)

    def _load_wsdl(self, source: etree._Element, path: Path) -> list[Link]:
        if (source, "") in self._loaded:
            return []
        self._loaded.add((source, ""))
        links = []
        for link, location in wsdl_links(source):
            place = Place(str(path), _line(link))
            links.append(Link(location, link.get("namespace", ""), True, path, place))
        for schema in embedded_schemas(source):
            links += self._load_schema(schema, path, "")
        return links

    def _load_schema(
        self, source: etree._Element, path: Path, adopted_namespace: str
    ) -> list[Link]:
        declared = source.get("targetNamespace", "").strip()
        namespace = declared or adopted_namespace
        if (source, namespace) in self._loaded:
            return []
        if namespace in _BUILT_IN:
            message = f"{namespace} is built in"
            Report().give_up("schema-not-xsd", message, Place(str(path)))
        self._loaded.add((source, namespace))
        self.namespaces.add(namespace)

        root = self._copy(source, str(path), "" if declared else namespace)
        root.attrib.pop("targetNamespace", None)
        if namespace:
            root.set("targetNamespace", namespace)
        self.documents.roots.append(root)

        links = []
        for node in root:
            if tag_of(node) in LINKS:
                imports = tag_of(node) == "import"
                target = node.get("namespace", "") if imports else namespace
                place = Place(*self.documents.lines[node])
                location = node.get("schemaLocation", "")
                links.append(Link(location, target, imports, path, place))
        return [link for link in links if link.namespace not in _BUILT_IN]

    def _copy(self, source: etree._Element, file: str, adopted_namespace: str) -> Node:
        node = ConstrainedNode(source.tag)
        for name, value in source.items():
            name, value = str(name), str(value)
            if name in (*_REFERENCES, "defaultAttributes"):
                value = " ".join(
                    _expand(reference, source, adopted_namespace)
                    for reference in value.split()
                )
            elif name in ("default", "fixed", "value"):
                value = ScopedValue(value)
                value.namespaces = lambda: source.nsmap
            elif name == "notQName":
                names = (n for n in value.split() if not n.startswith("##"))
                value = " ".join(_expand(n, source, "") for n in names)
            else:
                value = value.strip()
            node.set(name, value)
        self.documents.lines[node] = file, _line(source)
        for child in source.iterchildren("*"):
            if not _applies(child):
                continue
            if local_name(child.tag) == "annotation":
                self.documents.annotated[node] = source
            elif local_name(child.tag) in (*IDENTITY_TAGS, *ASSERTION_TAGS):
                place = Place(file, _line(child))
                self._constraints.add(node, child, place, adopted_namespace)
            elif kind := _UNCHECKED.get(local_name(child.tag)):
                self.documents.unchecked.setdefault(kind, Place(file, _line(child)))
            elif fault := fault_of(child, source):
                place = Place(file, _line(child))
                self.documents.faults.setdefault(node, (fault, place))
            else:
                node.append(self._copy(child, file, adopted_namespace))
        if tag_of(node) == "simpleType" and node in self.documents.annotated:
            # xmlschema knows a simple type by its restriction, list or union.
            self.documents.annotated |= dict.fromkeys(node, source)
        return node


def _expand(reference: str, scope: etree._Element, adopted_namespace: str) -> str:
    """A reference with an undeclared prefix stays as it is, and so leads nowhere."""
    prefix, _, local = reference.rpartition(":")
    if not prefix:
        return qualified(scope.nsmap.get(None) or adopted_namespace, local)
    namespace = XML if prefix == "xml" else scope.nsmap.get(prefix)
    return qualified(namespace, local) if namespace else reference


def _line(source: etree._Element) -> int:
    return cast(int, source.sourceline)


def _applies(source: etree._Element) -> bool:
    """Of the parts written for different versions of XSD, those for 1.1."""
    oldest = source.get(f"{{{_VERSIONING}}}minVersion", "1.1")
    return oldest <= "1.1" < source.get(f"{{{_VERSIONING}}}maxVersion", "2")


def _parse(path: Path) -> etree._Element:
    file = str(path)
    try:
        root = etree.fromstring(path.read_bytes(), etree.XMLParser())
    except OSError as error:
        message = f"cannot read the schema: {error.strerror}"
        Report().give_up("schema-unreadable", message, Place(file))
    except etree.XMLSyntaxError as error:
        message = f"the schema is not well-formed XML: {error.msg}"
        Report().give_up("schema-malformed", message, Place(file, error.lineno or 0))
    if root.tag != qualified(XS, "schema") and not is_wsdl(root):
        Report().give_up(
            "schema-not-xsd",
            f"this is not an XSD: its root is {root.tag}, not {{{XS}}}schema",
            Place(file, _line(root)),
            "if it is a sample document, `rowmill infer` makes an XSD from it",
        )
    return root
