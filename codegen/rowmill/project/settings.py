"""The parsers that a project lists under `[tool.rowmill]` in its pyproject.toml."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from glob import glob
from pathlib import Path
from typing import Any

from ..compiler.options import CompileOptions
from ..diagnostics import CompileError, Place, Report, suggest
from ..runtime.options import Limits

PYPROJECT = "pyproject.toml"
CHECK_FORMATS = ("text", "json", "github")


@dataclass(frozen=True)
class ProjectParser:
    """One parser, with what `generate` and `check` are to do about it."""

    options: CompileOptions
    output: str | None = None
    writer: bool = False
    deny_warnings: bool = False
    coverage: bool = False
    runtime: str | None = None  # a folder, or "installed"
    lean: bool = False


@dataclass(frozen=True)
class Project:
    """The parsers of one pyproject.toml. No two of them have the same output."""

    parsers: tuple[ProjectParser, ...]
    format: str = "text"  # of what `check` prints


class BadProjectValue(Exception):
    """A value that its key does not take. The message follows the key's name."""


def text(value: object, folder: Path) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise BadProjectValue("must be a string")
    return value


def texts(value: object, folder: Path) -> tuple[str, ...]:
    values = value if isinstance(value, list) else [value]
    return tuple(text(each, folder) for each in values)


def name_style(value: object, folder: Path) -> str:
    if value != "snake":
        raise BadProjectValue('must be "snake"')
    return "snake"


def flag(value: object, folder: Path) -> bool:
    if not isinstance(value, bool):
        raise BadProjectValue("must be true or false")
    return value


def count(value: object, folder: Path) -> int:
    if type(value) is not int or value < 1:
        raise BadProjectValue("must be a whole number, 1 or more")
    return value


def unit(value: object, folder: Path) -> str:
    return str(value) if type(value) is int else text(value, folder)


def path(value: object, folder: Path) -> str:
    if not (name := text(value, folder)):
        raise BadProjectValue("must not be empty")
    return str(folder / name)


def runtime(value: object, folder: Path) -> str | None:
    """False lets one parser do without the runtime that the others share."""
    if value is False:
        return None
    return "installed" if value == "installed" else path(value, folder)


def paths(value: object, folder: Path) -> tuple[str, ...]:
    return tuple(path(each, folder) for each in texts(value, folder))


def files(value: object, folder: Path) -> tuple[str, ...]:
    """Expand file patterns, since no shell does that for pyproject.toml."""
    found: list[str] = []
    for pattern in paths(value, Path()):
        is_name = (folder / pattern).exists()
        names = [pattern] if is_name else glob(pattern, root_dir=folder, recursive=True)
        if not names:
            raise BadProjectValue(f"matches no file: {pattern}")
        found += paths(sorted(names), folder)
    return tuple(found)


# Each key is an option's long name. It has the class and the field that it fills, and
# the function that reads its value.
KEYS: Mapping[str, tuple[type, str, Callable[[object, Path], object]]] = {
    "schema": (CompileOptions, "schema", paths),
    "descriptor": (CompileOptions, "descriptor", path),
    "output": (ProjectParser, "output", path),
    "sample": (CompileOptions, "samples", files),
    "root": (CompileOptions, "root", text),
    "record-unit": (CompileOptions, "record_unit", unit),
    "row": (CompileOptions, "row", text),
    "column": (CompileOptions, "columns", texts),
    "names": (CompileOptions, "names", name_style),
    "envelope": (CompileOptions, "envelope", text),
    "strict": (CompileOptions, "strict", flag),
    "writer": (ProjectParser, "writer", flag),
    "runtime": (ProjectParser, "runtime", runtime),
    "lean": (ProjectParser, "lean", flag),
    "table-prefix": (CompileOptions, "table_prefix", text),
    "schema-dir": (CompileOptions, "schema_dirs", paths),
    "deny-warnings": (ProjectParser, "deny_warnings", flag),
    "coverage": (ProjectParser, "coverage", flag),
    "dtd": (CompileOptions, "dtd", path),
    "encoding": (CompileOptions, "encoding", text),
    "repair": (CompileOptions, "repair", flag),
    "predicate": (CompileOptions, "predicates", paths),
    "max-depth": (Limits, "depth", count),
    "max-value-bytes": (Limits, "value", count),
    "max-entity-bytes": (Limits, "entities", count),
}


