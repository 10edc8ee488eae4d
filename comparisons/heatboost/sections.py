"""What the sections of leaderboard.py share: seeds, timing, targets and the Markdown page."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from weka_ca.report.table import Table, render_markdown

SEEDS = (1, 2, 3)


class Target(NamedTuple):
    """A measured value and its bound."""

    name: str
    value: float
    bound: float
    is_minimum: bool = True
    digits: int = 2

    def format_row(self) -> list[str]:
        is_met = self.value >= self.bound if self.is_minimum else self.value <= self.bound
        bound = f"{'at least' if self.is_minimum else 'at most'} {self.bound:g}"
        return [self.name, f"{self.value:.{self.digits}f}", bound, "met" if is_met else "MISSED"]


class Section(NamedTuple):
    targets: Sequence[Target]
    tables: Sequence[Table]

    def render_markdown(self) -> str:
        rows = [target.format_row() for target in self.targets]
        targets = Table("Targets", ["Target", "Measured", "Required", "Result"], rows)
        return "\n".join(map(render_markdown, [targets, *self.tables]))


def measure_min_seconds[Key](
    functions: Mapping[Key, Callable[[], object]],
    n_rounds: int,
    clock: Callable[[], float] = time.process_time,
) -> dict[Key, float]:
    """Return each function's shortest time. They take turns, so that a slow period affects all of them."""
    seconds = dict.fromkeys(functions, np.inf)
    for _ in range(n_rounds):
        for key, function in functions.items():
            start = clock()
            function()
            seconds[key] = min(seconds[key], clock() - start)
    return seconds


def format_mean_and_range(values: Sequence[float], digits: int = 0) -> str:
    return f"{np.mean(values):.{digits}f} ({np.min(values):.{digits}f} to {np.max(values):.{digits}f})"


def read_sections(page: str) -> dict[str, str]:
    """Return the text under each second-level heading of a Markdown page."""
    parts = re.split(r"^## (.+)\n\n", page, flags=re.MULTILINE)
    return {title: text.strip() + "\n" for title, text in zip(parts[1::2], parts[2::2], strict=True)}
