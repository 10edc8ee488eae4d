"""Changes of uint8 images of shape (height, width, 3), such as laboratories and scanners make."""

import numpy as np
from PIL import Image

# The optical densities of haematoxylin and eosin, from Ruifrok and Johnston (2001), and the residual axis.
_HAEMATOXYLIN, _EOSIN = np.array([0.65, 0.70, 0.29]), np.array([0.07, 0.99, 0.11])
_STAINS = np.array([_HAEMATOXYLIN, _EOSIN, np.cross(_HAEMATOXYLIN, _EOSIN)])


def apply_white_balance(image):
    """Scale the channels so that the brightest 5% of the pixels, the slide's background, are neutral."""
    brightness = image.sum(axis=2)
    background = image[brightness >= np.percentile(brightness, 95)].mean(axis=0)
    return np.clip(image * (230 / background), 0, 255).astype(np.uint8)


def convert_to_grey(image):
    return np.asarray(Image.fromarray(image).convert("L").convert("RGB"))


def restain_slide(image, slide_index):
    """Scale each stain by up to 30% and each channel's light by up to 10%, alike for one slide's images."""
    rng = np.random.default_rng(slide_index)
    strengths, gains = np.r_[rng.uniform(0.7, 1.3, 2), 1], rng.uniform(0.9, 1.1, 3)
    densities = -np.log((image + 1.0) / 256) @ (np.linalg.inv(_STAINS) * strengths @ _STAINS)
    return np.clip(256 * gains * np.exp(-densities) - 0.5, 0, 255).astype(np.uint8)


def crop_centre(image, side=32):
    top, left = (max(size - side, 0) // 2 for size in image.shape[:2])
    return image[top : top + side, left : left + side]


def transpose_image(image):
    """Apply a quarter turn and a flip."""
    return np.ascontiguousarray(image.transpose(1, 0, 2))
