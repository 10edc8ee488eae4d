"""Balanced accuracy of DeepCA's presets and their baselines on BreaKHis, on repeated folds by case."""

from functools import partial

import numpy as np
from mahotas.features import pftas
from scoring import (
    compute_balanced_accuracy,
    format_accuracy,
    format_difference,
    load_images,
    make_grouped_splits,
    make_targets,
    parse_arguments,
    print_row,
    write_csv,
)
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from treatments import apply_white_balance

from weka_ca import DeepCAClassifier
from weka_ca.data.images import read_image_folder

BASELINE, DEFAULT = "PFTAS", "default"
# The name of an ablation is "BASE METHOD, CHANGE".
VARIANTS = {
    DEFAULT: {"class_weight": "balanced"},
    "pyramid": {"preset": "pyramid"},
    "pyramid, pooling only": {"preset": "pyramid", "rules": 1},
    "pyramid, rule 511": {"preset": "pyramid", "rules": 511},
    "pyramid, no layers": {"preset": "pyramid", "rules": "none"},
    "pyramid, contrast step": {"preset": "pyramid", "contrast": "on"},
    "pyramid, HeatBoost head": {"preset": "pyramid", "head": "heatboost"},
    "reconstruction": {"preset": "reconstruction"},
    "reconstruction, pooling only": {"preset": "reconstruction", "rules": 1},
    "reconstruction, network alone": {"preset": "reconstruction", "rules": "none"},
    "reconstruction, contrast step": {"preset": "reconstruction", "contrast": "on"},
    "reconstruction, score matrices": {"preset": "reconstruction", "head": "score"},
}


def fit_predict_logistic(features, targets, split):
    model = make_pipeline(StandardScaler(), LogisticRegression(alpha=1 / 0.06, max_iter=2000))
    train_targets = targets.select_images(split.train)
    weights = train_targets.compute_balanced_weights()
    model.fit(features[split.train], train_targets.labels, logisticregression__sample_weight=weights)
    probabilities = np.zeros((len(split.test), targets.n_classes))
    probabilities[:, model.classes_] = model.predict_proba(features[split.test])
    return probabilities


def fit_predict_deepca(images, targets, split, **parameters):
    train_targets, classes = targets.select_images(split.train), np.arange(targets.n_classes)
    model = DeepCAClassifier(random_state=split.repeat, **parameters)
    model.fit_encoded(images[split.train], train_targets.labels, (), classes, groups=train_targets.groups)
    return model.predict_proba(images[split.test])


def make_pftas_method(images):
    return partial(fit_predict_logistic, np.array([pftas(image) for image in images]))


def make_methods(images, n_jobs):
    """Return, by name, functions from (targets, split) to the probabilities of the split's test images."""
    fit_predict = partial(fit_predict_deepca, n_jobs=n_jobs)
    colour_moments = np.array([np.r_[image.mean(axis=(0, 1)), image.std(axis=(0, 1))] for image in images])
    white_balanced = np.array([apply_white_balance(image) for image in images])
    return {
        BASELINE: make_pftas_method(images),
        **{name: partial(fit_predict, images, **parameters) for name, parameters in VARIANTS.items()},
        "colour only": partial(fit_predict_logistic, colour_moments),
        "PFTAS, white-balanced images": make_pftas_method(white_balanced),
        "pyramid, white-balanced images": partial(fit_predict, white_balanced, preset="pyramid"),
    }


def cross_validate(task, method, splits):
    """Return held-out probabilities of shape (n_repeats, n_images, n_classes)."""
    targets = make_targets(task)
    probabilities = np.zeros((splits[-1].repeat, len(task), targets.n_classes))
    for split in splits:
        probabilities[split.repeat - 1, split.test] = method(targets, split)
    return probabilities


def evaluate_binary(task, methods, repeats):
    """Return a result row for each method, on benign against malignant."""
    splits, rows, accuracies = make_grouped_splits(task, repeats), [], {}
    for name, method in methods.items():
        probabilities = cross_validate(task, method, splits)
        accuracy = accuracies[name] = (probabilities.argmax(axis=2) == task.labels).mean(axis=0)
        base_name, _, change = name.partition(",")
        row = {
            "method": name,
            "balanced_accuracy": format_accuracy(task, accuracy),
            "over_pftas": format_difference(task, accuracy, accuracies[BASELINE]) if name != BASELINE else "",
            "over_its_base": format_difference(task, accuracy, accuracies[base_name]) if change else "",
            "by_case": f"{compute_balanced_accuracy(task, accuracy, by_case=True)[0]:.1f}",
            "auc": f"{np.mean([roc_auc_score(task.labels, repeat[:, 1]) for repeat in probabilities]):.3f}",
        }
        print_row(row)
        rows.append(row)
    return rows


def evaluate_subtypes(task, methods, repeats):
    """Return a result row for the baseline and for the default preset, on the eight subtypes."""
    splits, rows, accuracies = make_grouped_splits(task, repeats), [], {}
    for name in (BASELINE, DEFAULT):
        probabilities = cross_validate(task, methods[name], splits)
        accuracy = accuracies[name] = (probabilities.argmax(axis=2) == task.labels).mean(axis=0)
        row = {
            "method": f"{name}, eight subtypes",
            "balanced_accuracy": format_accuracy(task, accuracy),
            "over_pftas": format_difference(task, accuracy, accuracies[BASELINE]) if name != BASELINE else "",
        }
        print_row(row)
        rows.append(row)
    return rows


def main():
    options = parse_arguments(__doc__, default_repeats=5)
    task, images = load_images(options.image_directory)
    methods = make_methods(images, options.jobs)
    write_csv(evaluate_binary(task, methods, options.repeats), options.out / "accuracy.csv")
    subtype_task = read_image_folder(options.image_directory, "subtype")
    write_csv(evaluate_subtypes(subtype_task, methods, options.repeats), options.out / "subtypes.csv")


if __name__ == "__main__":
    main()
