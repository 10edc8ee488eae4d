import base64
from pathlib import Path

import mlflow
import numpy as np
import pytest
from mlflow.utils.proto_json_utils import dataframe_from_parsed_json
from PIL import Image

import weka_ca
from tests.cli.models.support import capture_error, run_predict, run_train

IMAGE_PATH = "images/fine/0.png"


@pytest.fixture(scope="module", autouse=True)
def image_directory(working_directory):
    """``images``, with six noisy images each of coarse and of fine stripes."""
    rng = np.random.default_rng(0)
    for label, stripe_width in (("coarse", 16), ("fine", 2)):
        Path("images", label).mkdir(parents=True)
        stripes = (np.arange(96) // stripe_width % 2 * 150)[:, None, None]
        for index in range(6):
            pixels = stripes + rng.integers(0, 60, (96, 96, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(f"images/{label}/{index}.png")


@pytest.fixture(scope="module")
def model(image_directory):
    return run_train("images", "DeepCA -layers 1", "images.wca")


@pytest.fixture(scope="module")
def predictions(model):
    return run_predict(model.path, "images")


def test_predict_accepts_a_directory_a_file_or_a_table_of_paths(model, predictions):
    assert predictions.predicted.tolist() == [Path(path).parent.name for path in predictions.image]
    expected = predictions.set_index("image").p_fine[IMAGE_PATH]
    assert run_predict(model.path, IMAGE_PATH).p_fine[0] == pytest.approx(expected)
    assert run_predict(model.path, predictions[["image"]]).equals(predictions)


def test_pyfunc_accepts_file_contents_and_rejects_paths(model, predictions):
    pyfunc = mlflow.pyfunc.load_model(model.uri)
    records = [{"image": base64.b64encode(Path(IMAGE_PATH).read_bytes()).decode()}]
    request = dataframe_from_parsed_json(records, "records", pyfunc.metadata.get_input_schema())
    expected = predictions.set_index("image").p_fine[IMAGE_PATH]
    assert pyfunc.predict(request).p_fine[0] == pytest.approx(expected)
    with pytest.raises(weka_ca.InputError, match="not paths"):
        pyfunc.predict(predictions[["image"]])


def test_train_rejects_a_table_classifier_for_images(capsys):
    assert "only DeepCA" in capture_error(capsys, "train", "images", "--classifier=J48", "--out=new.wca")


def test_predict_rejects_a_feature_extractor(capsys):
    extractor = weka_ca.DeepCAFeatures(layers=1).fit([IMAGE_PATH, "images/coarse/0.png"], ["fine", "coarse"])
    weka_ca.save_model(extractor, "features.wca")
    assert "outputs features, not predictions" in capture_error(capsys, "predict", "features.wca", "images")
