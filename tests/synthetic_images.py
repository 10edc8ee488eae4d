"""Synthetic images for tests."""

import numpy as np
from PIL import Image
from scipy import ndimage

TEXTURES = ("across", "down", "dots", "plain")
MEAN_COLOUR = (200, 150, 190)


def generate_image(texture, rng, shape=(48, 64), mean_colour=MEAN_COLOUR):
    """Return a noisy uint8 RGB image. The mean colour does not depend on ``texture``."""
    rows, columns = np.indices(shape) + rng.integers(0, 8, (2, 1, 1))
    horizontal, vertical = np.sin(rows * np.pi / 4), np.sin(columns * np.pi / 4)
    # DeepCA's default is invariant to quarter turns, so the two kinds of stripes also differ in their period.
    fine_stripes = np.sin(columns * np.pi / 2.5)
    patterns = {"across": horizontal, "down": fine_stripes, "dots": horizontal * vertical, "plain": 0 * rows}
    pixels = np.add(mean_colour, 35 * patterns[texture][..., None] + rng.normal(0, 6, (*shape, 3)))
    return np.clip(pixels, 0, 255).astype(np.uint8)


def generate_tissue(grain_size, rng, shape=(27, 27), mean_colour=MEAN_COLOUR):
    """Return an isotropic random field of correlation length ``grain_size``, stained in ``mean_colour``."""
    field = ndimage.gaussian_filter(rng.normal(size=shape), grain_size, mode="wrap")
    concentrations = np.exp(0.3 * (field - field.mean()) / field.std())[..., None]
    pixels = 255 * (np.divide(mean_colour, 255) ** concentrations) + rng.normal(0, 2, (*shape, 3))
    return np.clip(pixels, 0, 255).astype(np.uint8)


def convert_to_grey(image):
    return np.asarray(Image.fromarray(image).convert("L"))


def generate_textures(images_per_class, textures=TEXTURES[:2], seed=0):
    """Return images and labels of classes that differ only in texture. The colour varies at random."""
    rng = np.random.default_rng(seed)
    labels = np.tile(textures, images_per_class)
    return [generate_image(label, rng, mean_colour=rng.normal(MEAN_COLOUR, 5)) for label in labels], labels


def generate_colour_classes(images_per_class, seed=0):
    """Return images and labels of two classes that differ only in colour, which a few patches can learn."""
    rng, colours = np.random.default_rng(seed), {"blue": (150, 150, 200), "pink": (200, 140, 170)}
    labels = np.tile(list(colours), images_per_class)
    return [
        generate_image("dots", rng, mean_colour=rng.normal(colours[label], 4)) for label in labels
    ], labels


def save_image(path, pixels=None):
    """Write ``pixels``, or a default image, to ``path``, creating its directory. Return ``path``."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(generate_image("dots", np.random.default_rng(0)) if pixels is None else pixels).save(path)
    return path
