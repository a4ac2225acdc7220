"""Draws the step times that compare.py wrote with --json, as SVG on standard output."""

import json
import statistics
import sys
from pathlib import Path
from typing import Any

from workloads import TITLES

PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT = 430, 130, 230, 18


def draw_panel(workload: str, milliseconds: dict[str, float]) -> str:
    parts = [f'<text y="14" font-weight="bold">{TITLES[workload]}</text>']
    for row, name in enumerate(sorted(milliseconds, key=milliseconds.__getitem__)):
        top, width = (
            24 + row * ROW_HEIGHT,
            BAR_WIDTH * milliseconds[name] / max(milliseconds.values()),
        )
        color = "#1f6fb2" if name.startswith("shoal") else "#aab2ba"
        parts += [
            f'<text y="{top + 11}">{name}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{width:.0f}" height="13" fill="{color}"/>',
            f'<text x="{LABEL_WIDTH + width + 5:.0f}" y="{top + 11}">',
            f"{milliseconds[name]:,.0f} ms</text>",
        ]
    return "".join(parts)


def main() -> None:
    figures: dict[str, Any] = {}
    for path in sys.argv[1:]:
        figures |= json.loads(Path(path).read_text())
    panel_height = 40 + ROW_HEIGHT * max(map(len, figures.values()))
    size = f'width="{2 * PANEL_WIDTH + 10}" height="{(len(figures) + 1) // 2 * panel_height}"'
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    print('<rect width="100%" height="100%" fill="white"/>')
    for at, (workload, rows) in enumerate(figures.items()):
        medians = {name: 1e3 * statistics.median(row["seconds"]) for name, row in rows.items()}
        corner = f"{10 + at % 2 * PANEL_WIDTH} {6 + at // 2 * panel_height}"
        print(f'<g transform="translate({corner})">{draw_panel(workload, medians)}</g>')
    print("</svg>")


if __name__ == "__main__":
    main()
