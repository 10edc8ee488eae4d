"""``--group-pattern`` in comparisons, training, studies and ``mlflow run``."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import weka_ca
from tests.data.image_samples import SLIDE_PATHS, save_distinct_images
from tests.harness import get_all_runs, read_rows
from weka_ca.cli.main import build_parser, main
from weka_ca.errors import InputError
from weka_ca.persistence.container import read_container
from weka_ca.persistence.metadata import decode_training_metadata
from weka_ca.workflows.study.data import load_study_tasks
from weka_ca.workflows.study.definition import read_study

PATTERN = r"slide (\d)"
SHELL_SENSITIVE_PATTERN = r"""-?slide (\d)_[ab]\.png$|it's "$HOME" `pwd`;\\{0} a=b% """
PROJECT_DIRECTORY = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def image_directory(store, tmp_path):
    return save_distinct_images(tmp_path / "tiles", SLIDE_PATHS)


def read_slides_by_fold(directory):
    slides = {}
    for row in read_rows(Path(directory, "predictions.csv")):
        slides.setdefault(row["fold"], set()).add(SLIDE_PATHS[int(row["row"])][-7])
    return sorted(map(sorted, slides.values()))


def test_comparison_holds_out_slides_and_records_the_pattern(store):
    comparison = weka_ca.compare("tiles", "ZeroR", group_pattern=SHELL_SENSITIVE_PATTERN, select="none")
    assert read_slides_by_fold(comparison.folder) == [["1"], ["2"], ["3"]]
    (parent,), (child,) = get_all_runs(store)
    assert (
        parent.data.params["group_pattern"] == child.data.params["group_pattern"] == SHELL_SENSITIVE_PATTERN
    )
    arguments = build_parser().parse_args(shlex.split(parent.data.tags["command"])[1:])
    assert arguments.group_pattern == SHELL_SENSITIVE_PATTERN


def test_resume_requires_the_same_pattern():
    options = {"data": "tiles", "classifiers": "ZeroR", "select": "none", "out": "out", "resume": True}
    run_id = weka_ca.compare(**options, group_pattern=PATTERN).run_id
    for pattern in (None, r"(\d)_", "_([ab])"):
        with pytest.raises(InputError, match="cannot resume") as error:
            weka_ca.compare(**options, group_pattern=pattern)
        assert f"its setting 'group_pattern' was {PATTERN}, not {pattern or 'unset'}" in str(error.value)
    assert weka_ca.compare(**options, group_pattern=PATTERN).run_id == run_id


def test_training_records_the_pattern(store, capsys):
    assert (
        main(["train", "tiles", "--classifier", "DeepCA", "--out", "m.wca", "--group-pattern", PATTERN]) == 0
    )
    assert "identify 3 groups" in capsys.readouterr().err
    assert decode_training_metadata(read_container(Path("m.wca"))).reading["group_pattern"] == PATTERN
    (run,), _ = get_all_runs(store)
    assert run.data.params["group_pattern"] == PATTERN
    assert main(["predict", "m.wca", "tiles", "--out", "predicted.csv"]) == 0


def write_study(content):
    Path("study.toml").write_text(content)
    return "study.toml"


@pytest.mark.parametrize("entry", ["source = '.'", "images = 'Download them.'"])
def test_study_keys_override_both_grouping_options(image_directory, entry):
    def count_groups(content):
        study = read_study(write_study(content))
        tasks = [load_study_tasks(study, part, image_directory).tasks[0] for part in study.parts]
        return [None if task.groups is None else len(set(task.groups)) for task in tasks]

    variants = (
        "variant = [{ name = 'a', group = 'none' }, { name = 'b', group_pattern = '_(.)' }, { name = 'c' }]"
    )
    pattern = f"group_pattern = '{PATTERN}'"
    assert count_groups(f"data = {{ {entry}, {pattern} }}\n{variants}") == [3, None, 2, 3]
    assert count_groups(f"data = {{ {entry}, group = 'folder' }}\n{pattern}\n{variants}") == [3, None, 2, 3]


def test_study_records_each_data_sets_pattern(store):
    study = write_study(f"""
        data = [{{ source = 'tiles', group_pattern = '{PATTERN}' }}, 'iris']
        classifiers = 'ZeroR'
        select = 'none'
        folds = 2
    """)
    assert main(["study", study]) == 0
    (parent,), _ = get_all_runs(store)
    assert parent.data.params["group_pattern"] == f"tiles: {PATTERN}"


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("data = 'tiles'\ngroup_pattern = '('", "study.toml: --group-pattern '(' is not a valid"),
        ("data = 'tiles'\ngroup_pattern = 'a'\ngroup = 'none'", "cannot be combined"),
        ("data = { source = 'tiles', group_pattern = 'a', group = 'none' }", "cannot be combined"),
        (
            "group_pattern = 'a'\n"
            "data.clusters = { rows = 9, attributes = 2, classes = 2, spread = 1, seed = 1 }",
            "has no images",
        ),
    ],
)
def test_invalid_study_pattern_is_rejected(capsys, content, expected_message):
    assert main(["study", write_study(content)]) == 2
    assert expected_message in capsys.readouterr().err


def test_mlflow_run_passes_the_pattern_unchanged(store, program):
    program("uv")
    parameters = ["data=tiles", "classifiers=ZeroR", "out=out", f"group_pattern={SHELL_SENSITIVE_PATTERN}"]
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "run",
        PROJECT_DIRECTORY,
        "-e",
        "compare",
        "--env-manager=local",
    ]
    # The project's uv command must use this environment without changing it.
    environment = os.environ | {
        "UV_NO_SYNC": "1",
        "UV_PROJECT_ENVIRONMENT": sys.prefix,
        "UV_PYTHON": sys.executable,
    }
    arguments = [argument for parameter in parameters for argument in ("-P", parameter)]
    subprocess.run([*command, *arguments], env=environment, check=True, timeout=300)
    assert read_slides_by_fold("out") == [["1"], ["2"], ["3"]]
    _, (child,) = get_all_runs(store)
    assert child.data.params["group_pattern"] == SHELL_SENSITIVE_PATTERN
