"""The values of a constraint's fields, in a form that is equal where XSD says they are.

So `1` and `1.0` are one decimal, while the string "1" and the float 1 are others.
"""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..conversion.values import XML_SPACE, convert_quickly
from ..names import XSI_ATTRIBUTES
from ..xml.scopes import Scope
from .facets import ValueCheck
from .key_paths import PathMatch
from .validators import ElementValidator, ValueValidator

STRINGS = ("string", "ID", "IDREF")
DECIMALS = ("decimal", "integer")


def key_value(check: ValueCheck, text: str, scope: Scope | None) -> Hashable:
    """The value of a valid text. The commonest kinds are bare, to take less memory."""
    values: list[Hashable] = []
    for primitive, lexical, value in check.atoms(text, scope):
        if primitive in STRINGS:
            values.append(lexical)
        elif primitive == "integer" and len(lexical) < 20:
            values.append(int(value))
        else:
            values.append(value if primitive in DECIMALS else (primitive, value))
    return values[0] if len(values) == 1 else ("list", tuple(values))


def field_value(validator: ValueValidator, text: str, scope: Scope) -> Hashable:
    """The value of a valid text, which may be left to its default."""
    if not text and validator.default is not None:
        return key_value(validator.check, validator.default, None)
    return key_value(validator.check, text, scope)


def field_column(
    validator: ValueValidator, texts: list[str], scope: Scope
) -> Iterable[Hashable]:
    """The same for many valid texts."""
    check = validator.check
    if all(texts) and check.type.primitive in STRINGS:
        if normalized := convert_quickly(texts, check.conversion):
            return normalized
    elif check.type.primitive in DECIMALS:
        with suppress(ValueError):
            return list(map(int, texts))
    values = {text: field_value(validator, text, scope) for text in set(texts)}
    return map(values.__getitem__, texts)


class FieldAttribute(NamedTuple):
    """An attribute that a field selects."""

    raw: str  # as written; empty if the element leaves it to its default
    name: str
    validator: ValueValidator | None  # None if no declaration gives it a type
    default: str | None = None

    def default_value(self) -> Hashable:
        assert self.validator and self.default is not None
        return key_value(self.validator.check, self.default, None)

    def untyped_value(self, text: str) -> str | None:
        """The attributes of xsi need no declaration. Any other then has no value."""
        return text.strip(XML_SPACE) if self.name in XSI_ATTRIBUTES else None


def field_attributes(
    match: PathMatch, element: ElementValidator, written: Iterable[str]
) -> Iterator[FieldAttribute]:
    """Those of the written attributes and the defaults that a field selects.

    Raises ValueError if the element may not have one of them.
    """
    uses, wildcard = element.structure.attributes, element.structure.any_attribute
    is_skipping = wildcard and wildcard.process == "skip"
    given = {element.attribute_name(raw): raw for raw in written}
    for name, raw in given.items():
        if name and match.selects_attribute(name):
            validator = element.attribute_validator(raw)
            if name in uses:
                yield FieldAttribute(raw, name, validator, uses[name].implied)
            elif name in XSI_ATTRIBUTES or not is_skipping:
                yield FieldAttribute(raw, name, validator)
    for name in element.implied_attributes:
        if name not in given and match.selects_attribute(name):
            validator = ValueValidator(element.compiled.check(uses[name].type))
            yield FieldAttribute("", name, validator, uses[name].implied)
