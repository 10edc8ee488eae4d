"""Accuracy of SCA and VotingCA on the SCA paper's eight data sets, with the attributes that it lists.

    python comparisons/sca/accuracy.py DIRECTORY [--runs 200]

Each run tests on a random 20% of the rows. SCA holds out a quarter of the rest, which gives the paper's
60/20/20 split. The table is printed, and written to accuracy.md beside this file.
"""

import argparse
from pathlib import Path

import numpy as np

from weka_ca import SCAClassifier, VotingCAClassifier
from weka_ca.replication.lookup import get_published_rows
from weka_ca.report.table import Table, render_markdown
from weka_ca.workflows.study.data import load_study_tasks
from weka_ca.workflows.study.definition import read_study

MODELS = {
    "SCA": SCAClassifier(),
    "SCA, fitted rule": SCAClassifier("fitted", discard_validation=True, min_steps=0),
    "VotingCA": VotingCAClassifier(),
}


def measure_accuracy(model, task, run_count):
    """Return the mean test accuracy in percent."""
    accuracies = []
    for seed in range(run_count):
        shuffled_rows = np.random.default_rng(seed).permutation(len(task))
        test, train = map(task.select_rows, np.split(shuffled_rows, [round(len(task) / 5)]))
        model.set_params(random_state=seed)
        model.fit_encoded(train.values, train.labels, task.attributes, np.array(task.classes))
        accuracies.append(np.mean(model.predict_encoded(test.values).argmax(axis=1) == test.labels))
    return 100 * np.mean(accuracies)


def build_accuracy_table(data_directory, run_count):
    study = read_study("sca-uci")
    tasks, _ = load_study_tasks(study, study.main_part, data_directory)
    published_rows = zip(get_published_rows(study, "attributes"), get_published_rows(study, "2"), strict=True)

    rows, accuracies = [], []
    for task, ((name, attribute_numbers), (_, published, _)) in zip(tasks, published_rows, strict=True):
        reduced_task = task.select_attributes([int(number) - 1 for number in attribute_numbers.split(",")])
        measured = [measure_accuracy(model, reduced_task, run_count) for model in MODELS.values()]
        accuracies.append([float(published.split()[0]), *measured])
        rows.append([name, published, *format_percents(measured)])
    accuracies = np.array(accuracies)
    differences = np.abs(accuracies[:, 1:] - accuracies[:, :1])
    rows.append(["Mean", *format_percents(accuracies.mean(axis=0))])
    rows.append(["Mean absolute difference from the paper", "", *format_percents(differences.mean(axis=0))])
    return Table(f"Accuracy, %, over {run_count} runs", ["Data", "Paper, Table 2", *MODELS], rows)


def format_percents(values):
    return [f"{value:.1f}" for value in values]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data_directory", type=Path, metavar="DIRECTORY")
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    markdown = render_markdown(build_accuracy_table(arguments.data_directory, arguments.runs))
    print(markdown)
    Path(__file__).with_suffix(".md").write_text(markdown, encoding="utf-8")


if __name__ == "__main__":
    main()
