"""What the rules require of one element, attribute or text.

The machine and the patterns lane both ask here, so they cannot disagree.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

from ..conversion.value_types import invalid, parse_boolean
from ..conversion.values import XML_SPACE
from ..names import XSI_ATTRIBUTES, XSI_NIL, XSI_TYPE, local_name, namespace_of
from ..xml.caches import ELEMENT_SIZE, ENTRY_SIZE, Caches
from ..xml.elements import Specials, shown_name, special_values
from ..xml.scopes import Scope, declares_namespace
from .content_states import ContentState, LazyDfa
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
    """A type whose attributes and children are whatever the wildcard allows."""
    states = {0: ModelState(wildcard=wildcard, least=0, most=None)}
    return Structure(any_attribute=wildcard, states=states, is_mixed=True)


def term_for(state: ModelState, name: str) -> Declared | AnyName | None:
    """The declaration or wildcard by which a leaf matches a name, if it does."""
    meets_wildcard = state.wildcard and state.wildcard.allows(name)
    return state.on.get(name) or (state.wildcard if meets_wildcard else None)


def shown_wildcard(wildcard: AnyName) -> str:
    namespaces = wildcard.but if wildcard.only is None else wildcard.only
    if not namespaces:
        return "any element" if wildcard.only is None else "nothing"
    listed = either(namespace or "no namespace" for namespace in namespaces)
    return f"an element {'not in' if wildcard.only is None else 'in'} {listed}"


class ValueValidator:
    """Validates one text or attribute: its simple type, and its default or fixed value."""

    def __init__(
        self, check: ValueCheck, default: str | None = None, fixed: str | None = None
    ) -> None:
        self.check = check
        self.default = default  # for an empty text
        self.fixed = fixed
        self.is_idle = check.takes_all and fixed is None  # no text is invalid

    def value(self, text: str, scope: Scope) -> Any:
        """The typed value. Raises a ValueError that says what was expected."""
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
    """Builds validators and automata from `Rules` when a document first needs them."""

    def __init__(self, rules: Rules, caches: Caches | None = None) -> None:
        self.caches = caches or Caches()
        self.rules = rules
        self.checks: dict[str, ValueCheck] = {}
        self.starts: dict[int, ContentState] = {}
        self.validators: dict[object, ElementValidator] = {}
        self.lax, self.unchecked = anything(AnyName("lax")), anything(UNCHECKED)
        self.document = ElementValidator(self, None, "", Scope(), frozenset())

    def check(self, key: str) -> ValueCheck:
        if key not in self.checks:
            type_ = self.rules.types[key]
            assert isinstance(type_, Datatype)
            self.checks[key] = ValueCheck(type_, self.rules, key)
        return self.checks[key]

    def start(self, structure: Structure) -> ContentState:
        key = id(structure.states)
        if key not in self.starts:
            self.starts[key] = LazyDfa(structure.states, term_for).start
        return self.starts[key]

    def element_validator(
        self, term: Declared | AnyName, name: str, scope: Scope, specials: Specials
    ) -> "ElementValidator":
        key = term, name, scope, specials
        return self.validators.get(key) or self.caches.keep(
            self.validators, key, ElementValidator(self, *key), ELEMENT_SIZE + len(name)
        )

    def with_members(self, key: str) -> Iterator[str]:
        """Yield a type's key and, if it is a union, those of its members."""
        yield key
        if isinstance(type_ := self.rules.types[key], Datatype):
            for member in type_.members:
                yield from self.with_members(member)

    def derived_type(self, name: str, declared: Declared | None) -> str:
        """The key of the type that xsi:type names."""
        derivations, shown = self.rules.derivations, f"xsi:type {shown_name(name)}"
        if not declared:
            if name not in derivations:
                raise ValueError(f"{shown} is not a type of the schema")
            return derivations[name].type
        bases, methods = set(self.with_members(declared.type)), set[str]()
        step = derivations.get(name)
        while step and step.type not in bases:
            methods.update(step.ways)
            step = derivations.get(step.base)
        if not step:
            raise ValueError(f"{shown} is not {declared.type}, nor derived from it")
        if step.type != declared.type:
            methods.add("restriction")
        if blocked := sorted(methods.intersection(declared.blocks)):
            raise ValueError(f"{shown} is derived by {blocked[0]}, which is blocked")
        return derivations[name].type


