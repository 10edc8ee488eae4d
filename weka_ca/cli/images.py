"""``weka-ca image-arff``."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from weka_ca.cli.read_options import add_group_pattern_argument
from weka_ca.errors import InputError


def add_parsers(commands: Any) -> None:
    parser = commands.add_parser(
        "image-arff",
        help="list a directory of images in an ARFF file for WEKA",
        description="Write the ARFF file of paths and classes that WEKA's image schemes read.",
    )
    parser.add_argument(
        "directory", type=Path, metavar="DIRECTORY", help="one subdirectory per class, or the BreaKHis tree"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: DIRECTORY/images.arff")
    parser.add_argument(
        "--target",
        metavar="NAME",
        help="class (the default); a directory level, such as level2; or subtype for BreaKHis",
    )
    parser.add_argument(
        "--group", metavar="NAME", help="case (the default for BreaKHis file names), slide, folder or none"
    )
    add_group_pattern_argument(parser)
    parser.add_argument("--force", action="store_true", help="overwrite FILE if it exists")
    parser.set_defaults(run=_run_image_arff)


def _run_image_arff(arguments: Namespace) -> None:
    from weka_ca.data.image_arff import write_image_arff
    from weka_ca.data.images import read_image_folder

    output_path = arguments.out or arguments.directory / "images.arff"
    if output_path.exists() and not arguments.force:
        raise InputError(f"{output_path} exists; use --force to overwrite it")
    task = read_image_folder(arguments.directory, arguments.target, arguments.group, arguments.group_pattern)
    weka_options = write_image_arff(task, arguments.directory, output_path)
    print(*task.notes, f"Wrote {len(task)} images of {len(task.classes)} classes to {output_path}.", sep="\n")
    if weka_options:
        print(f"Pass these options to DeepCA: {weka_options}")
    if task.groups is not None:
        print("WEKA's cross-validation ignores groups and overestimates scores; weka-ca compare does not.")
