"""The column names of predictions, in result files, in ``predict``'s output and in MLflow signatures."""

IMAGE_COLUMN = "image"
PREDICTED_COLUMN = "predicted"
WARNINGS_COLUMN = "warnings"


def format_probability_column(label: str) -> str:
    return f"p_{label}"


def format_contribution_column(attribute_name: str, label: str | None) -> str:
    """``label`` is None for two classes, which share one set of contributions."""
    return f"contribution_{attribute_name}" if label is None else f"contribution_{label}_{attribute_name}"


def format_baseline_column(label: str | None) -> str:
    return "baseline" if label is None else f"baseline_{label}"
