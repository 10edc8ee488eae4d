import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.persistence.synthetic import CLASSES, generate_images
from weka_ca import DeepCAClassifier, DeepCAFeatures, save_model

FIXTURES = Path(__file__).with_name("fixtures")
BOUNDS_CHECKING = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "1"}


@pytest.mark.parametrize(
    ("pattern", "environment"),
    [
        ("*.model", BOUNDS_CHECKING),
        # Numba does not check HeatBoost's SIMD loads. Interpreted, a load past the end is a short slice.
        ("HeatBoost.model", {"NUMBA_DISABLE_JIT": "1"}),
    ],
    ids=["compiled", "interpreted"],
)
def test_mutation_with_valid_checksum_never_indexes_out_of_bounds(
    pattern, environment, tmp_path, pytestconfig
):
    check_mutations(sorted(FIXTURES.glob(f"*/{pattern}")), environment, tmp_path, pytestconfig)


def test_mutation_of_the_current_default_preset_never_indexes_out_of_bounds(tmp_path, pytestconfig):
    """No release has stored this preset's arrays yet, so the models are fitted here."""
    labels = np.arange(18) % 3
    images = generate_images(labels, np.random.default_rng(0))
    grey_images = np.repeat(images[..., :1], 3, axis=3)  # The ridge head has other weights for these.
    model_paths = []
    for name, estimator, inputs in [
        ("colour/DeepCA", DeepCAClassifier(layers=2), images),
        ("grey/DeepCA", DeepCAClassifier(layers=1, rules="fixed"), grey_images),
        ("colour/DeepCAFeatures", DeepCAFeatures(layers=2), images),
    ]:
        model_paths.append(path := tmp_path / f"{name}.model")
        path.parent.mkdir(exist_ok=True)
        np.savez(path.with_name("inputs.npz"), images=inputs)
        save_model(estimator.fit(list(images), CLASSES[labels]), path)
    check_mutations(model_paths, BOUNDS_CHECKING, tmp_path, pytestconfig)


def check_mutations(model_paths, environment, tmp_path, pytestconfig):
    result = subprocess.run(
        [sys.executable, "-m", "tests.persistence.mutations", *model_paths],
        cwd=pytestconfig.rootpath,
        # Numba's cache key does not include bounds checking.
        env=os.environ | environment | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count(" rejected, ") == len(model_paths) > 0
