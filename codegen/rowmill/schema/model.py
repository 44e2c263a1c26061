"""The schema as the rest of the compiler sees it. Names are `{namespace}local`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from ..diagnostics import Place
from ..runtime.names import local_name, namespace_of

if TYPE_CHECKING:
    from .constraints import IdentityConstraint, WrittenXPath

T = TypeVar("T")

Kind = Literal[
    "string",
    "integer",
    "decimal",
    "double",
    "boolean",
    "date",
    "datetime",
    "base64",
    "hex",
]


NUMBERS = ("integer", "decimal", "double")


class ScopedValue(str):
    """A value as a schema has it, with the prefixes that a QName in it may use."""

    namespaces: Callable[[], Mapping[str | None, str]]


@dataclass(frozen=True)
class Facets:
    """What a schema's restrictions add up to, beyond its built-in type. As written."""

    enumeration: tuple[str, ...] = ()  # empty if any value will do
    patterns: tuple[tuple[str, ...], ...] = ()  # XSD regexes: one of each must match
    min_length: int | None = None  # `length` sets both
    max_length: int | None = None
    min_inclusive: str | None = None
    min_exclusive: str | None = None
    max_inclusive: str | None = None
    max_exclusive: str | None = None
    explicit_timezone: str = "optional"  # or "required", or "prohibited"
    assertions: tuple[WrittenXPath, ...] = field(default=(), repr=False)

    @property
    def bounds(self) -> dict[str, str]:
        """The lower and upper bounds that it has, by the names of their fields."""
        names = "min_inclusive", "min_exclusive", "max_inclusive", "max_exclusive"
        return {n: bound for n in names if (bound := getattr(self, n)) is not None}


@dataclass(frozen=True)
class SimpleType:
    """The type of a text or an attribute. For an xs:list, that of its items."""

    label: str = "xs:string"  # what people call it
    kind: Kind = "string"
    whitespace: Literal["preserve", "replace", "collapse"] = "preserve"
    is_list: bool = False
    bits: int = 64  # of the narrowest signed integer that holds the built-in type
    total_digits: int | None = None
    fraction_digits: int | None = None
    spelling: str = ""  # if inferred: the regex of the values that read back the same
    or_empty: bool = False  # a number, date or the like that may also be left empty
    # The rest says which values are valid: of a whole list or union, not of its parts.
    built_in: str = ""  # the nearest, as "unsignedByte"; empty for a list or a union
    facets: Facets = Facets()
    item: SimpleType | None = None  # of a list
    members: tuple[SimpleType, ...] = ()  # of a union
    name: str = ""  # what xsi:type calls it


@dataclass(frozen=True)
class Attribute:
    name: str
    type: SimpleType
    required: bool = False
    default: str | None = None  # the default or the fixed value
    is_fixed: bool = False


@dataclass(frozen=True)
class Wildcard:
    """xs:any or xs:anyAttribute."""

    namespaces: frozenset[str] = frozenset()
    excluding: bool = True  # it takes every namespace but those
    process: Literal["strict", "lax", "skip"] = field(default="lax", compare=False)
    not_names: frozenset[str] = field(default=frozenset(), compare=False)

    def allows(self, namespace: str) -> bool:
        return (namespace in self.namespaces) != self.excluding


@dataclass(frozen=True, eq=False)
class Group:
    """A sequence, choice or xs:all. Groups compare by identity.

    All uses of a named group share one `Group`, so code that walks particles must
    remember the groups that it has seen, or it may take exponential time.
    """

    kind: Literal["sequence", "choice", "all"]
    particles: tuple[Particle, ...]
    head: str = ""  # set on the choice that stands for a substitution group


@dataclass(frozen=True)
class Particle:
    """An element, wildcard or group in a content model, and how often it occurs."""

    term: Element | Wildcard | Group
    least: int = 1
    most: int | None = 1  # None is unbounded

    @property
    def parts(self) -> tuple[Particle, ...]:
        return self.term.particles if isinstance(self.term, Group) else ()


NO_CONTENT = Particle(Group("sequence", ()))


@dataclass(frozen=True)
class Child:
    """How one name occurs among an element's children, over the whole content model."""

    element: Element
    optional: bool
    repeats: bool
    interleaves: bool  # it repeats in turn with other elements
    head: str = ""  # of the substitution group that the content model refers to


