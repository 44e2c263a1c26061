"""Turns an XSD into the model. Only what is reached is built, here and in xmlschema."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element as Node

from xmlschema import SchemaLoader, XMLSchema11, XMLSchemaException
from xmlschema.validators import XsdAnyElement, XsdAtomicBuiltin, XsdGroup

from ..diagnostics import Diagnostic, Place, Report
from ..runtime.names import XML, namespace_of, qualified
from .components import (
    attribute_of,
    attribute_order,
    base_of,
    element_name,
    wildcard_of,
)
from .constraints import asserts_of, identities_of
from .definitions import Definitions, is_true, ways_in
from .documents import Documents, read_documents
from .model import (
    NO_CONTENT,
    Attribute,
    Element,
    Globals,
    Group,
    Particle,
    Schema,
    Type,
    Wildcard,
)
from .names import ANY_ATOMIC_TYPE, ANY_SIMPLE_TYPE, ANY_TYPE, XS, label_of
from .simple_types import simple_of

_TOP_TYPES = (ANY_TYPE, ANY_SIMPLE_TYPE, ANY_ATOMIC_TYPE)
_BUILT_IN_LISTS = ("}IDREFS", "}ENTITIES", "}NMTOKENS")
_MAX_WARNINGS = 5
_NOTHING = Wildcard(excluding=False)
# xmlschema counts on a schema being valid, and fails in many ways where it is not.
_FAILURES = (
    XMLSchemaException,
    AssertionError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)


def read_schema(
    path: Path, report: Report, schema_dirs: Sequence[Path] = (), version: int = 0
) -> Schema:
    """Defects are warnings; one that spoils a type is also left in `Type.defect`."""
    documents = read_documents(path, schema_dirs)
    try:
        maps = _global_maps(documents)
    except _FAILURES as error:
        message = f"the schema cannot be built: {error}"
        report.give_up("schema-malformed", message, Place(str(path)))
    return _ModelBuilder(documents, maps, report, version).schema()


class _NoLoader(SchemaLoader):
    """Keeps xmlschema from opening anything: it is handed every document."""

    def load_declared_schemas(self, schema: Any, other_sources: Any = None) -> None:
        schema.partial = True


def _global_maps(documents: Documents) -> Any:
    """xmlschema's global maps, which build each definition when it is looked up."""
    first, *others = documents.roots
    main = XMLSchema11(first, validation="skip", build=False, loader_class=_NoLoader)
    maps = main.maps
    schemas = [main] + [
        XMLSchema11(root, validation="skip", build=False, global_maps=maps)
        for root in others
    ]
    for schema in schemas:
        schema.imported_namespaces.extend(["", *maps.namespaces])
    maps.global_maps.load(schemas)
    for schema in schemas:
        schema.validation = "lax"  # any sooner, it would check the documents' grammar
        if isinstance(schema.default_attributes, str):
            group = maps.attribute_groups[schema.default_attributes]
            vars(schema)["default_attributes"] = group  # the lookup may have set it too
    return maps


