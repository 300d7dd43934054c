"""Putting a run's tables and plots into docs/figures.md."""

import re
from html import escape

from measure import ROOT, TABLES

PLOTS: dict[str, str] = {}
"""Each plot of this run as SVG, by the name of its file."""
COLOURS = ("#1f6fb2", "#a8a8a8")


def bars(name: str, title: str, legend: tuple[str, str], rows: list[tuple[str, float, float]]) -> None:
    """Two bars for each label, on a scale of percent."""
    left, step, scale = 250, 34, 3.2

    def text(x: float, y: float, words: str, more: str = "") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{escape(words)}</text>'

    parts = ['<rect width="100%" height="100%" fill="white"/>', text(10, 20, title, 'font-weight="bold"')]
    parts += [text(left + 110 * at, 42, "■ " + word, f'fill="{COLOURS[at]}"') for at, word in enumerate(legend)]
    for number, (label, *values) in enumerate(rows):
        top = 54 + step * number
        parts.append(text(left - 8, top + 18, label, 'text-anchor="end"'))
        for at, value in enumerate(values):
            y, length = top + 14 * at, scale * value
            parts.append(f'<rect x="{left}" y="{y}" width="{length:.0f}" height="13" fill="{COLOURS[at]}"/>')
            parts.append(text(left + length + 5, y + 11, f"{value:.0f}%"))
    size = f'width="660" height="{60 + step * len(rows)}" font-family="sans-serif" font-size="13"'
    PLOTS[name] = "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])


def write() -> None:
    """A table goes under the comment that has its title. Those that this run did not make stay as they are."""
    page = ROOT / "docs" / "figures.md"
    marked = re.compile(r"(?m)^(<!-- (.+) -->\n\n)((?:\|.*\n)*)")
    page.write_text(marked.sub(lambda old: old[1] + TABLES.get(old[2], old[3]), page.read_text()))
    for name, picture in PLOTS.items():
        (ROOT / "docs" / name).write_text(picture)
