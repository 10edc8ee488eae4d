"""What an estimator accepts and returns. It is importable without scikit-learn or numba."""

from enum import StrEnum
from typing import NamedTuple

from weka_ca.schema import InputKind


class OutputKind(StrEnum):
    """The meaning of the columns that ``predict_encoded`` returns."""

    PROBABILITIES = "probabilities"
    FEATURES = "features"


class Capabilities(NamedTuple):
    """Callers dispatch on these, never on an estimator's class or methods."""

    input_kind: InputKind
    output_kind: OutputKind


TABLE_CLASSIFIER = Capabilities(InputKind.TABLE, OutputKind.PROBABILITIES)
IMAGE_CLASSIFIER = Capabilities(InputKind.IMAGES, OutputKind.PROBABILITIES)
IMAGE_TRANSFORMER = Capabilities(InputKind.IMAGES, OutputKind.FEATURES)
