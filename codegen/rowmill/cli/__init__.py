"""The `rowmill` command. Each subcommand imports what it needs only when it runs."""

import gc
from typing import Any

import click

from ..diagnostics import CompileError
from ..extras import MissingExtra
from ..runtime.errors import MissingPredicate, ParseError
from ..runtime.outputs.folders import DestinationError, termination_as_interrupt
from ..runtime.writing.blueprint import WriteError
from .build import infer, init
from .check import check
from .ddl import ddl
from .diff import diff
from .generate import generate
from .output import say, show_diagnostics
from .report import report
from .run import load, preview
from .write import write


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        gc.set_threshold(100_000)  # imports and rows make many objects, and few cycles
        try:
            with termination_as_interrupt():
                return super().invoke(context)
        except CompileError as error:
            show_diagnostics(error.diagnostics)
        except (ParseError, WriteError, DestinationError, MissingExtra) as error:
            say(f"error: {error}")
        except MissingPredicate as error:
            raise click.UsageError(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            say(f"error: {error.filename or 'system'}: {error.strerror or error}")
        except MemoryError:
            say("error: out of memory")
        except KeyboardInterrupt:
            say("interrupted")
            context.exit(130)
        context.exit(1)


@click.group(
    cls=Commands,
    commands=[init, check, generate, load, preview, write, ddl, infer, diff, report],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="rowmill")
def main() -> None:
    """Compile an XSD and a load descriptor into a parser, and load XML into tables."""
