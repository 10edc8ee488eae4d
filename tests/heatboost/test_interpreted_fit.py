"""Without the JIT, NumPy checks every index, and a vector access beyond an array fails to broadcast."""

from tests.heatboost.interpreter import run_without_jit

SCRIPT = """
import numpy as np
from tests.heatboost.planted_tables import fit_planted_table
from weka_ca.heatboost import preparation
from weka_ca.heatboost.constructed_attributes import Operation
from weka_ca.heatboost.construction import Construction, select_constructions
from weka_ca.heatboost.presets import PRESETS

def select_and_add_constructions(*arguments):
    added = [Construction(Operation.CROSS, [3, 4]), Construction(Operation.RATIO, [0, 1])]
    return select_constructions(*arguments) + added

preparation._MIN_PILOT_ROWS, preparation.select_constructions = 0, select_and_add_constructions
best = PRESETS["best"]
network = best.networks[0]._replace(max_steps=1)
PRESETS["best"] = best._replace(boosters=best.boosters[:1], networks=(network,), n_small_table_folds=4)
model = fit_planted_table(70, preset="best", max_rounds=1, cuts=1, monotonic_cst=[0, 0, 1, 0, 0])
print(model.predict_encoded(np.ones((1, 5))).sum().round(6))
"""


def test_searches_and_components_stay_in_bounds():
    output = run_without_jit(SCRIPT)
    assert output == "1.0\n"
