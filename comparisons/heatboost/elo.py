"""Elo ratings as TabArena computes them: Bradley-Terry strengths from all pairwise results on all tables."""

import numpy as np
import pandas as pd

REFERENCE_RATING = 1000
_MAX_ITERATIONS = 100_000


def compute_ratings(errors: pd.DataFrame, reference_method: str) -> pd.Series:
    """Rate the methods, which are the columns of ``errors``. Each row is a table.

    On each table, each pair of methods plays one game. The lower error wins, and a tie counts half.
    """
    values = errors.to_numpy(np.float64)
    if np.isnan(values).any():
        raise ValueError(f"errors has missing values for {errors.columns[errors.isna().any()].tolist()}")
    n_tables, n_methods = values.shape
    wins = (n_methods - errors.rank(axis=1)).sum().to_numpy()
    # A method that wins or loses every game has no finite strength.
    wins = np.clip(wins, 0.25, n_tables * (n_methods - 1) - 0.25)
    game_counts = n_tables * (1 - np.eye(n_methods))
    strengths = np.ones(n_methods)
    for _ in range(_MAX_ITERATIONS):  # Zermelo's iteration, which converges to the maximum likelihood.
        previous = strengths
        strengths = wins / (game_counts / np.add.outer(previous, previous)).sum(axis=1)
        strengths /= strengths[errors.columns.get_loc(reference_method)]
        if np.abs(strengths / previous - 1).max() < 1e-10:
            break
    return pd.Series(REFERENCE_RATING + 400 * np.log10(strengths), errors.columns)
