"""Java serialisation of WEKA classifiers.

Unfiltered deserialisation instantiates any class that the stream names, so it is restricted to an allowlist.
"""

from typing import Any

import jpype

from weka_ca.bridge.jvm import load_java_class
from weka_ca.errors import InputError

_DENYLIST = (
    # These deserialise nested streams, which would bypass the filter.
    "weka.core.SerializedObject",
    "weka.classifiers.misc.SerializedClassifier",
    "weka.filters.supervised.attribute.AddClassification",
    "weka.filters.unsupervised.attribute.AddCluster",
    # These write files.
    "weka.core.Debug*",
    "weka.core.DictionaryBuilder",
    "weka.classifiers.evaluation.output.**",
    # This loads another model file.
    "weka.classifiers.misc.InputMappedClassifier",
)
_ALLOWLIST = (
    *(f"weka.{package}.**" for package in ("classifiers", "filters", "attributeSelection", "estimators")),
    *("weka.clusterers.*", "weka.core.*", "weka.core.matrix.*", "weka.core.neighboursearch.**", "wekaca.*"),
    *("no.uib.cipr.matrix.*", "java.lang.*", "java.util.*", "java.util.concurrent.atomic.*", "java.io.File"),
)


def serialize_classifier(classifier: Any) -> bytes:
    buffer = load_java_class("java.io.ByteArrayOutputStream")()
    with load_java_class("java.io.ObjectOutputStream")(buffer) as stream:
        stream.writeObject(classifier)
    return bytes(buffer.toByteArray())


def deserialize_classifier(content: bytes) -> Any:
    """Invert ``serialize_classifier``. Raise InputError for invalid content or a disallowed class."""
    try:
        buffer = load_java_class("java.io.ByteArrayInputStream")(content)
        with load_java_class("weka.core.SerializationHelper").getObjectInputStream(buffer) as stream:
            stream.setObjectInputFilter(_create_input_filter(len(content)))
            classifier = stream.readObject()
    except jpype.JException as error:
        if "REJECTED" in str(error):
            raise InputError("the model contains Java objects that are not safe to load") from error
        raise InputError(f"this version of WEKA cannot read the model: {error}") from error
    if not isinstance(classifier, load_java_class("weka.classifiers.Classifier")):
        raise InputError("the model is corrupt: it contains no WEKA classifier")
    return classifier


def _create_input_filter(byte_count: int) -> Any:
    # An array's length is bounded by the stream's size, with a margin for sparse hash tables.
    max_array_length = 8 * byte_count + 2**20
    patterns = [f"maxarray={max_array_length}", *(f"!{name}" for name in _DENYLIST), *_ALLOWLIST, "!*"]
    return load_java_class("java.io.ObjectInputFilter").Config.createFilter(";".join(patterns))
