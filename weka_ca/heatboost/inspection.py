"""Inspection of a fitted ensemble: gain-based feature importances, and the text of ``describe``."""

from collections.abc import Sequence

import numpy as np

from weka_ca.heatboost.binning import MAX_THRESHOLD, BinMapper
from weka_ca.heatboost.constructed_attributes import NO_OPERAND, Operation
from weka_ca.heatboost.ensemble import Ensemble
from weka_ca.heatboost.lattice import FEATURE, SPAN, THRESHOLD
from weka_ca.schema import Array, Attribute

_TITLE = "HeatBoost: gradient boosting over lattices, smoothed by diffusion"
_MAX_LISTED_ATTRIBUTES = 15
_MAX_LISTED_CATEGORIES = 4


def compute_importances(ensemble: Ensemble, n_attributes: int) -> Array:
    """Return each attribute's fraction of the split importances (see ``splitting``), or zeros if all are 0.

    A derived feature's gain is divided among its terms in proportion to their squared coefficients, and a
    constructed attribute's equally among its operands.
    """
    columns, derived = ensemble.predictor.bin_mapper.columns, ensemble.predictor.derived_features
    operands = ensemble.predictor.constructed.operands
    base_gains, derived_gains = _sum_gains_by_feature(ensemble)
    squares = derived.coefficients.astype(np.float64) ** 2
    term_gains = squares * (derived_gains / (squares.sum(axis=1) + 1e-300))[:, np.newaxis]
    term_columns = columns[derived.inputs[derived.term_inputs.ravel()]]
    gains = np.bincount(
        np.concatenate([columns, term_columns]),
        np.concatenate([base_gains, term_gains.ravel()]),
        n_attributes + len(operands),
    )
    for gain, operand_columns in zip(gains[n_attributes:], _list_operands(ensemble), strict=True):
        gains[operand_columns] += gain / len(operand_columns)
    gains = gains[:n_attributes]
    importances: Array = gains / (gains.sum() or 1.0)
    return importances


def describe_ensemble(ensemble: Ensemble, attributes: Sequence[Attribute]) -> str:
    if len(ensemble.predictor.lattices.splits) == 0:
        lines = ["No lattices: the training data have one class, or only constant attributes."]
    else:
        lines = _format_summary(ensemble, len(attributes)) + _format_constructed_attributes(
            ensemble, attributes
        )
        lines += ["", *_format_importances(ensemble, attributes)]
    return "\n".join([_TITLE, "", *lines])


def _sum_gains_by_feature(ensemble: Ensemble) -> tuple[Array, Array]:
    """Return the total split gain of each base feature, and of each derived feature."""
    mapper, derived, lattices, *_ = ensemble.predictor
    n_base_features = len(mapper.columns)
    n_features = n_base_features + len(derived.term_counts)
    gains = np.bincount(lattices.splits[..., FEATURE].ravel(), ensemble.split_importances.ravel(), n_features)
    return gains[:n_base_features], gains[n_base_features:]


def _format_summary(ensemble: Ensemble, n_attributes: int) -> list[str]:
    mapper, derived, lattices, baseline, *_ = ensemble.predictor
    n_lattices, n_boosters = len(lattices.splits), ensemble.n_boosters
    n_cells = lattices.value_offsets[-1] / len(baseline)
    base_gains, derived_gains = _sum_gains_by_feature(ensemble)
    total_gain = base_gains.sum() + derived_gains.sum() or 1.0
    constructed_gain = base_gains[mapper.columns >= n_attributes].sum()
    distance_gain = derived_gains[derived.is_distance == 1].sum()
    projection_gain = derived_gains[derived.is_distance == 0].sum()
    return [
        f"Lattices: {n_lattices:,}, from {n_boosters} boosters and any smooth components",
        f"Mean cells per lattice: {n_cells / n_lattices:,.0f}",
        f"Split gain: {(base_gains.sum() - constructed_gain) / total_gain:.0%} from single attributes,"
        f" {constructed_gain / total_gain:.0%} from constructed attributes,"
        f" {projection_gain / total_gain:.0%} from linear projections,"
        f" {distance_gain / total_gain:.0%} from distances",
    ]


def _list_operands(ensemble: Ensemble) -> list[list[int]]:
    return [columns[columns != NO_OPERAND].tolist() for columns in ensemble.predictor.constructed.operands]


def _format_constructed_attributes(ensemble: Ensemble, attributes: Sequence[Attribute]) -> list[str]:
    lines = []
    for operation, columns in zip(
        ensemble.predictor.constructed.operations, _list_operands(ensemble), strict=True
    ):
        names = [attributes[column].name for column in columns]
        is_cross = operation == Operation.CROSS
        lines.append(
            f"  cross({', '.join(names)})" if is_cross else f"  {names[0]} {'+-*/'[operation]} {names[1]}"
        )
    return ["", "Constructed attributes:", *lines] if lines else []


def _format_importances(ensemble: Ensemble, attributes: Sequence[Attribute]) -> list[str]:
    importances, best_splits = compute_importances(ensemble, len(attributes)), _find_best_splits(ensemble)
    n_listed = min(int(np.count_nonzero(importances)), _MAX_LISTED_ATTRIBUTES)
    columns = np.argsort(-importances, kind="stable")[:n_listed]
    width = max((len(attributes[column].name) for column in columns), default=0)
    lines = [f"Importance and highest-gain split ({n_listed} of {len(attributes)} attributes):"]
    for column in columns:
        attribute = attributes[column]
        if column in best_splits:
            condition = _format_split(ensemble.predictor.bin_mapper, *best_splits[column], attribute)
        else:
            condition = "in derived features or smooth components"
        lines.append(f"  {attribute.name:<{width}}  {importances[column]:6.1%}  {condition}")
    return lines


def _find_best_splits(ensemble: Ensemble) -> dict[int, tuple[int, int]]:
    """Map each column that has a binary split to the base feature and threshold of the highest total gain."""
    mapper, splits = ensemble.predictor.bin_mapper, ensemble.predictor.lattices.splits
    is_eligible = (splits[..., FEATURE] < len(mapper.columns)) & (splits[..., SPAN] == 1)
    # Thresholds are random, so the gain of a single split depends mostly on how early it was drawn.
    pairs, indices = np.unique(splits[is_eligible][:, [FEATURE, THRESHOLD]], axis=0, return_inverse=True)
    gains = np.bincount(indices, ensemble.split_importances[is_eligible])
    return {
        int(mapper.columns[feature]): (feature, threshold)
        for feature, threshold in pairs[np.argsort(gains, kind="stable")].tolist()
    }


def _format_split(mapper: BinMapper, feature: int, threshold_bin: int, attribute: Attribute) -> str:
    """Format a split as a condition on its attribute. A nominal split lists its smaller side."""
    if attribute.values is None:
        threshold = mapper.bin_thresholds[mapper.bin_offsets[feature] + threshold_bin]
        return "is missing" if threshold == MAX_THRESHOLD else f"> {threshold:g}"
    start, stop = mapper.category_offsets[feature : feature + 2]
    is_above = mapper.category_bins[start:stop] > threshold_bin
    codes = min(np.flatnonzero(is_above), np.flatnonzero(~is_above), key=len)
    if len(codes) == 0:
        return "is missing"
    names = ", ".join(attribute.values[code] for code in codes[:_MAX_LISTED_CATEGORIES])
    n_omitted = len(codes) - _MAX_LISTED_CATEGORIES
    return f"is {names} or {n_omitted:,} more" if n_omitted > 0 else f"is {names}"
