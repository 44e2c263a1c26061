"""What the rules demand of one start tag, with its prefixes and xsi attributes.

The machine and the patterns lane both ask here, so they cannot disagree.
"""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, NamedTuple

from ..conversion.value_types import invalid, parse_boolean
from ..conversion.values import XML_SPACE
from ..names import XSI_ATTRIBUTES, XSI_NIL, XSI_TYPE, local_name, namespace_of
from ..xml.caches import ENTRY_SIZE, Caches
from ..xml.elements import (
    ELEMENT_SIZE,
    Specials,
    shown_name,
    special_values,
)
from ..xml.scopes import Scope, declares_namespace
from .content_states import ContentState, Transitions
from .facets import ValueCheck, either, identities_in
from .primitives import PRIMITIVES
from .rules import (
    AnyName,
    AttributeUse,
    Datatype,
    Declared,
    ModelState,
    Rules,
    Structure,
)

UNCHECKED = AnyName("skip")


def anything(wildcard: AnyName) -> Structure:
    states = {0: ModelState(wildcard=wildcard, least=0, most=None)}
    return Structure(any_attribute=wildcard, states=states, is_mixed=True)


def term_for(state: ModelState, name: str) -> Declared | AnyName | None:
    is_wild = state.wildcard and state.wildcard.allows(name)
    return state.on.get(name) or (state.wildcard if is_wild else None)


def shown_wildcard(wildcard: AnyName) -> str:
    namespaces = wildcard.but if wildcard.only is None else wildcard.only
    if not namespaces:
        return "any element" if wildcard.only is None else "nothing"
    listed = either(namespace or "no namespace" for namespace in namespaces)
    return f"an element {'not in' if wildcard.only is None else 'in'} {listed}"


class ValueValidator:
    """On one text or attribute."""

    def __init__(
        self, check: ValueCheck, default: str | None = None, fixed: str | None = None
    ) -> None:
        self.check = check
        self.default = default  # for an empty text
        self.fixed = fixed
        self.is_idle = check.takes_all and fixed is None

    def value(self, text: str, scope: Scope) -> Any:
        if not text and self.default is not None:
            return self.check.value(self.default, None)
        value = self.check.value(text, scope)
        if self.fixed is not None and (value,) != (self.check.value(self.fixed, None),):
            raise invalid(text, f"the fixed value {self.fixed!r:.80}")
        return value

    def accepts(self, text: str, scope: Scope) -> bool:
        try:
            self.value(text, scope)
        except ValueError:
            return False
        return True

    def accepts_column(self, texts: list[str], scope: Scope) -> bool:
        if self.fixed is not None:
            return all(self.accepts(text, scope) for text in set(texts))
        if self.default is None or all(texts):
            return self.check.accepts_column(texts, scope)
        filled = list(filter(None, texts))
        return self.accepts("", scope) and self.check.accepts_column(filled, scope)

    def identities(self, texts: list[str], scope: Scope) -> Iterable[str]:
        """The IDs and references in valid texts."""
        if (primitive := self.check.type.primitive) and all(texts):
            return map(PRIMITIVES[primitive], map(str.strip, texts, repeat(XML_SPACE)))
        return identities_in(tuple(self.value(text, scope) for text in texts))