def nearest_pyproject() -> Path | None:
    """Find it in the working folder or above. It is relative, to keep messages short."""
    here = Path.cwd()
    above = (folder / PYPROJECT for folder in (here, *here.parents))
    return next((Path(os.path.relpath(file)) for file in above if file.is_file()), None)


def read_project(file: Path, needs_outputs: bool) -> Project | None:
    """None if the file has no `[tool.rowmill]`. Raises CompileError with every fault."""
    reader = ProjectReader(file / PYPROJECT if file.is_dir() else file)
    try:
        tools = tomllib.loads(reader.file.read_text("utf-8")).get("tool")
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        reader.fault(f"this is not TOML: {error}")
        raise CompileError(reader.report.diagnostics) from None
    if not isinstance(tools, dict) or "rowmill" not in tools:
        return None
    project = reader.project(tools["rowmill"], needs_outputs)
    reader.report.stop_on_errors()
    return project


class ProjectReader:
    """Reads the `[tool.rowmill]` of one file, and collects its faults."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.report = Report()

    def fault(self, message: str, hint: str = "") -> None:
        self.report.error("project-setting", message, Place(str(self.file)), hint)

    def project(self, section: object, needs_outputs: bool) -> Project:
        top = dict(section) if isinstance(section, dict) else {}
        tables, format = top.pop("parsers", []), top.pop("format", "text")
        shared = self.values(top, "[tool.rowmill]", "parsers", "format")
        if format not in CHECK_FORMATS:
            self.fault(f"format must be one of {', '.join(CHECK_FORMATS)}")
        is_array = isinstance(tables, list) and all(type(t) is dict for t in tables)
        if not (tables and is_array):
            hint = "give each a [[tool.rowmill.parsers]] table, in double brackets"
            self.fault("[tool.rowmill] lists no parsers", hint)
            return Project(())
        parsers = []
        owners: dict[str, str] = {}
        for number, table in enumerate(tables, 1):
            where = f"parser {number} of [tool.rowmill]"
            parsers.append(parser := parser_of(shared | self.values(table, where)))
            if not {"schema", "descriptor", "sample"} & {*top, *table}:
                self.fault(f"{where} has no schema, descriptor or sample")
            if needs_outputs and "output" not in {*top, *table}:
                self.fault(f"{where} has no output", 'add output = "path/to/module.py"')
            if parser.output:
                first = owners.setdefault(os.path.realpath(parser.output), where)
                if first != where:
                    self.fault(f"{where} has the same output as {first}")
        return Project(tuple(parsers), format)

    def values(self, table: dict[str, Any], where: str, *more: str) -> dict[str, Any]:
        values = {}
        for key, value in table.items():
            if key == "format":
                self.fault(f"{where} has a format", "set it once, in [tool.rowmill]")
            elif key not in KEYS:
                hint = suggest(key, [*more, *KEYS])
                self.fault(f"{where} has an unknown key: {key}", hint)
            else:
                _, _, read = KEYS[key]
                try:
                    values[key] = read(value, self.file.parent)
                except BadProjectValue as error:
                    self.fault(f"{key} in {where} {error}")
        return values


def parser_of(values: Mapping[str, Any]) -> ProjectParser:
    fields: dict[type, dict[str, Any]] = {
        Limits: {},
        CompileOptions: {},
        ProjectParser: {},
    }
    for key, value in values.items():
        owner, name, _ = KEYS[key]
        fields[owner][name] = value
    return ProjectParser(
        CompileOptions(**fields[CompileOptions], limits=Limits(**fields[Limits])),
        **fields[ProjectParser],
    )
