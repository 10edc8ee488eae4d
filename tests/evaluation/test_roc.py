from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_curve

from tests.evaluation.synthetic import make_stub_task, simulate_scores
from weka_ca.evaluation.metrics import AUC
from weka_ca.evaluation.roc import FALSE_POSITIVE_RATES, compute_mean_roc_curve


def test_single_fold_curve_equals_scikit_learn_with_ties_and_weights():
    task = make_stub_task(weights=np.random.default_rng(0).uniform(0.1, 3, 200))
    predictions = simulate_scores([task], {"a": 1}, fold_count=1).results[0].predictions
    record = replace(predictions.records[0], probabilities=predictions.records[0].probabilities.round(1))
    false_positive_rates, true_positive_rates, _ = roc_curve(
        task.labels[record.test], record.probabilities[:, 1], sample_weight=task.weights[record.test]
    )
    actual = compute_mean_roc_curve(replace(predictions, records=(record,)))
    np.testing.assert_allclose(
        actual, np.interp(FALSE_POSITIVE_RATES, false_positive_rates, true_positive_rates)
    )


@pytest.mark.parametrize("classes", ["ab", "abcde"])
def test_the_area_under_the_curve_is_the_reported_auc(classes):
    informative, constant = simulate_scores(
        [make_stub_task(row_count=1000, classes=classes)], {"a": 1, "b": 0}
    ).results
    assert np.trapezoid(
        compute_mean_roc_curve(informative.predictions), FALSE_POSITIVE_RATES
    ) == pytest.approx(informative.compute_mean(AUC), abs=0.003)
    np.testing.assert_allclose(compute_mean_roc_curve(constant.predictions), FALSE_POSITIVE_RATES, atol=1e-12)


def test_leave_one_out_pools_its_folds():
    (result,) = simulate_scores([make_stub_task(row_count=20)], {"a": 9}, fold_count=20).results
    assert (compute_mean_roc_curve(result.predictions) == 1).all()
