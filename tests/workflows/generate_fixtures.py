"""Write the results directories of the installed version to ``fixtures/VERSION``, unless it exists.

Run ``python -m tests.workflows.generate_fixtures`` when a release changes the journal.
"""

import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from PIL import Image

import weka_ca

FIXTURES = Path(__file__).with_name("fixtures")
STORED_FILES = ("journal.db", "folds.csv", "predictions.csv", "selection.csv")
FAILING_SPEC = "weka.classifiers.functions.LinearRegression"
# The data source and options of each comparison, by the name of its results directory.
COMPARISONS = {
    "cross-validation": {"data": "table.csv", "folds": 2, "repeats": 2, "ignore": "subject"},
    "grouped-holdout": {"data": "table.csv", "holdout": 0.3, "group": "subject"},
    "images": {"data": "slides", "folds": 2},
}


def write_inputs():
    rng = np.random.default_rng(0)
    rows = [
        f"{label + rng.normal(0, 0.6):.2f},{rng.choice(['red', 'blue', ''])},s{index // 3},{'ab'[label]}"
        for index, label in enumerate(rng.integers(0, 2, 30))
    ]
    Path("table.csv").write_text("\n".join(["size,colour,subject,label", *rows, ""]))
    for label in range(2):
        (directory := Path("slides", "ab"[label])).mkdir(parents=True)
        for index in range(4):
            pixels = rng.integers(100 * label, 100 * label + 100, (8, 8, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(directory / f"{index}.png")


def write_fixtures(output_directory):
    with tempfile.TemporaryDirectory() as working_directory, chdir(working_directory):
        write_inputs()
        for name, options in COMPARISONS.items():
            weka_ca.compare(classifiers=["SCA", "NaiveBayes", FAILING_SPEC], out=f"results/{name}", **options)
            (output_directory / "results" / name).mkdir(parents=True)
            for file_name in STORED_FILES:
                shutil.copy(Path("results", name, file_name), output_directory / "results" / name)
        shutil.copy("table.csv", output_directory)
        shutil.copytree("slides", output_directory / "slides")


if __name__ == "__main__" and not (FIXTURES / weka_ca.__version__).exists():
    write_fixtures(FIXTURES / weka_ca.__version__)
