"""The `rowmill` command. Each subcommand imports what it needs only when it runs.

Each command is in the file of its name. The
other files serve them:

- `options.py`, `project_option.py`: the options that commands share.
- `help.py`: the groups in which `--help` lists them.
- `libraries.py`: how `load` sets up the libraries that it uses.
- `output.py`: messages, and writing files.
- `progress.py`: the progress bar and the summary of `load`.
- `preview_rows.py`, `preview_text.py`: what `preview` draws.
"""

import gc
import warnings
from typing import Any

import click

from ..diagnostics import CompileError
from ..extras import MissingExtra
from ..loading.options import OptionError
from ..runtime.errors import DestinationError, MissingPredicate, ParseError, WriteError
from ..runtime.inputs.sources import FilesPassedOver
from ..runtime.outputs.folders import termination_as_interrupt
from .check import check
from .ddl import ddl
from .diff import diff
from .generate import generate
from .infer import infer
from .init import init
from .load import load
from .output import say, show_diagnostics, show_warning
from .preview import preview
from .report import report
from .validate import validate
from .write import write


class Commands(click.Group):
    """Turns each expected error of a subcommand into a message and an exit status."""

    def format_commands(
        self, context: click.Context, formatter: click.HelpFormatter
    ) -> None:
        """List the commands in the order of use, each with its whole summary."""
        with formatter.section("Commands"):
            formatter.write_dl(
                [(n, c.get_short_help_str(limit=200)) for n, c in self.commands.items()]
            )

    def invoke(self, context: click.Context) -> Any:
        gc.set_threshold(250_000)  # imports and rows make many objects, and few cycles
        try:
            with termination_as_interrupt(), warnings.catch_warnings():
                warnings.simplefilter("always", FilesPassedOver)
                warnings.showwarning = show_warning
                return super().invoke(context)
        except CompileError as error:
            show_diagnostics(error.diagnostics)
        except (ParseError, WriteError, DestinationError, MissingExtra) as error:
            say(f"error: {error}")
        except (MissingPredicate, OptionError) as error:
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
    commands=[
        preview,
        init,
        check,
        validate,
        generate,
        load,
        write,
        ddl,
        infer,
        diff,
        report,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(package_name="rowmill")
def main() -> None:
    """Turn XML, JSON or text into typed tables, or into a parser that does.

    \b
    rowmill load data.xml -o out
    rowmill init -s data.xsd --sample data.xml -o data.load.xml
    rowmill generate -s data.xsd -d data.load.xml -o parser.py
    """
