"""The values of a learner's options. Importing them loads neither NumPy nor Java."""

from collections.abc import Sequence

from weka_ca.errors import InputError

SELECTION_METHODS = ("auto", "cfs", "none")
DEFAULT_SELECTION_METHOD = "auto"
COMPARISON_SELECTION_METHODS = (*SELECTION_METHODS, "both")
"""``both`` runs each learner with ``none`` and with ``cfs``."""
CFS_SUFFIX = " + CFS"
"""Under ``both``, it ends the label of the learner with ``cfs``."""
CLASS_WEIGHTS = ("balanced",)
DEFAULT_PRESET = "default"
FORMER_DEFAULT_PRESET = "pyramid"
"""The preset that was DeepCA's default in version 0.1.0."""


def check_choice(name: str, value: str | None, choices: Sequence[str]) -> None:
    """Raise InputError unless ``value`` is None or one of ``choices``."""
    if value is not None and value not in choices:
        expected = choices[0] if len(choices) == 1 else f"{', '.join(choices[:-1])} or {choices[-1]}"
        raise InputError(f"{name} must be {expected}, not {value!r}")
