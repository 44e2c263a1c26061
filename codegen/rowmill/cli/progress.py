"""What `load` shows while it runs, and when it is done."""

from __future__ import annotations

import sys
from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING, Self

from ..loading.empty_columns import first_few
from ..runtime.inputs.sources import passed_over_notices
from .output import counted, say, show_notices

if TYPE_CHECKING:
    from rich.progress import Progress

    from ..loading.summary import Summary


class ProgressBar:
    """Drawn only on a terminal."""

    def __enter__(self) -> Self:
        self.started, self.done = monotonic(), 0
        self.bar: Progress | None = None
        if sys.stderr.isatty():
            from rich import console, progress

            self.bar = progress.Progress(
                "{task.description}",
                progress.BarColumn(),
                progress.DownloadColumn(),
                progress.TransferSpeedColumn(),
                progress.TimeRemainingColumn(),
                console=console.Console(stderr=True),
                transient=True,
                refresh_per_second=4,
            )
            self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = monotonic() - self.started
        if self.bar:
            self.bar.stop()

    def begin(self, activity: str, total: Callable[[], int | None]) -> None:
        self.done = 0
        if self.bar:
            for task in self.bar.task_ids:
                self.bar.remove_task(task)
            self.task = self.bar.add_task(activity, total=total())

    def advance(self, count: int, /) -> None:
        self.done += count
        if self.bar:
            self.bar.advance(self.task, count)


def show_summary(summary: Summary, output: str, progress: ProgressBar) -> None:
    show_notices(summary.notices + passed_over_notices(summary.passed_over))
    if summary.skipped:
        say(
            f"skipped {counted(len(summary.skipped), 'input')} with content that is"
            f" loaded already: {first_few(summary.skipped, 10)} (--reload loads it again)"
        )
    if not summary.tables and not summary.loaded:
        return say(f"nothing new for {output}")
    lines = [("table", "rows", "joins")]
    keys = {name: f" = {name}.{table.key}" for name, table in summary.tables.items()}
    for name, table in summary.tables.items():
        joins = [column + keys.get(to, "") for column, to in table.joins.items()]
        lines.append((name, f"{summary.rows[name]:,}", ", ".join(joins)))
    names, counts = (max(len(line[n]) for line in lines) for n in (0, 1))
    for name, rows, joined in lines:
        say(f"{name:<{names}}  {rows:>{counts}}  {joined}".rstrip())
    megabytes, total = progress.done / 1e6, sum(summary.engine_bytes.values()) or 1
    shares = (
        f"{name} {size / total:.0%}" for name, size in summary.engine_bytes.items()
    )
    speed = f", {megabytes / progress.seconds:,.0f} MB/s" if megabytes >= 1 else ""
    say(
        f"{counted(summary.rows.total(), 'row')} in {counted(len(summary.tables), 'table')}"
        f" written to {output}: {megabytes:,.1f} MB in {progress.seconds:.1f} s"
        f"{speed} ({', '.join(shares)})"
    )
    for name, count in summary.deleted.items():
        say(f"{counted(count, 'row')} deleted from {name}")
    if summary.rejects_path:
        records = summary.rejected - summary.rejected_files
        files = f", and {counted(summary.rejected_files, 'whole file')} rejected"
        say(
            f"{counted(summary.records + records, 'record')} read = {summary.records:,} loaded"
            f" + {records:,} rejected"
            + (files if summary.rejected_files else "")
            + (f": see {summary.rejects_path}" if summary.rejected else "")
        )
