"""Exporting a score table as an ARFF file for the Analyse tab of WEKA's Experimenter."""

import math

from weka_ca.data.arff_quoting import quote_arff_value
from weka_ca.evaluation.scores import ScoreTable
from weka_ca.report.experimenter_columns import KEY_COLUMNS, RESULT_COLUMNS


def render_experimenter_arff(scores: ScoreTable) -> str:
    """Render one row per fold. A result with an error is omitted, because its folds cannot be paired."""
    key_rows, value_rows = [], []
    for result in scores.results:
        for fold in [] if result.error else result.fold_scores:
            key = (result.dataset, f"{fold['repeat']:.0f}", f"{fold['fold']:.0f}", result.classifier, "", "")
            key_rows.append([quote_arff_value(text) for text in key])
            values = (fold.get(name, math.nan) * column.scale for name, column in RESULT_COLUMNS.items())
            value_rows.append([str(value) if math.isfinite(value) else "?" for value in values])
    lines = ["@relation weka-ca", ""]
    for index, name in enumerate(KEY_COLUMNS):
        nominal_values = dict.fromkeys(keys[index] for keys in key_rows)
        lines.append(f"@attribute {name} {{{','.join(nominal_values)}}}")
    lines += [f"@attribute {column.name} numeric" for column in RESULT_COLUMNS.values()]
    lines += [
        "",
        "@data",
        *(",".join(keys + cells) for keys, cells in zip(key_rows, value_rows, strict=True)),
    ]
    return "\n".join(lines) + "\n"
