"""Fixtures from ``weka-ca train``. Each directory holds a ``model``, ``inputs`` and ``expected.csv``."""

import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd

import weka_ca
from tests.persistence.synthetic import CLASSES, decode_matrix, generate_images, generate_matrix, write_images


def generate_train_fixtures(directory):
    generators = {
        "train/SCA": _generate_with_read_options,
        "train/DeepCA": _generate_from_images,
        "train/J48": _generate_without_header,
        "train/Bagging-VotingCA": _generate_meta_classifier,
        "mlflow": _generate_mlflow_model,
    }
    for name, generate in generators.items():
        if not (directory / name).exists():
            # Relative paths in a temporary directory keep local paths out of the fixture.
            with tempfile.TemporaryDirectory() as working_directory, chdir(working_directory):
                Path("fixture").mkdir()
                generate()
                shutil.copytree("fixture", directory / name)


def _generate_with_read_options():
    """CFS drops ``noise``, and ``inputs`` is only readable with the options stored in the model."""
    for path, frame in (("trees.txt", _generate_frame(90)), ("fixture/inputs", _generate_inputs())):
        frame.to_csv(path, sep="~", decimal=",", na_rep="-999", date_format="%d/%m/%Y", index=False)
    options = ["--delimiter=~", "--decimal=,", "--missing=-999", "--date-format=%d/%m/%Y"]
    _train_and_predict("trees.txt", "SCA", *options)


def _generate_from_images():
    rng, labels = np.random.default_rng(2), np.arange(18) % 3
    write_images(Path("trees"), generate_images(labels, rng), labels)
    write_images(Path("fixture/inputs"), generate_images(labels[:3], rng), labels[:3])
    _train_and_predict("trees", "DeepCA -layers 1")


def _generate_without_header():
    """The class is the first training column and absent from ``inputs``, so the column indices shift."""
    frame = _generate_frame(90)
    frame.insert(0, "species", frame.pop("species"))
    frame.to_csv("trees.csv", header=False, index=False)
    _generate_inputs().assign(noise=0.5).to_csv("fixture/inputs", header=False, index=False)
    _train_and_predict("trees.csv", "J48", "--target=column1")


def _generate_meta_classifier():
    _generate_frame(90).to_csv("trees.csv", index=False)
    _generate_inputs().to_csv("fixture/inputs", index=False)
    _train_and_predict("trees.csv", "weka.classifiers.meta.Bagging -I 2 -W weka.classifiers.ca.VotingCA")


def _generate_mlflow_model():
    write_csv = partial(pd.DataFrame.to_csv, na_rep="-999", index=False)
    write_csv(_generate_frame(90), "trees.csv")
    write_csv(_generate_inputs(), "fixture/inputs")
    output = _run_cli("train", "trees.csv", "--classifier=VotingCA", "--missing=-999", "--out=trees.model")
    mlflow.set_tracking_uri(f"sqlite:///{Path('mlflow.db').absolute()}")
    model_directory = Path(mlflow.artifacts.download_artifacts(output.split()[-1], dst_path="fixture/model"))
    predictions = mlflow.pyfunc.load_model(str(model_directory)).predict(pd.read_csv("fixture/inputs"))
    predictions.to_csv("fixture/expected.csv", index=False)
    for name in ("MLmodel", "conda.yaml", "requirements.txt"):
        _remove_local_paths(model_directory / name)


def _remove_local_paths(path):
    text = re.sub(r"weka-ca @ \S+", f"weka-ca=={weka_ca.__version__}", path.read_text())
    path.write_text(re.sub(r"(?m)^artifact_path: .*$", "artifact_path: model", text))


def _generate_frame(row_count, seed=2):
    rng, labels = np.random.default_rng(seed), np.arange(row_count) % 3
    frame = decode_matrix(generate_matrix(labels, rng)).round(3)
    age_days = pd.to_timedelta(rng.integers(0, 600, row_count) + 400 * labels, unit="D")
    planted = pd.Timestamp("2020-01-01") - age_days
    return frame.assign(planted=planted, noise=rng.random(row_count).round(3), species=CLASSES[labels])


def _generate_inputs():
    frame = _generate_frame(12, seed=3).drop(columns=["noise", "species"])
    frame.loc[0, "height"] = np.nan
    return frame


def _train_and_predict(source, spec, *options):
    _run_cli("train", source, "--classifier", spec, "--out=fixture/model", *options)
    _run_cli("predict", "model", "inputs", "--out=expected.csv", cwd="fixture")


def _run_cli(*arguments, cwd=None):
    return subprocess.check_output([sys.executable, "-m", "weka_ca", *arguments], cwd=cwd, text=True)
