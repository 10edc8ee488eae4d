"""Conversion between NumPy arrays and WEKA's ``Instances``, and timed fits and predictions on them.

A matrix crosses the bridge as one flat array, and every loop over rows runs in Java.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jpype
import numpy as np

from weka_ca.bridge.jvm import load_java_class
from weka_ca.bridge.threads import call_with_timeout
from weka_ca.errors import InputError
from weka_ca.schema import Array, Attribute

_CONVERTER_CLASS = "wekaca.InstancesConverter"
_TIMER_CLASS = "wekaca.ClassifierTimer"
_VALUES_PER_BATCH = 2**15


class InstancesData(NamedTuple):
    """The content of an ``Instances`` object, in the order of the parameters of ``build_instances``."""

    name: str
    attributes: tuple[Attribute, ...]
    values: Array
    weights: Array
    class_index: int | None


def build_instances(
    name: str,
    attributes: Sequence[Attribute],
    values: Array,
    weights: Array | None = None,
    class_index: int | None = -1,
) -> Any:
    """Build ``weka.core.Instances``. ``class_index`` is an index into ``attributes``, or None for none."""
    converter = load_java_class(_CONVERTER_CLASS)
    if values.shape[1:] != (len(attributes),):
        raise ValueError(f"values has shape {values.shape}, expected (n_rows, {len(attributes)})")
    if weights is not None and weights.shape != values.shape[:1]:
        raise ValueError(f"weights has shape {weights.shape}, expected {values.shape[:1]}")
    header = converter.createHeader(
        name,
        [attribute.name for attribute in attributes],
        jpype.JString[:, :]([attribute.values for attribute in attributes]),
    )
    java_weights = None if weights is None else _flatten_to_java(weights)
    instances = converter.createInstances(header, _flatten_to_java(values), java_weights)
    if class_index is not None:
        instances.setClassIndex(range(len(attributes))[class_index])
    return instances


def build_image_instances(
    name: str,
    paths: Sequence[object],
    target: Attribute,
    labels: Array,
    groups: Sequence[object] | Array | None = None,
    weights: Array | None = None,
) -> Any:
    """Build an image table: the string ``filename``, the nominal ``group`` if given, and the class.

    ``labels`` are indices into ``target.values``.
    """
    if target.name == "filename" or (target.name == "group" and groups is not None):
        target = target._replace(name="class")  # WEKA rejects duplicate attribute names.
    attributes, columns = [target], [labels]
    if groups is not None:
        group_names, group_indices = np.unique([str(group) for group in groups], return_inverse=True)
        attributes.insert(0, Attribute("group", tuple(group_names.tolist())))
        columns.insert(0, group_indices)
    instances = build_instances(name, attributes, np.column_stack(columns), weights)
    load_java_class(_CONVERTER_CLASS).prependStrings(instances, "filename", [str(path) for path in paths])
    return instances


def assign_groups(instances: Any, group_indices: Array) -> None:
    """Give each row a group for the table automata to validate by, without adding an attribute."""
    java_indices = jpype.JInt[:](np.ascontiguousarray(group_indices, dtype=np.int32))
    load_java_class("wekaca.GroupedInstance").assignGroups(instances, java_indices)


def resample_by_weight(instances: Any) -> Any:
    """Return the weighted resample, with seed 1, that WEKA gives to a scheme that cannot use weights."""
    return instances.resampleWithWeights(load_java_class("java.util.Random")(1))


def read_instances(instances: Any) -> InstancesData:
    """Read ``weka.core.Instances``. Dates become milliseconds, and string attributes become nominal."""
    converter = load_java_class(_CONVERTER_CLASS)
    attributes = []
    for index in range(instances.numAttributes()):
        attribute = instances.attribute(index)
        if attribute.isRelationValued():
            raise InputError(f"attribute {attribute.name()!r} is relational, which is not supported")
        labels = None if attribute.isNumeric() else tuple(converter.getLabels(attribute))
        attributes.append(Attribute(attribute.name(), labels))
    class_index = instances.classIndex() if instances.classIndex() >= 0 else None
    return InstancesData(
        instances.relationName(), tuple(attributes), *_read_values_and_weights(instances), class_index
    )


def read_arff(source: Any) -> tuple[Any, InstancesData]:
    """Parse ARFF from the ``java.io.Reader`` ``source``. Return WEKA's header and the data.

    The JVM holds one batch of rows at a time, which keeps garbage collection cheap.
    """
    converter = load_java_class(_CONVERTER_CLASS)
    reader = load_java_class("weka.core.converters.ArffLoader$ArffReader")(source, 0, True)
    instances, batches = reader.getData(), []
    while converter.readBatch(reader, 1 + _VALUES_PER_BATCH // instances.numAttributes()):
        batches.append(_read_values_and_weights(instances))
    data = read_instances(instances)  # String attributes have all their values only after the last row.
    values, weights = map(np.concatenate, zip(*batches, (data.values, data.weights), strict=True))
    return instances, data._replace(values=values, weights=weights)


def predict_distributions(classifier: Any, instances: Any) -> Array:
    """Return a WEKA classifier's probabilities, of shape (n_rows, n_classes), with the class values masked.

    As in WEKA's ``Evaluation``, a row of zeros means that the classifier left the row unclassified.
    """
    return time_prediction(classifier, instances)[0]


def time_prediction(classifier: Any, instances: Any) -> tuple[Array, float]:
    """Return ``predict_distributions`` and its duration in seconds, excluding worker startup."""
    timer = load_java_class(_TIMER_CLASS)()
    flat_probabilities = timer.timePrediction(classifier, instances)
    shape = instances.numInstances(), instances.numClasses()
    return _reshape_from_java(flat_probabilities, shape), timer.getSeconds()


def time_fit(classifier: Any, instances: Any, time_limit: float | None = None) -> float:
    """Train a WEKA classifier, and return the duration in seconds, excluding worker startup.

    Raise TimeoutError if that duration exceeds ``time_limit``.
    """
    timer = load_java_class(_TIMER_CLASS)()
    call_with_timeout(timer.timeFit, classifier, instances, seconds=time_limit, step="training")
    return float(timer.getSeconds())


def _read_values_and_weights(instances: Any) -> tuple[Array, Array]:
    converter = load_java_class(_CONVERTER_CLASS)
    shape = instances.numInstances(), instances.numAttributes()
    values = _reshape_from_java(converter.flattenValues(instances), shape)
    return values, np.array(converter.getWeights(instances), dtype=np.float64)


def _flatten_to_java(array: Array) -> Any:
    return jpype.JDouble[:](np.ascontiguousarray(array, dtype=np.float64).ravel())


def _reshape_from_java(java_array: Any, shape: tuple[int, int]) -> Array:
    return np.array(java_array, dtype=np.float64).reshape(shape)
