"""Formatting numbers, lists and classifier labels for tables and sentences."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from weka_ca.learners.choices import CFS_SUFFIX

NO_VALUE = "–"
WORSE_MARKER = "•"
"""Precedes a score that is significantly worse than the best."""
MIN_DISPLAYED_P_VALUE = 0.0001
MAX_LABEL_LENGTH = 30
JAVA_PACKAGE_PREFIX = re.compile(r"\bweka\.(?:[a-z]\w*\.)+")


def format_decimal(value: float, decimals: int = 3) -> str:
    return f"{value:z.{decimals}f}" if math.isfinite(value) else NO_VALUE


def format_percent(fraction: float) -> str:
    """Format a fraction as a percentage, without the percent sign."""
    return format_decimal(100 * fraction, 2)


def format_seconds(seconds: float) -> str:
    return format_decimal(seconds, 4 if seconds < 10 else 1)


def format_p_value(p_value: float) -> str:
    return f"<{MIN_DISPLAYED_P_VALUE}" if p_value < MIN_DISPLAYED_P_VALUE else format_decimal(p_value, 4)


def format_p_statement(p_value: float) -> str:
    """Format a p-value for use in a sentence.

    >>> format_p_statement(0.03), format_p_statement(1e-9)
    ('p = 0.0300', 'p < 0.0001')
    """
    if p_value < MIN_DISPLAYED_P_VALUE:
        return f"p < {MIN_DISPLAYED_P_VALUE}"
    return f"p = {format_p_value(p_value)}"


def format_list(names: Sequence[str], max_count: int = 9) -> str:
    """Join at most ``max_count`` items.

    >>> format_list("abc"), format_list("abcde", max_count=3)
    ('a, b and c', 'a, b and 3 others')
    """
    items = list(names)
    if len(items) > max_count:
        items[max_count - 1 :] = [f"{len(items) - max_count + 1} others"]
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def truncate_text(text: str, max_length: int) -> str:
    """Collapse whitespace, and replace the end with an ellipsis if the result exceeds ``max_length``."""
    line = " ".join(text.split())
    return line if len(line) <= max_length else line[: max_length - 1].rstrip() + "…"


def truncate_middle(text: str, max_length: int) -> str:
    """Keep both ends, because similar names, such as one classifier's SPECs, often differ only at the end."""
    return text if len(text) <= max_length else f"{text[: max_length - 9]}…{text[-8:]}"


def quote_class(label: str, max_length: int = 60) -> str:
    return f"“{truncate_middle(label, max_length)}”"


def make_short_labels(classifiers: Sequence[str]) -> dict[str, str]:
    """Map each SPEC to a short, unique label. A truncated or ambiguous one is numbered, as in ``[3]``."""
    unqualified = {spec: " ".join(JAVA_PACKAGE_PREFIX.sub("", spec).split()) for spec in classifiers}
    label_counts = Counter(unqualified.values())
    labels = {}
    for number, (spec, label) in enumerate(unqualified.items(), 1):
        stem = label.removesuffix(CFS_SUFFIX)
        if len(stem) > MAX_LABEL_LENGTH or label_counts[label] > 1:
            label = f"{truncate_middle(stem, MAX_LABEL_LENGTH - 5)}{label[len(stem) :]} [{number}]"
        labels[spec] = label
    return labels


def make_full_labels(classifiers: Sequence[str]) -> dict[str, str]:
    """Map each SPEC to itself, followed by the number of its short label if that has one."""
    return {
        spec: f"{spec} [{number}]" if short_label.endswith(f" [{number}]") else spec
        for number, (spec, short_label) in enumerate(make_short_labels(classifiers).items(), 1)
    }
