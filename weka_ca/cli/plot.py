"""``weka-ca plot``."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weka_ca.cli.learner_options import add_class_weight_argument
from weka_ca.cli.read_options import (
    add_group_pattern_argument,
    add_read_arguments,
    build_read_options,
    print_notes,
)
from weka_ca.errors import InputError

if TYPE_CHECKING:
    from weka_ca.data.task import Task
    from weka_ca.workflows.plot.explained_table import ExplainedTable

_DEEPCA_OPTIONS = ("preset", "layers")
_FITTING_OPTIONS = ("target", "group", "group_pattern", "class_weight", *_DEEPCA_OPTIONS)
_COLUMN_ROLE_OPTIONS = ("target", "group", "group_pattern", "ignore", "keep", "nominal")


def add_parsers(commands: Any) -> None:
    parser = commands.add_parser(
        "plot",
        help="plot decision regions, SCA's diffusion, HeatBoost's contributions or DeepCA's maps",
    )
    plots = parser.add_subparsers(title="plots", metavar="PLOT", required=True)
    _add_regions_parser(plots)
    _add_spread_parser(plots)
    _add_waterfall_parser(plots)
    _add_effect_parser(plots)
    _add_layers_parser(plots)
    _add_activation_parser(plots)


def _add_regions_parser(plots: Any) -> None:
    parser = plots.add_parser("regions", help="decision regions and SCA's temperatures over two attributes")
    _add_table_arguments(parser)
    parser.add_argument(
        "--classifier",
        action="append",
        metavar="SPEC",
        help="any table classifier, as for compare; repeatable (default: SCA and VotingCA)",
    )
    _add_output_argument(parser, "regions")
    parser.set_defaults(run=_run_regions)


def _add_spread_parser(plots: Any) -> None:
    parser = plots.add_parser("spread", help="an animation of SCA's temperatures and labels")
    _add_table_arguments(parser)
    parser.add_argument("--classifier", default="SCA", metavar="SPEC", help="SCA with options")
    parser.add_argument(
        "--frames", type=int, default=30, metavar="N", help="the maximum frame count (default: 30)"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help=".gif (default: spread.gif)")
    parser.set_defaults(run=_run_spread)


def _add_waterfall_parser(plots: Any) -> None:
    parser = plots.add_parser(
        "waterfall", help="each attribute's contribution to HeatBoost's prediction of one row"
    )
    parser.add_argument(
        "--row", type=int, default=0, metavar="N", help="the zero-based row index, as in predict (default: 0)"
    )
    parser.add_argument(
        "--class",
        dest="class_name",
        metavar="LABEL",
        help="the class to explain (default: the predicted one)",
    )
    parser.add_argument(
        "--top", type=int, default=12, metavar="N", help="the number of attributes to name (default: 12)"
    )
    _add_contribution_arguments(parser, "waterfall")
    parser.set_defaults(run=_run_waterfall)


def _add_effect_parser(plots: Any) -> None:
    parser = plots.add_parser(
        "effect", help="one attribute's contribution to HeatBoost's predictions, by its value"
    )
    parser.add_argument(
        "--attribute", metavar="COLUMN", help="the attribute (default: the one with the largest effect)"
    )
    _add_class_names_argument(parser, "the second of two, or the six most affected")
    _add_contribution_arguments(parser, "effect")
    parser.set_defaults(run=_run_effect)


def _add_contribution_arguments(parser: argparse.ArgumentParser, default_stem: str) -> None:
    _add_data_argument(parser)
    model_source = parser.add_mutually_exclusive_group()
    model_source.add_argument("--model", type=Path, metavar="FILE", help="a saved HeatBoost model")
    model_source.add_argument(
        "--classifier",
        default="HeatBoost",
        metavar="SPEC",
        help="without --model: HeatBoost with options, to fit to DATA",
    )
    _add_output_argument(parser, default_stem)
    add_read_arguments(parser)


def _add_layers_parser(plots: Any) -> None:
    parser = plots.add_parser(
        "layers",
        help="an image's feature map in each DeepCA layer",
        description="Plot an image's feature map in each DeepCA layer. With the default preset, red, green "
        "and blue are a layer's spot, gradient and ridge channels.",
    )
    _add_image_arguments(parser, "layers")
    parser.set_defaults(run=_run_layers)


def _add_activation_parser(plots: Any) -> None:
    parser = plots.add_parser(
        "activation",
        help="the regions of an image that speak for each class, with DeepCA's prediction",
        description="Plot DeepCA's class activation maps over an image, with the prediction. With --data, "
        "the image and its group are excluded from training.",
    )
    add_class_weight_argument(_add_image_arguments(parser, "activation"))
    _add_class_names_argument(parser, "the five most probable")
    parser.set_defaults(run=_run_activation)


def _add_class_names_argument(parser: argparse.ArgumentParser, default_classes: str) -> None:
    parser.add_argument(
        "--class",
        dest="class_names",
        action="append",
        default=[],
        metavar="LABEL",
        help=f"a class to show; repeatable (default: {default_classes})",
    )


def _add_data_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", nargs="?", default="iris", metavar="DATA", help="a table, a built-in name or openml:ID"
    )


def _add_output_argument(parser: argparse.ArgumentParser, default_stem: str) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help=f".png, .svg or .pdf (default: {default_stem}.png)"
    )


def _add_image_arguments(parser: argparse.ArgumentParser, default_stem: str) -> argparse._ArgumentGroup:
    """Return the group of the options that apply only to ``--data``."""
    parser.add_argument("image", type=Path, metavar="IMAGE")
    model_source = parser.add_mutually_exclusive_group(required=True)
    model_source.add_argument("--model", type=Path, metavar="FILE", help="a saved DeepCA model")
    model_source.add_argument("--data", metavar="DIRECTORY", help="labelled images to fit DeepCA to")
    _add_output_argument(parser, default_stem)
    fitting = parser.add_argument_group("with --data")
    fitting.add_argument("--target", metavar="LEVEL", help="the classes' level, such as level2")
    fitting.add_argument("--group", metavar="NAME", help="the images' groups, as for train")
    add_group_pattern_argument(fitting)
    fitting.add_argument("--preset", metavar="NAME", help="default, pyramid, reconstruction or paper")
    fitting.add_argument("--layers", type=int, metavar="N", help="the number of layers")
    return fitting


def _add_table_arguments(parser: argparse.ArgumentParser) -> None:
    _add_data_argument(parser)
    for axis in "xy":
        parser.add_argument(
            f"--{axis}",
            metavar="COLUMN",
            help=f"the {axis} axis (default: the attribute that best separates the classes)",
        )
    add_read_arguments(parser)


def _load_task(arguments: argparse.Namespace) -> Task:
    from weka_ca.data.sources import load_task

    task = load_task(arguments.data, build_read_options(arguments))
    print_notes(task.name, task.notes)
    return task


def _run_regions(arguments: argparse.Namespace) -> None:
    from weka_ca.workflows.plot.regions import plot_regions

    specs = arguments.classifier or ["SCA", "VotingCA"]
    print(plot_regions(_load_task(arguments), arguments.x, arguments.y, specs, arguments.out))


def _run_spread(arguments: argparse.Namespace) -> None:
    from weka_ca.workflows.plot.spread import plot_spread

    task = _load_task(arguments)
    print(plot_spread(task, arguments.x, arguments.y, arguments.classifier, arguments.frames, arguments.out))


def _run_waterfall(arguments: argparse.Namespace) -> None:
    from weka_ca.workflows.plot.waterfall import plot_waterfall

    table, output_path = _load_explained_table(arguments, "waterfall")
    print(plot_waterfall(table, arguments.row, arguments.class_name, arguments.top, output_path))


def _run_effect(arguments: argparse.Namespace) -> None:
    from weka_ca.workflows.plot.effect import plot_effect

    table, output_path = _load_explained_table(arguments, "effect")
    print(plot_effect(table, arguments.attribute, arguments.class_names, output_path))


def _load_explained_table(arguments: argparse.Namespace, default_stem: str) -> tuple[ExplainedTable, Path]:
    """Return the table, and the validated output path."""
    from weka_ca.workflows.plot.explained_table import load_explained_table
    from weka_ca.workflows.plot.output import STATIC_SUFFIXES, resolve_output_path

    if arguments.model is not None:
        _reject_fitting_options(arguments, _COLUMN_ROLE_OPTIONS, "a fit")
    output_path = resolve_output_path(arguments.out, default_stem, STATIC_SUFFIXES)
    model = arguments.model or arguments.classifier
    table = load_explained_table(arguments.data, model, build_read_options(arguments), output_path)
    print_notes(arguments.data, table.notes)
    return table, output_path


def _run_layers(arguments: argparse.Namespace) -> None:
    from weka_ca.workflows.plot.layers import plot_layers

    parameters = _get_given_options(arguments, _DEEPCA_OPTIONS)
    print(plot_layers(arguments.image, _resolve_model_source(arguments), arguments.out, **parameters))


def _run_activation(arguments: argparse.Namespace) -> None:
    from weka_ca.workflows.plot.activation import plot_activation

    options = _get_given_options(arguments, ("class_names", "class_weight", *_DEEPCA_OPTIONS))
    print(plot_activation(arguments.image, _resolve_model_source(arguments), arguments.out, **options))


def _resolve_model_source(arguments: argparse.Namespace) -> Path | Task:
    if arguments.model is None:
        return _load_task(arguments)
    _reject_fitting_options(arguments, _FITTING_OPTIONS, "--data")
    return Path(arguments.model)


def _reject_fitting_options(arguments: argparse.Namespace, names: Sequence[str], scope: str) -> None:
    if given_options := _get_given_options(arguments, names):
        flag = "--" + next(iter(given_options)).replace("_", "-")
        raise InputError(f"{flag} applies only to {scope}, not to --model {arguments.model}")


def _get_given_options(arguments: argparse.Namespace, names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
