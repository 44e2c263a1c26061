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

PACKAGES = "rowmill numba pyarrow xml2arrow lxml pandas xmltodict xsdata xml2db ofxparse rispy duckdb psycopg"


@dataclass(frozen=True)
class Race:
    ours: str
    peer: str
    mean_target: float | None = None
    worst_target: float | None = None

    def __str__(self) -> str:
        return f"{self.ours} against {self.peer}"


@dataclass
class Lap:
    """One shape in one race."""

    race: Race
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
class Gauge:
    """A figure that is held to a bound of its own, not to a peer's."""

    what: str
    shape: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None


class Note(NamedTuple):
    text: str


Finding = Lap | Gauge | Note


@dataclass
class Results:
    command: str
    machine: dict[str, str]
    laps: list[Lap] = field(default_factory=list)
    gauges: list[Gauge] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def add(self, finding: Finding) -> None:
        if isinstance(finding, Lap):
            self.laps.append(finding)
        elif isinstance(finding, Gauge):
            self.gauges.append(finding)
        elif finding.text not in self.notes:
            self.notes.append(finding.text)

    def races(self) -> dict[Race, list[Lap]]:
        races: dict[Race, list[Lap]] = {}
        for lap in self.laps:
            races.setdefault(lap.race, []).append(lap)
        return races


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
    races = results.races()
    for race, laps in races.items():
        yield f"### {race}"
        heads = (
            "Shape",
            "MB",
            "rowmill, MB/s",
            "Peer, MB/s",
            "Ratio",
            *laps[0].details,
        )
        yield _table(heads, map(_lap_cells, laps))
    if races:
        yield "### Ratios and their targets"
        yield _table(
            ("Contest", "Geometric mean, core", "Geometric mean, all", "Worst shape"),
            (_race_cells(race, laps) for race, laps in races.items()),
        )
    if results.gauges:
        yield "### Memory and overheads"
        yield _table(("What", "Shape", "Measured"), map(_gauge_cells, results.gauges))
    for title, items in (("Notes", results.notes), ("Failures", results.failures)):
        if items:
            yield f"### {title}"
            yield "\n".join(f"- {item}" for item in items)
    yield "### Measured with"
    yield f"`{results.command}`"
    yield "; ".join(f"{name}: {value}" for name, value in results.machine.items())


def _lap_cells(lap: Lap) -> Sequence[str]:
    speeds = (lap.megabytes / lap.our_seconds, lap.megabytes / lap.peer_seconds)
    figures = (f"{figure:,.1f}" for figure in (lap.megabytes, *speeds))
    return lap.shape, *figures, f"{lap.ratio:.2f}x", *lap.details.values()


def _race_cells(race: Race, laps: list[Lap]) -> Sequence[str]:
    def mean(laps: list[Lap]) -> str:
        if not laps:
            return ""
        ratio = geometric_mean(lap.ratio for lap in laps)
        return f"{_judged(ratio, 'x', at_least=race.mean_target)}, of {len(laps)}"

    worst = min(laps, key=lambda lap: lap.ratio)
    return (
        str(race),
        mean([lap for lap in laps if lap.is_core]),
        mean(laps),
        f"{_judged(worst.ratio, 'x', at_least=race.worst_target)}, {worst.shape}",
    )


def _gauge_cells(gauge: Gauge) -> Sequence[str]:
    judged = _judged(gauge.value, gauge.unit, gauge.at_least, gauge.at_most)
    return gauge.what, gauge.shape, judged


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
