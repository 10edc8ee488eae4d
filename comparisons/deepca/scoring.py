"""Shared by the DeepCA benchmarks: image loading, splits by case, and bootstrap intervals over cases."""

import argparse
import csv
from pathlib import Path

import numpy as np

from weka_ca.data.images import read_image_folder
from weka_ca.deepca.image_io import read_resized_planes
from weka_ca.deepca.targets import Targets
from weka_ca.evaluation.resampling import ResamplingConfig, make_splits

IMAGE_SIZE = (350, 230)
N_FOLDS = 5
N_BOOTSTRAP_SAMPLES = 10_000


def parse_arguments(description, default_repeats):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("image_directory", type=Path, help="BreaKHis images, in any layout")
    parser.add_argument("--repeats", type=int, default=default_repeats)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent, help="the output directory")
    return parser.parse_args()


def load_images(directory):
    """Return the task, and its images as one array of shape (n_images, height, width, 3)."""
    task = read_image_folder(directory)
    planes = np.stack([read_resized_planes(image, IMAGE_SIZE) for image in task.images])
    return task, np.ascontiguousarray(planes.transpose(0, 2, 3, 1))


def make_grouped_splits(task, repeats):
    """Return the splits of ``weka-ca compare --folds 5 --repeats REPEATS``."""
    return make_splits(task, ResamplingConfig(folds=N_FOLDS, repeats=repeats))


def make_targets(task):
    case_codes = np.unique(task.groups, return_inverse=True)[1]
    return Targets(task.labels.astype(np.int64), case_codes, np.ones(len(task)), len(task.classes))


def compute_balanced_accuracy(task, image_accuracies, by_case=False):
    """Return the balanced accuracy in per cent, and its bootstrap replicates over cases.

    ``image_accuracies`` is each image's fraction of correct predictions. ``by_case`` weights all cases
    equally. The bootstrap samples depend only on ``task``, so the replicates of two methods are paired.
    """
    rng, cases = np.random.default_rng(0), task.groups
    recalls = []
    for label in np.unique(task.labels):
        in_class = task.labels == label
        _, case_indices, image_counts = np.unique(cases[in_class], return_inverse=True, return_counts=True)
        n_cases = len(image_counts)
        correct_counts = np.bincount(case_indices, image_accuracies[in_class])
        if by_case:
            correct_counts, image_counts = correct_counts / image_counts, np.ones(n_cases)
        multiplicities = rng.multinomial(n_cases, np.full(n_cases, 1 / n_cases), N_BOOTSTRAP_SAMPLES)
        multiplicities = np.vstack([np.ones(n_cases), multiplicities])  # Row 0 is the original sample.
        recalls.append(multiplicities @ correct_counts / (multiplicities @ image_counts))
    scores = 100 * np.mean(recalls, axis=0)
    return scores[0], scores[1:]


def format_accuracy(task, image_accuracies, sign=""):
    """Format the balanced accuracy with its 95% bootstrap interval."""
    score, replicates = compute_balanced_accuracy(task, image_accuracies)
    lower, upper = np.percentile(replicates, [2.5, 97.5])
    return f"{score:{sign}.1f} ({lower:{sign}.1f} to {upper:{sign}.1f})"


def format_difference(task, image_accuracies, baseline_accuracies):
    """Format the gain in balanced accuracy over a baseline, with its paired 95% interval."""
    return format_accuracy(task, image_accuracies - baseline_accuracies, sign="+")


def print_row(row):
    print(" | ".join(f"{name}: {value}" for name, value in row.items()), flush=True)


def write_csv(rows, path):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
