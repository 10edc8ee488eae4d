"""The background: aggregates of the training rows, against which contributions are measured.

It is a mixture of up to ``N_COMPONENTS`` clusters of rows, within each of which the columns count as
independent. That keeps every column's distribution, and much of the dependence between the columns.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from weka_ca.estimators.state import nest_state, validate_array
from weka_ca.heatboost.binning import MAX_BINS, MAX_THRESHOLD, bin_rows
from weka_ca.heatboost.clustering import N_COMPONENTS, cluster_rows
from weka_ca.heatboost.constructed_attributes import NO_OPERAND, extend_table
from weka_ca.heatboost.derived_features import compute_derived_features
from weka_ca.heatboost.jit import compile_inline, compile_kernel
from weka_ca.heatboost.levels import Levels, find_levels, get_group
from weka_ca.heatboost.predictor import Predictor
from weka_ca.heatboost.simd import broadcast, compute_maximum, compute_sqrt, load_vector, store_vector
from weka_ca.heatboost.table_access import Table, get_block_length, read_rows
from weka_ca.schema import Array

N_QUANTILES = 47
"""A prime, because ``operand_effects`` builds an orthogonal array from it."""
MISSING_QUANTILE = MAX_THRESHOLD

_KEY_PREFIX = "background"
# A table of over _MIN_SAMPLE_ROWS rows is summarized by a sample of an eighth of them, within these limits.
_MIN_SAMPLE_ROWS, _MAX_SAMPLE_ROWS = 2048, 8192
_MIN_MOMENT_ROWS = 16
_MAX_QUANTILE_ROWS = 8 * N_QUANTILES
_MAX_ABS_QUANTILE = 1e300
_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Background:
    """The weights are fractions of the total training weight. ``levels`` defines levels and groups."""

    component_weights: Array
    """Float32, shape (N_COMPONENTS,)."""
    level_weights: Array
    """Float32, shape (n_levels,)."""
    group_weights: Array
    """Float32, shape (n_groups, N_COMPONENTS)."""
    derived_moments: Array
    """Float32, shape (n_derived_features, 2, N_COMPONENTS): the mean and standard deviation of the bin."""
    quantiles: Array
    """Float64, shape (n_attributes, N_QUANTILES), for the rows of ``list_quantile_attributes``."""


def fit_background(predictor: Predictor, table: Table, weights: Array) -> Background:
    """Summarize the training ``table`` for the final ``predictor``. ``weights`` has its row order."""
    quantiles = _compute_quantiles(predictor, table, weights)
    rows, sample_size = None, min(max(len(weights) // 8, _MIN_SAMPLE_ROWS), _MAX_SAMPLE_ROWS)
    if len(weights) > sample_size:
        rows, weights = _sample_rows(weights, sample_size), np.ones(sample_size)
    weights = weights / weights.sum()
    levels = find_levels(predictor.bin_mapper)
    binned, groups, level_weights = _count_levels(predictor, levels, table, rows, weights)
    components = cluster_rows(predictor, binned, weights)
    group_weights = np.zeros((levels.group_offsets[-1], N_COMPONENTS))
    _sum_group_weights(levels.group_offsets, groups, components, weights, group_weights)
    return Background(
        np.bincount(components, weights, N_COMPONENTS).astype(np.float32),
        level_weights.astype(np.float32),
        group_weights.astype(np.float32),
        _compute_derived_moments(predictor, binned, components, weights),
        quantiles,
    )


def list_quantile_attributes(predictor: Predictor, n_attributes: int) -> Array:
    """Return the attributes that ``predictor`` reads, or none if it has no constructed attribute."""
    operands = predictor.constructed.operands
    if len(operands) == 0:
        return np.empty(0, np.int64)
    columns = predictor.bin_mapper.columns
    return np.union1d(columns[columns < n_attributes], operands[operands != NO_OPERAND])


@compile_inline
def encode_quantile(value: float) -> float:
    """Map an attribute's value to a finite one, which a model file can store. Missing values sort last."""
    return MISSING_QUANTILE if np.isnan(value) else min(max(value, -_MAX_ABS_QUANTILE), _MAX_ABS_QUANTILE)


