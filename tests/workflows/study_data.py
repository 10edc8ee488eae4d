"""Synthetic substitutes for the data that the built-in studies read."""

from dataclasses import replace
from itertools import product

import numpy as np
from PIL import Image

from tests.harness import write_arff
from weka_ca.workflows.study.clusters import generate_gaussian_clusters
from weka_ca.workflows.study.definition import read_study


def write_uci(directory):
    """Write tables with the names, shapes and scaled means that sca-uci verifies."""
    for dataset in read_study("sca-uci").datasets:
        task = generate_gaussian_clusters(
            dataset.name, *dataset.expected_shape, classes=2, spread=0.3, seed=0
        )
        values = task.values.round(3)
        for number, scaled_mean in dataset.expected_scaled_means.items():
            values[:, int(number) - 1] = np.r_[0, 1, np.full(len(task) - 2, scaled_mean)]
        write_arff(replace(task, values=values), directory)
    return directory


def write_breakhis(directory, class_size_by_magnification):
    """Write noise images in BreaKHis's layout, with two images per case. Malignant ones are brighter."""
    rng = np.random.default_rng(0)
    classes = enumerate([("benign", "B_A"), ("malignant", "M_DC")])
    for (label, (class_name, tumour_type)), (magnification, class_size) in product(
        classes, class_size_by_magnification.items()
    ):
        for index in range(class_size):
            case = f"14-{1000 * (label + 1) + index // 2}"
            case_directory = directory / "breast" / class_name / "SOB" / "type" / f"SOB_{tumour_type}_{case}"
            file_name = f"SOB_{tumour_type}-{case}-{magnification}-{index:03}.png"
            path = case_directory / f"{magnification}X" / file_name
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(100 + 150 * label, size=(70, 70, 3), dtype=np.uint8)).save(path)
    return directory
