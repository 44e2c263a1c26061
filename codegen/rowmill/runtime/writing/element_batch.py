"""The attributes and the text of one element, for many rows at a time."""

from collections.abc import Sequence
from typing import Any

from ..names import XML, XSI, local_name, namespace_of, qualified
from ..strict.validators import ElementValidator
from ..xml.canonical import ATTRIBUTE_ESCAPES, TEXT_ESCAPES
from ..xml.scopes import XMLNS
from .cells import Cells, is_all_null, non_null_rows
from .declarations import checked_name, is_nillable, term_in
from .pieces import Pieces, piece_of, spread
from .value_checks import TextChecker, merged_texts
from .write_plan import ElementTemplate, ValueTemplate


class ElementBatch:
    """An element that is about to be written once for each row of `cells`.

    It has the same name, type and declaration in all of those rows, so one validator
    checks whole columns. An example is the `price` element of 4,000 order lines.
    """

    def __init__(
        self,
        checker: TextChecker,
        template: ElementTemplate,
        cells: Cells,
        parent: ElementValidator,
        name: str,
        type_name: str = "",
    ) -> None:
        self.checker, self.resolver = checker, checker.resolver
        self.template, self.cells = template, cells
        self.full_name, self.name, self.type_name = name, local_name(name), type_name
        self.term = term = term_in(parent, name)
        self.validator = self.resolver.validator_for(term, name, type_name)
        self.is_nillable = is_nillable(term)

    def attributes(self) -> Pieces:
        """Each attribute after a space. An optional one is left out where it is null."""
        template, cells, validator = self.template, self.cells, self.validator
        requires = f"{self.name} requires the attribute"
        for name in validator.required:
            if name not in template.attributes:
                reason = f"{requires} {local_name(name)}, which no COLUMN fills"
                raise cells.fault(0, template.choice_column, reason)
        pieces: Pieces = []
        for name, source in template.attributes.items():
            texts, prefixed = merged_texts(source, cells), self.resolver.prefixed(name)
            has_nulls = cells.has_null_in(source.column, texts)
            if has_nulls and name in validator.required:
                fixed = validator.structure.attributes[name].fixed
                if (default := source.conversion.default or fixed) is None:
                    reason = f"{requires} {prefixed}, but the value is null"
                    raise cells.fault(texts.index(None), source.column, reason)
                texts = [default if text is None else text for text in texts]
                has_nulls = False
            if has_nulls and is_all_null(texts):
                continue
            texts = self.checker.attribute(texts, source, validator, prefixed, cells)
            start = f' {prefixed}="'
            if has_nulls:
                pieces.append(["" if t is None else f'{start}{t}"' for t in texts])
            else:
                pieces += [start, piece_of(texts), '"']
        if template.other_attributes:
            rows = non_null_rows(cells[template.other_attributes])
            texts = [self.other_attributes(cells.at([row])) for row in rows]
            pieces.append(spread(texts, rows, cells.size))
        return pieces

    def other_attributes(self, row: Cells) -> str:
        """The attributes in one row's map, each after the namespace that it needs."""
        column, found, checker = self.template.other_attributes, [], self.checker
        source = ValueTemplate((column,))
        for number, (name, text) in enumerate(row[column][0]):
            namespace, validator = namespace_of(name), self.validator
            with row.blaming(0, column):
                prefixed = checked_name(local_name(name), self.resolver.encoding)
                is_reserved = name == "xmlns" or namespace in (XMLNS, XSI)
                is_taken = name in self.template.attributes
                if is_reserved or is_taken or name != qualified(namespace, prefixed):
                    raise ValueError(f"a map cannot give the attribute {name!r:.60}")
            if text is None:
                continue
            if namespace == XML:
                prefixed = f"xml:{prefixed}"
            elif namespace:
                [uri] = checker.texts([namespace], source, None, ATTRIBUTE_ESCAPES, row)
                found.append(f' xmlns:a{number}="{uri}"')
                scope = validator.scope.declare([(f"xmlns:a{number}", namespace)])
                prefixed = f"a{number}:{prefixed}"
                validator = self.resolver.validator_for(
                    self.term, validator.name, self.type_name, scope
                )
            [text] = checker.attribute([text], source, validator, prefixed, row)
            found.append(f' {prefixed}="{text}"')
        return "".join(found)

    def text(self) -> tuple[Pieces, list[int]]:
        """The element's text, and the rows in which it is nil instead."""
        template, cells, validator = self.template, self.cells, self.validator
        if not (template.text or validator.text):
            return [], []
        source = template.text or ValueTemplate()
        texts: Sequence[Any]
        texts = merged_texts(source, cells) if template.text else [None] * cells.size
        nils: list[int] = []
        has_nulls = cells.has_null_in(source.column, texts)
        if has_nulls and self.is_nillable:
            nils = [index for index, text in enumerate(texts) if text is None]
        elif has_nulls:
            default = self.text_for_null(source, texts.index(None))
            texts = [default if text is None else text for text in texts]
        if validator.filler is not None and not validator.text and any(texts):
            index = list(map(bool, texts)).index(True)
            raise cells.fault(index, source.column, f"{self.name} holds no text")
        texts = self.checker.texts(texts, source, validator.text, TEXT_ESCAPES, cells)
        return [piece_of([text or "" for text in texts] if has_nulls else texts)], nils

    def text_for_null(self, source: ValueTemplate, index: int) -> str | None:
        """What stands for a null in an element that must be written and cannot be nil.

        It is the default, or else None, which leaves the element empty.
        """
        conversion, rule = source.conversion, self.validator.text
        default = conversion.default or (rule.default if rule else None)
        if default is not None:
            return default
        # Empty text does not read back as null. That is accepted only where the element
        # is written for the sake of other values.
        is_alone = (self.cells.is_placeholder and rule) or self.template.lists
        is_valid = not rule or rule.check.accepts([""], self.validator.scope)
        if is_valid and not (is_alone and (conversion.is_text or conversion.is_list)):
            return None
        reason = f"{self.name} must have a value, but it is null"
        raise self.cells.fault(index, source.column, reason)

    def optional_leaves(self, margin: str) -> list[str] | None:
        """A fast path for a template that `is_leaf`: whole elements, and "" for nulls.

        It returns None if the declaration needs the general path.
        """
        source, rule, cells = self.template.text, self.validator.text, self.cells
        if not source or not rule or self.validator.required:
            return None
        if is_all_null(texts := cells[source.column]):
            return None
        texts = self.checker.texts(texts, source, rule, TEXT_ESCAPES, cells)
        tag = self.resolver.prefixed(self.full_name)
        start, end, empty = f"{margin}<{tag}>", f"</{tag}>", f"{margin}<{tag}/>"
        return [f"{start}{t}{end}" if t else "" if t is None else empty for t in texts]
