"""XML namespaces. Expat reads names as they are written, and every lane resolves them here."""

from collections.abc import Iterable, Iterator, Mapping
from xml.parsers import expat

from ..names import XML, XSI, qualified

XMLNS = "http://www.w3.org/2000/xmlns/"
PREFIXES_A_LAYER = 100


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


def is_special(attribute: str) -> bool:
    """Whether it is a declaration, or with the right prefix xsi:type or xsi:nil."""
    return declares_namespace(attribute) or attribute.endswith((":type", ":nil"))


def split_name(name: str) -> tuple[str, str]:
    """The prefix, which may be empty, and the local name."""
    prefix, colon, local = name.rpartition(":")
    if colon and (not prefix or ":" in prefix or local[:1] in "-.0123456789"):
        raise NamespaceError(f"{name} is not a valid name")
    return prefix, local


class Scope:
    """The (prefix, namespace) pairs in force at an element; `Scope()` is outside the root."""

    def __init__(
        self, pairs: Iterable[tuple[str, str]] = (), outer: "Scope | None" = None
    ) -> None:
        self.own = dict(pairs)
        self.outer = outer  # where there are too many to copy for each declaration
        self.identity = frozenset(self.own.items()), outer
        self.hash = hash(self.identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scope) and self.identity == other.identity

    def __hash__(self) -> int:
        return self.hash

    def __iter__(self) -> Iterator[tuple[str, str]]:
        bound, layer = dict(self.own), self
        while layer.outer:
            layer = layer.outer
            for prefix, namespace in layer.own.items():
                bound.setdefault(prefix, namespace)
        return (pair for pair in bound.items() if pair[1])

    def namespace(self, prefix: str) -> str:
        layer = self
        while prefix not in layer.own and layer.outer:
            layer = layer.outer
        return layer.own.get(prefix, "")

    def may_have_two_prefixes(self, namespace: str) -> bool:
        if self.outer or len(self.own) > PREFIXES_A_LAYER:
            return True
        return sum(bool(p) and bound == namespace for p, bound in self.own.items()) > 1

    def declare(self, attributes: Iterable[tuple[str, str]]) -> "Scope":
        """The scope of a child element that has these attributes."""
        new = {}
        for name, namespace in attributes:
            if declares_namespace(name):
                prefix = split_name(name)[1] if ":" in name else ""
                reserved = prefix == "xmlns" or namespace == XMLNS
                if reserved or (prefix == "xml") != (namespace == XML):
                    raise NamespaceError(f'{name}="{namespace}" is reserved')
                if prefix and not namespace:
                    raise NamespaceError(f"{name} is empty")
                if self.namespace(prefix) != namespace:
                    new[prefix] = namespace
        if not new:
            return self
        if len(self.own) > PREFIXES_A_LAYER:
            return Scope(new.items(), self)
        return Scope((self.own | new).items(), self.outer)

    def specials_of(self, attributes: Mapping[str, str]) -> frozenset[tuple[str, str]]:
        """The declarations, xsi:type and xsi:nil among a child element's attributes."""
        found = []
        for name, value in attributes.items():
            if is_special(name):
                prefix = name.partition(":")[0]
                namespace = attributes.get(f"xmlns:{prefix}") or self.namespace(prefix)
                if prefix == "xmlns" or namespace == XSI:
                    found.append((name, value))
        return frozenset(found)

    def size_with(self, specials: Iterable[tuple[str, str]]) -> int:
        """Roughly the bytes that it takes to keep a child's scope and these attributes."""
        own = sum(300 + len(name) + len(value) for name, value in specials)
        return own and own + 150 * min(len(self.own), PREFIXES_A_LAYER)

    def element(self, name: str) -> str:
        """`prefix:local` as `{namespace}local`."""
        prefix, local = split_name(name)
        namespace = XML if prefix == "xml" else self.namespace(prefix)
        if prefix and not namespace:
            raise NamespaceError(f"the prefix of {name} has no xmlns:{prefix}")
        return qualified(namespace, local)

    def attribute(self, name: str) -> str:
        is_plain = ":" not in name or declares_namespace(name)
        return name if is_plain else self.element(name)
