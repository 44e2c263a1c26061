"""Names in a schema."""

import re
from collections.abc import Iterable

from ..runtime.names import XML, local_name, namespace_of

XS = "http://www.w3.org/2001/XMLSchema"
ANY_TYPE = f"{{{XS}}}anyType"
ANY_SIMPLE_TYPE = f"{{{XS}}}anySimpleType"
ANY_ATOMIC_TYPE = f"{{{XS}}}anyAtomicType"


def label_of(name: str) -> str:
    """What people call a definition."""
    return ("xs:" if namespace_of(name) == XS else "") + local_name(name)


def short_name(namespace: str) -> str:
    """A word for a namespace, fit for a prefix or a part of a name: its last."""
    if namespace == XML:
        return "xml"
    words = re.findall("[a-z]{2,20}", namespace.lower())
    return next((word for word in reversed(words) if not word.startswith("xml")), "ns")


def by_local_name(names: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(local_name(name), []).append(name)
    return found
