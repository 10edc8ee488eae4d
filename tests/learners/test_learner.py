from dataclasses import replace

import numpy as np
import pytest

from tests.harness import make_task
from weka_ca.bridge.instances import predict_distributions
from weka_ca.data.task import ImageTask
from weka_ca.learners.learner import Learner, LearnerError, get_default_specs
from weka_ca.learners.preprocessing import FoldPreprocessing
from weka_ca.learners.spec import SHORT_NAMES, create_classifier

TASK = make_task()
TRAIN_ROWS, TEST_ROWS = np.arange(60), np.arange(60, 90)


@pytest.mark.parametrize("spec", ["NaiveBayes", "HeatBoost"])
def test_learner_with_cfs_equals_attribute_selected_classifier(spec):
    reference = create_classifier(f"weka.classifiers.meta.AttributeSelectedClassifier -W {SHORT_NAMES[spec]}")
    reference.buildClassifier(TASK.select_rows(TRAIN_ROWS).to_instances())
    expected = predict_distributions(reference, TASK.select_rows(TEST_ROWS).to_instances())
    fitted = Learner(spec, "cfs").fit(TASK, TRAIN_ROWS)
    assert "a" in fitted.selected_attributes and "noise" not in fitted.selected_attributes
    np.testing.assert_array_equal(fitted.predict_probabilities(TASK, TEST_ROWS).probabilities, expected)


def test_fitting_all_rows_of_a_subset_equals_fitting_those_rows_of_the_task():
    learner = Learner("SCA", "cfs")
    fold_model, final_model = learner.fit(TASK, TRAIN_ROWS), learner.fit(TASK.select_rows(TRAIN_ROWS))
    np.testing.assert_array_equal(
        fold_model.predict_probabilities(TASK, TEST_ROWS).probabilities,
        final_model.predict_probabilities(TASK.select_rows(TEST_ROWS)).probabilities,
    )


@pytest.mark.parametrize("spec", ["HeatBoost", "RandomForest"])
def test_an_empty_selection_gives_the_classifier_no_attributes(spec):
    fitted = Learner(spec, "cfs").fit(TASK, preprocessing=FoldPreprocessing(selected_indices=()))
    probabilities = fitted.predict_probabilities(TASK).probabilities
    assert fitted.selected_attributes == ()
    np.testing.assert_allclose(probabilities, np.tile([40 / 90, 30 / 90, 20 / 90], (90, 1)), atol=0.02)


def test_predictions_do_not_depend_on_the_labels_of_the_predicted_rows():
    # Predicting changes IBk's attribute ranges, so each prediction needs a new model.
    first, second = (Learner("IBk").fit(TASK, TRAIN_ROWS) for _ in range(2))
    relabelled = replace(TASK, labels=(TASK.labels + 1) % 3)
    np.testing.assert_array_equal(
        first.predict_probabilities(TASK, TEST_ROWS).probabilities,
        second.predict_probabilities(relabelled, TEST_ROWS).probabilities,
    )


def test_a_java_exception_names_the_classifier_the_task_and_the_cause():
    with pytest.raises(LearnerError, match=r"'LinearRegression' failed on blobs: .*Cannot handle"):
        Learner("LinearRegression").fit(TASK)


def test_deepca_is_a_default_only_for_images(tmp_path):
    image_task = ImageTask.from_task(TASK, [tmp_path] * len(TASK))
    assert set(get_default_specs([TASK, image_task])) - set(get_default_specs([TASK])) == {"DeepCA"}
    assert get_default_specs([image_task]) == get_default_specs([TASK, image_task])
