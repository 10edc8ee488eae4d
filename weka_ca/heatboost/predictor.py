"""The predictor: the arrays that map a table to raw predictions. It is independent of the loss.

``values`` is a table in the encoding of ``weka_ca.schema``.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.binning import BinMapper, bin_rows, take_features
from weka_ca.heatboost.constructed_attributes import (
    NO_CONSTRUCTED_ATTRIBUTES,
    ConstructedAttributes,
    extend_table,
)
from weka_ca.heatboost.derived_features import DerivedFeatures, compute_derived_features
from weka_ca.heatboost.lattice import FEATURE, Lattices
from weka_ca.heatboost.lattice_sums import sum_cell_values
from weka_ca.heatboost.simd import pad_length
from weka_ca.heatboost.table_access import Table, get_block_length, read_rows
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.schema import Array


class Predictor(NamedTuple):
    bin_mapper: BinMapper
    derived_features: DerivedFeatures
    lattices: Lattices
    """The lattices of all boosters. ``quantized_values`` ends with ``WIDTH`` entries of padding."""
    baseline: Array
    """Float32, shape (n_outputs,): the raw prediction before any lattice."""
    constructed: ConstructedAttributes = NO_CONSTRUCTED_ATTRIBUTES


def predict_batches(
    predictor: Predictor, table: Table, thread_pool: ThreadPool, consumer: Callable[[slice, Array], None]
) -> None:
    """Call ``consumer(rows, raw_predictions)`` for disjoint batches of ``table``, on the pool's threads."""
    batch_length = get_block_length(table)

    def predict_range(start: int, stop: int) -> None:
        for batch_start in range(start, stop, batch_length):
            rows = slice(batch_start, min(batch_start + batch_length, stop))
            consumer(rows, compute_raw_predictions(predictor, read_rows(table, rows)))

    thread_pool.map_row_ranges(predict_range, table.shape[0])


def compute_features(predictor: Predictor, values: Array) -> Array:
    """Return the bins of the base and derived features: uint8, shape (n_features, n_padded_rows)."""
    mapper, derived, n_rows = predictor.bin_mapper, predictor.derived_features, len(values)
    binned = np.zeros((len(mapper.columns) + len(derived.term_counts), pad_length(n_rows)), np.uint8)
    bin_rows(mapper, extend_table(predictor.constructed, values), np.arange(n_rows), binned, 0, n_rows)
    compute_derived_features(mapper, derived, binned, 0, binned.shape[1])
    return binned


def compute_raw_predictions(predictor: Predictor, values: Array) -> Array:
    """Return the float32 raw predictions of the dense ``values``, of shape (n_rows, n_outputs)."""
    sums = sum_cell_values(
        predictor.lattices, len(predictor.baseline), compute_features(predictor, values), len(values)
    )
    raw_predictions: Array = sums + predictor.baseline
    return raw_predictions


def drop_unused_features(predictor: Predictor) -> Predictor:
    """Return an equivalent predictor with only the features that it reads, and those of a column adjacent."""
    mapper, derived, lattices = predictor.bin_mapper, predictor.derived_features, predictor.lattices
    n_base_features, splits = len(mapper.columns), lattices.splits.copy()
    is_used = np.zeros(n_base_features + len(derived.term_counts), bool)
    is_used[splits[..., FEATURE]] = is_used[derived.inputs] = True
    base_features, derived_features = (
        np.flatnonzero(is_used[:n_base_features]),
        np.flatnonzero(is_used[n_base_features:]),
    )
    base_features = base_features[np.argsort(mapper.columns[base_features], kind="stable")]
    new_indices = np.zeros(len(is_used), np.int64)
    new_indices[np.append(base_features, n_base_features + derived_features)] = np.arange(is_used.sum())
    splits[..., FEATURE] = new_indices[splits[..., FEATURE]]
    return predictor._replace(
        bin_mapper=take_features(mapper, base_features),
        derived_features=DerivedFeatures(
            new_indices[derived.inputs], *(array[derived_features] for array in derived[1:])
        ),
        lattices=lattices._replace(splits=splits),
    )
