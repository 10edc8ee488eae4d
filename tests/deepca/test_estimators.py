"""The contract of both image estimators, for every preset and head."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from threadpoolctl import threadpool_limits

from tests.synthetic_images import generate_colour_classes, generate_image, save_image
from weka_ca import DeepCAClassifier, DeepCAFeatures, InputError
from weka_ca.persistence.format import deserialize_model, serialize_model

IMAGES, LABELS = generate_colour_classes(6)
GROUPS = np.arange(12) // 4
TEST_IMAGES, TEST_LABELS = generate_colour_classes(3, seed=1)
CLASSIFIERS = [
    DeepCAClassifier(),
    DeepCAClassifier(rules="fixed", layers=2, head="logistic"),
    DeepCAClassifier("pyramid"),
    DeepCAClassifier("pyramid", contrast="on", head="score"),
    DeepCAClassifier(head="network", hidden="8,4", epochs=60),
    DeepCAClassifier(head="heatboost", layers=1),
    DeepCAClassifier("paper", patches=3, epochs=4),
    DeepCAClassifier("reconstruction", patches=2, hidden="16"),
    DeepCAClassifier("reconstruction", patches=35, layers=1, head="score"),
    DeepCAClassifier("reconstruction", patches=2, rules="none", head="logistic"),
]
TRANSFORMERS = [DeepCAFeatures(), DeepCAFeatures("pyramid"), DeepCAFeatures("paper", patches=2, layers=10)]


def compute_outputs(model, images):
    return model.predict_proba(images) if is_classifier(model) else model.transform(images)


def format_test_id(estimator):
    return "".join(repr(estimator).split())


@pytest.fixture(scope="module", params=CLASSIFIERS + TRANSFORMERS, ids=format_test_id)
def model(request):
    return clone(request.param).fit(IMAGES, LABELS, GROUPS)


def test_outputs_separate_the_classes_of_test_images(model):
    outputs = compute_outputs(model, TEST_IMAGES)
    if is_classifier(model):
        np.testing.assert_allclose(outputs.sum(axis=1), 1)
        assert model.predict(TEST_IMAGES).tolist() == TEST_LABELS.tolist()
    else:
        assert outputs.shape[1] == len(set(model.get_feature_names_out())) < 400
        classifier = LogisticRegression().fit(model.transform(IMAGES), LABELS)
        assert classifier.score(outputs, TEST_LABELS) == 1


def test_output_depends_only_on_pixel_values(model, tmp_path):
    expected = compute_outputs(model, TEST_IMAGES)
    paths = [save_image(tmp_path / f"{9 - index}.png", image) for index, image in enumerate(TEST_IMAGES)]
    np.testing.assert_array_equal(compute_outputs(model, paths[::-1]), expected[::-1])
    np.testing.assert_array_equal(compute_outputs(model, [str(paths[3])]), expected[3:4])
    read_only_images = np.asfortranarray(TEST_IMAGES)
    read_only_images.flags.writeable = False
    np.testing.assert_array_equal(compute_outputs(model, read_only_images), expected)
    assert compute_outputs(model, []).shape == (0, expected.shape[1])


def test_fit_does_not_depend_on_thread_count(model):
    with threadpool_limits(2):
        refitted = clone(model).set_params(n_jobs=3).fit(IMAGES, LABELS, GROUPS)
        np.testing.assert_array_equal(
            compute_outputs(refitted, TEST_IMAGES), compute_outputs(model, TEST_IMAGES)
        )
    np.testing.assert_equal(refitted.export_state(), model.export_state())


def test_outputs_are_finite_for_extreme_shapes_and_constant_images(model):
    shapes = ((1, 1), (3, 900), (500, 400))
    images = [generate_image("dots", np.random.default_rng(0), shape) for shape in shapes]
    images += [np.full((20, 20, 3), value, np.uint8) for value in (0, 255)]
    assert np.isfinite(compute_outputs(model, images)).all()


def test_serialization_pickling_and_set_params_preserve_the_fitted_model(model):
    for restored in (deserialize_model(serialize_model(model)), pickle.loads(pickle.dumps(model))):
        restored.set_params(preset="reconstruction", layers=2, patches=1, contrast="off")
        np.testing.assert_array_equal(
            compute_outputs(restored, TEST_IMAGES), compute_outputs(model, TEST_IMAGES)
        )
        assert restored.describe() == model.describe()


def test_restore_rejects_invalid_or_missing_arrays(model):
    state = model.export_state()
    for key, array in state.items():
        if key.startswith("heatboost."):
            continue  # HeatBoost validates its own state.
        invalid_arrays = [array[None], array.astype(bool)]
        if array.size:
            invalid_arrays += [
                np.full(array.shape, np.nan),
                np.full_like(array, 2**40),
                np.full_like(array, -(2**40)),
            ]
        for invalid_array in invalid_arrays:
            with pytest.raises(ValueError, match=key):
                clone(model).restore_fitted((), model.classes_, state | {key: invalid_array})
        incomplete_state = {other_key: state[other_key] for other_key in state if other_key != key}
        with pytest.raises(ValueError):
            clone(model).restore_fitted((), model.classes_, incomplete_state)


def test_extreme_arrays_that_pass_validation_give_finite_outputs(model):
    def restore_model(state):
        try:
            return clone(model).restore_fitted((), model.classes_, state)
        except ValueError:
            return None

    state = model.export_state()
    for key, array in state.items():
        if key.startswith("heatboost."):
            continue
        # Each accepted value stays in the state, so that the extremes accumulate.
        for value in (0, 1, 1e6, 1e9):
            candidate = state | {key: np.full_like(array, value)}
            if restored := restore_model(candidate):
                assert np.isfinite(compute_outputs(restored, TEST_IMAGES[:1])).all(), (key, value)
                assert restored.describe()
                state = candidate


def test_layer_maps_are_titled_rgb_arrays(model):
    titles, arrays = zip(*model.compute_layer_maps(TEST_IMAGES[0]), strict=True)
    assert titles[0] == "Input"
    assert all(title in model.describe() for title in titles[1:])
    assert {(array.dtype.name, array.shape[2]) for array in arrays} == {("uint8", 3)}


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=format_test_id)
@pytest.mark.parametrize("present_classes", [[1], [0, 2]])
def test_class_without_training_images_is_never_predicted(classifier, present_classes):
    labels = np.resize(present_classes, 4)
    model = clone(classifier).fit_encoded(IMAGES[:4], labels, (), np.array(["a", "b", "c"]))
    assert set(model.predict(TEST_IMAGES[:2])) <= set(model.classes_[present_classes])


@pytest.mark.parametrize("estimator_type", [DeepCAClassifier, DeepCAFeatures])
class TestBothEstimators:
    @pytest.mark.parametrize(
        "check",
        [
            estimator_checks.check_estimator_cloneable,
            estimator_checks.check_estimator_repr,
            estimator_checks.check_no_attributes_set_in_init,
            estimator_checks.check_parameters_default_constructible,
            estimator_checks.check_get_params_invariance,
            estimator_checks.check_set_params,
            estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
            estimator_checks.check_valid_tag_types,
            estimator_checks.check_mixin_order,
        ],
    )
    def test_passes_scikit_learn_checks_that_need_no_tabular_data(self, estimator_type, check):
        check(estimator_type.__name__, estimator_type())

    def test_unfitted_estimator_raises_not_fitted_error(self, estimator_type):
        with pytest.raises(NotFittedError):
            compute_outputs(estimator_type(), TEST_IMAGES)

    def test_fit_ignores_images_with_zero_weight(self, estimator_type):
        weighted = estimator_type().fit(IMAGES, LABELS, sample_weight=np.arange(12) < 8)
        expected = estimator_type().fit(IMAGES[:8], LABELS[:8])
        np.testing.assert_equal(weighted.export_state(), expected.export_state())

    def test_fit_reports_a_corrupt_image_even_with_fixed_rules(self, estimator_type, tmp_path):
        (tmp_path / "corrupt.png").write_text("not an image")
        with pytest.raises(InputError, match=r"corrupt\.png"):
            estimator_type(rules=1).fit([*IMAGES[:-1], tmp_path / "corrupt.png"], LABELS)

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            ((IMAGES, LABELS[:5]), "12 images, but 5 labels"),
            ((IMAGES, LABELS, GROUPS[:5]), "12 images, but 5 groups"),
            (([], []), "no images"),
            ((IMAGES, np.linspace(0, 1, 12)), "continuous"),
        ],
    )
    def test_fit_rejects_invalid_training_data(self, estimator_type, arguments, message):
        with pytest.raises(ValueError, match=message):
            estimator_type().fit(*arguments)


def test_classifier_works_in_grid_search():
    search = GridSearchCV(DeepCAClassifier(), {"layers": [1, 2]}, cv=GroupKFold(3))
    assert search.fit(IMAGES, LABELS, groups=GROUPS).best_score_ == 1


@pytest.mark.parametrize(("preset", "expected"), [("default", "colour2"), ("pyramid", "layer0")])
def test_transformer_passes_feature_names_through_a_pipeline(preset, expected):
    pipeline = make_pipeline(DeepCAFeatures(preset, layers=1), LogisticRegression())
    pipeline.set_output(transform="pandas")
    pipeline.fit(IMAGES, LABELS, deepcafeatures__groups=GROUPS)
    assert pipeline.score(TEST_IMAGES, TEST_LABELS) == 1
    assert pipeline[-1].feature_names_in_[0] == f"{expected}_density_p3"
