"""Makes a validation rule for each type that a document can reach from its root."""

from collections.abc import Iterable, Iterator, Sequence

from ...content.datatypes import Datatypes, resolved
from ...content.expressions import Expression, Node, table_of
from ...diagnostics import Place, Report
from ...runtime.names import local_name
from ...runtime.strict.keys import KeyWatcher
from ...runtime.strict.rules import (
    AnyName,
    AssertionRule,
    AttributeUse,
    Datatype,
    Declared,
    Derivation,
    ModelState,
    Rules,
    Structure,
)
from ...runtime.strict.validators import anything
from ...schema.constraints import WrittenXPath
from ...schema.model import (
    Attribute,
    Element,
    Globals,
    Group,
    Particle,
    SimpleType,
    Type,
    Wildcard,
)
from ...schema.names import ANY_TYPE, UniqueNames
from .identities import ConstraintRules, with_local_keyrefs

DERIVATION_METHODS = {"extension", "restriction"}


def rules_for(named: Globals, roots: Iterable[str], report: Report) -> Rules:
    """`roots` are the names that a document may start with."""
    for what, place in named.unchecked.items():
        report.warn("not-validated", f"{what} are not checked", place)
    builder = RuleBuilder(named, report)
    for name in roots:
        builder.add_global(name)
    while builder.waiting:
        builder.define(*builder.waiting.pop())
    report.stop_on_errors()
    rules = Rules(
        builder.types,
        builder.elements,
        builder.attributes,
        builder.derivations,
        builder.datatypes.characters,
        constraints=builder.constraints.rules,
        assertions=builder.assertions,
    )
    return with_watchers(rules._replace(constraints=with_local_keyrefs(rules)))


def with_watchers(rules: Rules) -> Rules:
    """The rules, with the watchers that they or their versions need."""
    versions = tuple(version._replace(watchers=()) for version in rules.versions)
    watchers: list[type] = []
    if any(each.constraints for each in (rules, *versions)):
        watchers.append(KeyWatcher)
    if rules.has_assertions:
        from .assertions import AssertionWatcher

        watchers.append(AssertionWatcher)
    return rules._replace(versions=versions, watchers=tuple(watchers))


def without_assertions(rules: Rules) -> Rules:
    """The rules for a generated module, which has no XPath."""
    versions = tuple(map(without_assertions, rules.versions))
    return with_watchers(rules._replace(assertions={}, versions=versions))


def lineage(type_: Type) -> Iterator[Type]:
    ancestor: Type | None = type_
    while ancestor:
        yield ancestor
        ancestor = ancestor.base


def is_blocked(member: Element, head: Element) -> bool:
    """Whether a member may not replace its head, for how its type is derived."""
    ways, blocked = set(), head.blocked | head.type.blocked
    for type_ in lineage(member.type):
        if type_ is head.type:
            break
        ways.add(type_.derivation)
        blocked |= type_.blocked if type_ is not member.type else set()
    return not ways.isdisjoint(blocked)


