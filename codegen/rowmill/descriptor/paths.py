"""The path language of NODE, ATTR and MAP, to and from text."""

import re
from collections.abc import Mapping
from itertools import count

from ..runtime.names import XML
from .model import HERE, UP, Equals, Name, Node, Path, Step, Target

_WORD = r"[^\s\x00-@\[-^`{-\x7f][^\s\x00-,/:-@\[-^`{-\x7f]*"
_NAME = rf"(?:({_WORD})?(:))?({_WORD}|\*)"
MOST_STEPS = 200


class BadSetting(ValueError):
    """Why an attribute's text cannot be read."""

    def __init__(self, reason: str, hint: str = "") -> None:
        super().__init__(reason)
        self.hint = hint


def position(digits: str) -> int:
    if not int(digits):
        raise BadSetting("positions count from 1")
    return int(digits)


class PathReader:
    """Reads one attribute's value; each of its public methods takes the whole text."""

    dots = r"(\.\.?)"  # as a step
    position = "[0-9]{1,18}"  # as a predicate
    predicate_hint = "a predicate is [2], [@code], [@code='a'] or [a/b='c']"

    def __init__(self, text: str, namespaces: Mapping[str, str]) -> None:
        self._rest = text.strip()
        self._namespaces = {"xml": XML, **namespaces}

    def node(self, *, may_climb: bool = False, outermost: bool = False) -> Node:
        if not self._rest:
            return HERE
        paths: list[Path] = []
        while not paths or self._take(r"\|"):
            if outermost:
                self._take("/(?!/)")
            paths.append(self._path(may_climb))
        self._finish()
        return tuple(paths)

    def column(self) -> tuple[Node, Name | None]:
        """A COLUMN's NODE and ATTR, written as one path such as `price/@currency`."""
        found = re.fullmatch(r"(?:(.*)/)?\s*@([^/|\[\]]*)", self._rest, re.DOTALL)
        if not found:
            return self.node(may_climb=True), None
        self._rest = found[1] or ""
        node = self.node(may_climb=True)
        if node[1:]:
            raise BadSetting("alternatives cannot end in an attribute here")
        return node, PathReader(found[2], self._namespaces).name()

    def name(self) -> Name:
        name = self._name()
        self._finish()
        return name

    def target(self) -> Target:
        target = self._target()
        self._finish()
        return target

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := re.match(pattern, self._rest):
            self._rest = self._rest[found.end() :].lstrip()
        return found

    def _expected(self, what: str, hint: str = "") -> BadSetting:
        where = f"at {self._rest!r}" if self._rest else "at the end"
        return BadSetting(f"expected {what} {where}", hint)

    def _finish(self) -> None:
        if self._rest:
            raise BadSetting(f"unexpected {self._rest!r}")

    def _path(self, may_climb: bool) -> Path:
        steps: list[Step] = []
        while True:
            if not (dots := self._take(self.dots)):
                steps.append(Step(self._name(), self._predicates()))
            elif dots[1] == "..":
                if not may_climb or any(step != UP for step in steps):
                    reason = "`..` can only stand at the start of a COLUMN's path"
                    raise BadSetting(reason)
                steps.append(UP)
            if not self._goes_on(steps):
                return tuple(steps)

    def _goes_on(self, steps: list[Step]) -> bool:
        if len(steps) > MOST_STEPS:
            raise BadSetting(f"a path has at most {MOST_STEPS} steps")
        return bool(self._take("/"))

    def _name(self) -> Name:
        found = self._take(_NAME)
        if not found:
            hints = {
                "@": 'an attribute is named without @, by ATTR="name" on a COLUMN',
                "/": "a path starts at the enclosing node and names every step",
            }
            raise self._expected("a name", hints.get(self._rest[:1], ""))
        prefix, colon, local = found.groups()
        if colon and local == "*":
            raise BadSetting("* takes every namespace, so it cannot have a prefix")
        if not prefix:
            return Name(local, "" if colon else None)
        if prefix not in self._namespaces:
            raise BadSetting(
                f"the prefix {prefix} is not declared",
                f'write just {local}, or add xmlns:{prefix}="..." to XMLLOADFORMAT',
            )
        return Name(local, self._namespaces[prefix])

    def _predicates(self) -> tuple[int | Equals, ...]:
        predicates: list[int | Equals] = []
        while self._take(r"\["):
            try:
                predicates.append(self._predicate())
                if not self._take(r"\]"):
                    raise self._expected("]")
            except BadSetting as error:
                error.hint = error.hint or self.predicate_hint
                raise
        return tuple(predicates)

    def _predicate(self) -> int | Equals:
        if number := self._take(self.position):
            return position(number[0])
        target = self._target()
        if target.attribute and self._rest[:1] == "]":
            return Equals(target, None)
        if not self._take("="):
            raise self._expected("=")
        if not (quoted := self._take("'[^']*'|\"[^\"]*\"")):
            raise self._expected("a quoted value")
        return Equals(target, quoted[0][1:-1])

    def _target(self) -> Target:
        steps: list[Step] = []
        while not self._take("@"):
            if not self._take(r"\.(?!\.)"):
                steps.append(Step(self._name()))
            if not self._goes_on(steps):
                return Target(tuple(steps))
        if (attribute := self._name()).local == "*":
            raise BadSetting("@* is no single value: name the attribute")
        return Target(tuple(steps), attribute)


class PathWriter:
    """Spells paths, and gathers the prefixes that they need."""

    def __init__(self) -> None:
        self.prefixes: dict[str, str] = {}  # by namespace

    def node(self, node: Node) -> str:
        return "|".join("/".join(map(self._step, path)) or "." for path in node)

    def name(self, name: Name) -> str:
        if name.namespace is None:
            return name.local
        return f"{self._prefix(name.namespace)}:{name.local}"

    def target(self, target: Target) -> str:
        steps = [self._step(step) for step in target.path]
        if target.attribute:
            steps.append(f"@{self.name(target.attribute)}")
        return "/".join(steps) or "."

    def _step(self, step: Step) -> str:
        return self.name(step.name) + "".join(map(self._predicate, step.predicates))

    def _predicate(self, predicate: int | Equals) -> str:
        if isinstance(predicate, int):
            return f"[{predicate}]"
        if predicate.value is None:
            return f"[{self.target(predicate.target)}]"
        quote = '"' if "'" in predicate.value else "'"
        return f"[{self.target(predicate.target)}={quote}{predicate.value}{quote}]"

    def _prefix(self, namespace: str) -> str:
        if namespace in ("", XML):
            return "xml" if namespace else ""
        numbered = (f"ns{n}" for n in count(len(self.prefixes) + 1))
        free = next(each for each in numbered if each not in self.prefixes.values())
        return self.prefixes.setdefault(namespace, free)
