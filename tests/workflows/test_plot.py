from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.harness import make_task, write_arff
from tests.workflows.study_data import write_breakhis
from weka_ca import DeepCAFeatures, SCAClassifier, save_model
from weka_ca.automata.sca.kernels import UNLABELLED
from weka_ca.cli.main import main
from weka_ca.data.images import find_images
from weka_ca.data.sources import load_task
from weka_ca.schema import Attribute
from weka_ca.workflows.plot.attribute_selection import select_axis_attributes
from weka_ca.workflows.plot.panels import colour_regions
from weka_ca.workflows.plot.pixel_grid import PixelGrid
from weka_ca.workflows.plot.regions import predict_regions


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def iris_grid():
    return PixelGrid(select_axis_attributes(load_task("iris"), None, None))


@pytest.fixture
def image_path(tmp_path):
    """One image of the directory ``images``, to which the model file ``model`` is fitted."""
    paths = find_images(write_breakhis(tmp_path / "images", {40: 2}))
    save_model(DeepCAFeatures(layers=2).fit(paths, [0, 0, 1, 1]), tmp_path / "model")
    return str(paths[0])


def read_pixels(image):
    return np.asarray(image.convert("RGB")) / 255


@pytest.mark.parametrize(
    ("x_name", "y_name", "expected"),
    [(None, None, ["a", "b"]), (None, "a", ["b", "a"]), ("colour", None, ["colour", "a"])],
)
def test_unnamed_axes_default_to_the_best_class_separators(x_name, y_name, expected):
    task = select_axis_attributes(make_task((200, 200)), x_name, y_name)
    assert [attribute.name for attribute in task.attributes] == expected


def test_temperatures_and_regions_come_from_the_same_model(iris_grid):
    (regions,) = predict_regions(iris_grid, ["SCA -cells 40,25 -min-steps 0"])
    *_, lattice = regions.sca_model.replay_diffusion()
    temperatures, labels = iris_grid.rasterize_lattice(regions.sca_model.binning_, lattice)
    has_label = labels != UNLABELLED
    assert 0.1 < has_label.mean() < 0.95
    np.testing.assert_array_equal(regions.labels[has_label], labels[has_label])
    assert temperatures[has_label].min() > 0
    assert np.nanmax(temperatures) == 100


def test_regions_plot_shows_each_class_and_keeps_an_existing_file(iris_grid, capsys):
    Path("regions.png").write_text("existing")
    assert main(["plot", "regions"]) == 0
    assert (capsys.readouterr().out, Path("regions.png").read_text()) == ("regions-2.png\n", "existing")
    pixels = read_pixels(Image.open("regions-2.png"))
    for class_tint in colour_regions(iris_grid, np.arange(len(iris_grid.points)) % 3)[0, :3]:
        assert np.mean(np.abs(pixels - class_tint).max(axis=2) < 0.01) > 0.02


def test_regions_plot_handles_nominal_axes_missing_values_and_markup_characters(tmp_path):
    task = replace(make_task(), target=Attribute("class", ("$^$", "_hidden", "<b>")))
    arguments = ["--x", "colour", "--classifier", "SCA", "--classifier", "J48", "--out", "new/plot.svg"]
    assert main(["plot", "regions", str(write_arff(task, tmp_path)), *arguments]) == 0
    svg = Path("new/plot.svg").read_text(encoding="utf-8")
    assert all(text in svg for text in ("$^$", "_hidden", "&lt;b&gt;", "green", "J48"))


def test_unlabelled_area_shrinks_during_the_animation():
    assert main(["plot", "spread", "--frames", "6", "--classifier", "SCA -cells 40"]) == 0
    animation, white_fractions = Image.open("spread.gif"), []
    for frame_index in range(animation.n_frames):
        animation.seek(frame_index)
        region_panel = read_pixels(animation)[:, animation.width * 3 // 5 :]
        white_fractions.append(np.mean(region_panel.min(axis=2) > 0.95))
    assert 4 <= len(white_fractions) <= 6
    assert white_fractions[0] > white_fractions[1] > white_fractions[-1]


@pytest.mark.parametrize(
    ("arguments", "layer_count"), [(["--model", "model"], 2), (["--data", "images", "--layers", "3"], 3)]
)
def test_layers_plot_has_one_panel_per_layer(image_path, arguments, layer_count):
    assert main(["plot", "layers", image_path, *arguments, "--out", "layers.svg"]) == 0
    assert Path("layers.svg").read_text().count("Layer ") == layer_count


@pytest.mark.parametrize("preset", ["default", "pyramid"])
def test_layers_caption_explains_false_colours_for_the_default_preset(image_path, preset):
    assert main(["plot", "layers", image_path, "--data", "images", "--preset", preset, "--out", "a.svg"]) == 0
    assert ("False colours" in Path("a.svg").read_text()) == (preset == "default")


def test_layers_plot_rejects_table_inputs_and_overwriting_an_image(image_path, capsys):
    save_model(SCAClassifier().fit([[0], [1]], [0, 1]), "table-model")
    for arguments, expected_message in [
        (["--model", "table-model"], "not a DeepCA model"),
        (["--data", "iris"], "iris is a table"),
        (["--model", "model", "--out", image_path], "one of the input images"),
    ]:
        assert main(["plot", "layers", image_path, *arguments]) == 2
        assert expected_message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["regions", "--x", "height"], "no attribute 'height'"),
        (["regions", "wine", "--x", "ash", "--y", "ash"], "both are 'ash'"),
        (["regions", "--out", "data.csv"], "must end in .png"),
        (["regions", "--classifier", "DeepCA"], "plot layers"),
        (["regions", "--classifier", "SCA -cells 2,2,2"], "3 counts"),
        (["spread", "--classifier", "J48"], "must be SCA"),
        (["spread", "--frames", "2"], "--frames"),
        (["layers", "absent.png", "--data", "iris"], "absent.png"),
    ],
)
def test_invalid_arguments_print_one_error_line_and_write_nothing(arguments, expected_message, capsys):
    assert main(["plot", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert expected_message in line
    assert list(Path().iterdir()) == []
