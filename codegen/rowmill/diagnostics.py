"""What the compiler has to say about a schema or a descriptor."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal, NoReturn


@dataclass(frozen=True)
class Place:
    """A line of a schema or descriptor, with its text."""

    file: str
    line: int = 0
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Diagnostic:
    """One error, warning or note. Its `code` is listed in docs/diagnostics.md."""

    severity: Literal["error", "warning", "note"]
    code: str
    message: str
    place: Place | None = None
    hint: str = ""
    schema_place: Place | None = None
    proof: str = ""  # a valid document that shows the problem

    @property
    def notes(self) -> list[str]:
        notes = {
            "schema:": str(self.schema_place or ""),
            "example:": self.proof,
            "hint:": self.hint,
        }
        return [f"{label} {text}" for label, text in notes.items() if text]

    def __str__(self) -> str:
        where = f"{self.place}: " if self.place else ""
        source = self.place.text.strip() if self.place else ""
        first = f"{where}{self.severity}[{self.code}]: {self.message}"
        quoted = [f"| {source}"] if source else []
        return "\n  ".join([first, *quoted, *self.notes])


class CompileError(Exception):
    """The schema and descriptor make no parser; `diagnostics` has every reason."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class Unwritable(CompileError, ValueError):
    """A descriptor that reads, but makes no writer."""


class Report:
    """Collects diagnostics, each once, so that one run shows them all."""

    def __init__(self, earlier: Iterable[Diagnostic] = ()) -> None:
        self._found = dict.fromkeys(earlier)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return tuple(self._found)

    def add(self, diagnostic: Diagnostic) -> None:
        self._found.setdefault(diagnostic)

    def error(
        self,
        code: str,
        message: str,
        place: Place | None = None,
        hint: str = "",
        schema_place: Place | None = None,
        proof: str = "",
    ) -> None:
        self.add(Diagnostic("error", code, message, place, hint, schema_place, proof))

    def give_up(
        self, code: str, message: str, place: Place | None = None, hint: str = ""
    ) -> NoReturn:
        """Add an error after which nothing more can be checked, and raise CompileError."""
        self.error(code, message, place, hint)
        raise CompileError(self.diagnostics) from None

    def warn(
        self, code: str, message: str, place: Place | None = None, hint: str = ""
    ) -> None:
        self.add(Diagnostic("warning", code, message, place, hint))

    def stop_on_errors(self) -> None:
        if any(found.severity == "error" for found in self.diagnostics):
            raise CompileError(self.diagnostics)


def suggest(wanted: str, valid: Iterable[str], others: Iterable[str] = ()) -> str:
    """A hint with the valid names nearest to a mistyped one, and any other guesses."""
    names = list(dict.fromkeys(valid))
    folded = {name.casefold(): name for name in names}
    near = [folded[name] for name in get_close_matches(wanted.casefold(), folded)]
    if guesses := [*near, *others]:
        return f"did you mean {' or '.join(guesses)}?"
    return f"valid here: {listed(names)}" if names else ""


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join([*names[:most], "..."] if len(names) > most else names)
