import subprocess
import sys

from tests.heatboost.interpreter import run_without_jit

FIT_SCRIPT = """
from sklearn.datasets import load_iris
from weka_ca import HeatBoostClassifier
from weka_ca.heatboost.booster import run_iterations

HeatBoostClassifier(max_rounds=2).fit(*load_iris(return_X_y=True))
print(run_iterations.stats.cache_hits.total(), run_iterations.stats.cache_misses.total())
"""

# Without the JIT, numpy checks every index, and a vector access beyond an array fails to broadcast.
INTERPRETED_SCRIPT = """
import numpy as np
from tests.heatboost.builders import make_booster_run, make_training_data
from weka_ca.heatboost.loss import LogLoss
from weka_ca.heatboost.scheduler import BoosterScheduler
from weka_ca.heatboost.threads import ThreadPool

for n_rows, n_classes, n_splits in (16, 2, 1), (48, 5, 8), (2000, 2, 8), (16_400, 3, 2):
    binned, loss = np.random.default_rng(0).integers(256, size=(12, n_rows)), LogLoss(n_classes)
    data = make_training_data(binned, 256, binned[0] * n_classes // 256)
    data.monotonic_signs[:4] = 1, -1, 1, -1
    run = make_booster_run(data, loss, n_splits=n_splits, max_cells=256, sample_size=100)
    with ThreadPool(2) as pool:
        BoosterScheduler(data, loss, np.zeros(loss.n_outputs, np.float32), pool).advance_boosters([run], 2)
    print(run.n_lattices, 0 < np.abs(run.booster.raw_predictions).max() < 2)
"""


def test_kernels_stay_in_bounds_without_the_jit():
    output = run_without_jit(INTERPRETED_SCRIPT)
    assert output == "2 True\n" * 4


def test_second_process_loads_the_boosting_kernel_from_the_cache():
    outputs = [subprocess.check_output([sys.executable, "-c", FIT_SCRIPT], text=True) for _ in range(2)]
    assert outputs[1] == "1 0\n"
