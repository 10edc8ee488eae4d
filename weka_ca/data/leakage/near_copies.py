"""Finding tight clusters of rows, such as the visits of a subject whose identifier is not in the table.

In data with m dimensions, the distance to the second neighbour exceeds r times that to the first with
probability r^-m. So such a jump in most rows' distances is not natural.
"""

import numpy as np

from weka_ca.data.leakage.chance import is_excess
from weka_ca.data.leakage.patterns import find_components, hash_rows
from weka_ca.data.leakage.references import is_reference
from weka_ca.data.task import Task
from weka_ca.estimators.groups import encode_keys
from weka_ca.schema import Array

MIN_CLUSTERS, MIN_CLUSTERS_PER_CLASS = 20, 5
"""A few well-separated clusters are the classes themselves."""
MAX_ROWS = 100_000
MIN_ATTRIBUTES, MAX_ATTRIBUTES = 3, 16
CONTINUOUS_CARDINALITY = 200
"""Or a fifth of the rows. Standard sizes and other values on a grid form clusters naturally."""
MAX_CLUSTER_SIZE = 50
MIN_DISTANCE_JUMP = 2.0
PROBE_COUNT, MAX_FAILED_PROBES = 48, 16
MIN_COMPLETE_FRACTION = 0.5
CALIBRATION_ROW_COUNT, CALIBRATION_QUANTILE = 500, 0.01


def find_near_copies(task: Task) -> Array | None:
    """Return each row's cluster index, or None unless most rows lie in small, isolated clusters."""
    if (points := _scale_measurements(task)) is None:
        return None
    _, first_rows, codes = np.unique(hash_rows(points), return_index=True, return_inverse=True)
    points = points[first_rows]
    if (radius := _estimate_cluster_radius(_select_complete_rows(points))) is None:
        return None
    # The nearest few connect a cluster, and bound the memory where many points lie within the radius.
    sources, targets = _find_neighbours(points, points, 8, radius)
    clusters = encode_keys(find_components(sources, targets, len(points))[codes])
    sizes = np.bincount(clusters)
    has_enough = len(sizes) >= max(MIN_CLUSTERS, MIN_CLUSTERS_PER_CLASS * len(task.classes))
    return clusters if has_enough and sizes.max() <= len(task) / 5 else None


def find_near_test_rows(task: Task, training_row_count: int) -> Array:
    """Return, for each row from ``training_row_count`` on, whether it is a near-copy of an earlier row."""
    is_near = np.zeros(len(task) - training_row_count, np.bool_)
    if (points := _scale_measurements(task)) is None:
        return is_near
    hashes, training = hash_rows(points), points[:training_row_count]
    training_hashes, first_rows = np.unique(hashes[:training_row_count], return_index=True)
    if len(complete := _select_complete_rows(training[first_rows])) < 2 * MIN_CLUSTERS:
        return is_near
    radius = _estimate_cluster_radius(complete) or _estimate_min_spacing(complete) / 2
    # Equal measurements, such as all zeros, are left to the comparison of whole patterns.
    rows = np.flatnonzero(~np.isin(hashes[training_row_count:], training_hashes))
    queries = points[training_row_count:][rows]
    sample = _select_complete_rows(queries[:: len(rows) // CALIBRATION_ROW_COUNT + 1])
    if is_excess(len(_find_neighbours(complete, sample, 1, radius)[0]), CALIBRATION_QUANTILE * len(sample)):
        is_near[rows[_find_neighbours(training, queries, 1, radius)[0]]] = True
    return is_near


def _scale_measurements(task: Task) -> Array | None:
    """Return continuous attributes that most rows have, each divided by its mean absolute deviation."""
    if not 2 * MIN_CLUSTERS <= len(task) <= MAX_ROWS:
        return None
    indices = [index for index, attribute in enumerate(task.attributes) if not attribute.is_nominal]
    columns, references, is_complete = list[Array](), list[Array](), np.ones(len(task), np.bool_)
    for index in indices[:: len(indices) // (2 * MAX_ATTRIBUTES) + 1]:
        values = task.values[:, index]
        is_present = np.isfinite(values)
        is_continuous = len(np.unique(values)) >= min(CONTINUOUS_CARDINALITY, len(task) / 5)
        if is_continuous and (is_complete & is_present).mean() >= MIN_COMPLETE_FRACTION:
            is_complete &= is_present
            scaled = values / np.abs(values[is_present]).max()  # Prevents overflow.
            scaled /= np.abs(scaled[is_present] - scaled[is_present].mean()).mean()
            (references if is_reference(values) else columns).append(scaled)
        if len(columns) == MAX_ATTRIBUTES:
            break
    if len(columns) < MIN_ATTRIBUTES:
        columns = (columns + references)[:MAX_ATTRIBUTES]
    return np.column_stack(columns) if len(columns) >= MIN_ATTRIBUTES else None


def _select_complete_rows(points: Array) -> Array:
    return np.asarray(points[np.isfinite(points).all(axis=1)])


def _find_neighbours(points: Array, queries: Array, max_count: int, radius: float) -> tuple[Array, Array]:
    """Return the indices of pairs of a query and a point within ``radius``, in the query's present values."""
    from scipy.spatial import KDTree

    pairs, is_present = [np.empty((2, 0), np.intp)], np.isfinite(points)
    masks, mask_codes = np.unique(np.isfinite(queries), axis=0, return_inverse=True)
    for code, mask in enumerate(masks):
        rows, candidates = np.flatnonzero(mask_codes == code), np.flatnonzero(is_present[:, mask].all(axis=1))
        if mask.sum() < MIN_ATTRIBUTES - 1:
            continue
        # In fewer dimensions, other clusters come within the radius too.
        count = max_count if mask.all() else min(max_count, 3)
        _, neighbours = KDTree(points[np.ix_(candidates, mask)]).query(
            queries[np.ix_(rows, mask)], k=range(1, count + 1), distance_upper_bound=radius
        )
        sources, ranks = np.nonzero(neighbours < len(candidates))
        pairs.append(np.stack([rows[sources], candidates[neighbours[sources, ranks]]]))
    query_indices, point_indices = np.concatenate(pairs, axis=1)
    return query_indices, point_indices


def _estimate_min_spacing(points: Array) -> float:
    """Return a low quantile of the distance from a distinct point to its nearest neighbour."""
    from scipy.spatial import KDTree

    distances, _ = KDTree(points).query(points[:CALIBRATION_ROW_COUNT], k=[2])
    return float(np.quantile(distances, CALIBRATION_QUANTILE))


def _estimate_cluster_radius(points: Array) -> float | None:
    """Return the typical distance at which a row's sorted distances jump, or None if too few do."""
    if len(points) < 2 * MIN_CLUSTERS:
        return None
    radii, last_index = [], min(MAX_CLUSTER_SIZE, len(points) // 10)
    # The points are in the order of their hashes, so the first are a pseudo-random sample.
    for probe_count, probe in enumerate(points[:PROBE_COUNT], 1):
        squares = np.partition(((points - probe) ** 2).sum(axis=1), last_index)[: last_index + 1]
        distances = np.sqrt(np.sort(squares)[1:])
        if len(jumps := np.flatnonzero(distances[1:] >= MIN_DISTANCE_JUMP * distances[:-1])):
            radii.append(np.sqrt(distances[jumps[-1]] * distances[jumps[-1] + 1]))
        elif probe_count - len(radii) > MAX_FAILED_PROBES:
            return None
    return float(np.median(radii))
