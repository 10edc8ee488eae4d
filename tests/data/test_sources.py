import subprocess
import sys

import numpy as np
import pytest

from tests.data.image_samples import save_images
from tests.data.samples import (
    FRAME,
    assert_is_survey,
    format_lines,
    get_load_error,
    load_source,
    save_table,
    save_with_column,
)
from weka_ca.data.options import ReadOptions
from weka_ca.data.sources import load_tasks, load_with_test_set
from weka_ca.result_names import RESULT_FILES


def load_task_names(*sources, **options):
    return [task.name for task in load_tasks(sources, ReadOptions(**options))]


def save_class_directories(root, classes):
    return save_images(root, *(f"{label}/{index}.png" for label in classes for index in range(2)))


def test_directory_yields_its_tables_in_sorted_order(tmp_path):
    for name in ("b.csv", "a.tsv", "README.txt", ".hidden.csv", "~$b.xlsx", "a.names"):
        save_table(tmp_path, format_lines(), name)
    save_class_directories(tmp_path, ["figures", "mlruns/1", "mlruns/2", "mlruns/3"])
    assert load_task_names(tmp_path, tmp_path / "b.csv") == ["a", "b"]
    assert "contains 2 tables" in get_load_error(tmp_path)


def test_duplicate_task_names_get_qualifiers(tmp_path):
    for directory in ("north", "south"):
        (tmp_path / directory).mkdir()
        save_table(tmp_path / directory, format_lines(), "iris.csv")
    other = save_table(tmp_path / "north", format_lines(), "iris.tsv")
    assert load_task_names(tmp_path / "south", other, "iris") == [
        "iris (south)",
        "iris (north)",
        "iris (built-in)",
    ]
    assert load_task_names(tmp_path / "north") == ["iris (csv)", "iris (tsv)"]
    assert load_task_names(FRAME, FRAME) == ["dataframe (1)", "dataframe (2)"]


def test_rejects_absent_or_unsupported_source(tmp_path):
    assert "no such file, directory or built-in data set (iris" in get_load_error(tmp_path / "absent.csv")
    assert "no tables and no images" in get_load_error(tmp_path)
    assert "not ndarray" in get_load_error(np.zeros((3, 3)))


def test_group_column_is_not_a_feature(tmp_path):
    task = load_source(save_with_column(tmp_path, "ward", ["01", "1", "2"]), group="ward")
    assert_is_survey(task)
    assert task.groups[:4].tolist() == ["01", "1", "2", "01"]
    assert "line 3: the group column" in get_load_error(
        save_with_column(tmp_path, "ward", ["a", ""]), group="ward"
    )


def test_default_target_skips_group_and_ignored_columns():
    assert_is_survey(load_source(FRAME.assign(ward="a", remark="b"), group="ward", ignore=("remark",)))


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"target": "Sick"}, "no column 'Sick' for --target; did you mean 'sick'?"),
        ({"group": "ward"}, "for --group"),
        ({"ignore": ("wieght",)}, "for --ignore; did you mean 'weight'?"),
        ({"target": "sick", "group": "sick"}, "cannot also be passed to --group"),
        ({"ignore": ("weight", "age", "town")}, "no feature columns"),
    ],
)
def test_rejects_invalid_column_options(options, expected_message):
    assert expected_message in get_load_error(FRAME, **options)


def test_options_accept_scalars_and_numeric_column_names():
    task = load_source(FRAME.set_axis([10, "age", 30, 40], axis=1), target=30, ignore="age", missing=[-999])
    assert [attribute.name for attribute in task.attributes] == ["10", "40"]


def test_ignore_applies_to_tables_that_have_the_column():
    survey, iris = load_tasks([FRAME, "iris"], ReadOptions(ignore=("age",)))
    assert (len(survey.attributes), len(iris.attributes)) == (2, 4)


def test_loads_images_from_directory_manifest_and_test_directory(tmp_path):
    root = save_class_directories(tmp_path / "train", ["cat", "dog"])
    rows = [f"{label}/{number}.png,{label}" for label in ("cat", "dog") for number in range(2)]
    manifest = save_table(root, ["file,animal", *rows])
    assert load_source(root).images == load_source(manifest).images
    task, training_row_count = load_with_test_set(
        root, save_class_directories(tmp_path / "test", ["ant", "dog"])
    )
    assert training_row_count == 4
    assert [task.classes[label] for label in task.labels] == [image.parent.name for image in task.images]


def test_csv_imports_neither_java_nor_scikit_learn(tmp_path):
    script = (
        "import sys; from weka_ca.data.sources import load_tasks; load_tasks([sys.argv[1], 'iris']); "
        "print([name for name in ('jpype', 'sklearn', 'numba') if name in sys.modules])"
    )
    assert (
        subprocess.check_output(
            [sys.executable, "-c", script, save_table(tmp_path, format_lines())], text=True
        )
        == "[]\n"
    )


def test_result_files_beside_a_journal_are_skipped(tmp_path):
    for name in ("survey.csv", *RESULT_FILES):
        save_table(tmp_path, format_lines(), name)
    assert load_task_names(tmp_path) == ["survey"]
    (tmp_path / "journal.db").unlink()
    (tmp_path / "experimenter.arff").unlink()
    assert "predictions" in load_task_names(tmp_path)
