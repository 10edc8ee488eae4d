"""Finding an identifier that is unique in training and recurs in a test set, as with second visits."""

import re

import numpy as np

from weka_ca.data.leakage.chance import is_deficit
from weka_ca.data.leakage.column_names import is_identifier_name, is_row_name
from weka_ca.data.leakage.row_index import MIN_DISTINCT_FRACTION
from weka_ca.schema import Array

_LAST_NUMBER = re.compile(r"(\d{1,15})\D*$")


def is_shared_identifier(name: str, texts: Array, labels: Array, training_row_count: int) -> bool:
    """Whether equal ``texts`` denote the same entity in the training rows and in the rows after them."""
    training, test = np.split(texts, [training_row_count])
    distinct, first_rows = np.unique(training, return_index=True)
    indices = np.searchsorted(distinct, test) % len(distinct)
    is_shared = (distinct[indices] == test) & (test != "")
    if not is_shared.any() or len(distinct) < MIN_DISTINCT_FRACTION * np.count_nonzero(training != ""):
        return False
    is_text = not np.char.isdigit(test[is_shared]).all()
    if (is_text or is_identifier_name(name)) and not (is_row_name(name) or _is_restarted(training, test)):
        return True
    # Row numbers coincide by chance. Comparing with the previous row too discounts files sorted by class.
    partners, test_labels = first_rows[indices[is_shared]], labels[training_row_count:][is_shared]
    return is_deficit(*(int((labels[rows] != test_labels).sum()) for rows in (partners, partners - 1)))


def _is_restarted(training: Array, test: Array) -> bool:
    """Whether the test values, such as 1, 2, 3 or S1, S2, S3, count up from where the training values do."""
    training_numbers, test_numbers = (
        {int(match[1]) for match in map(_LAST_NUMBER.search, texts.tolist()) if match}
        for texts in (training, test)
    )
    if not training_numbers or len(test_numbers) < MIN_DISTINCT_FRACTION * len(test):
        return False
    return max(test_numbers) - min(training_numbers) <= 1.1 * len(test_numbers)
