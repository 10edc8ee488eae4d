"""The options that configure a ``Learner``, which ``compare`` and ``train`` have in common."""

import argparse
from collections.abc import Sequence

from weka_ca.learners.choices import CLASS_WEIGHTS


def add_learner_arguments(parser: argparse.ArgumentParser, selection_methods: Sequence[str]) -> None:
    parser.add_argument(
        "--select",
        choices=selection_methods,
        help="feature selection on the training rows (default: auto, which uses CFS unless it loses signal)",
    )
    add_class_weight_argument(parser)


def add_class_weight_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--class-weight", choices=CLASS_WEIGHTS, help="give every class the same total weight in training"
    )
