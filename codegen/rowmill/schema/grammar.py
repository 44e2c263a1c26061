"""The part of XSD's own grammar without which a definition would be misread."""

from __future__ import annotations

import re

from lxml import etree

from ..runtime.names import local_name, namespace_of
from .names import XS, label_of

LINKS = ("include", "import", "redefine", "override")

_TYPES = ("simpleType", "complexType")
_GLOBALS = (*_TYPES, "element", "attribute", "group", "attributeGroup", "notation")
_MODELS = ("sequence", "choice", "all")
_PARTICLES = (*_MODELS, "element", "group", "any")
_BODY = (
    *_MODELS,
    "group",
    "openContent",
    "attribute",
    "attributeGroup",
    "anyAttribute",
)
_FACETS = (
    *("length", "minLength", "maxLength", "pattern", "enumeration", "whiteSpace"),
    *("minInclusive", "maxInclusive", "minExclusive", "maxExclusive"),
    *("totalDigits", "fractionDigits", "explicitTimezone"),
)
_CHILDREN = {
    "schema": (*LINKS, *_GLOBALS, "defaultOpenContent"),
    "element": _TYPES,
    "complexType": (*_BODY, "simpleContent", "complexContent"),
    "simpleType": ("restriction", "list", "union"),
    "extension": _BODY,
    "restriction": (*_BODY, *_FACETS, "simpleType"),
    "group": _MODELS,
    "attributeGroup": ("attribute", "attributeGroup", "anyAttribute"),
    **dict.fromkeys(("redefine", "override"), _GLOBALS),
    **dict.fromkeys(_MODELS, _PARTICLES),
    **dict.fromkeys(("simpleContent", "complexContent"), ("extension", "restriction")),
    **dict.fromkeys(("attribute", "list", "union"), ("simpleType",)),
    **dict.fromkeys(("openContent", "defaultOpenContent"), ("any",)),
}
_NAMED = ("element", "attribute", "group", "attributeGroup")
_BOUNDS = {"minOccurs": r"\+?[0-9]{1,99}", "maxOccurs": r"\+?[0-9]{1,99}|unbounded"}


def fault_of(child: etree._Element, parent: etree._Element) -> str:
    """Why `child` cannot be read, if it cannot."""
    tag, label = local_name(child.tag), label_of(child.tag)
    if namespace_of(child.tag) != XS:
        return f"{label} is not in XSD's namespace"
    if tag not in _CHILDREN.get(local_name(parent.tag), ()):
        return f"{label} cannot stand in {label_of(parent.tag)}"
    if tag in _NAMED and not (child.get("name") or child.get("ref")):
        return f"{label} has neither a name nor a ref"
    for bound, pattern in _BOUNDS.items():
        if not re.fullmatch(pattern, value := child.get(bound, "1").strip()):
            return f"{bound}={value!r} is not a number"
    return ""
