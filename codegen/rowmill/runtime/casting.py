"""Which declaration each stencil's elements come under, and which columns fill it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from .blueprint import Blueprint, CellKey, Fill, Nest, Stencil
from .facets import either
from .names import XML, local_name, namespace_of, qualified
from .rules import AnyName, Declared, Rules
from .scopes import Scope, is_xml_name
from .subjects import UNCHECKED, Rulebook, Subject


class Occasion(NamedTuple):
    """When a stencil's element is written."""

    data: tuple[CellKey, ...]  # if any of these has a value
    stands: bool  # or always, for its constants
    constants: Mapping[str, Any]  # of its table

    @property
    def blamed(self) -> str:
        return next((key for key in self.data if isinstance(key, str)), "")


def filled_rows(
    cells: Mapping[CellKey, Sequence[Any]], keys: Sequence[CellKey]
) -> list[int] | None:
    """The rows that have a value in any of these columns; None for all."""
    found: set[int] = set()
    for key in keys:
        column = cells[key]
        nulls = column.count(None)
        if not nulls:
            return None
        if nulls < len(column):
            found.update([n for n, value in enumerate(column) if value is not None])
    return sorted(found)


def checked_name(name: str, encoding: str) -> str:
    with suppress(ValueError):
        name.encode(encoding)
        if re.fullmatch(r"[^\s:/]+", name) and is_xml_name(name):
            return name
    raise ValueError(f"{name!r:.60} cannot be an XML name in {encoding}")


class Casting:
    def __init__(
        self,
        blueprint: Blueprint,
        constants: Mapping[str, Mapping[str, Any]],
        encoding: str,
    ) -> None:
        self.blueprint = blueprint
        self.encoding = encoding
        self.book = Rulebook(blueprint.rules or Rules({}, {}))
        self.scope = Scope((prefix, uri) for uri, prefix in blueprint.prefixes.items())
        self.default_namespace = dict(self.scope).get("", "")
        self.raw_names: dict[str, str] = {}
        self.is_certain = True  # that each element was checked by its own declaration
        self.occasions: dict[int, Occasion] = {}  # by the id of a stencil
        self.holders: dict[int, list[Subject]] = {}  # that a nest may stand in
        for layer in blueprint.layers.values():
            self.survey(layer.stencil, constants[layer.name])
        if isinstance(blueprint.root, Stencil):
            self.survey(blueprint.root, {})
        outside = self.book.subject(UNCHECKED, "", self.scope, frozenset())
        self.document = self.book.document if blueprint.rules else outside
        self.find_holders()

    def survey(self, stencil: Stencil, constants: Mapping[str, Any]) -> Occasion:
        """Constants alone call for an element, unless it could not do without data."""

        def lacks(fill: Fill | None) -> bool:
            return (
                fill is not None
                and fill.fixed is None
                and not constants.keys() & fill.columns
            )

        fills = [*stencil.attributes.values(), stencil.text or Fill()]
        own = [column for fill in fills for column in fill.columns]
        own += filter(
            None,
            (
                stencil.markup,
                stencil.name_column,
                stencil.type_column,
                stencil.present,
                stencil.other_attributes,
            ),
        )
        data: list[CellKey] = [column for column in own if column not in constants]
        stands = any(constants.get(column) is not None for column in own)
        needs_data = lacks(stencil.text) or any(
            f.is_required and lacks(f) for f in fills
        )
        for child in stencil.children:
            if isinstance(child, Nest):
                data.append(id(child))
                continue
            inner = self.survey(child, constants)
            data += inner.data
            stands |= inner.stands
            needs_data |= child.is_required and bool(inner.data) and not inner.stands
        found = Occasion(tuple(data), stands and not needs_data, constants)
        self.occasions[id(stencil)] = found
        return found

    def find_holders(self) -> None:
        """Rows are written before the element around them, whose type may yet vary."""
        waiting = [(self.blueprint.root, [self.document])]
        for part, holders in waiting:
            if id(part) in self.holders:
                continue
            self.holders[id(part)] = holders
            stencil = (
                self.blueprint.layers[part.table].stencil
                if isinstance(part, Nest)
                else part
            )
            if not stencil.children:
                continue
            subjects = [
                self.subject(self.term_among(holders, name), name, type_name)
                for name in part.names or [""]
                for type_name in ("", *stencil.type_names)
            ]
            sound = [subject for subject in subjects if not subject.fault] or subjects
            waiting += [(child, sound) for child in stencil.children]

    def term_among(self, holders: Sequence[Subject], name: str) -> Declared | AnyName:
        """An element with no place is refused when its parent is written."""
        terms = (holder.usual_term(name) for holder in holders)
        return next(filter(None, terms), UNCHECKED)

    def subject(
        self,
        term: Declared | AnyName,
        name: str,
        type_name: str,
        scope: Scope | None = None,
    ) -> Subject:
        specials = [("xsi:type", self.raw(type_name))] if type_name else []
        return self.book.subject(term, name, scope or self.scope, frozenset(specials))

    def raw(self, name: str) -> str:
        """With its prefix."""
        if name not in self.raw_names:
            namespace, local = namespace_of(name), checked_name(
                local_name(name), self.encoding
            )
            prefix = (
                "xml" if namespace == XML else self.blueprint.prefixes.get(namespace)
            )
            self.raw_names[name] = f"{prefix}:{local}" if prefix else local
        return self.raw_names[name]

    def chosen(self, local: str | None, names: Sequence[str]) -> str:
        """The name that a META column gives; any, where the schema has none."""
        if local is None and len(names) == 1:
            return names[0]
        if local is not None and not names:
            return qualified(self.default_namespace, checked_name(local, self.encoding))
        for name in names:
            if local_name(name) == local:
                return name
        raise ValueError(
            f"{local!r:.60} is not {either(map(local_name, names)) if names else 'a name'}"
        )

    def type_named(self, local: str | None, names: Sequence[str]) -> str:
        if local is not None and not names:
            raise ValueError(f"the schema has no type {local!r:.60} for this element")
        return "" if local is None else self.chosen(local, names)


def is_nillable(term: Declared | AnyName) -> bool:
    return isinstance(term, Declared) and term.is_nillable and not term.is_fixed
