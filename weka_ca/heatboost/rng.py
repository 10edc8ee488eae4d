"""Random numbers in kernels: Knuth's MMIX linear congruential generator.

``rng_state`` is a uint64 array of shape (1,), updated in place. Each booster has its own, so the model does
not depend on the thread count.
"""

import numpy as np

from weka_ca.heatboost.jit import compile_helper
from weka_ca.schema import Array

_MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)


@compile_helper
def draw_uniform(rng_state: Array) -> float:
    """Return a uniform number in [0, 1)."""
    rng_state[0] = rng_state[0] * _MULTIPLIER + _INCREMENT
    return float(np.int64(rng_state[0] >> np.uint64(32))) / 2.0**32


@compile_helper
def draw_index(rng_state: Array, length: int) -> int:
    """Return a uniform integer in [0, length)."""
    return int(draw_uniform(rng_state) * length)
