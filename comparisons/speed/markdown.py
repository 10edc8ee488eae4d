"""Measurements as Markdown tables with one unit per column."""

import re


def format_tables(measurements):
    """Format one table for each combination of unit, presence of a baseline and extra columns."""
    groups = {}
    for measurement in measurements:
        key = measurement.unit, measurement.ratio is None, tuple(measurement.extra_columns)
        groups.setdefault(key, []).append(_format_cells(measurement))
    return "\n".join(map(_format_table, groups.values()))


def replace_tables(page, benchmark_name, tables):
    """Replace the text of ``page`` between the comments ``<!-- NAME -->`` and ``<!-- /NAME -->``."""
    pattern = rf"(?<=<!-- {benchmark_name} -->\n).*?(?=<!-- /{benchmark_name} -->)"
    page, match_count = re.subn(pattern, lambda _: f"{tables}\n", page, flags=re.DOTALL)
    if match_count != 1:
        raise ValueError(f"expected one pair of comments for {benchmark_name!r}, but found {match_count}")
    return page


def _format_cells(measurement):
    """Return the cells of one row, by column heading."""
    unit = measurement.unit
    values = {"weka-ca": measurement.value, **measurement.extra_columns}
    cells = {"Workload": measurement.workload}
    cells |= {f"{heading}, {unit}": _format_number(value) for heading, value in values.items()}
    if measurement.ratio is None:
        return cells | {f"Target, {unit}": _format_target(measurement)}
    return cells | {
        "Baseline": measurement.baseline,
        f"Baseline, {unit}": _format_number(measurement.baseline_value),
        "Ratio": _format_number(measurement.ratio),
        "Target ratio": _format_target(measurement),
    }


def _format_table(rows):
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    alignments = ["---" if heading in ("Workload", "Baseline") else "---:" for heading in headings]
    lines = [headings, alignments, *([row[heading] for heading in headings] for row in rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _format_target(measurement):
    if measurement.target is None:
        return ""
    return f"≤ {_format_number(measurement.target)}{', **missed**' if measurement.misses_target else ''}"


def _format_number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
