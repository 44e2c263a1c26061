"""Compiled parsers, kept between runs and keyed by the content of all that made them."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from time import time

from platformdirs.unix import Unix

MOST_ENTRIES = 256
CLOCK_TICK = 0.05  # seconds by which a file's time may lag behind its change


def cache_folder(kind: str) -> Path | None:
    """Return a cache folder, or None if it is off, unusable or open to other users."""
    with suppress(OSError, RuntimeError):
        default = Unix("rowmill").user_cache_dir  # the same place on every system
        if name := os.environ.get("ROWMILL_CACHE_DIR", default):
            folder = Path(name).expanduser() / kind
            folder.mkdir(0o700, parents=True, exist_ok=True)
            status = folder.stat()
            if os.name != "posix" or (
                status.st_uid == os.getuid() and not status.st_mode & 0o22
            ):
                return folder
    return None


def replace_file(path: Path, content: bytes) -> None:
    """Write a file atomically, so that another process finds all of it or none."""
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def keep_newest(files: Iterable[Path], count: int) -> None:
    for file in sorted(files, key=os.path.getmtime)[:-count]:
        file.unlink(missing_ok=True)


def digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()


@cache
def compiler_digest() -> str:
    """Return a digest of rowmill's files and of the libraries that read a schema."""
    names = "rowmill", "rowmill.templates", "xmlschema", "elementpath", "lxml"
    specs = map(find_spec, names)
    own, templates, *libraries = (Path(spec and spec.origin or "") for spec in specs)
    others = [*templates.parent.glob("*.jinja"), *libraries]
    return digest(sys.version, stamps(sources_in(own.parent)), stamps(others))


def sources_in(package: Path) -> Iterator[str]:
    for folder, inner, names in os.walk(package):
        inner[:] = set(inner) - {"__pycache__"}
        yield from (f"{folder}{os.sep}{name}" for name in names if name.endswith(".py"))


def stamps(files: Iterable[str | Path]) -> list[tuple[str, int, int]]:
    """Installers and `cp -p` set a file's modification time, but not its change time."""
    found = ((str(file), os.stat(file)) for file in files if os.path.exists(file))
    return sorted((name, s.st_size, s.st_ctime_ns) for name, s in found)


def schemas_digest(files: Sequence[str], folders: Iterable[Path]) -> str:
    """Return a digest of the schemas, and of nearby ones that could replace an import."""
    homes = {Path(file).parent for file in files}
    near = {path for home in homes for path in home.glob("*.xsd")}
    near |= {path for folder in folders for path in folder.rglob("*.xsd")}
    own = contents(map(Path, files))
    return digest(stamps(near - own.keys()), own)


def contents(files: Iterable[Path]) -> dict[Path, bytes]:
    return {file: sha256(file.read_bytes()).digest() for file in files}


def names_a_missing_file(schema: str) -> bool:
    """Whether it links to a file that may yet appear where no digest would notice."""
    from lxml import etree

    from ..schema.locations import exact_file

    links = etree.fromstring(Path(schema).read_bytes()).iter("*")
    locations = (e.get("schemaLocation") or e.get("location", "") for e in links)
    return any(
        os.path.dirname(location.replace("\\", "/"))
        and not location.strip().startswith(("http:", "https:"))
        and not exact_file(location, Path(schema))
        for location in locations
    )


class CacheEntry:
    """The cached source for one descriptor and one set of options.

    An entry records the schema files that it was made from. If it is stale or damaged,
    it is treated as missing.
    """

    def __init__(
        self, descriptor: Path, folders: Sequence[Path], settings: object
    ) -> None:
        self.started = time()
        self.descriptor = descriptor.absolute()
        self.found_with: dict[Path, bytes] = {}  # the files of a source that was found
        self.folders = folders
        self.path: Path | None = None
        with suppress(OSError):
            if descriptor.is_file() and (folder := cache_folder("parsers")):
                key = digest(compiler_digest(), descriptor.read_bytes(), settings)
                self.path = folder / f"{key}.json"

    def source(self) -> str | None:
        with suppress(OSError, ValueError, TypeError):
            if self.path:
                files, expected, source = json.loads(self.path.read_bytes())
                if digest(schemas_digest(files, self.folders), source) == expected:
                    self.path.touch()
                    self.found_with = contents([self.descriptor, *map(Path, files)])
                    return str(source)
        return None

    def is_current(self) -> bool:
        """Whether the files are still as they were when the source was found."""
        try:
            return contents(self.found_with) == self.found_with
        except OSError:
            return False

    def keep(self, source: str, schemas: Iterable[Path]) -> None:
        """Store the source, unless a later change to its files could go unnoticed."""
        files = [str(file.absolute()) for file in schemas]
        with suppress(OSError):
            if not self.path or not all(map(os.path.isfile, files)):
                return
            expected = digest(schemas_digest(files, self.folders), source)
            statuses = map(os.stat, [str(self.descriptor), *files])
            changed = max(max(s.st_mtime + CLOCK_TICK, s.st_ctime) for s in statuses)
            if changed > self.started:
                return  # it may have changed while it was compiled
            if any(map(names_a_missing_file, files)):
                return
            replace_file(self.path, json.dumps([files, expected, source]).encode())
            keep_newest(self.path.parent.glob("*.json"), MOST_ENTRIES)
