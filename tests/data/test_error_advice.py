"""An error advises no option that was given, and the options that it advises work."""

import numpy as np
import pandas as pd
import pytest

from tests.data.samples import FRAME, assert_is_survey, format_lines, get_load_error, load_source, save_table

TEXT = "\n".join(format_lines())


def test_invalid_target_error_suggests_valid_columns():
    message = get_load_error(FRAME, target="weight")
    assert message.endswith("such as 'sick', 'town', or use --nominal weight if its values are classes")
    assert "--target" not in message
    assert "--target to select another, such as 'town', 'sick'" in get_load_error(FRAME.iloc[:, ::-1])


@pytest.mark.parametrize("nominal", [(), ("y",)])
def test_nominal_is_not_advised_above_the_class_limit(nominal):
    frame = pd.DataFrame({"x": np.arange(1_200) / 7, "y": np.arange(1_200) / 3})
    assert "--" not in get_load_error(frame, target="y", nominal=nominal)


def test_delimiter_is_advised_only_for_text_without_that_option(tmp_path):
    assert "--delimiter" not in get_load_error(save_table(tmp_path, TEXT), delimiter=";")
    assert "--delimiter" not in get_load_error(FRAME[["sick"]])


@pytest.mark.parametrize("encoding", [None, "utf-8", "cp1252"])
def test_nul_byte_is_not_blamed_on_the_encoding(tmp_path, encoding):
    message = get_load_error(save_table(tmp_path, TEXT.replace("yes", "yes\0", 1)), encoding=encoding)
    assert "line 3: not text: it contains a NUL byte" in message
    assert "--encoding" not in message


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_wide_encoding_without_a_byte_order_mark_is_named(tmp_path, encoding):
    path = save_table(tmp_path, TEXT, encoding=encoding)
    assert get_load_error(path).endswith(f"use --encoding {encoding}")
    assert_is_survey(load_source(path, encoding=encoding))
