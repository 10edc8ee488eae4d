"""Direct float64 reference implementations of the default automaton. Maps and features are keyed by name."""

from collections import Counter

import numpy as np
from PIL import Image
from scipy import ndimage

from weka_ca.deepca.texture.moments import LOG_NODES
from weka_ca.deepca.texture.rules import COLOUR_MAPS, IMAGE_MAPS, RULE_NAMES, TEXTURE_MAPS

SOBEL_KERNEL = np.outer([1, 2, 1], [-1, 0, 1]) / 4
LAPLACIAN_KERNEL = np.array([[-1, -2, -1], [-2, 12, -2], [-1, -2, -1]]) / 12
AXIAL_KERNEL = np.array([[0, -1, 0], [1, 0, 1], [0, -1, 0]]) / 2
DIAGONAL_KERNEL = np.array([[1, 0, -1], [0, 0, 0], [-1, 0, 1]]) / 4
# The (row, column) of each bit of a neighbourhood code, clockwise from the top left.
BIT_POSITIONS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
CODE_TOLERANCE = 1e-4


def list_symmetries(array):
    """Return the eight flips and quarter turns of the first two axes."""
    return [np.rot90(variant, turns) for variant in (array, array[::-1]) for turns in range(4)]


def convert_to_densities(planes):
    luma = np.asarray(Image.fromarray(planes.transpose(1, 2, 0)).convert("L"))
    red, green, blue, grey = (-np.log((plane + 24.0) / 279) for plane in (*planes, luma))
    maps = (3**0.5 * grey, (red - blue) / 2**0.5, (2 * green - red - blue) / 6**0.5)
    return dict(zip(IMAGE_MAPS, maps, strict=True))


def downsample(plane):
    for _ in range(2):
        kernel = np.array([1, 2, 1]) / 4 if len(plane) % 2 else np.array([0, 1, 3, 3, 1]) / 8
        plane = ndimage.correlate1d(plane, kernel, axis=0, mode="nearest")[::2].T
    return plane


def pool_maxima(plane):
    for _ in range(2):
        windows = range(0, len(plane), 2)
        plane = np.array([plane[max(row - len(plane) % 2, 0) : row + 2].max(axis=0) for row in windows]).T
    return plane


def compress_magnitude(values):
    return 0.4 * np.sqrt(np.abs(values) + 0.002)


def compute_derivatives(plane):
    """Return the gradient and the trace-free Hessian as complex numbers, and the Laplacian."""
    kernels = (SOBEL_KERNEL, SOBEL_KERNEL.T, AXIAL_KERNEL, DIAGONAL_KERNEL, LAPLACIAN_KERNEL)
    dx, dy, axial, diagonal, laplacian = (
        ndimage.correlate(np.asarray(plane, float), kernel, mode="nearest") for kernel in kernels
    )
    return dx + 1j * dy, axial + 1j * diagonal, laplacian


def apply_rules(maps):
    """Return a superset of the layer's channels, and the next layer's maps in the kernel's order."""
    channels = {}
    for name, plane in maps.items():
        gradient, curvature, laplacian = compute_derivatives(plane)
        scale = 0.2 / (abs(laplacian) + abs(gradient) + abs(curvature) + 0.01)
        values = [plane, compress_magnitude(gradient), laplacian]
        values += [compress_magnitude(laplacian), compress_magnitude(curvature)]
        values += [scale * laplacian, scale * abs(curvature)]
        channels |= {f"{name}_{rule}": value for rule, value in zip(RULE_NAMES, values, strict=True)}

    gradient, curvature, laplacian = compute_derivatives(maps["density"])
    next_maps = {name: downsample(maps[name]) for name in IMAGE_MAPS}
    next_maps |= {
        "edges": downsample(channels["density_gradient"]),
        "dark_spots": downsample(compress_magnitude(np.maximum(laplacian, 0))),
        "light_spots": downsample(compress_magnitude(np.minimum(laplacian, 0))),
        "parallel_edges": compress_magnitude(downsample(abs(gradient) * np.exp(2j * np.angle(gradient)))),
        "parallel_ridges": compress_magnitude(downsample(curvature)),
    }
    next_maps |= {name: downsample(channels[name.replace("edges", "gradient")]) for name in COLOUR_MAPS}
    next_maps |= {f"fine_{name}": downsample(maps[name]) for name in TEXTURE_MAPS if name in maps}
    return channels, next_maps


def find_canonical_code(neighbourhood):
    return min(
        sum(int(variant[position]) << bit for bit, position in enumerate(BIT_POSITIONS))
        for variant in list_symmetries(neighbourhood)
    )


def compute_code_fractions(plane):
    """Return the fraction of the cells that have each code, by the suffix of its feature name."""
    plane = plane.astype(float)
    mean_difference = sum(np.abs(np.diff(plane, axis=axis)).sum() for axis in (0, 1)) / (2 * plane.size)
    padded, fractions = np.pad(plane, 1, "edge"), Counter()
    for (row, column), centre in np.ndenumerate(plane):
        differences = padded[row : row + 3, column : column + 3] - centre
        level = "high" if centre > plane.mean() + CODE_TOLERANCE else "low"
        excesses = {"order": differences, "contrast": np.abs(differences) - 1.15 * mean_difference}
        for name, excess in excesses.items():
            fractions[f"{name}_{level}_{find_canonical_code(excess > CODE_TOLERANCE):08b}"] += 1 / plane.size
    return fractions


def compute_log_covariance(cells):
    """Apply the approximate logarithm to the eigenvalues. ``cells`` has a row for each channel."""
    eigenvalues, vectors = np.linalg.eigh(np.cov(cells, bias=True))
    return (vectors * sum(-node / (eigenvalues + node) for node in LOG_NODES)) @ vectors.T


def pool_states(cells, states):
    """Return a row for each state, with its residuals and then the square root of its frequency."""
    points = cells.T.astype(float)
    points[:, 0] -= points[:, 0].mean()
    residuals = ((points - states.mean) @ states.whitening)[:, None] - states.prototypes
    scores = -0.5 * np.square(residuals).sum(axis=2)
    weights = np.maximum(1 + (scores - scores.max(axis=1, keepdims=True)) / 16, 0.25) ** 16
    weights /= weights.sum(axis=1, keepdims=True)
    frequencies = weights.mean(axis=0)[:, None]
    mean_residuals = (weights[..., None] * residuals).mean(axis=0)
    return np.hstack([mean_residuals / np.sqrt(frequencies + 0.01), np.sqrt(frequencies)])
