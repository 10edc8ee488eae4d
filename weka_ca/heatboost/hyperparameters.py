"""The hyperparameters of a fit, resolved from the estimator's parameters and the shape of the data."""

import math
from typing import NamedTuple

from weka_ca.heatboost.binning import MAX_BINS
from weka_ca.heatboost.presets import PRESETS, BoosterSettings
from weka_ca.heatboost.simd import WIDTH
from weka_ca.schema import Array

_LARGE_TABLE_ROWS = 2000
_MIN_ROWS_FOR_REFINEMENT = 20_000
# With automatic max_rounds, the larger of these two budgets bounds the ensemble's cell values.
_MODEL_BYTE_BUDGET = 8_500_000
_BYTE_BUDGET_PER_OUTPUT = 320_000


class UserParameters(NamedTuple):
    """The estimator's parameters. For ``max_rounds`` and ``cuts``, 0 means automatic."""

    max_rounds: int
    cuts: int
    learning_rate: float
    diffusion: float
    preset: str = "default"
    monotonic_constraints: Array | None = None
    """Int8, shape (n_attributes,): 1 if the output may only rise with the attribute, -1 if only fall."""


class Hyperparameters(NamedTuple):
    """Counts and limits are per booster."""

    max_iterations: int
    """The ``max_rounds`` parameter."""
    max_model_bytes: int
    """A booster stops once its cell values take this many bytes."""
    n_splits: int
    """The ``cuts`` parameter: the depth of an ordinary lattice, which has at most ``2 ** n_splits`` cells."""
    max_splits: int
    """The split capacity of every lattice. A refined one has over ``n_splits`` splits, but no more cells."""
    max_cells: int
    """The cell capacity of every lattice, univariate lattices included."""
    max_refinement_probability: float
    """The probability of a refined lattice rises from 0 towards this over the iterations."""
    has_univariate_lattices: bool
    sample_size: int
    """The target number of rows in a gradient sample."""
    n_candidate_features: int
    n_derived_features: int
    learning_rate: float
    """This and the next two are initial values, which ``booster`` anneals."""
    diffusion: float
    l2_regularization: float


def count_folds(user_parameters: UserParameters, effective_rows: float) -> int:
    preset, is_large = PRESETS[user_parameters.preset], math.ceil(effective_rows) >= _LARGE_TABLE_ROWS
    return preset.n_large_table_folds if is_large else preset.n_small_table_folds


def resolve_hyperparameters(
    user_parameters: UserParameters,
    n_rows: int,
    n_base_features: int,
    n_outputs: int,
    design_effect: float = 1.0,
) -> Hyperparameters:
    # 70% of a tiny table, 540 of 1,500 rows, and 2,000 from 10,200 rows.
    sample_size = min(math.ceil(0.7 * n_rows), 40 + n_rows // 3, 300 + n_rows // 6, 2000)
    n_rows = math.ceil(n_rows / design_effect)  # The rest depends on the effective sample size.
    # The formulas are empirical, and their comments give the resulting ranges.
    log_size = min(max(math.log10(n_rows / 600), 0), 2)  # 0 up to 600 rows, and 2 from 60,000.
    is_large, has_refined_lattices = n_rows >= _LARGE_TABLE_ROWS, n_rows >= _MIN_ROWS_FOR_REFINEMENT
    n_folds = count_folds(user_parameters, n_rows)
    # The depth is 8 to 12. With many outputs, the byte budget is better spent on more lattices.
    depth_reduction = 1 if n_outputs > 12 else 0
    n_splits = user_parameters.cuts or max(8, round(8 + 2 * log_size) - depth_reduction)
    max_cells = max(1 << n_splits, MAX_BINS)
    # 192 iterations on a small table, then from 256 at 2,000 rows to 512 at 32,000.
    max_iterations = user_parameters.max_rounds or (
        min(round(256 * (n_rows / _LARGE_TABLE_ROWS) ** 0.25), 512) if is_large else 192
    )
    max_model_bytes = 2 * max_iterations * max_cells * n_outputs  # More than the iterations can use.
    if not user_parameters.max_rounds:
        byte_budget = max(_MODEL_BYTE_BUDGET, _BYTE_BUDGET_PER_OUTPUT * n_outputs)
        max_model_bytes = min(max_model_bytes, byte_budget // n_folds)
    return Hyperparameters(
        max_iterations=max_iterations,
        max_model_bytes=max_model_bytes,
        n_splits=n_splits,
        max_splits=32 if has_refined_lattices else n_splits,
        max_cells=max_cells,
        max_refinement_probability=0.4 if has_refined_lattices else 0.0,
        has_univariate_lattices=is_large,
        sample_size=sample_size,
        n_candidate_features=WIDTH * (1 if n_base_features < 128 else 2 if n_base_features < 512 else 4),
        n_derived_features=32 if is_large else 24,
        learning_rate=user_parameters.learning_rate,
        diffusion=user_parameters.diffusion,
        # From 0.2 at 600 rows to 6 at 6,000.
        l2_regularization=0.2 * 30 ** min(log_size, 1),
    )


def adjust_hyperparameters(
    hyperparameters: Hyperparameters, settings: BoosterSettings, user_parameters: UserParameters
) -> Hyperparameters:
    """Return the hyperparameters of one of a preset's boosted components."""
    iteration_factor = 1 if user_parameters.max_rounds else settings.iteration_factor
    return hyperparameters._replace(
        max_iterations=hyperparameters.max_iterations * iteration_factor,
        max_model_bytes=hyperparameters.max_model_bytes * iteration_factor,
        n_splits=user_parameters.cuts or hyperparameters.n_splits - settings.depth_reduction,
        n_candidate_features=hyperparameters.n_candidate_features * settings.candidate_factor,
        learning_rate=hyperparameters.learning_rate * settings.learning_rate_factor,
        diffusion=hyperparameters.diffusion * settings.diffusion_factor,
    )
