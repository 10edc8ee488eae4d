"""The presets: which components an ensemble has. A ``prior_weight`` is relative; see ``stacking``."""

from typing import NamedTuple


class BoosterSettings(NamedTuple):
    """Changes to the resolved hyperparameters. An explicit ``cuts`` or ``max_rounds`` stays as it is."""

    prior_weight: float
    depth_reduction: int = 0
    learning_rate_factor: float = 1.0
    iteration_factor: int = 1
    candidate_factor: int = 1
    diffusion_factor: float = 1.0


class NetworkSettings(NamedTuple):
    prior_weight: float
    n_units: int
    """A multiple of ``WIDTH``."""
    learning_rate: float
    max_epochs: int
    max_steps: int
    max_input_values: int = 40_000_000
    """Limits the inputs to this number divided by the row count."""


class Preset(NamedTuple):
    n_small_table_folds: int
    n_large_table_folds: int
    """Each fold holds out an eighth of the rows, so neither count may exceed 8."""
    boosters: tuple[BoosterSettings, ...]
    additive_prior_weight: float
    additive_row_counts: range
    """On other tables, the additive model adds too little to the networks or the boosters for its time."""
    networks: tuple[NetworkSettings, ...]
    max_network_rows: int


PRESETS = {
    "default": Preset(
        n_small_table_folds=6,
        n_large_table_folds=4,
        boosters=(BoosterSettings(0.6),),
        additive_prior_weight=0.2,
        additive_row_counts=range(1000, 12_001),
        networks=(
            NetworkSettings(
                0.33, n_units=16, learning_rate=0.01, max_epochs=15, max_steps=400, max_input_values=400_000
            ),
        ),
        max_network_rows=5000,
    ),
    "best": Preset(
        n_small_table_folds=8,
        n_large_table_folds=8,
        boosters=(
            BoosterSettings(0.15),
            BoosterSettings(0.15, learning_rate_factor=0.35, iteration_factor=3),
            BoosterSettings(
                0.15, depth_reduction=2, learning_rate_factor=0.5, iteration_factor=2, candidate_factor=2
            ),
            BoosterSettings(
                0.15,
                depth_reduction=3,
                learning_rate_factor=0.4,
                iteration_factor=2,
                candidate_factor=4,
                diffusion_factor=0.3,
            ),
        ),
        additive_prior_weight=0.12,
        additive_row_counts=range(150_001),
        networks=(
            NetworkSettings(0.1, n_units=16, learning_rate=0.01, max_epochs=15, max_steps=4000),
            NetworkSettings(0.09, n_units=16, learning_rate=0.006, max_epochs=30, max_steps=4000),
            NetworkSettings(0.09, n_units=32, learning_rate=0.005, max_epochs=40, max_steps=4000),
        ),
        max_network_rows=150_000,
    ),
}
