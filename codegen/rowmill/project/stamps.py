"""A digest in a module's header, by which `generate --check` need not compile.

It covers the inputs, the options, rowmill's own code and the rest of the module. If it
fits, the module is current. If it does not, only compiling can tell.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from hashlib import file_digest, sha256
from importlib.util import find_spec
from pathlib import Path

from ..compiler.options import CompileOptions
from ..module_form import Form
from .settings import ProjectParser

STAMP = re.compile(r"^# Digest for `rowmill generate --check`: \w+\n", re.MULTILINE)
SCHEMA_LINK = re.compile(
    rb"<(?:[^\s<>:]+:)?(?:import|include|redefine|override)\b[^>]*"
)
LOCATION = re.compile(rb"""schemaLocation\s*=\s*["']([^"']*)""")
FILE_OPTIONS = {"schema", "descriptor", "samples", "schema_dirs", "dtd", "predicates"}


def package_folder(name: str) -> Path:
    spec = find_spec(name)
    return Path(spec and spec.origin or "").parent


@cache
def code_digest() -> str:
    """Installs from different commits have the same version, but not the same code."""
    files = sorted(package_folder("rowmill").rglob("*.py"))
    files += sorted(package_folder("rowmill.templates").glob("*.jinja"))
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def possible_schemas(options: CompileOptions) -> list[Path]:
    """The schemas, those that they link to, and all that could stand in for a link."""
    waiting = list(map(Path, options.schema))
    for folder in options.schema_dirs:
        waiting += sorted(Path(folder).rglob("*.xsd"))
    found: dict[Path, None] = {}
    searched = set()
    for file in waiting:
        if not os.path.isfile(file) or file.resolve() in found:
            continue
        found[file.resolve()] = None
        for link in SCHEMA_LINK.findall(file.read_bytes()):
            location = LOCATION.search(link)
            target = file.parent / (location[1].decode("latin-1") if location else "")
            if os.path.isfile(target):
                waiting.append(target)
            elif file.parent not in searched:
                searched.add(file.parent)
                waiting += sorted(file.parent.glob("*.xsd"))
    return list(found)


def covers(options: CompileOptions, schemas: Iterable[Path]) -> bool:
    """Whether the digest takes in each of the schemas that the compiler has read."""
    libraries = [package_folder(name).resolve() for name in ("rowmill", "xmlschema")]
    others = {file.resolve() for file in schemas} - {*possible_schemas(options)}
    return all(any(map(file.is_relative_to, libraries)) for file in others)


def inputs_digest(parser: ProjectParser, form: Form) -> str | None:
    """None if an input is not an ordinary file, such as a pipe or a folder of samples."""
    options = parser.options
    samples = options.samples or ()
    if not isinstance(samples, tuple):
        return None
    predicates = [each.rpartition(":") for each in options.predicates]
    named = [*options.schema, options.descriptor, options.dtd, *samples]
    named += [file for file, _, _ in predicates]
    if not all(file is None or os.path.isfile(file) for file in named):
        return None
    settings = [
        getattr(options, field.name)
        for field in fields(options)
        if field.name not in FILE_OPTIONS
    ]
    functions = [function for _, _, function in predicates]
    contents = [
        file and contents_of(file) for file in [*named, *possible_schemas(options)]
    ]
    facts = code_digest(), form, parser.writer, settings, functions, contents
    return sha256(ascii(facts).encode()).hexdigest()


def contents_of(path: str | os.PathLike[str]) -> tuple[str, str]:
    with open(path, "rb") as file:
        return os.path.basename(path), file_digest(file, "sha256").hexdigest()


def without_stamp(source: str) -> str:
    return STAMP.sub("", source, count=1)


def with_stamp(source: str, inputs: str) -> str:
    source = without_stamp(source)
    digest = sha256(f"{inputs}{source}".encode()).hexdigest()[:32]
    stamp = f"# Digest for `rowmill generate --check`: {digest}"
    return source.replace("\n", f"\n{stamp}\n", 1)


def has_stamp(source: str, inputs: str) -> bool:
    """Whether a module is as it was generated from these inputs."""
    return bool(STAMP.search(source)) and with_stamp(source, inputs) == source
