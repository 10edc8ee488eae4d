"""``weka-ca train`` and ``weka-ca predict``."""

import argparse
import sys
from pathlib import Path
from typing import Any

from weka_ca.cli.learner_options import add_learner_arguments
from weka_ca.cli.read_options import add_read_arguments, build_read_options, print_notes
from weka_ca.errors import InputError
from weka_ca.learners.choices import DEFAULT_SELECTION_METHOD, SELECTION_METHODS


def add_parsers(commands: Any) -> None:
    _add_train_parser(commands)
    _add_predict_parser(commands)


def _add_train_parser(commands: Any) -> None:
    parser = commands.add_parser("train", help="train a classifier on all rows and save the model")
    parser.add_argument(
        "data", metavar="DATA", help="a table, an image directory, a built-in name or openml:ID"
    )
    parser.add_argument(
        "--classifier", required=True, metavar="SPEC", help="a short name or WEKA class, with options"
    )
    parser.add_argument("--out", required=True, type=Path, metavar="MODEL", help="the model file to write")
    add_learner_arguments(parser, SELECTION_METHODS)
    parser.add_argument("--experiment", metavar="NAME", help="the MLflow experiment (default: weka-ca)")
    parser.add_argument(
        "--heap", metavar="SIZE", help="the JVM's heap size, such as 4g (default: half of the memory)"
    )
    add_read_arguments(parser)
    parser.set_defaults(run=_run_train)


def _add_predict_parser(commands: Any) -> None:
    parser = commands.add_parser("predict", help="predict new rows or images with a saved model")
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file from train or save_model")
    parser.add_argument(
        "data", metavar="DATA", help="a table with the model's columns, an image or an image directory"
    )
    parser.add_argument("--out", type=Path, metavar="CSV", help="the output file (default: standard output)")
    parser.add_argument("--id-column", metavar="COLUMN", help="a column of DATA to copy to the output")
    parser.add_argument(
        "--explain",
        action="store_true",
        help="add each attribute's contribution to the log-odds (HeatBoost only)",
    )
    add_read_arguments(parser, roles=False)
    parser.set_defaults(run=_run_predict)


def _run_train(arguments: argparse.Namespace) -> None:
    from weka_ca.workflows.train import train

    task, model_uri = train(
        arguments.data,
        arguments.classifier,
        arguments.out,
        arguments.select or DEFAULT_SELECTION_METHOD,
        build_read_options(arguments),
        arguments.experiment,
        arguments.heap,
        arguments.class_weight,
    )
    print_notes(task.name, task.notes)
    print(f"Trained {arguments.classifier} on {len(task):,} {task.row_noun}s of {task.name}.")
    print(f"Model file: {arguments.out}\nMLflow model: {model_uri}")


def _run_predict(arguments: argparse.Namespace) -> None:
    import pyarrow.csv

    from weka_ca.data.spreadsheet import write_csv
    from weka_ca.workflows.output_path import prepare_output_path
    from weka_ca.workflows.predict import is_prediction_file, predict

    output_path, input_path = arguments.out, Path(arguments.data)
    if output_path is not None:
        prepare_output_path(output_path, is_prediction_file, "an output of predict")
        if output_path.exists() and input_path.exists() and output_path.samefile(input_path):
            raise InputError(f"--out would overwrite {output_path}, which is the input")
    table, notes = predict(
        arguments.model, arguments.data, build_read_options(arguments), arguments.id_column, arguments.explain
    )
    print_notes(arguments.data, notes)
    if output_path is None:
        pyarrow.csv.write_csv(table, sys.stdout.buffer)
    else:
        write_csv(output_path, [table])
