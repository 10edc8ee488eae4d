"""Selecting the strings that denote a missing value in a training column."""

import re

from weka_ca.estimators.encoding.markers import MISSING_MARKERS


def select_nominal_missing_markers(categories: list[str]) -> frozenset[str]:
    """Return the markers for a nominal column. Among codes such as EU and AS, NA is a category."""
    sample = [category for category in categories[:300] if category not in MISSING_MARKERS]
    if len(sample) > 1 and all(re.fullmatch("[A-Z]{2}", category) for category in sample):
        return MISSING_MARKERS - {"NA"}
    return MISSING_MARKERS