class _ModelBuilder:
    """Makes each declaration's `Element` and each definition's `Type` once, on demand."""

    def __init__(
        self, documents: Documents, maps: Any, report: Report, version: int
    ) -> None:
        self._version = version
        self._documents = documents
        self._maps = maps
        self._report = report
        self._warnings = 0
        built_in = maps.parent.maps
        self._definitions = Definitions(
            documents,
            {
                "type": built_in.types,
                "element": built_in.elements,
                "attribute": built_in.attributes,
                "attributeGroup": built_in.attribute_groups,
            },
        )
        self._element_nodes = self._definitions.named("element")
        self._type_nodes = self._definitions.named("type")
        self._elements: dict[Node, Element] = {}
        self._types: dict[Any, Type] = {}
        self._groups: dict[int, Group] = {}
        self._substitutions: dict[str, Element | Group] = {}
        self._untyped = Type(label_of(ANY_TYPE), ANY_TYPE, untyped=True)

    def schema(self) -> Schema:
        self._warn(self._definitions.problems())
        elements = {name: self._global_element(name) for name in self._element_nodes}
        roots = {name: each for name, each in elements.items() if not each.abstract}
        named = Globals(
            elements,
            cache(self._global_attributes),
            self._global_type,
            self._subtype_names,
            self._documents.unchecked,
        )
        return Schema(roots, files=tuple(self._documents.files), named=named)

    def _warn(self, problems: Iterable[Diagnostic]) -> None:
        for problem in islice(problems, max(0, _MAX_WARNINGS + 1 - self._warnings)):
            if self._warnings < _MAX_WARNINGS:
                self._report.add(problem)
            else:
                self._report.warn("schema-defect", "the schema has further defects")
            self._warnings += 1

    # Elements

    def _global_element(self, name: str) -> Element:
        return self._element(name, self._element_nodes[name], None)

    def _element(self, name: str, node: Node, local: Any) -> Element:
        if node not in self._elements:
            self._elements[node] = Element(
                name,
                partial(self._type_of, name, node, local),
                nillable=is_true(node, "nillable"),
                default=node.get("default", node.get("fixed")),
                heads=self._heads(node),
                place=self._documents.place(node),
                is_fixed="fixed" in node.attrib,
                abstract=is_true(node, "abstract"),
                blocked=(
                    self._definitions.blocked(node)
                    if local is None
                    else ways_in(node.get("block", local.schema.block_default))
                ),
                find_documentation=partial(self._documents.documentation, node),
                identities=identities_of(node),
                version=self._version,
            )
        return self._elements[node]

    def _heads(self, node: Node) -> tuple[str, ...]:
        heads = node.get("substitutionGroup", "").split()
        for head in heads:  # grows as it goes
            if head in self._element_nodes:
                above = self._element_nodes[head].get("substitutionGroup", "").split()
                heads += [name for name in above if name not in heads]
        return tuple(heads)

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        members: dict[str, list[str]] = {}
        for name, node in self._element_nodes.items():
            for head in self._heads(node):
                if head != name:
                    members.setdefault(head, []).append(name)
        return members

    def _substitution(self, head: str) -> Element | Group:
        """The elements that may stand where a global element is referred to."""
        if head not in self._substitutions:
            node = self._element_nodes[head]
            is_open = "substitution" not in self._definitions.blocked(node)
            members = self._members.get(head, []) if is_open else []
            choices = tuple(
                Particle(self._global_element(name))
                for name in (head, *members)
                if not is_true(self._element_nodes[name], "abstract")
            )
            self._substitutions[head] = (
                Group("choice", choices, head)
                if members or not choices
                else self._global_element(head)
            )
        return self._substitutions[head]

    # Types

    def _type_of(self, name: str, node: Node, local: Any) -> Type:
        def build() -> Any:
            xsd = self._maps.elements[name] if local is None else local
            xsd.build()
            return xsd.type

        return self._checked_type(node, build)

    def _named_type(self, name: str) -> Type:
        node = self._type_nodes[name]
        return self._checked_type(node, lambda: self._maps.types[name], name)

    def _checked_type(
        self, node: Node, build: Callable[[], Any], name: str = ""
    ) -> Type:
        """Build a type. If its definition is broken, it has only a `defect`."""
        place = self._documents.place(node)
        try:
            if not (defect := self._definitions.defect(node)):
                return self._type(build())
        except _FAILURES as error:
            reason = getattr(error, "message", error)
            defect = f"the definition at {place} is not valid XSD: {reason}"
        return Type(label_of(name), name, defect=defect, place=place)

    def _type(self, xsd: Any) -> Type:
        if xsd.name == ANY_TYPE:
            return self._untyped
        if xsd not in self._types:
            self._types[xsd] = self._new_type(xsd)
            self._warn(self._faults(xsd))
        return self._types[xsd]

    def _new_type(self, xsd: Any) -> Type:
        model = Type(place=self._documents.place(xsd.elem))
        model.find_base = lambda: self._type(base_of(xsd))
        model.find_documentation = partial(self._documents.documentation, xsd.elem)
        if xsd.name:
            model.label, model.name = label_of(xsd.name), xsd.name
            model.find_derived = partial(self._derived, xsd.name)
        if xsd.is_simple():
            model.text = simple_of(xsd)
            return model

        model.is_complex, model.abstract = True, xsd.abstract
        model.find_part_documentation = partial(self._part_documentation, xsd)
        model.derivation = xsd.derivation or "restriction"
        model.blocked = ways_in(xsd.block or "")
        model.asserts = asserts_of(xsd.elem)
        declared = {
            name: xsd.attributes[name] for name in attribute_order(xsd.attributes)
        }
        model.attributes = {
            name: attribute_of(name, a)
            for name, a in declared.items()
            if name is not None and a.use != "prohibited"
        }
        if None in declared and (wildcard := wildcard_of(declared[None])) != _NOTHING:
            model.any_attribute = wildcard
        if isinstance(xsd.content, XsdGroup):
            model.mixed = xsd.mixed
            model.content = self._content(xsd)
            model.allows_space = len(xsd.content) > 0 and xsd.content.max_occurs != 0
            if xsd.open_content is not None and xsd.open_content.mode == "interleave":
                model.interleaved = wildcard_of(xsd.open_content.any_element)
        else:
            model.text = simple_of(xsd.content)
        return model

    def _part_documentation(self, xsd: Any) -> dict[str, str]:
        of = self._documents.documentation
        found = {
            f"@{name}": of(each.elem, (each.ref or each).elem, each.type.elem)
            for name, each in xsd.attributes.items()
            if name is not None
        }
        groups = [xsd.content] if isinstance(xsd.content, XsdGroup) else []
        for group in groups:  # grows as it goes
            for part in group if group.ref is None else group.ref:
                if not isinstance(part, XsdGroup):
                    if reference := part.elem.get("ref"):
                        found.setdefault(reference, of(part.elem))
                elif (inner := part if part.ref is None else part.ref) not in groups:
                    groups.append(inner)
        return found

    def _faults(self, xsd: Any) -> Iterator[Diagnostic]:
        """Yield warnings about a definition that is invalid but still clear in meaning."""
        facets = getattr(xsd, "facets", {}).values()
        for part in (xsd, *facets):
            for error in getattr(part, "errors", ()):
                place = self._documents.place(error.elem)
                if place and not self._definitions.defect(xsd.elem):
                    yield Diagnostic("warning", "schema-defect", error.message, place)

    @cached_property
    def _subtypes(self) -> dict[str, list[tuple[str, str]]]:
        """For each type, those derived from it directly, and how."""
        subtypes: dict[str, list[tuple[str, str]]] = {}
        for name, xsd in self._maps.parent.maps.types.items():
            if xsd.is_simple() and name not in _TOP_TYPES:
                base = getattr(xsd.base_type, "name", ANY_SIMPLE_TYPE)
                subtypes.setdefault(base, []).append((name, "restriction"))
        for name in self._type_nodes:
            if derivation := self._definitions.derivation(name):
                base, way = derivation
                subtypes.setdefault(base, []).append((name, way))
            elif self._type_nodes[name].tag == qualified(XS, "simpleType"):
                subtypes.setdefault(ANY_SIMPLE_TYPE, []).append((name, "restriction"))
        return subtypes

    def _derived(self, base: str) -> tuple[Type, ...]:
        nodes = self._type_nodes
        blocked = self._definitions.blocked(nodes[base]) if base in nodes else set()
        family = [base]
        for member in family:  # grows as it goes
            family += [
                name
                for name, way in self._subtypes.get(member, ())
                if way not in blocked and name != base
            ]
        return tuple(
            self._named_type(name)
            for name in family[1:]
            if name in nodes
            and nodes[name].tag == qualified(XS, "complexType")
            and not is_true(nodes[name], "abstract")
        )

    # What documents can name

    @cached_property
    def _type_names(self) -> dict[str, None]:
        """xmlschema also has the types that XSD's own schema defines for itself."""
        built_in = [
            name
            for name, xsd in self._maps.parent.maps.types.items()
            if isinstance(xsd, XsdAtomicBuiltin) or name.endswith(_BUILT_IN_LISTS)
        ]
        return dict.fromkeys([*_TOP_TYPES, *built_in, *self._type_nodes])

    def _global_type(self, name: str) -> Type | None:
        if name in self._type_nodes:
            return self._named_type(name)
        return self._type(self._maps.types[name]) if name in self._type_names else None

    def _subtype_names(self, base: str) -> list[str]:
        if base in _TOP_TYPES:
            return list(self._type_names)
        return [name for name, _ in self._subtypes.get(base, ())]

    def _global_attributes(self) -> dict[str, Attribute]:
        nodes = self._definitions.named("attribute")
        names = [n for n in self._maps.parent.maps.attributes if namespace_of(n) == XML]
        names += [name for name in nodes if not self._definitions.defect(nodes[name])]
        return {name: attribute_of(name, self._maps.attributes[name]) for name in names}

    # Content models

    def _content(self, xsd: Any) -> Particle | None:
        content = self._particle(xsd.content)
        parts = [] if content is None or _is_empty(content) else [content]
        opening = xsd.open_content
        if opening is not None and opening.mode != "none":
            parts.append(Particle(wildcard_of(opening.any_element), 0, None))
            return Particle(Group("sequence", tuple(parts)))
        return parts[0] if parts else None

    def _particle(self, xsd: Any) -> Particle | None:
        most = xsd.elem.get("maxOccurs", "1")
        if most != "unbounded" and int(most) == 0:
            return None
        least = int(xsd.elem.get("minOccurs", "1"))
        return Particle(
            self._term(xsd),
            least,
            None if most == "unbounded" else max(least, int(most)),
        )

    def _term(self, xsd: Any) -> Element | Wildcard | Group:
        if isinstance(xsd, XsdGroup):
            return self._group(xsd if xsd.ref is None else xsd.ref)
        if isinstance(xsd, XsdAnyElement):
            return wildcard_of(xsd)
        if (reference := xsd.elem.get("ref")) in self._element_nodes:
            return self._substitution(reference)
        return self._element(reference or element_name(xsd), xsd.elem, xsd)

    def _group(self, xsd: Any) -> Group:
        if id(xsd) not in self._groups:
            parts = (self._particle(part) or NO_CONTENT for part in xsd)
            particles = tuple(
                particle
                for particle in parts
                # An empty branch makes a choice optional; elsewhere it says nothing.
                if xsd.model == "choice" or not _is_empty(particle)
            )
            self._groups[id(xsd)] = Group(xsd.model, particles)
            self._warn(self._faults(xsd))
        return self._groups[id(xsd)]


def _is_empty(particle: Particle) -> bool:
    """A choice of nothing that has to be made is not empty: nothing satisfies it."""
    term = particle.term
    if not isinstance(term, Group) or term.particles or term.head:
        return False
    return term.kind != "choice" or not particle.least
