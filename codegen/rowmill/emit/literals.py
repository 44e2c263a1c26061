"""Values as Python source. Every string from a schema or a descriptor enters here."""

from collections.abc import Mapping
from typing import Any

from ..runtime.conversion import value_types as kinds
from ..runtime.conversion.values import ValueType

KIND_NAMES = {
    id(kind): name for name, kind in vars(kinds).items() if isinstance(kind, ValueType)
}


def literal(value: Any) -> str:
    """A runtime NamedTuple is written without the fields that are at their default."""
    if isinstance(value, ValueType):
        return KIND_NAMES[id(value)]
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


def prose(text: str) -> str:
    """Text for a docstring, which it can neither end nor give orders in."""
    return repr(text.replace("'", '"'))[1:-1].replace('"', "'").replace("#", r"\x23")


def comment(text: str) -> str:
    """As prose, but a backslash is only itself here, as in a pattern."""
    return prose(text).replace("\\\\", "\\")