class CompiledRules:
    """The rules, made ready as documents come to need them."""

    def __init__(self, rules: Rules, caches: Caches | None = None) -> None:
        self.caches = caches or Caches()
        self.rules = rules
        self.checks: dict[str, ValueCheck] = {}
        self.starts: dict[int, ContentState] = {}
        self.subjects: dict[object, ElementValidator] = {}
        self.lax, self.unchecked = anything(AnyName("lax")), anything(UNCHECKED)
        self.document = ElementValidator(self, None, "", Scope(), frozenset())

    def check(self, key: str) -> ValueCheck:
        if key not in self.checks:
            type_ = self.rules.types[key]
            assert isinstance(type_, Datatype)
            self.checks[key] = ValueCheck(type_, self.rules)
        return self.checks[key]

    def start(self, structure: Structure) -> ContentState:
        key = id(structure.states)
        if key not in self.starts:
            self.starts[key] = Transitions(structure.states, term_for).start
        return self.starts[key]

    def subject(
        self, term: Declared | AnyName, name: str, scope: Scope, specials: Specials
    ) -> "ElementValidator":
        key = term, name, scope, specials
        return self.subjects.get(key) or self.caches.keep(
            self.subjects, key, ElementValidator(self, *key), ELEMENT_SIZE + len(name)
        )

    def stand_ins(self, key: str) -> Iterator[str]:
        """A type, and if it is a union its members."""
        yield key
        if isinstance(type_ := self.rules.types[key], Datatype):
            for member in type_.members:
                yield from self.stand_ins(member)

    def derived_type(self, name: str, declared: Declared | None) -> str:
        """The key of the type that xsi:type names."""
        derivations, shown = self.rules.derivations, f"xsi:type {shown_name(name)}"
        if not declared:
            if name not in derivations:
                raise ValueError(f"{shown} is not a type of the schema")
            return derivations[name].type
        bases, ways = set(self.stand_ins(declared.type)), set[str]()
        step = derivations.get(name)
        while step and step.type not in bases:
            ways.update(step.ways)
            step = derivations.get(step.base)
        if not step:
            raise ValueError(f"{shown} is not {declared.type}, nor derived from it")
        if step.type != declared.type:
            ways.add("restriction")
        if blocked := sorted(ways.intersection(declared.blocks)):
            raise ValueError(f"{shown} is derived by {blocked[0]}, which is blocked")
        return derivations[name].type


