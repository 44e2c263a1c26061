"""A DOCTYPE, boiled down to the declarations that change values.

Given an external DTD, expat drops the entities that it does not know, and in attribute
values without a word. So the DOCTYPE is read apart, and the document's own parser gets
just an internal subset, under which an unknown entity is an error.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from xml.parsers import expat

ENTITY_REFERENCE = re.compile(rb"&([^\s&;<>#]+);")
# A reference; or the name of a start tag, and what follows that name.
REFERENCE_OR_TAG = re.compile(
    ENTITY_REFERENCE.pattern
    + rb"""|<([^\s!?/<>&]++)(?=((?>(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*)))"""
)
GIVEN_ATTRIBUTE = re.compile(rb"""\s([^\s=]++)\s*+=\s*+(?:"[^"]*+"|'[^']*+')""")
DTD_LITERAL = re.compile(rb""""[^"]*"|'[^']*'""")
LITERAL_ESCAPES = {ord(character): f"&#{ord(character)};" for character in '&%"<\t\n\r'}


class DtdFacts(NamedTuple):
    """What a lane has to know of a DTD."""

    # The elements that it gives defaults, and each "element attribute" that it trims.
    altered: frozenset[str] = frozenset()
    # Entities like uuml, and their text.
    letters: frozenset[tuple[str, str]] = frozenset()


class DoctypeEnd(Exception):
    """Stops expat, which has no other way to be stopped."""


class Doctype:
    def __init__(self, external_subset: bytes = b"") -> None:
        self.external_subset = external_subset
        self.system_id: str | None = None
        self.entities: dict[bytes, bytes] = {}
        self.sizes: dict[bytes, int] = {}
        self.altered: set[str] = set()
        self.defaulted: set[tuple[str, str]] = set()  # elements and their attributes
        # By element and attribute, the bytes that its default adds to a tag.
        self.default_sizes: dict[bytes, dict[bytes, int]] = {}
        self.declarations: list[str] = []
        self.reading: list[tuple[expat.XMLParserType, bytes]] = []

    def read(self, data: bytes, is_last: bool) -> int | None:
        """Where the DOCTYPE that `data` starts with ends, or None if it goes on."""
        parser = expat.ParserCreate("utf-8")
        self.reading = [(parser, data)]

        def begin(name: str, system_id: str | None, *_: object) -> None:
            self.system_id = system_id

        def include(
            context: str | None, base: object, system_id: str | None, public_id: object
        ) -> int:
            # No file that the document names is ever opened.
            text = self.external_subset if system_id == self.system_id else b""
            inner = parser.ExternalEntityParserCreate(context)
            self.reading.append((inner, text))
            inner.Parse(text, True)
            self.reading.pop()
            return 1

        def end() -> None:
            raise DoctypeEnd(parser.CurrentByteIndex + 1)

        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.UseForeignDTD(True)
        parser.StartDoctypeDeclHandler = begin
        parser.ExternalEntityRefHandler = include
        parser.EntityDeclHandler = self.declare_entity
        parser.AttlistDeclHandler = self.declare_attribute
        parser.EndDoctypeDeclHandler = end
        try:
            parser.Parse(data, is_last)
        except DoctypeEnd as stop:
            return int(stop.args[0])
        return None

    def declare_entity(
        self, name: str, is_parameter: bool, text: str | None, *_: object
    ) -> None:
        if text is not None and not is_parameter:
            self.entities[name.encode()] = text.encode()
            literal = text.translate(LITERAL_ESCAPES)
            self.declarations.append(f'<!ENTITY {name} "{literal}">')

    def declare_attribute(
        self, element: str, name: str, kind: str, default: str | None, _: object
    ) -> None:
        if default is not None or kind != "CDATA":
            self.altered.add(f"{element} {name}" if default is None else element)
        kind = "CDATA" if kind == "CDATA" else "NMTOKENS"
        value = "#IMPLIED"
        if default is not None:
            self.defaulted.add((element, name))
            sizes = self.default_sizes.setdefault(element.encode(), {})
            sizes.setdefault(name.encode(), len(f"{name}{default}".encode()))
            value = f'"{default.translate(LITERAL_ESCAPES)}"'
        self.declarations.append(f"<!ATTLIST {element} {name} {kind} {value}>")
        # After the default's text, so that expat does not take this for amplification.
        if default is not None:
            self.demand_entities()

    def demand_entities(self) -> None:
        """Expat drops unknown ones from a default too, so the internal subset names them."""
        parser, text = self.reading[-1]
        literal = DTD_LITERAL.match(text, parser.CurrentByteIndex)
        for name in ENTITY_REFERENCE.findall(literal[0]) if literal else ():
            if name.isascii():
                self.declarations.append(f'<!ATTLIST : _ CDATA "&{name.decode()};">')

    @cached_property
    def declared(self) -> DtdFacts:
        texts = ((name.decode(), text.decode()) for name, text in self.entities.items())
        letters = (
            pair for pair in texts if len(pair[1]) == 1 and not pair[1].isascii()
        )
        return DtdFacts(frozenset(self.altered), frozenset(letters))

    def internal_subset(self) -> bytes:
        """On one line, so that line numbers stay those of the input."""
        return f"<!DOCTYPE _ [{''.join(self.declarations)}]>".encode()

    def expansion(self, data: bytes | memoryview) -> int:
        """The bytes that entities and attribute defaults add to `data`."""
        if self.default_sizes:
            return sum(size for _, size in self.additions(data))
        if self.entities:
            return sum(map(self.size_of, ENTITY_REFERENCE.findall(data)))
        return 0

    def additions(self, data: bytes | memoryview) -> Iterator[tuple[int, int]]:
        """Where each reference or tag that adds something begins, and the bytes it adds."""
        for found in REFERENCE_OR_TAG.finditer(data):
            entity, element, attributes = found.groups()
            if entity:
                yield found.start(), self.size_of(entity)
            elif sizes := self.default_sizes.get(element):
                given = sizes.keys() & GIVEN_ATTRIBUTE.findall(attributes)
                unused = sum(map(sizes.__getitem__, given))
                yield found.start(), sum(sizes.values()) - unused

    def size_of(self, entity: bytes) -> int:
        if entity not in self.sizes and entity in self.entities:
            text = self.entities[entity]
            self.sizes[entity] = 0  # ends a loop, which expat then reports
            self.sizes[entity] = len(text) + self.expansion(text)
        return self.sizes.get(entity, 0)
