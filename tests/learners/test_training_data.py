"""Groups and class weights, through WEKA."""

from dataclasses import replace

import numpy as np
import pytest
from jpype import JException
from numpy.testing import assert_allclose, assert_array_equal

import weka_ca
from tests.harness import make_task, read_rows
from weka_ca.bridge.instances import predict_distributions
from weka_ca.bridge.jvm import load_java_class
from weka_ca.bridge.serialization import deserialize_classifier, serialize_classifier
from weka_ca.learners.learner import Learner, LearnerError, get_default_specs
from weka_ca.learners.preprocessing import FoldPreprocessing
from weka_ca.learners.spec import create_classifier
from weka_ca.learners.training_data import apply_class_weight
from weka_ca.persistence.registry import MODEL_KINDS
from weka_ca.schema import Attribute

COPIED_ROWS = np.arange(270) % 90
GROUPED = replace(make_task().select_rows(COPIED_ROWS), groups=(89 - COPIED_ROWS).astype(str))
IMBALANCED, IMBALANCED_TEST = (make_task((270, 30), seed).select_attributes([0, 3]) for seed in (1, 2))


def fit_and_predict(spec, task, test_task=None, class_weight=None):
    fitted = Learner(spec, class_weight=class_weight).fit(task)
    return fitted.predict_probabilities(task if test_task is None else test_task).probabilities


def build_instances_with_group(group_type):
    """Return ``GROUPED`` with its groups as the first attribute."""
    attribute = Attribute("id", tuple(map(str, range(90))) if group_type == "nominal" else None)
    values = np.column_stack([COPIED_ROWS, GROUPED.values])
    if group_type != "string":
        return replace(GROUPED, attributes=(attribute, *GROUPED.attributes), values=values).to_instances()
    instances = GROUPED.to_instances()
    load_java_class("wekaca.InstancesConverter").prependStrings(instances, "id", GROUPED.groups.tolist())
    return instances


@pytest.mark.parametrize("spec", ["HeatBoost", "SCA", "VotingCA"])
def test_an_automaton_gets_the_groups_of_the_task(spec):
    estimator = MODEL_KINDS[spec].import_estimator_class()(random_state=1)
    estimator.fit_encoded(
        GROUPED.values, GROUPED.labels, GROUPED.attributes, np.arange(3), groups=GROUPED.groups
    )
    assert_array_equal(fit_and_predict(spec, GROUPED), estimator.predict_encoded(GROUPED.values))


@pytest.mark.parametrize(
    "spec", ["Bagging -I 3 -W weka.classifiers.ca.HeatBoost", "Vote -B weka.classifiers.ca.HeatBoost"]
)
def test_groups_reach_an_automaton_inside_a_meta_classifier(spec):
    random_labels = np.random.default_rng(0).integers(3, size=90, dtype=np.int32)[COPIED_ROWS]
    task, test_task = replace(GROUPED, labels=random_labels), make_task(seed=1)
    assert fit_and_predict(spec, task, test_task).max(axis=1).mean() < 0.5
    assert fit_and_predict(spec, replace(task, groups=None), test_task).max(axis=1).mean() > 0.6


def test_a_baseline_does_not_see_the_groups():
    assert_array_equal(fit_and_predict("J48", GROUPED), fit_and_predict("J48", replace(GROUPED, groups=None)))


def test_a_saved_model_that_keeps_its_training_rows_has_no_groups():
    fitted = Learner("Vote -B weka.classifiers.lazy.KStar -B weka.classifiers.ca.VotingCA").fit(GROUPED)
    content, instances = serialize_classifier(fitted.classifier), make_task().to_instances()
    assert b"GroupedInstance" not in content
    expected = predict_distributions(fitted.classifier, instances)
    assert_array_equal(predict_distributions(deserialize_classifier(content), instances), expected)


@pytest.mark.parametrize("group_type", ["numeric", "nominal", "string"])
def test_the_group_option_names_an_attribute_that_is_no_feature(group_type):
    classifier, instances = create_classifier("HeatBoost -group id"), build_instances_with_group(group_type)
    classifier.buildClassifier(instances)
    for instance in instances:
        instance.setMissing(0)
    restored = deserialize_classifier(serialize_classifier(classifier))
    assert_array_equal(predict_distributions(restored, instances), fit_and_predict("HeatBoost", GROUPED))


