"""Where a descriptor comes from: a file, or a text that is given in its place."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

_DECLARATION = re.compile(r"\A\ufeff?(?:(\s*)<\?xml\s[^>]*>)?")


@dataclass(frozen=True)
class DescriptorText(PathLike[str]):
    """A descriptor in memory. It is read as a file is, and is called `<descriptor>`."""

    text: str

    def read_bytes(self) -> bytes:
        """In UTF-8, so without the declaration, which may name another encoding."""
        return _DECLARATION.sub(r"\1", self.text).encode(errors="surrogatepass")

    def __fspath__(self) -> str:
        return "<descriptor>"

    __str__ = __fspath__


DescriptorFile = Path | DescriptorText


def descriptor_file(given: str | PathLike[str]) -> DescriptorFile:
    """A string that starts with `<` is the descriptor itself, and any other is a path."""
    if isinstance(given, str) and given.lstrip("\ufeff \t\r\n").startswith("<"):
        return DescriptorText(given)
    return given if isinstance(given, DescriptorText) else Path(given)
