"""The overview's charts, as plain SVG: starting Plotly takes longer than opening the page."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

MARGINS = 52, 10, 26, 42  # px: left, top, right, bottom

Range = tuple[float, float]


@dataclass
class Sketch:
    """Marks are given in the axes' units, and kept as SVG's tags with their attributes."""

    size: tuple[int, int]
    across: Range
    up: Range
    titles: tuple[str, str]
    x_ticks: dict[float, str]
    y_ticks: dict[float, str]
    marks: list[tuple[str, dict[str, Any], str]] = field(default_factory=list)  # With a tooltip.
    legend: dict[str, str] = field(default_factory=dict)  # Colours by name.

    def x(self, value: float) -> float:
        share = (value - self.across[0]) / (self.across[1] - self.across[0])
        return round(MARGINS[0] + share * inner(self.size)[0], 1)

    def y(self, value: float) -> float:
        share = (self.up[1] - value) / (self.up[1] - self.up[0])
        return round(MARGINS[1] + share * inner(self.size)[1], 1)

    def bar(self, across: Range, up: Range, colour: str, tip: str) -> None:
        x, y = np.array([across[0], across[1], across[1], across[0]]), np.repeat(up, 2)
        self.line(x, y, "none", tip, fill=colour)

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, tip: str = "", **style: Any) -> None:
        """What is not a number leaves a gap."""
        steps, pen = [], "M"
        for each in np.column_stack([x, y]).tolist():
            if known := all(map(math.isfinite, each)):
                steps.append(f"{pen}{self.x(each[0])},{self.y(each[1])}")
            pen = "L" if known else "M"
        stroke = {"d": "".join(steps), "stroke": colour, "fill": "none"}
        self.marks.append(("path", stroke | style, tip))

    def dot(self, x: float, y: float, colour: str, tip: str, radius: float = 3) -> None:
        if math.isfinite(x + y):
            place = {"cx": self.x(x), "cy": self.y(y), "r": radius}
            self.marks.append(("circle", place | {"fill": colour}, tip))

    def series(self, name: str, colour: str, points: Iterable[tuple[float, float, str]]) -> None:
        x, y, tips = zip(*points, strict=True)
        self.legend[name] = colour
        self.line(x, y, colour)
        for each in zip(x, y, [colour] * len(x), tips, strict=True):
            self.dot(*each)


def inner(size: tuple[int, int]) -> tuple[int, int]:
    return size[0] - MARGINS[0] - MARGINS[2], size[1] - MARGINS[1] - MARGINS[3]


def ticks(ends: Range, about: int = 6, finest: float = 0.0) -> dict[float, str]:
    """At multiples of 1, 2 or 5 times a power of ten."""
    rough = max((ends[1] - ends[0]) / about, finest)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
    counts = range(math.ceil(ends[0] / step), math.floor(ends[1] / step) + 1)
    return {count * step: f"{count * step:,.10g}" for count in counts}
