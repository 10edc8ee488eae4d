"""Training of one classifier on all rows, saved to a model file and logged to MLflow."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from jpype import JException

from weka_ca.bridge.jvm import load_java_class, start_weka, warm_up_workers
from weka_ca.bridge.serialization import deserialize_classifier, serialize_classifier
from weka_ca.data.options import DEFAULT_OPTIONS, ReadOptions
from weka_ca.data.sources import Source, load_training_task
from weka_ca.data.task import Task
from weka_ca.data.training_format import FILE_FIELDS, TrainingFormat
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.labels import parse_labels
from weka_ca.estimators.schema_codec import encode_classes, encode_formats
from weka_ca.evaluation.versions import get_versions
from weka_ca.files import write_atomically
from weka_ca.learners.choices import DEFAULT_SELECTION_METHOD
from weka_ca.learners.learner import FittedLearner, Learner
from weka_ca.learners.selection_notes import describe_selection
from weka_ca.learners.spec import check_spec, format_java_exception
from weka_ca.learners.subset_validation import find_required_automata
from weka_ca.persistence.container import is_model_file, pack_container, unpack_container
from weka_ca.persistence.metadata import TrainingMetadata, add_training_metadata
from weka_ca.persistence.weka_codec import WekaModel, encode_weka_model
from weka_ca.schema import Attribute, InputKind
from weka_ca.workflows import predictor
from weka_ca.workflows.output_path import prepare_output_path


class TrainingResult(NamedTuple):
    task: Task
    """The training data after feature selection, with a note about the selection."""
    model_uri: str
    """The argument for ``mlflow.pyfunc.load_model`` and ``mlflow models serve``."""


def train(
    source: Source,
    spec: str,
    output_path: Path,
    select: str = DEFAULT_SELECTION_METHOD,
    options: ReadOptions = DEFAULT_OPTIONS,
    experiment: str | None = None,
    heap: str | None = None,
    class_weight: str | None = None,
) -> TrainingResult:
    """Fit the ``Learner`` that ``compare`` scores to all rows, then save and log the model."""
    prepare_output_path(output_path, is_model_file, "a weka-ca model")
    start_weka(heap)
    check_spec(spec)
    warm_up_workers(find_required_automata([spec], select), 1)
    task, training_format = load_training_task(source, options)
    learner = Learner(spec, select, class_weight=class_weight)
    _check_input_kind(learner, task)

    # Imported late, so that the errors above are reported without waiting for MLflow's import.
    from weka_ca.tracking.model import log_model
    from weka_ca.tracking.run_data import build_version_tags
    from weka_ca.tracking.store import open_store, translate_store_errors

    store = open_store()
    with translate_store_errors(store.uri):  # An unreachable store fails before the fit.
        experiment_id = store.resolve_experiment_id(experiment)

    fitted = learner.fit(task)
    training_task = fitted.preprocessing.transform(task)
    params = {"dataset": task.name, "classifier": spec, "select": select, "data_sha256": task.digest}
    metadata = TrainingMetadata(
        **params,
        target=task.target.name,
        offered=[attribute.name for attribute in task.attributes],
        reading=asdict(options) | {"training": {key: getattr(training_format, key) for key in FILE_FIELDS}},
        class_weight=class_weight,
    )
    content = add_training_metadata(_serialize_fitted_learner(fitted, task.target, training_format), metadata)
    write_atomically(output_path, content)

    optional_params = {"class_weight": class_weight, "group_pattern": options.group_pattern}
    try:
        with translate_store_errors(store.uri):
            model_uri = log_model(
                experiment_id,
                content,
                loader_module=predictor.__name__,
                task=training_task,
                params=params | {name: value for name, value in optional_params.items() if value},
                metrics={"fit_seconds": fitted.fit_seconds, "n_train": len(task)},
                tags=build_version_tags(get_versions()),
                description=str(fitted.classifier),
            )
    except InputError as error:
        raise InputError(f"the model is saved in {output_path}, but not logged: {error}") from error
    return TrainingResult(training_task.add_notes(*describe_selection(fitted, task)), model_uri)


def _check_input_kind(learner: Learner, task: Task) -> None:
    """Require equal kinds, because a model file cannot hold both a feature extractor and a classifier."""
    if learner.input_kind is task.input_kind:
        return
    if task.input_kind is InputKind.IMAGES:
        raise InputError(f"{task.source} contains images, for which train supports only DeepCA")
    raise InputError(f"classifier {learner.spec!r} requires images, but {task.source} is a table")


def _serialize_fitted_learner(
    fitted: FittedLearner, target: Attribute, training_format: TrainingFormat
) -> bytes:
    """Return an automaton's own model file, or one that wraps the Java-serialised classifier."""
    classifier = fitted.classifier
    formats = tuple((training_format.column_formats or {})[attribute.name] for attribute in fitted.attributes)
    # Without attributes, an automaton delegates to WEKA's ZeroR and fits no estimator.
    has_inputs = bool(fitted.attributes) or not fitted.learner.uses_preprocessing
    if isinstance(classifier, load_java_class("wekaca.Automaton")) and has_inputs:
        description, arrays = unpack_container(bytes(classifier.exportModelBytes()))
        if fitted.learner.input_kind is InputKind.TABLE:  # The worker received only the encoded table.
            names = target.values or ()
            description["formats"], description["class_names"] = encode_formats(formats), names
            if not training_format.has_string_labels:
                description["classes"] = encode_classes(parse_labels(names))
        return pack_container(description, arrays)
    try:
        serialized_classifier = serialize_classifier(classifier)
        deserialize_classifier(serialized_classifier)  # Fail now if the deserialisation filter rejects it.
    except (InputError, JException) as error:
        reason = format_java_exception(error) if isinstance(error, JException) else error
        raise InputError(f"classifier {fitted.learner.spec!r} cannot be saved: {reason}") from error
    return pack_container(
        *encode_weka_model(WekaModel(serialized_classifier, fitted.attributes, target, formats))
    )