def _sample_rows(weights: Array, sample_size: int) -> Array:
    """Draw one row from each of ``sample_size`` strata of equal weight."""
    strata, cumulative_weights = np.arange(sample_size), np.cumsum(weights)
    # A constant position within the strata would miss one class of a table whose classes alternate.
    positions = (strata + (0.5 + strata * _GOLDEN_RATIO) % 1) * (cumulative_weights[-1] / sample_size)
    return np.asarray(np.searchsorted(cumulative_weights[:-1], positions))


def _count_levels(
    predictor: Predictor, levels: Levels, table: Table, rows: Array | None, weights: Array
) -> tuple[Array, Array, Array]:
    """Return the base features of ``rows``, or of all rows, each column's groups, and the level weights."""
    mapper, n_rows, block_length = predictor.bin_mapper, len(weights), get_block_length(table)
    level_weights, binned_blocks = np.zeros(levels.level_offsets[-1]), []
    groups = np.empty((len(levels.columns), n_rows), np.uint8)
    for start in range(0, n_rows, block_length):
        block = slice(start, min(start + block_length, n_rows))
        values = extend_table(predictor.constructed, read_rows(table, block if rows is None else rows[block]))
        binned = np.empty((len(mapper.columns), len(values)), np.uint8)
        bin_rows(mapper, values, np.arange(len(values)), binned, 0, len(values))
        values = values.view()
        values.flags.writeable = False  # Otherwise numba compiles both a writable and a read-only version.
        _add_level_weights(
            *levels[:3], mapper.category_offsets, values, binned, weights, start, groups, level_weights
        )
        binned_blocks.append(binned)
    return np.concatenate(binned_blocks, axis=1), groups, level_weights


@compile_kernel
def _add_level_weights(
    columns: Array,
    finest_features: Array,
    level_offsets: Array,
    category_offsets: Array,
    values: Array,
    binned: Array,
    weights: Array,
    first_row: int,
    groups: Array,
    level_weights: Array,
) -> None:
    for index, feature in enumerate(finest_features):
        column_weights = level_weights[level_offsets[index] : level_offsets[index + 1]]
        is_nominal = category_offsets[feature + 1] > category_offsets[feature]
        missing_level = len(column_weights) - 1
        for row in range(len(values)):
            value = values[row, columns[index]]
            if is_nominal:
                level = int(value) if 0 <= value < missing_level else missing_level
            else:
                level = missing_level if np.isnan(value) else np.int64(binned[feature, row])  # type: ignore[assignment]
            column_weights[level] += weights[first_row + row]
            groups[index, first_row + row] = get_group(level, len(column_weights))


@compile_kernel
def _sum_group_weights(
    group_offsets: Array, groups: Array, components: Array, weights: Array, group_weights: Array
) -> None:
    for index in range(len(groups)):
        column_weights = group_weights[group_offsets[index] :]
        for row in range(len(weights)):
            column_weights[groups[index, row], components[row]] += weights[row]


