"""Compare HeatBoost with LightGBM on a sparse matrix of synthetic word counts.

    python comparisons/heatboost/sparse_input.py [--rows COUNT] [--columns COUNT] [--only LEARNER]

Requires the ``benchmark`` extra. Each learner has default parameters and runs in its own process, whose peak
memory includes Python and the matrix. Times are CPU time on one thread.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
from scale import LEARNERS, create_estimator, warm_up_learner
from scipy.sparse import csr_array
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from weka_ca.schema import Array

N_TEST_ROWS = 20_000
WORDS_PER_ROW = 60
N_LATENCY_CALLS = 200


def generate_word_counts(n_rows: int, n_columns: int, seed: int) -> tuple[Any, Array]:
    """Draw words by Zipf's law. One word in twenty is more frequent in one of the two classes."""
    vocabulary_rng, rng = np.random.default_rng(0), np.random.default_rng(seed)
    frequencies = 1 / (10 + vocabulary_rng.permutation(n_columns))
    effects = vocabulary_rng.normal(scale=0.8, size=n_columns) * (vocabulary_rng.random(n_columns) < 0.05)
    labels, words = rng.integers(2, size=n_rows), np.empty((n_rows, WORDS_PER_ROW), np.int32)
    for label, sign in enumerate((-1, 1)):
        weights = frequencies * np.exp(sign * effects)
        words[labels == label] = rng.choice(
            n_columns, words[labels == label].shape, p=weights / weights.sum()
        )
    row_offsets = WORDS_PER_ROW * np.arange(n_rows + 1, dtype=np.int32)
    matrix = csr_array((np.ones(words.size, np.float32), words.ravel(), row_offsets), (n_rows, n_columns))
    matrix.sum_duplicates()
    return matrix, labels


def read_peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def measure_learner(learner: str, n_rows: int, n_columns: int) -> dict[str, float]:
    warm_up_learner(learner)
    matrix, labels = generate_word_counts(n_rows, n_columns, seed=1)
    test_matrix, test_labels = generate_word_counts(N_TEST_ROWS, n_columns, seed=2)
    single_rows = [test_matrix[[row]] for row in range(N_LATENCY_CALLS)]
    megabytes_before, times = read_peak_megabytes(), [time.process_time()]
    with threadpool_limits(1):
        model = create_estimator(learner).fit(matrix, labels)
        times.append(time.process_time())
        probabilities = model.predict_proba(test_matrix)
        times.append(time.process_time())
        for row in single_rows:
            model.predict_proba(row)
        times.append(time.process_time())
    fit_seconds, predict_seconds, latency_seconds = np.diff(times).tolist()
    return {
        "density_percent": round(100 * matrix.nnz / n_rows / n_columns, 3),
        "accuracy": round(100 * float(np.mean(probabilities.argmax(axis=1) == test_labels)), 2),
        "log_loss": round(log_loss(test_labels, probabilities), 3),
        "fit_seconds": round(fit_seconds, 2),
        "predict_seconds": round(predict_seconds, 3),
        "one_row_ms": round(1000 * latency_seconds / N_LATENCY_CALLS, 3),
        "peak_mb_before_fit": megabytes_before,
        "peak_mb": read_peak_megabytes(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=100_000)
    parser.add_argument("--only", action="append", choices=LEARNERS)
    options = parser.parse_args()
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        for learner in options.only or LEARNERS:
            print(learner, pool.submit(measure_learner, learner, options.rows, options.columns).result())


if __name__ == "__main__":
    main()
