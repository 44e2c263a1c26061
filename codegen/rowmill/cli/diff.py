"""`rowmill diff`: what a new version of a schema does to a descriptor."""

import json
import sys
from dataclasses import asdict

import click

from ..compiler.options import CompileOptions
from .options import with_compile_options
from .output import printable, say


@click.command()
@click.argument("old", metavar="OLD.xsd")
@click.argument("new", metavar="NEW.xsd")
@with_compile_options(
    without="schema samples root record_unit envelope strict encoding repair"
    " predicates"
)
@click.option(
    "--format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
def diff(options: CompileOptions, old: str, new: str, format: str) -> None:
    """Say what each change of a schema does to a descriptor.

    Exits 1 if one breaks the parser or changes the tables.
    """
    from ..analysis.changes import Effect
    from ..analysis.checking import schema_changes

    if options.descriptor is None:
        raise click.UsageError("give a descriptor (-d); `rowmill init` drafts one")
    changes = schema_changes(options, old, new)
    if format == "json":
        click.echo(json.dumps([asdict(change) for change in changes], indent=2))
    elif changes:
        click.echo(printable("\n".join(map(str, changes))))
    else:
        say("no changes")
    sys.exit(any(each.effect in (Effect.BREAKS, Effect.TABLES) for each in changes))
