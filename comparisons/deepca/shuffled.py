"""A permutation test for leakage: with the labels permuted among cases, every preset must score chance, 50%.

The last row splits the same permuted labels by image, as a positive control.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from accuracy import cross_validate, fit_predict_deepca
from scipy import stats
from scoring import (
    compute_balanced_accuracy,
    load_images,
    make_grouped_splits,
    make_targets,
    parse_arguments,
    print_row,
    write_csv,
)

# Each run has its parameters and its unit of splitting. The full paper preset would take hours, and fewer
# patches and epochs do not change which data it can access.
RUNS = {
    "default": ({"class_weight": "balanced"}, "case"),
    "pyramid": ({"preset": "pyramid"}, "case"),
    "reconstruction, 2 epochs": ({"preset": "reconstruction", "epochs": 2}, "case"),
    "paper, 4 patches, 1 epoch": ({"preset": "paper", "patches": 4, "epochs": 1}, "case"),
    "pyramid, split by image": ({"preset": "pyramid"}, "image"),
}


def permute_labels_by_case(task, seed):
    cases = make_targets(task).groups
    case_labels = task.labels[np.unique(cases, return_index=True)[1]]
    return replace(task, labels=np.random.default_rng(seed).permutation(case_labels)[cases])


def score_method(task, method, split_unit):
    """Return the balanced accuracy of one cross-validation."""
    groups = task.groups if split_unit == "case" else np.arange(len(task))
    splits = make_grouped_splits(replace(task, groups=groups), repeats=1)
    (probabilities,) = cross_validate(task, method, splits)
    is_correct = probabilities.argmax(axis=1) == task.labels
    return compute_balanced_accuracy(task, is_correct.astype(float))[0]


def main():
    options = parse_arguments(__doc__, default_repeats=8)
    task, images = load_images(options.image_directory)
    permuted_tasks = [permute_labels_by_case(task, seed) for seed in range(options.repeats)]
    rows = []
    for name, (parameters, split_unit) in RUNS.items():
        method = partial(fit_predict_deepca, images, n_jobs=options.jobs, **parameters)
        scores = [score_method(permuted_task, method, split_unit) for permuted_task in permuted_tasks]
        margin = stats.t.ppf(0.975, len(scores) - 1) * stats.sem(scores)
        interval = f"{np.mean(scores):.1f} ± {margin:.1f}"
        rows.append({"method": name, "shuffles": len(scores), "balanced_accuracy": interval})
        print_row(rows[-1])
    write_csv(rows, options.out / "shuffled.csv")


if __name__ == "__main__":
    main()