@dataclass(eq=False)
class Type:
    """What an element holds. A simple type is one with `text` and nothing else.

    Each definition has one `Type`, so types compare by identity. The type of `order`
    has `line` in its `content`, and `children` sums that up as a `Child` that repeats.
    The `find_` fields put off work until it is needed.
    """

    label: str = ""  # what people call it; empty if it is anonymous
    name: str = ""  # what xsi:type calls it
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    any_attribute: Wildcard | None = None
    text: SimpleType | None = None  # simple content
    content: Particle | None = None
    mixed: bool = False
    has_stray_text: bool = False  # it is mixed by its samples, which are not prose
    abstract: bool = False
    untyped: bool = False  # xs:anyType; nothing else is set
    defect: str = ""  # why the schema's definition cannot be trusted
    place: Place | None = None
    find_derived: Callable[[], tuple[Type, ...]] = tuple
    is_complex: bool = False  # by its definition, even if it has only `text`
    allows_space: bool = False  # it has a model group, though `content` may be None
    interleaved: Wildcard | None = None  # open content, which `content` has at its end
    derivation: str = "restriction"  # of its base; or "extension"
    blocked: frozenset[str] = frozenset()  # the derivations that may not stand in
    asserts: tuple[WrittenXPath, ...] = ()  # its own; those of its bases hold too
    find_base: Callable[[], Type | None] = type(None)
    find_documentation: Callable[[], str] = str
    find_part_documentation: Callable[[], Mapping[str, str]] = dict

    @property
    def may_hold_text(self) -> bool:
        return bool(self.text) or self.mixed or self.untyped

    @cached_property
    def part_documentation(self) -> Mapping[str, str]:
        """The documentation of each `@attribute` and each reference to an element."""
        return self.find_part_documentation()

    @cached_property
    def base(self) -> Type | None:
        return self.find_base()

    @cached_property
    def derived(self) -> tuple[Type, ...]:
        """The other types with attributes or children that xsi:type may put here."""
        return self.find_derived()

    @cached_property
    def children(self) -> Mapping[str, Child]:
        """The elements that can occur, in the schema's order."""
        from .occurrence import children_of

        return children_of(self.content)

    @cached_property
    def children_called(self) -> Mapping[str, list[Child]]:
        """The children under each `name_key` of their own name or of a head's name."""
        return _by_key(((n, *c.element.heads), c) for n, c in self.children.items())

    @cached_property
    def attributes_called(self) -> Mapping[str, list[Attribute]]:
        return _by_key(([name], each) for name, each in self.attributes.items())

    @cached_property
    def wildcards(self) -> tuple[Particle, ...]:
        """Each xs:any, with its bounds over the whole content model."""
        from .occurrence import wildcards_of

        return wildcards_of(self.content)

    @cached_property
    def redeclared(self) -> Mapping[str, set[tuple[bool, str | None]]]:
        """The children whose declarations differ, with each `nillable` and default."""
        ways: dict[str, set[tuple[bool, str | None]]] = {}
        for term in terms_in(self.content):
            if isinstance(term, Element):
                ways.setdefault(term.name, set()).add((term.nillable, term.default))
        return {name: own for name, own in ways.items() if len(own) > 1}

    def has_one_rule_for(self, name: str) -> bool:
        """Whether a child of this name is validated alike wherever it stands."""
        terms, space = (each.term for each in self.wildcards), namespace_of(name)
        is_wild = any(isinstance(t, Wildcard) and t.allows(space) for t in terms)
        return not (self.untyped or is_wild or name in self.redeclared)


@dataclass(eq=False)
class Element:
    """An element declaration. Declarations compare by identity."""

    name: str
    find_type: Callable[[], Type]  # lazy, so that only what is reached is modelled
    nillable: bool = False
    default: str | None = None  # the default or the fixed value
    heads: tuple[str, ...] = ()  # of every substitution group that it is a member of
    place: Place | None = None
    is_fixed: bool = False
    abstract: bool = False
    blocked: frozenset[str] = frozenset()  # derivations, and "substitution"
    find_documentation: Callable[[], str] = str
    identities: tuple[IdentityConstraint, ...] = ()
    version: int = 0  # the number of the schema's version that declares it

    @cached_property
    def type(self) -> Type:
        return self.find_type()

    @property
    def types(self) -> tuple[Type, ...]:
        """Its declared type, then those that xsi:type may name."""
        return (self.type, *self.type.derived)


@dataclass(frozen=True)
class Globals:
    """What a document can name in a wildcard's place, or in xsi:type."""

    elements: Mapping[str, Element]  # abstract ones too
    attributes: Callable[[], Mapping[str, Attribute]]
    type: Callable[[str], Type | None]
    subtypes: Callable[[str], list[str]]  # derived directly, or at least those
    unchecked: Mapping[str, Place]  # each kind of constraint that the model leaves out


@dataclass(frozen=True)
class Schema:
    """The root elements of an XSD or of samples. All else is reached from them."""

    roots: Mapping[str, Element]  # global elements, the main document's first
    inferred: bool = False  # from samples, so a path that it lacks may still exist
    files: tuple[Path, ...] = ()  # every XSD that was read, the main one first
    named: Globals | None = None  # of one version, unless it is inferred
    parts: tuple[Schema, ...] = ()  # if it unites several versions

    @property
    def versions(self) -> tuple[Schema, ...]:
        return self.parts or (self,)


def terms_in(
    content: Particle | None, enters: Callable[[Particle], object] = bool
) -> Iterator[Element | Wildcard | Group]:
    """Each term once, in the schema's order. It skips the particles that `enters` refuses."""
    waiting, seen = [content] if content else [], set()
    while waiting:
        if enters(particle := waiting.pop()) and particle.term not in seen:
            seen.add(particle.term)
            yield particle.term
            waiting += reversed(particle.parts)


def by_version(elements: Iterable[Element]) -> dict[int, list[Element]]:
    found: dict[int, list[Element]] = {}
    for element in elements:
        found.setdefault(element.version, []).append(element)
    return found


def has_several_names(elements: Iterable[Element]) -> bool:
    """Whether their names differ within one version."""
    return any(len({e.name for e in own}) > 1 for own in by_version(elements).values())


def types_of(elements: Iterable[Element]) -> list[Type]:
    return [type_ for element in elements for type_ in element.types]


def name_key(local: str, namespace: str | None) -> str:
    """Where a type lists the parts that a name test takes. None is any namespace."""
    return local if namespace is None else f"{{{namespace}}}{local}"


def _by_key(named: Iterable[tuple[Iterable[str], T]]) -> dict[str, list[T]]:
    found: dict[str, list[T]] = {}
    for names, part in named:
        keys = {
            name_key(local, namespace)
            for name in names
            for local in (local_name(name), "*")
            for namespace in (namespace_of(name), None)
        }
        for key in keys:
            found.setdefault(key, []).append(part)
    return found
