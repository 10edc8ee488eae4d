"""Unoptimized reference implementations of HeatBoost's kernels."""

import numpy as np
from scipy.special import log_softmax


def compute_log_probabilities(raw_predictions):
    """Convert shape (n_outputs, n_rows) to shape (n_classes, n_rows)."""
    logits = raw_predictions.astype(float)
    return log_softmax(np.vstack([0 * logits, logits]) if len(logits) == 1 else logits, axis=0)


def compute_cell_indices(splits, binned):
    return sum(
        stride * np.clip(binned[feature].astype(int) - threshold, 0, span)
        for feature, threshold, span, stride in splits
    )


def diffuse_sums(sums, shape, diffusion):
    """The first dimension of ``shape`` varies fastest in ``sums``."""
    lattice = sums.astype(float).reshape(shape[::-1])
    for dimension in reversed(range(lattice.ndim)):
        rate = diffusion if lattice.shape[dimension] == 2 else diffusion * 2 / 3
        previous = lattice.copy()
        for cell in np.ndindex(lattice.shape):
            for offset in (-1, 1):
                neighbour = list(cell)
                neighbour[dimension] += offset
                if 0 <= neighbour[dimension] < lattice.shape[dimension]:
                    lattice[cell] += rate * (previous[tuple(neighbour)] - previous[cell])
    return lattice.ravel()


def compute_loss_reduction(cell_indices, gradients, hessians, l2_regularization):
    """Return twice the decrease of the regularized second-order loss, with the best value in each cell.

    ``gradients`` has shape (n_rows, n_outputs). The best values come from a generic linear solver.
    """
    design = (cell_indices[:, np.newaxis] == np.unique(cell_indices)).astype(float)
    normal_matrix = design.T @ (hessians[:, np.newaxis] * design) + l2_regularization * np.eye(
        design.shape[1]
    )
    cell_values = np.linalg.solve(normal_matrix, -design.T @ gradients)
    steps = design @ cell_values
    loss = (gradients * steps + hessians[:, np.newaxis] * steps**2 / 2).sum()
    return -2 * loss - l2_regularization * (cell_values**2).sum()


def bin_rows(mapper, values):
    binned = np.empty((len(mapper.columns), len(values)), int)
    for feature, column in enumerate(mapper.columns):
        thresholds = mapper.bin_thresholds[slice(*mapper.bin_offsets[feature : feature + 2])][:-1]
        category_bins = mapper.category_bins[slice(*mapper.category_offsets[feature : feature + 2])]
        for row, value in enumerate(values[:, column]):
            if np.isnan(value) or (len(category_bins) and not 0 <= value < len(category_bins)):
                binned[feature, row] = mapper.missing_bins[feature]
            elif len(category_bins):
                binned[feature, row] = category_bins[int(value)]
            else:
                binned[feature, row] = (min(value, np.finfo(float).max) > thresholds).sum()
    return binned


def compute_derived_features(mapper, derived, binned):
    """Sums in float32 and in the order of the terms, so that it rounds as the kernel does."""
    z_scores = mapper.bin_z_scores[mapper.bin_offsets[derived.inputs, np.newaxis] + binned[derived.inputs]]
    features = []
    for is_distance, n_terms, inputs, coefficients, centers in zip(*derived[1:], strict=True):
        terms = [(z_scores[inputs[index]] - centers[index]) * coefficients[index] for index in range(n_terms)]
        features.append(np.sqrt(sum(term * term for term in terms)) if is_distance else sum(terms) + 128)
    return np.clip(features, 0, 255).astype(int)


def hash_values(values):
    """Model files store these keys, so the function must never change."""
    key = 0
    for exact_value in values:
        is_fraction = exact_value != np.floor(exact_value)
        value = (float(np.float32(exact_value)) or exact_value) if is_fraction else exact_value
        key ^= 0x7FF8 << 48 if np.isnan(value) else int(np.float64(value + 0.0).view(np.uint64))
        for _ in range(2):
            key = ((key ^ key >> 32) * 0x9E3779B97F4A7C15 + 1) % 2**64
    return key - (key >> 63 << 64)


def extend_table(constructed, values):
    columns = [values]
    for index, operation in enumerate(constructed.operations):
        operands = values[:, constructed.operands[index][constructed.operands[index] >= 0]]
        if keys := constructed.keys[slice(*constructed.key_offsets[index : index + 2])].tolist():
            codes = {key: code for code, key in enumerate(keys)}
            columns.append([codes.get(hash_values(row), np.nan) for row in operands])
        else:
            with np.errstate(all="ignore"):
                columns.append((np.add, np.subtract, np.multiply, np.divide)[operation](*operands.T))
    return np.column_stack(columns)


def predict_probabilities(predictor, values):
    mapper, derived, lattices, baseline, constructed = predictor
    binned = bin_rows(mapper, extend_table(constructed, values))
    binned = np.vstack([binned, compute_derived_features(mapper, derived, binned)])
    raw_predictions = np.tile(baseline.astype(float), (len(values), 1))
    for index, splits in enumerate(lattices.splits):
        cell_values = lattices.quantized_values[slice(*lattices.value_offsets[index : index + 2])]
        row_values = cell_values.reshape(-1, len(baseline))[compute_cell_indices(splits, binned)]
        raw_predictions += lattices.scales[index] * row_values
    return np.exp(compute_log_probabilities(raw_predictions.T).T)
