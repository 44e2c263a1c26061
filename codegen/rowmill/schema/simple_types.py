"""xmlschema's simple types, reduced to how a value is read and which are valid."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from xmlschema.validators import XsdList, XsdUnion

from ..runtime.names import local_name, namespace_of, qualified
from .constraints import assertions_of
from .model import Facets, Kind, SimpleType
from .names import XS, label_of

_KINDS: dict[str, Kind] = {
    "integer": "integer",
    "decimal": "decimal",
    "float": "double",
    "double": "double",
    "boolean": "boolean",
    "date": "date",
    "dateTime": "datetime",
    "base64Binary": "base64",
    "hexBinary": "hex",
}
_BITS = {"byte": 8, "short": 16, "int": 32, "unsignedByte": 16, "unsignedShort": 32}
_FACETS = {
    "whiteSpace": "whitespace",
    "totalDigits": "total_digits",
    "fractionDigits": "fraction_digits",
}
_LENGTHS = {
    "minLength": ("min_length",),
    "maxLength": ("max_length",),
    "length": ("min_length", "max_length"),
}
_AS_WRITTEN = {
    "minInclusive": "min_inclusive",
    "minExclusive": "min_exclusive",
    "maxInclusive": "max_inclusive",
    "maxExclusive": "max_exclusive",
    "explicitTimezone": "explicit_timezone",
}


def simple_of(xsd: Any) -> SimpleType:
    """An anonymous type is labelled as the one that it derives from."""
    if xsd.is_complex():
        return simple_of(xsd.content) if xsd.has_simple_content() else SimpleType()
    if isinstance(xsd, XsdList):
        item = simple_of(xsd.item_type)
        simple = replace(_read_as(item), is_list=True, whitespace="collapse", item=item)
    elif isinstance(xsd, XsdUnion):
        simple = _union(xsd.member_types)
    else:
        base = SimpleType() if xsd.base_type is None else simple_of(xsd.base_type)
        simple = _restricted(base, xsd)
    label = label_of(xsd.name) if xsd.name else simple.label
    return replace(simple, label=label, name=xsd.name or "")


def _restricted(base: SimpleType, xsd: Any) -> SimpleType:
    changes: dict[str, Any] = {
        field: facet.value
        for tag, field in _FACETS.items()
        if (facet := xsd.facets.get(qualified(XS, tag))) is not None
        and not facet.errors
    }
    if namespace_of(xsd.name or "") == XS:
        local = local_name(xsd.name)
        changes.update(
            kind=_KINDS.get(local, base.kind),
            bits=_BITS.get(local, base.bits),
            built_in="" if base.is_list else local,
        )
    if base.is_list or "built_in" not in changes:
        changes["facets"] = _narrowed(base.facets, xsd)
    return replace(base, **changes)


def _narrowed(base: Facets, xsd: Any) -> Facets:
    changes: dict[str, Any] = {"assertions": base.assertions + assertions_of(xsd.elem)}
    for name, facet in xsd.facets.items():
        tag = local_name(name or "")
        if tag == "enumeration":
            changes[tag] = tuple(node.get("value", "") for node in facet)
        elif tag == "pattern":
            step = tuple(node.get("value", "") for node in facet)
            changes["patterns"] = (*base.patterns, step)
        elif tag in _LENGTHS and not facet.errors:
            changes |= dict.fromkeys(_LENGTHS[tag], facet.value)
        elif tag in _AS_WRITTEN:
            changes[_AS_WRITTEN[tag]] = facet.elem.get("value", "").strip()
    return replace(base, **changes)


def _read_as(part: SimpleType) -> SimpleType:
    """A list or union that is read as this part is, but is not bound by its facets."""
    return replace(part, built_in="", facets=Facets(), item=None, members=())


def _union(xsds: list[Any]) -> SimpleType:
    members = tuple(map(simple_of, xsds))
    filled = [m for m, xsd in zip(members, xsds, strict=True) if not _only_empty(xsd)]
    if len(filled) == 1:
        return replace(_read_as(filled[0]), or_empty=len(members) > 1, members=members)
    keeps = any(member.whitespace == "preserve" for member in filled)
    return SimpleType(
        "union", whitespace="preserve" if keeps else "collapse", members=members
    )


def _only_empty(xsd: Any) -> bool:
    pattern = xsd.facets.get(qualified(XS, "pattern"))
    patterns = pattern.regexps if pattern else None
    return xsd.max_length == 0 or [""] in (xsd.enumeration, patterns)
