"""Finds the local file that a schemaLocation stands for. Nothing is fetched."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from urllib.parse import unquote

from lxml import etree


def file_name(location: str) -> str:
    return _as_path(location).rstrip("/").rpartition("/")[2]


def _as_path(location: str) -> str:
    return unquote(location.strip().partition("?")[0]).replace("\\", "/")


def exact_file(location: str, referrer: Path) -> Path | None:
    """The file that a location names, if it is local and exists."""
    local = _as_path(location).removeprefix("file://")
    if "://" in local or local.startswith("//"):
        return None
    path = Path(os.path.normpath(referrer.parent / local))
    return path if os.path.isfile(path) else None


class SchemaFinder:
    """Looks beside the schema, then under the schema folders, then among the W3C's."""

    def __init__(self, main: Path, schema_dirs: Sequence[Path]) -> None:
        self._main = main
        self._schema_dirs = schema_dirs
        self._namespaces: dict[Path, str | None] = {}

    def by_name(self, location: str, namespace: str, referrer: Path) -> list[Path]:
        name = file_name(location).casefold()
        for candidates in self._search_path(referrer):
            for path in candidates:
                named = name in (path.name.casefold(), path.stem.casefold())
                if named and self._namespace_of(path) in (namespace, ""):
                    return [path]
        return []

    def by_namespace(self, namespace: str, referrer: Path) -> list[Path]:
        for candidates in self._search_path(referrer):
            if found := [p for p in candidates if self._namespace_of(p) == namespace]:
                return found
        return []

    def _search_path(self, referrer: Path) -> Iterator[list[Path]]:
        beside = [sorted(p.parent.glob("*.xsd")) for p in (referrer, self._main)]
        for candidates in (*beside, *self._libraries):
            yield [path for path in candidates if path != referrer]

    @cached_property
    def _libraries(self) -> list[list[Path]]:
        bundled = Path(str(files("xmlschema"))) / "schemas"
        return [sorted(top.rglob("*.xsd")) for top in (*self._schema_dirs, bundled)]

    def _namespace_of(self, path: Path) -> str | None:
        if path not in self._namespaces:
            try:
                with path.open("rb") as file:
                    starts = etree.iterparse(file, ("start",), resolve_entities=False)
                    _, root = next(iter(starts))
                self._namespaces[path] = root.get("targetNamespace", "")
            except (OSError, etree.XMLSyntaxError):
                self._namespaces[path] = None  # unreadable, so not part of this schema
        return self._namespaces[path]
