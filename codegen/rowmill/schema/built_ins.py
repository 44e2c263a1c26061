"""The values that XPath computes with, as xmlschema decodes its built-in types."""

from collections.abc import Callable
from functools import cache
from typing import Any


@cache
def decoder_of(built_in: str) -> Callable[[str], Any]:
    from xmlschema import XMLSchema11  # slow to import

    xsd: Any = XMLSchema11.builtin_types()[built_in]
    decode: Callable[[str], Any] = xsd.to_python
    return decode
