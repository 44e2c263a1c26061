"""The options that subcommands share: what to compile, and where the result goes."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from ..compiler.options import CompileOptions
from ..runtime.options import Limits
from .help import GroupedCommand

if TYPE_CHECKING:
    from ..compiler.compiler import Compiler

Command = Callable[..., None]
NOTHING_GIVEN = "give a schema (-s), a descriptor (-d) or --sample files"
DEFAULT_LIMITS = Limits()

COMPILE_OPTIONS = {
    "schema": click.option(
        "-s",
        "--schema",
        metavar="XSD",
        multiple=True,
        help="The XSD or WSDL; repeat it for several versions."
        " Without it, one is inferred from any samples.",
    ),
    "descriptor": click.option(
        "-d",
        "--descriptor",
        metavar="FILE",
        help="The tables and columns. Without it, they are drafted.",
    ),
    "row": click.option(
        "--row",
        metavar="ELEMENT",
        help="In place of -d: one table, with a row for each of these. A name or a path.",
    ),
    "columns": click.option(
        "--column",
        "columns",
        metavar="[NAME=]PATH",
        multiple=True,
        help="A column of that table, such as price/@currency. Default: all.",
    ),
    "names": click.option(
        "--names",
        type=click.Choice(["snake"]),
        help="Automatic names in snake_case, and the keys _id and _parent_id.",
    ),
    "samples": click.option(
        "--sample",
        "samples",
        metavar="FILE...",
        multiple=True,
        help="Documents to draft or infer from.",
    ),
    "root": click.option("--root", metavar="NAME", help="The root element of a draft."),
    "record_unit": click.option(
        "--record-unit", metavar="1|2|3|ELEMENT", help="What a record is, in a draft."
    ),
    "envelope": click.option(
        "--envelope",
        metavar="PATH",
        help="In a draft: the document may stand below it, as in Envelope/Body.",
    ),
    "strict": click.option(
        "--strict", is_flag=True, help="Refuse whatever the XSD refuses."
    ),
    "table_prefix": click.option(
        "--table-prefix",
        default="",
        metavar="TEXT",
        help="Goes before every table's name.",
    ),
    "schema_dirs": click.option(
        "--schema-dir",
        "schema_dirs",
        metavar="DIR",
        multiple=True,
        help="Local copies of imported schemas.",
    ),
    "dtd": click.option(
        "--dtd", metavar="FILE", help="Definitions of the entities that inputs use."
    ),
    "encoding": click.option(
        "--encoding",
        metavar="NAME",
        help="Of the inputs, whatever they or the descriptor declare.",
    ),
    "repair": click.option(
        "--repair", is_flag=True, help="Mend the faults that have only one reading."
    ),
    "predicates": click.option(
        "--predicate",
        "predicates",
        metavar="FILE.py:FUNCTION",
        multiple=True,
        help="The function for a text descriptor's PREDICATE.",
    ),
}
LIMIT_OPTIONS = {
    "depth": ("--max-depth", "How deep elements may nest."),
    "value": ("--max-value-bytes", "The size of one value or tag."),
    "entities": (
        "--max-entity-bytes",
        "What entities may add, beyond ten times the input.",
    ),
}


def with_compile_options(without: str = "") -> Callable[[Command], Command]:
    """Give a command the compile options, except those named, as its first argument."""
    names = [name for name in COMPILE_OPTIONS if name not in without.split()]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(**values: Any) -> None:

            limits = Limits(**{name: values.pop(name) for name in LIMIT_OPTIONS})
            options = CompileOptions(
                **{name: values.pop(name) for name in names}, limits=limits
            )
            command(options, **values)

        decorated: Command = with_options
        for name, (flag, text) in reversed(LIMIT_OPTIONS.items()):
            default, kind = getattr(DEFAULT_LIMITS, name), click.IntRange(min=1)
            option = click.option(
                flag,
                name,
                type=kind,
                default=default,
                metavar="N",
                show_default=True,
                help=text,
            )
            decorated = option(decorated)
        for name in reversed(names):
            decorated = COMPILE_OPTIONS[name](decorated)
        return decorated

    return decorate


class SamplingCommand(GroupedCommand):
    """Reads `--sample a b c`, as a shell's glob writes it, as three samples."""

    allow_extra_args = True  # to be refused here, with advice

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        spelled: list[str] = []
        for argument in arguments:
            if spelled[-2:-1] == ["--sample"] and not argument.startswith("-"):
                spelled.append("--sample")
            spelled.append(argument)
        if extra := super().parse_args(context, spelled):
            context.fail(
                f"{extra[0]} needs an option before it:"
                " -s for a schema, -d for a descriptor, --sample for data"
            )
        return extra


output_option = click.option(
    "-o", "--output", metavar="FILE", help="Default: standard output."
)
if_exists_option = click.option(
    "--if-exists",
    type=click.Choice(["fail", "replace"]),
    default="fail",
    show_default=True,
    help="What to do when the output is already there.",
)


def require_something(options: CompileOptions) -> None:
    if not (options.schema or options.descriptor or options.samples):
        raise click.UsageError(NOTHING_GIVEN)


def compiler_for(options: CompileOptions) -> Compiler:
    from ..compiler.compiler import Compiler

    require_something(options)
    return Compiler(options)
