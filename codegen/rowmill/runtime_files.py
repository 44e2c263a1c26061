"""The runtime as source text: its files, and which of them import which.

Nothing is parsed here, so that `generate --check` stays quick.
"""

import re
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.util import resolve_name
from pathlib import Path

from . import runtime
from .runtime import VERSION

FOLDER = Path(__file__).with_name("runtime")
RELATIVE_IMPORT = re.compile(r"^( *)from (\.[\w.]*) import ", re.MULTILINE)


@cache
def runtime_sources() -> dict[str, str]:
    """The text of each file, by a name such as `xml.reader` or `xml.__init__`."""
    found = {
        ".".join(path.relative_to(FOLDER).with_suffix("").parts): path.read_text(
            "utf-8"
        )
        for path in FOLDER.rglob("*.py")
    }
    return dict(sorted(found.items()))


@cache
def exact_version() -> str:
    """rowmill's version with a digest of the runtime, which changes between releases too."""
    digest = sha256(ascii(runtime_sources()).encode())
    return f"{VERSION}+{digest.hexdigest()[:8]}"


def require_version(version: str, module: str) -> None:
    """For a module that uses the installed runtime, whose `VERSION` has no digest."""
    if runtime_sources():
        runtime.require_version(version, module, exact_version())
    else:  # a frozen application has no source to digest
        runtime.require_version(version.partition("+")[0], module)


def imported_by(module: str, at_top_only: bool = False) -> list[str]:
    package = f"runtime.{module}".rpartition(".")[0]
    return [
        resolve_name(name, package).removeprefix("runtime.")
        for indent, name in RELATIVE_IMPORT.findall(runtime_sources()[module])
        if not (indent and at_top_only)
    ]


def with_their_imports(modules: Iterable[str]) -> list[str]:
    """These modules, and all that they import directly or indirectly."""
    found, waiting = set(), list(modules)
    while waiting:
        if (module := waiting.pop()) not in found:
            found.add(module)
            waiting += imported_by(module)
    return sorted(found)
