"""Conversion of contributions from the log-loss's outputs to the entries of ``classes_``."""

import numpy as np

from weka_ca.schema import Array


def expand_to_classes(contributions: Array, observed_classes: Array, n_classes: int) -> Array:
    """Map the shape (n_rows, n_outputs, n_columns) to the result of ``predict_contributions``.

    A class without training rows has probability 0, so its baseline is minus infinity.
    """
    if len(observed_classes) == n_classes:
        return contributions[:, 0] if n_classes == 2 else contributions
    expanded = np.zeros((len(contributions), n_classes, contributions.shape[2]))
    expanded[..., -1] = -np.inf
    # Two observed classes share one output, which is the difference of their logits.
    is_binary = len(observed_classes) == 2
    expanded[:, observed_classes] = contributions * [[-0.5], [0.5]] if is_binary else contributions
    return expanded[:, 1] - expanded[:, 0] if n_classes == 2 else expanded
