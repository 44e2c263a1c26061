"""xmlschema's simple types, reduced to what decides how a value is read."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from xmlschema.validators import XsdList, XsdUnion

from ..runtime.names import local_name, namespace_of, qualified
from .model import Kind, Simple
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


def simple_of(xsd: Any) -> Simple:
    """An anonymous type is labelled as the one that it derives from."""
    if xsd.is_complex():
        return simple_of(xsd.content) if xsd.has_simple_content() else Simple()
    if isinstance(xsd, XsdList):
        simple = replace(simple_of(xsd.item_type), is_list=True, whitespace="collapse")
    elif isinstance(xsd, XsdUnion):
        simple = _union(xsd.member_types)
    else:
        simple = _restricted(
            Simple() if xsd.base_type is None else simple_of(xsd.base_type), xsd
        )
    return replace(simple, label=label_of(xsd.name)) if xsd.name else simple


def _restricted(base: Simple, xsd: Any) -> Simple:
    changes: dict[str, Any] = {
        field: facet.value
        for tag, field in _FACETS.items()
        if (facet := xsd.facets.get(qualified(XS, tag))) is not None
        and not facet.errors
    }
    if namespace_of(xsd.name or "") == XS:
        local = local_name(xsd.name)
        changes.update(
            kind=_KINDS.get(local, base.kind), bits=_BITS.get(local, base.bits)
        )
    return replace(base, **changes)


def _union(members: list[Any]) -> Simple:
    filled = [simple_of(member) for member in members if not _only_empty(member)]
    if len(filled) == 1:
        return replace(filled[0], or_empty=len(members) > 1)
    keeps = any(member.whitespace == "preserve" for member in filled)
    return Simple("union", whitespace="preserve" if keeps else "collapse")


def _only_empty(xsd: Any) -> bool:
    pattern = xsd.facets.get(qualified(XS, "pattern"))
    return bool(
        xsd.max_length == 0
        or xsd.enumeration == [""]
        or pattern
        and pattern.regexps == [""]
    )
