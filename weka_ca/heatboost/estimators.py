"""HeatBoost's scikit-learn interface."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from weka_ca.errors import InputError
from weka_ca.estimators.class_weights import CLASS_WEIGHT, compute_class_factors
from weka_ca.estimators.groups import encode_groups
from weka_ca.estimators.monotonic import MONOTONIC_CST, describe_constraints, resolve_constraints
from weka_ca.estimators.parameters import Constraint, require_choice, require_integer, require_real
from weka_ca.estimators.rows import LabelledRows, build_validation_rows
from weka_ca.estimators.state import validate_indices
from weka_ca.estimators.table import TableClassifier
from weka_ca.estimators.validation import get_thread_count, make_rng
from weka_ca.heatboost.class_contributions import expand_to_classes
from weka_ca.heatboost.column_selection import ColumnSelection, select_columns
from weka_ca.heatboost.ensemble import fit_ensemble
from weka_ca.heatboost.explainer import compute_contributions
from weka_ca.heatboost.hyperparameters import UserParameters
from weka_ca.heatboost.inspection import compute_importances, describe_ensemble
from weka_ca.heatboost.loss import LogLoss
from weka_ca.heatboost.predictor import predict_batches
from weka_ca.heatboost.preparation import WeightedRows
from weka_ca.heatboost.state import export_ensemble, restore_ensemble
from weka_ca.heatboost.table_access import Table
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.schema import Array, Attribute

_MAX_CLASSES = 2000
# Below this product of rows and classes, threads cost more time than they save.
_MIN_PARALLEL_FIT_SIZE = 4000


class HeatBoostClassifier(TableClassifier):
    """Histogram gradient boosting over lattices, smoothed by diffusion.

    Each iteration fits a lattice, which is an oblivious tree, to the gradients of the log-loss. The gradient
    and hessian sums of neighbouring cells are smoothed by diffusion before the Newton step. The model is the
    mean of several boosters, each of which holds out different rows, or whole ``groups``, for early stopping.
    Those rows also weight an additive model and small neural networks, which are stored as lattices too.

    Parameters
    ----------
    preset : "default" or "best", default="default"
        ``"best"`` mixes boosters of several depths and learning rates, in about ten times the time.
    max_rounds : int, default=0
        The maximum number of iterations per booster, up to 10,000. 0 derives it from the number of rows.
    cuts : int, default=0
        The depth of a lattice, up to 12, which limits it to ``2 ** cuts`` cells. 0 derives it from the
        numbers of rows and classes.
    learning_rate : float, default=0.15
        The initial shrinkage of the cell values, from 0.001 to 0.5. It rises towards 4.5 times this value.
    diffusion : float, default=0.4
        The initial fraction of the difference between two neighbouring cells' sums that they exchange, from
        0 to 0.5; two thirds of it where a feature has several splits. It falls towards a tenth of this value.
    class_weight : "balanced", dict or None, default=None
        Factors on the row weights, by class label. ``"balanced"`` gives all classes the same total weight.
    monotonic_cst : array-like of shape (n_attributes,), dict or None, default=None
        For two classes: 1 if the probability of ``classes_[1]`` must not fall as a numeric attribute rises,
        -1 if it must not rise, and 0 for no constraint. A dict has attribute names as keys.
    random_state : int, RandomState or None, default=None
    n_jobs : int or None, default=None
        The number of threads; None is 1, and -1 is all cores. The model does not depend on it.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_attributes,)
        Each attribute's fraction of the total split gain, where a split's gain is averaged over the leaves
        that it divides. The additive model and the networks count by the variance of their terms.
    n_lattices_ : int
        The number of lattices, over all boosters and other components.

    Notes
    -----
    From 2,000 rows, some iterations fit a univariate lattice, with one cell per bin of one feature. It has a
    learning rate of 0.5 and no diffusion, whatever ``cuts``, ``learning_rate`` and ``diffusion`` are.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> HeatBoostClassifier(random_state=1).fit(X, y).predict(X[[0, 60, 120]]).tolist()
    [0, 1, 2]
    """

    parameter_constraints: ClassVar[Mapping[str, Constraint]] = {
        **TableClassifier.parameter_constraints,
        "preset": require_choice("default", "best"),
        "max_rounds": require_integer(0, 10_000),
        "cuts": require_integer(0, 12),
        "learning_rate": require_real(0.001, 0.5),
        "diffusion": require_real(0, 0.5),
        "class_weight": CLASS_WEIGHT,
        "monotonic_cst": MONOTONIC_CST,
    }

    _accepts_sparse = True
    _selection: ColumnSelection | None = None
    """The columns that the ensemble reads, or None for all."""

    def __init__(
        self,
        *,
        preset: str = "default",
        max_rounds: int = 0,
        cuts: int = 0,
        learning_rate: float = 0.15,
        diffusion: float = 0.4,
        class_weight: str | Mapping[Any, float] | None = None,
        monotonic_cst: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.preset = preset
        self.max_rounds = max_rounds
        self.cuts = cuts
        self.learning_rate = learning_rate
        self.diffusion = diffusion
        self.class_weight = class_weight
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        importances = compute_importances(self._ensemble, len(self._selected_attributes))
        return importances if self._selection is None else self._selection.expand_values(importances)

    @property
    def n_lattices_(self) -> int:
        check_is_fitted(self)
        return len(self._ensemble.predictor.lattices.splits)

    @property
    def _loss(self) -> LogLoss:
        return LogLoss(len(self._observed_classes))

    @property
    def _selected_attributes(self) -> tuple[Attribute, ...]:
        return self.attributes_ if self._selection is None else self._selection.select_items(self.attributes_)

    def _select_values(self, values: Table) -> Table:
        return values if self._selection is None else self._selection.select_values(values)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Fit to a table of pandas, pyarrow or Polars, an array or a sparse matrix. NaN is a missing value.

        Rows with the same value in ``groups``, such as a patient, are held out together for validation.
        ``X_val``, ``y_val`` and ``sample_weight_val`` are a validation set, which decides the early stopping
        and the calibration, and is never trained on.
        """
        with self._guard_fit():
            rows = self._encode_training_rows(X, y, sample_weight)
            self._fit_rows(rows, groups, self._encode_validation_rows(X_val, y_val, sample_weight_val))
        return self

    def _encode_validation_rows(self, X_val: Any, y_val: Any, weights: Any) -> LabelledRows | None:
        if X_val is None and y_val is None and weights is None:
            return None
        if X_val is None or y_val is None:
            missing_name = "X_val" if X_val is None else "y_val"
            raise InputError(f"a validation set needs both X_val and y_val, but {missing_name} is None")
        try:
            values = self._encode_rows(X_val)
        except ValueError as error:
            raise InputError(f"X_val is invalid: {error}") from error
        return build_validation_rows(values, y_val, weights, self.classes_)

    def _fit_rows(self, rows: LabelledRows, groups: Any, validation: LabelledRows | None = None) -> None:
        if self.class_weight is not None:
            factors = compute_class_factors(self.class_weight, self.classes_, rows.labels, rows.weights)
            rows = rows._replace(weights=rows.weights * factors[rows.labels])
            if not rows.weights.any():
                raise InputError("class_weight must not be zero for all training rows")
            if validation is not None:
                validation = validation._replace(weights=validation.weights * factors[validation.labels])
        self._fit(*rows.drop_zero_weights(), encode_groups(groups, rows.weights > 0), validation)

    def _fit(
        self,
        values: Table,
        labels: Array,
        weights: Array,
        groups: Array | None,
        validation: LabelledRows | None = None,
    ) -> None:
        # The loss covers only the classes that occur. The other entries of classes_ get probability 0.
        is_observed = np.bincount(labels, minlength=len(self.classes_)) > 0
        self._observed_classes = np.flatnonzero(is_observed)
        n_classes = len(self._observed_classes)
        if n_classes > _MAX_CLASSES:
            raise InputError(f"HeatBoost supports at most {_MAX_CLASSES:,} classes, but y has {n_classes:,}")
        class_targets = (np.cumsum(is_observed) - 1).astype(np.uint16)
        constraints = resolve_constraints(self.monotonic_cst, self.attributes_, len(self.classes_))
        self._selection = select_columns(values, labels)
        if constraints is not None and self._selection is not None:
            constraints = constraints[self._selection.columns]
        values = self._select_values(values)
        validation_rows = None
        if validation is not None:
            validation = validation._replace(weights=validation.weights * is_observed[validation.labels])
            if not validation.weights.any():
                raise InputError("y_val has only classes whose training rows have a weight of 0")
            validation = validation.drop_zero_weights()
            validation_rows = WeightedRows(
                self._select_values(validation.values), class_targets[validation.labels], validation.weights
            )
        parameters = UserParameters(
            int(self.max_rounds),
            int(self.cuts),
            float(self.learning_rate),
            float(self.diffusion),
            str(self.preset),
            constraints,
        )
        rng, is_parallel = make_rng(self.random_state), len(labels) * n_classes >= _MIN_PARALLEL_FIT_SIZE
        with ThreadPool(get_thread_count(self.n_jobs) if is_parallel else 1) as thread_pool:
            self._ensemble = fit_ensemble(
                values,
                class_targets[labels],
                weights,
                self._selected_attributes,
                self._loss,
                parameters,
                rng,
                thread_pool,
                groups,
                validation_rows,
            )

    def predict_encoded(self, values: Table) -> Array:
        loss, probabilities = self._loss, np.zeros((len(values), len(self.classes_)))
        # Assigning to a slice is faster than to an index array.
        columns = slice(None) if loss.n_classes == len(self.classes_) else self._observed_classes

        def store_probabilities(rows: slice, raw_predictions: Array) -> None:
            probabilities[rows, columns] = loss.apply_inverse_link(raw_predictions)

        with ThreadPool(get_thread_count(self.n_jobs) if len(values) > 1 else 1) as thread_pool:
            predict_batches(
                self._ensemble.predictor, self._select_values(values), thread_pool, store_probabilities
            )
        return probabilities

    def predict_contributions(self, X: Any) -> Array:
        """Return each attribute's additive contribution to each row's log-odds, and then the baseline.

        The shape is (n_rows, n_attributes + 1) for two classes, where a row sums to the log-odds of
        ``classes_[1]``. Otherwise it is (n_rows, n_classes, n_attributes + 1), and the softmax of the sums is
        ``predict_proba``. The values approximate interventional Shapley values against the training rows; see
        docs/explanations.md. The first call builds a cache.
        """
        return self.explain_encoded(self._encode_rows(X))

    def explain_encoded(self, values: Table) -> Array:
        """Return ``predict_contributions`` for the input of ``predict_encoded``."""
        predictor, background = self._ensemble.predictor, self._ensemble.background
        with ThreadPool(get_thread_count(self.n_jobs) if len(values) > 1 else 1) as thread_pool:
            shares = compute_contributions(predictor, background, self._select_values(values), thread_pool)
        shares = expand_to_classes(shares, self._observed_classes, len(self.classes_))
        if self._selection is None:
            return shares
        columns = np.append(self._selection.columns, self.n_features_in_)  # With the baseline.
        return ColumnSelection.from_columns(columns, self.n_features_in_ + 1).expand_values(shares)

    def describe(self) -> str:
        paragraphs = [describe_ensemble(self._ensemble, self._selected_attributes)]
        if self.monotonic_cst is not None:
            paragraphs += describe_constraints(
                self.monotonic_cst, self.attributes_, self.get_output_names()[-1]
            )
        if self._selection is not None:
            counts = f"{len(self._selection.columns):,} of {self.n_features_in_:,}"
            paragraphs.append(f"The fit used {counts} columns of the sparse matrix.")
        return "\n\n".join(paragraphs)

    def export_state(self) -> dict[str, Array]:
        selection = {} if self._selection is None else {"selected_columns": self._selection.columns}
        return {**export_ensemble(self._ensemble), "classes": self._observed_classes, **selection}

    def restore_state(self, state: Mapping[str, Array]) -> None:
        classes = validate_indices(state, "classes", len(self.classes_))
        self._selection = None
        if "selected_columns" in state:
            columns = validate_indices(state, "selected_columns", self.n_features_in_)
            self._selection = ColumnSelection.from_columns(columns, self.n_features_in_)
        self._ensemble = restore_ensemble(state, self._selected_attributes, LogLoss(len(classes)).n_outputs)
        self._observed_classes = classes
