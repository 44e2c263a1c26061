"""What a load pays for kernels that are not yet compiled, and for its record of inputs."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from rowmill.loading.digests import BLOCK_BYTES, InputDigest
from rowmill.runtime.inputs.sources import inputs

from ..inputs.files import ShapeFiles
from ..report.results import Finding, Measurement
from ..timing import Usage, best_of, run, usage_of
from .xml import RunSettings, load_usage


def first_load(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    """Both sides start with empty caches, so both compile their parser."""
    path = case.input(settings.size).path

    def load(engine: str) -> Usage:
        command = [*case.command("load", case.descriptor), path, "--engine", engine]
        with TemporaryDirectory(dir=case.folder) as empty:
            caches = {"NUMBA_CACHE_DIR": empty, "ROWMILL_CACHE_DIR": empty}
            settings = os.environ | caches
            usage = usage_of([*command, "-o", case.new_output(engine)], env=settings)
            if engine == "auto":  # this waits for the turn of the one that is compiling
                run([sys.executable, "-m", "rowmill.scanner.background"], env=settings)
        return usage

    first, patterns = best_of(
        settings.repeat, lambda: load("auto"), lambda: load("patterns")
    )
    what = "the first rowmill load after installing: time over that on the patterns"
    ratio = first.seconds / patterns.seconds
    yield Measurement(what, case.shape.name, ratio, "x", at_most=1.5)


def digests(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    """An upper bound, since a load hashes on the threads that read ahead."""
    input = case.input(settings.size * 10)
    load_usage(case, input)  # to fill the caches
    (load,) = best_of(settings.repeat, lambda: load_usage(case, input).seconds)
    (hashing,) = best_of(settings.repeat, lambda: _seconds_to_digest(input.path))
    what = "digests of the inputs: share of the time of rowmill load"
    yield Measurement(what, case.shape.name, 100 * hashing / load, "%", at_most=5)


def _seconds_to_digest(path: Path) -> float:
    seconds, block = 0.0, memoryview(bytearray(4 * BLOCK_BYTES))
    for input in inputs(path, (".xml",)):
        digest = InputDigest(input.name)
        while not digest.digest:
            count = input.readinto(block)
            start = process_time()
            digest.update(block[:count])
            seconds += process_time() - start
    return seconds
