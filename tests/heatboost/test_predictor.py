import numpy as np
import pytest

from tests.heatboost import reference
from tests.heatboost.builders import fit_mixed_table
from weka_ca import HeatBoostClassifier
from weka_ca.heatboost import ensemble
from weka_ca.heatboost.lattice import SPAN


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "has_univariate_lattices", "has_refined_lattices"),
    [(100, 2, False, False), (300, 19, False, False), (3000, 3, True, False), (20_000, 2, True, True)],
)
def test_predictions_match_the_reference(n_rows, n_classes, has_univariate_lattices, has_refined_lattices):
    model, values = fit_mixed_table(n_rows, n_classes, max_rounds=30)
    values = values[:70].copy()
    values[0], values[1], values[2] = np.inf, -7, np.nan
    predictor = model._ensemble.predictor
    expected = reference.predict_probabilities(predictor, values)
    np.testing.assert_allclose(model.predict_encoded(values), expected, atol=1e-5)
    spans = predictor.lattices.splits[..., SPAN]
    # The boosters' lattices come first. Those of the other components are all univariate.
    n_boosted = np.flatnonzero(np.count_nonzero(spans, axis=1) > 1)[-1]
    assert (spans[:n_boosted].max() > 1) == has_univariate_lattices
    assert (np.count_nonzero(spans, axis=1).max() > 12) == has_refined_lattices


def test_dropping_unused_features_preserves_predictions_and_importances(rng, monkeypatch):
    values = np.column_stack([rng.normal(size=(100, 900)), rng.integers(2, size=100)])
    monkeypatch.setattr(ensemble, "fit_additive_model", lambda _: None)  # It reads every feature.
    pruned = HeatBoostClassifier(random_state=1, max_rounds=4).fit(values, values[:, -1])
    monkeypatch.setattr(ensemble, "drop_unused_features", lambda predictor: predictor)
    unpruned = HeatBoostClassifier(random_state=1, max_rounds=4).fit(values, values[:, -1])
    assert len(pruned._ensemble.predictor.bin_mapper.columns) < len(
        unpruned._ensemble.predictor.bin_mapper.columns
    )
    np.testing.assert_array_equal(pruned.predict_proba(values), unpruned.predict_proba(values))
    np.testing.assert_array_equal(pruned.feature_importances_, unpruned.feature_importances_)


def test_model_of_26_classes_is_under_ten_megabytes(rng):
    values = rng.normal(size=(6000, 16))
    labels = (values @ rng.normal(size=(16, 26))).argmax(axis=1)
    model = HeatBoostClassifier(random_state=1).fit(values, labels)
    assert sum(array.nbytes for array in model.export_state().values()) < 10**7
