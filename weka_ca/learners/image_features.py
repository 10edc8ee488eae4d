"""The features that table classifiers get on images."""

from dataclasses import dataclass

from weka_ca.data.task import ImageTask
from weka_ca.learners.choices import DEFAULT_PRESET
from weka_ca.schema import Array, Attribute


@dataclass(frozen=True, eq=False)
class ImageFeatures:
    """DeepCA's features of every image of one task, from rules fitted to its training rows."""

    attributes: tuple[Attribute, ...]
    values: Array


def extract_image_features(
    task: ImageTask, train_rows: Array | None, preset: str = DEFAULT_PRESET
) -> ImageFeatures:
    from weka_ca import DeepCAFeatures  # Importing numba and scikit-learn takes seconds.

    training = task if train_rows is None else task.select_rows(train_rows)
    extractor = DeepCAFeatures(preset, random_state=1, n_jobs=1)
    extractor.fit(training.images, training.labels, groups=training.groups, sample_weight=training.weights)
    attributes = tuple(map(Attribute, extractor.get_output_names()))
    return ImageFeatures(attributes, extractor.transform(task.images))
