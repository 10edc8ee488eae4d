"""The most confident mistakes on each image data set, with thumbnails."""

from collections.abc import Mapping
from typing import NamedTuple

from weka_ca.data.task import GroupOrigin, ImageTask
from weka_ca.deepca.image_io import map_images
from weka_ca.evaluation.analysis import Analysis, DatasetRanking
from weka_ca.evaluation.mistakes import Mistake, rank_mistakes
from weka_ca.formatting import format_count
from weka_ca.report.dataset_conclusions import is_baseline
from weka_ca.report.formatting import format_decimal, format_list
from weka_ca.report.thumbnails import Thumbnail, create_thumbnail

MAX_THUMBNAILS_PER_DATASET = 15
MAX_THUMBNAILS_PER_REPORT = 90


class MistakeView(NamedTuple):
    thumbnail: Thumbnail | None
    """None if the file can no longer be read."""
    path: str
    fields: dict[str, str]
    """Text by heading."""


class MistakeGallery(NamedTuple):
    title: str
    mistakes: list[MistakeView]
    caption: str


def build_mistake_galleries(analysis: Analysis, labels: Mapping[str, str]) -> dict[str, MistakeGallery]:
    """Return the galleries by data set. The image data sets share the report's thumbnails equally."""
    tasks = {
        dataset: predictions.task
        for dataset, ranking in analysis.by_dataset.items()
        if ranking.successful
        and (predictions := ranking.successful[0].predictions)
        and isinstance(predictions.task, ImageTask)
    }
    datasets = list(tasks)[:MAX_THUMBNAILS_PER_REPORT]
    max_count = min(MAX_THUMBNAILS_PER_DATASET, MAX_THUMBNAILS_PER_REPORT // max(len(datasets), 1))
    return {
        dataset: _build_gallery(tasks[dataset], analysis.by_dataset[dataset], labels, max_count)
        for dataset in datasets
    }


def _build_gallery(
    task: ImageTask, ranking: DatasetRanking, labels: Mapping[str, str], max_count: int
) -> MistakeGallery:
    """Show the best classifier that made a mistake. ZeroR ignores the images, so it counts only if alone."""
    results = [result for result in ranking.successful if not is_baseline(result.classifier)]
    candidates = {
        labels[result.classifier]: result.predictions
        for result in results or ranking.successful
        if result.predictions
    }
    error_free_labels: list[str] = []
    for label, predictions in candidates.items():
        peers = [other for other in candidates.values() if other is not predictions]
        if mistakes := rank_mistakes(predictions, peers):
            shown = mistakes[:max_count]
            # One thread, because a decoded image can take hundreds of megabytes.
            thumbnails = map_images(create_thumbnail, [task.images[item.row_index] for item in shown], 1)
            views = [
                MistakeView(thumbnail, task.relative_paths[mistake.row_index], _list_fields(task, mistake))
                for mistake, thumbnail in zip(shown, thumbnails, strict=True)
            ]
            caption = (
                f"{_describe_error_free(error_free_labels)} Showing {len(shown)} of the "
                f"{format_count(len(mistakes), 'test image')} that {label} misclassified, by the probability "
                "of the predicted class. A confident mistake can indicate a wrong label."
            )
            return MistakeGallery(f"Most confident mistakes of {label}", views, caption.strip())
        error_free_labels.append(label)
    return MistakeGallery("Most confident mistakes", [], _describe_error_free(error_free_labels))


def _describe_error_free(labels: list[str]) -> str:
    return f"{format_list(labels)} predicted no wrong class." if labels else ""


def _list_fields(task: ImageTask, mistake: Mistake) -> dict[str, str]:
    fields = {
        "True": task.classes[task.labels[mistake.row_index]],
        "Predicted": task.classes[mistake.predicted],
        "Probability": format_decimal(mistake.probability),
    }
    if group := _get_group_name(task, mistake.row_index):
        fields[task.group_noun.capitalize()] = group
    if mistake.test_count > 1:
        fields["Wrong in"] = f"{mistake.error_count:,} of {mistake.test_count:,} tests"
    return fields


def _get_group_name(task: ImageTask, row_index: int) -> str:
    """Detected groups are only numbered, so a detected subject is named by its column's value."""
    if task.groups is None or not task.has_named_groups:
        return ""
    names = task.groups if task.group_origin is GroupOrigin.GIVEN else next(iter(task.subjects.values()))
    return str(names[row_index])
