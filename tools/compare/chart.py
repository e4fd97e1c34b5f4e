"""Results as an SVG chart: a bar for each lead, from 1.0, on a logarithmic scale."""

import math
from xml.sax.saxutils import escape

from results import Cell, Results, has_tuned_peers, mean_lead
from wording import library, method, ratio, summary, title

# Middle tones, which stand out from a white page and from a black one.
INK = "#767d86"
AHEAD = "#2f81d6"
BEHIND = "#d9631e"

WIDTH = 860
MARGIN = 12
PLOT_LEFT = 170
PLOT_RIGHT = 700
PEER_LEFT = 730
ROW = 17
BAR = 11


class Chart:
    """Draws from the top down."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.shapes: list[str] = []
        self.y = 0
        powers = [math.log2(lead) for cell in results.cells for tuned in (False, True)
                  if (lead := cell.lead(tuned))]
        # With room for the number at the end of the longest bar.
        self.lowest = math.floor(min([0, *powers]) - 0.8)
        self.highest = math.ceil(max([0, *powers]) + 0.5)

    def x_of(self, lead: float) -> float:
        share = (math.log2(lead) - self.lowest) / (self.highest - self.lowest)
        return PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT)

    def text(self, x: float, words: str, anchor: str = "start", colour: str = INK,
             bold: bool = False) -> None:
        weight = ' font-weight="bold"' if bold else ""
        self.shapes.append(f'<text x="{x:.1f}" y="{self.y}" text-anchor="{anchor}" '
                           f'fill="{colour}"{weight}>{escape(words)}</text>')

    def heading(self) -> None:
        self.y += 22
        self.text(MARGIN, "weft's lead: the best peer's time per message over weft's", bold=True)
        for line in (summary(self.results), method(self.results)):
            self.y += ROW
            self.text(MARGIN, line)
        self.y += ROW + 8
        self.text(self.x_of(1) - 8, "← weft is behind", "end", BEHIND, bold=True)
        self.text(self.x_of(1) + 8, "weft is ahead →", "start", AHEAD, bold=True)

    def panel(self, name: str, cells: list[Cell], tuned: bool) -> None:
        self.y += ROW + 10
        self.text(MARGIN, f"{name}: mean {ratio(mean_lead(cells, tuned))}", bold=True)
        self.text(PEER_LEFT, "Best peer", bold=True)
        self.y += ROW
        for power in range(self.lowest, self.highest + 1):
            x = self.x_of(2.0**power)
            self.text(x, f"{2.0**power:g}×", "middle")
            self.shapes.append(f'<path d="M{x:.1f} {self.y + 4}v{ROW * len(cells) + 2}" '
                               f'stroke="{INK}" stroke-opacity="{0.2 if power else 1}"/>')
        for cell in cells:
            self.row(cell, tuned)

    def row(self, cell: Cell, tuned: bool) -> None:
        self.y += ROW
        self.text(MARGIN, title(cell))
        lead, best = cell.lead(tuned), cell.fastest(tuned=tuned)
        if lead is None or best is None:
            self.text(self.x_of(1) + 5, "no figure", colour=BEHIND, bold=True)
            return
        behind = lead < 1
        colour = BEHIND if behind else AHEAD
        left, right = sorted((self.x_of(1), self.x_of(lead)))
        self.shapes.append(f'<rect x="{left:.1f}" y="{self.y - BAR + 1}" '
                           f'width="{max(right - left, 1):.1f}" height="{BAR}" fill="{colour}"/>')
        self.text(left - 5 if behind else right + 5, ratio(lead), "end" if behind else "start",
                  colour, bold=True)
        self.text(PEER_LEFT, library(self.results, best))


def svg(results: Results) -> str:
    chart = Chart(results)
    chart.heading()
    for transport, cells in results.by_transport().items():
        chart.panel(f"{transport}, peers with default settings", cells, tuned=False)
        if has_tuned_peers(cells):
            chart.panel(f"{transport}, hand-tuned peers too", cells, tuned=True)
    height = chart.y + ROW
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" role="img">',
        f"<title>{escape(summary(results))}</title>", *chart.shapes, "</svg>"])
