"""Text formatting shared by notes, error messages and the report."""

from collections.abc import Sequence
from typing import Any

MAX_QUOTED_LENGTH = 60


def format_count(count: Any, noun: str, plural: str | None = None) -> str:
    """Format a count with its noun.

    >>> format_count(1, "row"), format_count(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_quoted_list(texts: Sequence[str], max_count: int = 6) -> str:
    """Quote the first ``max_count`` texts for a message, and truncate long ones.

    >>> format_quoted_list(["a", "b", "c"], max_count=2)
    "'a', 'b' and 1 more"
    """
    quoted = [
        repr(text if len(text) <= MAX_QUOTED_LENGTH else f"{text[: MAX_QUOTED_LENGTH - 3]}...")
        for text in texts[:max_count]
    ]
    return format_truncated_list([*quoted, *texts[max_count:]], max_count)


def format_truncated_list(texts: Sequence[str], max_count: int) -> str:
    """Join the first ``max_count`` texts with commas, and count the others."""
    joined = ", ".join(texts[:max_count])
    return joined if len(texts) <= max_count else f"{joined} and {len(texts) - max_count:,} more"
