"""The benchmark command, on synthetic data in TabArena's layout."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("lightgbm")
pytest.importorskip("xgboost")

SCRIPT_PATH = Path(__file__).parents[2] / "comparisons/heatboost/leaderboard.py"
# Any working classifier is between the last two.
PUBLISHED_ERRORS = {"RF (default)": [9, 8], "GBM (default)": [8, 9], "CAT (default)": [7, 7]}
PUBLISHED_ERRORS["CAT (tuned + ensemble)"] = [0, 0]


def write_tabarena_directory(directory):
    rng, folds = np.random.default_rng(0), []
    (directory / "tables").mkdir()
    for name, thresholds in {"binary": [0], "ternary": [-0.5, 0.5]}.items():
        frame = pd.DataFrame({"x": rng.normal(size=150), "city": pd.Categorical(rng.choice(["a", "b"], 150))})
        labels = np.digitize(frame.x + rng.normal(size=150), thresholds)
        frame.assign(target=pd.Categorical(labels.astype(str))).to_parquet(
            directory / f"tables/{name}.parquet"
        )
        folds.append(pd.DataFrame({"dataset": name, "row": range(150), "fold": np.arange(150) % 3}))
    pd.concat(folds).to_parquet(directory / "folds.parquet")
    errors = pd.DataFrame(PUBLISHED_ERRORS, pd.Index(["binary", "ternary"], name="dataset"))
    errors.melt(var_name="method", value_name="metric_error", ignore_index=False).to_csv(
        directory / "published.csv"
    )


def test_selected_section_is_written_and_the_others_are_kept(tmp_path):
    write_tabarena_directory(tmp_path)
    page_path = tmp_path / "page.md"
    page_path.write_text("## TabArena\n\nStale figures.\n\n## Threads\n\nEarlier figures.\n")
    subprocess.run(
        [sys.executable, SCRIPT_PATH, tmp_path, "--only", "tabarena", "--out", page_path], check=True
    )
    page = page_path.read_text(encoding="utf-8")
    assert "Stale figures" not in page
    assert page.endswith("## Threads\n\nEarlier figures.\n")
    rows = [line.strip("| ").split(" | ") for line in page.splitlines()]
    cells = {row[0]: row[1:] for row in rows}
    assert cells["Default: Elo above default CatBoost"][-1] == "met"
    assert cells["Best: Elo above tuned and ensembled CatBoost"][-1] == "MISSED"
    assert cells["HeatBoost"][1] == "2 (2 to 2)"
    assert cells["LightGBM, one default model"][-1] == "1.00"
    assert cells["RF (default)"][0] == "1000"