class RuleBuilder:
    """Collects rules from a worklist, so that recursive types need no recursion.

    `key_of` gives a type its key at once and puts it in `waiting`. `define` makes its
    rule later, which may add more types.
    """

    def __init__(self, named: Globals, report: Report) -> None:
        self.named = named
        self.report = report
        self.datatypes = Datatypes(self.key_of)
        self.constraints = ConstraintRules(report)
        self.assertions: dict[str, tuple[AssertionRule, ...]] = {}
        self.keys: dict[Type | SimpleType, str] = {}
        self.distinct = UniqueNames(" #")
        self.waiting: list[tuple[str, Type | SimpleType, Place | None]] = []
        self.place: Place | None = None  # of the type being defined
        self.groups: dict[Group, tuple[Node, ...]] = {}
        self.followed: set[object] = set()  # the wildcards and base types already seen
        self.types: dict[str, Datatype | Structure] = {}
        self.elements: dict[str, Declared] = {}
        self.attributes: dict[str, AttributeUse] = {}
        self.derivations: dict[str, Derivation] = {}

    def is_new(self, what: object) -> bool:
        is_new = what not in self.followed
        self.followed.add(what)
        return is_new

    def key_of(self, type_: Type | SimpleType, owner: str = "") -> str:
        place = getattr(type_, "place", None) or self.place
        if isinstance(type_, Type) and type_.text and not type_.is_complex:
            type_ = type_.text
        if type_ not in self.keys:
            label = type_.label if type_.name else anonymous(type_, owner)
            key = self.distinct.first_free(label)
            self.keys[type_], self.types[key] = key, Structure()
            self.waiting.append((key, type_, place))
        return self.keys[type_]

    def define(self, key: str, type_: Type | SimpleType, place: Place | None) -> None:
        self.place = place
        try:
            if isinstance(type_, SimpleType):
                self.types[key] = self.datatypes.rule(type_)
                self.add_assertions(key, type_.facets.assertions)
            else:
                self.types[key] = self.structure(type_)
                inherited = [test for each in lineage(type_) for test in each.asserts]
                self.add_assertions(key, inherited)
        except ValueError as error:
            message = f"--strict cannot check {key}: {error}"
            self.report.error("cannot-validate", message, place, "mend the schema")

    def add_assertions(self, key: str, written: Sequence[WrittenXPath]) -> None:
        if written:
            from .assertions import assertions_from

            if found := tuple(assertions_from(written, self.report)):
                self.assertions[key] = found

    def structure(self, type_: Type) -> Structure:
        if type_.untyped:
            self.reach_elements(wildcard := AnyName("lax"))
            self.reach_attributes(wildcard)
            return anything(wildcard)
        if type_.defect:
            return Structure(defect=f"it cannot be validated: {type_.defect}")
        if type_.abstract:
            why = f"its type {type_.label} is abstract"
            return Structure(defect=f"{why}; expected xsi:type to name another")
        no_element = Expression("sequence", ()) if type_.allows_space else None
        content = self.node(type_.content) if type_.content else no_element
        rule = Structure(
            {name: self.use(attribute) for name, attribute in type_.attributes.items()},
            any_name(type_.any_attribute) if type_.any_attribute else None,
            self.key_of(type_.text) if type_.text else "",
            table_of(content) if content else {},
            any_name(type_.interleaved) if type_.interleaved else None,
            type_.mixed,
        )
        if rule.any_attribute:
            self.reach_attributes(rule.any_attribute)
        return rule

    def use(self, attribute: Attribute) -> AttributeUse:
        value = attribute.default and resolved(attribute.default, attribute.type)
        use = AttributeUse(self.key_of(attribute.type), attribute.required)
        if attribute.is_fixed:
            return use._replace(fixed=value)
        return use._replace(default=value)

    def declared(self, element: Element) -> Declared:
        type_ = element.type
        key = self.key_of(type_, local_name(element.name))
        self.reach_derived(type_.name)
        if type_.text and not type_.is_complex:
            self.reach_members(type_.text)
        return Declared(
            key,
            element.nillable,
            element.default and resolved(element.default, type_.text),
            element.is_fixed,
            tuple(sorted((element.blocked | type_.blocked) & DERIVATION_METHODS)),
            element.abstract,
            self.constraints.keys_of(element.identities),
        )

    def node(self, particle: Particle) -> Node:
        term, bounds = particle.term, (particle.least, particle.most)
        if isinstance(term, Element):
            leaf = ModelState({term.name: self.declared(term)})
        elif isinstance(term, Wildcard):
            leaf = ModelState(wildcard=any_name(term))
            self.reach_elements(any_name(term))
        else:
            if term not in self.groups:
                self.groups[term] = tuple(map(self.node, self.particles(term)))
            return Expression(term.kind, self.groups[term], *bounds)
        return Expression("sequence", (leaf,), *bounds)

    def particles(self, group: Group) -> Iterator[Particle]:
        head = self.named.elements.get(group.head)
        for particle in group.particles:
            term = particle.term
            if isinstance(term, Group) and term.kind == group.kind == "all":
                yield from self.particles(term)
            elif not (head and isinstance(term, Element) and is_blocked(term, head)):
                yield particle

    def add_global(self, name: str) -> None:
        if name in self.named.elements and name not in self.elements:
            self.elements[name] = self.declared(self.named.elements[name])

    def reach_elements(self, wildcard: AnyName) -> None:
        if wildcard.process != "skip" and self.is_new(wildcard):
            for name in filter(wildcard.allows, self.named.elements):
                self.add_global(name)
            self.reach_derived(ANY_TYPE)

    def reach_attributes(self, wildcard: AnyName) -> None:
        if wildcard.process != "skip" and self.is_new(("attributes", wildcard)):
            for name, attribute in self.named.attributes().items():
                if wildcard.allows(name):
                    self.attributes[name] = self.use(attribute)

    def reach_members(self, union: SimpleType) -> None:
        for member in union.members:
            self.reach_derived(member.name)
            self.reach_members(member)

    def reach_derived(self, base: str) -> None:
        """Add the named type and all derived from it, since xsi:type may name any."""
        family = [base] if base else []
        for name in family:  # grows as it goes
            if self.is_new(name) and (type_ := self.named.type(name)):
                self.derivations[name] = self.derivation(type_)
                family += self.named.subtypes(name)

    def derivation(self, type_: Type) -> Derivation:
        ways, base = set(), ""
        for ancestor in lineage(type_):
            if ancestor.name not in ("", type_.name):
                base = ancestor.name
                break
            ways.add(ancestor.derivation)
        return Derivation(self.key_of(type_), base, tuple(sorted(ways)))


def anonymous(type_: Type | SimpleType, owner: str) -> str:
    """A label for a type that has no name."""
    if isinstance(type_, Type):
        return f"type of {owner}"
    if type_.members:
        return "union"
    return f"{'list of' if type_.item else 'restricted'} {type_.label}"


def any_name(wildcard: Wildcard) -> AnyName:
    namespaces = tuple(sorted(wildcard.namespaces))
    only, but = (None, namespaces) if wildcard.excluding else (namespaces, ())
    return AnyName(wildcard.process, only, but, tuple(sorted(wildcard.not_names)))
