"""Draws the ten workloads' ratios in the results file as an SVG, with a panel for each machine."""

import math
import re
from dataclasses import dataclass
from html import escape
from typing import Any

from report import MEAN
from tables import parts_of

# Each has a contrast of 3.5 or more on both white and near black.
INK, AHEAD, BEHIND = "#737d88", "#2f81d6", "#c96a1b"
LABELS, PANEL, TOP, ROW, BOTTOM = 118, 200, 48, 22, 50  # pixels
MARGIN = 40  # on each side of a panel's bars, for their figures


@dataclass(frozen=True)
class Panel:
    title: str
    hardware: str
    ratios: dict[str, float]


def panels(sections: Any) -> list[Panel]:
    found = []
    for machine, measure, section in parts_of(sections):
        if measure == "workloads":
            rows = section["tables"]["fused"]["rows"]
            ratios = {name: row.get("ratio") for name, row in rows.items() if name[0] != "("}
            ratios = {name: ratio for name, ratio in ratios.items() if ratio}
            found.append(Panel(machine, re.split("[,;]", section["hardware"])[0], ratios))
    return found


def text(x: float, y: float, words: str, anchor: str, bold: bool = False, size: int = 12) -> str:
    style = f'font-size="{size}"' + (' font-weight="bold"' if bold else "")
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def draw_panel(panel: Panel, left: int, rows: list[str], low: int, high: int) -> list[str]:
    """The axis is logarithmic, from 2 ** low to 2 ** high, and the bars start at 1."""

    def place(power: float) -> float:
        return left + MARGIN + (power - low) / (high - low) * (PANEL - 2 * MARGIN)

    middle, bottom, one = left + PANEL / 2, TOP + ROW * len(rows), place(0)
    hardware = panel.hardware if len(panel.hardware) <= 32 else panel.hardware[:31] + "…"
    parts = [text(middle, 18, panel.title, "middle", bold=True, size=13)]
    parts.append(text(middle, 35, hardware, "middle", size=11))
    for i, row in enumerate(rows):
        if ratio := panel.ratios.get(row):
            end, y, ahead = place(math.log2(ratio)), TOP + ROW * i, ratio >= 1
            parts.append(
                f'<rect x="{min(one, end):.1f}" y="{y + 4}" width="{abs(end - one):.1f}" '
                f'height="{ROW - 8}" fill="{AHEAD if ahead else BEHIND}"/>'
            )
            x, anchor = (end + 4, "start") if ahead else (end - 4, "end")
            parts.append(text(x, y + 15, f"{ratio:.2f}", anchor, bold=row == MEAN))
    parts.append(f'<path d="M{one:.1f} {TOP - 2}V{bottom + 2}" stroke="{INK}"/>')
    ticks = {low: f"1/{2**-low}", 0: "1", high: f"{2**high}"}
    parts += [text(place(p), bottom + 16, tick, "middle", size=11) for p, tick in ticks.items()]
    return parts


def draw(panels: list[Panel]) -> str:
    names = dict.fromkeys(row for panel in panels for row in panel.ratios)
    rows = sorted(names, key=lambda row: row == MEAN)
    powers = [math.log2(ratio) for panel in panels for ratio in panel.ratios.values()]
    low, high = (
        min(math.floor(min(powers, default=0)), -1),
        max(math.ceil(max(powers, default=0)), 1),
    )
    width, height = LABELS + PANEL * len(panels), TOP + ROW * len(rows) + BOTTOM
    caption = "Peer's time over ours: above 1 is faster"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" fill="{INK}" role="img">',
        f"<title>{caption}</title>",
    ]
    for i, row in enumerate(rows):
        parts.append(text(LABELS - 4, TOP + ROW * i + 15, row, "end", bold=row == MEAN))
    for i, panel in enumerate(panels):
        parts += draw_panel(panel, LABELS + PANEL * i, rows, low, high)
    return "\n".join([*parts, text(width / 2, height - 10, caption, "middle"), "</svg>\n"])
