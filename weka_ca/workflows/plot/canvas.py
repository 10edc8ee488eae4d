"""Creation and rendering of matplotlib figures, without pyplot or a display."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.figure import Figure

DOTS_PER_INCH = 100
MAX_PANEL_COLUMNS = 3


@contextmanager
def create_figure(width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of this size in inches. Its style applies only inside the block, so render it there."""
    # Titles and labels contain user text, in which a dollar sign must not start mathtext.
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9, "axes.titlesize": 10}):
        yield Figure(figsize=(width, height), dpi=DOTS_PER_INCH, layout="constrained")


def render_figure(figure: Figure, file_format: str = "png") -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format=file_format)
    return stream.getvalue()


def format_probability(probability: float) -> str:
    if 0 < probability < 0.001 or probability > 0.999:
        return "< 0.1%" if probability < 0.5 else "> 99.9%"
    return f"{probability:.1%}"
