"""Parsing of a SPEC: a short name or WEKA class name, followed by WEKA options."""

import re
from collections.abc import Sequence
from typing import Any

from jpype import JException, JString

from weka_ca.bridge.jvm import load_java_class
from weka_ca.errors import InputError
from weka_ca.persistence.registry import CLASSIFIER_KINDS

BASELINES = {
    "NaiveBayes": "weka.classifiers.bayes.NaiveBayes",
    "J48": "weka.classifiers.trees.J48",
    "RandomForest": "weka.classifiers.trees.RandomForest",
    "MLP": "weka.classifiers.functions.MultilayerPerceptron",
    "DecisionTable": "weka.classifiers.rules.DecisionTable",
    "ZeroR": "weka.classifiers.rules.ZeroR",
}
SHORT_NAMES = {kind.name: kind.weka_class for kind in CLASSIFIER_KINDS} | BASELINES
_CLASS_BY_LOWERCASE_NAME = {name.lower(): weka_class for name, weka_class in SHORT_NAMES.items()}


def resolve_class_name(spec: str) -> str:
    """Return the WEKA class name of a SPEC.

    >>> resolve_class_name("j48 -U")
    'weka.classifiers.trees.J48'
    """
    name = next(iter(spec.split()), "")
    return _CLASS_BY_LOWERCASE_NAME.get(name.lower(), name)


def find_automata(specs: Sequence[str]) -> list[str]:
    """Return the WEKA class names of the automata that the SPECs use, including inside meta-classifiers."""
    names = {name for spec in specs for name in (resolve_class_name(spec), *re.findall(r"[\w.]+", spec))}
    return [kind.weka_class for kind in CLASSIFIER_KINDS if kind.weka_class in names]


def create_classifier(spec: str) -> Any:
    """Create an unfitted ``weka.classifiers.Classifier``, or raise InputError."""
    utils, interface = load_java_class("weka.core.Utils"), load_java_class("weka.classifiers.Classifier")
    name = resolve_class_name(spec)
    try:
        options = JString[:](list(utils.splitOptions(spec))[1:])
        # WEKA matches class names by suffix; without the dot, Logistic would also match SimpleLogistic.
        classifier = utils.forName(interface, name if "." in name else f".{name}", options)
        utils.checkForRemainingOptions(options)
    except JException as error:
        cause = format_java_exception(error)
        if cause.startswith(("Can't find", "ClassNotFound")) and name in cause:
            cause = f"WEKA has no such classifier. The short names are {', '.join(SHORT_NAMES)}"
        raise InputError(f"classifier {spec!r}: {cause}") from error
    return classifier


def check_spec(spec: str) -> None:
    """Raise InputError for a SPEC that does not parse, or that gives an automaton an invalid value."""
    classifier = create_classifier(spec)
    has_options = len(spec.split()) > 1
    if has_options and isinstance(classifier, load_java_class("wekaca.Automaton")):
        try:
            classifier.validateOptions()
        except JException as error:
            raise InputError(f"classifier {spec!r}: {format_java_exception(error)}") from error


def format_java_exception(error: Any) -> str:
    """Format a Java exception and its causes as one line."""
    parts: list[str] = []
    while error is not None:
        class_name, message = error.getClass().getSimpleName(), " ".join((error.getMessage() or "").split())
        is_generic = class_name in ("Exception", "WekaException")
        part = message if is_generic else f"{class_name}: {message}".removesuffix(": ")
        if not any(part in previous for previous in parts):
            parts.append(part)
        error = error.getCause()
    return ", caused by ".join(parts)
