"""What a child run records about feature selection."""

import json

from weka_ca.evaluation.predictions import ResamplePredictions


def compute_selection_metrics(predictions: ResamplePredictions) -> dict[str, float]:
    """Return the fraction of the folds in which the classifier got CFS's subset, if selection was on."""
    is_used = [record.subset_rejection is None for record in predictions.records if record.has_selection]
    return {"cfs_subset_used": sum(is_used) / len(is_used)} if is_used else {}


def build_selection_artifacts(predictions: ResamplePredictions) -> dict[str, str]:
    """Return text by file name."""
    selections = [
        {
            "repeat": record.repeat,
            "fold": record.fold,
            "attributes": record.selected,
            "used": record.subset_rejection is None,
            "rejection": record.subset_rejection,
        }
        for record in predictions.records
        if record.has_selection
    ]
    if not selections:
        return {}
    return {"selected_attributes.json": json.dumps(selections, ensure_ascii=False, indent=1)}
