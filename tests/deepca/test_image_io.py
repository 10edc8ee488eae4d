import struct
import zlib

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image

from tests.synthetic_images import generate_image, save_image
from weka_ca.deepca.image_io import (
    check_image,
    map_images,
    read_downscaled_planes,
    read_image,
    read_resized_planes,
    validate_image_sources,
)
from weka_ca.errors import InputError

RGB_PIXELS = generate_image("dots", np.random.default_rng(0))
GREY_PIXELS = RGB_PIXELS[..., 1]


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize(
    "image",
    [
        Image.fromarray(GREY_PIXELS),
        Image.fromarray(GREY_PIXELS).convert("LA"),
        Image.fromarray(GREY_PIXELS).convert("RGBA"),
        Image.fromarray(GREY_PIXELS).convert("P"),
        Image.fromarray(GREY_PIXELS.astype(np.uint16) * 257),
        Image.fromarray((GREY_PIXELS.astype(np.uint16) * 257).astype(">u2")),
    ],
    ids=lambda image: image.mode,
)
def test_all_image_modes_decode_to_the_same_pixels(tmp_path, image, suffix):
    image.save(tmp_path / f"image.{suffix}")
    np.testing.assert_array_equal(read_image(tmp_path / f"image.{suffix}"), np.dstack([GREY_PIXELS] * 3))


def test_released_decoding_requires_floats_in_the_unit_interval(tmp_path):
    scaled_path = save_image(tmp_path / "scaled.tif", GREY_PIXELS / np.float32(255))
    np.testing.assert_array_equal(read_image(scaled_path, scale=None), np.dstack([GREY_PIXELS] * 3))
    with pytest.raises(InputError, match=r"raw\.tif.*between 0 and 1"):
        read_image(save_image(tmp_path / "raw.tif", GREY_PIXELS.astype(np.float32)), scale=None)


def test_transparent_pixels_are_composited_over_white(tmp_path):
    alpha = np.where(np.arange(64) < 10, 0, 255) + np.zeros((48, 1))
    pixels = np.asarray(
        read_image(save_image(tmp_path / "a.png", np.dstack([RGB_PIXELS, alpha]).astype(np.uint8)))
    )
    assert (pixels[:, :10] == 255).all()
    np.testing.assert_array_equal(pixels[:, 10:], RGB_PIXELS[:, 10:])


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(RGB_PIXELS)).save(tmp_path / "a.jpg", exif=exif, quality=100, subsampling=0)
    np.testing.assert_allclose(np.asarray(read_image(tmp_path / "a.jpg"), float), RGB_PIXELS, atol=5)


@pytest.mark.parametrize(
    ("shape", "downscaled_shape"), [((460, 700), (230, 350)), ((700, 460), (350, 230)), ((1, 1), (1, 1))]
)
def test_downscaling_keeps_the_aspect_ratio_and_resizing_does_not(shape, downscaled_shape):
    image = np.full((*shape, 3), 77, np.uint8)
    np.testing.assert_array_equal(
        read_downscaled_planes(image, (350, 230)), np.full((3, *downscaled_shape), 77)
    )
    np.testing.assert_array_equal(read_resized_planes(image, (350, 230)), np.full((3, 230, 350), 77))


@pytest.mark.parametrize("read", [check_image, read_image])
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
@pytest.mark.parametrize("kept_fraction", [0, 0.01, 0.7])
def test_error_names_a_truncated_file(tmp_path, read, suffix, kept_fraction):
    path = save_image(tmp_path / f"truncated.{suffix}")
    path.write_bytes(path.read_bytes()[: int(kept_fraction * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"truncated\.{suffix}"):
        map_images(read, [path], 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [9_000, 12_000, 100_000])
def test_oversized_image_is_rejected_from_its_header(tmp_path, side):
    path = save_image(tmp_path / "oversized.png")
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(InputError, match=r"oversized\.png has more than 64,000,000 pixels"):
        map_images(read_image, [path, path], 2)


@pytest.mark.parametrize("make_container", [list, tuple, np.array, pd.Series, pd.DataFrame, iter])
def test_paths_are_accepted_in_any_container(make_container):
    assert validate_image_sources(make_container(["a.png", "b.png"])) == ["a.png", "b.png"]


@pytest.mark.parametrize(
    "images", ["a.png", None, RGB_PIXELS, [RGB_PIXELS.T], [RGB_PIXELS * 1j], [RGB_PIXELS[:0]], [np.nan]]
)
def test_invalid_image_sources_are_rejected(images):
    with pytest.raises(InputError, match="expected"):
        validate_image_sources(images)
