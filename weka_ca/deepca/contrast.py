"""Contrast enhancement guided by a grey-level co-occurrence matrix (GLCM).

The paper cites a "GLCM-CA" without describing it, so this method is not the authors'. In each channel, the
affinity of two grey levels is their co-occurrence count relative to their self-co-occurrence counts. One
automaton step moves a cell towards its Moore neighbours of high affinity and away from those of low
affinity, which smooths regions and sharpens their boundaries.
"""

import numpy as np
from numba import njit

from weka_ca.schema import Array

# A pixel's grey level is its value without this many low bits.
_QUANTIZATION_SHIFT = 4
_N_LEVELS = 256 >> _QUANTIZATION_SHIFT


def enhance_contrast(planes: Array) -> Array:
    """Apply one automaton step to uint8 planes of shape (n_channels, height, width)."""
    padded_planes = np.pad(planes, ((0, 0), (1, 1), (1, 1)), mode="edge")
    enhanced = np.empty(planes.shape, np.uint8)
    for padded, output in zip(padded_planes, enhanced, strict=True):
        glcm = np.zeros((_N_LEVELS, _N_LEVELS), np.int64)
        _count_cooccurrences(padded, glcm)
        glcm = glcm + glcm.T
        norms = np.sqrt(np.maximum(glcm.diagonal(), 1))
        affinity = np.minimum(glcm / np.outer(norms, norms), 1)
        _apply_diffusion_step(padded, (2 * affinity - 1) / 8, output)
    return enhanced


@njit(cache=True, nogil=True)
def _count_cooccurrences(padded: Array, glcm: Array) -> None:
    """Count each cell's grey level with those of its east and south neighbours."""
    for row in range(1, padded.shape[0] - 1):
        for column in range(1, padded.shape[1] - 1):
            level = padded[row, column] >> _QUANTIZATION_SHIFT
            glcm[level, padded[row, column + 1] >> _QUANTIZATION_SHIFT] += 1
            glcm[level, padded[row + 1, column] >> _QUANTIZATION_SHIFT] += 1


@njit(cache=True, nogil=True)
def _apply_diffusion_step(padded: Array, coefficients: Array, output: Array) -> None:
    """``coefficients`` is indexed by the grey levels of a cell and its neighbour. Negative ones sharpen."""
    for row in range(output.shape[0]):
        for column in range(output.shape[1]):
            centre = padded[row + 1, column + 1]
            delta = 0.0
            for row_offset in range(3):
                for column_offset in range(3):
                    neighbour = padded[row + row_offset, column + column_offset]
                    coefficient = coefficients[
                        centre >> _QUANTIZATION_SHIFT, neighbour >> _QUANTIZATION_SHIFT
                    ]
                    delta += coefficient * (float(neighbour) - centre)
            output[row, column] = int(min(max(centre + delta, 0.0), 255.0) + 0.5)
