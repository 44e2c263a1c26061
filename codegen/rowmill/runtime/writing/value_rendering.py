"""What an element has besides its children: attributes and text, or all of it as XML."""

from collections.abc import Sequence
from typing import Any

from ..names import XML, XSI, local_name, namespace_of, qualified
from ..strict.facets import either
from ..strict.rules import AnyName, Declared
from ..strict.validators import ElementValidator
from ..xml.canonical import ATTRIBUTE_ESCAPES, TEXT_ESCAPES
from ..xml.scopes import XMLNS
from .cells import Cells, has_null, is_uniform
from .declarations import (
    DeclarationResolver,
    checked_name,
    is_nillable,
    non_null_rows,
    term_in,
)
from .fragments import checked_fragment, first_fault
from .pieces import Pieces, piece_of, spread
from .value_checks import TextChecker, merged_texts
from .write_plan import ElementTemplate, ValueTemplate


class ValueRenderer:
    def __init__(self, resolver: DeclarationResolver) -> None:
        self.resolver = resolver
        self.checker = TextChecker(resolver.rules, resolver.scope)

    def attributes(
        self,
        template: ElementTemplate,
        cells: Cells,
        validator: ElementValidator,
        term: Declared | AnyName,
        type_name: str,
    ) -> Pieces:
        pieces: Pieces = []
        own = local_name(validator.name)
        for name in validator.required:
            if name not in template.attributes:
                reason = f"{own} requires the attribute {local_name(name)}, which no COLUMN fills"
                raise cells.fault(
                    0, template.type_column or template.name_column, reason
                )
        for name, source in template.attributes.items():
            texts, prefixed = merged_texts(source, cells), self.resolver.prefixed(name)
            lacks_some = source.column not in cells.full and has_null(texts)
            if lacks_some and name in validator.required:
                default = (
                    source.conversion.default
                    or validator.structure.attributes[name].fixed
                )
                if default is None:
                    why = f"{own} requires the attribute {prefixed}, but the value is null"
                    raise cells.fault(texts.index(None), source.column, why)
                texts = [default if text is None else text for text in texts]
                lacks_some = False
            if not lacks_some:
                texts = self.attribute_values(texts, prefixed, source, cells, validator)
                pieces += [f' {prefixed}="', piece_of(texts), '"']
            elif texts[0] is not None or not is_uniform(texts):
                texts = self.attribute_values(texts, prefixed, source, cells, validator)
                start = f' {prefixed}="'
                pieces.append(["" if t is None else f'{start}{t}"' for t in texts])
        if template.other_attributes:
            rows = non_null_rows(cells[template.other_attributes])
            each = [
                self.other_attributes(
                    template, cells.at([n]), validator, term, type_name
                )
                for n in rows
            ]
            pieces.append(spread(each, rows, cells.size))
        return pieces

    def attribute_values(
        self,
        texts: Sequence[str],
        prefixed: str,
        source: ValueTemplate,
        cells: Cells,
        validator: ElementValidator,
    ) -> Sequence[str]:
        try:
            value_validator = validator.demand(prefixed)
        except ValueError as error:
            raise cells.fault(
                non_null_rows(texts)[0], source.column, str(error)
            ) from None
        return self.checker.texts(
            texts, source, value_validator, ATTRIBUTE_ESCAPES, cells
        )

    def other_attributes(
        self,
        template: ElementTemplate,
        row: Cells,
        validator: ElementValidator,
        term: Declared | AnyName,
        type_name: str,
    ) -> str:
        """The attributes in one row's map, each after the namespace that it needs."""
        column, found = template.other_attributes, []
        source = ValueTemplate((column,))
        for number, (name, text) in enumerate(row[column][0]):
            namespace, parent = namespace_of(name), validator
            try:
                prefixed = checked_name(local_name(name), self.resolver.encoding)
                is_reserved = name == "xmlns" or namespace in (XMLNS, XSI)
                is_taken = name in template.attributes
                if is_reserved or is_taken or name != qualified(namespace, prefixed):
                    raise ValueError(f"a map cannot give the attribute {name!r:.60}")
            except ValueError as error:
                raise row.fault(0, column, str(error)) from None
            if text is None:
                continue
            if namespace == XML:
                prefixed = f"xml:{prefixed}"
            elif namespace:
                [uri] = self.checker.texts(
                    [namespace], source, None, ATTRIBUTE_ESCAPES, row
                )
                found.append(f' xmlns:a{number}="{uri}"')
                scope = validator.scope.declare([(f"xmlns:a{number}", namespace)])
                prefixed = f"a{number}:{prefixed}"
                parent = self.resolver.validator_for(
                    term, validator.name, type_name, scope
                )
            found.append(
                f' {prefixed}="{self.attribute_values([text], prefixed, source, row, parent)[0]}"'
            )
        return "".join(found)

    def text(
        self,
        template: ElementTemplate,
        cells: Cells,
        validator: ElementValidator,
        term: Declared | AnyName,
    ) -> tuple[Pieces, list[int]]:
        """And the rows that are to be nil."""
        source, size = template.text or ValueTemplate(), cells.size
        if not (template.text or validator.text):
            return [], []
        texts: Sequence[Any]
        texts = merged_texts(source, cells) if template.text else [None] * size
        nulls: list[int] = []
        lacks_some = source.column not in cells.full and has_null(texts)
        if lacks_some and is_nillable(term):
            nulls = [index for index, text in enumerate(texts) if text is None]
        elif lacks_some:
            text_for_null = self.text_for_null(
                template, cells, texts.index(None), validator
            )
            texts = [text_for_null if text is None else text for text in texts]
        if validator.filler is not None and not validator.text and any(texts):
            reason = f"{local_name(validator.name)} holds no text"
            raise cells.fault(list(map(bool, texts)).index(True), source.column, reason)
        texts = self.checker.texts(texts, source, validator.text, TEXT_ESCAPES, cells)
        if lacks_some:
            texts = [text or "" for text in texts]
        return [piece_of(texts)], nulls

    def plain_elements(
        self,
        template: ElementTemplate,
        cells: Cells,
        parent: ElementValidator,
        margin: str,
    ) -> list[str] | None:
        """Where an element is just one column's text: it, or "" for a null."""
        source, names = template.text, template.names
        plain = ElementTemplate(
            names,
            text=source,
            is_required=template.is_required,
            is_always_required=template.is_always_required,
        )
        if (
            template != plain
            or len(names) != 1
            or not source
            or source.fixed is not None
        ):
            return None
        validator = self.resolver.validator_for(term_in(parent, names[0]), names[0], "")
        if validator.required or not validator.text or len(source.columns) != 1:
            return None
        given = cells[source.columns[0]]
        if given[0] is None and is_uniform(given):
            return None
        texts = self.checker.texts(given, source, validator.text, TEXT_ESCAPES, cells)
        prefixed = self.resolver.prefixed(names[0])
        start, end, empty = (
            f"{margin}<{prefixed}>",
            f"</{prefixed}>",
            f"{margin}<{prefixed}/>",
        )
        return [f"{start}{t}{end}" if t else "" if t is None else empty for t in texts]

    def text_for_null(
        self,
        template: ElementTemplate,
        cells: Cells,
        index: int,
        validator: ElementValidator,
    ) -> str | None:
        """For a null in an element that is there: a default, or None to leave it empty."""
        source, value_validator = template.text or ValueTemplate(), validator.text
        default = source.conversion.default or (
            value_validator.default if value_validator else None
        )
        if default is not None:
            return default
        # An empty text is not a null, and the element is not there for another's sake.
        is_alone = (cells.is_placeholder and value_validator) or template.lists
        is_valid = not value_validator or value_validator.check.accepts(
            [""], validator.scope
        )
        if is_valid and not (
            is_alone and (source.conversion.is_text or source.conversion.is_list)
        ):
            return None
        reason = f"{local_name(validator.name)} must have a value, but it is null"
        raise cells.fault(index, source.column, reason)

    def markup(
        self,
        template: ElementTemplate,
        names: Sequence[str],
        cells: Cells,
        index: int,
        parent: ElementValidator,
    ) -> tuple[str, str]:
        """The name and the text of the element in one row's xml column."""
        resolver, validator = self.resolver, self.checker.ids
        markup = cells[template.markup][index]
        try:
            fragment = checked_fragment(
                markup, resolver.encoding, bool(resolver.default_namespace)
            )
            if names and fragment.name not in names:
                raise ValueError(f"it holds {fragment.name}; expected {either(names)}")
            if parent is resolver.document:
                resolver.is_fully_checked = False
            elif resolver.write_plan.rules:
                term = term_in(parent, fragment.name)
                if fault := first_fault(validator, [fragment.markup], term):
                    raise ValueError(fault)
        except ValueError as error:
            raise cells.fault(index, template.markup, str(error)) from None
        held = fragment.attributes
        told = [
            (source, held.get(name)) for name, source in template.attributes.items()
        ]
        for source, text in [*told, (template.text or ValueTemplate(), fragment.text)]:
            if text is None or not source.conversion.is_text or source.conversion.steps:
                continue
            for column in source.columns:
                given = cells[column][index]
                if given is not None and given.split() != text.split():
                    reason = f"it differs from the XML in {template.markup}; make one of them null"
                    raise cells.fault(index, column, reason)
        return fragment.name, fragment.markup
