"""Describing which features of a linear head speak for which class."""

from collections.abc import Sequence

import numpy as np

from weka_ca.deepca.heads.mlp import MLP
from weka_ca.deepca.scaling import MAX_MAGNITUDE, MAX_Z_SCORE, FeatureScaler

N_DESCRIBED_FEATURES = 10
MIN_FEATURES_PER_CLASS = 2


def describe_effects(
    model: MLP, scaler: FeatureScaler, feature_names: Sequence[str], class_names: Sequence[str]
) -> list[str]:
    """Return lines with the features whose high values favour each class the most."""
    classes = np.flatnonzero(model.biases[0] > -MAX_MAGNITUDE)
    if len(classes) < 2:
        return []
    standard_deviations = scaler.scale * scaler.clip_limit / MAX_Z_SCORE
    effects = model.weights[0][:, classes] * standard_deviations[:, None]
    # A class's logit minus the mean logit of the other classes.
    effects = (effects - effects.mean(axis=1, keepdims=True)) * len(classes) / (len(classes) - 1)
    count = max(MIN_FEATURES_PER_CLASS, N_DESCRIBED_FEATURES // len(classes))
    return [
        "Largest effects, in log-odds per standard deviation, and the class that a high value speaks for:",
        *(
            f"  {class_effects[index]:.3f}  {feature_names[index]}: {class_names[class_index]}"
            for class_index, class_effects in zip(classes.tolist(), effects.T, strict=True)
            for index in np.argsort(-class_effects, kind="stable")[:count].tolist()
            if class_effects[index] > 0
        ),
    ]
