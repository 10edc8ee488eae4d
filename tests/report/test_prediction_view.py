import base64
import io
import re
from dataclasses import replace

import numpy as np
from PIL import Image

from tests.evaluation.synthetic import make_stub_task, simulate_scores
from tests.report.rendering import LOGIT_MARGINS, extract_chart_labels, extract_figure, render_report
from weka_ca.data.task import ImageTask
from weka_ca.evaluation.scoring import ScoreTableBuilder


def test_confusion_matrix_has_actual_classes_in_rows_and_omits_unused_ones(tmp_path):
    task = make_stub_task(classes=("no", "yes", "unused"))
    task.labels[:] = [0] * 150 + [1] * 50
    html = render_report(simulate_scores([task], {"ZeroR": 0}), tmp_path)
    matrix = html[html.index('<div class="confusion-matrices">') :]
    assert re.findall(r">(\d+)</td>", matrix) == ["150", "0", "50", "0"]


def test_confusion_matrix_of_many_classes_is_a_small_heat_map(tmp_path):
    task = make_stub_task(row_count=2000, classes=[f"class {index}" for index in range(100)])
    html = render_report(simulate_scores([task], {"SCA": 99}), tmp_path)
    (encoded_png,) = re.findall('data:image/png;base64,([^"]+)', html)
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded_png))))
    np.testing.assert_array_equal(pixels > 0, np.eye(100))
    assert len(html) < 30_000


def test_selection_chart_counts_each_fold_once(tmp_path):
    task = make_stub_task()
    scores = simulate_scores([task], LOGIT_MARGINS)
    records = [
        replace(record, selected=("b", "a") if record.fold <= 3 else ("a",))
        for result in scores.results
        for record in result.predictions.records
    ]
    html = render_report(ScoreTableBuilder(scores.metadata, [task], records).build_table(), tmp_path)
    chart = extract_figure(html, "How often CFS")
    assert extract_chart_labels(chart) == ["a", "10", "b", "3"]
    assert "Never selected: 1 attribute." in chart


def test_images_are_scored_by_patient_and_magnification(tmp_path):
    table_task = make_stub_task(facets={"magnification": np.resize(["100X", "40X", "400X"], 200)})
    patients = np.array([f"case {label}-{index % 7}" for index, label in enumerate(table_task.labels)])
    task = replace(ImageTask.from_task(table_task, (tmp_path,) * 200), groups=patients)
    markdown = render_report(simulate_scores([task], {"DeepCA": 9}), tmp_path, file_name="tables.md")
    assert "| By image | By image, balanced | By patient | By vote | By vote, balanced |" in markdown
    assert markdown.count("| Classifier | 40X (67) | 100X (67) | 400X (66) |") == 2
    assert markdown.count("| DeepCA | 100.00 | 100.00 | 100.00 |\n") == 2
