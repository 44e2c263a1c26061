"""XML namespaces. Expat reads names as they are written, and every lane resolves them here."""

from collections.abc import Iterable
from xml.parsers import expat

from ..names import XML, qualified

XMLNS = "http://www.w3.org/2000/xmlns/"


class NamespaceError(ValueError):
    """A name or declaration that XML's namespace rules forbid."""


def declares_namespace(attribute: str) -> bool:
    return attribute == "xmlns" or attribute.startswith("xmlns:")


def is_xml_name(name: str) -> bool:
    """As expat sees it, which is stricter than the standard's fifth edition."""
    try:
        expat.ParserCreate().Parse(f"<{name}/>", True)
    except expat.ExpatError:
        return False
    return name[0] not in "?!"


def split_name(name: str) -> tuple[str, str]:
    """The prefix, which may be empty, and the local name."""
    prefix, colon, local = name.rpartition(":")
    if colon and (not prefix or ":" in prefix or local[:1] in "-.0123456789"):
        raise NamespaceError(f"{name} is not a valid name")
    return prefix, local


class Scope(frozenset[tuple[str, str]]):
    """The (prefix, namespace) pairs in force at an element; `Scope()` is outside the root."""

    def declare(self, attributes: Iterable[tuple[str, str]]) -> "Scope":
        """The scope of a child element that has these attributes."""
        bound = dict(self)
        for name, namespace in attributes:
            if declares_namespace(name):
                prefix = split_name(name)[1] if ":" in name else ""
                reserved = prefix == "xmlns" or namespace == XMLNS
                if reserved or (prefix == "xml") != (namespace == XML):
                    raise NamespaceError(f'{name}="{namespace}" is reserved')
                if prefix and not namespace:
                    raise NamespaceError(f"{name} is empty")
                bound[prefix] = namespace
        return Scope(pair for pair in bound.items() if pair[1])

    def element(self, name: str) -> str:
        """`prefix:local` as `{namespace}local`."""
        prefix, local = split_name(name)
        namespace = XML if prefix == "xml" else dict(self).get(prefix, "")
        if prefix and not namespace:
            raise NamespaceError(f"the prefix of {name} has no xmlns:{prefix}")
        return qualified(namespace, local)

    def attribute(self, name: str) -> str:
        return self.element(name) if ":" in name else name
