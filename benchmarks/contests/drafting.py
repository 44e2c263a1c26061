"""What a load pays for drafting its own descriptor."""

from collections.abc import Iterator
from pathlib import Path

from ..inputs.files import ShapeFiles
from ..report.results import Finding, Measurement
from ..timing import ROWMILL, Failure, Usage, best_of, run, usage_of
from .xml import RunSettings, parquet_tables


def drafting(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    """The other side has the descriptor that `init` drafts, so both make the same tables."""
    input = case.input(settings.size * 0.3)
    schemas: dict[str, list[str | Path]] = {"no XSD": []}
    if case.schema:
        schemas["an XSD"] = ["-s", case.schema]
    for given, schema in schemas.items():
        drafted, described = _seconds(case, input.path, schema, settings.repeat)
        what = f"rowmill load with {given} and no descriptor: time over that with one"
        yield Measurement(what, case.shape.name, drafted / described, "x", at_most=1.3)


def _seconds(
    case: ShapeFiles, path: Path, schema: list[str | Path], repeat: int
) -> list[float]:
    """Of a load without the descriptor, and of one with it."""
    descriptor = case.folder / "drafted.load.xml"
    descriptor.unlink(missing_ok=True)
    run([*ROWMILL, "init", *schema, "--sample", path, "-o", descriptor])

    def load(side: str, *options: str | Path) -> Usage:
        output = case.new_output(side)
        return usage_of([*ROWMILL, "load", *schema, *options, path, "-o", output])

    sides = lambda: load("drafted"), lambda: load("described", "-d", descriptor)
    best_of(1, *sides)  # to fill the caches
    if parquet_tables(case.output("drafted")) != parquet_tables(
        case.output("described")
    ):
        raise Failure(f"{path}: the tables differ with and without a descriptor")
    return [usage.seconds for usage in best_of(repeat, *sides)]
