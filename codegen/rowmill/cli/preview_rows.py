"""Rows, drawn for a terminal."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from ..loading.preview import Preview
from ..runtime.outputs.cells import spell_value
from ..runtime.tables import Table
from .output import printable, show_notices
from .preview_text import original, splits_grid

WIDEST_CELL = 40


def cell(value: Any) -> Text:
    if value is None:
        return Text("null", style="dim")
    text = value if isinstance(value, str) else spell_value(value)
    text = text if len(text) <= WIDEST_CELL else text[: WIDEST_CELL - 1] + "…"
    return Text(printable(text).replace("\n", "\\n").replace("\t", "\\t"))


def grid(table: Table, rows: list[tuple[Any, ...]], width: int) -> Grid:
    """A line a row if that fits, and else a line a column, for as many rows as fit."""
    names = [Text(printable(name), style="bold") for name in table.columns]
    types = [Text(type_, style="dim") for type_ in table.types]
    lines = [names, types, *([cell(value) for value in row] for row in rows)]
    if sum(max(map(len, column)) + 3 for column in zip(*lines, strict=True)) > width:
        while len(lines) > 3 and sum(max(map(len, line)) + 3 for line in lines) > width:
            lines.pop()
        lines = list(map(list, zip(*lines, strict=True)))
    drawn = Grid(show_header=False, box=box.SIMPLE, show_edge=False)
    for line in lines:
        drawn.add_row(*line)
    return drawn


def show_rows(preview: Preview) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = 200
    if preview.text:
        console.print(splits_grid(preview.text), "")
    for number, (table, rows) in enumerate(preview.tables):
        joins = "".join(f", {column} -> {to}" for column, to in table.joins.items())
        title = printable(f"{table.name} (key {table.key}{joins})")
        console.print(Text(title, style="bold cyan"))
        if preview.text and not number:
            text = original(preview.text, console.width // 3)
            beside = Grid.grid(padding=(0, 2))
            beside.add_row(text, grid(table, rows, console.width * 2 // 3 - 2))
            console.print(beside, "")
        else:
            console.print(grid(table, rows, console.width), "")
    show_notices(preview.notices)
    if not preview.is_whole:
        console.print(
            "From the start of the input; the rest may add columns, rows or tables."
        )
