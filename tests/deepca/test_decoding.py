"""Files with several channels, pages or more than 8 bits per sample."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from weka_ca.deepca.image_io import check_image, read_image
from weka_ca.errors import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 32, 3), dtype=np.uint8)
PLANES = PIXELS.transpose(2, 0, 1)
FOUR_PLANES = np.concatenate([PLANES, PLANES[:1] // 2])
GREY = {"photometric": "minisblack"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "image"  # A served image has no suffix.


def write_pages(path, *pages, **options):
    with tifffile.TiffWriter(path, **options) as writer:
        for samples, page_options in pages:
            writer.write(samples, **page_options)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (PLANES, {"imagej": True, "metadata": {"axes": "CYX", "mode": "composite"}}),
        (PLANES, {"imagej": True, "metadata": {"axes": "CYX"}, "byteorder": ">", "truncate": True}),
        (PLANES[None, None], {"ome": True, "metadata": {"axes": "TZCYX"}, **GREY}),
        (PLANES, {"photometric": "rgb", "planarconfig": "separate"}),
        (PLANES, {"planarconfig": "separate", **GREY}),
        (PLANES, {"metadata": None, **GREY}),
        (PIXELS, {"planarconfig": "contig", **GREY}),
        (PIXELS, {"photometric": "rgb", "compression": "lzw"}),
        (PIXELS, {"photometric": "rgb", "bigtiff": True, "tile": (16, 16), "compression": "zlib"}),
        (np.dstack([PIXELS, np.full((24, 32), 255)]), {"photometric": "rgb", "extrasamples": ["unassalpha"]}),
        (np.dstack([PIXELS, np.zeros((24, 32))]), {"photometric": "rgb", "extrasamples": ["unspecified"]}),
    ],
)
def test_three_channels_are_read_from_any_tiff_layout(path, samples, options, dtype):
    tifffile.imwrite(path, samples.astype(dtype), **options)
    assert_array_equal(read_image(path), PIXELS)


@pytest.mark.parametrize(("samples", "options"), [(PLANES[:2], {"imagej": True}), (PIXELS[..., :2], {})])
def test_two_channels_become_red_and_green(path, samples, options):
    tifffile.imwrite(path, samples, **options)
    assert_array_equal(read_image(path), PIXELS * [1, 1, 0])


@pytest.mark.parametrize("factor", [1, 257])
def test_16_bit_colour_png_keeps_both_bytes(path, factor):
    path.write_bytes(imagecodecs.png_encode(PIXELS.astype(np.uint16) * factor))
    assert_array_equal(read_image(path), PIXELS)


@pytest.mark.parametrize("encode", [imagecodecs.png_encode, imagecodecs.tiff_encode])
def test_16_bit_transparency_is_composited_over_white(path, encode):
    is_opaque = np.broadcast_to(np.arange(32) >= 10, (24, 32))
    samples = np.dstack([PIXELS, is_opaque * 65535]).astype(np.uint16)
    path.write_bytes(encode(samples, **({} if encode is imagecodecs.png_encode else {"photometric": "rgb"})))
    assert_array_equal(read_image(path), np.where(is_opaque[..., None], PIXELS, 255))


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        *((mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "RGBX", "CMYK", "YCbCr")),
        *(("RGB", {"compression": name}) for name in ("tiff_lzw", "packbits", "jpeg")),
        ("YCbCr", {"compression": "jpeg"}),
        ("1", {"compression": "group4"}),
        *(("RGB", {"tiffinfo": {274: orientation}}) for orientation in (3, 6, 7)),
    ],
)
def test_ordinary_tiff_decodes_as_in_released_models(path, mode, options):
    image = Image.fromarray(PIXELS).convert(mode)
    if "A" in mode:
        image.putalpha(Image.fromarray(PLANES[0]))
    image.save(path, "TIFF", **options)
    assert_array_equal(read_image(path), read_image(path, scale=None))


@pytest.mark.parametrize(
    "pages",
    [
        [(PIXELS, {"subifds": 1}), (PIXELS[::2, ::2], {"subfiletype": 1})],
        [(PIXELS, {"metadata": None}), (PIXELS[::2, ::2], {"metadata": None})],
        [(PIXELS, {}), (PIXELS[:5, :5], {})],
        [(PIXELS[::4, ::4], {"subfiletype": 1}), (PIXELS, {})],
    ],
)
def test_pyramid_levels_and_thumbnails_are_ignored(path, pages):
    write_pages(path, *pages)
    assert_array_equal(read_image(path), PIXELS)


@pytest.mark.parametrize("read", [check_image, read_image])
@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (PLANES, {"imagej": True, "metadata": {"axes": "ZYX"}}, "3 planes along the axis Z"),
        (np.stack([PLANES] * 2), {"imagej": True, "metadata": {"axes": "TCYX"}}, "2 planes along the axis T"),
        (PLANES[:2], {"ome": True, "metadata": {"axes": "ZYX"}}, "2 planes along the axis Z"),
        (FOUR_PLANES, {"imagej": True, "metadata": {"axes": "CYX"}}, "4 channels"),
        (FOUR_PLANES.transpose(1, 2, 0), {"photometric": "rgb"}, "4 channels"),
        (FOUR_PLANES, {"metadata": None, **GREY}, "stack of 4 pages"),
        (np.stack([PIXELS] * 2), {"metadata": None, "photometric": "rgb"}, "stack of 2 pages"),
    ],
)
def test_stack_or_fourth_channel_is_rejected(path, read, samples, options, message):
    tifffile.imwrite(path, samples, **options)
    with pytest.raises(InputError, match=f"{path.name}: .*{message}.*; save"):
        read(path)


@pytest.mark.parametrize("samples", [PLANES[0] * 1j, PLANES[0, 0]])
def test_array_that_is_no_image_is_rejected(path, samples):
    tifffile.imwrite(path, samples)
    with pytest.raises(InputError, match="not an image"):
        read_image(path)


def test_several_images_in_one_file_are_rejected(path):
    write_pages(path, (PIXELS, {}), (PIXELS[2:], {}), ome=True)
    with pytest.raises(InputError, match="2 separate images"):
        read_image(path)


def test_truncated_hyperstack_is_not_read_as_its_first_channel(path):
    tifffile.imwrite(path, PLANES, imagej=True, metadata={"axes": "CYX"})
    path.write_bytes(path.read_bytes()[: 2 * PLANES[0].size])
    with pytest.raises(InputError, match="truncated"):
        read_image(path)


def test_ome_metadata_does_not_pull_in_another_file(tmp_path):
    references = "".join(
        f'<TiffData FirstC="{index}" PlaneCount="1"><UUID FileName="{index}.tif">{index}</UUID></TiffData>'
        for index in range(2)
    )
    for index in range(2):
        description = (
            f'<?xml version="1.0"?><OME UUID="{index}"><Image><Pixels DimensionOrder="XYCZT" Type="uint8" '
            f'SizeX="32" SizeY="24" SizeC="2" SizeZ="1" SizeT="1">{references}</Pixels></Image></OME>'
        )
        tifffile.imwrite(tmp_path / f"{index}.tif", PLANES[index], description=description, metadata=None)
    assert_array_equal(tifffile.imread(tmp_path / "0.tif"), PLANES[:2])
    assert_array_equal(read_image(tmp_path / "0.tif"), PIXELS[..., [0, 0, 0]])


@pytest.mark.parametrize("file_format", ["GIF", "PNG", "WEBP"])
def test_animation_is_rejected(path, file_format):
    first, *others = map(Image.fromarray, PLANES)
    first.save(path, file_format, save_all=True, append_images=others)
    with pytest.raises(InputError, match="animation"):
        check_image(path)


def test_camera_jpeg_with_a_preview_is_read(path):
    Image.fromarray(PIXELS).save(path, "MPO", save_all=True, append_images=[Image.fromarray(PIXELS[:8, :8])])
    assert read_image(path).size == (32, 24)
