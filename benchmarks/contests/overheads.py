"""rowmill against itself: memory, declined records, growth and start-up."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import rowmill

from ..agreement import check_rows
from ..inputs.files import Generated, Input, ShapeFiles
from ..report.results import Finding, Measurement
from ..timing import ROWMILL, Failure, Usage, best_of, drain, run, seconds_of, usage_of
from .xml import RunSettings, load_usage

SMALL_FILE = 0.1  # MB
TIMED_IMPORT = """
import sys, time
sys.path.insert(0, sys.argv[1])
start = time.perf_counter()
__import__(sys.argv[2])
print(time.perf_counter() - start)
"""


def memory(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    input = case.input(settings.size * 20)
    for what, usage, limit in (
        ("rowmill load", load_usage(case, input), 500),
        ("python parser.py", _script_usage(case, input), 100),
    ):
        title = f"{what} of {input.megabytes:,.0f} MB: peak memory"
        yield Measurement(
            title, case.shape.name, usage.peak_megabytes, " MB", at_most=limit
        )


def overheads(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    yield from _declining(case, settings)
    yield from _growth(case, settings)
    yield from _start_up(case, settings)


def repair(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    path = case.input(settings.size).path
    check_rows(case.module.rows(path, repair=True), case.shape.loop(path, None))
    on_all_cores = rowmill.compile(case.schema, case.descriptor).to_arrow
    for name, read in (_readers(case) | {"to_arrow()": on_all_cores}).items():
        read(path, repair=True)  # to warm up
        plain, repairing = best_of(
            settings.repeat, _timer(read, path), _timer(read, path, repair=True)
        )
        what = f"{name}, repair=True on a clean file: speed over the plain one"
        yield Measurement(what, case.shape.name, plain / repairing, "x", at_least=0.7)


def _readers(case: ShapeFiles) -> dict[str, Callable[..., object]]:
    parser = rowmill.compile(case.schema, case.descriptor)
    return {
        "rows()": lambda path, **options: drain(case.module.rows(path, **options)),
        "to_arrow(threads=1)": partial(parser.to_arrow, threads=1),
    }


def _timer(
    read: Callable[..., object], path: Path, **options: Any
) -> Callable[[], float]:
    return partial(seconds_of, partial(read, path, **options))


def _declining(case: ShapeFiles, settings: RunSettings) -> Iterator[Measurement]:
    def declined(every: int) -> Path:
        assert isinstance(shape, Generated)
        odd = replace(
            shape, name=f"{shape.name}_declined_{every}", declined_every=every
        )
        return ShapeFiles(odd, case.folder.parent).input(settings.size).path

    shape, rows = case.shape, case.module.rows
    clean, some, every = case.input(settings.size).path, declined(1000), declined(1)
    to_arrow = rowmill.compile(case.schema, case.descriptor).to_arrow
    for path in (some, every):
        check_rows(rows(path), shape.loop(path, None))
        if to_arrow(path, engine="scanner") != to_arrow(path, engine="machine"):
            raise Failure(f"{path}: the scanner's tables are not the machine's")
    for name, read in _readers(case).items():
        read(clean)  # to warm up
        if_none, if_some, if_all, by_machine = best_of(
            settings.repeat,
            _timer(read, clean),
            _timer(read, some),
            _timer(read, every),
            _timer(read, every, engine="machine"),
        )
        what = f"{name}, 1 record in 1,000 declined: time over a clean file's"
        yield Measurement(what, shape.name, if_some / if_none, "x", at_most=1.25)
        what = f"{name}, all records declined: speed over the machine's"
        yield Measurement(what, shape.name, by_machine / if_all, "x", at_least=0.9)


def _growth(case: ShapeFiles, settings: RunSettings) -> Iterator[Measurement]:
    """Each starts at a size that fills its buffers, and leaves start-up out of the time."""
    for (name, read), size, command, usage in zip(
        _readers(case).items(),
        (settings.size / 10, settings.size),
        ("python parser.py", "rowmill load"),
        (_script_usage, load_usage),
        strict=True,
    ):
        small, large = case.input(size), case.input(size * 10)
        sizes = f"{size * 10:,g} MB over {size:,g} MB"
        read(small.path)
        short, long = best_of(
            settings.repeat, _timer(read, small.path), _timer(read, large.path)
        )
        yield Measurement(
            f"{name}, {sizes}: time", case.shape.name, long / short, "x", at_most=11
        )
        low, high = (usage(case, input).peak_megabytes for input in (small, large))
        yield Measurement(
            f"{command}, {sizes}: peak memory", case.shape.name, high / low, "x"
        )


def _start_up(case: ShapeFiles, settings: RunSettings) -> Iterator[Measurement]:
    small = case.input(SMALL_FILE)
    case.generate("parser")
    thin = [*case.command("generate", case.descriptor), "-o", case.folder / "thin.py"]
    run([*thin, "--runtime", case.folder / "shared_runtime"])

    def seconds_to_import(module: str) -> float:
        return float(
            run([sys.executable, "-I", "-c", TIMED_IMPORT, case.folder, module])
        )

    times = best_of(
        settings.repeat + 1,  # the first round fills the caches
        lambda: seconds_to_import("thin"),
        lambda: seconds_to_import("parser"),
        lambda: usage_of([*ROWMILL, "--help"]).seconds,
        lambda: load_usage(case, small).seconds,
    )
    limits = {
        "import of a generated module, with a shared runtime": 12,
        "import of a generated module, as one file": 12,
        "rowmill --help": 200,
        f"rowmill load of {SMALL_FILE} MB": 1000,
    }
    for (what, limit), seconds in zip(limits.items(), times, strict=True):
        yield Measurement(what, case.shape.name, seconds * 1000, " ms", at_most=limit)


def _script_usage(case: ShapeFiles, input: Input) -> Usage:
    script = str(case.module.__file__)
    return usage_of(
        [sys.executable, script, input.path, "-o", case.new_output("rowmill")]
    )
