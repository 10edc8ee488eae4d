"""One layer of the default automaton: isotropic rules on the Moore neighbourhood of every map.

A layer reads a stack of maps, and outputs a vector of channels for each cell and the maps of the next layer,
at half the resolution. The maps are the image on three optical-density axes, and from the second layer on
also the previous layer's rectified output, so that deeper layers describe how texture varies.
"""

import numpy as np
from numba import njit

from weka_ca.deepca.texture.grid import ROW_PADDING, allocate_padded, downsample, pad_edges
from weka_ca.schema import Array

IMAGE_MAPS = ("density", "blueness", "magenta")
# Dark and light spots, and the extent to which nearby edges or ridges are parallel.
TEXTURE_MAPS = ("edges", "dark_spots", "light_spots", "parallel_edges", "parallel_ridges")
COLOUR_MAPS = ("blueness_edges", "magenta_edges")
# Every map gets the first three rules, and density gets all.
RULE_NAMES = ("value", "gradient", "laplacian", "spot", "ridge", "spot_fraction", "ridge_fraction")

_N_BASIC_RULES = 3
_N_RULES, _N_TEXTURE_MAPS = len(RULE_NAMES), len(TEXTURE_MAPS)
_TEXTURE_START = len(IMAGE_MAPS)
_COLOUR_START = _TEXTURE_START + _N_TEXTURE_MAPS
# From the third layer on, the texture maps of the layer before follow, only downsampled.
_COARSE_START = _COLOUR_START + len(COLOUR_MAPS)

# The offset of 24 keeps sensor noise in dark pixels from dominating.
_DENSITY_TABLE = -np.log((np.arange(256) + 24) / 279).astype(np.float32)
_TINY = np.float32(1e-10)


def get_channel_names(layer_index: int) -> tuple[list[str], list[str]]:
    """Return the names of a layer's channels: first those that ignore colour, and then the others."""
    basic_rules = RULE_NAMES[:_N_BASIC_RULES]
    texture = [f"density_{rule}" for rule in RULE_NAMES]
    colour = [f"{name}_{rule}" for name in IMAGE_MAPS[1:] for rule in basic_rules]
    if layer_index >= 1:
        texture += [f"{name}_{rule}" for name in TEXTURE_MAPS for rule in basic_rules]
        colour += [f"{name}_value" for name in COLOUR_MAPS]
    if layer_index >= 2:
        texture += [f"fine_{name}_value" for name in TEXTURE_MAPS]
    return texture, colour


@njit(cache=True, nogil=True)
def convert_to_densities(planes: Array) -> Array:
    """Convert uint8 RGB planes to the float32 ``IMAGE_MAPS``.

    Density is that of the luma, so converting an image to grey leaves it unchanged. Illumination and white
    balance only add a constant to each map.
    """
    maps = np.empty(planes.shape, np.float32)
    red, green, blue = planes[0].ravel(), planes[1].ravel(), planes[2].ravel()
    density, blueness, magenta = maps[0].ravel(), maps[1].ravel(), maps[2].ravel()
    for index in range(len(red)):
        # The fixed-point form of ITU-R BT.601, as in Pillow's conversion to grey.
        luma = np.uint8((19595 * red[index] + 38470 * green[index] + 7471 * blue[index] + 32768) >> 16)
        red_density, blue_density = _DENSITY_TABLE[red[index]], _DENSITY_TABLE[blue[index]]
        green_density = _DENSITY_TABLE[green[index]]
        density[index] = np.float32(3**0.5) * _DENSITY_TABLE[luma]
        blueness[index] = np.float32(2**-0.5) * (red_density - blue_density)
        magenta[index] = np.float32(6**-0.5) * (
            (green_density - red_density) + (green_density - blue_density)
        )
    return maps


