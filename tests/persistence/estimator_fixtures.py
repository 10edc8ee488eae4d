"""Fixtures from ``save_model``: ``NAME.model``, and its outputs for ``inputs.npz`` as ``NAME.npy``."""

import numpy as np

import weka_ca
from tests.persistence.synthetic import CLASSES, decode_matrix, generate_images, generate_matrix

TABLE_MODELS = {
    "SCA": ("SCAClassifier", {}),
    "VotingCA": ("VotingCAClassifier", {}),
    "HeatBoost": ("HeatBoostClassifier", {"max_rounds": 3}),
}
IMAGE_MODELS = {
    "DeepCA": ("DeepCAClassifier", {"layers": 2}),
    "DeepCA-network": ("DeepCAClassifier", {"layers": 1, "head": "network", "hidden": "8,4"}),
    "DeepCA-paper": ("DeepCAClassifier", {"preset": "paper", "patches": 2, "head": "score"}),
    "DeepCAFeatures": ("DeepCAFeatures", {"layers": 2}),
}


def load_inputs(model_path):
    """Return the list of images or the DataFrame for which a fixture's outputs were recorded."""
    with np.load(model_path.with_name("inputs.npz")) as inputs:
        return list(inputs["images"]) if model_path.stem in IMAGE_MODELS else decode_matrix(inputs["numbers"])


def compute_outputs(estimator, inputs):
    """Return a classifier's probabilities or a transformer's features."""
    is_transformer = isinstance(estimator, weka_ca.DeepCAFeatures)
    return estimator.transform(inputs) if is_transformer else estimator.predict_proba(inputs)


def generate_estimator_fixtures(directory):
    if not (directory / "inputs.npz").exists():
        _write_inputs(directory / "inputs.npz")
    for name, (class_name, parameters) in (TABLE_MODELS | IMAGE_MODELS).items():
        if (path := directory / f"{name}.model").exists():
            continue
        rng = np.random.default_rng(2)
        if name in IMAGE_MODELS:
            labels = np.arange(18) % 3
            training_inputs = list(generate_images(labels, rng))
        else:
            labels = np.arange(90) % 3
            training_inputs = decode_matrix(generate_matrix(labels, rng))
        estimator = getattr(weka_ca, class_name)(random_state=1, **parameters)
        weka_ca.save_model(estimator.fit(training_inputs, CLASSES[labels]), path)
        np.save(path.with_suffix(".npy"), compute_outputs(estimator, load_inputs(path)))


def _write_inputs(path):
    rng = np.random.default_rng(1)
    matrix, images = generate_matrix(np.arange(30) % 3, rng), generate_images(np.arange(3), rng)
    matrix[-1, :2] = -50, 50  # Outside the training range.
    np.savez_compressed(path, numbers=matrix, images=images)