@pytest.mark.parametrize(
    ("name", "message"), [("absent", "got 'absent'"), ("class", "non-class"), ("a", "string attribute 'id'")]
)
def test_an_invalid_group_option_is_rejected(name, message):
    with pytest.raises(JException, match=message):
        create_classifier(f"SCA -group {name}").buildClassifier(build_instances_with_group("string"))


def test_class_weights_balance_the_training_rows_and_keep_the_ratios_within_a_class():
    task, rows = make_task(weights=np.linspace(1, 4, 90)), np.arange(50)
    weights = apply_class_weight(task, rows, "balanced").weights
    assert_allclose(np.bincount(task.labels[rows], weights[rows]), task.weights[rows].sum() / 3)
    assert_allclose(np.ptp((weights / task.weights)[task.labels == 1]), 0, atol=1e-12)
    assert apply_class_weight(make_task((30, 30, 30)), None, "balanced").weights is None


@pytest.mark.parametrize(
    "spec", [*sorted({*get_default_specs([IMBALANCED])} - {"ZeroR"}), "OneR", "SGD", "KStar"]
)
def test_class_weights_raise_the_recall_of_the_rare_class(spec):
    unweighted, weighted = (
        fit_and_predict(spec, IMBALANCED, IMBALANCED_TEST, class_weight).argmax(axis=1)[
            IMBALANCED_TEST.labels == 1
        ]
        for class_weight in (None, "balanced")
    )
    assert weighted.mean() > unweighted.mean() + 0.05


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_classifier_that_rejects_weights_gets_the_resample_of_wekas_wrapper(class_weight):
    task = replace(IMBALANCED, weights=np.linspace(1, 9, 300))
    wrapper = "WeightedInstancesHandlerWrapper -W weka.classifiers.lazy.KStar"
    assert_array_equal(*(fit_and_predict(spec, task, task, class_weight) for spec in ("KStar", wrapper)))


def test_equal_weights_need_no_resample():
    task = replace(IMBALANCED, weights=np.full(300, 2.0))
    assert_array_equal(fit_and_predict("KStar", task), fit_and_predict("KStar", IMBALANCED))


def test_balanced_zero_r_predicts_the_largest_class_with_even_odds():
    for row_count in range(40, 90, 3):
        task = make_task((7, 70, 13)).select_rows(np.arange(row_count))
        probabilities = fit_and_predict("ZeroR", task, class_weight="balanced")
        assert_allclose(probabilities, 1 / 3)
        assert (probabilities.argmax(axis=1) == 1).all()


def test_scores_use_the_original_weights(store, tmp_path):
    weka_ca.compare(IMBALANCED, "ZeroR", folds=2, select="none", class_weight="balanced", out="out")
    for row in read_rows(tmp_path / "out/folds.csv"):
        assert_allclose([float(row["accuracy"]), float(row["log_loss"])], [0.9, np.log(2)])


def test_heatboost_option_and_learner_balance_the_classes_alike_and_only_once():
    expected = fit_and_predict("HeatBoost", IMBALANCED, class_weight="balanced")
    for class_weight in (None, "balanced"):
        actual = fit_and_predict("HeatBoost -class-weight balanced", IMBALANCED, class_weight=class_weight)
        assert_allclose(actual, expected, atol=1e-3)


@pytest.mark.parametrize("spec", ["HeatBoost", "Bagging -I 2 -W weka.classifiers.ca.HeatBoost --"])
def test_constraint_may_name_an_attribute_that_selection_removed(spec):
    task, preprocessing = make_task((60, 60)), FoldPreprocessing(selected_indices=(0,))
    kept, removed = (attribute.name for attribute in task.attributes[:2])
    fitted = Learner(f"{spec} -monotonic-cst {kept}=1,{removed}=-1").fit(task, None, preprocessing)
    assert f"{kept}=1" in list(fitted.classifier.getOptions())
    with pytest.raises(LearnerError, match="monotonic_cst names 'misspelled'"):
        Learner(f"{spec} -monotonic-cst misspelled=1").fit(task, None, preprocessing)
