"""SciPy sparse matrices as the input of ``fit`` and of prediction."""

import copy
import pickle
import tracemalloc
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import chi2_contingency

from weka_ca import HeatBoostClassifier, SCAClassifier
from weka_ca.estimators.encoding.formats import ColumnFormat
from weka_ca.estimators.sparse_table import SparseTable
from weka_ca.heatboost.column_selection import MAX_COLUMNS, compute_associations, select_columns
from weka_ca.heatboost.table_access import read_column, read_rows
from weka_ca.persistence.format import deserialize_model, serialize_model

RNG = np.random.default_rng(0)
VALUES = RNG.integers(-3, 9, (300, 12)) * (RNG.random((300, 12)) < 0.3)
LABELS = (VALUES[:, 0] - VALUES[:, 5] + RNG.normal(size=300) > 0.5).astype(int)
FORMATS = ("csr", "csc", "coo", "lil", "dok", "bsr", "dia")
SIGNAL_COLUMNS = [7, 30_000, 49_999]


def fit_model(values, labels=LABELS, **arguments):
    return HeatBoostClassifier(random_state=1, max_rounds=20).fit(values, labels, **arguments)


def assert_equals_dense_copy(matrix, **arguments):
    dense = matrix.toarray()
    model, expected = fit_model(matrix, **arguments), fit_model(dense, **arguments)
    assert serialize_model(model) == serialize_model(expected)
    assert_array_equal(model.predict_proba(matrix), expected.predict_proba(dense))


def build_non_canonical_matrix(matrix_class, dtype):
    """Return ``VALUES`` with every value stored twice, in reverse order, and with int64 indices."""
    canonical = matrix_class(VALUES.astype(dtype))
    matrix = canonical.copy()
    entries = np.concatenate([np.arange(start, stop)[::-1] for start, stop in pairwise(canonical.indptr)])
    matrix.data = canonical.data[entries].repeat(2)
    matrix.indices = canonical.indices[entries].repeat(2).astype(np.int64)
    matrix.indptr = 2 * canonical.indptr.astype(np.int64)
    matrix.has_canonical_format = matrix.has_sorted_indices = False
    return matrix


def generate_wide_table(n_rows, seed):
    """Return 50,000 columns, of which three rare ones decide the class, among 400 frequent ones."""
    rng = np.random.default_rng(seed)
    signal = rng.random((n_rows, 3)) < 0.04
    signal_rows, signal_indices = np.nonzero(signal)
    noise_columns = np.hstack([rng.integers(100, 500, (n_rows, 30)), rng.integers(500, 29_000, (n_rows, 10))])
    rows = np.concatenate([signal_rows, np.arange(n_rows).repeat(40)])
    columns = np.concatenate([np.take(SIGNAL_COLUMNS, signal_indices), noise_columns.ravel()])
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (n_rows, 50_000)), signal.any(axis=1)


@pytest.fixture(scope="module")
def wide_model():
    return HeatBoostClassifier(random_state=1).fit(*generate_wide_table(1500, seed=1))


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("container", ["array", "matrix"])
@pytest.mark.parametrize("sparse_format", FORMATS)
def test_every_format_gives_the_model_of_its_dense_copy(sparse_format, container):
    assert_equals_dense_copy(getattr(sparse, f"{sparse_format}_{container}")(VALUES))


@pytest.mark.parametrize("matrix_class", [sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.float32, np.float64])
def test_duplicates_and_unsorted_indices_are_read_without_modifying_the_matrix(matrix_class, dtype):
    matrix = build_non_canonical_matrix(matrix_class, dtype)
    original = copy.deepcopy(matrix)
    assert_equals_dense_copy(matrix)
    for name in ("data", "indices", "indptr"):
        assert_array_equal(getattr(matrix, name), getattr(original, name), strict=True)


def test_stored_nans_zeros_and_infinities_in_read_only_arrays():
    matrix = sparse.csr_array(VALUES.astype(float))
    matrix.data[::7], matrix.data[1::11], matrix.data[2::50] = np.nan, 0, np.inf
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    assert_equals_dense_copy(matrix)


