import numpy as np
import pytest

from tests.synthetic_images import generate_textures, save_image
from weka_ca.data.sources import load_task
from weka_ca.learners.learner import Learner


@pytest.mark.parametrize(
    ("spec", "class_weight", "expected_prior"),
    [
        ("DeepCA", None, 0.8),
        ("DeepCA", "balanced", 0.5),
        ("DeepCA -class-weight balanced", None, 0.5),
        ("DeepCA -class-weight balanced", "balanced", 0.5),
    ],
)
def test_deepca_predicts_its_prior_for_uninformative_images(spec, class_weight, expected_prior, tmp_path):
    images, _ = generate_textures(140, ("plain",))
    for index, pixels in enumerate(images):
        save_image(tmp_path / ("rare" if index % 5 == 0 else "common") / f"{index}.png", pixels)
    task = load_task(tmp_path)
    is_test = np.arange(len(task)) % 7 < 2
    fitted = Learner(f"{spec} -layers 1", class_weight=class_weight).fit(task, np.flatnonzero(~is_test))
    probabilities = fitted.predict_probabilities(task, np.flatnonzero(is_test)).probabilities
    assert probabilities[:, task.classes.index("common")].mean() == pytest.approx(expected_prior, abs=0.08)
