"""A baseline of ``end_to_end``: the same comparison, written with python-weka-wrapper3 and MLflow."""

import sys
import time

import mlflow
from weka.classifiers import Classifier, Evaluation
from weka.core import converters, jvm
from weka.core.classes import Random

from weka_ca.learners.spec import BASELINES

FOLD_COUNT = 10


def run_fold(path, class_name, fold, train, test):
    with mlflow.start_run():
        classifier = Classifier(
            "weka.classifiers.meta.AttributeSelectedClassifier", options=["-W", class_name]
        )
        start_time = time.perf_counter()
        classifier.build_classifier(train)
        fit_end_time = time.perf_counter()
        evaluation = Evaluation(train)
        evaluation.test_model(classifier, test)
        mlflow.log_params({"dataset": path, "classifier": class_name, "fold": fold})
        mlflow.log_metrics(
            {
                "accuracy": evaluation.percent_correct / 100,
                "kappa": evaluation.kappa,
                "precision": evaluation.weighted_precision,
                "recall": evaluation.weighted_recall,
                "f1": evaluation.weighted_f_measure,
                "auc": evaluation.weighted_area_under_roc,
                "fit_seconds": fit_end_time - start_time,
                "predict_seconds": time.perf_counter() - fit_end_time,
            }
        )


def main():
    jvm.start()
    for path in sys.argv[1:]:
        instances, rng = converters.load_any_file(path, class_index="last"), Random(1)
        instances.randomize(rng)
        instances.stratify(FOLD_COUNT)
        for fold in range(FOLD_COUNT):
            train, test = instances.train_cv(FOLD_COUNT, fold, rng), instances.test_cv(FOLD_COUNT, fold)
            for class_name in BASELINES.values():
                run_fold(path, class_name, fold, train, test)
    jvm.stop()


if __name__ == "__main__":
    main()
