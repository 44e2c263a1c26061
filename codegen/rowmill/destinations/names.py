"""Names for tables, columns and sheets, where the store does not take every name."""

import re
from collections.abc import Callable, Iterable
from hashlib import sha256
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

_ASCII_FOLDING = str.maketrans(ascii_uppercase, ascii_lowercase)
_DIGEST_DIGITS = 6


def ascii_folded(name: str) -> str:
    return name.translate(_ASCII_FOLDING)


def quoted(name: str) -> str:
    """The name as SQL spells it."""
    return '"' + name.replace('"', '""') + '"'


class NameRules(NamedTuple):
    fold: Callable[[str], str] = ascii_folded  # names that fold alike are one name
    unsafe: str = r"\x00"  # a regex for characters
    longest: int = 1 << 16  # bytes


class NameAssigner:
    """Gives each table or column a name that the store takes, and that no other has.

    A name that must change gets a digest of itself, so a later load finds it again.
    """

    def __init__(self, rules: NameRules, existing: Iterable[str] = ()) -> None:
        self._rules = rules
        self._existing = {rules.fold(name): name for name in existing}
        self._taken: set[str] = set()

    def assign(self, name: str, is_exact: bool = False) -> str:
        """`is_exact`: an existing name in another letter case is not this one."""
        fold, with_digest = self._rules.fold, self._with_digest(name)
        found = self._existing.get(fold(name), name)
        if (
            not 0 < len(name.encode()) <= self._rules.longest
            or re.search(self._rules.unsafe, name)
            or fold(name) in self._taken
            or fold(with_digest) in self._existing
            or (is_exact and found != name)
        ):
            found = with_digest
        while fold(found) in self._taken:
            found = self._with_digest(found)
        self._taken.add(fold(found))
        return found

    def _with_digest(self, name: str) -> str:
        digest = sha256(name.encode()).hexdigest()[:_DIGEST_DIGITS]
        safe = re.sub(self._rules.unsafe, "_", name).encode()
        room = self._rules.longest - len(f"_{digest}_")
        if len(safe) <= room:
            return f"{safe.decode()}_{digest}"
        # Nested tables share their start, and differ at the end.
        start, end = safe[: room // 2], safe[-(room // 2) :]
        return f"{start.decode(errors='ignore')}_{digest}_{end.decode(errors='ignore')}"
