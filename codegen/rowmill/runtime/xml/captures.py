"""What states store besides texts and single attributes: markup, all attributes, and META."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..names import XSI_ATTRIBUTES, local_name, namespace_of
from ..rows.raw import RawRows
from .canonical import escaped_text, instruction, open_wrapper, start_tag
from .elements import ResolvedElement
from .machine import ELEMENT, PARENT, POSITION, Machine
from .scopes import declares_namespace


class WrittenTag(str):
    """A tag among the parts of a text."""


class Markup(NamedTuple):
    """For TYPE="xml": a whole element, as XML, goes into these fields (`table.field`)."""

    fields: tuple[str, ...]

    def start(
        self, machine: Machine, element: ResolvedElement, attributes: Mapping[str, str]
    ) -> None:
        machine.parts.append(WrittenTag(start_tag(element.raw, attributes.items())))

    def end_tag(self, name: str) -> str:
        return WrittenTag(f"</{name}>")

    def instruction(self, target: str, data: str) -> str:
        return WrittenTag(instruction(target, data))

    def store(self, raw: RawRows, parts: list[str]) -> None:
        texts = (p if type(p) is WrittenTag else escaped_text(p) for p in parts)
        markup = open_wrapper(raw.place[PARENT][ELEMENT].scope) + "".join(texts)
        for name in self.fields:
            table, _, field = name.partition(".")
            raw.store(table, field, markup)


class OtherAttributes(NamedTuple):
    """For ATTR="*": attributes, as a JSON object, go into fields (`table.field`)."""

    left_out: Mapping[str, tuple[str, ...]]  # by field

    def fields_for(self, name: str) -> list[str]:
        if name in XSI_ATTRIBUTES or declares_namespace(name):
            return []
        return [field for field, names in self.left_out.items() if name not in names]

    def takes(self, name: str) -> bool:
        return bool(self.fields_for(name))

    def objects(self, attributes: Mapping[str, str]) -> dict[str, str]:
        """By field. The attributes' names have their namespaces."""
        from json.encoder import encode_basestring

        found: dict[str, list[str]] = {}
        for name, value in attributes.items():
            for field in self.fields_for(name):
                pair = f"{encode_basestring(name)}:{encode_basestring(value)}"
                found.setdefault(field, []).append(pair)
        return {field: f"{{{','.join(pairs)}}}" for field, pairs in found.items()}

    def start(
        self, machine: Machine, element: ResolvedElement, attributes: Mapping[str, str]
    ) -> None:
        named = {element.attribute(raw).name: v for raw, v in attributes.items()}
        for name, text in self.objects(named).items() if named else ():
            table, _, field = name.partition(".")
            machine.raw.store(table, field, text)


def element_name(raw: RawRows) -> str:
    """META="element"."""
    return local_name(raw.place[ELEMENT].name)


def element_namespace(raw: RawRows) -> str:
    """META="namespace"."""
    return namespace_of(raw.place[ELEMENT].name)


def element_type(raw: RawRows) -> str | None:
    """META="type"."""
    return local_name(raw.place[ELEMENT].type_name) or None


def element_position(raw: RawRows) -> Any:
    """META="position"."""
    return raw.place[POSITION]
