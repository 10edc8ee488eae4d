"""Helpers to create and check image data sets."""

import zlib

import numpy as np

from tests.synthetic_images import generate_image, save_image

BREAKHIS_NAMES = [
    "SOB_B_A-14-101AB-40-001.png",
    "SOB_B_F-14-101CD-100-001.png",
    "SOB_M_DC-14-202-400-007.png",
    "SOB_M_PC-15-303EF-40-001.png",
]
SLIDE_PATHS = [
    f"{label}/slide {slide}_{tile}.png" for label in ("stroma", "tumour") for slide in "123" for tile in "ab"
]


def save_images(directory, *paths):
    for path in paths:
        save_image(directory / path)
    return directory


def save_distinct_images(directory, paths):
    """Unlike those of ``save_images``, the images are not detected as copies."""
    for path in paths:
        save_image(directory / path, generate_image("dots", np.random.default_rng(zlib.crc32(path.encode()))))
    return directory


def save_image_table(directory, paths, name="images.csv"):
    """Each image's class is its first directory."""
    (directory / name).write_text(
        "path,class\n" + "".join(f"{path},{path.split('/')[0]}\n" for path in paths)
    )
    return directory / name


def get_names_and_labels(task):
    return [(image.name, task.classes[label]) for image, label in zip(task.images, task.labels, strict=True)]
