"""The command line."""

import json
import sys
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

import click

from rowmill import CompileError, ParseError

from . import contests
from .inputs import Case
from .results import Results, markdown, this_machine
from .shapes import SHAPES
from .timing import Failure

CONTESTS = {"arrow": contests.arrow, "rows": contests.rows}
FILE = click.Path(dir_okay=False, path_type=Path)


def chosen(option: str, given: str | None, known: Collection[str]) -> list[str]:
    names = given.split(",") if given else []
    for name in names:
        if name not in known:
            raise click.UsageError(f"{option}: {name!r} is none of {', '.join(known)}")
    return names


@click.command(context_settings={"show_default": True})
@click.option(
    "--size", type=click.FloatRange(0, min_open=True), default=100, metavar="MB"
)
@click.option("--shapes", "shape_names", metavar="A,B")
@click.option("--contests", "contest_names", metavar="A,B")
@click.option(
    "--repeat", type=click.IntRange(1), default=3, metavar="N", help="Best of N."
)
@click.option(
    "--work",
    type=click.Path(file_okay=False, path_type=Path),
    default="build/benchmarks",
)
@click.option("--json", "json_file", type=FILE, help="Also write the figures here.")
def main(
    size: float,
    shape_names: str | None,
    contest_names: str | None,
    repeat: int,
    work: Path,
    json_file: Path | None,
) -> None:
    """Time rowmill and its peers, and print the figures as Markdown."""
    shapes = {shape.name: shape for shape in SHAPES}
    names = chosen("--shapes", shape_names, shapes) or list(shapes)
    results = Results(" ".join(["python -m benchmarks", *sys.argv[1:]]), this_machine())
    for contest in chosen("--contests", contest_names, CONTESTS) or CONTESTS:
        for name in names:
            click.echo(f"{contest}: {name}", err=True)
            try:
                for finding in CONTESTS[contest](
                    Case(shapes[name], work), contests.Effort(size, repeat)
                ):
                    results.add(finding)
            except (Failure, CompileError, ParseError) as error:
                results.failures.append(f"{contest}, {name}: {error}")
    click.echo(markdown(results), nl=False)
    if json_file:
        json_file.write_text(json.dumps(asdict(results), indent=2) + "\n")
    sys.exit(bool(results.failures))


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
