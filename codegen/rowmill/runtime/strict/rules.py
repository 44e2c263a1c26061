"""The rules of validation as data. A type is referred to by its key in `Rules.types`."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, Protocol

from ..names import namespace_of

SET_ESCAPE = r"\\[pP]\{[^}]*\}"  # in a pattern; `Rules.characters` has what it means


class Declared(NamedTuple):
    """What an element's declaration says."""

    type: str
    is_nillable: bool = False
    default: str | None = None
    is_fixed: bool = False  # to the default
    blocks: tuple[str, ...] = ()  # the derivations that xsi:type may not use
    is_abstract: bool = False
    constraints: tuple[str, ...] = ()  # keys of `Rules.constraints`


class AttributeUse(NamedTuple):
    type: str
    is_required: bool = False
    fixed: str | None = None
    default: str | None = None

    @property
    def implied(self) -> str | None:
        """Its value where a document leaves it out."""
        return self.default if self.fixed is None else self.fixed


class AnyName(NamedTuple):
    """xs:any or xs:anyAttribute."""

    process: Literal["strict", "lax", "skip"]
    only: tuple[str, ...] | None = None  # namespaces
    but: tuple[str, ...] = ()
    but_names: tuple[str, ...] = ()

    def allows(self, name: str) -> bool:
        namespace = namespace_of(name)
        is_listed = self.only is None or namespace in self.only
        return is_listed and namespace not in self.but and name not in self.but_names


class ModelState(NamedTuple):
    """One particle of a content model or pattern: a group, or a leaf that matches.

    A table of them is a tree, numbered from 0 in the order in which it is written. A
    leaf has one of `on` (declarations by name), `wildcard` and `character`.
    """

    on: Mapping[str, Declared] = {}
    wildcard: AnyName | None = None
    character: str = ""  # in a pattern's table, the regex of one
    group: Literal["", "sequence", "choice", "all"] = ""
    parts: tuple[int, ...] = ()  # of a group
    least: int = 1
    most: int | None = 1


def child_particle(
    name: str, type: str, least: int = 1, most: int | None = 1
) -> ModelState:
    """A short way to write the leaf of one element, whose declaration has just a type."""
    return ModelState({name: Declared(type)}, least=least, most=most)


def particles(*states: ModelState) -> dict[int, ModelState]:
    return dict(enumerate(states))


class PatternFacet(NamedTuple):
    """An xs:pattern: as the schema wrote it, and in a form that can be matched."""

    written: str
    regex: str = ""  # if Python spells it otherwise
    states: Mapping[int, ModelState] = {}  # instead, where a regex could take forever


class Datatype(NamedTuple):
    """A simple type: a primitive, a list or a union, with all its facets."""

    primitive: str = ""
    item: str = ""
    members: tuple[str, ...] = ()
    whitespace: Literal["preserve", "replace", "collapse"] = "collapse"
    patterns: tuple[PatternFacet, ...] = ()
    enumeration: tuple[str, ...] = ()
    min_length: int = 0
    max_length: int | None = None
    total_digits: int | None = None
    fraction_digits: int | None = None
    bounds: Mapping[str, str] = {}  # ">=", ">", "<=" or "<" -> a value
    is_zoned: bool | None = None


class Structure(NamedTuple):
    """A complex type. Without `text`, `states` or `is_mixed` it is empty."""

    attributes: Mapping[str, AttributeUse] = {}
    any_attribute: AnyName | None = None
    text: str = ""
    states: Mapping[int, ModelState] = {}
    anywhere: AnyName | None = None  # open content
    is_mixed: bool = False
    defect: str = ""  # why nothing is valid against it


class Derivation(NamedTuple):
    """A type that xsi:type may name."""

    type: str
    base: str = ""  # the name of the nearest that has one
    ways: tuple[str, ...] = ("restriction",)


class Constraint(NamedTuple):
    """An identity constraint. The names in its paths are `{namespace}local`."""

    kind: str  # key, unique or keyref
    selector: str
    fields: tuple[str, ...]
    refer: str = ""  # of a keyref, its key
    # Of a keyref: its key is declared on the same element, and on none within that.
    is_local: bool = False


class AssertionRule(Protocol):
    """An assertion of XSD 1.1. It takes XPath, so a generated module has none."""

    def check_value(self, check: Any, text: str, scope: Any) -> None:
        """Raise ValueError if it fails for a text that passes this `ValueCheck`."""


class Rules(NamedTuple):
    """All that a strict parser or a writer knows of its XSD.

    A writer's `types` lacks those of the elements that it never writes.
    """

    types: Mapping[str, Datatype | Structure] = {}
    # The global ones that roots and wildcards reach.
    elements: Mapping[str, Declared] = {}
    attributes: Mapping[str, AttributeUse] = {}
    derivations: Mapping[str, Derivation] = {}
    characters: Mapping[str, str] = {}  # an escape in patterns -> its ranges
    # With several versions or an envelope, each version has its own rules, and its roots.
    roots: tuple[str, ...] = ()
    envelope: tuple[tuple[str, ...], ...] = ()
    versions: tuple["Rules", ...] = ()
    constraints: Mapping[str, Constraint] = {}
    assertions: Mapping[str, tuple[AssertionRule, ...]] = {}  # by a type's key
    # The classes that check those two, in all versions. A module has the code of only these.
    watchers: tuple[Callable[[Any], Any], ...] = ()

    @property
    def has_assertions(self) -> bool:
        return any(each.assertions for each in (self, *self.versions))
