"""The table automata as WEKA classifiers."""

import numpy as np
import pytest
from jpype import JException
from numpy.testing import assert_allclose, assert_array_equal

from tests.bridge.schemes import SCA, TABLE_KINDS, create_scheme, train_classifier
from tests.bridge.synthetic import ATTRIBUTES, TARGET, make_blob_instances, make_blobs, write_blobs_arff
from weka_ca.bridge.instances import build_instances, predict_distributions
from weka_ca.bridge.jvm import load_java_class
from weka_ca.persistence.format import deserialize_model

META = "weka.classifiers.meta"
parametrize_table_kinds = pytest.mark.parametrize("kind", TABLE_KINDS, ids=lambda kind: kind.name)


def build_meta_options(base_class):
    return {
        "Bagging": ["-I", "4", "-O", "-W", base_class],
        "AdaBoostM1": ["-I", "3", "-W", base_class],
        "Vote": ["-B", base_class, "-B", "weka.classifiers.trees.J48"],
        "Stacking": ["-X", "3", "-B", base_class, "-M", base_class],
        "FilteredClassifier": ["-W", base_class],
        "AttributeSelectedClassifier": ["-W", base_class],
        "CVParameterSelection": ["-X", "2", "-P", "S 1 2 2", "-W", base_class],
        "MultiClassClassifier": ["-W", base_class],
    }


@parametrize_table_kinds
@pytest.mark.parametrize("class_index", [0, 1, 3])
def test_classifier_matches_python_estimator(kind, class_index):
    weights = np.resize([1, 0.5, 0, 2], 90)
    training = make_blob_instances(class_index=class_index, weights=weights)
    training.add(training.get(0))
    training.lastInstance().setClassMissing()
    classifier = train_classifier(kind.weka_class, "-S", "5", instances=training)
    estimator = kind.import_estimator_class()(random_state=5)
    estimator.fit_encoded(*make_blobs(), ATTRIBUTES, np.array(TARGET.values), weights)

    expected = estimator.predict_encoded(make_blobs(seed=1)[0])
    test = make_blob_instances(seed=1, class_index=class_index)
    assert_array_equal(predict_distributions(classifier, test), expected)
    assert_allclose([list(classifier.distributionForInstance(row)) for row in test], expected, rtol=1e-12)
    assert str(classifier) == estimator.describe()
    restored = deserialize_model(bytes(classifier.exportModelBytes()))
    assert (restored.attributes_, tuple(restored.classes_)) == (ATTRIBUTES, TARGET.values)


@parametrize_table_kinds
@pytest.mark.parametrize("meta_name", build_meta_options(SCA))
def test_classifier_is_accurate_inside_meta_classifier(kind, meta_name):
    options = build_meta_options(kind.weka_class)[meta_name]
    training, test = (make_blob_instances(seed=seed, class_index=1) for seed in (0, 1))
    classifier = train_classifier(f"{META}.{meta_name}", *options, instances=training)
    assert (predict_distributions(classifier, test).argmax(axis=1) == make_blobs(seed=1)[1]).mean() > 0.9


@parametrize_table_kinds
def test_parallel_bagging_equals_serial_bagging(kind):
    serial, parallel = (
        train_classifier(f"{META}.Bagging", "-I", "6", "-num-slots", slot_count, "-W", kind.weka_class)
        for slot_count in ("1", "3")
    )
    test = make_blob_instances(seed=1)
    assert_allclose(predict_distributions(parallel, test), predict_distributions(serial, test))


def test_parameter_selection_tunes_options():
    options = ["-X", "2", "-P", "threshold 10 40 2", "-P", "cells 1 6 2", "-W", SCA]
    classifier = train_classifier(f"{META}.CVParameterSelection", *options)
    assert "-cells 6" in " ".join(classifier.getBestClassifierOptions())


def test_sparse_rows_give_same_predictions_as_dense_rows():
    dense = make_blob_instances()
    sparse = load_java_class("weka.core.Instances")(dense, 0)
    for row in dense:
        sparse.add(load_java_class("weka.core.SparseInstance")(row))
    assert_array_equal(
        predict_distributions(train_classifier(SCA, instances=sparse), sparse),
        predict_distributions(train_classifier(SCA, instances=dense), dense),
    )


def test_batch_larger_than_buffers_is_transferred_intact():
    values, _ = make_blobs(60_001, seed=2)
    classifier = train_classifier(SCA)
    expected = deserialize_model(bytes(classifier.exportModelBytes())).predict_encoded(values)
    assert_array_equal(predict_distributions(classifier, make_blob_instances(60_001, seed=2)), expected)


def test_copy_predicts_after_cache_eviction():
    original, test = train_classifier(SCA), make_blob_instances(seed=1)
    expected = predict_distributions(original, test)
    copy = load_java_class("weka.classifiers.AbstractClassifier").makeCopy(original)
    for seed in range(2, 6):
        original.buildClassifier(make_blob_instances(seed=seed))
    assert_array_equal(predict_distributions(copy, test), expected)


def test_data_without_attributes_falls_back_to_majority_class():
    instances = build_instances("class-only", [TARGET], np.array([[2.0], [2], [0]]))
    classifier = train_classifier(SCA, instances=instances)
    assert predict_distributions(classifier, instances).argmax(axis=1).tolist() == [2, 2, 2]


def test_failed_fit_discards_previous_model():
    classifier = train_classifier(SCA)
    classifier.setThreshold(200)
    with pytest.raises(JException, match="SCA: threshold"):
        classifier.buildClassifier(make_blob_instances())
    assert str(classifier) == str(create_scheme(SCA)) == "SCA: No model built yet."
    with pytest.raises(JException, match=r"Training failed\. SCA: threshold"):
        predict_distributions(classifier, make_blob_instances())


def test_prediction_rejects_different_attribute_count():
    instances = build_instances("narrow", [ATTRIBUTES[0], TARGET], np.zeros((1, 2)))
    with pytest.raises(JException, match="trained on 4 attributes, but a row has 2"):
        predict_distributions(train_classifier(SCA), instances)


@parametrize_table_kinds
def test_experimenter_scores_classifier(tmp_path, kind):
    java_file, results_path = load_java_class("java.io.File"), str(tmp_path / "results.arff")
    listener = load_java_class("weka.experiment.InstancesResultListener")()
    listener.setOutputFile(java_file(results_path))
    producer = load_java_class("weka.experiment.CrossValidationResultProducer")()
    producer.setNumFolds(2)
    producer.getSplitEvaluator().setClassifier(create_scheme(kind.weka_class))
    experiment = load_java_class("weka.experiment.Experiment")()
    experiment.setResultProducer(producer)
    experiment.setResultListener(listener)
    experiment.setRunUpper(1)
    experiment.getDatasets().addElement(java_file(str(write_blobs_arff(tmp_path))))

    experiment.initialize()
    experiment.runExperiment(False)
    experiment.postProcess()

    results = load_java_class("weka.core.converters.ConverterUtils$DataSource").read(results_path)
    scores = list(results.attributeToDoubleArray(results.attribute("Percent_correct").index()))
    assert len(scores) == 2 and min(scores) > 80
