"""The options that determine how classifiers are ranked."""

import argparse


def add_metric_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--metric",
        default="auto",
        metavar="NAME",
        help="the column of folds.csv to rank and test by, such as auc, mcc or log_loss "
        "(default: auto, which is accuracy, or auc where one class has 80%% of the rows or more)",
    )


def add_metric_arguments(parser: argparse.ArgumentParser) -> None:
    add_metric_argument(parser)
    parser.add_argument(
        "--positive-class",
        metavar="LABEL",
        help="the class to detect; --metric precision, recall, f1 and average_precision then refer to it "
        "(default: the rarer of two classes)",
    )