class ElementValidator:
    """An element under one declaration or wildcard; without one, the document."""

    def __init__(
        self,
        book: CompiledRules,
        term: Declared | AnyName | None,
        name: str,
        scope: Scope,
        specials: Specials,
    ) -> None:
        self.book = book
        self.name = name
        self.scope = scope
        self.fault = ""
        self.is_nil = False
        self.text: ValueValidator | None = None
        self.structure = book.unchecked if term else anything(AnyName("strict"))
        self.demands: dict[str, ValueValidator | None] = {}  # by attribute, as written
        self.tags: dict[object, Tag] = {}
        self.steps: dict[object, frozenset[ContentState]] = {}  # see allows_all
        self.usual: dict[str, Declared | AnyName | None] = {}
        if isinstance(term, Declared) or (term and term.process != "skip"):
            try:
                self.settle(term, specials)
            except ValueError as error:
                self.fault, self.text, self.is_nil = str(error), None, False
                self.structure = book.unchecked
        structure = self.structure
        self.start = book.start(structure)
        self.required = [n for n, a in structure.attributes.items() if a.is_required]
        # What may stand between its tags, where it has no value.
        filler = XML_SPACE if structure.states else ""
        self.filler = None if structure.is_mixed else filler

    def settle(self, term: Declared | AnyName, specials: Specials) -> None:
        book, scope = self.book, self.scope
        xsi = special_values(specials, scope)

        declared = (
            term if isinstance(term, Declared) else book.rules.elements.get(self.name)
        )
        if XSI_TYPE in xsi:
            key = book.derived_type(scope.element(xsi[XSI_TYPE]), declared)
        elif declared:
            key = declared.type
        elif isinstance(term, AnyName) and term.process == "strict":
            raise ValueError(f"the schema has no element {shown_name(self.name)}")
        else:
            self.structure = book.lax
            return
        rule = book.rules.types[key]
        structure = Structure(text=key) if isinstance(rule, Datatype) else rule
        if structure.defect:
            raise ValueError(structure.defect)
        self.structure = structure
        if structure.text:
            self.text = ValueValidator(book.check(structure.text))
        if declared:
            self.apply(declared, xsi.get(XSI_NIL))

    def apply(self, declared: Declared, nil: str | None) -> None:
        if declared.is_abstract:
            raise ValueError("it is abstract; expected one of its substitution group")
        if nil is not None and not declared.is_nillable:
            raise ValueError("it has xsi:nil, but it is not nillable")
        self.is_nil = nil is not None and parse_boolean(nil)
        if self.is_nil and declared.is_fixed:
            raise ValueError(f"it is xsi:nil; expected {declared.default!r:.80}")
        bare = self.structure._replace(states={}, anywhere=None, is_mixed=False)
        fixed = declared.default if declared.is_fixed else None
        if self.is_nil:
            self.structure, self.text = bare, None
        elif self.text:
            self.text = ValueValidator(self.text.check, declared.default, fixed)
        elif fixed is not None and self.structure.is_mixed:
            any_text = Datatype("string", whitespace="preserve")
            check = ValueCheck(any_text, self.book.rules)
            self.structure, self.text = bare, ValueValidator(check, fixed, fixed)

    def tag(self, raw: str, specials: Specials) -> "Tag":
        """A child's start tag. Raises NamespaceError."""
        key = (raw, specials) if specials else raw
        if not (tag := self.tags.get(key)):
            scope = self.scope.declare(specials)
            tag = Tag(scope.element(raw), scope, specials, {})
            size = 4 * ENTRY_SIZE + len(raw + tag.name) + self.scope.size_with(specials)
            self.book.caches.keep(self.tags, key, tag, size)
        return tag

    def child(self, tag: "Tag", term: Declared | AnyName) -> "ElementValidator":
        if term not in tag.subjects:
            tag.subjects[term] = self.book.subject(
                term, tag.name, tag.scope, tag.specials
            )
        return tag.subjects[term]

    def step(self, progress: ContentState, name: str) -> tuple[ContentState, Any]:
        if move := progress.move(name):
            return move
        if (wildcard := self.structure.anywhere) and wildcard.allows(name):
            return progress, wildcard
        raise ValueError(self.unexpected(progress, name))

    def unexpected(self, progress: ContentState, name: str) -> str:
        """What is wrong with a child of this name; without a name, with the end."""
        states = progress.open_states()
        names = [known for state in states for known in state.on]
        is_twin = local_name(name) in map(local_name, names)
        show = shown_name if is_twin else local_name
        wanted = [*map(show, names)]
        wanted += [shown_wildcard(state.wildcard) for state in states if state.wildcard]
        is_wild = len(wanted) > len(names) and namespace_of(name)
        own = local_name(self.name)
        if progress.is_complete:
            why = ", which is xsi:nil" if self.is_nil else ""
            wanted.append(f"the end of {own}{why}")
        found = shown_name(name) if is_wild else show(name)
        what = f"{found} is not allowed here" if name else f"{own} ends too soon"
        return f"{what}; expected {either(wanted or ['what no element can be'])}"

    def usual_term(self, name: str) -> Declared | AnyName | None:
        """What takes a child of this name; seldom does that depend on its place."""
        if not (term := self.usual.get(name)):
            states, takers = self.structure.states, self.start.table.takers(name)
            term = term_for(states[takers[0]], name) if takers else None
            if isinstance(term, Declared):  # a wildcard takes any number of names
                self.usual[name] = term
        return term

    def after(
        self, progress: ContentState, name: str, times: int
    ) -> ContentState | None:
        """Where that many children lead, if their usual term takes each."""
        term = self.usual_term(name)
        while times:
            move = progress.moves.get(name) or progress.move(name)
            if not move or move[1] != term:
                return None
            progress, times = move[0].hurried(progress, times - 1)
        return progress

    def demand(self, raw: str) -> ValueValidator | None:
        """On an attribute's value. Raises ValueError if it has no place here."""
        try:
            return self.demands[raw]
        except KeyError:
            use = None if declares_namespace(raw) else self.use(raw)
            demand = use and ValueValidator(self.book.check(use.type), None, use.fixed)
            size = ENTRY_SIZE + len(raw)
            return self.book.caches.keep(self.demands, raw, demand, size)

    def use(self, raw: str) -> AttributeUse | None:
        name = self.scope.attribute(raw)
        known, wildcard = self.structure.attributes, self.structure.any_attribute
        if name in known or name in XSI_ATTRIBUTES:
            return known.get(name)
        if not (wildcard and wildcard.allows(name)):
            show = shown_name if local_name(name) in map(local_name, known) else str
            wanted = either(map(show, known)) if known else "none"
            raise ValueError(f"the attribute {raw} is not allowed; expected {wanted}")
        use = self.book.rules.attributes.get(name)
        if wildcard.process == "strict" and not use:
            raise ValueError(f"the schema has no attribute {shown_name(name)}")
        return None if wildcard.process == "skip" else use

    def attribute_name(self, raw: str) -> str:
        return "" if declares_namespace(raw) else self.scope.attribute(raw)

    def missing(self, attributes: Iterable[str]) -> list[str]:
        """The required attributes that are not among these."""
        names = set(map(self.attribute_name, attributes))
        return [name for name in self.required if name not in names]


class Tag(NamedTuple):
    name: str
    scope: Scope
    specials: Specials
    subjects: dict[Declared | AnyName, ElementValidator]
