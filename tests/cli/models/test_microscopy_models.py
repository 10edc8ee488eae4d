"""ImageJ files with 8-bit values in 16 bits give the results of their PNG copies in every path."""

from dataclasses import replace
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from tests.cli.models.support import run_predict, run_train
from tests.synthetic_images import generate_textures, save_image
from weka_ca.data.images import read_image_folder
from weka_ca.learners.image_features import extract_image_features


@pytest.fixture(scope="module", autouse=True)
def image_directories(working_directory):
    for index, (pixels, label) in enumerate(zip(*generate_textures(4, ("across", "dots")), strict=True)):
        pixels = pixels // 2
        pixels[..., 0] = 50  # The first channel has no signal.
        split = "training_set" if index < 6 else "validation_set"
        save_image(Path("png", split, label, f"{index}.png"), pixels)
        path = Path("tiff", split, label, f"{index}.tif")
        path.parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(path, pixels.transpose(2, 0, 1).astype(np.uint16), imagej=True)


def test_train_predict_and_serving_match_the_png_copies():
    tiff_model, png_model = (run_train(name, "DeepCA -layers 1", f"{name}.wca") for name in ("tiff", "png"))
    predictions, expected = run_predict(tiff_model.path, "tiff"), run_predict(png_model.path, "png")
    assert predictions.predicted.tolist() == [Path(path).parent.name for path in predictions.image]
    assert_array_equal(predictions.p_dots, expected.p_dots)
    request = pd.DataFrame({"image": [Path(path).read_bytes() for path in predictions.image]})
    assert_allclose(mlflow.pyfunc.load_model(tiff_model.uri).predict(request).p_dots, expected.p_dots, 1e-5)


@pytest.mark.parametrize(
    ("train_rows", "weights"), [(np.arange(1, 8), None), (None, np.array([0.0, *[1] * 7]))]
)
def test_baseline_features_take_no_scale_from_a_test_row_or_a_row_of_weight_0(tmp_path, train_rows, weights):
    task = read_image_folder(Path("tiff"))
    bright_path = save_image(tmp_path / "bright.png", np.full((48, 64), 60000, np.uint16))
    task = replace(task, images=(bright_path, *task.images[1:]), weights=weights)
    expected = extract_image_features(read_image_folder(Path("png")), np.arange(1, 8))
    assert_array_equal(extract_image_features(task, train_rows).values[1:], expected.values[1:])
