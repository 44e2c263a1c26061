"""The ratios as an SVG bar chart: a panel a comparison, a bar a shape."""

from collections.abc import Iterator
from html import escape

from .results import Comparison, Results, Timing

WIDTH, LABELS, LONGEST_BAR, LINE = 760, 110, 440, 20
STYLE = """
text { font: 13px sans-serif; fill: #222; dominant-baseline: middle }
.title { font-weight: bold } .shape { text-anchor: end }
rect { fill: #3b78b5 } .paper { fill: white } line { stroke: #222; stroke-dasharray: 3 }
"""


def chart(results: Results) -> str:
    panels, top = [], LINE
    for comparison, timings in results.comparisons().items():
        panels += [
            f'<g transform="translate(0 {top})">',
            *_panel(comparison, timings),
            "</g>",
        ]
        top += (len(timings) + 2) * LINE
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top + LINE}" width="{WIDTH}" role="img">',
            "<title>The speed of rowmill, as a multiple of each peer's</title>",
            f"<style>{STYLE}</style>",
            '<rect class="paper" width="100%" height="100%"/>',
            *panels,
            f'<text x="10" y="{top}">Longer is faster. The dashed line is the peer. {escape(results.machine["Hardware"])}</text>',
            "</svg>\n",
        ]
    )


def _panel(comparison: Comparison, timings: list[Timing]) -> Iterator[str]:
    unit = LONGEST_BAR / max(1, *(timing.ratio for timing in timings))
    yield f'<text class="title" x="10">{escape(str(comparison))}</text>'
    for number, timing in enumerate(timings, 1):
        y, length = number * LINE, round(timing.ratio * unit)
        label = (
            f"{timing.ratio:.1f}x, {timing.megabytes / timing.our_seconds:,.0f} MB/s"
        )
        yield f'<text class="shape" x="{LABELS - 8}" y="{y}">{escape(timing.shape)}</text>'
        yield f'<rect x="{LABELS}" y="{y - 8}" width="{length}" height="14"/>'
        yield f'<text x="{LABELS + max(length, round(unit)) + 8}" y="{y}">{label}</text>'
    x, bottom = LABELS + round(unit), len(timings) * LINE + LINE // 2
    yield f'<line x1="{x}" x2="{x}" y1="{LINE // 2}" y2="{bottom}"/>'