@njit(cache=True, nogil=True)
def apply_rules(maps: Array) -> tuple[Array, Array]:
    """Apply one layer to float32 ``maps`` of shape (n_maps, height, width).

    Returns
    -------
    cells : float32 ndarray of shape (n_channels, height, width + ROW_PADDING)
        The channels of ``get_channel_names``.
    next_maps : float32 ndarray of shape (n_next_maps, ceil(height / 2), ceil(width / 2))
    """
    n_maps, height, width = maps.shape
    stride, has_texture_maps = width + ROW_PADDING, n_maps > _TEXTURE_START
    n_texture_maps = _N_TEXTURE_MAPS if has_texture_maps else 0
    coarse_start = _N_RULES + _N_BASIC_RULES * n_texture_maps
    colour_start = coarse_start + max(n_maps - _COARSE_START, 0)
    colour_edges_start = colour_start + 2 * _N_BASIC_RULES
    cells = np.empty((colour_edges_start + 2 * has_texture_maps, height, stride), np.float32)
    next_maps = np.empty((_COARSE_START + n_texture_maps, (height + 1) // 2, (width + 1) // 2), np.float32)
    padded = allocate_padded(height, width)

    pad_edges(maps[0], padded)
    _apply_density_rules(padded, cells, next_maps[_TEXTURE_START:_COLOUR_START])
    for axis in range(2):
        channel = colour_start + _N_BASIC_RULES * axis
        pad_edges(maps[1 + axis], padded)
        _apply_basic_rules(padded, cells[channel:])
        downsample(cells[channel + 1], width, next_maps[_COLOUR_START + axis])
        if has_texture_maps:
            _copy_plane(maps[_COLOUR_START + axis], cells[colour_edges_start + axis])
    for index in range(n_texture_maps):
        pad_edges(maps[_TEXTURE_START + index], padded)
        _apply_basic_rules(padded, cells[_N_RULES + _N_BASIC_RULES * index :])
        downsample(maps[_TEXTURE_START + index], width, next_maps[_COARSE_START + index])
    for index in range(n_maps - _COARSE_START):
        _copy_plane(maps[_COARSE_START + index], cells[coarse_start + index])
    for index in range(_TEXTURE_START):
        downsample(maps[index], width, next_maps[index])
    return cells, next_maps


@njit(nogil=True, error_model="numpy")
def _apply_basic_rules(padded: Array, cells: Array) -> None:
    stride = cells.shape[2]
    above, middle, below = padded, padded[stride:], padded[2 * stride :]
    value, gradient, laplacian = cells[0].ravel(), cells[1].ravel(), cells[2].ravel()
    for index in range(len(value)):
        dx, dy = _compute_gradient(above, middle, below, index)
        value[index] = middle[index + 1]
        gradient[index] = _compress(np.sqrt(dx * dx + dy * dy))
        laplacian[index] = _compute_laplacian(above, middle, below, index)


@njit(nogil=True, error_model="numpy")
def _apply_density_rules(padded: Array, cells: Array, texture_maps: Array) -> None:
    """Fill the first ``len(RULE_NAMES)`` channels of ``cells``, and the next layer's ``TEXTURE_MAPS``."""
    _, height, stride = cells.shape
    width = stride - ROW_PADDING
    _apply_basic_rules(padded, cells)
    downsample(cells[1], width, texture_maps[0])

    above, middle, below = padded, padded[stride:], padded[2 * stride :]
    laplacian, spot, ridge = cells[2].ravel(), cells[3].ravel(), cells[4].ravel()
    spot_fraction, ridge_fraction = cells[5].ravel(), cells[6].ravel()
    for index in range(len(spot)):
        dx, dy = _compute_gradient(above, middle, below, index)
        axial, diagonal = _compute_curvatures(above, middle, below, index)
        signed_spot, anisotropy = laplacian[index], np.sqrt(axial * axial + diagonal * diagonal)
        # The fractions do not depend on the contrast, unless it is as low as the noise.
        scale = np.float32(0.2) / (
            abs(signed_spot) + np.sqrt(dx * dx + dy * dy) + anisotropy + np.float32(0.01)
        )
        spot[index], ridge[index] = _compress(abs(signed_spot)), _compress(anisotropy)
        spot_fraction[index], ridge_fraction[index] = scale * signed_spot, scale * anisotropy

    pair = np.empty((2, height, stride), np.float32)
    first, second = pair[0].ravel(), pair[1].ravel()
    for index in range(len(first)):
        first[index] = spot[index] if laplacian[index] > 0 else _compress(np.float32(0))
        second[index] = spot[index] if laplacian[index] < 0 else _compress(np.float32(0))
    downsample(pair[0], width, texture_maps[1])
    downsample(pair[1], width, texture_maps[2])
    # With doubled angles, opposite directions add up, and perpendicular ones cancel.
    for index in range(len(first)):
        dx, dy = _compute_gradient(above, middle, below, index)
        inverse_norm = np.float32(1) / np.sqrt(dx * dx + dy * dy + _TINY)
        first[index] = (dx * dx - dy * dy) * inverse_norm
        second[index] = np.float32(2) * dx * dy * inverse_norm
    _downsample_vectors(pair, texture_maps[3])
    for index in range(len(first)):
        first[index], second[index] = _compute_curvatures(above, middle, below, index)
    _downsample_vectors(pair, texture_maps[4])


@njit(nogil=True, error_model="numpy")
def _downsample_vectors(components: Array, output: Array) -> None:
    """Store the compressed length of the local mean of a field of 2D vectors."""
    other = np.empty_like(output)
    downsample(components[0], components.shape[2] - ROW_PADDING, output)
    downsample(components[1], components.shape[2] - ROW_PADDING, other)
    first, second = output.ravel(), other.ravel()
    for index in range(len(first)):
        first[index] = _compress(np.sqrt(first[index] * first[index] + second[index] * second[index]))


@njit(nogil=True)
def _copy_plane(plane: Array, channel: Array) -> None:
    for row in range(len(plane)):
        source, target = plane[row], channel[row]
        for column in range(len(source)):
            target[column] = source[column]


@njit(inline="always")
def _compute_gradient(above: Array, middle: Array, below: Array, index: int) -> tuple[np.float32, np.float32]:
    """Return the Sobel derivatives at the cell ``middle[index + 1]``."""
    falling, rising = below[index + 2] - above[index], above[index + 2] - below[index]
    dx = np.float32(0.25) * (falling + rising) + np.float32(0.5) * (middle[index + 2] - middle[index])
    dy = np.float32(0.25) * (falling - rising) + np.float32(0.5) * (below[index + 1] - above[index + 1])
    return dx, dy


@njit(inline="always")
def _compute_laplacian(above: Array, middle: Array, below: Array, index: int) -> np.float32:
    """Return the cell minus the weighted mean of its neighbours, which is positive in a dark spot."""
    sides = (above[index + 1] + below[index + 1]) + (middle[index] + middle[index + 2])
    corners = (above[index] + below[index + 2]) + (above[index + 2] + below[index])
    laplacian: np.float32 = middle[index + 1] - np.float32(1 / 12) * (np.float32(2) * sides + corners)
    return laplacian


@njit(inline="always")
def _compute_curvatures(
    above: Array, middle: Array, below: Array, index: int
) -> tuple[np.float32, np.float32]:
    """Return the two components of the trace-free part of the Hessian."""
    axial = (middle[index] + middle[index + 2]) - (above[index + 1] + below[index + 1])
    diagonal = (above[index] + below[index + 2]) - (above[index + 2] + below[index])
    return np.float32(0.5) * axial, np.float32(0.25) * diagonal


@njit(inline="always")
def _compress(magnitude: np.float32) -> np.float32:
    """Make the heavy-tailed distribution of a magnitude nearly normal, so that a covariance describes it."""
    return np.float32(0.4) * np.float32(np.sqrt(magnitude + np.float32(0.002)))
