import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.synthetic_images import generate_image, generate_textures, save_image
from weka_ca import DeepCAClassifier, DeepCAFeatures, load_model, save_model
from weka_ca.cli.main import main
from weka_ca.data.options import ReadOptions
from weka_ca.data.sources import load_task
from weka_ca.errors import InputError
from weka_ca.workflows.plot.activation import compute_class_maps
from weka_ca.workflows.plot.activation_figure import ClassMap, create_colour_scale
from weka_ca.workflows.plot.held_out_image import hold_out_image

RELEASED_MODELS = Path(__file__).parents[1] / "persistence" / "fixtures" / "0.1.0"
TEXTURES = ("dots", "plain")
PATTERN = r"slide\d"
PLOTTED_IMAGE = Path("images/dots/slide0_0.png")


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    """Three slides with two images of each class, a model, and an image with a texture in each half."""
    directory = tmp_path_factory.mktemp("activation")
    images, labels = generate_textures(6, TEXTURES)
    for index, (pixels, label) in enumerate(zip(images, labels, strict=True)):
        save_image(directory / "images" / label / f"slide{index // 4}_{index}.png", pixels)
    save_model(DeepCAClassifier(layers=2).fit(images, labels), directory / "model")
    rng = np.random.default_rng(1)
    save_image(
        directory / "halves.png", np.hstack([generate_image(name, rng, (96, 96)) for name in TEXTURES])
    )
    return directory


@pytest.fixture(autouse=True)
def working_directory(input_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(input_directory, tmp_path, dirs_exist_ok=True))


def plot_texts(*arguments):
    """Plot to an SVG file, and return its lines of text, which matplotlib writes as comments."""
    assert main(["plot", "activation", *map(str, arguments), "--out", "plot.svg"]) == 0
    return re.findall(r"<!-- (.*) -->", Path("plot.svg").read_text(encoding="utf-8"))


def get_panel_classes(texts):
    titles = (re.fullmatch(r"(?!Predicted)(.*): (&[lg]t; )?[\d.]+%", text) for text in texts)
    return [title[1] for title in titles if title]


def test_each_class_has_evidence_in_its_own_half():
    _, _, class_maps = compute_class_maps(load_model("model"), Path("halves.png"))
    left_excess = {
        name: log_odds[:, :64].mean() - log_odds[:, -64:].mean() for name, _, log_odds in class_maps
    }
    assert left_excess["dots"] > 0 > left_excess["plain"]


def test_log_odds_are_positive_where_the_local_probability_exceeds_chance():
    model = load_model(RELEASED_MODELS / "DeepCA.model")
    (logits,) = model.predict_activation_maps(["halves.png"])
    odds = np.exp(logits.astype(float) - logits.max(axis=0))
    for name, _, log_odds in compute_class_maps(model, Path("halves.png"))[2]:
        index = model.get_output_names().index(name)
        expected = np.log(2 * odds[index] / np.delete(odds, index, axis=0).sum(axis=0))
        np.testing.assert_allclose(log_odds, expected, atol=1e-3)


