"""Synthetic tables and images with three classes."""

import numpy as np
import pandas as pd
from PIL import Image

CLASSES = np.array(["ash", "birch", "cedar"])


def generate_matrix(labels, rng):
    """Return two numeric columns and one of nominal codes, with 5% of the values missing."""
    matrix = rng.normal(size=(len(labels), 3)) + labels[:, None] * [1.5, -1, 0]
    matrix[:, 2] = (labels + (rng.random(len(labels)) < 0.3)) % 3
    return np.where(rng.random(matrix.shape) < 0.05, np.nan, matrix)


def generate_images(labels, rng):
    """Return noisy stripes whose width depends on the label, of shape (n_images, 40, 40, 3)."""
    stripes = np.arange(40) // (labels[:, None] + 2) % 2 * 120
    return (stripes[:, None, :, None] + rng.integers(0, 8, (len(labels), 40, 40, 3)) * 16).astype(np.uint8)


def decode_matrix(matrix):
    """Return the DataFrame that a matrix from ``generate_matrix`` encodes."""
    soil = pd.Series(matrix[:, 2]).map({0: "clay", 1: "loam", 2: "sand"})
    return pd.DataFrame({"height": matrix[:, 0], "girth": matrix[:, 1], "soil": soil})


def write_images(directory, images, labels):
    """Write each image as ``DIRECTORY/CLASS/INDEX.png``."""
    for index, (image, label) in enumerate(zip(images, labels, strict=True)):
        (directory / CLASSES[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(directory / CLASSES[label] / f"{index}.png")
