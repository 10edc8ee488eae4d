"""Drawing primitives that ``chart.svg`` renders. Matplotlib would triple the time to write a report."""

import math
import string
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

TEXT_COLOUR, MUTED_COLOUR, GRID_COLOUR = "#1f2933", "#616e7c", "#e4e7eb"
FONT_SIZE = 12
CHARACTER_WIDTHS = {
    **dict.fromkeys(string.printable, 7),
    **dict.fromkeys(string.ascii_uppercase, 9),
    **dict.fromkeys("ijlrt -.,()[]", 4),
    **dict.fromkeys("mwMW@%", FONT_SIZE),
}
"""Conservative estimates in pixels. Any other character is assumed to be ``FONT_SIZE`` wide."""

type Point = tuple[float, float]
type Ticks = dict[float, str]
"""Tick labels by axis value."""


class Stroke(NamedTuple):
    path: str
    colour: str
    width: float
    opacity: float
    line_cap: str


class Label(NamedTuple):
    x: int
    y: int
    text: str
    anchor: str
    colour: str
    is_rotated: bool


@dataclass(frozen=True)
class LinearScale:
    """Maps values from ``low`` to ``high`` onto pixels from ``start`` to ``end``."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    @property
    def midpoint(self) -> float:
        return (self.start + self.end) / 2


@dataclass
class Canvas:
    title: str
    width: int
    height: int
    strokes: list[Stroke] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def draw_lines(
        self,
        polylines: Iterable[Iterable[Point]],
        colour: str,
        width: float = 1,
        opacity: float = 1,
        line_cap: str = "butt",
    ) -> None:
        path = "".join("M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in points) for points in polylines)
        self.strokes.append(Stroke(path.replace(".0", ""), colour, width, opacity, line_cap))

    def draw_dots(self, points: Iterable[Point], colour: str, diameter: float) -> None:
        self.draw_lines(((point, point) for point in points), colour, diameter, line_cap="round")

    def draw_text(
        self,
        point: Point,
        text: str,
        anchor: str = "start",
        colour: str = TEXT_COLOUR,
        is_rotated: bool = False,
    ) -> None:
        """Draw one line of text, centred vertically on ``point``."""
        x, y = point
        self.labels.append(Label(round(x), round(y) + 4, text, anchor, colour, is_rotated))

    def draw_x_axis(self, scale: LinearScale, ticks: Ticks, top: float, bottom: float, title: str) -> None:
        self.draw_lines((((scale(tick), top), (scale(tick), bottom)) for tick in ticks), GRID_COLOUR)
        for tick, text in ticks.items():
            self.draw_text((scale(tick), bottom + 11), text, "middle", MUTED_COLOUR)
        self.draw_text((scale.midpoint, bottom + 29), title, "middle", MUTED_COLOUR)

    def draw_y_axis(self, scale: LinearScale, ticks: Ticks, left: float, right: float, title: str) -> None:
        self.draw_lines((((left, scale(tick)), (right, scale(tick))) for tick in ticks), GRID_COLOUR)
        for tick, text in ticks.items():
            self.draw_text((left - 6, scale(tick)), text, "end", MUTED_COLOUR)
        self.draw_text((14, scale.midpoint), title, "middle", MUTED_COLOUR, is_rotated=True)


def estimate_max_width(texts: Iterable[str]) -> int:
    return max(sum(CHARACTER_WIDTHS.get(character, FONT_SIZE) for character in text) for text in texts)


def compute_ticks(low: float, high: float, label_factor: int = 1) -> Ticks:
    """Return two to seven round ticks, at least 0.001 apart, that enclose ``low`` and ``high``.

    >>> compute_ticks(0.71, 0.88, label_factor=100)
    {0.7: '70', 0.75: '75', 0.8: '80', 0.85: '85', 0.9: '90'}
    """
    low, high = label_factor * low, label_factor * high
    steps = (label_factor * digit * 10**exponent / 1000 for exponent in count() for digit in (1, 2, 5))
    step = next(step for step in steps if high - low <= 5.001 * step)
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    if first == last:  # Widen downwards, except from 0, so that a percentage stays between 0 and 100.
        first, last = (first - 1, last) if last else (0, 1)
    return {index * step / label_factor: f"{index * step:g}" for index in range(first, last + 1)}
