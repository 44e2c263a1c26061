"""An inferred schema as XSD 1.0: named types, one after another, a file a namespace."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote
from xml.etree.ElementTree import Element as Node
from xml.etree.ElementTree import SubElement, indent, tostring

from ..runtime.names import XML, local_name, namespace_of, qualified
from ..schema.model import Attribute, Element, Group, Particle, Schema, SimpleType, Type
from ..schema.names import XS, UniqueNames, short_name


def xsd_files(schema: Schema, name: str) -> dict[str, str]:
    """File name to text. The first is called `name`, and it imports the others."""
    return _XsdWriter(schema, name).texts()


@dataclass
class _File:
    namespace: str
    prefix: str
    name: str
    definitions: list[Node] = field(default_factory=list)
    simple_types: dict[str, Node] = field(default_factory=dict)
    uses: set[str] = field(default_factory=set)  # namespaces


class _XsdWriter:
    def __init__(self, schema: Schema, main: str) -> None:
        self._main = main
        self._files: dict[str, _File] = {}
        self._prefixes = UniqueNames("", ["xs"])
        self._names = UniqueNames("")
        self._type_names: dict[Type, str] = {}
        self._globals: dict[str, Element] = {}
        self._groups: dict[Element, str] = {}
        self._attributes: dict[str, SimpleType] = {}

        self._survey(schema)
        for root in schema.roots.values():
            self._declare_global(root)
        for model, name in self._type_names.items():
            self._define(model, name)
        for name, simple in self._attributes.items():
            file = self._file(namespace_of(name))
            type_ = self._simple(simple, file)
            node = Node("xs:attribute", name=local_name(name), type=type_)
            file.definitions.append(node)

    def texts(self) -> dict[str, str]:
        for main in list(self._files.values())[:1]:
            main.uses.update(self._files)
        return {file.name: self._text(file) for file in self._files.values()}

    def _text(self, file: _File) -> str:
        root = Node("xs:schema", {"xmlns:xs": XS})
        for other in self._files.values():
            if other.namespace not in file.uses:
                continue
            if other.namespace not in ("", XML):
                root.set(f"xmlns:{other.prefix}", other.namespace)
            if other is not file:
                link = {"namespace": other.namespace} if other.namespace else {}
                SubElement(root, "xs:import", link, schemaLocation=quote(other.name))
        if file.namespace:
            root.set("targetNamespace", file.namespace)
            root.set("elementFormDefault", "qualified")
        root.extend(sorted(file.definitions, key=lambda node: node.tag != "xs:element"))
        root.extend(file.simple_types.values())
        indent(root)
        for node in root[:-1]:
            node.tail = "\n\n  "
        text = tostring(root, encoding="unicode").replace(" />", "/>")
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'

    # Names

    def _file(self, namespace: str) -> _File:
        if namespace not in self._files:
            prefix = self._prefixes.first_free(short_name(namespace))
            stem = self._main.removesuffix(".xsd")
            name = f"{stem}-{prefix}.xsd" if self._files else self._main
            self._files[namespace] = _File(namespace, prefix, name)
        return self._files[namespace]

    def _refer(self, name: str, file: _File) -> str:
        namespace, local = namespace_of(name), local_name(name)
        file.uses.add(namespace)
        return f"{self._file(namespace).prefix}:{local}" if namespace else local

    def _survey(self, schema: Schema) -> None:
        """Names each complex type after the first element that has it."""
        found = [(root, "", "") for root in schema.roots.values()]
        owners: dict[Type, tuple[str, str, str]] = {}
        for element, parent, home in found:  # grows as it goes
            model, local = element.type, local_name(element.name)
            if model in owners or _is_simple(model):
                continue
            home = namespace_of(element.name) or home
            owners[model] = home, parent, local
            self._names.taken.update(derived.name for derived in model.derived)
            found += [(child.element, local, home) for child in model.children.values()]
        for model, (home, parent, local) in owners.items():
            plain = qualified(home, f"{local}Type")
            nested = qualified(home, f"{parent}_{local}Type")
            # If both are taken, the plain one gets the number.
            self._type_names[model] = self._names.first_free(plain, nested, plain)

    # Elements

    def _declare(self, element: Element, file: _File) -> Node:
        model = element.type
        if built_in := [d for d in model.derived if namespace_of(d.name) == XS]:
            # Only the roots of the hierarchy are bases of whatever xsi:type says.
            labels = [each.label for each in built_in]
            simple = _is_simple(model) and "xs:anyType" not in labels
            reference = "xs:anySimpleType" if simple else "xs:anyType"
        elif model.text and _is_simple(model):
            reference = self._simple(model.text, file)
        else:
            reference = self._refer(self._type_names[model], file)
        node = Node("xs:element", name=local_name(element.name), type=reference)
        if namespace_of(element.name) != file.namespace:
            node.set("form", "unqualified")
        if element.nillable:
            node.set("nillable", "true")
        return node

    def _declare_global(self, element: Element) -> None:
        file = self._file(namespace_of(element.name))
        self._globals[element.name] = element
        file.definitions.append(self._declare(element, file))

    def _use(self, element: Element, file: _File) -> Node:
        if namespace_of(element.name) in ("", file.namespace):
            return self._declare(element, file)
        if element.name not in self._globals:
            self._declare_global(element)
        if _alike(element, self._globals[element.name]):
            return Node("xs:element", ref=self._refer(element.name, file))
        # A name has one global element, but a group can lend out a local one.
        for lent, name in self._groups.items():
            if _alike(element, lent):
                return Node("xs:group", ref=self._refer(name, file))
        home = self._file(namespace_of(element.name))
        name = self._groups[element] = self._names.first_free(element.name)
        group = Node("xs:group", name=local_name(name))
        SubElement(group, "xs:sequence").append(self._declare(element, home))
        home.definitions.append(group)
        return Node("xs:group", ref=self._refer(name, file))

    def _particle(self, particle: Particle, file: _File, outermost: bool) -> Node:
        term = particle.term
        if isinstance(term, Element):
            node = self._use(term, file)
        else:
            assert isinstance(term, Group)
            node = Node(f"xs:{term.kind}")
            node.extend(self._particle(part, file, False) for part in term.particles)
            if term.kind == "all" and not (
                outermost and all(part.tag == "xs:element" for part in node)
            ):
                # XSD 1.0 has no other way to say "in any order" here.
                choice = Group("choice", tuple(map(Particle, _elements(term))))
                return self._particle(Particle(choice, 0, None), file, False)
        if particle.least == 0:
            node.set("minOccurs", "0")
        if particle.most is None:
            node.set("maxOccurs", "unbounded")
        return node

    # Types

    def _define(self, model: Type, name: str) -> None:
        file = self._file(namespace_of(name))
        node = body = _complex_type(name, file)
        if model.mixed:
            node.set("mixed", "true")
        if model.text:
            content = SubElement(node, "xs:simpleContent")
            base = self._simple(model.text, file)
            body = SubElement(content, "xs:extension", base=base)
        elif model.content:
            node.append(self._particle(model.content, file, outermost=True))
        body.extend(self._attribute(each, file) for each in model.attributes.values())

        for derived in model.derived:
            if namespace_of(derived.name) != XS:
                home = self._file(namespace_of(derived.name))
                kind = "xs:simpleContent" if model.text else "xs:complexContent"
                content = SubElement(_complex_type(derived.name, home), kind)
                SubElement(content, "xs:extension", base=self._refer(name, home))

    def _attribute(self, attribute: Attribute, file: _File) -> Node:
        name, simple = attribute.name, attribute.type
        if namespace_of(name):
            if self._attributes.setdefault(name, simple) != simple:
                self._attributes[name] = SimpleType()
            node = Node("xs:attribute", ref=self._refer(name, file))
        else:
            node = Node("xs:attribute", name=name, type=self._simple(simple, file))
        if attribute.required:
            node.set("use", "required")
        return node

    def _simple(self, simple: SimpleType, file: _File) -> str:
        reference, name = simple.label, simple.label.removeprefix("xs:")
        if simple.fraction_digits is not None:
            name += str(simple.fraction_digits)
            step = Node("xs:restriction", base=reference)
            SubElement(step, "xs:fractionDigits", value=str(simple.fraction_digits))
            reference = self._simple_type(name, step, file)
        if simple.or_empty:
            step = Node("xs:union", memberTypes=reference)
            member = SubElement(step, "xs:simpleType")
            empty = SubElement(member, "xs:restriction", base="xs:string")
            SubElement(empty, "xs:length", value="0")
            reference = self._simple_type(f"{name}OrEmpty", step, file)
        return reference

    def _simple_type(self, wanted: str, step: Node, file: _File) -> str:
        if wanted not in file.simple_types:
            name = self._names.first_free(qualified(file.namespace, wanted))
            file.simple_types[wanted] = Node("xs:simpleType", name=local_name(name))
            file.simple_types[wanted].append(step)
        local = file.simple_types[wanted].attrib["name"]
        return self._refer(qualified(file.namespace, local), file)


def _complex_type(name: str, file: _File) -> Node:
    node = Node("xs:complexType", name=local_name(name))
    file.definitions.append(node)
    return node


def _is_simple(model: Type) -> bool:
    built_in = all(namespace_of(derived.name) == XS for derived in model.derived)
    return model.text is not None and not model.attributes and built_in


def _alike(one: Element, other: Element) -> bool:
    plain = all(_is_simple(e.type) and not e.type.derived for e in (one, other))
    same_type = one.type.text == other.type.text if plain else one.type is other.type
    return same_type and (one.name, one.nillable) == (other.name, other.nillable)


def _elements(group: Group) -> Iterator[Element]:
    for particle in group.particles:
        if isinstance(particle.term, Group):
            yield from _elements(particle.term)
        elif isinstance(particle.term, Element):
            yield particle.term