def test_weights_and_groups():
    rows = np.arange(300)
    assert_equals_dense_copy(sparse.csr_array(VALUES), sample_weight=rows % 3, groups=rows // 5)


def test_matrix_without_stored_values():
    assert_equals_dense_copy(sparse.csr_array(VALUES.shape))


def test_validation_set_may_be_sparse_or_dense():
    models = [
        fit_model(convert(VALUES[:200]), LABELS[:200], X_val=convert_val(VALUES[200:]), y_val=LABELS[200:])
        for convert, convert_val in product([np.array, sparse.coo_array], repeat=2)
    ]
    assert len(set(map(serialize_model, models))) == 1


@pytest.mark.parametrize("rows", [slice(None), slice(40, 90), slice(5, 5), np.array([7, 299, 7, 0])], ids=str)
def test_table_access_equals_indexing(rows):
    table = SparseTable.from_csr(sparse.csr_array(VALUES))
    assert_array_equal(read_rows(table, rows), VALUES[rows].astype(float), strict=True)
    assert_array_equal(read_column(table, 11), VALUES[:, 11].astype(float), strict=True)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_sparse_rows_are_encoded_like_dense_rows_if_numbers_are_categories_or_markers():
    with_categories = fit_model(pd.DataFrame(VALUES).astype({0: "category"}))
    with_markers = fit_model(VALUES)
    with_markers.set_formats([ColumnFormat(missing=("0", "8"))] * 12)
    for model in (with_categories, with_markers):
        assert_array_equal(model.predict_proba(sparse.csr_array(VALUES)), model.predict_proba(VALUES))


@pytest.mark.parametrize(
    ("matrix", "expected_message"),
    [
        (sparse.csr_array((3, 5)), "X has 5 features, but HeatBoostClassifier is expecting 12"),
        (sparse.csr_array((0, 12)), "0 sample"),
        (sparse.csr_array(VALUES[0]), "Expected 2D input"),
        (sparse.csr_array(VALUES * 1j), "Complex data not supported"),
    ],
)
def test_invalid_matrix_is_rejected(matrix, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        fit_model(VALUES).predict(matrix)


def test_other_automata_reject_sparse_input():
    with pytest.raises(TypeError, match="Sparse data was passed"):
        SCAClassifier().fit(sparse.csr_array(VALUES), LABELS)


def test_association_is_the_g_test_of_three_levels():
    labels = np.arange(300) % 3 * LABELS
    statistics, p_values, _ = compute_associations(SparseTable.from_csr(sparse.csr_array(VALUES)), labels)
    for column, values in enumerate(VALUES.T):
        levels = np.where(values == 0, 0, 1 + (values > values[values != 0].mean()))
        expected = chi2_contingency(pd.crosstab(levels, labels), lambda_="log-likelihood")
        assert_allclose([statistics[column], p_values[column]], expected[:2])


def test_selection_on_random_labels_does_not_depend_on_them():
    table, rng = SparseTable.from_csr(generate_wide_table(1500, seed=1)[0]), np.random.default_rng(2)
    assert_array_equal(*(select_columns(table, rng.integers(2, size=1500)).columns for _ in range(2)))


@pytest.mark.parametrize(
    ("n_rows", "max_columns"),
    [(300, MAX_COLUMNS), (10_000, 2000), (50_000, 1000), (200_000, 500), (1_000_000, 256)],
)
def test_columns_are_selected_only_above_the_limit(n_rows, max_columns):
    within, above = (
        SparseTable.from_csr(sparse.csr_array((n_rows, max_columns + excess))) for excess in (0, 1)
    )
    assert select_columns(within, np.arange(n_rows) % 2) is None
    assert len(select_columns(above, np.arange(n_rows) % 2).columns) < max_columns


def test_wide_table_is_learned_from_its_rare_informative_columns(wide_model):
    assert wide_model.score(*generate_wide_table(1000, seed=2)) > 0.99
    assert wide_model.feature_importances_.shape == (50_000,)
    assert sorted(np.argsort(wide_model.feature_importances_)[-3:]) == SIGNAL_COLUMNS
    assert all(text in wide_model.describe() for text in ("x49999", "of 50,000 columns"))


def test_wide_model_predicts_alike_from_single_rows_dense_rows_and_copies(wide_model):
    matrix, _ = generate_wide_table(40, seed=3)
    expected = wide_model.predict_proba(matrix)
    assert_array_equal(wide_model.predict_proba(matrix.toarray()), expected)
    assert_allclose(wide_model.predict_proba(matrix[[9]]), expected[[9]], rtol=1e-5)
    for restored in (deserialize_model(serialize_model(wide_model)), pickle.loads(pickle.dumps(wide_model))):
        assert_array_equal(restored.predict_proba(matrix), expected)
        assert_array_equal(restored.feature_importances_, wide_model.feature_importances_)


def test_contributions_of_a_wide_model_are_in_the_original_columns(wide_model):
    matrix, _ = generate_wide_table(40, seed=3)
    contributions, probabilities = wide_model.predict_contributions(matrix), wide_model.predict_proba(matrix)
    assert_allclose(contributions.sum(axis=1), np.log(probabilities[:, 1] / probabilities[:, 0]), atol=1e-3)
    assert sorted(np.argsort(np.abs(contributions[:, :-1]).sum(axis=0))[-3:]) == SIGNAL_COLUMNS


def test_refit_on_a_dense_table_forgets_the_selection(wide_model):
    refitted = copy.deepcopy(wide_model).set_params(max_rounds=20).fit(VALUES, LABELS)
    assert_array_equal(refitted.predict_proba(VALUES), fit_model(VALUES).predict_proba(VALUES))


@pytest.mark.parametrize("columns", [[], [5, 5], [0, 50_000], [3]], ids=str)
def test_invalid_stored_selection_is_rejected(wide_model, columns):
    state = wide_model.export_state() | {"selected_columns": np.array(columns, np.int64)}
    with pytest.raises(ValueError, match=r"columns|out of range"):
        copy.deepcopy(wide_model).restore_state(state)


def test_wide_table_needs_much_less_than_a_byte_per_value():
    matrix, labels = generate_wide_table(20_000, seed=4)
    fit_model(matrix, labels)  # Compilation allocates too.
    tracemalloc.start()
    try:
        fit_model(matrix, labels).predict(matrix)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 20_000 * 50_000 / 10
