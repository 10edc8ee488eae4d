import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine, make_blobs, make_classification
from sklearn.model_selection import ShuffleSplit, cross_val_score

from tests.automata.builders import convert_to_tuples
from tests.automata.reference import ReferenceSCA, find_nearest_labels
from weka_ca import InputError, SCAClassifier, VotingCAClassifier
from weka_ca.automata.sca.holdout import sample_validation_mask
from weka_ca.automata.sca.kernels import UNLABELLED

PETALS, SPECIES = load_iris().data[:, 2:], load_iris().target
PAPER_PARAMETERS = {"discard_validation": True, "min_steps": 0}


def test_fit_matches_the_reference_implementation_of_algorithm_3():
    model = SCAClassifier(30, random_state=5, **PAPER_PARAMETERS).fit(PETALS, SPECIES)
    cells = model.binning_.bin_rows(PETALS)
    is_validation = sample_validation_mask(SPECIES, 0.25, np.random.default_rng(5))
    training_cells, training_labels = cells[~is_validation], SPECIES[~is_validation]
    class_sizes, source_labels = np.bincount(training_labels), {}
    for cell in sorted(set(convert_to_tuples(training_cells))):
        labels = training_labels[(training_cells == cell).all(axis=1)].tolist()
        source_labels[cell] = max(labels, key=lambda label: (labels.count(label), class_sizes[label]))
    reference = ReferenceSCA(source_labels, (30, 30), threshold=30)
    validation_cells = convert_to_tuples(cells[is_validation])
    step_count = reference.run_until_covered(validation_cells, np.random.default_rng(model._diffusion_seed))

    assert step_count > 0
    assert (model.n_steps_, model.coverage_) == (step_count, reference.compute_coverage(validation_cells))
    assert (model.stop_reason_, model.n_cells_) == ("coverage", len(reference.selection_set))
    queries = np.random.default_rng(0).uniform(PETALS.min(axis=0), PETALS.max(axis=0), (200, 2))
    for cell, label in zip(model.binning_.bin_rows(queries).tolist(), model.predict(queries), strict=True):
        assert label in find_nearest_labels(cell, reference.labels)


@pytest.mark.parametrize("seed", range(5))
def test_dense_class_gets_a_larger_region_than_under_voting(seed):
    corners = np.array([[0, 0.4], [0, 0.6], [0.2, 0.4], [0.2, 0.6]])
    dense_rows = np.r_[corners, np.random.default_rng(seed).uniform(corners[0], corners[-1], (300, 2))]
    mirrored_corners = [1, 0] + [-1, 1] * corners
    X, y = np.r_[dense_rows, mirrored_corners], ["dense"] * len(dense_rows) + ["sparse"] * 4
    grid = np.stack(np.meshgrid(np.linspace(0, 1, 100), np.linspace(0.4, 0.6, 40)), axis=-1).reshape(-1, 2)
    sca_fraction, voting_fraction = (
        np.mean(estimator_class(random_state=seed).fit(X, y).predict(grid) == "dense")
        for estimator_class in (SCAClassifier, VotingCAClassifier)
    )
    assert sca_fraction > voting_fraction + 0.03
    assert voting_fraction == pytest.approx(0.5, abs=0.13)


def test_step_count_increases_with_threshold():
    step_counts = [
        SCAClassifier(60, threshold=threshold, random_state=0, **PAPER_PARAMETERS)
        .fit(PETALS, SPECIES)
        .n_steps_
        for threshold in (10, 50, 80)
    ]
    assert step_counts[0] < step_counts[1] < step_counts[2]


@pytest.mark.parametrize("attribute_count", [4, 20, 500])
def test_default_budgets_reach_the_coverage_target(attribute_count):
    X, y = make_classification(300, attribute_count, n_informative=4, n_redundant=0, random_state=0)
    model = SCAClassifier(random_state=0).fit(X, y)
    assert model.stop_reason_ == "coverage"
    assert model.coverage_ >= 0.95
    assert model.n_sources_ < 0.9 * np.prod(model.cell_counts_) < len(model.labelled_cells_.labels)


def test_automatic_binning_stays_accurate_with_few_rows_and_many_attributes():
    X, y = load_wine(return_X_y=True)
    splits = ShuffleSplit(20, test_size=0.2, random_state=0)
    assert cross_val_score(SCAClassifier(random_state=0), X, y, cv=splits).mean() > 0.81


@pytest.mark.parametrize(
    ("name", "limit", "expected_text"),
    [("max_steps", 1500, "step budget"), ("max_cells", 30_000, "cell budget")],
)
def test_oversized_lattice_stops_at_its_budget_and_reports_it(name, limit, expected_text):
    X, y = make_blobs(90, 40, random_state=0)
    model = SCAClassifier(10, random_state=0, **{name: limit}).fit(X[:60], y[:60])
    assert (model.stop_reason_, model.coverage_) == (name, 0)
    assert {"max_steps": model.n_steps_, "max_cells": model.n_cells_}[name] <= limit
    assert expected_text in model.describe()
    assert "0.0% of 15" in model.describe()
    assert model.score(X[60:], y[60:]) == 1


def test_validation_rows_become_sources_unless_discarded():
    X, y = np.arange(40.0).reshape(-1, 1), np.arange(40) % 2
    assert SCAClassifier(200, random_state=0).fit(X, y).score(X, y) == 1
    assert SCAClassifier(200, random_state=0, discard_validation=True).fit(X, y).n_sources_ == 30


def test_validation_split_leaves_a_training_row_in_every_class():
    labels = np.r_[np.arange(30), np.zeros(70, int)]
    is_validation = sample_validation_mask(labels, 0.9, np.random.default_rng(0))
    assert set(labels[~is_validation]) == set(labels)
    assert is_validation.sum() > 55


@pytest.mark.parametrize("parameters", [{}, PAPER_PARAMETERS])
def test_replay_reproduces_the_fitted_labels(parameters):
    model = SCAClassifier(50, random_state=0, **parameters).fit(PETALS, SPECIES)
    *_, lattice = model.replay_diffusion(step_interval=777)
    replayed = np.c_[lattice.coordinates, lattice.labels][lattice.labels != UNLABELLED]
    fitted = np.c_[model.labelled_cells_.cells, model.labelled_cells_.labels]
    assert sorted(replayed.tolist()) == fitted.tolist()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("threshold", 100),
        ("threshold", np.nan),
        ("threshold", "hot"),
        ("coverage", 95),
        ("validation_fraction", 1),
        ("discard_validation", "no"),
        ("min_steps", -2),
        ("max_steps", 1.5),
        ("max_cells", 0),
        ("cells", 257),
        ("cells", "many"),
        ("cells", "4,,4"),
        ("cells", [2, 3, 4]),
        ("n_jobs", 0),
    ],
)
def test_invalid_parameter_error_gives_name_and_value(name, value):
    with pytest.raises(InputError, match=name) as error:
        SCAClassifier(**{name: value}).fit(PETALS, SPECIES)
    assert repr(value) in str(error.value)
