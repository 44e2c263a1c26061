"""Messages go to standard error; what was asked for, to a file or standard output."""

import os
import sys
from collections.abc import Iterable, Mapping

import click

from ..diagnostics import Diagnostic
from ..runtime.errors import DestinationError
from ..runtime.outputs.folders import (
    IfExists,
    StagedFolder,
    append_to_file,
    write_all,
    writing_to,
)

COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def printable(text: str) -> str:
    """Data may hold escape sequences, which a terminal must not obey."""
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def show_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        say(f"notice: {notice}")


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Show a Python warning as a notice, without the line of source that raised it."""
    show_notices([str(message)])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    for found in diagnostics:
        label = f"{found.severity}[{found.code}]"
        styled = click.style(label, fg=COLOURS[found.severity], bold=True)
        click.echo(printable(str(found)).replace(label, styled, 1), err=True)


class StandardOutput:
    """Writes all of the bytes to standard output, or raises an error."""

    def write(self, data: bytes) -> None:
        if sys.stdout is None:
            raise DestinationError("cannot write standard output: it is closed")
        # Past the buffer, which would otherwise fail once more as Python exits.
        stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
        with writing_to("standard output"):
            write_all(stream, data)


def write_files(
    path: str | None,
    text: str,
    if_exists: IfExists,
    beside: Mapping[str, str] | None = None,
) -> None:
    """Write a file and any others beside it: all of them, or none."""
    if path is None or path == "-":
        StandardOutput().write(text.encode())
        return
    folder, name = os.path.split(path)
    with StagedFolder(folder, if_exists) as staged, writing_to(path):
        for file, content in {name: text, **(beside or {})}.items():
            append_to_file(staged.path_for(file), content.encode())
