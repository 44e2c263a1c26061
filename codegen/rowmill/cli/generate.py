"""`rowmill generate`: one parser, or all of a project's."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..diagnostics import CompileError
from ..module_form import is_generated
from .options import SamplingCommand, output_option, with_compile_options
from .output import say, show_diagnostics, write_files
from .project_option import project_for, project_option

if TYPE_CHECKING:
    from ..compiler.options import CompileOptions
    from ..project.settings import ProjectParser


@click.command(cls=SamplingCommand)
@with_compile_options()
@output_option
@click.option(
    "--check",
    "only_check",
    is_flag=True,
    help="Write nothing; exit 1 if FILE is stale.",
)
@click.option("--writer", is_flag=True, help="Add write(), from rows to XML.")
@click.option(
    "--runtime",
    metavar="DIR|installed",
    help="Import the runtime: from a package written to DIR, or from rowmill.",
)
@click.option(
    "--lean",
    is_flag=True,
    help="A short file that only reads: no archives, rejects or command line.",
)
@project_option
def generate(
    options: CompileOptions,
    output: str | None,
    only_check: bool,
    writer: bool,
    runtime: str | None,
    lean: bool,
    pyproject: Path | None,
) -> None:
    """Write a parser: a module that needs only the standard library.

    Without --runtime it is one file. With no options, write every parser under [tool.rowmill] in pyproject.toml.
    """
    from ..project.generation import form_of
    from ..project.settings import ProjectParser
    from ..project.shared_runtime import CannotGenerate

    given = ProjectParser(options, output, writer, runtime=runtime, lean=lean)
    parsers = project_for(given, pyproject, needs_outputs=True).parsers
    if only_check and not all(parser.output for parser in parsers):
        raise click.UsageError("--check needs -o, the file to check")
    if given in parsers:
        try:
            form_of(given)
        except CannotGenerate as error:
            raise click.UsageError(str(error)) from None
    if only_check:
        sys.exit(not check_all(parsers))
    sys.exit(generate_all(parsers, announce=given not in parsers) is None)


def files_of(
    parsers: Sequence[ProjectParser], trusts_stamps: bool
) -> tuple[dict[str, str], bool]:
    """The files of the parsers that compile, and whether all do. Shows why not."""
    from ..project.generation import generated
    from ..project.shared_runtime import CannotGenerate

    files: dict[str, str] = {}
    is_ok = True
    for parser in parsers:
        try:
            result = generated(parser, trusts_stamps)
        except CompileError as error:
            show_diagnostics(error.diagnostics)
            is_ok = False
        except CannotGenerate as error:
            say(f"error: {parser.output}: {error}")
            is_ok = False
        else:
            show_diagnostics(result.diagnostics)
            files |= result.files
    return files, is_ok


def leftovers(parsers: Sequence[ProjectParser], files: Mapping[str, str]) -> list[str]:
    """The files of another version's runtime that none of `files` replaces."""
    from ..project.generation import runtime_folder
    from ..project.shared_runtime import outdated_files

    folders = {folder for folder in map(runtime_folder, parsers) if folder}
    outdated = {os.path.abspath(f): f for d in folders for f in outdated_files(d)}
    replaced = set(map(os.path.abspath, files))
    return sorted(outdated[path] for path in outdated.keys() - replaced)


def check_all(parsers: Sequence[ProjectParser]) -> bool:
    """Name each file that is stale or missing. Returns whether all are current."""
    from ..project.generation import text_of
    from ..project.stamps import without_stamp

    files, is_ok = files_of(parsers, trusts_stamps=True)
    faults = dict.fromkeys(leftovers(parsers, files) if is_ok else (), "stale")
    for path, text in files.items():
        if (old := text_of(path)) is None:
            faults[path] = "missing"
        elif without_stamp(old) != without_stamp(text):
            faults[path] = "stale"
    for path, state in faults.items():
        say(f"error: {path} is {state}: generate it again")
    return is_ok and not faults


def generate_all(parsers: Sequence[ProjectParser], announce: bool) -> list[str] | None:
    """Write the parsers, and return the paths of all their files.

    If any fails, show why, write nothing and return None.
    """
    from ..project.generation import STANDARD_OUTPUT, runtime_folder, text_of

    files, is_ok = files_of(parsers, trusts_stamps=False)
    changed = {path: text for path, text in files.items() if text_of(path) != text}
    for path in changed:
        old = text_of(path) or ""
        # An empty __init__.py is somebody's package, but an empty module is a placeholder.
        is_package = os.path.basename(path) == "__init__.py" and os.path.isfile(path)
        if (old.strip() or is_package) and not is_generated(old):
            advice = "remove it, or choose another name"
            say(f"error: {path} was not generated by rowmill: {advice}")
            is_ok = False
    if not is_ok:
        return None
    outputs = {parser.output or STANDARD_OUTPUT for parser in parsers}
    write_runtime({path: changed[path] for path in changed if path not in outputs})
    for path in leftovers(parsers, files):
        os.remove(path)
        with suppress(OSError):
            os.rmdir(os.path.dirname(path))  # only if it is empty
    folders = {folder for folder in map(runtime_folder, parsers) if folder}
    for folder in sorted(folders):
        if any(Path(path).is_relative_to(folder) for path in changed):
            report_written(folder, announce)
    for path in filter(outputs.__contains__, changed):
        write_files(path, changed[path], "replace")
        report_written(path, announce)
    return list(files)


def write_runtime(files: Mapping[str, str]) -> None:
    by_folder: dict[str, dict[str, str]] = {}
    for path, text in files.items():
        folder, name = os.path.split(path)
        by_folder.setdefault(folder, {})[name] = text
    for folder, texts in by_folder.items():
        name, text = texts.popitem()
        write_files(os.path.join(folder, name), text, "replace", beside=texts)


def report_written(path: str, announce: bool) -> None:
    if (stem := Path(path).stem) in sys.stdlib_module_names:
        say(f"warning: outside a package, {path} hides Python's own {stem} module")
    if announce:
        say(f"wrote {path}")
