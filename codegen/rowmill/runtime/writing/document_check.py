"""Validates a finished document, for the rules that no single element shows."""

from collections.abc import Iterable, Mapping

from ..errors import WriteError
from ..rows.raw import Location
from ..strict.validators import CompiledRules
from ..strict.watching import WatchedValidator
from .fragments import first_fault


class WrittenValidator(WatchedValidator):
    """Raises WriteError at the first identity constraint or assertion that fails."""

    def __init__(self, compiled: CompiledRules) -> None:
        self.path: list[str] = []
        super().__init__(compiled, lambda: Location("", 0, "/".join(["", *self.path])))

    def start(self, raw: str, attributes: Mapping[str, str]) -> str:
        self.path.append(raw)
        return super().start(raw, attributes)

    def end(self) -> str:
        fault = super().end()
        self.path.pop()
        if self.found and not fault:
            raise WriteError(f"{self.found[0].path}: {self.found[0].reason}")
        return fault


def check_document(compiled: CompiledRules, pieces: Iterable[bytes]) -> None:
    """Raises WriteError if it is invalid."""
    if fault := first_fault(WrittenValidator(compiled), pieces):
        raise WriteError(fault)
