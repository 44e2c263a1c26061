"""Timing calls and whole processes."""

import compileall
import gc
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import perf_counter, process_time
from typing import Any, NamedTuple, TypeVar

import rowmill

ROWMILL = (sys.executable, "-m", "rowmill")
Measure = TypeVar("Measure", float, "Usage")

# A child's peak memory starts at its parent's, so a small parent stands between.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(f"\\n{time.perf_counter() - start} {peak / 1e6} {usage.ru_utime + usage.ru_stime}")
sys.exit(status != 0)
"""


class Failure(Exception):
    """A command failed, or rows disagree: there is nothing to time."""


class Usage(NamedTuple):
    seconds: float
    peak_megabytes: float
    processor_seconds: float  # with those of the children that it waited for


def write_bytecode() -> None:
    """Compile rowmill, as pip compiled the peers, even under PYTHONDONTWRITEBYTECODE."""
    compileall.compile_dir(Path(rowmill.__file__).parent, quiet=2)


def run(command: Sequence[str | Path], **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise Failure(done.stderr.strip() or f"exit status {done.returncode}")
    return str(done.stdout)


def usage_of(command: Sequence[str | Path], **options: Any) -> Usage:
    printed = run([sys.executable, "-I", "-S", "-c", LAUNCHER, *command], **options)
    return Usage(*map(float, printed.split()[-3:]))


def seconds_of(call: Callable[[], object], cores: int = 1) -> float:
    """Wall time; or more, if the call spread its work over more cores than it was given."""
    gc.collect()
    wall, processor = perf_counter(), process_time()
    result = call()
    seconds = max(perf_counter() - wall, (process_time() - processor) / cores)
    del result  # freed outside the timer
    return seconds


def drain(rows: Iterable[object]) -> None:
    deque(rows, maxlen=0)


def best_of(repeat: int, *rivals: Callable[[], Measure]) -> list[Measure]:
    """The rivals take turns, so that a busy moment on the machine hits them alike."""
    rounds = [[measure() for measure in rivals] for _ in range(repeat)]
    return [min(measures) for measures in zip(*rounds, strict=True)]
