"""The files that one parser consists of, as `{path: text}`. Nothing is written here."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import Diagnostic
from ..module_form import INSTALLED, Form
from .settings import ProjectParser
from .shared_runtime import CannotGenerate, files_for, package_for
from .stamps import covers, has_stamp, inputs_digest, with_stamp

STANDARD_OUTPUT = "-"


class Generated(NamedTuple):
    files: dict[str, str]  # the module is the last
    diagnostics: tuple[Diagnostic, ...] = ()


def runtime_folder(parser: ProjectParser) -> str | None:
    return None if parser.runtime == "installed" else parser.runtime


def form_of(parser: ProjectParser) -> Form:
    """Raises CannotGenerate if the parser's options do not go together."""
    others = {
        "--runtime": parser.runtime is not None,
        "--strict": parser.options.strict,
        "--writer": parser.writer,
    }
    if parser.lean and (given := [name for name in others if others[name]]):
        raise CannotGenerate(
            f"--lean cannot be combined with {' or '.join(given)}:"
            " a lean module is one file that only reads"
        )
    if (folder := runtime_folder(parser)) is None:
        return Form(INSTALLED if parser.runtime else None, parser.lean)
    if not folder:
        raise CannotGenerate("--runtime needs a folder, or the word installed")
    if parser.output is None or parser.output == STANDARD_OUTPUT:
        raise CannotGenerate(f"--runtime {folder} needs -o, the module's file")
    return Form(package_for(folder, parser.output))


def text_of(path: str) -> str | None:
    is_there = path != STANDARD_OUTPUT and os.path.isfile(path)
    return Path(path).read_text("utf-8", "replace") if is_there else None


def generated(parser: ProjectParser, trusts_stamp: bool) -> Generated:
    """With `trusts_stamp`, a module whose digest fits is not compiled again."""
    form, output = form_of(parser), parser.output or STANDARD_OUTPUT
    inputs = inputs_digest(parser, form)
    source = text_of(output) if trusts_stamp else None
    diagnostics: tuple[Diagnostic, ...] = ()
    if not (source and inputs and has_stamp(source, inputs)):
        source, diagnostics = compiled_module(parser, form, inputs)
    folder = runtime_folder(parser)
    files = files_for(source, folder, form.runtime) if folder and form.runtime else {}
    return Generated(files | {output: source}, diagnostics)


def compiled_module(
    parser: ProjectParser, form: Form, inputs: str | None
) -> tuple[str, tuple[Diagnostic, ...]]:
    from ..compiler.compiler import Compiler
    from ..emit import module_source

    compiler = Compiler(parser.options)
    plan = compiler.plan()
    if form.is_lean and plan.states and plan.counts_unmapped:
        raise CannotGenerate(
            '--lean cannot be combined with UNMAPPED="warn": a lean module gives no notices'
        )
    write_plan, diagnostics = None, plan.diagnostics
    if parser.writer:
        write_plan, diagnostics = compiler.write_plan()
    if plan.rules or write_plan:
        from ..compiler.standalone import for_standard_library

        plan, write_plan, warnings = for_standard_library(plan, write_plan)
        diagnostics += warnings
    source = module_source(plan, write_plan, form, made_from(parser))
    if inputs and covers(parser.options, compiler.format.schema_files):
        source = with_stamp(source, inputs)
    return source, diagnostics


def made_from(parser: ProjectParser) -> Iterator[str]:
    """Lines for the header. They name no folder, which would differ between machines."""
    options = parser.options
    descriptor = options.descriptor
    for schema in options.schema or ["none"]:
        yield f"Schema: {os.path.basename(schema)}"
    yield f"Descriptor: {os.path.basename(descriptor) if descriptor else 'drafted'}"
    flags = {
        "--strict": options.strict,
        "--writer": parser.writer,
        "--lean": parser.lean,
    }
    if given := [name for name in flags if flags[name]]:
        yield f"Options: {' '.join(given)}"
