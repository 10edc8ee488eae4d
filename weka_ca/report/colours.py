"""The colour of each classifier, used in the report and in MLflow."""

import colorsys
from collections.abc import Iterator, Sequence
from itertools import count

from weka_ca.learners.choices import CFS_SUFFIX

FIXED_COLOURS = {
    "HeatBoost": "#d62728",
    "SCA": "#f28e1c",
    "VotingCA": "#8c564b",
    "DeepCA": "#e368b4",
    "RandomForest": "#2a8f3c",
    "J48": "#a8b41e",
    "NaiveBayes": "#1f66c1",
    "MLP": "#8a5fc7",
    "DecisionTable": "#17b5c7",
    "ZeroR": "#858585",
}
"""Warm hues for the automata, and cool ones for the baselines."""
FALLBACK_PALETTE = ("#1b2a5c", "#e0b400", "#00695c", "#8e1456", "#7fb2f0", "#f59c8c")
GOLDEN_ANGLE_TURNS = 0.381966
LIGHTNESS_CYCLE = (0.32, 0.46, 0.6)
SATURATION = 0.6
TINT_FRACTION = 0.45


def assign_colours(classifiers: Sequence[str]) -> dict[str, str]:
    """Map each SPEC to a distinct ``#rrggbb``. Appending a classifier does not change the earlier colours."""
    fallback_colours = _generate_fallback_colours()
    colours: dict[str, str] = {}
    for spec in classifiers:
        if (stem := spec.removesuffix(CFS_SUFFIX)) in colours:
            colours[spec] = _tint_colour(colours[stem])
        else:
            colours[spec] = FIXED_COLOURS.get(spec) or next(fallback_colours)
    return colours


def _tint_colour(colour: str) -> str:
    """Mix with white, so that a classifier has one hue with and without CFS."""
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(channel + TINT_FRACTION * (255 - channel)) for channel in channels).hex()


def _generate_fallback_colours() -> Iterator[str]:
    yield from FALLBACK_PALETTE
    for index in count():
        hue, lightness = index * GOLDEN_ANGLE_TURNS % 1, LIGHTNESS_CYCLE[index % len(LIGHTNESS_CYCLE)]
        channels = colorsys.hls_to_rgb(hue, lightness, SATURATION)
        yield "#" + bytes(round(255 * channel) for channel in channels).hex()
