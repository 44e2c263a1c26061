"""What a run measured, the targets that it is held to, and both as Markdown."""

import os
import platform
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

PACKAGES = "rowmill numba pyarrow xml2arrow lxml pygixml pandas xmltodict xsdata xml2db ofxparse rispy duckdb psycopg"


@dataclass(frozen=True)
class Comparison:
    ours: str
    peer: str
    mean_target: float | None = None
    worst_target: float | None = None

    def __str__(self) -> str:
        return f"{self.ours} against {self.peer}"


@dataclass
class Timing:
    """One shape in one comparison."""

    comparison: Comparison
    shape: str
    is_core: bool
    megabytes: float
    our_seconds: float
    peer_seconds: float
    details: dict[str, str] = field(default_factory=dict)
    ratio: float = field(init=False)

    def __post_init__(self) -> None:
        self.ratio = self.peer_seconds / self.our_seconds


@dataclass
class Measurement:
    """A figure that is held to a bound of its own, not to a peer's."""

    what: str
    shape: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None


class Note(NamedTuple):
    text: str


Finding = Timing | Measurement | Note


@dataclass
class Results:
    command: str
    machine: dict[str, str]
    timings: list[Timing] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def add(self, finding: Finding) -> None:
        if isinstance(finding, Timing):
            self.timings.append(finding)
        elif isinstance(finding, Measurement):
            self.measurements.append(finding)
        elif finding.text not in self.notes:
            self.notes.append(finding.text)

    def comparisons(self) -> dict[Comparison, list[Timing]]:
        comparisons: dict[Comparison, list[Timing]] = {}
        for timing in self.timings:
            comparisons.setdefault(timing.comparison, []).append(timing)
        return comparisons


def this_machine() -> dict[str, str]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        model = Path("/proc/cpuinfo").read_text().split("model name")[1]
        processor = model.splitlines()[0].strip("\t :")
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    found = {
        "Hardware": f"{processor}, {os.cpu_count()} cores, {memory / 2**30:.0f} GiB",
        "System": f"{platform.system()} {platform.machine()}",
        "Python": platform.python_version(),
    }
    for package in PACKAGES.split():
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def markdown(results: Results) -> str:
    return "\n\n".join(_sections(results)) + "\n"


def _sections(results: Results) -> Iterator[str]:
    comparisons = results.comparisons()
    for comparison, timings in comparisons.items():
        yield f"### {comparison}"
        heads = (
            "Shape",
            "MB",
            "rowmill, MB/s",
            "Peer, MB/s",
            "Ratio",
            *timings[0].details,
        )
        yield _table(heads, map(_timing_cells, timings))
    if comparisons:
        yield "### Ratios and their targets"
        yield _table(
            ("Contest", "Geometric mean, core", "Geometric mean, all", "Worst shape"),
            (
                _comparison_cells(comparison, timings)
                for comparison, timings in comparisons.items()
            ),
        )
    if results.measurements:
        yield "### Memory and overheads"
        yield _table(
            ("What", "Shape", "Measured"), map(_measurement_cells, results.measurements)
        )
    for title, items in (("Notes", results.notes), ("Failures", results.failures)):
        if items:
            yield f"### {title}"
            yield "\n".join(f"- {item}" for item in items)
    yield "### Measured with"
    yield f"`{results.command}`"
    yield "; ".join(f"{name}: {value}" for name, value in results.machine.items())


def _timing_cells(timing: Timing) -> Sequence[str]:
    speeds = (
        timing.megabytes / timing.our_seconds,
        timing.megabytes / timing.peer_seconds,
    )
    figures = (f"{figure:,.1f}" for figure in (timing.megabytes, *speeds))
    return timing.shape, *figures, f"{timing.ratio:.2f}x", *timing.details.values()


def _comparison_cells(comparison: Comparison, timings: list[Timing]) -> Sequence[str]:
    def mean(timings: list[Timing]) -> str:
        if not timings:
            return ""
        ratio = geometric_mean(timing.ratio for timing in timings)
        return (
            f"{_judged(ratio, 'x', at_least=comparison.mean_target)}, of {len(timings)}"
        )

    worst = min(timings, key=lambda timing: timing.ratio)
    return (
        str(comparison),
        mean([timing for timing in timings if timing.is_core]),
        mean(timings),
        f"{_judged(worst.ratio, 'x', at_least=comparison.worst_target)}, {worst.shape}",
    )


def _measurement_cells(measurement: Measurement) -> Sequence[str]:
    judged = _judged(
        measurement.value, measurement.unit, measurement.at_least, measurement.at_most
    )
    return measurement.what, measurement.shape, judged


def _judged(
    value: float, unit: str, at_least: float | None = None, at_most: float | None = None
) -> str:
    figure = f"{value:.2f}x" if unit == "x" else f"{value:,.0f}{unit}"
    if at_least is not None:
        is_met, bound = value >= at_least, f"≥ {at_least:g}"
    elif at_most is not None:
        is_met, bound = value <= at_most, f"≤ {at_most:g}"
    else:
        return figure
    return f"{figure} ({'meets' if is_met else '**misses**'} {bound}{unit})"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (heads, ["---"] * len(heads), *rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
