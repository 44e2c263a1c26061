"""What a load pays for drafting its own descriptor."""

from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from ..inputs.files import ShapeFiles, saved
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
        drafted, *described = _usages(case, input.path, schema, settings.repeat)
        for kind, other in zip(("a cached", "a new"), described, strict=True):
            what = f"rowmill load with {given} and no descriptor: time over that with {kind} one"
            ratio = drafted.seconds / other.seconds
            yield Measurement(what, case.shape.name, ratio, "x", at_most=1.3)


def _usages(
    case: ShapeFiles, path: Path, schema: list[str | Path], repeat: int
) -> list[Usage]:
    """Of a load without the descriptor, with it, and with it when it must be compiled."""
    descriptor = case.folder / "drafted.load.xml"
    descriptor.unlink(missing_ok=True)
    run([*ROWMILL, "init", *schema, "--sample", path, "-o", descriptor])

    def load(side: str, *options: str | Path) -> Usage:
        output = case.new_output(side)
        return usage_of([*ROWMILL, "load", *schema, *options, path, "-o", output])

    def load_with_new_descriptor() -> Usage:
        text = f"{descriptor.read_text('utf-8')}<!-- {uuid4()} -->"
        return load("new", "-d", saved(case.folder / "new.load.xml", text))

    sides = (
        lambda: load("drafted"),
        lambda: load("described", "-d", descriptor),
        load_with_new_descriptor,
    )
    best_of(1, *sides)  # to fill the caches
    if parquet_tables(case.output("drafted")) != parquet_tables(
        case.output("described")
    ):
        raise Failure(f"{path}: the tables differ with and without a descriptor")
    return best_of(repeat, *sides)
