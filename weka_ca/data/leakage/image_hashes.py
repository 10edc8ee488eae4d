"""Hashing images, so that the same pixels in another format or with other metadata are equal."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from weka_ca.deepca.decoding.files import decode_file
from weka_ca.deepca.decoding.raw_image import RawImage
from weka_ca.deepca.image_io import map_images
from weka_ca.schema import Array

MAX_DECODED_BYTES = 256 * 2**20
"""If the files are larger in total, their bytes are compared, because decoding would take minutes."""


def hash_images(paths: Sequence[Path]) -> Array:
    """Return a uint64 for each image, equal for identical images."""
    statuses = [path.stat() for path in paths]
    size_counts = Counter(status.st_size for status in statuses)
    can_decode = sum(status.st_size for status in statuses) <= MAX_DECODED_BYTES

    def hash_image(index: int) -> int:
        status = statuses[index]
        if not can_decode and size_counts[status.st_size] == 1:
            return status.st_size
        return _hash_file(paths[index].absolute(), can_decode, (status.st_size, status.st_mtime_ns))

    return np.array(map_images(hash_image, range(len(paths)), os.process_cpu_count() or 1), np.uint64)


@lru_cache(maxsize=1 << 17)  # The report needs the hashes again. A changed file has another ``version``.
def _hash_file(path: Path, can_decode: bool, version: tuple[int, int]) -> int:
    if not can_decode:
        return int.from_bytes(hashlib.sha256(path.read_bytes()).digest()[:8])
    image = decode_file(path)
    if isinstance(image, RawImage) and image.samples.dtype != np.uint8:
        pixels = image.samples.astype(np.float32)  # Converting to 8 bits could make dark images equal.
    else:
        pixels = np.asarray(image.convert_to_rgb() if isinstance(image, RawImage) else image)
    return int.from_bytes(hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).digest()[:8])
