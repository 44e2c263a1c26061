"""For `preview` of text: its likely splits, and the text of its first records."""

from rich import box
from rich.table import Table as Grid
from rich.text import Text

from ..formats.text.descriptor_writer import spelled_rule
from ..loading.preview import TextPreview
from .output import printable

WIDEST_LINE = 64
MOST_LINES = 10  # of a record


def splits_grid(text: TextPreview) -> Grid:
    counted = "records" if text.is_whole else "records at the start"
    drawn = Grid(box=box.SIMPLE, show_edge=False)
    drawn.add_column("", justify="right")
    drawn.add_column("likely record delimiter", overflow="fold")
    drawn.add_column(counted, justify="right")
    drawn.add_column("fields", overflow="fold")
    drawn.add_column("why")
    for rank, split in enumerate(text.splits, 1):
        table = split.table
        cells = (
            str(rank),
            spelled_rule(table.boundary),
            f"{split.count:,}",
            spelled_rule(table.fields),
            split.remark,
        )
        drawn.add_row(*(Text(printable(cell)) for cell in cells))
    return drawn


def original(text: TextPreview, width: int) -> Text:
    """Each record under its number, and each of its lines after theirs."""
    drawn, width = Text(no_wrap=True), min(width, WIDEST_LINE)
    for number, (first, record) in enumerate(text.records, 1):
        drawn.append(f"-- record {number}\n", "dim")
        lines = record.rstrip().split("\n")
        for at, line in enumerate(lines[:MOST_LINES], first):
            shown = printable(line[:width].replace("\xa0", " ")).replace("\t", "\\t")
            drawn.append(f"{at:>4} ", "dim")
            drawn.append(shown if len(shown) <= width - 5 else shown[: width - 6] + "…")
            drawn.append("\n")
        if len(lines) > MOST_LINES:
            drawn.append("     …\n", "dim")
    drawn.rstrip()
    return drawn
