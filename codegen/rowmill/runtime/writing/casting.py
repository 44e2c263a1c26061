"""Which declaration each stencil's elements come under, and which columns fill it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..errors import WriteError
from ..names import XML, local_name, namespace_of, qualified
from ..rows.vectors import gather
from ..strict.facets import either
from ..strict.rules import AnyName, Declared, Rules
from ..strict.validators import UNCHECKED, CompiledRules, ElementValidator
from ..xml.scopes import Scope, is_xml_name
from .cells import CellKey, Cells, is_uniform
from .write_plan import (
    ChildTableSlot,
    ElementTemplate,
    InputColumn,
    ValueTemplate,
    WritePlan,
    nests_in,
)


class Occasion(NamedTuple):
    """When a stencil's element is written."""

    data: tuple[CellKey, ...]  # if any of these has a value
    stands: bool  # or always, for its constants
    constants: Mapping[str, Any]  # of its table

    @property
    def blamed(self) -> str:
        return next((key for key in self.data if isinstance(key, str)), "")


def filled_rows(cells: Cells, keys: Sequence[CellKey]) -> list[int] | None:
    """The rows that have a value in any of these columns; None for all."""
    if not all(map(cells.lacks_some, keys)):
        return None
    found = [rows for key in keys if (rows := given_rows(cells[key]))]
    return found[0] if len(found) == 1 else sorted(set().union(*found))


def given_rows(values: Sequence[Any]) -> list[int]:
    if is_uniform(values) and values[0] is None:
        return []
    return [index for index, value in enumerate(values) if value is not None]


def checked_name(name: str, encoding: str) -> str:
    with suppress(ValueError):
        name.encode(encoding)
        if re.fullmatch(r"[^\s:/]+", name) and is_xml_name(name):
            return name
    raise WriteError(f"{name!r:.60} cannot be an XML name in {encoding}")


class Casting:
    def __init__(
        self,
        blueprint: WritePlan,
        constants: Mapping[str, Mapping[str, Any]],
        encoding: str,
    ) -> None:
        self.blueprint = blueprint
        self.encoding = encoding
        self.book = CompiledRules(blueprint.rules or Rules({}, {}))
        self.scope = Scope((prefix, uri) for uri, prefix in blueprint.prefixes.items())
        self.default_namespace = self.scope.namespace("")
        self.raw_names: dict[str, str] = {}
        self.is_certain = True  # that each element was checked by its own declaration
        self.occasions: dict[int, Occasion] = {}  # by the id of a stencil
        for layer in blueprint.layers.values():
            self.survey(layer.stencil, constants[layer.name], layer.inlets)
        if isinstance(blueprint.root, ElementTemplate):
            self.survey(blueprint.root, {}, ())
        outside = self.book.subject(UNCHECKED, "", self.scope, frozenset())
        self.document = self.book.document if blueprint.rules else outside

    def survey(
        self,
        stencil: ElementTemplate,
        constants: Mapping[str, Any],
        inlets: Sequence[InputColumn],
    ) -> Occasion:
        """Constants alone call for an element, unless it could not do without data."""

        def lacks(fill: ValueTemplate | None) -> bool:
            if fill is None or fill.fixed is not None:
                return False
            return not constants.keys() & fill.columns

        fills = [*stencil.attributes.values(), stencil.text or ValueTemplate()]
        own = [column for fill in fills for column in fill.columns]
        own += filter(None, (stencil.markup, stencil.name_column, stencil.type_column))
        own += filter(None, (stencil.present, stencil.other_attributes))
        data: list[CellKey] = [column for column in own if column not in constants]
        stands = any(constants.get(column) is not None for column in own)
        required = (fill for fill in fills if fill.is_required)
        needs_data = lacks(stencil.text) or any(map(lacks, required))
        for child in stencil.children:
            if isinstance(child, ChildTableSlot):
                data.append(id(child))
                continue
            inner = self.survey(child, constants, inlets)
            data += inner.data
            stands |= inner.stands
            needs_data |= child.is_required and bool(inner.data) and not inner.stands
        # A name or type that comes up through `..` is not known to the rows within.
        choices = {stencil.name_column, stencil.type_column} - {""}
        self.is_certain &= choices <= {inlet.name for inlet in inlets}
        found = Occasion(tuple(data), stands and not needs_data, constants)
        self.occasions[id(stencil)] = found
        return found

    def holders_in(
        self,
        part: ElementTemplate | ChildTableSlot,
        names: Sequence[str],
        cells: Cells,
        holders: Sequence[ElementValidator],
    ) -> Iterator[Sequence[ElementValidator]]:
        """For each nest within, the element around it in each of these rows.

        Rows are written before that element, but its type gives their declaration.
        """
        if isinstance(part, ChildTableSlot):
            yield holders
        elif any(nests_in(part)):
            if part.name_column or part.type_column or not is_uniform(holders):
                choices = cells[part.name_column], cells[part.type_column]
                keys = list(zip(holders, *choices, strict=True))
                found = {key: self.foreseen(part, names, *key) for key in set(keys)}
                subjects = gather(found, keys)
            else:
                subjects = [self.foreseen(part, names, holders[0])] * len(holders)
            for child in part.children:
                yield from self.holders_in(child, child.names, cells, subjects)

    def foreseen(
        self,
        stencil: ElementTemplate,
        names: Sequence[str],
        holder: ElementValidator,
        local: str | None = None,
        type_local: str | None = None,
    ) -> ElementValidator:
        constants = self.occasions[id(stencil)].constants
        try:
            name = self.chosen(constants.get(stencil.name_column, local), names)
            type_local = constants.get(stencil.type_column, type_local)
            type_name = self.type_of(stencil, type_local)
            return self.subject(term_in(holder, name), name, type_name)
        except ValueError:  # reported if the element comes to be written
            return self.subject(UNCHECKED, "", "")

    def subject(
        self,
        term: Declared | AnyName,
        name: str,
        type_name: str,
        scope: Scope | None = None,
    ) -> ElementValidator:
        specials = [("xsi:type", self.raw(type_name))] if type_name else []
        return self.book.subject(term, name, scope or self.scope, frozenset(specials))

    def raw(self, name: str) -> str:
        """With its prefix."""
        if name not in self.raw_names:
            local = checked_name(local_name(name), self.encoding)
            space = namespace_of(name)
            prefix = "xml" if space == XML else self.blueprint.prefixes.get(space)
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
        wanted = either(map(local_name, names)) if names else "a name"
        raise ValueError(f"{local!r:.60} is not {wanted}")

    def type_of(self, stencil: ElementTemplate, local: str | None) -> str:
        """The xsi:type to write, if any."""
        if not stencil.type_column:
            return "".join(stencil.type_names)
        if local is not None and not stencil.type_names:
            raise ValueError(f"the schema has no type {local!r:.60} for this element")
        return "" if local is None else self.chosen(local, stencil.type_names)


def term_in(holder: ElementValidator, name: str) -> Declared | AnyName:
    """An element that has no place there is refused when the holder is written."""
    return holder.usual_term(name) or UNCHECKED


def is_nillable(term: Declared | AnyName) -> bool:
    return isinstance(term, Declared) and term.is_nillable and not term.is_fixed
