"""The base class of SCA and VotingCA: prediction from a lattice of labelled cells."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import numpy as np

from weka_ca.automata.binning.mapping import Binning
from weka_ca.automata.binning.strategy import BINNING_STRATEGY, BinningStrategy
from weka_ca.automata.cells import find_unique_cells
from weka_ca.automata.histogram import CellHistogram
from weka_ca.automata.nearest_neighbours import sum_nearest_weights
from weka_ca.automata.probabilities import ProbabilityEstimator, enforce_argmax
from weka_ca.automata.state import (
    export_binning,
    export_labelled_cells,
    export_probability_estimator,
    restore_binning,
    restore_labelled_cells,
    restore_probability_estimator,
)
from weka_ca.estimators.parameters import THREAD_COUNT, Constraint
from weka_ca.estimators.table import TableClassifier
from weka_ca.estimators.validation import get_thread_count
from weka_ca.schema import Array

CELLS_PER_BATCH = 2048


class LatticeClassifier(TableClassifier):
    """Predicts the label of a row's cell or, if it has none, the majority of the nearest labelled cells.

    Attributes
    ----------
    binning_ : Binning
    labelled_cells_ : CellHistogram
        Each cell that has a label, with weight 1. It determines the predicted class.
    probability_estimator_ : ProbabilityEstimator
        It determines the probabilities, and breaks ties between labelled cells.
    """

    parameter_constraints: ClassVar[Mapping[str, Constraint]] = {
        "cells": BINNING_STRATEGY,
        "n_jobs": THREAD_COUNT,
    }

    cells: BinningStrategy
    random_state: Any
    n_jobs: int | None

    binning_: Binning
    labelled_cells_: CellHistogram
    probability_estimator_: ProbabilityEstimator

    @property
    def cell_counts_(self) -> Array:
        """The bin count of each attribute, which is 1 for those that the lattice does not use."""
        bin_counts = np.ones(len(self.attributes_), np.int64)
        bin_counts[self.binning_.attribute_indices] = self.binning_.bin_counts
        return bin_counts

    def predict_encoded(self, values: Array) -> Array:
        cells = self.binning_.bin_rows(values)
        if len(cells) <= 1:
            return self._predict_cells(cells)
        unique_cells, cell_indices = find_unique_cells(cells)
        batches = np.array_split(unique_cells, len(unique_cells) // CELLS_PER_BATCH + 1)
        thread_count = min(get_thread_count(self.n_jobs), len(batches))
        if thread_count == 1:
            probabilities = [self._predict_cells(batch) for batch in batches]
        else:
            with ThreadPoolExecutor(thread_count) as executor:
                probabilities = list(executor.map(self._predict_cells, batches))
        return np.concatenate(probabilities).take(cell_indices, axis=0)

    def _predict_cells(self, cells: Array) -> Array:
        max_distances, class_count = self.binning_.max_distances, len(self.classes_)
        probabilities = self.probability_estimator_.estimate_probabilities(max_distances, cells)
        votes = sum_nearest_weights(self.labelled_cells_, max_distances, cells, class_count, 1)[:, 0]
        # Votes are integers, so the probabilities only break ties.
        return enforce_argmax(probabilities, (votes + probabilities / 2).argmax(axis=1))

    def _describe_lattice(self) -> list[str]:
        binning = self.binning_
        axis_names = [self.attributes_[index].name for index in binning.attribute_indices]
        lines = [f"Bins per attribute ({len(axis_names)} of {len(self.attributes_)} attributes used):"]
        width = max(map(len, axis_names), default=0)
        for axis, name in enumerate(axis_names):
            bounds = f"from {binning.lower_bounds[axis]:g} to {binning.upper_bounds[axis]:g}"
            domain = "nominal" if binning.is_nominal[axis] else bounds
            lines.append(f"  {name:<{width}}  {binning.bin_counts[axis]:>3}  {domain}")
        lines.append("Labelled cells per class:")
        width = max(len(str(name)) for name in self.classes_)
        cell_counts = np.bincount(self.labelled_cells_.labels, minlength=len(self.classes_))
        for name, cell_count in zip(self.classes_, cell_counts, strict=True):
            lines.append(f"  {name!s:<{width}}  {cell_count:>9,}")
        return lines

    def export_state(self) -> dict[str, Array]:
        return (
            export_binning(self.binning_)
            | export_labelled_cells(self.labelled_cells_, len(self.classes_))
            | export_probability_estimator(self.probability_estimator_, len(self.classes_))
        )

    def restore_state(self, state: Mapping[str, Array]) -> None:
        self.check_parameters()
        self.binning_ = restore_binning(state, self.attributes_)
        self.labelled_cells_ = restore_labelled_cells(state, self.binning_, len(self.classes_))
        self.probability_estimator_ = restore_probability_estimator(state, self.binning_, len(self.classes_))
