import base64
import io
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from tests.evaluation.synthetic import make_stub_task, simulate_scores
from tests.report.image_scores import make_image_scores, make_image_task
from tests.report.rendering import render_report
from tests.synthetic_images import save_image
from weka_ca.data.task import GroupOrigin
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.report.thumbnails import create_thumbnail
from weka_ca.report.view_model import build_report_view


@pytest.fixture
def task(tmp_path):
    return make_image_task([save_image(tmp_path / f"{index}.png") for index in range(4)])


def build_gallery(task, wrong_probabilities):
    analysis = analyse_scores(make_image_scores([task], wrong_probabilities))
    return build_report_view(analysis, ()).mistake_galleries[task.name]


def list_paths(gallery):
    return [mistake.path for mistake in gallery.mistakes]


def generate_noise(*shape):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


def decode_thumbnail(thumbnail):
    header, content = thumbnail.data_uri.split(";base64,")
    image = Image.open(io.BytesIO(base64.b64decode(content)))
    assert header == f"data:{image.get_format_mimetype()}"
    return image


def test_each_image_appears_once_with_its_most_confident_mistake(task):
    gallery = build_gallery(task, {"J48": [[0.6, 0.1, 0.9, 0.2], [0.95, 0.1, 0.3, 0.7]]})
    assert list_paths(gallery) == ["0.png", "2.png", "3.png"]
    assert gallery.mistakes[0].fields == {
        "True": task.classes[task.labels[0]],
        "Predicted": task.classes[1 - task.labels[0]],
        "Probability": "0.950",
        "Wrong in": "2 of 2 tests",
    }
    assert gallery.mistakes[1].fields["Wrong in"] == "1 of 2 tests"


def test_ties_go_to_the_image_that_other_classifiers_misclassify(task):
    gallery = build_gallery(task, {"J48": [[1, 1, 0, 0]], "MLP": [[0, 0.6, 0.6, 0.6]]})
    assert (gallery.title, list_paths(gallery)) == ("Most confident mistakes of J48", ["1.png", "0.png"])


def test_best_classifier_with_a_mistake_is_shown_and_zeror_only_if_alone(task):
    baseline, perfect = {"ZeroR": [[0.6, 0, 0, 0]]}, {"MLP": [[0, 0, 0, 0]]}
    gallery = build_gallery(task, {"J48": [[0, 0, 0.7, 0.8]]} | baseline | perfect)
    assert list_paths(gallery) == ["3.png", "2.png"]
    assert gallery.caption.startswith("MLP predicted no wrong class. Showing 2 of the 2 test images that J48")
    assert build_gallery(task, baseline | perfect)[1:] == ([], "MLP predicted no wrong class.")
    assert list_paths(build_gallery(task, baseline)) == ["0.png"]


def test_unclassified_and_zero_weight_images_are_not_mistakes(task):
    scores = make_image_scores([replace(task, weights=np.array([1.0, 0, 1, 1]))], {"J48": [[1, 1, 1, 0]]})
    scores.results[0].predictions.records[0].predicted[0] = -1
    assert list_paths(build_report_view(analyse_scores(scores), ()).mistake_galleries["tiles"]) == ["2.png"]


@pytest.mark.parametrize(
    ("fields", "expected_group"),
    [
        ({"groups": np.array(list("pqrs"))}, "q"),
        ({"group_origin": GroupOrigin.SUBJECTS, "subjects": {"donor": np.array(list("wxyz"))}}, "x"),
        ({"group_origin": GroupOrigin.COPIES}, None),
    ],
)
def test_only_a_named_group_is_shown(task, fields, expected_group):
    task = replace(task, **{"groups": np.arange(4)} | fields)
    assert build_gallery(task, {"J48": [[0, 1, 0, 0]]}).mistakes[0].fields.get("Group") == expected_group


def test_absent_and_corrupt_files_get_a_placeholder(task, tmp_path):
    task.images[0].unlink()
    task.images[1].write_text("corrupt")
    html = render_report(make_image_scores([task], {"J48": [[1, 1, 1, 0]]}), tmp_path)
    assert (html.count("The file cannot be read."), html.count("<img")) == (2, 1)
    assert "<code>0.png</code>" in html


@pytest.mark.parametrize(("dataset_count", "expected_count"), [(1, 15), (10, 90)])
def test_thumbnail_count_and_report_size_are_bounded(tmp_path, dataset_count, expected_count):
    images = [save_image(tmp_path / "noise.png", generate_noise(96, 96, 3))] * 40
    tasks = [make_image_task(images, f"tiles {index}") for index in range(dataset_count)]
    html = render_report(make_image_scores(tasks, {"J48": [[1] * 40]}), tmp_path)
    assert html.count("<img") == expected_count
    assert len(html) < 45_000 * expected_count


def test_tables_have_no_gallery(tmp_path):
    assert "confident mistakes" not in render_report(
        simulate_scores([make_stub_task()], {"J48": 1}), tmp_path
    )


def test_tiny_image_is_lossless_and_enlarged_by_a_whole_factor(tmp_path):
    thumbnail = create_thumbnail(save_image(tmp_path / "tiny.png", pixels := generate_noise(27, 27, 3)))
    np.testing.assert_array_equal(decode_thumbnail(thumbnail), pixels)
    assert thumbnail[1:] == (189, 189, True)


@pytest.mark.parametrize(("shape", "expected_size"), [((460, 700), (192, 126)), ((3000, 2), (1, 192))])
def test_large_image_keeps_its_aspect_ratio(tmp_path, shape, expected_size):
    thumbnail = create_thumbnail(save_image(tmp_path / "large.png", generate_noise(*shape)))
    assert decode_thumbnail(thumbnail).size == (thumbnail.width, thumbnail.height) == expected_size
    assert not thumbnail.is_enlarged


@pytest.mark.parametrize(("dtype", "maximum"), [(np.uint16, 4095), (np.float32, 1)])
def test_high_depth_tiff_is_scaled_to_the_visible_range(tmp_path, dtype, maximum):
    tifffile.imwrite(tmp_path / "deep.tif", np.linspace(0, maximum, 1600).reshape(40, 40).astype(dtype))
    pixels = np.asarray(decode_thumbnail(create_thumbnail(tmp_path / "deep.tif")))
    assert pixels.mean() == pytest.approx(127, abs=10)


def test_thumbnail_is_upright_and_has_no_metadata(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(generate_noise(120, 180, 3)).save(tmp_path / "scan.jpg", exif=exif, comment="Ann Smith")
    image = decode_thumbnail(create_thumbnail(tmp_path / "scan.jpg"))
    assert image.size == (120, 180)
    assert not {"comment", "exif"} & image.info.keys()
