"""Finds the declaration that an element falls under, and when it is to be written."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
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
    TemplatePart,
    ValueTemplate,
    WritePlan,
    table_slots_in,
)


class WriteCondition(NamedTuple):
    """In which rows the element of a template is written."""

    data: tuple[CellKey, ...]  # it is written if any of these has a value
    always: bool  # its constants alone cause it to be written
    constants: Mapping[str, Any]  # the constant columns of its table

    @property
    def error_column(self) -> str:
        return next((key for key in self.data if isinstance(key, str)), "")


def checked_name(name: str, encoding: str) -> str:
    with suppress(ValueError):
        name.encode(encoding)
        if re.fullmatch(r"[^\s:/]+", name) and is_xml_name(name):
            return name
    raise WriteError(f"{name!r:.60} cannot be an XML name in {encoding}")


class DeclarationResolver:
    """Gives an element its name, xsi:type and validator, for one document.

    These may depend on a row's values, and on the type of the element around it.
    """

    def __init__(
        self,
        write_plan: WritePlan,
        constants: Mapping[str, Mapping[str, Any]],
        encoding: str,
    ) -> None:
        self.write_plan = write_plan
        self.encoding = encoding
        self.rules = CompiledRules(write_plan.rules or Rules({}, {}))
        self.scope = Scope((prefix, uri) for uri, prefix in write_plan.prefixes.items())
        self.default_namespace = self.scope.namespace("")
        self.prefixed_names: dict[str, str] = {}
        # Whether each element has been checked by the declaration that it ends up under.
        # If not, the finished document is validated once more.
        self.is_fully_checked = True
        self.conditions: dict[int, WriteCondition] = {}  # by the id of a template
        for table in write_plan.tables.values():
            self.find_conditions(table.template, constants[table.name], table.inputs)
        if isinstance(write_plan.root, ElementTemplate):
            self.find_conditions(write_plan.root, {}, ())
        outside = self.rules.element_validator(UNCHECKED, "", self.scope, frozenset())
        self.document = self.rules.document if write_plan.rules else outside

    def find_conditions(
        self,
        template: ElementTemplate,
        constants: Mapping[str, Any],
        inputs: Sequence[InputColumn],
    ) -> WriteCondition:
        """Record the WriteCondition of this template, and of all within it.

        Constants alone cause an element to be written, unless it also requires data.
        """

        def lacks(source: ValueTemplate | None) -> bool:
            if source is None or source.fixed is not None:
                return False
            return not constants.keys() & source.columns

        sources = [*template.attributes.values(), template.text or ValueTemplate()]
        own = [column for source in sources for column in source.columns]
        own += filter(None, (template.name_column, template.type_column))
        own += filter(None, (template.markup, template.present))
        own += filter(None, [template.other_attributes])
        data: list[CellKey] = [column for column in own if column not in constants]
        always = any(constants.get(column) is not None for column in own)
        required = (source for source in sources if source.is_required)
        needs_data = lacks(template.text) or any(map(lacks, required))
        for child in template.children:
            if isinstance(child, ChildTableSlot):
                data.append(id(child))
                continue
            inner = self.find_conditions(child, constants, inputs)
            data += inner.data
            always |= inner.always
            needs_data |= child.is_required and bool(inner.data) and not inner.always
        # A name or type that comes up through `..` is not known to the rows within.
        choices = {template.name_column, template.type_column} - {""}
        self.is_fully_checked &= choices <= {column.name for column in inputs}
        found = WriteCondition(tuple(data), always and not needs_data, constants)
        self.conditions[id(template)] = found
        return found

    def parent_validators(
        self,
        part: TemplatePart,
        names: Sequence[str],
        cells: Cells,
        parents: Sequence[ElementValidator],
    ) -> Iterator[Sequence[ElementValidator]]:
        """For each table slot in `part`, the validator of the element around it, by row.

        Child rows are rendered before that element, but its type gives their
        declaration.
        """
        if isinstance(part, ChildTableSlot):
            yield parents
        elif any(table_slots_in(part)):
            expected = partial(self.expected_validator, part, names)
            if part.choice_column or not is_uniform(parents):
                choices = cells[part.name_column], cells[part.type_column]
                keys = list(zip(parents, *choices, strict=True))
                validators = gather({key: expected(*key) for key in set(keys)}, keys)
            else:
                validators = [expected(parents[0])] * len(parents)
            for child in part.children:
                yield from self.parent_validators(child, child.names, cells, validators)

    def expected_validator(
        self,
        template: ElementTemplate,
        names: Sequence[str],
        parent: ElementValidator,
        local: str | None = None,
        type_local: str | None = None,
    ) -> ElementValidator:
        """The validator that an element will have, given the name and type in its row."""
        constants = self.conditions[id(template)].constants
        try:
            name = self.chosen_name(constants.get(template.name_column, local), names)
            type_local = constants.get(template.type_column, type_local)
            type_name = self.chosen_type(template, type_local)
            return self.validator_for(term_in(parent, name), name, type_name)
        except ValueError:  # this is reported if the element is written
            return self.validator_for(UNCHECKED, "", "")

    def validator_for(
        self,
        term: Declared | AnyName,
        name: str,
        type_name: str,
        scope: Scope | None = None,
    ) -> ElementValidator:
        xsi = [("xsi:type", self.prefixed(type_name))] if type_name else []
        return self.rules.element_validator(
            term, name, scope or self.scope, frozenset(xsi)
        )

    def prefixed(self, name: str) -> str:
        """The name as a tag spells it, with the prefix of its namespace."""
        if name not in self.prefixed_names:
            local = checked_name(local_name(name), self.encoding)
            space = namespace_of(name)
            prefix = "xml" if space == XML else self.write_plan.prefixes.get(space)
            self.prefixed_names[name] = f"{prefix}:{local}" if prefix else local
        return self.prefixed_names[name]

    def chosen_name(self, local: str | None, names: Sequence[str]) -> str:
        """The one of `names` that a column chooses. With no `names`, any name will do."""
        if local is None and len(names) == 1:
            return names[0]
        if local is not None and not names:
            return qualified(self.default_namespace, checked_name(local, self.encoding))
        for name in names:
            if local_name(name) == local:
                return name
        wanted = either(map(local_name, names)) if names else "a name"
        raise ValueError(f"{local!r:.60} is not {wanted}")

    def chosen_type(self, template: ElementTemplate, local: str | None) -> str:
        """The xsi:type to write, if any."""
        if not template.type_column:
            return "".join(template.type_names)
        if local is not None and not template.type_names:
            raise ValueError(f"the schema has no type {local!r:.60} for this element")
        return "" if local is None else self.chosen_name(local, template.type_names)


def term_in(parent: ElementValidator, name: str) -> Declared | AnyName:
    """The declaration of a child. One that has none is refused with its parent."""
    return parent.usual_term(name) or UNCHECKED


def is_nillable(term: Declared | AnyName) -> bool:
    return isinstance(term, Declared) and term.is_nillable and not term.is_fixed
