"""DeepCA's WEKA classifier and filter on an image table."""

import shutil

import numpy as np
import pytest
from jpype import JException
from numpy.testing import assert_array_equal

from tests.bridge.schemes import DEEP_CA, create_scheme, train_classifier
from tests.synthetic_images import generate_textures, save_image
from weka_ca import DeepCAClassifier, DeepCAFeatures
from weka_ca.bridge.instances import build_image_instances, predict_distributions, read_instances
from weka_ca.bridge.jvm import load_java_class
from weka_ca.persistence.registry import IMAGE_FILTER
from weka_ca.schema import Attribute

TARGET = Attribute("class", ("dots", "absent", "across"))
LABELS = np.resize([2, 0], 16)
RELATIVE_PATHS = [f"slide {index}/é.png" for index in range(16)]
GROUPS = [f"patient {min(index // 2, 4)}" for index in range(16)]


@pytest.fixture(scope="module")
def image_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("images")
    for path, pixels in zip(RELATIVE_PATHS, generate_textures(8, ("across", "dots"))[0], strict=True):
        save_image(directory / path, pixels)
    return directory


@pytest.fixture
def image_paths(image_directory):
    return [image_directory / path for path in RELATIVE_PATHS]


@pytest.fixture
def instances():
    return build_image_instances("slides", RELATIVE_PATHS, TARGET, LABELS, GROUPS)


def fit_estimator(estimator, image_paths):
    return estimator.fit_encoded(image_paths, LABELS, (), np.array(TARGET.values), groups=GROUPS)


@pytest.mark.parametrize(("group_name", "group_options"), [("group", []), ("patient", ["-group", "patient"])])
def test_classifier_matches_python_estimator(
    image_directory, image_paths, instances, group_name, group_options
):
    instances.renameAttribute(1, group_name)
    options = ["-folder", str(image_directory), "-layers", "2", *group_options]
    classifier = train_classifier(DEEP_CA, *options, instances=instances)
    expected = fit_estimator(DeepCAClassifier(layers=2), image_paths).predict_proba(image_paths)
    assert_array_equal(predict_distributions(classifier, instances), expected)
    assert_array_equal(expected.argmax(axis=1), LABELS)


def test_class_weight_option_matches_python_estimator(image_paths):
    rows = [0, 1, 2, 3, 4, 6, 8, 10]
    paths, labels = [image_paths[row] for row in rows], LABELS[rows]
    instances = build_image_instances("slides", paths, TARGET, labels)
    expected, unweighted = (
        DeepCAClassifier(layers=1, class_weight=class_weight)
        .fit_encoded(paths, labels, (), np.array(TARGET.values))
        .predict_proba(paths)
        for class_weight in ("balanced", None)
    )
    classifier = train_classifier(DEEP_CA, "-layers", "1", "-class-weight", "balanced", instances=instances)
    assert_array_equal(predict_distributions(classifier, instances), expected)
    assert expected[:, 0].mean() > unweighted[:, 0].mean()


def test_filter_outputs_python_features_and_class(image_directory, image_paths, instances):
    weka_filter = create_scheme(IMAGE_FILTER.weka_class, "-folder", str(image_directory))
    weka_filter.setInputFormat(instances)
    output = read_instances(load_java_class("weka.filters.Filter").useFilter(instances, weka_filter))
    estimator = fit_estimator(DeepCAFeatures(), image_paths)
    assert output.attributes == (*map(Attribute, estimator.get_feature_names_out()), TARGET)
    assert_array_equal(output.values, np.c_[estimator.transform(image_paths), LABELS])


def test_instance_weights_reach_the_classifier_and_the_filter(image_paths):
    weights = np.resize([3, 0, 0.5, 1, 2], 16)
    instances = build_image_instances("slides", image_paths, TARGET, LABELS, weights=weights)
    arguments = image_paths, LABELS, (), np.array(TARGET.values)
    expected, unweighted = (
        DeepCAClassifier(layers=1).fit_encoded(*arguments, row_weights).predict_proba(image_paths)
        for row_weights in (weights, weights > 0)
    )
    classifier = train_classifier(DEEP_CA, "-layers", "1", instances=instances)
    assert_array_equal(predict_distributions(classifier, instances), expected)
    assert not np.array_equal(expected, unweighted)

    weka_filter = create_scheme(IMAGE_FILTER.weka_class, "-layers", "2")
    weka_filter.setInputFormat(instances)
    output = read_instances(load_java_class("weka.filters.Filter").useFilter(instances, weka_filter))
    estimator = DeepCAFeatures(layers=2).fit_encoded(*arguments, weights)
    assert_array_equal(output.values[:, :-1], estimator.transform(image_paths))
    assert_array_equal(output.weights, weights)


def test_filter_cross_validates_inside_filtered_classifier(image_directory, instances):
    filter_spec = f'{IMAGE_FILTER.weka_class} -folder "{image_directory}"'
    options = ["-F", filter_spec, "-W", "weka.classifiers.lazy.IBk"]
    classifier = create_scheme("weka.classifiers.meta.FilteredClassifier", *options)
    evaluation = load_java_class("weka.classifiers.Evaluation")(instances)
    evaluation.crossValidateModel(classifier, instances, 2, load_java_class("java.util.Random")(1))
    assert evaluation.correct() >= 14


def test_trained_copy_reads_images_from_new_directory(image_directory, tmp_path):
    ungrouped = build_image_instances("slides", RELATIVE_PATHS, TARGET, LABELS)
    training_directory = shutil.copytree(image_directory, tmp_path / "training")
    classifier = train_classifier(DEEP_CA, "-folder", str(training_directory), instances=ungrouped)
    expected = predict_distributions(classifier, ungrouped)
    copy = load_java_class("weka.classifiers.AbstractClassifier").makeCopy(classifier)
    shutil.rmtree(training_directory)
    copy.setFolder(load_java_class("java.io.File")(str(image_directory)))
    assert_array_equal(predict_distributions(copy, ungrouped), expected)


def test_fit_rejects_nonexistent_image(instances):
    with pytest.raises(JException, match=r"DeepCA: .*absent/slide \d+/é.png"):
        train_classifier(DEEP_CA, "-folder", "absent", instances=instances)


def test_fit_rejects_unknown_group_attribute(instances):
    with pytest.raises(JException, match="-group must name a non-class attribute, got 'donor'"):
        train_classifier(DEEP_CA, "-group", "donor", instances=instances)


def test_fit_rejects_missing_path_value(image_directory, instances):
    instances.get(3).setMissing(0)
    with pytest.raises(JException, match="'filename' has a missing value"):
        train_classifier(DEEP_CA, "-folder", str(image_directory), instances=instances)


def test_fit_rejects_data_without_path_attribute(instances):
    instances.deleteAttributeAt(0)
    with pytest.raises(JException, match="requires a string attribute"):
        train_classifier(DEEP_CA, instances=instances)
