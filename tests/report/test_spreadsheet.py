import pytest

from weka_ca.data.spreadsheet import escape_formula


@pytest.mark.parametrize("text", ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", " =1", "\t1", "=\n1"])
def test_formula_is_escaped(text):
    assert escape_formula(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1", "+1", "-0.5", "-1e-3", "+", "-", "<=50K", "None", "a=b", ""])
def test_ordinary_label_is_unchanged(text):
    assert escape_formula(text) == text
