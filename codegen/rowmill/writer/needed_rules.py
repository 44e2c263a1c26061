"""Of a schema's rules, only those for the elements that a writer can write."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..runtime.strict.rules import AnyName, Datatype, Declared, Rules, Structure
from ..runtime.strict.validators import anything
from ..runtime.writing.write_plan import (
    ChildTableSlot,
    ElementTemplate,
    TemplatePart,
    WritePlan,
)

UNDECLARED = ""  # stands for the type of an element that only a wildcard lets in


def needed_rules(rules: Rules, write_plan: WritePlan) -> Rules:
    """A content model still names all its children, but their types may be left out."""
    search = RuleSearch(rules, write_plan)
    search.add_children(anything(AnyName("strict")), [write_plan.root])
    while search.waiting:
        search.visit(*search.waiting.pop())
    keys, type_names = search.types, search.type_names
    return rules._replace(
        types={key: rule for key, rule in rules.types.items() if key in keys},
        elements={n: e for n, e in rules.elements.items() if n in search.elements},
        attributes=rules.attributes if search.has_any_attribute else {},
        derivations={n: d for n, d in rules.derivations.items() if n in type_names},
    )


class RuleSearch:
    """Follows the templates and the rules side by side.

    Inside the value of an xml column there is no template, and anything may stand.
    """

    def __init__(self, rules: Rules, write_plan: WritePlan) -> None:
        self.rules = rules
        self.tables = write_plan.tables
        self.waiting: list[tuple[str, ElementTemplate | None]] = []
        self.seen: set[tuple[str, int]] = set()
        self.types: set[str] = set()
        self.elements: set[str] = set()
        self.type_names: set[str] = set()
        self.has_any_attribute = False
        # By a type's key: its own name, and those of the types derived straight from it.
        self.families: dict[str, list[str]] = defaultdict(list)
        for name, derivation in rules.derivations.items():
            self.families[derivation.type].append(name)
            self.families[UNDECLARED].append(name)
            if base := rules.derivations.get(derivation.base):
                self.families[base.type].append(name)

    def add(self, key: str, template: ElementTemplate | None) -> None:
        template = None if template and template.markup else template
        if (key, id(template)) not in self.seen:
            self.seen.add((key, id(template)))
            self.waiting.append((key, template))

    def visit(self, key: str, template: ElementTemplate | None) -> None:
        """Take what an element of this type needs, if it is written by this template."""
        for name in template.type_names if template else self.families[key]:
            if derivation := self.rules.derivations.get(name):
                self.add(derivation.type, template)
                self.add_type_name(name)
        rule = self.rules.types[key] if key else anything(AnyName("lax"))
        self.add_values([key])
        if isinstance(rule, Datatype):
            for member in rule.members:  # xsi:type may name one
                self.add(member, template)
            rule = Structure()
        uses = [*rule.attributes.values()]
        if rule.any_attribute and not self.has_any_attribute:
            self.has_any_attribute = True
            uses += self.rules.attributes.values()
        self.add_values([rule.text, *(use.type for use in uses)])
        self.add_children(rule, template.children if template else [None])

    def add_type_name(self, name: str) -> None:
        """With its bases, by which the validator finds the declared type."""
        while name in self.rules.derivations and name not in self.type_names:
            self.type_names.add(name)
            name = self.rules.derivations[name].base

    def add_values(self, keys: Iterable[str]) -> None:
        """These types, with those of their items and members."""
        for key in set(keys) - self.types - {""}:
            self.types.add(key)
            if isinstance(rule := self.rules.types[key], Datatype):
                self.add_values([rule.item, *rule.members])

    def add_children(
        self, rule: Structure, parts: Iterable[TemplatePart | None]
    ) -> None:
        declared: dict[str, list[Declared]] = defaultdict(list)
        for state in rule.states.values():
            for name, declaration in state.on.items():
                declared[name].append(declaration)
        wildcards = [rule.anywhere, *(state.wildcard for state in rule.states.values())]
        checked = [each for each in wildcards if each and each.process != "skip"]
        for part in parts:
            names = part.names if part else ()  # none means any
            if isinstance(part, ChildTableSlot):
                part = self.tables[part.table].template
            for name in names or list(declared):
                for declaration in declared[name]:
                    self.add(declaration.type, part)
            for key in self.types_under(checked, names):
                self.add(key, part)

    def types_under(
        self, wildcards: list[AnyName], names: tuple[str, ...]
    ) -> Iterator[str]:
        """The types of the elements of these names, where a wildcard takes them."""
        if wildcards and not names:
            yield UNDECLARED
        for name in (names or self.rules.elements) if wildcards else ():
            if any(wildcard.allows(name) for wildcard in wildcards):
                self.elements.add(name)
                declared = self.rules.elements.get(name)
                yield declared.type if declared else UNDECLARED
