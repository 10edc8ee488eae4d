"""``weka_ca.compare``: from the user's data sources and options to a comparison."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weka_ca.bridge.jvm import start_weka
from weka_ca.data.built_in import BUILT_IN_DATASETS
from weka_ca.data.options import ReadOptions
from weka_ca.data.sources import load_tasks, load_with_test_set
from weka_ca.data.task import Task
from weka_ca.errors import InputError
from weka_ca.evaluation.checkpoint import DataMismatchError
from weka_ca.evaluation.output_directory import check_output_directory
from weka_ca.evaluation.progress import FoldCallback, ProgressCallbacks, StatusCallback
from weka_ca.evaluation.resampling import ResamplingConfig
from weka_ca.files import escape_file_name
from weka_ca.workflows.config import ComparisonConfig
from weka_ca.workflows.resume_advice import find_restoring_arguments

if TYPE_CHECKING:
    from weka_ca.workflows.comparison import Comparison


def compare(
    data: Any = None,
    classifiers: str | Sequence[str] | None = None,
    *,
    folds: int = 10,
    repeats: int = 1,
    seed: int = 1,
    holdout: float | None = None,
    test: Any = None,
    fold_lists: Any = (),
    select: str | None = None,
    class_weight: str | None = None,
    metric: str = "auto",
    positive_class: object = None,
    jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    experiment: str | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    heap: str | None = None,
    on_fold: FoldCallback | None = None,
    on_status: StatusCallback | None = None,
    **read_options: Any,
) -> Comparison:
    """Compare classifiers on identical splits, write the results to ``out`` and log them to MLflow.

    The keywords are the options of ``weka-ca compare``.

    Parameters
    ----------
    data : DataFrame, path, built-in name, ``"openml:ID"``, or a list of these
        By default iris, wine and breast cancer.
    classifiers : list of str
        Short names or WEKA class names, with WEKA options. By default the automata and the six baselines,
        except any whose estimated cost on a data set is far out of proportion.
    on_fold : callable
        Called with the number of completed folds and the total.
    on_status : callable
        Called with a description of what is running, whenever that changes.
    **read_options
        ``target``, ``group``, ``group_pattern``, ``ignore`` and the other fields of ``ReadOptions``.

    Examples
    --------
    >>> import weka_ca
    >>> comparison = weka_ca.compare("iris", ["SCA", "J48"], folds=5)
    >>> len(comparison.folds)
    10
    """
    config = ComparisonConfig(
        classifiers=tuple(_to_list(classifiers)),
        resampling=ResamplingConfig(
            folds, repeats, seed, holdout, fold_lists=tuple(map(Path, _to_list(fold_lists)))
        ),
        select=select,
        class_weight=class_weight,
        metric=metric,
        positive_class=None if positive_class is None else str(positive_class),
        jobs=jobs,
        out=None if out is None else Path(out),
        resume=resume,
        experiment=experiment,
        scheduler=scheduler,
        time_limit=time_limit,
        heap=heap,
    )
    options, sources = ReadOptions(**read_options), _to_list(data) or list(BUILT_IN_DATASETS)
    check_output_directory(config.out, config.resume)
    progress = ProgressCallbacks(on_fold, on_status)
    if config.heap:
        progress.report_status("Starting Java")
        start_weka(config.heap)  # Otherwise the ARFF reader would start the JVM with the default heap.
    tasks, n_train = _load_data(sources, test, options, progress)
    config = replace(config, resampling=replace(config.resampling, n_train=n_train))
    # Imported only now, with SciPy and the report, so that an error in the data comes sooner.
    from weka_ca.workflows.comparison_setup import run_comparison

    try:
        return run_comparison(
            tasks, config, partial(_format_command, sources, test, options), progress=progress
        )
    except DataMismatchError as error:
        arguments = find_restoring_arguments(
            tasks, options, error.stored_digests, lambda other: _load_data(sources, test, other, progress)[0]
        )
        if not arguments:
            raise
        raise InputError(
            f"{error}; add {shlex.join(arguments)} to read the data as it was read then"
        ) from None


def _load_data(
    sources: Sequence[Any], test: Any, options: ReadOptions, progress: ProgressCallbacks
) -> tuple[list[Task], int | None]:
    """Return the tasks and, with a test set, the number of training rows."""

    def report_sources() -> Iterator[Any]:
        for source in sources:
            progress.report_status(
                f"Reading {source if isinstance(source, str | os.PathLike) else 'the data'}"
            )
            yield source

    if test is None:
        return load_tasks(report_sources(), options), None
    if len(sources) > 1:
        raise InputError(f"a test set requires one data set, but there are {len(sources)}")
    task, n_train = load_with_test_set(next(report_sources()), test, options)
    return [task], n_train


def _to_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _format_command(sources: Sequence[Any], test: Any, options: ReadOptions, config: ComparisonConfig) -> str:
    arguments = ["weka-ca", "compare", *map(_format_source, sources), *options.to_arguments()]
    arguments += _format_resampling(config.resampling) if test is None else ["--test", _format_source(test)]
    arguments += ["--select", str(config.select)]
    if config.class_weight:
        arguments += ["--class-weight", config.class_weight]
    if config.metric != "auto":
        arguments += ["--metric", config.metric]
    if config.positive_class is not None:
        arguments.append(f"--positive-class={config.positive_class}")
    for spec in config.classifiers:
        arguments += ["--classifier", spec]
    if config.time_limit:
        arguments += ["--time-limit", f"{config.time_limit:g}"]
    return shlex.join(arguments)


def _format_source(source: Any) -> str:
    if not isinstance(source, str | os.PathLike):
        return "DATAFRAME.parquet"  # A placeholder for the path to which the user saves it.
    path = escape_file_name(str(source))
    return f"./{path}" if path.startswith("-") else path


def _format_resampling(config: ResamplingConfig) -> list[str]:
    if config.fold_lists:
        return [argument for path in config.fold_lists for argument in ("--fold-list", _format_source(path))]
    method = ["--holdout", str(config.holdout)] if config.holdout else ["--folds", str(config.folds)]
    return [*method, "--repeats", str(config.repeats), "--seed", str(config.seed)]
