"""Slow, direct reference implementations of DeepCA's kernels."""

from itertools import permutations

import numpy as np
from scipy import ndimage

NEIGHBOUR_BITS = np.array([[64, 128, 256], [32, 1, 2], [16, 8, 4]])


def make_kernel(rule):
    return (NEIGHBOUR_BITS & rule > 0).astype(float)


def apply_rule(plane, rule):
    kernel = make_kernel(rule)
    return ndimage.correlate(plane, kernel / max(kernel.sum(), 1), mode="nearest")


def apply_layer(plane, rule, as_published=False):
    if as_published:
        convolved = ndimage.correlate(np.pad(plane, 1), make_kernel(rule) / 9, mode="constant")
        return ndimage.maximum_filter(convolved, 3)[1:-1, 1:-1]
    return ndimage.maximum_filter(apply_rule(plane, rule), 3, mode="nearest")


def apply_layer_by_channel(planes, rules, as_published=False):
    return [apply_layer(plane, rule, as_published) for plane, rule in zip(planes, rules, strict=True)]


def compute_scatter_ratio(planes, labels, weights, rule):
    """Return the between-class over the within-class scatter of one channel's planes under ``rule``."""
    outputs = np.array([apply_rule(plane, rule).ravel() for plane in planes])
    class_means = np.array([np.average(outputs[labels == k], 0, weights[labels == k]) for k in labels])
    between_scatter = weights @ np.square(class_means - np.average(outputs, 0, weights)).sum(axis=1)
    return between_scatter / (weights @ np.square(outputs - class_means).sum(axis=1))


def compute_descriptor(planes):
    """Return the descriptor of one feature map, by feature name."""
    red, green, blue = densities = np.rint(-256 * np.log((planes + 8.0) / 263))
    density, magenta = red + green + blue, 2 * green - red - blue
    features = {}
    for name, values in {"density": density, "blueness": red - blue, "magenta": magenta}.items():
        for percentile in (3, 20, 50, 80, 97):
            rank = -(-percentile * values.size // 100)
            features[f"{name}_p{percentile}"] = np.sort(values, axis=None)[rank - 1] / 256

    channel_orders = densities.reshape(3, -1).argsort(axis=0, kind="stable").T
    for order in permutations(range(3)):
        name = "".join("rgb"[channel] for channel in order)
        features[f"order_{name}"] = (channel_orders == order).all(axis=1).mean() ** 0.5

    bins = {"none": [0], "few": [1, 2, 3], "half": [4, 5], "most": [6, 7, 8], "all": [9]}
    for state, is_live in {"dense": density > 256 * features["density_p50"], "magenta": magenta > 0}.items():
        live_counts = ndimage.correlate(is_live.astype(int), np.ones((3, 3)), mode="nearest")
        for name, counts in bins.items():
            features[f"{state}_{name}"] = np.isin(live_counts, counts).mean() ** 0.5

    padded = np.pad(density, 1, mode="edge")
    for name, shift in {"across": (0, -1), "down": (-1, 0), "falling": (-1, -1), "rising": (-1, 1)}.items():
        neighbours = np.roll(padded, shift, (0, 1))[1:-1, 1:-1]
        features[f"roughness_{name}"] = np.log1p(abs(neighbours - density).mean())
    return features


def enhance_contrast(plane):
    """Return one enhanced plane, without rounding."""
    padded = np.pad(plane, 1, mode="edge").astype(int)
    levels, glcm = padded // 16, np.zeros((16, 16))
    for neighbour_levels in (levels[1:-1, 2:], levels[2:, 1:-1]):
        np.add.at(glcm, (levels[1:-1, 1:-1], neighbour_levels), 1)
        np.add.at(glcm, (neighbour_levels, levels[1:-1, 1:-1]), 1)
    enhanced = plane.astype(float)
    for (row, column), centre in np.ndenumerate(plane.astype(int)):
        for neighbour in padded[row : row + 3, column : column + 3].ravel():
            level, neighbour_level = centre // 16, neighbour // 16
            norm = (max(glcm[level, level], 1) * max(glcm[neighbour_level, neighbour_level], 1)) ** 0.5
            affinity = min(glcm[level, neighbour_level] / norm, 1)
            enhanced[row, column] += (2 * affinity - 1) * (neighbour - centre) / 8
    return np.clip(enhanced, 0, 255)


def compute_momentum_direction(moments, gradient, step):
    """Update ``moments`` in place, and return the step before multiplication by the learning rate."""
    moments[0] = 0.9 * moments[0] + gradient
    return moments[0]


def compute_adam_direction(moments, gradient, step):
    """Algorithm 1 of Kingma and Ba, with the interface of ``compute_momentum_direction``."""
    moments[:] = 0.9 * moments[0] + 0.1 * gradient, 0.999 * moments[1] + 0.001 * gradient**2
    return moments[0] / (1 - 0.9**step) / (np.sqrt(moments[1] / (1 - 0.999**step)) + 1e-8)