class ElementValidator:
    """What is required of an element with one declaration, scope and set of xsi
    attributes.

    It holds nothing about any one occurrence, so every `<line>` of an orders document
    shares one. `text` validates simple content, and `start` is the first state of the
    content model. If the start tag is itself invalid, `fault` says why and the content
    is not checked. With no term, it stands for the document, whose child is the root.
    """

    def __init__(
        self,
        compiled: CompiledRules,
        term: Declared | AnyName | None,
        name: str,
        scope: Scope,
        specials: Specials,
    ) -> None:
        self.compiled = compiled
        self.name = name
        self.scope = scope
        self.fault = ""
        self.declared: Declared | None = None
        self.type_key = ""
        self.is_nil = False
        self.text: ValueValidator | None = None
        self.structure = compiled.unchecked if term else anything(AnyName("strict"))
        self.attribute_validators: dict[str, ValueValidator | None] = {}
        self.tags: dict[object, StartTag] = {}
        self.steps: dict[object, frozenset[ContentState]] = {}  # see allows_all
        self.usual: dict[str, Declared | AnyName | None] = {}
        if isinstance(term, Declared) or (term and term.process != "skip"):
            try:
                self.resolve_type(term, specials)
            except ValueError as error:
                self.fault, self.text, self.is_nil = str(error), None, False
                self.structure = compiled.unchecked
        structure = self.structure
        self.start = compiled.start(structure)
        self.required = [n for n, a in structure.attributes.items() if a.is_required]
        # The characters allowed between its children. None allows any text.
        filler = XML_SPACE if structure.states else ""
        self.filler = None if structure.is_mixed else filler
        self.is_skipped = structure is compiled.unchecked

    def resolve_type(self, term: Declared | AnyName, specials: Specials) -> None:
        """Take the type from xsi:type or the declaration. Raises ValueError."""
        compiled, scope = self.compiled, self.scope
        xsi = special_values(specials, scope)

        declared = (
            term
            if isinstance(term, Declared)
            else compiled.rules.elements.get(self.name)
        )
        if XSI_TYPE in xsi:
            key = compiled.derived_type(scope.element(xsi[XSI_TYPE]), declared)
        elif declared:
            key = declared.type
        elif isinstance(term, AnyName) and term.process == "strict":
            raise ValueError(f"the schema has no element {shown_name(self.name)}")
        else:
            self.structure = compiled.lax
            return
        rule = compiled.rules.types[key]
        structure = Structure(text=key) if isinstance(rule, Datatype) else rule
        if structure.defect:
            raise ValueError(structure.defect)
        self.structure, self.declared, self.type_key = structure, declared, key
        if structure.text:
            self.text = ValueValidator(compiled.check(structure.text))
        if declared:
            self.apply_declaration(declared, xsi.get(XSI_NIL))

    def apply_declaration(self, declared: Declared, nil: str | None) -> None:
        """Apply xsi:nil and the default or fixed value. Raises ValueError."""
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
            check = ValueCheck(any_text, self.compiled.rules)
            self.structure, self.text = bare, ValueValidator(check, fixed, fixed)

    def tag(self, raw: str, specials: Specials) -> "StartTag":
        """Resolve a child's start tag. Raises NamespaceError."""
        key = (raw, specials) if specials else raw
        if not (tag := self.tags.get(key)):
            scope = self.scope.declare(specials)
            tag = StartTag(scope.element(raw), scope, specials, {})
            size = 4 * ENTRY_SIZE + len(raw + tag.name) + self.scope.size_with(specials)
            self.compiled.caches.keep(self.tags, key, tag, size)
        return tag

    def child(self, tag: "StartTag", term: Declared | AnyName) -> "ElementValidator":
        if term not in tag.validators:
            tag.validators[term] = self.compiled.element_validator(
                term, tag.name, tag.scope, tag.specials
            )
        return tag.validators[term]

    def step(self, state: ContentState, name: str) -> tuple[ContentState, Any]:
        """The state after a child, and the term that matches it. Raises ValueError."""
        if move := state.move(name):
            return move
        if (wildcard := self.structure.anywhere) and wildcard.allows(name):
            return state, wildcard
        raise ValueError(self.unexpected(state, name))

    def unexpected(self, state: ContentState, name: str) -> str:
        """The message for a child that may not come now, or for an early end if no name."""
        leaves = state.open_states()
        names = [known for leaf in leaves for known in leaf.on]
        is_ambiguous = local_name(name) in map(local_name, names)
        show = shown_name if is_ambiguous else local_name
        wanted = [*map(show, names)]
        wanted += [shown_wildcard(leaf.wildcard) for leaf in leaves if leaf.wildcard]
        meets_wildcard = len(wanted) > len(names) and namespace_of(name)
        own = local_name(self.name)
        if state.is_complete:
            why = ", which is xsi:nil" if self.is_nil else ""
            wanted.append(f"the end of {own}{why}")
        found = shown_name(name) if meets_wildcard else show(name)
        what = f"{found} is not allowed here" if name else f"{own} ends too soon"
        return f"{what}; expected {either(wanted or ['what no element can be'])}"

    def usual_term(self, name: str) -> Declared | AnyName | None:
        """The first term in the model that matches a name; seldom is there another."""
        if not (term := self.usual.get(name)):
            states, takers = self.structure.states, self.start.table.takers(name)
            term = term_for(states[takers[0]], name) if takers else None
            if isinstance(term, Declared):  # a wildcard takes any number of names
                self.usual[name] = term
        return term

    def after(self, state: ContentState, name: str, times: int) -> ContentState | None:
        """The state after that many such children, if their usual term matches each."""
        term = self.usual_term(name)
        while times:
            move = state.moves.get(name) or state.move(name)
            if not move or move[1] != term:
                return None
            state, times = move[0].skip_ahead(state, times - 1)
        return state

    def attribute_validator(self, raw: str) -> ValueValidator | None:
        """The validator of an attribute, named as written; None if any value will do.

        Raises ValueError if the element may not have the attribute.
        """
        try:
            return self.attribute_validators[raw]
        except KeyError:
            use = None if declares_namespace(raw) else self.use(raw)
            validator = use and ValueValidator(
                self.compiled.check(use.type), None, use.fixed
            )
            size = ENTRY_SIZE + len(raw)
            return self.compiled.caches.keep(
                self.attribute_validators, raw, validator, size
            )

    def use(self, raw: str) -> AttributeUse | None:
        name = self.scope.attribute(raw)
        known, wildcard = self.structure.attributes, self.structure.any_attribute
        if name in known or name in XSI_ATTRIBUTES:
            return known.get(name)
        if not (wildcard and wildcard.allows(name)):
            show = shown_name if local_name(name) in map(local_name, known) else str
            wanted = either(map(show, known)) if known else "none"
            raise ValueError(f"the attribute {raw} is not allowed; expected {wanted}")
        use = self.compiled.rules.attributes.get(name)
        if wildcard.process == "strict" and not use:
            raise ValueError(f"the schema has no attribute {shown_name(name)}")
        return None if wildcard.process == "skip" else use

    @cached_property
    def assertions(self) -> tuple[Any, ...]:
        """Those of its complex type. A simple type's are checked with its value."""
        if self.type_key == self.structure.text or self.is_skipped:
            return ()
        return self.compiled.rules.assertions.get(self.type_key, ())

    @cached_property
    def implied_attributes(self) -> list[str]:
        """The names of those that have a value even where a document leaves them out."""
        uses = self.structure.attributes
        return [name for name, use in uses.items() if use.implied is not None]

    def attribute_name(self, raw: str) -> str:
        return "" if declares_namespace(raw) else self.scope.attribute(raw)

    def missing(self, attributes: Iterable[str]) -> list[str]:
        """The required attributes that are not among these."""
        names = set(map(self.attribute_name, attributes))
        return [name for name in self.required if name not in names]


class StartTag(NamedTuple):
    """A child's start tag with its prefix resolved, and its validator under each term."""

    name: str
    scope: Scope
    specials: Specials
    validators: dict[Declared | AnyName, ElementValidator]
