"""A table whose effects need constructed attributes, and the training set that a fit builds from a table."""

import numpy as np

from weka_ca import HeatBoostClassifier
from weka_ca.heatboost.hyperparameters import UserParameters
from weka_ca.heatboost.loss import LogLoss
from weka_ca.heatboost.preparation import TrainingSetBuilder, WeightedRows
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.schema import Attribute

ATTRIBUTES = (
    *map(Attribute, ["income", "debt", "age"]),
    Attribute("shop", tuple("abcdefghijkl")),
    Attribute("product", tuple(map(str, range(20)))),
)


def generate_planted_table(n_rows, n_classes=2, seed=0):
    """The labels depend on income / debt, on cross(shop, product) and on age. Some values are missing."""
    rng = np.random.default_rng(seed)
    debt, ratio = np.exp(rng.normal(0, [[3], [0.1]], size=(2, n_rows)))
    age, (shop, product) = rng.normal(size=n_rows), rng.integers([[12], [20]], size=(2, n_rows))
    cross_effects = np.random.default_rng(0).choice([-2.5, 2.5], size=(12, 20))
    scores = 2 * np.sign(ratio - 1) + cross_effects[shop, product] + age + rng.logistic(size=n_rows)
    values = np.column_stack([debt * ratio, debt, age, shop, product])
    values[rng.random(values.shape) < 0.02] = np.nan
    return values, np.digitize(scores, np.linspace(-6, 6, n_classes + 1)[1:-1]).astype(np.uint16)


def fit_planted_table(n_rows, n_classes=2, **parameters):
    model = HeatBoostClassifier(**{"random_state": 1, **parameters})
    return model.fit_encoded(*generate_planted_table(n_rows, n_classes), ATTRIBUTES, np.arange(n_classes))


def build_training_set(values, labels, validation=None, constraints=None):
    """Return the training set of a planted table, and its hyperparameters. ``validation`` is a table too."""
    parameters = UserParameters(12, 0, 0.15, 0.4, "best", constraints)
    rows, loss = WeightedRows(values, labels, np.ones(len(labels))), LogLoss(int(labels.max()) + 1)
    builder = TrainingSetBuilder(
        rows, ATTRIBUTES, None, loss, parameters, np.random.default_rng(1), ThreadPool(1)
    )
    validation_rows = validation and WeightedRows(*validation, np.ones(len(validation[1])))
    return builder.build_training_set(validation_rows), builder.hyperparameters
