"""Parses XSD patterns into Python regexes, or into tables if `re` might never finish."""

import re

from ..runtime.strict.rules import SET_ESCAPE, ModelState, PatternFacet
from .expressions import Expression, Node, simplest, table_of

QUANTIFIER = re.compile(r"[?*+]|\{([0-9]{1,9})(,([0-9]{0,9}))?\}")
NAMED_SET = re.compile(SET_ESCAPE)
BOUNDS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
FEW_ROUNDS = 3


def parse_pattern(pattern: str) -> tuple[str, Node]:
    """An XSD pattern as a Python regex, and as a tree. Raises ValueError."""
    reader = RegexReader(pattern)
    parsed = reader.choice()
    if reader.at < len(pattern):
        raise ValueError("it has a ) too many")
    return parsed


def character_sets(regex: str) -> dict[str, str]:
    """The ranges that each named set in a regex stands for. Raises ValueError."""
    if not (escapes := NAMED_SET.findall(regex)):
        return {}
    from ..schema.characters import ranges_of  # elementpath is slow to import

    try:
        return {escape: ranges_of(escape) for escape in escapes}
    except KeyError as error:
        raise ValueError(f"Unicode has no {error}") from None


def pattern_facet(written: str) -> tuple[PatternFacet, dict[str, str]]:
    """The rule for a pattern, and the character sets that it names. Raises ValueError."""
    regex, tree = parse_pattern(written)
    if may_backtrack(tree):
        facet = PatternFacet(written, states=table_of(tree))
    else:
        facet = PatternFacet(written, "" if regex == written else regex)
    return facet, character_sets(regex)


def may_backtrack(node: Node, repeats: bool = False) -> bool:
    """Whether something that can match in several ways is repeated."""
    if isinstance(node, ModelState):
        return False
    is_choice = node.kind == "choice" and len(node.parts) > 1
    if repeats and (is_choice or node.least != node.most):
        return True
    repeats |= node.most is None or node.most > FEW_ROUNDS
    return any(may_backtrack(part, repeats) for part in node.parts)


def escaped(character: str, special: str) -> str:
    """A backslash is spelled in digits, so that none seems to start a set's escape."""
    if character == "\\":
        return r"\x5c"
    return f"\\{character}" if character in special else character


class RegexReader:
    """A recursive-descent parser of XSD's pattern syntax.

    `choice`, `branch` and `atom` each return what they read as a Python regex and as a
    tree.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def takes(self, token: str) -> bool:
        if is_next := self.text.startswith(token, self.at):
            self.at += len(token)
        return is_next

    def next(self) -> str:
        if self.at == len(self.text):
            raise ValueError("it ends too soon")
        self.at += 1
        return self.text[self.at - 1]

    def choice(self) -> tuple[str, Node]:
        branches = [self.branch()]
        while self.takes("|"):
            branches.append(self.branch())
        regexes, parts = zip(*branches, strict=True)
        return "|".join(regexes), simplest(Expression("choice", parts))

    def branch(self) -> tuple[str, Node]:
        regex, parts = "", []
        while self.text[self.at : self.at + 1] not in "|)":
            source, part = self.atom()
            if found := QUANTIFIER.match(self.text, self.at):
                self.at = found.end()
                source += found[0]
                part = Expression("sequence", (part,), *counts_of(found))
            regex += source
            parts.append(part)
        return regex, Expression("sequence", tuple(parts))

    def atom(self) -> tuple[str, Node]:
        if self.takes("("):
            regex, tree = self.choice()
            self.next()
            return f"({regex})", tree
        if QUANTIFIER.match(self.text, self.at):
            raise ValueError(f"{self.next()} has nothing to repeat")
        if self.takes("["):
            regex = self.character_class()
        elif self.takes("."):
            regex = r"[^\n\r]"
        elif len(item := self.item()) == 1:
            regex = escaped(item, ".^$*+?{}[]|()")
        else:
            regex = item if item in (r"\d", r"\D") else f"[{item}]"
        return regex, ModelState(character=regex)

    def item(self) -> str:
        """One character, or the escape of a set."""
        if not self.takes("\\"):
            return self.next()
        if found := NAMED_SET.match(self.text, self.at - 1):
            self.at = found.end()
            return found[0]
        letter = self.next()
        if letter in "dD":
            return f"\\{letter}"
        if letter in "sicwSICW":
            return f"\\{'P' if letter.isupper() else 'p'}{{{letter.lower()}}}"
        if letter.isalnum() and letter not in CONTROLS:
            raise ValueError(f"XSD has no escape \\{letter}")
        return CONTROLS.get(letter, letter)

    def character_class(self) -> str:
        opening, items = "[^" if self.takes("^") else "[", ""
        while not (items and self.takes("]")):
            if items and self.takes("-["):
                taken_out = self.character_class()
                if not self.takes("]"):
                    raise ValueError("a subtraction must end its [ ]")
                return f"(?:(?!{taken_out}){opening}{items}])"
            items += self.range()
        return f"{opening}{items}]"

    def range(self) -> str:
        ends = [self.item()]
        if len(ends[0]) > 1:
            return ends[0]
        if not self.text.startswith(("-]", "-[", "--["), self.at) and self.takes("-"):
            ends.append(self.item())
            if len(ends[1]) > 1 or ends[0] > ends[1]:
                raise ValueError(f"{'-'.join(ends)} is not a range")
        return "-".join(escaped(end, "[]^-&~|") for end in ends)


def counts_of(quantifier: re.Match[str]) -> tuple[int, int | None]:
    if quantifier[0] in BOUNDS:
        return BOUNDS[quantifier[0]]
    least, has_comma, most = quantifier.groups()
    if not has_comma:
        return int(least), int(least)
    if most and int(most) < int(least):
        raise ValueError(f"{quantifier[0]} is the wrong way round")
    return int(least), int(most) if most else None
