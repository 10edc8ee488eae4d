"""DeepCA against a frozen ResNet-18 on the same folds: balanced accuracy, robustness and CPU time.

Each set is a CSV file with the columns path, group, fold and label. An image of fold -1 is never tested.
"""

import argparse
import csv
import time
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from resnet import PENALTIES, ResNetFeatures
from scoring import compute_balanced_accuracy, format_difference, print_row, write_csv
from threadpoolctl import threadpool_limits
from treatments import apply_white_balance, convert_to_grey, crop_centre, restain_slide, transpose_image

from weka_ca import DeepCAClassifier
from weka_ca.deepca.image_io import read_image

ORIGINAL, CROPPED, DEFAULT, RESNET = "original", "central 32x32", "DeepCA", "ResNet-18"
TREATMENTS = {
    ORIGINAL: lambda image, _: image,
    "white-balanced": lambda image, _: apply_white_balance(image),
    "grey": lambda image, _: convert_to_grey(image),
    CROPPED: lambda image, _: crop_centre(image),
    "restained": restain_slide,
    "turned and flipped": lambda image, _: transpose_image(image),
}
# For each treatment of the training images, those of the test images.
EXPERIMENTS = {
    ORIGINAL: [name for name in TREATMENTS if name != CROPPED],
    **{name: [name] for name in ("white-balanced", "grey", CROPPED)},
}
PRESETS = {DEFAULT: {}, "DeepCA, pyramid": {"preset": "pyramid"}}
# These run on the original and the cropped images.
ABLATIONS = {
    "DeepCA, training prior": {"class_weight": None},
    "DeepCA, fixed rules": {"rules": "fixed"},
    "DeepCA, one layer": {"layers": 1},
}
N_TIMED_IMAGES = 64
N_TIMING_ROUNDS = 5


@dataclass(frozen=True, eq=False)
class ImageSet:
    name: str
    images: list
    labels: np.ndarray
    groups: np.ndarray
    folds: np.ndarray

    @classmethod
    def read_manifest(cls, path):
        with path.open(newline="", encoding="utf-8") as stream:
            rows = list(csv.DictReader(stream))
        images = [np.asarray(read_image(path.parent / row["path"])) for row in rows]
        labels = np.unique([row["label"] for row in rows], return_inverse=True)[1]
        groups = np.unique([row["group"] or row["path"] for row in rows], return_inverse=True)[1]
        return cls(path.stem, images, labels, groups, np.array([int(row["fold"]) for row in rows]))

    def iter_splits(self):
        for fold in np.unique(self.folds[self.folds >= 0]):
            yield np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)

    def get_images(self, treatment, indices):
        return [TREATMENTS[treatment](self.images[index], self.groups[index]) for index in indices]


def cross_validate(image_set, fit, get_inputs, train_treatment, test_treatments):
    """Return, for each test treatment, whether each tested image is classified correctly."""
    is_correct = {treatment: np.zeros(len(image_set.labels)) for treatment in test_treatments}
    for train, test in image_set.iter_splits():
        model = fit(get_inputs(train_treatment, train), train)
        for treatment in test_treatments:
            is_correct[treatment][test] = model.predict(get_inputs(treatment, test)) == image_set.labels[test]
    return {treatment: values[image_set.folds >= 0] for treatment, values in is_correct.items()}


def evaluate_accuracy(image_set, resnet, n_jobs):
    """Yield a row for each method and pair of treatments."""
    is_tested = image_set.folds >= 0
    tested = argparse.Namespace(labels=image_set.labels[is_tested], groups=image_set.groups[is_tested])

    @cache
    def get_features(treatment):
        return resnet.transform(image_set.get_images(treatment, range(len(is_tested))), n_jobs)

    def fit_resnet(features, train, penalty):
        return resnet.fit_head(features, image_set.labels[train], penalty)

    def fit_deepca(images, train, **parameters):
        model = DeepCAClassifier(class_weight="balanced", n_jobs=n_jobs).set_params(**parameters)
        return model.fit(images, image_set.labels[train], groups=image_set.groups[train])

    def get_resnet_inputs(treatment, indices):
        return get_features(treatment)[indices]

    def compute_score(is_correct):
        return compute_balanced_accuracy(tested, is_correct)[0]

    for train_treatment, test_treatments in EXPERIMENTS.items():
        run = partial(cross_validate, image_set, train_treatment=train_treatment)
        resnet_runs = [
            run(partial(fit_resnet, penalty=penalty), get_resnet_inputs, test_treatments=test_treatments)
            for penalty in PENALTIES
        ]
        # The penalty is selected on the test folds, which favours ResNet-18.
        results = {
            RESNET: {
                name: max((each[name] for each in resnet_runs), key=compute_score) for name in test_treatments
            }
        }
        for method, parameters in (
            PRESETS | (ABLATIONS if train_treatment in (ORIGINAL, CROPPED) else {})
        ).items():
            names = test_treatments if method in PRESETS else [train_treatment]
            results[method] = run(
                partial(fit_deepca, **parameters), image_set.get_images, test_treatments=names
            )
        for method, by_treatment in results.items():
            for name, is_correct in by_treatment.items():
                yield {
                    "set": image_set.name,
                    "training": train_treatment,
                    "test": name,
                    "method": method,
                    "balanced_accuracy": f"{compute_score(is_correct):.1f}",
                    "over_default": format_difference(tested, is_correct, results[DEFAULT][name]),
                }


def measure_times(image_set, resnet):
    """Return the CPU milliseconds for one decoded image on one thread: the least of interleaved rounds."""
    train, test = next(image_set.iter_splits())
    model = DeepCAClassifier(n_jobs=-1)
    model.fit(image_set.get_images(ORIGINAL, train), image_set.labels[train], groups=image_set.groups[train])
    model.set_params(n_jobs=1)
    images = image_set.get_images(ORIGINAL, test[:N_TIMED_IMAGES])
    functions = {
        "resnet_ms": lambda: resnet.transform(images, 1),
        "deepca_ms": lambda: model.predict_proba(images),
        # A model skips the features that it does not use, so this bounds the time of any model.
        "all_features_ms": lambda: [
            model.automaton_.compute_features(image.transpose(2, 0, 1)) for image in images
        ],
    }
    times = dict.fromkeys(functions, np.inf)
    with threadpool_limits(1):
        for name in [*functions] * N_TIMING_ROUNDS:
            start = time.process_time()
            functions[name]()
            times[name] = min(times[name], 1000 * (time.process_time() - start) / len(images))
    height, width, _ = images[0].shape
    ratio = max(times["deepca_ms"], times["all_features_ms"]) / times["resnet_ms"]
    row = {"set": image_set.name, "size": f"{width}x{height}"}
    return row | {name: f"{value:.2f}" for name, value in times.items()} | {"max_ratio": f"{ratio:.3f}"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", type=Path, nargs="+", metavar="CSV")
    parser.add_argument("--only", choices=("accuracy", "time"))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent, help="the output directory")
    options, resnet = parser.parse_args(), ResNetFeatures()
    accuracy_rows, time_rows = [], []
    for image_set in map(ImageSet.read_manifest, options.manifests):
        if options.only != "time":
            for row in evaluate_accuracy(image_set, resnet, options.jobs):
                accuracy_rows.append(row)
                print_row(row)
            write_csv(accuracy_rows, options.out / "peers.csv")
        if options.only != "accuracy":
            time_rows.append(measure_times(image_set, resnet))
            print_row(time_rows[-1])
            write_csv(time_rows, options.out / "peer_times.csv")


if __name__ == "__main__":
    main()