def test_overlays_have_both_colours_and_the_default_name_is_unused(capsys):
    Path("activation.png").write_text("existing")
    assert main(["plot", "activation", "halves.png", "--model", "model"]) == 0
    assert (capsys.readouterr().out, Path("activation.png").read_text()) == ("activation-2.png\n", "existing")
    pixels = np.asarray(Image.open("activation-2.png").convert("RGB"), int)
    overlays = pixels[: len(pixels) // 2, pixels.shape[1] // 3 :]  # Above the colour bar.
    warmth = overlays[..., 0] - overlays[..., 2]
    assert np.mean(warmth > 10) > 0.01
    assert np.mean(warmth < -10) > 0.01


@pytest.mark.parametrize(("strongest", "expected_limit"), [(-3, 2), (0.1, 2), (3.2, 4), (700, 5)])
def test_colour_scale_is_symmetric_and_ignores_excluded_classes(strongest, expected_limit):
    class_maps = [ClassMap("a", 1, np.array([[strongest]])), ClassMap("b", 0, np.array([[-690]]))]
    assert create_colour_scale(class_maps).get_clim() == (-expected_limit, expected_limit)


@pytest.mark.parametrize(
    "name", ["DeepCA.model", "DeepCA-network.model", "DeepCA-paper.model", "train/DeepCA/model"]
)
def test_released_model_shows_its_prediction_and_classes_by_probability(name):
    model = load_model(RELEASED_MODELS / name)
    (probabilities,) = model.predict_proba(["halves.png"])
    expected = model.classes_[np.argsort(-probabilities, kind="stable")].tolist()
    texts = plot_texts("halves.png", "--model", RELEASED_MODELS / name)
    assert get_panel_classes(texts) == expected
    percentage = "&gt; 99.9%" if probabilities.max() > 0.999 else f"{probabilities.max():.1%}"
    assert f"Predicted {expected[0]}: {percentage}" in texts


def test_fifty_classes_are_bounded_and_selectable(capsys):
    images = list(np.random.default_rng(0).integers(0, 256, (100, 27, 27, 3), np.uint8))
    model = DeepCAClassifier("pyramid", layers=1, penalty=1).fit(images, np.arange(100) % 50)
    save_model(model, "many")
    image_path = save_image(Path("small.png"), images[7])
    ranking = np.argsort(-model.predict_proba([image_path])[0], kind="stable").astype(str).tolist()
    texts = plot_texts(image_path, "--model", "many")
    assert get_panel_classes(texts) == ranking[:5]
    assert "5 of 50 classes" in " ".join(texts)

    texts = plot_texts(image_path, "--model", "many", "--class", ranking[40], "--class", ranking[9])
    assert get_panel_classes(texts) == [ranking[9], ranking[40]]
    assert any(text.startswith(f"Predicted {ranking[0]}:") for text in texts)

    class_arguments = [f"--class={name}" for name in ranking[:12]]
    assert main(["plot", "activation", "small.png", "--model", "many", *class_arguments]) == 2
    assert "at most 11 classes, not 12" in capsys.readouterr().err


def test_class_and_file_names_are_plain_text():
    images, _ = generate_textures(2, TEXTURES)
    save_model(DeepCAClassifier(layers=1).fit(images, ["$^$", "_<b>"] * 2), "markup")
    image_path = shutil.copy("halves.png", os.fsdecode(b"$\\x$\xff.png"))
    texts = plot_texts(image_path, "--model", "markup")
    assert sorted(get_panel_classes(texts)) == ["$^$", "_&lt;b&gt;"]
    assert r"$\x$\xff.png" in texts


@pytest.mark.parametrize("shape", [(1, 1), (27, 27), (1, 900), (900, 3), (2000, 3000)])
def test_image_of_any_size_gives_bounded_maps_and_a_bounded_figure(shape):
    path = save_image(Path("sized.bmp"), np.random.default_rng(0).integers(0, 256, shape, np.uint8))
    model = load_model("model")
    pixels, (_, probability), class_maps = compute_class_maps(model, path)
    assert probability == model.predict_proba([path]).max()
    assert class_maps[0].log_odds.shape == pixels.shape[:2]
    assert class_maps[0].log_odds.size == pytest.approx(min(np.prod(shape), 1024**2), rel=0.01)
    assert main(["plot", "activation", str(path), "--model", "model"]) == 0
    assert max(Image.open("activation.png").size) < 1100


def test_16_bit_image_is_shown_on_the_scale_of_the_model():
    images, labels = generate_textures(3, TEXTURES)
    samples = [image[..., 0].astype(np.uint16) * 16 for image in images]
    model = DeepCAClassifier(layers=1, white_level=255 * 16).fit(samples, labels)
    path = save_image(Path("deep.tif"), samples[0])
    pixels, (name, probability), _ = compute_class_maps(model, path)
    np.testing.assert_allclose(pixels[..., 0], images[0][..., 0], atol=1)
    assert (name, probability) == (model.predict([path])[0], model.predict_proba([path]).max())


def test_data_gives_the_model_that_train_fits_without_the_group(store, capsys):
    options = ["--group-pattern", PATTERN, "--class-weight", "balanced"]
    Path("images/plain/slide1_5.png").unlink()
    texts = plot_texts(PLOTTED_IMAGE, "--data", "images", "--layers", "1", *options)
    description = "Training excludes the image and its group 'slide0' (4 images), and uses the other 7 images"
    assert description in capsys.readouterr().err
    assert description in " ".join(texts)

    shutil.copytree("images", "other", ignore=shutil.ignore_patterns("slide0*"))
    assert main(["train", "other", "--classifier", "DeepCA -layers 1", "--out", "trained", *options]) == 0
    expected_texts = plot_texts(PLOTTED_IMAGE, "--model", "trained")
    assert [text for text in texts if "%" in text] == [text for text in expected_texts if "%" in text]


def test_copy_in_another_format_holds_out_the_group_of_the_original():
    Image.open(PLOTTED_IMAGE).save("copy.bmp")
    task = load_task("images", ReadOptions(group_pattern=PATTERN))
    training_task, description = hold_out_image(task, Path("copy.bmp"))
    assert sorted(training_task.groups) == ["slide1"] * 4 + ["slide2"] * 4
    assert "labelled 'dots'" in description


def test_ungrouped_data_holds_out_the_image_and_its_copies():
    shutil.copy(PLOTTED_IMAGE, "images/dots/copy.png")
    training_task, description = hold_out_image(load_task("images"), PLOTTED_IMAGE)
    assert len(training_task) == 11
    assert not {"copy.png", PLOTTED_IMAGE.name} & {path.name for path in training_task.images}
    assert "the image and 1 copy" in description
    assert "--group-pattern" in description


def test_new_image_holds_out_nothing():
    training_task, description = hold_out_image(load_task("images"), Path("halves.png"))
    assert len(training_task) == 12
    assert "not in the data" in description


def test_class_that_only_the_held_out_group_has_is_reported():
    path = save_image(Path("images/rare/slide0_12.png"), generate_image("across", np.random.default_rng(0)))
    texts = plot_texts(path, "--data", "images", "--group-pattern", PATTERN, "--layers", "1")
    assert "No training image of 'rare' remains." in " ".join(texts)
    assert "rare: 0.0%" in texts


def test_holding_out_one_of_two_classes_is_rejected():
    with pytest.raises(InputError, match=r"group 'dots' .* fewer than two classes"):
        hold_out_image(load_task("images", ReadOptions(group_pattern="dots|plain")), PLOTTED_IMAGE)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["--model", RELEASED_MODELS / "SCA.model"], "not a DeepCA model, but a SCA classifier"),
        (["--model", RELEASED_MODELS / "train/J48/model"], "not a DeepCA model, but a WEKA classifier"),
        (["--model", "features"], "DeepCAFeatures model, which predicts no classes"),
        (["--model", "model", "--class", "Dots"], "one of 'dots', 'plain', not 'Dots'"),
        (["--data", "images", "--class", "Dots"], "one of 'dots', 'plain', not 'Dots'"),
        (["--model", "model", "--group-pattern", PATTERN], "--group-pattern applies only to --data"),
        (["--data", "images", "--preset", "best"], "preset"),
        (["--data", "iris"], "iris is a table"),
        (["--model", "model", "--out", "images/../halves.png"], "one of the input images"),
        (["--data", "images", "--out", PLOTTED_IMAGE], "one of the input images"),
        (["--model", "model.png", "--out", "model.png"], "the model file"),
    ],
)
def test_invalid_arguments_are_reported_and_change_no_file(arguments, expected_message, capsys):
    shutil.copy("model", "model.png")
    save_model(DeepCAFeatures("pyramid", layers=1).fit(*generate_textures(2, TEXTURES)), "features")
    contents = {path: path.read_bytes() for path in Path().rglob("*.png")}
    assert main(["plot", "activation", "halves.png", *map(str, arguments)]) == 2
    assert expected_message in capsys.readouterr().err.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().rglob("*.png")} == contents
