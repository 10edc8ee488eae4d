from pathlib import Path

import pytest

from tests.harness import read_rows
from weka_ca.workflows.config import ComparisonConfig
from weka_ca.workflows.study.runner import run_study


def test_an_interrupt_in_a_variant_reports_the_main_part(store):
    Path("study.toml").write_text(
        'data = "iris"\nfolds = 2\nclassifiers = "ZeroR"\nvariant = [{ name = "all", select = "none" }]\n'
    )

    def interrupt_variant(completed_count, total_count):
        if Path("out/all").exists():
            raise KeyboardInterrupt

    statuses = []
    with pytest.raises(KeyboardInterrupt) as interrupt:
        run_study(
            "study.toml",
            config=ComparisonConfig(out=Path("out")),
            analyses={},
            on_fold=interrupt_variant,
            on_status=statuses.append,
        )
    assert len(read_rows(Path("out/predictions.csv"))) == 150
    assert interrupt.value.comparison.folder == Path("out")
    assert interrupt.value.__notes__ == ["The completed folds are in out; add --resume to continue."]
    assert Path("out/report.html").exists() and not Path("out/all/report.html").exists()
    assert any(
        status.startswith("Variant all: Running") and "ZeroR (iris, fold" in status for status in statuses
    )
