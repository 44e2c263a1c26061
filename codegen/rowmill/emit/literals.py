"""Values and names as Python source. Every string from a schema or a descriptor enters here."""

import keyword
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from ..runtime.conversion import value_types
from ..runtime.conversion.values import ValueType

VALUE_TYPE_NAMES = {
    id(value): name
    for name, value in vars(value_types).items()
    if isinstance(value, ValueType)
}


class Code(str):
    """Source text that `literal` writes as it is."""


def literal(value: Any) -> str:
    """A runtime NamedTuple is written without the fields that are at their default."""
    if isinstance(value, Code):
        return value
    if isinstance(value, ValueType):
        return VALUE_TYPE_NAMES[id(value)]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        defaults = type(value)._field_defaults  # type: ignore[attr-defined]
        arguments = [
            f"{name}={literal(item)}" if name in defaults else literal(item)
            for name, item in zip(value._fields, value, strict=True)
            if name not in defaults or item != defaults[name]
        ]
        return f"{type(value).__name__}({', '.join(arguments)})"
    if isinstance(value, tuple):
        items = ", ".join(map(literal, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, Mapping):
        pairs = (f"{literal(key)}: {literal(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if value is None or isinstance(value, str | int):
        return repr(value)
    raise TypeError(f"{value!r} has no place in a plan")


def call(function: str, *arguments: Any, **keywords: Any) -> Code:
    """A call with literals or code as its arguments. Empty keywords are left out."""
    given = [f"{name}={literal(value)}" for name, value in keywords.items() if value]
    return Code(f"{function}({', '.join([*map(literal, arguments), *given])})")


def prose(text: str) -> str:
    """Text for a docstring, which it can neither end nor give orders in."""
    return repr(text.replace("'", '"'))[1:-1].replace('"', "'").replace("#", r"\x23")


def comment(text: str) -> str:
    """As prose, but a backslash is only itself here, as in a pattern."""
    return prose(text).replace("\\\\", "\\")


def words_of(text: str) -> list[str]:
    """The runs of characters that an identifier can hold, without underscores."""
    letters = unicodedata.normalize("NFKC", text)
    return "".join(
        c if c != "_" and f"a{c}".isidentifier() else " " for c in letters
    ).split()


def camel_case(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in words_of(text))


def snake_case(text: str) -> str:
    return "_".join(words_of(re.sub("(?<=[a-z0-9])(?=[A-Z])", " ", text))).lower()


class Identifiers:
    """Gives out Python names, each once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = {*taken, *keyword.kwlist}
        self.numbers: dict[str, int] = {}  # by stem, the last one used

    def new(self, *wishes: str) -> Code:
        """The first wish that is free, or else the last with a number."""
        names = [unicodedata.normalize("NFKC", wish) for wish in wishes]
        names = [name if name.isidentifier() else f"n{name}" for name in names]
        stem = names[-1]
        name = next((name for name in names if name not in self.taken), stem)
        while name in self.taken:
            self.numbers[stem] = number = self.numbers.get(stem, 1) + 1
            name = (
                f"{stem}_{number}"
                if "_" in stem or stem.islower()
                else f"{stem}{number}"
            )
        self.taken.add(name)
        return Code(name)
