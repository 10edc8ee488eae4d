"""A sample table, and helpers to save, load and check it."""

import numpy as np
import pandas as pd
import pytest

from weka_ca.data.options import ReadOptions
from weka_ca.data.sources import load_task
from weka_ca.errors import InputError
from weka_ca.schema import Attribute

TOWNS = ("Besançon", "La Coruña", "L'Aquila")
HEADER = ["weight", "age", "town", "sick"]
ROWS = [
    [round(1.25 + row * 7 % 23 / 4, 2), 20 + row * 13 % 47, TOWNS[row % 3], ("no", "yes")[row % 2]]
    for row in range(30)
]
FRAME = pd.DataFrame(ROWS, columns=HEADER)


def format_lines(delimiter=",", header=True):
    return [delimiter.join(map(str, row)) for row in [HEADER] * header + ROWS]


def save_table(directory, content, name="survey.csv", encoding="utf-8"):
    path = directory / name
    if isinstance(content, list):
        content = "\n".join(content) + "\n"
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def load_source(source, **options):
    return load_task(source, ReadOptions(**options))


def get_load_error(source, **options):
    """Return the message of the InputError that loading raises. It must be one line."""
    with pytest.raises(InputError) as raised:
        load_source(source, **options)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def save_with_column(directory, name, cells):
    """Save the sample table as CSV with an additional first column, which repeats ``cells``."""
    path = directory / "survey.csv"
    frame = FRAME.copy()
    frame.insert(0, name, np.resize(np.array(cells, object), len(frame)))
    frame.to_csv(path, index=False)
    return path


def assert_is_survey(task, names=HEADER):
    assert (*task.attributes, task.target) == (
        Attribute(names[0]),
        Attribute(names[1]),
        Attribute(names[2], TOWNS),
        Attribute(names[3], ("no", "yes")),
    )
    assert task.values.tolist() == [[weight, age, TOWNS.index(town)] for weight, age, town, _ in ROWS]
    assert task.labels.tolist() == [0, 1] * 15
    assert task.rows.tolist() == list(range(30))


def join_notes(task):
    return " ".join(task.notes)
