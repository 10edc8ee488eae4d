"""Tables with random labels, and the ways in which their rows can leak."""

import numpy as np
import pandas as pd


def make_noise(rng, row_count=200, attribute_count=4, level_count=None, positive_rate=0.5):
    """Attributes that are independent of the class: continuous, or integers with ``level_count`` values."""
    shape = row_count, attribute_count
    values = rng.normal(size=shape).round(4) if level_count is None else rng.integers(level_count, size=shape)
    frame = pd.DataFrame(values).add_prefix("f")
    return frame.assign(outcome=np.where(rng.random(row_count) < positive_rate, "yes", "no"))


def shuffle_rows(frame, rng):
    return frame.iloc[rng.permutation(len(frame))].reset_index(drop=True)


def copy_rows(frame, rng, method):
    """Return the table with copies. Its index holds each row's original."""
    rows, positive_rows = np.arange(len(frame)), np.flatnonzero(frame.outcome == "yes")
    copies = {
        "all": np.tile(rows, 2),
        "some": rows[: len(rows) // 2],
        "random": rng.choice(rows, len(rows)),
        "oversampled": rng.choice(positive_rows, len(rows)),
    }[method]
    return frame.iloc[rng.permutation(np.concatenate([rows, copies]))]


def make_visits(rng, subject_count=80, is_text=True, jitter=0.05, flip_rate=0.0, name="Kennung"):
    """Subjects with 2 to 9 consecutive visits. With ``jitter=None`` the attributes ignore the subject."""
    subjects = np.repeat(np.arange(subject_count), rng.integers(2, 10, subject_count))
    frame = make_noise(rng, subject_count).iloc[subjects].reset_index(drop=True)
    noise = rng.normal(size=(len(frame), 4))
    frame.iloc[:, :4] = noise if jitter is None else frame.iloc[:, :4] + jitter * noise
    is_flipped = rng.random(len(frame)) < flip_rate
    frame["outcome"] = np.where((frame.outcome == "yes") != is_flipped, "yes", "no")
    numbers = rng.choice(900_000, subject_count, replace=False)[subjects] + 100_000
    frame.insert(0, name, [f"K{number}" for number in numbers] if is_text else numbers)
    return frame


def add_index(frame, rng, mean_gap, name="Zeile", position=0, start=0):
    """Sort by class, and number the rows with random gaps, as sampling a saved table does."""
    frame = frame.sort_values("outcome").reset_index(drop=True)
    frame.insert(position, name, start + np.cumsum(rng.geometric(1 / mean_gap, len(frame))))
    return frame


def get_attribute_names(task):
    return [attribute.name for attribute in task.attributes]


def is_same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))
