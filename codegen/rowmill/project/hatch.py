"""A Hatch build hook that generates a project's parsers before they are packed."""

import os
import re
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl

from ..diagnostics import CompileError


class ParsersHook(BuildHookInterface):  # type: ignore[type-arg]
    PLUGIN_NAME = "rowmill"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Hatch imports every installed plugin for every build, so the compiler waits.
        from ..cli.generate import generate_all
        from .settings import read_project

        try:
            project = read_project(Path(self.root), needs_outputs=True)
        except CompileError as error:
            raise SystemExit(str(error)) from None
        if project is None:
            raise SystemExit("error: rowmill's build hook found no [tool.rowmill]")
        if (paths := generate_all(project.parsers, announce=True)) is None:
            raise SystemExit(1)
        # An artifact is packed even if version control ignores it.
        for path in paths:
            inside = Path(os.path.relpath(path, self.root)).as_posix()
            pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", inside)
            build_data["artifacts"].append(f"/{pattern}")


@hookimpl
def hatch_register_build_hook() -> type[ParsersHook]:
    return ParsersHook
