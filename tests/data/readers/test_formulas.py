import re

import numpy as np
import pytest

from tests.data.readers.workbooks import edit_part, save_sheet
from tests.data.samples import HEADER, ROWS, assert_is_survey, get_load_error, load_source
from weka_ca.data.options import ReadOptions
from weka_ca.data.readers import read_file
from weka_ca.data.sources import add_expected_columns
from weka_ca.errors import InputError

EMPTY_VALUE = re.compile(r"<v ?/>|<v></v>")


@pytest.fixture
def workbook_path(tmp_path):
    """The sample table after a first column ``ratio`` of formulas without saved values."""
    return save_sheet(tmp_path, [["ratio", *HEADER], *(["=B2/C2", *row] for row in ROWS)])


@pytest.mark.parametrize(
    ("replacement", "count", "expected_row"),
    [("<v/>", 0, 2), ("", 0, 2), ("<v>0</v>", 0, 2), ("<v>0.5</v>", 20, 22)],
    ids=["empty", "absent", "placeholder", "partly saved"],
)
def test_formula_without_a_value_is_rejected_unless_ignored(workbook_path, replacement, count, expected_row):
    edit_part(workbook_path, lambda text: EMPTY_VALUE.sub(replacement, text, count))
    message = get_load_error(workbook_path)
    assert f"row {expected_row}: column 'ratio' has a formula without a saved value" in message
    assert message.endswith("--ignore ratio")
    assert_is_survey(load_source(workbook_path, ignore="ratio"))


def test_saved_zero_and_empty_string_are_values(workbook_path):
    def save_values(text):
        text = EMPTY_VALUE.sub("<v>0.5</v>", EMPTY_VALUE.sub("<v>0</v>", text, 1), 28)
        return text.replace('<c r="A31"', '<c r="A31" t="str"')

    values = load_source(edit_part(workbook_path, save_values)).values[:, 0]
    np.testing.assert_array_equal(values, [0, *[0.5] * 28, np.nan])


def test_class_column_of_formulas_is_rejected(tmp_path):
    path = save_sheet(tmp_path, [HEADER, *([*row[:3], '=IF(B2>40,"yes","no")'] for row in ROWS)])
    message = get_load_error(path)
    assert "column 'sick' has a formula without a saved value" in message
    assert "--ignore" not in message


def test_prediction_requires_values_only_in_the_model_columns(workbook_path):
    assert len(read_file(workbook_path, add_expected_columns(["age"], ReadOptions()))) == 30
    with pytest.raises(InputError, match=r"column 'ratio'.*program$"):
        read_file(workbook_path, add_expected_columns(["ratio"], ReadOptions()))


def test_formulas_outside_the_table_are_irrelevant(tmp_path):
    rows = [["=TODAY()"], [], HEADER, [*ROWS[0], None, "=A4*2"], *ROWS[1:]]
    assert_is_survey(load_source(save_sheet(tmp_path, rows)))
