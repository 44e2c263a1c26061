"""A schema's rules as code: one rule a line, with what several of them share said once."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..runtime.names import local_name, namespace_of
from ..runtime.strict.rules import Declared, ModelState, Rules
from ..schema.names import short_name
from .literals import Code, Identifiers, call, literal, snake_case

SHORTEST_SHARED = 60  # characters; a shorter part is as easy to read where it is used
RULE_LINES = re.compile(r"(?<=^def schema_rules\(\) -> Rules:\n)(?:    .*\n)+", re.M)


def parts_of(value: Any) -> Iterator[Any]:
    """The tuples and mappings directly inside one."""
    parts = value.values() if isinstance(value, Mapping) else value
    return (part for part in parts if part and isinstance(part, tuple | Mapping))


def initials(namespace: str) -> str:
    """Such as `cbc` for `...:CommonBasicComponents-2`; or else a word of the namespace."""
    capitals = "".join(filter(str.isupper, namespace.rpartition(":")[2])).lower()
    return capitals if 2 <= len(capitals) <= 4 else short_name(namespace)


class RuleEmitter:
    """The body of `schema_rules`: its `variables`, and the `arguments` of its Rules."""

    def __init__(self, rules: Rules) -> None:
        self.names = Identifiers()
        self.variables: dict[str, Code] = {}  # the name of each, by its source
        self.uses = Counter[str]()  # of each part, by its repr
        self.count(rules)
        self.arguments = list(self.lines_of(rules))

    def lines_of(self, rules: Rules) -> Iterator[str]:
        """The arguments of Rules, with a line for each entry of a mapping."""
        for field, own in rules._asdict().items():
            if own and field == "versions":
                yield f"{field}=("
                for version in own:
                    yield "    Rules("
                    yield from (f"        {line}" for line in self.lines_of(version))
                    yield "    ),"
                yield "),"
            elif own and isinstance(own, Mapping):
                yield f"{field}={{"
                for key, rule in own.items():
                    yield f"    {self.name(key)}: {self.code(rule, key)},"
                yield "},"
            elif own:
                yield f"{field}={literal(self.code(own, field))},"

    def count(self, value: Any) -> None:
        for part in parts_of(value):
            self.uses[key := repr(part)] += 1
            if self.uses[key] == 1:
                self.count(part)

    def variable(self, source: str, wish: str) -> Code:
        if source not in self.variables:
            self.variables[source] = self.names.new(wish)
        return self.variables[source]

    def name(self, name: str) -> Code:
        """A text. If it is a name in a namespace, that is a variable."""
        if not re.fullmatch(r"\{[^{}]+\}[^{}]+", name):
            return Code(literal(name))
        namespace = namespace_of(name)
        wish = snake_case(f"ns {initials(namespace):.30}")
        prefix = self.variable(literal(f"{{{namespace}}}"), wish)
        return Code(f"{prefix} + {literal(local_name(name))}")

    def code(self, value: Any, owner: str) -> Any:
        """A part of the rule for `owner`. One that is shared is named after its first."""
        if isinstance(value, str):
            return self.name(value)
        if isinstance(value, type):
            return Code(value.__name__)
        if not (value and isinstance(value, tuple | Mapping)):
            return value
        source = self.spelled_out(value, owner)
        is_small = isinstance(value, ModelState) or len(source) < SHORTEST_SHARED
        if is_small or self.uses[repr(value)] == 1:
            return source
        return self.variable(source, snake_case(f"as in {local_name(owner):.40}"))

    def spelled_out(self, value: Any, owner: str) -> Code:
        def code(part: Any) -> Any:
            return self.code(part, owner)

        if isinstance(value, Mapping) and 0 in value:
            return call("particles", *map(code, value.values()))
        if isinstance(value, Mapping):
            return Code(literal({code(key): code(part) for key, part in value.items()}))
        if len(value) > 5 and value == tuple(range(1, len(value) + 1)):
            return Code(f"tuple(range(1, {len(value) + 1}))")
        if not hasattr(value, "_fields"):
            return Code(literal(tuple(map(code, value))))
        defaults, fields = value._field_defaults, value._asdict()
        given = {n: part for n, part in fields.items() if part != defaults.get(n, ...)}
        function, arguments = type(value).__name__, []
        if isinstance(value, ModelState) and len(value.on) == 1:
            ((name, declared),) = value.on.items()
            if declared == Declared(declared.type):
                function, arguments = "child_particle", [name, declared.type]
                del given["on"]
        arguments += [given.pop(name) for name in fields if name not in defaults]
        keywords = (Code(f"{n}={literal(code(part))}") for n, part in given.items())
        return call(function, *map(code, arguments), *keywords)


def formatted_around_rules(source: str, format: Callable[[str], str]) -> str:
    """A formatter would spend seconds on the rules, and give each many lines."""
    kept = iter(RULE_LINES.findall(source))
    return RULE_LINES.sub(
        lambda _: next(kept), format(RULE_LINES.sub("    pass\n", source))
    )
