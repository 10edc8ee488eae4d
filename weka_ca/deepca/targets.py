"""The labels, groups and weights of the training images."""

from typing import Any, NamedTuple, Self

import numpy as np

from weka_ca.errors import InputError
from weka_ca.estimators.class_weights import compute_balancing_factors
from weka_ca.estimators.validation import validate_weights
from weka_ca.schema import Array

# Relative to the largest weight. The square of a smaller one could underflow.
_MIN_WEIGHT = 1e-100


class Targets(NamedTuple):
    """Each array has one entry for each image."""

    labels: Array
    """Class indices."""
    groups: Array
    """Integer group codes. Without user-supplied groups, each image is its own group."""
    sample_weights: Array
    n_classes: int
    residual_weights: Array | None = None
    """The sample weights without the part that balances the classes. None if they are all equal."""

    @property
    def n_groups(self) -> int:
        return len(np.unique(self.groups))

    @property
    def absent_classes(self) -> Array:
        """The indices of the classes that have no image."""
        return np.flatnonzero(np.bincount(self.labels, minlength=self.n_classes) == 0)

    def select_images(self, indices: Array) -> Self:
        return self._replace(
            labels=self.labels[indices],
            groups=self.groups[indices],
            sample_weights=self.sample_weights[indices],
            residual_weights=None if self.residual_weights is None else self.residual_weights[indices],
        )

    def remove_weights(self) -> Self:
        """Return the same targets with a sample weight of 1 for every image."""
        return self._replace(sample_weights=np.ones(len(self.labels)), residual_weights=None)

    def compute_strata(self) -> Array:
        """Return the index of each image's stratum, which is its pair of group and class."""
        return np.unique(self.groups * self.n_classes + self.labels, return_inverse=True)[1]

    def compute_normalized_weights(self) -> Array:
        """Return the sample weights, scaled to a mean of 1."""
        return np.asarray(self.sample_weights / self.sample_weights.mean())

    def compute_balanced_weights(self) -> Array:
        """Return weights that equalize the classes and the groups within a class, times the residual weights.

        The result has a mean of 1.
        """
        strata = self.compute_strata()
        inverse_sizes = 1 / np.bincount(strata)[strata]
        weights = inverse_sizes / np.bincount(self.labels, inverse_sizes)[self.labels]
        weights *= self.get_residual_weights()
        return np.asarray(weights / weights.mean())

    def compute_equalized_weights(self) -> Array:
        """Return the balanced weights, scaled so that all classes have the same total and the sum is 1."""
        weights = self.compute_balanced_weights()
        weights /= np.bincount(self.labels, weights)[self.labels]
        return np.asarray(weights / weights.sum())

    def compute_prior_factors(self) -> Array:
        """Return the factors that convert probabilities under the balanced weights to the training prior."""
        totals, balanced_totals = (
            np.bincount(self.labels, weights, self.n_classes)
            for weights in (self.compute_normalized_weights(), self.compute_balanced_weights())
        )
        return np.divide(totals, balanced_totals, out=np.ones(self.n_classes), where=balanced_totals > 0)

    def compute_indicators(self) -> Array:
        """Return the one-hot labels, of shape (n_images, n_classes)."""
        return np.eye(self.n_classes)[self.labels]

    def get_residual_weights(self) -> Array:
        return np.ones(len(self.labels)) if self.residual_weights is None else self.residual_weights

    def sample_indices(self, max_count: int, rng: np.random.Generator) -> Array:
        """Return the sorted indices of a sample without replacement that favours small classes and groups."""
        # The sample keeps its sample weights, so the sampling must not apply them too.
        weights = self.remove_weights().compute_balanced_weights()
        count = min(len(weights), max_count)
        return np.sort(rng.choice(len(weights), count, replace=False, p=weights / weights.sum()))

    def assign_folds(self, n_folds: int, rng: np.random.Generator) -> Array:
        """Return each image's fold index. Groups are shuffled by class, and assigned round-robin."""
        _, first_images, group_indices = np.unique(self.groups, return_index=True, return_inverse=True)
        group_order = np.lexsort((rng.random(len(first_images)), self.labels[first_images]))
        return np.asarray((np.argsort(group_order) % n_folds)[group_indices])

    def compute_class_factors(self) -> Array:
        """Return the factor by which the sample weights change each class's total balanced weight."""
        weighted_totals, unweighted_totals = (
            np.bincount(self.labels, targets.compute_balanced_weights(), self.n_classes)
            for targets in (self, self.remove_weights())
        )
        is_present = unweighted_totals > 0
        return np.divide(weighted_totals, unweighted_totals, out=np.ones(self.n_classes), where=is_present)


def build_targets(
    n_images: int, labels: Array, n_classes: int, groups: Any, weights: Any, balances_classes: bool = False
) -> tuple[Array, Targets]:
    """Check the arguments of ``fit``. Return the indices and targets of the images of positive weight."""
    if n_images == 0:
        raise InputError("the training set has no images")
    for name, values in (("labels", labels), ("groups", groups)):
        if values is not None and len(values) != n_images:
            raise InputError(f"there are {n_images} images, but {len(values)} {name}")
    weights = validate_weights(weights, n_images)
    indices = np.flatnonzero(weights)
    weights = np.maximum(weights[indices] / weights.max(), _MIN_WEIGHT)
    labels = np.asarray(labels, np.int64)[indices]
    if balances_classes:
        weights *= compute_balancing_factors(np.bincount(labels, weights))[labels]
        weights /= weights.max()
    group_names = np.array([str(group) for group in (range(len(indices)) if groups is None else groups)])
    _, group_codes = np.unique(group_names if groups is None else group_names[indices], return_inverse=True)
    targets = Targets(labels, group_codes, weights, n_classes)
    return indices, targets._replace(residual_weights=_compute_residual_weights(targets))


def _compute_residual_weights(targets: Targets) -> Array | None:
    """Remove from the sample weights what the heads' own class balancing would apply a second time.

    A class's total becomes ``mean_weight * size ** exponent``, with the exponent from 0 to 1 that makes the
    totals most equal. It is 0 if the weights do not favour small classes, and 1 if they balance the classes.
    """
    weights, labels = targets.sample_weights, np.unique(targets.labels, return_inverse=True)[1]
    # With Kish's effective size, an image's influence vanishes continuously as its weight approaches 0.
    weight_sums = np.bincount(labels, weights)
    mean_weights = np.bincount(labels, weights**2) / weight_sums
    sizes = weight_sums / mean_weights
    log_sizes = np.log(sizes) - np.log(sizes).mean()
    exponent = np.clip(-(log_sizes @ np.log(mean_weights)) / (log_sizes @ log_sizes + 1e-300), 0, 1)
    current_totals = np.bincount(labels, weights * targets.compute_balanced_weights())
    residual_weights: Array = weights * (mean_weights * sizes**exponent / current_totals)[labels]
    residual_weights /= residual_weights.max()
    return None if np.allclose(residual_weights, 1, rtol=1e-9, atol=0) else residual_weights
