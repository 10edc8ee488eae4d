"""The validation split that SCA's stopping criterion uses."""

import numpy as np

from weka_ca.schema import Array


def sample_validation_mask(
    labels: Array, fraction: float, rng: np.random.Generator, groups: Array | None = None
) -> Array:
    """Return the rows of a random ``fraction`` of the groups, but leave a training row in each class."""
    if groups is None:
        groups = np.arange(len(labels))
    group_count = int(groups.max()) + 1
    is_held_out = np.zeros(group_count, np.bool_)
    is_held_out[rng.choice(group_count, round(fraction * group_count), replace=False, shuffle=False)] = True
    is_validation: Array = is_held_out[groups]
    class_sizes = np.bincount(labels)
    validation_sizes = np.bincount(labels[is_validation], minlength=len(class_sizes))
    for label in np.flatnonzero((class_sizes > 0) & (validation_sizes == class_sizes)):
        is_validation[groups == groups[(labels == label).argmax()]] = False
    return is_validation
