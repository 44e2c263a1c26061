"""TYPE="json": a text that must be JSON."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from .value_types import invalid

JSON_CHECKER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=int)


class JsonText(NamedTuple):
    """TYPE="json": the text stays as it is, once it is known to be JSON."""

    def __call__(self, text: str) -> str:
        try:
            JSON_CHECKER.decode(text)
        except (ValueError, RecursionError):
            raise invalid(text, "JSON") from None
        return text

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        return list(map(self.__call__, texts))
