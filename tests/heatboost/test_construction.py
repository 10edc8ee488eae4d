"""Which attributes a fit constructs, as ``describe`` reports them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from weka_ca import HeatBoostClassifier
from weka_ca.heatboost import ensemble, preparation
from weka_ca.heatboost.bagging import narrow_folds
from weka_ca.heatboost.constructed_attributes import Operation
from weka_ca.heatboost.construction import Construction


def list_constructed_attributes(model):
    _, _, section = model.describe().partition("Constructed attributes:\n")
    return [line.strip() for line in section.split("\n\n")[0].splitlines()]


def generate_cross(rng, n_rows):
    left, right = rng.integers(20, size=(2, n_rows))
    return left.astype(str), right.astype(str), rng.choice([-1, 1], size=(20, 20))[left, right]


def generate_ratio(rng, n_rows):
    right, ratio = rng.lognormal(0, 3, n_rows), rng.uniform(1, 1.2, n_rows)
    return right * ratio, right, np.sign(ratio - 1.1)


def generate_difference(rng, n_rows):
    right, difference = rng.uniform(0, 10_000, n_rows), rng.uniform(0, 20, n_rows)
    return right + difference, right, np.sign(difference - 10)


@pytest.mark.parametrize(
    ("generate_effect", "template"),
    [(generate_cross, "cross({}, {})"), (generate_ratio, "{} / {}"), (generate_difference, "{} - {}")],
)
def test_planted_attribute_is_found_and_lowers_the_loss(rng, monkeypatch, preset, generate_effect, template):
    left, right, signs = generate_effect(rng, 3000)
    X = pd.DataFrame(
        {"a": left, "noise": rng.normal(size=3000), "b": right, "c": rng.choice(["p", "q"], 3000)}
    )
    y = 3 * signs > rng.logistic(size=3000)

    def fit_and_evaluate():
        model = HeatBoostClassifier(preset=preset, max_rounds=40, random_state=1).fit(X[:1500], y[:1500])
        return model, log_loss(y[1500:], model.predict_proba(X[1500:]))

    model, loss = fit_and_evaluate()
    assert list_constructed_attributes(model)[0] in (template.format("a", "b"), template.format("b", "a"))
    assert model.feature_importances_[[0, 2]].min() > 2 * model.feature_importances_[[1, 3]].max()
    monkeypatch.setattr(preparation, "select_constructions", lambda *_: [])
    assert loss < 0.9 * fit_and_evaluate()[1]


def test_refit_on_a_wide_table_keeps_the_operands_of_a_constructed_attribute(rng, monkeypatch):
    left, right, signs = generate_ratio(rng, 1500)
    X, y = (
        np.column_stack([left, right, rng.integers(2, size=(1500, 120))]),
        3 * signs > rng.logistic(size=1500),
    )
    operand_weights = []

    def record_operand_weights(training_set, boosters):
        folds = narrow_folds(training_set, boosters)
        operand_weights.extend(fold.sampling_weights[:2] for fold in folds)
        return folds

    monkeypatch.setattr(ensemble, "narrow_folds", record_operand_weights)
    monkeypatch.setattr(
        preparation, "select_constructions", lambda *_: [Construction(Operation.RATIO, [0, 1])]
    )
    HeatBoostClassifier(random_state=1).fit(X, y)
    assert np.min(operand_weights) > 0


def test_interactions_that_lattices_learn_get_no_cross(rng):
    X = rng.integers(8, size=(10_000, 8))
    centers = rng.uniform(0, 7, size=(20, 8))
    y = ((X[:, np.newaxis] - centers) ** 2).sum(axis=2).argmin(axis=1)
    model = HeatBoostClassifier(max_rounds=1, random_state=1).fit(X, y)
    assert not [name for name in list_constructed_attributes(model) if name.startswith("cross")]


def generate_noise(rng, n_rows):
    """Return numeric attributes, nominal ones and identifiers of both types."""
    columns = {f"x{index}": rng.lognormal(size=n_rows) for index in range(8)}
    columns |= {f"n{size}": rng.integers(size, size=n_rows).astype(str) for size in (2, 5, 12, 40, 200)}
    return pd.DataFrame(columns).assign(number=rng.permutation(n_rows), name=np.arange(n_rows).astype(str))


def count_fits_with_constructions(generate_arguments):
    """Return how many of five fits construct an attribute. One false positive is within chance."""
    model = HeatBoostClassifier(max_rounds=1, random_state=1)
    return sum(bool(list_constructed_attributes(model.fit(*generate_arguments()))) for _ in range(5))


@pytest.mark.parametrize("frequencies", [[0.5, 0.5], [0.98, 0.02], [0.5, 0.3, 0.19, 0.01]], ids=str)
@pytest.mark.parametrize("weight_deviation", [0, 1.5])
def test_nothing_is_constructed_from_noise_or_identifiers(rng, frequencies, weight_deviation):
    def generate_arguments():
        labels = rng.choice(len(frequencies), 1500, p=frequencies)
        return generate_noise(rng, 1500), labels, rng.lognormal(0, weight_deviation, 1500)

    assert count_fits_with_constructions(generate_arguments) <= 1


@pytest.mark.parametrize("n_row_attributes", [0, 20])
@pytest.mark.parametrize(("n_groups", "group_size"), [(400, 5), (100, 30)])
def test_nothing_is_constructed_from_noise_that_groups_repeat(rng, n_groups, group_size, n_row_attributes):
    groups = np.arange(n_groups).repeat(group_size)

    def generate_arguments():
        X = generate_noise(rng, n_groups).iloc[groups]
        X = X.assign(**{f"r{index}": rng.normal(size=len(X)) for index in range(n_row_attributes)})
        return X, rng.integers(2, size=n_groups)[groups], None, groups

    assert count_fits_with_constructions(generate_arguments) <= 1