def _compute_derived_moments(predictor: Predictor, binned: Array, components: Array, weights: Array) -> Array:
    """Estimate the moments on evenly spaced rows of each component, which is a SIMD lane."""
    derived, n_steps = predictor.derived_features, max(len(weights) // 64, _MIN_MOMENT_ROWS)
    sample = np.zeros((len(binned) + len(derived.term_counts), n_steps * N_COMPONENTS), np.uint8)
    rows, sample_weights = np.zeros(sample.shape[1], np.uint32), np.zeros(sample.shape[1], np.float32)
    order = components.argsort(kind="stable")
    _sample_components(binned, derived.inputs, weights, components, order, rows, sample, sample_weights)
    compute_derived_features(predictor.bin_mapper, derived, sample, 0, len(rows))
    moments = np.empty((len(derived.term_counts), 2, N_COMPONENTS), np.float32)
    _fill_moments(sample[len(binned) :], sample_weights, moments)
    return moments


@compile_kernel
def _sample_components(
    binned: Array,
    features: Array,
    weights: Array,
    components: Array,
    order: Array,
    rows: Array,
    sample: Array,
    sample_weights: Array,
) -> None:
    """Interleave the components' rows of ``features``. ``order`` sorts the rows by component."""
    first = last = 0
    for component in range(N_COMPONENTS):
        while last < len(order) and components[order[last]] == component:
            last += 1
        n_steps = min(last - first, len(rows) // N_COMPONENTS)
        for step in range(n_steps):
            row = order[first + int((step + 0.5) * (last - first) / n_steps)]
            rows[step * N_COMPONENTS + component], sample_weights[step * N_COMPONENTS + component] = (
                row,
                weights[row],
            )
        first = last
    for feature in features:
        source, target = binned[feature], sample[feature]
        for index in range(len(rows)):
            target[index] = source[rows[index]]


@compile_kernel
def _fill_moments(sample: Array, weights: Array, moments: Array) -> None:
    totals = broadcast(1e-30)
    for start in range(0, len(weights), N_COMPONENTS):
        totals += load_vector(weights, start)
    for feature in range(len(sample)):
        # Deviations from the first row avoid cancellation in the variance.
        origins, sums, square_sums = load_vector(sample, feature, 0), broadcast(0), broadcast(0)
        for start in range(N_COMPONENTS, len(weights), N_COMPONENTS):
            deviations = load_vector(sample, feature, start) - origins
            weighted = deviations * load_vector(weights, start)
            sums, square_sums = sums + weighted, square_sums + weighted * deviations
        means = sums / totals
        store_vector(compute_maximum(origins + means, 0), moments, feature, 0, 0)
        store_vector(
            compute_sqrt(compute_maximum(square_sums / totals - means * means, 0)), moments, feature, 1, 0
        )


def _compute_quantiles(predictor: Predictor, table: Table, weights: Array) -> Array:
    attributes = list_quantile_attributes(predictor, table.shape[1])
    if len(attributes) == 0:
        return np.empty((0, N_QUANTILES))
    rows, block_length = _sample_rows(weights, _MAX_QUANTILE_ROWS), get_block_length(table)
    blocks = [
        read_rows(table, rows[start : start + block_length])[:, attributes].T
        for start in range(0, len(rows), block_length)
    ]
    step = _MAX_QUANTILE_ROWS // N_QUANTILES
    quantiles = np.ascontiguousarray(np.sort(np.concatenate(blocks, axis=1))[:, step // 2 :: step])
    _encode_quantiles(quantiles.ravel())
    return quantiles


@compile_kernel
def _encode_quantiles(values: Array) -> None:
    for index in range(len(values)):
        values[index] = encode_quantile(values[index])


def export_background(background: Background | None) -> dict[str, Array]:
    """Return the arrays for a model file, without the empty ones."""
    arrays = {} if background is None else vars(background)
    return nest_state(_KEY_PREFIX, {name: array for name, array in arrays.items() if array.size})


def restore_background(
    state: Mapping[str, Array], predictor: Predictor, n_attributes: int
) -> Background | None:
    """Invert ``export_background``. Returns None for a model of version 0.1.0, which has no background."""
    if not any(key.startswith(f"{_KEY_PREFIX}.") for key in state):
        return None

    def read_array(name: str, dtype: type, shape: tuple[int, ...], minimum: float, maximum: float) -> Array:
        if 0 in shape:
            return np.empty(shape, dtype)
        return validate_array(state, f"{_KEY_PREFIX}.{name}", dtype, shape, minimum, maximum)

    levels, n_derived_features = (
        find_levels(predictor.bin_mapper),
        len(predictor.derived_features.term_counts),
    )
    quantile_shape = (len(list_quantile_attributes(predictor, n_attributes)), N_QUANTILES)
    component_weights = read_array("component_weights", np.float32, (N_COMPONENTS,), 0, 1)
    if abs(component_weights.sum() - 1) > 1e-4:
        raise ValueError(f"{_KEY_PREFIX}.component_weights must sum to 1, not {component_weights.sum()}")
    return Background(
        component_weights,
        read_array("level_weights", np.float32, (levels.level_offsets[-1],), 0, 1),
        read_array("group_weights", np.float32, (levels.group_offsets[-1], N_COMPONENTS), 0, 1),
        read_array("derived_moments", np.float32, (n_derived_features, 2, N_COMPONENTS), 0, MAX_BINS),
        read_array("quantiles", np.float64, quantile_shape, -_MAX_ABS_QUANTILE, MISSING_QUANTILE),
    )
