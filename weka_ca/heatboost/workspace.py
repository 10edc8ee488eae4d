"""The scratch buffers of one running booster, and the partition of its work into tasks.

The partition depends only on the shape of the data. Sums over rows are taken per *row block* and then added
in the order of the blocks, so they round alike however many threads share the work.
"""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.histogram import allocate_histograms
from weka_ca.heatboost.hyperparameters import Hyperparameters
from weka_ca.heatboost.loss import GradientBuffers, allocate_gradient_buffers
from weka_ca.heatboost.monotonic import IsotonicBuffers, allocate_isotonic_buffers
from weka_ca.heatboost.sampling import GradientSample, allocate_gradient_sample
from weka_ca.heatboost.simd import WIDTH, allocate_aligned_zeros
from weka_ca.heatboost.splitting import SplitSearch, allocate_split_search
from weka_ca.heatboost.univariate import UnivariateTest, allocate_univariate_test
from weka_ca.schema import Array

# Each block has its own histogram, so it must have many more rows than a lattice has cells.
_MIN_BLOCK_ROWS = 8192
_MAX_BLOCKS = 32
_MAX_OUTPUT_GROUPS = 16

_STAGE_ARGUMENTS = np.dtype(
    [
        *(
            (name, np.int64)
            for name in ("iteration", "sample_size", "uniform_offset", "n_dimensions", "n_cells")
        ),
        *((name, np.float64) for name in ("learning_rate", "diffusion", "l2_regularization")),
    ],
    align=True,
)


class Workspace(NamedTuple):
    """The buffers carry no state between iterations. Any of them may be larger than the booster needs."""

    block_starts: Array
    """Int64, shape (n_blocks + 1,): the row blocks' bounds, which are multiples of ``WIDTH``."""
    stage_arguments: Array
    """One record, through which the owner passes scalars to the tasks of a stage."""
    gradient_buffers: GradientBuffers
    sample: GradientSample
    search: SplitSearch
    univariate_test: UnivariateTest
    cell_indices: Array
    """Uint16, shape (n_rows,): each row's cell in the current lattice."""
    lattice_shape: Array
    """Int64, shape (n_splits,): the cell count along each dimension of the current lattice."""
    block_histograms: Array
    """Float32, shape (n_outputs, n_blocks, 4 * max_cells); see ``build_block_histogram``."""
    histograms: Array
    """One histogram per *output group*: the outputs whose cell values one task computes."""
    diffusion_scratch: Array
    cell_values: Array
    """Float32, shape (n_outputs, max_cells)."""
    max_abs_values: Array
    """Float32, shape (n_outputs,): the largest magnitude of each output's cell values."""
    dimension_signs: Array
    """Int8, shape (n_splits,): the monotonic constraint on each dimension of the current lattice."""
    isotonic_buffers: IsotonicBuffers


def count_row_blocks(n_rows: int) -> int:
    """Return a power of two, which common thread counts divide.

    >>> [count_row_blocks(n_rows) for n_rows in (500, 16_384, 100_000, 10**6)]
    [1, 2, 8, 32]
    """
    return min(1 << (max(n_rows // _MIN_BLOCK_ROWS, 1).bit_length() - 1), _MAX_BLOCKS)


def allocate_workspace(n_rows: int, n_outputs: int, hyperparameters: Hyperparameters) -> Workspace:
    n_blocks, max_cells = count_row_blocks(n_rows), hyperparameters.max_cells
    n_output_groups = min(n_outputs, _MAX_OUTPUT_GROUPS) if n_blocks > 1 else 1
    sample = allocate_gradient_sample(n_rows, n_outputs, n_blocks, hyperparameters.sample_size)
    n_statistics, max_sample_size = sample.statistics.shape
    return Workspace(
        block_starts=np.arange(n_blocks + 1) * (n_rows // WIDTH) // n_blocks * WIDTH,
        stage_arguments=np.zeros(1, _STAGE_ARGUMENTS),
        gradient_buffers=allocate_gradient_buffers(n_outputs, n_rows),
        sample=sample,
        search=allocate_split_search(
            hyperparameters.n_candidate_features, max_sample_size, n_statistics, hyperparameters.n_splits
        ),
        univariate_test=allocate_univariate_test(),
        cell_indices=np.empty(n_rows, np.uint16),
        lattice_shape=np.empty(hyperparameters.n_splits, np.int64),
        block_histograms=allocate_aligned_zeros(n_outputs, n_blocks, 4 * max_cells),
        histograms=allocate_histograms(n_output_groups, max_cells),
        diffusion_scratch=allocate_histograms(n_output_groups, max_cells),
        cell_values=allocate_aligned_zeros(n_outputs, max_cells),
        max_abs_values=np.empty(n_outputs, np.float32),
        dimension_signs=np.empty(hyperparameters.n_splits, np.int8),
        isotonic_buffers=allocate_isotonic_buffers(max_cells),
    )
