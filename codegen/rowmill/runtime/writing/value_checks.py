"""Spells texts as their COLUMN says, validates them, and escapes them for XML."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ..conversion.formats import Formats, formatted
from ..conversion.numbers import Separators
from ..conversion.value_types import BOOLEAN, DECIMAL, INTEGER
from ..conversion.values import NOT_IN_XML, Conversion
from ..conversion.zones import Zone
from ..errors import WriteError
from ..outputs.cells import spell_decimal
from ..strict.facets import identities_in
from ..strict.rules import Datatype
from ..strict.validation import Validator
from ..strict.validators import ElementValidator, ValueValidator
from ..xml.canonical import ATTRIBUTE_ESCAPES
from ..xml.scopes import Scope
from .cells import (
    Cells,
    is_all_null,
    is_uniform,
    non_null_rows,
    with_nulls,
    without_nulls,
)
from .declarations import DeclarationResolver
from .write_plan import ValueTemplate

CONTROL_BYTES = bytes(range(32)).translate(None, b"\t\n\r")
# For a value type, the XSD type that accepts every usual spelling of it.
OPEN_TYPES = {
    "boolean": Datatype("boolean"),
    "decimal": Datatype("decimal"),
    "double": Datatype("double"),
    "date": Datatype("date"),
    "time": Datatype("time"),
    "datetime": Datatype("dateTime"),
}


def has_illegal_character(text: str) -> bool:
    if text.isascii():
        return len(text.encode().translate(None, CONTROL_BYTES)) < len(text)
    return not text.isprintable() and bool(re.search(NOT_IN_XML, text))


def merged_texts(source: ValueTemplate, cells: Cells) -> Sequence[Any]:
    """One text for each row from all the columns of `source`, which must agree."""
    columns = [cells[name] for name in source.columns]
    if source.fixed is not None:
        columns.append([source.fixed] * cells.size)
    if len(columns) == 1:
        return columns[0]
    texts = []
    for index, each in enumerate(zip(*columns, strict=True)):
        first, *others = [t for t in dict.fromkeys(each) if t is not None] or [None]
        if others:
            reason = f"one place would get both {first!r:.60} and {others[0]!r:.60}"
            raise cells.fault(index, " and ".join(source.columns), reason)
        texts.append(first)
    return texts


def respelled(text: str, conversion: Conversion) -> str:
    """The text as DECIMAL or the first fitting FORMAT has it. It must read back equal."""
    value, texts = conversion.kind.parse(text), [text]
    for step in conversion.steps:
        if isinstance(step, Separators):
            texts = [text.replace(".", step.decimal)]
        elif isinstance(step, Formats):
            texts = [formatted(value, format) for format in step.formats]
    plain = tuple(s for s in conversion.steps if isinstance(s, Zone))
    wanted = conversion._replace(steps=plain, whitespace="preserve").value(text)
    problem = "it would not read back the same with its COLUMN's PATTERN or FORMAT"
    for each in texts:
        try:
            found = conversion._replace(whitespace="preserve").value(each)
        except ValueError as error:
            problem = str(error)
        else:
            if found == wanted or repr(found) == repr(wanted):
                return each
    raise ValueError(f"{text!r:.60} cannot be written: {problem}")


def other_spellings(text: str, conversion: Conversion) -> list[str]:
    """Other spellings of the same value, for a type whose pattern takes only some."""
    value_type = conversion.kind
    if value_type is BOOLEAN and text in ("true", "false"):
        return ["1" if text == "true" else "0"]
    if value_type not in (INTEGER, DECIMAL) or conversion.steps or conversion.is_list:
        return []
    number = spell_decimal(Decimal(text))
    stem = number if "." in number else f"{number}."
    padded = [stem + "0" * n for n in range("." not in number, 10)]
    leading = list(map(number.zfill, range(2, 21)))
    return [number, *(padded if value_type is DECIMAL else ()), *leading]


def accepted_spelling(
    text: str, conversion: Conversion, validator: ValueValidator, scope: Scope
) -> tuple[str, Any]:
    """This text, or another spelling that the type accepts; and the value it has."""
    if not text and validator.default:
        text = " "  # this is empty too, where spaces are collapsed
        if not conversion.is_text or conversion.value(text) != "":
            reason = f"an empty element would mean {validator.default!r:.60}"
            raise ValueError(f"{reason}, its default")
    try:
        return text, validator.value(text, scope)
    except ValueError:
        if validator.check.patterns:
            for other in other_spellings(text, conversion):
                with suppress(ValueError):
                    return other, validator.value(other, scope)
        raise


class TextChecker:
    """Validates whole columns of texts, and keeps track of one document's IDs."""

    def __init__(self, resolver: DeclarationResolver) -> None:
        self.resolver, self.scope = resolver, resolver.scope
        self.ids = Validator(resolver.rules)  # it records IDs and references to them
        # For each ID that has not come yet, the first place that refers to it.
        self.referrers: dict[str, tuple[str, int, str]] = {}

    def attribute(
        self,
        texts: Sequence[str],
        source: ValueTemplate,
        element: ElementValidator,
        name: str,
        cells: Cells,
    ) -> Sequence[str]:
        """As `texts`, for the attribute of `element` that has this prefixed name."""
        try:
            validator = element.attribute_validator(name)
        except ValueError as error:
            index = non_null_rows(texts)[0]
            raise cells.fault(index, source.column, str(error)) from None
        return self.texts(texts, source, validator, ATTRIBUTE_ESCAPES, cells)

    def texts(
        self,
        texts: Sequence[Any],
        source: ValueTemplate,
        validator: ValueValidator | None,
        escapes: Mapping[int, str],
        cells: Cells,
    ) -> Sequence[Any]:
        """The texts as they go into the document: valid and escaped. Nulls stay."""
        column = source.column
        has_identities = validator and validator.check.has_identities
        if is_all_null(texts):
            return texts
        if len(texts) > 1 and not has_identities and is_uniform(texts):
            [text] = self.texts(texts[:1], source, validator, escapes, cells)
            return [text] * len(texts)
        typed = cells.typed(column) if texts is cells.get(column) else None
        if typed and self.are_valid_as(typed, source.conversion, validator):
            return texts  # numbers and dates hold nothing to escape
        try:
            given, whole = texts, "".join(texts)
        except TypeError:
            whole = "".join(given := without_nulls(texts))
        if has_illegal_character(whole):
            for index, text in enumerate(texts):
                if found := re.search(NOT_IN_XML, text or ""):
                    reason = f"XML cannot hold the character U+{ord(found[0]):04X}"
                    raise cells.fault(index, column, reason)
        needs_respelling = bool(source.conversion.steps)
        if needs_respelling or (validator and not self.are_valid(given, validator)):
            given = [
                self.valid(text, source, validator, cells, index)
                for index, text in enumerate(texts)
                if text is not None
            ]
            texts, whole = with_nulls(given, texts), "".join(given)
        needed = {chr(code): escapes[code] for code in escapes if chr(code) in whole}
        return with_nulls(escaped_all(given, needed), texts) if needed else texts

    def are_valid_as(
        self,
        typed: Sequence[Any],
        conversion: Conversion,
        validator: ValueValidator | None,
    ) -> bool:
        """Whether the typed values prove the texts valid. False only means unproven."""
        if conversion.steps or validator is None:
            return not conversion.steps
        type_ = validator.check.type
        if validator.fixed is not None or type_.patterns or type_.enumeration:
            return False
        if conversion.kind is INTEGER and type_.primitive in ("integer", "decimal"):
            try:
                ends = min(typed), max(typed)
            except TypeError:
                ends = min(numbers := without_nulls(typed)), max(numbers)
            return validator.check.accepts(list(map(repr, ends)), self.scope)
        return type_ == OPEN_TYPES.get(conversion.kind.name)

    def are_valid(self, texts: Sequence[str], validator: ValueValidator) -> bool:
        if validator.check.has_identities or (validator.default and "" in texts):
            return False
        return validator.accepts_column(list(texts), self.scope)

    def valid(
        self,
        text: str,
        source: ValueTemplate,
        validator: ValueValidator | None,
        cells: Cells,
        index: int,
    ) -> str:
        """The text of one row, spelled so that it is valid, with its IDs recorded."""
        conversion, place = source.conversion, cells.place(index, source.column)
        try:
            text = respelled(text, conversion) if conversion.steps else text
            if validator is None:
                return text
            text, value = accepted_spelling(text, conversion, validator, self.scope)
        except ValueError as error:
            raise WriteError(str(error), *place) from None
        if fault := self.ids.record_ids(names := list(identities_in(value))):
            raise WriteError(fault, *place)
        for name in names:
            if name in self.ids.references:
                self.referrers.setdefault(name, place)
        return text

    def check_references(self) -> None:
        missing = next(iter(self.ids.references), "")
        if fault := self.ids.end_document(""):
            place = self.referrers.get(missing)
            raise WriteError(fault, *place) if place else WriteError(fault)


def escaped_all(texts: Sequence[str], escapes: Mapping[str, str]) -> Sequence[str]:
    joined = "\0".join(texts)
    for character, escape in escapes.items():  # & comes first
        joined = joined.replace(character, escape)
    return joined.split("\0")
