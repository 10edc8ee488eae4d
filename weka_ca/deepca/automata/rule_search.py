"""Rule search for the patch automaton, on a sample of patches of shape (n_patches, 3, height, width).

A rule is linear in the nine neighbours, so nine sums or a 9×9 Gram matrix suffice to score all 512 rules.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from weka_ca.deepca.layers import MAX_RULE, NEIGHBOUR_OFFSETS, RULE_MASKS, apply_layer
from weka_ca.schema import Array


def learn_rule_vectors(
    patches: Array, labels: Array, weights: Array, n_layers: int, as_published: bool
) -> Array:
    """Return the distinct rule vectors, of shape (n_vectors, n_layers, 3).

    The paper learns one vector for each class by the maximum sum. Otherwise one vector for all classes is
    learned by the maximum scatter ratio.
    """
    if as_published:
        vectors = [
            _learn_greedily(patches[labels == label], select_rules_by_sum, n_layers, as_published)
            for label in np.unique(labels)
        ]
    else:
        select_rules = partial(select_rules_by_scatter, labels=labels, weights=weights)
        vectors = [_learn_greedily(patches, select_rules, n_layers, as_published)]
    return np.unique(vectors, axis=0)


def select_rules_by_sum(patches: Array) -> Array:
    """Return each channel's rule with the largest output sum, which is the paper's criterion.

    Pixels are non-negative and the paper always divides by 9, so the result is always rule 511.
    """
    neighbour_sums = _stack_neighbours(patches.sum(axis=0, dtype=np.float64), "constant").sum(axis=2)
    # The masks are reversed so that a tie selects the highest rule number.
    return np.asarray(MAX_RULE - (neighbour_sums @ RULE_MASKS[::-1].T).argmax(axis=1))


def select_rules_by_scatter(patches: Array, labels: Array, weights: Array) -> Array:
    """Return each channel's rule with the largest ratio of between-class to within-class scatter."""
    overall_mean = np.tensordot(weights / weights.sum(), patches, 1).astype(np.float32)
    between_gram, within_gram = np.zeros((2, 3, 9, 9))
    for label in np.unique(labels):
        class_patches, class_weights = patches[labels == label], weights[labels == label]
        class_mean = np.tensordot(class_weights / class_weights.sum(), class_patches, 1).astype(np.float32)
        between_gram += class_weights.sum() * _compute_neighbour_gram(class_mean - overall_mean)
        for patch, weight in zip(class_patches, class_weights, strict=True):
            within_gram += weight * _compute_neighbour_gram(patch - class_mean)
    masks = RULE_MASKS[1:]  # Rule 0 outputs a constant.
    between_scatter = np.einsum("ri,cij,rj->cr", masks, between_gram, masks)
    within_scatter = np.einsum("ri,cij,rj->cr", masks, within_gram, masks)
    return np.asarray(1 + (between_scatter / (within_scatter + 1e-6)).argmax(axis=1))


def _learn_greedily(
    feature_maps: Array, select_rules: Callable[[Array], Array], n_layers: int, as_published: bool
) -> list[Array]:
    """Select each layer's rules on the output of the layers before it."""
    rule_vector = []
    for _ in range(n_layers):
        rule_vector.append(select_rules(feature_maps))
        feature_maps = apply_layer(feature_maps, rule_vector[-1], as_published=as_published)
    return rule_vector


def _compute_neighbour_gram(planes: Array) -> Array:
    neighbours = _stack_neighbours(planes, "edge")
    return np.asarray(neighbours @ neighbours.transpose(0, 2, 1))


def _stack_neighbours(planes: Array, padding: Literal["constant", "edge"]) -> Array:
    """Return the value of each neighbour of each cell, of shape (3, 9, n_cells)."""
    _, height, width = planes.shape
    padded = np.pad(planes, ((0, 0), (1, 1), (1, 1)), mode=padding)
    views = [padded[:, 1 + row :, 1 + column :][:, :height, :width] for row, column in NEIGHBOUR_OFFSETS]
    return np.stack(views, axis=1).reshape(3, 9, -1)
