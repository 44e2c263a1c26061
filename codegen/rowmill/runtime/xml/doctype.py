"""A DOCTYPE, boiled down to the declarations that change values.

Given an external DTD, expat drops the entities that it does not know, and in attribute
values without a word. So the DOCTYPE is read apart, and the document's own parser gets
just an internal subset, under which an unknown entity is an error.
"""

import re
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

ENTITY_REFERENCE = rb"&([^\s&;<>#]+);"
# The name of a start tag, and what follows that name.
START_TAG = rb"""<([^\s!?/<>&]++)(?=((?>(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*)))"""
GIVEN_ATTRIBUTE = rb"""\s([^\s=]++)\s*+=\s*+(?:"[^"]*+"|'[^']*+')"""
QUOTED = rb""""[^"]*"|'[^']*'"""
LITERAL_ESCAPES = {ord(character): f"&#{ord(character)};" for character in '&%"<\t\n\r'}


def dtd_literal(text: str) -> str:
    return f'"{text.translate(LITERAL_ESCAPES)}"'


class DoctypeEnd(Exception):
    """Stops expat, which has no other way to be stopped."""


class Doctype:
    """The entities and attribute declarations of one DOCTYPE, and of the DTD given for it."""

    def __init__(self, dtd: bytes = b"") -> None:
        self.dtd = dtd
        self.system_id: str | None = None
        self.entities: dict[bytes, bytes] = {}
        self.sizes: dict[bytes, int] = {}
        self.trimmed: set[tuple[str, str]] = set()  # elements and their attributes
        # By element and attribute, the bytes that its default adds to a tag.
        self.defaults: dict[bytes, dict[bytes, int]] = {}
        self.declarations: list[str] = []
        self.reading: list[tuple[expat.XMLParserType, bytes]] = []

    def read(self, data: bytes, is_last: bool, limit: int) -> int | None:
        """Where the DOCTYPE that `data` starts with ends, or None if it goes on."""
        # Expat lets entities grow to 100 times what it is fed, white space included.
        may_grow = self.dtd or b"<!ENTITY" in data
        padding = min(limit + len(self.dtd), 1 << 31) // 100 if may_grow else 0
        parser, data = expat.ParserCreate("utf-8"), b" " * padding + data
        self.reading = [(parser, data)]

        def begin(name: str, system_id: str | None, *_: object) -> None:
            self.system_id = system_id

        def include(context: Any, _: object, system_id: object, __: object) -> int:
            # No file that the document names is ever opened.
            text = self.dtd if system_id == self.system_id else b""
            self.reading.append((parser.ExternalEntityParserCreate(context), text))
            self.reading[-1][0].Parse(text, True)
            self.reading.pop()
            return 1

        def end() -> None:
            raise DoctypeEnd(parser.CurrentByteIndex + 1 - padding)

        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.UseForeignDTD(True)
        parser.StartDoctypeDeclHandler, parser.EndDoctypeDeclHandler = begin, end
        parser.ExternalEntityRefHandler = include
        parser.EntityDeclHandler = self.declare_entity
        parser.AttlistDeclHandler = self.declare_attribute
        try:
            parser.Parse(data, is_last)
        except DoctypeEnd as stop:
            # On one line, so that line numbers stay those of the input.
            self.subset = f"<!DOCTYPE _ [{''.join(self.declarations)}]>".encode()
            return int(stop.args[0])
        return None

    def declare_entity(
        self, name: str, is_parameter: bool, text: str | None, *_: object
    ) -> None:
        if text is not None and not is_parameter:
            self.entities[name.encode()] = text.encode()
            self.declarations.append(f"<!ENTITY {name} {dtd_literal(text)}>")

    def declare_attribute(
        self, element: str, name: str, kind: str, default: str | None, _: object
    ) -> None:
        if kind != "CDATA":
            kind = "NMTOKENS"
            self.trimmed.add((element, name))
        value = "#IMPLIED" if default is None else dtd_literal(default)
        self.declarations.append(f"<!ATTLIST {element} {name} {kind} {value}>")
        if default is not None:
            sizes = self.defaults.setdefault(element.encode(), {})
            sizes.setdefault(name.encode(), len(f"{name}{default}".encode()))
            # Expat drops unknown entities from a default too, so the subset names them.
            parser, text = self.reading[-1]
            literal = re.compile(QUOTED).match(text, parser.CurrentByteIndex)
            for entity in re.findall(ENTITY_REFERENCE, literal[0]) if literal else ():
                if entity.isascii():
                    reference = f"&{entity.decode()};"
                    self.declarations.append(f'<!ATTLIST : _ CDATA "{reference}">')

    def expansion(self, data: bytes | memoryview) -> int:
        """The bytes that entities and attribute defaults add to `data`."""
        return sum(size for _, size in self.additions(data))

    def additions(self, data: bytes | memoryview) -> Iterator[tuple[int, int]]:
        """Where each reference or tag that adds something begins, and the bytes it adds."""
        pattern = ENTITY_REFERENCE + (b"|" + START_TAG if self.defaults else b"")
        can_add = self.entities or self.defaults
        for found in re.finditer(pattern, data) if can_add else ():
            if found[1]:
                yield found.start(), self.size_of(found[1])
            elif sizes := self.defaults.get(found[2]):
                given = sizes.keys() & re.findall(GIVEN_ATTRIBUTE, found[3])
                yield found.start(), sum(sizes.values()) - sum(sizes[n] for n in given)

    def size_of(self, entity: bytes) -> int:
        if entity not in self.sizes and entity in self.entities:
            text = self.entities[entity]
            self.sizes[entity] = 0  # ends a loop, which expat then reports
            self.sizes[entity] = len(text) + self.expansion(text)
        return self.sizes.get(entity, 0)
