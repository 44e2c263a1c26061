"""Converts xmlschema's attributes, wildcards and names to those of the model."""

from __future__ import annotations

from functools import partial
from typing import Any

from xmlschema.validators import XsdAtomicBuiltin

from ..runtime.names import qualified
from .model import Attribute, Wildcard
from .names import ANY_ATOMIC_TYPE, ANY_SIMPLE_TYPE, ANY_TYPE
from .simple_types import simple_of


def element_name(xsd: Any) -> str:
    """A local element's name. Asking xmlschema for it would build the type as well."""
    form = xsd.elem.get("form", xsd.schema.element_form_default)
    namespace = xsd.schema.target_namespace if form == "qualified" else ""
    return qualified(xsd.elem.get("targetNamespace", namespace), xsd.elem.get("name"))


def base_of(xsd: Any) -> Any:
    if xsd.base_type is not None:
        return xsd.base_type
    if xsd.is_complex() or xsd.name == ANY_SIMPLE_TYPE:
        return xsd.maps.types[ANY_TYPE]
    is_primitive = isinstance(xsd, XsdAtomicBuiltin)
    return xsd.maps.types[ANY_ATOMIC_TYPE if is_primitive else ANY_SIMPLE_TYPE]


def attribute_of(name: str, xsd: Any) -> Attribute:
    is_required, is_fixed = xsd.use == "required", xsd.fixed is not None
    return Attribute(
        name, simple_of(xsd.type), is_required, xsd.value_constraint, is_fixed
    )


def attribute_order(attributes: Any) -> list[str | None]:
    """Inherited ones first. Iterating over a group with a wildcard would sort it."""
    base = attributes.base_attributes
    inherited = [] if base is None else attribute_order(base)
    return list(dict.fromkeys([*inherited, *attributes._attribute_group]))


def wildcard_of(xsd: Any) -> Wildcard:
    not_names = frozenset(xsd.not_qname)
    wildcard = partial(Wildcard, process=xsd.process_contents, not_names=not_names)
    if xsd.not_namespace:
        return wildcard(frozenset(xsd.not_namespace))
    if "##any" in xsd.namespace:
        return wildcard()
    if "##other" in xsd.namespace:
        return wildcard(frozenset({"", xsd.target_namespace}))
    return wildcard(frozenset(xsd.namespace), excluding=False)
