"""What a load tells its caller, and the same as a JSON file."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from ..runtime.errors import DestinationError
from ..runtime.outputs.folders import StagedFolder, append_to_file, writing_to

_START_OF_JSON = b'{"rows":'


@dataclass(frozen=True)
class LoadResult:
    """What a load did. Inputs are given by name, in the order in which they came."""

    rows: dict[str, int]  # how many were written, by table
    deleted: dict[str, int]  # by table, the stored rows that DELETES took out
    loaded: list[str]
    skipped: list[str]  # since their content is stored already
    passed_over: list[str]  # files in a folder or an archive that are no inputs
    rejected: int  # records, and whole files
    notices: list[str]

    def to_json(self) -> str:
        return json.dumps(vars(self)) + "\n"


@contextmanager
def summary_file(path: str) -> Iterator[Callable[[LoadResult], None]]:
    """Gives a function that saves a result. A bad path is refused before the load."""
    if path == "-":
        yield _print_result
        return
    folder, name = os.path.split(path)
    if not name:
        raise DestinationError(f"the summary goes to a file, and {path!r} names none")
    if os.path.isfile(path):  # an input, if the file's name was forgotten
        with writing_to(path), open(path, "rb") as file:
            if file.read(len(_START_OF_JSON)) not in (b"", _START_OF_JSON):
                raise DestinationError(
                    f"{path} exists and holds no summary: name another file"
                )
    with ExitStack() as stage:
        staged = stage.enter_context(StagedFolder(folder, "replace")).path_for(name)

        def save(result: LoadResult) -> None:
            with stage.pop_all(), writing_to(path):
                append_to_file(staged, result.to_json().encode())

        yield save


def _print_result(result: LoadResult) -> None:
    with writing_to("standard output"):
        print(result.to_json(), end="", file=sys.stdout, flush=True)
