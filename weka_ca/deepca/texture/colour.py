"""The colour features: the distribution of absolute colours in a max-pooling pyramid.

Unlike the other features, they change with the stain and the white balance.
"""

import numpy as np
from numba import njit

from weka_ca.deepca.descriptors import FEATURE_NAMES, GRADIENT_DIRECTIONS, compute_map_descriptors
from weka_ca.schema import Array

N_COLOUR_LEVELS = 4
# The directional gradients come last, and would change when the image is rotated.
LEVEL_FEATURE_NAMES = FEATURE_NAMES[: -len(GRADIENT_DIRECTIONS)]


def compute_colour_features(planes: Array) -> list[Array]:
    """Return the features of each level, for planes of shape (3, height, width)."""
    levels = []
    for _ in range(N_COLOUR_LEVELS):
        planes = pool_maxima(planes)
        levels.append(compute_map_descriptors(planes)[: len(LEVEL_FEATURE_NAMES)])
    return levels


@njit(cache=True, nogil=True)
def pool_maxima(planes: Array) -> Array:
    """Max-pool to float32 at stride 2. The window is 2 along an even size and 3 along an odd one."""
    n_planes, height, width = planes.shape
    output = np.empty((n_planes, (height + 1) // 2, (width + 1) // 2), np.float32)
    line = np.empty(width + 2, np.float32)
    interior, left = line[1:], np.uint64(1 - width % 2)
    for plane in range(n_planes):
        for row in range(output.shape[1]):
            above, middle = planes[plane, max(2 * row - height % 2, 0)], planes[plane, 2 * row]
            below, target = planes[plane, min(2 * row + 1, height - 1)], output[plane, row]
            for column in range(width):
                interior[column] = max(above[column], middle[column], below[column])
            line[0], line[width + 1] = line[1], line[width]
            for column in range(len(target)):
                index = np.uint64(2 * column)
                target[column] = max(
                    line[index + left], line[index + np.uint64(1)], line[index + np.uint64(2)]
                )
    return output
