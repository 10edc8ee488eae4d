import math

import numpy as np
import pytest

from weka_ca.errors import InputError
from weka_ca.estimators.parameters import (
    BOOLEAN,
    THREAD_COUNT,
    require_choice,
    require_integer,
    require_real,
    validate_parameters,
)


@pytest.mark.parametrize(
    ("constraint", "valid_values", "invalid_values"),
    [
        (require_integer(1, 5), [1, 5, np.int8(3)], [0, 6, 2.0, "2", None]),
        (require_integer(0), [0, 10**400], [-1, math.inf]),
        (require_real(0, 1), [0, 1, np.float32(0.5)], [-0.1, 1.1, math.nan, 10**400, "0.5", None]),
        (require_real(0, 1, include_maximum=False), [0, 0.99], [1]),
        (require_choice("on", "off"), ["on", "off"], ["On", "", None, ["on"]]),
        (BOOLEAN, [True, False, np.True_], ["true", 2, None]),
        (THREAD_COUNT, [None, 1, -1, np.int64(4)], [0, 1.5, "all"]),
    ],
)
def test_constraint_accepts_only_valid_values(constraint, valid_values, invalid_values):
    assert [value for value in valid_values + invalid_values if constraint.is_valid(value)] == valid_values


@pytest.mark.parametrize(
    ("constraint", "description"),
    [
        (require_integer(1, 2000), "an integer from 1 to 2,000"),
        (require_integer(2), "an integer of at least 2"),
        (require_real(0, 0.5), "a number from 0 to 0.5"),
        (require_real(0, 1, include_maximum=False), "a number of at least 0 and below 1"),
        (require_choice("on", "off"), "one of on, off"),
    ],
)
def test_error_names_the_parameter_the_constraint_and_the_value(constraint, description):
    parameters = {"verbose": True, "unconstrained": object(), "size": "large"}
    with pytest.raises(InputError) as raised:
        validate_parameters(parameters, {"verbose": BOOLEAN, "size": constraint})
    assert str(raised.value) == f"size must be {description}, not 'large'"
