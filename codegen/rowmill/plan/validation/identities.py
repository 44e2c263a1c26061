"""Turns xs:key, xs:unique and xs:keyref into rules, with the names in their paths resolved."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ...diagnostics import Report
from ...runtime.names import local_name, qualified
from ...runtime.strict.rules import Constraint, Declared, Rules, Structure
from ...schema.constraints import IdentityConstraint, WrittenXPath
from ...schema.names import UniqueNames

NAME = r"[^\W\d][^\s/|@:*()\[\]{}]*"
STEP = re.compile(rf"(@|attribute::|child::)?(?:({NAME}):)?({NAME}|\*)")


def resolved_path(xpath: WrittenXPath, is_field: bool) -> str:
    """Raises ValueError if it is not of the small part of XPath that XSD allows here."""
    namespaces, alternatives = dict(xpath.namespaces), []
    for alternative in "".join(xpath.text.split()).split("|"):
        parts = re.split("(//?)", alternative)  # steps, with the slashes between them
        for number in range(0, len(parts), 2):
            if parts[number] == ".":
                continue
            step = STEP.fullmatch(parts[number])
            is_attribute = step and step[1] in ("@", "attribute::")
            ends_field = is_field and number == len(parts) - 1
            if not step or (is_attribute and not ends_field):
                raise ValueError(f"XSD does not allow the path {xpath.text!r}")
            _, prefix, local = step.groups()
            if prefix and prefix not in namespaces:
                raise ValueError(f"the prefix {prefix} is not declared")
            has_namespace = prefix or not (is_attribute or local == "*")
            name = qualified(namespaces[prefix or ""] if has_namespace else "", local)
            parts[number] = f"@{name}" if is_attribute else name
        alternatives.append("".join(parts))
    return "|".join(alternatives)


class ConstraintRules:
    """Makes the rule of each identity constraint that a declaration has or refers to."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.rules: dict[str, Constraint] = {}
        self.keys: dict[IdentityConstraint, str] = {}  # "" if it cannot be checked
        self.distinct = UniqueNames(" #")

    def keys_of(self, constraints: Iterable[IdentityConstraint]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.key_of, constraints))))

    def key_of(self, written: IdentityConstraint) -> str:
        if written.is_reference:
            written = written.defined.get(written.name, written)
        if written not in self.keys:
            name = local_name(written.name)
            try:
                rule = self.rule(written)
            except ValueError as error:
                message = f"the xs:{written.kind} {name!r} is not checked: {error}"
                self.report.warn("not-validated", message, written.place)
                self.keys[written] = ""
            else:
                self.keys[written] = self.distinct.first_free(name)
                self.rules[self.keys[written]] = rule
        return self.keys[written]

    def rule(self, written: IdentityConstraint) -> Constraint:
        if written.is_reference:
            raise ValueError("the schema does not define it")
        if not (written.selector and written.fields):
            raise ValueError("it needs a selector and a field")
        return Constraint(
            written.kind,
            resolved_path(written.selector, is_field=False),
            tuple(resolved_path(field, is_field=True) for field in written.fields),
            self.referred_by(written) if written.kind == "keyref" else "",
        )

    def referred_by(self, keyref: IdentityConstraint) -> str:
        key, shown = keyref.defined.get(keyref.refer), repr(local_name(keyref.refer))
        if not key or key.kind == "keyref":
            raise ValueError(f"the schema has no xs:key or xs:unique {shown}")
        if len(key.fields) != len(keyref.fields):
            raise ValueError(f"{shown} has another number of fields")
        if not (name := self.key_of(key)):
            raise ValueError(f"{shown} is not checked either")
        return name


def with_local_keyrefs(rules: Rules) -> Mapping[str, Constraint]:
    """The constraints, with `is_local` set on the keyrefs of which it is true."""
    structures = [each for each in rules.types.values() if isinstance(each, Structure)]
    children = (child for each in structures for child in declared_children(each))
    is_local: dict[str, bool] = {}
    for declared in {*rules.elements.values(), *children} if rules.constraints else ():
        names = declared.constraints
        if keyrefs := [name for name in names if rules.constraints[name].refer]:
            own = set(names) - constraints_within(declared, rules)
            for name in keyrefs:
                is_own = rules.constraints[name].refer in own
                is_local[name] = is_own and is_local.get(name, True)
    return {
        name: rule._replace(is_local=is_local.get(name, False))
        for name, rule in rules.constraints.items()
    }


def declared_children(structure: Structure) -> Iterator[Declared]:
    for state in structure.states.values():
        yield from state.on.values()


def constraints_within(outer: Declared, rules: Rules) -> set[str]:
    """The constraints of all the elements that can stand anywhere in this one."""
    subtypes = defaultdict(list)
    for derivation in rules.derivations.values():
        if base := rules.derivations.get(derivation.base):
            subtypes[base.type].append(derivation.type)
    found, seen, waiting = set[str](), set[str](), [outer.type]
    while waiting:
        key = waiting.pop()
        if key in seen or not isinstance(structure := rules.types[key], Structure):
            continue
        seen.add(key)
        wildcards = [
            structure.anywhere,
            *(s.wildcard for s in structure.states.values()),
        ]
        if any(each and each.process != "skip" for each in wildcards):
            return set(rules.constraints)
        for child in declared_children(structure):
            found.update(child.constraints)
            waiting.append(child.type)
        waiting += subtypes[key]
    return found
